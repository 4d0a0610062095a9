#include "bitset.h"

static uint32_t words_for(uint32_t bits) {
    return (bits + 63) / 64;
}

bool tr_bitset_resize(tr_bitset *set, const tr_allocator *allocator, uint32_t capacity) {
    tr_bitset fresh = {.word_count = words_for(capacity)};
    if (fresh.word_count == set->word_count) {
        return true;
    }
    if (capacity > 0) {
        fresh.words = tr_alloc_zero(allocator, fresh.word_count + words_for(fresh.word_count), sizeof(uint64_t));
        if (!fresh.words) {
            return false;
        }
        fresh.summary = fresh.words + fresh.word_count;
        for (uint32_t i = 0; i < TR_MIN(set->word_count, fresh.word_count); i++) {
            fresh.words[i] = set->words[i];
            fresh.summary[i / 64] |= (uint64_t)(set->words[i] != 0) << i % 64;
        }
    }
    tr_free(allocator, set->words);
    *set = fresh;
    return true;
}

/* The range must not be empty. */
static void set_bits(uint64_t *words, uint32_t from, uint32_t to) {
    const uint32_t first = from / 64;
    const uint32_t last = (to - 1) / 64;
    const uint64_t head = UINT64_MAX << from % 64;
    const uint64_t tail = UINT64_MAX >> (63 - (to - 1) % 64);
    words[first] |= first == last ? head & tail : head;
    if (first < last) {
        memset(words + first + 1, 0xFF, (last - first - 1) * sizeof *words);
        words[last] |= tail;
    }
}

void tr_bitset_add_range(tr_bitset *set, uint32_t from, uint32_t to) {
    if (from < to) {
        set_bits(set->words, from, to);
        set_bits(set->summary, from / 64, words_for(to));
    }
}

void tr_bitset_add_all(tr_bitset *set, const tr_bitset *other) {
    for (uint32_t group = 0; group < words_for(other->word_count); group++) {
        set->summary[group] |= other->summary[group];
        for (uint64_t rest = other->summary[group]; rest; rest &= rest - 1) {
            const uint32_t word = group * 64 + tr_lowest_bit(rest);
            set->words[word] |= other->words[word];
        }
    }
}

void tr_bitset_move_all(tr_bitset *set, tr_bitset *other) {
    uint64_t *const to = set->words;
    uint64_t *const from = other->words;
    for (uint32_t group = 0, groups = words_for(other->word_count); group < groups; group++) {
        uint64_t rest = other->summary[group];
        set->summary[group] |= rest;
        other->summary[group] = 0;
        for (; rest; rest &= rest - 1) {
            const uint32_t word = group * 64 + tr_lowest_bit(rest);
            to[word] |= from[word];
            from[word] = 0;
        }
    }
}

void tr_bitset_clear(tr_bitset *set) {
    for (uint32_t group = 0; group < words_for(set->word_count); group++) {
        if (set->summary[group] == UINT64_MAX) {
            memset(set->words + (size_t)group * 64, 0, 64 * sizeof *set->words);
        } else {
            for (uint64_t rest = set->summary[group]; rest; rest &= rest - 1) {
                set->words[group * 64 + tr_lowest_bit(rest)] = 0;
            }
        }
        set->summary[group] = 0;
    }
}

uint32_t tr_bitset_next_word(tr_bitset *set, uint32_t word) {
    while (word < set->word_count) {
        const uint64_t rest = set->summary[word / 64] >> word % 64;
        if (!rest) {
            word = (word | 63) + 1;
            continue;
        }
        word += tr_lowest_bit(rest);
        if (set->words[word]) {
            return word;
        }
        /* tr_bitset_remove does not update the summary, so a stale bit is cleared here. */
        set->summary[word / 64] &= ~(UINT64_C(1) << word % 64);
    }
    return TR_NONE;
}
