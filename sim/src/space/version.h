/* A version is an index at one moment. It is immutable and counts its references, so saving one copies nothing.
 *
 * A *base* holds all members. An *overlay* names a base and the rows that have changed since, which are *stale* in the
 * base, and holds the members among those rows. Either has one grid for each class of member size, so that a few huge
 * members do not widen the search for all the others. */
#ifndef TR_VERSION_H
#define TR_VERSION_H

#include "grid.h"
#include "pool.h"

struct tr_space_version {
    tr_pool_block block;
    tr_pool *pool;
    tr_space_version *base; /* NULL in a base */
    uint32_t references;
    uint32_t row_count; /* of the arena */
    uint32_t member_count;
    uint32_t shift;         /* of the cells for the smallest members */
    uint64_t overlay_costs; /* how many rows went into all the overlays that led to this one */
    uint32_t *stale_rows;
    uint32_t stale_count;
    uint32_t grid_count;
    tr_grid grids[];
};

typedef struct tr_version_desc {
    tr_member_rows members;
    uint32_t shift;
    tr_space_version *base; /* for an overlay, with the next two */
    const uint32_t *stale_rows;
    uint32_t stale_count;
    uint32_t *scratch; /* room for two numbers for each member */
} tr_version_desc;

/* A version with one reference, or NULL if memory runs out. */
tr_space_version *tr_version_build(tr_pool *pool, const tr_allocator *allocator, const tr_version_desc *desc);
/* Whether the version itself, apart from its base, has a member with exactly these bytes. */
bool tr_version_has(const tr_space_version *version, const tr_member_format *format, const tr_member *member);

static inline tr_space_version *tr_version_base(tr_space_version *version) {
    return version->base ? version->base : version;
}

#endif
