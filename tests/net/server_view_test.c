/* Views by distance and quantized fields, against distances and values that are worked out plainly. */
#include "support/served_match.h"

#include <math.h>
#include <string.h>

enum { WALKERS = 600, RADIUS = 16, MARGIN = 2, PERCENT = 10000 };

typedef struct Spot {
    tr_vec2 at;
    float glow;
    double odd;
} Spot;

/* An Eye and a Walker each have a Spot. A Banner hangs on the scene, and has none. */
static const tr_type SPOT = {1}, EYE = {2}, WALKER = {3}, BANNER = {4}, PAST = {5};

static struct {
    tr_fix quantum;
    bool by_distance, eye_reads_walkers;
    bool seen[WALKERS + 1];
    uint32_t flips, checked;
    uint64_t changes[2], walkers[2]; /* far, and near */
} t;

static tr_id walker(tr_world *world, uint64_t key) {
    return tr_find_child(world, tr_scene(world), WALKER, key);
}

/* Even walkers rest. Odd ones sway by less than the margin, while the eye passes by. */
static tr_vec2 place_of(uint64_t key, double tick) {
    tr_rng rng = tr_rng_seed(key, 0);
    const tr_fix x = tr_rng_fix(&rng, TR_FIX(-30), TR_FIX(30));
    const tr_fix y = tr_rng_fix(&rng, TR_FIX(-20), TR_FIX(20));
    return (tr_vec2){x + (tr_fix)((double)(key % 2 * TR_FIX(0.05)) * fabs(fmod(tick, 40) - 20)), y};
}

static void sway(tr_world *world, void *user) {
    (void)user;
    for (uint64_t key = 1; key <= WALKERS; key += 2) {
        Spot *spot = tr_write(world, walker(world, key), SPOT);
        *spot = (Spot){place_of(key, (double)tr_now(world)), spot->glow + 0.013F, tr_now(world) % 8 < 4 ? NAN : 1e300};
    }
}

static void stroll(tr_world *world, tr_id node, void *value, void *user) {
    (void)value, (void)user;
    Spot *spot = tr_write(world, node, SPOT);
    const Spot *resting = t.eye_reads_walkers ? tr_read(world, walker(world, 2), SPOT) : NULL;
    spot->at.x += TR_FIX(0.031);
    spot->at.y = resting ? resting->at.y : 0;
}

static void join(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    tr_add_component(world, tr_create(world, &(tr_node_desc){.type = EYE, .key = seat, .owner = seat}), SPOT, NULL);
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){TR_STRUCT(Spot),
                                       .fields = {TR_FIELD(Spot, at), TR_FIELD(Spot, glow), TR_FIELD(Spot, odd)}});
    register_number(world, &(tr_type_desc){.name = "Eye"});
    register_number(world, &(tr_type_desc){.name = "Walker"});
    register_number(world, &(tr_type_desc){.name = "Banner"});
    tr_replicate(world, &(tr_replication_desc){EYE, .predict = TR_PREDICT_OWN});
    tr_replicate(world, &(tr_replication_desc){SPOT, TR_PREDICT_OWN,
                                               .fields = {{"at", .quantum = t.quantum},
                                                          {"glow", .quantum = t.quantum},
                                                          {"odd", .quantum = t.quantum}}});
    const tr_space space = tr_add_space(world, &(tr_space_desc){"spots", SPOT, .position = "at"});
    if (t.by_distance) {
        tr_view_by_distance(world, &(tr_distance_view_desc){space, EYE, .radius = TR_FIX(RADIUS)});
    }
    tr_add_system(world, &(tr_system_desc){"join", .on_join = join});
    tr_add_system(world,
                  &(tr_system_desc){"stroll", .type = EYE, .update = stroll, .reads = {WALKER}, .writes = {SPOT}});
    tr_add_system(world, &(tr_system_desc){"sway", sway, .server_only = true});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    tr_add_child(world, tr_scene(world), BANNER, NULL);
    tr_add_component(world, tr_scene(world), BANNER, NULL);
    for (uint64_t key = 1; key <= WALKERS; key++) {
        tr_add_component(world, tr_create(world, &(tr_node_desc){.type = WALKER, .key = key}), SPOT,
                         &(Spot){place_of(key, 0)});
    }
}

static const tr_game game = {.name = "walkers", .define = define, .start = start};

static served_match *open_walkers(uint32_t bytes_per_second, uint32_t loss_ppm) {
    return served_match_open(&(served_match_desc){&game, .seats = 1, .ticks = 10000,
                                                  .conditions = {30000, .loss_ppm = loss_ppm}, .unwatched = true,
                                                  .server = {.state_rate = 60, .bytes_per_second = bytes_per_second}});
}

