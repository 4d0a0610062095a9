#include "rollback.h"

#include "as_of.h"
#include "sim/src/logic/commands.h"
#include "sim/src/logic/profile.h"
#include "sim/src/logic/reuse.h"
#include "sim/src/logic/step.h"
#include "sim/src/store/foreign.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/hook.h"
#include "sim/src/store/journal.h"
#include "sim/src/store/tracker.h"
#include "sim/src/store/trim.h"

static tr_status read_desc(tr_world *world, const tr_rollback_desc *desc, tr_rollback_cause *cause) {
    size_t count = 0;
    while (count < TR_MAX_TYPE_LIST && desc->corrected[count].number) {
        count++;
    }
    if (TR_REQUIRE_RESERVED(desc, &world->run.error)) {
        return tr_raise(world);
    }
    *cause = (tr_rollback_cause){.tick = desc->tick, .everything = desc->full};
    return tr_choose_types(world, desc->corrected, count, &cause->types);
}

/* Whether any input changed. */
static bool replace_inputs(tr_world *world, tr_tick tick, const uint8_t *inputs) {
    bool changed = false;
    for (; inputs && tick < world->history.now; inputs += tr_inputs_size(world)) {
        changed |= tr_store_inputs(world, tr_tick_record_at(world, ++tick), inputs);
    }
    return changed;
}

static tr_status pack_commands(tr_world *world, const tr_rollback_desc *desc, tr_tick tick, tr_bytes *packed) {
    tr_status status = TR_OK;
    packed->count = 0;
    for (size_t i = 0; i < desc->command_count && !status; i++) {
        status = desc->commands[i].tick == tick ? tr_commands_append(world, packed, &desc->commands[i]) : TR_OK;
    }
    if (!status && !TR_RESERVE(&world->allocator, tr_tick_record_at(world, tick)->commands, packed->count)) {
        return tr_out_of_memory(world);
    }
    return status;
}

/* The first pass checks them and makes room, so that a refusal changes nothing. */
static tr_status replace_commands(tr_world *world, const tr_rollback_desc *desc) {
    for (size_t i = 0; i < desc->command_count; i++) {
        if (desc->commands[i].tick <= desc->tick || desc->commands[i].tick > world->history.now) {
            return tr_refuse(world, TR_ERR_INVALID,
                             "tr_roll_back: a command is for tick %" PRIu64 ", which is not re-run",
                             desc->commands[i].tick);
        }
    }
    tr_bytes packed = {0};
    tr_status status = TR_OK;
    for (int pass = 0; pass < 2; pass++) {
        for (tr_tick tick = desc->tick; tick < world->history.now && !status;) {
            status = pack_commands(world, desc, ++tick, &packed);
            status = status || pass == 0 ? status : tr_commands_replace(world, tick, &packed);
        }
    }
    tr_free(&world->allocator, packed.items);
    return status;
}

/* The correction is a run of edits, made as one transaction under a declaration. */
static tr_status correct(tr_world *world, const tr_correction *correction, const tr_typeset *types) {
    uint8_t access[TR_TYPE_END] = {[TR_SCENE_TYPE] = TR_MAY_READ};
    TR_EACH_TYPE(type, types) {
        access[type] = world->registry.sim_access[type];
    }
    tr_edit edit;
    if (tr_edit_begin(world, &edit)) {
        return world->run.error.status;
    }
    world->run.access = access;
    world->run.depth = 1;
    correction->edit(world, correction->user);
    if (!world->run.fault.status) {
        tr_foreign_flush(world);
    }
    world->run.depth = 0;
    tr_set_controller(world, world->history.controller);
    return tr_edit_end(world, &edit);
}

static tr_status run_again(tr_world *world, tr_plan *plan, tr_tick present) {
    const tr_tick from = world->history.now;
    tr_status status = TR_OK;
    while (world->history.now < present && !status) {
        status = tr_run_tick(world, plan->rerun.items);
    }
    for (uint32_t rank = 0; rank < world->logic->systems.count; rank++) {
        plan->reruns.items[rank] += plan->rerun.items[rank] ? world->history.now - from : 0;
    }
    return status;
}

/* An edit cannot be re-run. Whether a plan would rewind its type depends on what was mispredicted, so every edit is
 * refused alike. The edits of a tick come after its step, so they lead its deltas. */
