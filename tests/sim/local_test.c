#include "support/button.h"

static const tr_type SPRITE = {100}, GLOW = {101};
static tr_world *world;
static heap memory = {.fill = 0xA5};
static tr_id unit;

/* 1 disposes the first Unit, 2 spawns one, 3 spawns one with a stamp, and 4 fails. */
static void obey(tr_world *w, void *user) {
    (void)user;
    if (button(w) == 1) {
        require_ok(w, tr_dispose(w, tr_first_child(w, tr_scene(w), UNIT)));
    } else if (button(w) == 2 || button(w) == 3) {
        must_create(w, &(tr_node_desc){.type = UNIT, .key = 2, .stamp = button(w) == 3});
    } else if (button(w) == 4) {
        tr_fail(w, "told to");
    }
}

static void log_destroyed(tr_world *w, tr_id node, const void *value, void *user) {
    (void)w, (void)node, (void)user;
    log_call("destroyed%d", number_in(value));
}

static tr_world *build(heap *h) {
    tr_world *w = button_world(0, h);
    must_add_system(w, &(tr_system_desc){"obey", obey, .reads_input = true, .writes = {UNIT, HEAD}});
    unit = must_add_unit(w, 0);
    return w;
}

static void set_up(void) {
    world = build(&memory);
    register_number(world, &(tr_type_desc){"Sprite", .handle = SPRITE, .destroy = log_destroyed, .category = TR_LOCAL});
    register_number(world, &(tr_type_desc){"Glow", .handle = GLOW, .destroy = log_destroyed, .category = TR_LOCAL});
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(local, .init = set_up, .fini = tear_down);

static void present(void) {
    require_ok(world, tr_present(world));
}

static void present_final(tr_tick tick) {
    require_ok(world, tr_finalize(world, tick));
    present();
}

static tr_id dress(tr_id node, int32_t n) {
    return must_add_component(world, node, SPRITE, n);
}

static tr_id spawned(void) {
    return tr_find_child(world, tr_scene(world), UNIT, 2);
}

/* Logs the values of the first two terms for each match, with -1 for none. */
static void log_matches(tr_term first, tr_term second) {
    for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {first, second}}); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++) {
            require_same(s.parents[i], tr_parent_of(world, s.ids[i]));
            log_call("%d/%d", ((const Number *)s.read[0])[i].n, s.read[1] ? ((const Number *)s.read[1])[i].n : -1);
        }
    }
}

Test(local, hangs_on_any_node_and_is_found_like_any_other_but_listed_last) {
    const tr_id sprite = dress(unit, 1);
    const tr_id glow = must_create(world, &(tr_node_desc){GLOW, .parent = unit, .key = 5});
    const tr_id hat = must_add_child(world, unit, HAT, 0);
    const tr_id head = must_add_component(world, unit, HEAD, 0);
    tr_id ids[2];
    require_equal(number_of(world, unit, SPRITE), 1);
    require_same(tr_component(world, unit, SPRITE), sprite);
    require_same(tr_find_child(world, unit, GLOW, 5), glow);
    require_same(tr_parent_of(world, sprite), unit);
    cr_assert(tr_children(world, unit, ids, 2) == 2 && tr_same(ids[0], hat) && tr_same(ids[1], glow));
    cr_assert(tr_components(world, unit, ids, 2) == 2 && tr_same(ids[0], head) && tr_same(ids[1], sprite));
    require_null(world, tr_add_component(world, unit, SPRITE, NULL).bits, TR_ERR_DUPLICATE_COMPONENT, "Unit");
    require_same(tr_parent_of(world, dress(sprite, 2)), sprite);
    require_same(tr_parent_of(world, dress(tr_scene(world), 3)), tr_scene(world));
    require_equal(tr_children(world, tr_scene(world), NULL, 0), 2);

    const void *values[3];
    require_ok(world, tr_read_many(world, (tr_id[]){unit, hat, tr_scene(world)}, 3, &SPRITE, 1, values));
    cr_assert(number_in(values[0]) == 1 && !values[1] && number_in(values[2]) == 3);
}

Test(local, carries_only_local_nodes) {
    const tr_id sprite = dress(unit, 1);
    require_null(world, tr_add_child(world, sprite, HEAD, NULL).bits, TR_ERR_INVALID, "Sprite, which is a local type");
    require_refusal(world, tr_move(world, must_add_unit(world, 0), sprite), TR_ERR_INVALID, "local");
}

