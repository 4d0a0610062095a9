/* The target for the secure layer. A caller and a listener talk through the script, which is someone without the key.
 * It reads the verbs in its own way, with the first byte of a body choosing the side that is to receive:
 *
 *     DO_FRAME     time passes, and each side sends a message and a packet if it can
 *     DO_PACKET    u8 n: the other side's nth sending arrives, XORed with the rest of the body
 *     DO_CHUNK     the same, cut off or lengthened to the size of the rest
 *     DO_CLAIM     the same as DO_PACKET, but the side's own nth sending
 *     DO_UNSEALED  the rest arrives as it is
 *     DO_HANG_UP   the connection ends */
#include "invariants.h"
#include "targets.h"

#include <string.h>

enum { PER_SEAT = 1, WRONG_KEY = 2, SEAT = 3, MOST_SENT = 64, MOST_LINES = 64 };

typedef struct side {
    tr_secure *secure;
    tr_transport_event waiting; /* kind 0 for none */
    bool wired, connected, ever_connected;
    memfile sent[MOST_SENT];
    uint32_t sent_count;
    uint8_t said[2];   /* how many packets, and how many messages */
    uint64_t heard[2]; /* a bit for each of the other side's */
} side;

static const tr_connection WIRE = {1};

static tr_status dial(void *user, const char *address, tr_connection *connection) {
    (void)user, (void)address;
    *connection = WIRE;
    return TR_OK;
}

static void hang_up(void *user, tr_connection connection) {
    (void)connection;
    ((side *)user)->wired = false;
}

static bool bring(void *user, uint64_t now_ns, tr_transport_event *event) {
    (void)now_ns;
    side *s = user;
    *event = s->waiting;
    s->waiting.kind = 0;
    return event->kind && s->wired;
}

static tr_status keep(void *user, tr_connection connection, const void *data, size_t size) {
    (void)connection;
    side *s = user;
    if (s->sent_count == MOST_SENT) {
        return TR_ERR_LIMIT;
    }
    memfile_append(&s->sent[s->sent_count++], data, size);
    return TR_OK;
}

static void hear(side *s, const side *other, const tr_transport_event *event) {
    const uint8_t *data = event->data;
    require(s->connected && event->size == 3 && data[0] == (s > other) && data[1] <= 1 &&
                data[2] < other->said[data[1]],
            "something has arrived that the other side did not send");
    const uint64_t bit = UINT64_C(1) << data[2];
    require(!(s->heard[data[1]] & bit), "something has arrived twice");
    require(!data[1] || s->heard[1] == bit - 1, "a message has arrived out of order");
    s->heard[data[1]] |= bit;
}

static void pump(side *sides, size_t which, uint8_t options, uint64_t now_ns) {
    side *s = &sides[which];
    const tr_transport above = tr_secure_transport(s->secure);
    for (tr_transport_event event; above.poll(above.user, now_ns, &event);) {
        if (event.kind == TR_TRANSPORT_RECEIVED) {
            hear(s, &sides[!which], &event);
        } else if (event.kind == TR_TRANSPORT_CONNECTED) {
            require(!s->connected && !(options & WRONG_KEY), "a side has connected without the key");
            require(event.identity == (which == 1 && options & PER_SEAT ? SEAT : 0), "seat %d was proved",
                    event.identity);
        }
        s->connected = event.kind != TR_TRANSPORT_DISCONNECTED;
        s->ever_connected |= s->connected;
    }
}

static void speak(side *sides, size_t which) {
    side *s = &sides[which];
    const tr_transport above = tr_secure_transport(s->secure);
    for (uint8_t reliable = 0; s->connected && reliable < 2; reliable++) {
        const uint8_t words[] = {!which, reliable, s->said[reliable]};
        s->said[reliable] +=
            !(reliable ? above.send_reliable : above.send_unreliable)(above.user, WIRE, words, sizeof words);
    }
}

