/* What peers, servers and clients have in common: asking for input, events, results, messages, and statistics. */
#ifndef TREERING_MATCH_H
#define TREERING_MATCH_H

#include <treering/game.h>
#include <treering/transport.h>

TR_BEGIN_C

/* Fills in a local seat's input for a tick. It is called exactly once for each such seat and tick, in order. `input`
 * starts as zero, and the world may be read. */
typedef void tr_input_fn(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user);

/* Guesses an input that has not arrived. `input` starts as the seat's last known one, which is `age` ticks old. A
 * wrong guess is put right, so it need not be deterministic. It must not use the world. */
typedef void tr_predict_fn(tr_seat seat, uint64_t age, void *input, void *user);

typedef enum tr_match_event_kind {
    TR_MATCH_STARTED = 1, /* ticks begin, from `tick`; again for a guest's new state, or a client's new connection */
    TR_MATCH_REFUSED = 2, /* a connection was turned away, or something was left out of a tick; see `why` */
    TR_MATCH_DISCONNECTED = 3,     /* `seat` has left; peers agree that its last input is for `tick` */
    TR_MATCH_DESYNC = 4,           /* `seat` has another checksum for the final `tick`; once per machine, but
                                      each time for a relay's player, where `seat` is TR_SERVER */
    TR_MATCH_DESYNC_EXPLAINED = 5, /* both states of `tick` are here; the message names the types and a field */
    TR_MATCH_INTERRUPTED = 6,      /* nothing has come from `seat` for a while */
    TR_MATCH_RESUMED = 7,
    TR_MATCH_JOINED = 8,      /* `seat` is taken from `tick` on */
    TR_MATCH_UNREACHABLE = 9, /* `seat` cannot be reached, or is still in another match; it is tried again */
    TR_MATCH_DROPPED = 10,    /* a guest's connection has ended, or a client has lost its own and calls again */
    TR_MATCH_REJOINING = 11   /* only with `seek_majority`: the ticks so far are given up for those of `seat`'s side */
} tr_match_event_kind;

/* Why a connection has ended, on either side of it. */
typedef enum tr_bye {
    TR_BYE_QUIETLY = 0, /* it was closed or lost without a reason */
    TR_BYE_FULL = 1,
    TR_BYE_SEAT = 2, /* the seat is taken, does not exist, or is not the caller's */
    TR_BYE_SILENT = 3,
    TR_BYE_BEHIND = 4,   /* a guest could not keep up, or a client did not finish */
    TR_BYE_REPLACED = 5, /* a newer connection has taken the seat */
    TR_BYE_ENDED = 6,    /* the match has ended, or the other side is in another one */
    TR_BYE_FLOOD = 7,
    TR_BYE_HARMFUL = 8, /* a join, leave, input or command failed a step, which was then run without it */
    TR_BYE_KICKED = 9,
    TR_BYE_MISMATCH = 255 /* the two have different games or matches, so trying again will not help */
} tr_bye;

/* Tells the game of something that has happened in a match. Up to 512 wait to be polled. After that the oldest is
 * discarded, a refusal or a drop before any other kind. */
typedef struct tr_match_event {
    tr_match_event_kind kind;
    tr_seat seat;
    tr_tick tick;
    tr_bye why; /* if it is about the end of one connection */
    char message[256];
    uint64_t reserved[4];
} tr_match_event;

typedef enum tr_result_state {
    TR_RESULT_PENDING = 0, /* the match goes on, or its result is still being agreed */
    TR_RESULT_CONFIRMED = 1,
    TR_RESULT_UNCONFIRMED = 2
} tr_result_state;

/* Why a result is unconfirmed. */
typedef enum tr_result_reason {
    TR_NO_REASON = 0,
    TR_NO_MAJORITY = 1,    /* too few peers backed this checksum; the others may have gone on without this one */
    TR_OTHER_CHECKSUM = 2, /* the match's result is another than this machine's */
    TR_CUT_OFF = 3         /* this machine lost the match for good before it had the result */
} tr_result_reason;

/* Says how a match has ended for this machine. No two machines of one match have a confirmed result with different
 * checksums, whatever the network does. A result that is no longer pending never changes. An endless match has none
 * to confirm. */
typedef struct tr_match_result {
    tr_result_state state;
    tr_result_reason reason;
    tr_tick tick; /* the match's last; with TR_CUT_OFF, this machine's last final one */
    /* Of the whole world at that tick. It is 0 with TR_CUT_OFF, and on a client, which it would let guess what is
     * hidden from it. */
    uint64_t checksum;
    char message[160]; /* the reason, for people */
    uint64_t reserved[4];
} tr_match_result;

/* A `max_spectators` that admits none, since 0 stands for the default. */
#define TR_NO_SPECTATORS UINT32_MAX

/* Besides a seat, these name the sender or the receivers of a message. */
enum {
    TR_EVERYONE = 0, /* all other machines that are connected */
    TR_SERVER = TR_MAX_SEATS + 1,
    TR_FIRST_SPECTATOR = 1024 /* a player numbers the spectators from here on, and can answer one by its number */
};

/* A message outside the simulation, as for chat or a lobby. It belongs to no tick, is not recorded, and never causes a
 * rollback. One sender's messages arrive once, whole and in order, as long as the connection lasts. Up to 1 MiB of them
 * wait to be received. Treat the bytes as hostile. */
typedef struct tr_match_message {
    tr_seat from; /* the sender's first seat, TR_SERVER, or a spectator's number */
    tr_seat to;   /* as the sender gave it, so TR_EVERYONE unless it is private */
    uint32_t size;
    uint8_t data[TR_MAX_MATCH_MESSAGE];
    uint64_t reserved[4];
} tr_match_message;

/* Counts what a machine has done since it was created. For each type's share of the rollbacks, see tr_plan_of_type. */
typedef struct tr_match_stats {
    uint64_t rollbacks;
    uint64_t rollback_ticks; /* their depths, added up */
    uint64_t deepest_rollback;
    uint64_t waits; /* updates in which a tick was due but the window was full */
    uint64_t packets_sent, bytes_sent;
    uint64_t packets_received, bytes_received;
    uint64_t packets_rejected; /* damaged or senseless */
    uint64_t checksums_compared;
    double speed;              /* of the clock, which is kept in step with the others': 1 is the game's tick rate */
    uint64_t late_inputs;      /* that a server had to guess: all its clients', or this client's */
    uint64_t discarded_writes; /* to mirrored nodes, by a client's systems; see tr_client_next_warning */
    uint64_t messages_dropped; /* that found a queue full, or that a server could not pass on */
    uint64_t input_delay;      /* in ticks, that a relay's player has now; it may have risen by itself */
    uint64_t reserved[17];
} tr_match_stats;

/* Describes one connection. The estimates are smoothed over about a second. Bytes are those handed to the transport. */
typedef struct tr_link_stats {
    bool connected;
    double round_trip_ms, jitter_ms;
    double loss;      /* from 0 to 1, of what the other side sends */
    double advantage; /* ticks by which this machine's clock is ahead of where it should be */
    uint64_t packets_sent, bytes_sent;
    uint64_t packets_received, bytes_received;
    tr_connection connection; /* while connected: the transport's, whose `address` function says where it leads */
    uint64_t reserved[7];
} tr_link_stats;

/* Sums up the nodes that a seat sees: ids, parents, roles, keys, owners, and every field that it may receive. */
typedef struct tr_view_summary {
    uint64_t checksum;
    uint32_t nodes;
    uint64_t reserved[2];
} tr_view_summary;

TR_END_C
#endif
