/* A game made up from a seed: a random tree of types, and systems and hooks that each run a random routine. Each
 * system declares just what its routine can touch, by the rules in system.h. */
#ifndef RANDOM_GAME_H
#define RANDOM_GAME_H

#include <treering/treering.h>

enum { RG_TYPES = 12, RG_SYSTEMS = 10, RG_ACTIONS = 4, RG_SEATS = 2, RG_CROWD = 10 };

/* A bit for each type number. Bit 0 is the scene. */
typedef uint32_t rg_types;

typedef struct rg_value {
    uint64_t n;
    tr_id target;
} rg_value;

typedef struct rg_input {
    uint8_t buttons;
} rg_input;

typedef enum rg_verb {
    RG_READ_INPUT,
    RG_READ_ALL,
    RG_READ_BELOW,
    RG_FOLLOW,
    RG_WRITE_ONE,
    RG_WRITE_JOINED,
    RG_POINT,
    RG_CREATE,
    RG_DISPOSE,
    RG_MOVE,
    RG_GIVE,
    RG_VERBS
} rg_verb;

typedef struct rg_action {
    rg_verb verb;
    tr_type type, other;
    uint32_t odds; /* it happens one time in this many */
} rg_action;

typedef struct rg_footprint {
    rg_types reads, writes;
    bool input;
} rg_footprint;

typedef struct rg_routine {
    struct random_game *game;
    uint64_t salt;
    uint32_t count;
    rg_action actions[RG_ACTIONS];
    rg_footprint footprint;
    tr_tick last_write; /* for the test to read; no part of the game */
} rg_routine;

typedef struct rg_type {
    rg_types parents; /* what it may hang on */
    tr_type target;   /* what its nodes point at */
    rg_routine awake, destroy;
} rg_type;

typedef struct random_game {
    tr_game game;
    uint64_t seed;
    uint64_t hash_mask; /* if not 0, narrows the ids */
    rg_type types[RG_TYPES + 1];
    rg_routine systems[RG_SYSTEMS];
    uint32_t depth; /* of the routines that are running */
} random_game;

/* The game points into `g`, which must stay where it is. */
void random_game_make(random_game *g, uint64_t seed);

/* Everything that a routine reads is folded into one number, which decides all that it does. */
void rg_run(tr_world *world, rg_routine *routine, uint64_t number);
/* Derives the footprint of every routine. */
void rg_trace(random_game *g);

#endif
