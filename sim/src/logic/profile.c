#include "profile.h"

#include "sim/src/store/entity.h"
#include "sim/src/store/guard.h"

tr_status tr_set_profiler(tr_world *world, const tr_profiler *profiler) {
    if (tr_require_idle(world, "tr_set_profiler")) {
        return TR_ERR_BUSY;
    }
    if (profiler && TR_REQUIRE_RESERVED(profiler, &world->run.error)) {
        return tr_raise(world);
    }
    world->logic->profiler = profiler ? *profiler : (tr_profiler){0};
    return TR_OK;
}

void tr_profile_report(tr_world *world, tr_zone_kind kind, tr_tick tick, bool begins) {
    const tr_profiler *profiler = &world->logic->profiler;
    const tr_system_info *system = kind == TR_ZONE_SYSTEM ? world->run.system : NULL;
    tr_zone zone = {.kind = kind,
                    .rerun = world->logic->rerunning,
                    .name = kind == TR_ZONE_TICK ? "tick" : "rollback",
                    .tick = tick};
    if (system) {
        zone.system.number = system->number;
        zone.name = system->name;
    }
    if (system && system->state && !begins) {
        zone.calls = system->state->calls;
        zone.reused = system->state->reused;
    }
    (begins ? profiler->begin : profiler->end)(&zone, profiler->user);
}

void tr_profile_calls(tr_world *world, const tr_memo *memo, const uint32_t *rows, uint32_t row_count, uint32_t calls) {
    const tr_logic *logic = world->logic;
    const tr_system_info *system = world->run.system;
    tr_system_state *state = system->state;
    state->calls = calls;
    state->reused = memo->calls - calls;
    if (!logic->rerunning) {
        return;
    }
    state->stats.rerun += calls;
    state->stats.reused += state->reused;
    state->stats.by_cause[TR_RERUN_ALL] += rows ? 0 : calls;
    for (uint32_t i = 0; (rows || logic->profiler.on_rerun) && i < row_count; i++) {
        const uint32_t row = rows ? rows[i] : i;
        if (!memo->called.items[row]) {
            continue;
        }
        const tr_rerun_cause cause = rows ? (tr_rerun_cause)logic->reuse.causes.items[row] : TR_RERUN_ALL;
        state->stats.by_cause[cause] += rows != NULL;
        if (logic->profiler.on_rerun) {
            const tr_id entity = tr_entity_id(world->store.arenas[system->terms[0].type.number], row);
            logic->profiler.on_rerun((tr_system){system->number}, entity, cause, logic->profiler.user);
        }
    }
}

tr_call_stats tr_calls_of_system(const tr_world *world, tr_system system) {
    for (uint32_t rank = 0; rank < world->logic->systems.count; rank++) {
        const tr_system_info *info = world->logic->systems.items[rank];
        if (info->number == system.number && info->state) {
            return info->state->stats;
        }
    }
    return (tr_call_stats){0};
}

const char *tr_rerun_cause_name(tr_rerun_cause cause) {
    static const char *const names[TR_RERUN_CAUSES] = {"own_terms", "read_by_id", "input", "whole_type",
                                                       "untracked", "nearby",     "all"};
    return (uint32_t)cause < TR_RERUN_CAUSES ? names[cause] : "unknown";
}
