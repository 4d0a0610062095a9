#include "birth.h"

#include "hash.h"

/* How many components up the search for the child that was born with them goes. Further down, a component is
 * treated as added later, which keeps a deep chain linear. */
enum { MAX_NEWBORN_DEPTH = 8 };

enum { BY_TICK, BY_STAMP, WITH_PARENT };

bool tr_is_newborn(const tr_world *world, tr_node node) {
    for (int depth = 0; depth < MAX_NEWBORN_DEPTH; depth++) {
        const uint16_t flags = tr_node_meta(node)->flags;
        if (flags & TR_WAS_MOVED) {
            return false;
        }
        if (!(flags & TR_IS_COMPONENT)) {
            const tr_place *place = &node.arena->places.items[node.row];
            return place->tick == world->now && place->rank == world->rank &&
                   place->ordinal >= world->sequence->newborn_from;
        }
        node = tr_parent_node(world, node);
    }
    return false;
}

static uint64_t hash_reason(const tr_world *world, const tr_node_desc *desc, tr_id parent, bool with_parent) {
    const tr_id cause = desc->cause.bits ? desc->cause : world->cause;
    uint64_t when = desc->stamp ? desc->stamp : world->now;
    uint64_t how = desc->stamp ? BY_STAMP : BY_TICK;
    if (with_parent) {
        /* The parent's id already names this moment, or the stamp that stands for it. */
        when = 0;
        how = WITH_PARENT;
    }
    uint64_t words[] = {when,        world->system ? world->system->name_hash : 0,
                        parent.bits, how << 32 | (uint64_t)desc->role << 16 | desc->type.number,
                        desc->key,   cause.bits ? cause.bits : parent.bits};
    return tr_hash_words(words, TR_COUNT_OF(words));
}

bool tr_derive_id(tr_world *world, const tr_node_desc *desc, tr_node parent, tr_record *record) {
    tr_arena *arena = world->arenas[desc->type.number];
    const bool with_parent = !desc->cause.bits && !desc->stamp && tr_is_newborn(world, parent);
    if (with_parent && desc->role == TR_COMPONENT && !(tr_node_meta(parent)->flags & TR_IS_COMPONENT)) {
        record->id = tr_implied_id(world, arena->type, record->parent);
        if (tr_row_of(world, arena, record->id) == TR_NONE) {
            record->meta.flags |= TR_IS_IMPLIED;
            return true;
        }
    }
    const uint64_t reason = hash_reason(world, desc, record->parent, with_parent);
    /* Edits are never re-run, so a plain count serves, and a rewind or a snapshot can restore it. */
    uint64_t ordinal = desc->stamp ? 0 : world->sequence->ordinal;
    if (world->system) {
        uint32_t *births = tr_map_put(&world->births, &world->allocator, reason);
        if (!births) {
            return false;
        }
        ordinal = (*births)++;
    }
    uint64_t hash = tr_mix(reason + ordinal * TR_GOLDEN) & world->hash_mask;
    do {
        record->id = tr_id_make(world->location, arena->type, hash++);
    } while (tr_row_of(world, arena, record->id) != TR_NONE);
    return true;
}
