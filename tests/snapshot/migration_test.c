/* What the random patches of migration_model_test.c leave out: functions, refusals, foreign state and pasts. */
#include "support/expect.h"
#include "support/heap.h"
#include "support/memfile.h"

#include <string.h>

typedef struct OldHero {
    int32_t hp;
    tr_vec2 at;
    uint64_t tag;
    tr_id target;
    char name[8];
} OldHero;

typedef struct Hero {
    tr_fix life;
    tr_id target;
    char name[4];
} Hero;

typedef struct Place {
    tr_vec2 at;
} Place;

typedef void define_fn(tr_world *world);

static const tr_type HERO = {1}, BAG = {2}, ITEM = {3}, PLACE = {4}, PHYSICS = {5};
static const tr_type_desc old_hero = {"Hero", sizeof(OldHero), 8, .handle = {1},
                                      .fields = {TR_FIELD(OldHero, hp), TR_FIELD(OldHero, at), TR_FIELD(OldHero, tag),
                                                 TR_FIELD(OldHero, target), TR_FIELD_AS(OldHero, name, TR_KIND_TEXT)}};
static heap memory = {.fill = 0xA5};
static tr_world *old, *world;
static tr_snapshot *saved;
static tr_id hero, bag, item;

static void call_define(tr_world *w, void *context) {
    (*(define_fn **)context)(w);
}

static tr_world *try_start(uint32_t version, define_fn *define, tr_error *error) {
    const tr_game game = {"quest", version, .define = call_define, .context = &define};
    const tr_allocator allocator = heap_allocator(&memory);
    return tr_game_start(&(tr_match_desc){&game, .seats = 2}, 8, &allocator, error);
}

static tr_world *start(uint32_t version, define_fn *define) {
    tr_error error;
    tr_world *started = try_start(version, define, &error);
    require(started, "%s", error.message);
    return started;
}

static void define_bags(tr_world *w) {
    tr_register(w, &(tr_type_desc){"Bag", .handle = BAG});
    register_number(w, &(tr_type_desc){"Item", .handle = ITEM});
}

static void define_first(tr_world *w) {
    tr_register(w, &old_hero);
    define_bags(w);
}

static void save(void) {
    tr_snapshot_destroy(saved);
    saved = tr_snapshot_take(old, tr_now(old), NULL, 0);
    cr_assert(saved);
}

static void build_old(define_fn *define) {
    tr_world_destroy(old);
    old = start(1, define);
    hero = tr_create(old, &(tr_node_desc){HERO, 2, .key = 7, .value = &(OldHero){50, {3, 4}, .name = "Zo\xC3\xAB Q"}});
    bag = tr_add_component(old, hero, BAG, NULL);
    item = tr_add_child(old, bag, ITEM, &(Number){9});
    ((OldHero *)tr_write(old, hero, HERO))->target = bag;
    run_ticks(old, 3);
    save();
}

static void set_up(void) {
    build_old(define_first);
}

static void tear_down(void) {
    tr_world_destroy(old);
    tr_world_destroy(world);
    tr_snapshot_destroy(saved);
    cr_assert_eq(memory.bytes, 0);
}

TestSuite(migration, .init = set_up, .fini = tear_down);

static tr_status load(uint32_t version, define_fn *define) {
    tr_world_destroy(world);
    world = start(version, define);
    return tr_snapshot_load(world, saved, NULL, 0);
}

static void split_hero(tr_world *w, const tr_conversion *c, void *user) {
    (void)user;
    const Place place = {{tr_old_value(c, "at.x").fix, tr_old_value(c, "at.y").fix}};
    tr_add_component(w, c->node, PLACE, &place);
    cr_assert(c->version == 1 && c->key == 7 && c->owner == 2 && tr_same(c->parent, tr_scene(w)));
    ((Hero *)c->value)->life = TR_FIX_ONE * tr_old_value(c, "health").integer / 100;
}

static tr_convert_fn *last_function;

