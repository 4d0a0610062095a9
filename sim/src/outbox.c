#include "outbox.h"

#include "guard.h"

#include <stdlib.h>

static int in_running_order(const void *a, const void *b) {
    const tr_post *x = a;
    const tr_post *y = b;
    if (x->tick != y->tick) {
        return x->tick < y->tick ? -1 : 1;
    }
    if (x->rank != y->rank) {
        return x->rank < y->rank ? -1 : 1;
    }
    return (x->sequence > y->sequence) - (x->sequence < y->sequence);
}

tr_post *tr_outbox_add(tr_world *world, tr_outbox *outbox, uint32_t type, tr_id node, const void *payload) {
    if (!TR_RESERVE(&world->allocator, outbox->posts, outbox->posts.count + 1)) {
        tr_out_of_memory(world);
        return NULL;
    }
    tr_post *post = &outbox->posts.items[outbox->posts.count++];
    *post = (tr_post){.tick = world->now,
                      .sequence = outbox->added++,
                      .node = node,
                      .type = (uint16_t)type,
                      .rank = (uint16_t)world->rank};
    tr_layout_copy_clean(&world->types[type]->payload, post->payload, payload);
    outbox->shuffled |= outbox->posts.count > outbox->settled + 1 && in_running_order(post - 1, post) > 0;
    return post;
}

void tr_outbox_settle(tr_outbox *outbox, tr_tick final) {
    if (outbox->shuffled) {
        qsort(outbox->posts.items + outbox->settled, outbox->posts.count - outbox->settled, sizeof(tr_post),
              in_running_order);
        outbox->shuffled = false;
    }
    while (outbox->settled < outbox->posts.count && outbox->posts.items[outbox->settled].tick <= final) {
        outbox->settled++;
    }
}

void tr_outbox_drop_settled(tr_outbox *outbox) {
    if (outbox->settled > 0) {
        outbox->posts.count -= outbox->settled;
        memmove(outbox->posts.items, outbox->posts.items + outbox->settled, outbox->posts.count * sizeof(tr_post));
        outbox->settled = 0;
    }
}

void tr_outbox_drop_unclaimed(tr_outbox *outbox, const tr_typeset *claimed) {
    if (!outbox->any_unclaimed) {
        return;
    }
    const uint32_t settled = outbox->settled;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < outbox->posts.count; i++) {
        tr_post *post = &outbox->posts.items[i];
        if (post->unclaimed && !(claimed && tr_typeset_has(claimed, post->type))) {
            outbox->settled -= i < settled;
        } else {
            post->unclaimed = false;
            memmove(&outbox->posts.items[kept++], post, sizeof *post);
        }
    }
    outbox->posts.count = kept;
    outbox->any_unclaimed = false;
}

static bool is_redone(const tr_post *post, const bool *ranks) {
    return !ranks || (post->rank != TR_EDIT_RANK && ranks[post->rank]);
}

static void retract(tr_outbox *outbox, tr_tick tick, const bool *ranks) {
    uint32_t kept = outbox->settled;
    for (uint32_t i = kept; i < outbox->posts.count; i++) {
        const tr_post *post = &outbox->posts.items[i];
        if (post->tick <= tick || !is_redone(post, ranks)) {
            if (kept != i) {
                outbox->posts.items[kept] = *post;
            }
            kept++;
        }
    }
    outbox->posts.count = kept;
}

void tr_outboxes_retract(tr_world *world, tr_tick tick, const bool *ranks) {
    retract(&world->effects, tick, ranks);
    retract(&world->mail, tick, ranks);
}

void tr_outboxes_abandon(tr_world *world) {
    tr_outbox_drop_unclaimed(&world->effects, NULL);
    tr_outbox_drop_unclaimed(&world->mail, NULL);
    tr_outboxes_retract(world, world->final, NULL);
    tr_outbox_settle(&world->effects, world->final);
    tr_outbox_settle(&world->mail, world->final);
}
