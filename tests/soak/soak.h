/* The soak plays seeded short matches in every mode, on virtual time, while things go wrong.
 *
 * In most matches the faults strike one machine only, and the others are *healthy*: they may join and leave, but must
 * never lose a seat or the result. In a *storm*, anything may happen to anyone, and only what always holds is checked.
 */
#ifndef SOAK_H
#define SOAK_H

#include "game.h"
#include "support/require.h"

#include <inttypes.h>

enum { SOAK_INTERRUPTION_MS = 400, SOAK_TIMEOUT_MS = 2000, SOAK_MAX_MACHINES = 32, SOAK_MAX_EVENTS = 256 };

/* No run of losses outside a storm fills this window, and most faults outlast it. */
enum { SOAK_ROOMY_WINDOW = 24 };

typedef enum soak_mode { SOAK_PEERS, SOAK_SERVER, SOAK_RELAY, SOAK_MODES } soak_mode;

typedef struct seat_event {
    tr_match_event_kind kind;
    tr_seat seat;
    tr_tick tick;
} seat_event;

/* One run of a program. A restart is another machine. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): ordered for the reader */
typedef struct soak_machine {
    struct soak_match *match;
    uint8_t number; /* from 1 */
    char address[8];
    tr_peer *peer; /* at most one of these three, and none once it has gone */
    tr_server *server;
    tr_client *client;
    tr_udp *udp; /* in a match over datagrams */
    tr_world *world;
    tr_seat seat; /* 0 for a server or a spectator */
    uint32_t seat_count, window, input_delay;
    bool founder;
    bool lingers; /* it does not exit when it has finished */
    uint64_t frame_us, next_frame_us;
    uint64_t frozen_until_us, cut_until_us;
    bool deaf, unheard; /* until then, also to machines that start meanwhile */
    uint64_t packet_flood_until_us, command_flood_until_us;
    tr_transport transport; /* under the one that can flood */

    bool faulty;                     /* a fault has struck it, or it follows a machine that one has */
    bool departed;                   /* it was made to leave or to crash */
    bool address_free;               /* it has crashed, and no other has its address yet */
    tr_seat source;                  /* that it follows as a guest, since its latest start */
    uint32_t starts;                 /* TR_MATCH_STARTED events */
    tr_tick started;                 /* of the latest */
    tr_tick first_asked, last_asked; /* for input since then; 0 if it has not been */
    uint64_t voted_us;               /* when its first input was final; 0 until then */
    uint64_t started_us, gone_us;    /* of its latest start, and of its end */
    uint64_t waits;
    tr_tick final_tick;
    uint64_t moved_us; /* when that last changed, or there was no input to give */
    bool ever_asked, dropped, finished;
    tr_match_result result;
    seat_event events[SOAK_MAX_EVENTS]; /* the joins and leaves that it was told of */
    uint32_t event_count, events_before_start;
    Tenure tenures[4 * SOAK_MAX_MACHINES]; /* in its state, once it has finished */
    uint32_t tenure_count;
} soak_machine;

typedef struct soak_totals {
    uint64_t matches[SOAK_MODES], confirmed, unconfirmed, splits, never_started;
    uint64_t cuts, one_way_cuts, freezes, floods, crashes, joins, leaves, spectators, returns;
    uint64_t unhindered; /* healthy players of a relay that were checked for waits, beside a fault */
} soak_totals;

typedef struct soak_match {
    uint64_t seed;
    bool verbose;
    soak_totals *totals;
    tr_rng rng;
    soak_mode mode;
    bool storm;
    bool over_datagrams; /* through the connection layer, and not on the network's own connections */
    tr_match_desc desc;
    uint64_t ticks;
    uint32_t window;
    tr_network *network;
    uint64_t now_us;
    uint64_t furthest;    /* the most ticks that any machine has run */
    soak_machine *victim; /* outside a storm, the one that faults strike */
    uint64_t struck_us;   /* when the first one did */
    bool lost_voters;     /* all have left, before the next newcomer was sure to be one */
    soak_machine machines[SOAK_MAX_MACHINES];
    uint32_t machine_count;
} soak_match;

/* NOLINTBEGIN(bugprone-macro-parentheses): the name is a declarator */
#define EACH_MACHINE(m, match) \
    for (soak_machine *m = (match)->machines; m < (match)->machines + (match)->machine_count; m++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define require_of(m, condition, what)                                                                          \
    require(condition, "seed %" PRIu64 ": machine %d %s; see `soak --first %" PRIu64 " --matches 1 --verbose`", \
            (m)->match->seed, (m)->number, what, (m)->match->seed)

static inline uint32_t below(soak_match *match, uint32_t bound) {
    return tr_rng_below(&match->rng, bound);
}

static inline bool one_in(soak_match *match, uint32_t count) {
    return below(match, count) == 0;
}

static inline bool holds_seat(const soak_machine *m, tr_seat seat) {
    return seat >= m->seat && seat < m->seat + m->seat_count;
}

/* Whether the machine was a founder, or a newcomer that the others had had the time to back, at that time. */
static inline bool was_sure_voter(const soak_machine *m, uint64_t time_us) {
    return (m->starts > 0 && !m->source) ||
           (m->voted_us && m->voted_us + UINT64_C(1000) * SOAK_INTERRUPTION_MS < time_us);
}

/* machines.c */

typedef struct soak_arrival {
    bool serves, founder;
    tr_seat seat;
    uint32_t seat_count;
} soak_arrival;

/* Starts a machine. Returns NULL if there is no room for one, or nobody for it to call. */
soak_machine *soak_start(soak_match *match, soak_arrival arrival);
/* Ends a machine's program, which tells the others unless it `crashes`. */
void soak_stop(soak_machine *m, bool crashes);
/* Cuts or mends the direction from one machine to another. */
void soak_cut(const soak_machine *from, const soak_machine *to, bool cut);
/* Plays every machine's frames for so long. */
void soak_play(soak_match *match, uint64_t milliseconds);
/* Prints a line of the match's log, if it is verbose. */
void soak_log(const soak_machine *m, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* flood.c */

/* Returns a transport that sends through `inner`, and floods it until the machine's `packet_flood_until_us`. */
tr_transport soak_flooding_transport(soak_machine *m, tr_transport inner);

/* actions.c */

/* Draws a match from its seed, plays it to the end, and judges it. */
void soak_run(uint64_t seed, bool verbose, soak_totals *totals);

/* judge.c */

/* Checks a machine's state at the moment when it has finished. */
void soak_judge_machine(soak_machine *m);
/* Checks what the machines have ended with, against each other. */
void soak_judge_match(soak_match *match);

#endif
