/* The rule for numbers that wrap, against the same motion unwrapped. */
#include "sim/src/logic/drive.h"
#include "sim/src/schema/replicate.h"
#include "support/expect.h"

#include <math.h>

typedef struct Dial {
    tr_fix turned; /* never wraps */
    tr_fix fixed;
    double real;
    uint8_t notch;
} Dial;

enum { PERIOD = 200, JUMP = 60 };
static const tr_type DIAL = {1}, PAST = {2};

static Dial dial_at(int32_t turned) {
    const int32_t wrapped = (turned % PERIOD + PERIOD) % PERIOD;
    return (Dial){tr_fix_from_int(turned), tr_fix_from_int(wrapped - PERIOD / 2), wrapped, (uint8_t)wrapped};
}

static void turn(tr_world *world, tr_id node, void *value, void *user) {
    (void)node, (void)user;
    tr_rng rng = tr_rng_seed(1, tr_now(world));
    Dial *dial = value;
    *dial = dial_at((int32_t)(dial->turned / TR_FIX_ONE) + (int32_t)tr_rng_below(&rng, 2 * JUMP + 1) - JUMP);
}

static tr_world *open_dial(void) {
    tr_world *world = tr_world_create(&(tr_world_desc){0}, NULL);
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Dial), .fields = {TR_FIX_FIELD(Dial, turned), TR_FIX_FIELD(Dial, fixed),
                                                            TR_FIELD(Dial, real), TR_FIELD(Dial, notch)}});
    tr_register_past(world, &(tr_past_desc){"Past", DIAL, .ticks = 4});
    tr_replication_desc desc = {DIAL, .fields = {{"fixed"}, {"real"}, {"notch"}, {"turned", .tolerance = TR_FIX_MAX}}};
    for (int i = 0; i < 3; i++) {
        desc.fields[i] = (tr_field_rule){desc.fields[i].field, .tolerance = TR_FIX(2), .jump = tr_fix_from_int(JUMP),
                                         .wrap = tr_fix_from_int(PERIOD)};
    }
    require_ok(world, tr_replicate(world, &desc));
    tr_add_system(world, &(tr_system_desc){"turn", .type = DIAL, .update = turn});
    const Dial start = dial_at(0);
    tr_add_child(world, tr_scene(world), DIAL, &start);
    return world;
}

static void copy_dial(tr_world *world, tr_id node, tr_id parent, const void *value, void *user) {
    (void)world, (void)node, (void)parent;
    *(Dial *)user = *(const Dial *)value;
}

Test(wrap, is_interpolated_the_short_way_round_and_is_no_jump) {
    tr_world *world = open_dial();
    uint32_t wraps = 0;
    for (int tick = 1; tick <= 300; tick++) {
        require_ok(world, tr_step(world, NULL));
        Dial from = {0}, to = {0}, between = {0};
        if (tick > 3) {
            tr_recall(world, PAST, TR_FIX(2), copy_dial, &from);
            tr_recall(world, PAST, TR_FIX(1), copy_dial, &to);
            tr_recall(world, PAST, TR_FIX(1.75), copy_dial, &between);
        }
        const tr_fix step = (to.turned - from.turned) / 4;
        cr_assert(between.turned == from.turned + step && between.fixed == from.fixed + step, "tick %d", tick);
        cr_assert_eq(between.real, from.real + tr_fix_to_double(step));
        wraps += fabs(to.real - from.real) > JUMP;
    }
    cr_assert_gt(wraps, 10);
    tr_world_destroy(world);
}

Test(wrap, has_its_tolerance_measured_the_short_way_round) {
    tr_world *world = open_dial();
    const tr_type_info *info = tr_type_info_at(world, DIAL.number);
    for (int32_t a = -3; a <= 3; a++) {
        for (int32_t b = -3; b <= 3; b++) {
            const Dial dials[] = {dial_at(a), dial_at(b)};
            uint8_t packed[2][sizeof(Dial)];
            tr_layout_pack(&info->layout, packed[0], (const uint8_t *)&dials[0], 1);
            tr_layout_pack(&info->layout, packed[1], (const uint8_t *)&dials[1], 1);
            cr_assert_eq(tr_first_disagreement(info, packed[0], packed[1], false) != NULL, fabs((double)a - b) > 2);
        }
    }
    tr_world_destroy(world);
}

Test(wrap, is_refused_if_negative) {
    tr_world *world = open_dial();
    cr_assert_eq(tr_replicate(world, &(tr_replication_desc){DIAL, .fields = {{"real", .wrap = -1}}}), TR_ERR_INVALID);
    tr_world_destroy(world);
}
