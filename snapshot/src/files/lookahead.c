#include "lookahead.h"

#include "replay_state.h"

void tr_lookahead_destroy(tr_lookahead *ahead, const tr_allocator *allocator) {
    if (ahead) {
        tr_world *world = ahead->player.world;
        tr_player_release(&ahead->player);
        tr_world_destroy(world);
        tr_free(allocator, ahead);
    }
}

static tr_status create(tr_replay *replay) {
    tr_lookahead *ahead = tr_alloc_zero(&replay->allocator, 1, sizeof *ahead);
    if (!ahead) {
        return tr_container_out_of_memory(&replay->container);
    }
    tr_world *world = tr_replay_start_world(replay, &replay->game, 0, &replay->allocator);
    if (!world || tr_player_attach(&ahead->player, replay, world)) {
        tr_lookahead_destroy(ahead, &replay->allocator);
        return replay->error.status;
    }
    replay->ahead = ahead;
    return TR_OK;
}

/* `status` is that of loading the keyframe. */
static tr_status reset(tr_lookahead *ahead, tr_tick keyframe, tr_status status) {
    ahead->loaded = status == TR_OK;
    ahead->suspect = ahead->finished = false;
    ahead->confirmed = ahead->keyframe = keyframe;
    return status;
}

static tr_status begin_at(tr_replay *replay, tr_tick keyframe) {
    tr_lookahead *ahead = replay->ahead;
    return ahead->loaded && ahead->keyframe == keyframe
               ? TR_OK
               : reset(ahead, keyframe, tr_player_load(&ahead->player, replay, keyframe));
}

tr_status tr_lookahead_start_from(tr_replay *replay, const tr_snapshot *state) {
    const tr_status status = replay->ahead ? TR_OK : create(replay);
    if (!replay->ahead) {
        return status;
    }
    tr_player *player = &replay->ahead->player;
    player->base = replay->player.base;
    player->base_checksum = replay->player.base_checksum;
    return reset(replay->ahead, state->tick,
                 tr_replay_forward_error(replay, player->world, tr_snapshot_load(player->world, state, NULL, 0)));
}

static tr_status advance(tr_replay *replay, bool to_keyframe) {
    tr_lookahead *ahead = replay->ahead;
    tr_evidence evidence = {.fidelity = TR_FIDELITY_UNCHECKED};
    tr_status status = tr_player_step(&ahead->player, replay);
    const tr_tick now = ahead->player.world->history.now;
    const bool at_keyframe = tr_replay_has_keyframe(replay, now);
    if (tr_is_step_failure(status)) {
        evidence.fidelity = TR_FIDELITY_DIVERGED;
        status = TR_OK;
    } else if (!status && (at_keyframe || !(to_keyframe || ahead->suspect))) {
        status = tr_player_compare(&ahead->player, replay, false, &evidence);
    }
    /* Damage further on is no fault of the tick that was asked for. It only ends the search. */
    const bool damaged = status == TR_ERR_DAMAGED;
    if (damaged) {
        evidence = (tr_evidence){.fidelity = TR_FIDELITY_UNCHECKED};
        status = TR_OK;
    }
    if (evidence.checksum_matches) {
        ahead->confirmed = now;
        ahead->confirmed_as = evidence.fidelity;
    }
    ahead->suspect |= evidence.has_checksum && !evidence.checksum_matches;
    ahead->finished = at_keyframe || damaged || now == replay->last_tick || evidence.fidelity == TR_FIDELITY_DIVERGED;
    ahead->last = evidence;
    ahead->divergence = replay->error;
    ahead->loaded = status == TR_OK;
    return status;
}

tr_status tr_look_ahead(tr_replay *replay, const tr_evidence *own, tr_fidelity *fidelity) {
    const tr_tick tick = replay->player.world->history.now;
    tr_status status = replay->ahead ? TR_OK : create(replay);
    status = status ? status : begin_at(replay, replay->ticks.items[tr_replay_keyframe_before(replay, tick)]);
    const tr_lookahead *ahead = replay->ahead;
    while (!status && !ahead->finished && (own->has_checksum || ahead->confirmed < tick)) {
        status = advance(replay, own->has_checksum);
    }
    if (status) {
        return status;
    }
    /* Values that agree at the keyframe, under a checksum that does not, show that bookkeeping has changed. */
    const bool bookkeeping = ahead->last.fidelity == TR_FIDELITY_VALUES && !ahead->last.checksum_matches;
    if (!own->has_checksum && ahead->confirmed >= tick) {
        *fidelity = ahead->confirmed_as;
    } else if (own->has_checksum && replay->player.comparer.meaning == TR_MISMATCH_IS_SUSPECT && !bookkeeping) {
        *fidelity = TR_FIDELITY_DIVERGED;
        tr_player_refuse_checksum(&replay->player, replay, own);
    } else if (ahead->last.fidelity == TR_FIDELITY_DIVERGED) {
        *fidelity = TR_FIDELITY_DIVERGED;
        tr_error_set(&replay->error, TR_ERR_DIVERGED, "%s", ahead->divergence.message);
    } else {
        *fidelity = TR_MAX(ahead->last.fidelity, TR_FIDELITY_KEYFRAMES);
    }
    return TR_OK;
}
