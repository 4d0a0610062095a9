#include "presenter.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/hook.h"

static tr_typeset types_to_compare(const tr_presenter *presenter) {
    tr_typeset types;
    for (size_t i = 0; i < TR_COUNT_OF(types.words); i++) {
        types.words[i] = presenter->shadowed.words[i] & presenter->tracker.changed.words[i];
    }
    return types;
}

/* Does everything that can fail, so that no frame is reported in part. */
static tr_status prepare(tr_presenter *presenter, tr_world *world) {
    if (tr_edit_begin(world, &(tr_edit){0}) || tr_parking_scan(presenter, world)) {
        return world->run.error.status;
    }
    const tr_typeset types = types_to_compare(presenter);
    bool ok = tr_effects_prepare(presenter, world);
    const tr_frame frame = {&presenter->tracker, presenter->source, presenter->shown};
    presenter->changes.count = 0;
    TR_EACH_TYPE(type, &types) {
        ok = ok && tr_shadow_compare(&presenter->shadows.items[type], world, type, &frame, &presenter->changes);
    }
    return ok ? tr_parking_update(presenter, world) : tr_out_of_memory(world);
}

/* The changes of a type lie together, so its listeners are looked for once. */
static void report_kind(const tr_presenter *presenter, tr_world *world, tr_change_kind kind) {
    const tr_change *changes = presenter->changes.items;
    for (uint32_t first = 0, end = 0; first < presenter->changes.count; first = end) {
        while (end < presenter->changes.count && changes[end].type.number == changes[first].type.number) {
            end++;
        }
        for (uint32_t i = 0; i < presenter->caught_up; i++) {
            const tr_listener_desc *listener = &presenter->listeners.items[i];
            for (uint32_t at = first; at < end && listener->type.number == changes[at].type.number; at++) {
                if (changes[at].kind == kind) {
                    listener->on_change(world, &changes[at], listener->user);
                }
            }
        }
    }
}

static void report_existing_nodes(const tr_listener_desc *listener, tr_world *world) {
    const tr_arena *arena = world->store.arenas[listener->type.number];
    for (uint32_t row = 0; listener->on_change && row < arena->count; row++) {
        const tr_change change = tr_appearance(arena, row);
        listener->on_change(world, &change, listener->user);
    }
}

static void report_changes(tr_presenter *presenter, tr_world *world) {
    report_kind(presenter, world, TR_VANISHED);
    report_kind(presenter, world, TR_APPEARED);
    for (uint32_t i = presenter->caught_up; i < presenter->listeners.count; i++) {
        report_existing_nodes(&presenter->listeners.items[i], world);
    }
    report_kind(presenter, world, TR_CHANGED);
    presenter->caught_up = presenter->listeners.count;
    const tr_typeset types = types_to_compare(presenter);
    TR_EACH_TYPE(type, &types) {
        tr_shadow_catch_up(&presenter->shadows.items[type], world->store.arenas[type], &presenter->tracker);
    }
    presenter->tracker.changed = presenter->tracker.undone = (tr_typeset){0};
    presenter->shown = (tr_shown_time){.tick = world->history.now, .fraction = presenter->timing.fraction};
    if (presenter->source) {
        presenter->shown.external = presenter->source->time;
        presenter->source->emptied = false;
    }
}

tr_status tr_present(tr_world *world) {
    tr_presenter *presenter = tr_require_presentable(world, "tr_present") ? NULL : tr_presenter_of(world);
    if (!presenter || prepare(presenter, world)) {
        return world->run.error.status;
    }
    const tr_controller controller = tr_set_controller(world, TR_BY_CALLBACK);
    tr_compact(world);
    presenter->reporting = true;
    report_changes(presenter, world);
    tr_effects_report(presenter, world);
    presenter->reporting = false;
    if (tr_frame_observer_of(presenter)) {
        tr_frame_observer_of(presenter)->on_frame(tr_frame_observer_of(presenter), world);
    }
    const tr_status status = tr_parking_expire(presenter, world);
    tr_listeners_sweep(presenter, world);
    presenter->shown_final = world->history.final;
    tr_set_controller(world, controller);
    return status;
}
