#include "support/button.h"

static const tr_type BANG = {4}, TICK = {5};
static tr_world *world;
static tr_id unit;
static tr_effect latest;
static uint64_t stamp;

/* A negative press fails the step once it has emitted. */
static void bang_on_press(tr_world *w, void *user) {
    (void)user;
    if (button(w)) {
        require_ok(w, tr_emit(w, &(tr_effect_desc){BANG, unit, &(Number){button(w)}, .stamp = stamp}));
    }
    if (button(w) < 0) {
        tr_fail(w, "told to");
    }
}

/* "?" is predicted, "!" confirmed and "x" cancelled. A "*" marks a changed payload. */
static void log_effect(tr_world *w, const tr_effect *effect, void *prefix) {
    (void)w;
    static const char marks[] = {[TR_PREDICTED] = '?', [TR_CONFIRMED] = '!', [TR_CANCELLED] = 'x'};
    log_call("%s%c%d@%d%s", prefix ? (const char *)prefix : "", marks[effect->state], number_in(effect->payload),
             (int)effect->tick, effect->changed ? "*" : "");
    latest = *effect;
}

static void listen_to(tr_type type, const char *prefix, bool confirmed_only) {
    require_ok(world, tr_listen(world, &(tr_listener_desc){type, .on_effect = log_effect, (void *)prefix,
                                                           .confirmed_only = confirmed_only}));
}

static tr_world *build(void) {
    tr_world *w = button_world(0, NULL);
    register_as(w, BANG, "Bang", TR_EFFECT);
    register_as(w, TICK, "Tick", TR_EFFECT);
    must_add_system(w, &(tr_system_desc){"bang", bang_on_press, .reads_input = true});
    unit = must_add_unit(w, 0);
    return w;
}

static void set_up(void) {
    world = build();
    listen_to(BANG, NULL, false);
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(effect, .init = set_up, .fini = tear_down);

/* Makes `final` final, and presents. */
#define require_frame(final, expected)                \
    do {                                              \
        require_ok(world, tr_finalize(world, final)); \
        require_ok(world, tr_present(world));         \
        require_log(expected);                        \
    } while (0)

Test(effect, is_predicted_once_with_its_age_and_confirmed_once_under_the_same_id) {
    press(world, 7);
    run_ticks(world, 2);
    require_log("");
    require_frame(0, "?7@1");
    const tr_effect predicted = latest;
    cr_assert(predicted.age == 2 && predicted.type.number == BANG.number && tr_same(predicted.cause, unit));
    run_ticks(world, 1);
    require_frame(0, "");
    require_frame(1, "!7@1");
    cr_assert(latest.age == 3 && predicted.id.bits && tr_same(latest.id, predicted.id));
    require_frame(4, "");
}

Test(effect, that_is_final_before_any_frame_is_still_predicted_first_however_old) {
    press(world, 1);
    press(world, 2);
    run_ticks(world, 5 * BUTTON_WINDOW);
    require_frame(0, "?1@1 !1@1 ?2@2 !2@2");
}

static void tick_every_tick(tr_world *w, void *user) {
    (void)user;
    require_ok(w, tr_emit(w, &(tr_effect_desc){.type = TICK}));
}

Test(effect, of_a_tick_rerun_five_times_and_one_that_first_occurs_in_a_rerun_are_each_reported_once) {
    Number inputs[2][2] = {{{1}}, {{0}}};
    press(world, 1);
    run_ticks(world, 1);
    require_frame(0, "?1@1");
    for (int rerun = 0; rerun < 5; rerun++) {
        inputs[1][0].n = rerun >= 2 ? 2 : 0;
        require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.inputs = inputs, .full = true}));
        require_frame(0, rerun == 2 ? "?2@2" : "");
    }
    require_frame(2, "!1@1 !2@2");
}

Test(effect, is_cancelled_once_and_only_when_no_rerun_can_bring_it_back) {
    run_ticks(world, 1);
    press(world, 7);
    run_ticks(world, 1);
    require_frame(0, "?7@2");
    const tr_id id = latest.id;
    correct_press(world, 0, 2, 0);
    require_frame(1, "");
    require_frame(2, "x7@2");
    require_same(latest.id, id);
    require_frame(3, "");
}

