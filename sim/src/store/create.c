#include "create.h"

#include "attach.h"
#include "derive_id.h"
#include "find.h"
#include "hook.h"

static TR_INLINE tr_status choose_owner(tr_world *world, const tr_node_desc *desc, tr_node parent, tr_seat *owner) {
    if (tr_require_owner(world, desc->owner)) {
        return TR_ERR_INVALID;
    }
    const tr_id cause = desc->cause.bits ? desc->cause : world->run.cause;
    tr_arena *arena = cause.bits ? tr_arena_of(world, cause) : NULL;
    *owner = desc->owner;
    if (arena) {
        if (!tr_may(world, arena->type, TR_MAY_READ)) {
            return world->run.error.status;
        }
        const uint32_t row = *owner ? TR_NONE : tr_row_of(world, arena, cause);
        *owner = row == TR_NONE ? *owner : arena->metas.items[row].owner;
    }
    if (*owner == 0 || *owner == TR_UNOWNED) {
        *owner = *owner ? 0 : tr_node_meta(parent)->owner;
    }
    return TR_OK;
}

TR_COLD tr_status tr_make_room(tr_world *world, tr_arena *arena) {
    if (arena->count == TR_MAX_NODES) {
        return tr_refuse(world, TR_ERR_LIMIT, "%s is at the limit of %d nodes", arena->info->name, TR_MAX_NODES);
    }
    if (!tr_arena_resize(arena, TR_MIN(arena->capacity + arena->capacity / 2 + 7, TR_MAX_NODES))) {
        return tr_out_of_memory(world);
    }
    tr_request_compaction(world, arena);
    return TR_OK;
}

static void run_awake_hook(tr_world *world, const tr_arena *arena, uint32_t row) {
    const tr_caller_frame outer = tr_hook_enter(world, arena->info, arena->ids[row]);
    arena->info->awake(world, world->run.cause, tr_arena_value(arena, row), arena->info->user);
    tr_hook_leave(world, outer);
}

/* Gives the record its slot. All the room must be reserved. */
static TR_INLINE void append(tr_world *world, tr_arena *arena, tr_record *record, const void *initial) {
    record->meta.slot = tr_arena_take_slot(arena);
    arena->count++;
    tr_attach(world, arena, record);
    uint8_t *value = arena->values + (size_t)record->row * arena->size;
    tr_arena_prefetch_onward(arena, record->row);
    if (initial) {
        tr_copy(value, initial, arena->size);
    } else if (arena->size > 0) {
        memset(value, 0, arena->size);
    }
}

/* Inlined, so that the form for components is compiled without all that does not apply to it. */
static TR_INLINE tr_id create(tr_world *world, const tr_node_desc *desc, tr_node parent) {
    tr_arena *arena = world->store.arenas[desc->type.number];
    tr_record record;
    record.meta.flags = (uint16_t)(arena->info->birth_flags | (tr_node_meta(parent)->flags & TR_IS_PARKED));
    record.row = arena->count;
    tr_edit edit = {0};
    if (tr_attach_check(world, arena, TR_NONE, parent, desc->role, desc->key, &record) ||
        choose_owner(world, desc, parent, &record.meta.owner) ||
        (arena->info->awake && tr_edit_begin_hooked(world, &edit, arena->info))) {
        return (tr_id){0};
    }
    if (!tr_derive_id(world, desc, parent, &record) || !tr_attach_reserve(world, arena, parent.arena, &record)) {
        tr_out_of_memory(world);
        return (tr_id){0};
    }
    if (arena->count == arena->capacity && tr_make_room(world, arena)) {
        return (tr_id){0};
    }
    append(world, arena, &record, desc->value);
    if (arena->info->awake) {
        run_awake_hook(world, arena, record.row);
    }
    return tr_edit_end(world, &edit) ? (tr_id){0} : record.id;
}

TR_NOINLINE tr_id tr_create_under(tr_world *world, const tr_node_desc *desc, tr_node parent) {
    return create(world, desc, parent);
}

tr_node tr_find_local_place(tr_world *world, tr_id parent) {
    const tr_node found = tr_find(world, parent, TR_MAY_READ);
    if (!found.arena || tr_is_local(found.arena)) {
        return found;
    }
    if (!tr_proxy_of(world, parent).arena) {
        const tr_node_desc desc = {.type = {TR_PROXY_TYPE}, .key = parent.bits};
        tr_create_under(world, &desc, (tr_node){world->store.arenas[TR_SCENE_TYPE], 0});
    }
    const tr_node proxy = tr_proxy_of(world, parent);
    if (proxy.arena) {
        /* The new local node inherits the proxy's owner, and the simulated node's owner may have changed. */
        tr_node_meta(proxy)->owner = tr_node_meta(found)->owner;
    }
    return proxy;
}

