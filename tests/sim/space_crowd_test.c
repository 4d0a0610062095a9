/* The queries that an entity system's calls make around their own entities, which are answered partly in advance,
 * against a brute-force search. */
#include "support/space_world.h"

#include <stdlib.h>

enum { SEEDS = 60, TICKS = 4 };

typedef struct crowd {
    tr_world *world;
    tr_space space;
    tr_space_desc desc;
    tr_rng rng;
    tr_vec2 corner;
    tr_fix side;
    search usual;
    body_list bodies;
    uint64_t hash, hits;
} crowd;

static Body random_body(crowd *c) {
    /* Whole eighths of the reach put many members exactly on the edge of a query. */
    const tr_fix step = tr_rng_below(&c->rng, 2) ? c->usual.reach / 8 : 1;
    const tr_fix x = tr_rng_fix(&c->rng, 0, c->side) / step * step;
    const tr_fix y = tr_rng_fix(&c->rng, 0, c->side) / step * step;
    return (Body){{c->corner.x + x, c->corner.y + y}, .layers = (uint16_t)(1 + tr_rng_below(&c->rng, 3))};
}

static void ask(tr_world *world, const tr_entity *entity, void *user) {
    crowd *c = user;
    const Body *body = entity->read[0];
    const uint32_t roll = tr_rng_below(&c->rng, 60);
    for (uint32_t left = roll == 0 ? 0 : 1 + (roll < 6); left > 0; left--) {
        search s = c->usual;
        s.a[0] = body->at2.x + (roll == 6 ? s.reach : 0);
        s.a[1] = body->at2.y - (roll == 7 ? s.reach : 0);
        s.reach = left == 2 || roll == 8 ? s.reach / 2 : s.reach;
        s.kind = roll == 9 ? SEARCH_NEAREST : s.kind;
        s.layers = roll < 20 ? 1 : TR_ALL_LAYERS;
        s.capacity = roll % 8 == 2 ? roll / 8 : s.kind == SEARCH_NEAREST && roll % 2 ? 1 : 40;
        c->hits += check_search(world, c->space, &c->desc, &c->bodies, &s, &c->hash);
    }
}

static uint64_t play(uint64_t seed) {
    static const uint32_t counts[] = {5, 14, 40, 300, 600};
    static const tr_fix corners[] = {0, -TR_FIX(40), TR_FIX(65530), (INT64_C(1) << 61) - TR_FIX(20)};
    crowd c = {space_world_create(&(tr_world_desc){.history = seed % 2 * 4}), .rng = tr_rng_seed(seed, 0)};
    const uint32_t count = counts[seed % COUNT_OF(counts)];
    c.usual = (search){seed % 3 ? SEARCH_RADIUS : SEARCH_NEAREST, .reach = TR_FIX_ONE >> tr_rng_below(&c.rng, 3) * 13};
    c.side = tr_fix_mul(tr_fix_sqrt(count * TR_FIX_ONE), c.usual.reach) * (1 + tr_rng_below(&c.rng, 8)) / 4;
    c.corner = (tr_vec2){corners[tr_rng_below(&c.rng, 4)], corners[tr_rng_below(&c.rng, 3)]};
    c.desc = (tr_space_desc){"bodies",
                             BODY,
                             .position = "at2",
                             .layers_field = seed % 4 ? "layers" : NULL,
                             .radius = seed % 7 ? 0 : c.usual.reach / 4,
                             .cell_size = seed % 11 ? 0 : 4 * c.usual.reach};
    c.space = must_add_space(c.world, &c.desc);
    tr_add_system(c.world, &(tr_system_desc){.name = "ask",
                                             .each = ask,
                                             .query = &(tr_query_desc){.terms = {{BODY, TR_READ}}},
                                             .spaces = {c.space},
                                             .user = &c});
    for (uint32_t i = 0; i < count; i++) {
        const Body body = random_body(&c);
        must_add_body(c.world, UNIT, &body);
    }
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        /* So few go into an overlay. */
        for (uint32_t i = 0; tick > 0 && i <= count / 30; i++) {
            *(Body *)tr_write(c.world, c.bodies.items[tr_rng_below(&c.rng, count)].node, BODY) = random_body(&c);
        }
        copy_bodies(c.world, &c.bodies);
        require_ok(c.world, tr_step(c.world, NULL));
    }
    free(c.bodies.items);
    tr_world_destroy(c.world);
    return c.hits;
}

Test(space_crowd, each_call_finds_what_a_search_of_all_members_does) {
    uint64_t hits = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        hits += play(seed);
    }
    require(hits > 50000, "only %llu hits", (unsigned long long)hits);
}
