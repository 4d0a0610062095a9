#include "support/button.h"
#include "support/memfile.h"

static const tr_type PING = {4}, MEMO = {5};
static tr_world *world, *far;
static tr_id unit, far_unit;
static tr_id target; /* of the Pings that the button sends */

/* A Ping of 100 or more is answered with a smaller one. */
static void take_ping(tr_world *w, tr_id node, const void *payload, void *user) {
    (void)user;
    log_call("%d@%d", number_in(payload), (int)tr_now(w));
    set_number(w, node, UNIT, number_of(w, node, UNIT) + number_in(payload));
    if (number_in(payload) >= 100) {
        require_ok(w, tr_send(w, node, PING, &(Number){number_in(payload) - 100}));
    }
}

static void take_memo(tr_world *w, tr_id node, const void *payload, void *user) {
    (void)node, (void)payload, (void)user;
    log_call("memo/%d", tr_owner_of(w, must_add_child(w, tr_scene(w), HEAD, 0)));
}

/* A negative press fails the step once it has sent. */
static void ping_on_press(tr_world *w, void *user) {
    (void)user;
    if (button(w)) {
        require_ok(w, tr_send(w, target, PING, &(Number){button(w)}));
    }
    if (button(w) < 0) {
        tr_fail(w, "told to");
    }
}

static void route(tr_world *w, const tr_command *message, tr_status status, void *user) {
    (void)w, (void)user;
    log_call("%s:%d@%d", status == TR_ERR_GONE ? "dead" : "out", number_in(message->payload), (int)message->tick);
    if (status == TR_OK) {
        require_equal(tr_location_of(message->to), 2);
        require_ok(far, tr_submit(far, message));
    }
}

static tr_world *build(uint32_t location, tr_id *first) {
    tr_world *w = button_world(location, NULL);
    register_as(w, PING, "Ping", TR_MESSAGE);
    register_as(w, MEMO, "Memo", TR_MESSAGE);
    must_add_system(w, &(tr_system_desc){"ping", .type = PING, .on_message = take_ping, .writes = {UNIT}});
    must_add_system(w, &(tr_system_desc){"memo", .type = MEMO, .on_message = take_memo, .writes = {HEAD}});
    must_add_system(w, &(tr_system_desc){"send", ping_on_press, .reads_input = true, .writes = {PING}});
    require_ok(w, tr_set_router(w, route, NULL));
    *first = must_add_unit(w, 0);
    return w;
}

static void set_up(void) {
    world = build(1, &unit);
    far = build(2, &far_unit);
    target = unit;
}

static void tear_down(void) {
    tr_world_destroy(world);
    tr_world_destroy(far);
}

TestSuite(message, .init = set_up, .fini = tear_down);

static void ping(tr_world *w, tr_id to, int32_t n) {
    require_ok(w, tr_send(w, to, PING, &(Number){n}));
}

static void finalize(tr_world *w) {
    require_ok(w, tr_finalize(w, tr_now(w)));
}

Test(message, arrives_once_in_the_next_tick_in_the_order_it_was_sent) {
    ping(world, unit, 101);
    ping(world, unit, 102);
    press(world, 3);
    require_log("101@1 102@1");
    ping(world, unit, 4);
    require_ok(world, tr_send(world, unit, PING, NULL));
    run_ticks(world, 3);
    require_log("1@2 2@2 3@2 4@2 0@2");
    require_equal(number_of(world, unit, UNIT), 213);
}

Test(message, makes_its_node_the_cause_and_is_no_child_of_the_scene) {
    const tr_id head = must_create(world, &(tr_node_desc){.type = HEAD, .owner = 2});
    const size_t children = tr_children(world, tr_scene(world), NULL, 0);
    require_ok(world, tr_send(world, head, MEMO, NULL));
    require_equal(tr_children(world, tr_scene(world), NULL, 0), children);
    run_ticks(world, 1);
    require_log("memo/2");
}

Test(message, to_a_dead_or_null_address_is_reported_once_final_though_the_row_is_reused) {
    ping(world, unit, 1);
    ping(world, (tr_id){0}, 2);
    require_ok(world, tr_dispose(world, unit));
    must_add_unit(world, 0);
    run_ticks(world, 2);
    require_log("");
    finalize(world);
    finalize(world);
    require_log("dead:1@1 dead:2@1");
}

Test(message, to_a_type_that_the_handler_does_not_declare_fails_the_step) {
    require_ok(world, tr_send(world, unit, MEMO, NULL));
    require_refusal(world, tr_step(world, NULL), TR_ERR_UNDECLARED, "'memo': reads Unit");
}

Test(message, for_another_scene_leaves_when_final_and_arrives_after_that_scenes_own) {
    target = far_unit;
    press(world, 1);
    press(world, 2);
    require_log("");
    require_ok(world, tr_finalize(world, 1));
    require_log("out:1@1");
    finalize(world);
    require_log("out:2@2");
    ping(far, far_unit, 3);
    run_ticks(far, 2);
    require_log("3@1 1@1 2@1");
    require_equal(number_of(world, unit, UNIT), 0);
}

