#include "support/button.h"

static const tr_type BUFF = {4}, FUSE = {5};
static tr_world *world;
static tr_id unit;
/* Stands in for the function of Buff, if it is set. */
static tr_timer_fn *on_buff;

static void log_timer(tr_world *w, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)node, (void)timer, (void)user;
    log_call("%d@%d", number_in(payload), (int)tr_now(w));
}

static void fire_buff(tr_world *w, tr_id node, tr_id timer, const void *payload, void *user) {
    (on_buff ? on_buff : log_timer)(w, node, timer, payload, user);
}

/* 1 starts a Buff, 2 pauses the first one, 3 disposes the Unit, and 4 fails. */
static void obey(tr_world *w, void *user) {
    (void)user;
    if (button(w) == 1) {
        tr_timer_start(w, &(tr_timer_desc){BUFF, unit, .after = 3, .payload = &(Number){9}});
    } else if (button(w) == 2) {
        require_ok(w, tr_timer_pause(w, tr_first_child(w, unit, BUFF), true));
    } else if (button(w) == 3) {
        require_ok(w, tr_dispose(w, unit));
    } else if (button(w) == 4) {
        tr_fail(w, "told to");
    }
}

static tr_world *build(void) {
    tr_world *w = button_world(0, NULL);
    register_as(w, BUFF, "Buff", TR_TIMER);
    register_as(w, FUSE, "Fuse", TR_TIMER);
    must_add_system(w, &(tr_system_desc){"buff", .type = BUFF, .on_timer = fire_buff, .writes = {UNIT}});
    must_add_system(w, &(tr_system_desc){"fuse", .type = FUSE, .on_timer = log_timer, .writes = {FUSE}});
    must_add_system(w, &(tr_system_desc){"obey", obey, .reads_input = true, .writes = {UNIT, BUFF}});
    unit = must_create(w, &(tr_node_desc){.type = UNIT, .owner = 2});
    return w;
}

static void set_up(void) {
    world = build();
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(timer, .init = set_up, .fini = tear_down);

static tr_id start(tr_world *w, tr_timer_desc desc, int32_t n) {
    const Number payload = {n};
    desc.payload = &payload;
    const tr_id timer = tr_timer_start(w, &desc);
    require(timer.bits, "%s", tr_world_error(w)->message);
    return timer;
}

static tr_id buff(uint32_t after, uint32_t every, int32_t n) {
    return start(world, (tr_timer_desc){BUFF, unit, after, .every = every}, n);
}

Test(timer, fires_once_when_it_is_due_and_counts_down_until_then) {
    run_ticks(world, 2);
    const tr_id timer = buff(3, 0, 7);
    for (uint32_t left = 3; left > 0; left--) {
        require_equal(tr_timer_left(world, timer), left);
        require_log("");
        run_ticks(world, 1);
    }
    require_equal(tr_timer_left(world, timer), 0);
    cr_assert_not(tr_alive(world, timer));
    run_ticks(world, 5);
    require_log("7@5");
}

Test(timer, repeats_and_has_defaults_for_everything_but_its_type) {
    buff(1, 3, 1);
    buff(0, 3, 2);
    require_same(tr_parent_of(world, tr_timer_start(world, &(tr_timer_desc){.type = FUSE})), tr_scene(world));
    run_ticks(world, 7);
    require_log("1@1 0@1 2@3 1@4 2@6 1@7");
}

Test(timer, those_due_together_fire_in_the_order_they_were_started_whatever_their_rows) {
    const tr_id cancelled = buff(4, 0, 0);
    buff(4, 0, 1);
    press(world, 1);
    buff(3, 0, 2);
    buff(3, 0, 3);
    require_ok(world, tr_dispose(world, cancelled));
    run_ticks(world, 3);
    require_log("1@4 9@4 2@4 3@4");
}

Test(timer, never_fires_for_a_disposed_node_whose_row_was_reused) {
    const tr_id old = unit;
    const tr_id timers[] = {buff(2, 0, 1), buff(1, 1, 2)};
    const void *row = tr_read(world, old, UNIT);
    require_ok(world, tr_dispose(world, old));
    unit = must_add_unit(world, 0);
    cr_assert_eq(tr_read(world, unit, UNIT), row);
    buff(3, 0, 3);
    cr_assert(!tr_alive(world, timers[0]) && !tr_alive(world, timers[1]));
    require_refusal(world, tr_timer_pause(world, timers[0], true), TR_ERR_GONE, "Buff");
    require_null(world, tr_timer_start(world, &(tr_timer_desc){BUFF, .node = old}).bits, TR_ERR_GONE, "Unit");
    run_ticks(world, 5);
    require_log("3@3");
}

static void replace_the_node(tr_world *w, tr_id node, tr_id timer, const void *payload, void *user) {
    require_ok(w, tr_dispose(w, node));
    unit = must_add_unit(w, 0);
    log_timer(w, node, timer, payload, user);
}

Test(timer, does_not_fire_once_an_earlier_one_of_its_tick_has_disposed_its_node) {
    on_buff = replace_the_node;
    buff(1, 1, 1);
    buff(1, 0, 2);
    run_ticks(world, 3);
    require_log("1@1");
}

static void pause_the_next(tr_world *w, tr_id node, tr_id timer, const void *payload, void *user) {
    const tr_id next = tr_first_child(w, node, BUFF);
    require_equal(tr_timer_left(w, next), 0);
    require_ok(w, tr_timer_pause(w, next, true));
    log_timer(w, node, timer, payload, user);
}

Test(timer, paused_in_the_tick_that_it_is_due_keeps_one_tick) {
    on_buff = pause_the_next;
    buff(1, 0, 1);
    const tr_id second = buff(1, 0, 2);
    run_ticks(world, 3);
    on_buff = NULL;
    require_equal(tr_timer_left(world, second), 1);
    require_ok(world, tr_timer_pause(world, second, false));
    run_ticks(world, 2);
    require_log("1@1 2@4");
}

static void describe(tr_world *w, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)payload, (void)user;
    require_same(node, unit);
    log_call("%s/%u/%d", tr_alive(w, timer) ? "alive" : "gone", tr_timer_left(w, timer),
             tr_owner_of(w, must_add_unit(w, 0)));
}

