#include "annex.h"
#include "past.h"
#include "sim/src/guard.h"
#include "sim/src/journal.h"
#include "sim/src/settle.h"
#include "sim/src/step.h"
#include "sim/src/trim.h"

static tr_status read_desc(tr_world *world, const tr_rollback_desc *desc, tr_mistake *mistake) {
    size_t count = 0;
    while (count < TR_MAX_TYPE_LIST && desc->corrected[count].number) {
        count++;
    }
    if (TR_CHECK_RESERVED(desc, &world->error)) {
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

/* The correction is a run of edits, made as one transaction under a declaration. */
static tr_status correct(tr_world *world, const tr_rollback_desc *desc, const tr_typeset *types) {
    uint8_t access[TR_MAX_TYPES + 1] = {[TR_SCENE_TYPE] = TR_MAY_READ};
    TR_EACH_TYPE(type, types) {
        access[type] = TR_MAY_READ | TR_MAY_WRITE;
    }
    const tr_edit edit = {true, *world->sequence};
    world->access = access;
    world->busy = 1;
    desc->correct(world, desc->user);
    world->busy = 0;
    world->access = world->full_access;
    return tr_edit_end(world, &edit);
}

static tr_status run_again(tr_world *world, tr_plan *plan, tr_tick present) {
    const tr_tick from = world->now;
    tr_status status = TR_OK;
    while (world->now < present && !status) {
        tr_moment *next = tr_moment_at(world, world->now + 1);
        if (plan->untangled) {
            next->tangled = false;
            next->edits = (tr_sequence){0};
        }
        status = tr_run_tick(world, plan->rerun.items);
    }
    for (uint32_t rank = 0; rank < world->systems.count; rank++) {
        plan->reruns.items[rank] += plan->rerun.items[rank] ? world->now - from : 0;
    }
    return status;
}

tr_status tr_roll_back(tr_world *world, const tr_rollback_desc *desc) {
    const tr_tick present = world->now;
    tr_mistake mistake;
    if (tr_require_rewindable(world, desc->tick, "tr_roll_back") || read_desc(world, desc, &mistake) ||
        !tr_annex_of(world)) {
        return world->error.status;
    }
    tr_plan *plan = &world->annex->plan;
    if (!tr_plan_reserve(plan, world)) {
        return tr_out_of_memory(world);
    }
    tr_journal_seal(world);
    mistake.input = replace_inputs(world, desc->tick, desc->inputs);
    tr_plan_make(plan, world, &mistake);

    tr_journal_undo(world, desc->tick, present, &plan->rewound);
    tr_set_clock(world, desc->tick);
    world->influenced = plan->influenced;
    for (size_t i = 0; i < TR_COUNT_OF(world->ahead.words); i++) {
        world->ahead.words[i] = plan->written.words[i] & ~plan->rewound.words[i];
    }
    tr_status status = desc->correct ? correct(world, desc, &mistake.types) : TR_OK;
    status = status ? status : run_again(world, plan, present);
    world->ahead = (tr_typeset){0};
    if (status) {
        /* The types that were left ahead join the rest. */
        tr_journal_undo(world, world->now, present, NULL);
    }
    tr_trim(world);
    return status;
}
