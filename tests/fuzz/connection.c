/* The target for the connection layer. A caller and a listener talk through the script. Without a key, the target
 * renews the checksums, so the script is a hostile other side. With a key, it is someone on the path. The first byte
 * of a body chooses the side that is to receive, and with its next bit an address that is not the sender's:
 *
 *     DO_FRAME     time passes, and each side sends a message of each kind if it can
 *     DO_PACKET    all that the other side has sent arrives, the first datagram XORed with the rest of the body
 *     DO_CLAIM     u8 n: the other side's nth datagram arrives again
 *     DO_CHUNK     the rest arrives as the frames of a new packet
 *     DO_UNSEALED  the rest arrives as it is
 *     DO_HANG_UP   the side disconnects */
#include "invariants.h"
#include "targets.h"

#include "net/src/transport/connection/packet.h"

enum { KEYED = 1, MOST_SENT = 128, MOST_LINES = 96, MESSAGE_STEP = 150 };

typedef struct host {
    tr_udp *udp;
    tr_transport transport;
    tr_connection connection; /* the first */
    bool connected, ever_connected;
    memfile sent[MOST_SENT];
    uint32_t sent_count, passed_count;
    const memfile *arriving;
    tr_address from;
    uint8_t said, heard; /* reliable messages */
} host;

static tr_status find_listener(void *user, const char *text, uint32_t attempt, tr_address *address, tr_error *error) {
    (void)user, (void)text, (void)attempt, (void)error;
    *address = (tr_address){{1}};
    return TR_OK;
}

static bool record(void *user, const tr_route *route, const void *data, size_t size) {
    (void)route;
    host *h = user;
    require(size > 0 && size <= TR_MAX_DATAGRAM, "a datagram has %zu bytes", size);
    if (h->sent_count < MOST_SENT) {
        memfile_append(&h->sent[h->sent_count++], data, size);
    }
    return true;
}

static bool take_arrival(void *user, uint64_t now_ns, tr_route *route, void *data, size_t *size) {
    (void)now_ns;
    host *h = user;
    const memfile *arriving = h->arriving;
    h->arriving = NULL;
    if (arriving) {
        route->remote = h->from;
        *size = arriving->size <= TR_MAX_DATAGRAM ? arriving->size : 0;
        memmove(data, arriving->size ? arriving->bytes : data, *size);
    }
    return arriving;
}

static void check_event(host *h, const host *other, const tr_transport_event *event) {
    static uint8_t copy[TR_MAX_RELIABLE + TR_MAX_OVERHEAD];
    require(event->size <= sizeof copy, "a message has %zu bytes", event->size);
    if (event->kind == TR_TRANSPORT_CONNECTED && !h->ever_connected) {
        h->connection = event->connection;
        h->connected = h->ever_connected = true;
    } else if (event->kind == TR_TRANSPORT_RECEIVED && event->size > 0) {
        memcpy(copy, event->data, event->size);
    }
    const bool first = event->connection.number == h->connection.number;
    require(first || !h->udp->encryption || !h->ever_connected, "someone without the key has connected");
    if (first && event->kind == TR_TRANSPORT_RECEIVED) {
        require(h->connected, "a message has come after the end");
        const bool reliable = event->size > 1;
        require(!h->udp->encryption ||
                    (reliable ? copy[0] == h->heard++ && event->size == 2 + (size_t)copy[0] * MESSAGE_STEP
                              : event->size == 1 && copy[0] <= other->said),
                "something has arrived that was not sent, or out of order");
    }
    h->connected &= !first || event->kind != TR_TRANSPORT_DISCONNECTED;
}

static void run_host(host *hosts, size_t which, const memfile *arriving, uint64_t now_ns) {
    host *h = &hosts[which];
    h->arriving = arriving;
    for (tr_transport_event event; h->transport.poll(h->udp, now_ns, &event);) {
        check_event(h, &hosts[!which], &event);
    }
    h->arriving = NULL;
    h->transport.flush(h->udp);
}

static void send_messages(host *h) {
    static uint8_t message[2 + MOST_LINES * MESSAGE_STEP];
    message[0] = h->said;
    if (h->connected) {
        require(!h->transport.send_unreliable(h->udp, h->connection, message, 1) &&
                    !h->transport.send_reliable(h->udp, h->connection, message, 2 + (size_t)h->said++ * MESSAGE_STEP),
                "%s", tr_udp_error(h->udp)->message);
    }
}

/* Gives a datagram the checksum that its receiver expects. An encrypted packet cannot be given its tag. */
static void renew_checksum(const host *to, memfile *datagram) {
    if (datagram->size < TR_PACKET_HEADER + TR_CHECKSUM_SIZE) {
        return;
    }
    uint8_t *bytes = datagram->bytes;
    const size_t size = datagram->size - TR_CHECKSUM_SIZE;
    const tr_link *link = tr_link_of_id(to->udp, (uint32_t)tr_load_le(bytes, TR_ID_SIZE));
    if (!(bytes[0] & TR_IS_PACKET)) {
        tr_store_le(bytes + size, XXH3_64bits(bytes, size), TR_CHECKSUM_SIZE);
    } else if (link && !to->udp->encryption) {
        const uint64_t number = tr_load_le(bytes + TR_ID_SIZE, TR_NUMBER_SIZE);
        tr_store_le(bytes + size, tr_packet_checksum(&link->keys.receive, number, bytes, size), TR_CHECKSUM_SIZE);
    }
}

