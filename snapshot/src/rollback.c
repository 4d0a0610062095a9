#include "rollback.h"

#include "annex.h"
#include "as_of.h"
#include "sim/src/commands.h"
#include "sim/src/foreign.h"
#include "sim/src/guard.h"
#include "sim/src/hook.h"
#include "sim/src/journal.h"
#include "sim/src/mirror.h"
#include "sim/src/step.h"
#include "sim/src/trim.h"

static tr_status read_desc(tr_world *world, const tr_rollback_desc *desc, tr_mistake *mistake) {
    size_t count = 0;
    while (count < TR_MAX_TYPE_LIST && desc->corrected[count].number) {
        count++;
    }
    if (TR_REQUIRE_RESERVED(desc, &world->error)) {
        return tr_raise(world);
    }
    *mistake = (tr_mistake){.tick = desc->tick, .everything = desc->full};
    return tr_choose_types(world, desc->corrected, count, &mistake->types);
}

/* Whether any input changed. */
static bool replace_inputs(tr_world *world, tr_tick tick, const uint8_t *inputs) {
    bool changed = false;
    for (; inputs && tick < world->now; inputs += tr_inputs_size(world)) {
        changed |= tr_store_inputs(world, tr_moment_at(world, ++tick), inputs);
    }
    return changed;
}

static tr_status pack_commands(tr_world *world, const tr_rollback_desc *desc, tr_tick tick, tr_bytes *packed) {
    tr_status status = TR_OK;
    packed->count = 0;
    for (size_t i = 0; i < desc->command_count && !status; i++) {
        status = desc->commands[i].tick == tick ? tr_commands_append(world, packed, &desc->commands[i]) : TR_OK;
    }
    if (!status && !TR_RESERVE(&world->allocator, tr_moment_at(world, tick)->commands, packed->count)) {
        return tr_out_of_memory(world);
    }
    return status;
}

/* The first pass checks them and makes room, so that a refusal changes nothing. */
static tr_status replace_commands(tr_world *world, const tr_rollback_desc *desc) {
    for (size_t i = 0; i < desc->command_count; i++) {
        if (desc->commands[i].tick <= desc->tick || desc->commands[i].tick > world->now) {
            return tr_refuse(world, TR_ERR_INVALID,
                             "tr_roll_back: a command is for tick %" PRIu64 ", which is not re-run",
                             desc->commands[i].tick);
        }
    }
    tr_bytes packed = {0};
    tr_status status = TR_OK;
    for (int pass = 0; pass < 2; pass++) {
        for (tr_tick tick = desc->tick; tick < world->now && !status;) {
            status = pack_commands(world, desc, ++tick, &packed);
            status = status || pass == 0 ? status : tr_commands_replace(world, tick, &packed);
        }
    }
    tr_free(&world->allocator, packed.items);
    return status;
}

/* The correction is a run of edits, made as one transaction under a declaration. */
static tr_status correct(tr_world *world, const tr_rollback_desc *desc, const tr_typeset *types) {
    uint8_t access[TR_TYPE_END] = {[TR_SCENE_TYPE] = TR_MAY_READ};
    TR_EACH_TYPE(type, types) {
        access[type] = world->sim_access[type];
    }
    tr_edit edit;
    if (tr_edit_begin(world, &edit)) {
        return world->error.status;
    }
    world->access = access;
    world->busy = 1;
    desc->correct(world, desc->user);
    if (!world->fault.status) {
        tr_foreign_flush(world);
    }
    world->busy = 0;
    tr_world_hold(world, world->hold);
    return tr_edit_end(world, &edit);
}

static tr_status run_again(tr_world *world, tr_plan *plan, tr_tick present) {
    const tr_tick from = world->now;
    tr_status status = TR_OK;
    while (world->now < present && !status) {
        status = tr_run_tick(world, plan->rerun.items);
    }
    for (uint32_t rank = 0; rank < world->systems.count; rank++) {
        plan->reruns.items[rank] += plan->rerun.items[rank] ? world->now - from : 0;
    }
    return status;
}

/* An edit cannot be re-run. Whether a plan would rewind its type depends on what was mispredicted, so every edit is
 * refused alike. The edits of a tick come after its step, so they lead its deltas. */
static tr_status require_unedited(tr_world *world, tr_tick tick) {
    for (tr_tick at = world->now; at > tick; at--) {
        for (const tr_delta *delta = tr_moment_at(world, at)->deltas; delta && delta->edit; delta = delta->next) {
            if (!tr_delta_is_empty(delta, world->arenas[delta->type])) {
                return tr_refuse(world, TR_ERR_FINAL,
                                 "tr_roll_back: %s was edited in tick %" PRIu64 ", and going back past that would lose "
                                 "the edit; make the change with a command, or discard it with tr_rewind",
                                 world->types[delta->type]->name, at);
            }
        }
    }
    return TR_OK;
}

tr_status tr_roll_back(tr_world *world, const tr_rollback_desc *desc) {
    const tr_tick present = world->now;
    tr_mistake mistake;
    if (tr_require_rewindable(world, desc->tick, "tr_roll_back") || read_desc(world, desc, &mistake) ||
        (desc->correct && tr_require_simulation(world, "a correction")) || !tr_annex_of(world)) {
        return world->error.status;
    }
    tr_plan *plan = &world->annex->plan;
    if (!tr_plan_reserve(plan, world)) {
        return tr_out_of_memory(world);
    }
    if (tr_edit_begin(world, &(tr_edit){0}) || require_unedited(world, desc->tick) ||
        (desc->commands && replace_commands(world, desc))) {
        return world->error.status;
    }
    mistake.commands = world->wrong_commands;
    world->wrong_commands = (tr_typeset){0};
    mistake.input = replace_inputs(world, desc->tick, desc->inputs);
    tr_plan_make(plan, world, &mistake);

    tr_journal_undo(world, desc->tick, present, &plan->rewound);
    tr_outboxes_retract(world, desc->tick, plan->rerun.items);
    tr_set_clock(world, desc->tick);
    world->influenced = plan->influenced;
    world->ahead = tr_typeset_without(&plan->written, &plan->rewound);
    tr_status status = desc->correct ? correct(world, desc, &mistake.types) : TR_OK;
    status = status ? status : run_again(world, plan, present);
    world->ahead = (tr_typeset){0};
    if (status) {
        /* The types that were left ahead join the rest. */
        tr_journal_undo(world, world->now, present, NULL);
        tr_outboxes_retract(world, world->now, NULL);
    }
    tr_trim(world);
    return status;
}

tr_status tr_roll_back_predicted(tr_world *world, const tr_mistake *mistake, tr_tick present,
                                 tr_put_right_fn *put_right, void *user) {
    if (!tr_annex_of(world) || !tr_plan_reserve(&world->annex->plan, world)) {
        return tr_out_of_memory(world);
    }
    tr_plan *plan = &world->annex->plan;
    tr_plan_make(plan, world, mistake);
    if (put_right(&plan->rewound, user)) {
        return world->error.status;
    }
    tr_mirror_go_back(world, mistake->tick, &plan->rewound);
    tr_outboxes_retract(world, mistake->tick, plan->rerun.items);
    const tr_status status = run_again(world, plan, present);
    if (status) {
        /* The types that were left ahead have deltas from beyond the clock. */
        const tr_tick reached = world->now;
        tr_mirror_go_back(world, mistake->tick, &world->stateful);
        tr_set_clock(world, reached);
    }
    return status;
}
