/* Pasts, against a plain record of every tick. */
#include "sim/src/logic/commands.h"
#include "support/expect.h"
#include "support/memfile.h"

#include <string.h>

enum { DEPTH = 7, TICKS = 60, MOST = 40 };

typedef struct Spot {
    tr_fix x;
    int32_t n;
} Spot;

typedef struct Nudge {
    uint8_t by;
} Nudge;

static const tr_type SPOT = {1}, PARENT = {2}, SCORE = {3}, TRAIL = {4};

typedef struct frame {
    uint32_t count;
    struct {
        tr_id node, parent;
        Spot spot;
    } rows[MOST];
} frame;

static void note(tr_world *world, tr_id node, tr_id parent, const void *value, void *user) {
    (void)world;
    frame *f = user;
    require(f->count < MOST, "too many spots");
    f->rows[f->count].node = node;
    f->rows[f->count].parent = parent;
    f->rows[f->count++].spot = *(const Spot *)value;
}

static frame recall(tr_world *world, tr_fix ticks_ago) {
    frame f = {0};
    require_ok(world, tr_recall(world, TRAIL, ticks_ago, note, &f));
    return f;
}

/* Spots come, go and move. Those on the scene are not kept. */
static void wander(tr_world *world, void *user) {
    (void)user;
    tr_rng rng = tr_rng_seed(((const Nudge *)tr_input(world, 1))->by, tr_now(world));
    for (int i = 0; i < 3; i++) {
        const uint64_t key = 1 + tr_rng_below(&rng, 20);
        if (tr_dispose(world, tr_find_child(world, tr_scene(world), PARENT, key))) {
            tr_add_component(world, tr_create(world, &(tr_node_desc){.type = PARENT, .key = key}), SPOT, NULL);
        }
    }
    for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {{SPOT, TR_WRITE}}}); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++) {
            ((Spot *)s.write[0])[i] = (Spot){TR_FIX_ONE * tr_rng_below(&rng, 99), (int32_t)tr_rng_below(&rng, 99)};
        }
    }
}

static void score(tr_world *world, void *user) {
    (void)user;
    const frame f = recall(world, TR_FIX(2.5) + tr_seat_lag(world, 1));
    Number *total = tr_write(world, tr_scene(world), SCORE);
    for (uint32_t i = 0; i < f.count; i++) {
        total->n = (total->n * 31 + (int32_t)(f.rows[i].spot.x >> 28)) % 1000003;
    }
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){TR_STRUCT(Spot), .fields = {TR_FIX_FIELD(Spot, x), TR_FIELD(Spot, n)}});
    register_number(world, &(tr_type_desc){.name = "Parent"});
    register_number(world, &(tr_type_desc){.name = "Score"});
    tr_register_past(world, &(tr_past_desc){"Trail", SPOT, PARENT, .ticks = DEPTH});
    tr_add_system(world, &(tr_system_desc){"wander", wander, .reads_input = true, .writes = {SPOT, PARENT}});
    tr_add_system(world, &(tr_system_desc){"score", score, .reads_input = true, .reads = {TRAIL}, .writes = {SCORE}});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    tr_add_component(world, tr_scene(world), SCORE, NULL);
    tr_add_child(world, tr_scene(world), SPOT, NULL);
}

static const tr_game game = {
    .name = "trail", .input = {TR_STRUCT(Nudge), .fields = {TR_FIELD(Nudge, by)}}, .define = define, .start = start};

static tr_world *open_world(void) {
    tr_error error;
    tr_world *world = tr_game_start(&(tr_match_desc){&game, .seats = 1}, 16, NULL, &error);
    require(world, "%s", error.message);
    return world;
}

static frame present_of(tr_world *world) {
    frame f = {0};
    for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {{SPOT, TR_READ}}}); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++) {
            if (!tr_same(s.parents[i], tr_scene(world))) {
                note(world, s.ids[i], s.parents[i], (const Spot *)s.read[0] + i, &f);
            }
        }
    }
    return f;
}

