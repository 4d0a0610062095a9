/* The reports of what appeared, vanished and changed. */
#include "support/button.h"

static tr_world *world;
static heap memory = {.fill = 0xA5};
static tr_id unit;

enum { DISPOSE = -1, SPAWN = -2, SPAWN_STAMPED = -3, FAIL = -4 };

/* A positive press is added to the Unit. */
static void obey(tr_world *w, void *user) {
    (void)user;
    const int32_t order = button(w);
    if (order > 0 || order == FAIL) {
        set_number(w, unit, UNIT, number_of(w, unit, UNIT) + order);
    }
    if (order == DISPOSE) {
        require_ok(w, tr_dispose(w, unit));
    } else if (order == SPAWN || order == SPAWN_STAMPED) {
        must_create(w, &(tr_node_desc){UNIT, .stamp = order == SPAWN_STAMPED, .value = &(Number){50}});
    } else if (order == FAIL) {
        tr_fail(w, "told to");
    }
}

/* "+after", "-before" or "before>after", and then "(corrected)" and "moved" if so. */
static void log_change(tr_world *w, const tr_change *change, void *prefix) {
    const char *name = prefix ? prefix : "";
    require_equal(change->type.number, tr_type_of(change->node).number);
    require_equal(!change->before, change->kind == TR_APPEARED);
    require_equal(!change->after, change->kind == TR_VANISHED);
    require(change->after == tr_read(w, change->node, change->type), "the new value is not the node's own");
    require(!change->after || tr_same(change->parent, tr_parent_of(w, change->node)), "another parent");
    if (change->kind == TR_CHANGED) {
        log_call("%s%d>%d", name, number_in(change->before), number_in(change->after));
    } else {
        log_call("%s%c%d", name, change->after ? '+' : '-', number_in(change->after ? change->after : change->before));
    }
    if (change->corrected) {
        log_call("(%d)", number_in(change->corrected));
    }
    if (change->moved) {
        log_call("moved");
    }
}

static void listen_to(tr_type type, tr_change_fn *on_change, void *user) {
    require_ok(world, tr_listen(world, &(tr_listener_desc){type, on_change, .user = user}));
}

#define require_frame(expected)               \
    do {                                      \
        require_ok(world, tr_present(world)); \
        require_log(expected);                \
    } while (0)

static void set_up(void) {
    world = button_world(0, &memory);
    must_add_system(world, &(tr_system_desc){"obey", obey, .reads_input = true, .writes = {UNIT, HEAD}});
    unit = must_add_unit(world, 10);
    listen_to(UNIT, log_change, NULL);
    require_frame("+10");
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(present, .init = set_up, .fini = tear_down);

Test(present, reports_the_net_change_of_many_ticks_and_edits_once) {
    press(world, 1);
    press(world, 2);
    set_number(world, unit, UNIT, 20);
    require_frame("10>20");
    require_frame("");
    press(world, 5);
    set_number(world, unit, UNIT, 20);
    require_ok(world, tr_dispose(world, must_add_unit(world, 1)));
    require_refusal(world, step_with_button(world, FAIL), TR_ERR_GAME, "told to");
    require_frame("");
}

Test(present, reports_all_that_vanished_then_appeared_then_changed) {
    listen_to(HEAD, log_change, "h");
    const tr_id doomed = must_add_unit(world, 1);
    const tr_id head = must_add_component(world, unit, HEAD, 2);
    must_add_component(world, doomed, HEAD, 3);
    require_frame("+1 h+2 h+3");
    press(world, 1);
    set_number(world, head, HEAD, 4);
    must_add_child(world, must_add_unit(world, 5), HEAD, 6);
    set_number(world, doomed, UNIT, 99);
    require_ok(world, tr_dispose(world, doomed));
    require_frame("-1 h-3 +5 h+6 10>11 h2>4");
}

Test(present, takes_a_change_of_row_as_none_and_a_reused_row_as_two_nodes) {
    const tr_id last = must_add_unit(world, 20);
    require_frame("+20");
    press(world, DISPOSE);
    require_frame("-10");
    require_ok(world, tr_dispose(world, last));
    must_add_unit(world, 20);
    require_frame("-20 +20");
    require_ok(world, tr_rewind(world, 0));
    require_frame("-20 +10 +20");
}

Test(present, flags_a_new_parent_role_key_or_owner_as_moved) {
    const tr_id parent = must_add_child(world, tr_scene(world), HEAD, 0);
    require_ok(world, tr_move(world, unit, parent));
    require_frame("10>10 moved");
    require_ok(world, tr_move_as(world, unit, parent, TR_COMPONENT, 0));
    require_frame("10>10 moved");
    require_ok(world, tr_move_as(world, unit, parent, TR_CHILD, 0));
    require_frame("10>10 moved");
    require_ok(world, tr_move_as(world, unit, parent, TR_CHILD, 3));
    require_frame("10>10 moved");
    require_ok(world, tr_set_owner(world, parent, 2));
    require_frame("10>10 moved");
    require_ok(world, tr_move(world, unit, tr_scene(world)));
    require_ok(world, tr_move(world, unit, parent));
    require_frame("");
}

static void keep_parent(tr_world *w, const tr_change *change, void *parent) {
    (void)w;
    *(tr_id *)parent = change->parent;
}

Test(present, gives_a_vanished_node_the_parent_that_was_last_shown) {
    tr_id parent = {0};
    listen_to(HEAD, keep_parent, &parent);
    const tr_id head = must_add_child(world, unit, HEAD, 0);
    require_frame("");
    parent = (tr_id){0};
    require_ok(world, tr_move(world, head, tr_scene(world)));
    require_ok(world, tr_dispose(world, head));
    require_frame("");
    require_same(parent, unit);
}

Test(present, says_nothing_of_a_node_that_a_rerun_spawns_again) {
    press(world, SPAWN);
    press(world, 1);
    require_frame("+50 10>11");
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.full = true}));
    require_frame("");
}

