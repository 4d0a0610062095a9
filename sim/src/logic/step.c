#include "step.h"

#include "commands.h"
#include "message.h"
#include "profile.h"
#include "sim/src/store/extension.h"
#include "sim/src/store/foreign_skip.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/hook.h"
#include "sim/src/store/journal.h"
#include "sim/src/store/tracker.h"
#include "sim/src/store/trim.h"

bool tr_store_inputs(const tr_world *world, tr_tick_record *tick_record, const void *inputs) {
    const uint32_t size = world->registry.input.size;
    bool changed = false;
    for (size_t at = 0; at < tr_inputs_size(world); at += size) {
        uint8_t clean[TR_MAX_INPUT_SIZE];
        tr_layout_copy_clean(&world->registry.input, clean, inputs ? (const uint8_t *)inputs + at : NULL);
        changed |= memcmp(tick_record->inputs + at, clean, size) != 0;
        memcpy(tick_record->inputs + at, clean, size);
    }
    return changed;
}

void tr_history_reset(tr_world *world, tr_tick tick) {
    tr_outboxes_abandon(world);
    tr_journal_rebase(world, tick, NULL);
    world->history.furthest = tick;
    world->logic->submitted.count = 0;
    for (uint32_t i = 0; i < world->history.record_count; i++) {
        tr_tick_record *tick_record = &world->history.records[i];
        *tick_record = (tr_tick_record){.inputs = tick_record->inputs, .commands = tick_record->commands};
        tick_record->commands.count = 0;
        tr_store_inputs(world, tick_record, NULL);
    }
    TR_EACH_TYPE(type, &world->registry.stateful) {
        tr_trackers_mark_changed(world, type);
    }
    tr_extensions_notify(world, TR_ON_RESET);
}

static void enter_system(tr_run_context *run, const tr_system_info *system, uint32_t rank, const uint8_t *declared) {
    run->system = system;
    run->name = system ? system->name : NULL;
    run->name_hash = system ? system->name_hash : 0;
    run->spaces = system ? system->spaces : 0;
    run->declared = declared;
    run->rank = rank;
    run->lag_seat = 0;
}

static void run_system(tr_world *world, uint32_t rank, tr_sequence *sequence) {
    const tr_system_info *system = world->logic->systems.items[rank];
    *sequence = (tr_sequence){0};
    tr_map_clear(&world->run.births);
    tr_map_clear(&world->run.walked);
    enter_system(&world->run, system, rank, system->declared ? system->access : world->registry.sim_access);
    world->run.access = tr_system_access(world);
    world->run.error.status = TR_OK;
    if (world->run.observer) {
        world->run.observer->before(world->run.observer, world);
        world->run.access = world->run.observer->touched;
    }
    tr_zone_begin(world, TR_ZONE_SYSTEM, world->history.now);
    if (!system->state || !tr_memo_begin(world)) {
        system->dispatch(world, system);
    }
    world->run.cause = (tr_id){0};
    tr_compact(world);
    tr_zone_end(world, TR_ZONE_SYSTEM, world->history.now);
    if (world->run.observer && !world->run.fault.status) {
        world->run.observer->after(world->run.observer, world);
    }
}

static void run_systems(tr_world *world, const bool *only, tr_sequence *sequence) {
    const tr_logic *logic = world->logic;
    uint32_t last_split = 0;
    if (world->history.splits > 0 && !logic->split_types_fixed) {
        tr_memos_choose_types(world);
    }
    for (uint32_t rank = 0; rank < logic->systems.count && !world->run.fault.status; rank++) {
        /* Even if the system is skipped now, a later rollback may compare the two runs here. */
        if (logic->systems.items[rank]->state && !world->store.partial) {
            tr_journal_split(world, &logic->split_types, last_split);
            last_split = rank;
        }
        if (only ? only[rank] : !logic->systems.items[rank]->disabled) {
            run_system(world, rank, sequence);
        } else if (logic->systems.items[rank]->state) {
            tr_memo_skip(world, logic->systems.items[rank]->state);
        }
    }
}

static void note_presence(tr_world *world) {
    tr_tick_record *tick_record = world->history.current;
    tick_record->present = tr_tick_record_before(world, world->history.now)->present;
    if (tick_record->commands.count == 0) {
        return;
    }
    for (tr_command_cursor c = tr_commands_of(&tick_record->commands); tr_commands_next_of(world, &c, 0);) {
        tr_seatset_put(&tick_record->present, c.command.seat, c.command.kind == TR_JOIN);
    }
}

