#include "annex.h"
#include "as_of.h"
#include "sim/src/guard.h"
#include "sim/src/journal.h"

#include <treering/checksum.h>

static tr_digests *prepare(tr_world *world, tr_tick tick, const char *call) {
    if (tr_require_flushed(world, tick, call) || !tr_annex_of(world)) {
        return NULL;
    }
    tr_journal_publish(world);
    return &world->annex->digests;
}

tr_status tr_checksum(tr_world *world, tr_tick tick, uint64_t *checksum) {
    tr_digests *digests = prepare(world, tick, "tr_checksum");
    if (!digests) {
        return world->error.status;
    }
    for (tr_tick at = world->now; at > tick; at--) {
        for (const tr_delta *delta = tr_moment_at(world, at)->deltas; delta; delta = delta->next) {
            /* A local type has a delta until the journal is next sealed. */
            if (tr_typeset_has(&world->stateful, delta->type)) {
                tr_typeset_add(&world->stale_types, delta->type);
            }
        }
    }
    TR_EACH_TYPE(type, &world->stale_types) {
        if (!tr_digest_update(digests, world, type, tick)) {
            return tr_out_of_memory(world);
        }
    }
    *checksum = tr_world_checksum_of(world->location, digests->sum);
    return TR_OK;
}

tr_status tr_type_checksum(tr_world *world, tr_type type, tr_tick tick, uint64_t *checksum) {
    tr_digests *digests = tr_require_stateful(world, type) ? NULL : prepare(world, tick, "tr_type_checksum");
    if (!digests) {
        return world->error.status;
    }
    if (!tr_digest_update(digests, world, type.number, tick)) {
        return tr_out_of_memory(world);
    }
    *checksum = digests->types.items[type.number].checksum;
    return TR_OK;
}
