#include "replica.h"

enum { GROUP = 8, USUAL_VERSIONS = 10 };

tr_slot *tr_replica_find(const tr_replica *replica, tr_id node) {
    const uint64_t tag = tr_handle_tag(node);
    for (uint64_t probe = tag;;) {
        const uint32_t at = tr_index_next(&replica->by_id, tag, &probe);
        if (at == TR_NONE || tr_same(replica->slots.items[at].id, node)) {
            return at == TR_NONE ? NULL : &replica->slots.items[at];
        }
    }
}

tr_slot *tr_replica_at(const tr_replica *replica, uint32_t handle) {
    const uint32_t *first = tr_map_get(&replica->groups, handle / GROUP);
    return first ? &replica->slots.items[*first + handle % GROUP] : NULL;
}

const tr_version *tr_slot_version(const tr_slot *slot, uint64_t number) {
    if (!slot) {
        return NULL;
    }
    /* A node that changes has a version in every state, which tells where to look without a walk. */
    const uint64_t age = slot->newest - TR_MIN(number, slot->newest);
    if (age < slot->versions.count &&
        slot->versions.items[slot->versions.count - 1 - age].number == slot->newest - age) {
        return &slot->versions.items[slot->versions.count - 1 - age];
    }
    for (uint32_t i = slot->versions.count; i-- > 0;) {
        if (slot->versions.items[i].number <= number) {
            return &slot->versions.items[i];
        }
    }
    return NULL;
}

const tr_version *tr_slot_version_at(const tr_slot *slot, tr_tick tick) {
    const tr_version *version = tr_slot_newest(slot);
    if (!version || tick < slot->since) {
        return NULL;
    }
    while (version > slot->versions.items && version->tick > tick) {
        version--;
    }
    return version;
}

const tr_version *tr_slot_version_from(const tr_slot *slot, tr_tick tick) {
    const tr_version *newest = tr_slot_newest(slot);
    const tr_version *version = tr_slot_version_at(slot, tick);
    version = version || !newest ? version : slot->versions.items;
    while (version != newest && !tr_version_exists(version)) {
        version++;
    }
    return tr_version_exists(version) ? version : NULL;
}

const tr_version *tr_slot_last_alive(const tr_slot *slot) {
    const tr_version *version = tr_slot_newest(slot);
    while (version && version > slot->versions.items && !tr_version_exists(version)) {
        version--;
    }
    return tr_version_exists(version) ? version : NULL;
}

static void unindex(tr_replica *replica, tr_id node) {
    const tr_slot *slot = tr_replica_find(replica, node);
    if (slot) {
        tr_index_remove(&replica->by_id, tr_handle_tag(node), (uint32_t)(slot - replica->slots.items));
    }
}

/* A node that comes back into view may do so under another handle. */
static void change_node(tr_replica *replica, tr_slot *slot, tr_id node, uint32_t size) {
    if (tr_replica_find(replica, slot->id) == slot) {
        unindex(replica, slot->id);
    }
    unindex(replica, node);
    tr_index_add(&replica->by_id, tr_handle_tag(node), (uint32_t)(slot - replica->slots.items));
    slot->id = node;
    slot->size = size;
    slot->versions.count = 0;
    slot->baseline = 0;
}

/* Otherwise every slot would in time keep room for the most that any of its nodes has needed. It must be empty. */
static void shrink(tr_slot *slot, const tr_allocator *allocator) {
    tr_values smaller = {0};
    if (slot->versions.capacity > USUAL_VERSIONS &&
        tr_values_reserve(&smaller, allocator, USUAL_VERSIONS, slot->size, 0)) {
        const bool resized = TR_RESIZE(allocator, slot->versions, USUAL_VERSIONS);
        tr_free(allocator, resized ? slot->values.block : smaller.block);
        slot->values = resized ? smaller : slot->values;
    }
}

static void drop_old_versions(const tr_replica *replica, tr_slot *slot) {
    const tr_version *versions = slot->versions.items;
    uint32_t old = slot->versions.count == TR_MAX_VERSIONS;
    while (old + 1 < slot->versions.count && versions[old].number < slot->baseline &&
           versions[old + 1].number <= replica->needed_number && versions[old + 1].tick <= replica->needed_tick) {
        old++;
    }
    if (old > 0) {
        slot->versions.count -= old;
        memmove(slot->versions.items, versions + old, slot->versions.count * sizeof *versions);
        memmove(slot->values.bytes, slot->values.bytes + (size_t)old * slot->size,
                (size_t)slot->versions.count * slot->size);
    }
}

