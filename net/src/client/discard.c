/* Taking back what a system did to nodes that the client does not predict. That happens once it has returned, so it
 * runs just as on the server: its spawns have ids, and a loop that empties a list ends. */
#include "state.h"

#include "sim/src/logic/logic.h"
#include "sim/src/store/delta.h"
#include "sim/src/store/guard.h"

static tr_client *client_of(tr_run_observer *observer) {
    return (tr_client *)(void *)((uint8_t *)observer - offsetof(tr_client, probe));
}

static void before_system(tr_run_observer *probe, tr_world *world) {
    memset(probe->touched, 0, world->registry.highest_type + 1);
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
static bool examine(tr_client *client, tr_node node) {
    if (node.row >= node.arena->count) {
        return false;
    }
    const tr_id id = node.arena->ids[node.row];
    const bool mirrored = tr_node_meta(node)->flags & TR_IS_EXTERNAL;
    if (!mirrored && tr_client_predicts(client, id, tr_node_meta(node)->owner)) {
        return false;
    }
    tr_slot *slot = tr_replica_find(&client->stay.replica, id);
    if (mirrored && slot && !is_as_sent(slot, node)) {
        client->port.stats.discarded_writes += !slot->wanted;
        tr_replica_want(&client->stay.replica, slot);
        return true;
    }
    /* One that the prediction has given away stays predicted until the server agrees. */
    if (mirrored || tr_predicted_version(client, slot)) {
        return false;
    }
    if (TR_RESERVE(&client->port.allocator, client->phantoms, client->phantoms.count + 1)) {
        client->phantoms.items[client->phantoms.count++] = id;
    } else {
        tr_out_of_memory(client->world);
    }
    return true;
}

/* One whose parent has gone too is only hidden, until that is back. */
static bool miss(tr_client *client, const tr_record *record) {
    tr_slot *slot = tr_replica_find(&client->stay.replica, record->id);
    if (!slot || slot->wanted || !tr_same(slot->mirrored, record->id) ||
        tr_find_unchecked(client->world, record->id).arena) {
        return false;
    }
    client->port.stats.discarded_writes += tr_find_unchecked(client->world, record->parent).arena != NULL;
    tr_replica_want(&client->stay.replica, slot);
    return true;
}

static bool examine_delta(tr_client *client, tr_arena *arena) {
    const tr_delta *delta = arena->open;
    bool found = false;
    for (uint32_t row = delta->whole ? 0 : delta->count; row < arena->count; row++) {
        found |= examine(client, (tr_node){arena, row});
    }
    for (uint32_t i = 0; i < delta->rows.count; i++) {
        found |= examine(client, (tr_node){arena, delta->rows.items[i]});
    }
    for (uint32_t i = 0; i < delta->records.count; i++) {
        found |= examine(client, (tr_node){arena, delta->records.items[i].row});
        found |= miss(client, &delta->records.items[i]);
    }
    return found;
}

static tr_status refuse_foreign_write(tr_world *world, const tr_system_info *system, uint32_t type) {
    return tr_refuse(world, TR_ERR_INVALID,
                     "'%s' writes the foreign state %s, which a client cannot roll back; mark it `server_only`",
                     system->name, world->registry.types[type]->name);
}

static void after_system(tr_run_observer *probe, tr_world *world) {
    /* A system that declares nothing can be caught only now. The failed step loads the state again. */
    if (world->store.any_unsaved_foreign) {
        TR_EACH_TYPE(type, &world->store.unsaved_foreign) {
            refuse_foreign_write(world, world->run.system, type);
        }
    }
    tr_client *client = client_of(probe);
    bool found = false;
    client->phantoms.count = 0;
    for (const tr_delta *delta = world->history.current->deltas;
         delta && world->store.arenas[delta->type]->open == delta; delta = delta->next) {
        tr_arena *arena = world->store.arenas[delta->type];
        if (probe->touched[delta->type] & TR_MAY_WRITE) {
            found |= examine_delta(client, arena);
        }
    }
    /* Each failure here fails the step. */
    world->run.access = world->registry.sim_access;
    for (uint32_t i = 0; i < client->phantoms.count && !world->run.fault.status; i++) {
        const tr_node phantom = tr_find_unchecked(world, client->phantoms.items[i]);
        if (phantom.arena) {
            tr_expel(client, phantom);
        }
    }
    if (found && !world->run.fault.status) {
        tr_place_mirrored(client);
    }
}

tr_status tr_discard_begin(tr_client *client) {
    tr_world *world = client->world;
    for (uint32_t rank = 0; rank < world->logic->systems.count; rank++) {
        const tr_system_info *system = world->logic->systems.items[rank];
        TR_EACH_TYPE(type, &system->writes) {
            if (!system->disabled && world->registry.types[type]->category == TR_FOREIGN) {
                return refuse_foreign_write(world, system, type);
            }
        }
    }
    client->probe.before = before_system;
    client->probe.after = after_system;
    world->run.observer = &client->probe;
    return TR_OK;
}
