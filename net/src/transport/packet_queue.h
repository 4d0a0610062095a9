/* A priority queue of the packets in flight to one place, ordered by arrival time and then by sending order. */
#ifndef TR_PACKET_QUEUE_H
#define TR_PACKET_QUEUE_H

#include "sim/src/base/memory.h"

#include <treering/transport.h>

/* A message, or a connection event, that is on its way. */
typedef struct tr_queued_packet {
    uint64_t arrival_ns, serial;
    tr_transport_event_kind kind;
    tr_connection connection;
    bool reliable;
    enum {
        TR_PARTITION_UNDECIDED,
        TR_PARTITION_PASSED,
        TR_PARTITION_LOST
    } partition; /* fixed early if the network's sides change between the packet's arrival and its poll */
    size_t size;
    uint8_t bytes[];
} tr_queued_packet;

/* A binary heap. */
typedef TR_LIST(tr_queued_packet *) tr_packet_queue;

/* Returns a packet that holds a copy of the data and is otherwise zero, or NULL if memory runs out. */
tr_queued_packet *tr_queued_packet_create(const tr_allocator *allocator, const void *data, size_t size);

/* Adds a packet. The caller must have reserved room in the queue. */
void tr_packet_queue_push(tr_packet_queue *queue, tr_queued_packet *packet);
/* Removes and returns the earliest packet that has arrived by `now`, or NULL if none has. */
tr_queued_packet *tr_packet_queue_pop(tr_packet_queue *queue, uint64_t now);
/* Frees the packets and the queue's storage, and leaves the queue empty. */
void tr_packet_queue_release(tr_packet_queue *queue, const tr_allocator *allocator);

#endif
