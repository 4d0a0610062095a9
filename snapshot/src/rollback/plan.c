/* A type is *influenced* if it may turn out differently this time. Until nothing grows:
 *
 * 1. An influenced system is re-run, and the types that it writes are influenced and rewound.
 * 2. A system that reads an influenced type is influenced.
 * 3. A system that writes a rewound type is re-run.
 * 4. What a re-run system reads or writes is rewound, if it was written in the span.
 * 5. A timer that fires leaves a parent that its handler need not declare. So if its type's tree changed, that is tied
 *    to an influenced type that it hangs on, as by the edit that started it: any system that starts one reads the
 *    parent.
 *
 * No rule applies to an *idle* handler: one that had nothing to handle in the span, and cannot have in the re-run. What
 * a handler is given depends only on the commands and on its own type, so it stays idle until one of those differs.
 *
 * Each rule visits a system once, when a type that it uses is reached, so the order of the systems costs nothing.
 *
 * Where state is replaced and not undone, the plan covers only the replaceable types, and edits stay. Nodes are then
 * put back by id, which takes their subtrees along, so a rewound type whose tree changed is influenced. External nodes
 * have moved on meanwhile, so a re-run system may write what it did not the first time. */
#include "plan.h"

#include "sim/src/logic/commands.h"
#include "sim/src/store/guard.h"

/* Systems by rank: those that a rule applies to, and those of them that it has been applied to. */
typedef struct worklist {
    uint64_t added[TR_MAX_SYSTEMS / 64], taken[TR_MAX_SYSTEMS / 64];
} worklist;

typedef struct planner {
    tr_plan *plan;
    const tr_world *world;
    const tr_rollback_cause *cause;
    const tr_typeset *replaceable;
    tr_typeset reshaped; /* whose tree changed in the span: the replaceable types, or without those the timers */
    tr_typeset tied;     /* the influenced types whose timers have been looked at */
    worklist to_influence, to_rerun;
    uint64_t idle[TR_MAX_SYSTEMS / 64]; /* by rank: the handlers that were idle at first */
    tr_typeset idly_handled;            /* their types */
    uint64_t depth;
    bool joins, leaves; /* the corrected commands have some */
    bool grew;
} planner;

static void add_rank(uint64_t *ranks, uint32_t rank) {
    ranks[rank / 64] |= UINT64_C(1) << rank % 64;
}

static uint64_t *readers_of(const tr_plan *plan, uint32_t type) {
    return plan->users.items + (size_t)type * 2 * plan->rank_words;
}

static uint64_t *writers_of(const tr_plan *plan, uint32_t type) {
    return readers_of(plan, type) + plan->rank_words;
}

static void add_ranks(planner *p, worklist *list, const uint64_t *ranks) {
    for (uint32_t i = 0; i < p->plan->rank_words; i++) {
        list->added[i] |= ranks[i];
    }
    p->grew = true;
}

/* Whether a system is idle, for as long as its type is not influenced. */
static bool starts_idle(const planner *p, const tr_system_info *system) {
    if (system->busy_until > p->cause->tick) {
        return false;
    }
    switch (system->stage) {
    case TR_STAGE_JOIN:
        return !p->joins;
    case TR_STAGE_LEAVE:
        return !p->leaves;
    case TR_STAGE_COMMAND:
        return !tr_typeset_has(&p->cause->commands, system->type);
    case TR_STAGE_MESSAGE:
    case TR_STAGE_TIMER:
    case TR_STAGE_START:
    case TR_STAGE_WATCH:
        /* Replaced state need not be what the handler saw before, even if nothing influenced it. */
        return !p->replaceable && !tr_typeset_has(&p->cause->commands, system->type);
    default:
        return false;
    }
}

/* An idle handler counts as taken, so that no rule is applied to it. */
static void set_idle(planner *p, uint32_t rank, const tr_system_info *handler) {
    add_rank(p->to_influence.taken, rank);
    add_rank(p->to_rerun.taken, rank);
    add_rank(p->idle, rank);
    tr_typeset_add(&p->idly_handled, handler->type);
}

/* Ends the idleness of the handlers of a type that has been influenced. They are among its readers. */
static void wake_handlers(planner *p, uint32_t type) {
    for (uint32_t word = 0; word < p->plan->rank_words; word++) {
        for (uint64_t left = p->idle[word] & readers_of(p->plan, type)[word]; left; left &= left - 1) {
            const uint32_t bit = tr_lowest_bit(left);
            if (p->world->logic->systems.items[word * 64 + bit]->type == type) {
                p->to_influence.taken[word] &= ~(UINT64_C(1) << bit);
                p->to_rerun.taken[word] &= ~(UINT64_C(1) << bit);
            }
        }
    }
}

