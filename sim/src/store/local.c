#include "local.h"

#include "hook.h"
#include "subtree.h"

bool tr_proxies_create(tr_world *world) {
    tr_type_info *info = world->registry.types[TR_PROXY_TYPE] = tr_alloc(&world->allocator, 1, sizeof *info);
    if (!info) {
        return false;
    }
    *info = (tr_type_info){.name = "proxy",
                           .category = TR_LOCAL,
                           .birth_flags = TR_WAS_MOVED | TR_IS_UNSIMULATED,
                           .has_no_history = true,
                           .hidden = true,
                           .tracks_pending = true};
    world->registry.idle_access[TR_PROXY_TYPE] = world->registry.view_access[TR_PROXY_TYPE] =
        TR_MAY_READ | TR_MAY_WRITE;
    world->store.arenas[TR_PROXY_TYPE] = tr_arena_create(&world->allocator, info, TR_PROXY_TYPE);
    return world->store.arenas[TR_PROXY_TYPE] != NULL;
}

/* The nodes are not disposed, because that needs memory. Each is marked, so that its hook does not run twice if another
 * hook disposes of it. */
void tr_locals_destroy(tr_world *world) {
    tr_set_controller(world, TR_BY_CALLBACK);
    TR_EACH_TYPE(type, &world->registry.registered) {
        const tr_type_info *info = world->registry.types[type];
        tr_arena *arena = world->store.arenas[type];
        for (uint32_t row = 0; info->category == TR_LOCAL && info->destroy && row < arena->count; row++) {
            if (!(arena->metas.items[row].flags & TR_DESTROY_RAN)) {
                arena->metas.items[row].flags |= TR_DESTROY_RAN;
                const tr_caller_frame outer = tr_hook_enter(world, info, arena->ids[row]);
                info->destroy(world, world->run.cause, tr_arena_value(arena, row), info->user);
                tr_hook_leave(world, outer);
            }
        }
    }
    tr_compact(world);
}

tr_status tr_park(tr_world *world, tr_node root, bool parked) {
    const uint32_t base = world->store.walk.count;
    const tr_status status = tr_push_saved_subtree(world, root);
    while (world->store.walk.count > base) {
        const tr_node node = world->store.walk.items[--world->store.walk.count];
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
