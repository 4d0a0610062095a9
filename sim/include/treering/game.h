/* A game as one value. Local play, matches and tools all take the same one. */
#ifndef TREERING_GAME_H
#define TREERING_GAME_H

#include <treering/replicate.h>
#include <treering/world.h>

TR_BEGIN_C

enum { TR_DEFAULT_TICK_RATE = 60 };

/* What a bot does in one tick. Everything that it points to starts as zero. */
typedef struct tr_bot_turn {
    void *input;
    tr_type command; /* set this to send a command too, and fill in its payload */
    void *payload;
    uint64_t reserved[4];
} tr_bot_turn;

/* A call that fails inside `define` or `start` fails the whole start, so they need not check each one. TR_ERR_GONE
 * and TR_ERR_ABSENT do not count. They can refuse with tr_fail. */
typedef struct tr_game {
    const char *name;
    uint32_t version;   /* change it whenever the logic changes */
    uint32_t tick_rate; /* ticks per second; default TR_DEFAULT_TICK_RATE */
    tr_input_desc input;
    /* Registers the types and systems. */
    void (*define)(tr_world *world, void *context);
    /* Builds the first state from the match's setup: seed, stage, character picks. Then the seats join. */
    void (*start)(tr_world *world, const void *setup, size_t setup_size, void *context);
    /* Optional. Plays a seat's next tick. It may read the world but not change it. `seed` is the same for every seat
     * and tick. */
    void (*bot)(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context);
    void *context;       /* read-only assets */
    uint64_t asset_hash; /* stands for them when peers compare their games */
    /* Optional, for tools. Makes up a setup from a seed. Returns its size, and stores it if it fits. Default: the seed
     * as 8 little-endian bytes. */
    size_t (*make_setup)(uint64_t seed, void *setup, size_t capacity, void *context);
    /* Optional, for servers. Picks what a seat sees, with tr_view_add. It may read the world but not change it.
     * Default: the whole scene. */
    tr_view_fn *view;
    uint32_t min_seats, max_seats; /* that a match of it can have; default any number */
    uint64_t reserved[16];
} tr_game;

/* Calls the game's `make_setup`, or its default. */
TR_API size_t tr_game_make_setup(const tr_game *game, uint64_t seed, void *setup, size_t capacity);

/* The one function that a game's shared library exports, so that `treering --game` can load it. The game must stay
 * valid for as long as the library is loaded. treering itself does not define it. */
TR_API const tr_game *tr_game_entry(void);

/* One match of a game. Every machine in it must give the same values. */
typedef struct tr_match_desc {
    const tr_game *game;
    uint32_t seats;
    uint32_t location;
    tr_tick first_tick;
    const void *setup;
    size_t setup_size;
    uint32_t late_seats; /* the last so many seats start empty, and can join later */
    uint64_t reserved[8];
} tr_match_desc;

/* A world at the first tick of a match, for local play: drive it with tr_step. `allocator` may be NULL. */
TR_API tr_world *tr_game_start(const tr_match_desc *match, uint32_t history, const tr_allocator *allocator,
                               tr_error *error);

TR_END_C
#endif
