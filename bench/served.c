/* A server with 64 clients and 10,000 moving nodes in two dimensions, of which each client sees 200, at 30 states a
 * second. The nodes go at up to 8 units a second and turn about once in two seconds. Ten a second enter each view and
 * ten leave it. Everything runs in this process, encrypted, over the in-memory network with a round trip of 100 ms. */
#include "bench.h"

#include <treering/treering.h>

#include <stdio.h>
#include <stdlib.h>

enum {
    CLIENTS = 64,
    NODES = 10000,
    VISIBLE = 200,
    RATE = 60,
    STATE_RATE = 30,
    TICKS_PER_ARRIVAL = 6,
    TURN_TICKS = 120
};
enum { WARM_TICKS = 120, BATCH_TICKS = 40, TICKS = WARM_TICKS + BENCH_BATCHES * BATCH_TICKS };
/* A connection's packet takes 25 bytes, which is 6 more than the secure layer that stands in for it here. */
enum { PACKET_UDP_AND_IP_HEADERS = 6 + 28 };

typedef struct Point {
    tr_vec2 at;
} Point;

typedef struct Stick {
    int8_t x, y;
} Stick;

static const tr_type UNIT = {1}, POSITION = {2}, VELOCITY = {3}, AVATAR = {4};

static Point random_point(tr_rng *rng, tr_fix most) {
    Point point = {.at.x = tr_rng_fix(rng, -most, most)};
    point.at.y = tr_rng_fix(rng, -most, most);
    return point;
}

static void wander(tr_world *world, void *user) {
    (void)user;
    tr_rng rng = tr_rng_seed(1, tr_now(world));
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{POSITION, TR_WRITE}, {VELOCITY, TR_WRITE}}});
    while (tr_next(&s)) {
        Point *position = s.write[0];
        Point *velocity = s.write[1];
        for (uint32_t i = 0; i < s.count; i++) {
            velocity[i] = tr_rng_below(&rng, TURN_TICKS) ? velocity[i] : random_point(&rng, TR_FIX(0.1));
            position[i].at = tr_vec2_add(position[i].at, velocity[i].at);
        }
    }
}

static void walk(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    const Stick *stick = tr_input(world, tr_owner_of(world, node));
    Point *avatar = value;
    avatar->at = tr_vec2_add(avatar->at, (tr_vec2){stick->x * TR_FIX(0.1), stick->y * TR_FIX(0.1)});
}

static void join(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    tr_create(world, &(tr_node_desc){.type = AVATAR, .key = seat, .owner = seat});
}

static bool quantized;

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){.name = "Unit"});
    static const char *const names[] = {"Position", "Velocity", "Avatar"};
    for (size_t i = 0; i < 3; i++) {
        tr_register(world, &(tr_type_desc){names[i], sizeof(Point), _Alignof(Point), .fields = {TR_FIELD(Point, at)}});
    }
    tr_replicate(world, &(tr_replication_desc){AVATAR, .predict = TR_PREDICT_OWN});
    for (tr_type type = POSITION; quantized && type.number <= VELOCITY.number; type.number++) {
        tr_replicate(world, &(tr_replication_desc){type, .fields = {{"at", .quantum = TR_FIX_ONE / 256}}});
    }
    tr_add_system(world, &(tr_system_desc){.name = "join", .on_join = join, .writes = {AVATAR}});
    tr_add_system(world, &(tr_system_desc){.name = "walk", .type = AVATAR, .update = walk, .reads_input = true});
    tr_add_system(world, &(tr_system_desc){.name = "wander", .run = wander, .writes = {POSITION, VELOCITY}});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size;
    tr_rng rng = tr_rng_seed(0, 0);
    for (uint64_t key = 1; key <= NODES; key++) {
        const tr_id unit = tr_create(world, &(tr_node_desc){.type = UNIT, .key = key});
        ((tr_id *)context)[key * 7919 % NODES] = unit;
        const Point position = random_point(&rng, TR_FIX(500));
        const Point velocity = random_point(&rng, TR_FIX(0.1));
        tr_add_component(world, unit, POSITION, &position);
        tr_add_component(world, unit, VELOCITY, &velocity);
    }
}

/* A list of ids stands for a game's spatial index. Its order scatters a view over the whole world's memory. */
static void view(tr_world *world, tr_seat seat, tr_view *seen, void *context) {
    const tr_id *near = context;
    const uint64_t first = seat * (uint64_t)(NODES / CLIENTS) + tr_now(world) / TICKS_PER_ARRIVAL;
    tr_view_add(seen, tr_find_child(world, tr_scene(world), AVATAR, seat), 1);
    for (uint64_t i = first; i < first + VISIBLE; i++) {
        tr_view_add(seen, near[i % NODES], 1);
    }
}

static tr_id units[NODES];

static const tr_game game = {.name = "crowd",
                             .tick_rate = RATE,
                             .input = {TR_STRUCT(Stick), .fields = {TR_FIELD(Stick, x), TR_FIELD(Stick, y)}},
                             .define = define,
                             .start = start,
                             .context = units,
                             .view = view};

static void push_stick(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)user;
    *(Stick *)input = (Stick){(int8_t)((int)((tick + seat) / 20 % 3) - 1), (int8_t)((int)((tick + seat) / 50 % 3) - 1)};
}

