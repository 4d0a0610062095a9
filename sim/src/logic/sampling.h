/* A *sampling* says which nodes with a past went to a seat in each of its recent states, when the budget did not hold
 * them all. Nodes go in the order of their keys, round and round, so each state has one range of keys. That is enough
 * for tr_recall to interpolate between the same two values as the seat's client. docs/formats.md gives the bytes. */
#ifndef TR_SAMPLING_H
#define TR_SAMPLING_H

#include "sim/src/base/cursor.h"
#include "sim/src/schema/id.h"

#include <treering/limits.h>

enum {
    TR_SAMPLING_KEY_BITS = 31,
    TR_SAMPLED_STATE_SIZE = 1 + 4,
    TR_MAX_SAMPLING_SIZE = 4 + TR_MAX_RECALL * TR_SAMPLED_STATE_SIZE
};

#define TR_ALL_SAMPLING_KEYS (UINT32_C(1) << TR_SAMPLING_KEY_BITS)

/* The components that were created with a node have the same key, as they must, since they travel together. */
static inline uint32_t tr_sampling_key(tr_id node) {
    return (uint32_t)node.bits % TR_ALL_SAMPLING_KEYS;
}

/* It wraps round. */
typedef struct tr_key_range {
    uint32_t first, count;
} tr_key_range;

static inline bool tr_key_range_has(tr_key_range range, tr_id node) {
    return (tr_sampling_key(node) - range.first) % TR_ALL_SAMPLING_KEYS < range.count;
}

typedef struct tr_sampled_state {
    uint32_t ticks_ago; /* from 1 to TR_MAX_RECALL */
    tr_key_range keys;  /* they begin where those of the state before end */
} tr_sampled_state;

typedef struct tr_sampling {
    uint32_t count;
    tr_sampled_state states[TR_MAX_RECALL]; /* oldest first, and at most one for each tick */
} tr_sampling;

/* It must have a state. */
void tr_put_sampling(tr_writer *writer, const tr_sampling *sampling);
/* Reads what is left of `bytes`. False if that is not a sampling. */
bool tr_get_sampling(tr_reader bytes, tr_sampling *sampling);

#endif
