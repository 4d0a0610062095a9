#include "player.h"
#include "output.h"

void player_submit(cli_player *player, tr_type type, const void *payload) {
    const tr_command command = {.type = type, .payload = payload};
    if (type.number && !player->submit_status) {
        player->submit_status =
            player->peer ? tr_peer_submit(player->peer, &command) : tr_client_submit(player->client, &command);
    }
}

cli_bot_command player_run_bot(cli_player *player, tr_world *world, void *input) {
    cli_bot_command sent = {0};
    tr_bot_turn turn = {.input = input, .payload = sent.payload};
    player->game->bot(world, player->seat, player->seed, &turn, player->game->context);
    sent.type = turn.command;
    player_submit(player, sent.type, sent.payload);
    return sent;
}

static void give_input(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    cli_player *player = user;
    player->seat = seat;
    if (player->input) {
        player->input(player, world, tick, input);
    } else {
        player_run_bot(player, world, input);
    }
}

static cli_exit attach_engine(const cli_player *player, tr_seat seat) {
    return engine_attach(player->engine, player_world(player), seat, player->profiler);
}

cli_exit player_start_peer(cli_player *player, tr_peer_desc desc) {
    tr_error error;
    desc.input = give_input;
    desc.user = player;
    desc.seek_majority = true;
    player->game = desc.match.game;
    player->ticks = desc.ticks;
    player->relayed = desc.relay != NULL;
    player->founder = desc.rejoin || desc.relay ? 0 : desc.seat;
    player->peer = tr_peer_create(&desc, &error);
    return player->peer ? attach_engine(player, desc.seat) : cli_complain(CLI_CHECK_FAILED, "%s", error.message);
}

cli_exit player_start_client(cli_player *player, tr_client_desc desc) {
    tr_error error;
    desc.input = give_input;
    desc.user = player;
    player->game = desc.match.game;
    player->ticks = desc.ticks;
    player->client = tr_client_create(&desc, &error);
    return player->client ? attach_engine(player, desc.seat) : cli_complain(CLI_CHECK_FAILED, "%s", error.message);
}

void player_stop(cli_player *player) {
    tr_peer_destroy(player->peer);
    tr_client_destroy(player->client);
    *player = (cli_player){0};
}

const tr_error *player_update(cli_player *player, uint64_t now_ns) {
    if (player->peer) {
        return tr_peer_update(player->peer, now_ns) || player->submit_status ? tr_peer_error(player->peer) : NULL;
    }
    const tr_status status = tr_client_update(player->client, now_ns);
    for (tr_error warning; tr_client_next_warning(player->client, &warning);) {
        cli_complain(CLI_OK, "warning: %s", warning.message);
    }
    return status || player->submit_status ? tr_client_error(player->client) : NULL;
}

bool player_poll(cli_player *player, tr_match_event *event) {
    return player->peer ? tr_peer_poll(player->peer, event) : tr_client_poll(player->client, event);
}

tr_world *player_world(const cli_player *player) {
    return player->peer ? tr_peer_world(player->peer) : tr_client_world(player->client);
}

bool player_finished(const cli_player *player) {
    return player->peer ? tr_peer_finished(player->peer) : tr_client_finished(player->client);
}

tr_match_result player_result(const cli_player *player) {
    return player->peer ? tr_peer_get_result(player->peer) : tr_client_get_result(player->client);
}

tr_match_stats player_stats(const cli_player *player) {
    return player->peer ? tr_peer_get_stats(player->peer) : tr_client_get_stats(player->client);
}

tr_link_stats player_link(const cli_player *player) {
    if (player->client) {
        return tr_client_get_link_stats(player->client);
    }
    tr_link_stats furthest = tr_peer_get_link_stats(player->peer, TR_SERVER);
    for (tr_seat seat = 1; seat <= tr_seat_count(player_world(player)); seat++) {
        const tr_link_stats link = tr_peer_get_link_stats(player->peer, seat);
        furthest = link.connected && link.round_trip_ms >= furthest.round_trip_ms ? link : furthest;
    }
    return furthest;
}

/* A founder calls the seats below its own, and a peer that joins later calls all seats. */
bool player_is_refused(const cli_player *player, const tr_match_event *event) {
    return event->kind == TR_MATCH_REFUSED &&
           (player->client || player->relayed || (event->seat && (!player->founder || event->seat < player->founder)));
}
