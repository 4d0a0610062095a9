#include "client_logic.h"

tr_typeset tr_predicted_types(const tr_world *world) {
    tr_typeset predicted = {0};
    TR_EACH_TYPE(type, tr_stateful_types(world)) {
        if (tr_type_info_at(world, type)->replication.predict) {
            tr_typeset_add(&predicted, type);
        }
    }
    return predicted;
}

bool tr_runs_on_client(const tr_typeset *predicted, const tr_system_info *system) {
    /* Who comes and goes, and what messages are on their way, only the server knows. */
    const bool foreseeable = system->stage == TR_STAGE_COMMAND || system->stage >= TR_STAGE_TIMER;
    const tr_typeset *writes = system->declared ? &system->writes : predicted;
    return foreseeable && !system->server_only && tr_typeset_common(writes, predicted) != TR_NONE;
}

/* On a client, tr_recall visits the present in place of a past. */
static void add_used(const tr_world *world, const tr_typeset *types, tr_typeset *used) {
    TR_EACH_TYPE(type, types) {
        const tr_type_info *info = tr_type_info_at(world, type);
        tr_typeset_add(used, info->category == TR_PAST ? info->past.of.number : type);
    }
}

tr_typeset tr_types_used_on_client(const tr_world *world) {
    const tr_typeset predicted = tr_predicted_types(world);
    tr_typeset used = {0};
    for (uint32_t rank = 0; rank < tr_system_count(world); rank++) {
        const tr_system_info *system = tr_system_at(world, rank);
        if (tr_runs_on_client(&predicted, system)) {
            add_used(world, system->declared ? &system->reads : tr_stateful_types(world), &used);
            add_used(world, &system->writes, &used);
        }
    }
    return used;
}

uint32_t tr_judged_depth(const tr_world *world) {
    uint32_t depth = tr_deepest_past(world);
    for (uint32_t rank = 0; rank < tr_system_count(world); rank++) {
        const tr_system_info *system = tr_system_at(world, rank);
        uint32_t deepest_read = 0;
        TR_EACH_TYPE(type, &system->reads) {
            const tr_type_info *info = tr_type_info_at(world, type);
            deepest_read = info->category == TR_PAST ? TR_MAX(deepest_read, info->past.ticks) : deepest_read;
        }
        depth = system->reads_input && deepest_read > 0 ? TR_MIN(depth, deepest_read) : depth;
    }
    return depth;
}
