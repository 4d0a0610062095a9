#include "conditions.h"
#include "mailbox.h"

#include "sim/src/error.h"

#include <treering/limits.h>

#include <string.h>

enum { MILLION = 1000000, MAX_DRIFT_PPM = 500000 };

typedef struct endpoint {
    tr_network *network;
    char address[TR_MAX_NAME + 1];
    uint32_t side;
    int32_t drift_ppm;
    uint64_t drift_since, clock_then; /* the true time and its own when the drift was set */
    tr_mailbox inbox;
    tr_mailbox held; /* reliable letters that a partition keeps back; both boxes have room for all */
    tr_letter *delivered;
} endpoint;

/* One end of a connection. The two ends are neighbours in the list, and a connection's number is its index + 1. */
typedef struct end {
    endpoint *owner;
    enum { CONNECTING, OPEN, CLOSED } state;
    tr_path outgoing;
} end;

struct tr_network {
    tr_allocator allocator;
    uint64_t seed, now, serial;
    tr_conditions conditions;
    TR_LIST(endpoint *) endpoints;
    TR_LIST(end) ends;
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

/* A letter for end `to`, with room made for it there. */
static tr_letter *write_letter(tr_network *network, uint64_t to, tr_transport_event_kind kind, const void *data,
                               size_t size) {
    endpoint *receiver = network->ends.items[to].owner;
    const uint32_t need = receiver->inbox.count + receiver->held.count + 2;
    const bool room =
        TR_RESERVE(&network->allocator, receiver->inbox, need) && TR_RESERVE(&network->allocator, receiver->held, need);
    tr_letter *letter = room && size < SIZE_MAX / 2 ? tr_alloc(&network->allocator, 1, sizeof *letter + size) : NULL;
    if (letter) {
        *letter = (tr_letter){.serial = network->serial++, .kind = kind, .connection = {to + 1}, .size = size};
        if (size > 0) {
            memcpy(letter->bytes, data, size);
        }
    }
    return letter;
}

static void post_reliably(tr_network *network, tr_letter *letter, uint64_t sent) {
    const uint64_t to = letter->connection.number - 1;
    letter->reliable = true;
    letter->arrives = tr_path_carry_reliably(&network->ends.items[to ^ 1].outgoing, &network->conditions, sent);
    tr_mailbox_put(&network->ends.items[to].owner->inbox, letter);
}

static tr_status endpoint_connect(void *user, const char *address, tr_connection *connection) {
    endpoint *self = user;
    tr_network *network = self->network;
    endpoint *other = find(network, address);
    const uint32_t near = network->ends.count;
    if (!other) {
        return no_endpoint(network, TR_ERR_TRANSPORT, address);
    }
    if (!TR_RESERVE(&network->allocator, network->ends, near + 2)) {
        return no_memory(network);
    }
    network->ends.items[near] = (end){self, CONNECTING, {.rng = tr_rng_seed(network->seed, near)}};
    network->ends.items[near + 1] = (end){other, CONNECTING, {.rng = tr_rng_seed(network->seed, near + 1)}};
    tr_letter *request = write_letter(network, near + 1, TR_TRANSPORT_CONNECTED, NULL, 0);
    tr_letter *reply = write_letter(network, near, TR_TRANSPORT_CONNECTED, NULL, 0);
    if (!request || !reply) {
        tr_free(&network->allocator, request);
        tr_free(&network->allocator, reply);
        return no_memory(network);
    }
    network->ends.count += 2;
    post_reliably(network, request, network->now);
    post_reliably(network, reply, request->arrives);
    connection->number = near + 1;
    return TR_OK;
}

/* NULL unless the connection is this endpoint's, and has not ended. */
static end *own_end(const endpoint *self, tr_connection connection) {
    end *found =
        connection.number - 1 < self->network->ends.count ? &self->network->ends.items[connection.number - 1] : NULL;
    return found && found->owner == self && found->state != CLOSED ? found : NULL;
}

static tr_status post(endpoint *self, tr_connection connection, tr_transport_event_kind kind, const void *data,
                      size_t size, bool reliable) {
    tr_network *network = self->network;
    end *near = own_end(self, connection);
    if (!near || (!reliable && size > TR_MAX_PACKET)) {
        return tr_error_set(&network->error, TR_ERR_TRANSPORT,
                            near ? "the packet is larger than TR_MAX_PACKET" : "the connection is not open");
    }
    const uint64_t to = (connection.number - 1) ^ 1;
    for (uint32_t copies = reliable ? 1 : tr_path_copies(&near->outgoing, &network->conditions); copies > 0; copies--) {
        tr_letter *letter = write_letter(network, to, kind, data, size);
        if (!letter) {
            return no_memory(network);
        }
        if (reliable) {
            post_reliably(network, letter, network->now);
        } else {
            letter->arrives = tr_path_carry(&near->outgoing, &network->conditions, network->now, letter->bytes, size);
            tr_mailbox_put(&network->ends.items[to].owner->inbox, letter);
        }
    }
    return TR_OK;
}

static tr_status endpoint_send_reliable(void *user, tr_connection connection, const void *data, size_t size) {
    return post(user, connection, TR_TRANSPORT_RECEIVED, data, size, true);
}

static tr_status endpoint_send_unreliable(void *user, tr_connection connection, const void *data, size_t size) {
    return post(user, connection, TR_TRANSPORT_RECEIVED, data, size, false);
}

static void endpoint_disconnect(void *user, tr_connection connection) {
    end *near = own_end(user, connection);
    if (near) {
        (void)post(user, connection, TR_TRANSPORT_DISCONNECTED, NULL, 0, true);
        near->state = CLOSED;
    }
}

static bool is_cut_off(const endpoint *receiver, const tr_letter *letter) {
    if (letter->fate != TR_UNDECIDED) {
        return letter->fate == TR_LOST;
    }
    return receiver->network->ends.items[(letter->connection.number - 1) ^ 1].owner->side != receiver->side;
}

/* What has arrived is judged by the sides that it met, so that the time of the next poll does not matter. */
static void decide_arrivals(const endpoint *receiver) {
    for (uint32_t i = 0; i < receiver->inbox.count; i++) {
        tr_letter *letter = receiver->inbox.items[i];
        if (letter->arrives > receiver->network->now) {
            continue;
        }
        if (!is_cut_off(receiver, letter)) {
            letter->fate = TR_THROUGH;
        } else if (!letter->reliable) {
            letter->fate = TR_LOST;
        }
    }
}

static bool endpoint_poll(void *user, uint64_t now_ns, tr_transport_event *event) {
    endpoint *self = user;
    tr_network *network = self->network;
    (void)now_ns; /* deliveries follow the true time, not an endpoint's */
    for (;;) {
        tr_free(&network->allocator, self->delivered);
        tr_letter *letter = self->delivered = tr_mailbox_take(&self->inbox, network->now);
        if (!letter) {
            return false;
        }
        end *near = &network->ends.items[letter->connection.number - 1];
        if (is_cut_off(self, letter)) {
            if (letter->reliable) {
                tr_mailbox_put(&self->held, letter);
                self->delivered = NULL;
            }
        } else if (near->state == (letter->kind == TR_TRANSPORT_CONNECTED ? CONNECTING : OPEN)) {
            near->state = letter->kind == TR_TRANSPORT_DISCONNECTED ? CLOSED : OPEN;
            *event = (tr_transport_event){
                .kind = letter->kind, .connection = letter->connection, .data = letter->bytes, .size = letter->size};
            return true;
        }
    }
}

tr_network *tr_network_create(const tr_network_desc *desc, tr_error *error) {
    static const tr_network_desc defaults;
    tr_allocator allocator;
    desc = desc ? desc : &defaults;
    if (TR_CHECK_RESERVED(desc, error) || tr_conditions_check(&desc->conditions, error) ||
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
    tr_free(&allocator, network->endpoints.items);
    tr_free(&allocator, network->ends.items);
    tr_free(&allocator, network);
}

const tr_error *tr_network_error(const tr_network *network) {
    return &network->error;
}

tr_status tr_network_add(tr_network *network, const char *address, tr_transport *transport) {
    if (tr_check_name(address, "endpoint", &network->error)) {
        return network->error.status;
    }
    if (find(network, address)) {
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
    *transport = (tr_transport){.connect = endpoint_connect,
                                .disconnect = endpoint_disconnect,
                                .poll = endpoint_poll,
                                .send_reliable = endpoint_send_reliable,
                                .send_unreliable = endpoint_send_unreliable,
                                .user = added};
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
