/* The datagrams of an endpoint of the in-memory network, which go beneath the connection layer. */
#include "contract.h"
#include "memory_endpoint.h"

#include "sim/src/base/bits.h"

#include <stdio.h>

static bool is_datagram_blocked(const tr_endpoint *receiver, const tr_queued_packet *packet) {
    return tr_is_blocked(receiver, receiver->network->endpoints.items[packet->connection.number], packet);
}

void tr_memory_datagrams_decide(tr_endpoint *receiver) {
    for (uint32_t i = 0; i < receiver->datagrams.count; i++) {
        tr_queued_packet *packet = receiver->datagrams.items[i];
        if (packet->arrival_ns <= receiver->network->now) {
            packet->partition = is_datagram_blocked(receiver, packet) ? TR_PARTITION_LOST : TR_PARTITION_PASSED;
        }
    }
}

/* As a tr_address, an endpoint is its index plus one. */
static tr_address address_of(uint64_t index) {
    tr_address address = {{0}};
    tr_store_le(address.bytes, index + 1, 4);
    return address;
}

static tr_endpoint *endpoint_at(const tr_network *network, const tr_address *address) {
    return network->endpoints.items[tr_load_le(address->bytes, 4) - 1];
}

static tr_status datagram_resolve(void *user, const char *text, uint32_t attempt, tr_address *address,
                                  tr_error *error) {
    tr_network *network = ((tr_endpoint *)user)->network;
    const tr_endpoint *found = tr_find_endpoint(network, text);
    (void)attempt;
    if (!found) {
        tr_no_endpoint(network, TR_ERR_TRANSPORT, text);
        return tr_error_set(error, TR_ERR_TRANSPORT, "%s", network->error.message);
    }
    *address = address_of(found->index);
    return TR_OK;
}

static bool datagram_send(void *user, const tr_route *route, const void *data, size_t size) {
    tr_endpoint *self = user;
    tr_network *network = self->network;
    tr_endpoint *to = endpoint_at(network, &route->remote);
    uint32_t copies = self->killed || to->killed ? 0 : tr_path_roll_copies(&self->datagram_path, &network->conditions);
    for (; copies > 0 && size <= TR_MAX_DATAGRAM && to->datagram_cost < 2 * TR_MAX_BACKLOG; copies--) {
        const bool room = TR_RESERVE(&network->allocator, to->datagrams, to->datagrams.count + 1);
        tr_queued_packet *packet = room ? tr_queued_packet_create(&network->allocator, data, size) : NULL;
        if (!packet) {
            return false;
        }
        packet->serial = network->serial++;
        packet->connection.number = self->index;
        packet->arrival_ns =
            tr_path_send_unreliable(&self->datagram_path, &network->conditions, network->now, packet->bytes, size);
        tr_packet_queue_push(&to->datagrams, packet);
        to->datagram_cost += tr_backlog_cost(size);
    }
    return true;
}

static bool datagram_receive(void *user, uint64_t now_ns, tr_route *route, void *data, size_t *size) {
    tr_endpoint *self = user;
    bool passed = false;
    (void)now_ns;
    self->killed = false;
    for (tr_queued_packet *packet; !passed && (packet = tr_packet_queue_pop(&self->datagrams, self->network->now));) {
        passed = !is_datagram_blocked(self, packet);
        route->remote = address_of(packet->connection.number);
        *size = packet->size;
        memcpy(data, packet->bytes, packet->size);
        self->datagram_cost -= tr_backlog_cost(packet->size);
        tr_free(&self->network->allocator, packet);
    }
    return passed;
}

static bool datagram_format(void *user, const tr_address *address, char *text, size_t size) {
    return (size_t)snprintf(text, size, "%s", endpoint_at(((tr_endpoint *)user)->network, address)->address) < size;
}

tr_datagrams tr_memory_datagrams_of(tr_endpoint *self) {
    return (tr_datagrams){.resolve = datagram_resolve,
                          .send = datagram_send,
                          .receive = datagram_receive,
                          .format = datagram_format,
                          .user = self};
}

void tr_memory_datagrams_drop(tr_endpoint *self) {
    tr_packet_queue_release(&self->datagrams, &self->network->allocator);
    self->datagram_cost = 0;
}
