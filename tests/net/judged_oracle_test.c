/* What a client drew is what the server judges, in random crowds whose paths bend in every tick. The oracle is the
 * value that each client really drew, which it sends as its input. */
#include "support/memfile.h"
#include "support/recorded_match.h"
#include "support/served_match.h"

#include <math.h>
#include <string.h>

typedef struct Aim {
    uint32_t key;
    float x;
} Aim;

typedef struct Spot {
    tr_fix x;
} Spot;

static const tr_type TARGET = {1}, SPOT = {2}, SHADOW = {3}, EXTRA = {4}, PAST = {5}, TALLY = {6};
enum { SEATS = 3, WARM_UP = 300, TICKS = 660, LIFE = 400 };

typedef struct Tally {
    uint32_t shots, misses, bent;
    uint32_t most_lag, last_lag;
} Tally;

static struct trial {
    uint64_t seed;
    uint32_t targets, extras, depth;
    uint32_t other_depth; /* of a past that no shot is judged in */
    tr_fix quantum;
    bool churns;
    bool in_step;   /* all rest at the same times, so the budget runs out at once */
    bool adds_late; /* a Spot then has an id that its parent does not imply */
} t;

/* A target dodges, rests for a while, or jumps. */
static tr_fix step_of(tr_id node, tr_tick tick) {
    const uint64_t own = t.in_step ? 0 : node.bits;
    tr_rng phase = tr_rng_seed(own ^ t.seed, (tick + own % 23) / 23);
    tr_rng rng = tr_rng_seed(node.bits, tick);
    if (tr_rng_below(&phase, 3) == 0) {
        return 0;
    }
    return tr_rng_below(&rng, 400) ? TR_FIX(0.01) * ((tr_fix)tr_rng_below(&rng, 101) - 50) : TR_FIX(40);
}

static void dodge(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    ((Spot *)value)->x += step_of(node, tr_now(world));
}

static uint64_t age_of(uint32_t key, tr_tick tick) {
    return t.churns && key % 3 == 0 ? (tick + key * UINT64_C(37)) % LIFE : LIFE - 1;
}

static void populate(tr_world *world, void *user) {
    (void)user;
    for (uint32_t key = 1; key <= t.targets; key++) {
        tr_id target = tr_find_child(world, tr_scene(world), TARGET, key);
        if (target.bits && age_of(key, tr_now(world)) == 0) {
            tr_dispose(world, target);
        } else if (!target.bits) {
            target = tr_create(world, &(tr_node_desc){.type = TARGET, .key = key});
            tr_add_component(world, target, SHADOW, NULL);
        }
        if (tr_alive(world, target) && !tr_component(world, target, SPOT).bits &&
            (!t.adds_late || (tr_now(world) + key) % 2)) {
            tr_add_component(world, target, SPOT, NULL);
        }
    }
}

typedef struct search {
    tr_id target;
    double x;
} search;

static void look(tr_world *world, tr_id node, tr_id parent, const void *value, void *user) {
    (void)world, (void)node;
    search *s = user;
    s->x = tr_same(parent, s->target) ? tr_fix_to_double(((const Spot *)value)->x) : s->x;
}

static double recalled_x(tr_world *world, tr_id target, tr_fix ago) {
    search s = {target, NAN};
    require_ok(world, tr_recall(world, PAST, ago, look, &s));
    return s.x;
}

