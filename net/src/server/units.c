/* From a scan's entries to the units that have something to send. */
#include "replicator.h"

/* A value of this size fits one packet with its removal, however it is coded. */
enum { MAX_LAST_VALUE = 512 };

bool tr_is_recalled(const tr_view *view, const tr_record *record) {
    if (!tr_typeset_has(&view->recalled, tr_id_type(record->id))) {
        return false;
    }
    TR_EACH_TYPE(type, &view->pasts) {
        const tr_past_desc *past = &tr_type_info_at(view->world, type)->past;
        if (past->of.number == tr_id_type(record->id) &&
            (!past->on.number || past->on.number == tr_id_type(record->parent))) {
            return true;
        }
    }
    return false;
}

/* A handle is free once the client knows that its node has left, and has drawn that. A client keeps no more than so
 * many versions of a node, so there is no use in waiting for more states. */
static bool is_done_with(const tr_replicator *replicator, const tr_entry *entry) {
    return !tr_entry_is_dirty(entry) &&
           (entry->removed <= replicator->drawn || replicator->number - entry->delivered > TR_MAX_VERSIONS);
}

static void note_absence(tr_replicator *replicator, const tr_view *view, uint32_t handle) {
    tr_world *world = view->world;
    tr_entry *entry = &replicator->entries.items[handle];
    if (entry->present) {
        /* Without its last value, a node that is aimed at would be drawn standing where it no longer was. */
        entry->owes_value = tr_entry_is_dirty(entry) && !entry->oversize && entry->size <= MAX_LAST_VALUE &&
                            tr_is_recalled(view, &entry->record);
        entry->seen = (uint32_t)replicator->tick;
        entry->present = false;
        entry->alive = tr_alive(world, entry->record.id);
        entry->changed = replicator->number;
        entry->reparented = 0;
        entry->removed = entry->sends ? tr_now(world) : 0;
        entry->delivered = entry->known ? entry->delivered : entry->changed;
    } else if (entry->record.id.bits && is_done_with(replicator, entry)) {
        tr_index_remove(&replicator->by_id, tr_handle_tag(entry->record.id), handle);
        tr_free(tr_world_allocator(world), entry->values);
        *entry = (tr_entry){.appeared = UINT64_MAX, .unit = handle};
    }
    entry->known = entry->known && tr_entry_is_dirty(entry);
    if (!entry->record.id.bits) {
        replicator->free_handles.items[replicator->free_handles.count++] = handle;
    }
}

/* The unit that another travels in: a union-find, with path halving. */
static uint32_t carrier_of(tr_visit *visits, uint32_t unit) {
    while (visits[unit].joined != unit) {
        unit = visits[unit].joined = visits[visits[unit].joined].joined;
    }
    return unit;
}

/* A removal takes along whatever the client still has beneath it, so it travels with the moves away from there. */
static void join_removals_above(const tr_replicator *replicator, tr_visit *visits, uint32_t handle) {
    const tr_entry *entries = replicator->entries.items;
    uint32_t at = tr_replicator_handle_of(replicator, entries[handle].old_parent);
    while (at != TR_NONE && !entries[at].present && tr_entry_is_dirty(&entries[at])) {
        const uint32_t carrier = carrier_of(visits, entries[at].unit);
        visits[carrier_of(visits, entries[handle].unit)].joined = carrier;
        const bool visited = visits[at].joins_a_move;
        visits[at].joins_a_move = true;
        at = visited ? TR_NONE : tr_replicator_handle_of(replicator, entries[at].record.parent);
    }
}

static tr_queue queue_for(const tr_view *view, const tr_entry *entry) {
    if (entry->due_as_core) {
        return TR_CORE_QUEUE;
    }
    if (entry->sent >= entry->changed || (entry->present && entry->oversize)) {
        return TR_REPEAT_QUEUE;
    }
    if (!entry->present) {
        return TR_REMOVAL_QUEUE;
    }
    if (!entry->baseline && !entry->sent) {
        return TR_OLDEST_BIRTH_QUEUE;
    }
    return tr_is_recalled(view, &entry->record) ? TR_RECALLED_QUEUE : TR_CHANGE_QUEUE;
}

static void add_to_unit(tr_replicator *replicator, tr_view *view, uint32_t handle) {
    tr_entry *entry = &replicator->entries.items[handle];
    tr_visit *visits = view->visits.items;
    if (entry->oversize && entry->oversize <= replicator->oversize_received) {
        entry->delivered = TR_MAX(entry->delivered, entry->baseline);
        entry->oversize = 0;
    }
    entry->due_as_core = (entry->due_as_core && tr_entry_is_dirty(entry)) || visits[entry->unit].core;
    if (tr_entry_is_dirty(entry)) {
        tr_visit *unit = &visits[carrier_of(visits, entry->unit)];
        const tr_queue wanted = queue_for(view, entry);
        visits[handle].next_dirty = unit->first_dirty;
        unit->first_dirty = handle;
        unit->queue = (uint8_t)TR_MIN(unit->queue, wanted);
        unit->priority = TR_MAX(unit->priority, entry->priority);
    }
}

