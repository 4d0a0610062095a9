#include "ballots.h"

#include "inputs.h"
#include "roster.h"

enum { IS_CLOSED = 1, IS_ADMISSION = 2 };

static bool send_ballot(tr_mesh *mesh, tr_remote *remote, uint32_t flags, uint64_t last) {
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_BALLOT, true);
    tr_put_varint(writer, flags);
    tr_votes_write(&mesh->seating->votes, last, writer);
    return tr_channel_send(mesh->session, &remote->channel, &packet);
}

static bool send_latest(tr_mesh *mesh, tr_remote *remote) {
    const tr_votes *votes = &mesh->seating->votes;
    return send_ballot(mesh, remote, votes->closed ? IS_CLOSED : 0, tr_votes_latest(votes));
}

void tr_ballot_update(tr_mesh *mesh, tr_remote *remote) {
    const uint64_t version = mesh->seating->votes.version;
    if (remote->bound && remote->voter.ballot_sent != version && send_latest(mesh, remote)) {
        remote->voter.ballot_sent = version;
    }
}

bool tr_ballot_send_admission(tr_mesh *mesh, tr_remote *remote) {
    return send_ballot(mesh, remote, IS_ADMISSION, remote->follower.admission_list);
}

tr_status tr_ballot_receive(tr_mesh *mesh, tr_remote *remote, tr_reader *reader) {
    const uint32_t flags = tr_get_up_to(reader, IS_ADMISSION);
    const bool admission = flags == IS_ADMISSION;
    if (reader->failed || !remote->seat || (admission && remote != tr_mesh_followed(mesh)) ||
        !tr_votes_read(&mesh->seating->votes, *reader, admission)) {
        return TR_ERR_DAMAGED;
    }
    remote->voter.has_voted = true;
    remote->voter.closed |= flags == IS_CLOSED;
    return TR_OK;
}

/* Our lists, and the newcomers that we have seated, rest on every input of the ticks that we have completed. If only we
 * had some of those, as when their sender has just crashed, the others would go on from another history. */
static void hand_over_inputs(tr_mesh *mesh) {
    tr_roster roster = tr_roster_make(mesh);
    roster.tenures[mesh->seating->own_seat].left = true;
    tr_inputs_send(mesh, true);
    TR_EACH_REMOTE(remote, mesh) {
        if (remote->bound && remote->roster.flags & TR_YOU_ARE_BOUND && tr_roster_send(mesh, remote, &roster)) {
            tr_batches_send_complete(mesh, remote);
        }
    }
}

/* To leave on purpose without a ballot says that we have never voted, so a bye must not follow one that was not sent.
 */
void tr_leave_match(tr_mesh *mesh) {
    if (tr_mesh_next(mesh, NULL) && tr_is_playing(mesh->seating)) {
        hand_over_inputs(mesh);
    }
    TR_EACH_REMOTE(remote, mesh) {
        const bool votes = tr_is_playing(mesh->seating) && remote->seat && !remote->probe;
        tr_votes_retire(&mesh->seating->votes);
        const bool told = remote->accepted && (!votes || send_latest(mesh, remote));
        tr_mesh_close(mesh, remote, told ? TR_BYE_LEFT : TR_BYE_QUIETLY);
    }
}
