#include "restore.h"

#include "as_of.h"
#include "sim/src/store/find.h"
#include "sim/src/store/foreign.h"
#include "sim/src/store/journal.h"

#include <treering/history.h>

bool tr_restore_add_target(tr_world *world, tr_restore_targets *all, tr_arena *arena, tr_id id, uint32_t source) {
    /* The older rows of a past are of ticks that nothing can recall any more. */
    const uint32_t row = arena->info->category == TR_PAST ? TR_NONE : tr_row_of(world, arena, id);
    if (row == TR_NONE) {
        return true;
    }
    if (!TR_RESERVE(&world->allocator, *all, all->count + 1) || !tr_journal_save_value(world, arena, row)) {
        return false;
    }
    all->items[all->count++] = (tr_restore_target){arena->type, row, source};
    tr_arena_mark_pending(arena, row);
    return true;
}

static bool add_changed(tr_world *world, tr_restore_targets *all, const tr_as_of *past) {
    tr_bitset changed = {0};
    bool ok = tr_as_of_index_records(past) && tr_as_of_index_values(past) &&
              tr_bitset_resize(&changed, &world->allocator, past->arena->capacity);
    for (const tr_delta *delta = past->oldest; ok && delta; delta = delta->newer) {
        tr_delta_mark_values(delta, &changed);
    }
    for (uint32_t row = tr_bitset_next(&changed, 0); ok && row < past->count; row = tr_bitset_next(&changed, row + 1)) {
        tr_record record;
        tr_as_of_record(past, row, &record);
        ok = tr_restore_add_target(world, all, past->arena, record.id, row);
    }
    tr_free(&world->allocator, changed.words);
    return ok;
}

tr_status tr_require_restorable(tr_world *world, const tr_typeset *types) {
    TR_EACH_TYPE(type, types) {
        if (!tr_may(world, type, TR_MAY_ALTER)) {
            return world->run.error.status;
        }
    }
    return TR_OK;
}

tr_status tr_restore(tr_world *world, tr_tick tick, const tr_type *types, size_t type_count) {
    tr_typeset chosen;
    if (tr_require_flushed(world, tick, "tr_restore") || tr_choose_types(world, types, type_count, &chosen) ||
        tr_require_restorable(world, &chosen)) {
        return world->run.error.status;
    }
    tr_restore_targets all = {0};
    bool ok = true;
    TR_EACH_TYPE(type, &chosen) {
        const tr_as_of past = tr_arena_as_of(world->store.arenas[type], tick);
        ok = ok && (!past.oldest || add_changed(world, &all, &past));
    }
    for (uint32_t i = 0; ok && i < all.count;) {
        const tr_as_of past = tr_arena_as_of(world->store.arenas[all.items[i].type], tick);
        for (; i < all.count && all.items[i].type == past.arena->type; i++) {
            tr_copy(tr_arena_value(past.arena, all.items[i].row), tr_as_of_value(&past, all.items[i].source),
                    past.arena->size);
        }
    }
    tr_free(&world->allocator, all.items);
    if (!ok) {
        return tr_out_of_memory(world);
    }
    tr_foreign_load_all(world, &chosen);
    return TR_OK;
}
