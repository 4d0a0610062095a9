#include "protocol.h"

#include "net/src/replication/wire.h"
#include "sim/src/logic/commands.h"
#include "sim/src/store/guard.h"

#include <treering/checksum.h>

enum { CHECKSUM_INTERVAL = 8 /* ticks */, IS_RUNNING = 1, HAS_OFFSET = 2 };
enum { HAS_GAP = 1, IS_READY = 2, IS_FINISHED = 4, INDEX_SHIFT = 3, IS_LOSSY = 128 };

/* Moving the bytes only once half are dead keeps the cost of a byte constant. */
void tr_tick_log_trim(tr_tick_log *buffer, uint64_t offset) {
    if (offset - buffer->start > buffer->bytes.count / 2) {
        tr_bytes_drop_front(&buffer->bytes, (size_t)(offset - buffer->start));
        buffer->start = offset;
    }
}

bool tr_tick_log_next(const tr_tick_log *buffer, tr_log_position *position, tr_reader *record) {
    const size_t left = (size_t)(tr_tick_log_end(buffer) - position->offset);
    if (left == 0) {
        return false;
    }
    tr_reader rest = tr_reader_of(buffer->bytes.items + buffer->bytes.count - left, left);
    *record = tr_get_blob(&rest, TR_MAX_STREAM_BACKLOG);
    if (!rest.failed) {
        *position = (tr_log_position){position->tick + 1, tr_tick_log_end(buffer) - tr_reader_left(&rest)};
    }
    return !rest.failed;
}

static bool has_checksum(const tr_driver *driver, uint64_t tick) {
    return tick % CHECKSUM_INTERVAL == 0 || tick == driver->last_tick;
}

/* Lists the seats whose input is not that of the tick before, and returns how many there are. */
static uint32_t find_changes(const tr_driver *driver, uint8_t changed[TR_MAX_RELAY_SEATS]) {
    const tr_world *world = driver->world;
    const size_t size = tr_input_layout(world)->size;
    const uint8_t *inputs = tr_tick_record_at(world, tr_now(world))->inputs;
    const uint8_t *before = tr_tick_record_at(world, tr_now(world) - 1)->inputs;
    uint32_t count = 0;
    for (uint32_t i = 0; size > 0 && i < driver->seats; i++) {
        if (memcmp(inputs + i * size, before + i * size, size) != 0) {
            changed[count++] = (uint8_t)i;
        }
    }
    return count;
}

tr_status tr_relayed_tick_append(const tr_driver *driver, tr_tick_log *buffer) {
    tr_world *world = driver->world;
    const tr_layout *layout = tr_input_layout(world);
    const uint32_t checksum_size = has_checksum(driver, tr_driver_now(driver)) ? 8 : 0;
    uint64_t checksum = 0;
    const tr_status status = checksum_size ? tr_checksum(world, tr_now(world), &checksum) : TR_OK;
    if (status) {
        return status;
    }
    const tr_tick_record *ran = tr_tick_record_at(world, tr_now(world));
    uint8_t changed[TR_MAX_RELAY_SEATS];
    const uint32_t count = find_changes(driver, changed);
    const uint64_t size = checksum_size + 1 + (uint64_t)count * (1 + layout->packed_size) + ran->commands.count;
    tr_writer writer = tr_writer_onto(&buffer->bytes, &driver->session->allocator, TR_MAX_VARINT + size);
    tr_put_varint(&writer, size);
    tr_put_number(&writer, checksum, checksum_size);
    tr_put_number(&writer, count, 1);
    for (uint32_t i = 0; i < count; i++) {
        uint8_t packed[TR_MAX_INPUT_SIZE];
        tr_layout_pack(layout, packed, ran->inputs + (size_t)changed[i] * layout->size, 1);
        tr_put_number(&writer, changed[i], 1);
        tr_put_bytes(&writer, packed, layout->packed_size);
    }
    tr_put_bytes(&writer, ran->commands.items, ran->commands.count);
    return tr_writer_commit(&writer, &buffer->bytes) ? TR_OK : tr_out_of_memory(world);
}

