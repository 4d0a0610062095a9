#include "ray.h"

/* A signed integer in two's complement, lowest limb first. It holds the sum of a few products of four coordinates. */
enum { LIMBS = 5 };
typedef struct big {
    uint64_t limbs[LIMBS];
} big;

static big big_of(tr_wide n) {
    return (big){{n.low, n.high}};
}

static bool big_is_negative(big n) {
    return n.limbs[LIMBS - 1] >> 63;
}

/* Returns a + b, or a - b. */
static big big_add(big a, big b, bool subtract) {
    uint64_t carry = subtract;
    for (uint32_t i = 0; i < LIMBS; i++) {
        const uint64_t addend = (subtract ? ~b.limbs[i] : b.limbs[i]) + carry;
        a.limbs[i] += addend;
        carry = addend < carry || a.limbs[i] < addend;
    }
    return a;
}

static big big_mul(big a, big b) {
    big product = {{0}};
    for (uint32_t i = 0; i < LIMBS; i++) {
        uint64_t carry = 0;
        for (uint32_t j = 0; a.limbs[i] && i + j < LIMBS; j++) {
            const tr_wide held = tr_wide_add((tr_wide){0, product.limbs[i + j]}, (tr_wide){0, carry});
            const tr_wide sum = tr_wide_add(tr_wide_mul(a.limbs[i], b.limbs[j]), held);
            product.limbs[i + j] = sum.low;
            carry = sum.high;
        }
    }
    return product;
}

static uint64_t big_limb_at(const big *n, uint32_t bit) {
    return n->limbs[bit / 64] >> bit % 64 | n->limbs[bit / 64 + 1] << 1 << (63 - bit % 64);
}

/* The square root of a number below 2^254, rounded up to 64 significant bits. */
static big big_root_up(big n) {
    const uint32_t excess = n.limbs[3] ? 64 + tr_bit_length(n.limbs[3]) : tr_bit_length(n.limbs[2]);
    const uint32_t shift = (excess + 1) / 2;
    const uint64_t top = tr_wide_root((tr_wide){big_limb_at(&n, 2 * shift + 64), big_limb_at(&n, 2 * shift)});
    const big root = big_of(tr_wide_mul(top, UINT64_C(1) << shift));
    const bool exact = !big_is_negative(big_add(big_mul(root, root), n, true));
    return exact ? root : big_add(root, (big){{UINT64_C(1) << shift}}, false);
}

tr_ray tr_ray_make(uint32_t dimensions, tr_vec3 origin, tr_vec3 direction) {
    const tr_fix components[3] = {direction.x, direction.y, direction.z};
    tr_ray ray = {.dimensions = dimensions, .origin = {origin.x, origin.y, origin.z}};
    for (uint32_t axis = 0; axis < 3; axis++) {
        ray.speed[axis] = tr_magnitude(components[axis]);
        ray.backwards[axis] = components[axis] < 0;
        ray.main_axis = ray.speed[axis] > ray.speed[ray.main_axis] ? axis : ray.main_axis;
    }
    const uint32_t bits = tr_bit_length(ray.speed[ray.main_axis] | 1);
    for (uint32_t axis = 0; axis < 3; axis++) {
        ray.speed[axis] <<= 63 - TR_MIN(bits, 63);
        ray.square = tr_wide_add(ray.square, tr_wide_mul(ray.speed[axis], ray.speed[axis]));
    }
    ray.length_down = tr_wide_root(ray.square);
    ray.length_up = ray.length_down + tr_wide_is_less(tr_wide_mul(ray.length_down, ray.length_down), ray.square);
    return ray;
}

/* The time that the ray takes for a way along one axis. */
typedef struct ratio {
    uint64_t way, speed;
} ratio;

static bool is_earlier(ratio a, ratio b) {
    return tr_wide_is_less(tr_wide_mul(a.way, b.speed), tr_wide_mul(b.way, a.speed));
}

static bool is_behind(const tr_ray *ray, const tr_member *member, uint32_t axis) {
    return (member->words[axis] < ray->origin[axis]) != ray->backwards[axis];
}

/* Finds when the ray enters the box around a member: the latest entry of any axis, unless an exit comes before it. */
static bool enters_box(const tr_ray *ray, const tr_member_format *format, const tr_member *member, ratio *entry) {
    ratio leave = {1, 0};
    *entry = (ratio){0, 1};
    for (uint32_t axis = 0; axis < ray->dimensions; axis++) {
        const uint64_t gap = tr_gap(member->words[axis], ray->origin[axis]);
        const uint64_t half = (uint64_t)tr_member_extent(format, member, axis);
        const uint64_t speed = ray->speed[axis];
        const bool behind = is_behind(ray, member, axis);
        if (gap > half && (behind || speed == 0)) {
            return false;
        }
        /* An exit too far away to count lies beyond any reach. */
        const ratio near = {gap - TR_MIN(gap, half), speed};
        const ratio far = {behind ? half - gap : gap + TR_MIN(half, UINT64_MAX - gap), speed};
        *entry = is_earlier(*entry, near) ? near : *entry;
        leave = speed > 0 && is_earlier(far, leave) ? far : leave;
    }
    return !is_earlier(leave, *entry);
}

/* Solves |origin + t * speed - centre| = radius. `scaled` is the distance times the length of the speed. */
static bool enters_sphere(const tr_ray *ray, const tr_member *member, uint64_t radius, tr_wide *scaled) {
    big along = {{0}};
    big outside = big_add(along, big_of(tr_wide_mul(radius, radius)), true);
    for (uint32_t axis = 0; axis < ray->dimensions; axis++) {
        const uint64_t gap = tr_gap(member->words[axis], ray->origin[axis]);
        along = big_add(along, big_of(tr_wide_mul(gap, ray->speed[axis])), is_behind(ray, member, axis));
        outside = big_add(outside, big_of(tr_wide_mul(gap, gap)), false);
    }
    *scaled = (tr_wide){0, 0};
    if (big_is_negative(big_add(outside, (big){{1}}, true))) {
        return true;
    }
    if (big_is_negative(along)) {
        return false;
    }
    const big discriminant = big_add(big_mul(along, along), big_mul(big_of(ray->square), outside), true);
    if (big_is_negative(discriminant)) {
        return false;
    }
    const big entry = big_add(along, big_root_up(discriminant), true);
    if (big_is_negative(entry)) {
        return true;
    }
    *scaled = (tr_wide){entry.limbs[1], entry.limbs[0]};
    return entry.limbs[2] == 0;
}

bool tr_ray_meets(const tr_ray *ray, const tr_member_format *format, const tr_member *member, tr_fix reach,
                  tr_fix *distance) {
    ratio entry;
    if (!enters_box(ray, format, member, &entry)) {
        return false;
    }
    tr_wide dividend = tr_wide_mul(entry.way, ray->length_down);
    uint64_t divisor = entry.speed;
    if (format->shape == TR_SHAPE_SPHERE) {
        if (!enters_sphere(ray, member, (uint64_t)tr_member_extent(format, member, 0), &dividend)) {
            return false;
        }
        divisor = ray->length_up;
    }
    if (!tr_wide_is_less(dividend, tr_wide_mul((uint64_t)reach + 1, divisor))) {
        return false;
    }
    *distance = (tr_fix)tr_wide_div(dividend, divisor);
    return true;
}
