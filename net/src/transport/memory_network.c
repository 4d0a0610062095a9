#include "conditions.h"
#include "connections.h"
#include "contract.h"
#include "packet_queue.h"

#include "sim/src/base/error.h"

#include <string.h>

enum { MILLION = 1000000, MAX_DRIFT_PPM = 500000, MAX_UNANSWERED = 1024 };

typedef struct endpoint {
    tr_network *network;
    char address[TR_MAX_NAME + 1];
    bool killed;
    uint32_t unanswered; /* calls that it has yet to poll */
    uint32_t ends;       /* that it owns; its boxes have room for the farewell of each */
    uint32_t side;
    int32_t drift_ppm;
    uint64_t drift_since, clock_then; /* the true time and its own when the drift was set */
    tr_mailbox inbox;
    tr_mailbox held; /* reliable letters that a partition keeps back; both boxes have room for all */
    tr_letter *delivered;
} endpoint;

/* One end of a connection, until its owner knows that it has ended. The caller's number is odd, and the other end has
 * the next. Numbers are never used again, so a letter for an end that is gone reaches no one. */
typedef struct end {
    tr_connection connection;
    endpoint *owner, *far;
    bool open;
    tr_letter *farewell; /* to this end; written in advance, since a disconnection cannot fail */
    tr_path outgoing;
    uint32_t backlog; /* of reliable messages from here that the far end has not polled */
    uint32_t waiting; /* the same measure of unreliable messages on their way here */
} end;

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

static bool is_callers(const end *near) {
    return near->connection.number % 2 == 1;
}

static end *far_end(const end *near) {
    const uint64_t number = near->connection.number;
    return tr_connections_find(&near->owner->network->ends,
                               (tr_connection){is_callers(near) ? number + 1 : number - 1});
}

/* NULL unless the connection is this endpoint's, and has not ended. */
static end *own_end(const endpoint *self, tr_connection connection) {
    end *found = tr_connections_find(&self->network->ends, connection);
    return found && found->owner == self ? found : NULL;
}

static end *add_end(endpoint *owner, endpoint *far, uint64_t index) {
    tr_network *network = owner->network;
    end *added = tr_connections_add(&network->ends, &network->allocator, (tr_connection){index + 1}, sizeof *added);
    if (added) {
        added->owner = owner;
        added->far = far;
        owner->ends++;
        added->outgoing.rng = tr_rng_seed(network->seed, index);
        owner->unanswered += !is_callers(added);
    }
    return added;
}

/* NULL is harmless. */
static void remove_end(end *near) {
    if (!near) {
        return;
    }
    endpoint *owner = near->owner;
    tr_network *network = owner->network;
    /* A partition may never heal. The held letters need no order, since the inbox sorts them again. */
    for (uint32_t i = owner->held.count; i-- > 0;) {
        if (owner->held.items[i]->connection.number == near->connection.number) {
            tr_free(&network->allocator, owner->held.items[i]);
            owner->held.items[i] = owner->held.items[--owner->held.count];
        }
    }
    owner->unanswered -= !is_callers(near) && !near->open;
    owner->ends--;
    tr_free(&network->allocator, near->farewell);
    tr_connections_remove(&network->ends, &network->allocator, near);
}

/* A letter for an end, with room made for it there. */
static tr_letter *write_letter(const end *to, tr_transport_event_kind kind, const void *data, size_t size) {
    endpoint *receiver = to->owner;
    tr_network *network = receiver->network;
    const uint32_t need = receiver->inbox.count + receiver->held.count + receiver->ends + 2;
    const bool room =
        TR_RESERVE(&network->allocator, receiver->inbox, need) && TR_RESERVE(&network->allocator, receiver->held, need);
    tr_letter *letter = room ? tr_letter_create(&network->allocator, data, size) : NULL;
    if (letter) {
        letter->serial = network->serial++;
        letter->kind = kind;
        letter->connection = to->connection;
    }
    return letter;
}

static bool write_farewell(end *to) {
    to->farewell = write_letter(to, TR_TRANSPORT_DISCONNECTED, NULL, 0);
    return to->farewell;
}

static void post_reliably(end *from, tr_letter *letter, uint64_t sent) {
    letter->reliable = true;
    letter->arrives = tr_path_carry_reliably(&from->outgoing, &from->owner->network->conditions, sent);
    tr_mailbox_put(&from->far->inbox, letter);
}

static tr_status endpoint_connect(void *user, const char *address, tr_connection *connection) {
    endpoint *self = user;
    tr_network *network = self->network;
    endpoint *other = find(network, address);
    if (!other) {
        return no_endpoint(network, TR_ERR_TRANSPORT, address);
    }
    self->killed = false;
    const bool refused = other->killed || other->unanswered >= MAX_UNANSWERED;
    end *near = add_end(self, other, network->ends_made);
    end *far = near ? add_end(other, self, network->ends_made + 1) : NULL;
    const bool ready = far && write_farewell(near) && write_farewell(far);
    tr_letter *request = ready ? write_letter(far, TR_TRANSPORT_CONNECTED, NULL, 0) : NULL;
    tr_letter *reply =
        request ? write_letter(near, refused ? TR_TRANSPORT_DISCONNECTED : TR_TRANSPORT_CONNECTED, NULL, 0) : NULL;
    if (!reply) {
        tr_free(&network->allocator, request);
        remove_end(near);
        remove_end(far);
        return no_memory(network);
    }
    network->ends_made += 2;
    if (refused) {
        post_reliably(far, reply, tr_path_carry_reliably(&near->outgoing, &network->conditions, network->now));
        tr_free(&network->allocator, request);
        remove_end(far);
    } else {
        post_reliably(near, request, network->now);
        post_reliably(far, reply, request->arrives);
    }
    *connection = near->connection;
    return TR_OK;
}