Test(message, leaves_from_the_step_that_pushes_its_tick_to_the_end_of_the_window) {
    target = far_unit;
    press(world, 1);
    run_ticks(world, BUTTON_WINDOW - 1);
    require_log("");
    run_ticks(world, 1);
    require_log("out:1@1");
}

Test(message, from_outside_to_a_dead_or_undeclared_node_is_reported_and_fails_no_step) {
    const tr_id hat = tr_first_child(far, tr_scene(far), HAT);
    const tr_id nothing = {far_unit.bits | UINT64_C(0x3F0) << 42};
    ping(world, far_unit, 1);
    ping(world, hat, 2);
    ping(world, nothing, 3);
    finalize(world);
    require_log("out:1@0 out:2@0 out:3@0");
    require_ok(far, tr_dispose(far, far_unit));
    run_ticks(far, 1);
    finalize(far);
    require_log("dead:1@1 dead:2@1 dead:3@1");
}

Test(message, that_a_rollback_a_rewind_or_a_load_took_back_never_leaves) {
    target = far_unit;
    press(world, 1);
    run_ticks(world, 1);
    correct_press(world, 0, 2, 2);
    press(world, 3);
    require_ok(world, tr_rewind(world, 2));
    finalize(world);
    require_log("out:2@2");
    tr_snapshot *before = must_snapshot(world);
    press(world, 4);
    require_ok(world, tr_snapshot_load(world, before, NULL, 0));
    tr_snapshot_destroy(before);
    finalize(world);
    require_log("");
}

static void save_and_load(tr_world *scene, int loads) {
    memfile bytes = {0};
    tr_snapshot *taken = must_snapshot(scene);
    tr_file file = memfile_io(&bytes);
    require_equal(tr_snapshot_save(taken, &file, NULL), TR_OK);
    file = memfile_io(&bytes);
    tr_snapshot *opened = tr_snapshot_open(&file, NULL, NULL);
    cr_assert(opened);
    while (loads-- > 0) {
        require_ok(scene, tr_snapshot_load(scene, opened, NULL, 0));
    }
    tr_snapshot_destroy(taken);
    tr_snapshot_destroy(opened);
    memfile_free(&bytes);
}

Test(message, that_is_not_final_when_its_scene_is_saved_leaves_once_after_the_load) {
    target = far_unit;
    press(world, 4);
    press(world, 5);
    save_and_load(world, 2);
    require_log("");
    save_and_load(world, 1);
    finalize(world);
    require_log("out:4@1 out:5@2");
    finalize(world);
    require_log("");
}

Test(message, that_was_submitted_when_its_scene_was_saved_arrives_after_the_load) {
    ping(world, far_unit, 7);
    finalize(world);
    require_log("out:7@0");
    require_ok(far, tr_dispose(far, far_unit));
    save_and_load(far, 2);
    run_ticks(far, 1);
    finalize(far);
    require_log("dead:7@1");
}

Test(message, of_an_edit_for_another_scene_leaves_whatever_a_rollback_rewinds) {
    run_ticks(world, 2);
    ping(world, far_unit, 1);
    require_ok(world, tr_send(world, far_unit, MEMO, &(Number){2}));
    target = far_unit;
    correct_press(world, 0, 1, 3);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.full = true}));
    finalize(world);
    require_log("out:3@1 out:1@2 out:2@2");
}

static void send_the_tick_far(tr_world *w, void *user) {
    (void)user;
    require_ok(w, tr_send(w, far_unit, MEMO, &(Number){10 * (int32_t)tr_now(w)}));
}

Test(message, of_a_skipped_system_still_leaves_once_and_in_the_order_of_a_straight_run) {
    must_add_system(world, &(tr_system_desc){"report", send_the_tick_far, .writes = {MEMO}});
    target = far_unit;
    run_ticks(world, 3);
    correct_press(world, 0, 2, 7);
    require_reason(world, MEMO, TR_KEPT);
    finalize(world);
    require_log("out:10@1 out:7@2 out:20@2 out:30@3");
}

Test(message, of_a_failed_step_neither_arrives_nor_leaves_and_one_that_it_took_arrives_again) {
    ping(world, unit, 5);
    ping(world, (tr_id){0}, 6);
    require_refusal(world, step_with_button(world, -1), TR_ERR_GAME, "told to");
    target = far_unit;
    require_refusal(world, step_with_button(world, -2), TR_ERR_GAME, "told to");
    call_log_clear();
    run_ticks(world, 2);
    finalize(world);
    require_log("5@1 dead:6@1");
    require_equal(number_of(world, unit, UNIT), 5);
}

