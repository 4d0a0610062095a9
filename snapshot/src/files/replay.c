/* Opening and closing a file. */
#include "codec.h"
#include "replay_state.h"

enum { DEFAULT_HISTORY = 64 };

tr_status tr_replay_attach_game(tr_replay *replay, const tr_game *game, uint32_t history) {
    replay->game = *game;
    tr_world *world = tr_replay_start_world(replay, &replay->game, history, &replay->allocator);
    return world ? tr_player_attach(&replay->player, replay, world) : replay->error.status;
}

static tr_status open_replay(tr_replay *replay, const tr_replay_desc *desc) {
    tr_container *c = &replay->container;
    c->error = &replay->error;
    if (tr_stream_open(&c->stream, &desc->file, TR_STREAM_READ, &replay->allocator, c->error)) {
        return replay->error.status;
    }
    replay->schema = tr_snapshot_create(&replay->allocator);
    if (!replay->schema) {
        return tr_container_out_of_memory(c);
    }
    const tr_status status = tr_replay_scan(replay, desc);
    if (status) {
        return status;
    }
    if (!tr_tick_block_init(&replay->block, &replay->allocator, replay->schema->seats,
                            replay->schema->input.packed_size)) {
        return tr_container_out_of_memory(c);
    }
    if (desc->game) {
        if (tr_replay_attach_game(replay, desc->game, desc->history ? desc->history : DEFAULT_HISTORY) ||
            tr_player_load(&replay->player, replay, replay->ticks.items[0]) ||
            tr_replay_judge(replay, &replay->fidelity)) {
            return replay->error.status;
        }
        tr_set_controller(replay->player.world, TR_BY_PLAYBACK);
    }
    replay->error = (tr_error){0};
    return TR_OK;
}

tr_replay *tr_replay_open(const tr_replay_desc *desc, tr_error *error) {
    tr_allocator allocator;
    if (TR_REQUIRE_RESERVED(desc, error) || tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_replay *replay = tr_alloc_zero(&allocator, 1, sizeof *replay);
    if (!replay) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a replay");
        return NULL;
    }
    replay->allocator = allocator;
    if (open_replay(replay, desc)) {
        tr_error_set(error, replay->error.status, "%s", replay->error.message);
        tr_replay_close(replay);
        return NULL;
    }
    return replay;
}

void tr_replay_close(tr_replay *replay) {
    if (!replay) {
        return;
    }
    const tr_allocator allocator = replay->allocator;
    tr_world *world = replay->player.world;
    tr_lookahead_destroy(replay->ahead, &allocator);
    tr_player_release(&replay->player);
    tr_world_destroy(world);
    tr_snapshot_destroy(replay->schema);
    tr_container_close(&replay->container, TR_OK);
    tr_tick_block_release(&replay->block, &allocator);
    tr_free(&allocator, replay->ticks.items);
    tr_free(&allocator, replay->offsets.items);
    tr_free(&allocator, replay);
}

const tr_error *tr_replay_error(const tr_replay *replay) {
    return &replay->error;
}

tr_replay_info tr_replay_get_info(const tr_replay *replay) {
    const tr_origin *origin = &replay->schema->origin;
    return (tr_replay_info){.format = TR_FORMAT,
                            .is_snapshot = replay->kind == TR_SNAPSHOT_FILE,
                            .cut = replay->cut,
                            .game = origin->game,
                            .game_version = origin->version,
                            .tick_rate = origin->tick_rate,
                            .asset_hash = origin->asset_hash,
                            .seats = replay->schema->seats,
                            .location = replay->schema->location,
                            .setup = origin->setup.items,
                            .setup_size = origin->setup.count,
                            .first_tick = replay->ticks.items[0],
                            .last_tick = replay->last_tick,
                            .keyframe_count = replay->ticks.count,
                            .keyframes = replay->ticks.items,
                            .size = replay->container.stream.file.size,
                            .usable_size = replay->usable_size};
}

tr_snapshot *tr_replay_keyframe(tr_replay *replay, tr_tick tick) {
    return replay->player.world ? tr_player_keyframe(&replay->player, replay, tick)
                                : tr_replay_stored_keyframe(replay, tick);
}

tr_snapshot *tr_snapshot_open(const tr_file *file, const tr_allocator *allocator, tr_error *error) {
    tr_replay *replay = tr_replay_open(
        &(tr_replay_desc){.file = *file, .allocator = allocator ? *allocator : (tr_allocator){0}}, error);
    if (!replay) {
        return NULL;
    }
    tr_snapshot *snapshot = NULL;
    if (replay->kind == TR_SNAPSHOT_FILE) {
        snapshot = tr_replay_stored_keyframe(replay, replay->ticks.items[0]);
    } else {
        tr_error_set(&replay->error, TR_ERR_FORMAT, "the file is a replay, not a snapshot");
    }
    if (!snapshot) {
        tr_error_set(error, replay->error.status, "%s", replay->error.message);
    }
    tr_replay_close(replay);
    return snapshot;
}
