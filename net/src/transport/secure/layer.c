#include "layer.h"

#include "key.h"

#include "net/src/transport/contract.h"
#include "sim/src/base/error.h"

#include <sodium.h>

enum { HANDSHAKE_SECONDS = 5, MAX_PENDING_CALLERS = 512 };
#define HANDSHAKE_NS (HANDSHAKE_SECONDS * UINT64_C(1000000000))

static void free_link(tr_secure *secure, tr_secure_link *link) {
    sodium_memzero(&link->exchange, sizeof link->exchange);
    sodium_memzero(&link->cipher, sizeof link->cipher);
    tr_connections_remove(&secure->links, &secure->allocator, link);
}

static void close_link(tr_secure *secure, tr_secure_link *link) {
    secure->below.disconnect(secure->below.user, link->connection);
    free_link(secure, link);
}

/* A pending caller has connected but not authenticated. The layer above does not know of it, and so is not told when it
 * goes. */
static bool is_pending_caller(const tr_secure_link *link) {
    return link->stage == TR_AWAITS_ANSWER;
}

/* Closes a link that has failed. Returns whether the layer above should get `event`. */
static bool drop_link(tr_secure *secure, tr_secure_link *link, tr_transport_event *event) {
    const bool known = !is_pending_caller(link);
    *event = (tr_transport_event){.kind = TR_TRANSPORT_DISCONNECTED, .connection = link->connection};
    close_link(secure, link);
    return known;
}

static tr_status secure_connect(void *user, const char *address, tr_connection *connection) {
    tr_secure *secure = user;
    if (secure->per_seat) {
        return tr_error_set(&secure->error, TR_ERR_INVALID, "a side with per_seat keys only accepts connections");
    }
    const tr_status status = secure->below.connect(secure->below.user, address, connection);
    if (status) {
        return tr_error_set(&secure->error, status, "the transport below could not connect to '%.64s'",
                            address ? address : "");
    }
    if (!tr_connections_add(&secure->links, &secure->allocator, *connection, sizeof(tr_secure_link))) {
        secure->below.disconnect(secure->below.user, *connection);
        return tr_error_set(&secure->error, TR_ERR_NO_MEMORY, "out of memory for a secure connection");
    }
    secure->next_deadline = 0;
    return TR_OK;
}

static void secure_disconnect(void *user, tr_connection connection) {
    tr_secure *secure = user;
    tr_secure_link *link = tr_connections_find(&secure->links, connection);
    if (link) {
        close_link(secure, link);
    }
}

/* Drops the oldest pending caller if there are too many. Refusing the newest instead would let silent callers lock
 * everyone out. */
static void make_room_for_caller(tr_secure *secure) {
    tr_secure_link *oldest = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < secure->links.count; i++) {
        tr_secure_link *each = secure->links.items[i];
        if (is_pending_caller(each)) {
            count++;
            oldest = oldest && oldest->serial < each->serial ? oldest : each;
        }
    }
    if (oldest && count >= MAX_PENDING_CALLERS) {
        close_link(secure, oldest);
    }
}

static void accept_caller(tr_secure *secure, tr_connection connection, uint64_t now) {
    make_room_for_caller(secure);
    tr_secure_link *link =
        secure->identity ? NULL : tr_connections_add(&secure->links, &secure->allocator, connection, sizeof *link);
    if (!link) {
        secure->below.disconnect(secure->below.user, connection);
        return;
    }
    link->serial = secure->serial++;
    link->deadline = now + HANDSHAKE_NS;
    secure->next_deadline = TR_MIN(secure->next_deadline, link->deadline);
    if (tr_secure_challenge(secure, link)) {
        close_link(secure, link);
    }
}

/* Drops the links whose handshakes are overdue. Stops and returns true at the first that the layer above must hear
 * of. */
static bool expire(tr_secure *secure, uint64_t now, tr_transport_event *event) {
    uint64_t next = UINT64_MAX;
    for (uint32_t i = secure->links.count; i-- > 0;) {
        tr_secure_link *link = secure->links.items[i];
        if (link->stage == TR_AUTHENTICATED) {
            continue;
        }
        link->deadline = link->deadline ? link->deadline : now + HANDSHAKE_NS;
        if (now < link->deadline) {
            next = TR_MIN(next, link->deadline);
        } else if (drop_link(secure, link, event)) {
            tr_error_set(&secure->error, TR_ERR_TRANSPORT,
                         "the other side did not authenticate within %d seconds: it is unreachable, or has no key",
                         HANDSHAKE_SECONDS);
            return true;
        }
    }
    secure->next_deadline = next;
    return false;
}

static bool receive(tr_secure *secure, tr_secure_link *link, tr_transport_event *event) {
    if (link->stage != TR_AUTHENTICATED) {
        if (tr_secure_receive_handshake(secure, link, event->data, event->size)) {
            return drop_link(secure, link, event);
        }
        *event = (tr_transport_event){
            .kind = TR_TRANSPORT_CONNECTED, .connection = link->connection, .identity = link->identity};
        return link->stage == TR_AUTHENTICATED;
    }
    const tr_open_result result = tr_cipher_open(&link->cipher, event->data, event->size, secure->opened, &event->size);
    if (result == TR_GAP) {
        tr_error_set(&secure->error, TR_ERR_TRANSPORT, "a reliable message was removed or altered on its way");
        return drop_link(secure, link, event);
    }
    event->data = secure->opened;
    return result == TR_OPENED;
}

