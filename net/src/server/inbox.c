/* A seat's inputs and commands, from their arrival to their tick. */
#include "state.h"

#include "sim/src/logic/commands.h"
#include "sim/src/store/guard.h"

/* The most that one tick's commands take in the queue. */
enum { TICK_ROOM = TR_MAX_CLIENT_COMMANDS * (2 * TR_MAX_VARINT + TR_MAX_COMMAND_SIZE) };

bool tr_inbox_open(tr_inbox *inbox, const tr_server *server) {
    const size_t horizon = server->horizon;
    *inbox = (tr_inbox){
        .ticks = tr_alloc_zero(&server->port.allocator, horizon,
                               sizeof *inbox->ticks + sizeof *inbox->lags + server->world->registry.input.packed_size)};
    if (inbox->ticks) {
        inbox->lags = (uint32_t *)(inbox->ticks + horizon);
        inbox->inputs = (uint8_t *)(inbox->lags + horizon);
    }
    return inbox->ticks != NULL;
}

void tr_inbox_release(tr_inbox *inbox, const tr_allocator *allocator) {
    tr_free(allocator, inbox->ticks);
    tr_free(allocator, inbox->commands.items);
    *inbox = (tr_inbox){0};
}

/* The first word for a tick stands. */
static void keep(const tr_server *server, tr_inbox *inbox, uint64_t tick, const tr_seat_input *input) {
    const uint32_t size = server->world->registry.input.packed_size;
    const size_t at = (size_t)(tick % server->horizon);
    if (tick > tr_server_now(server) && tick - tr_server_now(server) <= server->horizon && inbox->ticks[at] != tick) {
        inbox->ticks[at] = tick;
        inbox->lags[at] = input->lag;
        tr_copy(inbox->inputs + at * size, input->packed, size);
        inbox->newest = TR_MAX(inbox->newest, tick);
    }
}

/* With no inbox, it only checks them. */
static bool read_inputs(const tr_server *server, tr_inbox *inbox, const tr_report *report, tr_reader reader) {
    tr_seat_input input = {0};
    for (uint32_t i = report->input_count; i-- > 0 && !reader.failed;) {
        tr_get_input(&reader, &input, server->world->registry.input.packed_size);
        if (inbox) {
            keep(server, inbox, report->last_input - i, &input);
        }
    }
    return !reader.failed && tr_reader_left(&reader) == 0;
}

static void time_arrival(const tr_server *server, tr_caller *caller, uint64_t stamp) {
    const uint64_t offset = tr_server_now(server) * TR_CLOCK_PARTS + (uint64_t)(server->owed * TR_CLOCK_PARTS) - stamp;
    if (server->running && tr_server_now(server) != server->last_tick &&
        (!caller->has_offset || (caller->offset - offset) >> 63)) {
        caller->offset = offset;
        caller->has_offset = true;
    }
}

tr_status tr_inbox_take_report(tr_server *server, tr_caller *caller, tr_reader *reader) {
    tr_chair *chair = tr_chair_of(server, caller->seat);
    const uint8_t *reading = tr_get_bytes(reader, TR_READING_SIZE);
    tr_report report;
    tr_get_report(reader, &report);
    if (!read_inputs(server, NULL, &report, *reader) || report.acks.newest > chair->feed.sequence ||
        report.complete > tr_server_now(server)) {
        return TR_ERR_DAMAGED;
    }
    read_inputs(server, &chair->inbox, &report, *reader);
    if (tr_meter_read(&server->port, &caller->channel, reading)) {
        time_arrival(server, caller, report.stamp);
    }
    tr_ledger_acknowledge(&chair->feed, &report.acks);
    tr_feed_forget_effects(&chair->feed, server->world->registry.origin.first_tick + report.complete);
    chair->feed.oversize_in_core &= report.complete < chair->feed.oversize_tick;
    caller->finished |= report.finished;
    return TR_OK;
}

