/* The weather. No input reaches any of it. The storm hurts players, so a rollback must re-run it; nothing reads
 * the motes, so they are never rewound. */
#include "rules.h"

static void add_mote(tr_world *world, tr_id wind, tr_rng *rng, tr_fix x) {
    Drift drift = {.at.x = x};
    drift.at.y = tr_rng_fix(rng, -ARENA_HALF_HEIGHT, ARENA_HALF_HEIGHT);
    drift.by.x = tr_rng_fix(rng, TR_FIX(0.01), TR_FIX(0.05));
    drift.by.y = tr_rng_fix(rng, TR_FIX(-0.004), TR_FIX(0.004));
    tr_add_component(world, tr_add_child(world, wind, MOTE, NULL), DRIFT, &drift);
}

void arena_start_ambience(tr_world *world, uint64_t seed) {
    tr_rng rng = tr_rng_seed(seed, 0);
    const tr_id wind = tr_add_child(world, tr_scene(world), WIND, &(Wind){.rng = {tr_rng_next(&rng)}});
    for (int i = 0; i < ARENA_MOTES; i++) {
        add_mote(world, wind, &rng, tr_rng_fix(&rng, -ARENA_HALF_WIDTH, ARENA_HALF_WIDTH));
    }
    tr_add_child(world, tr_scene(world), STORM,
                 &(Storm){.radius = TR_FIX(3), .angle = tr_rng_fix(&rng, 0, 2 * TR_FIX_PI)});
}

static void gust(tr_world *world, void *user) {
    (void)user;
    Wind *wind = tr_write(world, tr_first_child(world, tr_scene(world), WIND), WIND);
    if (wind) {
        wind->by.x = tr_fix_clamp(wind->by.x + tr_rng_fix(&wind->rng, TR_FIX(-0.001), TR_FIX(0.001)), 0, TR_FIX(0.04));
        wind->by.y = tr_fix_clamp(wind->by.y + tr_rng_fix(&wind->rng, TR_FIX(-0.001), TR_FIX(0.001)), TR_FIX(-0.005),
                                  TR_FIX(0.005));
    }
}

/* A mote that blows out on the right is replaced by one on the left. */
static void drift(tr_world *world, void *user) {
    (void)user;
    const tr_id wind_id = tr_first_child(world, tr_scene(world), WIND);
    Wind *wind = tr_write(world, wind_id, WIND);
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{DRIFT, TR_WRITE}}});
    while (wind && tr_next(&s)) {
        Drift *motes = s.write[0];
        for (uint32_t i = 0; i < s.count; i++) {
            motes[i].at.x += motes[i].by.x + wind->by.x;
            motes[i].at.y += motes[i].by.y + wind->by.y;
            if (motes[i].at.x > ARENA_HALF_WIDTH) {
                tr_dispose(world, s.parents[i]);
                add_mote(world, wind_id, &wind->rng, -ARENA_HALF_WIDTH);
            }
        }
    }
}

static void circle(tr_world *world, void *user) {
    (void)user;
    Storm *storm = tr_write(world, tr_first_child(world, tr_scene(world), STORM), STORM);
    if (storm) {
        storm->angle = (storm->angle + TR_FIX(0.003)) % (2 * TR_FIX_PI);
        storm->at = (tr_vec2){15 * tr_fix_cos(storm->angle), 10 * tr_fix_sin(storm->angle)};
    }
}

void arena_add_ambience(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){.name = "gust", .run = gust, .writes = {WIND}});
    tr_add_system(world, &(tr_system_desc){.name = "drift", .run = drift, .writes = {WIND, MOTE, DRIFT}});
    tr_add_system(world, &(tr_system_desc){.name = "circle", .run = circle, .writes = {STORM}});
}
