/* The planner, case by case. Each game runs straight, and again with a press that is first missed. */
#include "support/expect.h"

#include <stdio.h>
#include <string.h>

typedef struct Pad {
    uint8_t pressed;
} Pad;

static const tr_type A = {1}, B = {2}, C = {3}, D = {4};
enum { TICKS = 6 };
static const Pad truth[TICKS] = {[1] = {1}};

static tr_id only(tr_world *world, tr_type type) {
    return tr_first_child(world, tr_scene(world), type);
}

static int32_t get(tr_world *world, tr_type type) {
    return number_of(world, only(world, type), type);
}

static void add(tr_world *world, tr_type type, int32_t n) {
    set_number(world, only(world, type), type, get(world, type) + n);
}

static bool pressed(tr_world *world) {
    return ((const Pad *)tr_input(world, 1))->pressed;
}

static void press_adds_to(tr_world *world, void *type) {
    add(world, *(const tr_type *)type, pressed(world));
}

static void count(tr_world *world, void *type) {
    add(world, *(const tr_type *)type, 1);
}

static void add_first_to_second(tr_world *world, void *user) {
    const tr_type *types = user;
    add(world, types[1], get(world, types[0]));
}

static void d_counts_the_dead(tr_world *world, tr_id node, const void *value, void *user) {
    (void)node, (void)value, (void)user;
    add(world, D, 100);
}

static const tr_system_desc press_a = {"press", press_adds_to, (void *)&A, .reads_input = true, .writes = {{1}}};
static const tr_system_desc count_b = {"count b", count, (void *)&B, .writes = {{2}}};
static const tr_system_desc count_d = {"count d", count, (void *)&D, .writes = {{4}}};

/* One node of each type. Disposing a C adds to D. */
static tr_world *make_game(const tr_system_desc *systems, size_t system_count) {
    static const char *const names[] = {"A", "B", "C", "D"};
    tr_world *world = make_world(
        &(tr_world_desc){.history = 8, .seats = 1, .input = {TR_STRUCT(Pad), .fields = {TR_FIELD(Pad, pressed)}}});
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const tr_type_desc desc = {names[i], .destroy = i + 1 == C.number ? d_counts_the_dead : NULL};
        tr_add_child(world, tr_scene(world), register_number(world, &desc), NULL);
    }
    for (size_t i = 0; i < system_count; i++) {
        require(tr_add_system(world, &systems[i]).number, "%s", tr_world_error(world)->message);
    }
    return world;
}

/* Returns the world after its rollback, which has given the straight run's checksums. */
static tr_world *correct_game(const tr_system_desc *systems, size_t system_count) {
    tr_world *straight = make_game(systems, system_count);
    tr_world *world = make_game(systems, system_count);
    for (size_t i = 0; i < TICKS; i++) {
        require_ok(straight, tr_step(straight, &truth[i]));
    }
    run_ticks(world, TICKS);
    cr_assert_neq(checksum_now(world), checksum_now(straight));
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.inputs = truth}));
    for (tr_tick tick = 0; tick <= TICKS; tick++) {
        cr_assert_eq(checksum_at(world, tick), checksum_at(straight, tick), "at tick %d", (int)tick);
    }
    tr_world_destroy(straight);
    return world;
}

static void require_reason(tr_world *world, tr_type type, tr_reason reason, const char *phrase) {
    char text[128];
    const tr_type_plan plan = tr_plan_of_type(world, type);
    tr_plan_explain(world, &plan, text, sizeof text);
    cr_assert_eq(plan.reason, reason, "%s: %s", tr_type_name(world, type), text);
    cr_assert(strstr(text, phrase), "%s", text);
    cr_assert_eq(plan.rewinds, reason != TR_KEPT);
}

Test(plan, follows_the_input_and_skips_the_rest) {
    tr_type a_c[] = {A, C};
    const tr_system_desc systems[] = {press_a, count_b, {"sum", add_first_to_second, a_c, .reads = {A}, .writes = {C}}};
    tr_world *world = correct_game(systems, COUNT_OF(systems));
    require_reason(world, A, TR_REWOUND_INPUT, "written by 'press', which reads input");
    require_reason(world, C, TR_REWOUND_INFLUENCE, "written by 'sum', which reads A");
    require_reason(world, B, TR_KEPT, "");
    cr_assert_eq(tr_plan_of_system(world, (tr_system){2}).reruns, 0);
    cr_assert_eq(tr_plan_of_system(world, (tr_system){3}).reruns, TICKS);
    cr_assert_eq(get(world, B), TICKS);
    tr_world_destroy(world);
}

