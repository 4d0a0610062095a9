#include "conditions.h"
#include "connections.h"
#include "contract.h"
#include "packet_queue.h"

#include "sim/src/base/error.h"

/* How long a closed connection waits for the transport below to take its last messages. */
#define LINGER_NS UINT64_C(10000000000)

typedef struct queue {
    tr_mailbox letters;
    uint32_t backlog;
} queue;

typedef struct route {
    tr_connection connection;
    enum { DIALLING, OPEN, BROKEN, CLOSING } state;
    uint64_t give_up_at; /* when closing */
    tr_path path;
    queue reliable, unreliable;
} route;

struct tr_conditioner {
    tr_allocator allocator;
    tr_transport below;
    tr_conditions conditions;
    uint64_t seed, now, serial, routes_made;
    bool mid_loop; /* the last poll gave an event, so the routes have just been visited */
    tr_connections routes;
    tr_error error;
};

static tr_status no_memory(tr_conditioner *conditioner) {
    return tr_error_set(&conditioner->error, TR_ERR_NO_MEMORY, "out of memory for the conditioner");
}

/* Disconnects if memory runs out. */
static route *add_route(tr_conditioner *conditioner, tr_connection connection) {
    route *added = tr_connections_add(&conditioner->routes, &conditioner->allocator, connection, sizeof *added);
    if (!added) {
        conditioner->below.disconnect(conditioner->below.user, connection);
        no_memory(conditioner);
        return NULL;
    }
    added->path.rng = tr_rng_seed(conditioner->seed, conditioner->routes_made++);
    return added;
}

static void remove_route(tr_conditioner *conditioner, route *gone) {
    tr_mailbox_release(&gone->reliable.letters, &conditioner->allocator);
    tr_mailbox_release(&gone->unreliable.letters, &conditioner->allocator);
    tr_connections_remove(&conditioner->routes, &conditioner->allocator, gone);
}

static void close_route(tr_conditioner *conditioner, route *closed) {
    conditioner->below.disconnect(conditioner->below.user, closed->connection);
    remove_route(conditioner, closed);
}

/* The caller sets its arrival, and puts it in the queue. */
static tr_letter *write_letter(tr_conditioner *conditioner, queue *to, const void *data, size_t size) {
    const bool room = TR_RESERVE(&conditioner->allocator, to->letters, to->letters.count + 1);
    tr_letter *letter = room ? tr_letter_create(&conditioner->allocator, data, size) : NULL;
    if (letter) {
        letter->serial = conditioner->serial++;
        to->backlog += tr_backlog_cost(size);
    }
    return letter;
}

static void discard_letter(tr_conditioner *conditioner, queue *from, tr_letter *letter) {
    from->backlog -= tr_backlog_cost(letter->size);
    tr_free(&conditioner->allocator, letter);
}

/* False if the transport below will never take a reliable message, so that going on would leave a gap. */
static bool hand_on(tr_conditioner *conditioner, route *on, uint64_t now) {
    const tr_transport *below = &conditioner->below;
    for (tr_letter *letter; (letter = tr_mailbox_take(&on->reliable.letters, now));) {
        const tr_status status = below->send_reliable(below->user, on->connection, letter->bytes, letter->size);
        if (status) {
            tr_mailbox_put(&on->reliable.letters, letter);
            if (status != TR_ERR_LIMIT && status != TR_ERR_NO_MEMORY) {
                return false;
            }
            break;
        }
        discard_letter(conditioner, &on->reliable, letter);
    }
    for (tr_letter *letter; (letter = tr_mailbox_take(&on->unreliable.letters, now));) {
        (void)below->send_unreliable(below->user, on->connection, letter->bytes, letter->size);
        discard_letter(conditioner, &on->unreliable, letter);
    }
    return true;
}

static void advance_route(tr_conditioner *conditioner, route *on) {
    const bool sound = on->state != BROKEN && hand_on(conditioner, on, conditioner->now);
    if (on->state != CLOSING) {
        on->state = sound ? on->state : BROKEN;
    } else if (!sound || on->reliable.letters.count == 0 || conditioner->now >= on->give_up_at) {
        close_route(conditioner, on);
    }
}

static void advance_routes(tr_conditioner *conditioner) {
    for (uint32_t i = conditioner->routes.count; i-- > 0;) {
        advance_route(conditioner, conditioner->routes.items[i]);
    }
}

static tr_status lag_connect(void *user, const char *address, tr_connection *connection) {
    tr_conditioner *conditioner = user;
    const tr_status status = conditioner->below.connect(conditioner->below.user, address, connection);
    if (status) {
        return tr_error_set(&conditioner->error, status, "the transport below could not connect to '%.64s'",
                            address ? address : "");
    }
    return add_route(conditioner, *connection) ? TR_OK : TR_ERR_NO_MEMORY;
}

static void lag_disconnect(void *user, tr_connection connection) {
    tr_conditioner *conditioner = user;
    route *on = tr_connections_find(&conditioner->routes, connection);
    if (on && on->state != CLOSING) {
        on->state = CLOSING;
        on->give_up_at = TR_MAX(conditioner->now, on->path.reliable_at) + LINGER_NS;
        advance_route(conditioner, on);
    }
}

