/* What enters a world from outside, apart from input: commands such as a purchase, messages from other scenes, and
 * seats that join and leave. Like input, each belongs to one tick, and a re-run of that tick handles it again.
 *
 * Register a command's payload as a type of category TR_COMMAND, and add systems with `on_command` for that type. */
#ifndef TREERING_COMMAND_H
#define TREERING_COMMAND_H

#include <treering/world.h>

TR_BEGIN_C

/* What a tr_command carries. */
typedef enum tr_command_kind {
    TR_DELIVER = 0, /* a payload of a command or message type */
    TR_JOIN = 1,    /* a seat joins; only `seat` is used */
    TR_LEAVE = 2,   /* a seat leaves; one seat can join or leave in a tick, but not both */
    TR_SEAT_LAG = 3 /* sets the `lag` that tr_seat_lag returns for `seat` in this tick */
} tr_command_kind;

/* One command, message from another scene, join, leave or seat lag. */
typedef struct tr_command {
    tr_type type; /* for TR_DELIVER: the command or message type */
    tr_seat seat; /* the sender, or 0 for none */
    tr_command_kind kind;
    const void *payload; /* default all zero */
    tr_id to;            /* for a message: the node that it is addressed to */
    tr_tick tick;        /* the tick that handles it, or that sent a message; tr_submit ignores this */
    tr_fix lag;          /* from 0 to TR_MAX_RECALL ticks; stored in 256ths of a tick */
    uint64_t reserved[2];
} tr_command;

/* Queues a copy of the command for the next step. The command stays queued until a step succeeds, or until a rewind or
 * a whole load drops it. In a match, call tr_peer_submit, tr_client_submit or tr_server_submit instead. */
TR_API tr_status tr_submit(tr_world *world, const tr_command *command);

TR_END_C
#endif
