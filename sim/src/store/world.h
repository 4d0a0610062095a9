/* A world is a few parts, each with its own header. Every public call takes the world, so the parts meet here. */
#ifndef TR_WORLD_H
#define TR_WORLD_H

#include "outbox.h"
#include "registry.h"
#include "run_context.h"
#include "store.h"
#include "window.h"

struct tr_world {
    tr_run_context run;
    tr_history history;
    tr_store store;
    tr_registry registry;
    tr_outboxes outboxes;
    struct tr_logic *logic;          /* the systems; see logic/logic.h */
    struct tr_spaces *spaces;        /* the spatial indexes, or NULL; see space/state.h */
    struct tr_extension *extensions; /* what the layers above keep; see extension.h */
    tr_allocator allocator;
};

/* Gives the world to a controller, or back to its caller. Returns the controller that it had. */
static inline tr_controller tr_set_controller(tr_world *world, tr_controller controller) {
    const tr_controller former = world->history.controller;
    const bool read_only = controller > TR_BY_SETUP || world->history.edits_locked;
    world->history.controller = controller;
    world->run.access = read_only ? world->registry.view_access : world->registry.idle_access;
    return former;
}

/* While edits are locked, simulated state changes only inside a step, whoever controls the world. */
static inline void tr_lock_edits(tr_world *world, bool locked) {
    world->history.edits_locked = locked;
    tr_set_controller(world, world->history.controller);
}

static inline tr_tick_record *tr_tick_record_at(const tr_world *world, tr_tick tick) {
    return &world->history.records[tick % world->history.record_count];
}

/* This also works for tick 0, whose predecessor has no number. */
static inline tr_tick_record *tr_tick_record_before(const tr_world *world, tr_tick tick) {
    return tr_tick_record_at(world, tick % world->history.record_count + world->history.record_count - 1);
}

/* Moves the clock to a tick in the window, and changes no state. */
static inline void tr_set_clock(tr_world *world, tr_tick tick) {
    world->history.now = tick;
    world->history.current = tr_tick_record_at(world, tick);
    world->run.sequence = &world->history.current->edits;
    world->store.epoch++;
}

/* Keeps a delta that is in no chain as a spare, or frees it. There are enough spares for a step and a run of edits in
 * every tick of the window. */
static inline void tr_recycle(const tr_world *world, tr_arena *arena, tr_delta *delta) {
    const uint32_t spares = (2 + world->history.splits) * world->history.record_count;
    tr_delta_recycle(arena, delta, arena->info->unpooled ? 0 : spares);
}

/* The bytes of one tick's inputs, for all seats. */
static inline size_t tr_inputs_size(const tr_world *world) {
    return (size_t)world->registry.seats * world->registry.input.size;
}

static inline tr_id tr_scene_id(const tr_world *world) {
    return tr_id_make(world->store.location, TR_SCENE_TYPE, TR_SCENE_HASH);
}

/* What the running system may touch, whether or not an observer has granted it yet. */
static inline const uint8_t *tr_system_access(const tr_world *world) {
    return world->run.declared;
}

#endif
