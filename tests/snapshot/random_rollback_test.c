/* The central promise, on random games: a selective rollback, a full one and a straight run give the same bits, the
 * same confirmed effects and the same outgoing messages. */
#include "model/random_presenter.h"
#include "support/expect.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { TICKS = 48, WINDOW = 8 };

typedef struct player {
    random_game game;
    tr_world *world;
} player;

/* What comes from outside in one tick, beside the inputs. A tick of 0 means nothing. */
typedef struct arrival {
    tr_command command;
    rg_value payload;
} arrival;

typedef struct script {
    rg_input inputs[TICKS + 1][RG_SEATS];
    arrival arrivals[TICKS + 1];
} script;

/* How often the random games reached the cases that they are there for. */
typedef struct coverage {
    uint64_t selective, confirmed, cancelled, reworded, returned, corrections, routed, dead_letters;
    uint64_t idle[RG_ON_LEAVE + 1]; /* by form: the games in which such a handler was skipped only for being idle */
} coverage;

typedef struct trial {
    uint64_t seed;
    tr_rng rng;
    player selective, full;
    random_presenter random_presenter;
    script truth, guess;
    uint64_t straight[TICKS + 1];
    trail confirmed, routed;
    tr_tick known; /* the guesses are right up to here */
    bool selected; /* a plan re-ran one system, and skipped another that had written */
    bool idle[RG_ON_LEAVE + 1];
} trial;

static void begin(player *p, uint64_t seed, uint64_t hash_mask, uint32_t history) {
    tr_error error;
    random_game_make(&p->game, seed);
    p->game.hash_mask = hash_mask;
    p->world = tr_game_start(&(tr_match_desc){&p->game.game, RG_SEATS, RG_LOCATION}, history, NULL, &error);
    require(p->world, "seed %" PRIu64 ": %s", seed, error.message);
}

static void make_up(tr_rng *rng, rg_input *inputs) {
    for (size_t seat = 0; seat < RG_SEATS; seat++) {
        inputs[seat].buttons = (uint8_t)tr_rng_below(rng, 3);
    }
}

static void make_up_arrival(tr_rng *rng, tr_world *world, tr_tick tick, arrival *a) {
    const tr_type type = {(uint16_t)(1 + tr_rng_below(rng, RG_TYPES))};
    const uint32_t choice = tr_rng_below(rng, 40);
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{type, TR_READ}}});
    *a = (arrival){.command = {.seat = 1 + choice % RG_SEATS, .tick = choice < 6 ? tick : 0},
                   .payload.n = tr_rng_next(rng)};
    if (choice < 2) {
        a->command.kind = choice ? TR_JOIN : TR_LEAVE;
    } else if (choice < 4 && tr_next(&s)) {
        a->command.type = rg_of_clan(RG_MESSAGES, type);
        a->command.to = s.ids[0];
    } else {
        a->command.type = rg_of_clan(RG_COMMANDS, type);
    }
}

static tr_command command_of(const arrival *a) {
    tr_command command = a->command;
    command.payload = &a->payload;
    return command;
}

static void play(tr_world *world, const script *s) {
    const tr_command command = command_of(&s->arrivals[tr_now(world) + 1]);
    if (command.tick) {
        require_ok(world, tr_submit(world, &command));
    }
    require_ok(world, tr_step(world, s->inputs[tr_now(world) + 1]));
}

static void run_straight(trial *t, uint64_t hash_mask) {
    player p;
    random_presenter a;
    begin(&p, t->seed, hash_mask, 0);
    random_presenter_open(&a, p.world, &p.game);
    t->straight[0] = checksum_now(p.world);
    for (tr_tick tick = 1; tick <= TICKS; tick++) {
        make_up(&t->rng, t->truth.inputs[tick]);
        make_up_arrival(&t->rng, p.world, tick, &t->truth.arrivals[tick]);
        play(p.world, &t->truth);
        t->straight[tick] = checksum_now(p.world);
    }
    random_presenter_watch(&a);
    t->confirmed = a.confirmed;
    t->routed = a.routed;
    random_presenter_close(&a);
}

