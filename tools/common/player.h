/* One seat's end of a match, whether that is a peer or a client. */
#ifndef PLAYER_H
#define PLAYER_H

#include "engine.h"

typedef struct cli_player cli_player;
/* Fills in the input of `player->seat` for a tick. It may call player_submit and player_run_bot. */
typedef void player_input_fn(cli_player *player, tr_world *world, tr_tick tick, void *input);

struct cli_player {
    /* Set these before the start, and leave the others zero. */
    uint64_t seed;          /* of the bot */
    player_input_fn *input; /* NULL lets the game's bot play */
    void *user;
    cli_engine *engine;          /* optional */
    const tr_profiler *profiler; /* optional */

    tr_peer *peer; /* exactly one of these two, once started */
    tr_client *client;
    const tr_game *game;
    uint64_t ticks;          /* of the match, or 0 if it is endless */
    bool relayed;            /* the peer plays through a relay */
    tr_seat seat;            /* 0 until the first input is asked for */
    tr_seat founder;         /* the seat of a peer that starts the match with the others; otherwise 0 */
    tr_status submit_status; /* the first failure of player_submit, since an input function cannot return one */
};

/* Each creates the peer or client. `desc` needs no input function. The player must not move afterwards. */
cli_exit player_start_peer(cli_player *player, tr_peer_desc desc);
cli_exit player_start_client(cli_player *player, tr_client_desc desc);
/* Destroys the peer or client, if any, and zeroes the player. */
void player_stop(cli_player *player);

/* Updates the match. Returns the error if that or a submitted command has failed, and otherwise NULL. */
const tr_error *player_update(cli_player *player, uint64_t now_ns);
bool player_poll(cli_player *player, tr_match_event *event);
tr_world *player_world(const cli_player *player);
bool player_finished(const cli_player *player);
tr_match_result player_result(const cli_player *player);
tr_match_stats player_stats(const cli_player *player);
/* Describes the link to the server or relay, or to the peer that is furthest away. */
tr_link_stats player_link(const cli_player *player);
/* Whether an event before the start refuses this player, rather than a machine that called this player. */
bool player_is_refused(const cli_player *player, const tr_match_event *event);

typedef struct cli_bot_command {
    tr_type type; /* null if the bot sends none */
    _Alignas(TR_MAX_PAYLOAD_ALIGN) uint8_t payload[TR_MAX_PAYLOAD];
} cli_bot_command;

/* Submits a command, unless its type is null. */
void player_submit(cli_player *player, tr_type type, const void *payload);
/* Lets the game's bot fill in the input, and submits and returns the bot's command. */
cli_bot_command player_run_bot(cli_player *player, tr_world *world, void *input);

#endif
