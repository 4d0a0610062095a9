/* Every kind of field and every math function. Never change this file: see frozen.h. */
#include "frozen.h"

#include <string.h>

typedef enum Mood { CALM = 0, WILD = 0x01020304 } Mood;

typedef struct Leg {
    uint8_t joints;
    tr_fix length;
    int16_t angles[3];
} Leg;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it is there to differ between targets */
typedef struct Sampler {
    bool flag;
    int64_t i64;
    int8_t i8;
    uint32_t u32;
    uint8_t u8;
    double f64;
    int16_t i16;
    float f32[3];
    uint16_t u16;
    uint64_t u64;
    int32_t i32;
    tr_fix fix;
    uint8_t tiny_mood;
    uint16_t small_mood;
    Mood mood;
    char name[7];
    tr_id self;
    char tags[2][3];
    tr_rng rng;
    tr_vec2 flat[2];
    tr_vec3 deep;
    Leg arm, legs[2];
} Sampler;

/* No padding, so a little-endian target copies it whole. */
typedef struct Sums {
    tr_rng rng;
    uint64_t scalars, angles, vec2, vec3;
} Sums;

/* Wraps without the conversion that C leaves to the target. */
static int64_t signed_bits(tr_rng *rng, uint32_t width) {
    const uint64_t word = tr_rng_next(rng);
    const int64_t magnitude = (int64_t)(word >> (65 - width));
    return word & 1 ? -magnitude - 1 : magnitude;
}

static void sample_leg(Leg *leg, tr_rng *rng) {
    leg->joints = (uint8_t)tr_rng_next(rng);
    leg->length = signed_bits(rng, 48);
    for (uint32_t i = 0; i < 3; i++) {
        leg->angles[i] = (int16_t)signed_bits(rng, 16);
    }
}

/* Bytes past 127 are negative only where char is signed. */
static void sample_text(char *text, uint32_t size, tr_rng *rng) {
    const uint32_t length = tr_rng_below(rng, size + 1);
    for (uint32_t i = 0; i < length; i++) {
        ((unsigned char *)text)[i] = (unsigned char)(1 + tr_rng_below(rng, 255));
    }
    if (length < size) {
        text[length] = '\0';
    }
}

static void sample(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)user;
    Sampler *s = value;
    const Sampler old = *s;
    /* What stays of this, in padding and after text, differs by word size and byte order, and must not count. */
    const uint16_t junk = (uint16_t)(0x1020 + sizeof(void *));
    memset(s, *(const unsigned char *)&junk, sizeof *s);
    s->rng = old.rng;
    tr_rng *rng = &s->rng;
    s->flag = !old.flag;
    s->i8 = (int8_t)signed_bits(rng, 8);
    s->i16 = (int16_t)(old.i16 / 2 + signed_bits(rng, 15));
    s->i32 = (int32_t)(old.i32 / 2 + signed_bits(rng, 31));
    s->i64 = old.i64 / 2 + signed_bits(rng, 63);
    s->u8 = (uint8_t)(old.u8 + tr_rng_next(rng));
    s->u16 = (uint16_t)(old.u16 + tr_rng_next(rng));
    s->u32 = (uint32_t)(old.u32 + tr_rng_next(rng));
    s->u64 = old.u64 + tr_rng_next(rng);
    s->fix = tr_rng_fix(rng, TR_FIX(-100), TR_FIX(100));
    /* Each result is exact, so wider registers and fused operations cannot change it. */
    s->f32[0] = old.f32[0] + (float)s->i8 * 0.125F;
    s->f32[1] = -old.f32[1];
    s->f32[2] = (float)s->u8 * 0x1p-149F;
    s->f64 = old.f64 + tr_fix_to_double(s->fix);
    s->tiny_mood = (uint8_t)tr_rng_below(rng, 3);
    s->small_mood = (uint16_t)tr_rng_below(rng, 1000);
    s->mood = old.mood == CALM ? WILD : CALM;
    s->self = node;
    sample_text(s->name, sizeof s->name, rng);
    for (uint32_t i = 0; i < 2; i++) {
        sample_text(s->tags[i], sizeof s->tags[i], rng);
        s->flat[i] = (tr_vec2){old.flat[1 - i].y, signed_bits(rng, 40)};
        sample_leg(&s->legs[i], rng);
    }
    s->deep = (tr_vec3){old.deep.y, old.deep.z, s->fix};
    sample_leg(&s->arm, rng);
}

/* Of every magnitude, so that both rounding and saturation are met. */
static tr_fix operand(tr_rng *rng) {
    static const tr_fix edges[] = {0, 1, -1, TR_FIX_ONE, -TR_FIX_ONE, TR_FIX_PI, TR_FIX_MAX, TR_FIX_MIN};
    const uint32_t choice = tr_rng_below(rng, 71);
    return choice < 8 ? edges[choice] : signed_bits(rng, choice - 6);
}

static void fold_all(uint64_t *digest, const tr_fix *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        frozen_fold(digest, (uint64_t)values[i]);
    }
}

