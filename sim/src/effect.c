#include "birth.h"
#include "replicate.h"

#include <treering/effect.h>

static bool post(tr_world *world, tr_outbox *outbox, const tr_effect_desc *desc, tr_id id, tr_id cause) {
    tr_post *added = tr_outbox_add(world, outbox, desc->type.number, cause, desc->payload);
    const tr_node found = outbox == world->broadcast ? tr_find_unchecked(world, cause) : (tr_node){0};
    if (added) {
        added->id = id;
        added->owner = found.arena ? tr_node_meta(found)->owner : 0;
        added->stamped = desc->stamp != 0;
    }
    return added != NULL;
}

tr_status tr_emit(tr_world *world, const tr_effect_desc *desc) {
    if (TR_REQUIRE_RESERVED(desc, &world->error)) {
        return tr_raise(world);
    }
    const tr_type_info *info = tr_require_category(world, desc->type, TR_EFFECT);
    if (!info || tr_require_simulation(world, "tr_emit")) {
        return world->error.status;
    }
    /* Who listens differs between machines, so it must not change what the edits have counted. */
    const bool heard = tr_typeset_has(&world->heard_effects, desc->type.number);
    const bool sent = world->broadcast && tr_is_sent(info);
    /* The caller of tr_game_start has had no chance to listen yet. */
    const bool kept = heard || world->hold == TR_HOLD_SETUP;
    if (kept || sent) {
        const tr_id cause = desc->cause.bits ? desc->cause : world->cause;
        const tr_id id = tr_effect_id(world, &(tr_node_desc){.type = desc->type, .cause = cause, .stamp = desc->stamp});
        if (!id.bits || (kept && !post(world, &world->effects, desc, id, cause)) ||
            (sent && !post(world, world->broadcast, desc, id, cause))) {
            return tr_out_of_memory(world);
        }
        if (kept && !heard) {
            tr_outbox_mark_unclaimed(&world->effects);
        }
    }
    world->sequence->ordinal += !world->system && world->sequence->ordinal < UINT32_MAX;
    return TR_OK;
}
