#include "logic.h"
#include "schedule.h"
#include "sim/src/store/foreign.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/scene.h"

static bool has_payload(tr_category category) {
    return category >= TR_EVENT && category <= TR_EFFECT;
}

static tr_status check_category(tr_world *world, const tr_type_desc *desc) {
    if ((desc->awake || desc->destroy) && desc->category != TR_SIMULATED && desc->category != TR_LOCAL) {
        return tr_refuse(world, TR_ERR_INVALID, "%s is %s, which has no hooks", desc->name,
                         tr_category_phrase(desc->category));
    }
    if (has_payload(desc->category) &&
        (desc->size > TR_MAX_PAYLOAD || desc->align > TR_MAX_PAYLOAD_ALIGN || desc->fields[TR_MAX_FIELDS - 1].name)) {
        return tr_refuse(world, TR_ERR_LIMIT, "%s is a payload, so its limits are size %d, alignment %d and %d fields",
                         desc->name, TR_MAX_PAYLOAD, TR_MAX_PAYLOAD_ALIGN, TR_MAX_FIELDS - 1);
    }
    return TR_OK;
}

static tr_status check_desc(tr_world *world, const tr_type_desc *desc, uint32_t number) {
    if (tr_require_name(desc->name, "type", &world->run.error) || TR_REQUIRE_RESERVED(desc, &world->run.error)) {
        return tr_raise(world);
    }
    if (number == 0 || number > TR_MAX_TYPES) {
        return tr_refuse(world, TR_ERR_LIMIT, "%s would be type %" PRIu32 "; the limit is %d", desc->name,
                         number ? number : TR_MAX_TYPES + 1, TR_MAX_TYPES);
    }
    if (desc->capacity > TR_MAX_NODES) {
        return tr_refuse(world, TR_ERR_LIMIT, "the capacity of %s is past the limit of %d nodes", desc->name,
                         TR_MAX_NODES);
    }
    if (world->registry.types[number]) {
        return tr_refuse(world, TR_ERR_DUPLICATE_NAME, "%s cannot be type %" PRIu32 ", which is %s", desc->name, number,
                         world->registry.types[number]->name);
    }
    if (tr_find_type(world, desc->name).number || strcmp(desc->name, world->registry.types[TR_SCENE_TYPE]->name) == 0) {
        return tr_refuse(world, TR_ERR_DUPLICATE_NAME, "there is already a type named %s", desc->name);
    }
    return check_category(world, desc);
}

/* Local types count down, so that a machine without them numbers the others in the same way. */
static uint32_t number_for(const tr_world *world, const tr_type_desc *desc) {
    if (desc->handle.number || desc->category != TR_LOCAL) {
        return desc->handle.number ? desc->handle.number : world->registry.highest_type + 1;
    }
    uint32_t number = TR_MAX_TYPES;
    while (number > 0 && world->registry.types[number]) {
        number--;
    }
    return number;
}

static tr_status build_layouts(tr_type_info *info, const tr_allocator *allocator, const tr_type_desc *desc,
                               tr_error *error) {
    tr_field fields[TR_MAX_FIELDS] = {0};
    uint32_t size = desc->size;
    if (has_payload(desc->category) && desc->category != TR_EVENT &&
        tr_layout_build(&info->payload, allocator, desc->name, size, desc->align, desc->fields, error)) {
        return error->status;
    }
    if (desc->category != TR_LOCAL && desc->category != TR_EVENT) {
        memcpy(fields, desc->fields, sizeof fields);
    } else if (size > 0) {
        fields[0] = (tr_field){.name = "bytes", .kind = TR_KIND_U8, .size = 1, .count = size};
    }
    if (tr_is_scheduled(desc->category)) {
        size = tr_schedule_append_fields(fields, size);
    }
    return tr_layout_build(&info->layout, allocator, desc->name, size, desc->align, fields, error);
}

static void describe(tr_type_info *info, const tr_type_desc *desc) {
    static const uint16_t birth_flags[TR_PAST + 1] = {[TR_LOCAL] = TR_WAS_MOVED | TR_IS_UNSIMULATED,
                                                      [TR_TIMER] = TR_WAS_MOVED | TR_IS_LEAF_ONLY,
                                                      [TR_MESSAGE] = TR_WAS_MOVED | TR_IS_LEAF_ONLY,
                                                      [TR_FOREIGN] = TR_WAS_MOVED | TR_IS_LEAF_ONLY | TR_IS_UNSIMULATED,
                                                      [TR_PAST] = TR_WAS_MOVED | TR_IS_LEAF_ONLY};
    const tr_category category = desc->category;
    *info = (tr_type_info){.category = category,
                           .capacity = desc->capacity,
                           .birth_flags = birth_flags[category],
                           .forbidden_parent_flags =
                               TR_IS_DISPOSING | TR_IS_LEAF_ONLY | (category == TR_LOCAL ? 0 : TR_IS_UNSIMULATED),
                           .unpooled = desc->unpooled,
                           .has_no_history = category == TR_LOCAL,
                           .hidden = category == TR_MESSAGE || category >= TR_FOREIGN,
                           .tracks_pending = tr_is_scheduled(category),
                           .awake = desc->awake,
                           .destroy = desc->destroy,
                           .user = desc->user};
    memcpy(info->name, desc->name, strlen(desc->name));
}

