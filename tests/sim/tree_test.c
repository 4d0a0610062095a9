#include "support/sandbox.h"

static tr_world *world;

static void set_up(void) {
    world = sandbox_create(NULL);
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(tree, .init = set_up, .fini = tear_down);

static void require_children(tr_id parent, const tr_id *expected, size_t count) {
    tr_id children[8];
    require_equal(tr_children(world, parent, children, COUNT_OF(children)), count);
    for (size_t i = 0; i < count; i++) {
        require(tr_same(children[i], expected[i]), "child %zu differs", i);
    }
}

Test(tree, creates_under_the_scene_under_a_parent_or_with_a_key) {
    const tr_id unit = must_create(world, &(tr_node_desc){.type = UNIT});
    const tr_id hat = must_add_child(world, unit, HAT, 5);
    const tr_id keyed = must_create(world, &(tr_node_desc){.type = HAT, .parent = unit, .key = UINT64_MAX});
    require_same(tr_parent_of(world, unit), tr_scene(world));
    require_same(tr_parent_of(world, hat), unit);
    require_same(tr_find_child(world, unit, HAT, UINT64_MAX), keyed);
    require_equal(tr_key_of(world, keyed), UINT64_MAX);
    require_equal(tr_key_of(world, hat), 0);
    require_equal(number_of(world, unit, UNIT), 0);
    require_equal(number_of(world, hat, HAT), 5);
    require_equal(tr_type_of(hat).number, HAT.number);
    require_equal(tr_count(world, HAT), 2);
}

Test(tree, any_node_carries_components_and_children) {
    const tr_id unit = must_add_unit(world, 1);
    const tr_id worn = must_add_component(world, unit, HAT, 2);
    const tr_id head = must_add_component(world, unit, HEAD, 3);
    const tr_id carried = must_add_child(world, unit, HAT, 4);
    const tr_id rider = must_add_child(world, head, UNIT, 5);
    must_add_component(world, rider, HEAD, 6);
    tr_id components[2];
    require_equal(tr_components(world, unit, components, 2), 2);
    require_same(components[0], head);
    require_same(components[1], worn);
    require_children(unit, &carried, 1);
    require_equal(tr_role_of(world, worn), TR_COMPONENT);
    require_equal(number_of(world, unit, HAT), 2);
    require_equal(number_of(world, tr_first_child(world, head, UNIT), HEAD), 6);
    require_null(world, tr_read(world, rider, HAT), TR_ERR_ABSENT, "Hat");
}

Test(tree, a_type_without_a_value_reads_as_present) {
    const tr_type tag = tr_register(world, &(tr_type_desc){.name = "Tag"});
    const tr_id unit = must_add_unit(world, 0);
    cr_assert_null(tr_read(world, unit, tag));
    tr_add_component(world, unit, tag, NULL);
    cr_assert_not_null(tr_read(world, unit, tag));
    cr_assert_not_null(tr_write(world, unit, tag));
}

Test(tree, a_key_belongs_to_one_parent_and_type_and_is_freed_by_disposal) {
    const tr_id parents[] = {must_add_unit(world, 0), must_add_unit(world, 0)};
    tr_id nodes[4];
    for (int i = 0; i < 4; i++) {
        nodes[i] = must_create(world, &(tr_node_desc){.type = i < 2 ? HAT : HEAD, .parent = parents[i % 2], .key = 7});
    }
    for (int i = 0; i < 4; i++) {
        require_same(tr_find_child(world, parents[i % 2], i < 2 ? HAT : HEAD, 7), nodes[i]);
    }
    require_ok(world, tr_dispose(world, nodes[0]));
    must_add_child(world, parents[0], HAT, 0);
    require_null(world, tr_find_child(world, parents[0], HAT, 7).bits, TR_ERR_ABSENT, "Hat");
    require_null(world, tr_find_child(world, parents[0], HAT, 0).bits, TR_ERR_ABSENT, "Hat");
    must_create(world, &(tr_node_desc){.type = HAT, .parent = parents[0], .key = 7});
}

Test(tree, children_keep_the_order_of_attachment_across_types) {
    const tr_id unit = must_add_unit(world, 0);
    const tr_id a = must_add_child(world, unit, HAT, 0);
    const tr_id b = must_add_child(world, unit, HEAD, 0);
    const tr_id c = must_add_child(world, unit, HAT, 0);
    run_ticks(world, 1);
    const tr_id d = must_add_child(world, unit, UNIT, 0);
    require_children(unit, (tr_id[]){a, b, c, d}, 4);
    require_ok(world, tr_move(world, a, unit));
    require_ok(world, tr_dispose(world, b));
    require_children(unit, (tr_id[]){c, d, a}, 3);
    require_same(tr_first_child(world, unit, HAT), c);
    require_same(tr_next_sibling(world, c), a);
    require_equal(tr_next_sibling(world, a).bits, 0);
    require_equal(tr_children(world, unit, NULL, 0), 3);
}

Test(tree, the_owner_is_the_given_one_else_the_causes_else_the_parents) {
    const tr_id parent = must_create(world, &(tr_node_desc){.type = UNIT, .owner = 1});
    const tr_id cause = must_create(world, &(tr_node_desc){.type = UNIT, .owner = 2});
    const tr_id nobodys = must_add_unit(world, 0);
    const struct {
        tr_id cause;
        tr_seat given, expected;
    } cases[] = {{cause, 3, 3}, {cause, 0, 2}, {{0}, 0, 1}, {nobodys, 0, 1}, {cause, TR_UNOWNED, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const tr_node_desc desc = {.type = HAT, .parent = parent, .cause = cases[i].cause, .owner = cases[i].given};
        require_equal(tr_owner_of(world, must_create(world, &desc)), cases[i].expected);
    }
    require_equal(tr_owner_of(world, tr_spawn(world, cause, HAT, NULL)), 2);
}

Test(tree, a_new_owner_gets_the_subtree_and_nothing_else) {
    const tr_id unit = must_create(world, &(tr_node_desc){.type = UNIT, .owner = 1});
    const tr_id head = must_add_component(world, unit, HEAD, 0);
    const tr_id hat = must_add_child(world, head, HAT, 0);
    require_ok(world, tr_set_owner(world, head, 2));
    require_equal(tr_owner_of(world, unit), 1);
    require_equal(tr_owner_of(world, head), 2);
    require_equal(tr_owner_of(world, hat), 2);
    require_ok(world, tr_set_owner(world, unit, 0));
    require_equal(tr_owner_of(world, hat), 0);
}

Test(tree, a_moved_node_keeps_its_id_owner_key_and_subtree) {
    const tr_id from = must_create(world, &(tr_node_desc){.type = UNIT, .owner = 1});
    const tr_id to = must_create(world, &(tr_node_desc){.type = UNIT, .owner = 2});
    const tr_id head = must_create(world, &(tr_node_desc){.type = HEAD, .parent = from, .key = 9});
    must_add_component(world, head, HAT, 4);
    require_ok(world, tr_move(world, head, to));
    require_ok(world, tr_dispose(world, from));
    require_same(tr_find_child(world, to, HEAD, 9), head);
    require_equal(tr_owner_of(world, head), 1);
    require_equal(number_of(world, head, HAT), 4);
}

Test(tree, a_component_can_become_a_child_and_back) {
    const tr_id unit = must_add_unit(world, 0);
    const tr_id hat = must_add_component(world, unit, HAT, 4);
    require_ok(world, tr_move_as(world, hat, unit, TR_CHILD, 3));
    require_equal(tr_component(world, unit, HAT).bits, 0);
    require_same(tr_find_child(world, unit, HAT, 3), hat);
    require_ok(world, tr_move_as(world, hat, unit, TR_COMPONENT, 0));
    require_same(tr_component(world, unit, HAT), hat);
    require_children(unit, NULL, 0);
}

typedef struct obituary {
    int32_t digits; /* the values of the destroyed nodes, in order */
    tr_id also;     /* for the first hook to dispose */
} obituary;

static void note_death(tr_world *w, tr_id node, const void *value, void *user) {
    obituary *log = user;
    const tr_id also = log->also;
    require_equal(number_of(w, node, tr_type_of(node)), ((const Number *)value)->n);
    require_equal(tr_children(w, node, NULL, 0) + tr_components(w, node, NULL, 0), 0);
    require_null(w, tr_add_child(w, node, HAT, NULL).bits, TR_ERR_GONE, "Mortal");
    log->digits = log->digits * 10 + ((const Number *)value)->n;
    log->also = (tr_id){0};
    if (also.bits) {
        require_ok(w, tr_dispose(w, also));
    }
}

Test(tree, disposal_takes_the_subtree_deepest_level_first_and_only_once) {
    obituary log = {0};
    const tr_type mortal =
        register_number(world, &(tr_type_desc){.name = "Mortal", .destroy = note_death, .user = &log});
    const tr_id bystander = must_add_child(world, tr_scene(world), mortal, 9);
    const tr_id root = must_add_child(world, tr_scene(world), mortal, 1);
    must_add_child(world, must_add_component(world, root, mortal, 2), mortal, 3);
    must_add_component(world, must_add_child(world, root, mortal, 2), mortal, 3);
    require_ok(world, tr_dispose(world, root));
    require_refusal(world, tr_dispose(world, root), TR_ERR_GONE, "Mortal");
    require_equal(log.digits, 33221);
    require_equal(tr_count(world, mortal), 1);
    require_children(tr_scene(world), &bystander, 1);
}

Test(tree, a_destroy_hook_may_dispose_an_ancestor) {
    obituary log = {0};
    const tr_type mortal =
        register_number(world, &(tr_type_desc){.name = "Mortal", .destroy = note_death, .user = &log});
    log.also = must_add_child(world, tr_scene(world), mortal, 1);
    const tr_id middle = must_add_child(world, log.also, mortal, 2);
    must_add_child(world, middle, mortal, 3);
    require_ok(world, tr_dispose(world, middle));
    require_equal(log.digits, 321);
    require_equal(tr_count(world, mortal), 0);
}

Test(tree, may_be_ten_thousand_deep) {
    const tr_id root = must_add_unit(world, 0);
    tr_id leaf = root;
    for (int32_t depth = 1; depth <= 10000; depth++) {
        leaf = (depth < 5000 ? must_add_child : must_add_component)(world, leaf, HAT, depth);
    }
    const uint64_t whole = checksum_now(world);
    run_ticks(world, 1);
    require_refusal(world, tr_move(world, root, leaf), TR_ERR_CYCLE, "Unit");
    require_ok(world, tr_set_owner(world, root, 2));
    require_equal(tr_owner_of(world, leaf), 2);
    require_ok(world, tr_dispose(world, root));
    require_equal(tr_count(world, HAT), 0);
    require_ok(world, tr_rewind(world, 0));
    require_equal(number_of(world, leaf, HAT), 10000);
    require_equal(checksum_now(world), whole);
}

static tr_id add_hats(tr_id parent) {
    for (int32_t depth = 0; depth < 200; depth++) {
        parent = must_add_child(world, parent, HAT, depth);
    }
    return parent;
}

static void move_first_to_second(tr_world *w, void *user) {
    const tr_id *ids = user;
    tr_move(w, ids[0], ids[1]);
}

Test(tree, moving_a_leaf_reads_the_type_of_even_a_distant_ancestor_and_no_other) {
    const tr_id head = must_add_child(world, tr_scene(world), HEAD, 0);
    const tr_id under_head = add_hats(must_add_child(world, head, UNIT, 0));
    tr_id ids[] = {must_add_child(world, tr_scene(world), HAT, 0), add_hats(must_add_unit(world, 0))};
    must_add_system(world, &(tr_system_desc){"move", move_first_to_second, ids, .reads = {UNIT}, .writes = {HAT}});
    run_ticks(world, 1);
    require_same(tr_parent_of(world, ids[0]), ids[1]);
    ids[1] = under_head;
    require_refusal(world, tr_step(world, NULL), TR_ERR_UNDECLARED, "reads Head");
}

static void move_two(tr_world *w, void *user) {
    move_first_to_second(w, user);
    move_first_to_second(w, (tr_id *)user + 2);
}

Test(tree, ancestors_that_one_move_has_checked_vouch_for_no_other_branch_or_tick) {
    const tr_id head = must_add_child(world, tr_scene(world), HEAD, 0);
    const tr_id under_head = add_hats(head);
    const tr_id root = must_add_child(world, tr_scene(world), HAT, 0);
    const tr_id deep = add_hats(root);
    tr_id ids[] = {must_add_unit(world, 0), deep, must_add_unit(world, 0), under_head};
    must_add_system(world, &(tr_system_desc){"move", move_two, ids, .writes = {UNIT, HAT}});
    require_refusal(world, tr_step(world, NULL), TR_ERR_UNDECLARED, "reads Head");
    ids[3] = deep;
    run_ticks(world, 1);
    require_ok(world, tr_move(world, root, head));
    require_refusal(world, tr_step(world, NULL), TR_ERR_UNDECLARED, "reads Head");
}

Test(tree, a_deep_leaf_can_move_but_not_under_itself) {
    const tr_id leaf = add_hats(tr_scene(world));
    const tr_id other = add_hats(tr_scene(world));
    require_refusal(world, tr_move(world, leaf, leaf), TR_ERR_CYCLE, "Hat");
    require_ok(world, tr_move(world, leaf, other));
    require_same(tr_parent_of(world, leaf), other);
    require_refusal(world, tr_move(world, other, add_hats(leaf)), TR_ERR_CYCLE, "Hat");
}

static void nest(tr_world *w, tr_id node, void *value, void *user) {
    (void)user;
    const int32_t left = ((Number *)value)->n - 1;
    if (left > 0) {
        tr_add_child(w, node, tr_type_of(node), &(Number){left});
    }
}

Test(tree, hooks_nest_to_the_limit_and_past_it_the_whole_edit_is_undone) {
    const tr_type doll = register_number(world, &(tr_type_desc){.name = "Doll", .awake = nest});
    must_add_child(world, tr_scene(world), doll, TR_MAX_HOOK_DEPTH);
    const uint64_t before = checksum_now(world);
    require_null(world, tr_add_child(world, tr_scene(world), doll, &(Number){TR_MAX_HOOK_DEPTH + 1}).bits,
                 TR_ERR_RECURSION, "Doll");
    require_equal(tr_count(world, doll), TR_MAX_HOOK_DEPTH);
    require_equal(checksum_now(world), before);
}

static void nest_tick_deep(tr_world *w, void *user) {
    (void)user;
    tr_spawn(w, tr_scene(w), tr_find_type(w, "Doll"), &(Number){TR_MAX_HOOK_DEPTH - 1 + (int32_t)tr_now(w)});
}

Test(tree, hooks_have_the_same_limit_in_a_step) {
    const tr_type doll = register_number(world, &(tr_type_desc){.name = "Doll", .awake = nest});
    must_add_system(world, &(tr_system_desc){.name = "nest", .run = nest_tick_deep});
    run_ticks(world, 1);
    require_refusal(world, tr_step(world, NULL), TR_ERR_RECURSION, "Doll");
    require_equal(tr_count(world, doll), TR_MAX_HOOK_DEPTH);
}
