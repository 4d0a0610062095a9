/* What peers send each other: large ticks, bad packets and floods. */
#include "support/expect.h"
#include "support/heap.h"
#include "support/peer_match.h"

#include "sim/src/base/hash.h"

#include <string.h>

enum { MS = 1000 };

Test(peer_wire, plays_on_and_takes_a_guest_as_the_tick_passes_2_to_the_16_and_32) {
    const struct {
        tr_tick first;
        uint64_t ticks;
    } cases[] = {{UINT16_MAX - 250, 400}, {UINT32_MAX - 250, 400}, {0, UINT16_MAX + 150}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        peer_match *t = peer_match_open(&(peer_match_desc){.join_log = true,
                                                           .seats = 3,
                                                           .late_seats = 1,
                                                           .first_tick = cases[i].first,
                                                           .ticks = cases[i].ticks,
                                                           .conditions = {.latency_us = 50 * MS, .loss_ppm = 50000}});
        peer_match_play(t, (cases[i].ticks - 300) * 1000 / 60);
        const uint32_t guest = peer_match_add(t, &(peer_match_arrival){.seat = 3});
        peer_match_require_agreement(t);
        cr_assert(t->peers[guest].asked > 0 && peer_match_stats(t, 1).rollbacks > 0);
        cr_assert_eq(peer_match_stats(t, 1).packets_rejected, 0);
        peer_match_close(t);
    }
}

static size_t seal(uint8_t *bytes, size_t size) {
    tr_store_le(bytes + size, XXH3_64bits(bytes, size), 4);
    return size + 4;
}

static bool is_input_of_seat_2(const tr_transport_event *event) {
    return event->kind == TR_TRANSPORT_RECEIVED && (*(const uint8_t *)event->data & 0x8F) == 0x81;
}

/* Sits between seat 1 and its transport, and slips bad packets in ahead of each real one. */
static struct {
    tr_transport real;
    tr_transport_event waiting;
    size_t turn;
    bool running;
    uint64_t slipped;
    tr_rng rng;
    uint8_t bytes[TR_MAX_PACKET + 8];
} noise;

/* Packets with a good seal but no sense, each after its size. */
static const uint8_t senseless[][16] = {
    {1, 0x7F},                                                     /* an unknown kind */
    {3, 1, 2, 0},                                                  /* half a hello */
    {3, 0x81, 0, 0},                                               /* a first tick of 0 */
    {3, 0x91, 1, 1},                                               /* no checksum, though the kind has one */
    {5, 0x81, 1, 1, 16, 7},                                        /* half an input */
    {6, 0x81, 1, 1, 0, 7, 1},                                      /* a run of no ticks */
    {8, 0x81, 1, 1, 0xFC, 0xFF, 0x7F, 7, 1},                       /* a run of half a million ticks */
    {8, 0x81, 1, 0xFE, 0xFF, 0x7F, 16, 7, 1},                      /* acknowledges inputs that were never sent */
    {6, 0x80, 1, 1, 31 << 2, 7, 1},                                /* inputs for the receiver's own seat */
    {6, 0x82, 1, 1, 31 << 2, 7, 1},                                /* for a third machine's */
    {6, 0x8F, 1, 1, 31 << 2, 7, 1},                                /* for a seat that the match lacks */
    {7, 0x81, 1, 1, 0xA0, 0x1F, 7, 1},                             /* for the next 1,000 ticks */
    {8, 0x81, 0xE8, 7, 0xCF, 0x0F, 4, 7, 1},                       /* for tick 1,000 */
    {13, 0x91, 1, 1, 0xCE, 0x0F},                                  /* a checksum of tick 1,000 */
    {9, 0x81, 1, 1, 31 << 2 | 2, 7, 1, 2},                         /* a leave, which no peer sends */
    {8, 0x81, 1, 1, 31 << 2 | 1, 7, 1, 100, 2},                    /* commands whose length lies */
    {7, 6, 3, 0, 0, 0, 0, 100},                                    /* a roster whose address's length lies */
    {7, 7, 1, 0, 3, 1, 100, 4},                                    /* a relay whose length lies */
    {12, 7, 1, 0, 3, 1, 6, 1 << 2 | 2, 7, 1, 1},                   /* a relayed join */
    {9, 7, 1, 0, 3, 1, 3, 31 << 2, 7, 1},                          /* a relay with more ticks than it says */
    {9, 9, 1, 4, 0xFF, 0xFF, 0xFF, 0x7F, 0, 1},                    /* a state far larger than ours */
    {8, 9, 1, 4, 2, 0, 1, 2, 3},                                   /* a fragment larger than its state */
    {6, 9, 1, 4, 9, 5, 1},                                         /* a fragment that continues nothing */
    {11, 0x81, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255}}; /* a number without an end */