Test(timer, is_gone_or_renewed_when_its_function_runs_with_its_node_as_the_cause) {
    on_buff = describe;
    buff(1, 0, 0);
    buff(1, 5, 0);
    run_ticks(world, 1);
    require_log("gone/0/2 alive/5/2");
}

static void restart(tr_world *w, tr_id node, tr_id timer, const void *payload, void *user) {
    cr_assert_not(tr_same(start(w, (tr_timer_desc){BUFF, node, .role = TR_COMPONENT}, number_in(payload) + 1), timer));
    for (int i = 0; i < 200; i++) {
        start(w, (tr_timer_desc){BUFF, node, .after = 99}, 0);
    }
    log_timer(w, node, timer, payload, user);
}

Test(timer, can_be_restarted_by_its_function_whose_payload_outlives_the_growth_of_the_type) {
    on_buff = restart;
    start(world, (tr_timer_desc){BUFF, unit, .role = TR_COMPONENT}, 1);
    run_ticks(world, 3);
    require_log("1@1 2@2 3@3");
}

Test(timer, is_a_node_with_a_role_a_key_an_owner_and_a_payload_that_can_be_rewritten) {
    const tr_timer_desc component = {BUFF, unit, .role = TR_COMPONENT}, keyed = {BUFF, unit, .key = 8};
    const tr_id timers[] = {start(world, component, 1), start(world, keyed, 2)};
    require_same(tr_component(world, unit, BUFF), timers[0]);
    require_same(tr_find_child(world, unit, BUFF, 8), timers[1]);
    require_equal(tr_owner_of(world, timers[1]), 2);
    require_null(world, tr_timer_start(world, &component).bits, TR_ERR_DUPLICATE_COMPONENT, "Buff");
    require_null(world, tr_timer_start(world, &keyed).bits, TR_ERR_DUPLICATE_KEY, "Buff");
    set_number(world, unit, BUFF, 5);
    require_ok(world, tr_move(world, unit, must_add_unit(world, 0)));
    run_ticks(world, 1);
    require_log("5@1 2@1");
}

Test(timer, can_exclude_its_node_from_a_query_until_it_fires) {
    const tr_query_desc desc = {.terms = {{HEAD, TR_READ}, {BUFF, TR_WITHOUT}}};
    must_add_component(world, unit, HEAD, 0);
    start(world, (tr_timer_desc){BUFF, unit, .role = TR_COMPONENT}, 1);
    tr_span s = tr_query(world, &desc);
    cr_assert_not(tr_next(&s));
    run_ticks(world, 1);
    s = tr_query(world, &desc);
    cr_assert(tr_next(&s));
}

