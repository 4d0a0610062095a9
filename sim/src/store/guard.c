#include "guard.h"

#include "call.h"

#include <stdarg.h>
#include <stdio.h>

static bool is_fatal(tr_status status) {
    return status == TR_ERR_INVALID || status == TR_ERR_NO_MEMORY || status == TR_ERR_LIMIT ||
           status == TR_ERR_UNDECLARED || status == TR_ERR_RECURSION || status == TR_ERR_GAME ||
           status == TR_ERR_STALE_QUERY;
}

tr_status tr_raise(tr_world *world) {
    const tr_status status = world->run.error.status;
    world->run.miss.pending = false;
    const bool fails_run = is_fatal(status) ? world->run.failure_policy != TR_FAIL_NOTHING || world->run.depth > 0
                                            : world->run.failure_policy == TR_FAIL_ON_ANY;
    if (fails_run && !world->run.fault.status) {
        world->run.fault = world->run.error;
    }
    return status;
}

tr_status tr_refuse(tr_world *world, tr_status status, const char *format, ...) {
    tr_error error = {.status = status};
    int length = 0;
    if (world->run.system) {
        length = snprintf(error.message, sizeof error.message, "tick %" PRIu64 ", system '%s': ", world->history.now,
                          world->run.name);
    }
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error.message + length, sizeof error.message - (size_t)length, format, arguments);
    va_end(arguments);
    world->run.error = error;
    return tr_raise(world);
}

tr_status tr_out_of_memory(tr_world *world) {
    return tr_refuse(world, TR_ERR_NO_MEMORY, "out of memory");
}

tr_status tr_take_fault(tr_world *world) {
    const tr_status status = world->run.fault.status;
    if (status) {
        world->run.error = world->run.fault;
        world->run.miss.pending = false;
        world->run.fault.status = TR_OK;
    }
    return status;
}

void tr_fail(tr_world *world, const char *message) {
    tr_refuse(world, TR_ERR_GAME, "%s", message ? message : "the game gave no reason");
}

const tr_error *tr_world_error(tr_world *world) {
    const tr_id node = world->run.miss.node;
    const tr_type_info *type = world->registry.types[tr_id_type(node)];
    tr_error *error = &world->run.error;
    if (!error->status) {
        error->message[0] = '\0';
    } else if (!world->run.miss.pending) {
        return error;
    } else if (node.bits == 0) {
        tr_error_set(error, error->status, "the id is null");
    } else if (!type || tr_id_location(node) != world->store.location) {
        tr_error_set(error, error->status, "node %016" PRIx64 " is not of this scene", node.bits);
    } else if (error->status == TR_ERR_GONE) {
        tr_error_set(error, error->status, "%s %016" PRIx64 " is gone", type->name, node.bits);
    } else {
        tr_error_set(error, error->status, "%s %016" PRIx64 " has no such %s", type->name, node.bits,
                     world->registry.types[world->run.miss.type]->name);
    }
    return error;
}

bool tr_refuse_type(tr_world *world, tr_type type) {
    tr_refuse(world, TR_ERR_INVALID, "type %d is not registered", type.number);
    return false;
}

bool tr_refuse_category(tr_world *world, const tr_type_info *info) {
    tr_refuse(world, TR_ERR_INVALID, "%s is %s, which has calls of its own", info->name,
              tr_category_phrase(info->category));
    return false;
}

static tr_type_info *registered(tr_world *world, tr_type type) {
    const bool known = type.number <= TR_MAX_TYPES && tr_typeset_has(&world->registry.registered, type.number);
    return known || tr_refuse_type(world, type) ? world->registry.types[type.number] : NULL;
}

tr_type_info *tr_require_category(tr_world *world, tr_type type, tr_category category) {
    tr_type_info *info = registered(world, type);
    if (info && info->category != category) {
        tr_refuse(world, TR_ERR_INVALID, "%s is %s, not %s", info->name, tr_category_phrase(info->category),
                  tr_category_phrase(category));
        return NULL;
    }
    return info;
}

tr_status tr_require_handler(tr_world *world, const tr_type_info *info) {
    return info->handled ? TR_OK : tr_refuse(world, TR_ERR_INVALID, "no system handles %s", info->name);
}

tr_status tr_require_stateful(tr_world *world, tr_type type) {
    const tr_type_info *info = registered(world, type);
    if (info && !tr_typeset_has(&world->registry.stateful, type.number)) {
        return tr_refuse(world, TR_ERR_INVALID, "%s is %s, which is no part of the simulated state", info->name,
                         tr_category_phrase(info->category));
    }
    return info ? TR_OK : TR_ERR_INVALID;
}

static const char *why_read_only(const tr_world *world) {
    return world->run.depth || world->history.controller == TR_BY_CALLBACK
               ? "reports and local hooks can only read the simulation"
               : "in a match, a recording or a replay, state changes only inside a step";
}

tr_status tr_require_simulation(tr_world *world, const char *call) {
    if (world->run.awaits_calls) {
        return tr_refuse_real_world(world);
    }
    if (world->run.access == world->registry.view_access) {
        return tr_refuse(world, TR_ERR_BUSY, "cannot call %s: %s", call, why_read_only(world));
    }
    return TR_OK;
}

