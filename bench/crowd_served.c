/* The crowd on a server: its default 5,000 enemies and 64 bots as clients, with the default state rate and budget, over
 * the in-memory network with a round trip of 100 ms. Each client's frame also presents, and reads every drawn position.
 */
#include "bench.h"
#include "crowd/crowd.h"

#include <treering/treering.h>

#include <stdio.h>

enum { CLIENTS = 64, RATE = 60, MOST_DRAWN = 4096 };
enum { WARM_TICKS = 90, BATCH_TICKS = 10, TICKS = WARM_TICKS + BENCH_BATCHES * BATCH_TICKS };

typedef enum figure { BYTES, SERVER_TIME, CLIENT_TIME } figure;

typedef struct served_crowd {
    tr_network *network;
    tr_server *server;
    tr_client *clients[CLIENTS];
    uint64_t frames;
} served_crowd;

static void run_bot(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)tick, (void)user;
    crowd_game.bot(world, seat, 1, &(tr_bot_turn){.input = input}, NULL);
}

static void ignore_change(tr_world *world, const tr_change *change, void *user) {
    (void)world, (void)change, (void)user;
}

static void open_crowd(served_crowd *c) {
    uint8_t setup[CROWD_SETUP_SIZE];
    tr_error error = {0};
    crowd_pack_setup((CrowdSetup){1, CROWD_DEFAULT_ENEMIES, CROWD_SIGHT}, setup);
    *c = (served_crowd){.network = tr_network_create(&(tr_network_desc){.conditions.latency_us = 50000}, &error)};
    tr_server_desc serving = {
        .match = {.game = &crowd_game, .seats = CLIENTS, .setup = setup, .setup_size = sizeof setup},
        .ticks = TICKS,
        .min_clients = CLIENTS};
    bench_require(c->network && !tr_network_add(c->network, "server", &serving.transport), "cannot make the network");
    c->server = tr_server_create(&serving, &error);
    bench_require(c->server, error.message);
    for (int i = 0; i < CLIENTS; i++) {
        char address[16];
        tr_client_desc playing = {.match = serving.match, .ticks = TICKS, .address = "server", .input = run_bot};
        (void)snprintf(address, sizeof address, "%d", i);
        bench_require(!tr_network_add(c->network, address, &playing.transport), "cannot add an endpoint");
        c->clients[i] = tr_client_create(&playing, &error);
        bench_require(c->clients[i], error.message);
        tr_world *world = tr_client_world(c->clients[i]);
        bench_require_ok(world, tr_listen(world, &(tr_listener_desc){.type = ENEMY, .on_change = ignore_change}));
    }
}

static void run_clients(void *state) {
    static Position drawn[MOST_DRAWN];
    static tr_id nodes[MOST_DRAWN];
    const served_crowd *c = state;
    for (int i = 0; i < CLIENTS; i++) {
        tr_world *world = tr_client_world(c->clients[i]);
        bench_require(!tr_client_update(c->clients[i], tr_network_clock(c->network, NULL)),
                      tr_client_error(c->clients[i])->message);
        bench_require_ok(world, tr_present(world));
        bench_require(tr_read_all_drawn(world, POSITION, drawn, NULL, nodes, MOST_DRAWN) <= MOST_DRAWN,
                      "a view is too large");
    }
}

static void run_server(void *state) {
    const served_crowd *c = state;
    bench_require(!tr_server_update(c->server, tr_network_clock(c->network, NULL)),
                  tr_server_error(c->server)->message);
}

/* Returns the microseconds of the server, or of one client. */
static double play_frame(served_crowd *c, figure wanted) {
    bench_require(++c->frames < UINT64_C(2) * TICKS, "the match does not end");
    tr_network_advance(c->network, c->frames * 1000000000 / RATE - tr_network_clock(c->network, NULL));
    const double client = bench_time((bench_side){run_clients, c}, 1) / CLIENTS;
    const double server = bench_time((bench_side){run_server, c}, 1);
    return wanted == CLIENT_TIME ? client : server;
}

static void close_crowd(served_crowd *c) {
    while (!tr_server_finished(c->server)) {
        play_frame(c, BYTES);
    }
    for (int i = 0; i < CLIENTS; i++) {
        const tr_view_summary held = tr_client_get_view(c->clients[i]);
        bench_require(held.nodes > 500 &&
                          held.checksum == tr_server_get_view(c->server, tr_client_seat(c->clients[i])).checksum,
                      "a client has not converged");
        tr_client_destroy(c->clients[i]);
    }
    tr_server_destroy(c->server);
    tr_network_destroy(c->network);
}

static bench_result measure(const void *parameters) {
    const figure wanted = *(const figure *)parameters;
    double times[BENCH_BATCHES] = {0};
    served_crowd c;
    open_crowd(&c);
    while (tr_now(tr_server_world(c.server)) < WARM_TICKS) {
        play_frame(&c, wanted);
    }
    const uint64_t before = tr_server_get_stats(c.server).bytes_sent;
    for (uint32_t frame = 0; frame < BENCH_BATCHES * BATCH_TICKS; frame++) {
        times[frame / BATCH_TICKS] += play_frame(&c, wanted) / BATCH_TICKS;
    }
    const double bytes =
        (double)(tr_server_get_stats(c.server).bytes_sent - before) * RATE / CLIENTS / (TICKS - WARM_TICKS);
    close_crowd(&c);
    const double time = bench_median(times);
    return wanted == BYTES ? (bench_result){.value = bytes}
                           : (bench_result){.baseline = 1e6 / RATE, .treering = time, .value = time * RATE / 1e6};
}

const bench_case crowd_served_cases[] = {
    {"crowd-served-bytes", 100000, measure, &(const figure){BYTES}, true, "bytes/s"},
    {"crowd-served-tick", 1, measure, &(const figure){SERVER_TIME}, true, NULL},
    {"crowd-client-frame", 0.1, measure, &(const figure){CLIENT_TIME}, true, NULL},
    {0},
};
