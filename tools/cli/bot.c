#include "cli.h"

cli_bot_command cli_ask_bot(const tr_game *game, tr_world *world, tr_seat seat, uint64_t seed, void *input) {
    cli_bot_command sent = {0};
    tr_bot_turn turn = {.input = input, .payload = sent.payload};
    game->bot(world, seat, seed, &turn, game->context);
    sent.type = turn.command;
    return sent;
}
