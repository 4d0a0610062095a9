#include "effects.h"

#include "sim/src/store/guard.h"

static bool has_predicted_cause(const tr_placement *placement, const tr_outbox_entry *effect) {
    const tr_version *last = tr_slot_last_alive(tr_replica_find(&placement->receiver->replica, effect->node));
    if (last) {
        return tr_is_ours_to_predict(placement, effect->node, last->record.meta.owner);
    }
    /* A seat gets the effects of a node that it has never seen only if it owns the node. */
    const tr_type_info *info = tr_type_info_at(placement->world, tr_id_type(effect->node));
    return info && tr_is_predicted(info, true);
}

static bool was_predicted(tr_world *world, tr_id effect) {
    const tr_outbox *outbox = &tr_outboxes_of(world)->effects;
    for (uint32_t i = outbox->final_count; i < outbox->entries.count; i++) {
        if (tr_same(outbox->entries.items[i].id, effect)) {
            return true;
        }
    }
    return tr_present_has_predicted(world, effect);
}

tr_status tr_confirm_effects(const tr_placement *placement) {
    tr_receiver *receiver = placement->receiver;
    tr_world *world = placement->world;
    const tr_tick tick = receiver->driver->first_tick + receiver->complete.tick;
    tr_outbox *outbox = &tr_outboxes_of(world)->effects;
    if (!TR_RESERVE(tr_world_allocator(world), outbox->entries, outbox->entries.count + receiver->effects.count) ||
        !TR_RESERVE(&receiver->driver->session->allocator, receiver->delayed_effects,
                    receiver->delayed_effects.count + receiver->effects.count)) {
        return tr_out_of_memory(world);
    }
    for (uint32_t i = 0; i < receiver->effects.count; i++) {
        tr_outbox_entry *effect = &receiver->effects.items[i];
        effect->external = !has_predicted_cause(placement, effect) && !was_predicted(world, effect->id);
    }
    uint32_t kept = outbox->final_count;
    for (uint32_t i = kept; i < outbox->entries.count; i++) {
        const tr_outbox_entry *effect = &outbox->entries.items[i];
        if (effect->tick > tick || !tr_is_sent(tr_type_info_at(world, effect->type))) {
            memmove(&outbox->entries.items[kept++], effect, sizeof *effect);
        }
    }
    for (uint32_t i = 0; i < receiver->effects.count; i++) {
        const tr_outbox_entry *effect = &receiver->effects.items[i];
        if (effect->external) {
            receiver->delayed_effects.items[receiver->delayed_effects.count++] = *effect;
        } else {
            outbox->entries.items[kept++] = *effect;
        }
    }
    outbox->entries.count = kept;
    outbox->unsorted |= receiver->effects.count > 0;
    receiver->effects.count = 0;
    tr_outbox_finalize(outbox, tick);
    return TR_OK;
}

tr_status tr_release_effects(const tr_placement *placement, tr_tick tick) {
    tr_receiver *receiver = placement->receiver;
    tr_outboxes *outboxes = tr_outboxes_of(placement->world);
    tr_outbox *outbox = &outboxes->effects;
    uint32_t due = 0;
    while (due < receiver->delayed_effects.count && receiver->delayed_effects.items[due].tick <= tick) {
        due++;
    }
    if (due == 0) {
        return TR_OK;
    }
    if (!TR_RESERVE(tr_world_allocator(placement->world), outbox->entries, outbox->entries.count + due)) {
        return tr_out_of_memory(placement->world);
    }
    tr_outbox_entry *delayed = receiver->delayed_effects.items;
    for (uint32_t i = 0; i < due; i++) {
        /* Its last listener may have gone meanwhile. */
        if (tr_typeset_has(&outboxes->wanted_effects, delayed[i].type)) {
            outbox->entries.items[outbox->entries.count++] = delayed[i];
            outbox->unsorted = true;
        }
    }
    tr_outbox_finalize(outbox, delayed[due - 1].tick);
    receiver->delayed_effects.count -= due;
    memmove(delayed, delayed + due, receiver->delayed_effects.count * sizeof *delayed);
    return TR_OK;
}