/* Turns an event from below into one for the layer above. Returns false if there is nothing to report. */
static bool translate(tr_secure *secure, uint64_t now, tr_transport_event *event) {
    tr_secure_link *link = tr_connections_find(&secure->links, event->connection);
    if (!link) {
        if (event->kind == TR_TRANSPORT_CONNECTED) {
            accept_caller(secure, event->connection, now);
        }
        return false;
    }
    if (event->kind != TR_TRANSPORT_DISCONNECTED) {
        return event->kind == TR_TRANSPORT_RECEIVED && receive(secure, link, event);
    }
    const bool known = !is_pending_caller(link);
    if (known && link->stage != TR_AUTHENTICATED) {
        tr_error_set(&secure->error, TR_ERR_TRANSPORT, "the connection ended before the other side authenticated");
    }
    free_link(secure, link);
    return known;
}

static bool secure_poll(void *user, uint64_t now_ns, tr_transport_event *event) {
    tr_secure *secure = user;
    if (now_ns >= secure->next_deadline && expire(secure, now_ns, event)) {
        return true;
    }
    while (secure->below.poll(secure->below.user, now_ns, event)) {
        if (translate(secure, now_ns, event)) {
            return true;
        }
    }
    return false;
}

static tr_status send_sealed(tr_secure *secure, tr_connection connection, bool reliable, const void *data,
                             size_t size) {
    const tr_transport *below = &secure->below;
    tr_secure_link *link = tr_connections_find(&secure->links, connection);
    if (tr_transport_check_send(link && link->stage == TR_AUTHENTICATED, reliable, size, 0, &secure->error)) {
        return TR_ERR_TRANSPORT;
    }
    const size_t sealed_size = tr_cipher_seal(&link->cipher, reliable, data, size, secure->sealed);
    if (sealed_size == 0) {
        return tr_error_set(&secure->error, TR_ERR_TRANSPORT, "the connection has refused too many messages in a row");
    }
    const tr_status status = (reliable ? below->send_reliable : below->send_unreliable)(below->user, connection,
                                                                                        secure->sealed, sealed_size);
    if (status) {
        return tr_error_set(&secure->error, status, "the transport below refused a message");
    }
    if (reliable) {
        tr_cipher_commit(&link->cipher);
    }
    return TR_OK;
}

static tr_status secure_send_reliable(void *user, tr_connection connection, const void *data, size_t size) {
    return send_sealed(user, connection, true, data, size);
}

static tr_status secure_send_unreliable(void *user, tr_connection connection, const void *data, size_t size) {
    return send_sealed(user, connection, false, data, size);
}

static void secure_flush(void *user) {
    const tr_secure *secure = user;
    if (secure->below.flush) {
        secure->below.flush(secure->below.user);
    }
}

static bool secure_address(void *user, tr_connection connection, char *text, size_t size) {
    const tr_secure *secure = user;
    return secure->below.address && secure->below.address(secure->below.user, connection, text, size);
}

static tr_status check_keys(const tr_secure_desc *desc, tr_error *error) {
    if (!desc->key) {
        return tr_error_set(error, TR_ERR_INVALID, "the secure layer needs a key");
    }
    return tr_identity_check(desc->identity, desc->per_seat, error);
}

tr_secure *tr_secure_create(const tr_secure_desc *desc, tr_error *error) {
    tr_allocator allocator;
    if (TR_REQUIRE_RESERVED(desc, error) || tr_transport_check(&desc->transport, error) || check_keys(desc, error) ||
        tr_allocator_resolve(&desc->allocator, &allocator, error) || tr_sodium_start(error)) {
        return NULL;
    }
    tr_secure *secure = tr_alloc_zero(&allocator, 1, sizeof *secure);
    if (!secure) {
        tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a secure layer");
        return NULL;
    }
    secure->allocator = allocator;
    secure->below = desc->transport;
    secure->key = *desc->key;
    secure->identity = desc->identity;
    secure->per_seat = desc->per_seat;
    return secure;
}

void tr_secure_destroy(tr_secure *secure) {
    if (!secure) {
        return;
    }
    for (uint32_t i = secure->links.count; i-- > 0;) {
        close_link(secure, secure->links.items[i]);
    }
    secure_flush(secure);
    const tr_allocator allocator = secure->allocator;
    tr_free(&allocator, secure->links.items);
    sodium_memzero(secure, sizeof *secure);
    tr_free(&allocator, secure);
}

const tr_error *tr_secure_error(const tr_secure *secure) {
    return &secure->error;
}

tr_transport tr_secure_transport(tr_secure *secure) {
    return (tr_transport){.connect = secure_connect,
                          .disconnect = secure_disconnect,
                          .poll = secure_poll,
                          .send_reliable = secure_send_reliable,
                          .send_unreliable = secure_send_unreliable,
                          .user = secure,
                          .flush = secure_flush,
                          .address = secure_address};
}