static tr_status endpoint_send_reliable(void *user, tr_connection connection, const void *data, size_t size) {
    tr_network *network = ((endpoint *)user)->network;
    end *near = own_end(user, connection);
    if (tr_transport_check_send(near && near->open, true, size, TR_MAX_OVERHEAD, &network->error) ||
        tr_backlog_check(near->backlog, &network->error)) {
        return network->error.status;
    }
    const end *far = far_end(near);
    if (far) {
        tr_letter *letter = write_letter(far, TR_TRANSPORT_RECEIVED, data, size);
        if (!letter) {
            return no_memory(network);
        }
        post_reliably(near, letter, network->now);
    }
    near->backlog += tr_backlog_cost(size);
    return TR_OK;
}

static tr_status endpoint_send_unreliable(void *user, tr_connection connection, const void *data, size_t size) {
    tr_network *network = ((endpoint *)user)->network;
    end *near = own_end(user, connection);
    if (tr_transport_check_send(near && near->open, false, size, TR_MAX_OVERHEAD, &network->error)) {
        return network->error.status;
    }
    end *far = far_end(near);
    uint32_t copies = tr_path_copies(&near->outgoing, &network->conditions);
    for (; copies > 0 && far && far->waiting < TR_MAX_BACKLOG; copies--) {
        tr_letter *letter = write_letter(far, TR_TRANSPORT_RECEIVED, data, size);
        if (!letter) {
            return no_memory(network);
        }
        letter->arrives = tr_path_carry(&near->outgoing, &network->conditions, network->now, letter->bytes, size);
        tr_mailbox_put(&far->owner->inbox, letter);
        far->waiting += tr_backlog_cost(size);
    }
    return TR_OK;
}

static void endpoint_disconnect(void *user, tr_connection connection) {
    end *near = own_end(user, connection);
    end *far = near ? far_end(near) : NULL;
    if (far) {
        tr_network *network = near->owner->network;
        far->farewell->serial = network->serial++;
        post_reliably(near, far->farewell, network->now);
        far->farewell = NULL;
    }
    remove_end(near);
}

static bool endpoint_address(void *user, tr_connection connection, char *text, size_t size) {
    const end *near = own_end(user, connection);
    if (!near || strlen(near->far->address) >= size) {
        return false;
    }
    memcpy(text, near->far->address, strlen(near->far->address) + 1);
    return true;
}

static bool is_cut_off(const end *receiver, const tr_letter *letter) {
    return letter->fate == TR_UNDECIDED ? receiver->far->side != receiver->owner->side : letter->fate == TR_LOST;
}

/* What has arrived is judged by the sides that it met, so that the time of the next poll does not matter. */
static void decide_arrivals(const endpoint *receiver) {
    for (uint32_t i = 0; i < receiver->inbox.count; i++) {
        tr_letter *letter = receiver->inbox.items[i];
        const end *near = own_end(receiver, letter->connection);
        if (!near || letter->arrives > receiver->network->now) {
            continue;
        }
        if (!is_cut_off(near, letter)) {
            letter->fate = TR_THROUGH;
        } else if (!letter->reliable) {
            letter->fate = TR_LOST;
        }
    }
}

/* True if the letter is an event for its end's owner. */
static bool receive(end *near, const tr_letter *letter) {
    if (letter->kind == TR_TRANSPORT_CONNECTED) {
        near->owner->unanswered -= !is_callers(near);
        near->open = true;
    } else if (letter->kind == TR_TRANSPORT_DISCONNECTED) {
        remove_end(near);
    } else if (letter->reliable) {
        end *far = far_end(near);
        if (far) {
            far->backlog -= tr_backlog_cost(letter->size);
        }
    } else {
        near->waiting -= tr_backlog_cost(letter->size);
        return near->open && !is_cut_off(near, letter);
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
        tr_letter *letter = self->delivered = tr_mailbox_take(&self->inbox, network->now);
        if (!letter) {
            return false;
        }
        end *near = own_end(self, letter->connection);
        if (near && letter->reliable && is_cut_off(near, letter)) {
            self->held.items[self->held.count++] = letter;
            self->delivered = NULL;
        } else if (near && receive(near, letter)) {
            *event = (tr_transport_event){
                .kind = letter->kind, .connection = letter->connection, .data = letter->bytes, .size = letter->size};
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
        tr_mailbox_release(&each->inbox, &allocator);
        tr_mailbox_release(&each->held, &allocator);
        tr_free(&allocator, each->delivered);
        tr_free(&allocator, each);
    }
    for (uint32_t i = 0; i < network->ends.count; i++) {
        end *each = network->ends.items[i];
        tr_free(&allocator, each->farewell);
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
    *added = (endpoint){.network = network};
    memcpy(added->address, address, strlen(address));
    network->endpoints.items[network->endpoints.count++] = added;
    *transport = transport_of(added);
    return TR_OK;
}

tr_status tr_network_kill(tr_network *network, const char *address) {
    endpoint *at = find(network, address);
    if (!at) {
        return no_endpoint(network, TR_ERR_INVALID, address);
    }
    tr_mailbox_release(&at->inbox, &network->allocator);
    tr_mailbox_release(&at->held, &network->allocator);
    for (uint32_t i = network->ends.count; i-- > 0;) {
        end *each = network->ends.items[i];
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
        endpoint *each = network->endpoints.items[i];
        decide_arrivals(each);
        while (each->held.count > 0) {
            tr_mailbox_put(&each->inbox, each->held.items[--each->held.count]);
        }
    }
    at->side = side;
    return TR_OK;
}
