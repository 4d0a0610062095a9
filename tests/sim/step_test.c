#include "support/heap.h"
#include "support/sandbox.h"

#include <string.h>

static tr_world *world;
static heap memory;
static char trace[32];

static void set_up(void) {
    world = sandbox_create(&(tr_world_desc){.history = 4,
                                            .seats = 2,
                                            .input = {TR_STRUCT(Number), .fields = {TR_FIELD(Number, n)}},
                                            .allocator = heap_allocator(&memory)});
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(step, .init = set_up, .fini = tear_down);

static void note(char letter) {
    const size_t length = strlen(trace);
    require(length + 1 < sizeof trace, "the trace is full: %s", trace);
    trace[length] = letter;
}

static void note_name(tr_world *w, void *name) {
    (void)w;
    note(*(const char *)name);
}

static void add_noting_system(const char *name, tr_phase phase) {
    must_add_system(world, &(tr_system_desc){.name = name, .run = note_name, .user = (void *)name, .phase = phase});
}

static void step_with(int32_t first, int32_t second) {
    require_ok(world, tr_step(world, (Number[]){{first}, {second}}));
}

static int32_t value_of(const void *number) {
    require(number, "%s", tr_world_error(world)->message);
    return ((const Number *)number)->n;
}

Test(step, runs_systems_by_phase_and_then_in_the_order_of_registration) {
    add_noting_system("d", TR_LATE_UPDATE);
    add_noting_system("c", TR_UPDATE);
    add_noting_system("b", TR_LATE_UPDATE);
    add_noting_system("a", TR_UPDATE);
    run_ticks(world, 2);
    cr_assert_str_eq(trace, "cadbcadb");
    cr_assert_str_eq(tr_system_name(world, (tr_system){1}), "d");
    cr_assert_null(tr_system_name(world, (tr_system){5}));
}

/* Five digits: the clock, then the previous and the present input of each seat. */
static void look(tr_world *w, void *seen) {
    int32_t digits = (int32_t)tr_now(w);
    for (tr_seat seat = 1; seat <= 2; seat++) {
        digits = digits * 100 + value_of(tr_previous_input(w, seat)) * 10 + value_of(tr_input(w, seat));
    }
    *(int32_t *)seen = digits;
}

Test(step, shows_the_tick_being_produced_and_each_seats_input_and_previous_input) {
    int32_t seen = -1;
    must_add_system(world, &(tr_system_desc){.name = "look", .run = look, .user = &seen, .reads_input = true});
    look(world, &seen);
    require_equal(seen, 0);
    step_with(1, 2);
    require_equal(seen, 10102);
    step_with(3, 4);
    require_equal(seen, 21324);
    run_ticks(world, 1);
    require_equal(seen, 33040);
}

Test(step, keeps_the_input_before_the_oldest_tick_of_the_window) {
    int32_t seen = -1;
    must_add_system(world, &(tr_system_desc){.name = "look", .run = look, .user = &seen, .reads_input = true});
    for (int32_t tick = 1; tick <= 9; tick++) {
        step_with(tick, 9 - tick);
    }
    require_ok(world, tr_rewind(world, tr_oldest_tick(world)));
    look(world, &seen);
    require_equal(seen, 54554);
    step_with(0, 0);
    require_equal(seen, 65040);
}

Test(step, gives_a_rerun_the_corrected_input_as_the_previous_one) {
    int32_t seen = -1;
    must_add_system(world, &(tr_system_desc){.name = "look", .run = look, .user = &seen, .reads_input = true});
    step_with(1, 2);
    step_with(3, 4);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.inputs = (Number[]){{1}, {9}, {3}, {4}}}));
    require_equal(seen, 21394);
}

/* A Letter's value is a capital. Its Awake hook notes that and adds the next, up to C; its Destroy hook notes the
 * small letter. */
static void awake_letter(tr_world *w, tr_id node, void *value, void *user) {
    (void)user;
    const int32_t letter = value_of(value);
    require(tr_read(w, node, tr_type_of(node)) == value && tr_parent_of(w, node).bits, "it is not in the tree");
    note((char)letter);
    if (letter < 'C') {
        must_add_child(w, node, tr_type_of(node), letter + 1);
    }
    note('.');
}

static void destroy_letter(tr_world *w, tr_id node, const void *value, void *user) {
    (void)w, (void)node, (void)user;
    note((char)(value_of(value) - 'A' + 'a'));
}

static void create_and_dispose(tr_world *w, void *letter) {
    note('<');
    const tr_id node = must_add_child(w, tr_scene(w), *(const tr_type *)letter, 'A');
    note('|');
    require_ok(w, tr_dispose(w, node));
    note('>');
}

