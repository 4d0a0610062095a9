/* A replicator keeps one client's copy of the world up to date. It knows what the client has of each node in view. */
#ifndef TR_SERVER_REPLICATOR_H
#define TR_SERVER_REPLICATOR_H

#include "net/src/replication/wire.h"
#include "net/src/session/channel.h"
#include "rotation.h"
#include "sim/src/logic/drive.h"

enum { TR_REST_NUMBER_BITS = 24 };

/* The node under one handle. Its times are state numbers, and 0 is never. */
typedef struct tr_entry {
    /* Packed: as last seen, then the baseline, and for a `settling` type as last seen before rounding. */
    uint8_t *values;
    uint64_t appeared, delivered, baseline;
    tr_tick still; /* the latest tick at which it equalled a version that had been sent, or 0 */
    uint32_t size;
    uint32_t baseline_sends, sends;
    /* A *unit* is a child with its components. It travels in one packet if it can, so that it arrives whole. */
    uint32_t unit;
    uint32_t priority;
    uint32_t seen; /* if it is not present, the low bits of the tick of the last state that had it */
    /* A scan's time follows the size of an entry. */
    bool present : 1, alive : 1;
    bool due_as_core : 1;          /* it has been in a core unit since it was last delivered */
    bool known : 1;                /* the client may have it, and so must hear of its removal */
    bool owes_value : 1;           /* it has left, and its removal carries its last value */
    bool rests_unacknowledged : 1; /* that version of `still` was not the baseline, but of the state `rest_number` */
    uint32_t rest_number : TR_REST_NUMBER_BITS; /* its low bits */
    uint32_t due;     /* of a unit with urgency: the low bits of the tick at which it began to wait */
    uint64_t urgency; /* the priorities of the states in which the unit has had to wait */
    uint64_t scanned, changed, record_changed, reparented;
    uint64_t sent;     /* the latest state that has carried it, unless that packet is known to be lost */
    uint64_t oversize; /* the sequence number of its oversize packet, until the client has that */
    union {
        tr_id old_parent; /* while it is present, if `reparented` is not yet delivered */
        tr_tick removed;  /* otherwise, the tick of the latest state that has carried its removal, or 0 */
    };
    tr_record record; /* its id is null while the handle is free */
} tr_entry;

/* When the budget is short, each unit waits in one of these queues. See queues.c. */
typedef enum tr_queue {
    TR_CORE_QUEUE,
    TR_REMOVAL_QUEUE,
    TR_RECALLED_QUEUE, /* changes of nodes that a past keeps */
    TR_CHANGE_QUEUE,
    TR_OLDEST_BIRTH_QUEUE, /* nodes that the client has never been sent */
    TR_NEWEST_BIRTH_QUEUE, /* the same again, in another order */
    TR_REPEAT_QUEUE,       /* what is already on its way, in case that is lost */
    TR_QUEUE_END
} tr_queue;

/* What only the present state needs to know of an entry. All seats share this memory, so it stays in the cache, and the
 * passes after the scan need not touch the entries that have nothing to send. */
typedef struct tr_visit {
    uint32_t parent, unit;
    uint32_t whole; /* the priority with which its descendants are in view, or 0 */
    uint32_t next_dirty;
    /* These are of a unit. */
    uint32_t first_dirty; /* TR_NONE once it has been sent */
    uint32_t joined;      /* another unit that it travels with, or its own handle */
    uint32_t priority;    /* the highest of its dirty entries */
    uint8_t queue;        /* the first tr_queue that any of them asks for */
    bool core : 1;
    bool scanned : 1;
    bool at_rest : 1;      /* it was scanned, and the client has all of it */
    bool joins_a_move : 1; /* its removal travels with a move */
} tr_visit;

static inline tr_visit tr_unvisited(uint32_t handle) {
    return (tr_visit){.first_dirty = TR_NONE, .joined = handle, .priority = 1, .queue = TR_REPEAT_QUEUE};
}

typedef struct tr_replicator {
    tr_seat seat;
    TR_LIST(tr_entry) entries;
    TR_LIST(uint32_t) free_handles; /* the lowest last */
    tr_index by_id;
    uint64_t number, sequence;        /* the latest used */
    tr_tick tick;                     /* of the latest state whose units have been listed */
    TR_LIST(tr_outbox_entry) effects; /* oldest first, until they are acknowledged */
    uint64_t first_effect;            /* the number of the oldest; they count from 0 */
    tr_tick effects_taken;
    /* The *first view* is the nodes that appeared up to this state. It is 0 until those of state 1 are delivered. */
    uint64_t first_view;
    bool loaded;      /* the client has the first view */
    uint32_t backlog; /* as in the header of the latest state */
    /* From the client's reports. */
    tr_tick drawn;
    uint64_t lead; /* ticks from its newest state to its newest input */
    uint64_t oversize_received;
    /* in_flight.c: the packets in flight, oldest first, each with the values that it carries. */
    tr_bytes sent;
    uint32_t sent_start, in_flight;
    int64_t allowance;            /* bytes */
    bool starved;                 /* the latest state left something out */
    uint32_t spent[TR_QUEUE_END]; /* by each queue, in bytes for each of its shares */
    /* A turn is too long for the past, so the nodes that it keeps go by urgency, and not in rotation. */
    bool by_priority;
    tr_rotation rotation;
} tr_replicator;

/* The numbers of the effects in one packet. */
typedef struct tr_effect_range {
    uint64_t first, end;
} tr_effect_range;

/* A unit that has something to send. */
typedef struct tr_unit {
    uint32_t handle;
    tr_queue queue;
    uint64_t urgency; /* for one that goes in rotation, TR_WHOLE_ROTATION less its distance */
} tr_unit;

