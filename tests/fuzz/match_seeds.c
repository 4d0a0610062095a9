/* Plays real matches on the in-memory network, and writes down as a script what reaches one machine. */
#include "file_builder.h"
#include "machine.h"
#include "targets.h"

#include "sim/src/base/cursor.h"

enum { MOST_PARTS = 6, WIRES = 256, FRAME_STEPS = 10, FRAGMENT = 9, SEAL = 4 };

/* It has the address of its place in the cast, from "1". */
typedef struct part {
    role role;
    uint8_t options;
    uint32_t enters, exits; /* frames; it stays if `exits` is 0 */
    bool killed;            /* nobody is told that it exits */
} part;

typedef struct play {
    uint32_t tapped; /* a place in the cast, from 1 */
    uint32_t frames, loss_percent;
    uint8_t options; /* everyone's */
    uint32_t size;
    part cast[MOST_PARTS];
    uint64_t seed; /* the network's, less the play's number */
} play;

/* It gives out wires as the targets' transport does: the lowest that is free. */
typedef struct tap {
    tr_transport below;
    tr_connection wires[WIRES];
    memfile *out;
} tap;

static size_t wire_of(const tap *t, tr_connection connection) {
    size_t i = 0;
    while (i < WIRES && t->wires[i].number != connection.number) {
        i++;
    }
    return i;
}

static size_t take_wire(tap *t, tr_connection connection) {
    const size_t known = wire_of(t, connection);
    const size_t i = known < WIRES ? known : wire_of(t, (tr_connection){0});
    require(i < WIRES, "a seed has too many connections");
    t->wires[i] = connection;
    return i;
}

static tr_status dial(void *user, const char *address, tr_connection *connection) {
    tap *t = user;
    const tr_status status = t->below.connect(t->below.user, address, connection);
    if (!status) {
        take_wire(t, *connection);
    }
    return status;
}

static void hang_up(void *user, tr_connection connection) {
    tap *t = user;
    t->wires[take_wire(t, connection)].number = 0;
    t->below.disconnect(t->below.user, connection);
}

/* A state that fits in one fragment is taken apart, so that its content can be mutated. */
static verb note_packet(tap *t, const tr_transport_event *event, memfile *body) {
    tr_reader reader = tr_reader_of(event->data, event->size - SEAL);
    const uint64_t kind = tr_get_number(&reader, 1);
    const uint64_t purpose = tr_get_varint(&reader);
    const uint64_t tick = tr_get_varint(&reader);
    const uint64_t size = tr_get_varint(&reader);
    if (kind != FRAGMENT || size == 0 || tr_get_varint(&reader) > 0 || size != tr_reader_left(&reader)) {
        memfile_append(body, event->data, event->size - SEAL);
        return DO_PACKET;
    }
    memfile file = {0};
    memfile_append(&file, reader.at, size);
    file_to_script(t->out, &file);
    memfile_free(&file);
    append_number(body, purpose, 1);
    append_number(body, tick, 8);
    return DO_STATE;
}

static bool overhear(void *user, uint64_t now_ns, tr_transport_event *event) {
    tap *t = user;
    if (!t->below.poll(t->below.user, now_ns, event)) {
        return false;
    }
    const size_t wire = take_wire(t, event->connection);
    memfile body = {0};
    append_number(&body, wire, 1);
    if (event->kind == TR_TRANSPORT_CONNECTED) {
        append_number(&body, event->identity, 2);
        append_line(t->out, DO_CONNECT, &body);
    } else if (event->kind == TR_TRANSPORT_DISCONNECTED) {
        t->wires[wire].number = 0;
        append_line(t->out, DO_HANG_UP, &body);
    } else {
        const verb what = note_packet(t, event, &body);
        append_line(t->out, what, &body);
    }
    return true;
}

static tr_status pass_message(void *user, tr_connection connection, const void *data, size_t size) {
    const tap *t = user;
    return t->below.send_reliable(t->below.user, connection, data, size);
}

static tr_status pass_packet(void *user, tr_connection connection, const void *data, size_t size) {
    const tap *t = user;
    return t->below.send_unreliable(t->below.user, connection, data, size);
}