Test(effect, that_goes_and_comes_back_is_not_predicted_again) {
    press(world, 7);
    require_frame(0, "?7@1");
    correct_press(world, 0, 1, 0);
    require_frame(0, "");
    require_ok(world, tr_rewind(world, 0));
    require_frame(0, "");
    press(world, 7);
    require_frame(1, "!7@1");
}

Test(effect, that_no_frame_saw_is_never_reported) {
    press(world, 7);
    correct_press(world, 0, 1, 0);
    press(world, 8);
    require_ok(world, tr_rewind(world, 1));
    run_ticks(world, 1);
    require_frame(2, "");
}

Test(effect, is_flagged_if_confirmed_with_another_payload_than_it_was_predicted_with) {
    press(world, 7);
    require_frame(0, "?7@1");
    correct_press(world, 0, 1, 8);
    require_frame(0, "");
    require_frame(1, "!8@1*");
    press(world, 7);
    require_frame(1, "?7@2");
    correct_press(world, 1, 2, 8);
    require_frame(1, "");
    correct_press(world, 1, 2, 7);
    require_frame(2, "!7@2");
}

Test(effect, without_a_stamp_is_another_if_it_slips_a_tick) {
    press(world, 7);
    run_ticks(world, 1);
    require_frame(0, "?7@1");
    correct_press(world, 0, 2, 7);
    require_frame(2, "?7@2 !7@2 x7@1");
}

Test(effect, with_a_stamp_stays_the_same_if_it_slips_either_way) {
    stamp = 1;
    run_ticks(world, 1);
    press(world, 7);
    run_ticks(world, 1);
    require_frame(0, "?7@2");
    correct_press(world, 0, 1, 7);
    require_frame(0, "");
    correct_press(world, 0, 1, 0);
    require_frame(2, "");
    press(world, 7);
    require_frame(3, "");
    require_frame(4, "!7@4");
}

Test(effect, with_a_stamp_is_cancelled_a_window_late_or_once_every_tick_is_final) {
    stamp = 1;
    press(world, 7);
    require_frame(0, "?7@1");
    correct_press(world, 0, 1, 0);
    run_ticks(world, BUTTON_WINDOW + 1);
    require_frame(BUTTON_WINDOW, "");
    require_frame(BUTTON_WINDOW + 1, "x7@1");
    stamp = 2;
    press(world, 7);
    require_frame(0, "?7@11");
    correct_press(world, 10, 11, 0);
    require_frame(11, "x7@11");
}

static void bang_for_each(tr_world *w, tr_id node, void *value, void *user) {
    (void)node, (void)user;
    for (int32_t i = 0; i < 2 && (number_in(value) > 0 || button(w) == 1); i++) {
        require_ok(w, tr_emit(w, &(tr_effect_desc){TICK, .payload = &(Number){number_in(value) + i}}));
    }
}

Test(effect, keeps_its_identity_when_a_rerun_puts_others_before_it) {
    must_add_system(world, &(tr_system_desc){"each", .type = UNIT, .update = bang_for_each});
    listen_to(TICK, "t", false);
    const tr_id second = must_add_unit(world, 10);
    run_ticks(world, 1);
    require_frame(0, "t?10@1 t?11@1");
    require_same(latest.cause, second);
    correct_press(world, 0, 1, 1);
    require_frame(0, "?1@1 t?0@1 t?1@1");
    require_frame(1, "!1@1 t!0@1 t!1@1 t!10@1 t!11@1");
}

Test(effect, of_a_skipped_system_stands_and_all_come_in_the_order_of_a_straight_run) {
    must_add_system(world, &(tr_system_desc){"tick", tick_every_tick, .reads = {HAT}});
    listen_to(TICK, "t", true);
    run_ticks(world, 3);
    correct_press(world, 0, 2, 7);
    require_equal(tr_plan_of_system(world, (tr_system){3}).reruns, 0);
    require_reason(world, HAT, TR_KEPT);
    require_reason(world, UNIT, TR_KEPT);
    require_frame(3, "t!0@1 ?7@2 !7@2 t!0@2 t!0@3");
}

