/* Sets of small integers. */
#ifndef TR_BITSET_H
#define TR_BITSET_H

#include "bits.h"
#include "memory.h"

#include <treering/limits.h>

#define TR_NONE UINT32_MAX

/* Type numbers, with the scene's before the registered ones and the proxies' after them. */
enum { TR_TYPE_END = TR_MAX_TYPES + 2 };

/* A summary bit per word says that it may be non-zero, so that walking or clearing a sparse set is cheap. */
typedef struct tr_bitset {
    uint64_t *words;
    uint64_t *summary; /* in the same block */
    uint32_t word_count;
} tr_bitset;

/* Keeps the members below `capacity`. */
bool tr_bitset_resize(tr_bitset *set, const tr_allocator *allocator, uint32_t capacity);
void tr_bitset_add_range(tr_bitset *set, uint32_t from, uint32_t to);
/* `set` must have room for the members of `other`. */
void tr_bitset_add_all(tr_bitset *set, const tr_bitset *other);
/* The same, and empties `other`. */
void tr_bitset_move_all(tr_bitset *set, tr_bitset *other);
void tr_bitset_clear(tr_bitset *set);
/* The first non-zero word at or after `word`, or TR_NONE. */
uint32_t tr_bitset_next_word(tr_bitset *set, uint32_t word);

/* The first member at or after `from`, or TR_NONE. */
static inline uint32_t tr_bitset_next(tr_bitset *set, uint32_t from) {
    const uint64_t rest = from / 64 < set->word_count ? set->words[from / 64] >> from % 64 : 0;
    if (rest) {
        return from + tr_lowest_bit(rest);
    }
    const uint32_t word = tr_bitset_next_word(set, from / 64 + 1);
    return word == TR_NONE ? TR_NONE : word * 64 + tr_lowest_bit(set->words[word]);
}

static inline bool tr_bitset_has(const tr_bitset *set, uint32_t member) {
    return set->words[member / 64] >> member % 64 & 1;
}

static inline void tr_bitset_add(tr_bitset *set, uint32_t member) {
    set->words[member / 64] |= UINT64_C(1) << member % 64;
    set->summary[member / 4096] |= UINT64_C(1) << member / 64 % 64;
}

static inline void tr_bitset_remove(tr_bitset *set, uint32_t member) {
    set->words[member / 64] &= ~(UINT64_C(1) << member % 64);
}

/* A set of type numbers. */
typedef struct tr_typeset {
    uint64_t words[TR_TYPE_END / 64];
} tr_typeset;

static inline bool tr_typeset_has(const tr_typeset *set, uint32_t type) {
    return set->words[type / 64] >> type % 64 & 1;
}

static inline void tr_typeset_add(tr_typeset *set, uint32_t type) {
    set->words[type / 64] |= UINT64_C(1) << type % 64;
}

static inline void tr_typeset_remove(tr_typeset *set, uint32_t type) {
    set->words[type / 64] &= ~(UINT64_C(1) << type % 64);
}

static inline void tr_typeset_add_all(tr_typeset *set, const tr_typeset *other) {
    for (size_t i = 0; i < TR_COUNT_OF(set->words); i++) {
        set->words[i] |= other->words[i];
    }
}

static inline tr_typeset tr_typeset_without(const tr_typeset *set, const tr_typeset *other) {
    tr_typeset rest;
    for (size_t i = 0; i < TR_COUNT_OF(rest.words); i++) {
        rest.words[i] = set->words[i] & ~other->words[i];
    }
    return rest;
}

/* The first type that both sets have, or TR_NONE. */
static inline uint32_t tr_typeset_common(const tr_typeset *a, const tr_typeset *b) {
    for (uint32_t i = 0; i < TR_COUNT_OF(a->words); i++) {
        if (a->words[i] & b->words[i]) {
            return i * 64 + tr_lowest_bit(a->words[i] & b->words[i]);
        }
    }
    return TR_NONE;
}

/* The first member at or after `type`, or TR_NONE. */
static inline uint32_t tr_typeset_next(const tr_typeset *set, uint32_t type) {
    for (; type < TR_TYPE_END; type = (type | 63) + 1) {
        const uint64_t rest = set->words[type / 64] >> type % 64;
        if (rest) {
            return type + tr_lowest_bit(rest);
        }
    }
    return TR_NONE;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a declarator */
#define TR_EACH_TYPE(type, set) \
    for (uint32_t type = tr_typeset_next(set, 0); type != TR_NONE; type = tr_typeset_next(set, type + 1))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
