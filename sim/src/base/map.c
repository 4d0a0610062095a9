#include "map.h"

#include "bits.h"

static bool in_use(const tr_map *map, const tr_map_entry *entry) {
    return entry->generation == map->generation + 1;
}

/* The key's entry, or the free one where it belongs. */
static tr_map_entry *find_entry(const tr_map *map, uint64_t key) {
    for (uint64_t at = tr_mix(key);; at++) {
        tr_map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!in_use(map, entry) || entry->key == key) {
            return entry;
        }
    }
}

static bool grow(tr_map *map, const tr_allocator *allocator) {
    tr_map fresh = *map;
    fresh.capacity = TR_MAX(map->capacity * 2, 16);
    fresh.entries =
        fresh.capacity > map->capacity ? tr_alloc_zero(allocator, fresh.capacity, sizeof *fresh.entries) : NULL;
    if (!fresh.entries) {
        return false;
    }
    for (uint32_t i = 0; i < map->capacity; i++) {
        if (in_use(map, &map->entries[i])) {
            *find_entry(&fresh, map->entries[i].key) = map->entries[i];
        }
    }
    tr_free(allocator, map->entries);
    *map = fresh;
    return true;
}

uint32_t *tr_map_put(tr_map *map, const tr_allocator *allocator, uint64_t key) {
    if (map->count >= map->capacity / 2 && !tr_map_get(map, key) && !grow(map, allocator)) {
        return NULL;
    }
    tr_map_entry *entry = find_entry(map, key);
    if (!in_use(map, entry)) {
        *entry = (tr_map_entry){key, 0, map->generation + 1};
        map->count++;
    }
    return &entry->value;
}

const uint32_t *tr_map_get(const tr_map *map, uint64_t key) {
    if (map->count == 0) {
        return NULL;
    }
    const tr_map_entry *entry = find_entry(map, key);
    return in_use(map, entry) ? &entry->value : NULL;
}

void tr_map_clear(tr_map *map) {
    if (map->count == 0) {
        return;
    }
    map->count = 0;
    if (++map->generation == UINT32_MAX) {
        memset(map->entries, 0, map->capacity * sizeof *map->entries);
        map->generation = 0;
    }
}

void tr_map_release(tr_map *map, const tr_allocator *allocator) {
    tr_free(allocator, map->entries);
    *map = (tr_map){0};
}
