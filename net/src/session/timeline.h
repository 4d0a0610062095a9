/* The input timeline: what each seat gives to each tick, and whether that is known or must be guessed. Ticks count from
 * the start of the match, so the first input is for tick 1.
 *
 * Each seat has a *track*, which is a ring of its recent and coming ticks. Track 0 is for commands that come from no
 * seat's machine: a server's own, and the messages that a resumed snapshot carries. A relay's player keeps all the
 * commands of a final tick there. */
#ifndef TR_TIMELINE_H
#define TR_TIMELINE_H

#include "sim/src/base/memory.h"

#include <treering/command.h>

typedef enum tr_seat_event_kind {
    TR_SEAT_NO_EVENT,
    TR_SEAT_JOINS,
    TR_SEAT_LEAVES,
    TR_SEAT_ADMITS /* among peers: this seat proposes to give other seats to a guest */
} tr_seat_event_kind;

typedef struct tr_seat_event {
    uint8_t kind;
    uint8_t first_seat, seat_count; /* of an admission */
} tr_seat_event;

/* What one seat gives to one tick. */
typedef struct tr_seat_tick {
    uint64_t tick;
    tr_bytes commands; /* in the form of logic/commands.h */
    uint32_t lag;      /* in 256ths of a tick */
    tr_seat_event event;
    bool has_input;  /* otherwise the input and the lag are guessed */
    uint8_t input[]; /* packed */
} tr_seat_tick;

typedef struct tr_track {
    uint8_t *ring; /* NULL until it is opened; such a seat has zero input */
    uint32_t capacity;
    bool use_predict; /* a guess is passed through the game's `predict` */
    uint64_t known;   /* no tick up to here will get another input */
    tr_bytes pending; /* for a local seat: the commands that have no tick yet */
} tr_track;

typedef struct tr_timeline {
    const tr_allocator *allocator;
    uint32_t input_size; /* packed */
    uint32_t stride;     /* of a tr_seat_tick */
    tr_seat seats;
    tr_track *tracks; /* by seat, from 0 */
    tr_seat_tick *blank;
} tr_timeline;

/* False if memory runs out. Release it either way. */
bool tr_timeline_init(tr_timeline *timeline, const tr_allocator *allocator, tr_seat seats, uint32_t input_size);
void tr_timeline_release(tr_timeline *timeline);

/* Gives a track room for so many ticks. One that had less is emptied. False if memory runs out. */
bool tr_timeline_open(tr_timeline *timeline, tr_seat seat, uint32_t capacity);
/* Empties a track, which is then known up to `tick`. Guesses start from the packed `input`, or from zero with NULL. */
void tr_timeline_restart(tr_timeline *timeline, tr_seat seat, uint64_t tick, const uint8_t *input);

/* Returns a tick of an open track for writing. If the ring held another tick there, it is blank. */
tr_seat_tick *tr_timeline_edit(tr_timeline *timeline, tr_seat seat, uint64_t tick);
/* Stores a packed input, or zero with NULL, and returns its tick. */
tr_seat_tick *tr_timeline_put(tr_timeline *timeline, tr_seat seat, uint64_t tick, const uint8_t *input, uint32_t lag);
/* Counts the track's next tick as known, with or without an input. */
void tr_timeline_advance(tr_timeline *timeline, tr_seat seat);

/* Returns a blank tick if the track does not hold that one. */
const tr_seat_tick *tr_timeline_at(const tr_timeline *timeline, tr_seat seat, uint64_t tick);
/* The latest input among the known ticks, from which later ones are guessed. */
tr_seat_tick *tr_timeline_latest(const tr_timeline *timeline, tr_seat seat);

static inline uint64_t tr_timeline_known(const tr_timeline *timeline, tr_seat seat) {
    return timeline->tracks[seat].known;
}

#endif
