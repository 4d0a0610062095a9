/* Bots play a peer match over the in-memory network, and a straight run on their true inputs judges it. */
#ifndef BOT_MATCH_H
#define BOT_MATCH_H

#include "cli.h"

typedef struct bot_match_options {
    const tr_game *game;
    const char *record; /* a path, or NULL */
    uint64_t peers, ticks, seed;
    double latency_ms, jitter_ms, loss_percent;
} bot_match_options;

typedef struct peer_result {
    uint64_t checksum;
    tr_match_stats stats;
} peer_result;

typedef struct type_result {
    char name[TR_MAX_NAME + 1];
    uint32_t nodes;   /* at the end */
    uint64_t rewinds; /* by all peers together */
    char reason[192]; /* of the latest rewind */
} type_result;

typedef struct bot_match_result {
    uint64_t reference;
    double seconds; /* of virtual time */
    peer_result peers[TR_MAX_PEERS];
    uint32_t type_count;
    type_result types[TR_MAX_TYPES];
    bool agreed;
} bot_match_result;

/* Anything but CLI_OK has been complained of, and leaves no result. */
cli_exit bot_match_play(const bot_match_options *options, bot_match_result *result);

#endif
