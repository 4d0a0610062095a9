#include "support/heap.h"
#include "support/sandbox.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static heap memory;
static tr_world *world;
/* `unit` has key 1001 and `head` as a component, and `head` has `hat` as its child with key 7. */
static tr_id unit, head, hat;

static void set_up(void) {
    world = sandbox_create(&(tr_world_desc){.history = 8, .allocator = heap_allocator(&memory)});
    unit = must_create(world, &(tr_node_desc){.type = UNIT, .key = 1001});
    head = must_add_component(world, unit, HEAD, 0);
    hat = must_create(world, &(tr_node_desc){.type = HAT, .parent = head, .key = 7});
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(diff, .init = set_up, .fini = tear_down);

typedef struct listing {
    char text[4096]; /* a line for each difference */
    size_t length;
    uint32_t count, stop_after;
    tr_tick tick_a, tick_b;
    tr_id node; /* these two are of the last difference */
    char type[TR_MAX_NAME + 1];
} listing;

static bool list(const tr_difference *difference, void *user) {
    listing *l = user;
    l->length += (size_t)snprintf(l->text + l->length, sizeof l->text - l->length, "%s %s: %s -> %s\n",
                                  difference->path, difference->field, difference->a, difference->b);
    require(l->length < sizeof l->text, "the listing is full");
    (void)snprintf(l->type, sizeof l->type, "%s", difference->type);
    l->tick_a = difference->tick_a;
    l->tick_b = difference->tick_b;
    l->node = difference->node;
    return ++l->count != l->stop_after;
}

/* Consumes both snapshots. */
static listing compare(tr_snapshot *a, tr_snapshot *b, uint32_t stop_after) {
    listing l = {.stop_after = stop_after};
    tr_error error;
    require(a && b, "%s", tr_world_error(world)->message);
    require(tr_diff(a, b, list, &l, &error) == TR_OK, "%s", error.message);
    tr_snapshot_destroy(a);
    tr_snapshot_destroy(b);
    return l;
}

/* From tick 0 to now. */
static listing changes(void) {
    const listing l = compare(tr_snapshot_take(world, 0, NULL, 0), must_snapshot(world), 0);
    require((l.count == 0) == (checksum_at(world, 0) == checksum_now(world)), "the checksums disagree with the diff");
    return l;
}

static void require_text(listing l, const char *expected) {
    require(strcmp(l.text, expected) == 0, "expected\n%sbut got\n%s", expected, l.text);
}

Test(diff, is_empty_for_equal_states_at_different_ticks) {
    run_ticks(world, 1);
    set_number(world, hat, HAT, 5);
    run_ticks(world, 1);
    set_number(world, hat, HAT, 0);
    require_ok(world, tr_dispose(world, must_add_unit(world, 1)));
    require_text(changes(), "");
}

Test(diff, gives_the_ticks_node_type_path_field_and_both_values) {
    run_ticks(world, 2);
    set_number(world, hat, HAT, -5);
    const listing l = changes();
    require_text(l, "/Unit[1001].Head/Hat[7] n: 0 -> -5\n");
    require_same(l.node, hat);
    cr_assert_str_eq(l.type, "Hat");
    require_equal(l.tick_a, 0);
    require_equal(l.tick_b, 2);
}

typedef struct Slot {
    uint8_t amount;
} Slot;

typedef struct Hero {
    tr_vec2 at;
    tr_id target;
    uint64_t score;
    int64_t debt;
    double weight;
    float angle;
    int16_t ammo[3];
    Slot bag[2];
    bool alive;
    char name[6];
} Hero;

Test(diff, names_the_innermost_field_and_prints_each_kind_exactly_in_ascii) {
    static const tr_field slot[] = {TR_FIELD(Slot, amount)};
    const tr_type hero = tr_register(
        world, &(tr_type_desc){TR_STRUCT(Hero),
                               .fields = {TR_FIELD(Hero, at), TR_FIELD(Hero, target), TR_FIELD(Hero, score),
                                          TR_FIELD_AS(Hero, debt, TR_KIND_I64), TR_FIELD(Hero, weight),
                                          TR_FIELD(Hero, angle), TR_ARRAY(Hero, ammo), TR_NESTED_ARRAY(Hero, bag, slot),
                                          TR_FIELD(Hero, alive), TR_FIELD_AS(Hero, name, TR_KIND_TEXT)}});
    const tr_id node = must_create(world, &(tr_node_desc){.type = hero, .role = TR_COMPONENT});
    run_ticks(world, 1);
    *(Hero *)tr_write(world, node, hero) = (Hero){.at = {-TR_FIX_ONE * 3 / 2, 1},
                                                  .target = {0xABC},
                                                  .score = UINT64_MAX,
                                                  .debt = INT64_MIN,
                                                  .weight = -0.0,
                                                  .angle = 0.1F,
                                                  .ammo = {[2] = -3},
                                                  .bag = {[1] = {200}},
                                                  .alive = true,
                                                  .name = {'a', '\033', '"', '\xFF', 'y', 'z'}};
    require_text(changes(), ".Hero at.x: 0.0 -> -1.5\n"
                            ".Hero at.y: 0.0 -> 0.0000000002\n"
                            ".Hero target: 0000000000000000 -> 0000000000000abc\n"
                            ".Hero score: 0 -> 18446744073709551615\n"
                            ".Hero debt: 0 -> -9223372036854775808\n"
                            ".Hero weight: 0 -> -0\n"
                            ".Hero angle: 0 -> 0.100000001\n"
                            ".Hero ammo[2]: 0 -> -3\n"
                            ".Hero bag[1].amount: 0 -> 200\n"
                            ".Hero alive: false -> true\n"
                            ".Hero name: \"\" -> \"a\\x1b\\x22\\xffyz\"\n");
}

Test(diff, reports_a_node_that_only_one_side_has_and_not_the_rows_that_it_shifts) {
    must_create(world, &(tr_node_desc){.type = HAT, .key = 8});
    run_ticks(world, 1);
    require_ok(world, tr_dispose(world, hat));
    const tr_id young = must_add_child(world, unit, HAT, 0);
    char expected[128];
    (void)snprintf(expected, sizeof expected,
                   "/Unit[1001].Head/Hat[7] (exists): true -> false\n"
                   "/Unit[1001]/Hat#%011" PRIx64 " (exists): false -> true\n",
                   young.bits & ((UINT64_C(1) << 42) - 1));
    require_text(changes(), expected);
}

Test(diff, reports_a_new_parent_role_key_and_owner) {
    run_ticks(world, 1);
    require_ok(world, tr_move_as(world, hat, tr_scene(world), TR_COMPONENT, 0));
    require_ok(world, tr_set_owner(world, hat, 2));
    require_text(changes(), "/Unit[1001].Head/Hat[7] (parent): /Unit[1001].Head -> /\n"
                            "/Unit[1001].Head/Hat[7] (role): child -> component\n"
                            "/Unit[1001].Head/Hat[7] (key): 7 -> 0\n"
                            "/Unit[1001].Head/Hat[7] (owner): 0 -> 2\n");
}

Test(diff, reports_sibling_order_only_if_nothing_else_differs) {
    run_ticks(world, 1);
    require_ok(world, tr_move(world, hat, head));
    const listing l = changes();
    require_equal(l.count, 1);
    cr_assert(strstr(l.text, "Hat[7] (attached): created at tick 0") && strstr(l.text, "-> moved at tick 1"), "%s",
              l.text);
    set_number(world, unit, UNIT, 1);
    require_text(changes(), "/Unit[1001] n: 0 -> 1\n");
}

Test(diff, reports_row_order_when_that_is_all_that_differs) {
    const tr_id doomed[] = {hat, must_add_child(world, unit, HAT, 0)};
    must_create(world, &(tr_node_desc){.type = HAT, .key = 1});
    must_create(world, &(tr_node_desc){.type = HAT, .key = 2});
    tr_snapshot *sides[2];
    for (size_t side = 0; side < 2; side++) {
        run_ticks(world, 1);
        require_ok(world, tr_dispose(world, doomed[side]));
        require_ok(world, tr_dispose(world, doomed[1 - side]));
        sides[side] = must_snapshot(world);
        require_ok(world, tr_rewind(world, 0));
    }
    require_text(compare(sides[0], sides[1], 0), "/Hat[2] (row): 0 -> 1\n/Hat[1] (row): 1 -> 0\n");
}

Test(diff, goes_by_type_and_then_row_and_stops_when_told) {
    const tr_id second = must_create(world, &(tr_node_desc){.type = UNIT, .key = 2});
    run_ticks(world, 1);
    set_number(world, head, HEAD, 3);
    set_number(world, second, UNIT, 2);
    set_number(world, unit, UNIT, 1);
    require_text(changes(), "/Unit[1001] n: 0 -> 1\n/Unit[2] n: 0 -> 2\n/Unit[1001].Head n: 0 -> 3\n");
    require_ok(world, tr_set_owner(world, unit, 1));
    require_text(compare(tr_snapshot_take(world, 0, NULL, 0), must_snapshot(world), 1),
                 "/Unit[1001] (owner): 0 -> 1\n");
}

Test(diff, of_some_types_leaves_out_the_others_and_their_part_of_the_path) {
    run_ticks(world, 1);
    set_number(world, unit, UNIT, 1);
    set_number(world, hat, HAT, 2);
    require_text(compare(tr_snapshot_take(world, 0, &HAT, 1), tr_snapshot_take(world, 1, &HAT, 1), 0),
                 ".../Hat[7] n: 0 -> 2\n");
}

Test(diff, keeps_the_end_of_a_path_that_is_too_long) {
    tr_id leaf = hat;
    for (uint64_t depth = 1; depth <= 2000; depth++) {
        leaf = must_create(world, &(tr_node_desc){.type = HAT, .parent = leaf, .key = depth});
    }
    run_ticks(world, 1);
    set_number(world, leaf, HAT, 1);
    const listing l = changes();
    cr_assert(strncmp(l.text, ".../Hat[", 8) == 0 && strstr(l.text, "/Hat[1999]/Hat[2000] n: 0 -> 1\n"), "%s", l.text);
}

/* Consumes `other`. */
static void require_mismatch(tr_snapshot *other, const char *words) {
    tr_snapshot *sides[] = {must_snapshot(world), other};
    for (size_t side = 0; side < 2; side++) {
        listing l = {0};
        tr_error error;
        require_equal(tr_diff(sides[side], sides[1 - side], list, &l, &error), TR_ERR_MISMATCH);
        require_error(&error, TR_ERR_MISMATCH, words);
        require_equal(l.count, 0);
    }
    tr_snapshot_destroy(sides[0]);
    tr_snapshot_destroy(sides[1]);
}

Test(diff, refuses_snapshots_of_other_types_fields_or_locations) {
    require_mismatch(tr_snapshot_take(world, 0, (tr_type[]){UNIT, HAT}, 2), "only one side has the type Head");
    tr_world *other = sandbox_create(&(tr_world_desc){.location = 5});
    require_mismatch(must_snapshot(other), "one side is of location");
    tr_world_destroy(other);
    other = make_world(NULL);
    tr_register(other, &(tr_type_desc){.name = "Unit"});
    require_mismatch(must_snapshot(other), "Unit differ at n");
    tr_world_destroy(other);
}

Test(diff, reports_nothing_and_leaks_nothing_whichever_allocation_fails) {
    tr_snapshot *a = must_snapshot(world);
    set_number(world, hat, HAT, 1);
    tr_snapshot *b = must_snapshot(world);
    const size_t bytes = memory.bytes;
    listing l = {0};
    uint64_t n = 0;
    while (l.count == 0) {
        tr_error error;
        memory.fail_from = memory.allocations + ++n;
        const tr_status status = tr_diff(a, b, list, &l, &error);
        require_equal(status, l.count ? TR_OK : TR_ERR_NO_MEMORY);
        require_equal(memory.bytes, bytes);
    }
    cr_assert_gt(n, 1);
    tr_snapshot_destroy(a);
    tr_snapshot_destroy(b);
}
