/* Driving a world from a replay. */
#include "codec.h"
#include "replay_state.h"
#include "sim/src/commands.h"

#include <treering/checksum.h>
#include <treering/diff.h>
#include <treering/history.h>

static tr_status from_world(tr_replay *replay, tr_world *world, tr_status status) {
    if (status) {
        replay->error = *tr_world_error(world);
    }
    return status;
}

tr_world *tr_replay_start_world(tr_replay *replay, const tr_game *game, uint32_t history,
                                const tr_allocator *allocator) {
    const tr_snapshot *outline = replay->outline;
    const tr_origin *origin = &outline->origin;
    /* Another game must not even be started on this setup. */
    if (game->name && origin->game[0] && strcmp(game->name, origin->game) != 0) {
        tr_error_set(&replay->error, TR_ERR_MISMATCH, "the file is of the game '%s', not '%.63s'", origin->game,
                     game->name);
        return NULL;
    }
    if (!outline->whole) {
        tr_error_set(&replay->error, TR_ERR_MISMATCH, "the snapshot has only some types, so it is no world");
        return NULL;
    }
    const tr_match_desc match = {.game = game,
                                 .seats = outline->seats,
                                 .late_seats = outline->seats, /* a keyframe says who has joined */
                                 .location = outline->location,
                                 .first_tick = origin->first_tick,
                                 .setup = origin->setup.items,
                                 .setup_size = origin->setup.count};
    tr_world *world = tr_game_start(&match, history, allocator, &replay->error);
    if (!world) {
        return NULL;
    }
    tr_typeset types = replay->kind == TR_REPLAY_FILE ? tr_recorded_types(world) : world->stateful;
    tr_typeset_add_all(&types, &outline->types);
    if (tr_snapshot_require_fit(outline, world, &types, &replay->error) ||
        tr_inputs_require_fit(outline, &world->input, world->seats, &replay->error)) {
        tr_world_destroy(world);
        return NULL;
    }
    return world;
}

tr_status tr_replay_load(tr_replay *replay, tr_world *world, tr_tick tick) {
    tr_snapshot *keyframe = tr_replay_keyframe(replay, tick);
    const tr_status status =
        keyframe ? from_world(replay, world, tr_snapshot_load(world, keyframe, NULL, 0)) : replay->error.status;
    tr_snapshot_destroy(keyframe);
    return status;
}

tr_status tr_replay_feed(tr_replay *replay, tr_world *world) {
    const tr_tick_entry *entry = tr_replay_entry(replay, world->now + 1);
    if (!entry) {
        return replay->error.status;
    }
    world->submitted.count = 0;
    if (!tr_values_reserve(&replay->inputs, &replay->allocator, world->seats, world->input.size, 0) ||
        !tr_bytes_append(&world->submitted, &world->allocator, entry->commands.at, tr_reader_left(&entry->commands))) {
        return tr_container_out_of_memory(&replay->container);
    }
    if (!tr_commands_are_valid(world, &world->submitted)) {
        return tr_part_refuse(&replay->container, &replay->block_part, "has a command that the game does not take");
    }
    tr_layout_unpack(&world->input, replay->inputs.bytes, entry->inputs, world->seats);
    return from_world(replay, world, tr_step(world, replay->inputs.bytes));
}

tr_world *tr_replay_world(const tr_replay *replay) {
    return replay->world;
}

/* Takes the world's clock for the length of a call. */
static tr_status take_world(tr_replay *replay, tr_tick tick) {
    if (!replay->world) {
        return tr_error_set(&replay->error, TR_ERR_INVALID, "the replay was opened without a game, so it has no world");
    }
    if (replay->world->busy || replay->world->hold != TR_HOLD_REPLAY) {
        return tr_error_set(&replay->error, TR_ERR_BUSY, "a replay cannot be moved from a system, hook or listener");
    }
    const tr_status status = tr_replay_require_tick(replay, tick);
    tr_world_hold(replay->world, status ? TR_HOLD_REPLAY : TR_HOLD_NONE);
    return status;
}