static tr_status run_tick(tr_world *world, const bool *only, bool trial) {
    const uint8_t *access = world->run.access;
    tr_sequence sequence;
    tr_edit before;
    if (tr_edit_begin(world, &before)) {
        return world->run.error.status;
    }
    tr_set_clock(world, world->history.now + 1);
    note_presence(world);
    world->run.sequence = &sequence;
    world->run.depth = 1;
    tr_zone_begin(world, TR_ZONE_TICK, world->history.now);
    run_systems(world, only, &sequence);
    if (!world->run.fault.status) {
        tr_foreign_end_tick(world);
    }
    tr_zone_end(world, TR_ZONE_TICK, world->history.now);
    world->run.depth = 0;
    enter_system(&world->run, NULL, TR_EDIT_RANK, NULL);
    world->run.access = access;
    world->run.sequence = &world->history.current->edits;
    if (world->run.fault.status || trial) {
        tr_edit_abort(world, &before);
        tr_set_clock(world, world->history.now - 1);
        return tr_take_fault(world);
    }
    tr_journal_seal(world);
    world->history.furthest = TR_MAX(world->history.furthest, world->history.now);
    world->run.error.status = TR_OK;
    return TR_OK;
}

tr_status tr_run_tick(tr_world *world, const bool *only) {
    return run_tick(world, only, false);
}

void tr_release_final(tr_world *world) {
    tr_memos_drop_final(world);
    tr_extensions_notify(world, TR_ON_FINAL);
    /* So that rollbacks do not search the effects that only wait for a frame. */
    tr_outbox_finalize(&world->outboxes.effects, world->history.final);
    tr_route_final(world);
}

static void swap(tr_bytes *a, tr_bytes *b) {
    const tr_bytes held = *a;
    *a = *b;
    *b = held;
}

static tr_status step(tr_world *world, const void *inputs, bool trial) {
    if (tr_require_clock(world, "tr_step")) {
        return world->run.error.status;
    }
    if (world->history.now == UINT64_MAX) {
        return tr_refuse(world, TR_ERR_LIMIT, "the clock is at its last tick");
    }
    tr_tick_record *next = tr_tick_record_at(world, world->history.now + 1);
    next->edits = (tr_sequence){0};
    tr_store_inputs(world, next, inputs);
    world->registry.started = true;
    tr_outbox_drop_unclaimed(&world->outboxes.effects, &world->outboxes.wanted_effects);
    next->commands.count = 0;
    swap(&next->commands, &world->logic->submitted);
    const tr_status status = run_tick(world, NULL, trial);
    if (status || trial) {
        swap(&next->commands, &world->logic->submitted);
    }
    if (world->history.now - world->history.oldest > world->history.length) {
        world->history.oldest++;
        world->history.final = TR_MAX(world->history.final, world->history.oldest);
        tr_journal_forget(world, tr_tick_record_at(world, world->history.oldest), NULL);
    }
    tr_trim(world);
    if (!status) {
        tr_release_final(world);
    }
    return status;
}

tr_status tr_step(tr_world *world, const void *inputs) {
    return step(world, inputs, false);
}

tr_status tr_try_step(tr_world *world, const void *inputs) {
    return step(world, inputs, true);
}

const void *tr_input_in(tr_world *world, const tr_tick_record *tick_record, tr_seat seat) {
    if (seat == 0 || seat > world->registry.seats) {
        tr_refuse(world, TR_ERR_INVALID, "there is no seat %d; seats are 1 to %" PRIu32, seat, world->registry.seats);
        return NULL;
    }
    if (world->run.awaits_calls) {
        tr_refuse_real_world(world);
    } else if (world->run.system && !world->run.system->reads_input) {
        tr_refuse(world, TR_ERR_UNDECLARED, "reads input, but does not declare reads_input");
    }
    if (world->run.observer) {
        world->run.observer->read_input = true;
    }
    if (world->run.call) {
        tr_call_note_read(world->run.call, TR_READ_OF_SEAT, TR_SCENE_TYPE, seat);
    }
    return tick_record->inputs + (size_t)(seat - 1) * world->registry.input.size;
}

const void *tr_input(tr_world *world, tr_seat seat) {
    return tr_input_in(world, world->history.current, seat);
}

const void *tr_previous_input(tr_world *world, tr_seat seat) {
    return tr_input_in(world, tr_tick_record_before(world, world->history.now), seat);
}