Test(local, takes_the_owner_that_its_parent_has_at_its_birth) {
    require_ok(world, tr_set_owner(world, unit, 1));
    require_equal(tr_owner_of(world, dress(unit, 1)), 1);
    require_ok(world, tr_set_owner(world, unit, 2));
    require_equal(tr_owner_of(world, must_add_child(world, unit, GLOW, 0)), 2);
}

Test(local, of_a_player_disposed_by_mistake_is_the_same_sprite_and_never_destroyed) {
    const tr_id sprite = dress(unit, 1);
    const tr_id glow = must_add_child(world, sprite, GLOW, 2);
    present();
    press(world, 1);
    for (int i = 0; i < 3; i++) {
        run_ticks(world, 1);
        present();
        cr_assert(tr_is_parked(world, sprite) && tr_is_parked(world, glow));
    }
    log_matches((tr_term){GLOW, TR_READ}, (tr_term){0});
    require_equal(tr_count(world, GLOW), 1);
    require_same(tr_component(world, unit, SPRITE), sprite);
    set_number(world, unit, SPRITE, 5);
    require_null(world, tr_add_child(world, unit, GLOW, NULL).bits, TR_ERR_GONE, "Unit");

    correct_press(world, 0, 1, 0);
    present_final(4);
    cr_assert(!tr_is_parked(world, sprite) && !tr_is_parked(world, glow));
    require_equal(number_of(world, sprite, SPRITE), 5);
    log_matches((tr_term){GLOW, TR_READ}, (tr_term){0});
    require_log("2/-1");
}

Test(local, is_destroyed_once_and_deepest_first_when_its_nodes_disposal_is_final) {
    const tr_id sprite = dress(must_add_component(world, unit, HEAD, 0), 1);
    must_add_child(world, sprite, GLOW, 2);
    run_ticks(world, 1);
    press(world, 1);
    run_ticks(world, 1);
    present_final(1);
    require_log("");
    present_final(2);
    require_log("destroyed2 destroyed1");
    present_final(3);
    require_log("");
    cr_assert_not(tr_alive(world, sprite));
}

Test(local, does_not_pass_to_the_node_that_takes_over_the_row) {
    const tr_id sprite = dress(unit, 1);
    press(world, 1);
    press(world, 2);
    require_null(world, tr_read(world, spawned(), SPRITE), TR_ERR_ABSENT, "Sprite");
    const tr_id second = dress(spawned(), 2);
    present();
    require_ok(world, tr_rewind(world, 0));
    present();
    cr_assert(tr_is_parked(world, second) && !tr_is_parked(world, sprite));
    require_equal(number_of(world, unit, SPRITE), 1);
}

Test(local, of_a_mispredicted_spawn_waits_for_a_stamp_to_slip_and_no_longer_than_a_window) {
    press(world, 3);
    const tr_id sprite = dress(spawned(), 1);
    present();
    correct_press(world, 0, 1, 0);
    run_ticks(world, 1);
    present_final(1);
    cr_assert(tr_is_parked(world, sprite));
    press(world, 3);
    present();
    require_same(tr_component(world, spawned(), SPRITE), sprite);
    cr_assert_not(tr_is_parked(world, sprite));

    correct_press(world, 2, 3, 0);
    present();
    require_log("");
    run_ticks(world, 2 * BUTTON_WINDOW);
    present();
    require_log("destroyed1");
}

Test(local, that_was_parked_does_not_wait_for_the_ticks_that_a_load_has_left) {
    tr_world *beginning = build(NULL);
    run_ticks(world, 50);
    press(world, 3);
    dress(spawned(), 1);
    correct_press(world, 50, 51, 0);
    present();
    require_log("");
    copy_world(world, beginning);
    run_ticks(world, 1);
    present();
    require_log("destroyed1");
    tr_world_destroy(beginning);
}

Test(local, is_parked_though_no_frame_ever_showed_its_node) {
    dress(unit, 0);
    present();
    press(world, 2);
    const tr_id sprite = dress(spawned(), 1);
    require_ok(world, tr_rewind(world, 0));
    present();
    cr_assert(tr_is_parked(world, sprite));
}