Test(timer, keeps_its_ticks_while_paused_however_often_it_is_told) {
    const tr_id timer = buff(3, 2, 1);
    require_ok(world, tr_timer_pause(world, timer, false));
    run_ticks(world, 1);
    for (int i = 0; i < 2; i++) {
        require_ok(world, tr_timer_pause(world, timer, true));
        run_ticks(world, 10);
        cr_assert(tr_timer_paused(world, timer));
        require_equal(tr_timer_left(world, timer), 2);
    }
    require_ok(world, tr_timer_pause(world, timer, false));
    cr_assert_not(tr_timer_paused(world, timer));
    run_ticks(world, 4);
    require_log("1@23 1@25");
}

Test(timer, a_rollback_takes_back_a_pause_or_adds_one) {
    const tr_id timer = buff(4, 0, 1);
    press(world, 2);
    run_ticks(world, 5);
    require_log("");
    correct_press(world, 0, 1, 0);
    require_log("1@4");
    correct_press(world, 0, 3, 2);
    run_ticks(world, 3);
    require_log("");
    cr_assert(tr_timer_paused(world, timer));
    require_equal(tr_timer_left(world, timer), 1);
}

Test(timer, a_restore_takes_back_a_pause_and_an_overdue_timer_fires_in_the_next_tick) {
    const tr_id timers[] = {buff(2, 0, 1), buff(7, 0, 2), buff(9, 0, 3)};
    require_ok(world, tr_timer_pause(world, timers[2], true));
    run_ticks(world, 1);
    for (size_t i = 0; i < COUNT_OF(timers); i++) {
        require_ok(world, tr_timer_pause(world, timers[i], i < 2));
    }
    run_ticks(world, 3);
    require_ok(world, tr_restore(world, 0, &BUFF, 1));
    run_ticks(world, 20);
    require_log("1@5 2@7");
    require_equal(tr_timer_left(world, timers[2]), 9);
}

Test(timer, a_snapshot_carries_it_to_another_world_running_or_paused) {
    tr_world *other = build();
    const tr_id paused = buff(4, 0, 1);
    buff(3, 3, 2);
    press(world, 2);
    copy_world(other, world);
    cr_assert_eq(checksum_now(other), checksum_now(world));
    run_ticks(other, 5);
    require_ok(other, tr_timer_pause(other, paused, false));
    run_ticks(other, 3);
    require_log("2@3 2@6 1@9 2@9");
    require_ok(other, tr_dispose(other, unit));
    require_equal(tr_count(other, BUFF), 0);
    tr_world_destroy(other);
}

Test(timer, loading_only_its_type_takes_back_a_pause) {
    buff(6, 0, 1);
    tr_snapshot *snapshot = must_snapshot(world);
    press(world, 2);
    run_ticks(world, 2);
    require_ok(world, tr_snapshot_load(world, snapshot, &BUFF, 1));
    run_ticks(world, 4);
    require_log("1@6");
    tr_snapshot_destroy(snapshot);
}

Test(timer, its_payload_its_period_and_its_pause_are_in_checksums_and_diffs) {
    tr_world *other = build();
    const tr_id timer = buff(4, 0, 1);
    log_differences(world, other);
    require_log("Buff.(exists)");
    start(other, (tr_timer_desc){BUFF, unit, 4, .every = 2}, 2);
    require_ok(world, tr_timer_pause(world, timer, true));
    log_differences(world, other);
    require_log("Buff.n Buff.(pending).due Buff.(pending).every Buff.(pending).left");
    tr_world_destroy(other);
}

Test(timer, fires_again_after_a_rewind_or_a_failed_step) {
    buff(2, 0, 1);
    buff(2, 9, 2);
    run_ticks(world, 1);
    require_refusal(world, step_with_button(world, 4), TR_ERR_GAME, "told to");
    require_log("1@2 2@2");
    run_ticks(world, 3);
    require_log("1@2 2@2");
    require_ok(world, tr_rewind(world, 1));
    run_ticks(world, 1);
    require_log("1@2 2@2");
}

Test(timer, comes_back_with_a_node_that_was_disposed_by_mistake_and_leaves_other_timers_out_of_the_plan) {
    buff(3, 0, 1);
    start(world, (tr_timer_desc){FUSE, .every = 2}, 2);
    press(world, 3);
    run_ticks(world, 3);
    require_log("2@2 2@4");
    correct_press(world, 0, 1, 1);
    require_log("1@3 9@4");
    require_reason(world, BUFF, TR_REWOUND_INPUT);
    require_reason(world, FUSE, TR_KEPT);
    require_reason(world, HAT, TR_KEPT);
}

static void read_the_fuse(tr_world *w, void *fuse) {
    if (button(w)) {
        log_call("%u", tr_timer_left(w, *(const tr_id *)fuse));
    }
}

