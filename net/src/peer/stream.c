#include "stream.h"

#include "sim/src/logic/commands.h"

enum { HAS_COMMANDS = 1, HAS_EVENT = 2, LENGTH_SHIFT = 2, MAX_RUN = 0xFFFF, RUN_OVERHEAD = 3 + 3 + 2 };

/* Only a run's first tick can have commands or an event. */
typedef struct run {
    uint64_t length;
    const uint8_t *input;
    tr_reader commands;
    tr_seat_event event;
} run;

void tr_stream_fill(tr_driver *driver, tr_seat seat, uint64_t until, tr_seat_event_kind event) {
    for (uint64_t tick = tr_driver_known(driver, seat); tick < TR_MIN(until, driver->last_tick);) {
        tick++;
        tr_timeline_put(&driver->timeline, seat, tick, NULL, 0)->event.kind =
            (uint8_t)(tick == until ? event : TR_SEAT_NO_EVENT);
        tr_driver_commit(driver, seat);
    }
}

size_t tr_stream_bound(const tr_driver *driver, tr_seat seat, uint64_t tick) {
    return RUN_OVERHEAD + driver->timeline.input_size + tr_timeline_at(&driver->timeline, seat, tick)->commands.count;
}

static bool repeats(const tr_timeline *timeline, const tr_seat_tick *next, const uint8_t *input) {
    return next->commands.count == 0 && !next->event.kind && memcmp(next->input, input, timeline->input_size) == 0;
}

uint64_t tr_stream_encode(const tr_driver *driver, tr_seat seat, uint64_t first, uint64_t last, tr_writer *writer) {
    const tr_timeline *timeline = &driver->timeline;
    while (first <= last && tr_writer_room(writer) >= tr_stream_bound(driver, seat, first)) {
        const tr_seat_tick *head = tr_timeline_at(timeline, seat, first);
        const tr_seat_event event = head->event;
        uint64_t length = 1;
        while (first + length <= last &&
               repeats(timeline, tr_timeline_at(timeline, seat, first + length), head->input)) {
            length++;
        }
        tr_put_varint(writer, length << LENGTH_SHIFT | (event.kind ? HAS_EVENT : 0U) |
                                  (head->commands.count ? HAS_COMMANDS : 0U));
        tr_put_bytes(writer, head->input, timeline->input_size);
        if (event.kind) {
            tr_put_bytes(writer, (const uint8_t[]){event.kind, event.first_seat, event.seat_count}, 3);
        }
        if (head->commands.count) {
            tr_put_blob(writer, head->commands.items, head->commands.count);
        }
        first += length;
    }
    return first;
}

/* False at the end, or if the reader fails. */
static bool next_run(const tr_driver *driver, tr_reader *reader, run *r) {
    if (!tr_reader_has_more(reader)) {
        return false;
    }
    const uint32_t head = tr_get_up_to(reader, MAX_RUN << LENGTH_SHIFT);
    *r = (run){.length = head >> LENGTH_SHIFT, .input = tr_get_bytes(reader, driver->timeline.input_size)};
    const uint8_t *event = head & HAS_EVENT ? tr_get_bytes(reader, 3) : NULL;
    r->event = event ? (tr_seat_event){event[0], event[1], event[2]} : (tr_seat_event){0};
    r->commands = head & HAS_COMMANDS ? tr_get_blob(reader, TR_MAX_RUN_COMMANDS) : (tr_reader){0};
    reader->failed = reader->failed || r->length == 0 || r->event.kind > TR_SEAT_ADMITS;
    return !reader->failed;
}

bool tr_stream_is_valid(const tr_driver *driver, tr_seat seat, tr_reader runs, uint64_t ticks, bool for_guest) {
    bool valid = true;
    for (run r; valid && next_run(driver, &runs, &r);) {
        tr_command_cursor c = tr_commands_in(r.commands.at, tr_reader_left(&r.commands));
        valid = r.length <= ticks && (for_guest || !r.event.kind || r.event.kind == TR_SEAT_ADMITS);
        ticks -= r.length;
        while (valid && tr_commands_next(driver->world, &c)) {
            valid = c.command.seat == seat && c.command.kind == TR_DELIVER;
        }
        valid = valid && !c.reader.failed;
    }
    return valid && !runs.failed;
}

/* What lies after a gap, or past the horizon, will be sent again. */
tr_status tr_stream_decode(tr_driver *driver, tr_seat seat, uint64_t first, tr_reader runs) {
    tr_timeline *timeline = &driver->timeline;
    const uint64_t horizon = tr_stream_horizon(driver);
    uint64_t tick = tr_driver_known(driver, seat) + 1;
    for (run r; first <= tick && next_run(driver, &runs, &r); first += r.length) {
        for (; tick < first + r.length && tick <= horizon; tick++) {
            tr_seat_tick *next = tr_timeline_edit(timeline, seat, tick);
            if (tick == first &&
                !tr_bytes_append(&next->commands, timeline->allocator, r.commands.at, tr_reader_left(&r.commands))) {
                return TR_ERR_NO_MEMORY;
            }
            next->event = tick == first ? r.event : (tr_seat_event){0};
            tr_timeline_put(timeline, seat, tick, r.input, 0);
            tr_driver_commit(driver, seat);
        }
    }
    return TR_OK;
}
