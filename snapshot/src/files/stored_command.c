#include "stored_command.h"

#include "sim/src/logic/commands.h"

bool tr_stored_command_read(const tr_snapshot *schema, tr_reader *reader, tr_command *command) {
    *command = (tr_command){.type = {(uint16_t)tr_get_up_to(reader, TR_MAX_TYPES)}};
    command->seat = (tr_seat)tr_get_up_to(reader, TR_MAX_SEATS);
    const tr_table *table = schema->tables[command->type.number];
    if (!command->type.number) {
        tr_get_seat_command(reader, command);
    } else if (table && (table->category == TR_COMMAND || table->category == TR_MESSAGE)) {
        command->to.bits = table->category == TR_MESSAGE ? tr_get_number(reader, 8) : 0;
        command->payload = tr_get_bytes(reader, tr_payload_size(table));
    } else {
        reader->failed = true;
    }
    return !reader->failed;
}
