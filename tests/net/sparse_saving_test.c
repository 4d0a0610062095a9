/* Peers skip the saves of foreign state that a rollback would waste. Whatever they report of any tick in the window
 * must be what a world gives that runs the same inputs and saves every tick. */
#include "model/entity_game.h"
#include "sim/src/logic/commands.h"
#include "sim/src/logic/logic.h"
#include "support/expect.h"
#include "support/heap.h"
#include "support/memfile.h"
#include "support/peer_match.h"
#include "support/sandbox.h"

#include <stdlib.h>
#include <string.h>

static const tr_type SUM = {1}, BANG = {5}, NUDGE = {6};
/* Input reaches Fast in every tick and Rare in a few. Apart is written in every tick, but input never reaches it. */
static const tr_type LIBRARIES[] = {{2}, {3}, {4}};
enum { FAST, RARE, APART, WORDS = 300, SWELL = 0xFD, POISON = 0xFE, FRAME_MS = 17 };

typedef struct library {
    uint32_t saves, hashes, loads, steps;
    uint64_t count, words[WORDS]; /* the state */
} library;

typedef struct Pad {
    uint8_t buttons;
} Pad;

static size_t size_of(const library *l) {
    return (1 + l->count) * sizeof(uint64_t);
}

static uint64_t digest(const library *l) {
    uint64_t hash = l->count;
    for (uint64_t i = 0; i < l->count; i++) {
        hash = hash * 1000003 + l->words[i];
    }
    return hash;
}

static uint64_t hash(const void *state) {
    ((library *)state)->hashes++;
    return digest(state);
}

static size_t save(const void *state, void *bytes, size_t capacity) {
    library *l = (library *)state;
    l->saves++;
    memcpy(bytes, (uint8_t *)l + offsetof(library, count), size_of(l) <= capacity ? size_of(l) : 0);
    return size_of(l);
}

static bool load(void *state, const void *bytes, size_t size) {
    library *l = state;
    l->loads++;
    memcpy((uint8_t *)l + offsetof(library, count), bytes, size);
    require(size == size_of(l), "these bytes were never saved");
    return true;
}

static const library *library_of(tr_world *world, int which) {
    return tr_foreign_read(world, LIBRARIES[which]);
}

/* The state grows with the clock, so that saves keep needing memory. */
static uint64_t stir(tr_world *world, int which, uint64_t with) {
    library *l = tr_foreign_write(world, LIBRARIES[which]);
    if (!l) {
        return 0;
    }
    const uint64_t mixed = (digest(l) + with) * UINT64_C(0x9E3779B97F4A7C15) >> 8;
    const uint64_t count = 1 + (mixed % 40 + tr_now(world) * 4) % WORDS;
    while (l->count < count) {
        l->words[l->count++] = mixed;
    }
    l->count = count;
    l->words[mixed % count] += mixed + 1;
    l->steps++;
    return mixed;
}

static uint8_t buttons(tr_world *world, tr_seat seat) {
    return ((const Pad *)tr_input(world, seat))->buttons;
}

/* `user` is the world, as a game that keeps it in a global would have it. */
static void run_fast(tr_world *given, void *user) {
    (void)given;
    tr_world *world = user;
    for (tr_seat seat = 1; seat <= tr_seat_count(world); seat++) {
        const uint64_t mixed = stir(world, FAST, buttons(world, seat));
        Number *sum = tr_write(world, tr_scene(world), SUM);
        if (sum) {
            sum->n = (int32_t)((sum->n + mixed) % 100000);
            tr_emit(world, &(tr_effect_desc){BANG, .payload = sum});
        }
        if (buttons(world, seat) == POISON) {
            tr_fail(world, "poisoned");
        }
    }
}

static void run_rare(tr_world *world, void *user) {
    (void)user;
    if (buttons(world, 2) % 5 == 1) {
        stir(world, RARE, 1);
    }
}