/* Takes the first waiting system from `rank` on that this world runs. TR_NONE if there is none. */
static uint32_t take_rank(const planner *p, worklist *list, uint32_t rank) {
    while (rank / 64 < p->plan->rank_words) {
        const uint64_t waiting = (list->added[rank / 64] & ~list->taken[rank / 64]) >> rank % 64;
        if (!waiting) {
            rank = (rank | 63) + 1;
            continue;
        }
        rank += tr_lowest_bit(waiting);
        add_rank(list->taken, rank);
        if (!p->world->logic->systems.items[rank]->disabled) {
            return rank;
        }
    }
    return TR_NONE;
}

static void add_rewound(planner *p, uint32_t type, tr_reason reason, uint16_t system, uint32_t via) {
    if (p->replaceable && !tr_typeset_has(p->replaceable, type)) {
        return;
    }
    if (!tr_typeset_has(&p->plan->rewound, type)) {
        tr_type_entry *entry = &p->plan->types.items[type];
        *entry =
            (tr_type_entry){reason, {system}, {(uint16_t)via}, entry->rewinds + 1, entry->rewound_ticks + p->depth};
        tr_typeset_add(&p->plan->rewound, type);
        add_ranks(p, &p->to_rerun, writers_of(p->plan, type));
    }
    const bool replayed = reason == TR_REWOUND_NEEDED || reason == TR_REWOUND_UNSAVED;
    if ((!replayed || (p->replaceable && tr_typeset_has(&p->reshaped, type))) &&
        !tr_typeset_has(&p->plan->influenced, type)) {
        tr_typeset_add(&p->plan->influenced, type);
        add_ranks(p, &p->to_influence, readers_of(p->plan, type));
        if (tr_typeset_has(&p->idly_handled, type)) {
            wake_handlers(p, type);
        }
    }
}

static const tr_typeset *reads_of(const tr_world *world, const tr_system_info *system) {
    return system->declared ? &system->reads : &world->registry.stateful;
}

static const tr_typeset *writes_of(const tr_world *world, const tr_system_info *system) {
    return system->declared ? &system->writes : &world->registry.stateful;
}

/* Why a system is influenced by what came from outside, or else TR_REWOUND_INFLUENCE. */
static tr_reason direct_reason(const tr_system_info *system, const tr_rollback_cause *cause) {
    const bool handles = system->stage >= TR_STAGE_JOIN && system->stage <= TR_STAGE_MESSAGE;
    if (handles && tr_typeset_has(&cause->commands, system->type)) {
        return TR_REWOUND_COMMAND;
    }
    /* A seat's lag is read as its input is. */
    const bool input = cause->input || tr_typeset_has(&cause->commands, TR_LAG_TOPIC);
    return input && system->reads_input ? TR_REWOUND_INPUT : TR_REWOUND_INFLUENCE;
}

static void spread_influence(planner *p) {
    worklist *list = &p->to_influence;
    for (uint32_t rank = take_rank(p, list, 0); rank != TR_NONE; rank = take_rank(p, list, rank + 1)) {
        const tr_system_info *system = p->world->logic->systems.items[rank];
        const tr_typeset reached = tr_typeset_without(writes_of(p->world, system), &p->plan->influenced);
        add_rank(p->to_rerun.added, rank);
        const tr_reason reason = direct_reason(system, p->cause);
        const uint32_t via =
            reason == TR_REWOUND_INFLUENCE ? tr_typeset_common(reads_of(p->world, system), &p->plan->influenced) : 0;
        TR_EACH_TYPE(type, &reached) {
            add_rewound(p, type, reason, system->number, via);
        }
    }
}

static void add_reruns(planner *p) {
    worklist *list = &p->to_rerun;
    for (uint32_t rank = take_rank(p, list, 0); rank != TR_NONE; rank = take_rank(p, list, rank + 1)) {
        const tr_system_info *system = p->world->logic->systems.items[rank];
        const tr_typeset kept = tr_typeset_without(reads_of(p->world, system), &p->plan->rewound);
        p->plan->rerun.items[rank] = true;
        TR_EACH_TYPE(type, &kept) {
            if (tr_typeset_has(&p->plan->written, type) ||
                (p->replaceable && tr_typeset_has(writes_of(p->world, system), type))) {
                add_rewound(p, type, TR_REWOUND_NEEDED, system->number, 0);
            }
        }
    }
}

static void tie_timers(planner *p) {
    const tr_typeset parents = tr_typeset_without(&p->plan->influenced, &p->tied);
    p->tied = p->plan->influenced;
    TR_EACH_TYPE(parent, &parents) {
        const tr_arena *arena = p->world->store.arenas[parent];
        for (uint32_t i = 0; i < arena->child_links.count; i++) {
            const uint32_t type = arena->child_links.items[i]->type;
            if (tr_typeset_has(&p->reshaped, type)) {
                add_rewound(p, type, TR_REWOUND_EDITED, 0, parent);
            }
        }
    }
}

