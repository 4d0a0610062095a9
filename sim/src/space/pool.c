#include "pool.h"

#include "sim/src/base/bits.h"

/* Up to LARGE, sizes are powers of two, so that a few blocks serve requests that vary widely. */
enum { SMALLEST = 512, LARGE = 1 << 16 };

void *tr_pool_take(tr_pool *pool, const tr_allocator *allocator, uint64_t size) {
    size = TR_MAX(size, SMALLEST);
    tr_pool_block **best = NULL;
    for (tr_pool_block **place = &pool->spare; *place; place = &(*place)->next) {
        const size_t capacity = (*place)->capacity;
        if (capacity >= size && capacity / 4 <= size && (!best || capacity < (*best)->capacity)) {
            best = place;
        }
    }
    if (best) {
        tr_pool_block *block = *best;
        *best = block->next;
        return block;
    }
    if (size > LARGE) {
        /* An index that grows would otherwise leave blocks of every size behind. */
        tr_pool_free_from(pool, allocator, TR_MAX(size / 2, LARGE + 1));
    }
    const uint64_t capacity = size > LARGE ? size + size / 16 : UINT64_C(1) << tr_bit_length(size - 1);
    tr_pool_block *block = capacity == (size_t)capacity ? tr_alloc(allocator, 1, (size_t)capacity) : NULL;
    if (block) {
        block->capacity = (size_t)capacity;
    }
    return block;
}

void tr_pool_give(tr_pool *pool, tr_pool_block *block) {
    block->next = pool->spare;
    pool->spare = block;
}

void tr_pool_free_from(tr_pool *pool, const tr_allocator *allocator, uint64_t size) {
    for (tr_pool_block **place = &pool->spare; *place;) {
        tr_pool_block *block = *place;
        if (block->capacity >= size) {
            *place = block->next;
            tr_free(allocator, block);
        } else {
            place = &block->next;
        }
    }
}
