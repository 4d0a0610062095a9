/* Collision queries among moving bodies, against Box2D. */
#include "bench.h"
#include "bodies.h"

#include <math.h>
#include <stdlib.h>
#include <treering/treering.h>

enum { MOST_CONTACTS = 16 };

typedef struct Motion {
    tr_vec2 by;
    tr_fix spin;
} Motion;

typedef struct Found {
    tr_fix distance;
    uint32_t contacts;
} Found;

static const tr_type BODY = {1}, COLLIDER = {2}, MOTION = {3}, FOUND = {4};
static const tr_space SOLIDS = {1};

static const body_shape shapes[BODY_SHAPES] = {
    {1, {{0, 0}}, 0.5F},
    {2, {{0, -0.25F}, {0, 0.25F}}, 0.3125F},
    {4, {{-0.5F, -0.375F}, {0.5F, -0.375F}, {0.5F, 0.375F}, {-0.5F, 0.375F}}, 0},
    {6, {{-0.25F, -0.5F}, {0.25F, -0.5F}, {0.5F, 0}, {0.25F, 0.5F}, {-0.25F, 0.5F}, {-0.5F, 0}}, 0}};

static tr_fix fix_of(float value) {
    return (tr_fix)(value * 0x1p32F);
}

static tr_vec2 vector_of(float x, float y) {
    return (tr_vec2){fix_of(x), fix_of(y)};
}

static void move(tr_world *world, const tr_entity *entity, void *user) {
    (void)world, (void)user;
    tr_collider *collider = entity->write[0];
    Motion *motion = entity->write[1];
    const tr_vec2 at = collider->at = tr_vec2_add(collider->at, motion->by);
    collider->angle += motion->spin;
    motion->by = (tr_vec2){at.x < 0 || at.x > TR_FIX(BODIES_SIDE) ? -motion->by.x : motion->by.x,
                           at.y < 0 || at.y > TR_FIX(BODIES_SIDE) ? -motion->by.y : motion->by.y};
}

static void look(tr_world *world, const tr_entity *entity, void *user) {
    const bodies_load *load = user;
    const tr_collider *collider = entity->read[1];
    const tr_vec2 way = tr_vec2_scale(((const Motion *)entity->read[2])->by, fix_of(load->ticks_ahead));
    const tr_filter filter = {.ignore = entity->id};
    tr_contact contacts[MOST_CONTACTS];
    uint32_t count;
    if (load->query == BODY_OVERLAP) {
        count = tr_overlap(world, SOLIDS, collider, &filter, contacts, MOST_CONTACTS);
    } else if (load->query == BODY_RAY) {
        count = tr_cast_ray(world, SOLIDS, collider->at, way, &filter, contacts, 1);
    } else {
        count = tr_cast_shape(world, SOLIDS, collider, way, &filter, contacts, 1);
    }
    *(Found *)entity->write[0] = (Found){count ? contacts[0].distance : 0, count};
}

static tr_shape add_shape(tr_world *world, const body_shape *shape) {
    tr_vec2 points[TR_MAX_POLYGON_POINTS] = {{0}};
    for (int32_t i = 0; i < shape->count; i++) {
        points[i] = vector_of(shape->points[i][0], shape->points[i][1]);
    }
    if (shape->count > 2) {
        return tr_add_polygon(world, points, (uint32_t)shape->count);
    }
    return shape->count == 1 ? tr_add_circle(world, points[0], fix_of(shape->radius))
                             : tr_add_capsule(world, points[0], points[1], fix_of(shape->radius));
}

