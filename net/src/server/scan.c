/* Walking what a seat sees, and noting how it differs from what was seen before.
 *
 * The time goes to cache misses. So the walk is level by level, and prefetches further along its queue. */
#include "replicator.h"

#include "sim/src/store/find.h"

enum { AHEAD = 8 };

static uint32_t add_entry(tr_view *view, tr_node node) {
    tr_replicator *replicator = view->replicator;
    const tr_allocator *allocator = tr_world_allocator(view->world);
    const uint32_t size = node.arena->info->layout.packed_size;
    if (replicator->free_handles.count == 0 && replicator->entries.count == TR_MAX_VIEW) {
        view->status = TR_ERR_LIMIT;
        return TR_NONE;
    }
    const bool room = TR_RESERVE(allocator, replicator->entries, replicator->entries.count + 1) &&
                      TR_RESERVE(allocator, replicator->free_handles, replicator->entries.count + 1) &&
                      TR_RESERVE(allocator, view->visits, replicator->entries.count + 1) &&
                      tr_index_reserve_one(&replicator->by_id, allocator);
    uint8_t *values =
        room ? tr_alloc_zero(allocator, tr_typeset_has(&view->settling, node.arena->type) ? 3 : 2, size) : NULL;
    if (!values) {
        view->status = TR_ERR_NO_MEMORY;
        return TR_NONE;
    }
    const uint32_t handle = replicator->free_handles.count
                                ? replicator->free_handles.items[--replicator->free_handles.count]
                                : replicator->entries.count++;
    replicator->entries.items[handle] =
        (tr_entry){.record.id = node.arena->ids[node.row], .values = values, .size = size};
    view->visits.items[handle] = tr_unvisited(handle);
    tr_index_add(&replicator->by_id, tr_handle_tag(node.arena->ids[node.row]), handle);
    return handle;
}

static bool owns(const tr_view *view, tr_node node) {
    return tr_node_meta(node)->owner == view->replicator->seat;
}

static bool may_see(const tr_view *view, tr_node node) {
    const tr_type_info *info = node.arena->info;
    return tr_is_sent(info) && tr_is_audience(info->replication.audience, owns(view, node));
}

/* A system that predicted from a rounded value would be corrected for ever. So one that a client's systems use is sent
 * exactly while it rests; while it moves, they have only an outdated one anyway. */
static void round_value(const tr_view *view, tr_entry *entry, tr_node node, uint8_t *packed) {
    const bool predicted = tr_is_predicted(node.arena->info, owns(view, node));
    if (!tr_typeset_has(&view->settling, node.arena->type)) {
        if (!predicted) {
            tr_quantize(node.arena->info, packed, NULL);
        }
        return;
    }
    uint8_t *earlier = entry->values + 2 * (size_t)entry->size;
    uint8_t exact[TR_MAX_SENT_VALUE];
    tr_copy(exact, packed, entry->size);
    if (!predicted && entry->present) {
        tr_quantize(node.arena->info, packed, earlier);
    }
    tr_copy(earlier, exact, entry->size);
}

static void compare(const tr_view *view, tr_entry *entry, tr_node node) {
    const uint64_t number = view->replicator->number;
    uint8_t packed[TR_MAX_SENT_VALUE];
    tr_pack_for_seat(node.arena->info, packed, tr_arena_value(node.arena, node.row), owns(view, node));
    if (tr_typeset_has(&view->quantized, node.arena->type)) {
        round_value(view, entry, node, packed);
    }
    if (!entry->present) {
        entry->present = true;
        entry->appeared = entry->changed = number;
        entry->baseline = entry->sent = entry->still = 0;
    }
    tr_record record;
    tr_load_sent_record(node, &record);
    if (!tr_same_sent_record(&record, &entry->record)) {
        if (entry->appeared < number && !tr_same(record.parent, entry->record.parent)) {
            entry->old_parent = entry->reparented > entry->delivered ? entry->old_parent : entry->record.parent;
            entry->reparented = number;
        }
        entry->record = record;
        entry->record_changed = entry->changed = number;
    }
    if (memcmp(packed, entry->values, entry->size) != 0) {
        tr_copy(entry->values, packed, entry->size);
        entry->changed = number;
    }
    if (entry->changed <= TR_MAX(entry->baseline, entry->sent)) {
        entry->still = tr_now(view->world);
        entry->rests_unacknowledged = entry->changed > entry->baseline;
        entry->rest_number = entry->changed % (1U << TR_REST_NUMBER_BITS);
    }
}

