/* Reading and playing a replay. A snapshot file opens too, as a replay of one tick. Beyond an index of keyframes,
 * memory does not grow with the length. */
#ifndef TREERING_REPLAY_H
#define TREERING_REPLAY_H

#include <treering/file.h>
#include <treering/game.h>

TR_BEGIN_C

typedef struct tr_replay tr_replay;

typedef struct tr_replay_desc {
    tr_file file;
    /* Needed for a world; keyframes can be read without. Another version's file is migrated (migrate.h), and another
     * game's gives TR_ERR_MISMATCH. */
    const tr_game *game;
    uint32_t history; /* ticks that can be stepped back without going to a keyframe; default 64 */
    /* By default the whole file is read and checked. With this, opening reads only its two ends, and damage is
     * found when it is reached. */
    bool trust_index;
    bool salvage; /* open a damaged replay as far as the damage, as if it were cut there */
    tr_allocator allocator;
    uint64_t reserved[8];
} tr_replay_desc;

/* With a game, the world is then at the first tick. */
TR_API tr_replay *tr_replay_open(const tr_replay_desc *desc, tr_error *error);
/* NULL is harmless. */
TR_API void tr_replay_close(tr_replay *replay);
TR_API const tr_error *tr_replay_error(const tr_replay *replay);

/* The pointers are valid until the replay is closed. */
typedef struct tr_replay_info {
    uint32_t format;
    bool is_snapshot;
    bool cut;         /* it lacks its ending, so it was opened up to its last whole chunk */
    const char *game; /* empty if the world had none */
    uint32_t game_version, tick_rate;
    uint64_t asset_hash;
    uint32_t seats, location;
    const void *setup;
    size_t setup_size;
    tr_tick first_tick, last_tick;
    uint32_t keyframe_count;
    const tr_tick *keyframes;
    uint64_t size, usable_size; /* in bytes */
    uint64_t reserved[8];
} tr_replay_info;

TR_API tr_replay_info tr_replay_get_info(const tr_replay *replay);

/* Reads the last keyframe at or before `tick`, migrated if the replay has a game. The caller destroys it. */
TR_API tr_snapshot *tr_replay_keyframe(tr_replay *replay, tr_tick tick);
/* The checksum that was recorded. TR_ERR_ABSENT if that tick has none. */
TR_API tr_status tr_replay_checksum(tr_replay *replay, tr_tick tick, uint64_t *checksum);

/* The replay owns it, and it stays the same object. Read and present it freely; edits and steps give TR_ERR_BUSY.
 * NULL without a game. */
TR_API tr_world *tr_replay_world(const tr_replay *replay);

/* Brings the world to any tick of the replay: to tr_now + 1 for a step forward, and to tr_now - 1 for a step back.
 * Ticks that are only run to get there from a keyframe emit no effects.
 *
 * TR_ERR_DIVERGED means that the world is at that tick, but that the game has not reproduced the recording. A
 * keyframe's tick always shows what was recorded. After any other failure the world is whole. */
TR_API tr_status tr_replay_seek(tr_replay *replay, tr_tick tick);

/* Runs every tick from the present up to `tick`, and compares each with the recorded checksums and keyframes. At
 * the first that differs, it stops there with TR_ERR_DIVERGED. */
TR_API tr_status tr_replay_verify(tr_replay *replay, tr_tick tick);

/* How far a state is known to be the recorded one, from best to worst. */
typedef enum tr_fidelity {
    TR_FIDELITY_EXACT = 0, /* it has the recorded checksum */
    /* Every recorded value is the same. Only bookkeeping differs, or what a later version of the game has added. */
    TR_FIDELITY_VALUES = 1,
    /* That holds at the next keyframe. A patch has made the checksums before it useless, so they were not compared. */
    TR_FIDELITY_KEYFRAMES = 2,
    TR_FIDELITY_UNCHECKED = 3, /* the replay is cut before anything that could be compared, or the call failed */
    TR_FIDELITY_DIVERGED = 4
} tr_fidelity;

/* Gives that of the tick which the latest seek came to, or the worst of the ticks that the latest verification ran. */
TR_API tr_fidelity tr_replay_fidelity(const tr_replay *replay);

/* A copy of the world as it is now, for live play. The caller destroys it. */
TR_API tr_world *tr_replay_branch(tr_replay *replay, uint32_t history);

typedef enum tr_parting_kind {
    TR_NO_PARTING = 0,
    TR_PART_IN_INPUT = 1,
    TR_PART_IN_COMMANDS = 2, /* or in joins and leaves */
    TR_PART_IN_STATE = 3     /* although all that came from outside was the same */
} tr_parting_kind;

typedef struct tr_parting {
    tr_parting_kind kind;
    tr_tick tick;
    /* For an input: the first seat and field that differ, with both values. */
    tr_seat seat;
    char field[128], a[64], b[64];
    uint64_t reserved[4];
} tr_parting;

/* Finds the first of the ticks that both have in which they differ, from what is recorded alone. It needs no game.
 * A failure, such as other field tables or no tick in common, is in tr_replay_error(a). */
TR_API tr_status tr_replay_compare(tr_replay *a, tr_replay *b, tr_parting *parting);

TR_END_C
#endif
