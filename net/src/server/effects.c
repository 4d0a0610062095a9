/* Which effects a seat gets. */
#include "replicator.h"

enum { OLDEST_EFFECT_SECONDS = 2 };

static bool is_for(const tr_replicator *replicator, const tr_world *world, const tr_outbox_entry *effect) {
    if (effect->owner == replicator->seat) {
        return true;
    }
    /* A cause that has just gone, as a bullet does when it hits, was in view a state ago. */
    const uint32_t handle = tr_replicator_handle_of(replicator, effect->node);
    const bool seen = handle != TR_NONE && replicator->entries.items[handle].scanned + 1 >= replicator->number;
    return tr_type_info_at(world, effect->type)->replication.audience == TR_TO_VIEWERS &&
           (seen || tr_id_type(effect->node) == TR_SCENE_TYPE);
}

static void forget_first(tr_replicator *replicator, uint32_t count) {
    if (count > 0) {
        replicator->first_effect += count;
        replicator->effects.count -= count;
        memmove(replicator->effects.items, replicator->effects.items + count,
                replicator->effects.count * sizeof(tr_outbox_entry));
    }
}

void tr_replicator_deliver_effects(tr_replicator *replicator, tr_effect_range effects) {
    if (effects.first <= replicator->first_effect && replicator->first_effect < effects.end) {
        forget_first(replicator, (uint32_t)(effects.end - replicator->first_effect));
    }
}

static void forget_through(tr_replicator *replicator, tr_tick through) {
    uint32_t count = 0;
    while (count < replicator->effects.count && replicator->effects.items[count].tick <= through) {
        count++;
    }
    forget_first(replicator, count);
}

bool tr_replicator_take_effects(tr_replicator *replicator, const tr_world *world, const tr_outbox *effects) {
    const uint64_t oldest = (uint64_t)OLDEST_EFFECT_SECONDS * tr_origin_of(world)->tick_rate;
    if (!TR_RESERVE(tr_world_allocator(world), replicator->effects,
                    TR_MIN(replicator->effects.count + effects->entries.count, TR_MAX_STATE_EFFECTS))) {
        return false;
    }
    forget_through(replicator, tr_now(world) - TR_MIN(oldest, tr_now(world)));
    for (uint32_t i = 0; i < effects->entries.count && replicator->effects.count < TR_MAX_STATE_EFFECTS; i++) {
        const tr_outbox_entry *effect = &effects->entries.items[i];
        if (effect->tick > replicator->effects_taken && is_for(replicator, world, effect)) {
            replicator->effects.items[replicator->effects.count++] = *effect;
        }
    }
    replicator->effects_taken = tr_now(world);
    return true;
}