static void define_third(tr_world *w) {
    tr_register(w, &(tr_type_desc){"Champion", sizeof(Hero), 8, .handle = HERO,
                                   .fields = {TR_FIX_FIELD(Hero, life), TR_FIELD(Hero, target),
                                              TR_FIELD_AS(Hero, name, TR_KIND_TEXT)}});
    tr_register(w, &(tr_type_desc){TR_STRUCT(Place), .fields = {TR_FIELD(Place, at)}, .handle = PLACE});
    define_bags(w);
    tr_add_migration(w, &(tr_migration_desc){"Hero", "hp", .renamed_to = "health", .before_version = 2});
    tr_add_migration(w, &(tr_migration_desc){"Hero", .renamed_to = "Champion", .before_version = 2});
    tr_add_migration(w, &(tr_migration_desc){"Champion", "name", .narrowed = true});
    tr_add_migration(w, &(tr_migration_desc){"Champion", "tag", .removed = true});
    tr_add_migration(w, &(tr_migration_desc){"Champion", "at", .removed = true});
    tr_add_migration(
        w, &(tr_migration_desc){"Champion", "health", .removed = true, .before_version = 3, .convert = split_hero});
    if (last_function) {
        tr_add_migration(w, &(tr_migration_desc){"Scene", .before_version = 3, .convert = last_function});
    }
}

static void require_third(void) {
    const Hero *champion = tr_read(world, hero, HERO);
    const Place *place = tr_read(world, hero, PLACE);
    cr_assert(champion && champion->life == TR_FIX(0.5) && tr_same(champion->target, bag));
    cr_assert_str_eq(champion->name, "Zo");
    cr_assert(place && place->at.x == 3 && place->at.y == 4 && tr_now(world) == 3);
}

Test(migration, a_function_reads_the_old_fields_by_their_latest_names_and_edits_the_world) {
    require_ok(world, load(3, define_third));
    require_third();
    const uint64_t checksum = checksum_now(world);
    tr_snapshot *own = tr_snapshot_take(world, 3, NULL, 0);
    run_ticks(world, 2);
    require_ok(world, tr_snapshot_load(world, saved, NULL, 0));
    cr_assert_eq(checksum_now(world), checksum);
    require_ok(world, tr_snapshot_load(world, own, NULL, 0));
    cr_assert_eq(checksum_now(world), checksum);
    tr_snapshot_destroy(own);
}

static void refuse(tr_world *w, const tr_conversion *c, void *user) {
    (void)c, (void)user;
    tr_dispose(w, tr_first_child(w, tr_scene(w), HERO));
    tr_fail(w, "too old");
}

static void misspell(tr_world *w, const tr_conversion *c, void *user) {
    (void)w, (void)user;
    tr_old_value(c, "helth");
}

/* It has history, a node and a tick of its own. */
static uint64_t start_busy_world(define_fn *define) {
    tr_world_destroy(world);
    world = start(3, define);
    tr_add_child(world, tr_scene(world), ITEM, &(Number){1});
    run_ticks(world, 5);
    set_number(world, tr_first_child(world, tr_scene(world), ITEM), ITEM, 2);
    return checksum_now(world);
}

static void require_unchanged(uint64_t checksum) {
    require(checksum_now(world) == checksum && tr_now(world) == 5, "the world has changed");
    require_ok(world, tr_rewind(world, 1));
    require(number_of(world, tr_first_child(world, tr_scene(world), ITEM), ITEM) == 1, "the history has changed");
}

Test(migration, a_function_that_fails_leaves_the_world_and_its_history_as_they_were) {
    last_function = refuse;
    uint64_t before = start_busy_world(define_third);
    require_refusal(world, tr_snapshot_load(world, saved, NULL, 0), TR_ERR_GAME,
                    "converting Scene from version 1: too old");
    require_unchanged(before);
    last_function = misspell;
    before = start_busy_world(define_third);
    require_refusal(world, tr_snapshot_load(world, saved, NULL, 0), TR_ERR_MISMATCH, "at 'helth'");
    require_unchanged(before);
}

Test(migration, lack_of_memory_leaves_the_world_as_it_was) {
    for (uint64_t failing = 1;; failing++) {
        const uint64_t before = start_busy_world(define_third);
        memory.fail_from = memory.allocations + failing;
        memory.recovers = true;
        const tr_status status = tr_snapshot_load(world, saved, NULL, 0);
        const bool reached = memory.allocations >= memory.fail_from;
        memory.fail_from = 0;
        if (status) {
            require_error(tr_world_error(world), TR_ERR_NO_MEMORY, "memory");
            require_unchanged(before);
        } else if (require_third(), !reached) {
            cr_assert_gt(failing, 100);
            return;
        }
    }
}

static tr_migration_desc line;