/* A wrong guess of this command alone leaves Fast at the present. A negative one fails before anything is written. */
static void on_nudge(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)user;
    if (((const Number *)payload)->n < 0) {
        tr_fail(world, "negative");
    } else {
        stir(world, RARE, seat);
    }
}

static void run_apart(tr_world *world, void *user) {
    (void)user;
    stir(world, APART, 0);
}

static void define(tr_world *world, void *context) {
    (void)context;
    static const char *const names[] = {"Fast", "Rare", "Apart"};
    register_number(world, &(tr_type_desc){"Sum", .handle = SUM});
    for (int i = FAST; i <= APART; i++) {
        tr_register_foreign(world, &(tr_foreign_desc){names[i], LIBRARIES[i], calloc(1, sizeof(library)), save, load,
                                                      hash, .release = free});
    }
    register_number(world, &(tr_type_desc){"Bang", .handle = BANG, .category = TR_EFFECT});
    register_number(world, &(tr_type_desc){"Nudge", .handle = NUDGE, .category = TR_COMMAND});
    tr_add_component(world, tr_scene(world), SUM, NULL);
    tr_add_system(world,
                  &(tr_system_desc){"nudge", .type = NUDGE, .on_command = on_nudge, .writes = {LIBRARIES[RARE]}});
    tr_add_system(world, &(tr_system_desc){"apart", run_apart, .writes = {LIBRARIES[APART]}});
    tr_add_system(world,
                  &(tr_system_desc){"fast", run_fast, world, .reads_input = true, .writes = {LIBRARIES[FAST], SUM}});
    tr_add_system(world, &(tr_system_desc){"rare", run_rare, .reads_input = true, .writes = {LIBRARIES[RARE]}});
}

static const tr_game game = {"libraries", .input = {TR_STRUCT(Pad), .fields = {TR_FIELD(Pad, buttons)}},
                             .define = define};

typedef struct habit {
    uint64_t seed;
    uint32_t hold;        /* ticks between changes of input */
    uint32_t lull_odds;   /* one stretch of 12 ticks in so many has no change */
    uint32_t poison_odds; /* one input in so many fails its step */
    heap *memory;         /* of peer 1 */
    bool swells;
} habit;

static void press(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world;
    const habit *h = user;
    tr_rng stretch = tr_rng_seed(h->seed, tick / 12);
    tr_rng own = tr_rng_seed(h->seed + seat, tick);
    const tr_tick changed = h->lull_odds && tr_rng_below(&stretch, h->lull_odds) == 0 ? tick / 12 * 12 : tick / h->hold;
    const bool poisoned = h->poison_odds && tr_rng_below(&own, h->poison_odds) == 0;
    ((Pad *)input)->buttons = poisoned ? POISON : (uint8_t)((changed * 7 + seat) % 200);
    if (h->swells) {
        ((Pad *)input)->buttons = SWELL;
    }
}

static void use_heap(tr_peer_desc *desc, void *user) {
    const habit *h = user;
    desc->allocator = h->memory && desc->seat == 1 ? heap_allocator(h->memory) : desc->allocator;
}

static peer_match *open_match(peer_match_desc desc, habit *h) {
    desc.game = desc.game ? desc.game : &game;
    desc.conditions.latency_us = desc.conditions.latency_us ? desc.conditions.latency_us : 100000;
    desc.seed = h->seed;
    desc.input = press;
    desc.tweak = use_heap;
    desc.user = h;
    return peer_match_open(&desc);
}

/* A world that the test steps through the same ticks as a peer's. */
typedef struct oracle {
    tr_world *world, *watched;
    tr_tick settled; /* its ticks up to here were final */
    tr_rng rng;
    uint32_t recomputed;
    heap *memory;
} oracle;

static oracle oracle_of(const peer_match *match, uint32_t peer) {
    oracle o = {tr_game_start(&match->match, 256, NULL, NULL), match->peers[peer].world,
                .rng = tr_rng_seed(match->desc.seed, peer)};
    require(o.world, "the game does not start");
    return o;
}

