#include "attach.h"

#include "find.h"

tr_status tr_refuse_parent(tr_world *world, const tr_arena *arena, tr_node parent) {
    const tr_type_info *parent_info = parent.arena->info;
    if (tr_node_meta(parent)->flags & TR_IS_DISPOSING) {
        return tr_miss(world, TR_ERR_GONE, tr_public_id(world, parent.arena->ids[parent.row]), 0);
    }
    return tr_refuse(world, TR_ERR_INVALID, "a %s cannot hang on %s, which is %s", arena->info->name, parent_info->name,
                     tr_category_phrase(parent_info->category));
}

tr_status tr_refuse_attachment(tr_world *world, const tr_arena *arena, tr_node parent, tr_role role, uint64_t key) {
    const char *name = arena->info->name;
    const tr_id shown = tr_public_id(world, parent.arena->ids[parent.row]);
    const char *parent_name = world->registry.types[tr_id_type(shown)]->name;
    const uint64_t id = shown.bits;
    if (role != TR_CHILD && (role != TR_COMPONENT || key != 0)) {
        return tr_refuse(world, TR_ERR_INVALID, "a %s must be a child, or a component without a key", name);
    }
    if (world->run.sequence->ordinal == UINT32_MAX) {
        return tr_refuse(world, TR_ERR_LIMIT, "too many nodes were attached in one tick");
    }
    if (role == TR_COMPONENT) {
        return tr_refuse(world, TR_ERR_DUPLICATE_COMPONENT, "%s %016" PRIx64 " already has a %s component", parent_name,
                         id, name);
    }
    return tr_refuse(world, TR_ERR_DUPLICATE_KEY, "%s %016" PRIx64 " already has a %s child with key %" PRIu64,
                     parent_name, id, name, key);
}
