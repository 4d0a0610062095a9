#include "support/heap.h"
#include "support/sandbox.h"

static heap memory = {.fill = 0xA5};
static tr_world *world;
static tr_id unit, head;

/* Its ids, order and values depend on the clock and on both inputs. */
static void add_a_hat(tr_world *w, void *user) {
    (void)user;
    const int32_t n = ((const Number *)tr_previous_input(w, 1))->n * 100 + ((const Number *)tr_input(w, 1))->n;
    must_add_child(w, tr_first_child(w, tr_scene(w), UNIT), HAT, n);
}

static tr_world_desc usual(void) {
    return (tr_world_desc){.history = 4,
                           .seats = 1,
                           .input = {TR_STRUCT(Number), .fields = {TR_FIELD(Number, n)}},
                           .allocator = heap_allocator(&memory)};
}

static tr_world *make_game(tr_world_desc desc) {
    tr_world *made = sandbox_create(&desc);
    must_add_system(made, &(tr_system_desc){.name = "hats", .run = add_a_hat});
    return made;
}

/* The input of each tick is its number. */
static void play_to(tr_world *w, tr_tick tick) {
    while (tr_now(w) < tick) {
        require_ok(w, tr_step(w, &(Number){(int32_t)tr_now(w) + 1}));
    }
}

