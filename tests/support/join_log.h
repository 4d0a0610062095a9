/* The tally game, with a command and a log of every join and leave. So a state tells which machines' inputs made it,
 * even on a machine that was not there at the time. */
#ifndef JOIN_LOG_H
#define JOIN_LOG_H

#include "tally.h"

/* One join or leave. The entries are children of the scene, oldest first. A founder's entry has the match's first
 * tick. */
typedef struct JoinLogEntry {
    uint64_t tick; /* in which the seat joined or left */
    uint16_t seat;
    bool joined;
} JoinLogEntry;

static const tr_type JOIN_LOG_ENTRY = {2}, TIP = {3};

/* Returns the game. Its bot also sends a TIP command now and then. */
tr_game join_log_game(void);

/* Returns the entry after `*node`, which starts as null, or NULL at the end. */
const JoinLogEntry *join_log_next(tr_world *world, tr_id *node);

#endif