static void follow(oracle *o) {
    require_ok(o->world, tr_rewind(o->world, o->settled));
    while (tr_now(o->world) < tr_now(o->watched)) {
        const tr_tick_record *next = tr_tick_record_at(o->watched, tr_now(o->world) + 1);
        require(tr_bytes_append(&o->world->logic->submitted, &o->world->allocator, next->commands.items,
                                next->commands.count),
                "no memory");
        require_ok(o->world, tr_step(o->world, next->inputs));
    }
    o->settled = tr_final_tick(o->watched);
}

/* Whether the call ran out of memory, as it may while the heap is failing. */
static bool starved(const oracle *o, bool failed) {
    const tr_error *error = tr_world_error(o->watched);
    require(!failed || (o->memory && error->status == TR_ERR_NO_MEMORY), "%s", error->message);
    return failed;
}

static bool refuse_difference(const tr_difference *d, void *user) {
    (void)user;
    fail_test("%s %s is %s, not %s", d->path, d->field, d->a, d->b);
    return false;
}

static void compare_snapshot(oracle *o, tr_tick tick, const tr_type *types, size_t count) {
    tr_snapshot *actual = tr_snapshot_take(o->watched, tick, types, count);
    tr_snapshot *expected = tr_snapshot_take(o->world, tick, types, count);
    if (!starved(o, !actual)) {
        require(tr_snapshot_checksum(actual) == tr_snapshot_checksum(expected), "tick %d differs", (int)tick);
        const tr_status status = tr_diff(actual, expected, refuse_difference, NULL, NULL);
        require(!status || o->memory, "the snapshots cannot be compared");
    }
    tr_snapshot_destroy(actual);
    tr_snapshot_destroy(expected);
}

/* Reads one of the latest ticks in one of four ways. */
static void compare_a_tick(oracle *o, tr_type type) {
    const tr_tick span = tr_now(o->watched) - tr_oldest_tick(o->watched) + 1;
    const tr_tick tick = tr_now(o->watched) - tr_rng_below(&o->rng, span < 12 ? (uint32_t)span : 12);
    const uint32_t way = tr_rng_below(&o->rng, 4);
    uint64_t actual = 0;
    uint64_t expected = 0;
    if (way >= 2) {
        compare_snapshot(o, tick, &type, way - 2);
    } else if (!starved(o, way ? tr_type_checksum(o->watched, type, tick, &actual)
                               : tr_checksum(o->watched, tick, &actual))) {
        require_ok(o->world,
                   way ? tr_type_checksum(o->world, type, tick, &expected) : tr_checksum(o->world, tick, &expected));
        require(actual == expected, "tick %d differs, at %d", (int)tick, (int)tr_now(o->watched));
    }
    /* Or the peer would save every tick from here on. */
    o->recomputed += o->watched->store.skipping.recomputed;
    o->watched->store.skipping.recomputed = false;
}

static void compare_libraries(oracle *o) {
    for (int i = FAST; i <= APART; i++) {
        require(digest(library_of(o->watched, i)) == digest(library_of(o->world, i)), "library %d differs at tick %d",
                i, (int)tr_now(o->world));
    }
    require_equal(number_of(o->watched, tr_scene(o->watched), SUM), number_of(o->world, tr_scene(o->world), SUM));
}

static void play_frame(peer_match *match, oracle *o, uint32_t read_odds) {
    peer_match_play(match, FRAME_MS);
    follow(o);
    compare_libraries(o);
    if (tr_rng_below(&o->rng, read_odds) == 0) {
        compare_a_tick(o, LIBRARIES[tr_rng_below(&o->rng, 3)]);
        compare_libraries(o);
    }
}

