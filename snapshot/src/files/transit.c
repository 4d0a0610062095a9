#include "transit.h"

#include "sim/src/logic/commands.h"
#include "sim/src/store/guard.h"

static bool add(tr_snapshot *snapshot, const tr_world *world, tr_transit message, const void *payload) {
    if (!TR_RESERVE(&snapshot->allocator, snapshot->transit, snapshot->transit.count + 1)) {
        return false;
    }
    tr_layout_pack(&world->registry.types[message.type]->payload, message.payload, payload, 1);
    snapshot->transit.items[snapshot->transit.count++] = message;
    return true;
}

bool tr_transit_take(tr_snapshot *snapshot, tr_world *world) {
    bool ok = true;
    tr_outbox_finalize(&world->outboxes.messages, world->history.final);
    /* While the router runs, the final ones are being handed to it. */
    for (uint32_t i = world->history.controller == TR_BY_CALLBACK ? world->outboxes.messages.final_count : 0;
         i < world->outboxes.messages.entries.count; i++) {
        const tr_outbox_entry *entry = &world->outboxes.messages.entries.items[i];
        const tr_transit message = {.tick = entry->tick, .to = entry->node, .type = entry->type};
        ok = ok && (entry->tick > snapshot->tick || add(snapshot, world, message, entry->payload));
    }
    /* A driver submits each tick's commands itself, except for those that a load has just brought. */
    const bool just_loaded = world->history.controller == TR_BY_DRIVER && world->history.now == world->history.oldest;
    if (snapshot->tick < world->history.now || (world->history.controller != TR_BY_CALLER && !just_loaded)) {
        return ok;
    }
    return ok && tr_transit_add_submitted(snapshot, world, &world->logic->submitted);
}

bool tr_transit_add_submitted(tr_snapshot *snapshot, const tr_world *world, const tr_bytes *commands) {
    bool ok = true;
    for (tr_command_cursor c = tr_commands_of(commands); ok && tr_commands_next(world, &c);) {
        const tr_command *command = &c.command;
        const tr_transit message = {.tick = snapshot->tick,
                                    .to = command->to,
                                    .type = command->type.number,
                                    .seat = command->seat,
                                    .submitted = true};
        ok = tr_category_of(world, command->type) != TR_MESSAGE || add(snapshot, world, message, command->payload);
    }
    return ok;
}

bool tr_transit_has_submitted(const tr_snapshot *snapshot) {
    return snapshot->transit.count > 0 && snapshot->transit.items[snapshot->transit.count - 1].submitted;
}

tr_status tr_transit_prepare(tr_world *world, const tr_snapshot *snapshot, tr_bytes *submitted) {
    if (!TR_RESERVE(&world->allocator, world->outboxes.messages.entries, snapshot->transit.count)) {
        return tr_out_of_memory(world);
    }
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < snapshot->transit.count && !status; i++) {
        const tr_transit *message = &snapshot->transit.items[i];
        _Alignas(TR_MAX_PAYLOAD_ALIGN) uint8_t payload[TR_MAX_PAYLOAD];
        if (message->submitted) {
            const tr_command command = {{message->type}, message->seat, .payload = payload, .to = message->to};
            tr_layout_unpack(&world->registry.types[message->type]->payload, payload, message->payload, 1);
            status = tr_commands_append(world, submitted, &command);
        }
    }
    return status;
}

void tr_transit_restore(tr_world *world, const tr_snapshot *snapshot, tr_bytes *submitted) {
    const tr_bytes former = world->logic->submitted;
    world->logic->submitted = *submitted;
    *submitted = former;
    /* They are final now, but the router gets them only with the next step, when every scene has been loaded. */
    tr_outbox *outbox = &world->outboxes.messages;
    outbox->entries.count = outbox->final_count = 0;
    for (uint32_t i = 0; i < snapshot->transit.count; i++) {
        const tr_transit *message = &snapshot->transit.items[i];
        if (!message->submitted) {
            tr_outbox_entry *entry = &outbox->entries.items[outbox->entries.count++];
            *entry = (tr_outbox_entry){message->tick, outbox->added++, .node = message->to, .type = message->type,
                                       .rank = TR_EDIT_RANK};
            tr_layout_unpack(&world->registry.types[message->type]->payload, entry->payload, message->payload, 1);
        }
    }
}
