#include "sampling.h"

/* Ticks are stored as differences, so that a replay's compression finds the same bytes in one tick after another. */
void tr_put_sampling(tr_writer *writer, const tr_sampling *sampling) {
    tr_put_varint(writer, 4 + (uint64_t)sampling->count * TR_SAMPLED_STATE_SIZE);
    tr_put_number(writer, sampling->states[0].keys.first, 4);
    uint32_t before = TR_MAX_RECALL + 1;
    for (uint32_t i = 0; i < sampling->count; before = sampling->states[i++].ticks_ago) {
        tr_put_number(writer, before - sampling->states[i].ticks_ago - 1, 1);
        tr_put_number(writer, sampling->states[i].keys.count, 4);
    }
}

bool tr_get_sampling(tr_reader bytes, tr_sampling *sampling) {
    tr_sampled_state state = {TR_MAX_RECALL + 1, {(uint32_t)tr_get_number(&bytes, 4), 0}};
    bool valid = state.keys.first < TR_ALL_SAMPLING_KEYS;
    for (sampling->count = 0; valid && tr_reader_has_more(&bytes);) {
        const uint32_t gap = (uint32_t)tr_get_number(&bytes, 1) + 1;
        state.keys.first = (state.keys.first + state.keys.count) % TR_ALL_SAMPLING_KEYS;
        state.keys.count = (uint32_t)tr_get_number(&bytes, 4);
        valid = gap < state.ticks_ago && state.keys.count <= TR_ALL_SAMPLING_KEYS;
        if (valid) {
            state.ticks_ago -= gap;
            sampling->states[sampling->count++] = state;
        }
    }
    return valid && !bytes.failed && sampling->count > 0;
}