Test(sparse_saving, gives_every_tick_of_a_world_that_saves_them_all) {
    uint32_t recomputed = 0;
    uint32_t caught_up = 0;
    uint32_t refused = 0;
    for (uint64_t seed = 1; seed <= seed_count(40); seed++) {
        habit h = {seed, 1 + seed % 2, seed % 3 ? 5 : 0, seed % 5 < 2 ? 100 : 0};
        const tr_conditions conditions = {30000 + seed % 7 * 20000, seed % 4 * 8000, seed % 3 * 50000};
        peer_match *match = open_match((peer_match_desc){.seats = 2 + seed / 2 % 2,
                                                         .ticks = 240,
                                                         .first_tick = seed % 4 * 1000,
                                                         .conditions = conditions,
                                                         .frame_rates = {seed % 6 ? 60 : 25}},
                                       &h);
        oracle o = oracle_of(match, 1);
        o.settled = match->desc.first_tick;
        require_ok(o.watched, tr_set_full_rollbacks(o.watched, seed % 8 == 0));
        while (!tr_peer_finished(match->peers[1].peer)) {
            play_frame(match, &o, 3);
            if (seed % 3 && tr_rng_below(&o.rng, 4) == 0) {
                const Number nudge = {(int32_t)tr_rng_below(&o.rng, 12) - 1};
                (void)tr_peer_submit(match->peers[1 + tr_rng_below(&o.rng, 2)].peer,
                                     &(tr_command){NUDGE, .payload = &nudge});
            }
            caught_up += tr_plan_of_type(o.watched, LIBRARIES[FAST]).reason == TR_REWOUND_UNSAVED;
        }
        peer_match_finish(match);
        require(checksum_now(match->peers[2].world) == checksum_now(o.world), "seed %d ends elsewhere", (int)seed);
        require_equal(peer_match_count_events(match, 1, TR_MATCH_DESYNC), 0);
        recomputed += o.recomputed;
        refused += peer_match_count_events(match, 1, TR_MATCH_REFUSED);
        tr_world_destroy(o.world);
        peer_match_close(match);
    }
    cr_assert(recomputed > 100 && caught_up > 20 && refused > 20, "%d, %d, %d", recomputed, caught_up, refused);
}

Test(sparse_saving, recomputes_ticks_with_entity_systems_indexes_timers_and_pasts) {
    uint32_t recomputed = 0;
    for (uint64_t seed = 1; seed <= seed_count(6); seed++) {
        entity_game entities;
        entity_game_make(&entities, seed, 30);
        habit h = {seed, 1};
        peer_match *match =
            open_match((peer_match_desc){&entities.game, .seats = EG_SEATS, .ticks = 50, .conditions = {60000}}, &h);
        oracle o = oracle_of(match, 1);
        require_ok(o.watched, tr_set_full_rollbacks(o.watched, seed % 2));
        while (!tr_peer_finished(match->peers[1].peer)) {
            peer_match_play(match, FRAME_MS);
            follow(&o);
            compare_a_tick(&o, eg_type(0, EG_FOREIGN));
        }
        peer_match_require_agreement(match);
        recomputed += o.recomputed;
        tr_world_destroy(o.world);
        peer_match_close(match);
    }
    cr_assert_gt(recomputed, 5);
}

/* Casts at a box and at a tile map, neither of which is simulated state. */
static void cast_rays(tr_world *world, void *user) {
    (void)user;
    for (int32_t side = -1; side <= 1; side += 2) {
        tr_contact hit = {0};
        tr_cast_ray(world, (tr_space){1}, (tr_vec2){TR_FIX(-5), TR_FIX(0.5)}, (tr_vec2){side * TR_FIX(20), 0}, NULL,
                    &hit, 1);
        require(hit.distance > 0, "the ray has missed: %s", tr_world_error(world)->message);
        stir(world, FAST, (uint64_t)hit.distance);
    }
    const tr_collider box = {.shape = {1}};
    stir(world, FAST, tr_overlap_pair(world, &box, &box, &(tr_contact){0}));
}

