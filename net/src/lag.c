#include "conditions.h"
#include "connections.h"
#include "mailbox.h"
#include "transport_rules.h"

#include "sim/src/error.h"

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

struct tr_lag {
    tr_allocator allocator;
    tr_transport below;
    tr_conditions conditions;
    uint64_t seed, now, serial, routes_made;
    bool mid_loop; /* the last poll gave an event, so the routes have just been visited */
    tr_connections routes;
    tr_error error;
};

static tr_status no_memory(tr_lag *lag) {
    return tr_error_set(&lag->error, TR_ERR_NO_MEMORY, "out of memory for the lag layer");
}

/* Disconnects if memory runs out. */
static route *add_route(tr_lag *lag, tr_connection connection) {
    route *added = tr_connections_add(&lag->routes, &lag->allocator, connection, sizeof *added);
    if (!added) {
        lag->below.disconnect(lag->below.user, connection);
        no_memory(lag);
        return NULL;
    }
    added->path.rng = tr_rng_seed(lag->seed, lag->routes_made++);
    return added;
}

static void remove_route(tr_lag *lag, route *gone) {
    tr_mailbox_release(&gone->reliable.letters, &lag->allocator);
    tr_mailbox_release(&gone->unreliable.letters, &lag->allocator);
    tr_connections_remove(&lag->routes, &lag->allocator, gone);
}

static void close_route(tr_lag *lag, route *closed) {
    lag->below.disconnect(lag->below.user, closed->connection);
    remove_route(lag, closed);
}

/* The caller sets its arrival, and puts it in the queue. */
static tr_letter *write_letter(tr_lag *lag, queue *to, const void *data, size_t size) {
    const bool room = TR_RESERVE(&lag->allocator, to->letters, to->letters.count + 1);
    tr_letter *letter = room ? tr_letter_create(&lag->allocator, data, size) : NULL;
    if (letter) {
        letter->serial = lag->serial++;
        to->backlog += tr_backlog_cost(size);
    }
    return letter;
}

static void discard_letter(tr_lag *lag, queue *from, tr_letter *letter) {
    from->backlog -= tr_backlog_cost(letter->size);
    tr_free(&lag->allocator, letter);
}

/* False if the transport below will never take a reliable message, so that going on would leave a gap. */
static bool hand_on(tr_lag *lag, route *on, uint64_t now) {
    const tr_transport *below = &lag->below;
    for (tr_letter *letter; (letter = tr_mailbox_take(&on->reliable.letters, now));) {
        const tr_status status = below->send_reliable(below->user, on->connection, letter->bytes, letter->size);
        if (status) {
            tr_mailbox_put(&on->reliable.letters, letter);
            if (status != TR_ERR_LIMIT && status != TR_ERR_NO_MEMORY) {
                return false;
            }
            break;
        }
        discard_letter(lag, &on->reliable, letter);
    }
    for (tr_letter *letter; (letter = tr_mailbox_take(&on->unreliable.letters, now));) {
        (void)below->send_unreliable(below->user, on->connection, letter->bytes, letter->size);
        discard_letter(lag, &on->unreliable, letter);
    }
    return true;
}

static void advance_route(tr_lag *lag, route *on) {
    const bool sound = on->state != BROKEN && hand_on(lag, on, lag->now);
    if (on->state != CLOSING) {
        on->state = sound ? on->state : BROKEN;
    } else if (!sound || on->reliable.letters.count == 0 || lag->now >= on->give_up_at) {
        close_route(lag, on);
    }
}

static void advance_routes(tr_lag *lag) {
    for (uint32_t i = lag->routes.count; i-- > 0;) {
        advance_route(lag, lag->routes.items[i]);
    }
}

static tr_status lag_connect(void *user, const char *address, tr_connection *connection) {
    tr_lag *lag = user;
    const tr_status status = lag->below.connect(lag->below.user, address, connection);
    if (status) {
        return tr_error_set(&lag->error, status, "the transport below could not connect to '%.64s'",
                            address ? address : "");
    }
    return add_route(lag, *connection) ? TR_OK : TR_ERR_NO_MEMORY;
}

static void lag_disconnect(void *user, tr_connection connection) {
    tr_lag *lag = user;
    route *on = tr_connections_find(&lag->routes, connection);
    if (on && on->state != CLOSING) {
        on->state = CLOSING;
        on->give_up_at = TR_MAX(lag->now, on->path.reliable_at) + LINGER_NS;
        advance_route(lag, on);
    }
}

static bool report_broken(tr_lag *lag, tr_transport_event *event) {
    for (uint32_t i = 0; i < lag->routes.count; i++) {
        route *each = lag->routes.items[i];
        if (each->state == BROKEN) {
            *event = (tr_transport_event){.kind = TR_TRANSPORT_DISCONNECTED, .connection = each->connection};
            tr_error_set(&lag->error, TR_ERR_TRANSPORT, "the transport below refused a reliable message");
            close_route(lag, each);
            return true;
        }
    }
    return false;
}

