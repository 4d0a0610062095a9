/* Reading the latest plan. */

#include "plan.h"

#include <treering/type.h>

#include <stdio.h>

tr_type_plan tr_plan_of_type(const tr_world *world, tr_type type) {
    const tr_plan *plan = tr_plan_find(world);
    if (!plan || type.number > TR_MAX_TYPES || type.number >= plan->types.capacity) {
        return (tr_type_plan){0};
    }
    const tr_type_entry *entry = &plan->types.items[type.number];
    if (!tr_typeset_has(&plan->rewound, type.number)) {
        return (tr_type_plan){.rewinds = entry->rewinds, .rewound_ticks = entry->rewound_ticks};
    }
    return (tr_type_plan){.reason = entry->reason,
                          .system = entry->system,
                          .via = entry->via,
                          .rewinds = entry->rewinds,
                          .rewound_ticks = entry->rewound_ticks};
}

tr_system_plan tr_plan_of_system(const tr_world *world, tr_system system) {
    const tr_plan *plan = tr_plan_find(world);
    for (uint32_t rank = 0; plan && rank < TR_MIN(world->logic->systems.count, plan->reruns.capacity); rank++) {
        if (world->logic->systems.items[rank]->number == system.number) {
            return (tr_system_plan){.rerun = plan->rerun.items[rank], .reruns = plan->reruns.items[rank]};
        }
    }
    return (tr_system_plan){0};
}

static int explain(tr_reason reason, bool partial, const char *system, const char *via, char *text, size_t size) {
    switch (reason) {
    case TR_REWOUND_FULL:
        return snprintf(text, size, "the rollback was a full one");
    case TR_REWOUND_CORRECTED:
        return snprintf(text, size, partial ? "corrected by the server" : "corrected by the caller");
    case TR_REWOUND_INPUT:
        return snprintf(text, size, "written by '%s', which reads input", system);
    case TR_REWOUND_COMMAND:
        return snprintf(text, size, "written by '%s', which handles a corrected command", system);
    case TR_REWOUND_INFLUENCE:
        return snprintf(text, size, "written by '%s', which reads %s", system, via);
    case TR_REWOUND_NEEDED:
        return snprintf(text, size, "used by '%s', which is re-run", system);
    case TR_REWOUND_EDITED:
        return snprintf(text, size, "its timers hang on %s", via);
    case TR_REWOUND_UNSAVED:
        return snprintf(text, size, "re-run to save it for a confirmed tick");
    case TR_KEPT:
        break;
    }
    return snprintf(text, size, "not rewound");
}

size_t tr_plan_explain(const tr_world *world, const tr_type_plan *plan, char *text, size_t size) {
    const char *system = tr_system_name(world, plan->system);
    const char *via = tr_type_name(world, plan->via);
    return (size_t)explain(plan->reason, world->store.partial, system ? system : "?", via ? via : "?", text, size);
}
