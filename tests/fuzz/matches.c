/* The targets for packets. One machine runs on a transport that brings what the script says, and sends nowhere. */
#include "file_builder.h"
#include "machine.h"
#include "targets.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* The time is limited so that a long match does not pass for a hang. */
enum { WIRES = 256, MOST_STEPS = 1600, MOST_FRAMES = 200, CHECK_INTERVAL = 8, FRAGMENT = 9, SEAL = 4 };

typedef struct wire {
    tr_connection connection; /* null if it is free */
    bool open;
} wire;

typedef struct feeder {
    script rest;
    wire wires[WIRES];
    uint64_t connections;
    bool congested;
    file_builder state;
    uint8_t *packet; /* of its exact size, so that reading past it is noticed */
} feeder;

static wire *wire_of(feeder *f, tr_connection connection) {
    for (size_t i = 0; i < WIRES; i++) {
        if (f->wires[i].connection.number == connection.number) {
            return &f->wires[i];
        }
    }
    return NULL;
}

static tr_status dial(void *user, const char *address, tr_connection *connection) {
    feeder *f = user;
    wire *free_wire = wire_of(f, (tr_connection){0});
    require(strlen(address) <= TR_MAX_ADDRESS, "an address is too long");
    if (!free_wire) {
        return TR_ERR_TRANSPORT;
    }
    *connection = free_wire->connection = (tr_connection){++f->connections};
    return TR_OK;
}

static void hang_up(void *user, tr_connection connection) {
    wire *w = wire_of(user, connection);
    if (w) {
        *w = (wire){0};
    }
}

static void append_var(memfile *t, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        append_number(t, value | 0x80, 1);
    }
    append_number(t, value, 1);
}

static void make_packet(feeder *f, line next, tr_transport_event *event) {
    memfile packet = {0};
    if (next.verb == DO_STATE) {
        append_number(&packet, FRAGMENT, 1);
        append_var(&packet, script_number(&next.body, 1));
        append_var(&packet, script_number(&next.body, 8));
        append_var(&packet, f->state.file.size);
        append_var(&packet, 0);
        next.body = f->state.file.bytes ? (script){f->state.file.bytes, f->state.file.size} : next.body;
    }
    memfile_append(&packet, next.body.at, next.body.left);
    if (next.verb != DO_UNSEALED) {
        append_number(&packet, XXH3_64bits(packet.bytes, packet.size), SEAL);
    }
    if (next.verb == DO_STATE) {
        file_builder_free(&f->state);
    }
    free(f->packet);
    f->packet = malloc(packet.size ? packet.size : 1);
    require(f->packet, "out of memory");
    event->kind = TR_TRANSPORT_RECEIVED;
    event->data = memcpy(f->packet, packet.bytes, packet.size);
    event->size = packet.size;
    memfile_free(&packet);
}

/* False for what no transport would bring, such as a packet on a connection that is not open. */
static bool make_event(feeder *f, line next, tr_transport_event *event) {
    wire *w = &f->wires[script_number(&next.body, 1)];
    if (next.verb == DO_CONNECT && !w->open) {
        *w = (wire){w->connection.number ? w->connection : (tr_connection){++f->connections}, true};
        *event = (tr_transport_event){TR_TRANSPORT_CONNECTED, w->connection,
                                      .identity = (tr_seat)(script_number(&next.body, 2) % (TR_MAX_SEATS + 1))};
    } else if (next.verb == DO_HANG_UP && w->connection.number) {
        *event = (tr_transport_event){TR_TRANSPORT_DISCONNECTED, w->connection};
        *w = (wire){0};
    } else if (next.verb >= DO_PACKET && w->open) {
        *event = (tr_transport_event){.connection = w->connection};
        make_packet(f, next, event);
    } else {
        return false;
    }
    return true;
}

static bool bring(void *user, uint64_t now_ns, tr_transport_event *event) {
    (void)now_ns;
    feeder *f = user;
    line next;
    for (script ahead = f->rest; script_next(&ahead, &next) && next.verb != DO_FRAME;) {
        f->rest = ahead;
        if (next.verb < DO_FRAME) {
            file_builder_add(&f->state, next);
        } else if (make_event(f, next, event)) {
            return true;
        }
    }
    return false;
}

static tr_status swallow(feeder *f, tr_connection connection, const uint8_t *data, size_t size, size_t most) {
    const wire *w = wire_of(f, connection);
    require(size > SEAL && size <= most, "a packet of %zu bytes was sent", size);
    script seal = {data + size - SEAL, SEAL};
    require(script_number(&seal, SEAL) == (uint32_t)XXH3_64bits(data, size - SEAL), "a packet was sent unsealed");
    if (!w || !w->open) {
        return TR_ERR_TRANSPORT;
    }
    return f->congested ? TR_ERR_LIMIT : TR_OK;
}

static tr_status swallow_message(void *user, tr_connection connection, const void *data, size_t size) {
    return swallow(user, connection, data, size, TR_MAX_RELIABLE);
}

static tr_status swallow_packet(void *user, tr_connection connection, const void *data, size_t size) {
    return swallow(user, connection, data, size, TR_MAX_PACKET);
}

static bool name_far_end(void *user, tr_connection connection, char *text, size_t size) {
    (void)user;
    return (size_t)snprintf(text, size, "%u", (unsigned)connection.number) < size;
}

static bool run(role as, uint8_t options, script s) {
    feeder f = {.rest = s};
    machine m;
    machine_open(&m, as, options,
                 (tr_transport){dial, hang_up, bring, swallow_message, swallow_packet, &f, .address = name_far_end},
                 true);
    uint64_t steps = 0;
    uint32_t frames = 0;
    for (line next; steps < MOST_STEPS && frames < MOST_FRAMES && script_next(&f.rest, &next);) {
        if (next.verb == DO_FRAME) {
            steps += script_number(&next.body, 1);
            f.congested = script_number(&next.body, 1) & 1;
            machine_update(&m, steps * FRAME_STEP_NS);
            if (++frames % CHECK_INTERVAL == 0 && m.client) {
                require_valid_world(m.world);
            }
        }
    }
    const bool played = machine_close(&m);
    file_builder_free(&f.state);
    free(f.packet);
    return played;
}

bool fuzz_member(uint8_t options, script s) {
    return run(AS_MEMBER, options, s);
}

bool fuzz_guest(uint8_t options, script s) {
    return run(AS_GUEST, options, s);
}

bool fuzz_client(uint8_t options, script s) {
    return run(AS_CLIENT, options, s);
}

bool fuzz_server(uint8_t options, script s) {
    return run(AS_SERVER, options, s);
}

bool fuzz_follower(uint8_t options, script s) {
    return run(AS_FOLLOWER, options, s);
}

bool fuzz_relay(uint8_t options, script s) {
    return run(AS_RELAY, options, s);
}
