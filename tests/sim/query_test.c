#include "support/sandbox.h"

static tr_world *world;

static void set_up(void) {
    world = sandbox_create(NULL);
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(query, .init = set_up, .fini = tear_down);

static tr_id units[6];

/* Unit n has a Head of n, unless n is 5, and a Hat of n if n is even. Hats come in the opposite row order. */
static void populate(void) {
    for (int32_t n = 1; n <= 5; n++) {
        units[n] = must_add_unit(world, n);
    }
    for (int32_t n = 1; n <= 4; n++) {
        must_add_component(world, units[n], HEAD, n);
    }
    must_add_component(world, units[4], HAT, 4);
    must_add_component(world, units[2], HAT, 2);
}

/* One decimal digit for each visit: the value of the term, or 0 where it is absent. */
static int64_t digits(const tr_query_desc *desc, int term) {
    int64_t result = 0;
    tr_span s = tr_query(world, desc);
    while (tr_next(&s)) {
        const Number *values = s.read[term];
        require(s.count > 0, "an empty span");
        for (uint32_t i = 0; i < s.count; i++) {
            result = result * 10 + (values ? values[i].n : 0);
        }
    }
    return result;
}

static int64_t digits_of(tr_type type) {
    return digits(&(tr_query_desc){.terms = {{type}}}, 0);
}

static void run_as_system(tr_system_fn *run) {
    must_add_system(world, &(tr_system_desc){.name = "script", .run = run});
    run_ticks(world, 1);
}

Test(query, one_term_matches_children_and_components_but_several_match_only_components) {
    require_equal(digits_of(HAT), 0);
    populate();
    must_add_child(world, units[1], HAT, 9);
    require_equal(digits_of(HAT), 429);
    require_equal(digits(&(tr_query_desc){.terms = {{HEAD}, {HAT}}}, 1), 24);
    require_equal(digits(&(tr_query_desc){.terms = {{HAT}, {HEAD}}}, 1), 42);
}

Test(query, optional_terms_are_null_where_absent_and_excluded_terms_skip) {
    populate();
    require_equal(digits(&(tr_query_desc){.terms = {{HEAD}, {HAT, TR_OPTIONAL_READ}}}, 0), 1234);
    require_equal(digits(&(tr_query_desc){.terms = {{HEAD}, {HAT, TR_OPTIONAL_READ}}}, 1), 204);
    require_equal(digits(&(tr_query_desc){.terms = {{HEAD}, {HAT, TR_WITHOUT}}}, 0), 13);
}

Test(query, follows_moves_disposals_and_rewinds) {
    const tr_query_desc hatted = {.terms = {{HEAD}, {HAT}}};
    populate();
    run_ticks(world, 1);
    require_equal(digits(&hatted, 0), 24);
    require_ok(world, tr_move(world, tr_component(world, units[2], HAT), units[1]));
    require_equal(digits(&hatted, 0), 14);
    require_ok(world, tr_dispose(world, units[4]));
    require_equal(digits(&hatted, 0), 1);
    require_ok(world, tr_rewind(world, 0));
    require_equal(digits(&hatted, 0), 24);
}

Test(query, gives_ids_and_parents_and_records_its_writes) {
    populate();
    run_ticks(world, 1);
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{HEAD}, {HAT, TR_OPTIONAL_WRITE}}});
    while (tr_next(&s)) {
        cr_assert_null(s.write[0]);
        for (uint32_t i = 0; s.write[1] && i < s.count; i++) {
            require_same(s.parents[i], units[((const Number *)s.read[0])[i].n]);
            require_same(s.ids[i], tr_component(world, s.parents[i], HEAD));
            ((Number *)s.write[1])[i].n++;
        }
    }
    require_equal(digits_of(HAT), 53);
    require_ok(world, tr_rewind(world, 0));
    require_equal(digits_of(HAT), 42);
}

/* Each visit adds a match and then runs the same query again, inside. */
static void grow_while_nesting(tr_world *w, void *user) {
    (void)user;
    const tr_query_desc hatted = {.terms = {{HEAD}, {HAT}}};
    int64_t outer = 0;
    int64_t inner = 24;
    tr_span s = tr_query(w, &hatted);
    while (tr_next(&s)) {
        for (uint32_t i = 0; i < s.count; i++) {
            const tr_id unit = must_add_unit(w, 0);
            must_add_component(w, unit, HEAD, 7);
            must_add_component(w, unit, HAT, 7);
            inner = inner * 10 + 7;
            require_equal(digits(&hatted, 0), inner);
            outer = outer * 10 + ((const Number *)s.read[1])[i].n;
        }
    }
    require_equal(outer, 24);
}

