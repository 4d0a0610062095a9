#include "dispatch.h"
#include "schedule.h"
#include "sim/src/store/find.h"

#include <treering/timer.h>

tr_id tr_timer_start(tr_world *world, const tr_timer_desc *desc) {
    if (TR_REQUIRE_RESERVED(desc, &world->run.error)) {
        tr_raise(world);
        return (tr_id){0};
    }
    if (!tr_require_category(world, desc->type, TR_TIMER) || !tr_may_use(world, desc->type, TR_MAY_WRITE)) {
        return (tr_id){0};
    }
    const tr_id node = desc->node.bits ? desc->node : tr_scene(world);
    const tr_node parent = tr_find(world, node, TR_MAY_READ);
    const tr_node_desc timer = {.type = desc->type, .role = desc->role, .key = desc->key, .value = desc->payload};
    const uint32_t after = desc->after ? desc->after : TR_MAX(desc->every, 1);
    return parent.arena ? tr_schedule_create(world, timer, parent, node, after, desc->every) : (tr_id){0};
}

static tr_node find_timer(tr_world *world, tr_id timer, tr_access access) {
    const tr_node node = tr_find(world, timer, access);
    return node.arena && tr_require_category(world, tr_type_of(timer), TR_TIMER) ? node : (tr_node){0};
}

static uint32_t ticks_left(const tr_world *world, const tr_schedule *schedule) {
    if (schedule->left) {
        return schedule->left;
    }
    return schedule->due > world->history.now ? (uint32_t)TR_MIN(schedule->due - world->history.now, UINT32_MAX) : 0;
}

uint32_t tr_timer_left(tr_world *world, tr_id timer) {
    const tr_node node = find_timer(world, timer, TR_MAY_READ);
    return node.arena ? ticks_left(world, tr_schedule_of(node)) : 0;
}

bool tr_timer_paused(tr_world *world, tr_id timer) {
    const tr_node node = find_timer(world, timer, TR_MAY_READ);
    return node.arena && tr_schedule_of(node)->left;
}

tr_status tr_timer_pause(tr_world *world, tr_id timer, bool paused) {
    const tr_node node = find_timer(world, timer, TR_MAY_WRITE);
    if (node.arena && paused == (tr_schedule_of(node)->left != 0)) {
        return TR_OK;
    }
    tr_schedule *schedule = node.arena ? tr_schedule_write(world, node) : NULL;
    if (!schedule) {
        return world->run.error.status;
    }
    const uint32_t left = ticks_left(world, schedule);
    schedule->due = paused ? UINT64_MAX : tr_ticks_from_now(world, left);
    schedule->left = paused ? TR_MAX(left, 1) : 0;
    return TR_OK;
}

static void fire(tr_world *world, const tr_system_info *system, tr_id timer, tr_id node, const void *payload) {
    world->run.cause = node;
    system->call.timer(world, node, timer, payload, system->user);
}

void tr_dispatch_timers(tr_world *world, const tr_system_info *system) {
    tr_run_due(world, system, fire);
}