typedef struct tr_pick {
    tr_id node;
    uint32_t priority;
} tr_pick;

typedef struct tr_scan_item {
    tr_node node;
    uint32_t parent;   /* its handle; TR_NONE for the scene, or if the game has named this node */
    uint32_t priority; /* 0 shows it without its descendants */
} tr_scan_item;

typedef struct tr_distance_views tr_distance_views;

/* The working memory of a scan, which serves each replicator in turn. */
struct tr_view {
    tr_world *world;
    tr_replicator *replicator;
    tr_status status;
    bool any_moved; /* the client has yet to hear of some node's new parent */
    TR_LIST(tr_pick) picks;
    TR_LIST(tr_scan_item) queue;
    TR_LIST(tr_visit) visits;             /* by handle; only the capacity is kept */
    const tr_distance_views *by_distance; /* NULL if the game declares none */
    /* The nodes that no view by distance decides on, parents first. They are listed once for all seats. */
    TR_LIST(tr_node) rest;
    bool has_rest;              /* clear it when the world may have changed */
    TR_LIST(tr_unit) units;     /* with room for twice as many */
    tr_typeset recalled, pasts; /* the types that have a past, and those pasts */
    uint32_t judged_depth;      /* as tr_judged_depth gives it */
    tr_typeset quantized;       /* the types with a field that has a quantum */
    tr_typeset settling;        /* those of them that a client's systems use */
};

void tr_replicator_release(tr_replicator *replicator, const tr_allocator *allocator);

static inline bool tr_is_in_rotation(const tr_replicator *replicator) {
    return replicator->loaded && !replicator->by_priority;
}

static inline bool tr_entry_is_dirty(const tr_entry *entry) {
    return entry->delivered < entry->changed;
}

/* TR_NONE if the node has none. */
static inline uint32_t tr_replicator_handle_of(const tr_replicator *replicator, tr_id node) {
    const uint64_t tag = tr_handle_tag(node);
    uint64_t probe = tag;
    uint32_t handle;
    do {
        handle = tr_index_next(&replicator->by_id, tag, &probe);
    } while (handle != TR_NONE && !tr_same(replicator->entries.items[handle].record.id, node));
    return handle;
}

/* scan.c */

/* Begins a state: brings the entries up to date. A failure is the world's. */
tr_status tr_replicator_scan(tr_replicator *replicator, tr_view *view, tr_view_fn *pick, void *context);

/* distance_view.c */

/* NULL if the game declares none. */
const tr_distance_views *tr_distance_views_of(const tr_world *world);
/* These two need `by_distance`. The first says whether distance decides on a node, and so on its subtree. */
bool tr_is_seen_by_distance(const tr_view *view, tr_node node);
void tr_view_add_by_distance(tr_view *view);

/* units.c */

/* Whether a past keeps the node. */
bool tr_is_recalled(const tr_view *view, const tr_record *record);
/* After a scan, frees the handles that are done with, and lists the units to send. False if memory runs out. */
bool tr_replicator_list_units(tr_replicator *replicator, tr_view *view);

/* queues.c */

/* Goes through the listed units that are not of the core, in the order in which they get the budget. */
typedef struct tr_queues {
    tr_replicator *replicator;
    const tr_view *view;
    bool sorted;                                    /* by queue and urgency, since the budget may be short */
    uint32_t next[TR_QUEUE_END], end[TR_QUEUE_END]; /* in the view's units */
} tr_queues;

/* `bytes` is what is left of the budget. */
tr_queues tr_queues_begin(tr_replicator *replicator, tr_view *view, int64_t bytes);
/* NULL if none is left. A unit must have been sent, which empties its list of entries, before the next call. */
const tr_unit *tr_queues_next(tr_queues *queues);
void tr_queues_charge(tr_queues *queues, const tr_unit *unit, uint32_t bytes);
/* Notes how far the state has got. */
void tr_queues_end(const tr_queues *queues);

/* in_flight.c. A packet's record is opened, gets the value of each entry, and is then closed, or dropped by cutting
 * `sent` back. The first two are false if memory runs out. */

bool tr_in_flight_open(tr_replicator *replicator, const tr_allocator *allocator);
bool tr_in_flight_add(tr_replicator *replicator, const tr_allocator *allocator, uint32_t handle);
/* Its first value is at that byte of `sent`. */
void tr_in_flight_close(tr_replicator *replicator, uint32_t values_start, tr_effect_range effects);
/* Notes which packets have arrived. `first_tick` is the match's. */
void tr_in_flight_acknowledge(tr_replicator *replicator, const tr_report *report, tr_tick first_tick);
/* Applies that to the entries. It waits for the next scan, which brings them into the cache anyway. */
void tr_in_flight_settle(tr_replicator *replicator);

/* So many packets in flight mean that the client has stopped answering. */
enum { TR_CONGESTED = 2 * TR_ACK_BITS };

/* effects.c */

/* After a scan, queues those of the new effects that are for the seat. False if memory runs out. */
bool tr_replicator_take_effects(tr_replicator *replicator, const tr_world *world, const tr_outbox *effects);
/* Forgets those that a packet has delivered, unless an older one is still missing. */
void tr_replicator_deliver_effects(tr_replicator *replicator, tr_effect_range effects);

/* sender.c */

/* Sends the state that the scan began, with `budget` more bytes to spend. It completes the header, and clears
 * TR_IS_SETTLED if that is not so. False if memory runs out. */
bool tr_replicator_send(tr_replicator *replicator, tr_view *view, tr_session *session, tr_channel *channel,
                        tr_state_header header, uint32_t budget);

#endif
