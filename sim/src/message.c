#include "message.h"

#include "appointment.h"
#include "commands.h"
#include "drivers.h"
#include "find.h"

static tr_status post(tr_world *world, uint32_t type, tr_id to, const void *payload) {
    if (!tr_outbox_add(world, &world->mail, type, to, payload)) {
        return TR_ERR_NO_MEMORY;
    }
    if (world->hold == TR_HOLD_SETUP && !world->router) {
        tr_outbox_mark_unclaimed(&world->mail);
    }
    return TR_OK;
}

/* A null address is a dead one of this scene. */
static bool is_elsewhere(const tr_world *world, tr_id to) {
    return to.bits && tr_id_location(to) != world->location;
}

tr_status tr_send(tr_world *world, tr_id to, tr_type message, const void *payload) {
    if (!tr_require_category(world, message, TR_MESSAGE) || !tr_may_use(world, message, TR_MAY_WRITE)) {
        return world->error.status;
    }
    if (is_elsewhere(world, to)) {
        return post(world, message.number, to, payload);
    }
    const tr_node scene = {world->arenas[TR_SCENE_TYPE], 0};
    const tr_node_desc desc = {.type = message, .value = payload};
    return tr_appointment_make(world, desc, scene, to, 1, 0).bits ? TR_OK : world->error.status;
}

static void deliver(tr_world *world, const tr_system_info *system, tr_id message, tr_id to, const void *payload) {
    /* An address from outside must not be able to fail the step, by naming a type that the system cannot read. */
    const uint8_t *readable = message.bits ? world->sim_access : tr_system_access(world);
    if (readable[tr_id_type(to)] && tr_alive(world, to)) {
        world->cause = to;
        system->call.message(world, to, payload, system->user);
    } else {
        post(world, system->type, to, payload);
    }
}

void tr_drive_messages(tr_world *world, const tr_system_info *system) {
    tr_appointments_keep(world, system, deliver);
    for (tr_command_cursor c = tr_commands_of(&world->moment->commands);
         tr_commands_next_of(world, &c, system->type);) {
        deliver(world, system, (tr_id){0}, c.command.to, c.command.payload);
    }
}

tr_status tr_set_router(tr_world *world, tr_router_fn *router, void *user) {
    const tr_status status = tr_require_idle(world, "tr_set_router");
    if (!status) {
        world->router = router;
        world->router_user = user;
    }
    return status;
}

void tr_route_final(tr_world *world) {
    if (world->mail.posts.count == 0) {
        return;
    }
    tr_outbox_settle(&world->mail, world->final);
    const tr_hold hold = tr_world_hold(world, TR_HOLD_REPORT);
    for (uint32_t i = 0; i < world->mail.settled && world->router; i++) {
        const tr_post *sent = &world->mail.posts.items[i];
        const tr_command message = {
            .type = {sent->type}, .payload = sent->payload, .to = sent->node, .tick = sent->tick};
        world->router(world, &message, is_elsewhere(world, sent->node) ? TR_OK : TR_ERR_GONE, world->router_user);
    }
    tr_world_hold(world, hold);
    tr_outbox_drop_settled(&world->mail);
}
