/* A relay and its players on encrypted UDP sockets, all in this process and on virtual time: 60 ticks a second, a round
 * trip of 200 ms, and inputs of 4 bytes that change in 1 tick of 10. The game does nothing with them. */
#include "pads.h"

#include <stdio.h>

enum { RATE = 60, LATENCY_US = 100000, UDP_AND_IP_HEADERS = 28, WARM_TICKS = 120, BATCH_TICKS = 60 };
enum { MEASURED_TICKS = BENCH_BATCHES * BATCH_TICKS, TICKS = WARM_TICKS + MEASURED_TICKS + RATE };

static void define(tr_world *world, void *context) {
    (void)world, (void)context;
}

static const tr_game game = {.name = "empty",
                             .tick_rate = RATE,
                             .input = {TR_STRUCT(Pad), .fields = {TR_FIELD(Pad, buttons)}},
                             .define = define};

/* Index 0 is the relay's. */
typedef struct relay_bench {
    tr_seat seats;
    tr_udp *sockets[1 + TR_MAX_RELAY_SEATS];
    tr_conditioner *lags[1 + TR_MAX_RELAY_SEATS];
    tr_peer *peers[1 + TR_MAX_RELAY_SEATS];
    bench_pad pads[1 + TR_MAX_RELAY_SEATS];
    tr_server *server;
    uint64_t frames;
} relay_bench;

/* False in a build without UDP. */
static bool open_socket(relay_bench *b, tr_seat seat, const tr_key *secret, tr_transport *transport) {
    tr_error error = {0};
    tr_key key = *secret;
    bench_require(!seat || !tr_key_for_seat(secret, seat, &key, &error), error.message);
    b->sockets[seat] = tr_udp_create(
        &(tr_udp_desc){.max_connections = seat ? 1 : b->seats, .key = &key, .identity = seat, .per_seat = !seat},
        &error);
    if (!b->sockets[seat]) {
        bench_require(error.status == TR_ERR_FORMAT, error.message);
        return false;
    }
    b->lags[seat] = tr_conditioner_create(
        &(tr_conditioner_desc){.transport = tr_udp_transport(b->sockets[seat]), .conditions.latency_us = LATENCY_US},
        &error);
    bench_require(b->lags[seat] != NULL, error.message);
    *transport = tr_conditioner_transport(b->lags[seat]);
    return true;
}

static bool open_match(relay_bench *b) {
    const tr_match_desc match = {.game = &game, .seats = b->seats};
    tr_server_desc relay = {.match = match, .ticks = TICKS, .min_clients = b->seats, .relay = true};
    tr_key secret;
    tr_error error = {0};
    if (tr_key_generate(&secret, NULL) || !open_socket(b, 0, &secret, &relay.transport)) {
        return false;
    }
    b->server = tr_server_create(&relay, &error);
    bench_require(b->server != NULL, error.message);
    char address[32];
    (void)snprintf(address, sizeof address, "127.0.0.1:%d", tr_udp_port(b->sockets[0]));
    for (tr_seat seat = 1; seat <= b->seats; seat++) {
        b->pads[seat].rng = tr_rng_seed(1, seat);
        tr_peer_desc player = {.match = match,
                               .seat = seat,
                               .input = bench_read_pad,
                               .user = &b->pads[seat],
                               .ticks = TICKS,
                               .relay = address};
        open_socket(b, seat, &secret, &player.transport);
        b->peers[seat] = tr_peer_create(&player, &error);
        bench_require(b->peers[seat] != NULL, error.message);
    }
    return true;
}

static uint64_t now_ns(const relay_bench *b) {
    return b->frames * 1000000000 / RATE;
}

static void update_relay(void *state) {
    const relay_bench *b = state;
    bench_require(!tr_server_update(b->server, now_ns(b)), tr_server_error(b->server)->message);
}

/* Returns the relay's microseconds, which include its system calls. */
static double play_frame(relay_bench *b) {
    bench_require(++b->frames < UINT64_C(20) * TICKS, "the match does not end");
    for (tr_seat seat = 1; seat <= b->seats; seat++) {
        bench_require(!tr_peer_update(b->peers[seat], now_ns(b)), tr_peer_error(b->peers[seat])->message);
    }
    return bench_time((bench_side){update_relay, b}, 1);
}

static void close_match(relay_bench *b) {
    while (!tr_server_finished(b->server)) {
        play_frame(b);
    }
    for (tr_seat seat = 1; seat <= b->seats; seat++) {
        const tr_match_result result = tr_peer_get_result(b->peers[seat]);
        const tr_match_stats stats = tr_peer_get_stats(b->peers[seat]);
        bench_require(result.state == TR_RESULT_CONFIRMED &&
                          result.checksum == tr_server_get_result(b->server).checksum,
                      "a player has another result");
        bench_require(stats.waits == 0 && stats.rollbacks > MEASURED_TICKS * 9 / 10,
                      "a player has waited, or has not had the others' inputs");
    }
    tr_server_destroy(b->server);
    for (tr_seat seat = 0; seat <= b->seats; seat++) {
        tr_peer_destroy(b->peers[seat]);
        tr_conditioner_destroy(b->lags[seat]);
    }
    /* A socket that closes waits for its last messages to be acknowledged, so all get to exchange those first. */
    for (uint32_t turn = 0; turn < 4 * (b->seats + 1U); turn++) {
        const tr_transport transport = tr_udp_transport(b->sockets[turn % (b->seats + 1U)]);
        for (tr_transport_event event; transport.poll(transport.user, now_ns(b), &event);) {
        }
    }
    for (tr_seat seat = 0; seat <= b->seats; seat++) {
        tr_udp_destroy(b->sockets[seat]);
    }
}

/* What the relay has sent, which is the same to every player. */
static double wire_bytes(const relay_bench *b) {
    const tr_udp_stats stats = tr_udp_get_stats(b->sockets[0]);
    return (double)(stats.bytes_sent + UDP_AND_IP_HEADERS * stats.datagrams_sent);
}

/* With parameters, the time; else the bytes. */
static bench_result measure(const void *timed) {
    static relay_bench b;
    b = (relay_bench){.seats = timed ? TR_MAX_RELAY_SEATS : 64};
    if (!open_match(&b)) {
        return (bench_result){.skipped = "this build has no encrypted UDP"};
    }
    const tr_world *world = tr_server_world(b.server);
    while (tr_now(world) < WARM_TICKS) {
        play_frame(&b);
    }
    double times[BENCH_BATCHES] = {0};
    const double before = wire_bytes(&b);
    const uint64_t late = tr_server_get_stats(b.server).late_inputs;
    for (uint32_t frame = 0; frame < MEASURED_TICKS; frame++) {
        times[frame / BATCH_TICKS] += play_frame(&b) / BATCH_TICKS;
    }
    bench_require(tr_now(world) == WARM_TICKS + MEASURED_TICKS && tr_server_get_stats(b.server).late_inputs == late,
                  "the relay has not run a tick in each frame, with every input");
    const double bytes = (wire_bytes(&b) - before) / b.seats * RATE / MEASURED_TICKS;
    close_match(&b);
    const double time = bench_median(times);
    return timed ? (bench_result){.baseline = 1e6 / RATE, .treering = time, .value = time * RATE / 1e6}
                 : (bench_result){.value = bytes};
}

const bench_case relay_cases[] = {
    {"relay-bytes", 12000, measure, NULL, true, "bytes/s"},
    {"relay-tick", 0.25, measure, "timed", true, NULL},
    {0},
};
