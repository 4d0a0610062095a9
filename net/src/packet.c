#include "packet.h"

#include "sim/src/hash.h"

/* A transport need not detect damage, and one wrong input would be a desync. */
enum { SEAL_SIZE = 4, MAX_RUN = 0xFFFF };

static tr_writer begin(uint8_t *bytes, tr_packet_kind kind) {
    bytes[0] = (uint8_t)kind;
    return (tr_writer){bytes + 1, bytes + TR_MAX_PACKET - SEAL_SIZE, false};
}

static size_t seal(const uint8_t *bytes, const tr_writer *writer) {
    const size_t size = (size_t)(writer->at - bytes);
    tr_store_le(writer->at, XXH3_64bits(bytes, size), SEAL_SIZE);
    return size + SEAL_SIZE;
}

uint8_t tr_packet_open(const uint8_t *bytes, size_t size, tr_reader *reader) {
    if (size <= SEAL_SIZE || size > TR_MAX_PACKET ||
        tr_load_le(bytes + size - SEAL_SIZE, SEAL_SIZE) != (uint32_t)XXH3_64bits(bytes, size - SEAL_SIZE)) {
        return 0;
    }
    *reader = (tr_reader){bytes + 1, bytes + size - SEAL_SIZE, false};
    return bytes[0];
}

size_t tr_hello_write(const tr_hello *hello, uint8_t *bytes) {
    tr_writer writer = begin(bytes, TR_PACKET_HELLO);
    tr_put_number(&writer, hello->seat, 2);
    for (size_t i = 0; i < TR_AGREE_COUNT; i++) {
        tr_put_number(&writer, hello->terms[i], 8);
    }
    return seal(bytes, &writer);
}

bool tr_hello_read(tr_reader *reader, tr_hello *hello) {
    hello->seat = (tr_seat)tr_get_number(reader, 2);
    hello->terms[TR_AGREE_PROTOCOL] = tr_get_number(reader, 8);
    /* Another protocol's hello may be of any length, and must still get as far as being refused by name. */
    const bool readable = !reader->failed;
    for (size_t i = TR_AGREE_PROTOCOL + 1; i < TR_AGREE_COUNT; i++) {
        hello->terms[i] = tr_get_number(reader, 8);
    }
    return readable;
}

size_t tr_inputs_write(tr_inputs_packet *packet, const tr_input_log *log, tr_seat seat, uint8_t *bytes) {
    tr_writer writer = begin(bytes, packet->check.tick ? TR_PACKET_INPUTS_AND_CHECK : TR_PACKET_INPUTS);
    tr_put_varint(&writer, packet->first);
    tr_put_near(&writer, packet->acknowledged, packet->first);
    if (packet->check.tick) {
        tr_put_near(&writer, packet->check.tick, packet->first);
        tr_put_number(&writer, packet->check.checksum, 8);
    }
    const uint64_t last = log->known[seat - 1];
    while (packet->first <= last) {
        const uint8_t *input = tr_input_log_at(log, seat, packet->first);
        const tr_bytes *commands = tr_input_log_commands(log, seat, packet->first);
        if (tr_writer_room(&writer) < TR_MAX_VARINT + log->size + commands->count) {
            break;
        }
        uint64_t length = 1;
        while (packet->first + length <= last && tr_input_log_commands(log, seat, packet->first + length)->count == 0 &&
               memcmp(tr_input_log_at(log, seat, packet->first + length), input, log->size) == 0) {
            length++;
        }
        tr_put_varint(&writer, length << 1 | (commands->count > 0));
        tr_put_bytes(&writer, input, log->size);
        if (commands->count > 0) {
            tr_put_varint(&writer, commands->count);
            tr_put_bytes(&writer, commands->items, commands->count);
        }
        packet->first += length;
    }
    return seal(bytes, &writer);
}

bool tr_run_read(tr_reader *reader, uint32_t input_size, tr_run *run) {
    if (!tr_reader_has_more(reader)) {
        return false;
    }
    const uint64_t head = tr_get_varint(reader);
    run->length = head >> 1;
    run->input = tr_get_bytes(reader, input_size);
    const uint64_t size = head & 1 ? tr_get_varint(reader) : 0;
    reader->failed = reader->failed || run->length == 0 || run->length > MAX_RUN || size > TR_MAX_RUN_COMMANDS;
    run->commands_size = (uint32_t)size;
    run->commands = tr_get_bytes(reader, run->commands_size);
    return !reader->failed;
}

bool tr_inputs_read(tr_reader *reader, uint8_t kind, uint32_t input_size, tr_inputs_packet *packet) {
    *packet = (tr_inputs_packet){.first = tr_get_varint(reader)};
    packet->acknowledged = tr_get_near(reader, packet->first);
    if (kind == TR_PACKET_INPUTS_AND_CHECK) {
        packet->check.tick = tr_get_near(reader, packet->first);
        packet->check.checksum = tr_get_number(reader, 8);
    }
    packet->runs = *reader;
    for (tr_run run; tr_run_read(reader, input_size, &run);) {
    }
    return !reader->failed && packet->first > 0 && packet->first < UINT64_MAX / 2;
}