/* The Unit is there only during a frame that fails: for the first time, or because it has returned. */
Test(local, is_parked_though_the_only_frame_with_its_node_ran_out_of_memory) {
    for (int returned = 0; returned <= 1; returned++) {
        for (uint64_t n = 1, failed = true; failed; n++) {
            tear_down();
            set_up();
            dress(unit, 0);
            present();
            press(world, 2);
            const tr_id sprite = dress(spawned(), 1);
            if (returned) {
                require_ok(world, tr_rewind(world, 0));
                present();
                press(world, 2);
            }
            require_ok(world, tr_dispose(world, unit));
            memory.fail_from = memory.allocations + n;
            failed = tr_present(world) == TR_ERR_NO_MEMORY;
            memory.fail_from = 0;
            require(failed || n > 1, "the frame allocates nothing");
            require_ok(world, tr_rewind(world, 0));
            present();
            require(tr_is_parked(world, sprite), "not parked after allocation %d failed", (int)n);
        }
    }
}

Test(local, is_untouched_by_a_rewind_a_rollback_a_restore_or_a_failed_step) {
    const tr_id sprite = dress(unit, 1);
    const tr_id gone = must_add_child(world, unit, GLOW, 2);
    run_ticks(world, 3);
    set_number(world, sprite, SPRITE, 3);
    require_ok(world, tr_dispose(world, gone));
    const tr_id late = must_add_child(world, unit, GLOW, 4);
    require_refusal(world, step_with_button(world, 4), TR_ERR_GAME, "told to");
    correct_press(world, 0, 1, 2);
    require_reason(world, HAT, TR_KEPT);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.full = true}));
    require_reason(world, SPRITE, TR_KEPT);
    require_ok(world, tr_restore(world, 0, &UNIT, 1));
    set_number(world, late, GLOW, 5);
    require_ok(world, tr_rewind(world, 0));
    present();
    require_log("destroyed2");
    cr_assert(number_of(world, unit, SPRITE) == 3 && number_of(world, late, GLOW) == 5 && !tr_alive(world, gone));
}

Test(local, outlives_a_load_if_its_node_does_and_is_in_no_snapshot) {
    tr_world *bare = build(NULL);
    const tr_id sprite = dress(unit, 1);
    must_add_component(world, unit, HEAD, 7);
    copy_world(bare, world);
    press(world, 2);
    press(world, 1);
    dress(spawned(), 2);
    present();
    log_matches((tr_term){SPRITE, TR_READ}, (tr_term){HEAD, TR_OPTIONAL_READ});
    require_log("2/-1");
    copy_world(world, bare);
    require_log("");
    present();
    log_matches((tr_term){SPRITE, TR_READ}, (tr_term){HEAD, TR_OPTIONAL_READ});
    require_log("destroyed2 1/7");
    require_same(tr_component(world, unit, SPRITE), sprite);
    tr_world_destroy(bare);
}

Test(local, mixes_with_simulated_types_in_a_query_in_either_order) {
    const tr_id units[] = {unit, must_add_unit(world, 0), must_add_unit(world, 0)};
    must_add_component(world, units[0], HEAD, 10);
    must_add_component(world, units[1], HEAD, 11);
    dress(units[2], 2);
    dress(units[0], 0);
    log_matches((tr_term){HEAD, TR_READ}, (tr_term){SPRITE, TR_WRITE});
    log_matches((tr_term){SPRITE, TR_WRITE}, (tr_term){HEAD, TR_READ});
    require_log("10/0 0/10");
    log_matches((tr_term){HEAD, TR_READ}, (tr_term){SPRITE, TR_WITHOUT});
    log_matches((tr_term){SPRITE, TR_READ}, (tr_term){HEAD, TR_WITHOUT});
    require_log("11/-1 2/-1");
    press(world, 1);
    present();
    dress(units[1], 1);
    log_matches((tr_term){HEAD, TR_READ}, (tr_term){SPRITE, TR_WRITE});
    log_matches((tr_term){SPRITE, TR_WRITE}, (tr_term){HEAD, TR_OPTIONAL_READ});
    require_log("11/1 2/-1 1/11");
}