static void sum_vectors(Sums *sums, const tr_fix *n) {
    const tr_vec2 a = {n[0], n[1]};
    const tr_vec2 b = {n[2], n[3]};
    const tr_vec2 flat[] = {tr_vec2_add(a, b),     tr_vec2_sub(a, b),       tr_vec2_scale(a, n[4]),
                            tr_vec2_normalize(a),  tr_vec2_rotate(a, n[5]), {tr_vec2_dot(a, b), tr_vec2_cross(a, b)},
                            {tr_vec2_length(a), 0}};
    for (size_t i = 0; i < sizeof flat / sizeof *flat; i++) {
        fold_all(&sums->vec2, (tr_fix[]){flat[i].x, flat[i].y}, 2);
    }
    const tr_vec3 c = {n[0], n[1], n[2]};
    const tr_vec3 d = {n[3], n[4], n[5]};
    const tr_vec3 deep[] = {tr_vec3_add(c, d),   tr_vec3_sub(c, d),    tr_vec3_scale(c, n[3]),
                            tr_vec3_cross(c, d), tr_vec3_normalize(c), {tr_vec3_dot(c, d), tr_vec3_length(c), 0}};
    for (size_t i = 0; i < sizeof deep / sizeof *deep; i++) {
        fold_all(&sums->vec3, (tr_fix[]){deep[i].x, deep[i].y, deep[i].z}, 3);
    }
}

static void sum(tr_world *world, void *user) {
    (void)user;
    Sums *sums = tr_write(world, tr_scene(world), SUMS);
    for (uint32_t round = 0; sums && round < 8; round++) {
        tr_fix n[6];
        for (uint32_t i = 0; i < 6; i++) {
            n[i] = operand(&sums->rng);
        }
        const tr_fix scalars[] = {tr_fix_add(n[0], n[1]),
                                  tr_fix_sub(n[0], n[1]),
                                  tr_fix_mul(n[0], n[1]),
                                  tr_fix_div(n[0], n[1]),
                                  tr_fix_abs(n[2]),
                                  tr_fix_sqrt(n[2]),
                                  tr_fix_from_int(tr_fix_floor(n[3])),
                                  tr_fix_clamp(n[4], -TR_FIX_PI, TR_FIX_PI),
                                  tr_rng_fix(&sums->rng, n[4], n[5])};
        const tr_fix angles[] = {tr_fix_sin(n[0]),  tr_fix_cos(n[1]),  tr_fix_tan(n[2]),
                                 tr_fix_asin(n[3]), tr_fix_acos(n[4]), tr_fix_atan2(n[5], n[0])};
        fold_all(&sums->scalars, scalars, sizeof scalars / sizeof *scalars);
        fold_all(&sums->angles, angles, sizeof angles / sizeof *angles);
        sum_vectors(sums, n);
    }
}

void frozen_define_samples(tr_world *world) {
    static const tr_field leg[] = {TR_FIELD(Leg, joints), TR_FIX_FIELD(Leg, length), TR_ARRAY(Leg, angles)};
    /* Not in the order of the struct: the table decides the packed form. */
    tr_register(world, &(tr_type_desc){TR_STRUCT(Sampler), .handle = SAMPLER,
                                       .fields = {TR_FIELD(Sampler, flag),
                                                  TR_FIELD(Sampler, i8),
                                                  TR_FIELD(Sampler, u8),
                                                  TR_FIELD(Sampler, i16),
                                                  TR_FIELD(Sampler, u16),
                                                  TR_FIELD(Sampler, i32),
                                                  TR_FIELD(Sampler, u32),
                                                  TR_FIELD_AS(Sampler, i64, TR_KIND_I64),
                                                  TR_FIELD(Sampler, u64),
                                                  TR_FIELD_AS(Sampler, tiny_mood, TR_KIND_ENUM),
                                                  TR_FIELD_AS(Sampler, small_mood, TR_KIND_ENUM),
                                                  TR_FIELD_AS(Sampler, mood, TR_KIND_ENUM),
                                                  TR_FIX_FIELD(Sampler, fix),
                                                  TR_ARRAY(Sampler, f32),
                                                  TR_FIELD(Sampler, f64),
                                                  TR_FIELD(Sampler, self),
                                                  TR_FIELD(Sampler, rng),
                                                  TR_FIELD_AS(Sampler, name, TR_KIND_TEXT),
                                                  TR_ARRAY_AS(Sampler, tags, TR_KIND_TEXT),
                                                  TR_ARRAY(Sampler, flat),
                                                  TR_FIELD(Sampler, deep),
                                                  TR_NESTED(Sampler, arm, leg),
                                                  TR_NESTED_ARRAY(Sampler, legs, leg)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Sums), .handle = SUMS,
                                       .fields = {TR_FIELD(Sums, rng), TR_FIELD(Sums, scalars), TR_FIELD(Sums, angles),
                                                  TR_FIELD(Sums, vec2), TR_FIELD(Sums, vec3)}});
    tr_add_system(world, &(tr_system_desc){.name = "sample", .type = SAMPLER, .update = sample, .writes = {SAMPLER}});
    tr_add_system(world, &(tr_system_desc){.name = "sum", .run = sum, .phase = TR_LATE_UPDATE, .writes = {SUMS}});
}

void frozen_start_samples(tr_world *world, uint64_t seed) {
    tr_add_component(world, tr_scene(world), SUMS, &(Sums){.rng = tr_rng_seed(seed, 0)});
    for (uint64_t i = 1; i <= 3; i++) {
        tr_add_child(world, tr_scene(world), SAMPLER, &(Sampler){.rng = tr_rng_seed(seed, i)});
    }
}
