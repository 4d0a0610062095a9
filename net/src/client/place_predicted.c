/* Gives the predicted nodes the server's state. */
#include "placement.h"

#include "sim/src/store/find.h"
#include "snapshot/src/rollback/as_of.h"

tr_status tr_place_in_order(tr_placement *placement) {
    tr_world *world = placement->world;
    const tr_replica *replica = &placement->receiver->replica;
    for (uint32_t i = 0; i < replica->slots.count; i++) {
        const tr_version *version = tr_predicted_version(placement, &replica->slots.items[i]);
        tr_node node = version ? tr_find_unchecked(world, version->record.id) : (tr_node){0};
        if (!node.arena) {
            continue;
        }
        tr_record record;
        tr_arena_load(node.arena, node.row, &record);
        const tr_place *place = &version->record.place;
        const bool differs = record.place.tick == place->tick && record.place.rank == place->rank &&
                             record.place.ordinal != place->ordinal && !(record.meta.flags & TR_IS_COMPONENT);
        record.place.ordinal = place->ordinal;
        if (differs && tr_mirror_place(world, &record, tr_find_unchecked(world, record.parent), &node)) {
            return tr_world_error(world)->status;
        }
    }
    return TR_OK;
}

/* Removing a node moves rows of this type and of others, so each row is checked again until its node stays. */
static tr_status evict_rows(tr_placement *placement, tr_arena *arena, bool all) {
    for (uint32_t row = arena->count; row-- > 0;) {
        while (row < arena->count) {
            const tr_node node = {arena, row};
            const tr_slot *slot = tr_replica_find(&placement->receiver->replica, arena->ids[row]);
            if (!all && (tr_is_mirrored(node) || tr_predicted_version(placement, slot) ||
                         tr_is_awaited(placement, arena->ids[row]))) {
                break;
            }
            if (tr_evict(placement, node)) {
                return tr_world_error(placement->world)->status;
            }
        }
    }
    return TR_OK;
}

tr_status tr_evict_all(tr_placement *placement) {
    tr_status status = TR_OK;
    TR_EACH_TYPE(type, tr_stateful_types(placement->world)) {
        tr_arena *arena = tr_arena_at(placement->world, type);
        status = status || arena->info->category == TR_FOREIGN ? status : evict_rows(placement, arena, true);
    }
    return status;
}

static void want_predicted(tr_placement *placement, const tr_typeset *types) {
    tr_replica *replica = &placement->receiver->replica;
    for (uint32_t i = 0; i < replica->slots.count; i++) {
        tr_slot *slot = &replica->slots.items[i];
        if (placement->broken || tr_typeset_has(types, tr_id_type(slot->id))) {
            tr_replica_want(replica, slot);
        }
    }
}

/* An awaited node is re-run from the value that was predicted for the state's tick. */
static tr_status rewind_awaited(tr_placement *placement, tr_id id) {
    tr_world *world = placement->world;
    const tr_node node = tr_find_unchecked(world, id);
    if (!node.arena || tr_is_mirrored(node)) {
        return TR_OK;
    }
    const tr_receiver *receiver = placement->receiver;
    const tr_as_of past = tr_arena_as_of(node.arena, receiver->driver->first_tick + receiver->complete.tick);
    if (!tr_as_of_index_records(&past) || !tr_as_of_index_values(&past)) {
        return tr_out_of_memory(world);
    }
    const uint32_t row = tr_as_of_row(world, &past, id);
    if (row == TR_NONE) {
        return tr_evict(placement, node);
    }
    uint8_t packed[TR_MAX_SENT_VALUE];
    tr_layout_pack(&node.arena->info->layout, packed, tr_as_of_value(&past, row), 1);
    return tr_mirror_write(world, node, packed);
}

tr_status tr_place_predicted(const tr_typeset *types, void *user) {
    tr_placement *placement = user;
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < placement->receiver->awaited.count && !status; i++) {
        const tr_id id = placement->receiver->awaited.items[i].node;
        status = tr_typeset_has(types, tr_id_type(id)) && tr_is_awaited(placement, id) ? rewind_awaited(placement, id)
                                                                                       : TR_OK;
    }
    TR_EACH_TYPE(type, types) {
        status = status ? status : evict_rows(placement, tr_arena_at(placement->world, type), false);
    }
    /* An occupant that is evicted takes nodes with it that were in place. */
    for (int round = 0;
         round == 0 || (round < TR_PLACEMENT_ROUNDS && tr_typeset_common(&placement->doubted, types) != TR_NONE);
         round++) {
        TR_EACH_TYPE(type, types) {
            tr_typeset_remove(&placement->doubted, type);
        }
        want_predicted(placement, types);
        status = status ? status : tr_place_wanted(placement, types);
    }
    return status;
}