/* Every cut of the waiting packet, then random bytes, then the senseless ones. */
static size_t make_bad_packet(size_t turn) {
    if (turn < noise.waiting.size) {
        memcpy(noise.bytes, noise.waiting.data, turn);
        return turn;
    }
    if (turn == noise.waiting.size) {
        for (size_t i = 0; i < sizeof noise.bytes; i++) {
            noise.bytes[i] = (uint8_t)tr_rng_next(&noise.rng);
        }
        return tr_rng_below(&noise.rng, sizeof noise.bytes);
    }
    const uint8_t *row = senseless[turn - noise.waiting.size - 1];
    memcpy(noise.bytes, row + 1, row[0]);
    return seal(noise.bytes, row[0]);
}

static bool poll_with_noise(void *user, uint64_t now_ns, tr_transport_event *event) {
    if (noise.turn == 0 && !noise.real.poll(user, now_ns, &noise.waiting)) {
        return false;
    }
    *event = noise.waiting;
    if (is_input_of_seat_2(event) && noise.running && noise.turn <= event->size + COUNT_OF(senseless)) {
        event->size = make_bad_packet(noise.turn++);
        event->data = noise.bytes;
        noise.slipped++;
    } else {
        noise.turn = 0;
    }
    return true;
}

static void add_noise(tr_peer_desc *desc, void *user) {
    (void)user;
    if (desc->seat == 1) {
        noise.real = desc->transport;
        desc->transport.poll = poll_with_noise;
    }
}

Test(peer_wire, rejects_cut_random_and_senseless_packets_and_plays_exactly_as_without_them) {
    peer_match *clean = peer_match_open(&(peer_match_desc){.seats = 3, .conditions = {.latency_us = 50 * MS}});
    peer_match *noisy =
        peer_match_open(&(peer_match_desc){.seats = 3, .conditions = {.latency_us = 50 * MS}, .tweak = add_noise});
    peer_match_start(noisy);
    noise.running = true;
    peer_match_require_agreement(clean);
    peer_match_require_agreement(noisy);
    cr_assert_gt(noise.slipped, 1000);
    cr_assert_eq(peer_match_stats(noisy, 1).packets_rejected, noise.slipped);
    cr_assert_eq(peer_match_stats(noisy, 1).rollback_ticks, peer_match_stats(clean, 1).rollback_ticks);
    cr_assert_eq(peer_match_stats(noisy, 1).bytes_sent, peer_match_stats(clean, 1).bytes_sent);
    cr_assert_eq(checksum_now(noisy->peers[1].world), checksum_now(clean->peers[1].world));
    peer_match_close(clean);
    peer_match_close(noisy);
}

/* Sits between seat 1 and its transport, and follows each of seat 2's packets with a great many more. */
static struct {
    tr_transport real;
    tr_transport_event last;
    uint32_t due;
    uint64_t sent;
    heap memory;
    uint8_t bytes[TR_MAX_RELIABLE];
} flood;

/* The same packet again, or a valid one of another kind. */
static size_t make_flood_packet(void) {
    /* For a state of 1,000,000 bytes, which is within the limit, and with no purpose that a member has. */
    static const uint8_t fragment[] = {9, 99, 4, 0xC0, 0x84, 0x3D, 0};
    switch (flood.sent++ % 4) {
    case 0:
        memcpy(flood.bytes, fragment, sizeof fragment);
        return seal(flood.bytes, 8000);
    case 1:
        flood.bytes[0] = 8; /* asks for a state */
        return seal(flood.bytes, 1);
    default:
        memcpy(flood.bytes, flood.last.data, flood.last.size);
        return flood.last.size;
    }
}

static bool poll_with_flood(void *user, uint64_t now_ns, tr_transport_event *event) {
    if (flood.due > 0) {
        flood.due--;
        *event = (tr_transport_event){TR_TRANSPORT_RECEIVED, flood.last.connection, flood.bytes, make_flood_packet()};
        return true;
    }
    const bool any = flood.real.poll(user, now_ns, &flood.last);
    flood.due = any && is_input_of_seat_2(&flood.last) ? 2000 : 0;
    *event = flood.last;
    return any;
}

static void measure_seat_1(tr_peer_desc *desc, void *memory) {
    if (desc->seat == 1) {
        desc->allocator = heap_allocator(memory);
        flood.real = desc->transport;
        desc->transport.poll = memory == &flood.memory ? poll_with_flood : desc->transport.poll;
    }
}

Test(peer_wire, a_flood_from_a_player_changes_nothing_draws_no_reply_and_takes_little_memory) {
    heap calm = {0};
    peer_match_desc desc = {.conditions = {.latency_us = 50 * MS}, .tweak = measure_seat_1, .user = &calm};
    peer_match *clean = peer_match_open(&desc);
    desc.user = &flood.memory;
    peer_match *flooded = peer_match_open(&desc);
    peer_match_require_agreement(clean);
    peer_match_require_agreement(flooded);
    cr_assert_gt(flood.sent, 200000);
    cr_assert_lt(flood.memory.peak, calm.peak + 32768);
    cr_assert_eq(peer_match_stats(flooded, 1).bytes_sent, peer_match_stats(clean, 1).bytes_sent);
    cr_assert_eq(checksum_now(flooded->peers[1].world), checksum_now(clean->peers[1].world));
    peer_match_close(clean);
    peer_match_close(flooded);
}

