/* Reading a replay's commands by the file's own field tables, which needs no world. */
#ifndef TR_STORED_COMMAND_H
#define TR_STORED_COMMAND_H

#include "sim/src/base/cursor.h"
#include "state.h"

#include <treering/command.h>

/* Reads the next command, whose payload stays packed in the reader's bytes. False if the bytes make no sense, which
 * also fails the reader. */
bool tr_stored_command_read(const tr_snapshot *schema, tr_reader *reader, tr_command *command);

#endif