static bool pass_address(void *user, tr_connection connection, char *text, size_t size) {
    const tap *t = user;
    return t->below.address(t->below.user, connection, text, size);
}

static void act(const play *p, uint32_t place, uint32_t frame, tr_network *network, machine *m, tap *t) {
    const part *me = &p->cast[place - 1];
    const char address[] = {(char)('0' + place), 0};
    const uint32_t exits = me->exits ? me->exits : p->frames;
    if (frame == me->enters) {
        tr_transport transport;
        require(!tr_network_add(network, address, &transport), "%s", tr_network_error(network)->message);
        if (place == p->tapped) {
            t->below = transport;
            transport = (tr_transport){dial, hang_up, overhear, pass_message, pass_packet, t, .address = pass_address};
        }
        machine_open(m, me->role, me->options | p->options, transport, place == p->tapped);
    }
    if (frame >= me->enters && frame < exits) {
        if (place == p->tapped) {
            memfile body = {0};
            append_number(&body, FRAME_STEPS, 2);
            append_line(t->out, DO_FRAME, &body);
        }
        machine_update(m, tr_network_clock(network, address));
    } else if (frame == exits) {
        require(!me->killed || !tr_network_kill(network, address), "%s", tr_network_error(network)->message);
        machine_close(m);
    }
}

static bool perform(memfile *out, const play *plays, size_t count, uint32_t number) {
    if (number >= count) {
        return false;
    }
    const play *p = &plays[number];
    const tr_conditions conditions = {.latency_us = 30000, .jitter_us = 25000, .loss_ppm = p->loss_percent * 10000};
    tr_network *network = tr_network_create(&(tr_network_desc){number + p->seed, conditions}, NULL);
    machine *machines = calloc(MOST_PARTS, sizeof *machines);
    require(network && machines, "out of memory");
    tap t = {.out = out};
    append_number(out, p->cast[p->tapped - 1].options | p->options, 1);
    for (uint32_t frame = 0; frame <= p->frames; frame++) {
        tr_network_advance(network, (uint64_t)FRAME_STEPS * FRAME_STEP_NS);
        for (uint32_t place = 1; place <= p->size; place++) {
            act(p, place, frame, network, &machines[place - 1], &t);
        }
    }
    free(machines);
    tr_network_destroy(network);
    return true;
}

#define FOUNDERS                      \
    {AS_MEMBER, 0}, {AS_MEMBER, 1}, { \
        AS_MEMBER, 2                  \
    }
#define LATE_SEAT (3 | OPTION_OTHER)

bool seed_member(memfile *out, uint32_t number) {
    static const play plays[] = {{2, 36, 10, OPTION_ENDS, 3, {FOUNDERS}},
                                 /* Seat 3 dies, and the others relay what each lacks of it. */
                                 {1, 40, 30, 0, 3, {{AS_MEMBER, 0}, {AS_MEMBER, 1}, {AS_MEMBER, 2, 0, 22, true}}},

                                 {1, 26, 0, 0, 5, {FOUNDERS, {AS_GUEST, 0, 10}, {AS_CLIENT, OPTION_OTHER, 12}}},
                                 {1, 44, 0, 0, 4, {FOUNDERS, {AS_GUEST, LATE_SEAT, 10}}},
                                 {3, 44, 0, 0, 4, {FOUNDERS, {AS_GUEST, LATE_SEAT, 10}}},
                                 {1, 26, 0, 0, 2, {{AS_MEMBER, OPTION_OTHER}, {AS_MEMBER, 2 | OPTION_CHEATS}}},
                                 {1, 20, 0, 0, 2, {{AS_MEMBER, OPTION_OTHER}, {AS_MEMBER, 2}}},
                                 {2, 24, 40, 0, 3, {{AS_MEMBER, 0}, {AS_MEMBER, 1}, {AS_MEMBER, 2, 0, 17}}, 6}};
    return perform(out, plays, COUNT_OF(plays), number);
}

