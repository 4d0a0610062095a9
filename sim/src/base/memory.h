/* Allocation through an object's allocator, and growable arrays. */
#ifndef TR_MEMORY_H
#define TR_MEMORY_H

#include <treering/error.h>

#ifdef __GNUC__
#define TR_LIKELY(condition) __builtin_expect(!!(condition), 1)
/* Without the empty statement, gcc takes a function that only prefetches for one without effect, and drops its calls.
 */
#define TR_PREFETCH(address)         \
    do {                             \
        __builtin_prefetch(address); \
        __asm__ volatile("");        \
    } while (0)
#define TR_COLD __attribute__((cold, noinline))
#define TR_NOINLINE __attribute__((noinline))
#define TR_INLINE inline __attribute__((always_inline))
#else
#define TR_LIKELY(condition) (condition)
#define TR_PREFETCH(address) ((void)(address))
#ifdef _MSC_VER
#define TR_NOINLINE __declspec(noinline)
#define TR_INLINE __forceinline
#else
#define TR_NOINLINE
#define TR_INLINE inline
#endif
#define TR_COLD TR_NOINLINE
#endif

/* The address may be past the end of the array, so it is computed as a number. */
static inline void tr_prefetch_beyond(const void *address, size_t offset) {
    TR_PREFETCH((const void *)((uintptr_t)address + offset)); /* NOLINT(performance-no-int-to-ptr) */
}

/* Prefetches ahead in an array that is walked in order. With dozens of such arrays in use, the processor does not look
 * far enough ahead by itself. */
static inline void tr_prefetch_onward(const void *address) {
    tr_prefetch_beyond(address, 512);
}

#define TR_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TR_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TR_MAX(a, b) ((a) > (b) ? (a) : (b))

static inline double tr_clamp(double value, double least, double most) {
    return TR_MAX(TR_MIN(value, most), least);
}

/* Fills in the default for an allocator that is NULL or zero. */
tr_status tr_allocator_resolve(const tr_allocator *given, tr_allocator *resolved, tr_error *error);

/* NULL on failure or overflow. A size of zero still gives a block. */
void *tr_alloc(const tr_allocator *allocator, size_t count, size_t size);
void *tr_alloc_zero(const tr_allocator *allocator, size_t count, size_t size);
void tr_free(const tr_allocator *allocator, void *block);

/* An array of values, aligned for any type. */
typedef struct tr_values {
    uint8_t *bytes;
    void *block;
    size_t capacity; /* in bytes */
} tr_values;

/* Makes room for `count` values, and keeps the first `kept`. */
bool tr_values_reserve(tr_values *values, const tr_allocator *allocator, size_t count, size_t size, size_t kept);

#define TR_LIST(T)                                         \
    struct {                                               \
        T *items; /* NOLINT(bugprone-macro-parentheses) */ \
        uint32_t count, capacity;                          \
    }

typedef TR_LIST(uint8_t) tr_bytes;

/* False if memory runs out. */
bool tr_bytes_append(tr_bytes *list, const tr_allocator *allocator, const void *bytes, size_t size);
/* Removes the first `size` bytes, which the list must have. */
void tr_bytes_drop_front(tr_bytes *list, size_t size);

/* Makes room for `need` items. Spare items start as zero. */
#define TR_RESERVE(allocator, list, need)    \
    (TR_LIKELY((need) <= (list).capacity) || \
     tr_list_grow(allocator, &(list).items, &(list).capacity, need, sizeof *(list).items))
#define TR_RESIZE(allocator, list, capacity_) \
    tr_list_resize(allocator, &(list).items, &(list).capacity, capacity_, sizeof *(list).items)

/* `items` is the address of the list's pointer. */
bool tr_list_grow(const tr_allocator *allocator, void *items, uint32_t *capacity, uint64_t need, size_t size);
bool tr_list_resize(const tr_allocator *allocator, void *items, uint32_t *capacity, uint32_t wanted, size_t size);

#endif