static void define_colliding(tr_world *world, void *context) {
    static const uint8_t cells[] = {1};
    const tr_type collider = {7};
    define(world, context);
    const tr_space solids = tr_add_collision(world, &(tr_collision_desc){"Collider", collider});
    const tr_collider box = {{TR_FIX(-10), 0}, .shape = tr_add_box(world, (tr_vec2){TR_FIX(1), TR_FIX(1)})};
    tr_set_tile_map(world, solids, &(tr_tile_map_desc){cells, .columns = 1, .rows = 1});
    tr_add_child(world, tr_scene(world), collider, &box);
    tr_add_system(world, &(tr_system_desc){"cast", cast_rays, .writes = {LIBRARIES[FAST]}, .spaces = {solids}});
}

Test(sparse_saving, recomputes_ticks_with_the_shapes_and_tile_maps_of_the_world) {
    tr_game colliding = game;
    colliding.define = define_colliding;
    habit h = {1, 1};
    peer_match *match = open_match((peer_match_desc){&colliding, .ticks = 80}, &h);
    oracle o = oracle_of(match, 1);
    while (!tr_peer_finished(match->peers[1].peer)) {
        play_frame(match, &o, 1);
    }
    peer_match_require_agreement(match);
    cr_assert_gt(o.recomputed, 5);
    tr_world_destroy(o.world);
    peer_match_close(match);
}

/* What 120 ticks cost peer 1, once it has settled. */
static library cost_of(habit h, int which) {
    peer_match *match = open_match((peer_match_desc){.ticks = 400}, &h);
    tr_world *world = match->peers[1].world;
    while (tr_now(world) < 200) {
        peer_match_play(match, 1);
    }
    library cost = *library_of(world, which);
    while (tr_now(world) < 320) {
        peer_match_play(match, 1);
    }
    const library *after = library_of(world, which);
    cost = (library){after->saves - cost.saves, after->hashes - cost.hashes, after->loads - cost.loads,
                     after->steps - cost.steps};
    peer_match_require_agreement(match);
    peer_match_close(match);
    return cost;
}

Test(sparse_saving, saves_and_hashes_only_the_confirmed_tick_when_every_frame_rolls_back) {
    const library cost = cost_of((habit){1, 1}, FAST);
    cr_assert(cost.steps > 2 * 6 * 120 && cost.loads <= 121, "%d steps, %d loads", cost.steps, cost.loads);
    cr_assert(cost.saves <= 130 && cost.hashes <= 130, "%d saves, %d hashes", cost.saves, cost.hashes);
}

Test(sparse_saving, runs_no_tick_again_for_a_save_when_predictions_hold_or_never_reach_the_state) {
    const library steady = cost_of((habit){1, 10}, FAST);
    cr_assert_eq(steady.loads, 12);
    const library apart = cost_of((habit){1, 1}, APART);
    cr_assert(apart.loads == 0 && apart.steps == 120, "%d loads, %d steps", apart.loads, apart.steps);
}

typedef struct hearer {
    uint32_t reports[4];
    uint32_t recomputed;
} hearer;

static void snapshot_the_effect(tr_world *world, const tr_effect *effect, void *user) {
    hearer *h = user;
    const Number *sum = tr_read(world, tr_scene(world), SUM);
    const int32_t before = sum->n;
    h->reports[effect->state]++;
    if (effect->state == TR_PREDICTED && tr_now(world) > 60) {
        tr_snapshot *snapshot = tr_snapshot_take(world, tr_now(world) - 1, NULL, 0);
        require(snapshot, "%s", tr_world_error(world)->message);
        tr_snapshot_destroy(snapshot);
        h->recomputed += world->store.skipping.recomputed;
    }
    require(sum == tr_read(world, tr_scene(world), SUM) && sum->n == before, "the value has moved");
}

