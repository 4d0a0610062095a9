#include "sandbox.h"

tr_world *sandbox_create(const tr_world_desc *desc) {
    tr_world *world = make_world(desc ? desc : &(tr_world_desc){.history = 8});
    register_number(world, &(tr_type_desc){.name = "Unit", .handle = UNIT});
    register_number(world, &(tr_type_desc){.name = "Head", .handle = HEAD});
    register_number(world, &(tr_type_desc){.name = "Hat", .handle = HAT});
    return world;
}

static tr_id created(tr_world *world, tr_id node) {
    require(node.bits, "%s", tr_world_error(world)->message);
    return node;
}

tr_id must_create(tr_world *world, const tr_node_desc *desc) {
    return created(world, tr_create(world, desc));
}

tr_id must_add_child(tr_world *world, tr_id parent, tr_type type, int32_t n) {
    return created(world, tr_add_child(world, parent, type, &(Number){n}));
}

tr_id must_add_component(tr_world *world, tr_id parent, tr_type type, int32_t n) {
    return created(world, tr_add_component(world, parent, type, &(Number){n}));
}

tr_id must_add_unit(tr_world *world, int32_t n) {
    return must_add_child(world, tr_scene(world), UNIT, n);
}

void must_add_system(tr_world *world, const tr_system_desc *desc) {
    require(tr_add_system(world, desc).number, "%s", tr_world_error(world)->message);
}

tr_snapshot *must_snapshot(tr_world *world) {
    tr_snapshot *snapshot = tr_snapshot_take(world, tr_now(world), NULL, 0);
    require(snapshot, "%s", tr_world_error(world)->message);
    return snapshot;
}
