#include "mirror.h"

#include "net/src/replication/client_logic.h"
#include "sim/src/store/attach.h"
#include "sim/src/store/compact.h"
#include "sim/src/store/create.h"
#include "sim/src/store/find.h"
#include "snapshot/src/files/recorder.h"

bool tr_mirror_begin(tr_world *world, tr_typeset *predicted) {
    if (tr_set_recordability(world, TR_UNRECORDABLE,
                             "a client holds only a part of the state; record the server, or keep a clip")) {
        return false;
    }
    TR_EACH_TYPE(type, tr_registered_types(world)) {
        tr_type_info *info = tr_type_info_at(world, type);
        for (uint32_t i = 0; i < info->subscribers.count; i++) {
            info->subscribers.items[i].disabled = info->subscribers.items[i].server_only;
        }
    }
    TR_EACH_TYPE(type, tr_stateful_types(world)) {
        tr_type_info *info = tr_type_info_at(world, type);
        info->has_no_history = !info->replication.predict;
        info->awake = info->replication.server_only_awake ? NULL : info->awake;
        info->destroy = info->replication.server_only_destroy ? NULL : info->destroy;
        tr_arena_at(world, type)->shape++;
    }
    *predicted = tr_predicted_types(world);
    for (uint32_t rank = 0; rank < tr_system_count(world); rank++) {
        tr_system_at(world, rank)->disabled = !tr_runs_on_client(predicted, tr_system_at(world, rank));
    }
    tr_outboxes_abandon(world); /* the state will come from the server */
    tr_simulate_partially(world);
    return true;
}

bool tr_mirror_is_placed(tr_node node, const tr_record *record) {
    tr_record held;
    tr_arena_load(node.arena, node.row, &held);
    return tr_same(held.parent, record->parent) && held.meta.owner == record->meta.owner &&
           !((held.meta.flags ^ record->meta.flags) & (TR_IS_COMPONENT | TR_AWAITS_START | TR_IS_EXTERNAL)) &&
           held.place.key == record->place.key && tr_place_compare(&held.place, &record->place) == 0;
}

static bool is_within(const tr_world *world, tr_node node, tr_id ancestor) {
    while (node.arena->type != TR_SCENE_TYPE && !tr_same(node.arena->ids[node.row], ancestor)) {
        node = tr_parent_node(world, node);
    }
    return node.arena->type != TR_SCENE_TYPE;
}

bool tr_mirror_fits(const tr_world *world, const tr_record *record, tr_node parent, tr_node *duplicate) {
    tr_arena *arena = tr_arena_at(world, tr_id_type(record->id));
    uint32_t row = TR_NONE;
    if (record->meta.flags & TR_IS_COMPONENT) {
        row = tr_link_get(tr_arena_link(arena, parent.arena->type, TR_COMPONENT), tr_node_meta(parent)->slot);
    } else if (record->place.key) {
        row = tr_keyed_row(arena, record->parent, record->place.key);
    }
    *duplicate = row == TR_NONE || tr_same(arena->ids[row], record->id) ? (tr_node){0} : (tr_node){arena, row};
    return !(tr_node_meta(parent)->flags & arena->info->forbidden_parent_flags) &&
           !(tr_find_unchecked(world, record->id).arena && is_within(world, parent, record->id));
}

/* Children arrive in any order. Taking back the append that the journal has removes the child wherever it is. */
static void sort_among_siblings(tr_arena *arena, const tr_record *record) {
    tr_link *link = tr_arena_link_of(arena, record->parent, &record->meta);
    tr_siblings *siblings = arena->siblings.items;
    const uint32_t slot = record->meta.slot;
    const uint32_t first = tr_link_get(link, record->meta.parent_slot);
    uint32_t next = slot;
    while (next != first && tr_place_compare(&arena->places.items[arena->slot_rows.items[siblings[next].previous]],
                                             &record->place) > 0) {
        next = siblings[next].previous;
    }
    if (next != slot) {
        tr_siblings_remove(siblings, link, record->meta.parent_slot, slot);
        tr_siblings_undo(siblings, &(tr_splice){link, record->meta.parent_slot, slot, next, next == first});
    }
}

tr_status tr_mirror_place(tr_world *world, const tr_record *record, tr_node parent, tr_node *node) {
    tr_arena *arena = tr_arena_at(world, tr_id_type(record->id));
    tr_record placed = *record;
    *node = tr_find_unchecked(world, record->id);
    placed.row = node->arena ? node->row : arena->count;
    placed.meta.parent_slot = tr_node_meta(parent)->slot;
    placed.meta.flags |= TR_WAS_MOVED | (arena->info->birth_flags & TR_IS_LEAF_ONLY);
    if (!tr_attach_reserve(world, arena, parent.arena, &placed) ||
        (node->arena && !tr_journal_save_row(world, arena, node->row))) {
        return tr_out_of_memory(world);
    }
    if (node->arena) {
        placed.meta.slot = tr_node_meta(*node)->slot;
        tr_detach(*node);
    } else {
        if (arena->count == arena->capacity && tr_make_room(world, arena)) {
            return tr_world_error(world)->status;
        }
        placed.meta.slot = tr_arena_take_slot(arena);
        *node = (tr_node){arena, arena->count++};
        memset(tr_arena_value(arena, node->row), 0, arena->size);
    }
    tr_attach(world, arena, &placed);
    if (!(placed.meta.flags & TR_IS_COMPONENT)) {
        sort_among_siblings(arena, &placed);
    }
    tr_compact(world);
    return TR_OK;
}

tr_status tr_mirror_write(tr_world *world, tr_node node, const uint8_t *packed) {
    if (!tr_journal_save_value(world, node.arena, node.row)) {
        return tr_out_of_memory(world);
    }
    tr_layout_unpack(&node.arena->info->layout, tr_arena_value(node.arena, node.row), packed, 1);
    tr_arena_mark_pending(node.arena, node.row);
    return TR_OK;
}
