#include "support/button.h"

typedef struct Leg {
    int32_t at, bend;
} Leg;

typedef struct Stats {
    uint8_t level; /* padding follows */
    int32_t strength, attack;
    char title[8];
    Leg legs[2];
} Stats;

static const tr_field leg_fields[] = {TR_FIELD(Leg, at), TR_FIELD(Leg, bend)};
static const tr_type STATS = {4};
static tr_world *world;
static heap memory = {.fill = 0xA5};
static tr_id units[3], hero;
/* What the next step does, before the watchers run. */
static void (*deed)(void);

static void do_the_deed(tr_world *w, void *user) {
    (void)w, (void)user;
    if (deed) {
        deed();
    }
}

static void set_up(void) {
    world = button_world(0, &memory);
    tr_register(world, &(tr_type_desc){TR_STRUCT(Stats),
                                       .fields = {TR_FIELD(Stats, level), TR_FIELD(Stats, strength),
                                                  TR_FIELD(Stats, attack), TR_FIELD_AS(Stats, title, TR_KIND_TEXT),
                                                  TR_NESTED_ARRAY(Stats, legs, leg_fields)}});
    for (int32_t i = 0; i < 3; i++) {
        units[i] = must_add_unit(world, 10 * (i + 1));
    }
    hero = must_create(world, &(tr_node_desc){.type = STATS, .owner = 2, .value = &(Stats){.title = "Sir"}});
    must_add_system(world, &(tr_system_desc){"deed", do_the_deed, .phase = TR_LATE_UPDATE, .writes = {STATS}});
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(watch, .init = set_up, .fini = tear_down);

static void log_change(tr_world *w, tr_id node, const void *before, const void *after, void *user) {
    (void)user;
    require(after == tr_read(w, node, UNIT), "the new value is not the node's own");
    log_call("%d>%d", number_in(before), number_in(after));
}

static void log_word(tr_world *w, tr_id node, const void *before, const void *after, void *word) {
    (void)w, (void)node, (void)before, (void)after;
    log_call("%s", (const char *)word);
}

static void watch_stats(const char *name, const char *field, tr_watch_fn *watch) {
    must_add_system(world,
                    &(tr_system_desc){name, .user = (void *)name, .type = STATS, .watch = watch, .field = field});
}

/* Adds a system that runs in every tick, and a watcher of the Units. */
static void watch_units_under(tr_system_fn *run) {
    must_add_system(world, &(tr_system_desc){"watch", .type = UNIT, .watch = log_change, .reads = {UNIT}});
    must_add_system(world, &(tr_system_desc){"act", run, .reads_input = true, .writes = {UNIT}});
}

static tr_status step_doing(void (*what)(void)) {
    deed = what;
    return tr_step(world, NULL);
}

static Stats *stats(void) {
    Stats *value = tr_write(world, hero, STATS);
    require(value, "%s", tr_world_error(world)->message);
    return value;
}

static void write_backwards(tr_world *w, void *user) {
    (void)user;
    set_number(w, units[2], UNIT, 99);
    set_number(w, units[2], UNIT, 31);
    set_number(w, units[1], UNIT, 99);
    set_number(w, units[1], UNIT, 20);
    set_number(w, units[0], UNIT, 11);
}

Test(watch, hears_once_and_in_row_order_of_each_value_that_really_changed) {
    watch_units_under(write_backwards);
    run_ticks(world, 2);
    require_log("10>11 30>31");
}

static void write_through_a_query(tr_world *w, void *user) {
    (void)user;
    set_number(w, units[2], UNIT, 31);
    for (tr_span s = tr_query(w, &(tr_query_desc){.terms = {{UNIT, TR_WRITE}}}); tr_next(&s);) {
        ((Number *)s.write[0])[0].n++;
    }
}

Test(watch, sees_through_a_query_that_writes_the_whole_type) {
    watch_units_under(write_through_a_query);
    run_ticks(world, 2);
    require_log("10>11 30>31 11>12");
}

static void churn(tr_world *w, void *user) {
    (void)user;
    set_number(w, units[0], UNIT, 11);
    set_number(w, units[2], UNIT, 31);
    require_ok(w, tr_dispose(w, units[0]));
}

static void spawn_and_write(tr_world *w, void *user) {
    (void)user;
    set_number(w, must_add_unit(w, 40), UNIT, 41);
    require_ok(w, tr_move(w, units[1], units[2]));
}

Test(watch, follows_a_node_to_another_row_and_hears_of_no_birth_disposal_or_move) {
    watch_units_under(churn);
    must_add_system(world, &(tr_system_desc){"spawn", .run = spawn_and_write});
    run_ticks(world, 1);
    require_log("30>31");
}

static void add_the_button(tr_world *w, void *user) {
    (void)user;
    set_number(w, units[0], UNIT, number_of(w, units[0], UNIT) + button(w));
}

Test(watch, takes_an_edit_a_restore_or_a_load_as_no_change) {
    watch_units_under(add_the_button);
    set_number(world, units[0], UNIT, 50);
    set_number(world, units[1], UNIT, 60);
    press(world, 1);
    require_log("50>51");
    require_ok(world, tr_restore(world, 0, &UNIT, 1));
    run_ticks(world, 1);
    copy_world(world, world);
    press(world, 2);
    require_log("50>52");
}

static void scribble(void) {
    ((uint8_t *)stats())[1] ^= 0xFF;
    stats()->title[6] ^= 0x55;
}

static void retitle(void) {
    stats()->title[2] = 'x';
}

Test(watch, takes_padding_and_text_after_its_end_as_no_change) {
    watch_stats("all", NULL, log_word);
    watch_stats("title", "title", log_word);
    require_ok(world, step_doing(scribble));
    require_log("");
    require_ok(world, step_doing(retitle));
    require_log("all title");
}

static void bend_second_leg(void) {
    stats()->legs[1].bend++;
}

static void train(void) {
    stats()->strength++;
}

Test(watch, hears_only_of_its_own_field_at_any_depth) {
    const char *const paths[] = {"strength", "legs", "legs[0]", "legs[1]", "legs[1].at", "legs[1].bend"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        watch_stats(paths[i], paths[i], log_word);
    }
    require_ok(world, step_doing(bend_second_leg));
    require_log("legs legs[1] legs[1].bend");
    require_ok(world, step_doing(train));
    require_log("strength");
}

Test(watch, of_a_field_that_is_not_there_is_refused) {
    const char *const paths[] = {"stren", "legs[2]", "legs.at", "strength.x", ""};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        const tr_system_desc desc = {"bad", .type = STATS, .watch = log_word, .field = paths[i]};
        require_null(world, tr_add_system(world, &desc).number, TR_ERR_INVALID, "Stats, which has no field");
    }
    const tr_type tag = tr_register(world, &(tr_type_desc){.name = "Tag"});
    const tr_system_desc desc = {"bad", .type = tag, .watch = log_word};
    require_null(world, tr_add_system(world, &desc).number, TR_ERR_INVALID, "no field at all");
}

