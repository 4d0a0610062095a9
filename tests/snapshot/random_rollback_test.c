/* The central promise, on random games: a selective rollback, a full one and a straight run give the same bits. */
#include "model/random_game.h"
#include "support/expect.h"

#include <inttypes.h>
#include <string.h>

enum { TICKS = 48, WINDOW = 8 };

typedef struct player {
    random_game game;
    tr_world *world;
} player;

typedef struct trial {
    uint64_t seed;
    tr_rng rng;
    player selective, full;
    rg_input truth[TICKS + 1][RG_SEATS], guess[TICKS + 1][RG_SEATS];
    uint64_t straight[TICKS + 1];
    tr_tick known; /* the guesses are right up to here */
    bool selected; /* a plan re-ran one system, and skipped another that had written */
} trial;

static void begin(player *p, uint64_t seed, uint64_t hash_mask, uint32_t history) {
    tr_error error;
    random_game_make(&p->game, seed);
    p->game.hash_mask = hash_mask;
    p->world = tr_game_start(&(tr_match_desc){.game = &p->game.game, .seats = RG_SEATS}, history, NULL, &error);
    require(p->world, "seed %" PRIu64 ": %s", seed, error.message);
}

static void make_up(tr_rng *rng, rg_input *inputs) {
    for (size_t seat = 0; seat < RG_SEATS; seat++) {
        inputs[seat].buttons = (uint8_t)tr_rng_below(rng, 3);
    }
}

static void run_straight(trial *t, uint64_t hash_mask) {
    player p;
    begin(&p, t->seed, hash_mask, 0);
    t->straight[0] = checksum_now(p.world);
    for (tr_tick tick = 1; tick <= TICKS; tick++) {
        make_up(&t->rng, t->truth[tick]);
        require_ok(p.world, tr_step(p.world, t->truth[tick]));
        t->straight[tick] = checksum_now(p.world);
    }
    tr_world_destroy(p.world);
}

static bool was_selective(const player *p, tr_tick from) {
    bool reran = false;
    bool skipped = false;
    for (uint32_t i = 0; i < RG_SYSTEMS; i++) {
        const bool rerun = tr_plan_of_system(p->world, (tr_system){(uint16_t)(i + 1)}).rerun;
        reran |= rerun;
        skipped |= !rerun && p->game.systems[i].last_write > from;
    }
    return reran && skipped;
}

/* The truth arrives up to `tick`, and the guesses after it may change too. */
static void learn(trial *t, tr_tick tick) {
    const tr_tick now = tr_now(t->full.world);
    memcpy(t->guess, t->truth, (tick + 1) * sizeof *t->guess);
    for (tr_tick later = tick + 1; later <= now; later += 2) {
        make_up(&t->rng, t->guess[later]);
    }
    tr_rollback_desc desc = {.tick = t->known, .inputs = t->guess[t->known + 1]};
    require_ok(t->selective.world, tr_roll_back(t->selective.world, &desc));
    desc.full = true;
    require_ok(t->full.world, tr_roll_back(t->full.world, &desc));
    t->selected |= was_selective(&t->selective, t->known);
    for (tr_tick at = t->known; at <= now; at++) {
        const uint64_t checksum = checksum_at(t->selective.world, at);
        require(checksum == checksum_at(t->full.world, at) && (at > tick || checksum == t->straight[at]),
                "seed %" PRIu64 ": tick %" PRIu64 " differs after a rollback from %" PRIu64 " to %" PRIu64, t->seed, at,
                now, t->known);
    }
    t->known = tick;
}

static bool run_trial(uint64_t seed, uint64_t hash_mask) {
    trial t = {.seed = seed, .rng = tr_rng_seed(seed, 2)};
    run_straight(&t, hash_mask);
    begin(&t.selective, seed, hash_mask, WINDOW);
    begin(&t.full, seed, hash_mask, WINDOW);
    for (tr_tick now = 1; now <= TICKS; now++) {
        make_up(&t.rng, t.guess[now]);
        require_ok(t.selective.world, tr_step(t.selective.world, t.guess[now]));
        require_ok(t.full.world, tr_step(t.full.world, t.guess[now]));
        if (now - t.known == WINDOW || tr_rng_below(&t.rng, 3) == 0) {
            learn(&t, t.known + 1 + tr_rng_below(&t.rng, (uint32_t)(now - t.known)));
        }
    }
    if (t.known < TICKS) {
        learn(&t, TICKS);
    }
    tr_world_destroy(t.selective.world);
    tr_world_destroy(t.full.world);
    return t.selected;
}

Test(random_rollback, equals_a_straight_run_at_every_tick) {
    const uint64_t games = seed_count(200);
    uint64_t selected = 0;
    for (uint64_t seed = 1; seed <= games; seed++) {
        selected += run_trial(seed, 0);
    }
    cr_log_info("%" PRIu64 " of %" PRIu64 " games had a plan that re-ran one system and skipped a writer", selected,
                games);
    cr_assert_geq(selected, games / 4);
}

Test(random_rollback, equals_a_straight_run_when_ids_clash) {
    for (uint64_t seed = 1; seed <= seed_count(200); seed++) {
        run_trial(seed, 7);
    }
}

static void edit(player *p, tr_rng *rng) {
    rg_routine routine = p->game.systems[tr_rng_below(rng, RG_SYSTEMS)];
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

Test(random_rollback, keeps_the_tree_whole_across_edits) {
    for (uint64_t seed = 1; seed <= seed_count(100); seed++) {
        player p;
        tr_rng rng = tr_rng_seed(seed, 3);
        begin(&p, seed, 0, WINDOW);
        for (int round = 0; round < 6; round++) {
            rg_input inputs[4][RG_SEATS];
            for (size_t i = 0; i < COUNT_OF(inputs); i++) {
                make_up(&rng, inputs[i]);
                run_ticks(p.world, 1);
                if (tr_rng_below(&rng, 3) == 0) {
                    edit(&p, &rng);
                }
            }
            const tr_rollback_desc desc = {.tick = tr_now(p.world) - COUNT_OF(inputs), .inputs = inputs};
            require_ok(p.world, tr_roll_back(p.world, &desc));
            require_whole(&p, seed);
        }
        tr_world_destroy(p.world);
    }
}
