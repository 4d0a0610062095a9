#include "support/button.h"

static const tr_type HIT = {4}, ECHO = {5};
static tr_world *world;
static tr_id unit;

static void set_up(void) {
    world = button_world(0, NULL);
    register_as(world, HIT, "Hit", TR_EVENT);
    register_as(world, ECHO, "Echo", TR_EVENT);
    unit = must_create(world, &(tr_node_desc){.type = UNIT, .owner = 2});
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(event, .init = set_up, .fini = tear_down);

static void subscribe(tr_type event, tr_event_fn *subscriber, void *user) {
    require_ok(world, tr_subscribe(world, event, subscriber, user));
}

static void log_event(tr_world *w, tr_id node, const void *payload, void *word) {
    (void)w;
    log_call("%s%d%s", (const char *)word, number_in(payload), node.bits ? "" : "-nobody");
}

static void echo(tr_world *w, tr_id node, const void *payload, void *user) {
    (void)user;
    require_ok(w, tr_publish(w, node, ECHO, payload));
}

static void hurt(tr_world *w, tr_id node, const void *payload, void *user) {
    (void)user;
    set_number(w, node, UNIT, number_of(w, node, UNIT) - number_in(payload));
}

static void hit_on_press(tr_world *w, void *user) {
    (void)user;
    if (button(w)) {
        tr_publish(w, unit, HIT, &(Number){button(w)});
        log_call("returned");
    }
}

static void add_hitter(tr_type writes) {
    must_add_system(world, &(tr_system_desc){"hit", hit_on_press, .reads_input = true, .writes = {writes}});
}

Test(event, calls_its_own_subscribers_at_once_in_order_and_depth_first) {
    subscribe(ECHO, log_event, "echo");
    subscribe(HIT, log_event, "a");
    subscribe(HIT, echo, NULL);
    subscribe(HIT, log_event, "b");
    add_hitter((tr_type){0});
    press(world, 3);
    require_log("a3 echo3 b3 returned");
}

Test(event, needs_no_node_no_payload_and_no_subscriber) {
    subscribe(HIT, log_event, "a");
    const uint64_t before = checksum_now(world);
    require_ok(world, tr_publish(world, (tr_id){0}, HIT, NULL));
    require_ok(world, tr_publish(world, unit, ECHO, NULL));
    require_log("a0-nobody");
    cr_assert_eq(checksum_now(world), before);
}

typedef struct Request {
    int32_t *answer;
} Request;

static void answer(tr_world *w, tr_id node, const void *payload, void *user) {
    (void)w, (void)node, (void)user;
    *((const Request *)payload)->answer = 42;
}

Test(event, needs_no_field_table_so_it_can_carry_a_pointer) {
    const tr_type request = tr_register(world, &(tr_type_desc){TR_STRUCT(Request), .category = TR_EVENT});
    int32_t result = 0;
    subscribe(request, answer, NULL);
    require_ok(world, tr_publish(world, unit, request, &(Request){&result}));
    require_equal(result, 42);
}

static void leave_a_head(tr_world *w, tr_id node, const void *payload, void *user) {
    (void)node, (void)payload, (void)user;
    log_call("%d", tr_owner_of(w, must_add_child(w, tr_scene(w), HEAD, 0)));
}

static void hit_and_leave_a_head(tr_world *w, void *user) {
    require_ok(w, tr_publish(w, unit, HIT, NULL));
    leave_a_head(w, unit, NULL, user);
}

Test(event, makes_its_node_the_cause_only_while_the_subscribers_run) {
    subscribe(HIT, leave_a_head, NULL);
    must_add_system(world, &(tr_system_desc){"hit", .run = hit_and_leave_a_head});
    run_ticks(world, 1);
    require_log("2 0");
}

Test(event, holds_a_subscriber_to_the_declaration_of_the_publisher) {
    subscribe(HIT, hurt, NULL);
    add_hitter(HEAD);
    require_refusal(world, step_with_button(world, 3), TR_ERR_UNDECLARED, "system 'hit': reads Unit");
    require_equal(number_of(world, unit, UNIT), 0);
}

Test(event, is_published_again_by_a_rerun_and_brings_only_the_publishers_types_into_the_plan) {
    subscribe(HIT, hurt, NULL);
    add_hitter(UNIT);
    press(world, 3);
    run_ticks(world, 2);
    correct_press(world, 0, 2, 5);
    require_equal(number_of(world, unit, UNIT), -5);
    require_reason(world, UNIT, TR_REWOUND_INPUT);
    require_reason(world, HIT, TR_KEPT);
    require_reason(world, HAT, TR_KEPT);
}

static void count_down(tr_world *w, tr_id node, const void *payload, void *calls) {
    ++*(uint32_t *)calls;
    must_add_child(w, node, HEAD, 0);
    if (number_in(payload) != 1) {
        tr_publish(w, node, HIT, &(Number){number_in(payload) - 1});
    }
}

Test(event, nests_up_to_the_limit_and_no_further_in_a_step_and_in_an_edit) {
    uint32_t calls = 0;
    subscribe(HIT, count_down, &calls);
    must_add_system(world, &(tr_system_desc){"hit", .run = hit_on_press});
    press(world, TR_MAX_HOOK_DEPTH);
    require_ok(world, tr_publish(world, unit, HIT, &(Number){TR_MAX_HOOK_DEPTH}));
    require_equal(calls, 2 * TR_MAX_HOOK_DEPTH);
    require_refusal(world, step_with_button(world, TR_MAX_HOOK_DEPTH + 1), TR_ERR_RECURSION, "Hit");
    require_refusal(world, tr_publish(world, unit, HIT, &(Number){TR_MAX_HOOK_DEPTH + 1}), TR_ERR_RECURSION, "Hit");
    require_equal(tr_count(world, HEAD), 2 * TR_MAX_HOOK_DEPTH);
}

Test(event, that_branches_without_end_is_a_named_error_and_leaves_the_world_whole) {
    uint32_t calls = 0;
    subscribe(HIT, count_down, &calls);
    subscribe(HIT, count_down, &calls);
    must_add_system(world, &(tr_system_desc){"hit", .run = hit_on_press});
    run_ticks(world, 1);
    const uint64_t before = checksum_now(world);
    require_refusal(world, step_with_button(world, -1), TR_ERR_RECURSION, "system 'hit'");
    require_refusal(world, tr_publish(world, unit, HIT, &(Number){-1}), TR_ERR_RECURSION, "nest");
    require_equal(calls, 4 * TR_MAX_HOOK_DEPTH);
    require_equal(tr_now(world), 1);
    cr_assert_eq(checksum_now(world), before);
    press(world, 1);
    require_equal(tr_count(world, HEAD), 2);
}

static void publish_on_waking(tr_world *w, tr_id node, void *value, void *user) {
    (void)value, (void)user;
    tr_publish(w, node, HIT, NULL);
}

static void spawn(tr_world *w, tr_id node, const void *payload, void *type) {
    tr_spawn(w, node, *(const tr_type *)type, payload);
}

Test(event, and_a_hook_that_trigger_each_other_share_the_limit) {
    tr_type spark = register_number(world, &(tr_type_desc){.name = "Spark", .awake = publish_on_waking});
    subscribe(HIT, spawn, &spark);
    require_null(world, tr_spawn(world, unit, spark, NULL).bits, TR_ERR_RECURSION, "nest");
    require_equal(tr_count(world, spark), 0);
}

static void refuse(tr_world *w, tr_id node, const void *payload, void *user) {
    (void)node, (void)payload, (void)user;
    tr_fail(w, "no hitting");
}

Test(event, published_between_steps_is_undone_alone_if_a_subscriber_fails) {
    subscribe(HIT, hurt, NULL);
    subscribe(HIT, refuse, NULL);
    set_number(world, unit, UNIT, 9);
    require_refusal(world, tr_publish(world, unit, HIT, &(Number){3}), TR_ERR_GAME, "no hitting");
    require_equal(number_of(world, unit, UNIT), 9);
}

Test(event, misuse_is_refused_with_the_cause) {
    require_refusal(world, tr_subscribe(world, UNIT, hurt, NULL), TR_ERR_INVALID, "not an event type");
    require_refusal(world, tr_subscribe(world, HIT, NULL, NULL), TR_ERR_INVALID, "function");
    require_refusal(world, tr_publish(world, unit, UNIT, NULL), TR_ERR_INVALID, "not an event type");
    require_refusal(world, tr_publish(world, unit, (tr_type){0}, NULL), TR_ERR_INVALID, "not registered");
    require_null(world, tr_spawn(world, unit, HIT, NULL).bits, TR_ERR_INVALID, "Hit is an event type");
    require_null(world, tr_read(world, unit, HIT), TR_ERR_INVALID, "Hit is an event type");
    require_refusal(world, tr_restore(world, 0, &HIT, 1), TR_ERR_INVALID, "no part of the simulated state");
    const tr_type_desc big = {"Big", TR_MAX_PAYLOAD + 1, .category = TR_EVENT};
    require_null(world, tr_register(world, &big).number, TR_ERR_LIMIT, "payload");
    const tr_type_desc hooked = {"Hooked", .awake = publish_on_waking, .category = TR_EVENT};
    require_null(world, tr_register(world, &hooked).number, TR_ERR_INVALID, "no hooks");
    run_ticks(world, 1);
    require_refusal(world, tr_subscribe(world, HIT, hurt, NULL), TR_ERR_BUSY, "before the first step");
}