/* A new target is first sent out of turn, so it is shot only once it is older than any value that can be drawn. */
static void judge(tr_world *world, void *user) {
    (void)user;
    Tally *tally = tr_write(world, tr_scene(world), TALLY);
    tally->last_lag = (uint32_t)tr_fix_floor(tr_seat_lag(world, 1));
    tally->most_lag = tally->last_lag > tally->most_lag ? tally->last_lag : tally->most_lag;
    for (tr_seat seat = 1; seat <= SEATS && tr_now(world) > WARM_UP; seat++) {
        const Aim *aim = tr_input(world, seat);
        const tr_id target = tr_find_child(world, tr_scene(world), TARGET, aim->key);
        if (aim->key && age_of(aim->key, tr_now(world)) > t.depth + 40) {
            const double slack = 0.01 + tr_fix_to_double(t.quantum) / 2;
            const tr_fix lag = tr_seat_lag(world, seat);
            tally->shots++;
            tally->misses += !(fabs(recalled_x(world, target, lag) - aim->x) <= slack);
            /* Any other time than the seat's lag gives the true path. */
            tally->bent += fabs(recalled_x(world, target, lag + 1) - aim->x) > slack;
        }
    }
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world, &(tr_type_desc){.name = "Target"});
    static const char *const names[] = {"Spot", "Shadow", "Extra"};
    for (uint32_t i = 0; i < COUNT_OF(names); i++) {
        const tr_type type =
            tr_register(world, &(tr_type_desc){names[i], sizeof(Spot), _Alignof(Spot), {TR_FIX_FIELD(Spot, x)}});
        tr_replicate(world, &(tr_replication_desc){type, .fields = {{"x", .jump = TR_FIX(20), .quantum = t.quantum}}});
        tr_add_system(world, &(tr_system_desc){names[i], .type = type, .update = dodge, .server_only = true});
    }
    tr_register_past(world, &(tr_past_desc){"Past", SPOT, .ticks = t.depth});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Tally), .fields = {TR_FIELD(Tally, shots), TR_FIELD(Tally, misses),
                                                                    TR_FIELD(Tally, bent), TR_FIELD(Tally, most_lag),
                                                                    TR_FIELD(Tally, last_lag)}});
    tr_replicate(world, &(tr_replication_desc){TALLY, .audience = TR_TO_NOBODY});
    if (t.other_depth) {
        tr_register_past(world, &(tr_past_desc){"Other", TALLY, .ticks = t.other_depth});
    }
    tr_add_system(world, &(tr_system_desc){"populate", populate, .server_only = true});
    tr_add_system(world, &(tr_system_desc){"judge", judge, .reads_input = true, .reads = {PAST, TARGET},
                                           .writes = {TALLY}, .server_only = true});
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    tr_add_component(world, tr_scene(world), TALLY, NULL);
    for (uint32_t i = 0; i < t.extras; i++) {
        tr_add_child(world, tr_scene(world), EXTRA, NULL);
    }
}

/* Each seat sees another number of targets, so their turns differ even where their lags are the same. */
static uint32_t targets_of(tr_seat seat) {
    return t.targets - (seat - 1U) * (t.targets / 20);
}

static void view(tr_world *world, tr_seat seat, tr_view *seen, void *context) {
    (void)context;
    for (uint32_t key = 1; key <= targets_of(seat); key++) {
        tr_view_add(seen, tr_find_child(world, tr_scene(world), TARGET, key), 1 + key % 5);
    }
    for (tr_id extra = tr_first_child(world, tr_scene(world), EXTRA); extra.bits;) {
        tr_view_add(seen, extra, 1);
        extra = tr_next_sibling(world, extra);
    }
}

static const tr_game game = {.name = "dodge",
                             .input = {TR_STRUCT(Aim), .fields = {TR_FIELD(Aim, key), TR_FIELD(Aim, x)}},
                             .define = define,
                             .start = start,
                             .view = view};

static void take_aim(test_client *g) {
    const tr_seat seat = tr_client_seat(g->client);
    const uint32_t key = seat ? 1 + (uint32_t)(g->asks * 7919 % targets_of(seat)) : 0;
    Spot spot;
    const tr_id target = tr_find_child(g->world, tr_scene(g->world), TARGET, key);
    const bool drawn = target.bits && !tr_read_drawn(g->world, target, SPOT, &spot);
    const Aim aim = {drawn ? key : 0, drawn ? (float)tr_fix_to_double(spot.x) : 0};
    memcpy(g->held.bytes, &aim, sizeof aim);
}

/* Returns whether a client warned that the past is too short. */
static bool play(served_match_desc desc, uint32_t frame_rate, Tally *tally) {
    desc.game = &game;
    desc.seats = SEATS;
    desc.ticks = TICKS + 300;
    desc.seed = t.seed;
    desc.unwatched = true;
    served_match *v = served_match_open(&desc);
    memfile file = {0};
    require_ok(v->world, tr_record_start(v->world, &(tr_record_desc){memfile_io(&file)}));
    for (uint32_t i = 1; i <= SEATS; i++) {
        v->clients[i]->frame_rate = frame_rate;
    }
    v->after_frame = take_aim;
    served_match_play(v, TICKS * 1000 / 60);
    bool warned = false;
    for (uint32_t i = 1; i <= SEATS; i++) {
        warned |= tr_client_next_warning(v->clients[i]->client, &(tr_error){0});
    }
    *tally = *(const Tally *)tr_read(v->world, tr_scene(v->world), TALLY);
    require_ok(v->world, tr_record_stop(v->world));
    tr_replay *replay = must_open(&(tr_replay_desc){memfile_io(&file), .game = &game});
    cr_assert_eq(verify_all(replay), checksum_now(v->world));
    tr_replay_close(replay);
    memfile_free(&file);
    served_match_close(v);
    return warned;
}