Test(peer_wire, a_flood_of_calls_takes_no_memory_and_does_not_keep_a_player_out) {
    heap memory = {0};
    peer_match *t = peer_match_open(&(peer_match_desc){
        .join_log = true, .seats = 3, .late_seats = 1, .ticks = 600, .tweak = measure_seat_1, .user = &memory});
    tr_transport caller;
    tr_connection connection;
    cr_assert_eq(tr_network_add(t->network, "caller", &caller), TR_OK);
    peer_match_play(t, 3000);
    const size_t before = memory.peak;
    for (int frame = 0; frame < 200; frame++) {
        if (frame == 100) {
            cr_assert_lt(memory.peak, before + 4096);
            peer_match_add(t, &(peer_match_arrival){.seat = 3});
        }
        for (int call = 0; call < 20; call++) {
            require(!caller.connect(caller.user, t->peers[1].address, &connection), "cannot call");
        }
        peer_match_play(t, 17);
    }
    peer_match_require_agreement(t);
    cr_assert(t->peers[4].asked > 0 && peer_match_stats(t, 1).waits == 0);
    peer_match_close(t);
}

static tr_status (*real_send)(void *user, tr_connection connection, const void *data, size_t size);

static tr_status send_as_a_running_member(void *user, tr_connection connection, const void *data, size_t size) {
    uint8_t bytes[TR_MAX_RELIABLE];
    memcpy(bytes, data, size);
    bytes[1] |= bytes[0] == 6 ? 3 : 0;
    return real_send(user, connection, bytes, seal(bytes, size - 4));
}

static void let_spectators_pose(tr_peer_desc *desc, void *user) {
    (void)user;
    real_send = desc->transport.send_reliable;
    desc->transport.send_reliable = desc->seat ? real_send : send_as_a_running_member;
}

Test(peer_wire, a_spectator_that_poses_as_a_player_cannot_keep_the_match_from_starting) {
    peer_match *t = peer_match_open(&(peer_match_desc){.tweak = let_spectators_pose});
    t->peers[2].paused = true;
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){.knows = 1});
    peer_match_play(t, 500);
    cr_assert_eq(peer_match_stats(t, 1).packets_rejected, 1);
    peer_match_leave(t, spectator);
    t->peers[2].paused = false;
    peer_match_require_agreement(t);
    peer_match_close(t);
}

/* Sits between a machine and its transport, and now and then changes a byte of a packet and seals it again. */
static struct {
    bool (*real_poll)(void *user, uint64_t now_ns, tr_transport_event *event);
    tr_rng rng;
    uint64_t changed;
    uint8_t bytes[TR_MAX_RELIABLE];
} mutation;

/* The rarer kinds are changed more often: fragments of a state, then rosters and relays. */
static uint32_t odds_against(uint8_t kind) {
    if (kind == 9) {
        return 3;
    }
    return kind == 6 || kind == 7 ? 12 : 60;
}

static bool poll_with_mutations(void *user, uint64_t now_ns, tr_transport_event *event) {
    const bool any = mutation.real_poll(user, now_ns, event);
    if (any && event->kind == TR_TRANSPORT_RECEIVED &&
        tr_rng_below(&mutation.rng, odds_against(*(const uint8_t *)event->data)) == 0) {
        memcpy(mutation.bytes, event->data, event->size);
        mutation.bytes[tr_rng_below(&mutation.rng, (uint32_t)event->size - 4)] ^=
            (uint8_t)(1U << tr_rng_below(&mutation.rng, 8));
        event->data = mutation.bytes;
        seal(mutation.bytes, event->size - 4);
        mutation.changed++;
    }
    return any;
}

static void add_mutations(tr_peer_desc *desc, void *memory) {
    mutation.real_poll = desc->transport.poll;
    desc->transport.poll = poll_with_mutations;
    desc->allocator = heap_allocator(memory);
}

/* Lies with a good seal can spoil a match. The fixture and the sanitizers watch that they do no more than that. */
Test(peer_wire, well_sealed_lies_never_fail_an_update_or_take_much_memory) {
    for (uint64_t seed = 0; seed < seed_count(40); seed++) {
        heap memory = {0};
        mutation.rng = tr_rng_seed(seed, 0);
        peer_match *t = peer_match_open(&(peer_match_desc){.join_log = true,
                                                           .seats = 4,
                                                           .late_seats = 1,
                                                           .ticks = 600,
                                                           .seed = seed,
                                                           .window = 8,
                                                           .conditions = {.latency_us = 20 * MS},
                                                           .tweak = add_mutations,
                                                           .user = &memory});
        peer_match_add(t, &(peer_match_arrival){0});
        peer_match_play(t, 500);
        peer_match_add(t, &(peer_match_arrival){.seat = 4});
        peer_match_play(t, 1500);
        peer_match_leave(t, 2);
        peer_match_add(t, &(peer_match_arrival){.seat = 2, .rejoin = true});
        peer_match_play(t, 8000);
        peer_match_close(t);
        require(memory.peak < 16 << 20 && memory.bytes == 0, "seed %d took %zu bytes", (int)seed, memory.peak);
    }
    cr_assert_gt(mutation.changed, 0);
}