Test(present, says_nothing_of_a_stamped_spawn_that_slips_a_tick_but_replaces_an_unstamped_one) {
    press(world, SPAWN_STAMPED);
    run_ticks(world, 1);
    require_frame("+50");
    correct_press(world, 0, 2, SPAWN_STAMPED);
    require_frame("");
    press(world, SPAWN);
    run_ticks(world, 1);
    require_frame("+50");
    correct_press(world, 2, 4, SPAWN);
    require_frame("-50 +50");
}

Test(present, shows_a_node_that_was_disposed_by_mistake_as_appearing_again) {
    press(world, DISPOSE);
    require_frame("-10");
    correct_press(world, 0, 1, 2);
    require_frame("+12");
}

Test(present, tells_the_jump_of_a_correction_from_the_motion_since) {
    press(world, 1);
    require_frame("10>11");
    correct_press(world, 0, 1, 3);
    correct_press(world, 0, 1, 5);
    press(world, 2);
    require_frame("11>17 (15)");
    press(world, 1);
    require_frame("17>18");
}

Test(present, reports_a_correction_that_the_next_tick_happens_to_cancel) {
    press(world, 3);
    require_frame("10>13");
    correct_press(world, 0, 1, 1);
    press(world, 2);
    require_frame("13>13 (11)");
}

Test(present, has_no_correction_if_the_mistake_was_never_shown_or_the_shown_tick_is_out_of_reach) {
    press(world, 1);
    require_frame("10>11");
    press(world, 1);
    correct_press(world, 1, 2, 5);
    require_frame("11>16");
    require_ok(world, tr_rewind(world, 1));
    require_frame("16>11");
    correct_press(world, 0, 1, 2);
    run_ticks(world, BUTTON_WINDOW + 1);
    require_frame("11>12");
}

Test(present, follows_a_restore_and_a_load_with_only_what_differs) {
    must_add_unit(world, 20);
    tr_snapshot *snapshot = must_snapshot(world);
    press(world, 1);
    require_frame("+20 10>11");
    require_ok(world, tr_restore(world, 0, &UNIT, 1));
    require_frame("11>10");
    press(world, SPAWN);
    press(world, DISPOSE);
    require_frame("-10 +50");
    require_ok(world, tr_snapshot_load(world, snapshot, NULL, 0));
    require_frame("-50 +10");
    press(world, 2);
    require_frame("10>12");
    tr_snapshot_destroy(snapshot);
}

