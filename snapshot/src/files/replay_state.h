/* The private state of a tr_replay. */
#ifndef TR_REPLAY_STATE_H
#define TR_REPLAY_STATE_H

#include "chunk.h"
#include "lookahead.h"

#include <treering/replay.h>

struct tr_replay {
    tr_allocator allocator;
    tr_container container;
    tr_file_kind kind;
    tr_snapshot *schema;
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
    tr_player player;    /* the replay owns its world, which is NULL without a game */
    bool off_keyframe;   /* that world is at a keyframe's tick, but has not come out exactly as the keyframe */
    tr_lookahead *ahead; /* made when it is first needed */
    tr_fidelity fidelity;
    tr_error error;
};

/* replay_index.c: reads the schema, and finds the keyframes */
tr_status tr_replay_scan(tr_replay *replay, const tr_replay_desc *desc);

/* replay_read.c */
tr_status tr_replay_require_tick(tr_replay *replay, tr_tick tick);
/* The number of the last keyframe at or before a tick of the replay. */
uint32_t tr_replay_keyframe_before(const tr_replay *replay, tr_tick tick);

static inline bool tr_replay_has_keyframe(const tr_replay *replay, tr_tick tick) {
    return replay->ticks.items[tr_replay_keyframe_before(replay, tick)] == tick;
}

/* What was recorded of a tick after the first. NULL on failure. It is valid until the next call. */
const tr_tick_entry *tr_replay_entry(tr_replay *replay, tr_tick tick);

/* The last keyframe at or before `tick`, as the file has it. NULL on failure. The caller destroys it. */
tr_snapshot *tr_replay_stored_keyframe(tr_replay *replay, tr_tick tick);

/* replay.c: gives a replay that was opened without a game its world, with no state loaded yet. */
tr_status tr_replay_attach_game(tr_replay *replay, const tr_game *game, uint32_t history);

/* player.c: if `status` is a failure, makes the world's error the replay's. Returns `status`. */
tr_status tr_replay_forward_error(tr_replay *replay, tr_world *world, tr_status status);

/* playback.c: how far the world's present is known to be as recorded. With TR_FIDELITY_DIVERGED, the error says why. */
tr_status tr_replay_judge(tr_replay *replay, tr_fidelity *fidelity);

#endif
