/* A rollback cannot re-run an edit, so it refuses to go back past one, whatever its plan would be. */
#include "support/button.h"

static tr_world *world;
static tr_id unit;

static void add_press(tr_world *w, tr_id node, void *value, void *user) {
    (void)node, (void)user;
    ((Number *)value)->n += button(w);
}

static void set_up(void) {
    world = button_world(0, NULL);
    must_add_system(world, &(tr_system_desc){"press", .type = UNIT, .update = add_press, .reads_input = true});
    unit = must_add_unit(world, 0);
    run_ticks(world, 2);
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(edit, .init = set_up, .fini = tear_down);

/* For an edit that has just been made in tick 2. */
static void require_protected(const char *words) {
    run_ticks(world, 2);
    const uint64_t before = checksum_now(world);
    require_refusal(world, try_correct_press(world, 1, 2, 5), TR_ERR_FINAL, words);
    require_refusal(world, tr_roll_back(world, &(tr_rollback_desc){.full = true}), TR_ERR_FINAL, "command");
    require_equal(tr_now(world), 4);
    require_equal(checksum_now(world), before);
    require_equal(number_in(tr_input_at(world, 1, 2)), 0);
    const int32_t edited = number_of(world, unit, UNIT);
    correct_press(world, 2, 3, 5);
    require_equal(number_of(world, unit, UNIT), edited + 5);
}

Test(edit, of_a_type_in_the_plan_is_protected) {
    set_number(world, unit, UNIT, 100);
    require_protected("Unit was edited in tick 2");
}

Test(edit, of_a_type_outside_the_plan_is_protected) {
    must_add_component(world, unit, HEAD, 1);
    require_protected("Head was edited in tick 2");
}

Test(edit, that_disposes_is_protected) {
    require_ok(world, tr_dispose(world, tr_first_child(world, tr_scene(world), HAT)));
    require_protected("Hat was edited in tick 2");
}

Test(edit, through_a_query_is_protected) {
    for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {{UNIT, TR_WRITE}}}); tr_next(&s);) {
        ((Number *)s.write[0])->n = 100;
    }
    require_protected("Unit was edited in tick 2");
}

Test(edit, by_a_restore_is_protected) {
    require_ok(world, tr_restore(world, 0, &HAT, 1));
    require_protected("Hat was edited in tick 2");
}

static void set_unit(tr_world *w, void *user) {
    (void)user;
    set_number(w, unit, UNIT, 100);
}

Test(edit, by_a_correction_is_protected) {
    run_ticks(world, 2);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.tick = 2, .corrected = {UNIT}, .correct = set_unit}));
    require_refusal(world, try_correct_press(world, 1, 2, 5), TR_ERR_FINAL, "Unit was edited in tick 2");
    correct_press(world, 2, 3, 5);
    require_equal(number_of(world, unit, UNIT), 105);
}

Test(edit, of_the_present_tick_is_protected) {
    set_number(world, unit, UNIT, 100);
    require_refusal(world, try_correct_press(world, 1, 2, 5), TR_ERR_FINAL, "tick 2");
    require_equal(number_of(world, unit, UNIT), 100);
}

Test(edit, that_a_rewind_discarded_is_no_obstacle) {
    set_number(world, unit, UNIT, 100);
    require_ok(world, tr_rewind(world, 1));
    run_ticks(world, 2);
    correct_press(world, 0, 2, 5);
    require_equal(number_of(world, unit, UNIT), 5);
}

Test(edit, of_local_nodes_or_of_nothing_is_no_obstacle) {
    const tr_type sprite = register_number(world, &(tr_type_desc){"Sprite", .category = TR_LOCAL});
    must_add_component(world, unit, sprite, 7);
    void *value;
    require_ok(world, tr_write_many(world, &unit, 1, &HEAD, 1, &value));
    cr_assert_null(value);
    run_ticks(world, 1);
    correct_press(world, 0, 2, 5);
    require_equal(number_of(world, unit, UNIT), 5);
    require_equal(number_of(world, unit, sprite), 7);
}