Test(effect, a_listener_for_confirmed_ones_hears_of_no_prediction_or_cancellation) {
    listen_to(BANG, "sure", true);
    press(world, 1);
    press(world, 2);
    require_frame(0, "?1@1 ?2@2");
    correct_press(world, 1, 2, 0);
    require_frame(2, "!1@1 sure!1@1 x2@2");
}

Test(effect, a_late_listener_hears_no_verdict_without_its_prediction) {
    press(world, 1);
    press(world, 2);
    press(world, 3);
    require_frame(1, "?1@1 !1@1 ?2@2 ?3@3");
    correct_press(world, 2, 3, 0);
    listen_to(BANG, "late", false);
    require_frame(3, "late?2@2 !2@2 late!2@2 x3@3");
}

Test(effect, that_nobody_listens_to_is_not_kept) {
    must_add_system(world, &(tr_system_desc){"tick", .run = tick_every_tick});
    run_ticks(world, 2);
    listen_to(TICK, "t", false);
    run_ticks(world, 1);
    require_frame(3, "t?0@3 t!0@3");
}

Test(effect, of_a_failed_step_is_never_reported) {
    press(world, 1);
    require_refusal(world, step_with_button(world, -2), TR_ERR_GAME, "told to");
    press(world, 3);
    require_frame(2, "?1@1 !1@1 ?3@2 !3@2");
}

Test(effect, after_the_last_good_tick_of_a_failed_rollback_is_taken_back_for_every_system) {
    must_add_system(world, &(tr_system_desc){"tick", tick_every_tick, .reads = {HAT}});
    listen_to(TICK, "t", false);
    run_ticks(world, 3);
    require_refusal(world, try_correct_press(world, 0, 2, -1), TR_ERR_GAME, "told to");
    run_ticks(world, 1);
    require_frame(2, "t?0@1 t!0@1 t?0@2 t!0@2");
}

Test(effect, a_load_confirms_those_that_were_final_and_cancels_the_rest) {
    tr_snapshot *snapshot = must_snapshot(world);
    press(world, 1);
    press(world, 2);
    require_frame(0, "?1@1 ?2@2");
    require_ok(world, tr_finalize(world, 1));
    require_ok(world, tr_snapshot_load(world, snapshot, NULL, 0));
    require_frame(0, "!1@1 x2@2");
    require_equal(latest.age, 0);
    tr_snapshot_destroy(snapshot);
}

Test(effect, a_load_of_an_earlier_tick_cancels_a_prediction_though_a_step_comes_before_the_frame) {
    tr_world *beginning = build();
    run_ticks(world, 50);
    press(world, 7);
    require_frame(50, "?7@51");
    copy_world(world, beginning);
    run_ticks(world, 1);
    require_frame(0, "x7@51");
    tr_world_destroy(beginning);
}

static void emit_and_attach(int32_t n) {
    require_ok(world, tr_emit(world, &(tr_effect_desc){BANG, unit, &(Number){n}}));
    must_add_unit(world, 0);
}

Test(effect, of_an_edit_goes_with_the_edits_that_a_rewind_discards) {
    run_ticks(world, 2);
    emit_and_attach(1);
    require_frame(0, "?1@2");
    require_ok(world, tr_rewind(world, 1));
    run_ticks(world, 1);
    emit_and_attach(2);
    require_frame(2, "!2@2*");
}

Test(effect, of_an_edit_outlasts_a_full_rollback) {
    run_ticks(world, 2);
    require_ok(world, tr_emit(world, &(tr_effect_desc){BANG, .payload = &(Number){1}}));
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.full = true}));
    require_ok(world, tr_emit(world, &(tr_effect_desc){BANG, .payload = &(Number){2}}));
    require_frame(2, "?1@2 !1@2 ?2@2 !2@2");
}

