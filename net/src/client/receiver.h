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
    bool settled;
} tr_arrival;

/* An item of a packet that has been read, but does not count yet. */
typedef struct tr_received {
    tr_update update;
    uint32_t value, size; /* in the receiver's `values` */
} tr_received;

typedef struct tr_receiver {
    tr_driver *driver;
    tr_client_clock *clock;
    tr_seat seat; /* whose view this is; 0 until the server has given one */

    tr_replica replica;
    tr_acks acks;
    tr_arrival arriving, complete;
    TR_LIST(tr_outbox_entry) arriving_effects;
    TR_LIST(tr_outbox_entry) effects; /* the server's, up to the complete state */
    uint64_t newest_input;            /* that the server has, or no longer wants */

    /* The packet that is being read. */
    TR_LIST(tr_received) items;
    tr_bytes values;
} tr_receiver;

/* Frees all that it has received, as for a new connection. */
void tr_receiver_reset(tr_receiver *receiver);
/* TR_ERR_DAMAGED, and no change, for a packet that makes no sense. */
tr_status tr_receiver_read(tr_receiver *receiver, tr_channel *channel, tr_reader *reader);

#endif
