/* A table seats the peers of one match on one in-memory network, and plays their frames on virtual time. */
#ifndef TABLE_H
#define TABLE_H

#include <treering/treering.h>

enum { TABLE_MAX_EVENTS = 64 };

typedef struct table_desc {
    const tr_game *game; /* default tally */
    tr_seat seats;       /* default 2 */
    uint64_t ticks;      /* default 120 */
    tr_tick first_tick;
    uint64_t seed; /* for the network and the bots */
    tr_conditions conditions;
    uint32_t window, input_delay;
    uint32_t frame_rates[TR_MAX_PEERS]; /* by seat - 1; default 60 */
    tr_input_fn *input;                 /* default: the game's bot, if it has one */
    /* Changes one peer's descriptor before it is used. It must leave `input` and `user` alone. */
    void (*tweak)(tr_peer_desc *desc, void *user);
    void *user; /* for `input` and `tweak` */
} table_desc;

typedef struct chair {
    struct table *table;
    tr_peer *peer; /* NULL once it has left */
    tr_world *world;
    char address[16];
    uint64_t frames;
    uint64_t asked;     /* calls for input; the table checks that their ticks have no gap or repeat */
    tr_tick next_asked; /* the tick that the next call must name */
    bool may_fail;      /* otherwise a failed update fails the test */
    tr_status status;   /* of the latest update */
    tr_match_event events[TABLE_MAX_EVENTS];
    uint32_t event_count;
} chair;

typedef struct table {
    table_desc desc; /* with its defaults filled in */
    tr_match_desc match;
    tr_network *network;
    chair chairs[TR_MAX_PEERS + 1]; /* by seat */
    uint8_t *inputs;                /* the true ones, by tick and seat */
} table;

table *table_open(const table_desc *desc);
void table_close(table *t);
/* Destroys one peer. */
void table_leave(table *t, tr_seat seat);

void table_play(table *t, uint64_t milliseconds);
/* Plays until every peer has finished, and fails the test if that takes ten virtual minutes. */
void table_finish(table *t);

/* The checksum of `tick` in a run without a network, on the true inputs. */
uint64_t table_straight_checksum(const table *t, tr_tick tick);
/* Finishes the match. Every peer must end where the straight run does, and must have seen no desync. */
void table_require_agreement(table *t);

tr_match_stats table_stats(const table *t, tr_seat seat);
uint32_t table_count_events(const table *t, tr_seat seat, tr_match_event_kind kind);
/* The event of this kind that the seat got. There must be exactly one. */
const tr_match_event *table_only_event(const table *t, tr_seat seat, tr_match_event_kind kind);

#endif