/* A quarter of the way to the next tick, for those that are still there then. */
static frame moved_on(frame f, const frame *next) {
    for (uint32_t i = 0; i < f.count; i++) {
        for (uint32_t j = 0; j < next->count; j++) {
            f.rows[i].spot.x +=
                tr_same(f.rows[i].node, next->rows[j].node) ? (next->rows[j].spot.x - f.rows[i].spot.x) / 4 : 0;
        }
    }
    return f;
}

static void require_recalled(tr_world *world, tr_fix ago, frame expected) {
    const frame f = recall(world, ago);
    bool same = f.count == expected.count;
    for (uint32_t i = 0; same && i < f.count; i++) {
        same = tr_same(f.rows[i].node, expected.rows[i].node) && tr_same(f.rows[i].parent, expected.rows[i].parent) &&
               f.rows[i].spot.x == expected.rows[i].spot.x && f.rows[i].spot.n == expected.rows[i].spot.n;
    }
    require(same, "tick %d, %f ago", (int)tr_now(world), tr_fix_to_double(ago));
}

static void require_past(tr_world *world, const frame *record) {
    const tr_tick now = tr_now(world);
    for (uint32_t ago = 1; ago <= DEPTH; ago++) {
        require_recalled(world, TR_FIX_ONE * ago, ago <= now ? record[now - ago] : (frame){0});
        if (ago > 1 && ago <= now) {
            require_recalled(world, TR_FIX_ONE * ago - TR_FIX(0.25),
                             moved_on(record[now - ago], &record[now - ago + 1]));
        }
    }
    require_recalled(world, TR_FIX_MIN, record[now - 1]);
    require_recalled(world, TR_FIX_MAX, recall(world, TR_FIX_ONE * DEPTH));
}

Test(recall, gives_every_whole_and_fractional_tick_also_after_a_rollback_and_a_reload) {
    static frame record[TICKS + 1];
    tr_world *straight = open_world();
    tr_world *mistaken = open_world();
    for (uint32_t tick = 1; tick <= TICKS; tick++) {
        run_ticks(straight, 1);
        record[tick] = present_of(straight);
        require_past(straight, record);
        require_ok(mistaken, tr_step(mistaken, &(Nudge){9}));
        if (tick % 10 == 0) {
            cr_assert_neq(checksum_now(mistaken), checksum_now(straight));
            require_ok(mistaken, tr_roll_back(mistaken, &(tr_rollback_desc){tick - 10, .inputs = (Nudge[10]){{0}}}));
            require_past(mistaken, record);
            cr_assert_eq(checksum_now(mistaken), checksum_now(straight));
        }
    }
    memfile file = {0};
    const tr_file saved = memfile_io(&file);
    tr_snapshot *taken = tr_snapshot_take(straight, TICKS - 5, NULL, 0);
    cr_assert_eq(tr_snapshot_save(taken, &saved, NULL), TR_OK);
    const tr_file stored = memfile_io(&file);
    tr_snapshot *opened = tr_snapshot_open(&stored, NULL, NULL);
    tr_world *loaded = open_world();
    cr_assert(opened && !tr_snapshot_load(loaded, opened, NULL, 0));
    require_past(loaded, record);
    run_ticks(loaded, 5);
    cr_assert_eq(checksum_now(loaded), checksum_now(straight));
    tr_snapshot_destroy(taken);
    tr_snapshot_destroy(opened);
    memfile_free(&file);
    tr_world_destroy(loaded);
    tr_world_destroy(mistaken);
    tr_world_destroy(straight);
}

/* Its states cut the keys at random, and the oldest may lie beyond the past. */
static tr_sampling random_sampling(tr_rng *rng) {
    tr_sampling sampling = {0};
    tr_key_range keys = {(uint32_t)tr_rng_below(rng, TR_ALL_SAMPLING_KEYS), 0};
    for (uint32_t ago = DEPTH + 2; ago >= 1; ago--) {
        if (tr_rng_below(rng, 4)) {
            keys.first = (keys.first + keys.count) % TR_ALL_SAMPLING_KEYS;
            keys.count =
                tr_rng_below(rng, 8) ? (uint32_t)tr_rng_below(rng, TR_ALL_SAMPLING_KEYS / 2) : TR_ALL_SAMPLING_KEYS;
            sampling.states[sampling.count++] = (tr_sampled_state){ago, keys};
        }
    }
    return sampling;
}