static void derive_attack(tr_world *w, tr_id node, const void *before, const void *after, void *user) {
    (void)w, (void)node, (void)before, (void)user;
    stats()->attack = 2 * ((const Stats *)after)->strength;
}

static void derive_level(tr_world *w, tr_id node, const void *before, const void *after, void *user) {
    (void)w, (void)node, (void)user;
    stats()->level++;
    log_call("%d>%d", ((const Stats *)before)->attack, ((const Stats *)after)->attack);
}

Test(watch, hears_what_an_earlier_watcher_wrote_to_another_field_of_the_same_type) {
    watch_stats("attack from strength", "strength", derive_attack);
    watch_stats("level from attack", "attack", derive_level);
    require_ok(world, step_doing(train));
    require_ok(world, step_doing(train));
    require_log("0>2 2>4");
    require_equal(stats()->level, 2);
}

Test(watch, that_changes_what_an_earlier_one_watches_fails_the_step_and_names_both) {
    watch_stats("early", "attack", log_word);
    watch_stats("late", "strength", derive_attack);
    const uint64_t before = checksum_now(world);
    require_refusal(world, step_doing(train), TR_ERR_UNDECLARED, "'late': changes what the earlier watcher 'early'");
    cr_assert_eq(checksum_now(world), before);
}

static void train_and_rage(void) {
    train();
    stats()->attack = 77;
}

static void calm_down(tr_world *w, tr_id node, const void *before, const void *after, void *user) {
    (void)w, (void)node, (void)after, (void)user;
    stats()->attack = ((const Stats *)before)->attack;
}

Test(watch, may_not_take_back_a_change_that_an_earlier_one_has_heard_of) {
    watch_stats("early", "attack", log_word);
    watch_stats("late", "strength", calm_down);
    require_ok(world, step_doing(train));
    require_refusal(world, step_doing(train_and_rage), TR_ERR_UNDECLARED, "'early'");
}

static void replace(tr_world *w, tr_id node, const void *before, const void *after, void *user) {
    (void)before, (void)user;
    hero = tr_add_child(w, tr_scene(w), STATS, after);
    stats()->attack++;
    require_ok(w, tr_dispose(w, node));
}