static bool was_selective(const player *p, tr_tick from) {
    bool reran = false;
    bool skipped = false;
    for (uint32_t i = 0; i < p->game.system_count; i++) {
        const bool rerun = tr_plan_of_system(p->world, (tr_system){(uint16_t)(i + 1)}).rerun;
        reran |= rerun;
        skipped |= !rerun && p->game.systems[i].last_write > from;
    }
    return reran && skipped;
}

static void note_idle_handlers(trial *t) {
    const player *p = &t->selective;
    rg_types influenced = 0;
    for (tr_type type = {1}; type.number <= (uint16_t)RG_FOREIGN; type.number++) {
        const tr_reason reason = tr_plan_of_type(p->world, type).reason;
        influenced |= (rg_types)(reason != TR_KEPT && reason != TR_REWOUND_NEEDED) << type.number;
    }
    for (uint32_t i = 0; i < p->game.system_count; i++) {
        const rg_routine *system = &p->game.systems[i];
        if ((system->footprint.reads | system->footprint.writes) & influenced &&
            !tr_plan_of_system(p->world, (tr_system){(uint16_t)(i + 1)}).rerun) {
            t->idle[system->form] = true;
        }
    }
}

/* Half of the guesses are right, so that some rollbacks correct only inputs, or only one command. */
static void guess(trial *t, tr_tick tick) {
    memcpy(t->guess.inputs[tick], t->truth.inputs[tick], sizeof t->guess.inputs[tick]);
    t->guess.arrivals[tick] = t->truth.arrivals[tick];
    if (tr_rng_below(&t->rng, 2)) {
        make_up(&t->rng, t->guess.inputs[tick]);
    }
    if (tr_rng_below(&t->rng, 2)) {
        make_up_arrival(&t->rng, t->full.world, tick, &t->guess.arrivals[tick]);
    }
}

/* The truth arrives up to `tick`, and the guesses after it may change too. */
static void learn(trial *t, tr_tick tick) {
    const tr_tick now = tr_now(t->full.world);
    memcpy(t->guess.inputs, t->truth.inputs, (tick + 1) * sizeof *t->guess.inputs);
    memcpy(t->guess.arrivals, t->truth.arrivals, (tick + 1) * sizeof *t->guess.arrivals);
    for (tr_tick later = tick + 1; later <= now; later += 2) {
        guess(t, later);
    }
    tr_command commands[WINDOW];
    tr_rollback_desc desc = {.tick = t->known, .inputs = t->guess.inputs[t->known + 1], .commands = commands};
    for (tr_tick at = t->known + 1; at <= now; at++) {
        commands[desc.command_count] = command_of(&t->guess.arrivals[at]);
        desc.command_count += commands[desc.command_count].tick != 0;
    }
    require_ok(t->selective.world, tr_roll_back(t->selective.world, &desc));
    desc.full = true;
    require_ok(t->full.world, tr_roll_back(t->full.world, &desc));
    t->selected |= was_selective(&t->selective, t->known);
    note_idle_handlers(t);
    for (tr_tick at = t->known; at <= now; at++) {
        const uint64_t checksum = checksum_at(t->selective.world, at);
        require(checksum == checksum_at(t->full.world, at) && (at > tick || checksum == t->straight[at]),
                "seed %" PRIu64 ": tick %" PRIu64 " differs after a rollback from %" PRIu64 " to %" PRIu64, t->seed, at,
                now, t->known);
    }
    t->known = tick;
    require_ok(t->selective.world, tr_finalize(t->selective.world, tick));
}

static void judge(trial *t, coverage *total) {
    const random_presenter *a = &t->random_presenter;
    random_presenter_watch(&t->random_presenter);
    random_presenter_require_nothing_pending(a);
    require(a->confirmed.count == t->confirmed.count && a->confirmed.hash == t->confirmed.hash,
            "seed %" PRIu64 ": other effects", t->seed);
    require(a->routed.count == t->routed.count && a->routed.hash == t->routed.hash, "seed %" PRIu64 ": other messages",
            t->seed);
    total->selective += t->selected;
    total->confirmed += a->confirmed.count;
    total->cancelled += a->cancelled;
    total->reworded += a->reworded;
    total->returned += a->returned;
    total->corrections += a->corrections;
    total->routed += a->routed.count;
    total->dead_letters += a->dead_letters;
    for (size_t form = 0; form < COUNT_OF(t->idle); form++) {
        total->idle[form] += t->idle[form];
    }
}

