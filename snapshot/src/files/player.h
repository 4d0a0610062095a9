/* A player is a world that a replay's keyframes and ticks are fed to. Failures go to the replay's error. */
#ifndef TR_PLAYER_H
#define TR_PLAYER_H

#include "fidelity.h"
#include "tick_block.h"

#include <treering/replay.h>

typedef struct tr_player {
    tr_world *world;
    tr_migration migration;
    tr_comparer comparer;
    tr_tick base;           /* of the keyframe that was last loaded */
    uint64_t base_checksum; /* that keyframe's, as recorded */
    tr_bytes packed;        /* one tick's inputs, in the game's form */
    tr_values inputs;       /* the same as structs */
} tr_player;

/* A world of the game for the file's match, before any state is loaded. NULL on failure. */
tr_world *tr_replay_start_world(tr_replay *replay, const tr_game *game, uint32_t history,
                                const tr_allocator *allocator);

/* `player` starts as zero, but for the callback of its migration's report, and must stay where it is. It does not own
 * the world. Release it before that is destroyed, even if this fails. */
tr_status tr_player_attach(tr_player *player, tr_replay *replay, tr_world *world);
void tr_player_release(tr_player *player);

/* The last keyframe at or before `tick`, in the game's form. NULL on failure. The caller destroys it. */
tr_snapshot *tr_player_keyframe(tr_player *player, tr_replay *replay, tr_tick tick);
/* Loads that keyframe. */
tr_status tr_player_load(tr_player *player, tr_replay *replay, tr_tick tick);
/* What was recorded of a tick, in the game's form. Its commands are then the world's submitted ones. */
tr_status tr_player_read(tr_player *player, tr_replay *replay, tr_tick tick, tr_tick_entry *entry);
/* Runs the tick after the world's present. */
tr_status tr_player_step(tr_player *player, tr_replay *replay);

/* What one tick shows by itself. */
typedef struct tr_evidence {
    tr_fidelity
        fidelity; /* TR_FIDELITY_UNCHECKED if it shows nothing. With a divergence, the replay's error says why. */
    bool has_checksum;
    bool checksum_matches; /* as it is, or in the recorded form */
    uint64_t checksum, recorded;
} tr_evidence;

/* Compares the world's present with the recording. `thorough` compares a keyframe even if the checksum matches. */
tr_status tr_player_compare(tr_player *player, tr_replay *replay, bool thorough, tr_evidence *evidence);
/* Sets the replay's error for a checksum that differs. Returns TR_ERR_DIVERGED. */
tr_status tr_player_refuse_checksum(const tr_player *player, tr_replay *replay, const tr_evidence *evidence);

/* Whether a status is a failure of the game's step, and not of the file or the memory. */
bool tr_is_step_failure(tr_status status);

#endif