Test(present, a_late_listener_hears_of_what_exists_and_of_nothing_before) {
    const tr_id doomed = must_add_unit(world, 1);
    require_frame("+1");
    press(world, 1);
    require_ok(world, tr_dispose(world, doomed));
    listen_to(UNIT, log_change, "late");
    listen_to(HAT, log_change, "hat");
    require_frame("-1 late+11 hat+1 10>11");
    press(world, 1);
    require_frame("11>12 late11>12 hat1>2");
}

typedef struct Label {
    char text[5]; /* padding follows */
    int32_t n;
} Label;

static void log_kind(tr_world *w, const tr_change *change, void *user) {
    (void)w, (void)user;
    log_call("%s", change->kind == TR_CHANGED ? "changed" : change->kind == TR_APPEARED ? "appeared" : "vanished");
}

Test(present, takes_padding_and_text_after_its_end_as_no_change) {
    const tr_type type =
        tr_register(world, &(tr_type_desc){TR_STRUCT(Label),
                                           .fields = {TR_FIELD_AS(Label, text, TR_KIND_TEXT), TR_FIELD(Label, n)}});
    const tr_id label = tr_add_child(world, unit, type, &(Label){.text = "ab"});
    const char *const reports[] = {"changed", "changed", "", "", "", ""};
    const size_t offsets[] = {0, 1, 3, 4, 5, 7};
    listen_to(type, log_kind, NULL);
    require_frame("appeared");
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        uint8_t *bytes = tr_write(world, label, type);
        require(bytes, "the label is gone");
        bytes[offsets[i]] ^= 0x10;
        require_frame(reports[i]);
    }
}

static void ring(tr_world *w, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)w, (void)node, (void)timer, (void)payload, (void)user;
    log_call("ring");
}

Test(present, reports_timers_and_types_without_a_value) {
    const tr_type tag = tr_register(world, &(tr_type_desc){.name = "Tag"});
    const tr_type bell = register_number(world, &(tr_type_desc){.name = "Bell", .category = TR_TIMER});
    must_add_system(world, &(tr_system_desc){"ring", .type = bell, .on_timer = ring});
    listen_to(tag, log_kind, NULL);
    listen_to(bell, log_change, "bell");
    const tr_id node = tr_add_child(world, unit, tag, NULL);
    tr_timer_start(world, &(tr_timer_desc){bell, node, 2, .payload = &(Number){4}});
    require_frame("appeared bell+4");
    run_ticks(world, 1);
    require_frame("");
    run_ticks(world, 1);
    require_ok(world, tr_dispose(world, node));
    require_frame("ring vanished bell-4");
}

typedef struct Wide {
    _Alignas(TR_MAX_VALUE_ALIGN) int32_t n;
} Wide;

static void require_aligned(const void *value) {
    require((uintptr_t)value % _Alignof(Wide) == 0, "a value is not aligned");
}

static void log_aligned(tr_world *w, const tr_change *change, void *user) {
    require_aligned(change->before);
    require_aligned(change->after);
    require_aligned(change->corrected);
    log_change(w, change, user);
}

static void widen(tr_world *w, tr_id node, void *value, void *user) {
    (void)node, (void)user;
    ((Wide *)value)->n += button(w);
}

Test(present, reports_and_past_reads_of_an_over_aligned_type_are_aligned) {
    const tr_type wide = tr_register(world, &(tr_type_desc){TR_STRUCT(Wide), .fields = {TR_FIELD(Wide, n)}});
    must_add_system(world, &(tr_system_desc){"widen", .type = wide, .update = widen});
    listen_to(wide, log_aligned, "w");
    const tr_id nodes[] = {tr_add_child(world, unit, wide, NULL), tr_add_child(world, unit, wide, &(Wide){5})};
    run_ticks(world, 1);
    require_frame("w+0 w+5");
    correct_press(world, 0, 1, 1);
    press(world, 1);
    require_frame("10>12 (11) w0>2 (1) w5>7 (6)");
    run_ticks(world, 1);
    require_ok(world, tr_dispose(world, unit));
    require_frame("-12 w-2 w-7");
    for (tr_tick tick = 0; tick <= 2; tick++) {
        const void *value = tr_read_at(world, nodes[1], wide, tick);
        require_aligned(value);
        require_equal(number_in(value), 5 + tick);
    }
}

