/* Assumes a little-endian machine. */
#include "model.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t term(uint32_t block, const void *bytes, size_t size) {
    uint64_t z = XXH3_64bits(bytes, size) + (block + UINT64_C(1)) * UINT64_C(0x9E3779B97F4A7C15);
    z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
    return z ^ z >> 31;
}

static uint64_t sum_values(const model_node *rows, uint32_t count, uint32_t size) {
    uint32_t per_block = 16;
    while (per_block > 1 && per_block * size > 512) {
        per_block /= 2;
    }
    uint64_t sum = 0;
    for (uint32_t first = 0; size > 0 && first < count; first += per_block) {
        uint8_t bytes[512];
        size_t length = 0;
        for (uint32_t row = first; row < first + per_block && row < count; row++) {
            for (uint32_t at = 0; at < size; at++) {
                bytes[length++] = model_value_byte(rows[row].value, at);
            }
        }
        sum += term(first / per_block, bytes, length);
    }
    return sum;
}

static uint64_t sum_records(const model_node *rows, uint32_t count) {
    uint64_t sum = 0;
    for (uint32_t first = 0; first < count; first += 2) {
        uint64_t words[12];
        size_t length = 0;
        for (const model_node *node = rows + first; node < rows + first + 2 && node < rows + count; node++) {
            words[length++] = node->id.bits;
            words[length++] = node->parent.bits;
            words[length++] = node->owner | (uint64_t)node->role << 16 | (uint64_t)node->moved << 17;
            if (node->role == TR_CHILD) {
                words[length++] = node->key;
                words[length++] = node->tick;
                words[length++] = (uint64_t)node->rank << 32 | node->ordinal;
            }
        }
        sum += term(first / 2, words, length * sizeof *words);
    }
    return sum;
}

uint64_t model_checksum(const model *m) {
    uint64_t world[] = {tr_location_of(m->scene), 0};
    for (uint32_t type = 1; type <= MODEL_TYPES; type++) {
        const uint32_t count = m->counts[type];
        const uint64_t words[] = {type, count, sum_values(m->rows[type], count, model_packed_size[type]),
                                  sum_records(m->rows[type], count)};
        world[1] += count > 0 ? XXH3_64bits(words, sizeof words) : 0;
    }
    return XXH3_64bits(world, sizeof world);
}
