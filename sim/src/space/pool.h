/* Keeps the memory blocks of released versions, so that a warm frame does not allocate. */
#ifndef TR_POOL_H
#define TR_POOL_H

#include "sim/src/base/memory.h"

/* The first member of whatever lives in a block. */
typedef struct tr_pool_block {
    struct tr_pool_block *next;
    size_t capacity;
} tr_pool_block;

typedef struct tr_pool {
    tr_pool_block *spare;
} tr_pool;

/* A block of at least `size` bytes, or NULL if memory runs out. */
void *tr_pool_take(tr_pool *pool, const tr_allocator *allocator, uint64_t size);
void tr_pool_give(tr_pool *pool, tr_pool_block *block);
/* Frees the spare blocks of at least `size` bytes. */
void tr_pool_free_from(tr_pool *pool, const tr_allocator *allocator, uint64_t size);

#endif
