/* Which effects a seat gets. */
#include "feed.h"

enum { OLDEST_EFFECT_SECONDS = 2 };

static bool is_for(const tr_feed *feed, const tr_world *world, const tr_outbox_entry *post) {
    if (post->owner == feed->seat) {
        return true;
    }
    /* A cause that has just gone, as a bullet does when it hits, was in view a state ago. */
    const uint32_t handle = tr_feed_handle_of(feed, post->node);
    const bool seen = handle != TR_NONE && feed->entries.items[handle].surveyed + 1 >= feed->number;
    return world->registry.types[post->type]->replication.audience == TR_TO_VIEWERS &&
           (seen || tr_id_type(post->node) == TR_SCENE_TYPE);
}

static void forget_first(tr_feed *feed, uint32_t count) {
    if (count > 0) {
        feed->effects.count -= count;
        memmove(feed->effects.items, feed->effects.items + count, feed->effects.count * sizeof(tr_outbox_entry));
    }
}

void tr_feed_forget_effects(tr_feed *feed, tr_tick through) {
    uint32_t count = 0;
    while (count < feed->effects.count && feed->effects.items[count].tick <= through) {
        count++;
    }
    forget_first(feed, count);
}

bool tr_feed_take_effects(tr_feed *feed, const tr_world *world) {
    const tr_outbox *broadcast = world->outboxes.tap;
    const uint64_t oldest = (uint64_t)OLDEST_EFFECT_SECONDS * world->registry.origin.tick_rate;
    if (!TR_RESERVE(&world->allocator, feed->effects,
                    TR_MIN(feed->effects.count + broadcast->entries.count, TR_MAX_STATE_EFFECTS))) {
        return false;
    }
    tr_feed_forget_effects(feed, world->history.now - TR_MIN(oldest, world->history.now));
    for (uint32_t i = 0; i < broadcast->entries.count && feed->effects.count < TR_MAX_STATE_EFFECTS; i++) {
        const tr_outbox_entry *post = &broadcast->entries.items[i];
        if (post->tick > feed->effects_taken && is_for(feed, world, post)) {
            feed->effects.items[feed->effects.count++] = *post;
        }
    }
    feed->effects_taken = world->history.now;
    return true;
}
