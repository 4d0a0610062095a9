/* Attaching a node to a parent and detaching it: the part that creating, moving and disposing share. */
#ifndef TR_ATTACH_H
#define TR_ATTACH_H

#include "find.h"
#include "journal.h"

TR_COLD tr_status tr_refuse_parent(tr_world *world, const tr_arena *arena, tr_node parent);
TR_COLD tr_status tr_refuse_attachment(tr_world *world, const tr_arena *arena, tr_node parent, tr_role role,
                                       uint64_t key);

/* Checks that a node of the arena's type can hang there, and fills in where. `row` is the node's, if it exists. */
static TR_INLINE tr_status tr_attach_check(tr_world *world, const tr_arena *arena, uint32_t row, tr_node parent,
                                           tr_role role, uint64_t key, tr_record *record) {
    const tr_meta *parent_meta = tr_node_meta(parent);
    record->parent = parent.arena->ids[parent.row];
    record->meta.parent_slot = parent_meta->slot;
    if (parent_meta->flags & arena->info->forbidden_parent_flags) {
        return tr_refuse_parent(world, arena, parent);
    }
    uint32_t duplicate = TR_NONE;
    if (role == TR_COMPONENT) {
        duplicate = tr_link_get(tr_arena_link(arena, parent.arena->type, role), parent_meta->slot);
        record->meta.flags |= TR_IS_COMPONENT;
        record->place = (tr_place){0};
    } else {
        duplicate = key ? tr_keyed_row(arena, record->parent, key) : TR_NONE;
        record->place = record->meta.flags & TR_IS_UNSIMULATED
                            ? (tr_place){key, UINT64_MAX, (uint32_t)(world->store.local_attachments >> 32),
                                         (uint32_t)world->store.local_attachments}
                            : (tr_place){key, world->history.now, world->run.rank, world->run.sequence->ordinal};
    }
    const bool valid = role == TR_CHILD || (role == TR_COMPONENT && key == 0);
    if (!valid || (duplicate != TR_NONE && duplicate != row) || world->run.sequence->ordinal == UINT32_MAX) {
        return tr_refuse_attachment(world, arena, parent, role, key);
    }
    return TR_OK;
}

/* Makes the room that tr_detach and tr_attach need. False if memory runs out. */
static TR_INLINE bool tr_attach_reserve(tr_world *world, tr_arena *arena, tr_arena *parent, const tr_record *record) {
    const tr_role role = record->meta.flags & TR_IS_COMPONENT ? TR_COMPONENT : TR_CHILD;
    tr_link *link = tr_arena_link(arena, parent->type, role);
    link = TR_LIKELY(link) ? link : tr_arena_add_link(arena, parent, role);
    return link && tr_journal_open(world, arena) && tr_arena_reserve_indexes(arena, link, record) &&
           (!arena->has_children || tr_delta_reserve_splices(arena, 2));
}

static TR_INLINE void tr_attach(tr_world *world, tr_arena *arena, const tr_record *record) {
    tr_arena_put(arena, record);
    if (!(record->meta.flags & TR_IS_COMPONENT)) {
        tr_link *link = tr_arena_link_of(arena, record->parent, &record->meta);
        tr_delta_add_splice(
            arena, tr_siblings_append(arena->siblings.items, link, record->meta.parent_slot, record->meta.slot));
    }
    arena->shape++;
    if (record->meta.flags & TR_IS_UNSIMULATED) {
        world->store.local_attachments++;
    } else {
        world->run.sequence->ordinal++;
    }
}

static TR_INLINE void tr_detach(tr_node node) {
    tr_arena *arena = node.arena;
    const tr_meta *meta = tr_node_meta(node);
    tr_arena_unindex(arena, node.row);
    if (!(meta->flags & TR_IS_COMPONENT)) {
        tr_link *link = tr_arena_link_of(arena, arena->parents[node.row], meta);
        tr_delta_add_splice(arena, tr_siblings_remove(arena->siblings.items, link, meta->parent_slot, meta->slot));
    }
    arena->shape++;
}

#endif