static bool report_broken(tr_conditioner *conditioner, tr_transport_event *event) {
    for (uint32_t i = 0; i < conditioner->routes.count; i++) {
        route *each = conditioner->routes.items[i];
        if (each->state == BROKEN) {
            *event = (tr_transport_event){.kind = TR_TRANSPORT_DISCONNECTED, .connection = each->connection};
            tr_error_set(&conditioner->error, TR_ERR_TRANSPORT, "the transport below refused a reliable message");
            close_route(conditioner, each);
            return true;
        }
    }
    return false;
}

/* True if the layer above should see the event too. */
static bool note_event(tr_conditioner *conditioner, const tr_transport_event *event) {
    route *on = tr_connections_find(&conditioner->routes, event->connection);
    if (!on && event->kind == TR_TRANSPORT_CONNECTED) {
        on = add_route(conditioner, event->connection);
    }
    const bool wanted = on && on->state != CLOSING;
    if (on && event->kind == TR_TRANSPORT_DISCONNECTED) {
        remove_route(conditioner, on);
    } else if (wanted && event->kind == TR_TRANSPORT_CONNECTED) {
        on->state = OPEN;
    }
    return wanted;
}

static bool lag_poll(void *user, uint64_t now_ns, tr_transport_event *event) {
    tr_conditioner *conditioner = user;
    if (!conditioner->mid_loop || now_ns > conditioner->now) {
        conditioner->now = TR_MAX(conditioner->now, now_ns);
        advance_routes(conditioner);
    }
    conditioner->mid_loop = true;
    while (conditioner->below.poll(conditioner->below.user, now_ns, event)) {
        if (note_event(conditioner, event)) {
            return true;
        }
    }
    conditioner->mid_loop = report_broken(conditioner, event);
    return conditioner->mid_loop;
}

static bool is_open(const route *on) {
    return on && on->state == OPEN;
}

static tr_status lag_send_reliable(void *user, tr_connection connection, const void *data, size_t size) {
    tr_conditioner *conditioner = user;
    route *on = tr_connections_find(&conditioner->routes, connection);
    if (tr_transport_check_send(is_open(on), true, size, TR_MAX_OVERHEAD, &conditioner->error) ||
        tr_backlog_check(on->reliable.backlog, &conditioner->error)) {
        return conditioner->error.status;
    }
    tr_letter *letter = write_letter(conditioner, &on->reliable, data, size);
    if (!letter) {
        return no_memory(conditioner);
    }
    letter->arrives = tr_path_carry_reliably(&on->path, &conditioner->conditions, conditioner->now);
    tr_mailbox_put(&on->reliable.letters, letter);
    return TR_OK;
}

static tr_status lag_send_unreliable(void *user, tr_connection connection, const void *data, size_t size) {
    tr_conditioner *conditioner = user;
    route *on = tr_connections_find(&conditioner->routes, connection);
    if (tr_transport_check_send(is_open(on), false, size, TR_MAX_OVERHEAD, &conditioner->error)) {
        return conditioner->error.status;
    }
    uint32_t copies = tr_path_copies(&on->path, &conditioner->conditions);
    for (; copies > 0 && on->unreliable.backlog < TR_MAX_BACKLOG; copies--) {
        tr_letter *letter = write_letter(conditioner, &on->unreliable, data, size);
        if (!letter) {
            return no_memory(conditioner);
        }
        letter->arrives = tr_path_carry(&on->path, &conditioner->conditions, conditioner->now, letter->bytes, size);
        tr_mailbox_put(&on->unreliable.letters, letter);
    }
    return TR_OK;
}

static void lag_flush(void *user) {
    tr_conditioner *conditioner = user;
    advance_routes(conditioner);
    if (conditioner->below.flush) {
        conditioner->below.flush(conditioner->below.user);
    }
}

static bool lag_address(void *user, tr_connection connection, char *text, size_t size) {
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
    for (uint32_t i = conditioner->routes.count; i-- > 0;) {
        route *each = conditioner->routes.items[i];
        tr_mailbox_release(&each->unreliable.letters, &conditioner->allocator);
        (void)hand_on(conditioner, each, UINT64_MAX);
        close_route(conditioner, each);
    }
    lag_flush(conditioner);
    const tr_allocator allocator = conditioner->allocator;
    tr_free(&allocator, conditioner->routes.items);
    tr_free(&allocator, conditioner);
}

const tr_error *tr_conditioner_error(const tr_conditioner *conditioner) {
    return &conditioner->error;
}

tr_transport tr_conditioner_transport(tr_conditioner *conditioner) {
    return (tr_transport){.connect = lag_connect,
                          .disconnect = lag_disconnect,
                          .poll = lag_poll,
                          .send_reliable = lag_send_reliable,
                          .send_unreliable = lag_send_unreliable,
                          .user = conditioner,
                          .flush = lag_flush,
                          .address = lag_address};
}

tr_status tr_conditioner_set_conditions(tr_conditioner *conditioner, const tr_conditions *conditions) {
    const tr_status status = tr_conditions_check(conditions, &conditioner->error);
    if (!status) {
        conditioner->conditions = *conditions;
    }
    return status;
}