Test(judged, is_what_was_drawn_whatever_the_budget_unless_the_client_warns) {
    uint64_t shots = 0, bent = 0;
    for (uint64_t seed = 1, seeds = seed_count(12); seed <= seeds; seed++) {
        tr_rng rng = tr_rng_seed(seed, 0);
        t = (struct trial){.seed = seed};
        t.targets = 20 + (uint32_t)tr_rng_below(&rng, 120);
        t.extras = (uint32_t)tr_rng_below(&rng, 2) * 60;
        t.depth = 48 + (uint32_t)tr_rng_below(&rng, 100);
        t.quantum = tr_rng_below(&rng, 2) ? TR_FIX_ONE / 64 : 0;
        t.churns = tr_rng_below(&rng, 2);
        t.adds_late = tr_rng_below(&rng, 2);
        t.other_depth = (uint32_t[]){0, 4, 256}[tr_rng_below(&rng, 3)];
        served_match_desc desc = {0};
        desc.conditions.latency_us = 10000 + (uint32_t)tr_rng_below(&rng, 80000);
        desc.conditions.jitter_us = (uint32_t)tr_rng_below(&rng, 2) * 4000;
        desc.server.state_rate = (uint32_t[]){20, 30, 30, 60}[tr_rng_below(&rng, 4)];
        desc.server.bytes_per_second = 5000U << tr_rng_below(&rng, 4);
        /* With less, the wait could grow faster than the drawn time falls back, and targets would be held. */
        t.in_step = seed % 3 == 0 && desc.server.bytes_per_second >= 10000;
        Tally tally;
        const bool warned = play(desc, (uint32_t[]){30, 60, 144}[tr_rng_below(&rng, 3)], &tally);
        cr_expect(warned || tally.misses == 0, "seed %d: %u of %u miss", (int)seed, tally.misses, tally.shots);
        shots += warned ? 0 : tally.shots;
        bent += warned ? 0 : tally.bent;
    }
    cr_assert(shots > 3000 && bent > shots / 4, "the trials were too tame: %d of %d", (int)bent, (int)shots);
}

Test(judged, is_what_was_drawn_when_a_turn_takes_more_than_half_a_second) {
    t = (struct trial){.targets = 150, .depth = 200};
    Tally tally;
    const served_match_desc desc = {.conditions = {20000}, .server = {.state_rate = 60, .bytes_per_second = 6000}};
    cr_assert_not(play(desc, 60, &tally));
    cr_assert(tally.misses == 0 && tally.bent > 500, "%u miss, %u are bent", tally.misses, tally.bent);
}

Test(judged, is_what_was_drawn_at_a_low_state_rate_or_the_client_warns_whatever_other_past_there_is) {
    uint32_t warnings = 0;
    for (uint32_t depth = 28; depth <= 44; depth += 2) {
        t = (struct trial){.targets = 20, .depth = depth, .other_depth = 128};
        Tally tally;
        const bool warned = play((served_match_desc){.conditions = {50000}, .server.state_rate = 10}, 60, &tally);
        cr_expect(warned || tally.misses == 0, "depth %u: %u miss", depth, tally.misses);
        warnings += warned;
    }
    cr_assert(warnings > 0 && warnings < 9);
}

Test(judged, the_wait_for_the_first_view_does_not_put_the_drawn_time_further_back) {
    t = (struct trial){.targets = 300, .depth = 200};
    Tally tally;
    cr_assert_not(play((served_match_desc){.conditions = {20000}, .server.bytes_per_second = 20000}, 60, &tally));
    cr_assert(tally.most_lag < 45 && tally.most_lag <= tally.last_lag + 5, "%u at most, and %u at last", tally.most_lag,
              tally.last_lag);
}

/* Only a state's packet of index 0 has the backlog, and with jitter it is seldom the first to arrive. */
Test(judged, a_past_that_is_too_short_is_reported_though_a_states_packets_overtake_each_other) {
    t = (struct trial){.targets = 900, .depth = 24};
    Tally tally;
    cr_assert(play((served_match_desc){.conditions = {20000, 8000}}, 60, &tally) && tally.misses > 0);
}