static void define_without_bags(tr_world *w) {
    tr_register(w, &old_hero);
    register_number(w, &(tr_type_desc){"Item", .handle = ITEM});
    tr_register(w, &(tr_type_desc){"Belt", .handle = BAG});
    if (line.type) {
        tr_add_migration(w, &line);
    }
}

static void bag_to_belt(tr_world *w, const tr_conversion *c, void *user) {
    (void)user;
    cr_assert(!c->node.bits && !c->value && c->role == TR_COMPONENT);
    tr_add_component(w, c->parent, BAG, NULL);
}

Test(migration, a_removed_type_takes_other_nodes_along_only_if_the_game_says_so) {
    require_refusal(
        world, load(2, define_without_bags), TR_ERR_MISMATCH,
        "the file has Bag, but the game does not; add tr_add_migration(world, &(tr_migration_desc){\"Bag\", "
        ".removed = true, .before_version = 2}); or use .renamed_to");
    line = (tr_migration_desc){"Bag", .removed = true};
    require_refusal(world, load(2, define_without_bags), TR_ERR_MISMATCH, ".removed = true, .with_descendants = true");
    line = (tr_migration_desc){"Bag", .removed = true, .with_descendants = true, .before_version = 2, bag_to_belt};
    require_ok(world, load(2, define_without_bags));
    cr_assert(tr_component(world, hero, BAG).bits && tr_count(world, ITEM) == 0);
    cr_assert_eq(((const OldHero *)tr_read(world, hero, HERO))->target.bits, 0);
}

Test(migration, a_type_that_the_game_lacks_is_no_loss_if_the_file_has_none) {
    require_ok(old, tr_dispose(old, bag));
    save();
    require_ok(world, load(2, define_without_bags));
    cr_assert(tr_alive(world, hero));
}

static void define_with_line(tr_world *w) {
    define_first(w);
    tr_add_migration(w, &line);
}

Test(migration, a_line_without_a_version_never_drops_a_name_that_the_game_uses_again) {
    const tr_migration_desc cases[] = {{"Hero", "hp", .removed = true}, {"Item", .removed = true}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        line = cases[i];
        require_refusal(world, load(2, define_with_line), TR_ERR_MISMATCH, "give that migration a before_version");
        require_ok(world, load(1, define_with_line));
        cr_assert_eq(checksum_now(world), tr_snapshot_checksum(saved));
    }
    line = (tr_migration_desc){"Hero", "hp", .removed = true, .before_version = 2};
    require_ok(world, load(2, define_with_line));
    cr_assert_eq(((const OldHero *)tr_read(world, hero, HERO))->hp, 0);
}

Test(migration, two_names_cannot_become_one) {
    line = (tr_migration_desc){"Hero", "at.x", .renamed_to = "at.y", .before_version = 2};
    require_refusal(world, load(2, define_with_line), TR_ERR_MISMATCH, "two fields of the file would become Hero.at.y");
    line = (tr_migration_desc){"Bag", .renamed_to = "Item", .before_version = 2};
    require_refusal(world, load(2, define_with_line), TR_ERR_MISMATCH, "both Bag and Item of the file");
}

