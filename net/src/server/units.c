/* From a scan's entries to the units that have something to send. */
#include "replicator.h"

/* A value of this size fits one packet with its removal, however it is coded. */
enum { MAX_LAST_VALUE = 512 };

static bool is_recalled(const tr_view *view, const tr_record *record) {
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
                            is_recalled(view, &entry->record);
        entry->seen = (uint32_t)replicator->tick;
        entry->present = entry->core = false;
        entry->alive = tr_alive(world, entry->record.id);
        entry->changed = replicator->number;
        entry->reparented = 0;
        entry->removed = entry->sends ? tr_now(world) : 0;
        entry->delivered = entry->known ? entry->delivered : entry->changed;
    } else if (entry->record.id.bits && is_done_with(replicator, entry)) {
        tr_index_remove(&replicator->by_id, tr_handle_tag(entry->record.id), handle);
        tr_free(tr_world_allocator(world), entry->values);
        *entry = (tr_entry){.appeared = UINT64_MAX, .unit = handle, .first_dirty = TR_NONE, .joined = handle};
    }
    entry->known = entry->known && tr_entry_is_dirty(entry);
    if (!entry->record.id.bits) {
        replicator->free_handles.items[replicator->free_handles.count++] = handle;
    }
}

/* The unit that an entry travels in: a union-find, with path halving. */
static uint32_t carrier_of(tr_entry *entries, uint32_t handle) {
    uint32_t unit = entries[handle].unit;
    while (entries[unit].joined != unit) {
        unit = entries[unit].joined = entries[entries[unit].joined].joined;
    }
    return unit;
}

/* A removal takes along whatever the client still has beneath it, so it travels with the moves away from there. */
static void join_removals_above(tr_replicator *replicator, uint32_t handle) {
    tr_entry *entries = replicator->entries.items;
    uint32_t at = tr_replicator_handle_of(replicator, entries[handle].old_parent);
    while (at != TR_NONE && !entries[at].present && tr_entry_is_dirty(&entries[at])) {
        entries[carrier_of(entries, handle)].joined = carrier_of(entries, at);
        const bool visited = entries[at].joins_a_move;
        entries[at].joins_a_move = true;
        at = visited ? TR_NONE : tr_replicator_handle_of(replicator, entries[at].record.parent);
    }
}

static void chain_units(tr_replicator *replicator, const tr_view *view) {
    const bool any_moved = view->any_moved;
    tr_entry *entries = replicator->entries.items;
    replicator->free_handles.count = 0;
    for (uint32_t handle = replicator->entries.count; handle-- > 0;) {
        if (entries[handle].scanned != replicator->number) {
            note_absence(replicator, view, handle);
        }
    }
    for (uint32_t handle = 0; any_moved && handle < replicator->entries.count; handle++) {
        if (entries[handle].present && entries[handle].reparented > entries[handle].delivered) {
            join_removals_above(replicator, handle);
        }
    }
    for (uint32_t handle = replicator->entries.count; handle-- > 0;) {
        tr_entry *entry = &entries[handle];
        if (entry->oversize && entry->oversize <= replicator->oversize_received) {
            entry->delivered = TR_MAX(entry->delivered, entry->baseline);
            entry->oversize = 0;
        }
        entry->due_as_core = (entry->due_as_core && tr_entry_is_dirty(entry)) || entries[entry->unit].core;
        if (tr_entry_is_dirty(entry)) {
            tr_entry *unit = &entries[any_moved ? carrier_of(entries, handle) : entry->unit];
            entry->next_dirty = unit->first_dirty;
            unit->first_dirty = handle;
        }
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
    return is_recalled(view, &entry->record) ? TR_RECALLED_QUEUE : TR_CHANGE_QUEUE;
}

/* A unit goes in the first queue that any of its entries asks for. */
static void list_unit(tr_replicator *replicator, tr_view *view, uint32_t handle) {
    tr_entry *entries = replicator->entries.items;
    tr_entry *head = &entries[handle];
    tr_queue queue = TR_REPEAT_QUEUE;
    uint32_t priority = 1;
    for (uint32_t at = head->first_dirty; at != TR_NONE; at = entries[at].next_dirty) {
        const tr_queue wanted = queue_for(view, &entries[at]);
        queue = TR_MIN(queue, wanted);
        priority = TR_MAX(priority, entries[at].priority);
    }
    head->due = head->urgency ? head->due : (uint32_t)tr_now(view->world);
    if (queue == TR_RECALLED_QUEUE && replicator->loaded) {
        const uint32_t waited = TR_MIN((uint32_t)tr_now(view->world) - head->due, TR_MAX_RECALL);
        replicator->backlog = TR_MAX(replicator->backlog, waited);
        /* The client draws as far behind as the longest wait, and equal turns make that shortest. Priority only shares
         * out the waiting that no past can make up for. */
        priority = waited + replicator->lead < tr_deepest_past(view->world) ? 1 : priority;
    }
    head->urgency = queue == TR_REPEAT_QUEUE ? 0 : head->urgency + priority;
    view->units.items[view->units.count++] = (tr_unit){handle, queue, head->urgency};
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
    chain_units(replicator, view);
    replicator->tick = tr_now(view->world);
    if (!replicator->loaded) {
        follow_loading(replicator);
    }
    view->units.count = replicator->backlog = 0;
    for (uint32_t handle = 0; handle < replicator->entries.count; handle++) {
        if (replicator->entries.items[handle].first_dirty != TR_NONE) {
            list_unit(replicator, view, handle);
        }
    }
    return true;
}
