#include "support/sandbox.h"

static const tr_vec3 origin = {0};

static tr_vec3 at(tr_fix x) {
    return (tr_vec3){x, -2 * x, x / 2};
}

static void require_offset(const tr_blend *blend, uint64_t now_ns, tr_vec3 expected) {
    const tr_vec3 offset = tr_blend_offset(blend, now_ns);
    require_equal(offset.x, expected.x);
    require_equal(offset.y, expected.y);
    require_equal(offset.z, expected.z);
}

Test(blend, starts_with_no_offset) {
    require_offset(&(tr_blend){0}, 0, origin);
    require_offset(&(tr_blend){0}, UINT64_MAX, origin);
}

Test(blend, draws_the_node_where_it_was_and_shrinks_evenly_to_nothing) {
    tr_blend blend = {0};
    tr_blend_correct(&blend, at(TR_FIX(10)), at(TR_FIX(2)), 1000, 400);
    for (int quarter = 0; quarter <= 4; quarter++) {
        require_offset(&blend, 1000 + 100 * (uint64_t)quarter, at(TR_FIX(8 - 2 * quarter)));
    }
    require_offset(&blend, UINT64_MAX, origin);
}

Test(blend, adds_a_second_jump_to_what_is_left_of_the_first) {
    tr_blend blend = {0};
    tr_blend_correct(&blend, at(TR_FIX(8)), origin, 0, 400);
    tr_blend_correct(&blend, origin, at(TR_FIX(1)), 200, 1000);
    require_offset(&blend, 200, at(TR_FIX(3)));
    require_offset(&blend, 700, at(TR_FIX(1.5)));
    tr_blend_correct(&blend, at(TR_FIX(1)), origin, 1200, 10);
    require_offset(&blend, 1200, at(TR_FIX(1)));
}

Test(blend, over_no_time_snaps_and_drops_what_was_left) {
    tr_blend blend = {0};
    tr_blend_correct(&blend, at(TR_FIX(8)), origin, 0, 400);
    tr_blend_correct(&blend, at(TR_FIX(8)), origin, 100, 0);
    require_offset(&blend, 100, origin);
}

Test(blend, holds_still_for_a_clock_that_goes_back_and_takes_any_duration) {
    tr_blend blend = {0};
    tr_blend_correct(&blend, at(TR_FIX(8)), origin, UINT64_MAX / 2, UINT64_MAX);
    require_offset(&blend, 0, at(TR_FIX(8)));
    require_offset(&blend, UINT64_MAX, at(TR_FIX(4)));
}

Test(blend, never_grows_or_overshoots) {
    tr_blend blend = {0};
    tr_fix last = TR_FIX(1000000) + 1;
    tr_blend_correct(&blend, at(last), origin, 0, 997);
    for (uint64_t now = 1; now <= 997; now++) {
        const tr_vec3 offset = tr_blend_offset(&blend, now);
        require(offset.x >= 0 && offset.x < last && offset.y <= 0, "at %d ns", (int)now);
        last = offset.x;
    }
    require_equal(last, 0);
}