static memfile forge(const side *from, line next) {
    memfile forged = {0};
    const memfile *original =
        next.verb == DO_UNSEALED ? &forged : &from->sent[script_number(&next.body, 1) % MOST_SENT];
    const size_t size = next.verb == DO_PACKET || next.verb == DO_CLAIM ? original->size : next.body.left;
    const memfile source = *original;
    memfile_append(&forged, "", 0);
    for (size_t i = 0; i < size; i++) {
        append_number(&forged, (i < source.size ? source.bytes[i] : 0) ^ script_number(&next.body, 1), 1);
    }
    return forged;
}

static void open_sides(side sides[2], uint8_t options, heap *memory) {
    tr_key keys[2] = {{{1}}, {{options & WRONG_KEY ? 2 : 1}}};
    const tr_key secret = keys[0];
    tr_error error;
    require(!(options & PER_SEAT) || !tr_key_for_seat(&secret, SEAT, &keys[0], &error), "%s", error.message);
    for (size_t i = 0; i < 2; i++) {
        sides[i] = (side){.waiting = {TR_TRANSPORT_CONNECTED, WIRE}, .wired = true};
        sides[i].secure = tr_secure_create(&(tr_secure_desc){{dial, hang_up, bring, keep, keep, &sides[i]},
                                                             &keys[i],
                                                             .identity = i == 0 && options & PER_SEAT ? SEAT : 0,
                                                             .per_seat = i == 1 && options & PER_SEAT,
                                                             .allocator = heap_allocator(memory)},
                                           &error);
        require(sides[i].secure, "%s", error.message);
    }
    const tr_transport caller = tr_secure_transport(sides[0].secure);
    require(!caller.connect(caller.user, "listener", &(tr_connection){0}), "cannot call");
    pump(sides, 0, options, 0);
    pump(sides, 1, options, 0);
}

bool fuzz_secure(uint8_t options, script s) {
    heap memory = {.fill = 0xA5};
    side sides[2];
    open_sides(sides, options, &memory);
    uint64_t now_ns = 0;
    line next;
    for (int i = 0; i < MOST_LINES && script_next(&s, &next); i++) {
        const uint64_t first = script_number(&next.body, 1);
        const size_t which = first % 2;
        memfile forged = {0};
        if (next.verb == DO_FRAME) {
            now_ns += first * FRAME_STEP_NS;
            speak(sides, 0);
            speak(sides, 1);
        } else if (next.verb == DO_HANG_UP) {
            sides[which].waiting = (tr_transport_event){TR_TRANSPORT_DISCONNECTED, WIRE};
        } else if (next.verb == DO_PACKET || next.verb == DO_CHUNK || next.verb == DO_CLAIM ||
                   next.verb == DO_UNSEALED) {
            forged = forge(&sides[next.verb == DO_CLAIM ? which : !which], next);
            forged.bytes =
                realloc(forged.bytes, forged.size ? forged.size : 1); /* so that reading past it is noticed */
            sides[which].waiting = (tr_transport_event){TR_TRANSPORT_RECEIVED, WIRE, forged.bytes, forged.size};
        }
        pump(sides, which, options, now_ns);
        sides[which].waiting.kind = 0;
        memfile_free(&forged);
    }
    for (size_t i = 0; i < 2; i++) {
        tr_secure_destroy(sides[i].secure);
        for (size_t j = 0; j < MOST_SENT; j++) {
            memfile_free(&sides[i].sent[j]);
        }
    }
    require_bounded(&memory);
    return sides[0].ever_connected && sides[1].ever_connected;
}

/* The handshake, and then two frames of talk, all passed on unharmed. */
bool seed_secure(memfile *out, uint32_t number) {
    static const uint8_t arrivals[][2] = {{0, 0}, {1, 0}, {0, 1}, {1, 1}, {1, 2}, {0, 2},
                                          {0, 3}, {1, 4}, {1, 3}, {0, 4}, {0, 5}};
    static const uint8_t untouched[24];
    if (number > WRONG_KEY) {
        return false;
    }
    append_number(out, number, 1);
    for (size_t i = 0; i < COUNT_OF(arrivals); i++) {
        memfile body = {0};
        if (i % 4 == 3) {
            append_number(&body, 10, 1);
            append_line(out, DO_FRAME, &body);
        }
        memfile_append(&body, arrivals[i], 2);
        memfile_append(&body, untouched, sizeof untouched);
        append_line(out, DO_PACKET, &body);
    }
    return true;
}
