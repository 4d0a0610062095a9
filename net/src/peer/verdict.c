#include "verdict.h"

#include "net/src/session/result.h"

static void vote(tr_verdict *verdict) {
    const tr_mesh *mesh = verdict->mesh;
    tr_votes *votes = &mesh->seating->votes;
    if (!votes->closed) {
        tr_votes_close(votes, mesh->checksums->latest.checksum);
    }
    bool all_have_voted = true;
    TR_EACH_REMOTE(remote, mesh) {
        all_have_voted = all_have_voted && (!remote->bound || remote->voter.closed);
    }
    if (tr_votes_all_in_effect(votes)) {
        verdict->kind = TR_AGREED;
        verdict->checksum = mesh->checksums->latest.checksum;
    } else if (all_have_voted && verdict->kind == TR_NO_VERDICT) {
        verdict->kind = TR_NOT_AGREED;
    }
}

static bool has_heard_from_all(const tr_verdict *verdict) {
    const tr_mesh *mesh = verdict->mesh;
    const bool member = mesh->seating->member;
    bool all = !member || verdict->kind != TR_NO_VERDICT;
    TR_EACH_REMOTE(remote, mesh) {
        all = all && (remote->voter.has_verdict || !(member ? remote->bound : tr_is_player(remote)));
    }
    return all;
}

tr_status tr_verdict_update(tr_verdict *verdict) {
    const tr_mesh *mesh = verdict->mesh;
    const tr_driver *driver = mesh->driver;
    const tr_tick_checksum *ours = &mesh->checksums->latest;
    verdict->pending_ns = tr_has_result(mesh->session) ? verdict->pending_ns : mesh->session->now_ns;
    if (!mesh->seating->running || ours->tick != driver->last_tick) {
        return TR_OK;
    }
    if (!mesh->session->transport.poll) {
        return tr_result_confirm_alone(driver);
    }
    if (mesh->seating->member) {
        vote(verdict);
    }
    if (tr_has_result(mesh->session)) {
        return TR_OK;
    }
    if (verdict->kind == TR_AGREED) {
        tr_result_compare(driver, ours->checksum, verdict->checksum);
    } else if (has_heard_from_all(verdict)) {
        tr_result_deny(driver, TR_NO_MAJORITY, ours->checksum,
                       mesh->seating->member
                           ? "no majority of the players has backed this checksum; others may have another"
                           : "none of the players that could be reached has said that a majority backs this checksum");
    }
    return TR_OK;
}

void tr_verdict_send(const tr_verdict *verdict, tr_remote *remote) {
    tr_session *session = verdict->mesh->session;
    if (!tr_is_playing(verdict->mesh->seating) || remote->voter.verdict_sent == verdict->kind) {
        return;
    }
    tr_packet none;
    tr_packet_begin(&none, TR_PACKET_RESULT, true);
    if (verdict->kind == TR_AGREED ? tr_result_send(session, &remote->channel, verdict->checksum)
                                   : tr_channel_send(session, &remote->channel, &none)) {
        remote->voter.verdict_sent = verdict->kind;
    }
}

tr_status tr_verdict_receive(tr_verdict *verdict, tr_remote *remote, tr_reader *reader) {
    const bool agreed = tr_reader_has_more(reader);
    if (!remote->seat || (agreed && !tr_result_read(reader, &verdict->checksum))) {
        return TR_ERR_DAMAGED;
    }
    verdict->kind = agreed ? TR_AGREED : verdict->kind;
    remote->voter.has_verdict = true;
    return TR_OK;
}

/* A program often exits when it has finished, which would cost a guest the last ticks if they were lost on the way. So
 * a guest that is following gets a moment to say that it has them. One that is still loading gets none. */
bool tr_verdict_is_done_with(const tr_verdict *verdict, const tr_remote *remote) {
    const tr_session *session = verdict->mesh->session;
    if (remote->bound) {
        return remote->voter.has_verdict && remote->voter.verdict_sent == verdict->kind;
    }
    return !remote->follower.stage || !remote->follower.has_state || remote->follower.has_end ||
           !tr_is_live(verdict->mesh, remote) || session->now_ns - verdict->pending_ns > session->interruption_ns;
}