/* From the eye as it was at the drawn tick. */
static double distance_of(tr_world *world, uint64_t key) {
    const tr_tick tick = tr_drawn_time_of(world, tr_scene(world)).tick;
    const Spot *eye = tr_read(world, tr_find_child(world, tr_scene(world), EYE, 1), SPOT);
    const tr_vec2 at = place_of(key, (double)tick);
    return hypot(tr_fix_to_double(at.x - eye->at.x + (tr_fix)(tr_now(world) - tick) * TR_FIX(0.031)),
                 tr_fix_to_double(at.y));
}

static void check_distances(test_client *g) {
    require(tr_count(g->world, BANNER) == 2 && tr_count(g->world, EYE) == 1, "the rest of the scene is not seen");
    for (uint64_t key = 1; key <= WALKERS; key++) {
        const double distance = distance_of(g->world, key);
        const bool seen = walker(g->world, key).bits;
        const bool expected = distance <= RADIUS || (t.seen[key] && distance <= RADIUS + MARGIN);
        /* A frame can pass over a tick, in which a walker moves a little. */
        const bool close = fabs(distance - RADIUS) < 0.1 || fabs(distance - RADIUS - MARGIN) < 0.1;
        require(seen == expected || close || (!t.checked && distance < RADIUS + MARGIN), "walker %d at %f", (int)key,
                distance);
        t.flips += t.checked && seen != t.seen[key];
        t.seen[key] = seen;
    }
    t.checked++;
}

Test(distance, shows_what_is_within_the_radius_until_it_is_beyond_the_margin) {
    t.by_distance = true;
    served_match *v = open_walkers(10000000, 0);
    served_match_play(v, 500);
    v->after_frame = check_distances;
    served_match_play(v, 4000);
    cr_assert(t.checked > 200 && t.flips > 50 && t.flips < 160, "%u", t.flips);
    served_match_close(v);
}

static void count_change(tr_world *world, const tr_change *change, void *user) {
    (void)user;
    const double distance = distance_of(world, tr_key_of(world, change->parent));
    if (change->kind == TR_CHANGED && tr_type_of(change->parent).number == WALKER.number) {
        t.changes[distance < RADIUS / 2.0]++;
    }
}

Test(distance, sends_what_is_near_more_often) {
    t.by_distance = true;
    served_match *v = open_walkers(20000, 0);
    tr_world *world = v->clients[1]->world;
    served_match_play(v, 2000);
    require_ok(world, tr_listen(world, &(tr_listener_desc){SPOT, count_change}));
    for (int i = 0; i < 120; i++) {
        served_match_play(v, 17);
        require_ok(world, tr_present(world));
        for (uint64_t key = 1; key <= WALKERS; key += 2) {
            t.walkers[distance_of(world, key) < RADIUS / 2.0] += walker(world, key).bits != 0;
        }
    }
    const double ratio = (double)(t.changes[1] * t.walkers[0]) / (double)(t.changes[0] * t.walkers[1]);
    cr_assert(ratio > 1.5 && ratio < 3, "%f", ratio);
    served_match_close(v);
}

/* A random tree of Eyes, Walkers and Banners, of which some are, or have, a Block: a box in 3D, of any size. */

typedef struct Block {
    tr_vec3 at, half;
} Block;

enum { THINGS = 200 };
static const tr_type BLOCK = {1};

static struct {
    uint64_t seed;
    tr_type on;
    tr_id nodes[THINGS];
    bool is_member[THINGS], is_near[THINGS];
    uint32_t parents[THINGS];
} maze;

static void define_maze(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){TR_STRUCT(Block), .fields = {TR_FIELD(Block, at), TR_FIELD(Block, half)}});
    register_number(world, &(tr_type_desc){.name = "Eye"});
    register_number(world, &(tr_type_desc){.name = "Walker"});
    register_number(world, &(tr_type_desc){.name = "Banner"});
    const tr_space space = tr_add_space(
        world, &(tr_space_desc){"blocks", BLOCK, .on = maze.on, .position = "at", .half_size_field = "half"});
    tr_view_by_distance(world, &(tr_distance_view_desc){space, EYE, .radius = TR_FIX(RADIUS), .margin = 1});
}

static double gap_along(tr_fix at, tr_fix half) {
    return fmax(fabs(tr_fix_to_double(at)) - tr_fix_to_double(half), 0);
}