static tr_type register_letter(void) {
    return register_number(world, &(tr_type_desc){.name = "Letter", .awake = awake_letter, .destroy = destroy_letter});
}

Test(step, runs_hooks_inside_the_call_that_triggers_them_and_again_in_a_rerun) {
    tr_type letter = register_letter();
    must_add_system(world, &(tr_system_desc){.name = "life", .run = create_and_dispose, .user = &letter});
    run_ticks(world, 1);
    cr_assert_str_eq(trace, "<ABC...|cba>");
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.full = true}));
    cr_assert_str_eq(trace, "<ABC...|cba><ABC...|cba>");
}

Test(step, hooks_do_not_run_for_a_rewind_a_load_or_the_end_of_the_world) {
    const tr_type letter = register_letter();
    const tr_id old = must_add_child(world, tr_scene(world), letter, 'X');
    run_ticks(world, 1);
    require_ok(world, tr_dispose(world, old));
    const tr_id young = must_add_child(world, tr_scene(world), letter, 'Y');
    tr_snapshot *later = must_snapshot(world);
    require_ok(world, tr_rewind(world, 0));
    cr_assert(tr_alive(world, old) && !tr_alive(world, young));
    require_ok(world, tr_snapshot_load(world, later, NULL, 0));
    cr_assert(!tr_alive(world, old) && tr_alive(world, young));
    tr_snapshot_destroy(later);
    tr_world_destroy(world);
    world = NULL;
    cr_assert_str_eq(trace, "X.xY.");
}

static void drop_a_hat(tr_world *w, tr_id node, void *value, void *user) {
    (void)node, (void)value, (void)user;
    tr_add_child(w, tr_scene(w), HAT, NULL);
}

static void add_owned(tr_world *w, void *type) {
    tr_create(w, &(tr_node_desc){.type = *(const tr_type *)type, .owner = 2});
}

Test(step, makes_a_hooks_node_the_cause_of_what_it_creates) {
    tr_type hatter = register_number(world, &(tr_type_desc){.name = "Hatter", .awake = drop_a_hat});
    must_add_system(world, &(tr_system_desc){"add", add_owned, &hatter, .writes = {hatter, HAT}});
    run_ticks(world, 1);
    require_equal(tr_owner_of(world, tr_first_child(world, tr_scene(world), HAT)), 2);
}

Test(step, holds_a_hook_to_the_declaration_of_the_system_that_triggered_it) {
    tr_type hatter = register_number(world, &(tr_type_desc){.name = "Hatter", .awake = drop_a_hat});
    must_add_system(world, &(tr_system_desc){"add", add_owned, &hatter, .writes = {hatter}});
    require_refusal(world, tr_step(world, NULL), TR_ERR_UNDECLARED, "system 'add': writes Hat,");
    require_equal(tr_count(world, hatter) + tr_count(world, HAT), 0);
}

/* Makes every kind of change. It checks no call, because the step must notice a failure by itself. */
static void churn(tr_world *w, void *user) {
    (void)user;
    const tr_id oldest = tr_first_child(w, tr_scene(w), UNIT);
    const tr_id newest = tr_spawn(w, oldest, UNIT, tr_input(w, 1));
    for (uint64_t key = 1; key <= 20; key++) {
        tr_add_component(w, tr_create(w, &(tr_node_desc){.type = HAT, .parent = newest, .key = key}), HEAD, NULL);
    }
    tr_move_as(w, tr_first_child(w, oldest, HAT), newest, TR_COMPONENT, 0);
    tr_set_owner(w, newest, 2);
    for (tr_span s = tr_query(w, &(tr_query_desc){.terms = {{HEAD, TR_WRITE}}}); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++) {
            ((Number *)s.write[0])[i].n += value_of(tr_previous_input(w, 1)) + 1;
        }
    }
    tr_dispose(w, oldest);
}

static void fail_on_request(tr_world *w, void *user) {
    (void)user;
    if (value_of(tr_input(w, 2))) {
        tr_fail(w, "seat 2 objects");
    }
}

static void start_churning(void) {
    must_add_system(world, &(tr_system_desc){.name = "churn", .run = churn});
    must_add_system(world, &(tr_system_desc){.name = "judge", .run = fail_on_request});
    must_add_child(world, must_add_unit(world, 0), HAT, 0);
}

static void start_again(void) {
    tear_down();
    set_up();
    start_churning();
}

