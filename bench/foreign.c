/* A physics library as foreign state: 5,000 crates in Jolt. The other player's input changes in every tick and arrives
 * 8 ticks late, so every frame rolls back. Our side is a peer, and its frame is a whole tr_peer_update. */
#include "bench.h"

#ifdef BENCH_JOLT
#include "jolt/physics.h"

#include <treering/treering.h>

#include <stdlib.h>
#include <string.h>

#ifdef BENCH_XXH3_DISPATCH
#include <xxh_x86dispatch.h>
#else
#include <xxhash.h>
#endif

enum { BODIES = 5000, PER_ROW = 71, SPACING = 3, DEPTH = 8, FRAME_NS = 16666667, LATENCY_US = 125000 };
enum { IDLE_TICKS = 1200 /* without physics, in which the peers' clocks settle */ };
enum { CHECKSUM_INTERVAL = 4 /* ticks, as among peers */, SAVE_CAPACITY = 8 << 20 };

typedef struct workload {
    uint32_t kicks; /* in each tick */
    uint32_t warm_ticks, frames_per_batch;
    uint32_t least_awake, most_awake;
} workload;

static const tr_type PHYSICS = {1};

typedef struct Push {
    int8_t x;
} Push;

/* What the other player gives. Ours stands still. */
static Push push_in(tr_tick tick) {
    return (Push){(int8_t)(tick ? (int32_t)(tick % 7) - 3 : 0)};
}

static Physics *create_physics(void) {
    return physics_create(BODIES, (PER_ROW + 2) * SPACING);
}

/* Lets the crates come to rest, so that only the kicks keep them awake. */
static void fill(Physics *physics) {
    StepEvents events;
    for (int32_t i = 0; i < BODIES; i++) {
        const int32_t x = (i % PER_ROW - PER_ROW / 2) * SPACING;
        const int32_t z = (i / PER_ROW - PER_ROW / 2) * SPACING;
        physics_add(physics, BODY_CRATE, (Vector){(float)x, 0.5F, (float)z}, (Vector){0});
    }
    while (physics_awake_count(physics) > 0) {
        bench_require(physics_step(physics, &events), "Jolt has no room for more contacts");
    }
}

/* The whole logic of both sides. */
static void advance(Physics *physics, const workload *load, tr_tick tick, Push push) {
    StepEvents events;
    for (uint32_t i = 0; i < load->kicks; i++) {
        const Body crate = {(uint32_t)((tick * load->kicks + i) * 37 % BODIES) + 1};
        physics_kick(physics, crate, (Vector){(float)push.x / 16, 1.5F, 0});
    }
    bench_require(physics_step(physics, &events), "Jolt has no room for more contacts");
}

/* The baseline keeps one save, of the confirmed tick, and hashes it as often as peers compare checksums. */
typedef struct by_hand {
    const workload *load;
    Physics *physics;
    uint8_t *saved;
    size_t size;
    tr_tick confirmed, now;
    tr_tick known, due; /* how far the inputs and the clock have come */
    uint64_t checksum;
} by_hand;

static void save_by_hand(by_hand *hand) {
    hand->size = physics_save(hand->physics, hand->saved, SAVE_CAPACITY);
    bench_require(hand->size <= SAVE_CAPACITY, "the baseline has no room for a save");
}

static void frame_by_hand(void *state) {
    by_hand *hand = state;
    if (hand->known > hand->confirmed) {
        bench_require(physics_load(hand->physics, hand->saved, hand->size), "Jolt refuses its own save");
        for (hand->now = hand->confirmed; hand->now < hand->known;) {
            hand->now++;
            advance(hand->physics, hand->load, hand->now, push_in(hand->now));
        }
        save_by_hand(hand);
        if (hand->known / CHECKSUM_INTERVAL != hand->confirmed / CHECKSUM_INTERVAL) {
            hand->checksum = XXH3_64bits(hand->saved, hand->size);
        }
        hand->confirmed = hand->known;
    }
    while (hand->now < hand->due) {
        advance(hand->physics, hand->load, ++hand->now, push_in(hand->confirmed));
    }
}

static void step(tr_world *world, void *load) {
    if (tr_now(world) <= IDLE_TICKS) {
        return;
    }
    Physics *physics = tr_foreign_write(world, PHYSICS);
    bench_require(physics != NULL, "out of memory");
    advance(physics, load, tr_now(world), *(const Push *)tr_input(world, 2));
}

static void define(tr_world *world, void *load) {
    Physics *physics = create_physics();
    fill(physics);
    tr_register_foreign(
        world, &(tr_foreign_desc){"Physics", PHYSICS, physics, physics_save, physics_load, .release = physics_destroy});
    tr_add_system(world, &(tr_system_desc){"step", step, load, .reads_input = true, .writes = {PHYSICS}});
}

static void give_input(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)user;
    *(Push *)input = push_in(seat == 2 ? tick : 0);
}

typedef struct race {
    tr_network *network;
    tr_peer *ours, *other;
    by_hand hand;
} race;

