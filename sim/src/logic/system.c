#include "dispatch.h"
#include "sim/src/base/hash.h"
#include "sim/src/space/space.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/query_cache.h"

static void dispatch_run(tr_world *world, const tr_system_info *system) {
    system->call.run(world, system->user);
}

typedef enum subject { NO_TYPE, TYPE_READ, TYPE_WRITTEN } subject;

/* One of the functions that a descriptor can have. */
typedef struct form {
    const char *member;
    bool given;
    bool sole; /* a type has at most one */
    tr_stage stage;
    tr_dispatch_fn *dispatch;
    subject subject; /* what it does with its `type` */
    tr_category category;
} form;

static tr_status choose_form(tr_world *world, const tr_system_desc *desc, form *chosen) {
    const tr_stage phase = desc->phase == TR_LATE_UPDATE ? TR_STAGE_LATE_UPDATE : TR_STAGE_UPDATE;
    const form forms[] = {
        {"run", desc->run, false, phase, dispatch_run, NO_TYPE, TR_SIMULATED},
        {"each", desc->each, false, phase, tr_dispatch_entities, NO_TYPE, TR_SIMULATED},
        {"update", desc->update, false, phase, tr_dispatch_update, TYPE_WRITTEN, TR_SIMULATED},
        {"start", desc->start, true, TR_STAGE_START, tr_dispatch_start, TYPE_WRITTEN, TR_SIMULATED},
        {"watch", desc->watch, false, TR_STAGE_WATCH, tr_dispatch_watcher, TYPE_READ, TR_SIMULATED},
        {"on_timer", desc->on_timer, true, TR_STAGE_TIMER, tr_dispatch_timers, TYPE_WRITTEN, TR_TIMER},
        {"on_message", desc->on_message, true, TR_STAGE_MESSAGE, tr_dispatch_messages, TYPE_WRITTEN, TR_MESSAGE},
        {"on_command", desc->on_command, false, TR_STAGE_COMMAND, tr_dispatch_commands, TYPE_READ, TR_COMMAND},
        {"on_join", desc->on_join, false, TR_STAGE_JOIN, tr_dispatch_seats, NO_TYPE, TR_SIMULATED},
        {"on_leave", desc->on_leave, false, TR_STAGE_LEAVE, tr_dispatch_seats, NO_TYPE, TR_SIMULATED}};
    uint32_t count = 0;
    for (size_t i = 0; i < TR_COUNT_OF(forms); i++) {
        *chosen = forms[i].given ? forms[i] : *chosen;
        count += forms[i].given;
    }
    if (count != 1 || (desc->phase != TR_UPDATE && chosen->stage != TR_STAGE_LATE_UPDATE)) {
        return tr_refuse(world, TR_ERR_INVALID, "system '%s' needs a function, only one, and a valid phase for it",
                         desc->name);
    }
    if ((chosen->subject == NO_TYPE) != (desc->type.number == 0) || (desc->field && !desc->watch)) {
        return tr_refuse(world, TR_ERR_INVALID, "system '%s' has `%s`, which takes %s", desc->name, chosen->member,
                         desc->type.number || chosen->subject == NO_TYPE ? "no such type or field" : "a type");
    }
    const tr_type_info *info = desc->type.number ? tr_require_category(world, desc->type, chosen->category) : NULL;
    if (desc->type.number && !info) {
        return world->run.error.status;
    }
    if (info && chosen->sole && info->handled) {
        return tr_refuse(world, TR_ERR_INVALID, "system '%s' is a second `%s` for %s", desc->name, chosen->member,
                         info->name);
    }
    return TR_OK;
}

static void take_function(tr_system_info *system, const tr_system_desc *desc) {
    if (desc->run) {
        system->call.run = desc->run;
    } else if (desc->each) {
        system->call.entity = desc->each;
    } else if (desc->watch) {
        system->call.watch = desc->watch;
    } else if (desc->on_timer) {
        system->call.timer = desc->on_timer;
    } else if (desc->on_message) {
        system->call.message = desc->on_message;
    } else if (desc->on_command) {
        system->call.command = desc->on_command;
    } else if (desc->on_join || desc->on_leave) {
        system->call.seat = desc->on_join ? desc->on_join : desc->on_leave;
    } else {
        system->call.node = desc->update ? desc->update : desc->start;
    }
}

