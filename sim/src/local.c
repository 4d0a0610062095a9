#include "local.h"

#include "create.h"
#include "hook.h"
#include "subtree.h"

bool tr_anchors_create(tr_world *world) {
    tr_type_info *info = world->types[TR_ANCHOR_TYPE] = tr_alloc(&world->allocator, 1, sizeof *info);
    if (!info) {
        return false;
    }
    *info = (tr_type_info){.name = "anchor",
                           .category = TR_LOCAL,
                           .birth_flags = TR_WAS_MOVED | TR_IS_ASIDE,
                           .forgetful = true,
                           .hidden = true,
                           .alerted = true};
    world->idle_access[TR_ANCHOR_TYPE] = world->view_access[TR_ANCHOR_TYPE] = TR_MAY_READ | TR_MAY_WRITE;
    world->arenas[TR_ANCHOR_TYPE] = tr_arena_create(&world->allocator, info, TR_ANCHOR_TYPE);
    return world->arenas[TR_ANCHOR_TYPE] != NULL;
}

/* Not by disposing them, which needs memory. Each node is marked, so that a hook which disposes another does not run
 * that one's twice. */
void tr_locals_destroy(tr_world *world) {
    tr_world_hold(world, TR_HOLD_REPORT);
    TR_EACH_TYPE(type, &world->named) {
        const tr_type_info *info = world->types[type];
        tr_arena *arena = world->arenas[type];
        for (uint32_t row = 0; info->category == TR_LOCAL && info->destroy && row < arena->count; row++) {
            if (!(arena->metas.items[row].flags & TR_DESTROY_RAN)) {
                arena->metas.items[row].flags |= TR_DESTROY_RAN;
                const tr_caller_frame outer = tr_hook_enter(world, info, arena->ids[row]);
                info->destroy(world, world->cause, tr_arena_value(arena, row), info->user);
                tr_hook_leave(world, outer);
            }
        }
    }
    tr_settle(world);
}

tr_node tr_anchor_of(const tr_world *world, tr_id node) {
    tr_arena *anchors = world->arenas[TR_ANCHOR_TYPE];
    const uint32_t row = tr_keyed_row(anchors, tr_scene(world), node.bits);
    return row == TR_NONE ? (tr_node){0} : (tr_node){anchors, row};
}

tr_id tr_public_id(const tr_world *world, tr_id id) {
    tr_arena *anchors = world->arenas[TR_ANCHOR_TYPE];
    const uint32_t row = tr_id_type(id) == TR_ANCHOR_TYPE ? tr_row_of(world, anchors, id) : TR_NONE;
    return row == TR_NONE ? id : (tr_id){anchors->places.items[row].key};
}

tr_node tr_find_local_holder(tr_world *world, tr_id parent) {
    const tr_node anchor = tr_anchor_of(world, parent);
    return anchor.arena ? anchor : tr_find(world, parent, TR_MAY_READ);
}

tr_node tr_find_local_place(tr_world *world, tr_id parent) {
    const tr_node found = tr_find(world, parent, TR_MAY_READ);
    if (!found.arena || tr_is_local(found.arena)) {
        return found;
    }
    if (!tr_anchor_of(world, parent).arena) {
        const tr_node_desc desc = {.type = {TR_ANCHOR_TYPE}, .key = parent.bits};
        tr_create_under(world, &desc, (tr_node){world->arenas[TR_SCENE_TYPE], 0});
    }
    const tr_node anchor = tr_anchor_of(world, parent);
    if (anchor.arena) {
        /* What is attached inherits this, and the node may have changed hands since it got its anchor. */
        tr_node_meta(anchor)->owner = tr_node_meta(found)->owner;
    }
    return anchor;
}

tr_status tr_park(tr_world *world, tr_node root, bool parked) {
    const uint32_t base = world->walk.count;
    const tr_status status = tr_push_saved_subtree(world, root);
    while (world->walk.count > base) {
        const tr_node node = world->walk.items[--world->walk.count];
        tr_meta *meta = tr_node_meta(node);
        meta->flags = (uint16_t)(parked ? meta->flags | TR_IS_PARKED : meta->flags & ~TR_IS_PARKED);
        node.arena->shape++;
    }
    return status;
}

bool tr_is_parked(tr_world *world, tr_id node) {
    const tr_node found = tr_find(world, node, TR_MAY_READ);
    return found.arena && tr_node_meta(found)->flags & TR_IS_PARKED;
}
