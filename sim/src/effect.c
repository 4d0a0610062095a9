#include "birth.h"
#include "replicate.h"

#include <treering/effect.h>

static bool post(tr_world *world, tr_outbox *outbox, const tr_effect_desc *desc, tr_id id, tr_id cause) {
    tr_post *added = tr_outbox_add(world, outbox, desc->type.number, cause, desc->payload);
    tr_arena *arena = cause.bits && outbox == world->broadcast ? tr_arena_of(world, cause) : NULL;
    const uint32_t row = arena ? tr_row_of(world, arena, cause) : TR_NONE;
    if (added) {
        added->id = id;
        added->owner = row == TR_NONE ? 0 : arena->metas.items[row].owner;
        added->stamped = desc->stamp != 0;
    }
    return added != NULL;
}

tr_status tr_emit(tr_world *world, const tr_effect_desc *desc) {
    if (TR_CHECK_RESERVED(desc, &world->error)) {
        return tr_raise(world);
    }
    const tr_type_info *info = tr_require_category(world, desc->type, TR_EFFECT);
    if (!info || tr_require_simulation(world, "tr_emit")) {
        return world->error.status;
    }
    /* Who listens differs between machines, so it must not change what the edits have counted. */
    const bool heard = tr_typeset_has(&world->heard_effects, desc->type.number);
    const bool sent = world->broadcast && tr_is_sent(info);
    if (heard || sent) {
        const tr_id cause = desc->cause.bits ? desc->cause : world->cause;
        const tr_id id = tr_effect_id(world, &(tr_node_desc){.type = desc->type, .cause = cause, .stamp = desc->stamp});
        if (!id.bits || (heard && !post(world, &world->effects, desc, id, cause)) ||
            (sent && !post(world, world->broadcast, desc, id, cause))) {
            return tr_out_of_memory(world);
        }
    }
    world->sequence->ordinal += !world->system && world->sequence->ordinal < UINT32_MAX;
    return TR_OK;
}