static TR_INLINE tr_node find_parent(tr_world *world, tr_type type, tr_id parent) {
    return tr_may_use(world, type, TR_MAY_PLACE) ? tr_find_place(world, world->store.arenas[type.number], parent)
                                                 : (tr_node){0};
}

static tr_id create_any(tr_world *world, const tr_node_desc *desc, tr_id parent) {
    const tr_node found = find_parent(world, desc->type, parent);
    return found.arena ? tr_create_under(world, desc, found) : (tr_id){0};
}

tr_id tr_create(tr_world *world, const tr_node_desc *desc) {
    if (desc->reserved[0] | desc->reserved[1]) {
        TR_REQUIRE_RESERVED(desc, &world->run.error);
        tr_raise(world);
        return (tr_id){0};
    }
    return create_any(world, desc, desc->parent.bits ? desc->parent : tr_scene_id(world));
}

TR_NOINLINE static tr_id add_any_component(tr_world *world, tr_id parent, tr_type type, const void *value) {
    const tr_node found = find_parent(world, type, parent);
    return found.arena ? create(world, &(tr_node_desc){.type = type, .role = TR_COMPONENT, .value = value}, found)
                       : (tr_id){0};
}

/* The child that the running system has just made, if `id` names it and it has no flag but TR_AWAITS_START. */
static TR_INLINE tr_node latest_child(const tr_world *world, tr_id id) {
    const uint64_t type = tr_id_type_at(id, world->store.location);
    if (!world->run.system || type >= TR_TYPE_END || !(world->run.access[type] & TR_MAY_READ)) {
        return (tr_node){0};
    }
    const tr_node node = {world->store.arenas[type], world->store.arenas[type]->count - 1};
    const bool found = node.row != TR_NONE && tr_same(node.arena->ids[node.row], id) &&
                       !(tr_node_meta(node)->flags & ~TR_AWAITS_START) && tr_was_just_attached(world, node);
    return found ? node : (tr_node){0};
}

/* Most components go on a child that was just made, and need no hook, no memory and no hashing. This does what
 * `create` would for those, in half the instructions. */
tr_id tr_add_component(tr_world *world, tr_id parent, tr_type type, const void *value) {
    const tr_node parent_node = latest_child(world, parent);
    if (!TR_LIKELY(parent_node.arena && type.number - 1U < TR_MAX_TYPES &&
                   world->run.access[type.number] & TR_MAY_PLACE)) {
        return add_any_component(world, parent, type, value);
    }
    tr_arena *arena = world->store.arenas[type.number];
    const tr_link *link = tr_arena_link(arena, parent_node.arena->type, TR_COMPONENT);
    const uint32_t parent_slot = tr_node_meta(parent_node)->slot;
    const tr_id id = tr_implied_id(world, type.number, parent);
    if (!TR_LIKELY(link && tr_link_page(link, parent_slot) && tr_link_get(link, parent_slot) == TR_NONE &&
                   arena->open && arena->count < arena->capacity && !arena->info->awake &&
                   !(arena->info->birth_flags & ~TR_AWAITS_START) && world->run.sequence->ordinal < UINT32_MAX &&
                   tr_implied_id_is_free(world, arena, link, id))) {
        return add_any_component(world, parent, type, value);
    }
    tr_seat owner = 0;
    if (choose_owner(world, &(tr_node_desc){0}, parent_node, &owner)) {
        return (tr_id){0};
    }
    const uint16_t flags = (arena->info->birth_flags & TR_AWAITS_START) | TR_IS_COMPONENT | TR_IS_IMPLIED;
    append(world, arena, &(tr_record){id, parent, .meta = {0, parent_slot, owner, flags}, .row = arena->count}, value);
    return id;
}

tr_id tr_add_child(tr_world *world, tr_id parent, tr_type type, const void *value) {
    return create_any(world, &(tr_node_desc){.type = type, .value = value}, parent);
}

tr_id tr_spawn(tr_world *world, tr_id cause, tr_type type, const void *value) {
    return create_any(world, &(tr_node_desc){.type = type, .cause = cause, .value = value}, tr_scene_id(world));
}
