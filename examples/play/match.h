/* All that this process runs of a match: the player's machine, and perhaps bots, a server and their network. */
#ifndef MATCH_H
#define MATCH_H

#include "enquirer.h"
#include "machine.h"

/* As far as the keys go. */
enum { MATCH_MOST_LATENCY_MS = 250, MATCH_MOST_LOSS_PERCENT = 50 };

typedef struct match_options {
    bool served;
    uint64_t seats, seed;
    uint64_t ticks;         /* 0 for no end */
    endpoint_options where; /* against bots, only its conditions count */
    const char *address;    /* to join */
    uint64_t seat;          /* to join as; 0 for any */
    const char *record;
    const char *program; /* for the command to join with */
} match_options;

typedef struct match {
    match_options options;
    controls controls;
    machine machines[TR_MAX_PEERS]; /* the player's, and then the bots' */
    uint32_t machine_count;
    tr_server *server;
    tr_network *network; /* against bots */
    endpoint end;        /* the player's, otherwise */
    enquirer asking;     /* a joiner's */
    endpoint server_end;
    endpoint_options server_where;
    cli_recording recording;
    uint64_t updated_ns;
} match;

/* Each takes a match that is zero but for its options, and that stays where it is. Close it even after a failure. */
typedef cli_exit match_open_fn(match *m);
match_open_fn match_open_practice;              /* practice.c */
match_open_fn match_open_host, match_open_join; /* online.c */
/* Replaces the player's machine, and so its world, if the refusal may pass. After a failure, or if cli_stopped, there
 * may be none. */
cli_exit match_join_again(match *m, const tr_match_event *refusal);

/* match.c */
cli_exit match_close(match *m);
cli_exit match_update(match *m, uint64_t now_ns);
/* Puts options.where.conditions into effect. */
cli_exit match_apply_conditions(match *m);
/* Starts what options.record asks for, once the player's machine has started. */
cli_exit match_record(match *m);

/* For those that open one. The setup is kept in `seed`. */
tr_match_desc match_describe(const match *m, uint8_t seed[8]);
cli_exit match_start_server(match *m, tr_match_desc desc, tr_transport transport);

#endif
