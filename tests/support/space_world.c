#include "space_world.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef __int128 wide;
__extension__ typedef unsigned __int128 unsigned_wide;

tr_world *space_world_create(const tr_world_desc *desc) {
    tr_world *world = sandbox_create(desc);
    const tr_type_desc body = {TR_STRUCT(Body),
                               .fields = {TR_FIELD(Body, at2), TR_FIELD(Body, half2), TR_FIELD(Body, at3),
                                          TR_FIELD(Body, half3), TR_FIX_FIELD(Body, radius), TR_FIELD(Body, layers)}};
    require_equal(tr_register(world, &body).number, BODY.number);
    return world;
}

tr_space must_add_space(tr_world *world, const tr_space_desc *desc) {
    const tr_space space = tr_add_space(world, desc);
    require(space.number, "%s", tr_world_error(world)->message);
    return space;
}

tr_id must_add_body(tr_world *world, tr_type parent_type, const Body *body) {
    const tr_id parent = must_add_child(world, tr_scene(world), parent_type, 0);
    return must_create(world, &(tr_node_desc){BODY, .role = TR_COMPONENT, .parent = parent, .value = body});
}

void copy_bodies(tr_world *world, body_list *list) {
    free(list->items);
    *list = (body_list){malloc((tr_count(world, BODY) + 1) * sizeof *list->items), 0};
    for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {{BODY}}}); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++) {
            list->items[list->count++] = (body_copy){s.ids[i], s.parents[i], ((const Body *)s.read[0])[i]};
        }
    }
}

/* A sum of products, exact at any size: digits of 32 bits that carry only when the sign is asked for. */
enum { DIGITS = 12 };
typedef struct exact {
    wide digits[DIGITS];
} exact;

static void add_product(exact *sum, wide a, wide b, wide c, wide d) {
    const wide factors[] = {a, b, c, d};
    wide product[DIGITS + 2] = {1};
    for (size_t f = 0, length = 1; f < COUNT_OF(factors); f++, length += 3) {
        const unsigned_wide size = (unsigned_wide)(factors[f] < 0 ? -factors[f] : factors[f]);
        wide carry = 0;
        for (size_t i = 0; i < length + 3; i++) {
            carry += product[i] * (wide)size;
            product[i] = carry & UINT32_MAX;
            carry >>= 32;
        }
    }
    const bool negative = (a < 0) ^ (b < 0) ^ (c < 0) ^ (d < 0);
    for (size_t i = 0; i < DIGITS; i++) {
        sum->digits[i] += negative ? -product[i] : product[i];
    }
}

static bool is_negative(const exact *sum) {
    wide carry = 0;
    for (size_t i = 0; i < DIGITS; i++) {
        carry = (carry + sum->digits[i]) >> 32;
    }
    return carry < 0;
}

/* A member as a box with rounded corners. */
typedef struct shape {
    wide at[3], half[3], radius;
} shape;

static wide larger(wide a, wide b) {
    return a > b ? a : b;
}

static shape shape_of(const tr_space_desc *desc, bool flat, const Body *body) {
    const tr_vec3 at = flat ? (tr_vec3){body->at2.x, body->at2.y, 0} : body->at3;
    const tr_vec3 own = flat ? (tr_vec3){body->half2.x, body->half2.y, 0} : body->half3;
    const tr_vec3 half = desc->half_size_field ? own : desc->half_size;
    return (shape){{at.x, at.y, at.z},
                   {larger(half.x, 0), larger(half.y, 0), larger(half.z, 0)},
                   larger(desc->radius_field ? body->radius : desc->radius, 0)};
}

static bool is_within(const wide gaps[3], wide reach) {
    if (gaps[0] > reach || gaps[1] > reach || gaps[2] > reach) {
        return false;
    }
    exact rest = {{0}};
    add_product(&rest, reach, reach, 1, 1);
    for (int i = 0; i < 3; i++) {
        add_product(&rest, -gaps[i], gaps[i], 1, 1);
    }
    return !is_negative(&rest);
}

