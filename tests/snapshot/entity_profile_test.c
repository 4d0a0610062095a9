/* The profiler's zones and the statistics of calls must agree with each other, on random games. */
#include "model/entity_game.h"
#include "support/sandbox.h"
#include "support/serial_jobs.h"

#include <string.h>

enum { WINDOW = 4, ROUNDS = 6, MOST_SYSTEMS = EG_SYSTEMS + EG_REALMS };

typedef struct profile {
    tr_zone open[3];
    uint32_t depth;
    uint32_t ticks, rerun_ticks, rollbacks;
    tr_call_stats zones[MOST_SYSTEMS + 1], heard[MOST_SYSTEMS + 1]; /* by system */
    const char *names[MOST_SYSTEMS + 1];
} profile;

static void begin(const tr_zone *zone, void *user) {
    profile *p = user;
    const tr_zone *outer = p->depth ? &p->open[p->depth - 1] : NULL;
    if (zone->kind == TR_ZONE_ROLLBACK) {
        require(!outer && zone->rerun && !strcmp(zone->name, "rollback"), "a rollback lies within something");
    } else if (zone->kind == TR_ZONE_TICK) {
        require(!outer || (outer->kind == TR_ZONE_ROLLBACK && zone->tick > outer->tick), "a tick is misplaced");
        require(zone->rerun == (outer != NULL) && !strcmp(zone->name, "tick"), "a tick is mislabelled");
    } else {
        require(outer && outer->kind == TR_ZONE_TICK, "a system lies outside a tick");
        require(zone->tick == outer->tick && zone->rerun == outer->rerun, "a system is mislabelled");
        p->names[zone->system.number] = zone->name;
    }
    p->open[p->depth++] = *zone;
}

static void end(const tr_zone *zone, void *user) {
    profile *p = user;
    require(p->depth > 0, "a zone ended that had not begun");
    const tr_zone *began = &p->open[--p->depth];
    require(zone->kind == began->kind && zone->system.number == began->system.number && zone->tick == began->tick &&
                zone->rerun == began->rerun && zone->name == began->name,
            "'%s' ended within '%s'", zone->name, began->name);
    require(zone->rerun || zone->reused == 0, "a new tick reused calls");
    p->rollbacks += zone->kind == TR_ZONE_ROLLBACK;
    *(zone->rerun ? &p->rerun_ticks : &p->ticks) += zone->kind == TR_ZONE_TICK;
    if (zone->kind == TR_ZONE_SYSTEM && zone->rerun) {
        p->zones[zone->system.number].rerun += zone->calls;
        p->zones[zone->system.number].reused += zone->reused;
    }
}

static void on_rerun(tr_system system, tr_id entity, tr_rerun_cause cause, void *user) {
    profile *p = user;
    require(p->depth == 3 && p->open[2].system.number == system.number && entity.bits, "a call lies outside its zone");
    p->heard[system.number].by_cause[cause]++;
}

static tr_world *start(entity_game *game, uint64_t seed, profile *p) {
    tr_error error;
    entity_game_make(game, seed, 150);
    tr_world *world = tr_game_start(&(tr_match_desc){&game->game, EG_SEATS}, WINDOW, NULL, &error);
    require(world, "%s", error.message);
    require_ok(world, tr_set_profiler(world, &(tr_profiler){begin, end, on_rerun, p}));
    return world;
}

static tr_status press_in_the_past(tr_world *world, uint8_t buttons) {
    eg_input inputs[WINDOW][EG_SEATS];
    memset(inputs, buttons, sizeof inputs);
    return tr_roll_back(world, &(tr_rollback_desc){.tick = tr_now(world) - WINDOW, .inputs = inputs});
}

Test(entity_profile, nests_its_zones_and_counts_the_calls_that_the_statistics_do) {
    uint64_t reused = 0;
    for (uint64_t seed = 1; seed <= seed_count(8); seed++) {
        entity_game game;
        profile p = {0};
        serial_jobs order = {0};
        const tr_jobs jobs = serial_jobs_of(&order);
        tr_world *world = start(&game, seed, &p);
        require_ok(world, tr_set_jobs(world, seed % 2 ? &jobs : NULL));
        for (uint32_t round = 0; round < ROUNDS; round++) {
            run_ticks(world, WINDOW);
            require_ok(world, tr_set_full_rollbacks(world, round == 1));
            require_ok(world, press_in_the_past(world, 1));
        }
        require(p.depth == 0 && p.rollbacks == ROUNDS, "%u rollbacks were seen", p.rollbacks);
        require_equal(p.ticks, ROUNDS * WINDOW);
        require_equal(p.rerun_ticks, ROUNDS * WINDOW);
        for (tr_system system = {1}; system.number <= tr_system_count(world); system.number++) {
            const tr_call_stats stats = tr_calls_of_system(world, system);
            const char *name = p.names[system.number];
            require(!name || !strcmp(name, tr_system_name(world, system)), "'%s' is another system's name", name);
            require_equal(p.zones[system.number].rerun, stats.rerun);
            require_equal(p.zones[system.number].reused, stats.reused);
            require(!memcmp(p.heard[system.number].by_cause, stats.by_cause, sizeof stats.by_cause), "causes differ");
            reused += stats.reused;
        }
        tr_world_destroy(world);
    }
    cr_assert_gt(reused, 0);
}

Test(entity_profile, ends_every_zone_of_a_step_or_a_rollback_that_fails) {
    entity_game game;
    profile p = {0};
    tr_world *world = start(&game, 1, &p);
    /* The first ordinary system reads the input. */
    game.systems[1].actions[0].variant = 2;
    run_ticks(world, WINDOW);
    require_equal(tr_step(world, (eg_input[EG_SEATS]){{EG_POISON}, {EG_POISON}, {EG_POISON}}), TR_ERR_GAME);
    require_equal(press_in_the_past(world, EG_POISON), TR_ERR_GAME);
    require(p.depth == 0 && p.ticks == WINDOW + 1 && p.rerun_ticks == 1 && p.rollbacks == 1, "a zone is missing");
    require_ok(world, tr_set_profiler(world, NULL));
    run_ticks(world, 1);
    require_equal(p.ticks, WINDOW + 1);
    tr_world_destroy(world);
}

Test(entity_profile, counts_every_call_of_a_full_rollback_under_one_cause) {
    entity_game game;
    profile p = {0};
    tr_world *world = start(&game, 1, &p);
    require_ok(world, tr_set_full_rollbacks(world, true));
    run_ticks(world, WINDOW);
    require_equal(entity_game_calls(world).rerun, 0);
    require_ok(world, press_in_the_past(world, 1));
    const tr_call_stats calls = entity_game_calls(world);
    cr_assert(calls.reused == 0 && calls.rerun > 0 && calls.by_cause[TR_RERUN_ALL] == calls.rerun);
    require_equal(tr_calls_of_system(world, (tr_system){0}).rerun, 0);
    require_equal(tr_calls_of_system(world, (tr_system){999}).rerun, 0);
    tr_world_destroy(world);
}
