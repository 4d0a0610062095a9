/* What a world has been told about its game: the types, the input, and the match that it was started for. */
#ifndef TR_REGISTRY_H
#define TR_REGISTRY_H

#include "sim/src/base/bitset.h"
#include "sim/src/schema/type.h"

/* The match that a world was started for. All zero if the world has no tr_game. */
typedef struct tr_origin {
    char game[TR_MAX_NAME + 1];
    uint32_t version, tick_rate;
    uint64_t asset_hash;
    tr_tick first_tick;
    tr_bytes setup;
} tr_origin;

/* Release the copy's setup even if this fails. */
static inline bool tr_origin_copy(tr_origin *copy, const tr_allocator *allocator, const tr_origin *origin) {
    *copy = *origin;
    copy->setup = (tr_bytes){0};
    return tr_bytes_append(&copy->setup, allocator, origin->setup.items, origin->setup.count);
}

typedef struct tr_registry {
    tr_type_info *types[TR_TYPE_END];
    tr_typeset registered;
    tr_typeset stateful;   /* the types whose nodes are simulated state */
    uint32_t highest_type; /* that is not local */
    uint32_t seats;
    tr_layout input;
    tr_origin origin;
    bool started;       /* the world has stepped, so its types and systems are fixed */
    bool borrows_types; /* another world owns the types, as for a scratch world */
    /* The access tables for a system that declares nothing, for edits, and for code that may only read the simulation.
     */
    uint8_t sim_access[TR_TYPE_END], idle_access[TR_TYPE_END], view_access[TR_TYPE_END];
} tr_registry;

#endif
