#include "journal.h"

#include "foreign.h"
#include "run_diff.h"
#include "tracker.h"

static void enter(tr_world *world, tr_delta *delta) {
    delta->tick = world->history.now;
    delta->rank = (uint16_t)world->run.rank;
    delta->edit = !world->run.system;
    delta->unsealed = true;
    delta->next = world->history.current->deltas;
    world->history.current->deltas = delta;
}

bool tr_journal_open_new(tr_world *world, tr_arena *arena) {
    tr_delta *delta = tr_delta_open(arena);
    if (delta) {
        enter(world, delta);
    }
    return delta != NULL;
}

static void drop(tr_world *world, tr_delta *delta) {
    tr_arena *arena = world->store.arenas[delta->type];
    if (arena->info->unpooled) {
        tr_typeset_add(&world->store.to_trim, arena->type);
    }
    tr_delta_unlink(arena, delta);
    tr_recycle(world, arena, delta);
}

static void note_change(tr_world *world, const tr_arena *arena) {
    if (!tr_is_local(arena)) {
        tr_trackers_mark_changed(world, arena->type);
    }
}

static void undo(tr_world *world, tr_arena *arena, const tr_delta *oldest) {
    tr_delta_undo(arena, oldest);
    note_change(world, arena);
    if (arena->info->category != TR_FOREIGN) {
        return;
    }
    if (oldest->older && oldest->older->skipped) {
        tr_typeset_remove(&world->store.unsaved_foreign, arena->type);
        world->store.skipping.lost = true;
    } else {
        (void)tr_foreign_load(world, arena);
    }
}

void tr_journal_swap_in(tr_world *world, tr_arena *arena, tr_delta *delta) {
    tr_delta_swap_in(arena, delta);
    enter(world, delta);
    note_change(world, arena);
}

void tr_journal_publish(tr_world *world) {
    for (const tr_delta *delta = world->history.current->deltas; delta && delta->unsealed; delta = delta->next) {
        tr_arena *arena = world->store.arenas[delta->type];
        if (arena->open == delta) {
            tr_delta_publish(arena);
            note_change(world, arena);
        }
    }
}

static void close_if_open(tr_world *world, tr_arena *arena, const tr_delta *delta) {
    if (arena->open == delta) {
        tr_delta_close(arena);
        note_change(world, arena);
    }
}

void tr_journal_split(tr_world *world, const tr_typeset *types, uint32_t since_rank) {
    for (const tr_delta *delta = world->history.current->deltas; delta && delta->unsealed && delta->rank >= since_rank;
         delta = delta->next) {
        if (tr_typeset_has(types, delta->type)) {
            close_if_open(world, world->store.arenas[delta->type], delta);
        }
    }
}

void tr_journal_seal(tr_world *world) {
    for (tr_delta **place = &world->history.current->deltas; *place && (*place)->unsealed;) {
        tr_delta *delta = *place;
        tr_arena *arena = world->store.arenas[delta->type];
        close_if_open(world, arena, delta);
        delta->unsealed = false;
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
    while (world->history.current->deltas && world->history.current->deltas->unsealed) {
        tr_delta *delta = world->history.current->deltas;
        tr_arena *arena = world->store.arenas[delta->type];
        world->history.current->deltas = delta->next;
        close_if_open(world, arena, delta);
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
            tr_arena *arena = world->store.arenas[delta->type];
            *place = delta->next;
            if (tr_run_diff_undo_newest(world, arena)) {
                note_change(world, arena);
                continue;
            }
            if (!tr_typeset_has(&undone, delta->type)) {
                undo(world, arena, tr_delta_after(arena, tick));
                tr_typeset_add(&undone, delta->type);
            }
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
    tr_set_clock(world, tick);
    for (uint32_t i = 0; i < world->history.record_count; i++) {
        tr_tick_record *tick_record = &world->history.records[i];
        tr_journal_forget(world, tick_record, tick_record->deltas && tick_record->deltas->tick > tick ? types : NULL);
    }
    world->history.oldest = world->history.final = tick;
}