/* NULL if memory runs out. */
static tr_slot *add_slot(tr_replica *replica, const tr_allocator *allocator, uint32_t handle) {
    const uint32_t room = replica->slots.count + GROUP;
    const bool reserved = TR_RESERVE(allocator, replica->slots, room) && TR_RESERVE(allocator, replica->wanted, room) &&
                          TR_RESERVE(allocator, replica->stack, room) && TR_RESERVE(allocator, replica->ahead, room);
    uint32_t *first = reserved ? tr_map_put(&replica->groups, allocator, handle / GROUP) : NULL;
    if (first) {
        *first = replica->slots.count;
        replica->slots.count = room;
    }
    return tr_replica_at(replica, handle);
}

static void append(tr_replica *replica, tr_slot *slot, const tr_version *version) {
    const tr_version *previous = tr_slot_newest(slot);
    slot->since = previous ? slot->since : version->tick;
    if (tr_version_exists(version) && !tr_version_exists(previous)) {
        slot->appeared = version->number;
    }
    if (!tr_version_exists(version) || !tr_version_exists(previous) ||
        !tr_same_sent_record(&version->record, &previous->record)) {
        slot->moved = version->number;
    }
    slot->versions.items[slot->versions.count++] = *version;
    slot->newest = version->number;
    slot->exists = tr_version_exists(version);
    slot->owner = version->record.meta.owner;
    if (!slot->ahead) {
        slot->ahead = true;
        replica->ahead.items[replica->ahead.count++] = (uint32_t)(slot - replica->slots.items);
    }
    replica->has_news = true;
}

bool tr_replica_add(tr_replica *replica, const tr_allocator *allocator, uint32_t handle, const tr_version *version,
                    const uint8_t *value, uint32_t size) {
    tr_slot *slot = tr_replica_at(replica, handle);
    slot = slot ? slot : add_slot(replica, allocator, handle);
    if (!slot) {
        return false;
    }
    if (slot->newest >= version->number) {
        return true;
    }
    if (slot->versions.count > 0 && slot->versions.count == TR_MIN(slot->versions.capacity, TR_MAX_VERSIONS)) {
        drop_old_versions(replica, slot);
    }
    /* A node that has left may have had another handle since. */
    const bool another = tr_version_exists(version) &&
                         (!tr_same(version->record.id, slot->id) ||
                          (!tr_version_exists(tr_slot_newest(slot)) && tr_replica_find(replica, slot->id) != slot));
    const uint32_t kept = another ? 0 : slot->versions.count;
    if ((another && !tr_index_reserve_one(&replica->by_id, allocator)) ||
        !TR_RESERVE(allocator, slot->versions, kept + 1) ||
        !tr_values_reserve(&slot->values, allocator, slot->versions.capacity, another ? size : slot->size, kept)) {
        return false;
    }
    if (another) {
        change_node(replica, slot, version->record.id, size);
        shrink(slot, allocator);
    }
    tr_copy(slot->values.bytes + (size_t)kept * slot->size, value, size);
    append(replica, slot, version);
    return true;
}

bool tr_slot_sample(const tr_slot *slot, const tr_type_info *info, tr_tick tick, double fraction, uint8_t *packed) {
    const tr_version *newest = tr_slot_newest(slot);
    const tr_version *from = tr_slot_version_from(slot, tick);
    if (!from) {
        return false;
    }
    tr_copy(packed, tr_slot_value(slot, from), slot->size);
    const tr_tick start = TR_MAX(from->tick, from->still);
    if (from < newest && tr_version_exists(from + 1) && start <= tick && tick < from[1].tick) {
        const double share = ((double)(tick - start) + fraction) / (double)(from[1].tick - start);
        tr_interpolate(info, packed, tr_slot_value(slot, from + 1), (tr_fix)(share * (double)TR_FIX_ONE));
    }
    return true;
}

void tr_replica_release(tr_replica *replica, const tr_allocator *allocator) {
    for (uint32_t i = 0; i < replica->slots.count; i++) {
        tr_free(allocator, replica->slots.items[i].versions.items);
        tr_free(allocator, replica->slots.items[i].values.block);
    }
    tr_free(allocator, replica->slots.items);
    tr_map_release(&replica->groups, allocator);
    tr_free(allocator, replica->by_id.entries);
    tr_free(allocator, replica->wanted.items);
    tr_free(allocator, replica->stack.items);
    tr_free(allocator, replica->ahead.items);
    *replica = (tr_replica){0};
}
