/* tr_network: an in-memory network on virtual time, with partitions, clock drift and killed endpoints. */
#include "conditions.h"
#include "connections.h"
#include "contract.h"
#include "packet_queue.h"

#include "sim/src/base/bits.h"
#include "sim/src/base/error.h"

#include <stdio.h>
#include <string.h>

enum { MILLION = 1000000, MAX_DRIFT_PPM = 500000, MAX_UNACCEPTED = 1024 };

typedef struct endpoint {
    tr_network *network;
    char address[TR_MAX_NAME + 1];
    bool killed;
    uint32_t unaccepted; /* incoming connections that it has not polled yet */
    uint32_t ends;       /* connection ends that it owns; its queues keep room for each end's disconnect event */
    uint32_t side;
    TR_LIST(const struct endpoint *) unheard; /* the endpoints whose messages to this one are cut */
    int32_t drift_ppm;
    uint64_t drift_since, clock_then; /* the true time and the endpoint's own, when the drift was set */
    tr_packet_queue inbox;
    tr_packet_queue held; /* reliable packets that a partition blocks; either queue has room for all packets */
    tr_queued_packet *delivered;
    uint32_t index;            /* among the network's endpoints */
    tr_packet_queue datagrams; /* on their way here; each has its sender's index as its connection number */
    uint32_t datagram_cost;
    tr_path datagram_path;
} endpoint;

/* One end of a connection, which exists until its owner learns that the connection has ended. The initiator's end has
 * an odd number, and the other end has the next. Numbers are never reused, so a packet for a removed end reaches no
 * one. */
typedef struct connection_end {
    tr_connection connection;
    endpoint *owner, *remote;
    bool open;
    tr_queued_packet *disconnect_event; /* for this end; allocated in advance, since disconnecting cannot fail */
    tr_path outgoing;
    uint32_t backlog; /* cost of the reliable messages from here that the remote end has not polled */
    uint32_t waiting; /* cost of the unreliable messages on their way here */
} connection_end;

struct tr_network {
    tr_allocator allocator;
    uint64_t seed, now, serial, ends_made;
    tr_conditions conditions;
    TR_LIST(endpoint *) endpoints;
    tr_connections ends;
    tr_error error;
};

static endpoint *find(const tr_network *network, const char *address) {
    for (uint32_t i = 0; address && i < network->endpoints.count; i++) {
        if (strcmp(network->endpoints.items[i]->address, address) == 0) {
            return network->endpoints.items[i];
        }
    }
    return NULL;
}

static tr_status no_endpoint(tr_network *network, tr_status status, const char *address) {
    return tr_error_set(&network->error, status, "the network has no endpoint '%.64s'", address ? address : "");
}

static tr_status no_memory(tr_network *network) {
    return tr_error_set(&network->error, TR_ERR_NO_MEMORY, "out of memory for the network");
}

static bool is_initiator(const connection_end *local) {
    return local->connection.number % 2 == 1;
}

static connection_end *remote_end(const connection_end *local) {
    const uint64_t number = local->connection.number;
    return tr_connections_find(&local->owner->network->ends,
                               (tr_connection){is_initiator(local) ? number + 1 : number - 1});
}

/* Returns the end of a connection, or NULL if the connection has ended or is not this endpoint's. */
static connection_end *own_end(const endpoint *self, tr_connection connection) {
    connection_end *found = tr_connections_find(&self->network->ends, connection);
    return found && found->owner == self ? found : NULL;
}

static connection_end *add_end(endpoint *owner, endpoint *remote, uint64_t index) {
    tr_network *network = owner->network;
    connection_end *added =
        tr_connections_add(&network->ends, &network->allocator, (tr_connection){index + 1}, sizeof *added);
    if (added) {
        added->owner = owner;
        added->remote = remote;
        owner->ends++;
        added->outgoing.rng = tr_rng_seed(network->seed, index);
        owner->unaccepted += !is_initiator(added);
    }
    return added;
}

/* `local` may be NULL. */
static void remove_end(connection_end *local) {
    if (!local) {
        return;
    }
    endpoint *owner = local->owner;
    tr_network *network = owner->network;
    /* Free the held packets now, since a partition may never heal. Their order does not matter, because the inbox sorts
     * them again. */
    for (uint32_t i = owner->held.count; i-- > 0;) {
        if (owner->held.items[i]->connection.number == local->connection.number) {
            tr_free(&network->allocator, owner->held.items[i]);
            owner->held.items[i] = owner->held.items[--owner->held.count];
        }
    }
    owner->unaccepted -= !is_initiator(local) && !local->open;
    owner->ends--;
    tr_free(&network->allocator, local->disconnect_event);
    tr_connections_remove(&network->ends, &network->allocator, local);
}