static tr_status require_unedited(tr_world *world, tr_tick tick) {
    for (tr_tick at = world->history.now; at > tick; at--) {
        for (const tr_delta *delta = tr_tick_record_at(world, at)->deltas; delta && delta->edit; delta = delta->next) {
            if (!tr_delta_is_empty(delta, world->store.arenas[delta->type])) {
                return tr_refuse(world, TR_ERR_FINAL,
                                 "tr_roll_back: %s was edited in tick %" PRIu64 ", and going back past that would lose "
                                 "the edit; make the change with a command, or discard it with tr_rewind",
                                 world->registry.types[delta->type]->name, at);
            }
        }
    }
    return TR_OK;
}

static tr_status go_back(tr_world *world, const tr_plan *plan, const tr_rollback_cause *cause, tr_tick present,
                         const tr_correction *correction) {
    if (correction->replace) {
        if (correction->replace(&plan->rewound, correction->user)) {
            return world->run.error.status;
        }
        tr_journal_rebase(world, cause->tick, &plan->rewound);
        tr_trackers_mark_undone(world, &plan->rewound);
    } else {
        tr_journal_undo(world, cause->tick, present, &plan->rewound);
        tr_set_clock(world, cause->tick);
        world->store.influenced = plan->influenced;
        world->store.ahead = tr_typeset_without(&plan->written, &plan->rewound);
    }
    tr_outboxes_retract(world, cause->tick, plan->rerun.items);
    return TR_OK;
}

/* After a failed step, the types that were left ahead still have deltas from beyond the clock. */
static void drop_later_ticks(tr_world *world, const tr_rollback_cause *cause, tr_tick present) {
    const tr_tick reached = world->history.now;
    if (cause->replaceable) {
        tr_journal_rebase(world, cause->tick, NULL);
        tr_trackers_mark_undone(world, &world->registry.stateful);
        tr_set_clock(world, reached);
    } else {
        tr_journal_undo(world, reached, present, NULL);
        tr_outboxes_retract(world, reached, NULL);
    }
}

static tr_status carry_out(tr_world *world, tr_plan *plan, const tr_rollback_cause *cause, tr_tick present,
                           const tr_correction *correction) {
    if (!cause->everything && !cause->replaceable) {
        tr_reuse_begin(world, plan->rerun.items);
    }
    if (go_back(world, plan, cause, present, correction)) {
        return world->run.error.status;
    }
    tr_status status = correction->edit ? correct(world, correction, &cause->types) : TR_OK;
    if (correction->edit && !status) {
        tr_reuse_note_edits(world);
    }
    status = status ? status : run_again(world, plan, present);
    tr_reuse_end(world);
    world->store.ahead = (tr_typeset){0};
    if (status) {
        drop_later_ticks(world, cause, present);
    }
    return status;
}

tr_status tr_roll_back_to(tr_world *world, const tr_rollback_cause *cause, tr_tick present,
                          const tr_correction *correction) {
    tr_plan *plan = tr_plan_reserve(world);
    if (!plan) {
        return TR_ERR_NO_MEMORY;
    }
    tr_rollback_cause whole = *cause;
    whole.everything |= world->logic->full_rollbacks;
    world->logic->rerunning = true;
    tr_zone_begin(world, TR_ZONE_ROLLBACK, cause->tick);
    tr_plan_make(plan, world, &whole);
    const tr_status status = carry_out(world, plan, &whole, present, correction);
    tr_zone_end(world, TR_ZONE_ROLLBACK, cause->tick);
    world->logic->rerunning = false;
    return status;
}

tr_status tr_set_full_rollbacks(tr_world *world, bool full) {
    const tr_status status = tr_require_idle(world, "tr_set_full_rollbacks");
    if (!status) {
        world->logic->full_rollbacks = full;
    }
    return status;
}

tr_status tr_roll_back(tr_world *world, const tr_rollback_desc *desc) {
    tr_rollback_cause cause = {0};
    /* The plan's room is made first, so that nothing can fail between replacing the inputs and using them. */
    if (tr_require_rewindable(world, desc->tick, "tr_roll_back") || read_desc(world, desc, &cause) ||
        (desc->correct && tr_require_simulation(world, "a correction")) || !tr_plan_reserve(world) ||
        tr_edit_begin(world, &(tr_edit){0}) || require_unedited(world, desc->tick) ||
        (desc->commands && replace_commands(world, desc))) {
        return world->run.error.status;
    }
    cause.commands = world->logic->wrong_commands;
    world->logic->wrong_commands = (tr_typeset){0};
    cause.input = replace_inputs(world, desc->tick, desc->inputs);
    const tr_status status =
        tr_roll_back_to(world, &cause, world->history.now, &(tr_correction){.edit = desc->correct, .user = desc->user});
    tr_trim(world);
    return status;
}
