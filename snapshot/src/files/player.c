#include "codec.h"
#include "replay_state.h"
#include "sim/src/logic/commands.h"

#include <treering/checksum.h>
#include <treering/diff.h>

tr_status tr_replay_forward_error(tr_replay *replay, tr_world *world, tr_status status) {
    if (status) {
        replay->error = *tr_world_error(world);
    }
    return status;
}

/* Takes the failure out of the migration, which can then be used again. */
static tr_status take_migration_error(tr_replay *replay, tr_migration *migration) {
    const tr_status status = migration->report.error.status;
    if (status) {
        replay->error = migration->report.error;
        migration->report.error.status = TR_OK;
    }
    return status;
}

tr_world *tr_replay_start_world(tr_replay *replay, const tr_game *game, uint32_t history,
                                const tr_allocator *allocator) {
    const tr_snapshot *schema = replay->schema;
    const tr_origin *origin = &schema->origin;
    /* Another game must not even be started on this setup. */
    if (game->name && origin->game[0] && strcmp(game->name, origin->game) != 0) {
        tr_error_set(&replay->error, TR_ERR_MISMATCH, "the file is of the game '%s', not '%.63s'", origin->game,
                     game->name);
        return NULL;
    }
    tr_match_desc match = {.game = game,
                           .seats = schema->seats,
                           .late_seats = schema->seats, /* a keyframe says who has joined */
                           .location = schema->location,
                           .first_tick = origin->first_tick,
                           .setup = origin->setup.items,
                           .setup_size = origin->setup.count};
    tr_world *world = tr_game_start(&match, history, allocator, &replay->error);
    /* A later version may refuse an earlier one's setup. A keyframe replaces what `start` builds anyway. */
    if (!world && replay->error.status == TR_ERR_GAME) {
        tr_game without_start = *game;
        without_start.start = NULL;
        match.game = &without_start;
        world = tr_game_start(&match, history, allocator, &replay->error);
    }
    return world;
}

tr_status tr_player_attach(tr_player *player, tr_replay *replay, tr_world *world) {
    player->world = world;
    if (tr_migration_plan(&player->migration, world, replay->schema, NULL)) {
        return take_migration_error(replay, &player->migration);
    }
    const bool ok =
        tr_comparer_init(&player->comparer, &player->migration) &&
        TR_RESERVE(&world->allocator, player->packed, world->registry.seats * world->registry.input.packed_size + 1) &&
        tr_values_reserve(&player->inputs, &world->allocator, world->registry.seats, world->registry.input.size, 0);
    return ok ? TR_OK : tr_container_out_of_memory(&replay->container);
}

void tr_player_release(tr_player *player) {
    if (player->world) {
        tr_free(&player->world->allocator, player->packed.items);
        tr_free(&player->world->allocator, player->inputs.block);
        tr_comparer_release(&player->comparer);
        tr_migration_release(&player->migration);
    }
    *player = (tr_player){0};
}

/* Consumes `stored`, which may be NULL. */
static tr_snapshot *migrate_keyframe(tr_player *player, tr_replay *replay, tr_snapshot *stored) {
    if (!stored) {
        return NULL;
    }
    tr_typeset types = stored->whole ? player->world->registry.stateful : stored->types;
    tr_typeset_add_all(&types, &stored->types);
    if (!tr_migration_is_needed(stored, player->world, &types) &&
        !tr_layout_mismatch(&stored->input, &player->world->registry.input)) {
        return stored;
    }
    tr_snapshot *migrated = tr_migrate_state(&player->migration, stored, stored->whole);
    take_migration_error(replay, &player->migration);
    tr_snapshot_destroy(stored);
    return migrated;
}

tr_snapshot *tr_player_keyframe(tr_player *player, tr_replay *replay, tr_tick tick) {
    return migrate_keyframe(player, replay, tr_replay_stored_keyframe(replay, tick));
}

tr_status tr_player_load(tr_player *player, tr_replay *replay, tr_tick tick) {
    if (!replay->schema->whole) {
        return tr_error_set(&replay->error, TR_ERR_MISMATCH, "the snapshot has only some types, so it is no world");
    }
    tr_snapshot *stored = tr_replay_stored_keyframe(replay, tick);
    const uint64_t recorded = stored ? stored->checksum : 0;
    tr_snapshot *keyframe = migrate_keyframe(player, replay, stored);
    const tr_status status =
        keyframe ? tr_replay_forward_error(replay, player->world, tr_snapshot_load(player->world, keyframe, NULL, 0))
                 : replay->error.status;
    if (!status) {
        player->base = player->world->history.now;
        player->base_checksum = recorded;
    }
    tr_snapshot_destroy(keyframe);
    return status;
}

tr_status tr_player_read(tr_player *player, tr_replay *replay, tr_tick tick, tr_tick_entry *entry) {
    tr_world *world = player->world;
    const tr_tick_entry *stored = tr_replay_entry(replay, tick);
    if (!stored) {
        return replay->error.status;
    }
    world->logic->submitted.count = 0;
    tr_migrate_inputs(&player->migration, player->packed.items, stored->inputs);
    const tr_status status = tr_migrate_commands(&player->migration, &world->logic->submitted, stored->commands);
    if (take_migration_error(replay, &player->migration)) {
        return replay->error.status;
    }
    if (status || !tr_commands_are_valid(world, &world->logic->submitted)) {
        return tr_part_refuse(&replay->container, &replay->block_part, "has a command that the game does not take");
    }
    *entry = *stored;
    entry->inputs = player->packed.items;
    entry->commands = tr_reader_of(world->logic->submitted.items, world->logic->submitted.count);
    return TR_OK;
}