bool tr_relayed_tick_read(const tr_driver *driver, uint64_t tick, tr_reader record, tr_relayed_tick *parts) {
    parts->has_checksum = has_checksum(driver, tick);
    parts->checksum = parts->has_checksum ? tr_get_number(&record, 8) : 0;
    const size_t size = (size_t)tr_get_number(&record, 1) * (1 + driver->timeline.input_size);
    const uint8_t *changes = tr_get_bytes(&record, size);
    parts->changes = tr_reader_of(changes, changes ? size : 0);
    parts->commands = record;
    return !record.failed;
}

bool tr_relayed_tick_is_valid(const tr_driver *driver, const tr_relayed_tick *parts) {
    const size_t size = tr_reader_left(&parts->commands);
    bool valid = size <= TR_MAX_TICK_COMMANDS;
    for (tr_reader changes = parts->changes; valid && tr_reader_has_more(&changes);) {
        valid = tr_get_number(&changes, 1) < driver->seats && tr_get_bytes(&changes, driver->timeline.input_size);
    }
    tr_command_cursor c = tr_commands_in(parts->commands.at, size);
    while (valid && tr_commands_next(driver->world, &c)) {
    }
    return valid && !c.reader.failed;
}

void tr_put_ticks_header(tr_writer *writer, const tr_ticks_header *header) {
    tr_put_varint(writer, (header->running ? IS_RUNNING : 0U) | (header->has_offset ? HAS_OFFSET : 0U));
    tr_put_varint(writer, header->tick);
    tr_put_varint(writer, header->newest_input - header->tick);
    tr_put_varint(writer, header->late_inputs);
    if (header->has_offset) {
        tr_put_near(writer, header->offset, 0);
    }
}

tr_ticks_header tr_get_ticks_header(tr_reader *reader) {
    const uint32_t flags = tr_get_up_to(reader, IS_RUNNING | HAS_OFFSET);
    tr_ticks_header header = {.running = flags & IS_RUNNING, .has_offset = flags & HAS_OFFSET};
    header.tick = tr_get_varint(reader);
    header.newest_input = header.tick + tr_get_up_to(reader, TR_MAX_TICK_RATE);
    header.late_inputs = tr_get_varint(reader);
    header.offset = header.has_offset ? tr_get_near(reader, 0) : 0;
    reader->failed |= header.tick > 2 * TR_MAX_SERVED_TICKS;
    return header;
}

void tr_put_progress(tr_writer *writer, const tr_progress *progress) {
    tr_put_varint(writer, progress->index << INDEX_SHIFT | (progress->has_gap ? HAS_GAP : 0U) |
                              (progress->ready ? IS_READY : 0U) | (progress->finished ? IS_FINISHED : 0U) |
                              (progress->lossy ? IS_LOSSY : 0U));
    tr_put_varint(writer, progress->stamp);
    tr_put_varint(writer, progress->received);
    tr_put_varint(writer, progress->last_input);
    tr_put_varint(writer, progress->input_count);
}

tr_progress tr_get_progress(tr_reader *reader) {
    const uint32_t head = tr_get_up_to(reader, UINT8_MAX);
    tr_progress progress = {.has_gap = head & HAS_GAP,
                            .ready = head & IS_READY,
                            .finished = head & IS_FINISHED,
                            .lossy = head & IS_LOSSY,
                            .index = head % IS_LOSSY >> INDEX_SHIFT};
    progress.stamp = tr_get_varint(reader);
    progress.received = tr_get_varint(reader);
    progress.last_input = tr_get_varint(reader);
    progress.input_count = tr_get_up_to(reader, (uint32_t)TR_MIN(progress.last_input, TR_MAX_PACKET));
    return progress;
}
