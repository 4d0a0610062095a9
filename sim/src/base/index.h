/* A hash table from a 40-bit tag to a 24-bit slot, in one word per entry. Tags are hashes already. Several
 * entries may share a tag. Only reserving allocates, so an undo can always put an entry back. */
#ifndef TR_INDEX_H
#define TR_INDEX_H

#include "bitset.h"

enum { TR_TAG_BITS = 40, TR_SLOT_BITS = 24 };
#define TR_TAG_MASK ((UINT64_C(1) << TR_TAG_BITS) - 1)

typedef struct tr_index {
    uint64_t *entries; /* tag << 24 | slot + 1, or 0 for a free entry */
    uint32_t mask;
    uint32_t count;
} tr_index;

/* Sizes the table for `count` entries, which is at least as many as it holds. */
bool tr_index_resize(tr_index *index, const tr_allocator *allocator, uint32_t count);
void tr_index_remove(tr_index *index, uint64_t tag, uint32_t slot);

/* Where the search for a tag begins, before masking. Ids that clash take consecutive tags, and the factor keeps those
 * from forming one long run of entries, which every removal would have to walk. */
static inline uint32_t tr_index_home(uint64_t tag) {
    return (uint32_t)tag * 9;
}

static inline bool tr_index_reserve_one(tr_index *index, const tr_allocator *allocator) {
    return TR_LIKELY(index->count * 2 < index->mask) || tr_index_resize(index, allocator, index->count + 1);
}

static inline void tr_index_prefetch(const tr_index *index, uint64_t tag) {
    if (index->entries) {
        TR_PREFETCH(&index->entries[tr_index_home(tag) & index->mask]);
    }
}

static inline uint32_t tr_index_slot(uint64_t entry) {
    return (uint32_t)(entry & ((1U << TR_SLOT_BITS) - 1)) - 1;
}

/* The slot of the next entry with this tag, or TR_NONE. `*probe` starts as the tag. */
static inline uint32_t tr_index_next(const tr_index *index, uint64_t tag, uint64_t *probe) {
    if (!index->entries) {
        return TR_NONE;
    }
    for (;;) {
        const uint64_t entry = index->entries[(tr_index_home(tag) + ((*probe)++ - tag)) & index->mask];
        /* The subtraction gives a valid slot only if the entry has this tag. */
        const uint64_t slot = entry - (tag << TR_SLOT_BITS) - 1;
        if (TR_LIKELY(slot < (1U << TR_SLOT_BITS) - 1)) {
            return (uint32_t)slot;
        }
        if (entry == 0) {
            return TR_NONE;
        }
    }
}

/* The slot of the first entry with the low 40 bits of `hash` as its tag, or TR_NONE. */
static inline uint32_t tr_index_first(const tr_index *index, uint64_t hash) {
    if (!TR_LIKELY(index->entries)) {
        return TR_NONE;
    }
    for (uint32_t at = tr_index_home(hash) & index->mask;; at = (at + 1) & index->mask) {
        const uint64_t slot = index->entries[at] + ~(hash << TR_SLOT_BITS);
        if (TR_LIKELY(slot < (1U << TR_SLOT_BITS) - 1)) {
            return (uint32_t)slot;
        }
        if (index->entries[at] == 0) {
            return TR_NONE;
        }
    }
}

static inline void tr_index_add(tr_index *index, uint64_t tag, uint32_t slot) {
    uint32_t probe = tr_index_home(tag);
    while (index->entries[probe & index->mask]) {
        probe++;
    }
    index->entries[probe & index->mask] = tag << TR_SLOT_BITS | (slot + 1);
    index->count++;
}

#endif
