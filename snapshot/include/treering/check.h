/* The determinism check, for a game's own tests. It plays the game several ways at once, and reports where they first
 * differ:
 *
 *     tr_check_report report;
 *     if (tr_check(&(tr_check_desc){.game = &my_game, .seed = 1}, &report)) puts(report.message);
 */
#ifndef TREERING_CHECK_H
#define TREERING_CHECK_H

#include <treering/jobs.h>
#include <treering/replay.h>

TR_BEGIN_C

/* The runs of a check. The straight run is a plain one without rollbacks, and each other run is compared with it. */
typedef enum tr_check_run {
    TR_CHECK_STRAIGHT = 0, /* in a report: a write in this run bypassed the write call, or a step failed */
    TR_CHECK_SECOND = 1,   /* a second run, on other memory and capacities, and with entities in another order */
    TR_CHECK_RELOAD = 2,   /* a new world, loaded from a snapshot file every 32 ticks */
    TR_CHECK_FULL = 3,     /* a run that mispredicts 4 ticks ahead, and rolls everything back at every tick */
    TR_CHECK_SELECTIVE = 4 /* the same, but rolling back only what the mistake reached, and reusing calls */
} tr_check_run;

/* Says where a check failed. A string is empty where it does not apply. */
typedef struct tr_check_report {
    tr_check_run run; /* the run that differed from the straight run */
    tr_tick tick;
    char system[TR_MAX_NAME + 1]; /* the first system whose result differed; "(start)" for the first state */
    char type[TR_MAX_NAME + 1];
    char path[512], field[128];    /* as in tr_difference */
    char expected[64], actual[64]; /* the field's value in the straight run, and in `run` */
    char message[1024];            /* all of the above as a sentence, or any other failure */
    uint64_t reserved[8];
} tr_check_report;

/* Reports progress: the straight run has reached `tick`, and the other runs are about to follow. Return false to end
 * the check early. */
typedef bool tr_check_progress_fn(tr_tick tick, tr_tick last_tick, void *user);

/* Reports the checksum of a type just after a system wrote it in the straight run. The first state is reported under
 * the system "(start)". The checksums should be the same on every machine. */
typedef void tr_check_hash_fn(tr_tick tick, const char *system, const char *type, uint64_t checksum, void *user);

/* Reports, at the end of the check, a type that a system used in any run. Its own `type` and terms are left out. `type`
 * is NULL if the system read input. */
typedef void tr_check_touch_fn(const char *system, const char *type, bool writes, void *user);

/* Reports where the check is about to run the game's code, so that a crash or a hang can be located. Outside a system,
 * `system` is "(start)", "(bot)", "(load)" or "(engine)". During "(engine)", hooks and the callbacks of foreign state
 * may run. */
typedef void tr_check_position_fn(tr_check_run run, tr_tick tick, const char *system, void *user);

/* Describes a check. Only `game` is required. */
typedef struct tr_check_desc {
    const tr_game *game;
    /* Goes to the game's `make_setup` and `bot`. A game without a bot gets random bytes as input. */
    uint64_t seed;
    uint32_t seats; /* default 2, or the nearest number that the game takes */
    uint64_t ticks; /* default 600, or all of the replay */
    /* Optional. Supplies the first state, inputs and commands in place of the seed. The replay need not have been
     * opened with a game. */
    tr_replay *replay;
    /* Optional. Receives a replay of the straight run. If a tick of the bots fails, the replay includes its inputs. */
    tr_file record;
    /* The callbacks are optional, and each gets `user`. */
    tr_check_progress_fn *on_progress;
    tr_check_hash_fn *on_hash;
    tr_check_touch_fn *on_touch;
    void *user;
    tr_allocator allocator;
    /* Optional. The same game from a second copy of its shared library, for the reload run. This is the only way to
     * catch a field that holds the address of a function, a string or a static, because such an address is otherwise
     * the same throughout a process. */
    const tr_game *relocated;
    union {
        tr_check_position_fn *on_position; /* optional */
        uint64_t on_position_room_;        /* keeps the size on 32-bit targets */
    };
    /* Makes a replay of a crash in this tick, if not 0. Nothing is compared: only the straight run is played, up to the
     * tick before, and `record` then gets this tick's inputs without running it. Cannot be used with `replay`. */
    tr_tick record_until;
    union {
        /* Optional. The second run makes the calls of its entity systems on these threads, which can expose calls that
         * share memory. `allocator` must then be safe to call from several threads. */
        const tr_jobs *jobs;
        uint64_t jobs_room_; /* keeps the size on 32-bit targets */
    };
    uint64_t reserved[5];
} tr_check_desc;

/* Runs the check, and fills in `report`. Returns TR_OK if every run agrees, and TR_ERR_DIVERGED at the first difference
 * or bypassed write. Any other status means that a run failed. The runs take turns on the calling thread. */
TR_API tr_status tr_check(const tr_check_desc *desc, tr_check_report *report);

TR_END_C
#endif