static const Spot *spot_in(const frame *f, tr_id node) {
    for (uint32_t i = 0; i < f->count; i++) {
        if (tr_same(f->rows[i].node, node)) {
            return &f->rows[i].spot;
        }
    }
    return NULL;
}

/* Plays the client: takes each value that the states sent of a node, and draws a quarter of a tick after `ago`. */
static Spot as_sent(const frame *record, tr_tick now, const tr_sampling *sampling, uint32_t ago, tr_id node) {
    uint32_t from = ago, to = 0, last = 0;
    bool is_new = true;
    for (uint32_t i = 0; i < sampling->count && !to; i++) {
        const tr_sampled_state *state = &sampling->states[i];
        if (state->ticks_ago > DEPTH) {
            continue;
        }
        const bool exists = spot_in(&record[now - state->ticks_ago], node);
        const bool has_turn = tr_key_range_has(state->keys, node);
        if (state->ticks_ago >= ago) {
            from = exists && (has_turn || is_new) ? state->ticks_ago : from;
            is_new = !exists;
        } else if (exists) {
            last = state->ticks_ago;
            to = has_turn ? last : 0;
        } else {
            to = last;
            break;
        }
    }
    Spot spot = *spot_in(&record[now - from], node);
    if (to) {
        const tr_fix share = (TR_FIX_ONE * (from - ago) + TR_FIX(0.25)) / (from - to);
        spot.x += tr_fix_mul(spot_in(&record[now - to], node)->x - spot.x, share);
    }
    return spot;
}

Test(recall, gives_a_seat_the_values_between_those_that_it_was_sent) {
    static frame record[10 * TICKS + 1];
    tr_world *world = open_world();
    tr_rng rng = tr_rng_seed(5, 0);
    uint32_t sampled = 0;
    for (tr_tick now = 1; now < COUNT_OF(record); now++) {
        const tr_sampling sampling = random_sampling(&rng);
        const uint32_t ago = 2 + (uint32_t)tr_rng_below(&rng, DEPTH - 1);
        const tr_fix lag = TR_FIX_ONE * ago - TR_FIX(0.25);
        require_ok(world, tr_submit_lag(world, 1, lag, &sampling));
        run_ticks(world, 1);
        record[now] = present_of(world);
        if (now <= DEPTH) {
            continue;
        }
        bool has_earlier = false;
        for (uint32_t i = 0; i < sampling.count; i++) {
            has_earlier |= sampling.states[i].ticks_ago >= ago && sampling.states[i].ticks_ago <= DEPTH;
        }
        frame expected = moved_on(record[now - ago], &record[now - ago + 1]);
        require_recalled(world, lag, expected);
        if (has_earlier && sampling.states[sampling.count - 1].ticks_ago < ago) {
            sampled++;
            for (uint32_t i = 0; i < expected.count; i++) {
                expected.rows[i].spot = as_sent(record, now, &sampling, ago, expected.rows[i].node);
            }
        }
        require_recalled(world, tr_seat_lag(world, 1), expected);
        require_recalled(world, TR_FIX_ONE * ago, record[now - ago]);
    }
    cr_assert_gt(sampled, 5 * TICKS);
    tr_world_destroy(world);
}

/* Only the first Parent's call asks for the lag, but each looks that far back. */
static void look_back(tr_world *world, const tr_entity *entity, void *user) {
    const tr_fix lag = tr_same(entity->id, *(const tr_id *)user) ? tr_seat_lag(world, 1) : TR_FIX(3);
    ((Number *)entity->write[0])->n = tr_fix_floor(recall(world, lag).rows[0].spot.x);
}

