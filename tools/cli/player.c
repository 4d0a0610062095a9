/* One seat's peer or client, and the bot that may play it. */
#include "cli.h"

void cli_submit(cli_player *player, tr_type type, const void *payload) {
    const tr_command command = {.type = type, .payload = payload};
    if (type.number && !player->submitted) {
        player->submitted =
            player->peer ? tr_peer_submit(player->peer, &command) : tr_client_submit(player->client, &command);
    }
}

cli_bot_command cli_ask_bot(const tr_game *game, tr_world *world, tr_seat seat, uint64_t seed, void *input) {
    cli_bot_command sent = {0};
    tr_bot_turn turn = {.input = input, .payload = sent.payload};
    game->bot(world, seat, seed, &turn, game->context);
    sent.type = turn.command;
    return sent;
}

cli_bot_command cli_play_bot(cli_player *player, tr_world *world, tr_seat seat, void *input) {
    const cli_bot_command sent = cli_ask_bot(player->game, world, seat, player->seed, input);
    player->seat = seat;
    cli_submit(player, sent.type, sent.payload);
    return sent;
}

static void ask_bot(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)tick;
    cli_play_bot(user, world, seat, input);
}

cli_exit cli_start_peer(cli_player *player, tr_peer_desc desc) {
    tr_error error;
    if (!desc.input) {
        desc.input = ask_bot;
        desc.user = player;
    }
    player->game = desc.match.game;
    player->founder = desc.rejoin ? 0 : desc.seat;
    player->peer = tr_peer_create(&desc, &error);
    return player->peer ? CLI_OK : cli_complain(CLI_CHECK_FAILED, "%s", error.message);
}

cli_exit cli_start_client(cli_player *player, tr_client_desc desc) {
    tr_error error;
    if (!desc.input) {
        desc.input = ask_bot;
        desc.user = player;
    }
    player->game = desc.match.game;
    player->client = tr_client_create(&desc, &error);
    return player->client ? CLI_OK : cli_complain(CLI_CHECK_FAILED, "%s", error.message);
}

const tr_error *cli_update_player(cli_player *player, uint64_t now_ns) {
    if (player->peer) {
        return tr_peer_update(player->peer, now_ns) || player->submitted ? tr_peer_error(player->peer) : NULL;
    }
    return tr_client_update(player->client, now_ns) || player->submitted ? tr_client_error(player->client) : NULL;
}

/* A founder calls the seats below its own, and a guest calls all. */
bool cli_is_refused(const cli_player *player, const tr_match_event *event) {
    return event->kind == TR_MATCH_REFUSED &&
           (player->client || (event->seat && (!player->founder || event->seat < player->founder)));
}
