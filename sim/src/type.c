#include "guard.h"

static tr_status check_desc(tr_world *world, const tr_type_desc *desc, uint32_t number) {
    if (tr_check_name(desc->name, "type", &world->error) || TR_CHECK_RESERVED(desc, &world->error)) {
        return tr_raise(world);
    }
    if (number > TR_MAX_TYPES) {
        return tr_refuse(world, TR_ERR_LIMIT, "%s would be type %" PRIu32 "; the limit is %d", desc->name, number,
                         TR_MAX_TYPES);
    }
    if (desc->capacity > TR_MAX_NODES) {
        return tr_refuse(world, TR_ERR_LIMIT, "the capacity of %s is past the limit of %d nodes", desc->name,
                         TR_MAX_NODES);
    }
    if (world->types[number]) {
        return tr_refuse(world, TR_ERR_DUPLICATE_NAME, "%s cannot be type %" PRIu32 ", which is %s", desc->name, number,
                         world->types[number]->name);
    }
    if (tr_find_type(world, desc->name).number || strcmp(desc->name, world->types[TR_SCENE_TYPE]->name) == 0) {
        return tr_refuse(world, TR_ERR_DUPLICATE_NAME, "there is already a type named %s", desc->name);
    }
    return TR_OK;
}

tr_type tr_register(tr_world *world, const tr_type_desc *desc) {
    const tr_allocator *allocator = &world->allocator;
    const uint32_t number = desc->handle.number ? desc->handle.number : world->highest_type + 1;
    if (tr_require_unstarted(world, "tr_register") || check_desc(world, desc, number)) {
        return (tr_type){0};
    }
    tr_layout layout;
    if (tr_layout_build(&layout, allocator, desc->name, desc->size, desc->align, desc->fields, &world->error)) {
        tr_raise(world);
        return (tr_type){0};
    }
    tr_type_info *info = tr_alloc(allocator, 1, sizeof *info);
    if (info) {
        *info = (tr_type_info){"", layout, desc->capacity, desc->unpooled, desc->awake, desc->destroy, desc->user};
        memcpy(info->name, desc->name, strlen(desc->name));
        world->arenas[number] = tr_arena_create(allocator, info, (uint16_t)number);
    }
    if (!world->arenas[number]) {
        tr_layout_release(&layout, allocator);
        tr_free(allocator, info);
        tr_out_of_memory(world);
        return (tr_type){0};
    }
    world->types[number] = info;
    world->full_access[number] = TR_MAY_READ | TR_MAY_WRITE;
    world->read_access[number] = TR_MAY_READ;
    tr_typeset_add(&world->registered, number);
    world->highest_type = TR_MAX(world->highest_type, number);
    return (tr_type){(uint16_t)number};
}

tr_type tr_find_type(const tr_world *world, const char *name) {
    TR_EACH_TYPE(type, &world->registered) {
        if (name && strcmp(world->types[type]->name, name) == 0) {
            return (tr_type){(uint16_t)type};
        }
    }
    return (tr_type){0};
}

tr_type tr_next_type(const tr_world *world, tr_type after) {
    const uint32_t next = tr_typeset_next(&world->registered, after.number + 1U);
    return (tr_type){next == TR_NONE ? 0 : (uint16_t)next};
}

const char *tr_type_name(const tr_world *world, tr_type type) {
    return type.number <= TR_MAX_TYPES && world->types[type.number] ? world->types[type.number]->name : NULL;
}
