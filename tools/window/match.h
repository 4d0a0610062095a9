/* All that this process runs of a match: the person's peer or client, and perhaps bots, a server and their network. */
#ifndef MATCH_H
#define MATCH_H

#include "common/enquirer.h"
#include "common/recording.h"
#include "frontend.h"

/* The highest values that the arrow keys can set. */
enum { MATCH_MOST_LATENCY_MS = 250, MATCH_MOST_LOSS_PERCENT = 50 };

typedef struct match_options {
    const frontend *frontend;
    cli_mode mode;
    uint64_t seats, seed;
    uint64_t ticks;         /* 0 for no end */
    endpoint_options where; /* against bots, only its conditions count */
    const char *address;    /* to join */
    uint64_t seat;          /* to join as; 0 for any */
    const char *record;
    const char *program; /* for the command to join with */
    cli_engine *engine;  /* optional */
} match_options;

typedef struct match {
    match_options options;
    void *setup;
    cli_player players[TR_MAX_PEERS]; /* the person's, and then the bots' */
    uint32_t player_count;
    tr_server *server;
    tr_network *network; /* against bots */
    endpoint end;        /* the person's, over UDP */
    enquirer enquirer;   /* a joiner's */
    endpoint server_end;
    endpoint_options server_where;
    cli_recording recording;
    uint64_t updated_ns;
} match;

/* Each opens a match that is zero but for its options, and must not move. Close it even after a failure. */
typedef cli_exit match_open_fn(match *m);
match_open_fn match_open_practice;              /* match_practice.c */
match_open_fn match_open_host, match_open_join; /* match_online.c */
/* Tries to join again after a refusal, with a new player and so a new world. After a failure, or if cli_stopped,
 * there may be no player. */
cli_exit match_join_again(match *m, const tr_match_event *refusal);

/* match.c */
cli_exit match_close(match *m);
cli_exit match_update(match *m, uint64_t now_ns);
/* Puts options.where.conditions into effect. */
cli_exit match_apply_conditions(match *m);
/* Starts what options.record asks for, once the person's peer or client has started. */
cli_exit match_record(match *m);

/* For the functions that open a match. */
/* Describes a new match, with a setup that is made from the seed. */
cli_exit match_describe(match *m, tr_match_desc *desc);
tr_server_desc match_describe_server(const match *m, tr_match_desc desc);
/* Adds a player that is ready to be started. The first is the person's, and the others are bots. */
cli_player *match_add_player(match *m);

#endif
