/* Reports effects as predicted, confirmed or cancelled, by matching the outbox with what was reported before. */
#include "presenter.h"

bool tr_effects_prepare(tr_presenter *presenter, tr_world *world) {
    const uint32_t most = presenter->predictions.count + world->outboxes.effects.entries.count;
    bool ok = TR_RESERVE(&world->allocator, presenter->predictions, most);
    tr_map_clear(&presenter->by_id);
    for (uint32_t i = 0; ok && i < most; i++) {
        const bool predicted = i < presenter->predictions.count;
        const tr_outbox_entry *entry = predicted
                                           ? &presenter->predictions.items[i].entry
                                           : &world->outboxes.effects.entries.items[i - presenter->predictions.count];
        uint32_t *number = tr_map_put(&presenter->by_id, &world->allocator, entry->id.bits);
        ok = number != NULL;
        if (ok && predicted) {
            *number = i + 1;
        }
    }
    return ok;
}

/* Calls the listeners from `first` up to `end`. */
static void notify_listeners(const tr_presenter *presenter, tr_world *world, uint32_t first, uint32_t end,
                             const tr_outbox_entry *entry, tr_effect effect) {
    effect.type = (tr_type){entry->type};
    effect.id = entry->id;
    effect.cause = entry->node;
    effect.tick = entry->tick;
    const tr_tick now = entry->external ? presenter->source->time.tick : world->history.now;
    effect.age = now > entry->tick ? now - entry->tick : 0;
    effect.payload = entry->payload;
    for (uint32_t i = first; i < end; i++) {
        const tr_listener_desc *listener = &presenter->listeners.items[i];
        if (listener->type.number == entry->type && (effect.state == TR_CONFIRMED || !listener->confirmed_only)) {
            listener->on_effect(world, &effect, listener->user);
        }
    }
}

static tr_prediction *prediction_of(tr_presenter *presenter, const tr_world *world, const tr_outbox_entry *entry) {
    /* The key is there already, so this does not allocate. */
    uint32_t *number = tr_map_put(&presenter->by_id, &world->allocator, entry->id.bits);
    if (*number == 0 || presenter->predictions.items[*number - 1].done) {
        presenter->predictions.items[presenter->predictions.count] = (tr_prediction){.entry = *entry};
        *number = ++presenter->predictions.count;
        if (tr_frame_observer_of(presenter)) {
            tr_frame_observer_of(presenter)->on_effect(tr_frame_observer_of(presenter), world, entry);
        }
    }
    return &presenter->predictions.items[*number - 1];
}

static void report_outbox(tr_presenter *presenter, tr_world *world) {
    const uint32_t listeners = presenter->listeners.count;
    for (uint32_t i = 0; i < world->outboxes.effects.entries.count; i++) {
        const tr_outbox_entry *entry = &world->outboxes.effects.entries.items[i];
        tr_prediction *prediction = prediction_of(presenter, world, entry);
        notify_listeners(presenter, world, prediction->notified, listeners, entry, (tr_effect){.state = TR_PREDICTED});
        prediction->notified = listeners;
        prediction->entry.tick = entry->tick;
        prediction->pending = true;
        prediction->abandoned = false;
        prediction->done = i < world->outboxes.effects.final_count;
        if (prediction->done) {
            const bool changed = memcmp(prediction->entry.payload, entry->payload,
                                        world->registry.types[entry->type]->payload.size) != 0;
            notify_listeners(presenter, world, 0, listeners, entry,
                             (tr_effect){.state = TR_CONFIRMED, .changed = changed});
        }
    }
}

void tr_effects_report(tr_presenter *presenter, tr_world *world) {
    tr_outbox_finalize(&world->outboxes.effects, world->history.final);
    report_outbox(presenter, world);
    tr_outbox_drop_final(&world->outboxes.effects);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < presenter->predictions.count; i++) {
        tr_prediction *prediction = &presenter->predictions.items[i];
        const tr_outbox_entry *entry = &prediction->entry;
        const tr_tick deadline = entry->stamped ? tr_slip_deadline(world, entry->tick) : entry->tick;
        if (!prediction->pending && (prediction->abandoned || tr_is_overdue(world, deadline))) {
            notify_listeners(presenter, world, 0, prediction->notified, entry, (tr_effect){.state = TR_CANCELLED});
        } else if (!prediction->done) {
            prediction->pending = false;
            memmove(&presenter->predictions.items[kept++], prediction, sizeof *prediction);
        }
    }
    presenter->predictions.count = kept;
}

bool tr_present_has_predicted(const tr_world *world, tr_id effect) {
    const tr_presenter *presenter = tr_presenter_find(world);
    for (uint32_t i = 0; i < presenter->predictions.count; i++) {
        if (tr_same(presenter->predictions.items[i].entry.id, effect)) {
            return true;
        }
    }
    return false;
}

void tr_effects_forget(tr_presenter *presenter, tr_world *world, uint32_t type) {
    tr_typeset_remove(&world->outboxes.wanted_effects, type);
    tr_outbox_drop_type(&world->outboxes.effects, &world->allocator, type);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < presenter->predictions.count; i++) {
        if (presenter->predictions.items[i].entry.type != type) {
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
