/* Refusing a call: declarations, the state that a call needs, and recording why. */
#ifndef TR_GUARD_H
#define TR_GUARD_H

#include "world.h"

/* Records a refusal, and fails the running step if it is of that kind. Returns `status`. */
TR_COLD tr_status tr_refuse(tr_world *world, tr_status status, const char *format, ...) TR_PRINTF(3);
/* The same, for an error that is already in world->run.error. */
TR_COLD tr_status tr_raise(tr_world *world);
TR_COLD tr_status tr_out_of_memory(tr_world *world);

/* Makes the pending fault the world's error, and forgets it. TR_OK if there is none. */
tr_status tr_take_fault(tr_world *world);

/* Records a lookup that found nothing: TR_ERR_GONE, or TR_ERR_ABSENT with the type that the node lacks. */
static inline tr_status tr_miss(tr_world *world, tr_status status, tr_id node, uint32_t type) {
    world->run.error.status = status;
    world->run.miss.pending = true;
    world->run.miss.node = node;
    world->run.miss.type = type;
    return status;
}

TR_COLD bool tr_access_denied(tr_world *world, uint32_t type, tr_access access);
/* Refuses a type that is not registered. Returns false. */
TR_COLD bool tr_refuse_type(tr_world *world, tr_type type);

/* Whether the running code may go on to touch a type. If not, world->run.error says why. */
static inline bool tr_may(tr_world *world, uint32_t type, tr_access access) {
    return TR_LIKELY(type < TR_TYPE_END && world->run.access[type] & access) || tr_access_denied(world, type, access);
}

TR_COLD bool tr_access_denied_at(tr_world *world, uint32_t type, tr_access access, tr_id node);

/* The same for only what one node has of the type: its own row, its component, or a child by key. */
static inline bool tr_may_at(tr_world *world, uint32_t type, tr_access access, tr_id node) {
    return TR_LIKELY(type < TR_TYPE_END && world->run.access[type] & access) ||
           tr_access_denied_at(world, type, access, node);
}

/* The same for a type that a caller named, which must be a registered one. */
static inline bool tr_may_use(tr_world *world, tr_type type, tr_access access) {
    return TR_LIKELY(type.number - 1U < TR_MAX_TYPES) ? tr_may(world, type.number, access)
                                                      : tr_refuse_type(world, type);
}

static inline bool tr_may_use_at(tr_world *world, tr_type type, tr_access access, tr_id node) {
    return TR_LIKELY(type.number - 1U < TR_MAX_TYPES) ? tr_may_at(world, type.number, access, node)
                                                      : tr_refuse_type(world, type);
}

/* Refuses a call of an entity system that uses the real world, whose reads nothing would log. */
TR_COLD tr_status tr_refuse_real_world(tr_world *world);

/* Refuses a call of an entity system that would `verb` a node of that type. */
TR_COLD tr_status tr_refuse_deferred(tr_world *world, const char *verb, uint32_t type);

TR_COLD bool tr_refuse_category(tr_world *world, const tr_type_info *info);

/* Refuses a registered type whose rows cannot be found or counted. */
static inline bool tr_has_nodes(tr_world *world, tr_type type) {
    return TR_LIKELY(!tr_is_storage(world->registry.types[type.number])) ||
           tr_refuse_category(world, world->registry.types[type.number]);
}

/* Refuses an owner that is not a seat, TR_UNOWNED or 0. */
static inline tr_status tr_require_owner(tr_world *world, tr_seat owner) {
    return owner > TR_MAX_SEATS && owner != TR_UNOWNED
               ? tr_refuse(world, TR_ERR_INVALID, "there is no seat %d to own a node", owner)
               : TR_OK;
}

/* The type if it is of that category. Otherwise NULL, and world->run.error says why. */
tr_type_info *tr_require_category(tr_world *world, tr_type type, tr_category category);
/* Refuses a type that no system handles. */
tr_status tr_require_handler(tr_world *world, const tr_type_info *info);
/* Refuses a type whose nodes are not simulated state. */
tr_status tr_require_stateful(tr_world *world, tr_type type);
/* Refuses a call from code that may only read the simulation. `call` names the public function. */
tr_status tr_require_simulation(tr_world *world, const char *call);
/* Makes a set of a caller's list of stateful types. */
tr_status tr_choose_types(tr_world *world, const tr_type *types, size_t count, tr_typeset *set);
/* Refuses a call from a system or hook. `call` names the public function. */
tr_status tr_require_idle(tr_world *world, const char *call);
/* The same, and also refuses while the world has a controller other than its caller. */
tr_status tr_require_clock(tr_world *world, const char *call);
/* Like tr_require_idle, and also refuses after the first step. */
tr_status tr_require_unstarted(tr_world *world, const char *call);

#endif