static memfile make_datagram(const host *to, host *from, line next) {
    memfile made = {0};
    const tr_link *link = to->udp->slots[0];
    memfile_append(&made, "", 0);
    if (next.verb == DO_PACKET || next.verb == DO_CLAIM) {
        const memfile *original =
            &from->sent[(next.verb == DO_PACKET ? from->passed_count : script_number(&next.body, 1)) % MOST_SENT];
        from->passed_count += next.verb == DO_PACKET && from->passed_count < from->sent_count;
        for (size_t i = 0; i < original->size; i++) {
            append_number(&made, original->bytes[i] ^ script_number(&next.body, 1), 1);
        }
    } else if (next.verb == DO_CHUNK && link) {
        append_number(&made, link->id, TR_ID_SIZE);
        append_number(&made, link->received.next, TR_NUMBER_SIZE);
        memfile_append(&made, next.body.at, next.body.left);
        append_number(&made, 0, TR_CHECKSUM_SIZE);
    } else {
        memfile_append(&made, next.body.at, next.body.left);
    }
    if (next.verb != DO_UNSEALED) {
        renew_checksum(to, &made);
    }
    return made;
}

static void run_line(host *hosts, line next, uint64_t *now_ns) {
    const uint64_t first = script_number(&next.body, 1);
    const size_t which = first % 2;
    host *other = &hosts[!which];
    hosts[which].from = (tr_address){{1, first & 2}};
    if (next.verb == DO_FRAME) {
        *now_ns += first * first * FRAME_STEP_NS / 16;
        for (size_t i = 0; i < 2; i++) {
            send_messages(&hosts[i]);
            run_host(hosts, i, NULL, *now_ns);
        }
    } else if (next.verb == DO_HANG_UP) {
        hosts[which].transport.disconnect(hosts[which].udp, hosts[which].connection);
        hosts[which].connected = false;
    } else {
        memfile made = make_datagram(&hosts[which], other, next);
        run_host(hosts, which, &made, *now_ns);
        memfile_free(&made);
        while (next.verb == DO_PACKET && other->passed_count < other->sent_count) {
            run_host(hosts, which, &other->sent[other->passed_count++], *now_ns);
        }
    }
}

bool fuzz_connection(uint8_t options, script s) {
    static const tr_key key = {{1}};
    const bool keyed = options & KEYED && tr_crypto_encryption();
    heap memory = {.fill = 0xA5};
    host hosts[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        const tr_datagrams datagrams = {find_listener, record, take_arrival, .user = &hosts[i]};
        hosts[i].udp = tr_udp_create(&(tr_udp_desc){.key = keyed ? &key : NULL,
                                                    .unencrypted = !keyed,
                                                    .max_connections = 2,
                                                    .datagrams = &datagrams,
                                                    .allocator = heap_allocator(&memory)},
                                     NULL);
        require(hosts[i].udp, "cannot create a host");
        hosts[i].transport = tr_udp_transport(hosts[i].udp);
    }
    require(!hosts[0].transport.connect(hosts[0].udp, "listener", &(tr_connection){0}), "cannot call");
    run_host(hosts, 0, NULL, 0);
    uint64_t now_ns = 0;
    line next;
    for (int i = 0; i < MOST_LINES && script_next(&s, &next); i++) {
        run_line(hosts, next, &now_ns);
    }
    for (size_t i = 0; i < 2; i++) {
        tr_udp_destroy(hosts[i].udp);
        for (size_t j = 0; j < MOST_SENT; j++) {
            memfile_free(&hosts[i].sent[j]);
        }
    }
    require_bounded(&memory);
    return hosts[0].ever_connected && hosts[1].ever_connected;
}

static void append_bytes_as_line(memfile *out, verb what, const uint8_t *bytes, size_t size) {
    memfile body = {0};
    memfile_append(&body, bytes, size);
    append_line(out, what, &body);
}

/* The handshake and some frames of talk. Then a move, frames of each kind, or a disconnect. */
bool seed_connection(memfile *out, uint32_t number) {
    /* For the listener: a stream frame, an acknowledgement, a challenge, and a message. */
    static const char frames[] = "\0"
                                 "\0\0\0\xF0\x7F\2\1\2"
                                 "\1\0\0\2\1\3\4"
                                 "\4challeng"
                                 "\x09";
    static const uint8_t head[2 + TR_MAX_OVERHEAD] = {0, TR_FRAME_HEAD};
    static const uint8_t tail[] = {0, TR_FRAME_TAIL, 1, 0};
    if (number >= 6) {
        return false;
    }
    append_number(out, number % 2, 1);
    for (uint8_t i = 0; i < 30; i++) {
        const uint8_t first = (i + 1) % 2 | (number / 2 == 0 && i > 12 && i % 2 == 0 ? 2 : 0);
        if (i > 4 && i % 2 == 0) {
            append_bytes_as_line(out, DO_FRAME, (const uint8_t[]){10}, 1);
        }
        if (i == 24 && number / 2 == 1) {
            append_bytes_as_line(out, DO_CHUNK, (const uint8_t *)frames, sizeof frames);
            append_bytes_as_line(out, DO_CHUNK, head, sizeof head);
            append_bytes_as_line(out, DO_CHUNK, tail, sizeof tail);
        } else if (i == 24 && number / 2 == 2) {
            append_bytes_as_line(out, DO_HANG_UP, &first, 1);
        }
        append_bytes_as_line(out, DO_PACKET, (const uint8_t[32]){first}, 32);
    }
    return true;
}