Test(sparse_saving, lets_a_listener_read_a_skipped_tick_and_then_saves_every_tick) {
    habit h = {1, 1};
    hearer heard = {0};
    peer_match *match = open_match((peer_match_desc){.ticks = 120}, &h);
    tr_world *world = match->peers[1].world;
    require_ok(world, tr_listen(world, &(tr_listener_desc){BANG, .on_effect = snapshot_the_effect, &heard}));
    while (!tr_peer_finished(match->peers[1].peer)) {
        peer_match_play(match, FRAME_MS);
        require_ok(world, tr_present(world));
    }
    peer_match_require_agreement(match);
    cr_assert(heard.recomputed > 0 && heard.recomputed < 20, "%d", heard.recomputed);
    cr_assert(heard.reports[TR_PREDICTED] == 240 && heard.reports[TR_CONFIRMED] == 240 && !heard.reports[TR_CANCELLED]);
    peer_match_close(match);
}

Test(sparse_saving, serves_a_late_join_and_records_a_checksum_of_every_tick) {
    habit h = {3, 1, 6};
    memfile file = {0};
    peer_match *match = open_match((peer_match_desc){.seats = 3, .late_seats = 1, .ticks = 300}, &h);
    tr_world *world = match->peers[1].world;
    require_ok(world, tr_record_start(world, &(tr_record_desc){memfile_io(&file), .keyframe_interval = 25}));
    oracle o = oracle_of(match, 1);
    while (tr_now(world) < 80) {
        play_frame(match, &o, 1000);
    }
    cr_assert(world->store.skipping.used);
    const uint32_t late = peer_match_add(match, &(peer_match_arrival){3, .knows = 1});
    while (!tr_peer_finished(match->peers[1].peer)) {
        play_frame(match, &o, 1000);
    }
    peer_match_finish(match);
    cr_assert(match->peers[late].joined > 0);
    cr_assert_eq(checksum_now(match->peers[late].world), checksum_now(o.world));
    require_ok(world, tr_record_stop(world));
    tr_replay *replay = tr_replay_open(&(tr_replay_desc){memfile_io(&file), .game = &game}, NULL);
    cr_assert(replay && !tr_replay_verify(replay, 300) && tr_replay_fidelity(replay) == TR_FIDELITY_EXACT);
    cr_assert_eq(checksum_now(tr_replay_world(replay)), checksum_now(o.world));
    tr_world_destroy(o.world);
    tr_replay_close(replay);
    memfile_free(&file);
    peer_match_close(match);
}

static void drift(tr_world *world, void *user) {
    if (world == *(tr_world **)user && tr_now(world) == 90) {
        stir(world, FAST, 1);
    }
}

static void define_drifting(tr_world *world, void *context) {
    define(world, NULL);
    tr_add_system(world, &(tr_system_desc){"drift", drift, context, .writes = {LIBRARIES[FAST]}});
}

Test(sparse_saving, still_finds_and_explains_a_desync) {
    tr_world *odd_one = NULL;
    tr_game drifting = game;
    drifting.define = define_drifting;
    drifting.context = &odd_one;
    habit h = {1, 1};
    peer_match *match = open_match((peer_match_desc){&drifting, .ticks = 200}, &h);
    odd_one = match->peers[2].world;
    const tr_match_event event = peer_match_await(match, 1, TR_MATCH_DESYNC_EXPLAINED);
    cr_assert(odd_one->store.skipping.used && event.tick == 92 && strstr(event.message, "Fast"), "%s", event.message);
    peer_match_close(match);
}

/* Plays until the present tick of the watched peer has no save. */
static void play_until_skipping(peer_match *match, oracle *o) {
    while (!o->watched->store.skipping.used) {
        require(tr_now(o->watched) < 50, "no save is skipped");
        peer_match_play(match, FRAME_MS);
    }
    follow(o);
}

/* Grows the state in ticks that have no save, so that saving it needs memory. */
static void swell(tr_world *world, void *user) {
    (void)user;
    library *l = tr_foreign_write(world, LIBRARIES[FAST]);
    while (l && l->count < WORDS && buttons(world, 1) == SWELL) {
        l->words[l->count++] = 1;
    }
}

