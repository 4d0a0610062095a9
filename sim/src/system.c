#include "guard.h"
#include "hash.h"

static tr_status declare(tr_world *world, tr_system_info *system, const tr_type *types, tr_access access) {
    for (uint32_t i = 0; i < TR_MAX_TYPE_LIST && types[i].number; i++) {
        if (!tr_type_name(world, types[i])) {
            return tr_refuse(world, TR_ERR_INVALID, "system '%s' declares type %d, which is not registered",
                             system->name, types[i].number);
        }
        system->declared = true;
        system->access[types[i].number] |= (uint8_t)(TR_MAY_READ | access);
        tr_typeset_add(&system->reads, types[i].number);
        tr_typeset_add(access == TR_MAY_WRITE ? &system->writes : &system->reads, types[i].number);
    }
    return TR_OK;
}

static tr_status describe(tr_world *world, const tr_system_desc *desc, tr_system_info *system) {
    if (tr_check_name(desc->name, "system", &world->error) || TR_CHECK_RESERVED(desc, &world->error)) {
        return tr_raise(world);
    }
    if (!desc->run || (desc->phase != TR_UPDATE && desc->phase != TR_LATE_UPDATE)) {
        return tr_refuse(world, TR_ERR_INVALID, "system '%s' needs a function and a valid phase", desc->name);
    }
    if (world->systems.count == TR_MAX_SYSTEMS) {
        return tr_refuse(world, TR_ERR_LIMIT, "system '%s' is past the limit of %d systems", desc->name,
                         TR_MAX_SYSTEMS);
    }
    for (uint32_t i = 0; i < world->systems.count; i++) {
        if (strcmp(world->systems.items[i]->name, desc->name) == 0) {
            return tr_refuse(world, TR_ERR_DUPLICATE_NAME, "there is already a system named '%s'", desc->name);
        }
    }
    *system = (tr_system_info){.name_hash = tr_hash_text(desc->name),
                               .run = desc->run,
                               .user = desc->user,
                               .phase = desc->phase,
                               .declared = desc->reads_input,
                               .number = (uint16_t)(world->systems.count + 1),
                               .access = {[TR_SCENE_TYPE] = TR_MAY_READ}};
    memcpy(system->name, desc->name, strlen(desc->name));
    if (declare(world, system, desc->reads, TR_MAY_READ) || declare(world, system, desc->writes, TR_MAY_WRITE)) {
        return world->error.status;
    }
    system->reads_input = desc->reads_input || !system->declared;
    return TR_OK;
}

tr_system tr_add_system(tr_world *world, const tr_system_desc *desc) {
    tr_system_info described;
    if (tr_require_unstarted(world, "tr_add_system") || describe(world, desc, &described)) {
        return (tr_system){0};
    }
    tr_system_info *system = TR_RESERVE(&world->allocator, world->systems, world->systems.count + 1)
                                 ? tr_alloc(&world->allocator, 1, sizeof *system)
                                 : NULL;
    if (!system) {
        tr_out_of_memory(world);
        return (tr_system){0};
    }
    *system = described;
    uint32_t at = world->systems.count++;
    for (; at > 0 && world->systems.items[at - 1]->phase > system->phase; at--) {
        world->systems.items[at] = world->systems.items[at - 1];
    }
    world->systems.items[at] = system;
    return (tr_system){system->number};
}

uint32_t tr_system_count(const tr_world *world) {
    return world->systems.count;
}

const char *tr_system_name(const tr_world *world, tr_system system) {
    for (uint32_t i = 0; i < world->systems.count; i++) {
        if (world->systems.items[i]->number == system.number) {
            return world->systems.items[i]->name;
        }
    }
    return NULL;
}
