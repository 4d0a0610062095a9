#include "button.h"

enum { SEATS = 2 };

static void wear(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)user;
    ((Number *)value)->n++;
}

tr_world *button_world(uint32_t location, heap *memory) {
    tr_world *world =
        sandbox_create(&(tr_world_desc){.history = BUTTON_WINDOW,
                                        .location = location,
                                        .seats = SEATS,
                                        .input = {TR_STRUCT(Number), .fields = {TR_FIELD(Number, n)}},
                                        .allocator = memory ? heap_allocator(memory) : (tr_allocator){0}});
    must_add_system(world, &(tr_system_desc){.name = "wear", .type = HAT, .update = wear, .writes = {HAT}});
    must_add_child(world, tr_scene(world), HAT, 0);
    return world;
}

int32_t button(tr_world *world) {
    return number_in(tr_input(world, 1));
}

tr_status step_with_button(tr_world *world, int32_t value) {
    return tr_step(world, (Number[SEATS]){{value}});
}

void press(tr_world *world, int32_t value) {
    require_ok(world, step_with_button(world, value));
}

tr_status try_correct_press(tr_world *world, tr_tick from, tr_tick at, int32_t value) {
    Number inputs[BUTTON_WINDOW][SEATS] = {0};
    require(at > from && at - from <= BUTTON_WINDOW, "the press is not among the ticks that are re-run");
    inputs[at - from - 1][0].n = value;
    return tr_roll_back(world, &(tr_rollback_desc){.tick = from, .inputs = inputs});
}

void correct_press(tr_world *world, tr_tick from, tr_tick at, int32_t value) {
    require_ok(world, try_correct_press(world, from, at, value));
}

void register_as(tr_world *world, tr_type handle, const char *name, tr_category category) {
    register_number(world, &(tr_type_desc){.name = name, .handle = handle, .category = category});
}

int32_t number_in(const void *value) {
    require(value, "there is no value");
    return ((const Number *)value)->n;
}

void copy_world(tr_world *to, tr_world *from) {
    tr_snapshot *snapshot = must_snapshot(from);
    require_ok(to, tr_snapshot_load(to, snapshot, NULL, 0));
    tr_snapshot_destroy(snapshot);
}
