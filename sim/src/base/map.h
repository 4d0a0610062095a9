/* A scratch map from any 64-bit key to a number, emptied in constant time. */
#ifndef TR_MAP_H
#define TR_MAP_H

#include "memory.h"

typedef struct tr_map_entry {
    uint64_t key;
    uint32_t value;
    uint32_t generation; /* in use if one past the map's */
} tr_map_entry;

typedef struct tr_map {
    tr_map_entry *entries;
    uint32_t capacity, count, generation;
} tr_map;

/* The key's value, added as zero if it is new. NULL if it is new and memory runs out. */
uint32_t *tr_map_put(tr_map *map, const tr_allocator *allocator, uint64_t key);
const uint32_t *tr_map_get(const tr_map *map, uint64_t key);
void tr_map_clear(tr_map *map);
void tr_map_release(tr_map *map, const tr_allocator *allocator);

#endif
