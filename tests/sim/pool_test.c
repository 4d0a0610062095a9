#include "support/heap.h"
#include "support/sandbox.h"

enum { WINDOW = 4, CROWD = 20000 };

static heap memory = {.fill = 0xA5};
static tr_world *world;
static tr_type spark;

static void open_world(bool unpooled) {
    tr_world_destroy(world);
    world = sandbox_create(&(tr_world_desc){.history = WINDOW, .allocator = heap_allocator(&memory)});
    spark = register_number(world, &(tr_type_desc){.name = "Spark", .unpooled = unpooled});
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(pool, .fini = tear_down);

/* Keyed sparks, so that every index grows with them. */
static tr_id add_crowd(void) {
    const tr_id crowd_parent = must_add_unit(world, 0);
    for (int32_t n = 1; n <= CROWD; n++) {
        must_create(world,
                    &(tr_node_desc){.type = spark, .parent = crowd_parent, .key = (uint64_t)n, .value = &(Number){n}});
    }
    return crowd_parent;
}

static void crowd_comes_and_goes(void) {
    const tr_id crowd_parent = add_crowd();
    run_ticks(world, 1);
    require_ok(world, tr_dispose(world, crowd_parent));
    run_ticks(world, 1);
}

Test(pool, one_row_serves_life_after_life_each_zeroed_and_under_a_new_id) {
    tr_id lives[100];
    const void *row = NULL;
    open_world(false);
    for (size_t life = 0; life < COUNT_OF(lives); life++) {
        lives[life] = must_create(world, &(tr_node_desc){.type = spark});
        row = row ? row : tr_read(world, lives[life], spark);
        require(tr_read(world, lives[life], spark) == row, "life %zu has another row", life);
        require_equal(number_of(world, lives[life], spark), 0);
        require_equal(tr_components(world, lives[life], NULL, 0), 0);
        for (size_t earlier = 0; earlier < life; earlier++) {
            require(!tr_alive(world, lives[earlier]), "life %zu has the id of life %zu", life, earlier);
        }
        set_number(world, lives[life], spark, -1);
        must_add_component(world, lives[life], HAT, 1);
        require_ok(world, tr_dispose(world, lives[life]));
        run_ticks(world, life % 2);
    }
}

static void replace_all(tr_world *w, void *user) {
    (void)user;
    for (tr_span s = tr_query(w, &(tr_query_desc){.terms = {{spark, TR_READ}}}); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++) {
            require_ok(w, tr_dispose(w, s.ids[i]));
        }
    }
    for (int32_t n = 0; n < 100; n++) {
        must_add_child(w, tr_scene(w), spark, n);
    }
}

Test(pool, steady_churn_all_but_stops_allocating) {
    open_world(false);
    must_add_system(world, &(tr_system_desc){.name = "replace", .run = replace_all, .writes = {spark}});
    run_ticks(world, 4 * WINDOW);
    const uint64_t allocations = memory.allocations;
    run_ticks(world, 1000);
    /* Ids fall into several tables by their hash, so chance can still fill one further than before. */
    cr_assert_lt(memory.allocations - allocations, 10, "for 100,000 births");
}

Test(pool, a_pooled_type_keeps_its_memory_for_the_next_crowd) {
    open_world(false);
    crowd_comes_and_goes();
    const size_t peak = memory.bytes;
    run_ticks(world, 3 * WINDOW);
    cr_assert_geq(memory.bytes, peak);
}

Test(pool, an_unpooled_type_gives_its_memory_back_once_the_window_has_passed) {
    open_world(true);
    const size_t empty = memory.bytes;
    for (int32_t round = 0; round < 2; round++) {
        crowd_comes_and_goes();
        const size_t peak = memory.bytes - empty;
        cr_assert_gt(peak, CROWD * sizeof(tr_id));
        run_ticks(world, WINDOW - 1);
        require(memory.bytes - empty < peak / 100, "%zu of %zu bytes are kept", memory.bytes - empty, peak);
    }
}

static void add_crowd_once(tr_world *w, void *crowd_parent) {
    if (tr_now(w) == 1) {
        *(tr_id *)crowd_parent = add_crowd();
    }
}

Test(pool, an_unpooled_type_also_gives_back_what_a_system_needed_to_create_it) {
    tr_id crowd_parent = {0};
    open_world(true);
    must_add_system(world, &(tr_system_desc){.name = "crowd", .run = add_crowd_once, .user = &crowd_parent});
    const size_t empty = memory.bytes;
    run_ticks(world, 1);
    require_ok(world, tr_dispose(world, crowd_parent));
    const size_t peak = memory.bytes - empty;
    run_ticks(world, WINDOW);
    require(memory.bytes - empty < peak / 100, "%zu of %zu bytes are kept", memory.bytes - empty, peak);
}

Test(pool, an_unpooled_type_keeps_all_that_a_rewind_to_the_oldest_tick_needs) {
    open_world(true);
    const tr_id crowd_parent = add_crowd();
    const uint64_t crowded = checksum_now(world);
    run_ticks(world, 1);
    require_ok(world, tr_dispose(world, crowd_parent));
    run_ticks(world, WINDOW - 1);
    const uint64_t allocations = memory.allocations;
    require_ok(world, tr_rewind(world, 0));
    require_equal(memory.allocations, allocations);
    require_equal(number_of(world, tr_find_child(world, crowd_parent, spark, CROWD), spark), CROWD);
    require_equal(checksum_now(world), crowded);
}

Test(pool, giving_memory_back_keeps_the_survivors_and_changes_no_result) {
    uint64_t checksums[2];
    size_t bytes[2];
    for (size_t unpooled = 0; unpooled < 2; unpooled++) {
        open_world(unpooled);
        const tr_id crowd_parent = add_crowd();
        const tr_id survivor = tr_find_child(world, crowd_parent, spark, CROWD / 2);
        must_add_component(world, survivor, HAT, 7);
        require_ok(world, tr_move(world, survivor, tr_scene(world)));
        run_ticks(world, 1);
        require_ok(world, tr_dispose(world, crowd_parent));
        run_ticks(world, 2 * WINDOW);
        bytes[unpooled] = memory.bytes;
        require_same(tr_find_child(world, tr_scene(world), spark, CROWD / 2), survivor);
        require_equal(number_of(world, survivor, HAT), 7);
        add_crowd();
        checksums[unpooled] = checksum_now(world);
    }
    cr_assert_lt(bytes[1], bytes[0] / 2);
    require_equal(checksums[1], checksums[0]);
}
