#include "birth.h"

#include <treering/effect.h>

tr_status tr_emit(tr_world *world, const tr_effect_desc *desc) {
    if (TR_CHECK_RESERVED(desc, &world->error)) {
        return tr_raise(world);
    }
    if (!tr_require_category(world, desc->type, TR_EFFECT) || tr_require_simulation(world, "tr_emit")) {
        return world->error.status;
    }
    /* Who listens differs between machines, so it must not change what the edits have counted. */
    if (tr_typeset_has(&world->heard_effects, desc->type.number)) {
        const tr_id cause = desc->cause.bits ? desc->cause : world->cause;
        const tr_id id = tr_effect_id(world, &(tr_node_desc){.type = desc->type, .cause = cause, .stamp = desc->stamp});
        tr_post *post = id.bits ? tr_outbox_add(world, &world->effects, desc->type.number, cause, desc->payload) : NULL;
        if (!post) {
            return tr_out_of_memory(world);
        }
        post->id = id;
        post->stamped = desc->stamp != 0;
    }
    world->sequence->ordinal += !world->system && world->sequence->ordinal < UINT32_MAX;
    return TR_OK;
}
