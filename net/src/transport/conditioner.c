/* tr_conditioner: a layer that holds outgoing messages until they are due, and then sends them on the transport
 * below. */
#include "conditions.h"
#include "connections.h"
#include "contract.h"
#include "packet_queue.h"

#include "sim/src/base/error.h"

/* How long a closed connection waits for the transport below to take its last messages. */
#define LINGER_NS UINT64_C(10000000000)

typedef struct delay_queue {
    tr_packet_queue packets;
    uint32_t backlog;
} delay_queue;

typedef struct connection_state {
    tr_connection connection;
    enum { CONNECTING, OPEN, BROKEN, CLOSING } state;
    uint64_t give_up_at; /* when closing */
    tr_path path;
    delay_queue reliable, unreliable;
} connection_state;

struct tr_conditioner {
    tr_allocator allocator;
    tr_transport below;
    tr_conditions conditions;
    uint64_t seed, now, serial, connections_made;
    bool mid_loop; /* the last poll gave an event, so the connections were advanced just now */
    tr_connections connections;
    tr_error error;
};

static tr_status no_memory(tr_conditioner *conditioner) {
    return tr_error_set(&conditioner->error, TR_ERR_NO_MEMORY, "out of memory for the conditioner");
}

/* Starts tracking a connection. If memory runs out, disconnects it and returns NULL. */
static connection_state *add_connection(tr_conditioner *conditioner, tr_connection connection) {
    connection_state *added =
        tr_connections_add(&conditioner->connections, &conditioner->allocator, connection, sizeof *added);
    if (!added) {
        conditioner->below.disconnect(conditioner->below.user, connection);
        no_memory(conditioner);
        return NULL;
    }
    added->path.rng = tr_rng_seed(conditioner->seed, conditioner->connections_made++);
    return added;
}

static void remove_connection(tr_conditioner *conditioner, connection_state *gone) {
    tr_packet_queue_release(&gone->reliable.packets, &conditioner->allocator);
    tr_packet_queue_release(&gone->unreliable.packets, &conditioner->allocator);
    tr_connections_remove(&conditioner->connections, &conditioner->allocator, gone);
}

static void close_connection(tr_conditioner *conditioner, connection_state *closed) {
    conditioner->below.disconnect(conditioner->below.user, closed->connection);
    remove_connection(conditioner, closed);
}

/* Creates a packet and reserves room for it. The caller sets its arrival time, and pushes it on the queue. */
static tr_queued_packet *create_packet(tr_conditioner *conditioner, delay_queue *to, const void *data, size_t size) {
    const bool room = TR_RESERVE(&conditioner->allocator, to->packets, to->packets.count + 1);
    tr_queued_packet *packet = room ? tr_queued_packet_create(&conditioner->allocator, data, size) : NULL;
    if (packet) {
        packet->serial = conditioner->serial++;
        to->backlog += tr_backlog_cost(size);
    }
    return packet;
}

static void free_packet(tr_conditioner *conditioner, delay_queue *from, tr_queued_packet *packet) {
    from->backlog -= tr_backlog_cost(packet->size);
    tr_free(&conditioner->allocator, packet);
}

/* Sends the packets that are due. Returns false if the transport below has refused a reliable message for good, since
 * going on would leave a gap in the stream. */
static bool send_due_packets(tr_conditioner *conditioner, connection_state *entry, uint64_t now) {
    const tr_transport *below = &conditioner->below;
    for (tr_queued_packet *packet; (packet = tr_packet_queue_pop(&entry->reliable.packets, now));) {
        const tr_status status = below->send_reliable(below->user, entry->connection, packet->bytes, packet->size);
        if (status) {
            tr_packet_queue_push(&entry->reliable.packets, packet);
            if (status != TR_ERR_LIMIT && status != TR_ERR_NO_MEMORY) {
                return false;
            }
            break;
        }
        free_packet(conditioner, &entry->reliable, packet);
    }
    for (tr_queued_packet *packet; (packet = tr_packet_queue_pop(&entry->unreliable.packets, now));) {
        (void)below->send_unreliable(below->user, entry->connection, packet->bytes, packet->size);
        free_packet(conditioner, &entry->unreliable, packet);
    }
    return true;
}