Test(local, that_is_parked_is_skipped_in_every_term_until_a_frame_brings_it_back) {
    must_add_component(world, unit, HEAD, 7);
    dress(unit, 1);
    press(world, 1);
    present();
    require_ok(world, tr_rewind(world, 0));
    log_matches((tr_term){SPRITE, TR_READ}, (tr_term){HEAD, TR_READ});
    log_matches((tr_term){HEAD, TR_READ}, (tr_term){SPRITE, TR_READ});
    /* It still takes the place, so its node is not among those that need one. */
    log_matches((tr_term){HEAD, TR_READ}, (tr_term){SPRITE, TR_WITHOUT});
    require_log("");
    log_matches((tr_term){HEAD, TR_READ}, (tr_term){SPRITE, TR_OPTIONAL_READ});
    present();
    log_matches((tr_term){HEAD, TR_READ}, (tr_term){SPRITE, TR_READ});
    require_log("7/-1 7/1");
}

Test(local, is_parked_or_brought_back_with_its_subtree_by_a_move) {
    const tr_id sprite = dress(unit, 1);
    const tr_id corpse = must_add_child(world, unit, GLOW, 2);
    const tr_id spark = must_add_child(world, corpse, GLOW, 3);
    const tr_id moved = must_add_child(world, tr_scene(world), GLOW, 4);
    press(world, 1);
    present();
    require_ok(world, tr_move(world, corpse, tr_scene(world)));
    require_refusal(world, tr_move(world, moved, unit), TR_ERR_GONE, "Unit");
    require_ok(world, tr_move(world, moved, sprite));
    cr_assert(!tr_is_parked(world, spark) && tr_is_parked(world, moved));
    cr_assert(tr_is_parked(world, must_add_child(world, moved, GLOW, 5)));
    present_final(1);
    log_matches((tr_term){GLOW, TR_READ}, (tr_term){0});
    require_log("destroyed5 destroyed4 destroyed1 2/-1 3/-1");
}

static void try_everything(tr_world *w, tr_id node, const void *value, void *user) {
    (void)value, (void)user;
    require_null(w, tr_write(w, unit, UNIT), TR_ERR_BUSY, "can only read");
    require_null(w, tr_spawn(w, unit, UNIT, NULL).bits, TR_ERR_BUSY, "can only read");
    require_refusal(w, tr_dispose(w, unit), TR_ERR_BUSY, "can only read");
    require_refusal(w, tr_present(w), TR_ERR_BUSY, "hook");
    must_add_child(w, tr_scene(w), GLOW, 0);
    log_call("%s/%u", tr_type_name(w, tr_type_of(tr_parent_of(w, node))), tr_count(w, UNIT));
}

static void try_everything_in_awake(tr_world *w, tr_id node, void *value, void *user) {
    try_everything(w, node, value, user);
}

Test(local, hooks_can_read_the_simulation_and_change_only_local_nodes) {
    run_ticks(world, 1);
    const tr_type sound = tr_register(world, &(tr_type_desc){"Sound", .awake = try_everything_in_awake,
                                                             .destroy = try_everything, .category = TR_LOCAL});
    require_ok(world, tr_dispose(world, tr_add_child(world, unit, sound, NULL)));
    cr_assert(tr_add_child(world, unit, sound, NULL).bits);
    press(world, 1);
    present_final(2);
    require_log("Unit/1 Unit/1 Unit/1 Unit/0");
    require_equal(tr_count(world, GLOW), 4);
}

static void fail_in_awake(tr_world *w, tr_id node, void *value, void *user) {
    (void)value, (void)user;
    must_add_child(w, node, GLOW, 0);
    tr_fail(w, "no such asset");
}

Test(local, whose_awake_fails_is_undone_alone) {
    const tr_type bad = tr_register(world, &(tr_type_desc){"Bad", .awake = fail_in_awake, .category = TR_LOCAL});
    dress(unit, 1);
    set_number(world, unit, UNIT, 2);
    require_null(world, tr_add_child(world, unit, bad, NULL).bits, TR_ERR_GAME, "no such asset");
    require_equal(tr_count(world, bad) + tr_count(world, GLOW), 0);
    cr_assert(number_of(world, unit, SPRITE) == 1 && number_of(world, unit, UNIT) == 2);
    run_ticks(world, 1);
}