/* True if the layer above should see the event too. */
static bool note_event(tr_lag *lag, const tr_transport_event *event) {
    route *on = tr_connections_find(&lag->routes, event->connection);
    if (!on && event->kind == TR_TRANSPORT_CONNECTED) {
        on = add_route(lag, event->connection);
    }
    const bool wanted = on && on->state != CLOSING;
    if (on && event->kind == TR_TRANSPORT_DISCONNECTED) {
        remove_route(lag, on);
    } else if (wanted && event->kind == TR_TRANSPORT_CONNECTED) {
        on->state = OPEN;
    }
    return wanted;
}

static bool lag_poll(void *user, uint64_t now_ns, tr_transport_event *event) {
    tr_lag *lag = user;
    if (!lag->mid_loop || now_ns > lag->now) {
        lag->now = TR_MAX(lag->now, now_ns);
        advance_routes(lag);
    }
    lag->mid_loop = true;
    while (lag->below.poll(lag->below.user, now_ns, event)) {
        if (note_event(lag, event)) {
            return true;
        }
    }
    lag->mid_loop = report_broken(lag, event);
    return lag->mid_loop;
}

static bool is_open(const route *on) {
    return on && on->state == OPEN;
}

static tr_status lag_send_reliable(void *user, tr_connection connection, const void *data, size_t size) {
    tr_lag *lag = user;
    route *on = tr_connections_find(&lag->routes, connection);
    if (tr_transport_check_send(is_open(on), true, size, TR_MAX_OVERHEAD, &lag->error) ||
        tr_backlog_check(on->reliable.backlog, &lag->error)) {
        return lag->error.status;
    }
    tr_letter *letter = write_letter(lag, &on->reliable, data, size);
    if (!letter) {
        return no_memory(lag);
    }
    letter->arrives = tr_path_carry_reliably(&on->path, &lag->conditions, lag->now);
    tr_mailbox_put(&on->reliable.letters, letter);
    return TR_OK;
}

static tr_status lag_send_unreliable(void *user, tr_connection connection, const void *data, size_t size) {
    tr_lag *lag = user;
    route *on = tr_connections_find(&lag->routes, connection);
    if (tr_transport_check_send(is_open(on), false, size, TR_MAX_OVERHEAD, &lag->error)) {
        return lag->error.status;
    }
    uint32_t copies = tr_path_copies(&on->path, &lag->conditions);
    for (; copies > 0 && on->unreliable.backlog < TR_MAX_BACKLOG; copies--) {
        tr_letter *letter = write_letter(lag, &on->unreliable, data, size);
        if (!letter) {
            return no_memory(lag);
        }
        letter->arrives = tr_path_carry(&on->path, &lag->conditions, lag->now, letter->bytes, size);
        tr_mailbox_put(&on->unreliable.letters, letter);
    }
    return TR_OK;
}

static void lag_flush(void *user) {
    tr_lag *lag = user;
    advance_routes(lag);
    if (lag->below.flush) {
        lag->below.flush(lag->below.user);
    }
}

static bool lag_address(void *user, tr_connection connection, char *text, size_t size) {
    const tr_lag *lag = user;
    return lag->below.address && lag->below.address(lag->below.user, connection, text, size);
}

tr_lag *tr_lag_create(const tr_lag_desc *desc, tr_error *error) {
    tr_allocator allocator;
    if (TR_CHECK_RESERVED(desc, error) || tr_transport_check(&desc->transport, error) ||
        tr_conditions_check(&desc->conditions, error) || tr_allocator_resolve(&desc->allocator, &allocator, error)) {
        return NULL;
    }
    tr_lag *lag = tr_alloc(&allocator, 1, sizeof *lag);
    if (!lag) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a lag layer");
        return NULL;
    }
    *lag =
        (tr_lag){.allocator = allocator, .below = desc->transport, .conditions = desc->conditions, .seed = desc->seed};
    return lag;
}

void tr_lag_destroy(tr_lag *lag) {
    if (!lag) {
        return;
    }
    for (uint32_t i = lag->routes.count; i-- > 0;) {
        route *each = lag->routes.items[i];
        tr_mailbox_release(&each->unreliable.letters, &lag->allocator);
        (void)hand_on(lag, each, UINT64_MAX);
        close_route(lag, each);
    }
    lag_flush(lag);
    const tr_allocator allocator = lag->allocator;
    tr_free(&allocator, lag->routes.items);
    tr_free(&allocator, lag);
}

const tr_error *tr_lag_error(const tr_lag *lag) {
    return &lag->error;
}

tr_transport tr_lag_transport(tr_lag *lag) {
    return (tr_transport){.connect = lag_connect,
                          .disconnect = lag_disconnect,
                          .poll = lag_poll,
                          .send_reliable = lag_send_reliable,
                          .send_unreliable = lag_send_unreliable,
                          .user = lag,
                          .flush = lag_flush,
                          .address = lag_address};
}

tr_status tr_lag_set_conditions(tr_lag *lag, const tr_conditions *conditions) {
    const tr_status status = tr_conditions_check(conditions, &lag->error);
    if (!status) {
        lag->conditions = *conditions;
    }
    return status;
}
