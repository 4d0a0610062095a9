#include "presenter.h"
#include "sim/src/store/guard.h"

bool tr_presenter_shadow(tr_presenter *presenter, tr_world *world, uint32_t type) {
    if (!TR_RESERVE(&world->allocator, presenter->shadows, type + 1)) {
        return false;
    }
    if (!tr_typeset_has(&presenter->shadowed, type)) {
        tr_typeset_add(&presenter->shadowed, type);
        tr_typeset_add(&presenter->tracker.changed, type);
    }
    return true;
}

void tr_presenter_unshadow(tr_presenter *presenter, tr_world *world, uint32_t type) {
    tr_typeset_remove(&presenter->shadowed, type);
    tr_untrack_rows(&presenter->tracker, world->store.arenas[type]);
    tr_shadow_release(&presenter->shadows.items[type], &world->allocator);
    presenter->shadows.items[type] = (tr_shadow){0};
    /* This type may be what made the list long. */
    tr_free(&world->allocator, presenter->changes.items);
    presenter->changes = (tr_changes){0};
}

tr_status tr_require_presentable(tr_world *world, const char *call) {
    return world->history.controller == TR_BY_CALLBACK ? tr_require_clock(world, call) : tr_require_idle(world, call);
}

/* The history was reset, so no predicted effect or parked node can return from it. */
static void abandon(tr_world *world, tr_extension *extension) {
    tr_presenter *presenter = (tr_presenter *)extension;
    (void)world;
    for (uint32_t i = 0; i < presenter->predictions.count; i++) {
        presenter->predictions.items[i].abandoned = true;
    }
    for (uint32_t i = 0; i < presenter->parked.count; i++) {
        presenter->parked.items[i].deadline = 0;
    }
}

static void release(tr_world *world, tr_extension *extension) {
    tr_presenter *presenter = (tr_presenter *)extension;
    const tr_allocator *allocator = &world->allocator;
    for (uint32_t type = 0; type < presenter->shadows.capacity; type++) {
        tr_shadow_release(&presenter->shadows.items[type], allocator);
    }
    tr_map_release(&presenter->by_id, allocator);
    tr_free(allocator, presenter->listeners.items);
    tr_free(allocator, presenter->shadows.items);
    tr_free(allocator, presenter->changes.items);
    tr_free(allocator, presenter->predictions.items);
    tr_free(allocator, presenter->parked.items);
}

static const tr_extension_kind presenter_kind = {sizeof(tr_presenter),
                                                 {[TR_ON_RESET] = abandon, [TR_ON_RELEASE] = release}};

tr_presenter *tr_presenter_find(const tr_world *world) {
    return tr_extension_find(world, &presenter_kind);
}

tr_presenter *tr_presenter_of(tr_world *world) {
    tr_presenter *presenter = tr_extension_get(world, &presenter_kind);
    if (presenter) {
        tr_tracker_attach(world, &presenter->tracker);
    }
    return presenter;
}

tr_status tr_present_attach_driver(tr_world *world, tr_external_source *source) {
    tr_presenter *presenter = tr_presenter_of(world);
    if (!presenter) {
        return TR_ERR_NO_MEMORY;
    }
    presenter->source = source;
    return TR_OK;
}

void tr_present_set_fraction(tr_world *world, double fraction, bool overdue) {
    tr_presenter *presenter = tr_presenter_find(world);
    const bool waits = overdue || (presenter->timing.tick == world->history.now && presenter->timing.fraction == 1);
    presenter->timing.driven = true;
    presenter->timing.tick = world->history.now;
    presenter->timing.fraction = waits ? 1 : TR_MIN(fraction, 1);
}

double tr_tick_fraction(const tr_world *world) {
    const tr_presenter *presenter = tr_presenter_find(world);
    return presenter ? presenter->timing.fraction : 0;
}
