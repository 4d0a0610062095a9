#include "journal.h"

#include "foreign.h"
#include "tracker.h"

bool tr_journal_open_new(tr_world *world, tr_arena *arena) {
    tr_delta *delta = tr_delta_open(arena, world->history.now, !world->run.system);
    if (!delta) {
        return false;
    }
    delta->next = world->history.current->deltas;
    world->history.current->deltas = delta;
    return true;
}

/* The arena of a delta that is open, else NULL. */
static tr_arena *open_in(const tr_world *world, const tr_delta *delta) {
    return delta && world->store.arenas[delta->type]->open == delta ? world->store.arenas[delta->type] : NULL;
}

static void drop(tr_world *world, tr_delta *delta) {
    tr_arena *arena = world->store.arenas[delta->type];
    if (arena->info->unpooled) {
        tr_typeset_add(&world->store.to_trim, arena->type);
    }
    /* Enough for a step and a run of edits in every tick of the window. */
    tr_delta_drop(arena, delta, arena->info->unpooled ? 0 : 2 * world->history.record_count);
}

static void note_change(tr_world *world, const tr_arena *arena) {
    if (!tr_is_local(arena)) {
        tr_trackers_mark_changed(world, arena->type);
    }
}

static void undo(tr_world *world, tr_arena *arena, const tr_delta *oldest) {
    tr_delta_undo(arena, oldest);
    note_change(world, arena);
    if (arena->info->category == TR_FOREIGN) {
        (void)tr_foreign_load(world, arena);
    }
}

void tr_journal_publish(tr_world *world) {
    for (const tr_delta *delta = world->history.current->deltas; open_in(world, delta); delta = delta->next) {
        tr_delta_publish(world->store.arenas[delta->type]);
        note_change(world, world->store.arenas[delta->type]);
    }
}

void tr_journal_seal(tr_world *world) {
    for (tr_delta **place = &world->history.current->deltas; open_in(world, *place);) {
        tr_delta *delta = *place;
        tr_arena *arena = world->store.arenas[delta->type];
        tr_delta_close(arena);
        note_change(world, arena);
        if (arena->info->has_no_history) {
            *place = delta->next;
            drop(world, delta);
        } else {
            place = &delta->next;
        }
    }
    if (world->history.now == world->history.oldest) {
        tr_journal_forget(world, world->history.current, NULL);
    }
}

void tr_journal_abort(tr_world *world) {
    while (open_in(world, world->history.current->deltas)) {
        tr_delta *delta = world->history.current->deltas;
        tr_arena *arena = world->store.arenas[delta->type];
        world->history.current->deltas = delta->next;
        tr_delta_close(arena);
        undo(world, arena, delta);
        drop(world, delta);
    }
}

void tr_journal_undo(tr_world *world, tr_tick tick, tr_tick newest, const tr_typeset *types) {
    tr_typeset undone = {0};
    for (tr_tick at = newest; at > tick; at--) {
        for (tr_delta **place = &tr_tick_record_at(world, at)->deltas; *place;) {
            tr_delta *delta = *place;
            if (types && !tr_typeset_has(types, delta->type)) {
                place = &delta->next;
                continue;
            }
            if (!tr_typeset_has(&undone, delta->type)) {
                tr_arena *arena = world->store.arenas[delta->type];
                undo(world, arena, tr_delta_after(arena, tick));
                tr_typeset_add(&undone, delta->type);
            }
            *place = delta->next;
            drop(world, delta);
        }
    }
    tr_trackers_mark_undone(world, types ? types : &world->registry.stateful);
    world->store.epoch++;
}

void tr_journal_forget(tr_world *world, tr_tick_record *tick_record, const tr_typeset *types) {
    for (tr_delta **place = &tick_record->deltas; *place;) {
        tr_delta *delta = *place;
        if (types && !tr_typeset_has(types, delta->type)) {
            place = &delta->next;
        } else {
            *place = delta->next;
            drop(world, delta);
        }
    }
}

void tr_journal_rebase(tr_world *world, tr_tick tick, const tr_typeset *types) {
    tr_journal_seal(world);
    for (uint32_t i = 0; i < world->history.record_count; i++) {
        tr_tick_record *tick_record = &world->history.records[i];
        tr_journal_forget(world, tick_record, tick_record->deltas && tick_record->deltas->tick > tick ? types : NULL);
    }
    world->history.oldest = world->history.final = tick;
    tr_set_clock(world, tick);
}
