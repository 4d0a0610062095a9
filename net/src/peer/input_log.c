#include "input_log.h"

enum { HAS_COMMANDS = 1, HAS_NOTE = 2, LENGTH_SHIFT = 2, MAX_RUN = 0xFFFF, RUN_OVERHEAD = 3 + 3 + 2 };

bool tr_input_log_init(tr_input_log *log, const tr_allocator *allocator, uint32_t seats, uint32_t size,
                       uint32_t capacity) {
    *log = (tr_input_log){.bytes = tr_alloc_zero(allocator, (size_t)capacity * seats, size),
                          .seats = seats,
                          .size = size,
                          .capacity = capacity};
    log->extras = tr_alloc_zero(allocator, (size_t)capacity * seats, sizeof *log->extras);
    return log->bytes && log->extras;
}

void tr_input_log_release(tr_input_log *log, const tr_allocator *allocator) {
    for (size_t i = 0; log->extras && i < (size_t)log->capacity * log->seats; i++) {
        tr_free(allocator, log->extras[i].commands.items);
    }
    tr_free(allocator, log->extras);
    tr_free(allocator, log->bytes);
}

void tr_input_log_restart(tr_input_log *log, uint64_t tick, const uint8_t *packed) {
    memcpy(tr_input_log_at(log, 1, tick), packed, (size_t)log->seats * log->size);
    for (uint32_t i = 0; i < log->seats; i++) {
        log->known[i] = tick;
    }
}

bool tr_input_log_reserve(tr_input_log *log, const tr_allocator *allocator, tr_seat seat, uint32_t size) {
    tr_extras *extras = tr_input_log_extras(log, seat, log->known[seat - 1] + 1);
    return TR_RESERVE(allocator, extras->commands, TR_MIN(size, (uint32_t)TR_MAX_RUN_COMMANDS));
}

bool tr_input_log_append(tr_input_log *log, const tr_allocator *allocator, tr_seat seat, const tr_run *run) {
    const uint64_t tick = log->known[seat - 1] + 1;
    tr_extras *extras = tr_input_log_extras(log, seat, tick);
    if (!TR_RESERVE(allocator, extras->commands, tr_reader_left(&run->commands))) {
        return false;
    }
    extras->commands.count = 0;
    extras->note = run->note;
    (void)tr_bytes_append(&extras->commands, allocator, run->commands.at, tr_reader_left(&run->commands));
    if (run->input) {
        memcpy(tr_input_log_at(log, seat, tick), run->input, log->size);
    } else {
        memset(tr_input_log_at(log, seat, tick), 0, log->size);
    }
    log->known[seat - 1] = tick;
    return true;
}

size_t tr_runs_bound(const tr_input_log *log, tr_seat seat, uint64_t tick) {
    return RUN_OVERHEAD + log->size + tr_input_log_extras(log, seat, tick)->commands.count;
}

static bool repeats(const tr_input_log *log, tr_seat seat, uint64_t tick, const uint8_t *input) {
    const tr_extras *extras = tr_input_log_extras(log, seat, tick);
    return extras->commands.count == 0 && !extras->note.kind &&
           memcmp(tr_input_log_at(log, seat, tick), input, log->size) == 0;
}

uint64_t tr_runs_write(tr_writer *writer, const tr_input_log *log, tr_seat seat, uint64_t first, uint64_t last) {
    while (first <= last && tr_writer_room(writer) >= tr_runs_bound(log, seat, first)) {
        const uint8_t *input = tr_input_log_at(log, seat, first);
        const tr_extras *extras = tr_input_log_extras(log, seat, first);
        uint64_t length = 1;
        while (first + length <= last && repeats(log, seat, first + length, input)) {
            length++;
        }
        tr_put_varint(writer, length << LENGTH_SHIFT | (extras->note.kind ? HAS_NOTE : 0U) |
                                  (extras->commands.count ? HAS_COMMANDS : 0U));
        tr_put_bytes(writer, input, log->size);
        if (extras->note.kind) {
            tr_put_bytes(writer, (const uint8_t[]){extras->note.kind, extras->note.seat, extras->note.count}, 3);
        }
        if (extras->commands.count) {
            tr_put_blob(writer, extras->commands.items, extras->commands.count);
        }
        first += length;
    }
    return first;
}

bool tr_run_read(tr_reader *reader, uint32_t input_size, tr_run *run) {
    if (!tr_reader_has_more(reader)) {
        return false;
    }
    const uint32_t head = tr_get_up_to(reader, MAX_RUN << LENGTH_SHIFT);
    *run = (tr_run){.length = head >> LENGTH_SHIFT, .input = tr_get_bytes(reader, input_size)};
    const uint8_t *note = head & HAS_NOTE ? tr_get_bytes(reader, 3) : NULL;
    run->note = note ? (tr_note){note[0], note[1], note[2]} : (tr_note){0};
    run->commands = head & HAS_COMMANDS ? tr_get_blob(reader, TR_MAX_RUN_COMMANDS) : (tr_reader){0};
    reader->failed = reader->failed || run->length == 0 || run->note.kind > TR_NOTE_ADMIT;
    return !reader->failed;
}
