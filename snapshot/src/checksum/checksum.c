#include "digest.h"
#include "sim/src/store/guard.h"
#include "sim/src/store/journal.h"
#include "snapshot/src/rollback/as_of.h"

#include <treering/checksum.h>

static tr_digests *prepare(tr_world *world, tr_tick tick, const char *call) {
    tr_digests *digests = tr_require_flushed(world, tick, call) ? NULL : tr_digests_of(world);
    if (digests) {
        tr_journal_publish(world);
    }
    return digests;
}

tr_status tr_checksum(tr_world *world, tr_tick tick, uint64_t *checksum) {
    tr_digests *digests = prepare(world, tick, "tr_checksum");
    if (!digests) {
        return world->run.error.status;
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
            return tr_out_of_memory(world);
        }
    }
    *checksum = tr_world_checksum_of(world->store.location, digests->sum);
    return TR_OK;
}

tr_status tr_type_checksum(tr_world *world, tr_type type, tr_tick tick, uint64_t *checksum) {
    tr_digests *digests = tr_require_stateful(world, type) ? NULL : prepare(world, tick, "tr_type_checksum");
    if (!digests) {
        return world->run.error.status;
    }
    if (!tr_digest_update(digests, world, type.number, tick)) {
        return tr_out_of_memory(world);
    }
    *checksum = digests->types.items[type.number].checksum;
    return TR_OK;
}
