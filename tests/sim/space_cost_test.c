/* How much work and memory a spatial index takes, read from its structure and not from a clock. */
#include "sim/src/space/state.h"
#include "support/heap.h"
#include "support/space_world.h"

#include <stdlib.h>

enum { MANY = 20000, SIDE = 283 };

static tr_world *world;
static heap memory;
static tr_rng rng;
static tr_id bodies[MANY];
static const tr_space FIRST = {1};

static void set_up(void) {
    world = space_world_create(&(tr_world_desc){.history = 8, .allocator = heap_allocator(&memory)});
    rng = tr_rng_seed(1, 0);
}

static void tear_down(void) {
    tr_world_destroy(world);
    require_equal(memory.bytes, 0);
}

TestSuite(space_cost, .init = set_up, .fini = tear_down);

static Body scattered(tr_fix side) {
    Body body = {{tr_rng_fix(&rng, 0, side)}, .radius = TR_FIX(0.25)};
    body.at2.y = tr_rng_fix(&rng, 0, side);
    body.at3 = (tr_vec3){body.at2.x, 0, body.at2.y};
    return body;
}

static void add_crowd(const tr_space_desc *desc) {
    must_add_space(world, desc);
    for (int i = 0; i < MANY; i++) {
        const Body body = scattered(TR_FIX(SIDE));
        bodies[i] = must_add_body(world, UNIT, &body);
    }
}

static const tr_space_desc POINTS = {"points", {4}, .position = "at2"};

static Body *body(int i) {
    return tr_write(world, bodies[i], BODY);
}

static tr_space_version *refreshed(void) {
    require_ok(world, tr_space_refresh(world, 1));
    return world->spaces->indexes[1]->current;
}

/* How many members share a table entry with the average member of the first grid. */
static double crowding(void) {
    const tr_grid *grid = refreshed()->grids;
    double pairs = 0;
    for (uint32_t entry = 0; entry <= grid->mask; entry++) {
        const double count = grid->starts[entry + 1] - grid->starts[entry];
        pairs += count * count;
    }
    return pairs / grid->count;
}

static void require_cells_of_about(tr_fix side) {
    const tr_fix chosen = INT64_C(1) << refreshed()->grids->shift;
    require(chosen >= side / 2 && chosen <= side * 2, "cells of %g, not %g", tr_fix_to_double(chosen),
            tr_fix_to_double(side));
}

Test(space_cost, distant_nodes_and_a_tight_clump_do_not_set_the_cell_size) {
    add_crowd(&POINTS);
    body(0)->at2 = (tr_vec2){TR_FIX_MIN, TR_FIX_MAX};
    body(1)->at2 = (tr_vec2){TR_FIX_MAX, TR_FIX_MIN};
    for (int i = 2; i < MANY / 10; i++) {
        *body(i) = scattered(1000);
    }
    require_cells_of_about(TR_FIX(2));
}

Test(space_cost, the_cell_size_follows_a_world_that_changes_its_scale) {
    add_crowd(&POINTS);
    require_cells_of_about(TR_FIX(2));
    for (int i = 0; i < MANY; i++) {
        *body(i) = scattered(TR_FIX(SIDE) * 1000);
    }
    require_cells_of_about(TR_FIX(2000));
}

Test(space_cost, flat_rooms_at_regular_intervals_spread_over_the_table) {
    add_crowd(&(tr_space_desc){"points", BODY, .position = "at3"});
    for (int i = 0; i < MANY; i++) {
        *body(i) = scattered(TR_FIX(SIDE / 8));
        body(i)->at3.x += TR_FIX(65536) * (i % 8);
        body(i)->at3.z += TR_FIX(65536) * (i / 8 % 8);
    }
    require(crowding() < 4, "%g members share an entry", crowding());
}

Test(space_cost, a_few_huge_nodes_do_not_widen_the_search_for_the_small_ones) {
    add_crowd(&(tr_space_desc){"circles", BODY, .position = "at2", .radius_field = "radius"});
    body(5)->radius = TR_FIX(1000);
    body(6)->radius = TR_FIX_MAX;
    require_equal(refreshed()->grids->count, MANY - 2);
    require_equal(refreshed()->grids->extent[0], TR_FIX(0.25));
}

