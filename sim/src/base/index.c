#include "index.h"

bool tr_index_resize(tr_index *index, const tr_allocator *allocator, uint32_t count) {
    tr_index fresh = {0};
    if (count > 0) {
        /* At most half full. */
        fresh.mask = (1U << tr_bit_length(TR_MAX(count * 2 - 1, 7))) - 1;
        fresh.entries = tr_alloc_zero(allocator, (size_t)fresh.mask + 1, sizeof *fresh.entries);
        if (!fresh.entries) {
            return false;
        }
        for (uint32_t i = 0; index->entries && i <= index->mask; i++) {
            if (index->entries[i]) {
                tr_index_add(&fresh, index->entries[i] >> TR_SLOT_BITS, tr_index_slot(index->entries[i]));
            }
        }
    }
    tr_free(allocator, index->entries);
    *index = fresh;
    return true;
}

void tr_index_remove(tr_index *index, uint64_t tag, uint32_t slot) {
    uint64_t *entries = index->entries;
    const uint32_t mask = index->mask;
    uint32_t hole = tr_index_home(tag) & mask;
    while (entries[hole] != (tag << TR_SLOT_BITS | (slot + 1))) {
        hole = (hole + 1) & mask;
    }
    /* Later entries close the gap, so no tombstones build up. */
    for (uint32_t at = (hole + 1) & mask; entries[at]; at = (at + 1) & mask) {
        const uint32_t home = tr_index_home(entries[at] >> TR_SLOT_BITS) & mask;
        if (((at - home) & mask) >= ((at - hole) & mask)) {
            entries[hole] = entries[at];
            hole = at;
        }
    }
    entries[hole] = 0;
    index->count--;
}