static void advance_connection(tr_conditioner *conditioner, connection_state *entry) {
    const bool ok = entry->state != BROKEN && send_due_packets(conditioner, entry, conditioner->now);
    if (entry->state != CLOSING) {
        entry->state = ok ? entry->state : BROKEN;
    } else if (!ok || entry->reliable.packets.count == 0 || conditioner->now >= entry->give_up_at) {
        close_connection(conditioner, entry);
    }
}

static void advance_connections(tr_conditioner *conditioner) {
    for (uint32_t i = conditioner->connections.count; i-- > 0;) {
        advance_connection(conditioner, conditioner->connections.items[i]);
    }
}

static tr_status conditioner_connect(void *user, const char *address, tr_connection *connection) {
    tr_conditioner *conditioner = user;
    const tr_status status = conditioner->below.connect(conditioner->below.user, address, connection);
    if (status) {
        return tr_error_set(&conditioner->error, status, "the transport below could not connect to '%.64s'",
                            address ? address : "");
    }
    return add_connection(conditioner, *connection) ? TR_OK : TR_ERR_NO_MEMORY;
}

static void conditioner_disconnect(void *user, tr_connection connection) {
    tr_conditioner *conditioner = user;
    connection_state *entry = tr_connections_find(&conditioner->connections, connection);
    if (entry && entry->state != CLOSING) {
        entry->state = CLOSING;
        entry->give_up_at = TR_MAX(conditioner->now, entry->path.reliable_at) + LINGER_NS;
        advance_connection(conditioner, entry);
    }
}

static bool report_broken(tr_conditioner *conditioner, tr_transport_event *event) {
    for (uint32_t i = 0; i < conditioner->connections.count; i++) {
        connection_state *each = conditioner->connections.items[i];
        if (each->state == BROKEN) {
            *event = (tr_transport_event){.kind = TR_TRANSPORT_DISCONNECTED, .connection = each->connection};
            tr_error_set(&conditioner->error, TR_ERR_TRANSPORT, "the transport below refused a reliable message");
            close_connection(conditioner, each);
            return true;
        }
    }
    return false;
}

/* Updates the connection's state. Returns whether the layer above should get the event too. */
static bool track_event(tr_conditioner *conditioner, const tr_transport_event *event) {
    connection_state *entry = tr_connections_find(&conditioner->connections, event->connection);
    if (!entry && event->kind == TR_TRANSPORT_CONNECTED) {
        entry = add_connection(conditioner, event->connection);
    }
    const bool wanted = entry && entry->state != CLOSING;
    if (entry && event->kind == TR_TRANSPORT_DISCONNECTED) {
        remove_connection(conditioner, entry);
    } else if (wanted && event->kind == TR_TRANSPORT_CONNECTED) {
        entry->state = OPEN;
    }
    return wanted;
}

static bool conditioner_poll(void *user, uint64_t now_ns, tr_transport_event *event) {
    tr_conditioner *conditioner = user;
    if (!conditioner->mid_loop || now_ns > conditioner->now) {
        conditioner->now = TR_MAX(conditioner->now, now_ns);
        advance_connections(conditioner);
    }
    conditioner->mid_loop = true;
    while (conditioner->below.poll(conditioner->below.user, now_ns, event)) {
        if (track_event(conditioner, event)) {
            return true;
        }
    }
    conditioner->mid_loop = report_broken(conditioner, event);
    return conditioner->mid_loop;
}

static bool is_open(const connection_state *entry) {
    return entry && entry->state == OPEN;
}

