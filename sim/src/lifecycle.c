/* The systems that are called for each node of a type: Start, Update and LateUpdate. */
#include "drivers.h"
#include "guard.h"
#include "journal.h"

tr_status tr_await_start(tr_world *world, uint32_t type) {
    tr_arena *arena = world->arenas[type];
    bool ok = tr_bitset_resize(&arena->alerts, &world->allocator, arena->capacity);
    world->types[type]->alerted |= ok;
    for (uint32_t row = 0; ok && row < arena->count; row++) {
        ok = tr_journal_save_row(world, arena, row);
    }
    if (!ok) {
        return tr_out_of_memory(world);
    }
    for (uint32_t row = 0; row < arena->count; row++) {
        arena->metas.items[row].flags |= TR_IS_FRESH;
        tr_arena_alert(arena, row);
    }
    world->types[type]->birth_flags |= TR_IS_FRESH;
    return TR_OK;
}

static void call(tr_world *world, const tr_system_info *system, const tr_arena *arena, uint32_t row) {
    world->cause = arena->ids[row];
    system->call.node(world, world->cause, tr_arena_value(arena, row), system->user);
}

void tr_drive_start(tr_world *world, const tr_system_info *system) {
    tr_arena *arena = world->arenas[system->type];
    const uint32_t count = arena->count;
    for (uint32_t row = tr_bitset_next(&arena->alerts, 0); row < count; row = tr_bitset_next(&arena->alerts, row + 1)) {
        if ((arena->metas.items[row].flags & (TR_IS_FRESH | TR_IS_DEAD)) == TR_IS_FRESH) {
            if (!tr_journal_save_row(world, arena, row)) {
                tr_out_of_memory(world);
                return;
            }
            arena->metas.items[row].flags &= (uint16_t)~TR_IS_FRESH;
            call(world, system, arena, row);
        }
        tr_bitset_remove(&arena->alerts, row);
    }
}

void tr_drive_update(tr_world *world, const tr_system_info *system) {
    tr_arena *arena = world->arenas[system->type];
    const uint32_t count = arena->count;
    /* Most of a client's nodes are mirrored, so it saves the rest one by one. */
    bool ok = count == 0 || world->mirror || (tr_journal_open(world, arena) && tr_delta_save_whole(arena));
    for (uint32_t row = 0; ok && row < count; row++) {
        if (!(arena->metas.items[row].flags & (TR_IS_FRESH | TR_IS_DEAD | TR_IS_MIRRORED))) {
            ok = !world->mirror || tr_journal_save_value(world, arena, row);
            if (ok) {
                call(world, system, arena, row);
            }
        }
    }
    if (!ok) {
        tr_out_of_memory(world);
    }
}
