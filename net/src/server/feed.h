/* A feed is what a server knows of one client's copy of the world. */
#ifndef TR_SERVER_FEED_H
#define TR_SERVER_FEED_H

#include "net/src/state/wire.h"

/* The node under one handle. Its times are state numbers, and 0 is never. */
typedef struct tr_entry {
    /* An acknowledgement touches only these, up to `sends`. */
    uint8_t *values; /* packed: as last seen, and then the baseline */
    uint64_t appeared, delivered, baseline;
    tr_tick still; /* the latest tick at which it equalled the baseline, or 0 */
    uint32_t size;
    uint32_t baseline_sends, sends;
    /* A *unit* is a child with its components. It travels in one packet if it can, so that it arrives whole. */
    uint32_t parent, unit, first_dirty, next_dirty;
    uint32_t priority;
    uint32_t whole; /* the priority with which its descendants are in view, or 0 */
    bool present, alive, core;
    bool owed_as_core; /* it has been in a core unit since it was last delivered */
    uint64_t urgency;  /* the priorities of the states in which the unit has had to wait */
    uint64_t surveyed, changed, record_changed, reparented;
    tr_id old_parent; /* if `reparented` is not yet delivered */
    uint64_t held;    /* the latest state in which its removal had to wait */
    tr_record record; /* its id is null while the handle is free */
} tr_entry;

typedef struct tr_feed {
    tr_seat seat;
    TR_LIST(tr_entry) entries;
    TR_LIST(uint32_t) free_handles; /* the lowest last */
    tr_index by_id;
    uint64_t number, sequence;        /* the latest used */
    TR_LIST(tr_outbox_entry) effects; /* oldest first, until a state with them is complete */
    tr_tick effects_taken;
    uint64_t oversize_tick; /* the latest whose core had an oversize value */
    bool oversize_in_core;  /* the client has yet to complete that tick */
    /* ledger.c: the packets in flight, oldest first, each with the values that it carries. */
    tr_bytes ledger;
    uint32_t ledger_start, in_flight;
    int64_t allowance; /* bytes */
    bool starved;      /* the latest state left something out */
} tr_feed;

/* A unit that has something to send. */
typedef struct tr_unit {
    uint32_t first;
    uint32_t handle;
    uint64_t urgency;
    bool core;
} tr_unit;

typedef struct tr_pick {
    tr_id node;
    uint32_t priority;
} tr_pick;

typedef struct tr_sight {
    tr_node node;
    uint32_t parent; /* its handle; TR_NONE for the scene, or if the game has named this node */
    uint32_t priority;
} tr_sight;

/* Serves each feed in turn. */
struct tr_view {
    tr_world *world;
    tr_feed *feed;
    tr_status status;
    TR_LIST(tr_pick) picks;
    TR_LIST(tr_sight) queue;
    TR_LIST(tr_unit) units;
};

void tr_feed_release(tr_feed *feed, const tr_allocator *allocator);

static inline bool tr_entry_is_dirty(const tr_entry *entry) {
    return entry->delivered < entry->changed;
}

/* survey.c */

/* Begins a state: brings the entries up to date, and lists the units to send. A failure is the world's. */
tr_status tr_feed_survey(tr_feed *feed, tr_view *view, tr_view_fn *pick, void *context);
/* TR_NONE if the node has none. */
uint32_t tr_feed_handle_of(const tr_feed *feed, tr_id node);

/* ledger.c. A packet's page is opened, gets a line for each entry, and is then closed, or dropped by cutting the ledger
 * back. The first two are false if memory runs out. */

bool tr_ledger_open(tr_feed *feed, const tr_allocator *allocator);
bool tr_ledger_add(tr_feed *feed, const tr_allocator *allocator, uint32_t handle);
void tr_ledger_close(tr_feed *feed, uint32_t lines); /* which began at that byte */
void tr_ledger_acknowledge(tr_feed *feed, const tr_acks *acks);

/* So many packets in flight mean that the client has stopped answering. */
enum { TR_CONGESTED = 2 * TR_ACK_BITS };

/* audience.c */

/* After a survey, queues those of the world's new effects that are for the seat. False if memory runs out. */
bool tr_feed_take_effects(tr_feed *feed, const tr_world *world);
void tr_feed_forget_effects(tr_feed *feed, tr_tick through);

/* sender.c */

/* Sends the state that the survey began, with `share` more bytes to spend. It clears TR_IS_SETTLED if that is not
 * so. False if memory runs out. */
bool tr_feed_send(tr_feed *feed, tr_view *view, tr_port *port, tr_channel *channel, tr_state_header header,
                  uint32_t share);

#endif