Test(effect, of_an_edit_is_reported_and_leaves_the_same_state_with_or_without_a_listener) {
    tr_world *deaf = build();
    tr_world *const worlds[] = {world, deaf};
    for (size_t i = 0; i < COUNT_OF(worlds); i++) {
        press(worlds[i], 1);
        require_ok(worlds[i], tr_emit(worlds[i], &(tr_effect_desc){BANG, .payload = &(Number){2}}));
        require_ok(worlds[i], tr_emit(worlds[i], &(tr_effect_desc){.type = BANG}));
        must_add_unit(worlds[i], 0);
    }
    require_frame(0, "?1@1 ?2@1 ?0@1");
    cr_assert_eq(checksum_now(world), checksum_now(deaf));
    tr_world_destroy(deaf);
}

typedef struct Word {
    char text[5]; /* padding follows */
    int32_t n;
} Word;

static void emit_rubbish(tr_world *w, void *type) {
    const uint8_t rubbish = (uint8_t)button(w);
    const _Alignas(Word) uint8_t bytes[sizeof(Word)] = {1, 0, rubbish, [6] = rubbish};
    require_ok(w, tr_emit(w, &(tr_effect_desc){*(const tr_type *)type, .payload = bytes}));
}

static void log_flag(tr_world *w, const tr_effect *effect, void *user) {
    (void)w, (void)user;
    log_call("%s", effect->changed ? "changed" : "same");
}

Test(effect, takes_padding_and_text_after_its_end_as_no_change) {
    tr_type word =
        tr_register(world, &(tr_type_desc){TR_STRUCT(Word), .category = TR_EFFECT,
                                           .fields = {TR_FIELD_AS(Word, text, TR_KIND_TEXT), TR_FIELD(Word, n)}});
    must_add_system(world, &(tr_system_desc){"rubbish", emit_rubbish, .user = &word});
    require_ok(world, tr_listen(world, &(tr_listener_desc){word, .on_effect = log_flag}));
    run_ticks(world, 1);
    require_frame(0, "same");
    correct_press(world, 0, 1, 9);
    require_frame(1, "?9@1 !9@1 same");
}

static void log_node(tr_world *w, const tr_change *change, void *user) {
    (void)change, (void)user;
    require_refusal(w, tr_emit(w, &(tr_effect_desc){.type = BANG}), TR_ERR_BUSY, "can only read");
    log_call("node");
}

static void log_destroyed(tr_world *w, tr_id node, const void *value, void *user) {
    (void)w, (void)node, (void)value, (void)user;
    log_call("destroyed");
}

Test(effect, comes_after_the_nodes_of_its_frame_and_before_the_sprite_of_its_cause_is_destroyed) {
    const tr_type sprite =
        tr_register(world, &(tr_type_desc){"Sprite", .destroy = log_destroyed, .category = TR_LOCAL});
    require_ok(world, tr_listen(world, &(tr_listener_desc){HAT, .on_change = log_node}));
    cr_assert(tr_add_child(world, unit, sprite, NULL).bits);
    press(world, 1);
    require_ok(world, tr_dispose(world, unit));
    require_frame(1, "node ?1@1 !1@1 destroyed");
}

Test(effect, misuse_is_refused_with_the_cause) {
    require_refusal(world, tr_emit(world, &(tr_effect_desc){.type = UNIT}), TR_ERR_INVALID, "not an effect type");
    require_refusal(world, tr_emit(world, &(tr_effect_desc){BANG, .reserved = {1}}), TR_ERR_INVALID, "reserved");
    require_refusal(world, tr_listen(world, &(tr_listener_desc){UNIT, .on_effect = log_effect}), TR_ERR_INVALID,
                    "not an effect type");
    require_refusal(world, tr_listen(world, &(tr_listener_desc){BANG, .on_change = log_node}), TR_ERR_INVALID,
                    "Bang is an effect type");
    require_refusal(world, tr_listen(world, &(tr_listener_desc){BANG, log_node, .on_effect = log_effect}),
                    TR_ERR_INVALID, "either");
    require_frame(0, "");
}
