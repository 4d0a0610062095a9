#include "heap.h"

#include <stdlib.h>
#include <string.h>

typedef union header {
    size_t size;
    max_align_t alignment;
} header;

static void *allocate(void *user, size_t size) {
    heap *h = user;
    h->allocations++;
    h->peak = h->bytes + size > h->peak ? h->bytes + size : h->peak;
    const bool fails =
        h->allocations == h->fail_from || (h->fail_from && h->allocations > h->fail_from && !h->recovers);
    header *block = fails || (h->cap && h->bytes + size > h->cap) ? NULL : malloc(sizeof *block + size);
    if (!block) {
        return NULL;
    }
    block->size = size;
    h->bytes += size;
    return memset(block + 1, h->fill, size);
}

static void release(void *user, void *memory) {
    header *block = (header *)memory - 1;
    ((heap *)user)->bytes -= block->size;
    free(block);
}

tr_allocator heap_allocator(heap *h) {
    return (tr_allocator){allocate, release, h};
}