tr_status tr_replay_seek(tr_replay *replay, tr_tick tick) {
    tr_world *world = replay->world;
    tr_status status = take_world(replay, tick);
    if (status) {
        return status;
    }
    const tr_typeset heard = world->heard_effects;
    const tr_tick keyframe = replay->ticks.items[tr_replay_keyframe_before(replay, tick)];
    if (tick >= world->final && tick <= world->now) {
        status = from_world(replay, world, tr_rewind(world, tick));
    } else if (tick < world->now || (keyframe > world->now && keyframe - world->now > world->history)) {
        world->heard_effects = (tr_typeset){0};
        status = tr_replay_load(replay, world, tick);
    }
    while (!status && world->now < tick) {
        status = tr_replay_feed(replay, world);
    }
    world->heard_effects = heard;
    tr_world_hold(world, TR_HOLD_REPLAY);
    return status;
}

static bool note_difference(const tr_difference *difference, void *user) {
    (void)difference;
    *(bool *)user = true;
    return false;
}

tr_status tr_snapshots_differ(const tr_snapshot *a, const tr_snapshot *b, bool *differ, tr_error *error) {
    return tr_diff(a, b, note_difference, differ, error);
}

static tr_status differs_from_keyframe(tr_replay *replay, bool *differs) {
    tr_world *world = replay->world;
    tr_snapshot *recorded = tr_replay_keyframe(replay, world->now);
    tr_snapshot *simulated = recorded ? tr_snapshot_take(world, world->now, NULL, 0) : NULL;
    if (recorded && !simulated) {
        replay->error = *tr_world_error(world);
    }
    const tr_status status =
        simulated ? tr_snapshots_differ(recorded, simulated, differs, &replay->error) : replay->error.status;
    *differs = *differs || (simulated && simulated->checksum != recorded->checksum);
    tr_snapshot_destroy(recorded);
    tr_snapshot_destroy(simulated);
    return status;
}

static tr_status verify_tick(tr_replay *replay) {
    tr_world *world = replay->world;
    const tr_tick_entry *entry = &replay->block.entry;
    uint64_t checksum = 0;
    bool differs = false;
    if (tr_replay_feed(replay, world) ||
        (entry->has_checksum && from_world(replay, world, tr_checksum(world, world->now, &checksum)))) {
        return replay->error.status;
    }
    if (checksum != entry->checksum) {
        return tr_error_set(&replay->error, TR_ERR_DIVERGED,
                            "tick %" PRIu64 " gives checksum %016" PRIx64 ", but %016" PRIx64 " was recorded",
                            world->now, checksum, entry->checksum);
    }
    if (tr_replay_has_keyframe(replay, world->now) && differs_from_keyframe(replay, &differs)) {
        return replay->error.status;
    }
    return differs
               ? tr_error_set(&replay->error, TR_ERR_DIVERGED, "tick %" PRIu64 " differs from its keyframe", world->now)
               : TR_OK;
}

tr_status tr_replay_verify(tr_replay *replay, tr_tick tick) {
    tr_status status = take_world(replay, tick);
    if (status) {
        return status;
    }
    while (!status && replay->world->now < tick) {
        status = verify_tick(replay);
    }
    tr_world_hold(replay->world, TR_HOLD_REPLAY);
    return status;
}

tr_world *tr_replay_branch(tr_replay *replay, uint32_t history) {
    if (take_world(replay, replay->last_tick)) {
        return NULL;
    }
    tr_world_hold(replay->world, TR_HOLD_REPLAY);
    tr_snapshot *present = tr_snapshot_take(replay->world, replay->world->now, NULL, 0);
    tr_world *branch = present ? tr_replay_start_world(replay, &replay->game, history, &replay->allocator) : NULL;
    if (!present) {
        from_world(replay, replay->world, replay->world->error.status);
    } else if (branch && from_world(replay, branch, tr_snapshot_load(branch, present, NULL, 0))) {
        tr_world_destroy(branch);
        branch = NULL;
    }
    tr_snapshot_destroy(present);
    return branch;
}
