#include "memory.h"

#include "error.h"

#include <treering/limits.h>

#include <stdlib.h>
#include <string.h>

static void *default_allocate(void *user, size_t size) {
    (void)user;
    return malloc(size);
}

static void default_release(void *user, void *block) {
    (void)user;
    free(block);
}

tr_status tr_allocator_resolve(const tr_allocator *given, tr_allocator *resolved, tr_error *error) {
    if (!given || (!given->allocate && !given->release)) {
        *resolved = (tr_allocator){default_allocate, default_release, NULL};
        return TR_OK;
    }
    if (!given->allocate || !given->release) {
        return tr_error_set(error, TR_ERR_INVALID, "an allocator needs both allocate and release");
    }
    *resolved = *given;
    return TR_OK;
}

void *tr_alloc(const tr_allocator *allocator, size_t count, size_t size) {
    if (size != 0 && count > SIZE_MAX / size) {
        return NULL;
    }
    return allocator->allocate(allocator->user, TR_MAX(count * size, 1));
}

void *tr_alloc_zero(const tr_allocator *allocator, size_t count, size_t size) {
    void *block = tr_alloc(allocator, count, size);
    return block ? memset(block, 0, count * size) : NULL;
}

void tr_free(const tr_allocator *allocator, void *block) {
    if (block) {
        allocator->release(allocator->user, block);
    }
}

bool tr_values_reserve(tr_values *values, const tr_allocator *allocator, size_t count, size_t size, size_t kept) {
    if (size != 0 && count > (SIZE_MAX - TR_MAX_VALUE_ALIGN) / size) {
        return false;
    }
    if (values->block && count * size <= values->capacity) {
        return true;
    }
    uint8_t *block = tr_alloc(allocator, 1, count * size + TR_MAX_VALUE_ALIGN - 1);
    if (!block) {
        return false;
    }
    uint8_t *bytes = block + (0 - (uintptr_t)block) % TR_MAX_VALUE_ALIGN;
    if (values->block) {
        memcpy(bytes, values->bytes, kept * size);
    }
    tr_free(allocator, values->block);
    *values = (tr_values){bytes, block, count * size};
    return true;
}

bool tr_list_resize(const tr_allocator *allocator, void *items, uint32_t *capacity, uint32_t wanted, size_t size) {
    uint8_t *old;
    uint8_t *fresh = NULL;
    memcpy(&old, items, sizeof old);
    if (wanted > 0) {
        fresh = tr_alloc(allocator, wanted, size);
        if (!fresh) {
            return false;
        }
        const size_t kept = TR_MIN(*capacity, wanted) * size;
        if (old) {
            memcpy(fresh, old, kept);
        }
        memset(fresh + kept, 0, wanted * size - kept);
    }
    tr_free(allocator, old);
    memcpy(items, &fresh, sizeof fresh);
    *capacity = wanted;
    return true;
}

bool tr_list_grow(const tr_allocator *allocator, void *items, uint32_t *capacity, uint64_t need, size_t size) {
    const uint64_t wanted = TR_MAX(need, (uint64_t)*capacity + *capacity / 2 + 4);
    return wanted <= UINT32_MAX && tr_list_resize(allocator, items, capacity, (uint32_t)wanted, size);
}

bool tr_bytes_append(tr_bytes *list, const tr_allocator *allocator, const void *bytes, size_t size) {
    if (!TR_RESERVE(allocator, *list, (uint64_t)list->count + size)) {
        return false;
    }
    if (size > 0) {
        memcpy(list->items + list->count, bytes, size);
        list->count += (uint32_t)size;
    }
    return true;
}

void tr_bytes_drop_front(tr_bytes *list, size_t size) {
    if (size > 0) {
        list->count -= (uint32_t)size;
        memmove(list->items, list->items + size, list->count);
    }
}
