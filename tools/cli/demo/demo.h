/* Bots play a match over the in-memory network, on virtual time. */
#ifndef DEMO_H
#define DEMO_H

#include "cli/call_report.h"
#include "common/conditions.h"
#include "common/player.h"
#include "common/recording.h"

enum { DEMO_STALL_SECONDS = 900 };

typedef struct demo_options {
    const tr_game *game;
    cli_recording *recording;
    cli_engine *engine;
    cli_mode mode; /* with a server, the peers are its clients */
    uint64_t peers, ticks, seed;
    uint64_t window; /* 0 for the default */
    conditions_options conditions;
} demo_options;

typedef struct peer_result {
    uint64_t checksum; /* a client's is of what it sees */
    tr_match_stats stats;
    bool converged, confirmed;
    uint32_t nodes;
} peer_result;

typedef struct type_result {
    char name[TR_MAX_NAME + 1];
    uint32_t nodes;   /* at the end */
    uint64_t rewinds; /* by all peers together */
    char reason[192]; /* of the latest rewind */
} type_result;

typedef struct demo_result {
    uint64_t reference;
    double seconds; /* of virtual time */
    peer_result peers[TR_MAX_SEATS];
    uint32_t type_count;
    type_result types[TR_MAX_TYPES];
    call_report calls; /* of all peers together */
    bool agreed;
} demo_result;

/* Plays the match. A failure leaves no result. */
typedef cli_exit demo_fn(const demo_options *options, const tr_match_desc *match, tr_network *network,
                         demo_result *result);

/* demo_peers.c: each peer is compared with a straight run on the same inputs */
demo_fn demo_play_peers;
/* demo_server.c: each client's state is compared with the server's view for that seat, or with a relay's whole state */
demo_fn demo_play_served;

/* demo_shared.c */
/* Moves the network's clock to a machine's turn. The machines' frames are spread evenly over each sixtieth of a second.
 */
void demo_take_turn(tr_network *network, uint64_t turn, uint32_t machines);
/* Updates one player, and after a rollback notes why each type was rewound. */
cli_exit demo_update_player(demo_result *result, cli_player *players, uint32_t index, tr_network *network);
/* Adds the rewinds of each type, and the calls of each entity system. */
cli_exit demo_add_rollbacks(demo_result *result, const tr_world *world);
void demo_count_nodes(demo_result *result, tr_world *world);

#endif
