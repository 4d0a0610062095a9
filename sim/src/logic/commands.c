#include "commands.h"

#include "sim/src/store/guard.h"

/* The stored kind of a TR_SEAT_LAG that has a sampling. */
enum { SAMPLED_LAG = 4 };

tr_command_cursor tr_commands_in(const uint8_t *bytes, size_t size) {
    tr_command_cursor cursor;
    cursor.reader = tr_reader_of(bytes, size);
    return cursor;
}

/* Why the world cannot take a command, or NULL. */
static const char *find_problem(const tr_world *world, const tr_command *command) {
    const tr_type_info *info =
        command->type.number <= TR_MAX_TYPES ? world->registry.types[command->type.number] : NULL;
    if (command->seat > world->registry.seats) {
        return "there is no such seat";
    }
    if (command->kind == TR_SEAT_LAG) {
        const bool valid =
            command->seat && !command->type.number && command->lag >= 0 && command->lag >> TR_LAG_SHIFT <= TR_MAX_LAG;
        return valid ? NULL : "a lag has a seat and no type, and is within the limit";
    }
    if (command->kind != TR_DELIVER) {
        const bool valid =
            (command->kind == TR_JOIN || command->kind == TR_LEAVE) && command->seat && !command->type.number;
        return valid ? NULL : "a join or leave has a seat and no type";
    }
    if (!info || (info->category != TR_COMMAND && info->category != TR_MESSAGE)) {
        return "that is not a command or message type";
    }
    if (!info->handled) {
        return "no system handles that type";
    }
    const bool here = command->to.bits && tr_id_location(command->to) == world->store.location;
    return info->category == TR_COMMAND || here ? NULL : "its address is not in this scene";
}

tr_reader tr_get_seat_command(tr_reader *reader, tr_command *command) {
    const uint64_t kind = tr_get_number(reader, 1);
    reader->failed |= kind < TR_JOIN || kind > SAMPLED_LAG;
    command->kind = reader->failed ? TR_DELIVER : (tr_command_kind)TR_MIN(kind, TR_SEAT_LAG);
    command->lag = command->kind == TR_SEAT_LAG ? (tr_fix)tr_get_up_to(reader, TR_MAX_LAG) << TR_LAG_SHIFT : 0;
    const tr_reader sampling = kind == SAMPLED_LAG ? tr_get_blob(reader, TR_MAX_SAMPLING_SIZE) : (tr_reader){0};
    reader->failed |= kind == SAMPLED_LAG && tr_reader_left(&sampling) == 0;
    return sampling;
}

bool tr_commands_next(const tr_world *world, tr_command_cursor *cursor) {
    tr_reader *reader = &cursor->reader;
    tr_command *command = &cursor->command;
    if (!tr_reader_has_more(reader)) {
        return false;
    }
    cursor->start = reader->at;
    const uint64_t type = tr_get_varint(reader);
    const uint64_t seat = tr_get_varint(reader);
    *command = (tr_command){.type = {(uint16_t)type}, .seat = (tr_seat)seat, .payload = cursor->payload};
    const tr_type_info *info = type <= TR_MAX_TYPES && seat <= TR_MAX_SEATS ? world->registry.types[type] : NULL;
    cursor->sampling = type == 0 ? tr_get_seat_command(reader, command) : (tr_reader){0};
    if (info && info->category == TR_MESSAGE) {
        command->to.bits = tr_get_number(reader, 8);
    }
    reader->failed = reader->failed || !info || find_problem(world, command);
    const uint8_t *packed = reader->failed ? NULL : tr_get_bytes(reader, info->payload.packed_size);
    if (packed) {
        tr_layout_unpack(&info->payload, cursor->payload, packed, 1);
    }
    return packed != NULL;
}

static uint32_t topic_of(const tr_command *command) {
    return command->kind == TR_SEAT_LAG ? TR_LAG_TOPIC : command->type.number;
}

bool tr_commands_next_of(const tr_world *world, tr_command_cursor *cursor, uint32_t topic) {
    while (tr_commands_next(world, cursor)) {
        if (topic_of(&cursor->command) == topic) {
            return true;
        }
    }
    return false;
}

bool tr_commands_are_valid(const tr_world *world, const tr_bytes *commands) {
    tr_command_cursor cursor = tr_commands_of(commands);
    tr_sampling sampling;
    while (tr_commands_next(world, &cursor)) {
        cursor.reader.failed = tr_reader_left(&cursor.sampling) > 0 && !tr_get_sampling(cursor.sampling, &sampling);
    }
    return !cursor.reader.failed;
}

static bool changes_seat(const tr_command *command) {
    return command->kind == TR_JOIN || command->kind == TR_LEAVE;
}

