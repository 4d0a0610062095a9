/* A frame of a relay's player in the crowd: 64 players and 5,000 enemies, with a round trip of 200 ms. The bots turn
 * about twice in each tick between them, so nearly every frame has a rollback. Four machines have 16 seats each. */
#include "bench.h"

#include "crowd/crowd.h"

#include <treering/treering.h>

enum { SEATS = 64, MACHINES = SEATS / TR_MAX_PEERS, RATE = 60, LATENCY_US = 100000, WARM_TICKS = 90, BATCH_TICKS = 10 };
enum { MEASURED_TICKS = BENCH_BATCHES * BATCH_TICKS, TICKS = WARM_TICKS + MEASURED_TICKS + RATE / 2 };

typedef struct crowd_match {
    tr_network *network;
    tr_server *relay;
    tr_peer *peers[MACHINES];
    uint32_t updating; /* an index of those */
    uint64_t frames;
} crowd_match;

static void run_bot(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)tick, (void)user;
    crowd_game.bot(world, seat, 1, &(tr_bot_turn){.input = input}, NULL);
}

static void open_match(crowd_match *m, uint32_t window) {
    uint8_t setup[CROWD_SETUP_SIZE];
    crowd_pack_setup((CrowdSetup){1, CROWD_DEFAULT_ENEMIES, CROWD_SIGHT}, setup);
    const tr_match_desc match = {.game = &crowd_game, .seats = SEATS, .setup = setup, .setup_size = sizeof setup};
    tr_server_desc relay = {.match = match, .ticks = TICKS, .min_clients = SEATS, .relay = true};
    tr_error error;
    m->network = tr_network_create(&(tr_network_desc){.conditions.latency_us = LATENCY_US}, NULL);
    bench_require(m->network && !tr_network_add(m->network, "relay", &relay.transport), "cannot make a network");
    m->relay = tr_server_create(&relay, &error);
    bench_require(m->relay != NULL, error.message);
    for (uint32_t i = 0; i < MACHINES; i++) {
        tr_peer_desc desc = {.match = match,
                             .seat = (tr_seat)(i * TR_MAX_PEERS + 1),
                             .input = run_bot,
                             .window = window,
                             .ticks = TICKS,
                             .seat_count = TR_MAX_PEERS,
                             .relay = "relay"};
        bench_require(!tr_network_add(m->network, (const char[]){(char)('a' + i), 0}, &desc.transport),
                      "cannot add an endpoint");
        m->peers[i] = tr_peer_create(&desc, &error);
        bench_require(m->peers[i] != NULL, error.message);
    }
}

static void update_peer(void *state) {
    const crowd_match *m = state;
    tr_peer *peer = m->peers[m->updating];
    bench_require(!tr_peer_update(peer, tr_network_clock(m->network, NULL)), tr_peer_error(peer)->message);
}

/* Returns a machine's mean microseconds. */
static double play_frame(crowd_match *m) {
    bench_require(++m->frames < UINT64_C(2) * TICKS, "the match does not end");
    tr_network_advance(m->network, m->frames * 1000000000 / RATE - tr_network_clock(m->network, NULL));
    bench_require(!tr_server_update(m->relay, tr_network_clock(m->network, NULL)), tr_server_error(m->relay)->message);
    double time = 0;
    for (m->updating = 0; m->updating < MACHINES; m->updating++) {
        time += bench_time((bench_side){update_peer, m}, 1) / MACHINES;
    }
    return time;
}

static bench_result measure(const void *window) {
    crowd_match m = {0};
    double times[BENCH_BATCHES] = {0};
    open_match(&m, *(const uint32_t *)window);
    while (tr_now(tr_server_world(m.relay)) < WARM_TICKS) {
        play_frame(&m);
    }
    for (uint32_t frame = 0; frame < MEASURED_TICKS; frame++) {
        times[frame / BATCH_TICKS] += play_frame(&m) / BATCH_TICKS;
    }
    while (!tr_server_finished(m.relay)) {
        play_frame(&m);
    }
    for (uint32_t i = 0; i < MACHINES; i++) {
        const tr_match_stats stats = tr_peer_get_stats(m.peers[i]);
        bench_require(tr_peer_get_result(m.peers[i]).checksum == tr_server_get_result(m.relay).checksum,
                      "a player has another result");
        bench_require(stats.waits == 0 && stats.late_inputs == 0 && stats.rollbacks > TICKS / 2,
                      "a player has waited, been late, or had few corrections");
        tr_peer_destroy(m.peers[i]);
    }
    tr_server_destroy(m.relay);
    tr_network_destroy(m.network);
    const double time = bench_median(times);
    return (bench_result){.baseline = 1e6 / RATE, .treering = time, .value = time * RATE / 1e6};
}

const bench_case relay_crowd_cases[] = {
    {"relay-crowd", 1, measure, &(const uint32_t){32}, true, NULL},
    {"relay-crowd-window-6", 0.5, measure, &(const uint32_t){6}, true, NULL},
    {0},
};