Test(query, skips_nodes_created_meanwhile_though_a_nested_query_sees_them) {
    populate();
    run_as_system(grow_while_nesting);
    require_equal(digits_of(HAT), 4277);
}

static void dispose_ahead(tr_world *w, void *user) {
    (void)user;
    int64_t visits = 0;
    tr_span s = tr_query(w, &(tr_query_desc){.terms = {{HEAD}, {HAT, TR_OPTIONAL_READ}}});
    require_ok(w, tr_dispose(w, units[2]));
    while (tr_next(&s)) {
        for (uint32_t i = 0; i < s.count; i++) {
            const int32_t n = ((const Number *)s.read[0])[i].n;
            require_equal(tr_alive(w, s.ids[i]), n != 2);
            visits = visits * 10 + n;
        }
    }
    require_equal(visits, 1234);
    require_equal(digits_of(HEAD), 134);
    require_equal(tr_count(w, HEAD), 3);
}

Test(query, visits_nodes_disposed_meanwhile_though_a_later_query_does_not) {
    populate();
    run_as_system(dispose_ahead);
    require_equal(digits_of(HAT), 4);
}

Test(query, is_stale_once_an_edit_changes_the_tree) {
    populate();
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{UNIT}}});
    require_ok(world, tr_dispose(world, units[1]));
    require_null(world, tr_next(&s), TR_ERR_STALE_QUERY, "edit");
}

Test(query, batched_lookups_equal_single_ones) {
    enum { COUNT = 300 };
    const tr_type types[] = {UNIT, HEAD};
    tr_id nodes[COUNT];
    for (int32_t i = 0; i < COUNT; i++) {
        nodes[i] = must_add_unit(world, i);
        const tr_id head = i % 3 ? must_add_component(world, nodes[i], HEAD, i) : nodes[i];
        nodes[i] = i % 4 ? nodes[i] : head;
    }
    require_ok(world, tr_dispose(world, nodes[7]));
    nodes[0] = (tr_id){0};
    nodes[9] = nodes[10];
    const uint64_t before = checksum_now(world);
    run_ticks(world, 1);
    const void *read[2 * COUNT];
    void *written[2 * COUNT];
    require_ok(world, tr_read_many(world, nodes, COUNT, types, 2, read));
    require_ok(world, tr_write_many(world, nodes, COUNT, types, 2, written));
    for (int i = 0; i < 2 * COUNT; i++) {
        require(read[i] == tr_read(world, nodes[i % COUNT], types[i / COUNT]) && written[i] == read[i], "entry %d", i);
        if (written[i]) {
            ((Number *)written[i])->n = -1;
        }
    }
    require_ok(world, tr_rewind(world, 0));
    require_equal(checksum_now(world), before);
}

static void swarm(tr_world *w, tr_id node, void *value, void *user) {
    for (int32_t i = 0; i < 10000; i++) {
        must_add_child(w, node, *(tr_type *)user, i);
    }
    ((Number *)value)->n = 1;
}

static void write_across_a_swarm(tr_world *w, void *user) {
    const tr_type bee = *(tr_type *)user;
    tr_span s = tr_query(w, &(tr_query_desc){.terms = {{bee, TR_WRITE}}});
    require(tr_next(&s), "no bee");
    Number *held = tr_write(w, s.ids[0], bee);
    must_add_child(w, tr_scene(w), tr_find_type(w, "Hive"), 0);
    held->n += 1;
    ((Number *)s.write[0])->n += 10;
    set_number(w, s.ids[0], bee, number_of(w, s.ids[0], bee) + 100);
    held->n += 1000;
}

Test(query, a_held_pointer_outlasts_ten_thousand_creations_at_any_capacity) {
    const uint32_t capacities[] = {0, 1, 100, 10000, 10001, 30000};
    uint64_t checksums[COUNT_OF(capacities)];
    for (size_t i = 0; i < COUNT_OF(capacities); i++) {
        tr_world *w = sandbox_create(NULL);
        tr_type bee = register_number(w, &(tr_type_desc){.name = "Bee", .capacity = capacities[i]});
        const tr_type hive = register_number(w, &(tr_type_desc){.name = "Hive", .awake = swarm, .user = &bee});
        const tr_id queen = must_add_child(w, tr_scene(w), bee, 0);
        must_add_system(w, &(tr_system_desc){.name = "swarm", .run = write_across_a_swarm, .user = &bee});
        run_ticks(w, 1);
        require_equal(number_of(w, queen, bee), 1111);
        require_equal(number_of(w, tr_first_child(w, tr_scene(w), hive), hive), 1);
        checksums[i] = checksum_now(w);
        require_equal(checksums[i], checksums[0]);
        require_ok(w, tr_rewind(w, 0));
        require_equal(number_of(w, queen, bee), 0);
        tr_world_destroy(w);
    }
}