Test(plan, rewinds_what_a_rerun_system_reads_without_spreading_from_it) {
    tr_type b_a[] = {B, A};
    tr_type b_c[] = {B, C};
    const tr_system_desc systems[] = {press_a,
                                      count_b,
                                      {"b to a", add_first_to_second, b_a, .reads = {B, D}, .writes = {A}},
                                      {"b to c", add_first_to_second, b_c, .reads = {B}, .writes = {C}}};
    tr_world *world = correct_game(systems, COUNT_OF(systems));
    require_reason(world, B, TR_REWOUND_NEEDED, "used by 'b to a'");
    require_reason(world, C, TR_KEPT, "");
    require_reason(world, D, TR_KEPT, "");
    cr_assert(tr_plan_of_system(world, (tr_system){2}).rerun);
    cr_assert_not(tr_plan_of_system(world, (tr_system){4}).rerun);
    tr_world_destroy(world);
}

Test(plan, follows_influence_against_the_running_order_among_many_systems) {
    enum { SYSTEMS = 200 };
    char names[SYSTEMS][16];
    tr_system_desc systems[SYSTEMS];
    for (int i = 0; i < SYSTEMS; i++) {
        (void)snprintf(names[i], sizeof names[i], "count %d", i);
        systems[i] = count_d;
        systems[i].name = names[i];
    }
    tr_type a_b[] = {A, B};
    tr_type b_c[] = {B, C};
    systems[63] = (tr_system_desc){"b to c", add_first_to_second, b_c, .reads = {B}, .writes = {C}};
    systems[128] = (tr_system_desc){"a to b", add_first_to_second, a_b, .reads = {A}, .writes = {B}};
    systems[SYSTEMS - 1] = press_a;
    tr_world *world = correct_game(systems, SYSTEMS);
    require_reason(world, C, TR_REWOUND_INFLUENCE, "written by 'b to c', which reads B");
    require_reason(world, D, TR_KEPT, "");
    tr_world_destroy(world);
}

Test(plan, covers_a_system_that_was_added_after_a_rollback) {
    tr_world *world = make_game(&press_a, 1);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){0}));
    tr_type a_c[] = {A, C};
    cr_assert(
        tr_add_system(world, &(tr_system_desc){"sum", add_first_to_second, a_c, .reads = {A}, .writes = {C}}).number);
    run_ticks(world, TICKS);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.inputs = truth}));
    cr_assert_eq(get(world, C), TICKS - 1);
    tr_world_destroy(world);
}

static void b_counts_if_a_is_set(tr_world *world, void *user) {
    (void)user;
    const Number *a = tr_write(world, only(world, A), A);
    if (a->n > 0) {
        add(world, B, 1);
    }
}

/* B is never written in the mispredicted run, so only influence can bring it and its readers in. */
Test(plan, a_system_that_only_writes_an_influenced_type_is_influenced) {
    tr_type b_c[] = {B, C};
    const tr_system_desc systems[] = {press_a,
                                      {"gate", b_counts_if_a_is_set, .writes = {A, B}},
                                      {"b to c", add_first_to_second, b_c, .reads = {B}, .writes = {C}}};
    tr_world *world = correct_game(systems, COUNT_OF(systems));
    require_reason(world, B, TR_REWOUND_INFLUENCE, "'gate'");
    cr_assert_eq(get(world, C), 1 + 2 + 3 + 4 + 5);
    tr_world_destroy(world);
}

static void press_attaches_c(tr_world *world, void *user) {
    (void)user;
    if (pressed(world)) {
        tr_add_child(world, only(world, B), C, NULL);
    }
}

static void dispose_b_at_tick_4(tr_world *world, void *user) {
    (void)user;
    if (tr_now(world) == 4) {
        tr_dispose(world, only(world, B));
    }
}

Test(plan, reaches_a_destroy_hook_through_a_child_that_only_the_correction_attached) {
    tr_type d_a[] = {D, A};
    const tr_system_desc systems[] = {{"attach", press_attaches_c, .reads_input = true, .reads = {B}, .writes = {C}},
                                      {"reap", dispose_b_at_tick_4, .writes = {B, C, D}},
                                      {"d to a", add_first_to_second, d_a, .reads = {D}, .writes = {A}}};
    tr_world *world = correct_game(systems, COUNT_OF(systems));
    cr_assert_eq(get(world, D), 100);
    cr_assert_eq(get(world, A), 300);
    tr_world_destroy(world);
}

