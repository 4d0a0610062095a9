/* The bits of an id: location (12), type (10), hash (42). */
#ifndef TR_ID_H
#define TR_ID_H

#include <treering/core.h>

enum { TR_HASH_BITS = 42, TR_LOCATION_SHIFT = 52, TR_SCENE_TYPE = 0, TR_SCENE_HASH = 1, TR_PROXY_TYPE = 1023 };
#define TR_HASH_MASK ((UINT64_C(1) << TR_HASH_BITS) - 1)

static inline tr_id tr_id_make(uint32_t location, uint32_t type, uint64_t hash) {
    return (tr_id){(uint64_t)location << TR_LOCATION_SHIFT | (uint64_t)type << TR_HASH_BITS | (hash & TR_HASH_MASK)};
}

static inline uint32_t tr_id_type(tr_id id) {
    return (uint32_t)(id.bits >> TR_HASH_BITS) & 1023;
}

/* The type of an id of that location, and for any other id a number above all types. */
static inline uint64_t tr_id_type_at(tr_id id, uint32_t location) {
    return id.bits >> TR_HASH_BITS ^ (uint64_t)location << (TR_LOCATION_SHIFT - TR_HASH_BITS);
}

static inline uint32_t tr_id_location(tr_id id) {
    return (uint32_t)(id.bits >> TR_LOCATION_SHIFT);
}

#endif