Test(timer, writes_nothing_while_it_waits) {
    tr_id fuse = start(world, (tr_timer_desc){FUSE, .after = 50}, 1);
    must_add_system(world, &(tr_system_desc){"read", read_the_fuse, &fuse, .reads_input = true, .reads = {FUSE}});
    run_ticks(world, 5);
    correct_press(world, 0, 2, 9);
    require_log("48");
    require_reason(world, FUSE, TR_KEPT);
}

enum { CROWD = 100000, SPREAD = 20 };
static uint32_t fired;

static void count_in_order(tr_world *w, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)node, (void)timer, (void)user;
    const uint32_t tick = fired / (CROWD / SPREAD);
    require_equal(tr_now(w), tick + 1);
    require_equal(number_in(payload), fired++ % (CROWD / SPREAD) * SPREAD + tick);
}

Test(timer, a_hundred_thousand_each_fire_once_on_time_and_in_order_across_a_rewind) {
    on_buff = count_in_order;
    for (int32_t i = 0; i < CROWD; i++) {
        buff(1 + i % SPREAD, 0, i);
    }
    run_ticks(world, 10);
    require_ok(world, tr_rewind(world, 5));
    fired = 5 * (CROWD / SPREAD);
    run_ticks(world, SPREAD);
    require_equal(fired, CROWD);
    require_equal(tr_count(world, BUFF), 0);
}

static void log_last_byte(tr_world *w, tr_id node, tr_id timer, const void *payload, void *size) {
    (void)w, (void)node, (void)timer;
    log_call("%d", *(const uint32_t *)size ? ((const uint8_t *)payload)[*(const uint32_t *)size - 1] : -1);
}

Test(timer, carries_a_payload_of_any_size_up_to_the_limit) {
    static uint32_t sizes[] = {0, 3, TR_MAX_PAYLOAD};
    const char *const names[] = {"Empty", "Odd", "Full"};
    const uint8_t bytes[TR_MAX_PAYLOAD] = {[2] = 3, [TR_MAX_PAYLOAD - 1] = 255};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const tr_field field = {sizes[i] ? "bytes" : NULL, TR_KIND_U8, .size = 1, .count = sizes[i]};
        const tr_type type = tr_register(world, &(tr_type_desc){names[i], sizes[i], 1, {field}, .category = TR_TIMER});
        must_add_system(world, &(tr_system_desc){names[i], .user = &sizes[i], .type = type, .on_timer = log_last_byte});
        cr_assert(tr_timer_start(world, &(tr_timer_desc){type, .payload = bytes}).bits);
    }
    run_ticks(world, 1);
    require_log("-1 3 255");
}

Test(timer, is_part_of_what_a_system_must_declare_to_dispose_its_node) {
    start(world, (tr_timer_desc){FUSE, unit, .after = 9}, 0);
    require_refusal(world, step_with_button(world, 3), TR_ERR_UNDECLARED, "writes Fuse");
}

Test(timer, misuse_is_refused_with_the_cause) {
    const tr_id timer = buff(1, 0, 0);
    const tr_type idle = register_number(world, &(tr_type_desc){.name = "Idle", .category = TR_TIMER});
    require_null(world, tr_timer_start(world, &(tr_timer_desc){.type = idle}).bits, TR_ERR_INVALID,
                 "no system handles");
    require_null(world, tr_timer_start(world, &(tr_timer_desc){.type = UNIT}).bits, TR_ERR_INVALID, "not a timer");
    require_null(world, tr_timer_start(world, &(tr_timer_desc){BUFF, .reserved = {1}}).bits, TR_ERR_INVALID,
                 "reserved");
    require_null(world, tr_timer_start(world, &(tr_timer_desc){FUSE, .node = timer}).bits, TR_ERR_INVALID,
                 "hang on Buff");
    require_null(world, tr_add_child(world, timer, HEAD, NULL).bits, TR_ERR_INVALID, "hang on Buff");
    require_null(world, tr_add_child(world, unit, BUFF, NULL).bits, TR_ERR_INVALID, "calls of its own");
    require_refusal(world, tr_move(world, timer, tr_scene(world)), TR_ERR_INVALID, "calls of its own");
    require_refusal(world, tr_timer_pause(world, unit, true), TR_ERR_INVALID, "not a timer");
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{BUFF, TR_READ}}});
    require_null(world, tr_next(&s), TR_ERR_INVALID, "only as TR_WITHOUT");
    const tr_system_desc second = {"again", .type = BUFF, .on_timer = log_timer};
    require_null(world, tr_add_system(world, &second).number, TR_ERR_INVALID, "second `on_timer`");
}
