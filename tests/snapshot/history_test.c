#include "support/expect.h"

#include <string.h>

typedef struct Order {
    uint8_t spawn;   /* this many */
    uint8_t dispose; /* the child at this position, from 1 */
} Order;

static const tr_type RED = {1}, BLUE = {2};
enum { TICKS = 8, MOST = 64 };
static const Order truth[TICKS] = {{3, 0}, {0, 2}, {2, 0}, {1, 1}, {0, 0}, {2, 3}, {0, 4}, {1, 0}};
static const Order guess[TICKS] = {{3, 0}, {4, 1}, {0, 3}, {0, 1}, {5, 0}, {0, 2}, {1, 1}, {0, 5}};

static void obey(tr_world *world, void *user) {
    (void)user;
    const Order *order = tr_input(world, 1);
    for (int32_t i = 0; i < order->spawn; i++) {
        tr_add_child(world, tr_scene(world), RED, &(Number){(int32_t)tr_now(world) * 10 + i});
    }
    tr_id doomed = tr_first_child(world, tr_scene(world), RED);
    for (int i = 1; i < order->dispose; i++) {
        doomed = tr_next_sibling(world, doomed);
    }
    if (order->dispose) {
        tr_dispose(world, doomed);
    }
}

/* No input reaches these, so a rollback leaves them in place among their red siblings. */
static void add_blue(tr_world *world, void *user) {
    (void)user;
    tr_add_child(world, tr_scene(world), BLUE, NULL);
}

static tr_world *make_game(void) {
    tr_world *world = make_world(
        &(tr_world_desc){.history = TICKS,
                         .seats = 1,
                         .input = {TR_STRUCT(Order), .fields = {TR_FIELD(Order, spawn), TR_FIELD(Order, dispose)}}});
    register_number(world, &(tr_type_desc){.name = "Red"});
    register_number(world, &(tr_type_desc){.name = "Blue"});
    tr_add_system(world, &(tr_system_desc){"obey", obey, .reads_input = true, .writes = {RED}});
    tr_add_system(world, &(tr_system_desc){"blue", add_blue, .writes = {BLUE}});
    return world;
}

static tr_world *play(tr_world *world, const Order *orders) {
    while (tr_now(world) < TICKS) {
        require_ok(world, tr_step(world, &orders[tr_now(world)]));
    }
    return world;
}

typedef struct ordering {
    tr_id siblings[MOST], rows[MOST];
} ordering;

static ordering ordering_of(tr_world *world) {
    ordering order = {0};
    size_t count = 0;
    tr_children(world, tr_scene(world), order.siblings, MOST);
    for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {{RED, TR_READ}}}); tr_next(&s); count += s.count) {
        memcpy(order.rows + count, s.ids, s.count * sizeof *s.ids);
    }
    cr_assert_eq(count, 5);
    return order;
}

Test(rollback, leaves_query_and_sibling_order_as_in_a_straight_run) {
    tr_world *straight = play(make_game(), truth);
    tr_world *world = play(make_game(), guess);
    require_ok(world, tr_roll_back(world, &(tr_rollback_desc){.tick = 1, .inputs = &truth[1]}));
    const ordering expected = ordering_of(straight);
    const ordering found = ordering_of(world);
    cr_assert_arr_eq(&found, &expected, sizeof found);
    cr_assert_eq(tr_plan_of_type(world, BLUE).rewinds, 0);
    tr_world_destroy(straight);
    tr_world_destroy(world);
}

Test(rewind, goes_further_back_after_a_rerun) {
    tr_world *straight = play(make_game(), truth);
    tr_world *world = play(make_game(), guess);
    require_ok(world, tr_rewind(world, 4));
    play(world, truth);
    cr_assert_neq(checksum_now(world), checksum_now(straight));
    require_ok(world, tr_rewind(world, 1));
    cr_assert_eq(checksum_now(world), checksum_at(straight, 1));
    cr_assert_eq(checksum_now(play(world, truth)), checksum_now(straight));
    tr_world_destroy(straight);
    tr_world_destroy(world);
}

Test(rewind, revives_a_disposed_subtree_with_its_ids) {
    tr_world *world = make_game();
    const tr_id root = tr_create(world, &(tr_node_desc){.type = RED, .key = 7, .owner = 1});
    const tr_id part = tr_add_component(world, root, BLUE, &(Number){5});
    const tr_id leaf = tr_add_child(world, part, RED, &(Number){6});
    require_ok(world, tr_step(world, NULL));
    require_ok(world, tr_dispose(world, root));
    cr_assert_eq(((const Number *)tr_read_at(world, root, BLUE, 0))->n, 5);
    require_ok(world, tr_rewind(world, 0));
    cr_assert(tr_same(tr_find_child(world, tr_scene(world), RED, 7), root));
    cr_assert(tr_same(tr_component(world, root, BLUE), part) && tr_same(tr_parent_of(world, leaf), part));
    cr_assert_eq(number_of(world, leaf, RED), 6);
    cr_assert_eq(tr_owner_of(world, leaf), 1);
    tr_world_destroy(world);
}

Test(restore, brings_back_one_types_values_and_nothing_else) {
    tr_world *world = make_game();
    const tr_id red = tr_add_child(world, tr_scene(world), RED, &(Number){1});
    const tr_id gone = tr_add_child(world, tr_scene(world), RED, &(Number){2});
    const tr_id blue = tr_add_child(world, tr_scene(world), BLUE, &(Number){3});
    run_ticks(world, 1);
    set_number(world, red, RED, 10);
    set_number(world, blue, BLUE, 30);
    require_ok(world, tr_dispose(world, gone));
    const tr_id young = tr_add_child(world, tr_scene(world), RED, &(Number){40});
    run_ticks(world, 1);
    require_ok(world, tr_restore(world, 0, &RED, 1));
    cr_assert_eq(number_of(world, red, RED), 1);
    cr_assert_eq(number_of(world, young, RED), 40);
    cr_assert_eq(number_of(world, blue, BLUE), 30);
    cr_assert(!tr_alive(world, gone) && tr_now(world) == 2);
    require_ok(world, tr_rewind(world, 1));
    cr_assert_eq(number_of(world, red, RED), 10);
    tr_world_destroy(world);
}
