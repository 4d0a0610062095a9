/* tr_migrate_file. A replay is played by the game on the way: what comes out as recorded gets the game's own checksums
 * and keyframes, and the rest keeps the recorded ones, so that it still shows as a divergence. */
#include "codec.h"
#include "file_writer.h"
#include "replay_state.h"

#include <treering/checksum.h>

enum { TICKS_IN_PART = 60 };

typedef struct rewriter {
    tr_replay *replay;
    tr_file_writer writer;
    tr_tick_block block;
    tr_tick flushed;
    tr_fidelity weakest;
} rewriter;

static tr_status flush(rewriter *r, tr_tick tick) {
    const tr_status status = tr_part_write(&r->writer.container, TR_PART_TICKS, tick, &r->block.bytes);
    r->block.bytes.count = 0;
    r->flushed = tick;
    return status;
}

static tr_status add_keyframe(rewriter *r, tr_tick tick, tr_fidelity fidelity) {
    tr_player *player = &r->replay->player;
    const bool reproduced = fidelity <= TR_FIDELITY_KEYFRAMES;
    tr_status status = reproduced ? TR_OK : tr_player_load(player, r->replay, tick);
    tr_snapshot *state = status ? NULL : tr_snapshot_take(player->world, tick, NULL, 0);
    if (!state) {
        return status ? status : tr_replay_forward_error(r->replay, player->world, TR_ERR_NO_MEMORY);
    }
    /* The world goes on with what a patch has added, which the recorded keyframe lacks. */
    if (reproduced && fidelity != TR_FIDELITY_EXACT && tick < r->replay->last_tick) {
        status = tr_lookahead_start_from(r->replay, state);
    }
    status = status ? status : tr_file_add_state(&r->writer, state);
    tr_snapshot_destroy(state);
    return status;
}

/* A world whose step has failed stays behind until the next keyframe. */
static tr_status play_tick(rewriter *r, tr_tick tick, tr_fidelity *fidelity) {
    tr_replay *replay = r->replay;
    *fidelity = TR_FIDELITY_DIVERGED;
    if (replay->player.world->history.now + 1 != tick) {
        return TR_OK;
    }
    tr_status status = tr_player_step(&replay->player, replay);
    if (!tr_is_step_failure(status)) {
        status = status ? status : tr_replay_judge(replay, fidelity);
    } else {
        status = TR_OK;
    }
    if (!status && *fidelity == TR_FIDELITY_DIVERGED && r->weakest != TR_FIDELITY_DIVERGED) {
        tr_report_change(&replay->player.migration.report, (tr_subject){"", ""},
                         "the game does not reproduce the recording, so only its keyframes show what happened: %s",
                         replay->error.message);
    }
    r->weakest = TR_MAX(r->weakest, *fidelity);
    return status;
}

static tr_status rewrite_tick(rewriter *r, tr_tick tick) {
    tr_replay *replay = r->replay;
    tr_world *world = replay->player.world;
    tr_fidelity fidelity;
    tr_tick_entry entry = {0};
    tr_status status = play_tick(r, tick, &fidelity);
    status = status ? status : tr_player_read(&replay->player, replay, tick, &entry);
    /* The recorded checksum would show a divergence, and the game's own would vouch for the tick. */
    entry.has_checksum &= fidelity != TR_FIDELITY_UNCHECKED;
    if (!status && fidelity <= TR_FIDELITY_KEYFRAMES && entry.has_checksum) {
        status = tr_replay_forward_error(replay, world, tr_checksum(world, tick, &entry.checksum));
    }
    if (!status && !tr_tick_block_add(&r->block, &replay->allocator, &entry)) {
        status = tr_container_out_of_memory(&replay->container);
    }
    /* Otherwise the keyframe would save this tick's submitted messages as still in transit. */
    world->logic->submitted.count = 0;
    const bool keyframe = tr_replay_has_keyframe(replay, tick);
    if (!status && (keyframe || tick == replay->last_tick || tick - r->flushed == TICKS_IN_PART ||
                    r->block.bytes.count > TR_MAX_CHUNK)) {
        status = flush(r, tick);
    }
    return status || !keyframe ? status : add_keyframe(r, tick, fidelity);
}