typedef struct hall {
    tr_network *network;
    tr_transport wire; /* the server's, under its secure layer */
    uint64_t wire_bytes;
    tr_secure *layers[1 + CLIENTS];
    tr_server *server;
    tr_client *clients[CLIENTS];
    uint64_t frames;
} hall;

/* The network's functions take their own user pointer, so the counting one finds the hall here. */
static hall the;

static tr_status count_and_send(void *user, tr_connection connection, const void *data, size_t size) {
    the.wire_bytes += size + PACKET_UDP_AND_IP_HEADERS;
    return the.wire.send_unreliable(user, connection, data, size);
}

static tr_transport secured(tr_seat seat, const tr_key *secret) {
    char address[16];
    tr_error error = {0};
    tr_key key = *secret;
    tr_secure_desc desc = {.key = &key, .identity = seat, .per_seat = !seat};
    (void)snprintf(address, sizeof address, "%d", seat);
    bench_require(!tr_network_add(the.network, address, &desc.transport), "cannot add an endpoint");
    bench_require(!seat || !tr_key_for_seat(secret, seat, &key, &error), error.message);
    if (!seat) {
        the.wire = desc.transport;
        desc.transport.send_unreliable = count_and_send;
    }
    the.layers[seat] = tr_secure_create(&desc, &error);
    bench_require(the.layers[seat], error.message);
    return tr_secure_transport(the.layers[seat]);
}

static void open_hall(void) {
    const tr_match_desc match = {.game = &game, .seats = CLIENTS};
    tr_error error = {0};
    tr_key secret;
    the = (hall){.network = tr_network_create(&(tr_network_desc){.conditions.latency_us = 50000}, &error)};
    bench_require(the.network && !tr_key_generate(&secret, &error), error.message);
    /* The budget is out of the way, so that every state has every node. */
    the.server = tr_server_create(
        &(tr_server_desc){match, secured(0, &secret), TICKS, CLIENTS, STATE_RATE, .bytes_per_second = 10000000},
        &error);
    bench_require(the.server, error.message);
    for (tr_seat seat = 1; seat <= (tr_seat)CLIENTS; seat++) {
        the.clients[seat - 1] = tr_client_create(
            &(tr_client_desc){match, TICKS, "0", .transport = secured(seat, &secret), .input = push_stick}, &error);
        bench_require(the.clients[seat - 1], error.message);
    }
}

static void update_server(void *state) {
    (void)state;
    bench_require(!tr_server_update(the.server, tr_network_clock(the.network, NULL)),
                  tr_server_error(the.server)->message);
}

/* Returns the server's microseconds. */
static double play_frame(void) {
    tr_network_advance(the.network, ++the.frames * 1000000000 / RATE - tr_network_clock(the.network, NULL));
    for (size_t i = 0; i < CLIENTS; i++) {
        bench_require(!tr_client_update(the.clients[i], tr_network_clock(the.network, NULL)),
                      tr_client_error(the.clients[i])->message);
    }
    bench_require(the.frames < UINT64_C(2) * TICKS, "the match does not end");
    return bench_time((bench_side){update_server, NULL}, 1);
}

static void close_hall(void) {
    while (!tr_server_finished(the.server)) {
        play_frame();
    }
    for (tr_seat seat = 1; seat <= (tr_seat)CLIENTS; seat++) {
        const tr_view_summary held = tr_client_get_view(the.clients[seat - 1]);
        bench_require(held.nodes == 3 * VISIBLE + 1 && held.checksum == tr_server_get_view(the.server, seat).checksum,
                      "a client has not converged");
        tr_client_destroy(the.clients[seat - 1]);
    }
    tr_server_destroy(the.server);
    for (size_t i = 0; i <= CLIENTS; i++) {
        tr_secure_destroy(the.layers[i]);
    }
    tr_network_destroy(the.network);
}

/* With parameters, the time; else the bytes. */
static bench_result measure(const void *timed) {
    double times[BENCH_BATCHES] = {0};
    open_hall();
    const tr_world *world = tr_server_world(the.server);
    while (tr_now(world) < WARM_TICKS) {
        play_frame();
    }
    the.wire_bytes = 0;
    for (uint32_t frame = 0; frame < BENCH_BATCHES * BATCH_TICKS; frame++) {
        times[frame / BATCH_TICKS] += play_frame() / BATCH_TICKS;
    }
    bench_require(tr_now(world) == TICKS, "the server has not run a tick in each frame");
    const double states = (double)CLIENTS * (TICKS - WARM_TICKS) * STATE_RATE / RATE;
    const double bytes = (double)the.wire_bytes / states / VISIBLE;
    close_hall();
    const double time = bench_median(times);
    return timed ? (bench_result){.baseline = 1e6 / RATE, .treering = time, .value = time * RATE / 1e6}
                 : (bench_result){.value = bytes};
}

static bench_result measure_quantized(const void *unused) {
    quantized = true;
    const bench_result result = measure(unused);
    quantized = false;
    return result;
}

const bench_case served_cases[] = {
    {"state-bytes", 12, measure, NULL, true, "bytes"},
    {"state-bytes-quantized", 5, measure_quantized, NULL, true, "bytes"},
    {"server-tick", 0.25, measure, "timed", true, NULL},
    {0},
};
