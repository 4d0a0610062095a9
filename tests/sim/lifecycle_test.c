/* Start, per-node Update and LateUpdate, and the order of all the stages. */
#include "support/button.h"

static tr_world *world;

static void set_up(void) {
    world = button_world(0, NULL);
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(lifecycle, .init = set_up, .fini = tear_down);

static void log_node(tr_world *w, tr_id node, void *value, void *word) {
    require(value == tr_read(w, node, tr_type_of(node)), "the value is not the node's own");
    log_call("%s%d", (const char *)word, number_in(value));
}

static void add_start(tr_world *w) {
    must_add_system(w, &(tr_system_desc){"start", .user = "s", .type = UNIT, .start = log_node, .writes = {UNIT}});
}

static void add_start_and_update(tr_world *w) {
    must_add_system(w, &(tr_system_desc){"update", .user = "u", .type = UNIT, .update = log_node, .writes = {UNIT}});
    add_start(w);
}

static void spawn_on_press(tr_world *w, void *user) {
    (void)user;
    if (button(w)) {
        must_add_unit(w, button(w));
    }
}

static const tr_system_desc spawner = {"spawn", spawn_on_press, .reads_input = true, .writes = {{1}}};

Test(lifecycle, starts_each_node_once_and_then_updates_in_row_order_by_phase) {
    must_add_unit(world, 1); /* before there is any Start for it */
    must_add_system(world,
                    &(tr_system_desc){"late", .user = "l", .phase = TR_LATE_UPDATE, .type = UNIT, .update = log_node});
    add_start_and_update(world);
    must_add_unit(world, 2);
    run_ticks(world, 1);
    require_log("s1 s2 u1 u2 l1 l2");
    run_ticks(world, 1);
    require_log("u1 u2 l1 l2");
}

Test(lifecycle, a_node_born_after_the_start_stage_waits_a_tick_for_its_start_and_its_update) {
    must_add_system(world, &spawner);
    add_start_and_update(world);
    press(world, 7);
    require_log("");
    run_ticks(world, 1);
    require_log("s7 u7");
}

Test(lifecycle, without_a_start_a_node_is_updated_in_the_tick_of_its_birth) {
    must_add_system(world, &spawner);
    must_add_system(world, &(tr_system_desc){"update", .user = "u", .type = UNIT, .update = log_node});
    press(world, 7);
    require_log("u7");
}

static void spawn_for_seat(tr_world *w, tr_seat seat, void *user) {
    (void)user;
    must_add_unit(w, seat);
}

Test(lifecycle, a_node_born_before_the_start_stage_starts_in_that_tick) {
    add_start_and_update(world);
    must_add_system(world, &(tr_system_desc){"join", .on_join = spawn_for_seat});
    require_ok(world, tr_submit(world, &(tr_command){.kind = TR_JOIN, .seat = 2}));
    run_ticks(world, 1);
    require_log("s2 u2");
}

Test(lifecycle, a_node_that_changes_its_row_or_its_parent_still_starts_once) {
    add_start(world);
    const tr_id first = must_add_unit(world, 1);
    const tr_id second = must_add_unit(world, 2);
    run_ticks(world, 1);
    require_log("s1 s2");
    const tr_id third = must_add_unit(world, 3);
    require_ok(world, tr_dispose(world, must_add_unit(world, 4)));
    require_ok(world, tr_dispose(world, first));
    require_ok(world, tr_move(world, second, tr_scene(world)));
    require_ok(world, tr_move(world, third, second));
    run_ticks(world, 2);
    require_log("s3");
}

/* The first Unit disposes the second, and makes enough others for the arena to grow under its own pointer. */
static void upheave(tr_world *w, tr_id node, void *value, void *visits) {
    ++*(int32_t *)visits;
    if (number_in(value) == 1) {
        require_ok(w, tr_dispose(w, tr_next_sibling(w, node)));
        for (int i = 0; i < 1000; i++) {
            must_add_unit(w, 0);
        }
    }
    ((Number *)value)->n += 10;
}

Test(lifecycle, start_and_update_skip_what_is_born_or_disposed_meanwhile_and_keep_their_writes) {
    for (int start = 0; start <= 1; start++) {
        tr_world *w = button_world(0, NULL);
        int32_t visits = 0;
        must_add_system(w, &(tr_system_desc){"upheave", .user = &visits, .type = UNIT, .start = start ? upheave : NULL,
                                             .update = start ? NULL : upheave});
        const tr_id units[] = {must_add_unit(w, 1), must_add_unit(w, 2), must_add_unit(w, 3)};
        const uint64_t before = checksum_now(w);
        run_ticks(w, 1);
        require_equal(visits, 2);
        require_equal(number_of(w, units[0], UNIT), 11);
        require_equal(number_of(w, units[2], UNIT), 13);
        run_ticks(w, 1);
        require_equal(visits, start ? 1002 : 1004);
        require_ok(w, tr_rewind(w, 0));
        cr_assert_eq(checksum_now(w), before);
        tr_world_destroy(w);
    }
}

static void grow_a_head(tr_world *w, tr_id node, void *value, void *user) {
    (void)node, (void)user;
    must_add_child(w, tr_scene(w), HEAD, number_in(value));
}

Test(lifecycle, the_node_is_the_cause_of_what_its_start_and_update_create) {
    must_add_system(world, &(tr_system_desc){"start", .type = UNIT, .start = grow_a_head});
    must_add_system(world, &(tr_system_desc){"update", .type = UNIT, .update = grow_a_head});
    must_create(world, &(tr_node_desc){.type = UNIT, .owner = 2});
    run_ticks(world, 1);
    const tr_id first = tr_first_child(world, tr_scene(world), HEAD);
    require_equal(tr_owner_of(world, first), 2);
    require_equal(tr_owner_of(world, tr_next_sibling(world, first)), 2);
}

static void fail_on_press(tr_world *w, void *user) {
    (void)user;
    if (button(w)) {
        tr_fail(w, "pressed");
    }
}

Test(lifecycle, start_runs_again_after_a_rewind_or_a_failed_step_and_never_for_the_rewind_itself) {
    add_start(world);
    must_add_system(world, &(tr_system_desc){"fail", .run = fail_on_press});
    must_add_unit(world, 1);
    require_refusal(world, step_with_button(world, 1), TR_ERR_GAME, "pressed");
    run_ticks(world, 2);
    require_log("s1 s1");
    require_ok(world, tr_rewind(world, 1));
    run_ticks(world, 1);
    require_ok(world, tr_rewind(world, 0));
    require_log("");
    run_ticks(world, 2);
    require_log("s1");
}

Test(lifecycle, waiting_for_start_is_part_of_checksums_diffs_and_snapshots) {
    tr_world *other = button_world(0, NULL);
    must_add_unit(world, 1);
    must_add_unit(other, 1);
    add_start(world);
    log_differences(world, other);
    require_log("Unit.(started)");

    add_start(other);
    run_ticks(world, 1);
    require_log("s1");
    must_add_unit(world, 2);
    copy_world(other, world);
    require_log("");
    run_ticks(other, 2);
    require_log("s2");
    tr_world_destroy(other);
}

Test(lifecycle, a_rollback_starts_a_node_that_only_the_correction_spawns_and_skips_other_types) {
    must_add_system(world, &spawner);
    add_start_and_update(world);
    run_ticks(world, 3);
    correct_press(world, 0, 1, 5);
    require_log("s5 u5 u5");
    require_reason(world, UNIT, TR_REWOUND_INPUT);
    require_reason(world, HAT, TR_KEPT);
}

static void read_units_on_press(tr_world *w, void *user) {
    (void)user;
    if (button(w)) {
        must_add_child(w, tr_scene(w), HEAD, (int32_t)tr_count(w, UNIT));
    }
}

Test(lifecycle, a_start_with_nothing_to_start_keeps_its_type_out_of_a_plan) {
    add_start(world);
    must_add_system(
        world, &(tr_system_desc){"read", read_units_on_press, .reads_input = true, .reads = {UNIT}, .writes = {HEAD}});
    must_add_unit(world, 1);
    run_ticks(world, 4);
    correct_press(world, 1, 2, 1);
    require_reason(world, HEAD, TR_REWOUND_INPUT);
    require_reason(world, UNIT, TR_KEPT);
    require_log("s1");
}

static void log_run(tr_world *w, void *word) {
    (void)w;
    log_call("%s", (const char *)word);
}

static void log_seat(tr_world *w, tr_seat seat, void *word) {
    (void)seat;
    log_run(w, word);
}

static void log_command(tr_world *w, tr_seat seat, const void *payload, void *word) {
    (void)payload;
    log_seat(w, seat, word);
}

static void log_message(tr_world *w, tr_id node, const void *payload, void *word) {
    (void)node, (void)payload;
    log_run(w, word);
}

static void log_timer(tr_world *w, tr_id node, tr_id timer, const void *payload, void *word) {
    (void)timer;
    log_message(w, node, payload, word);
}

static void log_watch(tr_world *w, tr_id node, const void *before, const void *after, void *word) {
    (void)before;
    log_message(w, node, after, word);
}

Test(lifecycle, the_stages_run_in_their_order_whatever_the_order_of_registration) {
    const tr_type timer = {4}, message = {5}, command = {6};
    register_as(world, timer, "Timer", TR_TIMER);
    register_as(world, message, "Message", TR_MESSAGE);
    register_as(world, command, "Command", TR_COMMAND);
    must_add_system(world, &(tr_system_desc){"a", .user = "watch", .type = HAT, .watch = log_watch});
    must_add_system(world, &(tr_system_desc){"b", log_run, "late", .phase = TR_LATE_UPDATE});
    must_add_system(world, &(tr_system_desc){"c", log_run, .user = "update"});
    add_start(world);
    must_add_system(world, &(tr_system_desc){"d", .user = "timer", .type = timer, .on_timer = log_timer});
    must_add_system(world, &(tr_system_desc){"e", .user = "message", .type = message, .on_message = log_message});
    must_add_system(world, &(tr_system_desc){"f", .user = "leave", .on_leave = log_seat});
    must_add_system(world, &(tr_system_desc){"g", .user = "command", .type = command, .on_command = log_command});
    must_add_system(world, &(tr_system_desc){"h", .user = "join", .on_join = log_seat});
    cr_assert(tr_timer_start(world, &(tr_timer_desc){.type = timer}).bits);
    require_ok(world, tr_send(world, must_add_unit(world, 1), message, NULL));
    require_ok(world, tr_submit(world, &(tr_command){.kind = TR_LEAVE, .seat = 1}));
    require_ok(world, tr_submit(world, &(tr_command){.type = command}));
    require_ok(world, tr_submit(world, &(tr_command){.kind = TR_JOIN, .seat = 2}));
    run_ticks(world, 1);
    require_log("join command leave message timer s1 update late watch");
}

#define require_bad_system(words, ...) \
    require_null(world, tr_add_system(world, &(tr_system_desc){"bad", __VA_ARGS__}).number, TR_ERR_INVALID, words)

Test(lifecycle, a_descriptor_that_makes_no_sense_is_refused_with_the_cause) {
    add_start(world);
    require_bad_system("only one", .type = UNIT);
    require_bad_system("only one", .type = UNIT, .update = log_node, .start = log_node);
    require_bad_system("phase", .type = HEAD, .start = log_node, .phase = TR_LATE_UPDATE);
    require_bad_system("phase", .type = HEAD, .update = log_node, .phase = (tr_phase)2);
    require_bad_system("takes a type", .update = log_node);
    require_bad_system("no such type", .run = log_run, .type = UNIT);
    require_bad_system("no such type", .on_join = log_seat, .type = UNIT);
    require_bad_system("field", .type = UNIT, .update = log_node, .field = "n");
    require_bad_system("not registered", .type = {99}, .update = log_node);
    require_bad_system("not a timer type", .type = UNIT, .on_timer = log_timer);
    require_bad_system("not a message type", .type = UNIT, .on_message = log_message);
    require_bad_system("not a command type", .type = UNIT, .on_command = log_command);
    require_bad_system("second `start` for Unit", .type = UNIT, .start = log_node);
    require_equal(tr_system_count(world), 2);
}