static void set_up(void) {
    world = make_game(usual());
    unit = must_create(world, &(tr_node_desc){.type = UNIT, .key = 7, .owner = 1, .value = &(Number){1}});
    head = must_add_component(world, unit, HEAD, 2);
    play_to(world, 3);
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(snapshot, .init = set_up, .fini = tear_down);

static tr_snapshot *take(tr_tick tick, const tr_type *types, size_t count) {
    tr_snapshot *snapshot = tr_snapshot_take(world, tick, types, count);
    require(snapshot, "%s", tr_world_error(world)->message);
    return snapshot;
}

Test(snapshot, a_whole_one_outlives_its_world_and_plays_on_alike_in_another) {
    tr_snapshot *snapshot = take(2, NULL, 0);
    const uint64_t then = checksum_at(world, 2);
    play_to(world, 20);
    const uint64_t later = checksum_now(world);
    tr_world_destroy(world);

    world = make_game(usual());
    const tr_id stranger = must_add_unit(world, 9);
    require_ok(world, tr_snapshot_load(world, snapshot, NULL, 0));
    require_equal(tr_snapshot_tick(snapshot), 2);
    tr_snapshot_destroy(snapshot);
    require_equal(tr_now(world), 2);
    require_equal(checksum_now(world), then);
    require_equal(((const Number *)tr_previous_input(world, 1))->n, 1);
    require_same(tr_component(world, tr_find_child(world, tr_scene(world), UNIT, 7), HEAD), head);
    cr_assert_not(tr_alive(world, stranger));
    play_to(world, 20);
    require_equal(checksum_now(world), later);
}

Test(snapshot, a_whole_load_starts_the_history_afresh_even_before_a_final_tick) {
    tr_snapshot *snapshot = must_snapshot(world);
    const uint64_t then = checksum_now(world);
    play_to(world, 20);
    require_ok(world, tr_finalize(world, 20));
    require_ok(world, tr_snapshot_load(world, snapshot, NULL, 0));
    require_equal(tr_final_tick(world), 3);
    require_refusal(world, tr_rewind(world, 2), TR_ERR_OUTSIDE_WINDOW, "3 to 3");
    play_to(world, 5);
    require_ok(world, tr_rewind(world, 3));
    require_equal(checksum_now(world), then);
    tr_snapshot_destroy(snapshot);
}

static void require_only_the_heads_value_comes_back(tr_snapshot *snapshot, const tr_type *types, size_t count) {
    const tr_id young = must_add_child(world, unit, HEAD, 30);
    set_number(world, unit, UNIT, 10);
    const uint64_t expected = checksum_now(world);
    set_number(world, head, HEAD, 20);
    require_ok(world, tr_snapshot_load(world, snapshot, types, count));
    require_equal(number_of(world, head, HEAD), 2);
    require_equal(number_of(world, young, HEAD), 30);
    require_equal(checksum_now(world), expected);
    require_equal(tr_now(world), 3);
    tr_snapshot_destroy(snapshot);
}

Test(snapshot, of_some_types_brings_back_their_values_and_nothing_else) {
    require_only_the_heads_value_comes_back(take(1, &HEAD, 1), NULL, 0);
}

Test(snapshot, loading_some_types_of_a_whole_one_brings_back_their_values_and_nothing_else) {
    require_only_the_heads_value_comes_back(take(1, NULL, 0), &HEAD, 1);
}

Test(snapshot, loading_values_revives_nothing_and_can_be_rewound) {
    tr_snapshot *snapshot = take(3, (tr_type[]){UNIT, HEAD}, 2);
    set_number(world, unit, UNIT, 10);
    require_ok(world, tr_dispose(world, head));
    play_to(world, 4);
    require_ok(world, tr_snapshot_load(world, snapshot, NULL, 0));
    require_equal(number_of(world, unit, UNIT), 1);
    require_equal(tr_count(world, HEAD), 0);
    require_ok(world, tr_rewind(world, 3));
    require_equal(number_of(world, unit, UNIT), 10);
    tr_snapshot_destroy(snapshot);
}

/* Consumes `other`. */
static void require_mismatch(tr_world *other, const char *words) {
    tr_snapshot *snapshot = must_snapshot(world);
    must_create(other, &(tr_node_desc){.type = UNIT});
    const uint64_t before = checksum_now(other);
    require_refusal(other, tr_snapshot_load(other, snapshot, NULL, 0), TR_ERR_MISMATCH, words);
    require_equal(checksum_now(other), before);
    require_equal(tr_now(other), 0);
    tr_snapshot_destroy(snapshot);
    tr_world_destroy(other);
}

Test(snapshot, is_refused_by_a_world_with_another_location_seat_count_or_input) {
    tr_world_desc desc = usual();
    desc.location = 5;
    require_mismatch(make_game(desc), "location 0, and the other of 5");
    desc = usual();
    desc.seats = 2;
    require_mismatch(make_game(desc), "has 1 seats, but the world 2");
    desc = usual();
    desc.input.fields[0].kind = TR_KIND_U32;
    require_mismatch(make_game(desc), "the file has (input).n as int32_t, but the game as uint32_t");
}

static tr_world *with_third_type(const tr_type_desc *third) {
    const tr_world_desc desc = usual();
    tr_world *made = make_world(&desc);
    register_number(made, &(tr_type_desc){.name = "Unit"});
    register_number(made, &(tr_type_desc){.name = "Head"});
    require(!third || tr_register(made, third).number, "%s", tr_world_error(made)->message);
    return made;
}

Test(snapshot, is_refused_by_a_world_that_would_lose_a_type_or_field_and_names_it) {
    require_mismatch(with_third_type(NULL), "the file has Hat, but the game does not");
    tr_type_desc third = {TR_STRUCT(Number), .fields = {TR_FIELD(Number, n)}};
    require_mismatch(with_third_type(&third), "the file has Hat, but the game does not");
    third.name = "Hat";
    third.fields[0].kind = TR_KIND_F32;
    require_mismatch(with_third_type(&third), "the file has Hat.n as int32_t, but the game as float");
}

Test(snapshot, refuses_a_type_that_it_lacks_or_that_is_not_registered) {
    tr_snapshot *snapshot = take(3, &HEAD, 1);
    set_number(world, head, HEAD, 20);
    require_refusal(world, tr_snapshot_load(world, snapshot, (tr_type[]){HEAD, HAT}, 2), TR_ERR_MISMATCH, "Hat");
    require_refusal(world, tr_snapshot_load(world, snapshot, (tr_type[]){HEAD, {99}}, 2), TR_ERR_INVALID, "type 99");
    require_null(world, tr_snapshot_take(world, 3, &(tr_type){98}, 1), TR_ERR_INVALID, "type 98");
    require_equal(number_of(world, head, HEAD), 20);
    tr_snapshot_destroy(snapshot);
}

static void try_to_load(tr_world *w, void *snapshot) {
    require_refusal(w, tr_snapshot_load(w, snapshot, NULL, 0), TR_ERR_BUSY, "tr_snapshot_load");
    require_refusal(w, tr_snapshot_load(w, snapshot, &UNIT, 1), TR_ERR_BUSY, "tr_snapshot_load");
    must_add_unit(w, 0);
}

Test(snapshot, cannot_be_loaded_by_a_system) {
    tr_snapshot *snapshot = must_snapshot(world);
    tr_world *other = sandbox_create(NULL);
    must_add_system(other, &(tr_system_desc){.name = "load", .run = try_to_load, .user = snapshot});
    run_ticks(other, 2);
    require_equal(tr_count(other, UNIT), 2);
    tr_world_destroy(other);
    tr_snapshot_destroy(snapshot);
}

Test(snapshot, taking_leaks_nothing_whichever_allocation_fails) {
    tr_snapshot *snapshot = NULL;
    uint64_t n = 0;
    while (!snapshot) {
        memory.fail_from = memory.allocations + ++n;
        snapshot = tr_snapshot_take(world, 1, NULL, 0);
        require(snapshot || error_is(tr_world_error(world), TR_ERR_NO_MEMORY, "memory"), "another failure");
    }
    cr_assert_gt(n, 5);
    tr_snapshot_destroy(snapshot);
    tr_world_destroy(world);
    world = NULL;
    require_equal(memory.bytes, 0);
}

Test(snapshot, a_load_leaves_the_world_and_its_history_whichever_allocation_fails) {
    tr_snapshot *snapshot = take(1, NULL, 0);
    const uint64_t then = checksum_at(world, 1);
    const uint64_t now = checksum_now(world);
    for (uint64_t n = 1;; n++) {
        const size_t bytes = memory.bytes;
        memory.fail_from = memory.allocations + n;
        const tr_status status = tr_snapshot_load(world, snapshot, NULL, 0);
        memory.fail_from = 0;
        if (!status) {
            cr_assert_gt(n, 5);
            break;
        }
        require_error(tr_world_error(world), TR_ERR_NO_MEMORY, "memory");
        require_equal(memory.bytes, bytes);
        require_equal(checksum_at(world, 1), then);
        require_equal(checksum_at(world, 3), now);
    }
    require_equal(checksum_now(world), then);
    tr_snapshot_destroy(snapshot);
}
