/* Random pairs of shapes, against Box2D. That computes in floats, so it judges nothing closer than ERROR. */
#include "box2d_oracle.h"
#include "support/collision_world.h"

#define ERROR 2e-4
#define CHECK(condition) require(condition, "seed %d, pair %d: %s", (int)seed, number, #condition)

enum { SHAPES = 40, PAIRS = 3000 };

static tr_world *world;
static tr_rng rng;
static outline outlines[SHAPES + 1];
static uint64_t seed;
static int number;
static tr_collider probe, target;
static uint32_t hits, compared;

static oracle_shape as_oracle(tr_collider collider, double x, double y) {
    const outline *o = &outlines[collider.shape.number];
    oracle_shape shape = {.count = (int)o->count,
                          .radius = (float)tr_fix_to_double(o->radius + collider.radius),
                          .x = (float)(tr_fix_to_double(collider.at.x - target.at.x) + x),
                          .y = (float)(tr_fix_to_double(collider.at.y - target.at.y) + y),
                          .angle = (float)tr_fix_to_double(collider.angle)};
    for (uint32_t i = 0; i < o->count; i++) {
        shape.points[i][0] = (float)tr_fix_to_double(o->points[i].x);
        shape.points[i][1] = (float)tr_fix_to_double(o->points[i].y);
    }
    return shape;
}

/* Box2D's distance between two colliders, once the first has been moved by a multiple of a vector. */
static double distance(tr_collider moved, tr_vec2 by, double times, tr_collider other) {
    const oracle_shape a = as_oracle(moved, tr_fix_to_double(by.x) * times, tr_fix_to_double(by.y) * times);
    const oracle_shape b = as_oracle(other, 0, 0);
    return box2d_distance(&a, &b);
}

static tr_collider random_collider(tr_vec2 near) {
    tr_collider collider = {tr_vec2_add(near, random_vector(&rng, 3))};
    collider.shape.number = tr_rng_below(&rng, SHAPES + 1);
    collider.angle = tr_rng_below(&rng, 3) ? tr_rng_fix(&rng, fix(-7), fix(7)) : 0;
    collider.radius = tr_rng_below(&rng, 3) ? 0 : tr_rng_fix(&rng, fix(.02), fix(1));
    return collider;
}

static void for_random_pairs(void (*check)(void)) {
    for (seed = 1; seed <= seed_count(3); seed++) {
        rng = tr_rng_seed(seed, 0);
        world = collision_world(0);
        outlines[0].count = 1;
        for (int i = 1; i <= SHAPES; i++) {
            outlines[i] = add_random_shape(world, &rng, 3);
        }
        const tr_id node = add_collider(world, (tr_collider){0});
        for (number = 0; number < PAIRS; number++) {
            target = random_collider(random_vector(&rng, TR_MAX_COORDINATE - 10));
            probe = random_collider(target.at);
            *(tr_collider *)tr_write(world, node, COLLIDER) = target;
            check();
        }
        tr_world_destroy(world);
    }
    cr_assert(hits > PAIRS / 2 && compared > PAIRS / 20, "only %u hits, and %u direct comparisons", hits, compared);
}

static bool has_normal(const tr_contact *contact, const oracle_contact *expected, double within) {
    return hypot(tr_fix_to_double(contact->normal.x) - expected->normal_x,
                 tr_fix_to_double(contact->normal.y) - expected->normal_y) < within;
}

/* The shapes touch once the probe has moved by the depth, at the point, and the normal leads straight apart. */
static void check_contact(const tr_contact *contact) {
    tr_collider touching = probe;
    touching.at = tr_vec2_add(contact->at, tr_vec2_scale(contact->normal, contact->depth));
    const tr_collider point = {contact->point};
    CHECK(fabs(distance(touching, contact->normal, 1, target) - 1) < ERROR);
    CHECK(fabs(distance(point, contact->normal, .01, target) - .01) < ERROR);
    CHECK(fabs(distance(point, contact->normal, -.01, touching) - .01) < ERROR);
    hits++;
}

static void check_overlap(void) {
    tr_contact contact;
    const bool overlaps = tr_overlap(world, SOLIDS, &probe, NULL, &contact, 1);
    const double apart = distance(probe, vec(0, 0), 0, target);
    CHECK(overlaps == tr_overlap_pair(world, &probe, &target, NULL));
    if (!overlaps) {
        CHECK(apart > 0);
        return;
    }
    CHECK(apart < ERROR);
    check_contact(&contact);
    const double depth = tr_fix_to_double(contact.depth);
    for (int i = 0; i < 24; i++) {
        CHECK(distance(probe, vec(cos(i * .2618), sin(i * .2618)), depth, target) < ERROR);
    }
    const oracle_shape a = as_oracle(probe, 0, 0), b = as_oracle(target, 0, 0);
    oracle_contact expected;
    if (a.count == 1 && b.count != 2 && depth > ERROR) {
        CHECK(box2d_overlap(&a, &b, &expected) && fabs(depth - expected.amount) < ERROR);
        compared++;
    }
}

Test(collision_box2d, agrees_on_overlaps_and_their_normal_depth_and_point) {
    for_random_pairs(check_overlap);
}

/* The distance along a line is convex, so this finds its least. */
static double least_distance(tr_vec2 by, double until) {
    double from = 0;
    for (int i = 0; i < 40; i++) {
        const double third = (until - from) / 3;
        const bool rises = distance(probe, by, from + third, target) <= distance(probe, by, until - third, target);
        *(rises ? &until : &from) += rises ? -third : third;
    }
    return distance(probe, by, from, target);
}

static void check_cast(void) {
    probe = number % 4 ? probe : (tr_collider){probe.at};
    probe.at = tr_vec2_add(probe.at, random_vector(&rng, 3));
    const tr_vec2 towards = number % 3 ? tr_vec2_sub(target.at, probe.at) : vec(0, 0);
    const tr_vec2 by = tr_vec2_add(towards, random_vector(&rng, 3));
    const double length = tr_fix_to_double(tr_vec2_length(by));
    tr_contact contact;
    const bool meets = tr_cast_shape(world, SOLIDS, &probe, by, NULL, &contact, 1);
    if (!meets) {
        CHECK(least_distance(by, 1) > 0);
        return;
    }
    check_contact(&contact);
    const double way = tr_fix_to_double(contact.distance);
    const double approach = -tr_fix_to_double(tr_vec2_dot(contact.normal, by)) / length;
    CHECK(way == 0 ? distance(probe, by, 0, target) < ERROR : contact.depth == 0 && approach >= 0 && way <= length);
    if (way < .05 || way > length - .05 || approach < .3) {
        return;
    }
    const oracle_shape a = as_oracle(probe, 0, 0), b = as_oracle(target, 0, 0);
    const float x = (float)tr_fix_to_double(by.x), y = (float)tr_fix_to_double(by.y);
    oracle_contact expected;
    if (a.count == 1 && a.radius == 0 && (b.count == 1 || b.radius == 0)) {
        CHECK(box2d_cast_ray(a.x, a.y, x, y, &b, &expected) && fabs(expected.amount * length - way) < 5 * ERROR);
        CHECK(has_normal(&contact, &expected, .01));
        compared++;
    } else if (a.radius >= .02 && b.radius >= .02) {
        /* Its search ends within 0.0025 of the surface. */
        CHECK(box2d_cast_shape(&a, x, y, &b, &expected) && fabs(expected.amount * length - way) * approach < .004);
        compared++;
    }
}

Test(collision_box2d, agrees_on_casts_of_rays_and_shapes) {
    for_random_pairs(check_cast);
}
