#include "packet_queue.h"

#include <string.h>

tr_queued_packet *tr_queued_packet_create(const tr_allocator *allocator, const void *data, size_t size) {
    tr_queued_packet *packet = tr_alloc(allocator, 1, sizeof *packet + size);
    if (packet) {
        *packet = (tr_queued_packet){.size = size};
        if (size > 0) {
            memcpy(packet->bytes, data, size);
        }
    }
    return packet;
}

static bool before(const tr_queued_packet *a, const tr_queued_packet *b) {
    return a->arrival_ns != b->arrival_ns ? a->arrival_ns < b->arrival_ns : a->serial < b->serial;
}

void tr_packet_queue_push(tr_packet_queue *queue, tr_queued_packet *packet) {
    uint32_t at = queue->count++;
    for (; at > 0 && before(packet, queue->items[(at - 1) / 2]); at = (at - 1) / 2) {
        queue->items[at] = queue->items[(at - 1) / 2];
    }
    queue->items[at] = packet;
}

tr_queued_packet *tr_packet_queue_pop(tr_packet_queue *queue, uint64_t now) {
    if (queue->count == 0 || queue->items[0]->arrival_ns > now) {
        return NULL;
    }
    tr_queued_packet *earliest = queue->items[0];
    tr_queued_packet *last = queue->items[--queue->count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < queue->count; child = 2 * at + 1) {
        child += child + 1 < queue->count && before(queue->items[child + 1], queue->items[child]);
        if (!before(queue->items[child], last)) {
            break;
        }
        queue->items[at] = queue->items[child];
        at = child;
    }
    queue->items[at] = last;
    return earliest;
}

void tr_packet_queue_release(tr_packet_queue *queue, const tr_allocator *allocator) {
    for (uint32_t i = 0; i < queue->count; i++) {
        tr_free(allocator, queue->items[i]);
    }
    tr_free(allocator, queue->items);
    *queue = (tr_packet_queue){0};
}