static void chain_units(tr_replicator *replicator, tr_view *view) {
    const uint32_t count = replicator->entries.count;
    const tr_entry *entries = replicator->entries.items;
    tr_visit *visits = view->visits.items;
    replicator->free_handles.count = 0;
    for (uint32_t handle = count; handle-- > 0;) {
        if (!visits[handle].scanned) {
            note_absence(replicator, view, handle);
        }
    }
    for (uint32_t handle = 0; view->any_moved && handle < count; handle++) {
        if (entries[handle].present && entries[handle].reparented > entries[handle].delivered) {
            join_removals_above(replicator, visits, handle);
        }
    }
    for (uint32_t handle = count; handle-- > 0;) {
        if (!visits[handle].at_rest || visits[visits[handle].unit].core) {
            add_to_unit(replicator, view, handle);
        }
    }
}

/* Among what the unit has to send; null if there is none. */
static tr_id first_recalled(const tr_replicator *replicator, const tr_view *view, uint32_t unit) {
    uint32_t at = view->judged_depth > 0 ? view->visits.items[unit].first_dirty : TR_NONE;
    while (at != TR_NONE && !tr_is_recalled(view, &replicator->entries.items[at].record)) {
        at = view->visits.items[at].next_dirty;
    }
    return at == TR_NONE ? (tr_id){0} : replicator->entries.items[at].record.id;
}

static void list_unit(tr_replicator *replicator, tr_view *view, uint32_t handle) {
    tr_entry *head = &replicator->entries.items[handle];
    const tr_visit *visit = &view->visits.items[handle];
    const tr_id recalled = first_recalled(replicator, view, handle);
    /* Another component's change would take a repeat of the recalled one along, out of its turn. */
    const tr_queue queue = visit->queue == TR_CHANGE_QUEUE && recalled.bits ? TR_RECALLED_QUEUE : visit->queue;
    uint32_t priority = visit->priority;
    /* The wait for the first view says nothing of later ones. */
    head->due = head->urgency && replicator->loaded ? head->due : (uint32_t)tr_now(view->world);
    if (queue == TR_RECALLED_QUEUE && replicator->loaded) {
        const uint32_t waited = TR_MIN((uint32_t)tr_now(view->world) - head->due, TR_MAX_RECALL);
        replicator->backlog = TR_MAX(replicator->backlog, waited);
        /* The client draws as far behind as the longest wait, and equal turns make that shortest. Priority only shares
         * out the waiting that no past can make up for. */
        priority = waited + replicator->lead < view->judged_depth ? 1 : priority;
    }
    head->urgency = queue == TR_REPEAT_QUEUE ? 0 : head->urgency + priority;
    const uint64_t urgency = queue == TR_RECALLED_QUEUE && tr_is_in_rotation(replicator)
                                 ? TR_WHOLE_ROTATION - tr_rotation_distance(&replicator->rotation, recalled)
                                 : head->urgency;
    view->units.items[view->units.count++] = (tr_unit){handle, queue, urgency};
}

/* A node can wait two turns when the rotation begins again, so it does only once the past has room for that. */
static void choose_order(tr_replicator *replicator, const tr_view *view) {
    const uint32_t longest_wait = replicator->backlog * (replicator->by_priority ? 2 : 1);
    replicator->by_priority = longest_wait + replicator->lead >= view->judged_depth;
}

static bool has_delivered(const tr_replicator *replicator, uint64_t appeared_by) {
    for (uint32_t handle = 0; handle < replicator->entries.count; handle++) {
        const tr_entry *entry = &replicator->entries.items[handle];
        if (entry->present && entry->appeared <= appeared_by && entry->delivered < entry->appeared) {
            return false;
        }
    }
    return true;
}

/* Nodes that appear while the first ones are sent may have taken the place of some, so they are waited for too. Later
 * ones are not, since there may be no end to them. */
static void follow_loading(tr_replicator *replicator) {
    if (!replicator->first_view && has_delivered(replicator, 1)) {
        replicator->first_view = replicator->number;
    }
    replicator->loaded = replicator->first_view && has_delivered(replicator, replicator->first_view);
}

bool tr_replicator_list_units(tr_replicator *replicator, tr_view *view) {
    if (!TR_RESERVE(tr_world_allocator(view->world), view->units, 2 * (uint64_t)replicator->entries.count)) {
        return false;
    }
    choose_order(replicator, view);
    chain_units(replicator, view);
    replicator->tick = tr_now(view->world);
    if (!replicator->loaded) {
        follow_loading(replicator);
    }
    view->units.count = replicator->backlog = 0;
    for (uint32_t handle = 0; handle < replicator->entries.count; handle++) {
        if (view->visits.items[handle].first_dirty != TR_NONE) {
            list_unit(replicator, view, handle);
        }
    }
    return true;
}
