/* The inside of a replay. */
#ifndef TR_REPLAY_STATE_H
#define TR_REPLAY_STATE_H

#include "chunk.h"
#include "state.h"
#include "tick_block.h"

#include <treering/replay.h>

struct tr_replay {
    tr_allocator allocator;
    tr_container container;
    tr_file_kind kind;
    tr_snapshot *outline;
    /* The index: each keyframe's tick, and where it starts. */
    TR_LIST(tr_tick) ticks;
    TR_LIST(uint64_t) offsets;
    tr_tick last_tick;
    uint64_t usable_size;
    bool cut;

    tr_tick_block block;
    tr_part block_part; /* its size is 0 if there is none */
    tr_tick block_first;

    tr_game game;
    tr_world *world;
    tr_values inputs; /* one tick's, as the world takes them */
    tr_error error;
};

/* replay_index.c: reads the outline, and finds the keyframes */
tr_status tr_replay_survey(tr_replay *replay, const tr_replay_desc *desc);

/* replay.c */
tr_status tr_replay_require_tick(tr_replay *replay, tr_tick tick);
/* The number of the last keyframe at or before a tick of the replay. */
uint32_t tr_replay_keyframe_before(const tr_replay *replay, tr_tick tick);

static inline bool tr_replay_has_keyframe(const tr_replay *replay, tr_tick tick) {
    return replay->ticks.items[tr_replay_keyframe_before(replay, tick)] == tick;
}

/* What was recorded of a tick after the first. NULL on failure. It is valid until the next call. */
const tr_tick_entry *tr_replay_entry(tr_replay *replay, tr_tick tick);

/* player.c */
/* A world of the game, before any state is loaded. NULL on failure. */
tr_world *tr_replay_start_world(tr_replay *replay, const tr_game *game, uint32_t history,
                                const tr_allocator *allocator);
/* Runs the tick after the present of such a world. */
tr_status tr_replay_feed(tr_replay *replay, tr_world *world);
/* Loads a keyframe into such a world. */
tr_status tr_replay_load(tr_replay *replay, tr_world *world, tr_tick tick);
/* Sets `*differ` if tr_diff finds anything. */
tr_status tr_snapshots_differ(const tr_snapshot *a, const tr_snapshot *b, bool *differ, tr_error *error);

#endif
