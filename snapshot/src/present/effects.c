/* Matching the effects in the outbox with those that the listeners have heard of. */
#include "presenter.h"

bool tr_effects_prepare(tr_presenter *presenter, tr_world *world) {
    const uint32_t most = presenter->predictions.count + world->outboxes.effects.entries.count;
    bool ok = TR_RESERVE(&world->allocator, presenter->predictions, most);
    tr_map_clear(&presenter->by_id);
    for (uint32_t i = 0; ok && i < most; i++) {
        const bool predicted = i < presenter->predictions.count;
        const tr_outbox_entry *post = predicted
                                          ? &presenter->predictions.items[i].post
                                          : &world->outboxes.effects.entries.items[i - presenter->predictions.count];
        uint32_t *number = tr_map_put(&presenter->by_id, &world->allocator, post->id.bits);
        ok = number != NULL;
        if (ok && predicted) {
            *number = i + 1;
        }
    }
    return ok;
}

/* Tells the listeners from `first` up to `end`. */
static void tell(const tr_presenter *presenter, tr_world *world, uint32_t first, uint32_t end,
                 const tr_outbox_entry *post, tr_effect effect) {
    effect.type = (tr_type){post->type};
    effect.id = post->id;
    effect.cause = post->node;
    effect.tick = post->tick;
    effect.age = world->history.now > post->tick ? world->history.now - post->tick : 0;
    effect.payload = post->payload;
    for (uint32_t i = first; i < end; i++) {
        const tr_listener_desc *listener = &presenter->listeners.items[i];
        if (listener->type.number == post->type && (effect.state == TR_CONFIRMED || !listener->confirmed_only)) {
            listener->on_effect(world, &effect, listener->user);
        }
    }
}

static tr_prediction *prediction_of(tr_presenter *presenter, const tr_world *world, const tr_outbox_entry *post) {
    /* The key is there already, so this does not allocate. */
    uint32_t *number = tr_map_put(&presenter->by_id, &world->allocator, post->id.bits);
    if (*number == 0 || presenter->predictions.items[*number - 1].done) {
        presenter->predictions.items[presenter->predictions.count] = (tr_prediction){.post = *post};
        *number = ++presenter->predictions.count;
    }
    return &presenter->predictions.items[*number - 1];
}

static void report_posts(tr_presenter *presenter, tr_world *world) {
    const uint32_t listeners = presenter->listeners.count;
    for (uint32_t i = 0; i < world->outboxes.effects.entries.count; i++) {
        const tr_outbox_entry *post = &world->outboxes.effects.entries.items[i];
        tr_prediction *prediction = prediction_of(presenter, world, post);
        tell(presenter, world, prediction->told, listeners, post, (tr_effect){.state = TR_PREDICTED});
        prediction->told = listeners;
        prediction->post.tick = post->tick;
        prediction->pending = true;
        prediction->abandoned = false;
        prediction->done = i < world->outboxes.effects.final_count;
        if (prediction->done) {
            const bool changed =
                memcmp(prediction->post.payload, post->payload, world->registry.types[post->type]->payload.size) != 0;
            tell(presenter, world, 0, listeners, post, (tr_effect){.state = TR_CONFIRMED, .changed = changed});
        }
    }
}

void tr_effects_report(tr_presenter *presenter, tr_world *world) {
    tr_outbox_finalize(&world->outboxes.effects, world->history.final);
    report_posts(presenter, world);
    tr_outbox_drop_final(&world->outboxes.effects);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < presenter->predictions.count; i++) {
        tr_prediction *prediction = &presenter->predictions.items[i];
        const tr_outbox_entry *post = &prediction->post;
        const tr_tick deadline = post->stamped ? tr_slip_deadline(world, post->tick) : post->tick;
        if (!prediction->pending && (prediction->abandoned || tr_is_overdue(world, deadline))) {
            tell(presenter, world, 0, prediction->told, post, (tr_effect){.state = TR_CANCELLED});
        } else if (!prediction->done) {
            prediction->pending = false;
            memmove(&presenter->predictions.items[kept++], prediction, sizeof *prediction);
        }
    }
    presenter->predictions.count = kept;
}

void tr_effects_forget(tr_presenter *presenter, tr_world *world, uint32_t type) {
    tr_typeset_remove(&world->outboxes.wanted_effects, type);
    tr_outbox_drop_type(&world->outboxes.effects, &world->allocator, type);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < presenter->predictions.count; i++) {
        if (presenter->predictions.items[i].post.type != type) {
            memmove(&presenter->predictions.items[kept++], &presenter->predictions.items[i], sizeof(tr_prediction));
        }
    }
    presenter->predictions.count = kept;
    if (kept == 0) {
        tr_free(&world->allocator, presenter->predictions.items);
        tr_map_release(&presenter->by_id, &world->allocator);
        memset(&presenter->predictions, 0, sizeof presenter->predictions);
        presenter->by_id = (tr_map){0};
    }
}