Test(watch, may_create_and_dispose_what_an_earlier_one_watches_with_its_node_as_the_cause) {
    watch_stats("early", NULL, log_word);
    watch_stats("late", "strength", replace);
    require_ok(world, step_doing(train));
    require_log("early");
    require_equal(stats()->attack, 1);
    require_equal(tr_owner_of(world, hero), 2);
}

static void write_all(tr_world *w, void *user) {
    (void)user;
    for (int32_t i = 0; i < 3; i++) {
        set_number(w, units[i], UNIT, i);
    }
}

static void meddle(tr_world *w, tr_id node, const void *before, const void *after, void *user) {
    if (tr_same(node, units[0])) {
        require_ok(w, tr_dispose(w, units[1]));
        for (int i = 0; i < 1000; i++) {
            must_add_unit(w, 0);
        }
        for (tr_span s = tr_query(w, &(tr_query_desc){.terms = {{UNIT, TR_WRITE}}}); tr_next(&s);) {
        }
        set_number(w, node, UNIT, 5);
    }
    log_change(w, node, before, after, user);
}

Test(watch, keeps_its_values_while_it_grows_its_own_type_and_skips_what_it_has_disposed) {
    must_add_system(world, &(tr_system_desc){"write", .run = write_all});
    must_add_system(world, &(tr_system_desc){"meddle", .type = UNIT, .watch = meddle});
    run_ticks(world, 1);
    require_log("10>5 30>2");
}

static void mirror_in_a_head(tr_world *w, tr_id node, const void *before, const void *after, void *user) {
    (void)node, (void)user;
    must_add_child(w, tr_scene(w), HEAD, number_in(after) - number_in(before));
}

Test(watch, is_rerun_only_when_the_rollback_reaches_its_type) {
    watch_units_under(add_the_button);
    must_add_system(world, &(tr_system_desc){"mirror", .type = UNIT, .watch = mirror_in_a_head, .writes = {HEAD}});
    must_add_system(world,
                    &(tr_system_desc){"stats", .user = "stats", .type = STATS, .watch = log_word, .reads = {STATS}});
    require_ok(world, step_doing(train));
    require_log("stats");
    correct_press(world, 0, 1, 4);
    require_log("10>14");
    require_equal(number_of(world, tr_first_child(world, tr_scene(world), HEAD), HEAD), 4);
    require_reason(world, HEAD, TR_REWOUND_INFLUENCE);
    require_reason(world, STATS, TR_KEPT);
    require_reason(world, HAT, TR_KEPT);
}

typedef struct Wide {
    _Alignas(TR_MAX_VALUE_ALIGN) int32_t n[1024];
} Wide;

static void count_up(tr_world *w, tr_id node, void *value, void *user) {
    (void)w, (void)node, (void)user;
    ++*(int32_t *)value;
}

static void check_wide(tr_world *w, tr_id node, const void *before, const void *after, void *user) {
    (void)w, (void)node, (void)user;
    require(((uintptr_t)before | (uintptr_t)after) % _Alignof(Wide) == 0, "a value is not aligned");
    log_call("%d>%d", ((const Wide *)before)->n[0], ((const Wide *)after)->n[0]);
}

static tr_type add_watched_wide(void) {
    const tr_type wide = tr_register(world, &(tr_type_desc){TR_STRUCT(Wide), .fields = {TR_ARRAY(Wide, n)}});
    must_add_system(world, &(tr_system_desc){"widen", .type = wide, .update = count_up});
    must_add_system(world, &(tr_system_desc){"watch wide", .type = wide, .watch = check_wide});
    must_create(world, &(tr_node_desc){.type = wide});
    return wide;
}

Test(watch, gets_both_values_of_an_over_aligned_type_aligned) {
    must_create(world, &(tr_node_desc){.type = add_watched_wide(), .value = &(Wide){{7}}});
    run_ticks(world, 1);
    require_log("0>1 7>8");
}

static void count_change(tr_world *w, tr_id node, const void *before, const void *after, void *count) {
    (void)w, (void)node;
    *(int32_t *)count += number_in(after) - number_in(before);
}

Test(watch, of_one_large_node_takes_no_room_for_the_many_small_ones_of_another) {
    enum { CROWD = 10000 };
    int32_t count = 0;
    must_add_system(world, &(tr_system_desc){"watch hats", .user = &count, .type = HAT, .watch = count_change});
    add_watched_wide();
    for (int i = 1; i < CROWD; i++) {
        must_add_child(world, tr_scene(world), HAT, 0);
    }
    run_ticks(world, 1);
    require_equal(count, CROWD);
    require_log("0>1");
    cr_assert_lt(memory.bytes, CROWD * sizeof(Wide) / 4);
}
