/* Spatial indexes: declaring them, what a query sees and when, and its errors. */
#include "sim/src/logic/logic.h"
#include "sim/src/space/space.h"
#include "support/heap.h"
#include "support/space_world.h"

#include <stdio.h>

static tr_world *world;
static heap memory;
static tr_hit hits[8];
static const tr_space FIRST = {1};
static const tr_vec2 ORIGIN = {0, 0};

static void set_up(void) {
    world = space_world_create(&(tr_world_desc){.history = 8, .allocator = heap_allocator(&memory)});
}

static void tear_down(void) {
    tr_world_destroy(world);
    require_equal(memory.bytes, 0);
}

TestSuite(space, .init = set_up, .fini = tear_down);

static void add_points(void) {
    must_add_space(world, &(tr_space_desc){"points", BODY, UNIT, "at2"});
}

static tr_id add_at(double x, double y) {
    return must_add_body(world, UNIT, &(Body){{TR_FIX(x), TR_FIX(y)}});
}

static uint32_t around_origin(tr_world *w) {
    return tr_space_radius2(w, FIRST, ORIGIN, TR_FIX(5), TR_ALL_LAYERS, hits, COUNT_OF(hits));
}

Test(space, a_bad_descriptor_is_refused_with_its_cause) {
    const struct {
        tr_space_desc desc;
        const char *words;
    } cases[] = {{{NULL, BODY, .position = "at2"}, "has no name"},
                 {{"s", {9}, .position = "at2"}, "type 9 is not registered"},
                 {{"s", BODY, {9}, "at2"}, "type 9 is not registered"},
                 {{"s", BODY}, "the `position` of spatial index 's'"},
                 {{"s", BODY, .position = "radius"}, "Body has no such tr_vec2 or tr_vec3 field"},
                 {{"s", BODY, .position = "at3.x"}, "is 'at3.x'"},
                 {{"s", BODY, .position = "at2", .radius_field = "layers"}, "no such tr_fix field"},
                 {{"s", BODY, .position = "at2", .half_size_field = "half3"}, "no such tr_vec2 field"},
                 {{"s", BODY, .position = "at2", .layers_field = "radius"}, "`layers_field`"},
                 {{"s", BODY, .position = "at2", .radius = -1}, "negative"},
                 {{"s", BODY, .position = "at3", .half_size = {1, 1, -1}}, "negative"},
                 {{"s", BODY, .position = "at2", .cell_size = -1}, "negative"},
                 {{"s", BODY, .position = "at2", .half_size = {1, 1, 1}}, "has no z"},
                 {{"s", BODY, .position = "at2", .radius_field = "radius", .radius = 1}, "only one of"},
                 {{"s", BODY, .position = "at2", .reserved = {0, 1}}, "reserved"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require_null(world, tr_add_space(world, &cases[i].desc).number, TR_ERR_INVALID, cases[i].words);
    }
    require_equal(tr_space_count(world), 0);
}

Test(space, indexes_have_unique_names_a_limit_and_a_deadline) {
    char name[8];
    const tr_space_desc desc = {name, BODY, .position = "at2"};
    for (int i = 1; i <= TR_MAX_SPACES; i++) {
        (void)snprintf(name, sizeof name, "s%d", i);
        require_equal(must_add_space(world, &desc).number, i);
    }
    require_null(world, tr_add_space(world, &desc).number, TR_ERR_DUPLICATE_NAME, "'s16'");
    name[0] = 't';
    require_null(world, tr_add_space(world, &desc).number, TR_ERR_LIMIT, "16 indexes");
    run_ticks(world, 1);
    require_null(world, tr_add_space(world, &desc).number, TR_ERR_BUSY, "before the first step");
}

Test(space, a_bad_query_is_refused_with_its_cause) {
    add_points();
    add_at(0, 0);
    require_null(world, tr_space_radius2(world, FIRST, ORIGIN, -1, 1, hits, 1), TR_ERR_INVALID,
                 "'points' has a negative radius");
    require_null(world, tr_space_nearest2(world, FIRST, ORIGIN, -1, 1, hits, 1), TR_ERR_INVALID, "negative maximum");
    require_null(world, tr_space_ray2(world, FIRST, ORIGIN, ORIGIN, 1, 1, hits, 1), TR_ERR_INVALID, "zero direction");
    require_null(world, tr_space_ray2(world, FIRST, ORIGIN, (tr_vec2){1, 0}, -1, 1, hits, 1), TR_ERR_INVALID,
                 "negative maximum");
    require_null(world, tr_space_box2(world, FIRST, ORIGIN, (tr_vec2){1, -1}, 1, hits, 1), TR_ERR_INVALID, "inverted");
    require_null(world, tr_space_radius3(world, FIRST, (tr_vec3){0}, 1, 1, hits, 1), TR_ERR_INVALID,
                 "is 2D, but the query is 3D");
    require_null(world, tr_space_radius2(world, (tr_space){0}, ORIGIN, 1, 1, hits, 1), TR_ERR_INVALID,
                 "no spatial index 0");
    require_null(world, tr_space_radius2(world, (tr_space){65535}, ORIGIN, 1, 1, hits, 1), TR_ERR_INVALID,
                 "no spatial index 65535");
}

static void look(tr_world *w, void *user) {
    *(uint32_t *)user = around_origin(w);
}

static void look_with_a_negative_radius(tr_world *w, void *user) {
    (void)user;
    tr_space_radius2(w, FIRST, ORIGIN, -1, TR_ALL_LAYERS, hits, 1);
}

Test(space, a_bad_query_fails_its_step) {
    add_points();
    add_at(0, 0);
    must_add_system(world, &(tr_system_desc){"look", look_with_a_negative_radius, .spaces = {FIRST}});
    require_refusal(world, tr_step(world, NULL), TR_ERR_INVALID, "system 'look': a query of spatial index 'points'");
}

Test(space, a_system_must_list_the_index_even_if_it_declares_nothing) {
    uint32_t found = 0;
    add_points();
    add_at(0, 0);
    require_equal(around_origin(world), 1);
    require_null(world, tr_add_system(world, &(tr_system_desc){"look", look, &found, .spaces = {{2}}}).number,
                 TR_ERR_INVALID, "lists spatial index 2");
    must_add_system(world, &(tr_system_desc){"look", look, &found});
    require_refusal(world, tr_step(world, NULL), TR_ERR_UNDECLARED, "spatial index 'points'");
}

Test(space, listing_an_index_reads_its_type_and_is_no_declaration) {
    uint32_t found = 0;
    add_points();
    add_at(0, 0);
    must_add_system(world, &(tr_system_desc){"declared", look, &found, .reads = {HAT}, .spaces = {FIRST}});
    must_add_system(world, &(tr_system_desc){"undeclared", look, &found, .spaces = {FIRST}});
    run_ticks(world, 1);
    require_equal(found, 1);
    tr_system_info *const *systems = world->logic->systems.items;
    require(tr_typeset_has(&systems[0]->reads, BODY.number) && !tr_typeset_has(&systems[0]->writes, BODY.number),
            "the planner must see a read");
    require(!systems[1]->declared, "the list counts as a declaration");
}

static void ignore(tr_run_observer *observer, tr_world *w) {
    (void)observer, (void)w;
}

Test(space, an_observer_sees_a_query_as_a_read) {
    static tr_run_observer observer = {ignore, ignore};
    uint32_t found = 0;
    add_points();
    add_at(0, 0);
    must_add_system(world, &(tr_system_desc){"look", look, &found, .spaces = {FIRST}});
    world->run.observer = &observer;
    run_ticks(world, 1);
    require(found == 1 && tr_typeset_has(&observer.granted, BODY.number), "the read went unseen");
}

static void change_and_look(tr_world *w, void *user) {
    const tr_id body = *(tr_id *)user;
    const tr_id parent = tr_parent_of(w, body);
    ((Body *)tr_write(w, body, BODY))->at2.x = TR_FIX(100);
    require_ok(w, tr_move(w, body, must_add_child(w, tr_scene(w), HEAD, 0)));
    for (int i = 0; i < 100; i++) {
        add_at(0, 0);
    }
    require_ok(w, tr_dispose(w, body));
    require_equal(around_origin(w), 1);
    require_same(hits[0].node, body);
    require_same(hits[0].parent, parent);
    require_equal(hits[0].at.x, TR_FIX(3));
    require_equal(((const Body *)hits[0].value)->at2.x, TR_FIX(100));
}

Test(space, a_system_sees_the_index_as_of_its_start) {
    uint32_t found = 0;
    add_points();
    tr_id body = add_at(3, 4);
    must_add_system(world, &(tr_system_desc){"change", change_and_look, &body, .spaces = {FIRST}});
    must_add_system(world, &(tr_system_desc){"look", look, &found, .spaces = {FIRST}});
    run_ticks(world, 1);
    require_equal(found, COUNT_OF(hits));
}

Test(space, a_pointer_that_is_held_across_a_query_still_writes_to_the_index_and_the_history) {
    add_points();
    const tr_id node = add_at(1, 0);
    run_ticks(world, 1);
    /* The first write is the row's first in this run of edits, and the second follows a change of the tree. */
    for (int round = 0; round < 2; round++) {
        Body *body = tr_write(world, node, BODY);
        require_equal(around_origin(world), 1);
        body->at2.x = TR_FIX(9);
        require_equal(around_origin(world), 0);
        body->at2.x = TR_FIX(2);
        require_equal(around_origin(world), 1);
        must_add_unit(world, 0);
    }
    require_ok(world, tr_rewind(world, 0));
    require_equal(around_origin(world), 1);
    require_equal(hits[0].at.x, TR_FIX(1));
}

Test(space, a_write_to_the_whole_type_reaches_a_member_that_came_after_the_last_rebuild) {
    add_points();
    for (int i = 0; i < 100; i++) {
        add_at(10 + i, 0);
    }
    require_equal(around_origin(world), 0);
    const tr_id late = add_at(1, 1);
    require_equal(around_origin(world), 1);
    tr_query(world, &(tr_query_desc){.terms = {{BODY, TR_WRITE}}});
    ((Body *)tr_write(world, late, BODY))->at2.y = TR_FIX(50);
    require_equal(around_origin(world), 0);
}

static void dispose_and_look(tr_world *w, tr_id node, void *value, void *user) {
    (void)node, (void)value;
    require_ok(w, tr_dispose(w, *(tr_id *)user));
    for (int i = 0; i < 50; i++) {
        add_at(20 + i, 0);
    }
    const tr_id added = add_at(2, 2);
    require_equal(around_origin(w), 2);
    require(tr_same(hits[0].node, added) || tr_same(hits[1].node, added), "the new node is missing");
    require_equal(((const Body *)hits[0].value)->at2.y + ((const Body *)hits[1].value)->at2.y, TR_FIX(3));
}

Test(space, a_hook_between_steps_sees_the_index_as_of_now) {
    add_points();
    tr_id doomed = add_at(0, 0);
    add_at(1, 1);
    const tr_type hooked =
        register_number(world, &(tr_type_desc){"Hooked", .awake = dispose_and_look, .user = &doomed});
    require_equal(around_origin(world), 2);
    must_add_child(world, tr_scene(world), hooked, 0);
    require_equal(around_origin(world), 2);
}

Test(space, a_shape_includes_its_edge_and_a_negative_size_is_zero) {
    must_add_space(world, &(tr_space_desc){"circles", BODY, .position = "at2", .radius_field = "radius"});
    const tr_id circle = must_add_body(world, UNIT, &(Body){{TR_FIX(6), TR_FIX(8)}, .radius = TR_FIX(5)});
    const tr_id point = must_add_body(world, UNIT, &(Body){{TR_FIX(12), TR_FIX(16)}, .radius = TR_FIX_MIN});
    require_equal(around_origin(world), 1);
    require_equal(tr_space_radius2(world, FIRST, ORIGIN, TR_FIX(5) - 1, 1, hits, 8), 0);
    require_equal(tr_space_ray2(world, FIRST, ORIGIN, (tr_vec2){3, 4}, TR_FIX(20) - 1, 1, hits, 8), 1);
    require_equal(tr_space_ray2(world, FIRST, ORIGIN, (tr_vec2){3, 4}, TR_FIX(20), 1, hits, 8), 2);
    require_same(hits[0].node, circle);
    require_same(hits[1].node, point);
    require(hits[0].distance == TR_FIX(5) && hits[1].distance == TR_FIX(20), "the distances are not exact");
    require_equal(tr_space_ray2(world, FIRST, (tr_vec2){TR_FIX(1), 0}, (tr_vec2){0, 1}, TR_FIX(8), 1, hits, 8), 1);
    require_equal(tr_space_ray2(world, FIRST, (tr_vec2){TR_FIX(1) - 1, 0}, (tr_vec2){0, 1}, TR_FIX(9), 1, hits, 8), 0);
}

Test(space, an_index_is_in_no_checksum_and_its_cell_size_in_no_handshake) {
    const tr_space_desc descs[] = {{"s", BODY, .position = "at2"},
                                   {"s", BODY, .position = "at2", .cell_size = 5},
                                   {"s", BODY, .position = "half2"},
                                   {"s", BODY, UNIT, "at2"},
                                   {"s", BODY, .position = "at2", .radius = 1},
                                   {"s", BODY, .position = "at2", .layers_field = "layers"}};
    uint64_t first = 0;
    add_at(1, 1);
    require_equal(tr_spaces_hash(world), 0);
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        tr_world *other = space_world_create(NULL);
        must_add_space(other, &descs[i]);
        must_add_body(other, UNIT, &(Body){{TR_FIX(1), TR_FIX(1)}});
        around_origin(other);
        require_equal(checksum_now(other), checksum_now(world));
        first = i ? first : tr_spaces_hash(other);
        require_equal(tr_spaces_hash(other) == first, i < 2);
        tr_world_destroy(other);
    }
}

Test(space, adding_an_index_survives_lack_of_memory) {
    const tr_space_desc desc = {"points", BODY, UNIT, "at2"};
    for (uint64_t failing = 2; failing > 0; failing--) {
        memory.fail_from = memory.allocations + failing;
        require_null(world, tr_add_space(world, &desc).number, TR_ERR_NO_MEMORY, "memory");
    }
    memory.fail_from = 0;
    add_points();
    add_at(0, 0);
    require_equal(around_origin(world), 1);
}

Test(space, a_step_that_cannot_refresh_an_index_fails_and_can_be_tried_again) {
    uint32_t found = 0;
    add_points();
    must_add_system(world, &(tr_system_desc){"look", look, &found, .spaces = {FIRST}});
    for (int i = 0; i < 100; i++) {
        add_at(i, 0);
    }
    uint32_t failures = 0;
    for (memory.fail_from = memory.allocations + 1; tr_step(world, NULL); memory.fail_from = memory.allocations + 3) {
        require_error(tr_world_error(world), TR_ERR_NO_MEMORY, "memory");
        require(found == 0 && ++failures < 100, "the system ran without its index, or never does");
    }
    require(failures > 0 && found == 6, "%u found after %u failures", found, failures);
}
