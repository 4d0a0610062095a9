#include "step.h"

#include "commands.h"
#include "foreign.h"
#include "guard.h"
#include "hook.h"
#include "journal.h"
#include "message.h"
#include "mirror.h"
#include "trim.h"

void tr_set_clock(tr_world *world, tr_tick tick) {
    world->now = tick;
    world->moment = tr_moment_at(world, tick);
    world->sequence = &world->moment->edits;
    world->epoch++;
}

bool tr_store_inputs(const tr_world *world, tr_moment *moment, const void *inputs) {
    const uint32_t size = world->input.size;
    bool changed = false;
    for (size_t at = 0; at < tr_inputs_size(world); at += size) {
        uint8_t clean[TR_MAX_INPUT_SIZE];
        tr_layout_copy_clean(&world->input, clean, inputs ? (const uint8_t *)inputs + at : NULL);
        changed |= memcmp(moment->inputs + at, clean, size) != 0;
        memcpy(moment->inputs + at, clean, size);
    }
    return changed;
}

static void run_system(tr_world *world, uint32_t rank, tr_sequence *sequence) {
    const tr_system_info *system = world->systems.items[rank];
    *sequence = (tr_sequence){0};
    tr_map_clear(&world->births);
    tr_map_clear(&world->walked);
    world->system = system;
    world->rank = rank;
    world->access = tr_system_access(world);
    world->error.status = TR_OK;
    if (world->probe) {
        world->probe->before(world->probe, world);
        world->access = world->probe->touched;
    }
    system->drive(world, system);
    world->cause = (tr_id){0};
    tr_settle(world);
    if (world->probe && !world->fault.status) {
        world->probe->after(world->probe, world);
    }
}

static void note_presence(tr_world *world) {
    tr_moment *moment = world->moment;
    moment->present = tr_moment_before(world, world->now)->present;
    if (moment->commands.count == 0) {
        return;
    }
    for (tr_command_cursor c = tr_commands_of(&moment->commands); tr_commands_next_of(world, &c, 0);) {
        tr_seatset_put(&moment->present, c.command.seat, c.command.kind == TR_JOIN);
    }
}

static tr_status run_tick(tr_world *world, const bool *only, bool trial) {
    const uint8_t *access = world->access;
    tr_sequence sequence;
    tr_edit before;
    if (tr_edit_begin(world, &before)) {
        return world->error.status;
    }
    tr_set_clock(world, world->now + 1);
    note_presence(world);
    world->sequence = &sequence;
    world->busy = 1;
    for (uint32_t rank = 0; rank < world->systems.count && !world->fault.status; rank++) {
        if (!only || only[rank]) {
            run_system(world, rank, &sequence);
        }
    }
    if (!world->fault.status) {
        tr_foreign_flush(world);
    }
    world->busy = 0;
    world->system = NULL;
    world->rank = TR_EDIT_RANK;
    world->access = access;
    world->sequence = &world->moment->edits;
    if (world->fault.status || trial) {
        tr_edit_abort(world, &before);
        tr_set_clock(world, world->now - 1);
        return tr_take_fault(world);
    }
    tr_journal_seal(world);
    world->furthest = TR_MAX(world->furthest, world->now);
    world->error.status = TR_OK;
    return TR_OK;
}

tr_status tr_run_tick(tr_world *world, const bool *only) {
    return run_tick(world, only, false);
}

void tr_release_final(tr_world *world) {
    if (world->record) {
        world->record(world);
    }
    /* So that rollbacks do not search the effects that only wait for a frame. */
    tr_outbox_settle(&world->effects, world->final);
    tr_route_final(world);
}

static void swap(tr_bytes *a, tr_bytes *b) {
    const tr_bytes held = *a;
    *a = *b;
    *b = held;
}

static tr_status step(tr_world *world, const void *inputs, bool trial) {
    if (tr_require_clock(world, "tr_step")) {
        return world->error.status;
    }
    if (world->now == UINT64_MAX) {
        return tr_refuse(world, TR_ERR_LIMIT, "the clock is at its last tick");
    }
    tr_moment *next = tr_moment_at(world, world->now + 1);
    next->edits = (tr_sequence){0};
    tr_store_inputs(world, next, inputs);
    world->started = true;
    tr_outbox_drop_unclaimed(&world->effects, &world->heard_effects);
    next->commands.count = 0;
    swap(&next->commands, &world->submitted);
    const tr_status status = run_tick(world, world->mirror ? world->mirror->runs : NULL, trial);
    if (status || trial) {
        swap(&next->commands, &world->submitted);
    }
    if (world->now - world->oldest > world->history) {
        world->oldest++;
        world->final = TR_MAX(world->final, world->oldest);
        tr_journal_forget(world, tr_moment_at(world, world->oldest), NULL);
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

const void *tr_input_in(tr_world *world, const tr_moment *moment, tr_seat seat) {
    if (seat == 0 || seat > world->seats) {
        tr_refuse(world, TR_ERR_INVALID, "there is no seat %d; seats are 1 to %" PRIu32, seat, world->seats);
        return NULL;
    }
    if (world->system && !world->system->reads_input) {
        tr_refuse(world, TR_ERR_UNDECLARED, "reads input, but does not declare reads_input");
    }
    if (world->probe) {
        world->probe->read_input = true;
    }
    return moment->inputs + (size_t)(seat - 1) * world->input.size;
}

const void *tr_input(tr_world *world, tr_seat seat) {
    return tr_input_in(world, world->moment, seat);
}

const void *tr_previous_input(tr_world *world, tr_seat seat) {
    return tr_input_in(world, tr_moment_before(world, world->now), seat);
}
