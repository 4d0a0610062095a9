/* Looking down from a node: its components and children. */
#include "call.h"
#include "find.h"
#include "subtree.h"

static tr_node find_parent(tr_world *world, tr_id parent, tr_type type) {
    const bool allowed = tr_may_use_at(world, type, TR_MAY_READ, parent) && tr_has_nodes(world, type);
    return allowed ? tr_find_parent(world, world->store.arenas[type.number], parent) : (tr_node){0};
}

static tr_id id_or_absent(tr_world *world, tr_id parent, const tr_arena *arena, uint32_t row) {
    if (row == TR_NONE) {
        tr_miss(world, TR_ERR_ABSENT, parent, arena->type);
        return (tr_id){0};
    }
    return arena->ids[row];
}

static tr_id first_in_role(tr_world *world, tr_id parent, tr_type type, tr_role role) {
    const tr_node parent_node = find_parent(world, parent, type);
    if (!parent_node.arena) {
        return (tr_id){0};
    }
    const tr_arena *arena = world->store.arenas[type.number];
    const uint32_t first =
        tr_link_get(tr_arena_link(arena, parent_node.arena->type, role), tr_node_meta(parent_node)->slot);
    return id_or_absent(world, parent, arena,
                        role == TR_CHILD && first != TR_NONE ? arena->slot_rows.items[first] : first);
}

tr_id tr_component(tr_world *world, tr_id parent, tr_type type) {
    return first_in_role(world, parent, type, TR_COMPONENT);
}

tr_id tr_first_child(tr_world *world, tr_id parent, tr_type type) {
    return first_in_role(world, parent, type, TR_CHILD);
}

tr_id tr_find_child(tr_world *world, tr_id parent, tr_type type, uint64_t key) {
    const tr_node parent_node = find_parent(world, parent, type);
    if (!parent_node.arena) {
        return (tr_id){0};
    }
    const tr_arena *arena = world->store.arenas[type.number];
    return id_or_absent(world, parent, arena, tr_keyed_row(arena, parent_node.arena->ids[parent_node.row], key));
}

static uint32_t next_sibling_row(tr_node child) {
    const tr_arena *arena = child.arena;
    const tr_meta *meta = tr_node_meta(child);
    const uint32_t next = arena->siblings.items[meta->slot].next;
    const uint32_t first = tr_link_get(tr_arena_link_of(arena, arena->parents[child.row], meta), meta->parent_slot);
    return next == first ? TR_NONE : arena->slot_rows.items[next];
}

tr_id tr_next_sibling(tr_world *world, tr_id child) {
    const tr_node node = tr_find(world, child, TR_MAY_READ);
    /* The answer depends on the type's other rows too. */
    if (!node.arena || !tr_may(world, node.arena->type, TR_MAY_READ)) {
        return (tr_id){0};
    }
    const bool is_child = node.arena->type != TR_SCENE_TYPE && !(tr_node_meta(node)->flags & TR_IS_COMPONENT);
    return id_or_absent(world, child, node.arena, is_child ? next_sibling_row(node) : TR_NONE);
}

/* Stores the first node of each type that hangs on the parent in that role, and returns how many there are. */
static uint32_t add_list_heads(tr_world *world, tr_node parent_node, tr_role role, tr_node *heads) {
    uint32_t count = 0;
    for (uint32_t i = 0; parent_node.arena && i < parent_node.arena->child_links.count; i++) {
        const tr_link *link = parent_node.arena->child_links.items[i];
        const uint32_t first =
            link->role == role ? tr_first_attached(world, link, tr_node_meta(parent_node)->slot) : TR_NONE;
        if (first != TR_NONE && tr_may_at(world, link->type, TR_MAY_READ, parent_node.arena->ids[parent_node.row])) {
            tr_arena *arena = world->store.arenas[link->type];
            heads[count++] = (tr_node){arena, role == TR_CHILD ? arena->slot_rows.items[first] : first};
        }
    }
    return count;
}

static uint32_t find_list_heads(tr_world *world, tr_id parent, tr_role role, tr_node *heads) {
    if (world->run.call) {
        tr_call_note_read(world->run.call, TR_READ_OF_TREE, TR_SCENE_TYPE, 0);
    }
    const uint32_t count = add_list_heads(world, tr_find(world, parent, TR_MAY_READ), role, heads);
    const bool sees_locals = world->run.access[TR_PROXY_TYPE];
    return count + (sees_locals ? add_list_heads(world, tr_proxy_of(world, parent), role, heads + count) : 0);
}

size_t tr_components(tr_world *world, tr_id parent, tr_id *ids, size_t capacity) {
    tr_node components[TR_MAX_TYPES];
    const uint32_t count = find_list_heads(world, parent, TR_COMPONENT, components);
    for (uint32_t i = 0; i < count && i < capacity; i++) {
        ids[i] = components[i].arena->ids[components[i].row];
    }
    return count;
}

static const tr_place *place_of(tr_node node) {
    return &node.arena->places.items[node.row];
}

/* Each type keeps its own list of a parent's children, so the whole list is a merge. */
size_t tr_children(tr_world *world, tr_id parent, tr_id *ids, size_t capacity) {
    tr_node heads[TR_MAX_TYPES];
    uint32_t lists = find_list_heads(world, parent, TR_CHILD, heads);
    size_t count = 0;
    for (; lists > 0; count++) {
        tr_node *earliest = &heads[0];
        if (count < capacity) {
            for (uint32_t i = 1; i < lists; i++) {
                earliest = tr_place_compare(place_of(heads[i]), place_of(*earliest)) < 0 ? &heads[i] : earliest;
            }
            ids[count] = earliest->arena->ids[earliest->row];
        }
        earliest->row = next_sibling_row(*earliest);
        if (earliest->row == TR_NONE) {
            *earliest = heads[--lists];
        }
    }
    return count;
}
