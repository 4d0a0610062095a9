#include "inbox.h"

#include "sim/src/logic/commands.h"

/* The most that one tick's commands take in the queue. */
enum { TICK_ROOM = TR_MAX_CLIENT_COMMANDS * (2 * TR_MAX_VARINT + TR_MAX_COMMAND_SIZE) };

void tr_inbox_reset(tr_inbox *inbox) {
    tr_driver *driver = inbox->driver;
    tr_free(&driver->session->allocator, inbox->commands.items);
    *inbox = (tr_inbox){.driver = driver, .seat = inbox->seat};
    tr_timeline_restart(&driver->timeline, inbox->seat, tr_driver_now(driver), NULL);
    driver->timeline.tracks[inbox->seat].use_predict = false;
}

/* Without `keep`, the inputs are only checked. The first input to arrive for a tick is never replaced. */
static bool read_inputs(tr_inbox *inbox, uint64_t last, uint32_t count, tr_reader reader, bool keep) {
    tr_timeline *timeline = &inbox->driver->timeline;
    const uint64_t now = tr_driver_now(inbox->driver);
    uint8_t input[TR_MAX_INPUT_SIZE] = {0};
    uint32_t lag = 0;
    for (uint32_t i = count; i-- > 0 && !reader.failed;) {
        const uint64_t tick = last - i;
        tr_get_input(&reader, input, &lag, timeline->input_size);
        /* A relay's player sees the present, so a lag could only be a cheat. */
        reader.failed |= lag > 0 && inbox->driver->config.mode == TR_RELAY_MODE;
        if (keep && tick > now && tick - now <= tr_input_horizon(inbox->driver) &&
            !tr_timeline_at(timeline, inbox->seat, tick)->has_input) {
            tr_timeline_put(timeline, inbox->seat, tick, input, lag);
            inbox->newest = TR_MAX(inbox->newest, tick);
        }
    }
    return !reader.failed && tr_reader_left(&reader) == 0;
}

tr_status tr_inbox_receive_inputs(tr_inbox *inbox, uint64_t last, uint32_t count, tr_reader inputs) {
    return read_inputs(inbox, last, count, inputs, false) && read_inputs(inbox, last, count, inputs, true)
               ? TR_OK
               : TR_ERR_DAMAGED;
}

tr_status tr_inbox_receive_commands(tr_inbox *inbox, tr_reader *reader) {
    const tr_driver *driver = inbox->driver;
    tr_bytes *queue = &inbox->commands;
    const uint64_t asked = tr_get_varint(reader);
    const uint64_t tick = TR_MIN(asked, tr_driver_now(driver) + tr_input_horizon(driver));
    tr_writer writer = tr_writer_onto(queue, &driver->session->allocator, TICK_ROOM);
    tr_command_cursor c = tr_commands_in(reader->at, tr_reader_left(reader));
    for (uint32_t count = 0; tr_commands_next(driver->world, &c); count++) {
        if (count == TR_MAX_CLIENT_COMMANDS || c.command.seat != inbox->seat ||
            tr_category_of(driver->world, c.command.type) != TR_COMMAND) {
            return TR_ERR_DAMAGED;
        }
        tr_put_varint(&writer, tick);
        tr_put_blob(&writer, c.start, (size_t)(c.reader.at - c.start));
    }
    if (reader->failed || c.reader.failed) {
        return TR_ERR_DAMAGED;
    }
    /* A client that keeps to the rules is up to a horizon ahead, as when the server has stalled. */
    if (queue->count > TR_MAX_QUEUED_COMMANDS + tr_input_horizon(driver) * TICK_ROOM) {
        return TR_ERR_LIMIT;
    }
    return tr_writer_commit(&writer, queue) ? TR_OK : TR_ERR_NO_MEMORY;
}

/* Takes the next of the commands that a tick handles. It is empty if there is none. */
static tr_reader next_command(const tr_driver *driver, tr_reader *queue, tr_command_budget *budget, uint64_t tick,
                              uint32_t taken) {
    tr_reader ahead = *queue;
    if (taken == TR_MAX_CLIENT_COMMANDS || !tr_reader_has_more(queue) || tr_get_varint(&ahead) > tick) {
        return (tr_reader){0};
    }
    const tr_reader command = tr_get_blob(&ahead, TR_MAX_COMMAND_SIZE);
    if (!tr_command_budget_take(budget, driver, tick, tr_reader_left(&command))) {
        return (tr_reader){0};
    }
    *queue = ahead;
    return command;
}

bool tr_inbox_supply(const tr_inbox *inbox, tr_command_budget *budget, tr_seat_tick *next) {
    tr_reader queue = tr_reader_of(inbox->commands.items, inbox->commands.count);
    tr_reader command;
    for (uint32_t taken = 0; (command = next_command(inbox->driver, &queue, budget, next->tick, taken)).at; taken++) {
        if (!tr_bytes_append(&next->commands, &inbox->driver->session->allocator, command.at,
                             tr_reader_left(&command))) {
            return false;
        }
    }
    return true;
}

bool tr_inbox_stop_guessing(tr_inbox *inbox) {
    tr_timeline *timeline = &inbox->driver->timeline;
    if (tr_timeline_at(timeline, inbox->seat, tr_driver_now(inbox->driver) + 1)->has_input) {
        return false;
    }
    tr_seat_tick *latest = tr_timeline_latest(timeline, inbox->seat);
    memset(latest->input, 0, timeline->input_size);
    latest->lag = 0;
    timeline->tracks[inbox->seat].use_predict = false;
    return true;
}

void tr_inbox_consume(tr_inbox *inbox, tr_command_budget *budget) {
    tr_driver *driver = inbox->driver;
    const uint64_t now = tr_driver_now(driver);
    const bool in_time = tr_timeline_at(&driver->timeline, inbox->seat, now)->has_input;
    driver->timeline.tracks[inbox->seat].use_predict |= in_time;
    inbox->has_played |= in_time;
    inbox->late += !in_time && inbox->has_played;
    driver->session->stats.late_inputs += !in_time && inbox->has_played;
    tr_reader queue = tr_reader_of(inbox->commands.items, inbox->commands.count);
    uint32_t taken = 0;
    while (next_command(driver, &queue, budget, now, taken).at) {
        taken++;
    }
    tr_bytes_drop_front(&inbox->commands, inbox->commands.count - tr_reader_left(&queue));
}