/* Creates a packet for an end, and reserves room for it in the queues of that end's endpoint. */
static tr_queued_packet *create_packet(const connection_end *to, tr_transport_event_kind kind, const void *data,
                                       size_t size) {
    endpoint *receiver = to->owner;
    tr_network *network = receiver->network;
    const uint32_t need = receiver->inbox.count + receiver->held.count + receiver->ends + 2;
    const bool room =
        TR_RESERVE(&network->allocator, receiver->inbox, need) && TR_RESERVE(&network->allocator, receiver->held, need);
    tr_queued_packet *packet = room ? tr_queued_packet_create(&network->allocator, data, size) : NULL;
    if (packet) {
        packet->serial = network->serial++;
        packet->kind = kind;
        packet->connection = to->connection;
    }
    return packet;
}

static bool prepare_disconnect_event(connection_end *to) {
    to->disconnect_event = create_packet(to, TR_TRANSPORT_DISCONNECTED, NULL, 0);
    return to->disconnect_event;
}

static void send_reliable_packet(connection_end *from, tr_queued_packet *packet, uint64_t sent) {
    packet->reliable = true;
    packet->arrival_ns = tr_path_send_reliable(&from->outgoing, &from->owner->network->conditions, sent);
    tr_packet_queue_push(&from->remote->inbox, packet);
}

static tr_status endpoint_connect(void *user, const char *address, tr_connection *connection) {
    endpoint *self = user;
    tr_network *network = self->network;
    endpoint *other = find(network, address);
    if (!other) {
        return no_endpoint(network, TR_ERR_TRANSPORT, address);
    }
    self->killed = false;
    const bool refused = other->killed || other->unaccepted >= MAX_UNACCEPTED;
    connection_end *local = add_end(self, other, network->ends_made);
    connection_end *remote = local ? add_end(other, self, network->ends_made + 1) : NULL;
    const bool ready = remote && prepare_disconnect_event(local) && prepare_disconnect_event(remote);
    tr_queued_packet *request = ready ? create_packet(remote, TR_TRANSPORT_CONNECTED, NULL, 0) : NULL;
    tr_queued_packet *reply =
        request ? create_packet(local, refused ? TR_TRANSPORT_DISCONNECTED : TR_TRANSPORT_CONNECTED, NULL, 0) : NULL;
    if (!reply) {
        tr_free(&network->allocator, request);
        remove_end(local);
        remove_end(remote);
        return no_memory(network);
    }
    network->ends_made += 2;
    if (refused) {
        send_reliable_packet(remote, reply,
                             tr_path_send_reliable(&local->outgoing, &network->conditions, network->now));
        tr_free(&network->allocator, request);
        remove_end(remote);
    } else {
        send_reliable_packet(local, request, network->now);
        send_reliable_packet(remote, reply, request->arrival_ns);
    }
    *connection = local->connection;
    return TR_OK;
}

static tr_status endpoint_send_reliable(void *user, tr_connection connection, const void *data, size_t size) {
    tr_network *network = ((endpoint *)user)->network;
    connection_end *local = own_end(user, connection);
    if (tr_transport_check_send(local && local->open, true, size, TR_MAX_OVERHEAD, &network->error) ||
        tr_backlog_check(local->backlog, &network->error)) {
        return network->error.status;
    }
    const connection_end *remote = remote_end(local);
    if (remote) {
        tr_queued_packet *packet = create_packet(remote, TR_TRANSPORT_RECEIVED, data, size);
        if (!packet) {
            return no_memory(network);
        }
        send_reliable_packet(local, packet, network->now);
    }
    local->backlog += tr_backlog_cost(size);
    return TR_OK;
}

