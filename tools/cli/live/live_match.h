/* This process plays one peer or client of a match in real time, with the game's bot, or watches it. */
#ifndef LIVE_MATCH_H
#define LIVE_MATCH_H

#include "cli/call_report.h"
#include "cli/meet/via.h"
#include "common/engine.h"
#include "common/options.h"
#include "common/recording.h"

enum { LIVE_WAIT_SECONDS = 120, LIVE_STALL_SECONDS = 30 };

typedef struct live_options {
    uint64_t seed;
    double wait_seconds;
    bool has_wait, has_seed;
    const char *failures; /* a path, or NULL */
    const char *program;  /* argv[0], for the command that a desync prints */
    via *via;             /* NULL without --via */
    cli_recording recording;
    cli_engine engine;
} live_options;

typedef struct live_result {
    bool started;  /* if not, only `refusal`, `outcome` and `endless` are valid */
    bool finished; /* it reached the last tick */
    bool desync;
    bool endless;
    bool was_dropped; /* by a relay, while the match went on */
    tr_match_result outcome;
    cli_mode mode;        /* with a server, `checksum` is of the client's view */
    uint32_t nodes;       /* in that view */
    tr_seat seat;         /* 0 if it only watched */
    tr_tick tick;         /* the last final one */
    uint64_t progress_ns; /* when `tick` last moved, by cli_awake */
    uint64_t checksum;
    const uint64_t *seed;             /* of the match, if this process chose it */
    bool absent[TR_MAX_SEATS + 1];    /* by seat: it had left by the end */
    via_path paths[TR_MAX_PEERS + 1]; /* by seat, with --via */
    double seconds;
    tr_match_stats stats;
    call_report calls;
    tr_match_event refusal; /* why a peer or server refused this player */
} live_result;

/* live_options.c */
void live_add_options(live_options *options, cli_table *table);
/* The time that --wait gives, or else `seconds`. */
uint64_t live_wait_ns(const live_options *options, uint64_t seconds);
/* Refuses options that would otherwise fail only when other players are already waiting. */
cli_exit live_check(const live_options *options, const tr_game *game, bool needs_bot);
/* Opens a port, or with --via enters the rendezvous. Close the endpoint and then `via`, even if this fails. */
cli_exit live_open_endpoint(live_options *options, endpoint *end, const endpoint_options *where,
                            const via_options *meeting);

/* live_peer.c and live_client.c */
/* Each plays the match with the game's bot, and prints its events on standard error. A failure leaves no result. */
cli_exit live_play_peer(live_options *options, tr_peer_desc desc, live_result *result);
cli_exit live_play_client(live_options *options, tr_client_desc desc, live_result *result);

/* live_report.c */
/* Takes note of the world's final tick, and shows how much of the match's `ticks` has been played. */
void live_note_progress(live_result *result, const tr_world *world, const tr_match_desc *match, uint64_t ticks,
                        uint64_t now_ns);
/* Prints and releases the result, and gives the command's exit status. */
cli_exit live_report(const cli_common *common, live_result *result);

#endif
