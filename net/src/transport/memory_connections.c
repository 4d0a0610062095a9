/* The transport of an endpoint of the in-memory network. */
#include "contract.h"
#include "memory_endpoint.h"

enum { MAX_UNACCEPTED = 1024 };

/* One end of a connection, which exists until its owner learns that the connection has ended. The initiator's end has
 * an odd number, and the other end has the next. Numbers are never reused, so a packet for a removed end reaches no
 * one. */
typedef struct connection_end {
    tr_connection connection;
    tr_endpoint *owner, *remote;
    bool open;
    tr_queued_packet *disconnect_event; /* for this end; allocated in advance, since disconnecting cannot fail */
    tr_path outgoing;
    uint32_t backlog; /* cost of the reliable messages from here that the remote end has not polled */
    uint32_t waiting; /* cost of the unreliable messages on their way here */
} connection_end;

static bool is_initiator(const connection_end *local) {
    return local->connection.number % 2 == 1;
}

static connection_end *remote_end(const connection_end *local) {
    const uint64_t number = local->connection.number;
    return tr_connections_find(&local->owner->network->ends,
                               (tr_connection){is_initiator(local) ? number + 1 : number - 1});
}

/* Returns the end of a connection, or NULL if the connection has ended or is not this endpoint's. */
static connection_end *own_end(const tr_endpoint *self, tr_connection connection) {
    connection_end *found = tr_connections_find(&self->network->ends, connection);
    return found && found->owner == self ? found : NULL;
}

static connection_end *add_end(tr_endpoint *owner, tr_endpoint *remote, uint64_t index) {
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
    tr_endpoint *owner = local->owner;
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
    tr_endpoint *receiver = to->owner;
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
    tr_endpoint *self = user;
    tr_network *network = self->network;
    tr_endpoint *other = tr_find_endpoint(network, address);
    if (!other) {
        return tr_no_endpoint(network, TR_ERR_TRANSPORT, address);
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
        return tr_network_out_of_memory(network);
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
    tr_network *network = ((tr_endpoint *)user)->network;
    connection_end *local = own_end(user, connection);
    if (tr_transport_check_send(local && local->open, true, size, TR_MAX_OVERHEAD, &network->error) ||
        tr_backlog_check(local->backlog, &network->error)) {
        return network->error.status;
    }
    const connection_end *remote = remote_end(local);
    if (remote) {
        tr_queued_packet *packet = create_packet(remote, TR_TRANSPORT_RECEIVED, data, size);
        if (!packet) {
            return tr_network_out_of_memory(network);
        }
        send_reliable_packet(local, packet, network->now);
    }
    local->backlog += tr_backlog_cost(size);
    return TR_OK;
}

static tr_status endpoint_send_unreliable(void *user, tr_connection connection, const void *data, size_t size) {
    tr_network *network = ((tr_endpoint *)user)->network;
    connection_end *local = own_end(user, connection);
    if (tr_transport_check_send(local && local->open, false, size, TR_MAX_OVERHEAD, &network->error)) {
        return network->error.status;
    }
    connection_end *remote = remote_end(local);
    uint32_t copies = tr_path_roll_copies(&local->outgoing, &network->conditions);
    for (; copies > 0 && remote && remote->waiting < TR_MAX_BACKLOG; copies--) {
        tr_queued_packet *packet = create_packet(remote, TR_TRANSPORT_RECEIVED, data, size);
        if (!packet) {
            return tr_network_out_of_memory(network);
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

static bool is_cut_off(const connection_end *receiver, const tr_queued_packet *packet) {
    return tr_is_blocked(receiver->owner, receiver->remote, packet);
}

void tr_memory_connections_decide(tr_endpoint *receiver) {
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
    tr_endpoint *self = user;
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

tr_transport tr_memory_transport_of(tr_endpoint *self) {
    return (tr_transport){.connect = endpoint_connect,
                          .disconnect = endpoint_disconnect,
                          .poll = endpoint_poll,
                          .send_reliable = endpoint_send_reliable,
                          .send_unreliable = endpoint_send_unreliable,
                          .user = self,
                          .address = endpoint_address};
}

void tr_memory_connections_drop(tr_endpoint *self) {
    tr_network *network = self->network;
    tr_packet_queue_release(&self->inbox, &network->allocator);
    tr_packet_queue_release(&self->held, &network->allocator);
    for (uint32_t i = network->ends.count; i-- > 0;) {
        connection_end *each = network->ends.items[i];
        if (each->owner == self) {
            remove_end(each);
        }
    }
}