tr_status tr_inbox_take_commands(tr_server *server, tr_seat seat, tr_reader *reader) {
    tr_bytes *queue = &tr_chair_of(server, seat)->inbox.commands;
    const uint64_t asked = tr_get_varint(reader);
    const uint64_t tick = TR_MIN(asked, tr_server_now(server) + server->horizon);
    tr_writer writer = tr_writer_onto(queue, &server->port.allocator, TICK_ROOM);
    tr_command_cursor c = tr_commands_in(reader->at, tr_reader_left(reader));
    for (uint32_t count = 0; tr_commands_next(server->world, &c); count++) {
        if (count == TR_MAX_CLIENT_COMMANDS || c.command.seat != seat ||
            tr_category_of(server->world, c.command.type) != TR_COMMAND) {
            return TR_ERR_DAMAGED;
        }
        tr_put_varint(&writer, tick);
        tr_put_blob(&writer, c.start, (size_t)(c.reader.at - c.start));
    }
    if (reader->failed || c.reader.failed) {
        return TR_ERR_DAMAGED;
    }
    /* A client that keeps to the rules is up to a horizon ahead, as when the server has stalled. */
    if (queue->count > TR_MAX_QUEUED_COMMANDS + server->horizon * TICK_ROOM) {
        return TR_ERR_LIMIT;
    }
    return tr_writer_commit(&writer, queue) ? TR_OK : TR_ERR_NO_MEMORY;
}

/* Takes the next of the commands that a tick handles. It is empty if there is none. */
static tr_reader next_command(tr_reader *queue, uint64_t tick, uint32_t taken) {
    tr_reader ahead = *queue;
    if (taken == TR_MAX_CLIENT_COMMANDS || !tr_reader_has_more(queue) || tr_get_varint(&ahead) > tick) {
        return (tr_reader){0};
    }
    *queue = ahead;
    return tr_get_blob(queue, TR_MAX_COMMAND_SIZE);
}

/* False if it has not come, and `input` is then left alone. */
static bool input_for(const tr_server *server, const tr_inbox *inbox, uint64_t tick, tr_seat_input *input) {
    const uint32_t size = server->world->registry.input.packed_size;
    const size_t at = (size_t)(tick % server->horizon);
    if (inbox->ticks[at] == tick) {
        input->lag = inbox->lags[at];
        tr_copy(input->packed, inbox->inputs + at * size, size);
    }
    return inbox->ticks[at] == tick;
}

tr_status tr_inbox_offer(tr_server *server, tr_seat seat, uint8_t *input) {
    tr_world *world = server->world;
    const tr_inbox *inbox = &tr_chair_of(server, seat)->inbox;
    tr_seat_input next = inbox->last;
    const bool known = input_for(server, inbox, tr_server_now(server) + 1, &next);
    tr_layout_unpack(&world->registry.input, input, next.packed, 1);
    if (!known && inbox->playing && !inbox->unguessed && server->predict) {
        server->predict(seat, inbox->last_age + 1, input, server->user);
    }
    tr_reader queue = tr_reader_of(inbox->commands.items, inbox->commands.count);
    tr_reader command;
    for (uint32_t taken = 0; (command = next_command(&queue, tr_server_now(server) + 1, taken)).at; taken++) {
        if (!tr_bytes_append(&world->logic->submitted, &world->allocator, command.at, tr_reader_left(&command))) {
            return tr_out_of_memory(world);
        }
    }
    return tr_submit_lag(world, seat, next.lag);
}

bool tr_inbox_stop_guessing(tr_server *server, tr_seat seat) {
    tr_inbox *inbox = &tr_chair_of(server, seat)->inbox;
    if (input_for(server, inbox, tr_server_now(server) + 1, &(tr_seat_input){0})) {
        return false;
    }
    inbox->last = (tr_seat_input){0};
    inbox->unguessed = true;
    return true;
}

void tr_inbox_consume(tr_server *server, tr_seat seat) {
    tr_inbox *inbox = &tr_chair_of(server, seat)->inbox;
    const bool known = input_for(server, inbox, tr_server_now(server), &inbox->last);
    inbox->last_age = known ? 0 : inbox->last_age + 1;
    inbox->playing |= known;
    inbox->unguessed &= !known;
    inbox->late += !known && inbox->playing;
    server->port.stats.late_inputs += !known && inbox->playing;
    tr_reader queue = tr_reader_of(inbox->commands.items, inbox->commands.count);
    uint32_t taken = 0;
    while (next_command(&queue, tr_server_now(server), taken).at) {
        taken++;
    }
    tr_bytes_drop_front(&inbox->commands, inbox->commands.count - tr_reader_left(&queue));
}
