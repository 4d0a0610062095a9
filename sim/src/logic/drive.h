/* What a driver needs of a world beyond the public calls: one that steps it for a match. */
#ifndef TR_DRIVE_H
#define TR_DRIVE_H

#include "step.h"

/* What the game has declared. */

static inline const tr_allocator *tr_world_allocator(const tr_world *world) {
    return &world->allocator;
}

static inline const tr_origin *tr_origin_of(const tr_world *world) {
    return &world->registry.origin;
}

static inline const tr_layout *tr_input_layout(const tr_world *world) {
    return &world->registry.input;
}

static inline const tr_typeset *tr_registered_types(const tr_world *world) {
    return &world->registry.registered;
}

static inline const tr_typeset *tr_stateful_types(const tr_world *world) {
    return &world->registry.stateful;
}

static inline uint32_t tr_highest_simulated_type(const tr_world *world) {
    return world->registry.highest_type;
}

/* NULL if no type has that number, which must be below TR_TYPE_END. */
static inline tr_type_info *tr_type_info_at(const tr_world *world, uint32_t type) {
    return world->registry.types[type];
}

static inline tr_arena *tr_arena_at(const tr_world *world, uint32_t type) {
    return world->store.arenas[type];
}

/* By its place in running order. */
static inline tr_system_info *tr_system_at(const tr_world *world, uint32_t rank) {
    return world->logic->systems.items[rank];
}

/* In ticks; 0 if the game has no past. */
static inline uint32_t tr_deepest_past(const tr_world *world) {
    return world->logic->deepest_past;
}

/* Stepping. */

/* Whether a system or hook is running. */
static inline bool tr_is_simulating(const tr_world *world) {
    return world->run.depth > 0;
}

/* Whether a listener or the router is running. */
static inline bool tr_is_in_callback(const tr_world *world) {
    return world->history.controller == TR_BY_CALLBACK;
}

/* The commands for the next step. */
static inline tr_bytes *tr_submitted(const tr_world *world) {
    return &world->logic->submitted;
}

/* Returns the topics that tr_commands_replace has changed, for the cause of a rollback, and forgets them. */
static inline tr_typeset tr_take_replaced_topics(tr_world *world) {
    const tr_typeset topics = world->logic->wrong_commands;
    world->logic->wrong_commands = (tr_typeset){0};
    return topics;
}

static inline tr_outboxes *tr_outboxes_of(tr_world *world) {
    return &world->outboxes;
}

/* From now on, each effect of these types is also added to `tap`, with the owner of its cause. A step that fails takes
 * its effects back out. */
static inline void tr_tap_effects(tr_world *world, tr_outbox *tap, const tr_typeset *types) {
    world->outboxes.tap = tap;
    world->outboxes.tapped_effects = *types;
}

/* Simulating only some nodes, while the others come from outside. */

/* From now on the world may have nodes that are marked TR_IS_EXTERNAL, and keeps no pasts. */
static inline void tr_simulate_partially(tr_world *world) {
    world->store.partial = true;
}

/* The caller keeps the observer until the world is destroyed. */
static inline void tr_observe_systems(tr_world *world, tr_run_observer *observer) {
    world->run.observer = observer;
}

/* For an observer. */
static inline const tr_system_info *tr_running_system(const tr_world *world) {
    return world->run.system;
}

static inline bool tr_step_is_failing(const tr_world *world) {
    return world->run.fault.status != TR_OK;
}

/* The foreign state that the running step has written, or NULL for none. */
static inline const tr_typeset *tr_unsaved_foreign_types(const tr_world *world) {
    return world->store.any_unsaved_foreign ? &world->store.unsaved_foreign : NULL;
}

/* Lets an observer edit any simulated node, once the system has returned. */
static inline void tr_grant_simulation_access(tr_world *world) {
    world->run.access = world->registry.sim_access;
}

/* Disposes of a subtree at once, after telling `visit` of each node in it, and runs no Destroy hook. */
typedef void tr_disposal_fn(tr_id node, bool external, void *user);
tr_status tr_dispose_without_hooks(tr_world *world, tr_node root, tr_disposal_fn *visit, void *user);

#endif