static void square_the_tick(tr_world *world, tr_id node, void *value, void *user) {
    (void)node, (void)user;
    ((Spot *)value)->x = TR_FIX_ONE * (tr_fix)(tr_now(world) * tr_now(world));
}

Test(recall, an_entitys_call_does_not_inherit_the_seat_that_another_asked_for) {
    tr_world *world = make_world(&(tr_world_desc){.seats = 1});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Spot), .fields = {TR_FIX_FIELD(Spot, x), TR_FIELD(Spot, n)}});
    register_number(world, &(tr_type_desc){.name = "Parent"});
    tr_register_past(world, &(tr_past_desc){"Trail", SPOT, .ticks = DEPTH, .handle = TRAIL});
    tr_id asks;
    tr_add_system(world, &(tr_system_desc){"square", .type = SPOT, .update = square_the_tick});
    tr_add_system(world,
                  &(tr_system_desc){"look", .user = &asks, .each = look_back, .reads_input = true, .reads = {TRAIL},
                                    .writes = {PARENT}, .query = &(tr_query_desc){.terms = {{PARENT, TR_WRITE}}}});
    tr_add_child(world, tr_scene(world), SPOT, NULL);
    asks = tr_add_child(world, tr_scene(world), PARENT, NULL);
    const tr_id other = tr_add_child(world, tr_scene(world), PARENT, NULL);
    run_ticks(world, 9);
    const tr_sampling sampling = {2, {{5, {0, TR_ALL_SAMPLING_KEYS}}, {1, {0, TR_ALL_SAMPLING_KEYS}}}};
    require_ok(world, tr_submit_lag(world, 1, TR_FIX(3), &sampling));
    run_ticks(world, 1);
    cr_assert_eq(number_of(world, asks, PARENT), (5 * 5 + 9 * 9) / 2);
    cr_assert_eq(number_of(world, other, PARENT), 7 * 7);
    tr_world_destroy(world);
}

Test(recall, finds_a_lags_sampling_after_another_seats_lag_was_asked_for) {
    tr_world *world = make_world(&(tr_world_desc){.seats = 3});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Spot), .fields = {TR_FIX_FIELD(Spot, x), TR_FIELD(Spot, n)}});
    tr_register_past(world, &(tr_past_desc){"Trail", SPOT, .ticks = DEPTH, .handle = TRAIL});
    tr_add_system(world, &(tr_system_desc){"square", .type = SPOT, .update = square_the_tick});
    tr_add_child(world, tr_scene(world), SPOT, NULL);
    run_ticks(world, 9);
    const tr_key_range all = {0, TR_ALL_SAMPLING_KEYS};
    require_ok(world, tr_submit_lag(world, 1, TR_FIX(3), &(tr_sampling){2, {{5, all}, {1, all}}}));
    require_ok(world, tr_submit_lag(world, 2, TR_FIX(4), &(tr_sampling){0}));
    require_ok(world, tr_submit_lag(world, 3, TR_FIX(3), &(tr_sampling){2, {{4, all}, {2, all}}}));
    run_ticks(world, 1);
    const tr_fix lags[] = {tr_seat_lag(world, 1), tr_seat_lag(world, 2)};
    cr_assert_eq(recall(world, lags[0]).rows[0].spot.x, TR_FIX_ONE * (5 * 5 + 9 * 9) / 2);
    cr_assert_eq(recall(world, lags[1]).rows[0].spot.x, TR_FIX_ONE * 6 * 6);
    cr_assert_eq(recall(world, tr_seat_lag(world, 3)).rows[0].spot.x, TR_FIX_ONE * (6 * 6 + 8 * 8) / 2);
    tr_world_destroy(world);
}

