/* Making the world's tree say what the replica does. Versions arrive in any order, so a node whose parent is not there,
 * or whose place is taken, stays wanted until it fits. */
#include "state.h"

#include "sim/src/store/guard.h"

enum { MOST_ROUNDS = 8 };

typedef struct placer {
    tr_client *client;
    const tr_typeset *types; /* whose predicted nodes are being put right, or NULL */
    bool progressed;
} placer;

static bool is_mirrored(tr_node node) {
    return node.arena && tr_node_meta(node)->flags & TR_IS_EXTERNAL;
}

bool tr_is_for_mirroring(const tr_client *client, const tr_slot *slot) {
    const tr_version *newest = tr_slot_newest(slot);
    return tr_version_exists(newest) && !tr_client_predicts(client, slot->id, newest->record.meta.owner);
}

const tr_version *tr_predicted_version(const tr_client *client, const tr_slot *slot) {
    if (!slot || !tr_typeset_has(&client->mirror.predicted, tr_id_type(slot->id))) {
        return NULL;
    }
    const tr_version *version = tr_slot_version(slot, client->stay.complete.number);
    return tr_version_exists(version) && tr_client_predicts(client, slot->id, version->record.meta.owner) &&
                   !tr_is_for_mirroring(client, slot)
               ? version
               : NULL;
}

static void note_loss(tr_id node, bool mirrored, void *user) {
    tr_client *client = user;
    tr_slot *slot = tr_replica_find(&client->stay.replica, node);
    if (slot && mirrored) {
        tr_replica_want(&client->stay.replica, slot);
    } else if (tr_predicted_version(client, slot)) {
        tr_typeset_add(&client->doubted, tr_id_type(node));
    }
}

tr_status tr_expel(tr_client *client, tr_node root) {
    return tr_mirror_expel(client->world, root, note_loss, client);
}

/* A node that has become predicted stays mirrored until a rollback starts it from a complete state. */
static const tr_version *version_to_place(const placer *p, const tr_slot *slot, bool *mirrored) {
    const tr_version *predicted =
        p->types && tr_typeset_has(p->types, tr_id_type(slot->id)) ? tr_predicted_version(p->client, slot) : NULL;
    const tr_version *newest = tr_slot_newest(slot);
    *mirrored = !predicted;
    if (predicted) {
        return predicted;
    }
    const bool stays = tr_version_exists(newest) && tr_same(slot->mirrored, slot->id);
    return stays || tr_is_for_mirroring(p->client, slot) ? newest : NULL;
}

/* The server's newer word wins. A predicted rival is left for the comparison to judge. */
static bool outranks(const placer *p, const tr_version *version, bool mirrored, tr_node rival) {
    const tr_slot *slot = tr_replica_find(&p->client->stay.replica, rival.arena->ids[rival.row]);
    return !mirrored ||
           (is_mirrored(rival) && (!slot || slot->wanted || tr_slot_newest(slot)->number < version->number));
}

/* Leaves `*node` without an arena if it does not fit yet. */
static tr_status hang(placer *p, const tr_version *version, bool mirrored, tr_node *node) {
    tr_world *world = p->client->world;
    const tr_record record = mirrored ? tr_mirrored_record(version) : version->record;
    *node = tr_find_unchecked(world, record.id);
    if (node->arena && tr_mirror_is_placed(*node, &record)) {
        return TR_OK;
    }
    *node = (tr_node){0};
    tr_node rival;
    tr_node parent = tr_find_unchecked(world, record.parent);
    if (!parent.arena || !tr_mirror_fits(world, &record, parent, &rival) ||
        (rival.arena && !outranks(p, version, mirrored, rival))) {
        return TR_OK;
    }
    if (rival.arena && tr_expel(p->client, rival)) {
        return world->run.error.status;
    }
    return tr_mirror_place(world, &record, tr_find_unchecked(world, record.parent), node);
}

/* The node that the slot has put in the world may have left, or given up the handle. */
static tr_status clear_departed(const placer *p, tr_slot *slot) {
    tr_client *client = p->client;
    if (!slot->mirrored.bits || (tr_same(slot->mirrored, slot->id) && tr_version_exists(tr_slot_newest(slot)))) {
        return TR_OK;
    }
    const tr_node node = tr_find_unchecked(client->world, slot->mirrored);
    tr_slot *heir = tr_replica_find(&client->stay.replica, slot->mirrored);
    if (is_mirrored(node) && tr_version_exists(tr_slot_newest(heir))) {
        heir->mirrored = slot->mirrored;
        tr_replica_want(&client->stay.replica, heir);
    } else if (is_mirrored(node) && tr_expel(client, node)) {
        return client->world->run.error.status;
    }
    slot->mirrored = (tr_id){0};
    return TR_OK;
}

