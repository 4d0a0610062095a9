/* The events of sensors. tests/snapshot/collision_rollback_test.c has them under rollbacks and loads. */
#include "support/collision_world.h"

#include <stdio.h>
#include <string.h>

static const tr_type TOUCH = {2}, TOUCH_EVENT = {3};
static tr_world *world;
static tr_id sensor;
static char events[1024];
static bool collects;

static void note(const tr_touch *touch, char sign) {
    const tr_collider *visitor = tr_read(world, touch->visitor, COLLIDER);
    (void)snprintf(events + strlen(events), 3, "%c%c", sign, visitor ? (char)visitor->tag : '?');
}

static void enter(tr_world *w, const tr_touch *touch, void *user) {
    (void)user;
    note(touch, '+');
    if (collects) {
        tr_dispose(w, touch->sensor);
    }
}

static void leave(tr_world *w, const tr_touch *touch, void *user) {
    (void)w, (void)user;
    note(touch, '-');
}

static void set_up(void) {
    world = collision_world(0);
    draw_map(world, vec(0, 0), "#");
    tr_add_sensors(world, &(tr_sensor_desc){"Touch", SOLIDS, TOUCH, TOUCH_EVENT, enter, leave, .writes = {COLLIDER}});
    sensor = add_collider(world, (tr_collider){.radius = fix(1), .senses = 3});
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(sensor, .init = set_up, .fini = tear_down);

static const char *step(void) {
    events[0] = '\0';
    run_ticks(world, 1);
    return events;
}

static tr_collider *edit(tr_id node) {
    return tr_write(world, node, COLLIDER);
}

Test(sensor, reports_each_visit_once_and_departures_first) {
    const tr_id a = add_collider(world, (tr_collider){vec(1, 0), .tag = 'a'});
    const tr_id b = add_collider(world, (tr_collider){vec(2, 0), .tag = 'b'});
    cr_assert_str_eq(step(), "+a");
    cr_assert_str_eq(step(), "");
    const tr_touch *touch = tr_read(world, tr_find_child(world, sensor, TOUCH, a.bits), TOUCH);
    cr_assert(tr_same(touch->sensor, sensor) && tr_same(touch->visitor_parent, tr_scene(world)));
    edit(a)->at.x++;
    edit(b)->radius = fix(1);
    cr_assert_str_eq(step(), "-a+b");
    edit(sensor)->at.y = fix(9);
    cr_assert_str_eq(step(), "-b");
    cr_assert_eq(tr_count(world, TOUCH), 0);
}

Test(sensor, a_visitor_leaves_when_it_can_no_longer_be_sensed) {
    const tr_collider inside = {.tag = 'a'};
    const tr_collider hidden[] = {{.disabled = true, .tag = 'a'}, {.layers = 4, .tag = 'a'}, {.senses = 8, .tag = 'a'}};
    const tr_id a = add_collider(world, inside);
    for (size_t i = 0; i < COUNT_OF(hidden); i++) {
        cr_assert_str_eq(step(), "+a");
        *edit(a) = hidden[i];
        cr_assert_str_eq(step(), "-a");
        *edit(a) = inside;
    }
    cr_assert_str_eq(step(), "+a");
    edit(sensor)->disabled = true;
    cr_assert_str_eq(step(), "-a");
    edit(sensor)->disabled = false;
    cr_assert_str_eq(step(), "+a");
    tr_dispose(world, a);
    cr_assert_str_eq(step(), "-?");
}

Test(sensor, does_not_sense_its_own_entity) {
    const tr_id entity = add_collider(world, (tr_collider){.disabled = true});
    tr_add_child(world, entity, COLLIDER, &(tr_collider){vec(5, 0), .radius = fix(1), .senses = 1});
    tr_add_child(world, entity, COLLIDER, &(tr_collider){vec(5, 0), .tag = 'a'});
    add_collider(world, (tr_collider){vec(5, 0), .tag = 'b'});
    cr_assert_str_eq(step(), "+b");
}

Test(sensor, takes_any_number_of_visitors_in_order_of_id) {
    for (int i = 0; i < 200; i++) {
        add_collider(world, (tr_collider){vec(i / 200.0, 0), .tag = 'a'});
    }
    cr_assert_eq(strlen(step()), 400);
    uint64_t last = 0;
    for (tr_id node = tr_first_child(world, sensor, TOUCH); node.bits; node = tr_next_sibling(world, node)) {
        require(tr_key_of(world, node) > last, "the touches are out of order");
        last = tr_key_of(world, node);
    }
    cr_assert_str_eq(step(), "");
}

Test(sensor, one_that_is_disposed_reports_nothing_more) {
    add_collider(world, (tr_collider){.tag = 'a'});
    add_collider(world, (tr_collider){.tag = 'a'});
    collects = true;
    cr_assert_str_eq(step(), "+a");
    cr_assert_str_eq(step(), "");
    cr_assert_eq(tr_count(world, TOUCH), 0);
}

Test(sensor, refuses_a_second_call_and_an_index_without_colliders) {
    cr_assert_eq(tr_add_sensors(world, &(tr_sensor_desc){"Again", SOLIDS}).number, 0);
    require_error(tr_world_error(world), TR_ERR_INVALID, "already has sensors");
    cr_assert_eq(tr_add_sensors(world, &(tr_sensor_desc){"Other", {2}}).number, 0);
    require_error(tr_world_error(world), TR_ERR_INVALID, "tr_add_collision");
}