static void grant(const tr_world *world, tr_system_info *system, uint32_t type, bool write) {
    if (tr_typeset_has(&world->registry.stateful, type)) {
        system->access[type] |= write ? world->registry.sim_access[type] : TR_MAY_READ;
        tr_typeset_add(&system->reads, type);
        tr_typeset_add(write ? &system->writes : &system->reads, type);
    }
}

static tr_status declare(tr_world *world, tr_system_info *system, const tr_type *types, bool write) {
    for (uint32_t i = 0; i < TR_MAX_TYPE_LIST && types[i].number; i++) {
        const char *name = tr_type_name(world, types[i]);
        if (!name) {
            return tr_refuse(world, TR_ERR_INVALID, "system '%s' declares type %d, which is not registered",
                             system->name, types[i].number);
        }
        if (tr_category_of(world, types[i]) == TR_LOCAL) {
            return tr_refuse(world, TR_ERR_INVALID, "system '%s' declares %s, which is local", system->name, name);
        }
        system->declared = true;
        grant(world, system, types[i].number, write);
    }
    return TR_OK;
}

static tr_status list_spaces(tr_world *world, tr_system_info *system, const tr_space *spaces) {
    for (uint32_t i = 0; i < TR_MAX_SYSTEM_SPACES && spaces[i].number; i++) {
        const tr_space_info *info = tr_space_info_of(world, spaces[i].number);
        if (!info) {
            return tr_refuse(world, TR_ERR_INVALID, "system '%s' lists spatial index %d, which has not been added",
                             system->name, spaces[i].number);
        }
        system->spaces |= UINT32_C(1) << spaces[i].number;
        grant(world, system, info->type, false);
    }
    return TR_OK;
}

static tr_status add_term(tr_world *world, tr_system_info *system, tr_term term) {
    bool valid = (uint32_t)term.mode <= (system->term_count == 0 ? TR_WRITE : TR_WITHOUT);
    for (uint32_t t = 0; t < system->term_count; t++) {
        valid &= system->terms[t].type.number != term.type.number;
    }
    const bool known = term.type.number && tr_type_name(world, term.type);
    const tr_category category = known ? tr_category_of(world, term.type) : TR_LOCAL;
    if (!valid || !(category == TR_SIMULATED || (term.mode == TR_WITHOUT && tr_is_scheduled(category)))) {
        return tr_refuse(world, TR_ERR_INVALID,
                         "term %" PRIu32
                         " of system '%s' is not valid: each needs a simulated type of its own, and the "
                         "first must be TR_READ or TR_WRITE",
                         system->term_count, system->name);
    }
    grant(world, system, term.type.number, tr_mode_writes(term.mode));
    system->terms[system->term_count++] = term;
    return TR_OK;
}

static tr_status take_terms(tr_world *world, tr_system_info *system, const tr_system_desc *desc) {
    if (!desc->each != !desc->query) {
        return tr_refuse(world, TR_ERR_INVALID, "system '%s' needs both `each` and `query`, or neither", system->name);
    }
    if (desc->query && TR_REQUIRE_RESERVED(desc->query, &world->run.error)) {
        return tr_raise(world);
    }
    tr_status status = TR_OK;
    for (uint32_t t = 0; desc->query && !status && t < TR_MAX_TERMS && (t == 0 || desc->query->terms[t].type.number);
         t++) {
        status = add_term(world, system, desc->query->terms[t]);
    }
    return status;
}

static tr_status add_state(tr_world *world, tr_system_info *system) {
    if (system->term_count == 0 && !system->spaces) {
        return TR_OK;
    }
    system->state = tr_alloc_zero(&world->allocator, 1, sizeof *system->state);
    return system->state ? TR_OK : tr_out_of_memory(world);
}

static tr_status aim_watcher(tr_world *world, tr_system_info *system, const char *field) {
    const tr_type_info *info = world->registry.types[system->type];
    system->watched = tr_layout_find(&info->layout, field);
    if (system->watched.end == 0) {
        return tr_refuse(world, TR_ERR_INVALID, "system '%s' watches %s, which has no field %.100s", system->name,
                         info->name, field ? field : "at all");
    }
    return TR_OK;
}