/* The distance if the shape is within reach, else -1. */
static long double distance_to(const shape *m, const search *s) {
    const tr_fix *high = s->kind == SEARCH_BOX ? s->b : s->a;
    wide gaps[3];
    for (int i = 0; i < 3; i++) {
        gaps[i] = larger(0, larger(s->a[i] - m->at[i], m->at[i] - high[i]) - m->half[i]);
    }
    if (!is_within(gaps, m->radius + (s->kind == SEARCH_BOX ? 0 : s->reach))) {
        return -1;
    }
    if (s->kind != SEARCH_NEAREST) {
        return 0;
    }
    const unsigned_wide square =
        (unsigned_wide)gaps[0] * gaps[0] + (unsigned_wide)gaps[1] * gaps[1] + (unsigned_wide)gaps[2] * gaps[2];
    unsigned_wide root = 0;
    for (uint64_t bit = UINT64_C(1) << 63; bit; bit >>= 1) {
        root |= (root | bit) * (root | bit) <= square ? bit : 0;
    }
    return (long double)larger(0, (wide)root - m->radius);
}

static long double length_of(const tr_fix v[3]) {
    return sqrtl((long double)v[0] * v[0] + (long double)v[1] * v[1] + (long double)v[2] * v[2]);
}

/* The ray meets the box unless, for some two axes, it leaves the slab of one before it enters that of the other. */
static long double ray_to_box(const shape *m, const search *s) {
    wide near[3], far[3], speed[3];
    long double time = 0;
    for (int i = 0; i < 3; i++) {
        const wide ahead = s->b[i] < 0 ? s->a[i] - m->at[i] : m->at[i] - s->a[i];
        speed[i] = larger(s->b[i], -(wide)s->b[i]);
        near[i] = ahead - m->half[i];
        far[i] = ahead + m->half[i];
        if (far[i] < 0 || (speed[i] == 0 && near[i] > 0)) {
            return -1;
        }
        time = speed[i] ? fmaxl(time, (long double)near[i] / (long double)speed[i]) : time;
    }
    for (int pair = 0; pair < 9; pair++) {
        exact overlap = {{0}};
        add_product(&overlap, far[pair / 3], speed[pair % 3], 1, 1);
        add_product(&overlap, -near[pair % 3], speed[pair / 3], 1, 1);
        if (is_negative(&overlap)) {
            return -1;
        }
    }
    return time * length_of(s->b);
}

static long double value_of(const exact *sum) {
    exact carried = *sum;
    long double value = 0;
    for (size_t i = 0; i + 1 < DIGITS; i++) {
        carried.digits[i + 1] += carried.digits[i] >> 32;
        value += ldexpl((long double)(carried.digits[i] & UINT32_MAX), 32 * (int)i);
    }
    return value;
}

/* By the cross product, which gives how far the line passes from the centre. */
static long double ray_to_sphere(const shape *m, const search *s) {
    wide to[3], gaps[3];
    exact along = {{0}};
    exact room = {{0}};
    for (int i = 0; i < 3; i++) {
        to[i] = m->at[i] - s->a[i];
        gaps[i] = larger(to[i], -to[i]);
        add_product(&along, to[i], s->b[i], 1, 1);
    }
    if (is_within(gaps, m->radius)) {
        return 0;
    }
    if (is_negative(&along)) {
        return -1;
    }
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3;
        add_product(&room, m->radius, m->radius, s->b[i], s->b[i]);
        add_product(&room, -to[i], to[i], s->b[j], s->b[j]);
        add_product(&room, -to[j], to[j], s->b[i], s->b[i]);
        add_product(&room, 2 * to[i], to[j], s->b[i], s->b[j]);
    }
    return is_negative(&room) ? -1 : fmaxl(0, (value_of(&along) - sqrtl(value_of(&room))) / length_of(s->b));
}

typedef struct match {
    const body_copy *copy;
    shape shape;
    long double distance; /* the true one */
    long double error;    /* how far a right answer may be from that */
} match;

static bool find_match(const tr_space_desc *desc, bool flat, const search *s, match *m) {
    const bool wanted = (desc->layers_field ? m->copy->body.layers : TR_ALL_LAYERS) & s->layers;
    if (!wanted || (desc->on.number && tr_type_of(m->copy->parent).number != desc->on.number)) {
        return false;
    }
    m->shape = shape_of(desc, flat, &m->copy->body);
    if (s->kind != SEARCH_RAY) {
        m->distance = distance_to(&m->shape, s);
        return m->distance >= 0;
    }
    m->distance = m->shape.radius ? ray_to_sphere(&m->shape, s) : ray_to_box(&m->shape, s);
    m->error = 1.001L + (m->distance + (long double)m->shape.radius) * 0x1p-60L;
    return m->distance >= 0;
}

