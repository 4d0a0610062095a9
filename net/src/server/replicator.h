/* A replicator keeps one client's copy of the world up to date. It knows what the client has of each node in view. */
#ifndef TR_SERVER_REPLICATOR_H
#define TR_SERVER_REPLICATOR_H

#include "net/src/replication/wire.h"
#include "net/src/session/channel.h"
#include "sim/src/logic/drive.h"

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
    bool due_as_core; /* it has been in a core unit since it was last delivered */
    uint64_t urgency; /* the priorities of the states in which the unit has had to wait */
    uint64_t scanned, changed, record_changed, reparented;
    tr_id old_parent; /* if `reparented` is not yet delivered */
    uint64_t held;    /* the latest state in which its removal had to wait */
    tr_record record; /* its id is null while the handle is free */
} tr_entry;

typedef struct tr_replicator {
    tr_seat seat;
    TR_LIST(tr_entry) entries;
    TR_LIST(uint32_t) free_handles; /* the lowest last */
    tr_index by_id;
    uint64_t number, sequence;        /* the latest used */
    TR_LIST(tr_outbox_entry) effects; /* oldest first, until a state with them is complete */
    tr_tick effects_taken;
    uint64_t oversize_tick; /* the latest whose core had an oversize value */
    bool oversize_in_core;  /* the client has yet to complete that tick */
    /* in_flight.c: the packets in flight, oldest first, each with the values that it carries. */
    tr_bytes sent;
    uint32_t sent_start, in_flight;
    int64_t allowance; /* bytes */
    bool starved;      /* the latest state left something out */
} tr_replicator;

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

typedef struct tr_scan_item {
    tr_node node;
    uint32_t parent; /* its handle; TR_NONE for the scene, or if the game has named this node */
    uint32_t priority;
} tr_scan_item;

/* The working memory of a scan, which serves each replicator in turn. */
struct tr_view {
    tr_world *world;
    tr_replicator *replicator;
    tr_status status;
    TR_LIST(tr_pick) picks;
    TR_LIST(tr_scan_item) queue;
    TR_LIST(tr_unit) units;
};

void tr_replicator_release(tr_replicator *replicator, const tr_allocator *allocator);

static inline bool tr_entry_is_dirty(const tr_entry *entry) {
    return entry->delivered < entry->changed;
}

/* scan.c */

/* Begins a state: brings the entries up to date, and lists the units to send. A failure is the world's. */
tr_status tr_replicator_scan(tr_replicator *replicator, tr_view *view, tr_view_fn *pick, void *context);
/* TR_NONE if the node has none. */
uint32_t tr_replicator_handle_of(const tr_replicator *replicator, tr_id node);

/* in_flight.c. A packet's record is opened, gets the value of each entry, and is then closed, or dropped by cutting
 * `sent` back. The first two are false if memory runs out. */

bool tr_in_flight_open(tr_replicator *replicator, const tr_allocator *allocator);
bool tr_in_flight_add(tr_replicator *replicator, const tr_allocator *allocator, uint32_t handle);
void tr_in_flight_close(tr_replicator *replicator,
                        uint32_t values_start); /* its first value is at that byte of `sent` */
void tr_in_flight_acknowledge(tr_replicator *replicator, const tr_acks *acks);

/* So many packets in flight mean that the client has stopped answering. */
enum { TR_CONGESTED = 2 * TR_ACK_BITS };

/* effects.c */

/* After a scan, queues those of the new effects that are for the seat. False if memory runs out. */
bool tr_replicator_take_effects(tr_replicator *replicator, const tr_world *world, const tr_outbox *effects);
void tr_replicator_forget_effects(tr_replicator *replicator, tr_tick through);

/* sender.c */

/* Sends the state that the scan began, with `budget` more bytes to spend. It clears TR_IS_SETTLED if that is not
 * so. False if memory runs out. */
bool tr_replicator_send(tr_replicator *replicator, tr_view *view, tr_session *session, tr_channel *channel,
                        tr_state_header header, uint32_t budget);

#endif
