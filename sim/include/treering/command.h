/* What enters a world from outside, apart from input: commands, messages from other scenes, and seats that join
 * and leave. Like input, each belongs to one tick, and a re-run of that tick handles it again.
 *
 * Register a command's payload as a type of category TR_COMMAND, and add systems with `on_command` for it. */
#ifndef TREERING_COMMAND_H
#define TREERING_COMMAND_H

#include <treering/world.h>

TR_BEGIN_C

typedef enum tr_command_kind {
    TR_DELIVER = 0, /* a payload of a command or message type */
    TR_JOIN = 1,    /* these two have only a seat, which can do one of them in a tick */
    TR_LEAVE = 2,
    TR_SEAT_LAG = 3 /* a seat and its `lag`, for tr_seat_lag in this tick */
} tr_command_kind;

typedef struct tr_command {
    tr_type type;
    tr_seat seat; /* who sent it, or 0 */
    tr_command_kind kind;
    const void *payload; /* default all zero */
    tr_id to;            /* for a message */
    tr_tick tick;        /* the tick that it belongs to, or that sent it; tr_submit ignores this */
    tr_fix lag;          /* from 0 to TR_MAX_RECALL ticks; kept to a 256th of one */
    uint64_t reserved[2];
} tr_command;

/* Copies the command for the next step. It waits until a step succeeds, or a rewind or a load drops it. In a
 * match, use tr_peer_submit. */
TR_API tr_status tr_submit(tr_world *world, const tr_command *command);

TR_END_C
#endif
