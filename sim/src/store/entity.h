/* Joining rows into entities. A child's row belongs to the child itself and a component's row to its parent, so no two
 * entities share a row. */
#ifndef TR_STORE_ENTITY_H
#define TR_STORE_ENTITY_H

#include "world.h"

/* A node by its type and slot, which is how links name it. */
typedef struct tr_entity_slot {
    uint32_t type, slot;
} tr_entity_slot;

static inline tr_id tr_entity_id(const tr_arena *arena, uint32_t row) {
    return arena->metas.items[row].flags & TR_IS_COMPONENT ? arena->parents[row] : arena->ids[row];
}

static inline tr_entity_slot tr_entity_at(const tr_arena *arena, uint32_t row) {
    const tr_meta *meta = &arena->metas.items[row];
    return meta->flags & TR_IS_COMPONENT ? (tr_entity_slot){tr_id_type(arena->parents[row]), meta->parent_slot}
                                         : (tr_entity_slot){arena->type, meta->slot};
}

/* The entity's row in an arena, or TR_NONE: its own if it is a child of that type, else that of its component. A row
 * is an entity's first term only if this gives it back, since a child's own value hides a component of the same type.
 */
static inline uint32_t tr_entity_row(const tr_arena *arena, tr_entity_slot entity) {
    if (entity.type == arena->type) {
        const uint32_t own = arena->slot_rows.items[entity.slot];
        if (!(arena->metas.items[own].flags & TR_IS_COMPONENT)) {
            return own;
        }
    }
    return tr_link_get(tr_arena_link(arena, entity.type, TR_COMPONENT), entity.slot);
}

#endif