Test(migration, a_line_that_makes_no_sense_is_refused_at_once) {
    const struct {
        tr_migration_desc line;
        const char *words;
    } cases[] = {{{"Hero"}, "needs one of"},
                 {{"Hero", "hp", "health", true}, "needs one of"},
                 {{"Hero", "", .removed = true}, "empty or too long"},
                 {{"Hero", "hp", .removed = true, .with_descendants = true}, "do not go together"},
                 {{TR_INPUT_TYPE, .removed = true}, "do not go together"},
                 {{"Hero", "a[].b", "c"}, "as many"},
                 {{"Hero", .convert = refuse}, "needs a before_version"},
                 {{"Hero", .before_version = 3, .convert = refuse}, "the game's own files"},
                 {{"Hero", "hp", .defaults = &line}, "a migration of their own"},
                 {{"Villain", .defaults = &line}, "no registered type"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tr_error error;
        line = cases[i].line;
        cr_assert_null(try_start(2, define_with_line, &error));
        require_error(&error, TR_ERR_INVALID, cases[i].words);
    }
}

static void define_long_names(tr_world *w) {
    tr_type_desc desc = {TR_STRUCT(Number), .fields = {TR_FIELD(Number, n)}};
    desc.name = "AVeryLongNameForAComponentThatSomeStudioMayWellHave";
    desc.fields[0].name = old ? "n" : "and_a_very_long_name_for_one_of_its_fields_as_well";
    tr_register(w, &desc);
}

Test(migration, the_line_to_add_is_whole_even_with_long_names) {
    tr_world_destroy(old);
    old = NULL;
    old = start(1, define_long_names);
    save();
    require_refusal(world, load(2, define_long_names), TR_ERR_MISMATCH,
                    "WellHave\", \"and_a_very_long_name_for_one_of_its_fields_as_well\", .removed = true, "
                    ".before_version = 2});");
}

static int32_t physics[2];
static int physics_worlds;

static size_t save_physics(const void *state, void *bytes, size_t capacity) {
    memcpy(bytes, state, capacity >= sizeof(int32_t) ? sizeof(int32_t) : 0);
    return sizeof(int32_t);
}

static bool load_physics(void *state, const void *bytes, size_t size) {
    memcpy(state, bytes, size);
    return true;
}

static void add_physics(tr_world *w) {
    int32_t *state = &physics[physics_worlds++ % 2];
    *state = 11;
    tr_register_foreign(w, &(tr_foreign_desc){"Physics", PHYSICS, state, save_physics, load_physics});
}

static void define_with_physics(tr_world *w) {
    define_first(w);
    add_physics(w);
}

Test(migration, added_foreign_state_starts_as_it_first_did_whatever_the_world_has_done_since) {
    world = start(2, define_with_physics);
    run_ticks(world, 1);
    *(int32_t *)tr_foreign_write(world, PHYSICS) = 99;
    require_ok(world, tr_snapshot_load(world, saved, NULL, 0));
    cr_assert_eq(physics[0], 11);
}

static void define_third_with_physics(tr_world *w) {
    define_third(w);
    add_physics(w);
}

static void push_and_refuse(tr_world *w, const tr_conversion *c, void *user) {
    *(int32_t *)tr_foreign_write(w, PHYSICS) = 5;
    refuse(w, c, user);
}

Test(migration, a_function_that_fails_leaves_foreign_state_as_it_was) {
    last_function = push_and_refuse;
    start_busy_world(define_third_with_physics);
    *(int32_t *)tr_foreign_write(world, PHYSICS) = 99;
    cr_assert_eq(tr_snapshot_load(world, saved, NULL, 0), TR_ERR_GAME);
    cr_assert_eq(physics[0], 99);
}

static void define_renumbered(tr_world *w) {
    tr_register(w, &old_hero);
    tr_register(w, &(tr_type_desc){"Bag", .handle = ITEM});
    register_number(w, &(tr_type_desc){"Item", .handle = BAG});
    add_physics(w);
}

static void require_renumbering_refused(const char *words) {
    save();
    require_refusal(world, load(2, define_renumbered), TR_ERR_MISMATCH,
                    "Bag is type 2 in the file, but 3 in the game; register it with .handle = {2}");
    require_error(tr_world_error(world), TR_ERR_MISMATCH, words);
}

Test(migration, renumbering_is_refused_where_ids_could_be_left_behind) {
    require_ok(world, load(2, define_renumbered));
    cr_assert_eq(tr_type_of(((const OldHero *)tr_read(world, hero, HERO))->target).number, ITEM.number);
    ((OldHero *)tr_write(old, hero, HERO))->tag = item.bits;
    require_renumbering_refused("the 64-bit integers of Hero");
    *(OldHero *)tr_write(old, hero, HERO) = (OldHero){.target = {item.bits | UINT64_C(5) << 52}};
    require_renumbering_refused("another scene");
    *(OldHero *)tr_write(old, hero, HERO) = (OldHero){0};
    tr_create(old, &(tr_node_desc){HERO, .key = bag.bits});
    require_renumbering_refused("the keys of Hero");
    build_old(define_with_physics);
    require_renumbering_refused("the foreign state Physics");
}

static void nothing(tr_world *w, tr_id node, void *value, void *user) {
    (void)w, (void)node, (void)value, (void)user;
}

static void count_up(tr_world *w, tr_id node, void *value, void *user) {
    (void)w, (void)node, (void)user;
    ((Number *)value)->n++;
}

static void define_with_start(tr_world *w) {
    define_first(w);
    tr_add_system(w, &(tr_system_desc){"start", .type = ITEM, .start = nothing});
}

static void define_with_update(tr_world *w) {
    define_first(w);
    tr_add_system(w, &(tr_system_desc){"count", .type = ITEM, .update = count_up});
}

Test(migration, a_node_does_not_wait_for_a_start_system_that_is_gone) {
    build_old(define_with_start);
    const tr_id waiting = tr_add_child(old, bag, ITEM, NULL);
    save();
    require_ok(world, load(2, define_with_update));
    run_ticks(world, 2);
    cr_assert_eq(number_of(world, waiting, ITEM), 2);
}

typedef struct WideItem {
    tr_id maker;
    int64_t n;
} WideItem;

static void add_past(tr_world *w) {
    tr_register_past(w, &(tr_past_desc){"Past", ITEM, .ticks = 4, .handle = PLACE});
}

static void define_with_past(tr_world *w) {
    define_with_update(w);
    add_past(w);
}

static void define_wide_items(tr_world *w) {
    tr_register(w, &old_hero);
    tr_register(w, &(tr_type_desc){"Bag", .handle = BAG});
    tr_register(w, &(tr_type_desc){"Item", sizeof(WideItem), 8, .handle = ITEM,
                                   .fields = {TR_FIELD(WideItem, maker), TR_FIELD_AS(WideItem, n, TR_KIND_I64)}});
    add_past(w);
}

static void note_item(tr_world *w, tr_id node, tr_id parent, const void *value, void *user) {
    (void)w;
    cr_assert(tr_same(node, item) && tr_same(parent, bag));
    *(int64_t *)user = ((const WideItem *)value)->n;
}

Test(migration, a_past_follows_the_fields_of_the_type_that_it_keeps) {
    int64_t n = 0;
    build_old(define_with_past);
    require_ok(world, load(2, define_wide_items));
    require_ok(world, tr_recall(world, PLACE, TR_FIX(2), note_item, &n));
    cr_assert_eq(n, 10);
}

Test(migration, restoring_some_types_migrates_those_and_ignores_the_rest) {
    tr_snapshot *items = tr_snapshot_take(old, 3, &ITEM, 1);
    require_ok(world, load(2, define_wide_items));
    for (int i = 0; i < 2; i++) {
        ((WideItem *)tr_write(world, item, ITEM))->n = 0;
        require_ok(world, tr_snapshot_load(world, i ? saved : items, &ITEM, (size_t)i));
        cr_assert_eq(((const WideItem *)tr_read(world, item, ITEM))->n, 9);
    }
    require_refusal(world, tr_snapshot_load(world, items, &HERO, 1), TR_ERR_MISMATCH, "Hero");
    tr_snapshot_destroy(items);
    cr_assert_eq(load(2, define_without_bags), TR_ERR_MISMATCH);
    require_ok(world, tr_snapshot_load(world, saved, &HERO, 1));
}

Test(migration, memory_is_linear_and_a_deep_tree_is_no_trouble) {
    size_t peaks[2];
    line = (tr_migration_desc){"Bag", .removed = true, .with_descendants = true};
    for (int i = 0; i < 2; i++) {
        tr_id parent = hero;
        for (int count = 0; count < (i ? 150000 : 50000); count++) {
            parent = tr_add_child(old, parent, ITEM, NULL);
        }
        save();
        tr_world_destroy(world);
        world = start(2, define_without_bags);
        const size_t before = memory.peak = memory.bytes;
        require_ok(world, tr_snapshot_load(world, saved, NULL, 0));
        peaks[i] = memory.peak - before;
    }
    cr_assert_eq(tr_count(world, ITEM), 200000);
    cr_assert_lt(peaks[1], 5 * peaks[0]);
}

static tr_migration_desc lines[3];
static void add_lines(tr_world *w) {
    for (size_t i = 0; i < COUNT_OF(lines) && lines[i].type; i++) {
        tr_add_migration(w, &lines[i]);
    }
}

/* The type that stands in for Item. */
static tr_type_desc item_type;

static void define_other_items(tr_world *w) {
    item_type.name = "Item";
    item_type.handle = ITEM;
    tr_register(w, &old_hero);
    tr_register(w, &(tr_type_desc){"Bag", .handle = BAG});
    tr_register(w, &item_type);
    add_lines(w);
}

Test(migration, the_defaults_of_a_later_patch_add_to_those_of_an_earlier_one) {
    typedef struct Stats {
        int32_t n, mana, stamina, slots[2];
    } Stats;
    item_type = (tr_type_desc){TR_STRUCT(Stats), .fields = {TR_FIELD(Stats, n), TR_FIELD(Stats, mana),
                                                            TR_FIELD(Stats, stamina), TR_ARRAY(Stats, slots)}};
    lines[0] = (tr_migration_desc){"Item", .defaults = &(Stats){.mana = 10, .stamina = 0x100, .slots = {1}}};
    lines[1] = (tr_migration_desc){"Item", .defaults = &(Stats){.stamina = 5, .slots = {0, 2}}};
    require_ok(world, load(3, define_other_items));
    cr_assert_arr_eq(tr_read(world, item, ITEM), (&(Stats){9, 10, 5, {1, 2}}), sizeof(Stats));
}

static void keep_unsigned(tr_world *w, const tr_conversion *c, void *user) {
    (void)w, (void)user;
    *(int32_t *)c->value = (uint8_t)tr_old_value(c, "kind").integer;
}

Test(migration, a_small_enum_whose_sign_is_unknown_is_not_widened_by_a_guess) {
    for (uint32_t width = 2; width > 0; width--) {
        item_type = (tr_type_desc){.size = width, .align = width, .fields = {{"kind", TR_KIND_ENUM, 0, width}}};
        tr_world_destroy(old);
        old = start(1, define_other_items);
        item = tr_add_child(old, tr_scene(old), ITEM, (uint8_t[]){127, 127});
        save();
        item_type = (tr_type_desc){.size = 4, .align = 4, .fields = {{"kind", TR_KIND_ENUM, 0, 4}}};
        require_ok(world, load(2, define_other_items));
        memset(tr_write(old, item, ITEM), 200, width);
        save();
        require_refusal(world, load(2, define_other_items), TR_ERR_MISMATCH,
                        "{\"Item\", \"kind\", .narrowed = true, .before_version = 2}");
    }
    require_error(tr_world_error(world), TR_ERR_MISMATCH, "-56 or 200");
    lines[0] = (tr_migration_desc){"Item", "kind", .narrowed = true, .before_version = 2};
    require_ok(world, load(2, define_other_items));
    cr_assert_eq(number_of(world, item, ITEM), -56);
    lines[0].convert = keep_unsigned;
    require_ok(world, load(2, define_other_items));
    cr_assert_eq(number_of(world, item, ITEM), 200);
    lines[0].convert = NULL;
    item_type.fields[0].kind = TR_KIND_U32;
    require_ok(world, load(2, define_other_items));
    cr_assert_eq(number_of(world, item, ITEM), 200);
}

static void define_without_bags_by_lines(tr_world *w) {
    define_without_bags(w);
    add_lines(w);
}

Test(migration, further_lines_of_the_same_patch_apply_to_a_type_that_it_has_removed) {
    lines[0] = (tr_migration_desc){"Bag", .removed = true, .before_version = 2};
    lines[1] = (tr_migration_desc){"Bag", .removed = true, .with_descendants = true, .before_version = 3};
    lines[2] = (tr_migration_desc){"Bag", .before_version = 2, .convert = bag_to_belt};
    require_refusal(world, load(3, define_without_bags_by_lines), TR_ERR_MISMATCH,
                    ".with_descendants = true, .before_version = 2});");
    lines[1].before_version = 2;
    require_ok(world, load(3, define_without_bags_by_lines));
    cr_assert(tr_component(world, hero, BAG).bits && tr_count(world, ITEM) == 0);
}

Test(migration, a_function_for_a_name_that_no_type_has_at_its_line_is_not_skipped_in_silence) {
    const tr_migration_desc rename = {"Bag", .renamed_to = "Belt", .before_version = 2};
    const tr_migration_desc cases[][2] = {{rename, {"Bga", .before_version = 2, .convert = refuse}},
                                          {rename, {"Bag", .before_version = 2, .convert = refuse}},
                                          {{"Belt", .before_version = 2, .convert = refuse}, rename}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        memcpy(lines, cases[i], sizeof cases[i]);
        require_refusal(world, load(2, define_without_bags_by_lines), TR_ERR_MISMATCH, "no type has that name");
    }
    /* The file is older than the type. */
    lines[0] = (tr_migration_desc){"Cape", .before_version = 2, .convert = refuse};
    lines[1] = (tr_migration_desc){"Cape", .removed = true, .before_version = 3};
    lines[2] = rename;
    require_ok(world, load(3, define_without_bags_by_lines));
}

Test(migration, no_line_is_suggested_that_would_drop_what_a_later_version_has_saved) {
    require_refusal(world, load(0, define_without_bags), TR_ERR_MISMATCH, "it is of the later version 1");
    cr_assert_null(strstr(tr_world_error(world)->message, "tr_add_migration"));
}

static void define_with_timer(tr_world *w) {
    define_first(w);
    register_number(w, &(tr_type_desc){"Fuse", .handle = PLACE, .category = TR_TIMER});
    add_lines(w);
}

Test(migration, a_line_cannot_name_the_schedule_of_a_timer) {
    const tr_migration_desc cases[] = {{"Fuse", "(pending).due", .removed = true, .before_version = 2},
                                       {"Fuse", "n", "(pending).left", .before_version = 2}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        tr_error error;
        lines[0] = cases[i];
        cr_assert_null(try_start(2, define_with_timer, &error));
        require_error(&error, TR_ERR_INVALID, "the engine's own");
    }
}

static void collect_refusal(const tr_migration_note *note, void *refusals) {
    if (note->refused) {
        strncat(refusals, note->text, 255);
    }
}

static void require_dry_run_lists(define_fn *define, const char *first, const char *second) {
    char refusals[2048] = "";
    memfile bytes = {0};
    const tr_file file = memfile_io(&bytes);
    cr_assert_eq(tr_snapshot_save(saved, &file, NULL), TR_OK);
    const tr_game game = {"quest", 2, .define = call_define, .context = &define};
    const tr_migrate_desc desc = {&game, memfile_io(&bytes), .dry_run = true, collect_refusal, refusals};
    cr_assert_eq(tr_migrate_file(&desc, NULL), TR_ERR_MISMATCH);
    require(strstr(refusals, first) && strstr(refusals, second), "%s", refusals);
    memfile_free(&bytes);
}

static void define_only_empty_heroes(tr_world *w) {
    tr_register(w, &(tr_type_desc){"Hero", .handle = HERO});
}

Test(migration, a_dry_run_lists_every_refusal_at_once) {
    require_dry_run_lists(define_only_empty_heroes, "{\"Hero\", \"hp\", .removed", "{\"Item\", .removed");
    build_old(define_with_physics);
    require_dry_run_lists(define_renumbered, "Bag is type 2 in the file", "Item is type 3 in the file");
}

static void on_message(tr_world *w, tr_id node, const void *payload, void *user) {
    (void)user;
    set_number(w, node, ITEM, ((const Number *)payload)->n);
}

static void on_timer(tr_world *w, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)timer, (void)user;
    ((Number *)tr_write(w, node, ITEM))->n += ((const Number *)payload)->n;
}