static tr_status check_name(tr_world *world, const tr_system_desc *desc) {
    if (tr_require_name(desc->name, "system", &world->run.error) || TR_REQUIRE_RESERVED(desc, &world->run.error)) {
        return tr_raise(world);
    }
    if (world->logic->systems.count == TR_MAX_SYSTEMS) {
        return tr_refuse(world, TR_ERR_LIMIT, "system '%s' is past the limit of %d systems", desc->name,
                         TR_MAX_SYSTEMS);
    }
    uint32_t *seen = tr_map_put(&world->logic->system_names, &world->allocator, tr_hash_text(desc->name));
    if (!seen) {
        return tr_out_of_memory(world);
    }
    for (uint32_t i = 0; *seen && i < world->logic->systems.count; i++) {
        if (strcmp(world->logic->systems.items[i]->name, desc->name) == 0) {
            return tr_refuse(world, TR_ERR_DUPLICATE_NAME, "there is already a system named '%s'", desc->name);
        }
    }
    *seen = 1;
    return TR_OK;
}

static tr_status describe(tr_world *world, const tr_system_desc *desc, tr_system_info *system) {
    form chosen = {0};
    if (check_name(world, desc) || choose_form(world, desc, &chosen)) {
        return world->run.error.status;
    }
    *system = (tr_system_info){.name_hash = tr_hash_text(desc->name),
                               .dispatch = chosen.dispatch,
                               .user = desc->user,
                               .stage = chosen.stage,
                               .type = desc->type.number,
                               .declared = desc->reads_input,
                               .server_only = desc->server_only,
                               .number = (uint16_t)(world->logic->systems.count + 1),
                               .access = {[TR_SCENE_TYPE] = TR_MAY_READ}};
    memcpy(system->name, desc->name, strlen(desc->name));
    take_function(system, desc);
    grant(world, system, system->type, chosen.subject == TYPE_WRITTEN);
    if (declare(world, system, desc->reads, false) || declare(world, system, desc->writes, true) ||
        list_spaces(world, system, desc->spaces) || take_terms(world, system, desc) ||
        (desc->watch && aim_watcher(world, system, desc->field))) {
        return world->run.error.status;
    }
    system->reads_input = desc->reads_input || !system->declared;
    return TR_OK;
}

tr_system tr_add_system_at(tr_world *world, const tr_system_desc *desc, bool first) {
    if (tr_require_unstarted(world, "tr_add_system")) {
        return (tr_system){0};
    }
    tr_system_info *system = TR_RESERVE(&world->allocator, world->logic->systems, world->logic->systems.count + 1)
                                 ? tr_alloc_zero(&world->allocator, 1, sizeof *system)
                                 : NULL;
    if (!system) {
        tr_out_of_memory(world);
        return (tr_system){0};
    }
    if (describe(world, desc, system) || add_state(world, system) ||
        (desc->start && tr_await_start(world, system->type))) {
        tr_free(&world->allocator, system->state);
        tr_free(&world->allocator, system);
        return (tr_system){0};
    }
    world->registry.types[system->type]->handled |= system->type && system->stage <= TR_STAGE_START;
    world->history.splits += system->state != NULL;
    system->stage = first ? TR_STAGE_PAST : system->stage;
    uint32_t at = world->logic->systems.count++;
    for (; at > 0 && world->logic->systems.items[at - 1]->stage > system->stage; at--) {
        world->logic->systems.items[at] = world->logic->systems.items[at - 1];
    }
    world->logic->systems.items[at] = system;
    return (tr_system){system->number};
}

tr_system tr_add_system(tr_world *world, const tr_system_desc *desc) {
    return tr_add_system_at(world, desc, false);
}

uint32_t tr_system_count(const tr_world *world) {
    return world->logic->systems.count;
}

const char *tr_system_name(const tr_world *world, tr_system system) {
    for (uint32_t i = 0; i < world->logic->systems.count; i++) {
        if (world->logic->systems.items[i]->number == system.number) {
            return world->logic->systems.items[i]->name;
        }
    }
    return NULL;
}