static tr_world *create(bodies_load *load) {
    tr_world *world = bench_world(&(tr_world_desc){.history = 8});
    tr_register(world, &(tr_type_desc){"Body", .handle = BODY});
    tr_add_collision(world, &(tr_collision_desc){"Collider", .handle = COLLIDER});
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Motion), .fields = {TR_FIELD(Motion, by), TR_FIX_FIELD(Motion, spin)}});
    tr_register(
        world, &(tr_type_desc){TR_STRUCT(Found), .fields = {TR_FIX_FIELD(Found, distance), TR_FIELD(Found, contacts)}});
    const tr_query_desc movers = {.terms = {{COLLIDER, TR_WRITE}, {MOTION, TR_WRITE}}};
    const tr_query_desc lookers = {.terms = {{FOUND, TR_WRITE}, {COLLIDER, TR_READ}, {MOTION, TR_READ}}};
    tr_add_system(world, &(tr_system_desc){"move", .each = move, .query = &movers, .writes = {COLLIDER}});
    tr_add_system(world, &(tr_system_desc){"look", .user = load, .each = look, .query = &lookers, .spaces = {SOLIDS},
                                           .writes = {FOUND}});
    tr_shape handles[BODY_SHAPES];
    for (uint32_t i = 0; i < BODY_SHAPES; i++) {
        handles[i] = add_shape(world, &shapes[i]);
    }
    for (const body *b = load->bodies; b < load->bodies + BODIES; b++) {
        const tr_id node = tr_add_child(world, tr_scene(world), BODY, NULL);
        tr_add_component(world, node, COLLIDER,
                         &(tr_collider){vector_of(b->x, b->y), fix_of(b->angle), .shape = handles[b->shape]});
        tr_add_component(world, node, MOTION, &(Motion){vector_of(b->by_x, b->by_y), fix_of(b->spin)});
        tr_add_component(world, node, FOUND, NULL);
    }
    return world;
}

static void tick(void *world) {
    bench_require_ok(world, tr_step(world, NULL));
}

static bodies_tally finish(tr_world *world) {
    bodies_tally tally = {0};
    tr_span span = tr_query(world, &(tr_query_desc){.terms = {{FOUND, TR_READ}}});
    while (tr_next(&span)) {
        for (const Found *found = span.read[0], *end = found + span.count; found < end; found++) {
            tally.contacts += found->contacts;
            tally.distance += tr_fix_to_double(found->distance);
        }
    }
    tr_world_destroy(world);
    return tally;
}

/* A multiple of 1/1024 within `most` of 0, and never 0. */
static float random_number(tr_rng *rng, float most) {
    const uint32_t steps = (uint32_t)(most * 512);
    return (2 * ((float)tr_rng_below(rng, 2 * steps) - (float)steps) + 1) / 1024;
}

static bench_result measure(const void *parameters) {
    const bodies_library *box2d = box2d_bodies();
    if (!box2d) {
        return (bench_result){.skipped = "Box2D was not found when this was built"};
    }
    body *bodies = bench_allocate(BODIES * sizeof *bodies);
    tr_rng rng = tr_rng_seed(1, 0);
    const float middle = BODIES_SIDE / 2.0F;
    for (uint32_t i = 0; i < BODIES; i++) {
        bodies[i].x = middle + random_number(&rng, middle);
        bodies[i].y = middle + random_number(&rng, middle);
        bodies[i].by_x = random_number(&rng, 0.0625F);
        bodies[i].by_y = random_number(&rng, 0.0625F);
        bodies[i].shape = tr_rng_below(&rng, BODY_SHAPES);
        bodies[i].angle = i % 2 ? random_number(&rng, 3) : 0;
        bodies[i].spin = i % 2 ? random_number(&rng, 0.03125F) : 0;
    }
    bodies_load load = *(const bodies_load *)parameters;
    load.shapes = shapes;
    load.bodies = bodies;
    void *baseline = box2d->create(&load);
    tr_world *world = create(&load);
    const bench_result result = bench_compare((bench_side){box2d->tick, baseline}, (bench_side){tick, world}, 4);
    /* Box2D's casts stop within 0.01 of a surface. */
    const bodies_tally theirs = box2d->finish(baseline);
    const bodies_tally ours = finish(world);
    bench_require(ours.contacts > BODIES / 2.0 && fabs(ours.contacts - theirs.contacts) <= 0.005 * ours.contacts &&
                      fabs(ours.distance - theirs.distance) <= 0.02 * ours.distance,
                  "the two sides found different contacts");
    free(bodies);
    return result;
}

const bench_case collision_cases[] = {
    {"collide-overlap", 1, measure, &(const bodies_load){.query = BODY_OVERLAP}, false, NULL},
    {"collide-ray", 1, measure, &(const bodies_load){BODY_RAY, .ticks_ahead = 256}, false, NULL},
    {"collide-cast", 1, measure, &(const bodies_load){BODY_CAST, .ticks_ahead = 64}, false, NULL},
    {0},
};
