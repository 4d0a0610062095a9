#include "rotation.h"

#include "sim/src/logic/drive.h"

enum { KEY_SHIFT = 64 - TR_SAMPLING_KEY_BITS };

uint64_t tr_rotation_distance(const tr_rotation *rotation, tr_id node) {
    const uint64_t place =
        (uint64_t)tr_sampling_key(node) << KEY_SHIFT | (node.bits & TR_HASH_MASK) >> TR_SAMPLING_KEY_BITS;
    return place - rotation->next_place;
}

static const tr_rotation_step *step_at(const tr_rotation *rotation, uint64_t number) {
    return &rotation->steps[number % TR_MAX_RECALL];
}

void tr_rotation_advance(tr_rotation *rotation, tr_tick tick, uint64_t distance) {
    tr_rotation_step step = {tick, {(uint32_t)(rotation->next_place >> KEY_SHIFT), TR_ALL_SAMPLING_KEYS}};
    if (distance != TR_WHOLE_ROTATION) {
        rotation->next_place += distance;
        step.keys.count = ((uint32_t)(rotation->next_place >> KEY_SHIFT) - step.keys.first) % TR_ALL_SAMPLING_KEYS;
    }
    rotation->steps[rotation->count++ % TR_MAX_RECALL] = step;
    /* Only a server that cannot step sends a tick twice. A sampling has each tick once, so it begins anew there. */
    if (rotation->count > 1 && step_at(rotation, rotation->count - 2)->tick >= tick) {
        rotation->steps[0] = step;
        rotation->count = 1;
    }
}

tr_tick tr_rotation_last_turn(const tr_rotation *rotation, tr_id node, tr_tick tick) {
    for (uint64_t age = 1; age <= TR_MIN(rotation->count, TR_MAX_RECALL); age++) {
        const tr_rotation_step *step = step_at(rotation, rotation->count - age);
        if (step->tick <= tick && tr_key_range_has(step->keys, node)) {
            return step->tick;
        }
    }
    return tick;
}

void tr_rotation_list(const tr_rotation *rotation, const tr_world *world, tr_fix lag, tr_sampling *sampling) {
    const tr_tick next = tr_now(world) + 1;
    const uint64_t oldest = rotation->count - TR_MIN(rotation->count, TR_MAX_RECALL);
    uint64_t first = rotation->count;
    while (first > oldest &&
           (tr_fix)TR_MIN(next - step_at(rotation, first - 1)->tick, TR_MAX_RECALL) * TR_FIX_ONE < lag) {
        first--;
    }
    uint64_t end = first;
    for (uint64_t keys = 0; keys < TR_ALL_SAMPLING_KEYS && end < rotation->count; end++) {
        keys += step_at(rotation, end)->keys.count;
    }
    for (uint64_t keys = 0; keys < TR_ALL_SAMPLING_KEYS && first > oldest &&
                            next - step_at(rotation, first - 1)->tick <= tr_deepest_past(world);) {
        keys += step_at(rotation, --first)->keys.count;
    }
    for (uint64_t number = first; number < end; number++) {
        const tr_rotation_step *step = step_at(rotation, number);
        sampling->states[number - first] = (tr_sampled_state){(uint32_t)(next - step->tick), step->keys};
    }
    sampling->count = (uint32_t)(end - first);
}
