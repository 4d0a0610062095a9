/* Adding and removing listeners. A removed listener is zeroed in place, so that a report in progress keeps its indices,
 * and is swept away once no report is running. */
#include "presenter.h"
#include "sim/src/store/guard.h"

static tr_status check_listener(tr_world *world, const tr_listener_desc *desc) {
    if (TR_REQUIRE_RESERVED(desc, &world->run.error)) {
        return tr_raise(world);
    }
    if (!desc->on_change == !desc->on_effect) {
        return tr_refuse(world, TR_ERR_INVALID, "a listener needs either on_change or on_effect");
    }
    const tr_category of_nodes = tr_category_of(world, desc->type) == TR_TIMER ? TR_TIMER : TR_SIMULATED;
    return tr_require_category(world, desc->type, desc->on_effect ? TR_EFFECT : of_nodes) ? TR_OK
                                                                                          : world->run.error.status;
}

tr_status tr_listen(tr_world *world, const tr_listener_desc *desc) {
    tr_presenter *presenter = tr_require_presentable(world, "tr_listen") ? NULL : tr_presenter_of(world);
    if (!presenter || check_listener(world, desc)) {
        return world->run.error.status;
    }
    if (!TR_RESERVE(&world->allocator, presenter->listeners, presenter->listeners.count + 1) ||
        (desc->on_change && !tr_presenter_shadow(presenter, world, desc->type.number))) {
        return tr_out_of_memory(world);
    }
    if (desc->on_effect) {
        tr_typeset_add(&world->outboxes.wanted_effects, desc->type.number);
    }
    presenter->listeners.items[presenter->listeners.count++] = *desc;
    return TR_OK;
}

static bool is_same(const tr_listener_desc *a, const tr_listener_desc *b) {
    return a->type.number == b->type.number && a->on_change == b->on_change && a->on_effect == b->on_effect &&
           a->user == b->user && a->confirmed_only == b->confirmed_only;
}

tr_status tr_unlisten(tr_world *world, const tr_listener_desc *desc) {
    tr_presenter *presenter = tr_presenter_find(world);
    const bool in_listener = presenter && presenter->reporting;
    if ((in_listener ? tr_require_idle : tr_require_presentable)(world, "tr_unlisten") || check_listener(world, desc)) {
        return world->run.error.status;
    }
    for (uint32_t i = presenter ? presenter->listeners.count : 0; i-- > 0;) {
        if (is_same(&presenter->listeners.items[i], desc)) {
            presenter->listeners.items[i] = (tr_listener_desc){0};
            tr_typeset_add(&presenter->unlistened, desc->type.number);
            if (!in_listener) {
                tr_listeners_sweep(presenter, world);
            }
            return TR_OK;
        }
    }
    return tr_refuse(world, TR_ERR_ABSENT, "%s has no listener with that function, user and confirmed_only",
                     tr_type_name(world, desc->type));
}

static void remove_at(tr_presenter *presenter, uint32_t index) {
    tr_listener_desc *removed = &presenter->listeners.items[index];
    memmove(removed, removed + 1, (--presenter->listeners.count - index) * sizeof *removed);
    presenter->caught_up -= presenter->caught_up > index;
    for (uint32_t i = 0; i < presenter->predictions.count; i++) {
        presenter->predictions.items[i].notified -= presenter->predictions.items[i].notified > index;
    }
}

void tr_listeners_sweep(tr_presenter *presenter, tr_world *world) {
    tr_typeset unused = presenter->unlistened;
    presenter->unlistened = (tr_typeset){0};
    for (uint32_t i = presenter->listeners.count; i-- > 0;) {
        const uint32_t type = presenter->listeners.items[i].type.number;
        if (type) {
            tr_typeset_remove(&unused, type);
        } else {
            remove_at(presenter, i);
        }
    }
    TR_EACH_TYPE(type, &unused) {
        if (world->registry.types[type]->category == TR_EFFECT) {
            tr_effects_forget(presenter, world, type);
        } else if (!tr_parking_needs_shadow(world, type)) {
            tr_presenter_unshadow(presenter, world, type);
        }
    }
}
