/* The determinism check, for a game's own tests:
 *
 *     tr_check_report report;
 *     if (tr_check(&(tr_check_desc){.game = &my_game, .seed = 1}, &report)) puts(report.message);
 */
#ifndef TREERING_CHECK_H
#define TREERING_CHECK_H

#include <treering/replay.h>

TR_BEGIN_C

/* What a straight run is compared with. */
typedef enum tr_check_run {
    TR_CHECK_STRAIGHT = 0, /* nothing: a write in that run bypassed the write call, or a step failed */
    TR_CHECK_SECOND = 1,   /* a second run, on other memory contents, addresses and capacities */
    TR_CHECK_RELOAD = 2,   /* a new world, loaded from a snapshot file every 32 ticks */
    TR_CHECK_FULL = 3,     /* a run that mispredicts 4 ticks ahead, and rolls everything back at every tick */
    TR_CHECK_SELECTIVE = 4 /* the same, rolling back only the plan */
} tr_check_run;

/* A string is empty where it does not apply. */
typedef struct tr_check_report {
    tr_check_run run;
    tr_tick tick;
    char system[TR_MAX_NAME + 1]; /* the first whose result differed; "(start)" for the first state */
    char type[TR_MAX_NAME + 1];
    char path[512], field[128]; /* as in a diff */
    char expected[64], actual[64];
    char message[1024]; /* all of that as a sentence, or any other failure */
    uint64_t reserved[8];
} tr_check_report;

/* The straight run has got to `tick`, and the others are about to follow. Return false to end the check early. */
typedef bool tr_check_progress_fn(tr_tick tick, tr_tick last_tick, void *user);
/* For each type that a system wrote in the straight run: its checksum once that system had returned. The first
 * state comes under the system "(start)". These are the same on every machine. */
typedef void tr_check_hash_fn(tr_tick tick, const char *system, const char *type, uint64_t checksum, void *user);
/* At the end, for each type that a system touched in any run, apart from its own. The type is NULL for input. */
typedef void tr_check_touch_fn(const char *system, const char *type, bool writes, void *user);
/* Tells where the check is about to run the game's code, so that a crash or a hang can be located. Outside a system,
 * `system` is "(start)", "(bot)", "(load)" or "(engine)"; the last may call hooks and the functions of foreign state.
 */
typedef void tr_check_position_fn(tr_check_run run, tr_tick tick, const char *system, void *user);

typedef struct tr_check_desc {
    const tr_game *game;
    /* The seed makes the setup, and the inputs through the game's bot. A game without one gets random bytes. */
    uint64_t seed;
    uint32_t seats; /* default 2, or the nearest that the game takes */
    uint64_t ticks; /* default 600, or all of the replay */
    /* Takes the first state, inputs and commands from here instead. It need not have been opened with a game. */
    tr_replay *replay;
    tr_file record; /* optional: gets a replay of the straight run, with the inputs of a bots' tick that fails */
    /* Each is optional. */
    tr_check_progress_fn *on_progress;
    tr_check_hash_fn *on_hash;
    tr_check_touch_fn *on_touch;
    void *user;
    tr_allocator allocator;
    /* Optional: the same game from a second copy of its library, for the reloaded run. Only this shows the address of
     * a function, a string or a static in a field, which is otherwise the same throughout a process. */
    const tr_game *relocated;
    union {
        tr_check_position_fn *on_position; /* optional */
        uint64_t on_position_room_;        /* keeps the size on 32-bit targets */
    };
    /* If not 0, nothing is compared: the straight run alone goes up to this tick, and `record` gets its inputs without
     * running it. That makes a replay of a crash in this tick. Not with `replay`. */
    tr_tick record_until;
    uint64_t reserved[6];
} tr_check_desc;

/* TR_OK if every run agrees, and TR_ERR_DIVERGED at the first difference or bypassed write. Any other status is a
 * failure to run. The runs take turns on the calling thread. */
TR_API tr_status tr_check(const tr_check_desc *desc, tr_check_report *report);

TR_END_C
#endif