/* Only one world is presented, so the checksums also show that presenting changes nothing. */
static void run_trial(uint64_t seed, uint64_t hash_mask, coverage *total) {
    trial t = {.seed = seed, .rng = tr_rng_seed(seed, 2)};
    run_straight(&t, hash_mask);
    begin(&t.selective, seed, hash_mask, WINDOW);
    begin(&t.full, seed, hash_mask, WINDOW);
    random_presenter_open(&t.random_presenter, t.selective.world, &t.selective.game);
    for (tr_tick now = 1; now <= TICKS; now++) {
        guess(&t, now);
        play(t.selective.world, &t.guess);
        play(t.full.world, &t.guess);
        if (now - t.known == WINDOW || tr_rng_below(&t.rng, 3) == 0) {
            learn(&t, t.known + 1 + tr_rng_below(&t.rng, (uint32_t)(now - t.known)));
        }
        if (now % 4 == 0 || tr_rng_below(&t.rng, 4)) {
            random_presenter_watch(&t.random_presenter);
        }
    }
    if (t.known < TICKS) {
        learn(&t, TICKS);
    }
    judge(&t, total);

    tr_world_destroy(t.full.world);
    random_presenter_close(&t.random_presenter);
}

Test(random_rollback, equals_a_straight_run_at_every_tick) {
    const uint64_t games = seed_count(200);
    coverage total = {0};
    for (uint64_t seed = 1; seed <= games; seed++) {
        run_trial(seed, 0, &total);
    }
    cr_log_info("%" PRIu64 " of %" PRIu64 " games had a plan that re-ran one system and skipped a writer",
                total.selective, games);
    cr_assert_geq(total.selective, games / 4);
    const uint64_t cases[] = {total.confirmed,   total.cancelled, total.reworded,    total.returned,
                              total.corrections, total.routed,    total.dead_letters};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_geq(cases[i], games / 4, "case %zu came up only %" PRIu64 " times", i, cases[i]);
    }
    for (int form = RG_START; form <= RG_ON_LEAVE; form++) {
        cr_log_info("handlers of form %d were idle in %" PRIu64 " games", form, total.idle[form]);
        cr_assert_geq(total.idle[form], games / 20, "form %d was idle in %" PRIu64 " games", form, total.idle[form]);
    }
}

Test(random_rollback, equals_a_straight_run_when_ids_clash) {
    for (uint64_t seed = 1; seed <= seed_count(200); seed++) {
        run_trial(seed, 7, &(coverage){0});
    }
}

static void edit(player *p, tr_rng *rng) {
    rg_routine routine = p->game.systems[tr_rng_below(rng, RG_PLAIN_SYSTEMS)];
    rg_run(p->world, &routine, tr_rng_next(rng));
    /* A plan already covers what a system does, so the edit also makes births that perhaps no system would. */
    for (uint16_t type = 1; type <= (uint16_t)RG_TYPES; type++) {
        for (uint16_t parent = 0; parent <= (uint16_t)RG_TYPES; parent++) {
            if (p->game.types[type].parents & 1U << parent) {
                routine = (rg_routine){.game = &p->game, .count = 1, .actions = {{RG_CREATE, {type}, {parent}, 4}}};
                rg_run(p->world, &routine, tr_rng_next(rng));
            }
        }
    }
}

/* A copy is built from ids alone, so it would crash on an orphan, and go another way if an index were wrong. */
static void require_whole(player *p, uint64_t seed) {
    player copy;
    begin(&copy, seed, 0, 0);
    tr_snapshot *snapshot = tr_snapshot_take(p->world, tr_now(p->world), NULL, 0);
    require_ok(copy.world, tr_snapshot_load(copy.world, snapshot, NULL, 0));
    run_ticks(p->world, 2);
    run_ticks(copy.world, 2);
    require(checksum_now(p->world) == checksum_now(copy.world), "seed %" PRIu64, seed);
    tr_snapshot_destroy(snapshot);
    tr_world_destroy(copy.world);
}