Test(plan, never_skips_a_system_that_declares_nothing) {
    const tr_system_desc systems[] = {{"press", press_adds_to, .user = (void *)&A}, count_b};
    tr_world *world = correct_game(systems, COUNT_OF(systems));
    cr_assert_eq(tr_plan_of_system(world, (tr_system){2}).reruns, TICKS);
    tr_world_destroy(world);
}

Test(plan, is_empty_when_the_inputs_were_right) {
    tr_world *world = make_game(&press_a, 1);
    run_ticks(world, TICKS);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.inputs = (Pad[TICKS]){{0}}}));
    require_reason(world, A, TR_KEPT, "");
    cr_assert_eq(tr_now(world), TICKS);
    tr_world_destroy(world);
}

static void add_ten_to_b(tr_world *world, void *user) {
    (void)user;
    add(world, B, 10);
}

Test(plan, starts_from_a_corrected_type) {
    tr_type b_c[] = {B, C};
    const tr_system_desc systems[] = {
        press_a, count_b, {"b to c", add_first_to_second, b_c, .reads = {B}, .writes = {C}}};
    tr_world *straight = make_game(systems, COUNT_OF(systems));
    tr_world *world = make_game(systems, COUNT_OF(systems));
    run_ticks(straight, 2);
    add_ten_to_b(straight, NULL);
    run_ticks(straight, 3);
    run_ticks(world, 5);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.tick = 2, .corrected = {B}, .correct = add_ten_to_b}));
    cr_assert_eq(checksum_at(world, 2), checksum_at(straight, 2));
    cr_assert_eq(checksum_now(world), checksum_now(straight));
    require_reason(world, B, TR_REWOUND_CORRECTED, "");
    require_reason(world, A, TR_KEPT, "");

    const tr_rollback_desc astray = {.tick = 3, .corrected = {C}, .correct = add_ten_to_b};
    require_refusal(world, tr_roll_back(world, &astray), TR_ERR_UNDECLARED, "B");
    cr_assert_eq(checksum_now(world), checksum_at(straight, 3));
    tr_world_destroy(straight);
    tr_world_destroy(world);
}

static void press_disposes_a(tr_world *world, void *user) {
    (void)user;
    if (pressed(world)) {
        tr_dispose(world, only(world, A));
    }
}

static void ignore_timer(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)world, (void)node, (void)timer, (void)payload, (void)user;
}

Test(plan, a_rerun_that_disposes_an_undeclared_timer_fails_though_that_has_fired_since) {
    tr_world *world = make_game(&(tr_system_desc){"kill", press_disposes_a, .reads_input = true, .writes = {A}}, 1);
    const tr_type fuse = register_number(world, &(tr_type_desc){"Fuse", .category = TR_TIMER});
    tr_add_system(world, &(tr_system_desc){"burn", .type = fuse, .on_timer = ignore_timer, .writes = {fuse}});
    cr_assert(tr_timer_start(world, &(tr_timer_desc){fuse, only(world, A), .after = 4}).bits);
    run_ticks(world, TICKS);
    require_refusal(world, tr_roll_back(world, &(tr_rollback_desc){.inputs = truth}), TR_ERR_UNDECLARED, "Fuse");
    cr_assert(tr_now(world) == 1 && tr_count(world, A) == 1 && tr_count(world, fuse) == 1);
    tr_world_destroy(world);
}

static void fail_at_tick_4_if_a_is_set(tr_world *world, void *user) {
    (void)user;
    if (tr_now(world) == 4 && get(world, A) > 0) {
        tr_fail(world, "too much");
    }
}

Test(plan, a_step_that_fails_on_the_way_leaves_every_type_at_the_last_good_tick) {
    const tr_system_desc systems[] = {press_a, count_b, {"guard", fail_at_tick_4_if_a_is_set, .reads = {A}}};
    tr_world *world = make_game(systems, COUNT_OF(systems));
    run_ticks(world, TICKS);
    require_refusal(world, tr_roll_back(world, &(tr_rollback_desc){.inputs = truth}), TR_ERR_GAME, "too much");
    cr_assert_eq(tr_now(world), 3);
    cr_assert_eq(get(world, A), 1);
    cr_assert_eq(get(world, B), 3);
    tr_world_destroy(world);
}
