/* Both kinds first save every row that they will write, which can fail, and then write, which cannot. */
#include "restore.h"

#include "as_of.h"
#include "sim/src/find.h"
#include "sim/src/foreign.h"
#include "sim/src/journal.h"

#include <treering/history.h>

/* A node whose value goes back: its type, its row now, and its row in the source. */
typedef struct target {
    uint32_t type, row, source;
} target;

typedef TR_LIST(target) targets;

static bool add_target(tr_world *world, targets *all, tr_arena *arena, tr_id id, uint32_t source) {
    /* The older rows of a past are of ticks that nothing can recall any more. */
    const uint32_t row = arena->info->category == TR_PAST ? TR_NONE : tr_row_of(world, arena, id);
    if (row == TR_NONE) {
        return true;
    }
    if (!TR_RESERVE(&world->allocator, *all, all->count + 1) || !tr_journal_save_value(world, arena, row)) {
        return false;
    }
    all->items[all->count++] = (target){arena->type, row, source};
    tr_arena_alert(arena, row);
    return true;
}

static bool add_changed(tr_world *world, targets *all, const tr_as_of *past) {
    tr_bitset changed = {0};
    bool ok = tr_as_of_index_records(past) && tr_as_of_index_values(past) &&
              tr_bitset_resize(&changed, &world->allocator, past->arena->capacity);
    for (const tr_delta *delta = past->oldest; ok && delta; delta = delta->newer) {
        tr_delta_mark_values(delta, &changed);
    }
    for (uint32_t row = tr_bitset_next(&changed, 0); ok && row < past->count; row = tr_bitset_next(&changed, row + 1)) {
        tr_record record;
        tr_as_of_record(past, row, &record);
        ok = add_target(world, all, past->arena, record.id, row);
    }
    tr_free(&world->allocator, changed.words);
    return ok;
}

static tr_status require_writable(tr_world *world, const tr_typeset *types) {
    TR_EACH_TYPE(type, types) {
        if (!tr_may(world, type, TR_MAY_ALTER)) {
            return world->error.status;
        }
    }
    return TR_OK;
}

/* If one state refuses, all go back to their rows. */
static tr_status load_foreign_tables(tr_world *world, const tr_snapshot *snapshot, const tr_typeset *types) {
    TR_EACH_TYPE(type, types) {
        const tr_table *table = snapshot->tables[type];
        if (table->category == TR_FOREIGN &&
            !tr_foreign_load_rows(&world->types[type]->foreign, table->values, table->count)) {
            tr_foreign_load_all(world, types);
            return tr_refuse(world, TR_ERR_MISMATCH, "%s refuses the snapshot's bytes", table->name);
        }
    }
    return TR_OK;
}

tr_status tr_restore(tr_world *world, tr_tick tick, const tr_type *types, size_t type_count) {
    tr_typeset chosen;
    if (tr_require_flushed(world, tick, "tr_restore") || tr_choose_types(world, types, type_count, &chosen) ||
        require_writable(world, &chosen)) {
        return world->error.status;
    }
    targets all = {0};
    bool ok = true;
    TR_EACH_TYPE(type, &chosen) {
        const tr_as_of past = tr_arena_as_of(world->arenas[type], tick);
        ok = ok && (!past.oldest || add_changed(world, &all, &past));
    }
    for (uint32_t i = 0; ok && i < all.count;) {
        const tr_as_of past = tr_arena_as_of(world->arenas[all.items[i].type], tick);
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

tr_status tr_restore_tables(tr_world *world, const tr_snapshot *snapshot, const tr_typeset *types) {
    if (require_writable(world, types) || tr_foreign_flush(world)) {
        return world->error.status;
    }
    targets all = {0};
    bool ok = true;
    TR_EACH_TYPE(type, types) {
        const tr_table *table = snapshot->tables[type];
        ok = ok && (table->category != TR_FOREIGN || tr_foreign_extend(world, world->arenas[type], table->count));
        for (uint32_t row = 0; ok && row < table->count; row++) {
            ok = add_target(world, &all, world->arenas[type], table->records[row].id, row);
        }
    }
    const tr_status status = ok ? load_foreign_tables(world, snapshot, types) : tr_out_of_memory(world);
    for (uint32_t i = 0; !status && i < all.count; i++) {
        const tr_arena *arena = world->arenas[all.items[i].type];
        tr_layout_unpack(&arena->info->layout, tr_arena_value(arena, all.items[i].row),
                         tr_table_value(snapshot->tables[arena->type], all.items[i].source), 1);
    }
    tr_free(&world->allocator, all.items);
    return status;
}