static tr_peer *add_peer(tr_network *network, const tr_game *game, tr_seat seat) {
    tr_peer_desc desc = {
        .match = {.game = game, .seats = 2}, .seat = seat, .addresses = {"ours", "other"}, .input = give_input};
    tr_error error = {0};
    bench_require(!tr_network_add(network, desc.addresses[seat - 1], &desc.transport), "out of memory");
    tr_peer *peer = tr_peer_create(&desc, &error);
    bench_require(peer != NULL, error.message);
    return peer;
}

static void update(const race *r, tr_peer *peer) {
    bench_require(!tr_peer_update(peer, tr_network_clock(r->network, NULL)), tr_peer_error(peer)->message);
    for (tr_match_event event; tr_peer_poll(peer, &event);) {
        bench_require(event.kind == TR_MATCH_STARTED, event.message);
    }
}

static void frame_of_peer(void *state) {
    const race *r = state;
    update(r, r->ours);
}

/* Adds each side's time for one frame. The baseline gets the inputs and ticks that the peer got in the same frame. */
static void play_frame(race *r, double *baseline, double *treering) {
    tr_network_advance(r->network, FRAME_NS);
    update(r, r->other);
    *treering += bench_time((bench_side){frame_of_peer, r}, 1);
    r->hand.known = tr_final_tick(tr_peer_world(r->ours));
    r->hand.due = tr_now(tr_peer_world(r->ours));
    *baseline += bench_time((bench_side){frame_by_hand, &r->hand}, 1);
}

static void settle(race *r) {
    while (tr_final_tick(tr_peer_world(r->ours)) < IDLE_TICKS) {
        tr_network_advance(r->network, FRAME_NS);
        update(r, r->other);
        update(r, r->ours);
    }
    r->hand.confirmed = r->hand.now = IDLE_TICKS;
}

static void verify(race *r, tr_match_stats before, uint32_t frames) {
    const tr_match_stats after = tr_peer_get_stats(r->ours);
    const uint64_t rerun = after.rollback_ticks - before.rollback_ticks;
    bench_require(rerun >= (uint64_t)(DEPTH - 1) * frames && rerun <= (uint64_t)(DEPTH + 1) * frames,
                  "the frames did not roll back about 8 ticks each");
    const Physics *ours = tr_foreign_read(tr_peer_world(r->ours), PHYSICS);
    const uint32_t awake = physics_awake_count(ours);
    bench_require(awake >= r->hand.load->least_awake && awake <= r->hand.load->most_awake,
                  "the wrong share of crates is awake");
    uint8_t *bytes = bench_allocate(SAVE_CAPACITY);
    save_by_hand(&r->hand);
    bench_require(physics_save(ours, bytes, SAVE_CAPACITY) == r->hand.size &&
                      memcmp(bytes, r->hand.saved, r->hand.size) == 0,
                  "the two sides of the physics ended with other values");
    free(bytes);
}

static bench_result measure(const void *parameters) {
    workload load = *(const workload *)parameters;
    const tr_game game = {"physics", .input = {TR_STRUCT(Push), .fields = {TR_FIELD(Push, x)}}, .define = define,
                          .context = &load};
    race r = {tr_network_create(&(tr_network_desc){.conditions = {.latency_us = LATENCY_US}}, NULL),
              .hand = {.load = &load, .physics = create_physics(), .saved = bench_allocate(SAVE_CAPACITY)}};
    bench_require(r.network != NULL, "out of memory");
    r.ours = add_peer(r.network, &game, 1);
    r.other = add_peer(r.network, &game, 2);
    fill(r.hand.physics);
    save_by_hand(&r.hand);
    settle(&r);
    for (double unused = 0; r.hand.confirmed < IDLE_TICKS + load.warm_ticks;) {
        play_frame(&r, &unused, &unused);
    }
    const tr_match_stats before = tr_peer_get_stats(r.ours);
    double times[2][BENCH_BATCHES] = {{0}};
    for (uint32_t frame = 0; frame < BENCH_BATCHES * load.frames_per_batch; frame++) {
        const uint32_t batch = frame / load.frames_per_batch;
        play_frame(&r, &times[0][batch], &times[1][batch]);
    }
    verify(&r, before, BENCH_BATCHES * load.frames_per_batch);
    tr_peer_destroy(r.ours);
    tr_peer_destroy(r.other);
    tr_network_destroy(r.network);
    physics_destroy(r.hand.physics);
    free(r.hand.saved);
    bench_result result = {.baseline = bench_median(times[0]) / load.frames_per_batch,
                           .treering = bench_median(times[1]) / load.frames_per_batch};
    result.value = result.treering / result.baseline;
    return result;
}

#define WORKLOAD(...) (&(const workload){__VA_ARGS__})
#else
static bench_result measure(const void *parameters) {
    (void)parameters;
    return (bench_result){.skipped = "Jolt was not found; it needs micromamba, and a processor with AVX2"};
}

#define WORKLOAD(...) NULL
#endif

const bench_case foreign_cases[] = {
    {"foreign-sleeping", 1.5, measure, WORKLOAD(1, 60, 32, BODIES / 200, BODIES / 50), .at_most = true},
    {"foreign-awake", 1.2, measure, WORKLOAD(200, 20, 4, BODIES, BODIES), .at_most = true},
    {0},
};