tr_status tr_player_step(tr_player *player, tr_replay *replay) {
    tr_world *world = player->world;
    tr_tick_entry entry;
    const tr_status status = tr_player_read(player, replay, world->history.now + 1, &entry);
    if (status) {
        return status;
    }
    tr_layout_unpack(&world->registry.input, player->inputs.bytes, player->packed.items, world->registry.seats);
    return tr_replay_forward_error(replay, world, tr_step(world, player->inputs.bytes));
}

bool tr_is_step_failure(tr_status status) {
    return status == TR_ERR_GAME || status == TR_ERR_INVALID || status == TR_ERR_UNDECLARED ||
           status == TR_ERR_STALE_QUERY || status == TR_ERR_RECURSION;
}

/* New nodes get other ids than they did, which is the likeliest cause of a difference then. */
static const char *renumbering_hint(const tr_player *player) {
    return player->migration.renumbered ? "; types have other numbers, and so ids: keep the old ones with .handle" : "";
}

tr_status tr_player_refuse_checksum(const tr_player *player, tr_replay *replay, const tr_evidence *evidence) {
    return tr_error_set(&replay->error, TR_ERR_DIVERGED,
                        "tick %" PRIu64 " gives checksum %016" PRIx64 ", but %016" PRIx64 " was recorded%s",
                        player->world->history.now, evidence->checksum, evidence->recorded, renumbering_hint(player));
}

typedef struct keyframe_comparison {
    const tr_player *player;
    tr_error *error;
    bool order_counts, differs;
} keyframe_comparison;

static bool note_difference(const tr_difference *d, void *user) {
    keyframe_comparison *c = user;
    c->differs = c->order_counts || !tr_is_order_difference(d);
    if (c->differs) {
        tr_error_set(c->error, TR_ERR_DIVERGED,
                     "tick %" PRIu64 " differs from its keyframe: %s %s is %s, but %s was "
                     "recorded%s",
                     d->tick_a, d->path, d->field, d->b, d->a, renumbering_hint(c->player));
    }
    return false;
}

static tr_status compare_keyframe(tr_player *player, tr_replay *replay, tr_evidence *evidence) {
    tr_world *world = player->world;
    tr_snapshot *recorded = tr_player_keyframe(player, replay, world->history.now);
    tr_snapshot *simulated = recorded ? tr_snapshot_take(world, world->history.now, NULL, 0) : NULL;
    if (!simulated) {
        tr_replay_forward_error(replay, world, recorded ? world->run.error.status : TR_OK);
        tr_snapshot_destroy(recorded);
        return replay->error.status;
    }
    const bool exact = evidence->fidelity == TR_FIDELITY_EXACT && player->migration.steps.count == 0;
    keyframe_comparison c = {player, &replay->error, exact, false};
    if (!exact) {
        tr_keep_recorded_values(&player->migration, recorded);
        tr_keep_recorded_values(&player->migration, simulated);
    }
    const tr_status status = tr_diff(recorded, simulated, note_difference, &c, &replay->error);
    if (!status && !c.differs && exact && recorded->checksum != simulated->checksum) {
        c.differs = true;
        tr_error_set(&replay->error, TR_ERR_DIVERGED, "tick %" PRIu64 " differs from its keyframe", world->history.now);
    }
    if (c.differs) {
        evidence->fidelity = TR_FIDELITY_DIVERGED;
    } else if (evidence->fidelity == TR_FIDELITY_UNCHECKED) {
        evidence->fidelity = TR_FIDELITY_VALUES;
    }
    tr_snapshot_destroy(recorded);
    tr_snapshot_destroy(simulated);
    return status;
}

static tr_status compare_checksum(tr_player *player, tr_replay *replay, tr_evidence *e) {
    tr_world *world = player->world;
    const bool loaded = world->history.now == player->base;
    const tr_status found = loaded ? TR_OK : tr_replay_checksum(replay, world->history.now, &e->recorded);
    if (found) {
        return found == TR_ERR_ABSENT ? TR_OK : found;
    }
    e->has_checksum = true;
    e->recorded = loaded ? player->base_checksum : e->recorded;
    tr_status status = tr_checksum(world, world->history.now, &e->checksum);
    const bool exact = e->checksum == e->recorded;
    e->checksum_matches = exact || loaded;
    if (!status && !e->checksum_matches) {
        status = tr_matches_as_recorded(&player->comparer, player->base, e->recorded, &e->checksum_matches);
    }
    if (e->checksum_matches) {
        e->fidelity = exact ? TR_FIDELITY_EXACT : TR_FIDELITY_VALUES;
    } else if (player->comparer.meaning == TR_MISMATCH_IS_DIVERGENCE) {
        e->fidelity = TR_FIDELITY_DIVERGED;
        tr_player_refuse_checksum(player, replay, e);
    }
    return tr_replay_forward_error(replay, world, status);
}

tr_status tr_player_compare(tr_player *player, tr_replay *replay, bool thorough, tr_evidence *evidence) {
    const tr_tick now = player->world->history.now;
    *evidence = (tr_evidence){.fidelity = TR_FIDELITY_UNCHECKED};
    const tr_status status = compare_checksum(player, replay, evidence);
    /* After a divergence, a keyframe can name the field. */
    return !status && (thorough || !evidence->checksum_matches) && now != player->base &&
                   tr_replay_has_keyframe(replay, now)
               ? compare_keyframe(player, replay, evidence)
               : status;
}
