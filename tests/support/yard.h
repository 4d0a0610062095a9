/* Yard: a small game for a server, in which a test can make the server do what no client foresees. */
#ifndef YARD_H
#define YARD_H

#include "oracle.h"

enum { YARD_PRESS = 1, YARD_FIRE = 2, YARD_BOARD = 4, YARD_STRIKE = 8, YARD_LIGHT = 16, YARD_POISON = 32 };
enum { YARD_SHELL_TICKS = 90, YARD_FUSE_TICKS = 40, YARD_BAD_NOTE = 666, YARD_SLAB_WORDS = 900 };

#define YARD_STEP TR_FIX(0.125)

typedef struct YardInput {
    int8_t move;
    uint8_t buttons;
} YardInput;

/* One for each seat, which predicts it. */
typedef struct Pawn {
    tr_fix x;
    tr_id ride;
    uint64_t note_mix; /* of every Note so far, in order */
    uint32_t presses;  /* ticks with YARD_PRESS */
    uint32_t shots, booms, notes, bruises;
    uint32_t stash; /* for its owner only */
    uint32_t jam;   /* for nobody; unless it is 0, the pawn cannot fire, board or strike */
} Pawn;

/* What a pawn fires, with an effect Bang. Both have the shot's number as their stamp. */
typedef struct Shell {
    tr_fix x;
    uint32_t age;
} Shell;

/* Predicted by all. A pawn that boards it hangs on it, and drives it. */
typedef struct Cart {
    tr_fix x;
    tr_id driver;
} Cart;

/* Mirrored. The last two fields are for nobody, and count only for a child of the scene. */
typedef struct Crate {
    tr_fix x, speed;
    uint32_t n;
    uint32_t priority;
    uint32_t hidden_from; /* a bit for each seat */
} Crate;

/* Mirrored, and larger than a packet. */
typedef struct Slab {
    uint64_t words[YARD_SLAB_WORDS];
} Slab;

/* These are each a Number. A Tent is predicted by its owner, counts its owner's presses, and is disposed by
 * YARD_STRIKE. A Purse is for its owner, and a Plot for nobody. A Fuse is a timer, and a Note a command. */
static const tr_type PAWN = {1}, SHELL = {2}, CART = {3}, CRATE = {4}, SLAB = {5}, TENT = {6}, PURSE = {7}, PLOT = {8},
                     FUSE = {9}, NOTE = {10}, BANG = {11};

typedef void yard_fn(tr_world *world);

/* Each is optional. */
extern struct yard_script {
    yard_fn *define, *start; /* after the game's own */
    yard_fn *whim;           /* in the server's next tick, once */
    yard_fn *routine;        /* in each of the server's ticks */
} yard;

/* YARD_POISON and a Note of YARD_BAD_NOTE fail a step on the server. */
extern const tr_game yard_game;
extern const oracle_rules yard_rules;

/* The first node of a type that the seat owns, or null. */
tr_id yard_find(tr_world *world, tr_type type, tr_seat owner);
/* It must be there. */
Pawn yard_pawn(tr_world *world, tr_seat seat);
Pawn *yard_write_pawn(tr_world *world, tr_seat seat);
/* Children of the scene, by key. */
tr_id yard_add_crate(tr_world *world, uint64_t key, Crate crate);
tr_id yard_crate(tr_world *world, uint64_t key);

#endif
