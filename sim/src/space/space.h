/* Spatial indexes, as the rest of the engine sees them. An index is derived state: it is brought up to date from the
 * position type's rows when it is needed, and never hashed or stored. */
#ifndef TR_SPACE_H
#define TR_SPACE_H

#include "sim/src/store/call.h"

/* What an index was declared over. */
typedef struct tr_space_info {
    char name[TR_MAX_NAME + 1];
    uint16_t type;            /* whose nodes have the position */
    uint16_t on;              /* the type that their parent must have, or 0 for any */
    uint32_t dimensions;      /* 2 or 3 */
    uint32_t position_offset; /* of a tr_vec2 or tr_vec3 in the type's struct */
} tr_space_info;

/* Indexes are numbered from 1 up to this count, which is at most TR_MAX_SPACES. */
uint32_t tr_space_count(const tr_world *world);
/* Gives a world without indexes those of another that has the same types. False if memory runs out. */
bool tr_spaces_copy(tr_world *world, const tr_world *original);
/* NULL if there is no such index. */
const tr_space_info *tr_space_info_of(const tr_world *world, uint32_t space);
/* A hash of all that the game has declared about its indexes and that can change a result, for a handshake. */
uint64_t tr_spaces_hash(const tr_world *world);

static inline bool tr_space_has(const tr_space_info *info, tr_id parent) {
    return !info->on || tr_id_type(parent) == info->on;
}

/* Gives the box around a member with this value, with its radius or size. It saturates, and is never empty. */
void tr_space_get_bounds(const tr_world *world, uint32_t space, const uint8_t *value, tr_bounds *bounds);

/* Brings an index up to date with its type's rows, whether or not their delta is open. The world must be compacted.
 * Until the next refresh or restore, queries inside a system answer as of now, and change nothing, so that threads can
 * make them. A failure is raised as the world's error. */
tr_status tr_space_refresh(tr_world *world, uint32_t space);

/* Says how far an entity system's queries have reached, so that the cell size can suit them. */
void tr_space_note_reach(tr_world *world, uint32_t space, uint64_t reach);

/* An index as it was at one moment. Versions share their memory with the index and each other, so saving one costs in
 * proportion to the rows that have changed since the index was last rebuilt, and a rebuild happens only when many have.
 */
typedef struct tr_space_version tr_space_version;

/* For an index that is up to date. NULL if memory runs out. */
tr_space_version *tr_space_save(tr_world *world, uint32_t space);
/* Brings an index up to date by starting from a saved version, in time that does not grow with the number of members.
 * The type's rows must now be as they were then, except for `rows`, which may repeat and may lie past the end. */
tr_status tr_space_restore(tr_world *world, uint32_t space, const tr_space_version *version, const uint32_t *rows,
                           uint32_t count);
/* NULL is harmless. Call it before the world's extensions are released. */
void tr_space_version_release(tr_world *world, tr_space_version *version);

/* Receives some of the rows. Returns false to stop. */
typedef bool tr_space_visit_fn(const uint32_t *rows, uint32_t count, void *user);
/* Visits the row of each member whose position lies in the box, in no particular order. False if it was stopped. */
bool tr_space_visit(const tr_world *world, uint32_t space, const tr_bounds *box, tr_space_visit_fn *visit, void *user);

typedef void tr_space_near_fn(uint32_t row, tr_fix distance, void *user);
/* Visits each member whose shape comes within `reach` of a point, whatever its layers, in no particular order. */
void tr_space_visit_near(const tr_world *world, uint32_t space, const tr_fix centre[3], tr_fix reach,
                         tr_space_near_fn *visit, void *user);

#endif