static void define_swelling(tr_world *world, void *context) {
    define(world, context);
    tr_add_system(world, &(tr_system_desc){"swell", swell, .reads_input = true, .writes = {LIBRARIES[FAST]}});
}

/* A match loads a state as the caller would, when it is sent one. */
static tr_status checksum_or_load(tr_world *world, const tr_snapshot *state) {
    const tr_controller controller = tr_set_controller(world, TR_BY_CALLER);
    const tr_status status =
        state ? tr_snapshot_load(world, state, NULL, 0) : tr_checksum(world, tr_now(world), &(uint64_t){0});
    tr_set_controller(world, controller);
    return status;
}

Test(sparse_saving, keeps_an_unsaved_present_when_its_checksum_or_a_load_runs_out_of_memory) {
    tr_game swelling = game;
    swelling.define = define_swelling;
    for (int loads = 0; loads < 2; loads++) {
        uint64_t nth = 0;
        for (tr_status status = TR_ERR_NO_MEMORY; status;) {
            heap memory = {.fill = 0xA5};
            habit h = {1, 1, .memory = &memory};
            peer_match *match = open_match((peer_match_desc){&swelling, .ticks = 64}, &h);
            oracle o = oracle_of(match, 1);
            tr_snapshot *first = tr_snapshot_take(o.world, 0, NULL, 0);
            play_until_skipping(match, &o);
            h.swells = true;
            play_frame(match, &o, UINT32_MAX);
            memory.fail_from = memory.allocations + ++nth;
            status = checksum_or_load(o.watched, loads ? first : NULL);
            memory.fail_from = 0;
            if (status) {
                require_equal(status, TR_ERR_NO_MEMORY);
                compare_libraries(&o);
                require(checksum_now(o.watched) == checksum_now(o.world), "allocation %d", (int)nth);
                compare_snapshot(&o, tr_now(o.world) - 1, NULL, 0);
                compare_libraries(&o);
            }
            tr_snapshot_destroy(first);
            tr_world_destroy(o.world);
            peer_match_close(match);
        }
        cr_assert_gt(nth, 2);
    }
}

/* Whether the match got as far as that allocation, counted from when the peer skips saves. */
static bool survive(uint64_t nth, bool lasting, uint32_t *rewinds) {
    heap memory = {.fill = 0xA5, .recovers = !lasting};
    habit h = {5, 1, 3, 0, &memory};
    peer_match *match = open_match((peer_match_desc){.ticks = 64, .conditions = {70000}}, &h);
    oracle o = oracle_of(match, 1);
    play_until_skipping(match, &o);
    o.memory = &memory;
    match->peers[1].may_fail = true;
    memory.fail_from = memory.allocations + nth;
    for (uint32_t frame = 0, outage = 0; !tr_peer_finished(match->peers[1].peer); frame++) {
        require(frame < 600, "allocation %d: the match is stuck", (int)nth);
        const tr_tick before = tr_now(o.watched);
        play_frame(match, &o, 6);
        *rewinds += tr_now(o.watched) < before;
        outage += memory.allocations >= memory.fail_from;
        memory.recovers |= outage >= 3;
    }
    const bool reached = memory.allocations >= memory.fail_from;
    memory.fail_from = 0;
    peer_match_require_agreement(match);
    tr_world_destroy(o.world);
    peer_match_close(match);
    require(memory.bytes == 0, "allocation %d: %zu bytes leaked", (int)nth, memory.bytes);
    return reached;
}

Test(sparse_saving, leaves_the_world_whole_whichever_allocation_fails) {
    uint32_t rewinds = 0;
    uint64_t nth = 1;
    while (survive(nth, false, &rewinds) && survive(nth, true, &rewinds)) {
        nth++;
    }
    cr_assert(nth > 200 && rewinds > 10, "%d allocations, %d rewinds", (int)nth, rewinds);
}
