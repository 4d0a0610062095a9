/* The state of a tr_network. memory_connections.c carries its connections, and memory_datagrams.c its datagrams. */
#ifndef TR_MEMORY_ENDPOINT_H
#define TR_MEMORY_ENDPOINT_H

#include "conditions.h"
#include "connections.h"
#include "packet_queue.h"

#include "sim/src/base/error.h"

#include <string.h>

typedef struct tr_endpoint {
    tr_network *network;
    char address[TR_MAX_NAME + 1];
    bool killed;
    uint32_t unaccepted; /* incoming connections that it has not polled yet */
    uint32_t ends;       /* connection ends that it owns; its queues keep room for each end's disconnect event */
    uint32_t side;
    TR_LIST(const struct tr_endpoint *) unheard; /* the endpoints whose messages to this one are cut */
    int32_t drift_ppm;
    uint64_t drift_since, clock_then; /* the true time and the endpoint's own, when the drift was set */
    tr_packet_queue inbox;
    tr_packet_queue held; /* reliable packets that a partition blocks; either queue has room for all packets */
    tr_queued_packet *delivered;
    uint32_t index;            /* among the network's endpoints */
    tr_packet_queue datagrams; /* on their way here; each has its sender's index as its connection number */
    uint32_t datagram_cost;
    tr_path datagram_path;
} tr_endpoint;

struct tr_network {
    tr_allocator allocator;
    uint64_t seed, now, serial, ends_made;
    tr_conditions conditions;
    TR_LIST(tr_endpoint *) endpoints;
    tr_connections ends;
    tr_error error;
};

static inline tr_endpoint *tr_find_endpoint(const tr_network *network, const char *address) {
    for (uint32_t i = 0; address && i < network->endpoints.count; i++) {
        if (strcmp(network->endpoints.items[i]->address, address) == 0) {
            return network->endpoints.items[i];
        }
    }
    return NULL;
}

static inline tr_status tr_no_endpoint(tr_network *network, tr_status status, const char *address) {
    return tr_error_set(&network->error, status, "the network has no endpoint '%.64s'", address ? address : "");
}

static inline tr_status tr_network_out_of_memory(tr_network *network) {
    return tr_error_set(&network->error, TR_ERR_NO_MEMORY, "out of memory for the network");
}

/* Returns the count of the list if the sender is not in it. */
static inline uint32_t tr_find_unheard(const tr_endpoint *receiver, const tr_endpoint *sender) {
    uint32_t index = 0;
    while (index < receiver->unheard.count && receiver->unheard.items[index] != sender) {
        index++;
    }
    return index;
}

static inline bool tr_is_blocked(const tr_endpoint *receiver, const tr_endpoint *sender,
                                 const tr_queued_packet *packet) {
    return packet->partition == TR_PARTITION_UNDECIDED
               ? sender->side != receiver->side || tr_find_unheard(receiver, sender) < receiver->unheard.count
               : packet->partition == TR_PARTITION_LOST;
}

tr_transport tr_memory_transport_of(tr_endpoint *self);
tr_datagrams tr_memory_datagrams_of(tr_endpoint *self);

/* These are called before a side or a cut changes. Packets that have already arrived are judged by the old ones, so
 * that the time of the next poll does not matter. */
void tr_memory_connections_decide(tr_endpoint *receiver);
void tr_memory_datagrams_decide(tr_endpoint *receiver);

/* These free all that the endpoint has, and tell no other endpoint. */
void tr_memory_connections_drop(tr_endpoint *self);
void tr_memory_datagrams_drop(tr_endpoint *self);

#endif
