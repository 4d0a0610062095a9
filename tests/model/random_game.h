/* A game made up from a seed: a random tree of types, and systems, handlers and hooks that each run a random
 * routine. Each system declares just what its routine can touch, by the rules in system.h. */
#ifndef RANDOM_GAME_H
#define RANDOM_GAME_H

#include <treering/treering.h>

enum { RG_ACTIONS = 4, RG_SEATS = 2, RG_CROWD = 10, RG_PLAIN_SYSTEMS = 10, RG_SYSTEMS = 40, RG_LOCATION = 5 };

/* Simulated types come in clans, and each clan has one type of every other category. */
enum {
    RG_CLANS = 4,
    RG_CLAN = 3,
    RG_TYPES = RG_CLANS * RG_CLAN,
    RG_TIMERS = RG_TYPES + 1,
    RG_MESSAGES = RG_TIMERS + RG_CLANS,
    RG_FOREIGN = RG_MESSAGES + RG_CLANS,
    RG_EVENTS = RG_FOREIGN + 1,
    RG_COMMANDS = RG_EVENTS + RG_CLANS,
    RG_EFFECTS = RG_COMMANDS + RG_CLANS,
    RG_END = RG_EFFECTS + RG_CLANS
};

static inline uint32_t rg_clan_of(tr_type type) {
    return (type.number - 1U) / RG_CLAN;
}

/* rg_of_clan(RG_TIMERS, type) is the timer type of that type's clan. */
static inline tr_type rg_of_clan(uint32_t first, tr_type type) {
    return (tr_type){(uint16_t)(first + rg_clan_of(type))};
}

/* A bit for each type number up to RG_FOREIGN. Bit 0 is the scene. */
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
    RG_START_TIMER,
    RG_POKE_TIMER,
    RG_SEND,
    RG_PUBLISH,
    RG_EMIT,
    RG_READ_FOREIGN,
    RG_WRITE_FOREIGN,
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

typedef enum rg_form {
    RG_RUN,
    RG_UPDATE,
    RG_START,
    RG_WATCH,
    RG_ON_TIMER,
    RG_ON_MESSAGE,
    RG_ON_COMMAND,
    RG_ON_JOIN,
    RG_ON_LEAVE
} rg_form;

typedef struct rg_routine {
    struct random_game *game;
    uint64_t salt;
    uint32_t count;
    rg_action actions[RG_ACTIONS];
    rg_form form;
    tr_type subject; /* the system's `type` */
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
    uint64_t hash_mask;         /* if not 0, narrows the ids */
    rg_type types[RG_MESSAGES]; /* timers only have parents */
    rg_routine subscribers[RG_CLANS][2];
    rg_routine systems[RG_SYSTEMS];
    uint32_t system_count;
    uint32_t depth; /* of the routines that are running */
} random_game;

/* The game points into `g`, which must stay where it is. */
void random_game_make(random_game *g, uint64_t seed);

/* A library's state, whose size varies, and whose saved bytes hold an address that its hash leaves out. */
typedef struct rg_library {
    const void *self;
    uint32_t count;
    uint64_t words[100];
} rg_library;

/* Registers the types and systems. */
void rg_define(tr_world *world, void *context);

/* Everything that a routine reads is folded into one number, which decides all that it does. */
void rg_run(tr_world *world, rg_routine *routine, uint64_t number);
/* Derives the footprint of every routine. */
void rg_trace(random_game *g);

#endif
