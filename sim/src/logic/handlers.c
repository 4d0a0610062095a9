/* The systems that handle commands, joins and leaves. */
#include "commands.h"
#include "dispatch.h"

void tr_dispatch_commands(tr_world *world, const tr_system_info *system) {
    tr_note_handled(world, false);
    for (tr_command_cursor c = tr_commands_of(&world->history.current->commands);
         tr_commands_next_of(world, &c, system->type);) {
        tr_note_handled(world, true);
        system->call.command(world, c.command.seat, c.command.payload, system->user);
    }
}

void tr_dispatch_seats(tr_world *world, const tr_system_info *system) {
    const tr_command_kind kind = system->stage == TR_STAGE_JOIN ? TR_JOIN : TR_LEAVE;
    tr_note_handled(world, false);
    for (tr_command_cursor c = tr_commands_of(&world->history.current->commands); tr_commands_next_of(world, &c, 0);) {
        if (c.command.kind == kind) {
            tr_note_handled(world, true);
            system->call.seat(world, c.command.seat, system->user);
        }
    }
}
