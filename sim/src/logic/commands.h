/* The commands of one tick as bytes, the same in the history, on the wire and in files. Each is its type and its
 * seat as varints, and then: for type 0, its kind in one byte, and for a lag its 256ths of a tick as a varint and
 * any sampling; for a message, its address in eight; and the packed payload. */
#ifndef TR_COMMANDS_H
#define TR_COMMANDS_H

#include "logic.h"
#include "sampling.h"

enum {
    TR_MAX_COMMAND_SIZE = 2 + 2 + 8 + TR_MAX_PAYLOAD,
    TR_MAX_LAG_SIZE = TR_MAX_COMMAND_SIZE + TR_MAX_SAMPLING_SIZE,
    TR_LAG_SHIFT = 24,
    TR_MAX_LAG = TR_MAX_RECALL << (32 - TR_LAG_SHIFT)
};

/* Checks a command, and appends it to a tick's commands. */
tr_status tr_commands_append(tr_world *world, tr_bytes *commands, const tr_command *command);

/* Submits a seat's lag, with a sampling if that has any state. */
tr_status tr_submit_lag(tr_world *world, tr_seat seat, tr_fix ticks, const tr_sampling *sampling);

/* Reads what follows the seat in a command of type 0. Returns the bytes of a lag's sampling, if it has one. */
tr_reader tr_get_seat_command(tr_reader *reader, tr_command *command);

/* Whether the world can take every command in these untrusted bytes. */
bool tr_commands_are_valid(const tr_world *world, const tr_bytes *commands);

/* Replaces the commands of a tick in the window, and notes which topics have changed, for the next rollback. */
tr_status tr_commands_replace(tr_world *world, tr_tick tick, const tr_bytes *commands);

typedef struct tr_command_cursor {
    tr_reader reader;
    const uint8_t *start; /* of the command's bytes */
    tr_command command;
    tr_reader sampling; /* empty, except for a lag that has one */
    _Alignas(TR_MAX_PAYLOAD_ALIGN) uint8_t payload[TR_MAX_PAYLOAD];
} tr_command_cursor;

tr_command_cursor tr_commands_in(const uint8_t *bytes, size_t size);

static inline tr_command_cursor tr_commands_of(const tr_bytes *commands) {
    return tr_commands_in(commands->items, commands->count);
}

/* False at the end, and at a command that this world cannot take, which fails the reader. */
bool tr_commands_next(const tr_world *world, tr_command_cursor *cursor);
/* The same for those of one *topic*: a type's number, or 0 for joins and leaves, or this for lags. */
enum { TR_LAG_TOPIC = TR_MAX_TYPES + 1 };
bool tr_commands_next_of(const tr_world *world, tr_command_cursor *cursor, uint32_t topic);
/* A seat's lag among the commands of one tick. */
tr_fix tr_lag_in(const tr_world *world, const tr_bytes *commands, tr_seat seat);

#endif
