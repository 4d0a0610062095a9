#include "compact.h"

#include "query_cache.h"

/* Holes are filled in the order their nodes died, each with the last living row. Row order is part of the state,
 * so this rule is too. */
static void remove_dead_rows(tr_arena *arena) {
    const uint32_t count = arena->count - arena->dead.count;
    uint32_t last = arena->count;
    const uint32_t *dead = arena->dead.items;
    for (uint32_t i = 0, end = arena->dead.count; i < end; i++) {
        const uint32_t hole = dead[i];
        tr_arena_free_slot(arena, hole);
        if (hole >= count) {
            continue;
        }
        do {
            last--;
        } while (arena->metas.items[last].flags & TR_IS_DISPOSED);
        tr_record record;
        tr_delta_add_row(arena, last);
        tr_arena_load(arena, last, &record);
        record.row = hole;
        tr_arena_store(arena, &record);
        tr_copy(arena->values + (size_t)hole * arena->size, arena->values + (size_t)last * arena->size, arena->size);
    }
    arena->count = count;
    arena->shape += arena->dead.count;
    arena->dead.count = 0;
}

void tr_compact_arenas(tr_world *world) {
    for (tr_arena *arena = world->store.uncompacted; arena; arena = arena->next_uncompacted) {
        if (arena->block->older) {
            tr_arena_merge(arena);
        }
        remove_dead_rows(arena);
        arena->removing = 0;
        arena->uncompacted = false;
    }
    world->store.uncompacted = NULL;
    tr_selection_free_retired(world);
}
