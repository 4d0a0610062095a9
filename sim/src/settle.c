#include "settle.h"

#include "guard.h"
#include "journal.h"
#include "match.h"

/* Holes are filled in the order their nodes died, each with the last living row. Row order is part of the state,
 * so this rule is too. */
static void remove_dead_rows(tr_arena *arena) {
    const uint32_t count = arena->count - arena->dead.count;
    uint32_t last = arena->count;
    for (uint32_t i = 0; i < arena->dead.count; i++) {
        const uint32_t hole = arena->dead.items[i];
        tr_arena_free_slot(arena, hole);
        if (hole >= count) {
            continue;
        }
        do {
            last--;
        } while (arena->metas.items[last].flags & TR_IS_DEAD);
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

void tr_settle_arenas(tr_world *world) {
    for (tr_arena *arena = world->unsettled; arena; arena = arena->next_unsettled) {
        if (arena->block->older) {
            tr_arena_merge(arena);
        }
        remove_dead_rows(arena);
        arena->doomed = 0;
        arena->unsettled = false;
    }
    world->unsettled = NULL;
    tr_match_free_retired(world);
}

tr_status tr_edit_begin_hooked(tr_world *world, tr_edit *edit, const tr_arena *hooked) {
    /* Once the limit is hit, no hook starts: one that makes two nodes would otherwise run 2^64 times. */
    if (world->busy >= TR_MAX_HOOK_DEPTH + (world->system ? 1U : 0U) || world->fault.status == TR_ERR_RECURSION) {
        const tr_status status = tr_refuse(world, TR_ERR_RECURSION, "hooks nest more than %d deep, at one of %s",
                                           TR_MAX_HOOK_DEPTH, hooked->info->name);
        world->fault = world->fault.status == status ? world->fault : world->error;
        return status;
    }
    if (!world->busy) {
        tr_journal_seal(world);
        *edit = (tr_edit){true, *world->sequence};
    }
    return TR_OK;
}

tr_status tr_edit_end_undoable(tr_world *world, const tr_edit *edit) {
    const tr_status status = world->fault.status;
    if (status) {
        tr_journal_abort(world);
        *world->sequence = edit->sequence;
        tr_take_fault(world);
        tr_raise(world);
    }
    return status;
}