static void count_kinds(tr_world *w, const tr_change *change, void *counts) {
    (void)w;
    ((uint32_t *)counts)[change->kind]++;
}

Test(present, follows_an_unpooled_type_that_shrinks_and_grows_between_frames) {
    const tr_type spark = register_number(world, &(tr_type_desc){.name = "Spark", .unpooled = true});
    uint32_t counts[TR_CHANGED + 1] = {0};
    listen_to(spark, count_kinds, counts);
    for (uint32_t round = 1; round <= 2; round++) {
        const tr_id crowd_parent = must_add_child(world, tr_scene(world), HEAD, 0);
        for (int i = 0; i < 5000; i++) {
            must_add_child(world, crowd_parent, spark, i);
        }
        require_frame("");
        require_equal(counts[TR_APPEARED], 5000 * round);
        require_ok(world, tr_dispose(world, crowd_parent));
        run_ticks(world, 2 * BUTTON_WINDOW);
    }
    require_frame("");
    require_equal(counts[TR_VANISHED], 10000);
    require_equal(counts[TR_CHANGED], 0);
}

Test(present, a_steady_frame_allocates_nothing) {
    for (int i = 0; i < 5 * BUTTON_WINDOW; i++) {
        press(world, 1);
        const uint64_t allocations = memory.allocations;
        require_ok(world, tr_present(world));
        require(i == 0 || memory.allocations == allocations, "frame %d allocates", i);
    }
}

static void meddle(tr_world *w, const tr_change *change, void *sprite) {
    require_null(w, tr_write(w, unit, UNIT), TR_ERR_BUSY, "can only read");
    require_refusal(w, tr_dispose(w, unit), TR_ERR_BUSY, "can only read");
    require_refusal(w, tr_restore(w, 0, &UNIT, 1), TR_ERR_BUSY, "can only read");
    require_refusal(w, tr_step(w, NULL), TR_ERR_BUSY, "listener");
    require_refusal(w, tr_rewind(w, 0), TR_ERR_BUSY, "listener");
    require_refusal(w, tr_present(w), TR_ERR_BUSY, "listener");
    require_refusal(w, tr_listen(w, &(tr_listener_desc){UNIT, .on_change = meddle}), TR_ERR_BUSY, "listener");
    must_add_component(w, change->node, *(const tr_type *)sprite, number_in(change->after));
}

Test(present, a_listener_can_read_the_world_and_change_only_local_nodes) {
    tr_type sprite = register_number(world, &(tr_type_desc){.name = "Sprite", .category = TR_LOCAL});
    const uint64_t before = checksum_now(world);
    listen_to(UNIT, meddle, &sprite);
    require_frame("");
    require_equal(number_of(world, unit, sprite), 10);
    cr_assert_eq(checksum_now(world), before);
    set_number(world, unit, UNIT, 1);
}

static void present_from_inside(tr_world *w, void *user) {
    (void)user;
    log_call("%s", tr_status_name(tr_present(w)));
}

Test(present, misuse_is_refused_with_the_cause) {
    const tr_type sprite = register_number(world, &(tr_type_desc){.name = "Sprite", .category = TR_LOCAL});
    const struct {
        tr_listener_desc desc;
        const char *words;
    } cases[] = {{{.type = UNIT}, "either"},
                 {{.on_change = log_change}, "not registered"},
                 {{sprite, .on_change = log_change}, "not a simulated type"},
                 {{UNIT, log_change, .reserved = {1}}, "reserved"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require_refusal(world, tr_listen(world, &cases[i].desc), TR_ERR_INVALID, cases[i].words);
    }
    must_add_system(world, &(tr_system_desc){"inside", .run = present_from_inside});
    run_ticks(world, 1);
    require_frame("TR_ERR_BUSY");
}

Test(present, the_tick_fraction_is_zero_outside_a_match) {
    run_ticks(world, 1);
    cr_assert(tr_tick_fraction(world) == 0);
}