static tr_status endpoint_send_unreliable(void *user, tr_connection connection, const void *data, size_t size) {
    tr_network *network = ((endpoint *)user)->network;
    connection_end *local = own_end(user, connection);
    if (tr_transport_check_send(local && local->open, false, size, TR_MAX_OVERHEAD, &network->error)) {
        return network->error.status;
    }
    connection_end *remote = remote_end(local);
    uint32_t copies = tr_path_roll_copies(&local->outgoing, &network->conditions);
    for (; copies > 0 && remote && remote->waiting < TR_MAX_BACKLOG; copies--) {
        tr_queued_packet *packet = create_packet(remote, TR_TRANSPORT_RECEIVED, data, size);
        if (!packet) {
            return no_memory(network);
        }
        packet->arrival_ns =
            tr_path_send_unreliable(&local->outgoing, &network->conditions, network->now, packet->bytes, size);
        tr_packet_queue_push(&remote->owner->inbox, packet);
        remote->waiting += tr_backlog_cost(size);
    }
    return TR_OK;
}

static void endpoint_disconnect(void *user, tr_connection connection) {
    connection_end *local = own_end(user, connection);
    connection_end *remote = local ? remote_end(local) : NULL;
    if (remote) {
        tr_network *network = local->owner->network;
        remote->disconnect_event->serial = network->serial++;
        send_reliable_packet(local, remote->disconnect_event, network->now);
        remote->disconnect_event = NULL;
    }
    remove_end(local);
}

static bool endpoint_address(void *user, tr_connection connection, char *text, size_t size) {
    const connection_end *local = own_end(user, connection);
    if (!local || strlen(local->remote->address) >= size) {
        return false;
    }
    memcpy(text, local->remote->address, strlen(local->remote->address) + 1);
    return true;
}

/* Returns the count of the list if the sender is not in it. */
static uint32_t find_unheard(const endpoint *receiver, const endpoint *sender) {
    uint32_t index = 0;
    while (index < receiver->unheard.count && receiver->unheard.items[index] != sender) {
        index++;
    }
    return index;
}

static bool is_blocked(const endpoint *receiver, const endpoint *sender, const tr_queued_packet *packet) {
    return packet->partition == TR_PARTITION_UNDECIDED
               ? sender->side != receiver->side || find_unheard(receiver, sender) < receiver->unheard.count
               : packet->partition == TR_PARTITION_LOST;
}

static bool is_cut_off(const connection_end *receiver, const tr_queued_packet *packet) {
    return is_blocked(receiver->owner, receiver->remote, packet);
}

static bool is_datagram_blocked(const endpoint *receiver, const tr_queued_packet *packet) {
    return is_blocked(receiver, receiver->network->endpoints.items[packet->connection.number], packet);
}

/* Called before a side or a cut changes. Packets that have already arrived are judged by the old ones, so that the time
 * of the next poll does not matter. */
static void decide_arrivals(endpoint *receiver) {
    for (uint32_t i = 0; i < receiver->inbox.count; i++) {
        tr_queued_packet *packet = receiver->inbox.items[i];
        const connection_end *local = own_end(receiver, packet->connection);
        if (!local || packet->arrival_ns > receiver->network->now) {
            continue;
        }
        if (!is_cut_off(local, packet)) {
            packet->partition = TR_PARTITION_PASSED;
        } else if (!packet->reliable) {
            packet->partition = TR_PARTITION_LOST;
        }
    }
    for (uint32_t i = 0; i < receiver->datagrams.count; i++) {
        tr_queued_packet *packet = receiver->datagrams.items[i];
        if (packet->arrival_ns <= receiver->network->now) {
            packet->partition = is_datagram_blocked(receiver, packet) ? TR_PARTITION_LOST : TR_PARTITION_PASSED;
        }
    }
    while (receiver->held.count > 0) {
        tr_packet_queue_push(&receiver->inbox, receiver->held.items[--receiver->held.count]);
    }
}

/* Applies a packet to the end that it has reached. Returns whether the poll should report the packet as an event. */
static bool receive(connection_end *local, const tr_queued_packet *packet) {
    if (packet->kind == TR_TRANSPORT_CONNECTED) {
        local->owner->unaccepted -= !is_initiator(local);
        local->open = true;
    } else if (packet->kind == TR_TRANSPORT_DISCONNECTED) {
        remove_end(local);
    } else if (packet->reliable) {
        connection_end *remote = remote_end(local);
        if (remote) {
            remote->backlog -= tr_backlog_cost(packet->size);
        }
    } else {
        local->waiting -= tr_backlog_cost(packet->size);
        return local->open && !is_cut_off(local, packet);
    }
    return true;
}