static void define_with_schedules(tr_world *w) {
    register_number(w, &(tr_type_desc){"Gift", .handle = PHYSICS, .category = TR_MESSAGE});
    define_with_timer(w);
    tr_add_system(w, &(tr_system_desc){"gift", .type = PHYSICS, .on_message = on_message});
    tr_add_system(w, &(tr_system_desc){"fuse", .type = PLACE, .on_timer = on_timer});
}

static void times_ten(tr_world *w, const tr_conversion *c, void *user) {
    (void)w, (void)user;
    ((Number *)c->value)->n *= 10;
}

Test(migration, functions_convert_the_payloads_of_timers_and_messages) {
    build_old(define_with_schedules);
    require_ok(old, tr_send(old, item, PHYSICS, &(Number){30}));
    tr_timer_start(old, &(tr_timer_desc){PLACE, item, .payload = &(Number){4}});
    save();
    lines[0] = (tr_migration_desc){"Gift", .before_version = 2, .convert = times_ten};
    lines[1] = (tr_migration_desc){"Fuse", .before_version = 2, .convert = times_ten};
    require_ok(world, load(2, define_with_schedules));
    run_ticks(world, 1);
    cr_assert_eq(number_of(world, item, ITEM), 340);
}

Test(migration, a_line_leaves_the_files_of_its_own_version_alone) {
    line = (tr_migration_desc){"Hero", "hp", .removed = true, .before_version = 1};
    require_ok(world, load(2, define_with_line));
    cr_assert_eq(((const OldHero *)tr_read(world, hero, HERO))->hp, 50);
}