/* Returns its handle, or TR_NONE after a failure. */
static uint32_t see(tr_view *view, tr_node node, uint32_t parent, uint32_t priority) {
    tr_replicator *replicator = view->replicator;
    uint32_t handle = tr_replicator_handle_of(replicator, node.arena->ids[node.row]);
    handle = handle == TR_NONE ? add_entry(view, node) : handle;
    if (handle == TR_NONE) {
        return TR_NONE;
    }
    tr_entry *entry = &replicator->entries.items[handle];
    tr_visit *visits = view->visits.items;
    tr_visit *visit = &visits[handle];
    if (!visit->scanned) {
        compare(view, entry, node);
        view->any_moved |= entry->reparented > entry->delivered;
        entry->scanned = replicator->number;
        entry->priority = 0;
        const bool is_component = entry->record.meta.flags & TR_IS_COMPONENT;
        entry->unit = visit->unit = is_component && parent != TR_NONE ? visits[parent].unit : handle;
        visit->parent = parent;
        visit->scanned = true;
        visit->at_rest = !tr_entry_is_dirty(entry) && !entry->due_as_core;
        /* Systems take the scene's components for granted, so a new one does not wait for the budget. */
        const bool new_on_scene = parent == TR_NONE && is_component && !entry->baseline;
        uint32_t needed = new_on_scene || tr_is_predicted(node.arena->info, owns(view, node)) ? handle : TR_NONE;
        for (; needed != TR_NONE && !visits[needed].core; needed = visits[needed].parent) {
            visits[needed].core = true;
        }
    }
    entry->priority = TR_MAX(entry->priority, priority);
    return handle;
}

static void enqueue(tr_view *view, tr_node node, uint32_t parent, uint32_t priority) {
    if (TR_RESERVE(tr_world_allocator(view->world), view->queue, view->queue.count + 1)) {
        view->queue.items[view->queue.count++] = (tr_scan_item){node, parent, priority};
    } else {
        view->status = TR_ERR_NO_MEMORY;
    }
}

static void enqueue_beneath(tr_view *view, tr_node node, uint32_t handle, uint32_t priority) {
    for (uint32_t i = 0; i < node.arena->child_links.count; i++) {
        const tr_link *link = node.arena->child_links.items[i];
        tr_arena *arena = tr_arena_at(view->world, link->type);
        const uint32_t first = tr_is_sent(arena->info) ? tr_link_get(link, tr_node_meta(node)->slot) : TR_NONE;
        if (first != TR_NONE && link->role == TR_COMPONENT) {
            enqueue(view, (tr_node){arena, first}, handle, priority);
        } else if (first != TR_NONE) {
            uint32_t slot = first;
            do {
                enqueue(view, (tr_node){arena, arena->slot_rows.items[slot]}, handle, priority);
                slot = arena->siblings.items[slot].next;
            } while (slot != first);
        }
    }
}

static void enqueue_picks(tr_view *view) {
    for (uint32_t i = 0; i < view->picks.count; i++) {
        const tr_pick pick = view->picks.items[i];
        tr_arena *arena = tr_arena_at(view->world, tr_id_type(pick.node));
        const tr_node root = {arena, tr_row_of(view->world, arena, pick.node)};
        if (root.row != TR_NONE) {
            (arena->type == TR_SCENE_TYPE ? enqueue_beneath : enqueue)(view, root, TR_NONE, pick.priority);
        }
    }
}

/* Members may hang at any depth, so the rest cannot be given as subtrees. This leaves the queue empty, as it must be
 * before. */
static void list_rest(tr_view *view) {
    view->rest.count = 0;
    enqueue_beneath(view, (tr_node){tr_arena_at(view->world, TR_SCENE_TYPE), 0}, TR_NONE, 0);
    for (uint32_t at = 0; at < view->queue.count && !view->status; at++) {
        const tr_node node = view->queue.items[at].node;
        if (tr_is_seen_by_distance(view, node)) {
            continue;
        }
        if (TR_RESERVE(tr_world_allocator(view->world), view->rest, view->rest.count + 1)) {
            view->rest.items[view->rest.count++] = node;
            enqueue_beneath(view, node, TR_NONE, 0);
        } else {
            view->status = TR_ERR_NO_MEMORY;
        }
    }
    view->queue.count = 0;
    view->has_rest = !view->status;
}

static void enqueue_rest(tr_view *view) {
    if (!view->has_rest) {
        list_rest(view);
    }
    for (uint32_t i = 0; i < view->rest.count; i++) {
        enqueue(view, view->rest.items[i], TR_NONE, 0);
    }
}