static void start_maze(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    tr_rng rng = tr_rng_seed(maze.seed, 0);
    tr_add_component(world, tr_create(world, &(tr_node_desc){.type = EYE, .owner = 1}), BLOCK, NULL);
    maze.nodes[0] = tr_scene(world);
    for (uint32_t i = 1; i < THINGS; i++) {
        tr_fix words[6];
        for (size_t j = 0; j < COUNT_OF(words); j++) {
            words[j] = j < 3 ? tr_rng_fix(&rng, TR_FIX(-40), TR_FIX(40)) : TR_FIX(32) >> tr_rng_below(&rng, 8);
        }
        const Block b = {{words[0], words[1], words[2]}, {words[3], words[4], words[5]}};
        const uint32_t kind = tr_rng_below(&rng, 5);
        maze.parents[i] = tr_rng_below(&rng, 3) ? tr_rng_below(&rng, i) : 0;
        const tr_id parent = maze.nodes[maze.parents[i]];
        maze.nodes[i] = kind == 4 ? tr_add_child(world, parent, BLOCK, &b)
                                  : tr_add_child(world, parent, kind % 2 ? WALKER : BANNER, NULL);
        if (kind < 2) {
            tr_add_component(world, maze.nodes[i], BLOCK, &b);
        }
        const tr_type holder = tr_type_of(kind == 4 ? parent : maze.nodes[i]);
        maze.is_member[i] = (kind < 2 || kind == 4) && (!maze.on.number || maze.on.number == holder.number);
        maze.is_near[i] = maze.is_member[i] && hypot(hypot(gap_along(b.at.x, b.half.x), gap_along(b.at.y, b.half.y)),
                                                     gap_along(b.at.z, b.half.z)) <= RADIUS;
    }
}

Test(distance, goes_by_a_members_shape_at_any_depth_and_shows_all_that_is_under_no_member) {
    const tr_game mazes = {.name = "maze", .define = define_maze, .start = start_maze};
    for (maze.seed = 1; maze.seed <= seed_count(12); maze.seed++) {
        maze.on = maze.seed % 2 ? WALKER : (tr_type){0};
        served_match *v = served_match_open(&(served_match_desc){&mazes, .seats = 1, .unwatched = true});
        served_match_play(v, 1000);
        bool expected[THINGS] = {0};
        for (uint32_t i = 1; i < THINGS; i++) {
            bool under_member = false, under_near = false;
            for (uint32_t at = i; at; at = maze.parents[at]) {
                under_member |= maze.is_member[at];
                under_near |= maze.is_near[at];
            }
            for (uint32_t at = i; at && (under_near || !under_member); at = maze.parents[at]) {
                expected[at] = true;
            }
        }
        uint32_t seen = 0;
        for (uint32_t i = 1; i < THINGS; i++) {
            cr_assert_eq(tr_alive(v->clients[1]->world, maze.nodes[i]), expected[i], "seed %d, node %u", (int)maze.seed,
                         i);
            seen += expected[i];
        }
        cr_assert(seen > 20 && seen < THINGS - 20, "%u are seen", seen);
        served_match_close(v);
    }
}

static const tr_type SHOT = {5};

/* A Shot has its position in its own value, at another offset than the Spot that the eye has. */
typedef struct Shot {
    tr_vec2 velocity, at;
} Shot;

static void define_shots(tr_world *world, void *context) {
    define(world, context);
    tr_register(world, &(tr_type_desc){TR_STRUCT(Shot), .fields = {TR_FIELD(Shot, velocity), TR_FIELD(Shot, at)}});
    const tr_space space = tr_add_space(world, &(tr_space_desc){"shots", SHOT, .position = "at"});
    tr_view_by_distance(world, &(tr_distance_view_desc){space, EYE, .radius = TR_FIX(2)});
}

static void start_shots(tr_world *world, const void *setup, size_t setup_size, void *context) {
    start(world, setup, setup_size, context);
    for (int32_t x = 1; x <= 40; x++) {
        tr_create(world, &(tr_node_desc){.type = SHOT, .key = (uint64_t)x, .value = &(Shot){.at.x = x * TR_FIX_ONE}});
    }
}

Test(distance, looks_from_the_eyes_place_in_another_index_if_it_lacks_this_ones_type) {
    const tr_game shots = {.name = "shots", .define = define_shots, .start = start_shots};
    served_match *v = served_match_open(&(served_match_desc){&shots, .seats = 1, .unwatched = true});
    served_match_play(v, 5000);
    tr_world *world = v->clients[1]->world;
    const Spot *eye = tr_read(world, tr_find_child(world, tr_scene(world), EYE, 1), SPOT);
    const int32_t x = tr_fix_floor(eye->at.x);
    cr_assert(x > 5 && tr_find_child(world, tr_scene(world), SHOT, (uint64_t)x).bits);
    cr_assert_leq(tr_count(world, SHOT), 5);
    served_match_close(v);
}

