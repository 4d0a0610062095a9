/* The systems that are called for each node of a type: Start, Update and LateUpdate. */
#include "dispatch.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/journal.h"

tr_status tr_await_start(tr_world *world, uint32_t type) {
    tr_arena *arena = world->store.arenas[type];
    bool ok = tr_bitset_resize(&arena->pending, &world->allocator, arena->capacity);
    world->registry.types[type]->tracks_pending |= ok;
    for (uint32_t row = 0; ok && row < arena->count; row++) {
        ok = tr_journal_save_row(world, arena, row);
    }
    if (!ok) {
        return tr_out_of_memory(world);
    }
    for (uint32_t row = 0; row < arena->count; row++) {
        arena->metas.items[row].flags |= TR_AWAITS_START;
        tr_arena_mark_pending(arena, row);
    }
    world->registry.types[type]->birth_flags |= TR_AWAITS_START;
    return TR_OK;
}

static void call(tr_world *world, const tr_system_info *system, const tr_arena *arena, uint32_t row) {
    world->run.cause = arena->ids[row];
    system->call.node(world, world->run.cause, tr_arena_value(arena, row), system->user);
}

void tr_dispatch_start(tr_world *world, const tr_system_info *system) {
    tr_arena *arena = world->store.arenas[system->type];
    const uint32_t count = arena->count;
    tr_note_handled(world, false);
    for (uint32_t row = tr_bitset_next(&arena->pending, 0); row < count;
         row = tr_bitset_next(&arena->pending, row + 1)) {
        if ((arena->metas.items[row].flags & (TR_AWAITS_START | TR_IS_DISPOSED)) == TR_AWAITS_START) {
            if (!tr_journal_save_row(world, arena, row)) {
                tr_out_of_memory(world);
                return;
            }
            arena->metas.items[row].flags &= (uint16_t)~TR_AWAITS_START;
            tr_note_handled(world, true);
            call(world, system, arena, row);
        }
        tr_bitset_remove(&arena->pending, row);
    }
}

void tr_dispatch_update(tr_world *world, const tr_system_info *system) {
    tr_arena *arena = world->store.arenas[system->type];
    const uint32_t count = arena->count;
    /* Most of a partial world's nodes are external, so it saves the rest one by one. */
    bool ok = count == 0 || world->store.partial || (tr_journal_open(world, arena) && tr_delta_save_whole(arena));
    for (uint32_t row = 0; ok && row < count; row++) {
        if (!(arena->metas.items[row].flags & (TR_AWAITS_START | TR_IS_DISPOSED | TR_IS_EXTERNAL))) {
            ok = !world->store.partial || tr_journal_save_value(world, arena, row);
            if (ok) {
                call(world, system, arena, row);
            }
        }
    }
    if (!ok) {
        tr_out_of_memory(world);
    }
}