static tr_status rewrite_replay(tr_replay *replay, const tr_file *to) {
    tr_world *world = replay->player.world;
    const tr_tick first = replay->ticks.items[0];
    rewriter r = {.replay = replay, .flushed = first};
    tr_snapshot *schema = tr_recording_schema(world);
    if (!schema) {
        return tr_container_out_of_memory(&replay->container);
    }
    tr_status status = tr_file_begin(&r.writer, to, TR_REPLAY_FILE, schema, &replay->error);
    tr_snapshot_destroy(schema);
    if (!status &&
        !tr_tick_block_init(&r.block, &replay->allocator, world->registry.seats, world->registry.input.packed_size)) {
        status = tr_container_out_of_memory(&replay->container);
    }
    status = status ? status : add_keyframe(&r, first, TR_FIDELITY_UNCHECKED);
    for (tr_tick tick = first; !status && tick < replay->last_tick;) {
        status = rewrite_tick(&r, ++tick);
    }
    tr_tick_block_release(&r.block, &replay->allocator);
    return tr_file_end(&r.writer, status, replay->last_tick);
}

/* A whole snapshot is also loaded, since foreign state may refuse its bytes. */
static tr_status rewrite_snapshot(tr_replay *replay, const tr_file *to) {
    tr_player *player = &replay->player;
    tr_snapshot *state = tr_player_keyframe(player, replay, replay->last_tick);
    if (!state) {
        return replay->error.status;
    }
    tr_status status = TR_OK;
    if (state->whole) {
        status = tr_replay_forward_error(replay, player->world, tr_snapshot_load(player->world, state, NULL, 0));
    }
    if (!status) {
        const tr_origin *origin = &player->world->registry.origin;
        memcpy(state->origin.game, origin->game, sizeof origin->game);
        state->origin.version = origin->version;
        state->origin.tick_rate = origin->tick_rate;
        state->origin.asset_hash = origin->asset_hash;
        status = tr_snapshot_save(state, to, &replay->error);
    }
    tr_snapshot_destroy(state);
    return status;
}

/* A migration ends at its first refusal. This goes through the whole file for the others, and keeps the first error. */
static void list_all_refusals(tr_replay *replay) {
    tr_migration *migration = &replay->player.migration;
    tr_bytes *commands = &replay->player.world->logic->submitted;
    const tr_error first = replay->error;
    migration->report.error = first;
    for (uint32_t i = 0; i < replay->ticks.count && migration->report.error.status == TR_ERR_MISMATCH; i++) {
        tr_snapshot *stored = tr_replay_stored_keyframe(replay, replay->ticks.items[i]);
        tr_snapshot_destroy(stored ? tr_migrate_state(migration, stored, stored->whole) : NULL);
        tr_snapshot_destroy(stored);
    }
    for (tr_tick tick = replay->ticks.items[0]; tick < replay->last_tick;) {
        const tr_tick_entry *entry = tr_replay_entry(replay, ++tick);
        commands->count = 0;
        if (!entry || tr_migrate_commands(migration, commands, entry->commands) != TR_ERR_MISMATCH) {
            break;
        }
    }
    replay->error = first;
}

static bool discard(void *user, const void *bytes, size_t size) {
    (void)user, (void)bytes, (void)size;
    return true;
}

tr_status tr_migrate_file(const tr_migrate_desc *desc, tr_error *error) {
    if (TR_REQUIRE_RESERVED(desc, error)) {
        return TR_ERR_INVALID;
    }
    if (!desc->game) {
        return tr_error_set(error, TR_ERR_INVALID, "a migration needs the game");
    }
    tr_error failure;
    tr_replay *replay = tr_replay_open(&(tr_replay_desc){.file = desc->from, .allocator = desc->allocator}, &failure);
    if (!replay) {
        return tr_error_set(error, failure.status, "%s", failure.message);
    }
    const tr_file nowhere = {.write = discard, .uncompressed = true};
    replay->player.migration.report = (tr_migration_report){.on_note = desc->on_note, .user = desc->user};
    tr_status status = tr_replay_attach_game(replay, desc->game, 0);
    if (!status) {
        status = (replay->kind == TR_REPLAY_FILE ? rewrite_replay
                                                 : rewrite_snapshot)(replay, desc->dry_run ? &nowhere : &desc->to);
    }
    if (status == TR_ERR_MISMATCH && desc->on_note && replay->player.migration.types[TR_STORED_INPUT]) {
        list_all_refusals(replay);
    }
    if (status) {
        tr_error_set(error, status, "%s", replay->error.message);
    }
    tr_replay_close(replay);
    return status;
}