static tr_status place(placer *p, tr_slot *slot) {
    tr_world *world = p->client->world;
    bool mirrored;
    if (clear_departed(p, slot)) {
        return world->run.error.status;
    }
    const tr_version *version = version_to_place(p, slot, &mirrored);
    tr_node node = {0};
    if (version && hang(p, version, mirrored, &node)) {
        return world->run.error.status;
    }
    const bool done = !version || node.arena;
    if (node.arena) {
        slot->mirrored = mirrored ? slot->id : (tr_id){0};
    } else if (version) {
        /* It cannot move yet, but its value need not wait. */
        node = tr_find_unchecked(world, slot->id);
    }
    if (node.arena && (done || is_mirrored(node)) && tr_mirror_write(world, node, tr_slot_value(slot, version))) {
        return world->run.error.status;
    }
    slot->wanted = !done;
    p->progressed |= done;
    return TR_OK;
}

/* Its parent's slot, if that is still to be placed in this round. */
static tr_slot *waiting_parent(const placer *p, const tr_slot *slot) {
    bool mirrored;
    const tr_version *version = version_to_place(p, slot, &mirrored);
    tr_slot *parent = version ? tr_replica_find(&p->client->stay.replica, version->record.parent) : NULL;
    return parent && parent->wanted && parent->round != p->client->round ? parent : NULL;
}

static tr_status place_with_ancestors(placer *p, tr_slot *slot) {
    tr_replica *replica = &p->client->stay.replica;
    tr_status status = TR_OK;
    for (; slot; slot = waiting_parent(p, slot)) {
        slot->round = p->client->round;
        replica->stack.items[replica->stack.count++] = (uint32_t)(slot - replica->slots.items);
    }
    while (replica->stack.count > 0) {
        slot = &replica->slots.items[replica->stack.items[--replica->stack.count]];
        status = status ? status : place(p, slot);
    }
    return status;
}

static tr_status place_wanted(placer *p) {
    tr_replica *replica = &p->client->stay.replica;
    tr_status status = TR_OK;
    p->progressed = true;
    for (int round = 0; round < MOST_ROUNDS && p->progressed && replica->wanted.count > 0 && !status; round++) {
        p->progressed = false;
        p->client->round++;
        for (uint32_t i = 0; i < replica->wanted.count && !status; i++) {
            tr_slot *slot = &replica->slots.items[replica->wanted.items[i]];
            status = slot->wanted && slot->round != p->client->round ? place_with_ancestors(p, slot) : TR_OK;
        }
        uint32_t kept = 0;
        for (uint32_t i = 0; i < replica->wanted.count; i++) {
            tr_slot *slot = &replica->slots.items[replica->wanted.items[i]];
            slot->listed = slot->wanted;
            replica->wanted.items[kept] = replica->wanted.items[i];
            kept += slot->wanted;
        }
        replica->wanted.count = kept;
    }
    return status;
}

tr_status tr_place_mirrored(tr_client *client) {
    return place_wanted(&(placer){.client = client});
}

tr_status tr_place_in_order(tr_client *client) {
    tr_world *world = client->world;
    const tr_replica *replica = &client->stay.replica;
    for (uint32_t i = 0; client->misordered && i < replica->slots.count; i++) {
        const tr_version *version = tr_predicted_version(client, &replica->slots.items[i]);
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
            return world->run.error.status;
        }
    }
    client->misordered = false;
    return TR_OK;
}

/* Removing one moves rows of this type, and of others, so it looks at each row again until it keeps it. */
static tr_status expel_rows(tr_client *client, tr_arena *arena, bool all) {
    for (uint32_t row = arena->count; row-- > 0;) {
        while (row < arena->count) {
            const tr_node node = {arena, row};
            const tr_slot *slot = tr_replica_find(&client->stay.replica, arena->ids[row]);
            if (!all && (is_mirrored(node) || tr_predicted_version(client, slot))) {
                break;
            }
            if (tr_expel(client, node)) {
                return client->world->run.error.status;
            }
        }
    }
    return TR_OK;
}

tr_status tr_expel_all(tr_client *client) {
    tr_status status = TR_OK;
    client->mirror.source.emptied = true;
    TR_EACH_TYPE(type, &client->world->registry.stateful) {
        tr_arena *arena = client->world->store.arenas[type];
        status = status || arena->info->category == TR_FOREIGN ? status : expel_rows(client, arena, true);
    }
    return status;
}

static void want_predicted(tr_client *client, const tr_typeset *types) {
    tr_replica *replica = &client->stay.replica;
    for (uint32_t i = 0; i < replica->slots.count; i++) {
        tr_slot *slot = &replica->slots.items[i];
        if (client->broken || tr_typeset_has(types, tr_id_type(slot->id))) {
            tr_replica_want(replica, slot);
        }
    }
}

tr_status tr_place_predicted(const tr_typeset *types, void *user) {
    tr_client *client = user;
    tr_status status = TR_OK;
    TR_EACH_TYPE(type, types) {
        status = status ? status : expel_rows(client, client->world->store.arenas[type], false);
    }
    /* A rival that is turned out takes nodes with it that were in place. */
    for (int pass = 0; pass == 0 || (pass < MOST_ROUNDS && tr_typeset_common(&client->doubted, types) != TR_NONE);
         pass++) {
        TR_EACH_TYPE(type, types) {
            tr_typeset_remove(&client->doubted, type);
        }
        want_predicted(client, types);
        status = status ? status : place_wanted(&(placer){client, types, false});
    }
    return status;
}
