/* The rendezvous of `treering meet`, on a mock transport. A model of the rooms checks all that it sends. */
#include "targets.h"
#include "tools/cli/meet/rendezvous.h"

#include <string.h>

enum { WIRES = 256 };

typedef struct wire {
    bool open, entered;
    uint8_t entry[sizeof(meet_enter)];
    uint64_t entered_ns, passed;
} wire;

typedef struct mock {
    script rest;
    uint64_t now_ns;
    wire wires[WIRES];
    tr_transport_event latest; /* its data is a block of exactly its size, so that reading past it is caught */
    bool passed_latest, passed_any;
} mock;

static wire *wire_of(mock *m, tr_connection connection) {
    require(connection.number - 1 < WIRES && m->wires[connection.number - 1].open, "that connection is not open");
    return &m->wires[connection.number - 1];
}

static bool give(mock *m, line next) {
    const tr_connection connection = {1 + script_number(&next.body, 1)};
    wire *w = &m->wires[connection.number - 1];
    if (w->open == (next.verb == DO_CONNECT)) {
        return false;
    }
    m->latest.connection = connection;
    if (next.verb == DO_CONNECT || next.verb == DO_HANG_UP) {
        *w = (wire){.open = next.verb == DO_CONNECT};
        m->latest.kind = w->open ? TR_TRANSPORT_CONNECTED : TR_TRANSPORT_DISCONNECTED;
    } else {
        m->latest.kind = TR_TRANSPORT_RECEIVED;
        m->latest.size = next.body.left;
        m->latest.data = next.body.left ? memcpy(malloc(next.body.left), next.body.at, next.body.left) : NULL;
    }
    return true;
}

static void forget_latest(mock *m) {
    free((void *)m->latest.data);
    m->latest = (tr_transport_event){0};
    m->passed_latest = false;
}

static bool mock_poll(void *user, uint64_t now_ns, tr_transport_event *event) {
    mock *m = user;
    (void)now_ns;
    forget_latest(m);
    for (line next; script_next(&m->rest, &next);) {
        if (next.verb == DO_FRAME) {
            m->now_ns += script_number(&next.body, 4) * FRAME_STEP_NS / 64;
            return false;
        }
        if (give(m, next)) {
            *event = m->latest;
            return true;
        }
    }
    m->rest.left = 0;
    return false;
}

static tr_status mock_answer(void *user, tr_connection connection, const void *data, size_t size) {
    mock *m = user;
    wire *w = wire_of(m, connection);
    const meet_answer *answer = data;
    require(size == sizeof *answer && answer->kind == MEET_ANSWER && answer->verdict < MEET_VERDICT_COUNT, "no answer");
    if (answer->verdict == MEET_WELCOME) {
        require(!w->entered && m->latest.connection.number == connection.number && m->latest.size == sizeof w->entry,
                "a welcome that was not asked for");
        memcpy(w->entry, m->latest.data, sizeof w->entry);
        w->entered = true;
        w->entered_ns = m->now_ns;
    }
    return TR_OK;
}

static tr_status mock_pass(void *user, tr_connection connection, const void *data, size_t size) {
    mock *m = user;
    const wire *to = wire_of(m, connection);
    wire *from = wire_of(m, m->latest.connection);
    const uint8_t *bytes = data;
    require(!m->passed_latest && size == m->latest.size && memcmp(data, m->latest.data, size) == 0, "amplification");
    require(size >= 9 && size <= 9 + 1024, "a message of %zu bytes has passed", size);
    require(from != to && from->entered && to->entered && memcmp(from->entry + 2, to->entry + 2, 32) == 0,
            "a message has left its room");
    require(memcmp(bytes + 1, to->entry + 34, 8) == 0 || memcmp(bytes + 1, (uint8_t[8]){0}, 8) == 0, "a wrong name");
    require(++from->passed <= 200 + (m->now_ns - from->entered_ns) / 10000000, "too many messages have passed");
    m->passed_latest = m->passed_any = true;
    return TR_OK;
}

static void mock_disconnect(void *user, tr_connection connection) {
    *wire_of(user, connection) = (wire){0};
}

static bool mock_address(void *user, tr_connection connection, char *text, size_t size) {
    const unsigned number = (unsigned)connection.number;
    (void)user;
    return snprintf(text, size, number % 2 ? "10.0.0.1:%u" : "[2001:db8::%u]:1", number) > 0 && number != WIRES;
}

bool fuzz_meet(uint8_t options, script s) {
    static rendezvous service;
    mock m = {.rest = s};
    (void)options;
    service.count = 0;
    service.transport = (tr_transport){.disconnect = mock_disconnect,
                                       .poll = mock_poll,
                                       .send_reliable = mock_answer,
                                       .send_unreliable = mock_pass,
                                       .user = &m,
                                       .address = mock_address};
    do {
        rendezvous_update(&service, m.now_ns);
        uint32_t open = 0;
        for (size_t i = 0; i < WIRES; i++) {
            open += m.wires[i].open;
        }
        require(open == service.count, "it has %u members for %u connections", service.count, open);
    } while (m.rest.left > 0);
    return m.passed_any;
}

static void append_event(memfile *out, verb what, uint32_t number, const void *data, size_t size) {
    memfile body = {0};
    append_number(&body, number, 1);
    if (size > 0) {
        memfile_append(&body, data, size);
    }
    append_line(out, what, &body);
}

/* A few members in two rooms; too many in one; and one that sends too fast. */
bool seed_meet(memfile *out, uint32_t number) {
    static const struct { uint8_t members, rooms, messages; } seeds[] = {{4, 2, 8}, {70, 1, 2}, {2, 1, 220}};
    if (number >= COUNT_OF(seeds)) {
        return false;
    }
    append_number(out, 0, 1);
    for (uint8_t i = 0; i < seeds[number].members; i++) {
        const meet_enter entry = {MEET_ENTER, MEET_VERSION, {{i % seeds[number].rooms}}, {{i + 1}}};
        append_event(out, DO_CONNECT, i, NULL, 0);
        append_event(out, DO_PACKET, i, &entry, sizeof entry);
    }
    for (uint8_t i = 0; i < seeds[number].messages; i++) {
        const meet_message message = {MEET_MESSAGE, {{i % 2 * 2}}, {i}};
        append_event(out, DO_PACKET, 0, &message, MEET_MESSAGE_HEAD + 1);
    }
    append_event(out, DO_FRAME, 200, NULL, 0);
    append_event(out, DO_HANG_UP, 1, NULL, 0);
    return true;
}