Test(recall, a_sampling_that_is_cut_short_or_out_of_range_is_refused) {
    tr_world *world = open_world();
    uint8_t bytes[] = {0, 1, 4, 100, 14, 0, 0, 0, 0, 250, 0, 0, 0, 0x80, 4, 1, 0, 0, 0};
    tr_bytes commands = {.items = bytes, .count = sizeof bytes};
    cr_assert(tr_commands_are_valid(world, &commands));
    /* A first key, a count and a tick that are too large, and an unknown kind. */
    const uint8_t damage[][2] = {{8, 0x80}, {10, 1}, {14, 5}, {2, 5}};
    for (size_t i = 0; i < COUNT_OF(damage); i++) {
        const uint8_t before = bytes[damage[i][0]];
        bytes[damage[i][0]] = damage[i][1];
        cr_expect_not(tr_commands_are_valid(world, &commands), "damage %zu", i);
        bytes[damage[i][0]] = before;
    }
    for (bytes[4] = 0; bytes[4] < 14; bytes[4]++) {
        commands.count = 5U + bytes[4];
        cr_expect_eq(tr_commands_are_valid(world, &commands), bytes[4] == 9, "%d bytes", bytes[4]);
    }
    tr_world_destroy(world);
}

Test(recall, a_restore_leaves_a_past_as_it_is) {
    tr_world *world = open_world();
    run_ticks(world, 12);
    const frame before = recall(world, TR_FIX(2));
    require_ok(world, tr_restore(world, 5, (tr_type[]){SPOT, TRAIL}, 2));
    cr_assert_gt(before.count, 0);
    require_recalled(world, TR_FIX(2), before);
    tr_world_destroy(world);
}

static tr_world *world_with_past(uint32_t of, uint32_t on, uint32_t ticks) {
    tr_world *world = make_world(NULL);
    register_number(world, &(tr_type_desc){.name = "First"});
    register_number(world, &(tr_type_desc){.name = "Second"});
    cr_assert(tr_register_past(world, &(tr_past_desc){"Past", {of}, {on}, ticks}).number);
    return world;
}

Test(recall, a_past_of_another_depth_or_other_nodes_is_refused_until_the_game_gives_it_up) {
    memfile file = {0};
    const tr_file saved = memfile_io(&file);
    tr_world *source = world_with_past(1, 2, 8);
    tr_add_child(source, tr_add_child(source, tr_scene(source), (tr_type){2}, NULL), (tr_type){1}, NULL);
    run_ticks(source, 1);
    tr_snapshot *taken = tr_snapshot_take(source, 1, NULL, 0);
    cr_assert_eq(tr_snapshot_save(taken, &saved, NULL), TR_OK);
    const tr_file stored = memfile_io(&file);
    tr_snapshot *opened = tr_snapshot_open(&stored, NULL, NULL);
    require_ok(source, tr_snapshot_load(source, opened, NULL, 0));
    tr_world *others[] = {world_with_past(1, 2, 5), world_with_past(2, 2, 8), world_with_past(1, 0, 8)};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        require_refusal(others[i], tr_snapshot_load(others[i], opened, NULL, 0), TR_ERR_MISMATCH,
                        "the file has Past as a past of another depth, or of other nodes");
        require_ok(others[i], tr_add_migration(others[i], &(tr_migration_desc){"Past", .removed = true}));
        require_ok(others[i], tr_snapshot_load(others[i], opened, NULL, 0));
        tr_world_destroy(others[i]);
    }
    tr_snapshot_destroy(taken);
    tr_snapshot_destroy(opened);
    memfile_free(&file);
    tr_world_destroy(source);
}

Test(recall, follows_a_lag_that_a_rollback_corrects) {
    tr_world *worlds[] = {open_world(), open_world()};
    const tr_command lag = {.seat = 1, .kind = TR_SEAT_LAG, .tick = 21, .lag = TR_FIX(1.25)};
    for (int i = 0; i < 2; i++) {
        run_ticks(worlds[i], 20);
        require_ok(worlds[i], i ? TR_OK : tr_submit(worlds[i], &lag));
        run_ticks(worlds[i], 1);
        cr_assert_eq(tr_seat_lag(worlds[i], 1), i ? 0 : lag.lag);
        run_ticks(worlds[i], 3);
    }
    cr_assert_neq(checksum_now(worlds[0]), checksum_now(worlds[1]));
    require_ok(worlds[1], tr_roll_back(worlds[1], &(tr_rollback_desc){20, .commands = &lag, .command_count = 1}));
    cr_assert_eq(checksum_now(worlds[0]), checksum_now(worlds[1]));
    tr_world_destroy(worlds[0]);
    tr_world_destroy(worlds[1]);
}

