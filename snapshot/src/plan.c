/* A type is *influenced* if it may turn out differently this time. Until nothing grows:
 *
 * 1. An influenced system is re-run, and the types that it writes are influenced and rewound.
 * 2. A system that reads an influenced type is influenced.
 * 3. A system that writes a rewound type is re-run.
 * 4. What a re-run system reads or writes is rewound, if it was written in the span.
 * 5. Edits are not re-run. So a rewound type that was edited is influenced, and the types whose tree edits changed
 *    are rewound together.
 * 6. A timer that fires leaves a parent that its handler need not declare. So if its type's tree changed, that is tied
 *    to an influenced type that it hangs on, as by the edit that started it: any system that starts one reads the
 *    parent.
 *
 * A client plans among its predicted types and the systems that it runs. Its edits are the server's word, and stay. It
 * puts nodes back by id, which takes their subtrees along, so a rewound type whose tree changed is influenced. And
 * mirrored nodes have moved on, so a re-run system may write what it did not the first time. */
#include "plan.h"

#include "sim/src/commands.h"
#include "sim/src/mirror.h"

typedef struct planner {
    tr_plan *plan;
    const tr_world *world;
    tr_typeset edited, tangle, reshaped_timers;
    uint64_t depth;
    bool grew;
} planner;

static void add_rewound(planner *p, uint32_t type, tr_reason reason, uint16_t system, uint32_t via) {
    if (p->world->mirror && !tr_typeset_has(&p->world->mirror->predicted, type)) {
        return;
    }
    if (!tr_typeset_has(&p->plan->rewound, type)) {
        tr_type_entry *entry = &p->plan->types.items[type];
        *entry =
            (tr_type_entry){reason, {system}, {(uint16_t)via}, entry->rewinds + 1, entry->rewound_ticks + p->depth};
        tr_typeset_add(&p->plan->rewound, type);
        p->grew = true;
    }
    if (reason != TR_REWOUND_NEEDED || tr_typeset_has(&p->edited, type)) {
        p->grew = p->grew || !tr_typeset_has(&p->plan->influenced, type);
        tr_typeset_add(&p->plan->influenced, type);
    }
}

static bool is_skipped(const planner *p, uint32_t rank) {
    return p->world->mirror && !p->world->mirror->runs[rank];
}

static const tr_typeset *reads_of(const planner *p, const tr_system_info *system) {
    return system->declared ? &system->reads : &p->world->stateful;
}

static const tr_typeset *writes_of(const planner *p, const tr_system_info *system) {
    return system->declared ? &system->writes : &p->world->stateful;
}

/* Why a system is influenced by what came from outside, or else TR_REWOUND_INFLUENCE. */
static tr_reason direct_reason(const tr_system_info *system, const tr_mistake *mistake) {
    const bool handles = system->stage >= TR_STAGE_JOIN && system->stage <= TR_STAGE_MESSAGE;
    if (handles && tr_typeset_has(&mistake->commands, system->type)) {
        return TR_REWOUND_COMMAND;
    }
    /* A seat's lag is read as its input is. */
    const bool input = mistake->input || tr_typeset_has(&mistake->commands, TR_LAG_TOPIC);
    return input && system->reads_input ? TR_REWOUND_INPUT : TR_REWOUND_INFLUENCE;
}

static void spread_influence(planner *p, const tr_mistake *mistake) {
    for (uint32_t rank = 0; rank < p->world->systems.count; rank++) {
        const tr_system_info *system = p->world->systems.items[rank];
        if (p->plan->system_influenced.items[rank] || is_skipped(p, rank)) {
            continue;
        }
        const tr_reason reason = direct_reason(system, mistake);
        const uint32_t via =
            reason == TR_REWOUND_INFLUENCE ? tr_typeset_common(reads_of(p, system), &p->plan->influenced) : 0;
        if (via != TR_NONE || mistake->everything) {
            p->plan->system_influenced.items[rank] = true;
            TR_EACH_TYPE(type, writes_of(p, system)) {
                add_rewound(p, type, reason, system->number, via);
            }
        }
    }
}