/* A run with edits: for each tick its inputs, and the seed of the edits that follow its step, or 0. */
typedef struct edited_run {
    uint64_t seed;
    rg_input inputs[TICKS + 1][RG_SEATS];
    uint64_t edits[TICKS + 1];
} edited_run;

static uint64_t sum_of_types(tr_world *world) {
    uint64_t sum = 0;
    for (tr_type type = {1}; type.number <= (uint16_t)RG_FOREIGN; type.number++) {
        uint64_t checksum;
        require_ok(world, tr_type_checksum(world, type, tr_now(world), &checksum));
        sum += checksum;
    }
    return sum;
}

static void step_and_edit(player *p, const edited_run *run) {
    const tr_tick tick = tr_now(p->world) + 1;
    require_ok(p->world, tr_step(p->world, run->inputs[tick]));
    if (run->edits[tick]) {
        tr_rng rng = tr_rng_seed(run->edits[tick], 0);
        for (const uint64_t before = sum_of_types(p->world); sum_of_types(p->world) == before;) {
            edit(p, &rng);
        }
    }
}

static uint64_t straight_checksum(const edited_run *run, tr_tick tick) {
    player p;
    begin(&p, run->seed, 0, 0);
    while (tr_now(p.world) < tick) {
        step_and_edit(&p, run);
    }
    const uint64_t checksum = checksum_now(p.world);
    tr_world_destroy(p.world);
    return checksum;
}

/* Returns whether the rollback had to be refused. */
static bool roll_back_among_edits(player *pair, edited_run *run, tr_rng *rng) {
    const tr_tick now = tr_now(pair->world);
    const tr_tick from = now - 1 - tr_rng_below(rng, 4);
    edited_run corrected = *run;
    char words[32] = "";
    for (tr_tick tick = from + 1; tick <= now; tick++) {
        make_up(rng, corrected.inputs[tick]);
        if (run->edits[tick]) {
            (void)snprintf(words, sizeof words, "edited in tick %" PRIu64 ",", tick);
        }
    }
    *run = words[0] ? *run : corrected;
    const uint64_t expected = straight_checksum(run, now);
    for (int full = 0; full < 2; full++) {
        tr_world *world = pair[full].world;
        const tr_rollback_desc desc = {.tick = from, .inputs = corrected.inputs[from + 1], .full = full};
        if (words[0]) {
            require_refusal(world, tr_roll_back(world, &desc), TR_ERR_FINAL, words);
        } else {
            require_ok(world, tr_roll_back(world, &desc));
        }
        require(checksum_now(world) == expected, "seed %" PRIu64 ", tick %" PRIu64, run->seed, now);
    }
    return words[0];
}

Test(random_rollback, keeps_every_edit_and_equals_a_straight_run_with_them) {
    enum { ROUNDS = 6 };
    const uint64_t games = seed_count(100);
    uint64_t refused = 0;
    for (uint64_t seed = 1; seed <= games; seed++) {
        player pair[2];
        edited_run run = {.seed = seed};
        tr_rng rng = tr_rng_seed(seed, 3);
        begin(&pair[0], seed, 0, WINDOW);
        begin(&pair[1], seed, 0, WINDOW);
        for (tr_tick tick = 1; tick <= (tr_tick)4 * ROUNDS; tick++) {
            make_up(&rng, run.inputs[tick]);
            run.edits[tick] = tr_rng_below(&rng, 4) ? 0 : tr_rng_next(&rng);
            step_and_edit(&pair[0], &run);
            step_and_edit(&pair[1], &run);
            refused += tick % 4 == 0 && roll_back_among_edits(pair, &run, &rng);
        }
        require_whole(&pair[0], seed);
        tr_world_destroy(pair[0].world);
        tr_world_destroy(pair[1].world);
    }
    cr_assert(refused >= games * ROUNDS / 4 && refused <= games * ROUNDS * 3 / 4, "%" PRIu64 " were refused", refused);
}