uint32_t run_search(tr_world *world, tr_space space, bool flat, const search *s, tr_hit *hits) {
    const tr_vec2 a2 = {s->a[0], s->a[1]}, b2 = {s->b[0], s->b[1]};
    const tr_vec3 a3 = {s->a[0], s->a[1], s->a[2]}, b3 = {s->b[0], s->b[1], s->b[2]};
    switch (s->kind) {
    case SEARCH_BOX:
        return flat ? tr_space_box2(world, space, a2, b2, s->layers, hits, s->capacity)
                    : tr_space_box3(world, space, a3, b3, s->layers, hits, s->capacity);
    case SEARCH_RADIUS:
        return flat ? tr_space_radius2(world, space, a2, s->reach, s->layers, hits, s->capacity)
                    : tr_space_radius3(world, space, a3, s->reach, s->layers, hits, s->capacity);
    case SEARCH_NEAREST:
        return flat ? tr_space_nearest2(world, space, a2, s->reach, s->layers, hits, s->capacity)
                    : tr_space_nearest3(world, space, a3, s->reach, s->layers, hits, s->capacity);
    default:
        return flat ? tr_space_ray2(world, space, a2, b2, s->reach, s->layers, hits, s->capacity)
                    : tr_space_ray3(world, space, a3, b3, s->reach, s->layers, hits, s->capacity);
    }
}

static bool comes_before(long double distance, tr_id node, const tr_hit *hit) {
    return distance < hit->distance || (distance == hit->distance && node.bits < hit->node.bits);
}

static void check_hit(tr_world *world, const tr_hit *hit, const match *m, const search *s) {
    require_same(hit->parent, m->copy->parent);
    require(hit->at.x == m->shape.at[0] && hit->at.y == m->shape.at[1] && hit->at3.z == m->shape.at[2],
            "a hit has the wrong position");
    require(fabsl(hit->distance - m->distance) <= m->error && hit->distance <= s->reach,
            "a hit of search kind %d is at %lld, not %Lf", s->kind, (long long)hit->distance, m->distance);
    require(!tr_alive(world, hit->node) || hit->value == tr_read(world, hit->node, BODY), "a hit has the wrong value");
}

uint32_t check_search(tr_world *world, tr_space space, const tr_space_desc *desc, const body_list *list,
                      const search *given, uint64_t *hash) {
    const bool flat = strcmp(desc->position, "at2") == 0;
    search s = *given;
    s.a[2] = flat ? 0 : s.a[2];
    s.b[2] = flat ? 0 : s.b[2];
    tr_hit *hits = malloc(s.capacity * sizeof *hits + 1);
    const uint32_t count = run_search(world, space, flat, &s, hits);
    require(count <= s.capacity, "more hits than there is room for");
    for (uint32_t i = 0; i < count; i++) {
        require(i == 0 || comes_before(hits[i - 1].distance, hits[i - 1].node, &hits[i]), "hits are out of order");
        *hash = (*hash ^ hits[i].node.bits) * UINT64_C(0x100000001B3) + (uint64_t)hits[i].distance;
    }
    uint32_t matched = 0;
    for (uint32_t i = 0; s.capacity > 0 && i < list->count; i++) {
        match m = {&list->items[i]};
        if (!find_match(desc, flat, &s, &m)) {
            continue;
        }
        uint32_t at = 0;
        while (at < count && !tr_same(hits[at].node, m.copy->node)) {
            at++;
        }
        if (at < count) {
            check_hit(world, &hits[at], &m, &s);
            matched++;
        } else {
            const long double furthest = m.distance + m.error;
            require(furthest > s.reach ||
                        (count == s.capacity && !comes_before(furthest, m.copy->node, &hits[count - 1])),
                    "search kind %d of '%s' misses row %u: %s", s.kind, desc->name, i, tr_world_error(world)->message);
        }
    }
    require(matched == count, "search kind %d of '%s' has %u wrong hits", s.kind, desc->name, count - matched);
    free(hits);
    return count;
}