Test(declaration, of_a_view_or_a_quantum_is_refused_if_it_makes_no_sense) {
    tr_world *world = tr_world_create(&(tr_world_desc){0}, NULL);
    define(world, NULL);
    const struct {
        tr_space space;
        tr_type eye;
        tr_fix radius, margin;
    } wrong[] = {{{2}, EYE, 1}, {{0}, EYE, 1},     {{1}, {99}, 1},
                 {{1}, EYE, 0}, {{1}, EYE, 1, -1}, {{1}, EYE, TR_FIX_MAX}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        const tr_distance_view_desc desc = {wrong[i].space, wrong[i].eye, wrong[i].radius, wrong[i].margin};
        cr_expect_neq(tr_view_by_distance(world, &desc), TR_OK, "case %zu", i);
    }
    cr_assert_eq(tr_replicate(world, &(tr_replication_desc){SPOT, .fields = {{"at", .quantum = -1}}}), TR_ERR_INVALID);
    cr_assert_eq(tr_replicate(world, &(tr_replication_desc){EYE, .fields = {{"n", .quantum = 1}}}), TR_ERR_INVALID);
    cr_assert(strstr(tr_world_error(world)->message, "Eye.n has a quantum"));
    tr_world_destroy(world);
}

static void check_values(test_client *g) {
    const tr_drawn_time time = tr_drawn_time_of(g->world, tr_scene(g->world));
    static Spot spots[WALKERS + 1];
    static tr_id ids[WALKERS + 1], parents[WALKERS + 1];
    require(tr_read_all_drawn(g->world, SPOT, spots, ids, parents, WALKERS + 1) == WALKERS + 1, "a spot is missing");
    for (size_t i = 0; i <= WALKERS; i++) {
        Spot single;
        require_ok(g->world, tr_read_drawn(g->world, parents[i], SPOT, &single));
        require(tr_same(tr_component(g->world, parents[i], SPOT), ids[i]) && single.at.x == spots[i].at.x,
                "the two calls differ");
        if (time.stale || tr_type_of(parents[i]).number != WALKER.number) {
            continue;
        }
        const uint64_t key = tr_key_of(g->world, parents[i]);
        const double tick = (double)time.tick + time.fraction;
        const double slack = key % 2 ? tr_fix_to_double(t.quantum) / 2 + 1e-4 : 0;
        require(fabs(tr_fix_to_double(spots[i].at.x - place_of(key, tick).x)) <= slack &&
                    fabs(spots[i].glow - (double)(key % 2) * 0.013 * tick) <= slack,
                "walker %d is off at %f", (int)key, tick);
        const double odd = ((const Spot *)tr_read(g->world, ids[i], SPOT))->odd;
        require(key % 2 == 0 || (time.tick % 8 < 4 ? isnan(odd) : odd == 1e300), "%g has been rounded", odd);
        t.checked++;
    }
}

Test(quantum, saves_bytes_is_drawn_within_half_of_itself_and_causes_no_rollback) {
    const tr_fix quanta[] = {0, TR_FIX_ONE / 256, TR_FIX(0.3), 3};
    uint64_t bytes[COUNT_OF(quanta)];
    t.eye_reads_walkers = true;
    for (size_t i = 0; i < COUNT_OF(quanta); i++) {
        t.quantum = quanta[i];
        t.checked = 0;
        served_match *v = open_walkers(10000000, PERCENT);
        served_match_play(v, 700);
        v->after_frame = check_values;
        served_match_play(v, 1000);
        cr_assert(t.checked > 10 * WALKERS && served_match_stats(v->clients[1]).rollbacks == 0, "case %zu", i);
        bytes[i] = tr_server_get_stats(v->server).bytes_sent;
        served_match_close(v);
    }
    cr_assert(bytes[1] < bytes[0] * 9 / 10 && bytes[2] < bytes[1]);
}

Test(all_drawn, counts_every_node_but_fills_only_the_capacity) {
    tr_world *world = tr_game_start(&(tr_match_desc){&game, .seats = 1}, 0, NULL, NULL);
    Spot spots[3] = {0};
    tr_dispose(world, walker(world, 9));
    cr_assert_eq(tr_read_all_drawn(world, SPOT, NULL, NULL, NULL, 0), WALKERS);
    cr_assert_eq(tr_read_all_drawn(world, SPOT, spots, NULL, NULL, 2), WALKERS);
    cr_assert(spots[1].at.y == place_of(2, 0).y && spots[2].at.y == 0);
    cr_assert(tr_read_all_drawn(world, PAST, spots, NULL, NULL, 2) == 0 && tr_world_error(world)->status);
    tr_world_destroy(world);
}