static void pry(tr_world *w, void *sprite) {
    const int32_t way = button(w) - 10;
    log_call("%zu", tr_children(w, unit, NULL, 0) + tr_components(w, unit, NULL, 0));
    tr_span s = way == 0 ? tr_query(w, &(tr_query_desc){.terms = {{SPRITE, TR_READ}}}) : (tr_span){0};
    const bool seen = tr_next(&s) || (way == 1 && tr_read(w, unit, SPRITE)) || (way == 2 && tr_count(w, SPRITE)) ||
                      (way == 3 && tr_alive(w, *(const tr_id *)sprite)) ||
                      (way == 4 && tr_spawn(w, unit, SPRITE, NULL).bits);
    require(!seen, "way %d shows a local node", way);
}

Test(local, is_hidden_from_systems_even_if_they_declare_nothing) {
    tr_id sprite = dress(unit, 1);
    must_add_child(world, unit, GLOW, 2);
    const tr_system_desc declaring = {"declaring", pry, .reads = {SPRITE}};
    require_null(world, tr_add_system(world, &declaring).number, TR_ERR_INVALID, "Sprite, which is local");
    must_add_system(world, &(tr_system_desc){"pry", pry, .user = &sprite});
    run_ticks(world, 1);
    require_log("0");
    for (int32_t way = 0; way <= 4; way++) {
        require_refusal(world, step_with_button(world, 10 + way), TR_ERR_UNDECLARED, "Sprite, which is local");
    }
}

static void read_the_sprite(tr_world *w, tr_id node, void *value, void *user) {
    (void)node, (void)value, (void)user;
    cr_assert_null(tr_read(w, unit, SPRITE));
}

Test(local, is_hidden_from_a_simulated_hook_between_steps_and_from_the_history) {
    const tr_type nosy = tr_register(world, &(tr_type_desc){"Nosy", .awake = read_the_sprite});
    uint64_t checksum;
    dress(unit, 1);
    require_null(world, tr_spawn(world, unit, nosy, NULL).bits, TR_ERR_UNDECLARED, "local");
    require_null(world, tr_read_at(world, unit, SPRITE, 0), TR_ERR_INVALID, "local");
    require_null(world, tr_snapshot_take(world, 0, &SPRITE, 1), TR_ERR_INVALID, "local");
    require_refusal(world, tr_restore(world, 0, &SPRITE, 1), TR_ERR_INVALID, "local");
    require_refusal(world, tr_type_checksum(world, SPRITE, 0, &checksum), TR_ERR_INVALID, "local");
}

static void edit(tr_world *w, bool decorate) {
    const tr_id node = must_add_unit(w, 1);
    if (decorate) {
        require_ok(w, tr_move(w, dress(node, 1), must_add_child(w, node, GLOW, 2)));
        require_ok(w, tr_dispose(w, dress(node, 3)));
        present();
    }
    must_add_component(w, node, HEAD, 1);
    must_add_child(w, node, HEAD, 2);
}

Test(local, changes_no_later_id_and_no_checksum_of_the_present) {
    tr_world *bare = build(NULL);
    for (int32_t tick = 0; tick < 4; tick++) {
        edit(world, true);
        edit(bare, false);
        cr_assert_eq(checksum_now(world), checksum_now(bare));
        press(world, tick % 3);
        press(bare, tick % 3);
    }
    cr_assert_eq(checksum_now(world), checksum_now(bare));
    tr_world_destroy(bare);
}

Test(local, that_was_just_written_changes_no_checksum_of_the_past) {
    dress(unit, 1);
    run_ticks(world, 2);
    const uint64_t checksums[] = {checksum_at(world, 1), checksum_at(world, 2)};
    set_number(world, unit, SPRITE, 2);
    cr_assert_eq(checksum_at(world, 1), checksums[0]);
    cr_assert_eq(checksum_at(world, 2), checksums[1]);
}

Test(local, types_take_no_number_from_simulated_ones_and_need_no_field_table) {
    const tr_type pointer = tr_register(world, &(tr_type_desc){TR_STRUCT(tr_allocator), .category = TR_LOCAL});
    require_equal(pointer.number, TR_MAX_TYPES);
    require_equal(register_number(world, &(tr_type_desc){.name = "Next"}).number, HAT.number + 1);
    const tr_id node = tr_add_child(world, unit, pointer, &(tr_allocator){.user = &memory});
    const tr_allocator *value = tr_read(world, node, pointer);
    cr_assert(value && value->user == &memory);
}