tr_status tr_choose_types(tr_world *world, const tr_type *types, size_t count, tr_typeset *set) {
    *set = (tr_typeset){0};
    for (size_t i = 0; i < count; i++) {
        if (tr_require_stateful(world, types[i])) {
            return world->run.error.status;
        }
        tr_typeset_add(set, types[i].number);
    }
    return TR_OK;
}

tr_status tr_refuse_deferred(tr_world *world, const char *verb, uint32_t type) {
    const tr_type_info *info = type < TR_TYPE_END ? world->registry.types[type] : NULL;
    return tr_refuse(
        world, TR_ERR_UNDECLARED,
        "%s %s, against rule 3 of entity systems: a call can only publish, emit and dispose of its own entity", verb,
        info ? info->name : "a node");
}

tr_status tr_refuse_real_world(tr_world *world) {
    return tr_refuse(world, TR_ERR_UNDECLARED,
                     "uses another pointer to the world, against rule 2 of entity systems: a call reads only through "
                     "the pointer that it is given");
}

/* Logs a read that the system has declared. */
static bool admit_read(tr_world *world, uint32_t type, tr_access access, tr_read_kind kind, tr_id node) {
    if (!world->run.call || access != TR_MAY_READ || type >= TR_TYPE_END || !(tr_system_access(world)[type] & access)) {
        return false;
    }
    if (type != TR_SCENE_TYPE) {
        tr_call_note_read(world->run.call, tr_is_storage(world->registry.types[type]) ? TR_READ_UNTRACKED : kind, type,
                          node.bits);
    }
    return true;
}

static bool refuse_change(tr_world *world, const tr_type_info *info, uint32_t type, tr_access access) {
    if (access == TR_MAY_PLACE || tr_is_scheduled(info->category)) {
        tr_refuse_deferred(world, access == TR_MAY_PLACE ? "creates or moves" : "starts, sends or changes", type);
    } else {
        tr_refuse(
            world, TR_ERR_UNDECLARED,
            "writes %s through the world, against rule 1 of entity systems: a call writes only its own entity's terms",
            info->name);
    }
    return false;
}

bool tr_access_denied_at(tr_world *world, uint32_t type, tr_access access, tr_id node) {
    return admit_read(world, type, access, TR_READ_AT_NODE, node) || tr_access_denied(world, type, access);
}

bool tr_access_denied(tr_world *world, uint32_t type, tr_access access) {
    if (world->run.awaits_calls) {
        return !tr_refuse_real_world(world);
    }
    if (admit_read(world, type, access, TR_READ_OF_TYPE, (tr_id){0})) {
        return true;
    }
    if (world->run.observer && world->run.system && type < TR_TYPE_END && tr_system_access(world)[type] & access) {
        world->run.observer->touched[type] |= access == TR_MAY_READ ? TR_MAY_READ : tr_system_access(world)[type];
        tr_typeset_add(&world->run.observer->granted, type);
        return true;
    }
    if (type == TR_SCENE_TYPE) {
        tr_refuse(world, TR_ERR_INVALID, "the scene cannot be changed");
        return false;
    }
    const tr_type_info *info = registered(world, (tr_type){(uint16_t)type});
    if (!info) {
        return false;
    }
    const char *name = info->name;
    if (!(world->registry.idle_access[type] & access)) {
        return tr_refuse_category(world, info);
    }
    if (info->category == TR_LOCAL) {
        tr_refuse(world, TR_ERR_UNDECLARED, "uses %s, which is local, and so hidden from the simulation", name);
        return false;
    }
    if (world->run.call && access != TR_MAY_READ) {
        return refuse_change(world, info, type, access);
    }
    if (world->run.access == world->registry.view_access) {
        tr_refuse(world, TR_ERR_BUSY, "cannot write %s: %s", name, why_read_only(world));
        return false;
    }
    tr_refuse(world, TR_ERR_UNDECLARED, "%s %s, which it does not declare%s",
              access == TR_MAY_READ ? "reads" : "writes", name, world->run.system ? "" : " as corrected");
    /* The step has failed and will be undone. The access is still allowed, because the system does not expect NULL; but
     * not to a type that a selective rollback has left at a later tick, which does not fit the rest of the tree. */
    return !tr_typeset_has(&world->store.ahead, type);
}

tr_status tr_require_idle(tr_world *world, const char *call) {
    return world->run.depth ? tr_refuse(world, TR_ERR_BUSY, "%s cannot be called from a system or hook", call) : TR_OK;
}

tr_status tr_require_clock(tr_world *world, const char *call) {
    static const char *const reasons[] = {[TR_BY_SETUP] = "the game is starting",
                                          [TR_BY_DRIVER] = "a match drives the world",
                                          [TR_BY_PLAYBACK] = "a replay drives the world",
                                          [TR_BY_CALLBACK] = "a listener or router is running"};
    if (!world->run.depth && world->history.controller != TR_BY_CALLER) {
        return tr_refuse(world, TR_ERR_BUSY, "%s cannot be called while %s", call, reasons[world->history.controller]);
    }
    return tr_require_idle(world, call);
}

tr_status tr_require_unstarted(tr_world *world, const char *call) {
    if (!world->run.depth && world->registry.started) {
        return tr_refuse(world, TR_ERR_BUSY, "%s must come before the first step", call);
    }
    return tr_require_idle(world, call);
}
