/* Bots play a match over the in-memory network, on virtual time. */
#ifndef DEMO_H
#define DEMO_H

#include "conditions.h"

enum { DEMO_PATIENCE_SECONDS = 900 };

typedef struct demo_options {
    const tr_game *game;
    cli_recording *recording;
    bool served; /* there is a server, and the peers are its clients */
    uint64_t peers, ticks, seed;
    conditions_options conditions;
} demo_options;

typedef struct peer_result {
    uint64_t checksum; /* a client's is of what it sees */
    tr_match_stats stats;
    bool converged;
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
    bool agreed;
} demo_result;

/* Anything but CLI_OK has been complained of, and leaves no result. */
typedef cli_exit demo_fn(const demo_options *options, const tr_match_desc *match, tr_network *network,
                         demo_result *result);

/* demo_peers.c: a straight run on their true inputs judges them */
demo_fn demo_play_peers;
/* demo_server.c: each client is held against what the server says that it can see */
demo_fn demo_play_served;

/* demo_table.c */
/* Moves the network's clock to a machine's turn. Their frames are spread evenly over each sixtieth of a second. */
void demo_take_turn(tr_network *network, uint64_t turn, uint32_t machines);
/* After a rollback. */
void demo_note_plan(demo_result *result, const tr_world *world);
void demo_add_rewinds(demo_result *result, const tr_world *world);
void demo_count_nodes(demo_result *result, tr_world *world);

#endif
