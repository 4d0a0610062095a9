/* A game as one value: its types, systems, input struct and first state. Local play, peers, servers, replays and the
 * tools all take the same tr_game. */
#ifndef TREERING_GAME_H
#define TREERING_GAME_H

#include <treering/replicate.h>
#include <treering/world.h>

TR_BEGIN_C

enum { TR_DEFAULT_TICK_RATE = 60 };

/* Receives what a bot does in one tick. The memory at `input` and `payload` starts as all zero. */
typedef struct tr_bot_turn {
    void *input;     /* the game's input struct, for the bot to fill in */
    tr_type command; /* set this to a command type to send a command as well */
    void *payload;   /* that command's payload, for the bot to fill in */
    uint64_t reserved[4];
} tr_bot_turn;

/* Describes a game.
 *
 * If a call fails inside `define` or `start`, the match fails to start, so those functions need not check each call.
 * TR_ERR_GONE and TR_ERR_ABSENT do not count as such failures. Either function can also refuse with tr_fail. */
typedef struct tr_game {
    const char *name;    /* identifies the game in files and to other machines */
    uint32_t version;    /* change it whenever the logic changes */
    uint32_t tick_rate;  /* ticks per second; default TR_DEFAULT_TICK_RATE */
    tr_input_desc input; /* the struct that each seat supplies for each tick */
    /* Registers the game's types and systems in a new world. */
    void (*define)(tr_world *world, void *context);
    /* Optional. Builds the first state from the match's setup, such as a seed, a stage and character picks. The
     * `on_join` systems run afterwards, for each seat that is there from the start. */
    void (*start)(tr_world *world, const void *setup, size_t setup_size, void *context);
    /* Optional. Chooses a seat's input for the next tick, and stores it in `turn`. The bot may read the world but not
     * change it. `seed` is the same for every seat and tick. */
    void (*bot)(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context);
    void *context;       /* read-only assets, passed to every callback here */
    uint64_t asset_hash; /* a hash of those assets, which machines compare before they play together */
    /* Optional, for tools. Makes a match's setup from a seed. Returns the setup's size, and stores the setup if it fits
     * in `capacity`. Default: the seed as 8 little-endian bytes. */
    size_t (*make_setup)(uint64_t seed, void *setup, size_t capacity, void *context);
    /* Optional, for servers. Picks the nodes that a seat sees, by calling tr_view_add. The function may read the world
     * but not change it. Default: every seat sees the whole scene. */
    tr_view_fn *view;
    uint32_t min_seats, max_seats; /* how many seats a match of this game can have; default any number */
    uint64_t reserved[16];
} tr_game;

/* Makes a match's setup from a seed, with the game's `make_setup` or its default. Returns the setup's size, and stores
 * the setup only if it fits in `capacity` bytes. */
TR_API size_t tr_game_make_setup(const tr_game *game, uint64_t seed, void *setup, size_t capacity);

/* Returns the game in a shared library, so that `treering --game` can load it. The game's library defines and exports
 * this function; treering does not. The tr_game must stay valid for as long as the library is loaded. */
TR_API const tr_game *tr_game_entry(void);

/* Gives the game of a library that takes an argument, such as the path of its assets. If the library exports this,
 * the command calls it in place of tr_game_entry, once for each copy of the library that it loads. `argument` is the
 * text of --game-arg, or NULL. To refuse it, write the reason into `error`, which is never NULL, and return NULL. */
TR_API const tr_game *tr_game_entry_with(const char *argument, tr_error *error);

/* Describes one match of a game. Every machine in the match must give the same values. */
typedef struct tr_match_desc {
    const tr_game *game;
    uint32_t seats;     /* the number of player slots, late seats included */
    uint32_t location;  /* as in tr_world_desc */
    tr_tick first_tick; /* the tick of the first state */
    const void *setup;  /* bytes for the game's `start`, at most TR_MAX_SETUP_SIZE */
    size_t setup_size;
    uint32_t late_seats; /* this many of the highest seats start empty, and can join later */
    uint64_t reserved[8];
} tr_match_desc;

/* Creates a world at the first tick of a match, for the caller to advance with tr_step and free with tr_world_destroy.
 * Runs the game's `define` and `start`, and then joins the seats. The world can go back `history` ticks. `allocator`
 * may be NULL. Returns NULL on failure. */
TR_API tr_world *tr_game_start(const tr_match_desc *match, uint32_t history, const tr_allocator *allocator,
                               tr_error *error);

TR_END_C
#endif