static tr_status conditioner_send_reliable(void *user, tr_connection connection, const void *data, size_t size) {
    tr_conditioner *conditioner = user;
    connection_state *entry = tr_connections_find(&conditioner->connections, connection);
    if (tr_transport_check_send(is_open(entry), true, size, TR_MAX_OVERHEAD, &conditioner->error) ||
        tr_backlog_check(entry->reliable.backlog, &conditioner->error)) {
        return conditioner->error.status;
    }
    tr_queued_packet *packet = create_packet(conditioner, &entry->reliable, data, size);
    if (!packet) {
        return no_memory(conditioner);
    }
    packet->arrival_ns = tr_path_send_reliable(&entry->path, &conditioner->conditions, conditioner->now);
    tr_packet_queue_push(&entry->reliable.packets, packet);
    return TR_OK;
}

static tr_status conditioner_send_unreliable(void *user, tr_connection connection, const void *data, size_t size) {
    tr_conditioner *conditioner = user;
    connection_state *entry = tr_connections_find(&conditioner->connections, connection);
    if (tr_transport_check_send(is_open(entry), false, size, TR_MAX_OVERHEAD, &conditioner->error)) {
        return conditioner->error.status;
    }
    uint32_t copies = tr_path_roll_copies(&entry->path, &conditioner->conditions);
    for (; copies > 0 && entry->unreliable.backlog < TR_MAX_BACKLOG; copies--) {
        tr_queued_packet *packet = create_packet(conditioner, &entry->unreliable, data, size);
        if (!packet) {
            return no_memory(conditioner);
        }
        packet->arrival_ns =
            tr_path_send_unreliable(&entry->path, &conditioner->conditions, conditioner->now, packet->bytes, size);
        tr_packet_queue_push(&entry->unreliable.packets, packet);
    }
    return TR_OK;
}

static void conditioner_flush(void *user) {
    tr_conditioner *conditioner = user;
    advance_connections(conditioner);
    if (conditioner->below.flush) {
        conditioner->below.flush(conditioner->below.user);
    }
}

static bool conditioner_address(void *user, tr_connection connection, char *text, size_t size) {
    const tr_conditioner *conditioner = user;
    return conditioner->below.address && conditioner->below.address(conditioner->below.user, connection, text, size);
}

tr_conditioner *tr_conditioner_create(const tr_conditioner_desc *desc, tr_error *error) {
    tr_allocator allocator;
    if (TR_REQUIRE_RESERVED(desc, error) || tr_transport_check(&desc->transport, error) ||
        tr_conditions_check(&desc->conditions, error) || tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_conditioner *conditioner = tr_alloc(&allocator, 1, sizeof *conditioner);
    if (!conditioner) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a conditioner");
        return NULL;
    }
    *conditioner = (tr_conditioner){
        .allocator = allocator, .below = desc->transport, .conditions = desc->conditions, .seed = desc->seed};
    return conditioner;
}

void tr_conditioner_destroy(tr_conditioner *conditioner) {
    if (!conditioner) {
        return;
    }
    for (uint32_t i = conditioner->connections.count; i-- > 0;) {
        connection_state *each = conditioner->connections.items[i];
        tr_packet_queue_release(&each->unreliable.packets, &conditioner->allocator);
        (void)send_due_packets(conditioner, each, UINT64_MAX);
        close_connection(conditioner, each);
    }
    conditioner_flush(conditioner);
    const tr_allocator allocator = conditioner->allocator;
    tr_free(&allocator, conditioner->connections.items);
    tr_free(&allocator, conditioner);
}

const tr_error *tr_conditioner_error(const tr_conditioner *conditioner) {
    return &conditioner->error;
}

tr_transport tr_conditioner_transport(tr_conditioner *conditioner) {
    return (tr_transport){.connect = conditioner_connect,
                          .disconnect = conditioner_disconnect,
                          .poll = conditioner_poll,
                          .send_reliable = conditioner_send_reliable,
                          .send_unreliable = conditioner_send_unreliable,
                          .user = conditioner,
                          .flush = conditioner_flush,
                          .address = conditioner_address};
}

tr_status tr_conditioner_set_conditions(tr_conditioner *conditioner, const tr_conditions *conditions) {
    const tr_status status = tr_conditions_check(conditions, &conditioner->error);
    if (!status) {
        conditioner->conditions = *conditions;
    }
    return status;
}