bool seed_guest(memfile *out, uint32_t number) {
    static const play plays[] = {
        {4, 26, 0, 0, 4, {FOUNDERS, {AS_GUEST, 0, 14}}},
        {4, 36, 10, OPTION_ENDS, 4, {FOUNDERS, {AS_GUEST, 0, 12}}},
        {4, 44, 0, 0, 4, {FOUNDERS, {AS_GUEST, LATE_SEAT, 10}}},
        /* The source leaves. */
        {4, 40, 0, 0, 4, {{AS_MEMBER, 0, 0, 24}, {AS_MEMBER, 1}, {AS_MEMBER, 2}, {AS_GUEST, 0, 12}}},
        /* Seat 3 comes back. */
        {4, 52, 0, 0, 4, {{AS_MEMBER, 0}, {AS_MEMBER, 1}, {AS_MEMBER, 2, 0, 16}, {AS_GUEST, 3, 18}}}};
    return perform(out, plays, COUNT_OF(plays), number);
}

bool seed_client(memfile *out, uint32_t number) {
    static const play plays[] = {
        {2, 16, 0, 0, 2, {{AS_SERVER}, {AS_CLIENT}}},
        {2, 28, 0, OPTION_ENDS, 3, {{AS_SERVER, 2}, {AS_CLIENT, 1}, {AS_CLIENT, 2}}},
        {3, 36, 20, 0, 3, {{AS_SERVER}, {AS_CLIENT, 0, 0, 28}, {AS_CLIENT, 0, 12}}},
        {2, 30, 10, 0, 4, {{AS_SERVER, OPTION_OTHER, 0, 26}, {AS_CLIENT}, {AS_CLIENT}, {AS_CLIENT}}},
        {2, 8, 0, 0, 2, {{AS_SERVER}, {AS_CLIENT, OPTION_OTHER}}}};
    return perform(out, plays, COUNT_OF(plays), number);
}

bool seed_server(memfile *out, uint32_t number) {
    static const play plays[] = {
        {1, 16, 0, 0, 2, {{AS_SERVER}, {AS_CLIENT}}},
        {1, 28, 0, OPTION_ENDS, 3, {{AS_SERVER, 2}, {AS_CLIENT, 1}, {AS_CLIENT, 2}}},
        {1,
         30,
         20,
         0,
         4,
         {{AS_SERVER}, {AS_CLIENT, 0, 0, 16, true}, {AS_CLIENT, 0, 6, 24}, {AS_CLIENT, OPTION_OTHER, 3}}},
        {1, 20, 10, 0, 4, {{AS_SERVER, OPTION_OTHER}, {AS_CLIENT, 1}, {AS_CLIENT}, {AS_CLIENT, 1, 4}}}};
    return perform(out, plays, COUNT_OF(plays), number);
}

/* The relay and its followers are tapped in the same plays. */
static bool perform_relayed(memfile *out, uint32_t number, bool taps_relay) {
    play plays[] = {{2, 20, 0, 0, 2, {{AS_RELAY}, {AS_FOLLOWER, 1}}},
                    {2, 36, 0, OPTION_ENDS, 3, {{AS_RELAY, 3}, {AS_FOLLOWER, 1 | OPTION_OTHER}, {AS_FOLLOWER, 3}}},
                    {3,
                     40,
                     30,
                     0,
                     4,
                     {{AS_RELAY}, {AS_FOLLOWER, 1, 0, 22, true}, {AS_FOLLOWER, 2, 10}, {AS_CLIENT, OPTION_OTHER, 3}}},
                    {3, 36, 10, OPTION_ENDS, 3, {{AS_RELAY, 1 | OPTION_OTHER}, {AS_FOLLOWER, 1}, {AS_FOLLOWER, 0, 14}}},
                    /* The two desync, so that a state is asked for. */
                    {2,
                     36,
                     0,
                     0,
                     2,
                     {{AS_RELAY, taps_relay ? 0 : OPTION_CHEATS}, {AS_FOLLOWER, taps_relay ? 1 | OPTION_CHEATS : 1}}}};
    for (size_t i = 0; taps_relay && i < COUNT_OF(plays); i++) {
        plays[i].tapped = 1;
    }
    return perform(out, plays, COUNT_OF(plays), number);
}

bool seed_follower(memfile *out, uint32_t number) {
    return perform_relayed(out, number, false);
}

bool seed_relay(memfile *out, uint32_t number) {
    return perform_relayed(out, number, true);
}