Test(step, that_fails_is_undone_and_leaves_the_window_and_later_ticks_as_if_never_tried) {
    uint64_t straight[8];
    start_churning();
    for (int32_t tick = 0; tick < 8; tick++) {
        straight[tick] = checksum_now(world);
        step_with(tick + 1, 0);
    }
    start_again();
    for (int32_t tick = 0; tick < 8; tick++) {
        const tr_tick oldest = tr_oldest_tick(world);
        require_refusal(world, tr_step(world, (Number[]){{99}, {1}}), TR_ERR_GAME, "system 'judge': seat 2 objects");
        require_equal(tr_now(world), tick);
        require_equal(tr_oldest_tick(world), oldest);
        require_equal(value_of(tr_input(world, 1)), tick);
        for (tr_tick at = oldest; at <= tr_now(world); at++) {
            require_equal(checksum_at(world, at), straight[at]);
        }
        step_with(tick + 1, 0);
    }
}

Test(step, that_fails_runs_no_later_system_and_keeps_the_edits_before_it) {
    must_add_system(world, &(tr_system_desc){.name = "judge", .run = fail_on_request});
    add_noting_system("after", TR_UPDATE);
    run_ticks(world, 1);
    const tr_id unit = must_add_unit(world, 5);
    require_refusal(world, tr_step(world, (Number[]){{0}, {1}}), TR_ERR_GAME, "tick 2");
    cr_assert_str_eq(trace, "a");
    require_equal(number_of(world, unit, UNIT), 5);
}

Test(step, is_undone_whichever_allocation_fails_and_can_be_tried_again) {
    start_churning();
    const uint64_t before = checksum_now(world);
    run_ticks(world, 1);
    const uint64_t after = checksum_now(world);
    for (uint64_t n = 1;; n++) {
        start_again();
        memory.fail_from = memory.allocations + n;
        const tr_status status = tr_step(world, NULL);
        memory.fail_from = 0;
        if (status) {
            require_error(tr_world_error(world), TR_ERR_NO_MEMORY, "out of memory");
            require_equal(checksum_now(world), before);
            run_ticks(world, 1);
        }
        require_equal(checksum_now(world), after);
        if (!status) {
            cr_assert_gt(n, 10);
            break;
        }
    }
}

static void shrug_off_refusals(tr_world *w, void *user) {
    (void)user;
    require_equal(tr_world_error(w)->status, TR_OK);
    const tr_id unit = must_add_unit(w, 0);
    must_add_component(w, unit, HAT, 0);
    require_refusal(w, tr_dispose(w, (tr_id){0}), TR_ERR_GONE, "null");
    require_refusal(w, tr_move(w, unit, unit), TR_ERR_CYCLE, "Unit");
    require_null(w, tr_add_component(w, unit, HAT, NULL).bits, TR_ERR_DUPLICATE_COMPONENT, "Hat");
}

Test(step, leaves_an_ordinary_refusal_to_the_system_that_met_it) {
    must_add_system(world, &(tr_system_desc){.name = "first", .run = shrug_off_refusals});
    must_add_system(world, &(tr_system_desc){.name = "second", .run = shrug_off_refusals});
    run_ticks(world, 1);
    require_equal(tr_count(world, UNIT), 2);
}

static void split_in_two(tr_world *w, tr_id node, const void *value, void *user) {
    (void)value, (void)user;
    for (int32_t i = 0; i < 2; i++) {
        tr_dispose(w, tr_spawn(w, node, tr_type_of(node), NULL));
    }
}

static void dispose_it(tr_world *w, void *node) {
    tr_dispose(w, *(const tr_id *)node);
}

Test(step, stops_destroy_hooks_that_branch_without_end) {
    const tr_type hydra = register_number(world, &(tr_type_desc){.name = "Hydra", .destroy = split_in_two});
    tr_id node = must_add_child(world, tr_scene(world), hydra, 0);
    must_add_system(world, &(tr_system_desc){.name = "slay", .run = dispose_it, .user = &node});
    const uint64_t before = checksum_now(world);
    require_refusal(world, tr_step(world, NULL), TR_ERR_RECURSION, "Hydra");
    require_equal(checksum_now(world), before);
    require_refusal(world, tr_dispose(world, node), TR_ERR_RECURSION, "Hydra");
    require_equal(checksum_now(world), before);
}

Test(step, is_refused_at_the_last_tick_of_the_clock) {
    tr_world *late = make_world(&(tr_world_desc){.history = 4, .first_tick = UINT64_MAX - 1});
    run_ticks(late, 1);
    require_refusal(late, tr_step(late, NULL), TR_ERR_LIMIT, "last tick");
    cr_assert_eq(tr_now(late), UINT64_MAX);
    tr_world_destroy(late);
}