static bool has_nodes(tr_category category) {
    return category != TR_EVENT && category != TR_COMMAND && category != TR_EFFECT;
}

static void add_to_registry(tr_world *world, uint32_t number, tr_type_info *info) {
    const uint8_t all = TR_MAY_READ | TR_MAY_WRITE | TR_MAY_PLACE | TR_MAY_ALTER;
    world->registry.types[number] = info;
    tr_typeset_add(&world->registry.registered, number);
    if (info->category == TR_LOCAL) {
        world->registry.idle_access[number] = world->registry.view_access[number] = all;
        return;
    }
    world->registry.highest_type = TR_MAX(world->registry.highest_type, number);
    if (has_nodes(info->category)) {
        world->registry.idle_access[number] = world->registry.sim_access[number] =
            info->category == TR_SIMULATED ? all
                                           : TR_MAY_READ | TR_MAY_ALTER | (tr_is_storage(info) ? 0 : TR_MAY_WRITE);
        world->registry.view_access[number] = TR_MAY_READ;
        tr_typeset_add(&world->registry.stateful, number);
    }
}

tr_type tr_type_add(tr_world *world, const tr_type_desc *desc) {
    const tr_allocator *allocator = &world->allocator;
    const uint32_t number = number_for(world, desc);
    if ((desc->category == TR_LOCAL ? tr_require_idle : tr_require_unstarted)(world, "tr_register") ||
        check_desc(world, desc, number)) {
        return (tr_type){0};
    }
    tr_type_info *info = tr_alloc(allocator, 1, sizeof *info);
    if (!info) {
        tr_out_of_memory(world);
        return (tr_type){0};
    }
    describe(info, desc);
    tr_status status = build_layouts(info, allocator, desc, &world->run.error) ? tr_raise(world) : TR_OK;
    if (!status && has_nodes(desc->category)) {
        world->store.arenas[number] = tr_arena_create(allocator, info, (uint16_t)number);
        status = world->store.arenas[number] ? TR_OK : tr_out_of_memory(world);
    }
    if (status) {
        tr_type_info_free(info, allocator);
        return (tr_type){0};
    }
    add_to_registry(world, number, info);
    return (tr_type){(uint16_t)number};
}

void tr_type_remove(tr_world *world, tr_type type) {
    const uint32_t number = type.number;
    tr_world_free_arena(world->store.arenas[number]);
    tr_type_info_free(world->registry.types[number], &world->allocator);
    world->store.arenas[number] = NULL;
    world->registry.types[number] = NULL;
    world->registry.idle_access[number] = world->registry.sim_access[number] = world->registry.view_access[number] = 0;
    tr_typeset_remove(&world->registry.registered, number);
    tr_typeset_remove(&world->registry.stateful, number);
    while (!world->registry.types[world->registry.highest_type] ||
           world->registry.types[world->registry.highest_type]->category == TR_LOCAL) {
        world->registry.highest_type--;
    }
}

tr_type tr_register(tr_world *world, const tr_type_desc *desc) {
    if ((uint32_t)desc->category >= TR_FOREIGN) {
        tr_refuse(world, TR_ERR_INVALID,
                  "tr_register does not take category %d; see tr_register_foreign and tr_register_past",
                  (int)desc->category);
        return (tr_type){0};
    }
    return tr_type_add(world, desc);
}

tr_type tr_find_type(const tr_world *world, const char *name) {
    TR_EACH_TYPE(type, &world->registry.registered) {
        if (name && strcmp(world->registry.types[type]->name, name) == 0) {
            return (tr_type){(uint16_t)type};
        }
    }
    return (tr_type){0};
}

tr_type tr_next_type(const tr_world *world, tr_type after) {
    const uint32_t next = tr_typeset_next(&world->registry.registered, after.number + 1U);
    return (tr_type){next == TR_NONE ? 0 : (uint16_t)next};
}

const char *tr_type_name(const tr_world *world, tr_type type) {
    return type.number <= TR_MAX_TYPES && world->registry.types[type.number] ? world->registry.types[type.number]->name
                                                                             : NULL;
}

tr_category tr_category_of(const tr_world *world, tr_type type) {
    return tr_type_name(world, type) ? world->registry.types[type.number]->category : TR_SIMULATED;
}

tr_type tr_register_foreign(tr_world *world, const tr_foreign_desc *desc) {
    tr_type type = {0};
    if (TR_REQUIRE_RESERVED(desc, &world->run.error)) {
        tr_raise(world);
    } else if (!desc->save || !desc->load) {
        tr_refuse(world, TR_ERR_INVALID, "foreign state needs a save and a load function");
    } else {
        const tr_field bytes = {.name = "bytes", .kind = TR_KIND_U8, .size = 1, .count = TR_FOREIGN_ROW};
        type = tr_type_add(
            world, &(tr_type_desc){desc->name, TR_FOREIGN_ROW, 1, {bytes}, desc->handle, .category = TR_FOREIGN});
    }
    if (type.number) {
        world->registry.types[type.number]->foreign = *desc;
        tr_typeset_add(&world->store.foreign, type.number);
        tr_foreign_mark_unsaved(world, type);
    } else if (desc->release) {
        desc->release(desc->state);
    }
    return type;
}
