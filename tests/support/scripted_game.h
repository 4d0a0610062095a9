/* A small game for a server, in which a test's script can make the server do what no client predicts. */
#ifndef SCRIPTED_GAME_H
#define SCRIPTED_GAME_H

#include "oracle.h"

enum {
    SCRIPTED_PRESS = 1,
    SCRIPTED_FIRE = 2,
    SCRIPTED_BOARD = 4,
    SCRIPTED_STRIKE = 8,
    SCRIPTED_LIGHT = 16,
    SCRIPTED_POISON = 32
};
enum { SCRIPTED_SHELL_TICKS = 90, SCRIPTED_FUSE_TICKS = 40, SCRIPTED_BAD_NOTE = 666, SCRIPTED_SLAB_WORDS = 900 };

#define SCRIPTED_STEP TR_FIX(0.125)

typedef struct ScriptedInput {
    int8_t move;
    uint8_t buttons;
} ScriptedInput;

/* Each seat has one pawn, and predicts it. */
typedef struct Pawn {
    tr_fix x;
    tr_id ride;
    uint64_t note_mix; /* of every Note so far, in order */
    uint32_t presses;  /* ticks with SCRIPTED_PRESS */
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
    uint64_t words[SCRIPTED_SLAB_WORDS];
} Slab;

/* These are each a Number. A Tent is predicted by its owner, counts its owner's presses, and is disposed by
 * SCRIPTED_STRIKE. A Purse is for its owner, and a Plot for nobody. A Fuse is a timer, and a Note a command. */
static const tr_type PAWN = {1}, SHELL = {2}, CART = {3}, CRATE = {4}, SLAB = {5}, TENT = {6}, PURSE = {7}, PLOT = {8},
                     FUSE = {9}, NOTE = {10}, BANG = {11};

typedef void scripted_fn(tr_world *world);

/* The test's script. Each function is optional. */
extern struct scripted_script {
    scripted_fn *define, *start; /* after the game's own */
    scripted_fn *next_tick;      /* in the server's next tick, once */
    scripted_fn *every_tick;     /* in each of the server's ticks */
} scripted;

/* SCRIPTED_POISON and a Note of SCRIPTED_BAD_NOTE fail a step on the server. */
extern const tr_game scripted_game;
extern const oracle_rules scripted_rules;

/* The first node of a type that the seat owns, or null. */
tr_id scripted_find(tr_world *world, tr_type type, tr_seat owner);
/* Returns the seat's pawn, which must exist. */
Pawn scripted_pawn(tr_world *world, tr_seat seat);
Pawn *scripted_write_pawn(tr_world *world, tr_seat seat);
/* Crates are children of the scene, and are found by key. */
tr_id scripted_add_crate(tr_world *world, uint64_t key, Crate crate);
tr_id scripted_crate(tr_world *world, uint64_t key);

#endif
