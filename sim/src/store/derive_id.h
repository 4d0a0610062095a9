/* Deriving a new node's id from the reason for it: the tick, system, parent, type, key and cause. The result is part of
 * the file format. */
#ifndef TR_DERIVE_ID_H
#define TR_DERIVE_ID_H

#include "find.h"

/* How many components tr_is_newborn climbs to reach a child. A deeper component counts as added later, so that building
 * a deep chain takes linear time. */
enum { TR_MAX_NEWBORN_DEPTH = 8 };

static inline bool tr_was_just_attached(const tr_world *world, tr_node child) {
    const tr_place *place = &child.arena->places.items[child.row];
    return place->tick == world->history.now && place->rank == world->run.rank &&
           place->ordinal >= world->run.sequence->newborn_from;
}

/* Whether the node was created in the run that is in progress, and has not moved. */
static inline bool tr_is_newborn(const tr_world *world, tr_node node) {
    for (int depth = 0; depth < TR_MAX_NEWBORN_DEPTH; depth++) {
        const uint16_t flags = tr_node_meta(node)->flags;
        if (flags & TR_WAS_MOVED) {
            return false;
        }
        if (!(flags & TR_IS_COMPONENT)) {
            return tr_was_just_attached(world, node);
        }
        node = tr_parent_node(world, node);
    }
    return false;
}

/* These derive the id of a simulated node, and of an effect. Each returns null if memory runs out. */
tr_id tr_hashed_id(tr_world *world, const tr_node_desc *desc, tr_id parent, bool with_parent);
tr_id tr_effect_id(tr_world *world, const tr_node_desc *desc);

/* Local nodes are never rewound, so a counter serves. */
tr_id tr_local_id(const tr_world *world, tr_arena *arena);

/* Whether no node has the implied id of a component that the parent does not have yet. `link` is to the parent's type,
 * or NULL if there is none. */
static TR_INLINE bool tr_implied_id_is_free(const tr_world *world, tr_arena *arena, const tr_link *link, tr_id id) {
    /* Among parents of one type, only this one implies this id. */
    return (link && arena->component_links.count == 1 ? tr_indexed_slot(arena, id) : tr_row_of(world, arena, id)) ==
           TR_NONE;
}

/* Sets the id of the record for `desc`, and marks it if it is implied. False if memory runs out. */
static TR_INLINE bool tr_derive_id(tr_world *world, const tr_node_desc *desc, tr_node parent, tr_record *record) {
    tr_arena *arena = world->store.arenas[desc->type.number];
    if (record->meta.flags & TR_IS_UNSIMULATED) {
        record->id = tr_local_id(world, arena);
        return true;
    }
    const bool with_parent = !desc->cause.bits && !desc->stamp && tr_is_newborn(world, parent);
    if (with_parent && desc->role == TR_COMPONENT && !(tr_node_meta(parent)->flags & TR_IS_COMPONENT)) {
        record->id = tr_implied_id(world, arena->type, record->parent);
        if (tr_implied_id_is_free(world, arena, tr_arena_link(arena, parent.arena->type, TR_COMPONENT), record->id)) {
            record->meta.flags |= TR_IS_IMPLIED;
            return true;
        }
    }
    /* Copied, so that the caller's descriptor can stay in registers; member by member, since a wider load would stall.
     */
    const tr_node_desc copy = {desc->type, .role = desc->role, .key = desc->key, .cause = desc->cause,
                               .stamp = desc->stamp};
    record->id = tr_hashed_id(world, &copy, record->parent, with_parent);
    return record->id.bits != 0;
}

/* Call before a node leaves its parent. A component added in its place must not get the same id. */
static inline void tr_forget_newborn(tr_world *world, tr_node node) {
    if (tr_node_meta(node)->flags & TR_IS_COMPONENT && tr_is_newborn(world, node)) {
        world->run.sequence->newborn_from = world->run.sequence->ordinal;
    }
}

#endif
