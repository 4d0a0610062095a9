#include "find.h"

extern inline bool tr_same(tr_id a, tr_id b);

uint32_t tr_implied_row(const tr_world *world, const tr_arena *arena, tr_id id) {
    for (uint32_t i = 0; i < arena->component_links.count; i++) {
        const tr_link *link = arena->component_links.items[i];
        const tr_id parent = {id.bits - tr_implied_offset(world, link->parent_type)};
        const uint32_t row = tr_link_get(link, tr_indexed_slot(world->store.arenas[link->parent_type], parent));
        if (row != TR_NONE && tr_same(arena->ids[row], id)) {
            return row;
        }
    }
    return TR_NONE;
}

uint32_t tr_keyed_row(const tr_arena *arena, tr_id parent, uint64_t key) {
    const uint64_t tag = tr_key_tag(parent, key);
    for (uint64_t probe = tag;;) {
        const uint32_t slot = tr_index_next(&arena->by_key, tag, &probe);
        if (slot == TR_NONE) {
            return TR_NONE;
        }
        const uint32_t row = arena->slot_rows.items[slot];
        if (tr_same(arena->parents[row], parent) && arena->places.items[row].key == key) {
            return row;
        }
    }
}

tr_node tr_proxy_of(const tr_world *world, tr_id node) {
    tr_arena *proxies = world->store.arenas[TR_PROXY_TYPE];
    const uint32_t row = tr_keyed_row(proxies, tr_scene_id(world), node.bits);
    return row == TR_NONE ? (tr_node){0} : (tr_node){proxies, row};
}

tr_id tr_public_id(const tr_world *world, tr_id id) {
    tr_arena *proxies = world->store.arenas[TR_PROXY_TYPE];
    const uint32_t row = tr_id_type(id) == TR_PROXY_TYPE ? tr_row_of(world, proxies, id) : TR_NONE;
    return row == TR_NONE ? id : (tr_id){proxies->places.items[row].key};
}

tr_node tr_find_local_parent(tr_world *world, tr_id parent) {
    const tr_node proxy = tr_proxy_of(world, parent);
    return proxy.arena ? proxy : tr_find(world, parent, TR_MAY_READ);
}

bool tr_alive(tr_world *world, tr_id node) {
    return tr_find(world, node, TR_MAY_READ).arena != NULL;
}

tr_type tr_type_of(tr_id node) {
    return (tr_type){(uint16_t)tr_id_type(node)};
}

uint32_t tr_location_of(tr_id node) {
    return tr_id_location(node);
}

tr_id tr_parent_of(tr_world *world, tr_id node) {
    const tr_node found = tr_find(world, node, TR_MAY_READ);
    return found.arena ? tr_public_id(world, found.arena->parents[found.row]) : (tr_id){0};
}

tr_role tr_role_of(tr_world *world, tr_id node) {
    const tr_node found = tr_find(world, node, TR_MAY_READ);
    return found.arena && tr_node_meta(found)->flags & TR_IS_COMPONENT ? TR_COMPONENT : TR_CHILD;
}

uint64_t tr_key_of(tr_world *world, tr_id node) {
    const tr_node found = tr_find(world, node, TR_MAY_READ);
    return found.arena ? tr_arena_key(found.arena, found.row) : 0;
}

tr_seat tr_owner_of(tr_world *world, tr_id node) {
    const tr_node found = tr_find(world, node, TR_MAY_READ);
    return found.arena ? tr_node_meta(found)->owner : 0;
}

uint32_t tr_count(tr_world *world, tr_type type) {
    if (!tr_may_use(world, type, TR_MAY_READ) || !tr_has_nodes(world, type)) {
        return 0;
    }
    return world->store.arenas[type.number]->count - world->store.arenas[type.number]->dead.count;
}
