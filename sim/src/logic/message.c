#include "message.h"

#include "commands.h"
#include "dispatch.h"
#include "schedule.h"
#include "sim/src/store/find.h"

static tr_status queue_for_router(tr_world *world, uint32_t type, tr_id to, const void *payload) {
    if (!tr_outbox_add(world, &world->outboxes.messages, type, to, payload)) {
        return TR_ERR_NO_MEMORY;
    }
    if (world->history.controller == TR_BY_SETUP && !world->logic->router) {
        tr_outbox_mark_unclaimed(&world->outboxes.messages);
    }
    return TR_OK;
}

/* A null address counts as a node of this scene that is gone. */
static bool is_elsewhere(const tr_world *world, tr_id to) {
    return to.bits && tr_id_location(to) != world->store.location;
}

tr_status tr_send(tr_world *world, tr_id to, tr_type message, const void *payload) {
    if (!tr_require_category(world, message, TR_MESSAGE) || !tr_may_use(world, message, TR_MAY_WRITE)) {
        return world->run.error.status;
    }
    if (is_elsewhere(world, to)) {
        return queue_for_router(world, message.number, to, payload);
    }
    const tr_node scene = {world->store.arenas[TR_SCENE_TYPE], 0};
    const tr_node_desc desc = {.type = message, .value = payload};
    return tr_schedule_create(world, desc, scene, to, 1, 0).bits ? TR_OK : world->run.error.status;
}

static void deliver(tr_world *world, const tr_system_info *system, tr_id message, tr_id to, const void *payload) {
    /* An address from outside must not be able to fail the step, by naming a type that the system cannot read. */
    const uint8_t *readable = message.bits ? world->registry.sim_access : tr_system_access(world);
    if (readable[tr_id_type(to)] && tr_alive(world, to)) {
        world->run.cause = to;
        system->call.message(world, to, payload, system->user);
    } else {
        queue_for_router(world, system->type, to, payload);
    }
}

void tr_dispatch_messages(tr_world *world, const tr_system_info *system) {
    tr_run_due(world, system, deliver);
    for (tr_command_cursor c = tr_commands_of(&world->history.current->commands);
         tr_commands_next_of(world, &c, system->type);) {
        tr_note_handled(world, true);
        deliver(world, system, (tr_id){0}, c.command.to, c.command.payload);
    }
}

tr_status tr_set_router(tr_world *world, tr_router_fn *router, void *user) {
    const tr_status status = tr_require_idle(world, "tr_set_router");
    if (!status) {
        world->logic->router = router;
        world->logic->router_user = user;
    }
    return status;
}

void tr_route_final(tr_world *world) {
    if (world->outboxes.messages.entries.count == 0) {
        return;
    }
    tr_outbox_finalize(&world->outboxes.messages, world->history.final);
    const tr_controller controller = tr_set_controller(world, TR_BY_CALLBACK);
    for (uint32_t i = 0; i < world->outboxes.messages.final_count && world->logic->router; i++) {
        const tr_outbox_entry *sent = &world->outboxes.messages.entries.items[i];
        const tr_command message = {
            .type = {sent->type}, .payload = sent->payload, .to = sent->node, .tick = sent->tick};
        world->logic->router(world, &message, is_elsewhere(world, sent->node) ? TR_OK : TR_ERR_GONE,
                             world->logic->router_user);
    }
    tr_set_controller(world, controller);
    tr_outbox_drop_final(&world->outboxes.messages);
}
