/* Moving a replay's own world: seeking, verifying and branching. */
#include "replay_state.h"

#include <treering/history.h>

tr_world *tr_replay_world(const tr_replay *replay) {
    return replay->player.world;
}

tr_fidelity tr_replay_fidelity(const tr_replay *replay) {
    return replay->fidelity;
}

/* Lets this call step the replay's world, which is otherwise locked against steps and edits. */
static tr_status acquire_world(tr_replay *replay, tr_tick tick) {
    tr_world *world = replay->player.world;
    if (!world) {
        return tr_error_set(&replay->error, TR_ERR_INVALID, "the replay was opened without a game, so it has no world");
    }
    if (world->run.depth || world->history.controller != TR_BY_PLAYBACK) {
        return tr_error_set(&replay->error, TR_ERR_BUSY, "a replay cannot be moved from a system, hook or listener");
    }
    const tr_status status = tr_replay_require_tick(replay, tick);
    tr_set_controller(world, status ? TR_BY_PLAYBACK : TR_BY_CALLER);
    return status;
}

static tr_status release_world(tr_replay *replay, tr_status status, tr_fidelity fidelity) {
    tr_set_controller(replay->player.world, TR_BY_PLAYBACK);
    replay->fidelity = status ? TR_FIDELITY_UNCHECKED : fidelity;
    return replay->fidelity == TR_FIDELITY_DIVERGED ? TR_ERR_DIVERGED : status;
}

static tr_status load(tr_replay *replay, tr_tick tick) {
    const tr_status status = tr_player_load(&replay->player, replay, tick);
    replay->off_keyframe &= status != TR_OK;
    return status;
}

/* A world that has not come out exactly as a keyframe goes on from the keyframe, so that what a seek gives never
 * depends on where it started. The ticks so far are made final first, or the load would cancel their effects. */
static tr_status return_to_keyframe(tr_replay *replay) {
    tr_world *world = replay->player.world;
    if (!replay->off_keyframe) {
        return TR_OK;
    }
    return tr_replay_forward_error(replay, world, tr_finalize(world, world->history.now))
               ? replay->error.status
               : load(replay, world->history.now);
}

static tr_status step_towards(tr_replay *replay, tr_tick keyframe) {
    tr_world *world = replay->player.world;
    tr_status status = tr_player_step(&replay->player, replay);
    if (tr_is_step_failure(status) && keyframe > world->history.now) {
        return load(replay, keyframe);
    }
    if (!status && tr_replay_has_keyframe(replay, world->history.now)) {
        tr_evidence evidence;
        status = tr_player_compare(&replay->player, replay, false, &evidence);
        replay->off_keyframe = status || evidence.fidelity != TR_FIDELITY_EXACT;
    }
    return status ? status : return_to_keyframe(replay);
}

tr_status tr_replay_judge(tr_replay *replay, tr_fidelity *fidelity) {
    tr_evidence evidence;
    const tr_status status = tr_player_compare(&replay->player, replay, false, &evidence);
    *fidelity = evidence.fidelity;
    return status || evidence.fidelity != TR_FIDELITY_UNCHECKED ? status : tr_look_ahead(replay, &evidence, fidelity);
}

/* Judges one tick of a verification that ends at `last`. */
static tr_status judge_verified(tr_replay *replay, tr_tick last, tr_fidelity *fidelity) {
    tr_evidence evidence;
    tr_status status = tr_player_compare(&replay->player, replay, true, &evidence);
    *fidelity = evidence.fidelity;
    if (status || evidence.fidelity != TR_FIDELITY_UNCHECKED) {
        return status;
    }
    if (evidence.has_checksum && replay->player.comparer.meaning == TR_MISMATCH_IS_SUSPECT) {
        return tr_look_ahead(replay, &evidence, fidelity);
    }
    /* A later tick decides it, and the verification gets there by itself. */
    if (replay->player.world->history.now < last) {
        *fidelity = evidence.has_checksum ? TR_FIDELITY_KEYFRAMES : TR_FIDELITY_EXACT;
        return TR_OK;
    }
    /* A divergence that shows only after `last` may also have begun after it. */
    status = tr_look_ahead(replay, &evidence, fidelity);
    *fidelity = TR_MIN(*fidelity, TR_FIDELITY_UNCHECKED);
    return status;
}

tr_status tr_replay_seek(tr_replay *replay, tr_tick tick) {
    tr_world *world = replay->player.world;
    tr_status status = acquire_world(replay, tick);
    if (status) {
        return status;
    }
    const tr_typeset wanted_effects = world->outboxes.wanted_effects;
    const tr_tick keyframe = replay->ticks.items[tr_replay_keyframe_before(replay, tick)];
    if (tick >= world->history.final && tick < world->history.now) {
        status = tr_replay_forward_error(replay, world, tr_rewind(world, tick));
        replay->off_keyframe = false;
    } else if (tick < world->history.now ||
               (keyframe > world->history.now && keyframe - world->history.now > world->history.length)) {
        world->outboxes.wanted_effects = (tr_typeset){0};
        status = load(replay, tick);
    }
    status = status ? status : return_to_keyframe(replay);
    while (!status && world->history.now < tick) {
        status = step_towards(replay, keyframe);
    }
    world->outboxes.wanted_effects = wanted_effects;
    tr_fidelity fidelity = TR_FIDELITY_UNCHECKED;
    status = status ? status : tr_replay_judge(replay, &fidelity);
    return release_world(replay, status, fidelity);
}

tr_status tr_replay_verify(tr_replay *replay, tr_tick tick) {
    tr_world *world = replay->player.world;
    tr_status status = acquire_world(replay, tick);
    if (status) {
        return status;
    }
    tr_fidelity weakest = TR_FIDELITY_EXACT;
    while (!status && weakest != TR_FIDELITY_DIVERGED && world->history.now < tick) {
        tr_fidelity fidelity = TR_FIDELITY_UNCHECKED;
        status = return_to_keyframe(replay);
        status = status ? status : tr_player_step(&replay->player, replay);
        if (!status) {
            status = judge_verified(replay, tick, &fidelity);
            replay->off_keyframe = fidelity != TR_FIDELITY_EXACT && tr_replay_has_keyframe(replay, world->history.now);
        }
        weakest = TR_MAX(weakest, fidelity);
    }
    return release_world(replay, status, weakest);
}

tr_world *tr_replay_branch(tr_replay *replay, uint32_t history) {
    tr_world *world = replay->player.world;
    if (acquire_world(replay, replay->last_tick)) {
        return NULL;
    }
    tr_set_controller(world, TR_BY_PLAYBACK);
    tr_snapshot *present = tr_snapshot_take(world, world->history.now, NULL, 0);
    tr_world *branch = present ? tr_replay_start_world(replay, &replay->game, history, &replay->allocator) : NULL;
    if (!present) {
        tr_replay_forward_error(replay, world, world->run.error.status);
    } else if (branch && tr_replay_forward_error(replay, branch, tr_snapshot_load(branch, present, NULL, 0))) {
        tr_world_destroy(branch);
        branch = NULL;
    }
    tr_snapshot_destroy(present);
    return branch;
}
