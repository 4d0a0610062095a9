#include "derive_id.h"

#include "sim/src/base/hash.h"

enum { BY_TICK, BY_STAMP, WITH_PARENT };

static uint64_t hash_reason(const tr_world *world, const tr_node_desc *desc, tr_id parent, bool with_parent) {
    const tr_id cause = desc->cause.bits ? desc->cause : world->run.cause;
    uint64_t when = desc->stamp ? desc->stamp : world->history.now;
    uint64_t how = desc->stamp ? BY_STAMP : BY_TICK;
    if (with_parent) {
        /* The parent's id already depends on this tick, or on the stamp that replaces it. */
        when = 0;
        how = WITH_PARENT;
    }
    uint64_t words[] = {when,        world->run.name_hash,
                        parent.bits, how << 32 | (uint64_t)desc->role << 16 | desc->type.number,
                        desc->key,   cause.bits ? cause.bits : parent.bits};
    return tr_hash_words(words, TR_COUNT_OF(words));
}

/* False if memory runs out. */
static bool hash_birth(tr_world *world, const tr_node_desc *desc, tr_id parent, bool with_parent, uint64_t *hash) {
    const uint64_t reason = hash_reason(world, desc, parent, with_parent);
    /* Edits are never re-run, so a plain count serves, and a rewind or a snapshot can restore it. */
    uint64_t ordinal = desc->stamp ? 0 : world->run.sequence->ordinal;
    if (world->run.system) {
        uint32_t *births = tr_map_put(&world->run.births, &world->allocator, reason);
        if (!births) {
            return false;
        }
        ordinal = (*births)++;
        tr_arena *arena = world->store.arenas[desc->type.number]; /* an effect has none */
        if (ordinal > 0 && arena) {
            /* A second node for the same reason suggests that more will follow, and the next id is known already. */
            tr_arena_prefetch_id(arena, (tr_id){tr_mix(reason + (ordinal + 1) * TR_GOLDEN)});
        }
    }
    *hash = tr_mix(reason + ordinal * TR_GOLDEN);
    return true;
}

static tr_id first_free_id(const tr_world *world, tr_arena *arena, uint64_t hash) {
    tr_id id;
    do {
        id = tr_id_make(world->store.location, arena->type, hash++);
    } while (tr_row_of(world, arena, id) != TR_NONE);
    return id;
}

/* A stamp that is repeated gives the same hash each time, so the search goes on from where the last one ended. */
TR_COLD static tr_id id_after_clash(const tr_world *world, tr_arena *arena, uint64_t hash) {
    uint32_t *taken = tr_map_put(&arena->taken_runs, arena->allocator, hash);
    if (!taken) {
        return (tr_id){0};
    }
    const tr_id id = first_free_id(world, arena, hash + *taken);
    *taken = (uint32_t)(id.bits - hash);
    return id;
}

tr_id tr_hashed_id(tr_world *world, const tr_node_desc *desc, tr_id parent, bool with_parent) {
    uint64_t hash;
    if (!hash_birth(world, desc, parent, with_parent, &hash)) {
        return (tr_id){0};
    }
    hash &= world->store.hash_mask;
    tr_arena *arena = world->store.arenas[desc->type.number];
    const tr_id id = tr_id_make(world->store.location, arena->type, hash);
    return TR_LIKELY(tr_row_of(world, arena, id) == TR_NONE) ? id : id_after_clash(world, arena, hash);
}

tr_id tr_effect_id(tr_world *world, const tr_node_desc *desc) {
    uint64_t hash;
    return hash_birth(world, desc, tr_scene_id(world), false, &hash)
               ? tr_id_make(world->store.location, desc->type.number, hash)
               : (tr_id){0};
}

tr_id tr_local_id(const tr_world *world, tr_arena *arena) {
    return first_free_id(world, arena, tr_mix(world->store.local_attachments + TR_GOLDEN));
}
