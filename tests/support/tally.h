/* Tally: the smallest game in which every input of every tick shows in the state. */
#ifndef TALLY_H
#define TALLY_H

#include <treering/treering.h>

typedef struct TallyInput {
    uint8_t amount;
    bool button;
} TallyInput;

/* One for each seat: a child of the scene, with the seat as its key. */
typedef struct Tally {
    uint64_t mix;     /* of every input so far, in order */
    uint32_t presses; /* ticks in which the button went down */
} Tally;

static const tr_type TALLY = {1};

/* A copy of the game may have this as its context, to go wrong on purpose. Tick 0 is never. */
typedef struct tally_faults {
    tr_tick fail_at;    /* the step fails, after it has written */
    tr_tick diverge_at; /* the step gives another result */
} tally_faults;

/* Its bot changes its input every few ticks. It ignores its setup. */
extern const tr_game tally_game;

const Tally *tally_of(tr_world *world, tr_seat seat);

#endif