Test(message, without_a_router_is_dropped_and_the_simulation_is_the_same) {
    tr_world *silent = build(1, &unit);
    require_ok(silent, tr_set_router(silent, NULL, NULL));
    target = far_unit;
    tr_world *const worlds[] = {world, silent};
    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        ping(worlds[i], far_unit, 1);
        ping(worlds[i], (tr_id){0}, 2);
        must_add_unit(worlds[i], 0);
        press(worlds[i], 3);
        finalize(worlds[i]);
    }
    require_log("out:1@0 dead:2@1 out:3@1");
    cr_assert_eq(checksum_now(world), checksum_now(silent));
    tr_world_destroy(silent);
}

Test(message, reaches_a_router_that_is_set_before_its_tick_is_final) {
    require_ok(world, tr_set_router(world, NULL, NULL));
    target = far_unit;
    press(world, 3);
    require_ok(world, tr_set_router(world, route, NULL));
    finalize(world);
    require_log("out:3@1");
}

static void meddle(tr_world *w, const tr_command *message, tr_status status, void *user) {
    (void)status, (void)user;
    require_null(w, tr_write(w, unit, UNIT), TR_ERR_BUSY, "can only read");
    require_refusal(w, tr_send(w, far_unit, PING, NULL), TR_ERR_BUSY, "can only read");
    require_refusal(w, tr_submit(w, message), TR_ERR_BUSY, "router");
    require_refusal(w, tr_step(w, NULL), TR_ERR_BUSY, "router");
    require_refusal(w, tr_finalize(w, 0), TR_ERR_BUSY, "router");
    require_refusal(w, tr_present(w), TR_ERR_BUSY, "router");
    log_call("read%d", number_of(w, unit, UNIT));
}

Test(message, the_router_can_read_the_world_but_not_change_it) {
    require_ok(world, tr_set_router(world, meddle, NULL));
    ping(world, far_unit, 1);
    finalize(world);
    require_log("read0");
    set_number(world, unit, UNIT, 1);
}

Test(message, that_is_pending_is_in_checksums_diffs_and_snapshots) {
    tr_world *other = build(1, &unit);
    ping(world, unit, 1);
    log_differences(world, other);
    require_log("Ping.(exists)");
    ping(other, (tr_id){0}, 2);
    log_differences(world, other);
    require_log("Ping.n Ping.(pending).to");
    ping(world, unit, 3);
    copy_world(other, world);
    cr_assert_eq(checksum_now(other), checksum_now(world));
    run_ticks(other, 2);
    require_log("1@1 3@1");
    tr_world_destroy(other);
}

Test(message, brings_its_handlers_types_into_a_plan_and_no_other_message_type) {
    require_ok(world, tr_send(world, tr_scene(world), MEMO, NULL));
    run_ticks(world, 3);
    require_log("memo/0");
    correct_press(world, 0, 1, 6);
    require_log("6@2");
    require_reason(world, PING, TR_REWOUND_INPUT);
    require_reason(world, UNIT, TR_REWOUND_INFLUENCE);
    require_reason(world, MEMO, TR_KEPT);
    require_reason(world, HEAD, TR_KEPT);
    require_reason(world, HAT, TR_KEPT);
}

Test(message, from_outside_is_handled_again_by_a_rerun_and_can_be_corrected) {
    tr_command message = {PING, .payload = &(Number){4}, .to = unit, .tick = 2};
    require_ok(world, tr_submit(world, &message));
    run_ticks(world, 2);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.full = true}));
    require_log("4@1 4@1");
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.commands = &message, .command_count = 1}));
    require_log("4@2");
    require_reason(world, UNIT, TR_REWOUND_COMMAND);
    require_reason(world, HAT, TR_KEPT);
    require_equal(number_of(world, unit, UNIT), 4);
}

Test(message, must_be_declared_by_its_sender_even_for_another_scene) {
    must_add_system(world, &(tr_system_desc){"report", send_the_tick_far, .writes = {PING}});
    require_refusal(world, tr_step(world, NULL), TR_ERR_UNDECLARED, "writes Memo");
    finalize(world);
    require_log("");
}

Test(message, misuse_is_refused_with_the_cause) {
    const tr_type idle = register_number(world, &(tr_type_desc){.name = "Idle", .category = TR_MESSAGE});
    require_refusal(world, tr_send(world, unit, idle, NULL), TR_ERR_INVALID, "no system handles Idle");
    require_refusal(world, tr_send(world, unit, UNIT, NULL), TR_ERR_INVALID, "not a message type");
    require_refusal(world, tr_submit(world, &(tr_command){PING, .to = far_unit}), TR_ERR_INVALID, "not in this scene");
    require_refusal(world, tr_submit(world, &(tr_command){.type = PING}), TR_ERR_INVALID, "not in this scene");
    require_null(world, tr_spawn(world, unit, PING, NULL).bits, TR_ERR_INVALID, "calls of its own");
    const tr_system_desc second = {"again", .type = PING, .on_message = take_ping};
    require_null(world, tr_add_system(world, &second).number, TR_ERR_INVALID, "second `on_message`");
}
