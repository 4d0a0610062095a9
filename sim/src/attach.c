#include "attach.h"

tr_status tr_refuse_attachment(tr_world *world, const tr_arena *arena, tr_node parent, tr_role role, uint64_t key) {
    const char *name = arena->info->name;
    const char *holder = parent.arena->info->name;
    const uint64_t id = parent.arena->ids[parent.row].bits;
    if (role != TR_CHILD && (role != TR_COMPONENT || key != 0)) {
        return tr_refuse(world, TR_ERR_INVALID, "a %s must be a child, or a component without a key", name);
    }
    if (world->sequence->ordinal == UINT32_MAX) {
        return tr_refuse(world, TR_ERR_LIMIT, "too many nodes were attached in one tick");
    }
    if (role == TR_COMPONENT) {
        return tr_refuse(world, TR_ERR_DUPLICATE_COMPONENT, "%s %016" PRIx64 " already has a %s component", holder, id,
                         name);
    }
    return tr_refuse(world, TR_ERR_DUPLICATE_KEY, "%s %016" PRIx64 " already has a %s child with key %" PRIu64, holder,
                     id, name, key);
}
