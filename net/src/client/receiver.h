/* The receiver reads the server's states into the replica, and knows which state is complete. */
#ifndef TR_CLIENT_RECEIVER_H
#define TR_CLIENT_RECEIVER_H

#include "clock.h"
#include "replica.h"

/* A state whose core is arriving, or has. */
typedef struct tr_arrival {
    uint64_t number, tick;
    uint64_t packets[TR_MAX_STATE_PACKETS / 64];
    uint32_t core_count; /* 0 until its last core packet is here */
    uint32_t count;      /* 0 until the last packet of a state that leaves nothing out is here */
    bool settled, loaded;
} tr_arrival;

/* A state of which some packet has arrived. */
typedef struct tr_heard_state {
    uint64_t number;
    tr_tick tick;
    bool whole;
} tr_heard_state;

/* A node of the core whose latest value is not in the state. */
typedef struct tr_awaited {
    tr_id node, unit;
    uint64_t changed; /* a version from this state on is up to date */
} tr_awaited;

/* An item of a packet that has been read, but does not count yet. */
typedef struct tr_received {
    tr_update update;
    uint64_t number, tick; /* of the state that it tells of */
    uint32_t value, size;  /* in the receiver's `values` */
} tr_received;

typedef struct tr_receiver {
    tr_driver *driver;
    tr_client_clock *clock;
    tr_seat seat; /* whose view this is; 0 until the server has given one */

    tr_replica replica;
    tr_acks acks;
    tr_arrival arriving, complete;
    TR_LIST(tr_outbox_entry) arriving_effects; /* after the complete state, in the order of their numbers */
    TR_LIST(tr_outbox_entry) effects;          /* the server's, up to the complete state */
    TR_LIST(tr_outbox_entry) delayed_effects;  /* of those, the ones that wait until their tick is drawn */
    TR_LIST(tr_awaited) arriving_awaited, awaited;
    tr_heard_state heard[TR_MAX_VERSIONS]; /* a ring, by number */
    tr_heard_state whole;                  /* the newest that is */
    uint64_t oversize;                     /* the sequence number of the latest such packet */
    uint64_t newest_input;                 /* that the server has, or no longer wants */

    /* The packet that is being read. */
    TR_LIST(tr_received) items;
    tr_bytes values;
    uint64_t first_effect; /* the number of its first effect; the others follow on */
} tr_receiver;

/* Whether the complete state lacks nothing of the first view. */
static inline bool tr_receiver_is_loaded(const tr_receiver *receiver) {
    return receiver->complete.loaded || receiver->whole.number > 0;
}

/* Frees all that it has received, as for a new connection. */
void tr_receiver_reset(tr_receiver *receiver);
/* TR_ERR_DAMAGED, and no change, for a packet that makes no sense. */
tr_status tr_receiver_read(tr_receiver *receiver, tr_channel *channel, tr_reader *reader);

#endif
