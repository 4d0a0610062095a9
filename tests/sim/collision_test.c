/* Shapes, tile maps and queries. The random tests' oracle tries every axis for every pair, in long doubles. */
#include "support/collision_world.h"

#include <string.h>

#define PRECISION (1.0 / 32768)

static tr_world *world;
static tr_contact contacts[512];

static void set_up(void) {
    world = collision_world(0);
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(collision, .init = set_up, .fini = tear_down);

static uint32_t overlap(tr_collider shape, tr_filter filter) {
    return tr_overlap(world, SOLIDS, &shape, &filter, contacts, COUNT_OF(contacts));
}

static uint32_t cast(tr_collider shape, tr_vec2 by) {
    return tr_cast_shape(world, SOLIDS, &shape, by, NULL, contacts, COUNT_OF(contacts));
}

/* For a call that gives null or 0 when it fails. */
#define require_null(result, status, words)                  \
    do {                                                     \
        require(!(result), "%s was accepted", #result);      \
        require_error(tr_world_error(world), status, words); \
    } while (0)
#define POLYGON(...) \
    tr_add_polygon(world, (tr_vec2[]){__VA_ARGS__}, sizeof((tr_vec2[]){__VA_ARGS__}) / sizeof(tr_vec2)).number

Test(collision, refuses_a_bad_shape_with_the_reason) {
    const tr_vec2 o = {0, 0}, nine[9] = {{0}};
    const tr_fix least = TR_FIX_ONE / TR_MIN_SIZE_INVERSE, most = TR_MAX_SHAPE_SIZE * TR_FIX_ONE;
    require_null(POLYGON(o, vec(4, 0), vec(1, 1), vec(0, 4)), TR_ERR_INVALID, "concave at point 2");
    require_null(POLYGON(vec(0, 4), vec(1, 1), vec(4, 0), o), TR_ERR_INVALID, "concave at point 1");
    require_null(POLYGON(o, vec(1, 0), vec(2, 0), vec(1, 1)), TR_ERR_INVALID, "point 1 is in line");
    require_null(POLYGON(o, vec(1, 1), vec(2, 2)), TR_ERR_INVALID, "in line");
    require_null(POLYGON(o, vec(1, 0), vec(1, 1), o), TR_ERR_INVALID, "points 0 and 3");
    require_null(POLYGON(o, vec(2, 0), vec(1, .003)), TR_ERR_INVALID, "less than 1/256 wide");
    require_null(POLYGON(vec(0, 9), vec(-5, -7), vec(8, 3), vec(-8, 3), vec(5, -7)), TR_ERR_INVALID, "crosses itself");
    require_null(POLYGON(o, vec(1, 0)), TR_ERR_INVALID, "3 to 8 points");
    require_null(tr_add_polygon(world, nine, 9).number, TR_ERR_LIMIT, "3 to 8 points");
    require_null(POLYGON(o, {TR_FIX_MIN, 0}, vec(0, 1)), TR_ERR_LIMIT, "point 1");
    require_null(tr_add_circle(world, o, least - 1).number, TR_ERR_INVALID, "radius");
    require_null(tr_add_circle(world, o, most + 1).number, TR_ERR_LIMIT, "radius");
    require_null(tr_add_capsule(world, o, o, TR_FIX_ONE).number, TR_ERR_INVALID, "capsule is degenerate");
    require_null(tr_add_box(world, (tr_vec2){most, least / 2 - 1}).number, TR_ERR_INVALID, "box is degenerate");
    require_null(tr_add_box(world, (tr_vec2){most + 1, least}).number, TR_ERR_LIMIT, "4096");
    cr_assert_eq(tr_add_box(world, (tr_vec2){most, least / 2}).number, 1);
    for (uint32_t number = 2; number <= TR_MAX_SHAPES; number++) {
        require(tr_add_circle(world, o, least).number == number, "shape %u was refused", number);
    }
    require_null(tr_add_circle(world, o, least).number, TR_ERR_LIMIT, "65535 shapes");
    run_ticks(world, 1);
    require_null(tr_add_circle(world, o, most).number, TR_ERR_BUSY, "before the first step");
}

Test(collision, refuses_a_bad_tile_map_and_keeps_the_one_that_it_has) {
    const uint8_t cells[] = {1, 1, 1, 2};
    const tr_tile large = {tr_add_box(world, vec(.5, .51))}, unknown = {{9}};
    const struct {
        tr_tile_map_desc desc;
        tr_status status;
        const char *words;
    } cases[] = {{{cells, 2, 2}, TR_ERR_INVALID, "column 1 and row 1 is 2"},
                 {{cells, 2, 0}, TR_ERR_INVALID, "needs"},
                 {{cells, 1, 1, &large, 1}, TR_ERR_INVALID, "does not fit"},
                 {{cells, 1, 1, &unknown, 1}, TR_ERR_INVALID, "has not been added"},
                 {{cells, 1, 1, &large}, TR_ERR_INVALID, "with their count"},
                 {{cells, 1, 1, .size = -1}, TR_ERR_INVALID, "size of a tile"},
                 {{cells, 1, 1, .size = fix(4097)}, TR_ERR_LIMIT, "size of a tile"},
                 {{cells, 8193, 8192}, TR_ERR_LIMIT, "cells"},
                 {{cells, 2, 1, .origin = vec(TR_MAX_COORDINATE - 1, 0)}, TR_ERR_LIMIT, "coordinate"}};
    require_ok(world, tr_set_tile_map(world, SOLIDS, &(tr_tile_map_desc){cells, 3, 1}));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require_refusal(world, tr_set_tile_map(world, SOLIDS, &cases[i].desc), cases[i].status, cases[i].words);
    }
    cr_assert_eq(overlap((tr_collider){.radius = fix(9)}, (tr_filter){0}), 3);
}

static void query_unlisted(tr_world *w, void *user) {
    (void)user;
    tr_cast_ray(w, SOLIDS, vec(0, 0), vec(1, 0), NULL, contacts, 1);
}

Test(collision, refuses_a_bad_query) {
    const tr_fix far = TR_MAX_COORDINATE * TR_FIX_ONE;
    const tr_type number = register_number(world, &(tr_type_desc){"Number"});
    const tr_type past = tr_register_past(world, &(tr_past_desc){"Past", number, .ticks = 1});
    const tr_space plain = tr_add_space(world, &(tr_space_desc){"plain", COLLIDER, .position = "at"});
    require_null(overlap((tr_collider){{0, -far - 1}}, (tr_filter){0}), TR_ERR_LIMIT, "coordinate");
    require_null(overlap((tr_collider){.shape = {1}}, (tr_filter){0}), TR_ERR_INVALID, "shape 1 has not been added");
    require_null(overlap((tr_collider){.radius = -1}, (tr_filter){0}), TR_ERR_INVALID, "radius");
    require_null(overlap((tr_collider){0}, (tr_filter){.past = past}), TR_ERR_INVALID, "not a past of Collider");
    require_null(cast((tr_collider){0}, (tr_vec2){TR_MAX_CAST * TR_FIX_ONE + 1, 0}), TR_ERR_LIMIT, "a cast");
    require_null(tr_overlap(world, plain, &(tr_collider){0}, NULL, contacts, 1), TR_ERR_INVALID, "tr_add_collision");
    require_null(tr_add_collision(world, &(tr_collision_desc){"plain"}).number, TR_ERR_DUPLICATE_NAME, "plain");
    cr_assert_eq(tr_find_type(world, "plain").number, 0);
    tr_add_system(world, &(tr_system_desc){"unlisted", query_unlisted});
    require_refusal(world, tr_step(world, NULL), TR_ERR_UNDECLARED, "does not list");
}

Test(collision, takes_any_value_in_a_node) {
    const tr_fix ends[] = {TR_FIX_MIN, TR_FIX_MAX};
    for (int i = 0; i < 64; i++) {
        const tr_vec2 at = {i & 1 ? ends[i >> 1 & 1] : 0, ends[i >> 2 & 1]};
        add_collider(world, (tr_collider){i & 8 ? at : vec(0, 0), ends[i >> 4 & 1], ends[i >> 5], at, {65535}});
    }
    cr_assert_eq(overlap((tr_collider){vec(TR_MAX_SHAPE_SIZE, 0)}, (tr_filter){0}), 16);
    cr_assert_eq(cast((tr_collider){vec(0, -30000)}, vec(0, 32000)), 32);
}

Test(collision, heeds_layers_sensors_and_what_to_ignore) {
    draw_map(world, vec(-1, -1), "#~");
    const tr_id entity = add_collider(world, (tr_collider){.disabled = true});
    const tr_id own = tr_add_child(world, entity, COLLIDER, &(tr_collider){.layers = 1U << 31});
    const tr_id sensor = add_collider(world, (tr_collider){.layers = 4, .senses = 1});
    const tr_collider point = {0};
    cr_assert_eq(overlap(point, (tr_filter){0}), 3);
    cr_assert(contacts[0].tile == 1 && contacts[1].column == 1 && contacts[1].layers == 2);
    cr_assert(tr_same(contacts[2].node, own) && tr_same(contacts[2].parent, entity) && contacts[2].tile == 0);
    cr_assert_eq(overlap(point, (tr_filter){.mask = 6}), 1);
    cr_assert_eq(overlap(point, (tr_filter){.ignore = entity}), 2);
    cr_assert_eq(overlap(point, (tr_filter){.ignore = own}), 2);
    cr_assert_eq(overlap(point, (tr_filter){.mask = 4, .sensors = true}), 1);
    cr_assert(tr_same(contacts[0].node, sensor));
}

Test(collision, shapes_include_their_edges_exactly) {
    const tr_collider box = {vec(-5, 0), .shape = tr_add_box(world, vec(1, 1))}, circle = {vec(0, 0), .radius = fix(2)};
    const tr_collider touching[][2] = {{circle, {vec(3, 4), .radius = fix(3)}},
                                       {box, {vec(-3, 2), .shape = box.shape}},
                                       {box, {vec(-1, 5), .radius = fix(5)}}};
    for (size_t i = 0; i < COUNT_OF(touching); i++) {
        tr_collider other = touching[i][1];
        cr_assert(tr_overlap_pair(world, &other, &touching[i][0], contacts) && contacts[0].depth == 0);
        other.at.x++;
        cr_assert(!tr_overlap_pair(world, &other, &touching[i][0], NULL));
    }
    cr_assert(tr_overlap_pair(world, &circle, &circle, contacts));
    require_vec(contacts[0].normal, 0, 1, 0);
    require_near(contacts[0].depth, 4, 0);
}

Test(collision, a_cast_goes_on_from_where_the_last_one_stopped) {
    add_collider(world, (tr_collider){.angle = fix(.3), .shape = tr_add_box(world, vec(9, 1))});
    tr_collider ball = {vec(0, 5), .radius = fix(.5)};
    cr_assert_eq(cast(ball, vec(1, -9)), 1);
    const tr_contact hit = contacts[0];
    ball.at = hit.at;
    cr_assert_eq(cast(ball, hit.normal), 0);
    cr_assert_eq(cast(ball, (tr_vec2){hit.normal.y, -hit.normal.x}), 0);
    cr_assert(cast(ball, vec(0, -1)) == 1 && contacts[0].distance == 0 && contacts[0].depth == 0);
    ball.at = tr_vec2_sub(hit.at, hit.normal);
    cr_assert(cast(ball, hit.normal) == 1 && contacts[0].distance == 0);
    require_near(contacts[0].depth, 1, 1e-6);
}

Test(collision, seams_between_tiles_are_no_surface_and_no_gap) {
    const tr_shape box = tr_add_box(world, vec(.5, .5));
    draw_map(world, vec(0, 0), "        #\n#######~#");
    cr_assert_eq(tr_cast_shape(world, SOLIDS, &(tr_collider){vec(.5, 1.5), .shape = box}, vec(9, 0), NULL, contacts, 1),
                 1);
    require_near(contacts[0].distance, 7, 0);
    cr_assert_eq(cast((tr_collider){vec(.5, 1.5), .radius = fix(.5)}, vec(6, 0)), 0);
    for (int step = 149; step < 260; step++) {
        const double x = step / 100.0;
        for (int round = 0; round < 2; round++) {
            const tr_collider sunk = {vec(x, 1.4), .radius = round * fix(.5), .shape = round ? (tr_shape){0} : box};
            for (uint32_t i = overlap(sunk, (tr_filter){0}); i-- > 0;) {
                require_vec(contacts[i].normal, 0, 1, 0);
                require_near(contacts[i].depth, .1, 1e-9);
            }
        }
    }
    for (int x = -1; x <= 1; x++) {
        cr_assert_gt(cast((tr_collider){vec(3 - x, 2)}, vec(2 * x, -2)), 0);
        require_vec(contacts[0].normal, 0, 1, 0);
        require_vec(contacts[0].point, 3, 1, 1e-8);
    }
    /* Without the other layer, the tile beside it has a side. */
    cr_assert_eq(overlap((tr_collider){vec(7.49, 1), .shape = box}, (tr_filter){.mask = 1}), 1);
    require_vec(contacts[0].normal, 1, 0, 0);
}

Test(collision, the_tile_in_the_corner_of_a_room_does_not_point_out_through_the_wall) {
    const tr_shape box = tr_add_box(world, vec(.4, .4));
    draw_map(world, vec(0, 0), " #\n##");
    cr_assert_eq(overlap((tr_collider){vec(.62, 1.39), .shape = box}, (tr_filter){0}), 3);
    cr_assert(contacts[1].column == 1 && contacts[1].row == 0);
    require_vec(contacts[1].normal, 0, 1, 0);
    require_near(contacts[1].depth, .01, 1e-9);
}

static void move_and_look(tr_world *w, tr_id node, void *value, void *user) {
    *(tr_collider *)value = (tr_collider){vec(2.0 * (double)tr_now(w), 0), .radius = fix(.1 * (double)tr_now(w))};
    const tr_filter filter = {.past = *(tr_type *)user, .ticks_ago = fix(2.5)};
    tr_cast_ray(w, SOLIDS, vec(-9, 0), vec(99, 0), NULL, &contacts[0], 1);
    tr_cast_ray(w, SOLIDS, vec(-9, 0), vec(99, 0), &filter, &contacts[1], 1);
    (void)node;
}

Test(collision, a_system_sees_the_colliders_as_it_began_or_as_a_past_kept_them) {
    tr_type past = tr_register_past(world, &(tr_past_desc){"Past", COLLIDER, .ticks = 4});
    tr_add_system(world, &(tr_system_desc){"move", .type = COLLIDER, .update = move_and_look, .user = &past,
                                           .spaces = {SOLIDS}, .reads = {past}});
    const tr_id node = add_collider(world, (tr_collider){0});
    run_ticks(world, 6);
    require_near(contacts[0].point.x, 10 - .5, 1e-8);
    require_near(contacts[1].point.x, 7 - .35, 1e-8);
    cr_assert(tr_same(contacts[1].node, node));
}

/* A collider's points, relative to some place. */
typedef struct placed {
    long double x[TR_MAX_POLYGON_POINTS], y[TR_MAX_POLYGON_POINTS], radius;
    uint32_t count;
} placed;

static placed place(const outline *o, tr_collider collider, tr_vec2 origin) {
    const long double unit = TR_FIX_ONE, c = cosl(collider.angle / unit), s = sinl(collider.angle / unit);
    placed p = {.radius = (o->radius + collider.radius) / unit, .count = o->count};
    for (uint32_t i = 0; i < o->count; i++) {
        p.x[i] = (c * o->points[i].x - s * o->points[i].y + (collider.at.x - origin.x)) / unit;
        p.y[i] = (s * o->points[i].x + c * o->points[i].y + (collider.at.y - origin.y)) / unit;
    }
    return p;
}

/* The gap along an axis, either way, between `b` and all that `a` covers as it moves by `by`. */
static long double gap_along(const placed *a, const placed *b, tr_vec2 by, long double x, long double y) {
    const long double way = (x * by.x + y * by.y) / TR_FIX_ONE;
    long double least = INFINITY, most = -INFINITY;
    for (uint32_t i = 0; i < a->count * b->count; i++) {
        const long double apart =
            x * (b->x[i / a->count] - a->x[i % a->count]) + y * (b->y[i / a->count] - a->y[i % a->count]);
        least = apart < least ? apart : least;
        most = apart > most ? apart : most;
    }
    return x || y ? fmaxl(least - fmaxl(way, 0), fminl(way, 0) - most) / sqrtl(x * x + y * y) : -INFINITY;
}

/* The least distance on the way, or the negated depth. */
static double gap_between(const placed *a, const placed *b, tr_vec2 by) {
    long double gap = fmaxl(gap_along(a, b, by, by.y, -by.x), gap_along(a, b, by, 1, 0));
    for (uint32_t i = 0; i < a->count * b->count; i++) {
        const uint32_t m = i % a->count, n = i / a->count, m2 = (m + 1) % a->count, n2 = (n + 1) % b->count;
        const long double x = b->x[n] - a->x[m], y = b->y[n] - a->y[m];
        gap = n ? gap : fmaxl(gap, gap_along(a, b, by, a->y[m2] - a->y[m], a->x[m] - a->x[m2]));
        gap = m ? gap : fmaxl(gap, gap_along(a, b, by, b->y[n2] - b->y[n], b->x[n] - b->x[n2]));
        gap = fmaxl(gap, gap_along(a, b, by, x, y));
        gap = fmaxl(gap, gap_along(a, b, by, x - by.x / 0x1p32L, y - by.y / 0x1p32L));
    }
    return (double)(gap - a->radius - b->radius);
}

enum { SHAPES = 12, COLLIDERS = 60, SIDE = 12 };

typedef struct scene {
    uint64_t seed;
    tr_rng rng;
    double size, spread; /* of the shapes, and of their places */
    tr_vec2 centre;
    outline outlines[SHAPES + 2]; /* a point first, and a tile last */
    tr_collider obstacles[COLLIDERS + SIDE * SIDE];
    tr_id nodes[COLLIDERS];
    uint8_t cells[SIDE * SIDE];
    uint32_t hits;
} scene;

static tr_collider random_collider(scene *s) {
    tr_collider collider = {tr_vec2_add(s->centre, random_vector(&s->rng, s->spread))};
    const tr_fix far = TR_MAX_COORDINATE * TR_FIX_ONE;
    collider.at = (tr_vec2){tr_fix_clamp(collider.at.x, -far, far), tr_fix_clamp(collider.at.y, -far, far)};
    collider.shape.number = tr_rng_below(&s->rng, SHAPES + 1);
    collider.angle = tr_rng_below(&s->rng, 2) ? tr_rng_fix(&s->rng, fix(-99), fix(99)) : 0;
    collider.radius = tr_rng_below(&s->rng, 3) ? 0 : tr_rng_fix(&s->rng, 0, fix(s->size));
    return collider;
}

static void build(scene *s) {
    s->outlines[0] = (outline){.count = 1};
    for (int i = 1; i <= SHAPES; i++) {
        s->outlines[i] = add_random_shape(world, &s->rng, s->size);
    }
    for (int i = 0; i < COLLIDERS; i++) {
        s->obstacles[i] = random_collider(s);
        s->nodes[i] = add_collider(world, s->obstacles[i]);
    }
    /* The map ends at the centre, which may be the end of the range. */
    const tr_fix half = fix(s->size * .4);
    const tr_vec2 origin = {s->centre.x - 2 * half * SIDE, s->centre.y};
    s->outlines[SHAPES + 1] = (outline){{{-half, -half}, {half, -half}, {half, half}, {-half, half}}, 4};
    for (int i = 0; i < SIDE * SIDE; i++) {
        s->cells[i] = tr_rng_below(&s->rng, 5) == 0;
        s->obstacles[COLLIDERS + i] = (tr_collider){
            {origin.x + (i % SIDE * 2 + 1) * half, origin.y + (i / SIDE * 2 + 1) * half}, .shape = {SHAPES + 1}};
    }
    require_ok(world,
               tr_set_tile_map(world, SOLIDS, &(tr_tile_map_desc){s->cells, SIDE, SIDE, .origin = origin, 2 * half}));
}

static const tr_contact *contact_with(const scene *s, uint32_t obstacle, uint32_t count) {
    for (const tr_contact *c = contacts; c < contacts + count; c++) {
        if (c->tile ? COLLIDERS + c->row * SIDE + c->column == obstacle
                    : obstacle < COLLIDERS && tr_same(c->node, s->nodes[obstacle])) {
            return c;
        }
    }
    return NULL;
}

static void check_obstacle(scene *s, tr_collider probe, tr_vec2 by, uint32_t obstacle, const tr_contact *contact) {
    const tr_collider other = s->obstacles[obstacle];
    const tr_vec2 apart = tr_vec2_sub(other.at, probe.at), way = tr_vec2_normalize(by);
    if (!contact && tr_fix_abs(tr_vec2_cross(way, apart)) > fix(4.1 * s->size)) {
        return;
    }
    const placed b = place(&s->outlines[other.shape.number], other, probe.at);
    const placed a = place(&s->outlines[probe.shape.number], probe, probe.at);
    if (!contact) {
        require(gap_between(&a, &b, by) > -PRECISION, "seed %d: obstacle %u was missed", (int)s->seed, obstacle);
        return;
    }
    const tr_vec2 start = probe.at;
    probe.at = contact->at;
    const placed stopped = place(&s->outlines[probe.shape.number], probe, start);
    const double gap = gap_between(&stopped, &b, vec(0, 0)), depth = tr_fix_to_double(contact->depth);
    /* At a seam, the way out is longer than that of a lone tile. */
    require(contact->tile && depth > 0 ? gap < PRECISION && gap + depth > -PRECISION : fabs(gap + depth) < PRECISION,
            "seed %d: obstacle %u has a gap of %g, and a depth of %g", (int)s->seed, obstacle, gap, depth);
    require(depth > 0 || gap_between(&a, &b, tr_vec2_sub(contact->at, start)) > -PRECISION,
            "seed %d: obstacle %u was met late", (int)s->seed, obstacle);
    s->hits++;
}

static void check_scenes(double size, double spread, tr_vec2 centre) {
    static scene s;
    for (uint64_t seed = 1; seed <= seed_count(2); seed++) {
        s = (scene){seed, tr_rng_seed(seed, (uint64_t)size), size, spread, centre};
        tear_down();
        world = collision_world(seed % 2 ? 0 : fix(size / 5));
        build(&s);
        for (int query = 0; query < 40; query++) {
            const tr_collider probe = random_collider(&s);
            const tr_vec2 aimed = tr_vec2_sub(s.obstacles[query].at, probe.at);
            tr_vec2 by = query % 4 ? random_vector(&s.rng, query % 4 == 1 ? TR_MAX_CAST : spread) : vec(0, 0);
            by = query % 4 == 2 && tr_vec2_length(aimed) < fix(TR_MAX_CAST) ? aimed : by;
            const uint32_t count = cast(probe, by);
            for (uint32_t i = 0; i < COUNT_OF(s.obstacles); i++) {
                if (i < COLLIDERS || s.cells[i - COLLIDERS]) {
                    check_obstacle(&s, probe, by, i, contact_with(&s, i, count));
                }
            }
            tr_contact first[2];
            const uint32_t few = tr_cast_shape(world, SOLIDS, &probe, by, NULL, first, 2);
            require(few == (count < 2 ? count : 2) && memcmp(first, contacts, few * sizeof *first) == 0,
                    "seed %d: the first contacts depend on the capacity", (int)seed);
            for (uint32_t i = 1; i < count; i++) {
                require(contacts[i - 1].distance <= contacts[i].distance, "seed %d: out of order", (int)seed);
            }
        }
        require(s.hits > 20, "seed %d: only %u hits", (int)seed, s.hits);
    }
}

Test(collision, finds_what_a_test_of_every_pair_does) {
    check_scenes(1, 12, vec(0, 0));
}

Test(collision, a_long_cast_through_a_crowd_meets_each_that_is_in_its_way_once) {
    enum { CROWD = 2000 };
    static tr_vec2 places[CROWD];
    tr_rng rng = tr_rng_seed(1, 0);
    for (int i = 0; i < CROWD; i++) {
        places[i].x = tr_rng_fix(&rng, fix(-40), fix(40));
        places[i].y = tr_rng_fix(&rng, fix(-40), fix(40));
        add_collider(world, (tr_collider){places[i], .radius = fix(.5)});
    }
    for (int shot = 0; shot < 100; shot++) {
        const tr_vec2 way = tr_vec2_rotate(vec(1, 0), shot * TR_FIX_PI / 48);
        uint32_t expected = 0;
        for (int i = 0; i < CROWD; i++) {
            expected += tr_fix_abs(tr_vec2_cross(way, places[i])) <= fix(1.5);
        }
        const uint32_t count =
            cast((tr_collider){tr_vec2_scale(way, fix(-70)), .radius = fix(1)}, tr_vec2_scale(way, fix(140)));
        require(count == expected, "shot %d met %u, not %u", shot, count, expected);
    }
}

Test(collision, keeps_its_precision_with_the_largest_shapes_at_the_end_of_the_range) {
    check_scenes(TR_MAX_SHAPE_SIZE, TR_MAX_CAST, vec(TR_MAX_COORDINATE, -TR_MAX_COORDINATE));
}

Test(collision, keeps_its_precision_with_the_smallest_shapes_at_the_end_of_the_range) {
    check_scenes(.02, .2, vec(TR_MAX_COORDINATE, -TR_MAX_COORDINATE));
}

Test(collision, the_fastest_bullet_meets_the_thinnest_wall_and_the_smallest_circle) {
    const tr_vec2 at = vec(-TR_MAX_COORDINATE + 40000, TR_MAX_COORDINATE - 40000);
    const tr_collider targets[] = {{at, fix(1), .shape = tr_add_box(world, vec(1, 1.0 / 512))},
                                   {at, .shape = tr_add_circle(world, vec(0, 0), fix(1.0 / 256))}};
    const tr_id node = add_collider(world, targets[0]);
    tr_rng rng = tr_rng_seed(1, 0);
    for (int shot = 0; shot < 2000; shot++) {
        *(tr_collider *)tr_write(world, node, COLLIDER) = targets[shot % 2];
        const tr_vec2 by = random_vector(&rng, TR_MAX_CAST);
        require(cast((tr_collider){tr_vec2_sub(at, tr_vec2_scale(by, fix(.999)))}, by) == 1, "shot %d tunnelled", shot);
        const placed bullet = place(&(outline){.count = 1}, (tr_collider){contacts[0].at}, at);
        const double w = 1.0 / 512;
        const outline outlines[] = {{{vec(-1, -w), vec(1, -w), vec(1, w), vec(-1, w)}, 4},
                                    {{{0}}, 1, .radius = fix(2 * w)}};
        const placed target = place(&outlines[shot % 2], targets[shot % 2], at);
        require(fabs(gap_between(&bullet, &target, vec(0, 0))) < PRECISION, "shot %d stopped off the surface", shot);
    }
}