static void add_reruns(planner *p) {
    for (uint32_t rank = 0; rank < p->world->systems.count; rank++) {
        const tr_system_info *system = p->world->systems.items[rank];
        if (p->plan->rerun.items[rank] || is_skipped(p, rank) ||
            (!p->plan->system_influenced.items[rank] &&
             tr_typeset_common(writes_of(p, system), &p->plan->rewound) == TR_NONE)) {
            continue;
        }
        p->plan->rerun.items[rank] = true;
        TR_EACH_TYPE(type, reads_of(p, system)) {
            if (tr_typeset_has(&p->plan->written, type) ||
                (p->world->mirror && tr_typeset_has(writes_of(p, system), type))) {
                add_rewound(p, type, TR_REWOUND_NEEDED, system->number, 0);
            }
        }
    }
}

static void untangle(planner *p) {
    const uint32_t via = tr_typeset_common(&p->tangle, &p->plan->rewound);
    if (via != TR_NONE) {
        p->plan->untangled = true;
        TR_EACH_TYPE(type, &p->tangle) {
            add_rewound(p, type, TR_REWOUND_EDITED, 0, via);
        }
    }
}

static void tie_timers(planner *p) {
    TR_EACH_TYPE(type, &p->reshaped_timers) {
        TR_EACH_TYPE(parent, &p->plan->influenced) {
            if (tr_arena_link(p->world->arenas[type], parent, TR_CHILD) ||
                tr_arena_link(p->world->arenas[type], parent, TR_COMPONENT)) {
                add_rewound(p, type, TR_REWOUND_EDITED, 0, parent);
            }
        }
    }
}

static void survey_delta(planner *p, const tr_delta *delta) {
    const bool client = p->world->mirror;
    const uint32_t count_after = delta->newer ? delta->newer->count : p->world->arenas[delta->type]->count;
    if (client && delta->edit) {
        return;
    }
    tr_typeset_add(&p->plan->written, delta->type);
    const bool reshaped = delta->records.count > 0 || delta->count != count_after;
    if (client ? reshaped : delta->edit) {
        tr_typeset_add(&p->edited, delta->type);
    }
    if (!client && reshaped && p->world->types[delta->type]->category == TR_TIMER) {
        tr_typeset_add(&p->reshaped_timers, delta->type);
    }
}

static void survey_span(planner *p, tr_tick tick) {
    for (tr_tick at = p->world->now; at > tick; at--) {
        const tr_moment *moment = tr_moment_at(p->world, at);
        for (const tr_delta *delta = moment->deltas; delta; delta = delta->next) {
            survey_delta(p, delta);
        }
        if (moment->tangled && !p->world->mirror) {
            tr_typeset_add_all(&p->tangle, &moment->tangle);
        }
    }
    tr_typeset_remove(&p->tangle, TR_SCENE_TYPE);
}

void tr_plan_make(tr_plan *plan, const tr_world *world, const tr_mistake *mistake) {
    planner p = {.plan = plan, .world = world, .depth = world->now - mistake->tick};
    plan->written = plan->influenced = plan->rewound = (tr_typeset){0};
    plan->untangled = mistake->everything && !world->mirror;
    for (uint32_t rank = 0; rank < world->systems.count; rank++) {
        plan->rerun.items[rank] = plan->system_influenced.items[rank] = false;
    }
    survey_span(&p, mistake->tick);
    TR_EACH_TYPE(type, mistake->everything ? &world->stateful : &mistake->types) {
        add_rewound(&p, type, mistake->everything ? TR_REWOUND_FULL : TR_REWOUND_CORRECTED, 0, 0);
    }
    do {
        /* Influence goes first, so that a type is listed under its strongest reason. */
        do {
            p.grew = false;
            spread_influence(&p, mistake);
        } while (p.grew);
        add_reruns(&p);
        untangle(&p);
        tie_timers(&p);
    } while (p.grew);
}

bool tr_plan_reserve(tr_plan *plan, const tr_world *world) {
    const tr_allocator *allocator = &world->allocator;
    const uint32_t systems = world->systems.count;
    return TR_RESERVE(allocator, plan->types, world->highest_type + 1U) &&
           TR_RESERVE(allocator, plan->rerun, systems) && TR_RESERVE(allocator, plan->system_influenced, systems) &&
           TR_RESERVE(allocator, plan->reruns, systems);
}

void tr_plan_release(tr_plan *plan, const tr_allocator *allocator) {
    tr_free(allocator, plan->types.items);
    tr_free(allocator, plan->rerun.items);
    tr_free(allocator, plan->system_influenced.items);
    tr_free(allocator, plan->reruns.items);
}
