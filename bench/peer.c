/* What one of two peers sends: 60 ticks a second, a round trip of 200 ms, and inputs of 4 bytes that change in 1 tick
 * of 10. Both ends run in this process, on virtual time. */
#include "pads.h"

#include <stdio.h>

enum { PEERS = 2, RATE = 60, SECONDS = 600, TICKS = SECONDS * RATE, LATENCY_US = 100000, UDP_AND_IP_HEADERS = 28 };

typedef struct Trail {
    uint64_t mix;
} Trail;

static const tr_type TRAIL = {1};

static void mix_inputs(tr_world *world, void *user) {
    (void)user;
    Trail *trail = tr_write(world, tr_scene(world), TRAIL);
    for (tr_seat seat = 1; seat <= (tr_seat)PEERS; seat++) {
        trail->mix = trail->mix * 1000003 + ((const Pad *)tr_input(world, seat))->buttons;
    }
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){TR_STRUCT(Trail), .fields = {TR_FIELD(Trail, mix)}, .handle = TRAIL});
    tr_add_system(world, &(tr_system_desc){.name = "mix", .run = mix_inputs, .reads_input = true, .writes = {TRAIL}});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    tr_add_component(world, tr_scene(world), TRAIL, NULL);
}

static const tr_game game = {.name = "pads",
                             .tick_rate = RATE,
                             .input = {TR_STRUCT(Pad), .fields = {TR_FIELD(Pad, buttons)}},
                             .define = define,
                             .start = start};

typedef struct player {
    tr_peer *peer;
    bench_pad pad;
} player;

static uint64_t last_checksum(const player *p) {
    uint64_t checksum = 0;
    bench_require(!tr_checksum(tr_peer_world(p->peer), TICKS, &checksum), "a peer has not reached the end");
    return checksum;
}

/* Plays the whole match, handshake included, and returns seat 1's statistics. `network` may be NULL. */
static tr_match_stats play(const tr_transport *transports, const char *address, tr_network *network) {
    player players[PEERS];
    tr_error error;
    for (uint32_t i = 0; i < PEERS; i++) {
        players[i] = (player){.pad.rng = tr_rng_seed(1, i)};
        players[i].peer = tr_peer_create(&(tr_peer_desc){.match = {.game = &game, .seats = PEERS},
                                                         .seat = (tr_seat)(i + 1),
                                                         .addresses = {address},
                                                         .transport = transports[i],
                                                         .input = bench_read_pad,
                                                         .user = &players[i].pad,
                                                         .ticks = TICKS},
                                         &error);
        bench_require(players[i].peer != NULL, error.message);
    }
    for (uint64_t frame = 0; !tr_peer_finished(players[0].peer) || !tr_peer_finished(players[1].peer); frame++) {
        const uint64_t now_ns = frame * 1000000000 / RATE;
        bench_require(frame < TICKS + 5 * RATE, "the match does not keep its pace");
        if (network) {
            tr_network_advance(network, now_ns - tr_network_clock(network, NULL));
        }
        for (uint32_t i = 0; i < PEERS; i++) {
            bench_require(!tr_peer_update(players[i].peer, now_ns), tr_peer_error(players[i].peer)->message);
        }
    }
    const tr_match_stats stats = tr_peer_get_stats(players[0].peer);
    bench_require(last_checksum(&players[0]) == last_checksum(&players[1]), "the peers differ");
    bench_require(stats.checksums_compared >= TICKS / 5, "too few checksums were compared");
    tr_peer_destroy(players[0].peer);
    tr_peer_destroy(players[1].peer);
    return stats;
}

static tr_match_stats play_in_memory(void) {
    tr_transport transports[PEERS];
    tr_network *network = tr_network_create(&(tr_network_desc){.conditions.latency_us = LATENCY_US}, NULL);
    bench_require(network && !tr_network_add(network, "first", &transports[0]) &&
                      !tr_network_add(network, "second", &transports[1]),
                  "cannot make a network");
    const tr_match_stats stats = play(transports, "first", network);
    tr_network_destroy(network);
    return stats;
}

/* The same match through encrypted UDP sockets on loopback. Zero in a build without sockets or libsodium. */
static double wire_bytes(void) {
    tr_udp *sockets[PEERS];
    tr_conditioner *lags[PEERS];
    tr_transport transports[PEERS];
    tr_key key;
    tr_error error;
    if (tr_key_generate(&key, &error)) {
        return 0;
    }
    for (uint32_t i = 0; i < PEERS; i++) {
        sockets[i] = tr_udp_create(&(tr_udp_desc){.key = &key}, &error);
        if (!sockets[i] && error.status == TR_ERR_FORMAT) {
            return 0;
        }
        bench_require(sockets[i] != NULL, error.message);
        lags[i] = tr_conditioner_create(
            &(tr_conditioner_desc){.transport = tr_udp_transport(sockets[i]), .conditions.latency_us = LATENCY_US},
            &error);
        bench_require(lags[i] != NULL, error.message);
        transports[i] = tr_conditioner_transport(lags[i]);
    }
    char address[32];
    (void)snprintf(address, sizeof address, "127.0.0.1:%d", tr_udp_port(sockets[0]));
    play(transports, address, NULL);
    const tr_udp_stats stats = tr_udp_get_stats(sockets[0]);
    for (uint32_t i = 0; i < PEERS; i++) {
        tr_conditioner_destroy(lags[i]);
        tr_udp_destroy(sockets[i]);
    }
    return (double)(stats.bytes_sent + UDP_AND_IP_HEADERS * stats.datagrams_sent) / SECONDS;
}

static bench_result measure_bytes(const void *parameters) {
    (void)parameters;
    return (bench_result){.value = (double)play_in_memory().bytes_sent / SECONDS};
}

static bench_result measure_wire_bytes(const void *parameters) {
    (void)parameters;
    const double bytes = wire_bytes();
    return (bench_result){.value = bytes, .skipped = bytes > 0 ? NULL : "this build has no sockets or no libsodium"};
}

static bench_result measure_packets(const void *parameters) {
    (void)parameters;
    return (bench_result){.value = (double)play_in_memory().packets_sent / SECONDS};
}

const bench_case peer_cases[] = {
    {"peer-bytes", 1700, measure_bytes, .at_most = true, .unit = "bytes/s"},
    {"peer-wire-bytes", 4700, measure_wire_bytes, .at_most = true, .unit = "bytes/s"},
    {"peer-packets", 65, measure_packets, .at_most = true, .unit = "packets/s"},
    {0},
};