static bool endpoint_poll(void *user, uint64_t now_ns, tr_transport_event *event) {
    endpoint *self = user;
    tr_network *network = self->network;
    (void)now_ns; /* deliveries follow the true time, not an endpoint's */
    self->killed = false;
    for (;;) {
        tr_free(&network->allocator, self->delivered);
        tr_queued_packet *packet = self->delivered = tr_packet_queue_pop(&self->inbox, network->now);
        if (!packet) {
            return false;
        }
        connection_end *local = own_end(self, packet->connection);
        if (local && packet->reliable && is_cut_off(local, packet)) {
            self->held.items[self->held.count++] = packet;
            self->delivered = NULL;
        } else if (local && receive(local, packet)) {
            *event = (tr_transport_event){
                .kind = packet->kind, .connection = packet->connection, .data = packet->bytes, .size = packet->size};
            return true;
        }
    }
}

static tr_transport transport_of(endpoint *self) {
    return (tr_transport){.connect = endpoint_connect,
                          .disconnect = endpoint_disconnect,
                          .poll = endpoint_poll,
                          .send_reliable = endpoint_send_reliable,
                          .send_unreliable = endpoint_send_unreliable,
                          .user = self,
                          .address = endpoint_address};
}

/* As a tr_address, an endpoint is its index plus one. */
static tr_address address_of(uint64_t index) {
    tr_address address = {{0}};
    tr_store_le(address.bytes, index + 1, 4);
    return address;
}

static endpoint *endpoint_at(const tr_network *network, const tr_address *address) {
    return network->endpoints.items[tr_load_le(address->bytes, 4) - 1];
}

static tr_status datagram_resolve(void *user, const char *text, uint32_t attempt, tr_address *address,
                                  tr_error *error) {
    tr_network *network = ((endpoint *)user)->network;
    const endpoint *found = find(network, text);
    (void)attempt;
    if (!found) {
        no_endpoint(network, TR_ERR_TRANSPORT, text);
        return tr_error_set(error, TR_ERR_TRANSPORT, "%s", network->error.message);
    }
    *address = address_of(found->index);
    return TR_OK;
}

static bool datagram_send(void *user, const tr_route *route, const void *data, size_t size) {
    endpoint *self = user;
    tr_network *network = self->network;
    endpoint *to = endpoint_at(network, &route->remote);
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
    endpoint *self = user;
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
    return (size_t)snprintf(text, size, "%s", endpoint_at(((endpoint *)user)->network, address)->address) < size;
}

tr_network *tr_network_create(const tr_network_desc *desc, tr_error *error) {
    static const tr_network_desc defaults;
    tr_allocator allocator;
    desc = desc ? desc : &defaults;
    if (TR_REQUIRE_RESERVED(desc, error) || tr_conditions_check(&desc->conditions, error) ||
        tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_network *network = tr_alloc(&allocator, 1, sizeof *network);
    if (!network) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a network");
        return NULL;
    }
    *network = (tr_network){.allocator = allocator, .seed = desc->seed, .conditions = desc->conditions};
    return network;
}

void tr_network_destroy(tr_network *network) {
    if (!network) {
        return;
    }
    const tr_allocator allocator = network->allocator;
    for (uint32_t i = 0; i < network->endpoints.count; i++) {
        endpoint *each = network->endpoints.items[i];
        tr_packet_queue_release(&each->inbox, &allocator);
        tr_packet_queue_release(&each->held, &allocator);
        tr_packet_queue_release(&each->datagrams, &allocator);
        tr_free(&allocator, each->delivered);
        tr_free(&allocator, (void *)each->unheard.items);
        tr_free(&allocator, each);
    }
    for (uint32_t i = 0; i < network->ends.count; i++) {
        connection_end *each = network->ends.items[i];
        tr_free(&allocator, each->disconnect_event);
        tr_free(&allocator, each);
    }
    tr_free(&allocator, network->endpoints.items);
    tr_free(&allocator, network->ends.items);
    tr_free(&allocator, network);
}

const tr_error *tr_network_error(const tr_network *network) {
    return &network->error;
}