Test(space_cost, everything_on_one_point_comes_in_order_of_id) {
    add_crowd(&POINTS);
    for (int i = 0; i < MANY; i++) {
        *body(i) = (Body){0};
    }
    tr_hit *hits = malloc((MANY + 1) * sizeof *hits);
    require_equal(tr_space_nearest2(world, FIRST, (tr_vec2){0, 0}, TR_FIX_MAX, 1, hits, MANY + 1), MANY);
    for (int i = 1; i < MANY; i++) {
        require(hits[i - 1].node.bits < hits[i].node.bits, "hit %d is out of order", i);
    }
    free(hits);
}

Test(space_cost, a_few_changes_make_an_overlay_and_a_write_that_changes_nothing_makes_none) {
    add_crowd(&POINTS);
    run_ticks(world, 1);
    const tr_space_version *base = refreshed();
    tr_space_version *saved = tr_space_save(world, 1);
    for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {{BODY, TR_WRITE}}}); tr_next(&s);) {
        ((Body *)s.write[0])->radius++;
    }
    require(refreshed() == base, "an unchanged index was rebuilt");
    body(7)->at2.x++;
    require_ok(world, tr_dispose(world, bodies[9]));
    require(refreshed()->base == base && refreshed()->stale_count == 3, "%u stale rows", refreshed()->stale_count);
    run_ticks(world, 1);
    body(100)->at2.x++;
    require_ok(world, tr_space_restore(world, 1, saved, (uint32_t[]){7, 9, 100}, 3));
    require(refreshed()->base == base && refreshed()->stale_count == 4, "%u stale rows", refreshed()->stale_count);
    tr_space_version_release(world, saved);
}

Test(space_cost, a_query_after_creating_nodes_leaves_nothing_to_compare_again) {
    add_crowd(&POINTS);
    tr_space_radius2(world, FIRST, (tr_vec2){0, 0}, 0, 1, NULL, 0);
    require(!world->store.arenas[BODY.number]->open, "the next query would look at every new node again");
}

static void jostle(tr_world *w, void *user) {
    (void)user;
    for (tr_span s = tr_query(w, &(tr_query_desc){.terms = {{BODY, TR_WRITE}}}); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i += tr_now(w) % 2 ? 1 : 500) {
            ((Body *)s.write[0])[i].at2.x++;
        }
    }
}

Test(space_cost, warm_frames_do_not_allocate) {
    add_crowd(&POINTS);
    must_add_system(world, &(tr_system_desc){"jostle", jostle, .spaces = {FIRST}});
    run_ticks(world, 40);
    const uint64_t allocations = memory.allocations;
    run_ticks(world, 100);
    require_equal(memory.allocations, allocations);
}

Test(space_cost, an_index_of_a_trimmed_type_still_answers_and_gives_its_memory_back) {
    const tr_type spark =
        tr_register(world, &(tr_type_desc){"Spark", sizeof(tr_vec2), _Alignof(tr_vec2), .unpooled = true,
                                           .fields = {{"at", TR_KIND_VEC2, 0, sizeof(tr_vec2)}}});
    must_add_space(world, &(tr_space_desc){"sparks", spark, .position = "at"});
    for (int i = 0; i < MANY; i++) {
        bodies[i] = tr_add_child(world, tr_scene(world), spark, &(tr_vec2){TR_FIX(i), 0});
    }
    refreshed();
    for (int i = 0; i < MANY - 20; i++) {
        require_ok(world, tr_dispose(world, bodies[i]));
    }
    run_ticks(world, 12);
    require(world->store.arenas[spark.number]->capacity < 100, "the type was not trimmed");
    const size_t bytes = memory.bytes;
    tr_hit hits[30];
    require_equal(tr_space_nearest2(world, FIRST, (tr_vec2){0, 0}, TR_FIX_MAX, 1, hits, 30), 20);
    require_same(hits[0].node, bodies[MANY - 20]);
    require(memory.bytes + (size_t)MANY * 32 < bytes, "%zu bytes, after %zu", memory.bytes, bytes);
}
