/* An allocator that counts, can be made to fail, and hands out dirty memory. */
#ifndef HEAP_H
#define HEAP_H

#include <treering/core.h>

typedef struct heap {
    size_t bytes;         /* in use */
    uint64_t allocations; /* asked for so far */
    uint64_t fail_from;   /* if not 0, this allocation and all later ones fail, counting from 1 */
    uint8_t fill;         /* what new memory holds */
    bool recovers;        /* only the allocation `fail_from` fails */
    size_t peak;          /* the most bytes that were in use or asked for */
    size_t cap;           /* if not 0, an allocation that would pass so many bytes fails */
} heap;

tr_allocator heap_allocator(heap *h);

#endif
