#include "discard.h"

#include "sim/src/store/find.h"
#include "sim/src/store/guard.h"

static void before_system(tr_run_observer *observer, tr_world *world) {
    memset(observer->touched, 0, tr_highest_simulated_type(world) + 1);
    observer->skipped = (tr_typeset){0};
    ((tr_discard *)observer)->has_counted = false;
}

/* If memory runs out, the system's next run gives the warning. */
static void warn(tr_discard *discard, uint32_t type) {
    const tr_system_info *system = tr_running_system(discard->placement->world);
    for (uint32_t i = 0; i < discard->warnings.count; i++) {
        if (discard->warnings.items[i].system == system && discard->warnings.items[i].type == type) {
            return;
        }
    }
    if (TR_RESERVE(tr_world_allocator(discard->placement->world), discard->warnings, discard->warnings.count + 1)) {
        discard->warnings.items[discard->warnings.count++] = (tr_write_warning){system, type};
    }
}

/* This is no cause for a warning: a predicted shot cannot help hitting a mirrored target. */
static void count_discarded(tr_discard *discard) {
    discard->placement->receiver->driver->session->stats.discarded_writes++;
    discard->has_counted = true;
}

static bool is_as_sent(const tr_slot *slot, tr_node node) {
    const tr_version *newest = tr_slot_newest(slot);
    const tr_record record = tr_mirrored_record(newest);
    uint8_t packed[TR_MAX_SENT_VALUE];
    tr_layout_pack(&node.arena->info->layout, packed, tr_arena_value(node.arena, node.row), 1);
    return tr_version_exists(newest) && tr_mirror_is_placed(node, &record) &&
           memcmp(packed, tr_slot_value(slot, newest), slot->size) == 0;
}

/* Returns whether anything is to be put back. */
static bool examine(tr_discard *discard, tr_node node) {
    if (node.row >= node.arena->count) {
        return false;
    }
    const tr_id id = node.arena->ids[node.row];
    const bool mirrored = tr_node_meta(node)->flags & TR_IS_EXTERNAL;
    if (!mirrored && tr_is_ours_to_predict(discard->placement, id, tr_node_meta(node)->owner)) {
        return false;
    }
    tr_slot *slot = tr_replica_find(&discard->placement->receiver->replica, id);
    if (mirrored && slot && !is_as_sent(slot, node)) {
        if (!slot->wanted) {
            count_discarded(discard);
        }
        tr_replica_want(&discard->placement->receiver->replica, slot);
        return true;
    }
    /* A node that the prediction has given away stays predicted until the server agrees. */
    if (mirrored || tr_predicted_version(discard->placement, slot) || tr_is_awaited(discard->placement, id)) {
        return false;
    }
    if (TR_RESERVE(tr_world_allocator(discard->placement->world), discard->unpredicted,
                   discard->unpredicted.count + 1)) {
        discard->unpredicted.items[discard->unpredicted.count++] = id;
    } else {
        tr_out_of_memory(discard->placement->world);
    }
    return true;
}

/* Wants a mirrored node back that the system has disposed. If its parent was disposed too, the node stays hidden until
 * the parent is restored. */
static bool examine_disposed(tr_discard *discard, const tr_record *record) {
    tr_slot *slot = tr_replica_find(&discard->placement->receiver->replica, record->id);
    if (!slot || slot->wanted || !tr_same(slot->mirrored, record->id) ||
        tr_find_unchecked(discard->placement->world, record->id).arena) {
        return false;
    }
    if (tr_find_unchecked(discard->placement->world, record->parent).arena) {
        count_discarded(discard);
    }
    tr_replica_want(&discard->placement->receiver->replica, slot);
    return true;
}

static bool examine_delta(tr_discard *discard, tr_arena *arena) {
    const tr_delta *delta = arena->open;
    bool found = false;
    for (uint32_t row = delta->whole ? 0 : delta->count; row < arena->count; row++) {
        found |= examine(discard, (tr_node){arena, row});
    }
    for (uint32_t i = 0; i < delta->rows.count; i++) {
        found |= examine(discard, (tr_node){arena, delta->rows.items[i]});
    }
    for (uint32_t i = 0; i < delta->records.count; i++) {
        found |= examine(discard, (tr_node){arena, delta->records.items[i].row});
        found |= examine_disposed(discard, &delta->records.items[i]);
    }
    return found;
}

static tr_status refuse_foreign_write(tr_world *world, const tr_system_info *system, uint32_t type) {
    return tr_refuse(world, TR_ERR_INVALID,
                     "'%s' writes the foreign state %s, which a client cannot roll back; mark it `server_only`",
                     system->name, tr_type_info_at(world, type)->name);
}

static void after_system(tr_run_observer *observer, tr_world *world) {
    /* A system that declares nothing can be caught only now. The failed step loads the state again. */
    if (tr_unsaved_foreign_types(world)) {
        TR_EACH_TYPE(type, tr_unsaved_foreign_types(world)) {
            refuse_foreign_write(world, tr_running_system(world), type);
        }
    }
    tr_discard *discard = (tr_discard *)observer;
    bool found = false;
    discard->unpredicted.count = 0;
    for (const tr_delta *delta = tr_tick_record_at(world, tr_now(world))->deltas;
         delta && tr_arena_at(world, delta->type)->open == delta; delta = delta->next) {
        tr_arena *arena = tr_arena_at(world, delta->type);
        if (observer->touched[delta->type] & TR_MAY_WRITE) {
            found |= examine_delta(discard, arena);
        }
    }
    TR_EACH_TYPE(type, &observer->skipped) {
        /* The nodes that a query skipped are not known, and may be the ones that were counted. */
        if (!discard->has_counted) {
            count_discarded(discard);
        }
        warn(discard, type);
    }
    /* Each failure here fails the step. */
    tr_grant_simulation_access(world);
    for (uint32_t i = 0; i < discard->unpredicted.count && !tr_step_is_failing(world); i++) {
        const tr_node node = tr_find_unchecked(world, discard->unpredicted.items[i]);
        if (node.arena) {
            tr_evict(discard->placement, node);
        }
    }
    if (found && !tr_step_is_failing(world)) {
        tr_place_wanted(discard->placement, NULL);
    }
}

tr_status tr_discard_begin(tr_discard *discard, tr_placement *placement) {
    tr_world *world = placement->world;
    for (uint32_t rank = 0; rank < tr_system_count(world); rank++) {
        const tr_system_info *system = tr_system_at(world, rank);
        TR_EACH_TYPE(type, &system->writes) {
            if (!system->disabled && tr_type_info_at(world, type)->category == TR_FOREIGN) {
                return refuse_foreign_write(world, system, type);
            }
        }
    }
    discard->placement = placement;
    discard->observer.before = before_system;
    discard->observer.after = after_system;
    tr_observe_systems(world, &discard->observer);
    return TR_OK;
}

void tr_discard_release(tr_discard *discard, const tr_allocator *allocator) {
    tr_free(allocator, discard->unpredicted.items);
    tr_free(allocator, discard->warnings.items);
}

bool tr_discard_next_warning(tr_discard *discard, tr_error *warning) {
    if (discard->taken == discard->warnings.count) {
        return false;
    }
    const tr_write_warning *write = &discard->warnings.items[discard->taken++];
    tr_error_set(
        warning, TR_ERR_INVALID,
        "the system '%s' queries %s to write it, so on a client it finds none; use TR_READ, predict the type, or mark "
        "the system `server_only`",
        write->system->name, tr_type_info_at(discard->placement->world, write->type)->name);
    return true;
}