static void add_lag(tr_world *world, void *user) {
    ((Number *)tr_write(world, tr_scene(world), *(const tr_type *)user))->n += tr_fix_floor(tr_seat_lag(world, 1));
}

Test(recall, a_corrected_lag_is_followed_without_a_past_too) {
    tr_world *world = make_world(&(tr_world_desc){.history = 4, .seats = 1});
    tr_type sum = register_number(world, &(tr_type_desc){.name = "Sum"});
    tr_add_system(world, &(tr_system_desc){"add", add_lag, &sum, .reads_input = true, .writes = {sum}});
    tr_add_component(world, tr_scene(world), sum, NULL);
    run_ticks(world, 2);
    const tr_command lag = {.seat = 1, .kind = TR_SEAT_LAG, .tick = 1, .lag = TR_FIX(3)};
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){0, .commands = &lag, .command_count = 1}));
    cr_assert_eq(number_of(world, tr_scene(world), sum), 3);
    tr_world_destroy(world);
}

Test(recall, a_corrected_leave_that_no_system_handles_rewinds_nothing) {
    tr_world *world = open_world();
    const tr_command leave = {.seat = 1, .kind = TR_LEAVE, .tick = 2};
    run_ticks(world, 4);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){1, .commands = &leave, .command_count = 1}));
    cr_assert(tr_plan_of_type(world, TRAIL).reason == TR_KEPT && tr_plan_of_type(world, SPOT).reason == TR_KEPT);
    tr_world_destroy(world);
}

static void recall_within(tr_world *world, tr_id node, tr_id parent, const void *value, void *user) {
    cr_assert_gt(recall(world, TR_FIX(5.5)).count, 0);
    note(world, node, parent, value, user);
}

Test(recall, can_be_called_from_its_own_visitor) {
    tr_world *world = open_world();
    for (run_ticks(world, DEPTH); tr_now(world) < TICKS; run_ticks(world, 1)) {
        frame f = {0};
        require_ok(world, tr_recall(world, TRAIL, TR_FIX(2.5), recall_within, &f));
        require_recalled(world, TR_FIX(2.5), f);
    }
    tr_world_destroy(world);
}

Test(recall, passes_the_determinism_check) {
    tr_check_report report;
    cr_assert_eq(tr_check(&(tr_check_desc){&game, .seed = 1, .ticks = 100}, &report), TR_OK, "%s", report.message);
}

Test(recall, refuses_a_bad_depth_a_wrong_type_and_writing_to_a_past) {
    tr_world *world = make_world(NULL);
    const tr_type type = register_number(world, &(tr_type_desc){.name = "Plain"});
    cr_assert_not(tr_register_past(world, &(tr_past_desc){"Past", .of = type}).number);
    require_error(tr_world_error(world), TR_ERR_INVALID, "1 to 256 ticks");
    cr_assert_not(tr_register_past(world, &(tr_past_desc){"Past", type, .ticks = TR_MAX_RECALL + 1}).number);
    require_error(tr_world_error(world), TR_ERR_LIMIT, "1 to 256 ticks");
    const tr_type past = tr_register_past(world, &(tr_past_desc){"Past", type, .ticks = TR_MAX_RECALL});
    cr_assert_not(tr_register_past(world, &(tr_past_desc){"Deeper", past, .ticks = 1}).number);
    require_refusal(world, tr_recall(world, type, 0, note, NULL), TR_ERR_INVALID, "Plain");
    cr_assert_not(tr_add_child(world, tr_scene(world), past, NULL).bits);
    require_error(tr_world_error(world), TR_ERR_INVALID, "Past");
    tr_world_destroy(world);
}