tr_status tr_network_add(tr_network *network, const char *address, tr_transport *transport) {
    if (tr_require_name(address, "endpoint", &network->error)) {
        return network->error.status;
    }
    endpoint *existing = find(network, address);
    if (existing && existing->killed) {
        existing->killed = false;
        *transport = transport_of(existing);
        return TR_OK;
    }
    if (existing) {
        return tr_error_set(&network->error, TR_ERR_DUPLICATE_NAME, "the network already has an endpoint '%s'",
                            address);
    }
    endpoint *added = TR_RESERVE(&network->allocator, network->endpoints, network->endpoints.count + 1)
                          ? tr_alloc(&network->allocator, 1, sizeof *added)
                          : NULL;
    if (!added) {
        return no_memory(network);
    }
    *added = (endpoint){.network = network, .index = network->endpoints.count};
    added->datagram_path.rng = tr_rng_seed(~network->seed, added->index);
    memcpy(added->address, address, strlen(address));
    network->endpoints.items[network->endpoints.count++] = added;
    *transport = transport_of(added);
    return TR_OK;
}

tr_status tr_network_add_datagrams(tr_network *network, const char *address, tr_datagrams *datagrams) {
    tr_transport added = {0};
    const tr_status status = tr_network_add(network, address, &added);
    if (!status) {
        *datagrams = (tr_datagrams){.resolve = datagram_resolve,
                                    .send = datagram_send,
                                    .receive = datagram_receive,
                                    .format = datagram_format,
                                    .user = added.user};
    }
    return status;
}

tr_status tr_network_kill(tr_network *network, const char *address) {
    endpoint *at = find(network, address);
    if (!at) {
        return no_endpoint(network, TR_ERR_INVALID, address);
    }
    tr_packet_queue_release(&at->inbox, &network->allocator);
    tr_packet_queue_release(&at->held, &network->allocator);
    tr_packet_queue_release(&at->datagrams, &network->allocator);
    at->datagram_cost = 0;
    for (uint32_t i = network->ends.count; i-- > 0;) {
        connection_end *each = network->ends.items[i];
        if (each->owner == at) {
            remove_end(each);
        }
    }
    at->killed = true;
    return TR_OK;
}

void tr_network_advance(tr_network *network, uint64_t nanoseconds) {
    network->now += nanoseconds;
}

uint64_t tr_network_clock(const tr_network *network, const char *address) {
    const endpoint *at = find(network, address);
    if (!at) {
        return network->now;
    }
    const uint64_t elapsed = network->now - at->drift_since;
    const uint64_t rate = (uint32_t)(MILLION + at->drift_ppm);
    return at->clock_then + elapsed / MILLION * rate + elapsed % MILLION * rate / MILLION;
}

tr_status tr_network_set_conditions(tr_network *network, const tr_conditions *conditions) {
    const tr_status status = tr_conditions_check(conditions, &network->error);
    if (!status) {
        network->conditions = *conditions;
    }
    return status;
}

tr_status tr_network_set_drift(tr_network *network, const char *address, int32_t ppm) {
    endpoint *at = find(network, address);
    if (!at) {
        return no_endpoint(network, TR_ERR_INVALID, address);
    }
    if (ppm < -MAX_DRIFT_PPM || ppm > MAX_DRIFT_PPM) {
        return tr_error_set(&network->error, TR_ERR_LIMIT, "drift is limited to %d parts per million", MAX_DRIFT_PPM);
    }
    at->clock_then = tr_network_clock(network, address);
    at->drift_since = network->now;
    at->drift_ppm = ppm;
    return TR_OK;
}

tr_status tr_network_set_side(tr_network *network, const char *address, uint32_t side) {
    endpoint *at = find(network, address);
    if (!at) {
        return no_endpoint(network, TR_ERR_INVALID, address);
    }
    for (uint32_t i = 0; i < network->endpoints.count; i++) {
        decide_arrivals(network->endpoints.items[i]);
    }
    at->side = side;
    return TR_OK;
}

tr_status tr_network_set_cut(tr_network *network, const char *from, const char *to, bool cut) {
    const endpoint *sender = find(network, from);
    endpoint *receiver = find(network, to);
    if (!sender || !receiver) {
        return no_endpoint(network, TR_ERR_INVALID, sender ? to : from);
    }
    if (cut && !TR_RESERVE(&network->allocator, receiver->unheard, receiver->unheard.count + 1)) {
        return no_memory(network);
    }
    decide_arrivals(receiver);
    const uint32_t index = find_unheard(receiver, sender);
    if (cut && index == receiver->unheard.count) {
        receiver->unheard.items[receiver->unheard.count++] = sender;
    } else if (!cut && index < receiver->unheard.count) {
        receiver->unheard.items[index] = receiver->unheard.items[--receiver->unheard.count];
    }
    return TR_OK;
}
