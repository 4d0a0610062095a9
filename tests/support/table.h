/* A table seats the peers of one match on one in-memory network, and plays their frames on virtual time.
 *
 * Each machine has a numbered chair. A founder's number is its first seat, and those who arrive later get the numbers
 * after the last seat. */
#ifndef TABLE_H
#define TABLE_H

#include <treering/treering.h>

enum { TABLE_MAX_CHAIRS = 64 };

/* 100 ms each way with 25% loss; and every bad condition at once. */
extern const tr_conditions table_lossy, table_awful;

/* Changes a peer's descriptor before it is used. It must leave `input` and `user` alone. */
typedef void table_tweak_fn(tr_peer_desc *desc, void *user);

/* `user` is a tr_game. */
table_tweak_fn table_give_seat_2_the_game;

typedef struct table_desc {
    const tr_game *game; /* default tally */
    bool guestbook;      /* play that game instead, so that joins and leaves count in the straight run */
    tr_seat seats;       /* default 2 */
    uint32_t late_seats;
    uint64_t ticks; /* default 120 */
    tr_tick first_tick;
    uint64_t seed; /* for the network and the bots */
    tr_conditions conditions;
    const tr_snapshot *from; /* what the match is resumed from */
    uint32_t bringers;       /* a bit for each chair that is given it: 2 for chair 1 */
    uint32_t window, input_delay;
    uint32_t frame_rates[TR_MAX_PEERS]; /* by seat - 1; default 60 */
    uint32_t seat_counts[TR_MAX_PEERS]; /* likewise; default 1 */
    tr_input_fn *input;                 /* default: the game's bot, if it has one */
    table_tweak_fn *tweak;
    void *user; /* for `input` and `tweak` */
} table_desc;

typedef struct table_arrival {
    tr_seat seat; /* 0 for a spectator */
    uint32_t seat_count;
    bool rejoin;
    uint32_t knows;       /* the chair whose address it is given; default those of all who have a seat */
    uint32_t in_place_of; /* a killed chair, whose address it takes */
    uint32_t spectator_delay;
    uint32_t frame_rate; /* default 60 */
} table_arrival;

typedef struct chair {
    struct table *table;
    tr_peer *peer; /* NULL once it has left */
    tr_world *world;
    char address[16];
    tr_seat seat;
    uint32_t seat_count, frame_rate;
    uint64_t frames;
    bool paused;        /* it gets no updates */
    tr_tick joined;     /* the tick at which it took its seats, or 0 for a founder */
    uint64_t asked;     /* calls for input; the table checks that their ticks and seats have no gap or repeat */
    tr_tick next_asked; /* the tick that the next call must name */
    struct turn *turns; /* what it answered, by tick and seat */
    bool may_fail;      /* otherwise a failed update fails the test */
    tr_status status;   /* of the latest update */
    tr_match_event *events;
    uint32_t event_count;
} chair;

typedef struct table {
    table_desc desc; /* with its defaults filled in */
    tr_game guestbook;
    tr_match_desc match;
    tr_network *network;
    chair chairs[TABLE_MAX_CHAIRS + 1];
    uint32_t chair_count;
} table;

table *table_open(const table_desc *desc);
void table_close(table *t);
/* Returns the number of its chair. */
uint32_t table_add(table *t, const table_arrival *arrival);
/* Destroys one peer. */
void table_leave(table *t, uint32_t number);
/* The same, but nobody is told. */
void table_kill(table *t, uint32_t number);
/* Only chairs on the same side reach each other. */
void table_set_side(table *t, uint32_t number, uint32_t side);

void table_play(table *t, uint64_t milliseconds);
/* Plays until every founder has started. */
void table_start(table *t);
/* Plays until the chair has one more event of this kind, and returns it. Fails the test after a virtual minute. */
tr_match_event table_await(table *t, uint32_t number, tr_match_event_kind kind);
/* Plays until every peer has finished, and fails the test if that takes ten virtual minutes. */
void table_finish(table *t);

/* The checksum of `tick` in a run without a network, on what the input functions answered. Seats join and leave as
 * they did in the guestbook of the chair `witness`. */
uint64_t table_straight_checksum_for(const table *t, uint32_t witness, tr_tick tick);
/* For the first chair that is still taken. */
uint64_t table_straight_checksum(const table *t, tr_tick tick);
/* Finishes the match. Every peer must end where the straight run does, and must have seen no desync. */
void table_require_agreement(table *t);

tr_match_stats table_stats(const table *t, uint32_t number);
uint32_t table_count_events(const table *t, uint32_t number, tr_match_event_kind kind);
/* The event of this kind that the chair got. There must be exactly one. */
const tr_match_event *table_only_event(const table *t, uint32_t number, tr_match_event_kind kind);

#endif