/* Sees the ancestors that have not been seen, and fills in the parent. False if one of them is hidden. */
static bool see_ancestors(tr_view *view, tr_scan_item *item) {
    const tr_replicator *replicator = view->replicator;
    const uint32_t base = view->queue.count;
    bool visible = true;
    for (tr_node node = item->node; visible && tr_id_type(node.arena->parents[node.row]) != TR_SCENE_TYPE;) {
        const uint32_t parent = tr_replicator_handle_of(replicator, node.arena->parents[node.row]);
        if (parent != TR_NONE && view->visits.items[parent].scanned) {
            item->parent = parent;
            break;
        }
        node = tr_parent_node(view->world, node);
        visible = may_see(view, node);
        enqueue(view, node, TR_NONE, 0);
    }
    while (view->queue.count > base) {
        const tr_node ancestor = view->queue.items[--view->queue.count].node;
        item->parent = visible && !view->status ? see(view, ancestor, item->parent, item->priority) : TR_NONE;
    }
    return visible && !view->status;
}

/* Rows for a node far along the queue, and for a nearer one what its rows lead to. */
static void prefetch_from(const tr_view *view, uint32_t at) {
    const tr_node far = view->queue.items[TR_MIN(at + 2 * AHEAD, view->queue.count - 1)].node;
    const tr_node near = view->queue.items[TR_MIN(at + AHEAD, view->queue.count - 1)].node;
    tr_arena_prefetch_record(far.arena, far.row);
    tr_arena_prefetch_value(far.arena, far.row);
    tr_index_prefetch(&view->replicator->by_id, tr_handle_tag(near.arena->ids[near.row]));
    for (uint32_t i = 0; i < near.arena->child_links.count; i++) {
        tr_link_prefetch(near.arena->child_links.items[i], tr_node_meta(near)->slot);
    }
}

static void see_queue(tr_view *view) {
    for (uint32_t at = 0; at < view->queue.count && !view->status; at++) {
        prefetch_from(view, at);
        tr_scan_item item = view->queue.items[at];
        const bool visible = may_see(view, item.node) && (item.parent != TR_NONE || see_ancestors(view, &item));
        const uint32_t handle = visible ? see(view, item.node, item.parent, item.priority) : TR_NONE;
        if (handle != TR_NONE && view->visits.items[handle].whole < item.priority) {
            view->visits.items[handle].whole = item.priority;
            enqueue_beneath(view, item.node, handle, item.priority);
        }
    }
}

/* Fetches the entries in order, which is far quicker than missing each where the walk comes to it. `visits` has had
 * room for each entry since that was added. */
static void prepare_visits(const tr_replicator *replicator, tr_view *view) {
    for (uint32_t handle = 0; handle < replicator->entries.count; handle++) {
        const tr_entry *entry = &replicator->entries.items[handle];
        for (size_t at = 0; at < sizeof *entry; at += 64) {
            tr_prefetch_beyond(entry, AHEAD * sizeof *entry + at);
        }
        TR_PREFETCH(entry->values);
        view->visits.items[handle] = tr_unvisited(handle);
    }
}

tr_status tr_replicator_scan(tr_replicator *replicator, tr_view *view, tr_view_fn *pick, void *context) {
    tr_world *world = view->world;
    view->replicator = replicator;
    view->status = TR_OK;
    view->any_moved = false;
    replicator->number++;
    view->picks.count = view->queue.count = 0;
    if (pick) {
        pick(world, replicator->seat, view, context);
    } else if (view->by_distance) {
        enqueue_rest(view);
    } else {
        tr_view_add(view, tr_scene(world), 1);
    }
    if (view->by_distance) {
        tr_view_add_by_distance(view);
    }
    enqueue_picks(view);
    prepare_visits(replicator, view);
    tr_in_flight_settle(replicator);
    see_queue(view);
    if (view->status == TR_ERR_LIMIT) {
        return tr_refuse(world, TR_ERR_LIMIT, "seat %d sees more than the limit of %d nodes", replicator->seat,
                         TR_MAX_VIEW);
    }
    return view->status || !tr_replicator_list_units(replicator, view) ? tr_out_of_memory(world) : TR_OK;
}

void tr_replicator_release(tr_replicator *replicator, const tr_allocator *allocator) {
    for (uint32_t handle = 0; handle < replicator->entries.count; handle++) {
        tr_free(allocator, replicator->entries.items[handle].values);
    }
    tr_free(allocator, replicator->entries.items);
    tr_free(allocator, replicator->free_handles.items);
    tr_free(allocator, replicator->by_id.entries);
    tr_free(allocator, replicator->effects.items);
    tr_free(allocator, replicator->sent.items);
    *replicator = (tr_replicator){0};
}
