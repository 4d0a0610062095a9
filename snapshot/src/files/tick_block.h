/* A run of ticks in a replay. Each block stands alone: its inputs start as zero, and each tick lists the seats
 * whose input has changed. */
#ifndef TR_TICK_BLOCK_H
#define TR_TICK_BLOCK_H

#include "sim/src/base/cursor.h"

typedef struct tr_tick_entry {
    tr_tick tick;
    const uint8_t *inputs; /* packed, by seat */
    tr_reader commands;
    bool has_checksum;
    uint64_t checksum;
} tr_tick_entry;

typedef struct tr_tick_block {
    uint32_t seats, input_size;
    tr_bytes bytes;
    uint8_t *inputs;     /* as of the latest tick that was added or read */
    tr_reader reader;    /* the bytes that are not yet read */
    tr_tick_entry entry; /* the latest that was read */
} tr_tick_block;

/* False if memory runs out. Release it either way. */
bool tr_tick_block_init(tr_tick_block *block, const tr_allocator *allocator, uint32_t seats, uint32_t input_size);
void tr_tick_block_release(tr_tick_block *block, const tr_allocator *allocator);

/* Adds the next tick, or to an empty block the first. False if memory runs out. */
bool tr_tick_block_add(tr_tick_block *block, const tr_allocator *allocator, const tr_tick_entry *entry);

/* Rewinds to the start of `bytes`. `entry.tick` is then the tick before the block's first. */
void tr_tick_block_begin(tr_tick_block *block);
/* False at the end, or if the bytes make no sense. */
bool tr_tick_block_next(tr_tick_block *block);

#endif
