#include "tick_block.h"

#include <treering/limits.h>

enum { HAS_CHECKSUM = 1, HAS_COMMANDS = 2, CHANGES_SHIFT = 2 };

bool tr_tick_block_init(tr_tick_block *block, const tr_allocator *allocator, uint32_t seats, uint32_t input_size) {
    *block =
        (tr_tick_block){.seats = seats, .input_size = input_size, .inputs = tr_alloc(allocator, seats, input_size)};
    return block->inputs != NULL;
}

void tr_tick_block_release(tr_tick_block *block, const tr_allocator *allocator) {
    tr_free(allocator, block->bytes.items);
    tr_free(allocator, block->inputs);
}

static bool changes(const tr_tick_block *block, const tr_tick_entry *entry, size_t index) {
    return memcmp(block->inputs + index * block->input_size, entry->inputs + index * block->input_size,
                  block->input_size) != 0;
}

bool tr_tick_block_add(tr_tick_block *block, const tr_allocator *allocator, const tr_tick_entry *entry) {
    const size_t size = block->input_size;
    const size_t commands = tr_reader_left(&entry->commands);
    tr_writer writer =
        tr_writer_onto(&block->bytes, allocator, 4 * (size_t)TR_MAX_VARINT + block->seats * (2 + size) + commands);
    if (block->bytes.count == 0) {
        tr_put_varint(&writer, entry->tick);
        memset(block->inputs, 0, block->seats * size);
    }
    uint32_t changed = 0;
    for (uint32_t i = 0; i < block->seats; i++) {
        changed += changes(block, entry, i);
    }
    tr_put_varint(&writer, changed << CHANGES_SHIFT | (commands ? HAS_COMMANDS : 0U) |
                               (entry->has_checksum ? HAS_CHECKSUM : 0U));
    for (uint32_t i = 0; i < block->seats; i++) {
        if (changes(block, entry, i)) {
            tr_put_varint(&writer, i + 1);
            tr_put_bytes(&writer, entry->inputs + i * size, size);
        }
    }
    memcpy(block->inputs, entry->inputs, block->seats * size);
    if (commands) {
        tr_put_blob(&writer, entry->commands.at, commands);
    }
    if (entry->has_checksum) {
        tr_put_number(&writer, entry->checksum, 8);
    }
    return tr_writer_commit(&writer, &block->bytes);
}

void tr_tick_block_begin(tr_tick_block *block) {
    block->reader = tr_reader_of(block->bytes.items, block->bytes.count);
    block->entry = (tr_tick_entry){.tick = tr_get_varint(&block->reader) - 1, .inputs = block->inputs};
    memset(block->inputs, 0, (size_t)block->seats * block->input_size);
}

bool tr_tick_block_next(tr_tick_block *block) {
    tr_reader *reader = &block->reader;
    tr_tick_entry *entry = &block->entry;
    const uint32_t head = tr_get_up_to(reader, block->seats << CHANGES_SHIFT | HAS_COMMANDS | HAS_CHECKSUM);
    for (uint32_t i = 0; i < head >> CHANGES_SHIFT; i++) {
        const uint32_t seat = tr_get_up_to(reader, block->seats);
        const uint8_t *input = tr_get_bytes(reader, block->input_size);
        reader->failed = reader->failed || seat == 0;
        if (!reader->failed) {
            tr_copy(block->inputs + (size_t)(seat - 1) * block->input_size, input, block->input_size);
        }
    }
    entry->tick++;
    entry->commands = head & HAS_COMMANDS ? tr_get_blob(reader, TR_MAX_TICK_COMMANDS) : (tr_reader){0};
    entry->has_checksum = head & HAS_CHECKSUM;
    entry->checksum = entry->has_checksum ? tr_get_number(reader, 8) : 0;
    return !reader->failed;
}
