/* From an id to its node. */
#ifndef TR_FIND_H
#define TR_FIND_H

#include "guard.h"

/* What a component created with its parent adds to the parent's hash to get its own. */
static inline uint64_t tr_implied_offset(const tr_world *world, uint32_t parent_type) {
    return ((parent_type + 1U) * TR_GOLDEN >> (64 - TR_HASH_BITS)) & world->store.hash_mask;
}

static inline tr_id tr_implied_id(const tr_world *world, uint32_t type, tr_id parent) {
    return tr_id_make(world->store.location, type, parent.bits + tr_implied_offset(world, tr_id_type(parent)));
}

/* The slot of a node that is in the id index, or TR_NONE. Only the id's hash counts. */
static inline uint32_t tr_indexed_slot(tr_arena *arena, tr_id id) {
    return tr_index_first(tr_arena_id_index(arena, id), id.bits);
}

/* The row of a node that is not in the id index, or TR_NONE. */
uint32_t tr_implied_row(const tr_world *world, const tr_arena *arena, tr_id id);

/* TR_NONE if the id is not alive. It must be of this scene and of the arena's type. */
static inline uint32_t tr_row_of(const tr_world *world, tr_arena *arena, tr_id id) {
    const uint32_t slot = tr_indexed_slot(arena, id);
    return slot != TR_NONE ? arena->slot_rows.items[slot] : tr_implied_row(world, arena, id);
}

/* The arena that an id would be in, or NULL if it is not of this world. */
static inline tr_arena *tr_arena_of(const tr_world *world, tr_id id) {
    return TR_LIKELY(tr_id_location(id) == world->store.location) ? world->store.arenas[tr_id_type(id)] : NULL;
}

/* Finds a node whatever the running code has declared. The arena is NULL if it is not alive. */
static inline tr_node tr_find_unchecked(const tr_world *world, tr_id id) {
    tr_arena *arena = tr_arena_of(world, id);
    const uint32_t row = arena ? tr_row_of(world, arena, id) : TR_NONE;
    return row == TR_NONE ? (tr_node){0} : (tr_node){arena, row};
}

/* Checks the declaration and finds the node. If either fails, the arena is NULL and world->run.error says why. */
static TR_INLINE tr_node tr_find(tr_world *world, tr_id id, tr_access access) {
    tr_arena *arena = id.bits ? tr_arena_of(world, id) : NULL;
    if (arena && !tr_may_at(world, arena->type, access, id)) {
        return (tr_node){0};
    }
    const uint32_t row = arena ? tr_row_of(world, arena, id) : TR_NONE;
    if (row == TR_NONE) {
        tr_miss(world, TR_ERR_GONE, id, 0);
        return (tr_node){0};
    }
    return (tr_node){arena, row};
}

/* The node must not be the scene. */
static inline tr_node tr_parent_node(const tr_world *world, tr_node node) {
    tr_arena *arena = world->store.arenas[tr_id_type(node.arena->parents[node.row])];
    return (tr_node){arena, arena->slot_rows.items[tr_node_meta(node)->parent_slot]};
}

/* The row of the parent's child with that key, or TR_NONE. */
uint32_t tr_keyed_row(const tr_arena *arena, tr_id parent, uint64_t key);

/* Finds the proxy on which a simulated node's local nodes hang; see local.h. The arena is NULL if there is none. */
tr_node tr_proxy_of(const tr_world *world, tr_id node);
/* An id as users know it: for a proxy, that of its node. */
tr_id tr_public_id(const tr_world *world, tr_id id);

/* tr_find for the parent of a local node. For a simulated node that has a proxy, it returns the proxy. */
tr_node tr_find_local_parent(tr_world *world, tr_id parent);

static inline tr_node tr_find_parent(tr_world *world, const tr_arena *arena, tr_id parent) {
    return tr_is_local(arena) ? tr_find_local_parent(world, parent) : tr_find(world, parent, TR_MAY_READ);
}

#endif
