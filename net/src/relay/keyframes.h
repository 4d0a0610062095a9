/* The saved states that a relay sends to followers that join or have desynced. Saving one takes time from every
 * player's tick, so followers share them, and no number of requests makes the relay save more than a few a second. */
#ifndef TR_RELAY_KEYFRAMES_H
#define TR_RELAY_KEYFRAMES_H

#include "protocol.h"

typedef struct tr_relay_keyframe {
    struct tr_relay_keyframe *next;
    tr_transfer state;
    /* It was saved at what was then the present, so a stream can begin there, at `offset`. */
    bool has_offset;
    uint64_t offset;
    bool periodic;  /* it is kept for delayed spectators */
    uint32_t users; /* followers that it is being sent to */
} tr_relay_keyframe;

typedef struct tr_keyframes {
    tr_driver *driver;
    const tr_tick_log *log; /* which must be up to date in every call */
    tr_relay_keyframe *first;
    uint64_t next_exact_ns;
    uint64_t next_periodic; /* a tick */
} tr_keyframes;

void tr_keyframes_release(tr_keyframes *keyframes);

/* The next two find or save a state of no later tick than `visible`. They give NULL if the follower must ask again
 * later. A failure is in the session's error. */

/* One at which a stream can begin. */
tr_status tr_keyframes_for_joining(tr_keyframes *keyframes, uint64_t visible, tr_relay_keyframe **found);
/* One of the tick of a desync, or if that has left the history, of a later tick. */
tr_status tr_keyframes_for_correcting(tr_keyframes *keyframes, uint64_t tick, uint64_t visible,
                                      tr_relay_keyframe **found);

/* Saves a state now and then for spectators that are `delay` ticks behind. A failure is in the session's error. */
tr_status tr_keyframes_save_periodic(tr_keyframes *keyframes, uint32_t delay);
/* Frees the states that nobody will get, where spectators may have tick `visible`. Returns the lowest offset at which
 * a stream may still begin. */
uint64_t tr_keyframes_prune(tr_keyframes *keyframes, uint64_t visible);

#endif
