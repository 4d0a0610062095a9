/* Reading and playing a replay. A snapshot file opens too, as a replay of one tick. Apart from an index of keyframes
 * (the whole states that a replay holds), memory use does not grow with the replay's length. */
#ifndef TREERING_REPLAY_H
#define TREERING_REPLAY_H

#include <treering/file.h>
#include <treering/game.h>

TR_BEGIN_C

/* An open replay file, and the world that plays it. */
typedef struct tr_replay tr_replay;

/* Describes a replay to open. */
typedef struct tr_replay_desc {
    tr_file file;
    /* The game that plays the replay. Without it there is no world, but keyframes and checksums can still be read. A
     * file from another version of the game is migrated (migrate.h). A file from another game gives TR_ERR_MISMATCH. */
    const tr_game *game;
    uint32_t history; /* ticks that can be stepped back without going to a keyframe; default 64 */
    /* Opens faster, by reading only the file's two ends. Damage is then found only when it is reached. By default the
     * whole file is read and checked. */
    bool trust_index;
    bool salvage; /* open a damaged replay as far as the damage, as if it were cut there */
    tr_allocator allocator;
    uint64_t reserved[8];
} tr_replay_desc;

/* Opens a replay. With a game, the replay's world starts at the first tick. Returns NULL on failure. */
TR_API tr_replay *tr_replay_open(const tr_replay_desc *desc, tr_error *error);

/* Closes a replay, and frees its world. `replay` may be NULL. */
TR_API void tr_replay_close(tr_replay *replay);

/* Returns the details of the latest failed call on this replay. */
TR_API const tr_error *tr_replay_error(const tr_replay *replay);

/* Describes an open replay. The pointers are valid until the replay is closed. */
typedef struct tr_replay_info {
    uint32_t format; /* the version of the file format */
    bool is_snapshot;
    bool cut;         /* the file lacks its ending, so it was opened up to its last whole chunk */
    const char *game; /* the game's name; empty if the recorded world had no game */
    uint32_t game_version, tick_rate;
    uint64_t asset_hash;
    uint32_t seats, location;
    const void *setup;
    size_t setup_size;
    tr_tick first_tick, last_tick;
    uint32_t keyframe_count;
    const tr_tick *keyframes;   /* the tick of each keyframe */
    uint64_t size, usable_size; /* bytes in the file, and in the part of it that can be played */
    uint64_t reserved[8];
} tr_replay_info;

/* Returns what the replay records: its game, setup, ticks and keyframes. */
TR_API tr_replay_info tr_replay_get_info(const tr_replay *replay);

/* Reads the last keyframe at or before `tick`, migrated if the replay was opened with a game. Returns NULL on failure.
 * Free the result with tr_snapshot_destroy. */
TR_API tr_snapshot *tr_replay_keyframe(tr_replay *replay, tr_tick tick);

/* Reads the checksum that was recorded for `tick`. Returns TR_ERR_ABSENT if that tick has none. */
TR_API tr_status tr_replay_checksum(tr_replay *replay, tr_tick tick, uint64_t *checksum);

/* Returns the world in which the replay plays, or NULL if the replay was opened without a game. The replay owns the
 * world, and the pointer never changes. Read and present the world freely; edits and steps give TR_ERR_BUSY. */
TR_API tr_world *tr_replay_world(const tr_replay *replay);

/* Brings the world to any tick of the replay. Use tr_now + 1 to step forward, and tr_now - 1 to step back. The ticks
 * that are run only to get there from a keyframe emit no effects.
 *
 * TR_ERR_DIVERGED means that the world is at that tick, but the game has not reproduced the recording. A keyframe's
 * tick always shows what was recorded. After any other failure the world is valid, but may be at another tick. */
TR_API tr_status tr_replay_seek(tr_replay *replay, tr_tick tick);

/* Runs every tick from the current one up to `tick`, and compares each with the recorded checksums and keyframes. Stops
 * at the first tick that differs, with TR_ERR_DIVERGED. */
TR_API tr_status tr_replay_verify(tr_replay *replay, tr_tick tick);

/* How closely a played state is known to match the recording, from best to worst. */
typedef enum tr_fidelity {
    TR_FIDELITY_EXACT = 0, /* the state has the recorded checksum */
    /* Every recorded value is the same. Only bookkeeping differs, or what a later version of the game has added. */
    TR_FIDELITY_VALUES = 1,
    /* Every recorded value is the same at the next keyframe. The checksums before that keyframe were not compared,
     * because a patch of the game has changed them. */
    TR_FIDELITY_KEYFRAMES = 2,
    /* The replay is cut before anything that could be compared, a verification has stopped before what shows a
     * divergence, or the call failed. */
    TR_FIDELITY_UNCHECKED = 3,
    TR_FIDELITY_DIVERGED = 4 /* the state differs from the recording */
} tr_fidelity;

/* Returns the fidelity of the tick that the latest seek reached, or the worst fidelity among the ticks that the latest
 * verification ran. */
TR_API tr_fidelity tr_replay_fidelity(const tr_replay *replay);

/* Copies the replay's world at its current tick into a new world, for the caller to play on with tr_step and free with
 * tr_world_destroy. The new world can go back `history` ticks. Returns NULL on failure. */
TR_API tr_world *tr_replay_branch(tr_replay *replay, uint32_t history);

/* What differs first where two replays diverge. */
typedef enum tr_parting_kind {
    TR_NO_PARTING = 0,       /* nothing: the replays agree on every tick that both have */
    TR_PART_IN_INPUT = 1,    /* a seat's input */
    TR_PART_IN_COMMANDS = 2, /* the commands, joins or leaves */
    TR_PART_IN_STATE = 3     /* the state, although the inputs and commands were the same */
} tr_parting_kind;

/* Says where two replays first diverge. */
typedef struct tr_parting {
    tr_parting_kind kind;
    tr_tick tick;
    /* For TR_PART_IN_INPUT: the first seat and field that differ, and the field's value in each replay. */
    tr_seat seat;
    char field[128], a[64], b[64];
    uint64_t reserved[4];
} tr_parting;

/* Finds the first tick at which two replays differ, among the ticks that both have. It compares only what is recorded,
 * so it needs no game. On a failure, such as different field tables or no tick in common, the details are in
 * tr_replay_error(a).
 *
 * Replays of different versions are migrated, if both were opened with the same game. Their worlds are then played, and
 * end at any tick. Only the values that both versions record are compared. TR_ERR_DIVERGED means that the last ticks
 * could not be compared. */
TR_API tr_status tr_replay_compare(tr_replay *a, tr_replay *b, tr_parting *parting);

TR_END_C
#endif