static void scan_span(planner *p, tr_tick tick) {
    const tr_world *world = p->world;
    for (tr_tick at = world->history.now; at > tick; at--) {
        for (const tr_delta *delta = tr_tick_record_at(world, at)->deltas; delta; delta = delta->next) {
            if (p->replaceable && delta->edit) {
                continue;
            }
            const tr_arena *arena = world->store.arenas[delta->type];
            tr_typeset_add(&p->plan->written, delta->type);
            if ((p->replaceable || arena->info->category == TR_TIMER) && tr_delta_reshaped(delta, arena)) {
                tr_typeset_add(&p->reshaped, delta->type);
            }
        }
    }
}

static void scan_seat_changes(planner *p) {
    for (tr_tick at = p->world->history.now; at > p->cause->tick; at--) {
        const tr_bytes *commands = &tr_tick_record_at(p->world, at)->commands;
        for (tr_command_cursor c = tr_commands_of(commands); tr_commands_next_of(p->world, &c, 0);) {
            p->joins |= c.command.kind == TR_JOIN;
            p->leaves |= c.command.kind == TR_LEAVE;
        }
    }
}

void tr_plan_make(tr_plan *plan, const tr_world *world, const tr_rollback_cause *cause) {
    planner p = {.plan = plan,
                 .world = world,
                 .cause = cause,
                 .replaceable = cause->replaceable,
                 .depth = world->history.now - cause->tick};
    plan->written = plan->influenced = plan->rewound = (tr_typeset){0};
    if (tr_typeset_has(&cause->commands, 0)) {
        scan_seat_changes(&p);
    }
    for (uint32_t rank = 0; rank < world->logic->systems.count; rank++) {
        const tr_system_info *system = world->logic->systems.items[rank];
        plan->rerun.items[rank] = false;
        if (cause->everything || direct_reason(system, cause) != TR_REWOUND_INFLUENCE) {
            add_rank(p.to_influence.added, rank);
        }
        if (!cause->everything && starts_idle(&p, system)) {
            set_idle(&p, rank, system);
        }
    }
    scan_span(&p, cause->tick);
    TR_EACH_TYPE(type, cause->everything ? &world->registry.stateful : &cause->types) {
        add_rewound(&p, type, cause->everything ? TR_REWOUND_FULL : TR_REWOUND_CORRECTED, 0, 0);
    }
    TR_EACH_TYPE(type, &cause->unsaved) {
        add_rewound(&p, type, TR_REWOUND_UNSAVED, 0, 0);
    }
    do {
        /* Influence goes first, so that a type is listed under its strongest reason. */
        do {
            p.grew = false;
            spread_influence(&p);
        } while (p.grew);
        add_reruns(&p);
        if (!p.replaceable) {
            tie_timers(&p);
        }
    } while (p.grew);
}

static bool index_users(tr_plan *plan, const tr_world *world) {
    plan->rank_words = TR_MAX((world->logic->systems.count + 63) / 64, 1);
    const uint32_t words = (world->registry.highest_type + 1U) * 2 * plan->rank_words;
    if (!TR_RESERVE(&world->allocator, plan->users, words)) {
        return false;
    }
    memset(plan->users.items, 0, words * sizeof *plan->users.items);
    for (uint32_t rank = 0; rank < world->logic->systems.count; rank++) {
        TR_EACH_TYPE(type, reads_of(world, world->logic->systems.items[rank])) {
            add_rank(readers_of(plan, type), rank);
        }
        TR_EACH_TYPE(type, writes_of(world, world->logic->systems.items[rank])) {
            add_rank(writers_of(plan, type), rank);
        }
    }
    plan->users_fixed = world->registry.started;
    return true;
}

static void release(tr_world *world, tr_extension *extension) {
    tr_plan *plan = (tr_plan *)extension;
    tr_free(&world->allocator, plan->types.items);
    tr_free(&world->allocator, plan->rerun.items);
    tr_free(&world->allocator, plan->users.items);
    tr_free(&world->allocator, plan->reruns.items);
}

static const tr_extension_kind plan_kind = {sizeof(tr_plan), {[TR_ON_RELEASE] = release}};

const tr_plan *tr_plan_find(const tr_world *world) {
    return tr_extension_find(world, &plan_kind);
}

tr_plan *tr_plan_reserve(tr_world *world) {
    const tr_allocator *allocator = &world->allocator;
    const uint32_t systems = world->logic->systems.count;
    tr_plan *plan = tr_extension_get(world, &plan_kind);
    if (plan && TR_RESERVE(allocator, plan->types, world->registry.highest_type + 1U) &&
        TR_RESERVE(allocator, plan->rerun, systems) && TR_RESERVE(allocator, plan->reruns, systems) &&
        (plan->users_fixed || index_users(plan, world))) {
        return plan;
    }
    tr_out_of_memory(world);
    return NULL;
}
