/* A replica is what the server has said of each node in view: its recent versions, by handle. */
#ifndef TR_CLIENT_REPLICA_H
#define TR_CLIENT_REPLICA_H

#include "net/src/replication/wire.h"
#include "sim/src/base/map.h"

typedef struct tr_version {
    uint64_t number; /* of its state */
    tr_tick tick;
    tr_tick still; /* it is known to have been true up to this tick */
    tr_record record;
    tr_update_kind kind;
} tr_version;

/* All its versions are of one node, and the last ones may say that it has left. */
typedef struct tr_slot {
    tr_id id;
    TR_LIST(tr_version) versions; /* oldest first */
    tr_values values;             /* packed, beside them */
    uint32_t size;
    tr_tick since;     /* of the node's first version, which may have been dropped */
    uint64_t appeared; /* the number of the version with which the node last came into view */
    uint64_t moved;    /* that of the last version to differ from the one before in more than its value */
    uint64_t newest;   /* the number of the last version, or 0 */
    uint64_t baseline; /* the newest that the server has used */
    /* As the last version has them, which saves looking there. */
    bool exists;
    tr_seat owner;
    /* For placement.c. */
    uint32_t row;   /* where the node was last found */
    tr_id mirrored; /* the node that it has put in the world, if that is not predicted */
    bool wanted, listed, ahead;
    uint64_t placed; /* the number of the version that the world was last brought in line with */
    uint64_t round, pinned;
} tr_slot;

typedef struct tr_replica {
    /* In small groups of neighbouring handles, so that one high handle costs no more than a low one. Some are empty. */
    TR_LIST(tr_slot) slots;
    tr_map groups; /* the place of each one's first slot */
    tr_index by_id;
    /* Each has room for every slot. */
    TR_LIST(uint32_t) wanted, stack;
    TR_LIST(uint32_t) ahead; /* the slots whose newest version has not been drawn yet */
    bool has_news;           /* a version has been added; placement.c clears it */
    /* No version is dropped that is needed from this state on, or to draw from this tick on. */
    uint64_t needed_number;
    tr_tick needed_tick;
} tr_replica;

void tr_replica_release(tr_replica *replica, const tr_allocator *allocator);
/* NULL if there is none. */
tr_slot *tr_replica_find(const tr_replica *replica, tr_id node);
tr_slot *tr_replica_at(const tr_replica *replica, uint32_t handle);
/* The newest version up to that state, or NULL. */
const tr_version *tr_slot_version(const tr_slot *slot, uint64_t number);
/* The newest version up to that tick, or the oldest if that one has been dropped. NULL if the node came later. */
const tr_version *tr_slot_version_at(const tr_slot *slot, tr_tick tick);
/* The same, unless the node did not exist then: then the version with which it next appears, or NULL. */
const tr_version *tr_slot_version_from(const tr_slot *slot, tr_tick tick);
/* The newest version in which the node exists, or NULL. */
const tr_version *tr_slot_last_alive(const tr_slot *slot);
/* Ignores a version that is not the newest. `size` is 0 for one that has left. False if memory runs out. */
bool tr_replica_add(tr_replica *replica, const tr_allocator *allocator, uint32_t handle, const tr_version *version,
                    const uint8_t *value, uint32_t size);
/* Writes the node's value as of a time between its versions. False if it has none. */
bool tr_slot_sample(const tr_slot *slot, const tr_type_info *info, tr_tick tick, double fraction, uint8_t *packed);

static inline bool tr_version_exists(const tr_version *version) {
    return version && version->kind < TR_UPDATE_GONE;
}

/* The record that a mirrored node has in the world, where it never waits for its Start. */
static inline tr_record tr_mirrored_record(const tr_version *version) {
    tr_record record = version->record;
    record.meta.flags = (uint16_t)((record.meta.flags & ~TR_AWAITS_START) | TR_IS_EXTERNAL);
    return record;
}

static inline const tr_version *tr_slot_newest(const tr_slot *slot) {
    return slot && slot->versions.count > 0 ? &slot->versions.items[slot->versions.count - 1] : NULL;
}

static inline const uint8_t *tr_slot_value(const tr_slot *slot, const tr_version *version) {
    return slot->values.bytes + (size_t)(version - slot->versions.items) * slot->size;
}

/* Prefetches the versions from a usual drawn time on. */
static TR_INLINE void tr_slot_prefetch_versions(const tr_slot *slot) {
    for (uint32_t i = slot->versions.count - TR_MIN(slot->versions.count, 4); i < slot->versions.count; i++) {
        TR_PREFETCH(&slot->versions.items[i]);
        TR_PREFETCH(slot->values.bytes + (size_t)i * slot->size);
    }
}

/* Asks for the world to be brought in line with the slot. */
static inline void tr_replica_want(tr_replica *replica, tr_slot *slot) {
    slot->wanted = true;
    if (!slot->listed) {
        slot->listed = true;
        replica->wanted.items[replica->wanted.count++] = (uint32_t)(slot - replica->slots.items);
    }
}

#endif