static tr_status check(tr_world *world, const tr_bytes *commands, const tr_command *command, uint32_t room) {
    const char *problem = find_problem(world, command);
    if (TR_REQUIRE_RESERVED(command, &world->run.error)) {
        return tr_raise(world);
    }
    /* Joins and leaves run in separate stages, which could not keep two of one seat in order. */
    for (tr_command_cursor c = tr_commands_of(commands); changes_seat(command) && tr_commands_next_of(world, &c, 0);) {
        problem = c.command.seat == command->seat ? "that seat already joins or leaves in this tick" : problem;
    }
    if (problem) {
        const char *name = command->type.number ? tr_type_name(world, command->type) : NULL;
        return tr_refuse(world, TR_ERR_INVALID, "cannot take %s from seat %d: %s", name ? name : "a command",
                         command->seat, problem);
    }
    if (commands->count > TR_MAX_TICK_COMMANDS - room) {
        return tr_refuse(world, TR_ERR_LIMIT, "the commands of one tick are at the limit of %d bytes",
                         TR_MAX_TICK_COMMANDS);
    }
    return TR_OK;
}

/* `sampling` is NULL, except for a lag that has one. */
static tr_status append(tr_world *world, tr_bytes *commands, const tr_command *command, const tr_sampling *sampling) {
    const uint32_t room = sampling ? TR_MAX_LAG_SIZE : TR_MAX_COMMAND_SIZE;
    if (check(world, commands, command, room)) {
        return world->run.error.status;
    }
    if (!TR_RESERVE(&world->allocator, *commands, commands->count + room)) {
        return tr_out_of_memory(world);
    }
    const tr_type_info *info = world->registry.types[command->type.number];
    tr_writer writer = {commands->items + commands->count, commands->items + commands->capacity, false};
    tr_put_varint(&writer, command->type.number);
    tr_put_varint(&writer, command->seat);
    if (command->kind != TR_DELIVER) {
        tr_put_number(&writer, sampling ? SAMPLED_LAG : (uint64_t)command->kind, 1);
    } else if (info->category == TR_MESSAGE) {
        tr_put_number(&writer, command->to.bits, 8);
    }
    if (command->kind == TR_SEAT_LAG) {
        tr_put_varint(&writer, (uint64_t)command->lag >> TR_LAG_SHIFT);
    }
    if (sampling) {
        tr_put_sampling(&writer, sampling);
    }
    memset(writer.at, 0, info->payload.packed_size);
    if (command->payload) {
        tr_layout_pack(&info->payload, writer.at, command->payload, 1);
    }
    commands->count = (uint32_t)(writer.at - commands->items) + info->payload.packed_size;
    return TR_OK;
}

tr_status tr_commands_append(tr_world *world, tr_bytes *commands, const tr_command *command) {
    return append(world, commands, command, NULL);
}

tr_status tr_submit_lag(tr_world *world, tr_seat seat, tr_fix ticks, const tr_sampling *sampling) {
    const tr_command lag = {.kind = TR_SEAT_LAG, .seat = seat, .lag = ticks};
    return append(world, &world->logic->submitted, &lag, sampling->count > 0 ? sampling : NULL);
}

tr_status tr_submit(tr_world *world, const tr_command *command) {
    return tr_require_clock(world, "tr_submit") ? world->run.error.status
                                                : tr_commands_append(world, &world->logic->submitted, command);
}

static bool agree_on(const tr_world *world, const tr_bytes *a, const tr_bytes *b, uint32_t topic) {
    tr_command_cursor x = tr_commands_of(a);
    tr_command_cursor y = tr_commands_of(b);
    while (tr_commands_next_of(world, &x, topic)) {
        const ptrdiff_t size = x.reader.at - x.start;
        if (!tr_commands_next_of(world, &y, topic) || y.reader.at - y.start != size ||
            memcmp(x.start, y.start, (size_t)size) != 0) {
            return false;
        }
    }
    return !tr_commands_next_of(world, &y, topic);
}

tr_status tr_commands_replace(tr_world *world, tr_tick tick, const tr_bytes *commands) {
    tr_bytes *held = &tr_tick_record_at(world, tick)->commands;
    if (held->count == 0 && commands->count == 0) {
        return TR_OK;
    }
    if (!TR_RESERVE(&world->allocator, *held, commands->count)) {
        return tr_out_of_memory(world);
    }
    tr_typeset topics = {0};
    for (int side = 0; side < 2; side++) {
        for (tr_command_cursor c = tr_commands_of(side ? held : commands); tr_commands_next(world, &c);) {
            tr_typeset_add(&topics, topic_of(&c.command));
        }
    }
    TR_EACH_TYPE(topic, &topics) {
        if (!agree_on(world, held, commands, topic)) {
            tr_typeset_add(&world->logic->wrong_commands, topic);
        }
    }
    held->count = 0;
    (void)tr_bytes_append(held, &world->allocator, commands->items, commands->count);
    return TR_OK;
}

tr_fix tr_lag_in(const tr_world *world, const tr_bytes *commands, tr_seat seat) {
    if (commands->count == 0) {
        return 0;
    }
    for (tr_command_cursor c = tr_commands_of(commands); tr_commands_next_of(world, &c, TR_LAG_TOPIC);) {
        if (c.command.seat == seat) {
            return c.command.lag;
        }
    }
    return 0;
}
