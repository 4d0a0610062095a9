#include "sim/src/store/call.h"
#include "sim/src/store/derive_id.h"

#include <treering/effect.h>

static bool add_to_outbox(tr_world *world, tr_outbox *outbox, const tr_effect_desc *desc, tr_id id, tr_id cause) {
    tr_outbox_entry *added = tr_outbox_add(world, outbox, desc->type.number, cause, desc->payload);
    const tr_node found = outbox == world->outboxes.tap ? tr_find_unchecked(world, cause) : (tr_node){0};
    if (added) {
        added->id = id;
        added->owner = found.arena ? tr_node_meta(found)->owner : 0;
        added->stamped = desc->stamp != 0;
    }
    return added != NULL;
}

tr_status tr_emit(tr_world *world, const tr_effect_desc *desc) {
    if (TR_REQUIRE_RESERVED(desc, &world->run.error)) {
        return tr_raise(world);
    }
    const tr_type_info *info = tr_require_category(world, desc->type, TR_EFFECT);
    if (!info || tr_require_simulation(world, "tr_emit")) {
        return world->run.error.status;
    }
    if (world->run.call) {
        const tr_request request = {
            .kind = TR_REQUEST_EMIT, .node = desc->cause, .stamp = desc->stamp, .type = desc->type.number};
        return tr_call_queue(world->run.call, request, desc->payload, info->payload.size) ? TR_OK
                                                                                          : tr_out_of_memory(world);
    }
    /* Which effects are wanted differs between machines, so it must not affect the ordinal of edits below. */
    const bool wanted = tr_typeset_has(&world->outboxes.wanted_effects, desc->type.number);
    const bool tapped = tr_typeset_has(&world->outboxes.tapped_effects, desc->type.number);
    /* The caller of tr_game_start has had no chance to ask for effects yet. */
    const bool kept = wanted || world->history.controller == TR_BY_SETUP;
    if (kept || tapped) {
        const tr_id cause = desc->cause.bits ? desc->cause : world->run.cause;
        const tr_id id = tr_effect_id(world, &(tr_node_desc){.type = desc->type, .cause = cause, .stamp = desc->stamp});
        if (!id.bits || (kept && !add_to_outbox(world, &world->outboxes.effects, desc, id, cause)) ||
            (tapped && !add_to_outbox(world, world->outboxes.tap, desc, id, cause))) {
            return tr_out_of_memory(world);
        }
        if (kept && !wanted) {
            tr_outbox_mark_unclaimed(&world->outboxes.effects);
        }
    }
    world->run.sequence->ordinal += !world->run.system && world->run.sequence->ordinal < UINT32_MAX;
    return TR_OK;
}
