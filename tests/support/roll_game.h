/* Roll: a game for any number of seats, in which every input, command, join and leave shows in the state. On the
 * authority it also writes down what each tick got, so that a straight run can check the match. */
#ifndef ROLL_GAME_H
#define ROLL_GAME_H

#include <treering/treering.h>

enum { ROLL_BAD_NOTE = 666666, ROLL_CHIME_PERIOD = 5 };
#define ROLL_POISON UINT32_MAX

typedef struct RollInput {
    uint32_t keys; /* ROLL_POISON fails the step */
} RollInput;

/* One for each seat, with the seat as its key. It stays when the seat leaves. */
typedef struct Entry {
    uint64_t mix;
    uint32_t joins, leaves, notes;
    uint32_t deeds; /* of all seats, in the first one's */
    uint32_t flaw;  /* zero, but for a planted fault */
} Entry;

/* The payload of a Note, which is a command. */
typedef struct RollNote {
    uint32_t number;
    uint8_t padding[200];
} RollNote;

/* A Chime is an effect of every ROLL_CHIME_PERIOD'th tick. */
static const tr_type ROLL_ENTRY = {1}, ROLL_NOTE = {2}, ROLL_CHIME = {3}, ROLL_LETTER = {4}, ROLL_FOREIGN = {5};

typedef struct roll_deed {
    tr_tick tick;
    tr_command_kind kind; /* TR_DELIVER for a note */
    tr_seat seat;
    uint32_t number;
} roll_deed;

/* One machine's. Tick 0 is never. */
typedef struct roll_context {
    tr_tick flaw_at;      /* this tick gives seat 1's Entry a flaw */
    uint32_t flaw_period; /* and so does every so many'th */
    bool flaw_fails;      /* a flaw fails every later step */
    tr_tick fail_from;    /* every step from here on fails */
    tr_seat refused_seat; /* whose join fails */
    uint64_t steps;       /* run so far */
    tr_tick first_tick;
    bool has_foreign;  /* the game also mixes the inputs into foreign state */
    RollInput *inputs; /* if not NULL, gets each tick's inputs, from the one after `first_tick` */
    roll_deed *deeds;  /* and this the rest */
    size_t deed_count, deed_capacity;
} roll_context;

tr_game roll_game(roll_context *context);
const Entry *roll_entry(tr_world *world, tr_seat seat);
/* What a seat presses in a tick. It is never zero, and changes about every tenth tick. */
RollInput roll_turn(uint64_t seed, tr_seat seat, tr_tick tick);
/* The checksum of a run without a network, on what the context has written down. */
uint64_t roll_straight_checksum(const roll_context *written, tr_match_desc match, uint64_t ticks);

#endif
