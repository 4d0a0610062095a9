#include "digest.h"
#include "sim/src/store/foreign_skip.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/journal.h"
#include "snapshot/src/rollback/as_of.h"

#include <treering/checksum.h>

static tr_digests *prepare(tr_world *world) {
    tr_digests *digests = tr_digests_of(world);
    if (digests) {
        tr_journal_publish(world);
    }
    return digests;
}

/* This and the next can only run out of memory. */
static bool hash_world(tr_world *world, tr_tick tick, uint64_t *checksum) {
    tr_digests *digests = prepare(world);
    if (!digests) {
        return false;
    }
    for (tr_tick at = world->history.now; at > tick; at--) {
        for (const tr_delta *delta = tr_tick_record_at(world, at)->deltas; delta; delta = delta->next) {
            /* A local type has a delta until the journal is next sealed. */
            if (tr_typeset_has(&world->registry.stateful, delta->type)) {
                tr_typeset_add(&digests->tracker.changed, delta->type);
            }
        }
    }
    TR_EACH_TYPE(type, &digests->tracker.changed) {
        if (!tr_digest_update(digests, world, type, tick)) {
            return false;
        }
    }
    *checksum = tr_world_checksum_of(world->store.location, digests->sum);
    return true;
}

static bool hash_type(tr_world *world, uint32_t type, tr_tick tick, uint64_t *checksum) {
    tr_digests *digests = prepare(world);
    if (!digests || !tr_digest_update(digests, world, type, tick)) {
        return false;
    }
    *checksum = digests->types.items[type].checksum;
    return true;
}

/* Of one type, or with 0 of all. */
static tr_status hash_at(tr_world *world, uint32_t type, tr_tick tick, uint64_t *checksum) {
    const bool foreign = !type || tr_typeset_has(&world->store.foreign, type);
    tr_world *source = foreign ? tr_foreign_source(world, tick) : world;
    if (!source) {
        return world->run.error.status;
    }
    const bool ok = type ? hash_type(source, type, tick, checksum) : hash_world(source, tick, checksum);
    if (source != world) {
        tr_world_destroy(source);
    }
    return ok ? TR_OK : tr_out_of_memory(world);
}

tr_status tr_checksum(tr_world *world, tr_tick tick, uint64_t *checksum) {
    return tr_require_flushed(world, tick, "tr_checksum") ? world->run.error.status : hash_at(world, 0, tick, checksum);
}

tr_status tr_type_checksum(tr_world *world, tr_type type, tr_tick tick, uint64_t *checksum) {
    if (tr_require_stateful(world, type) || tr_require_flushed(world, tick, "tr_type_checksum")) {
        return world->run.error.status;
    }
    return hash_at(world, type.number, tick, checksum);
}
