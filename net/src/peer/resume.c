/* Before a resumed match starts, the founders that have no snapshot get the state from one that has. Each roster says
 * which saved state its sender has, and nobody starts until all say the same. */
#include "state.h"

#include "net/src/resume.h"
#include "sim/src/base/hash.h"

#include <treering/checksum.h>

/* Who is present is no part of a checksum, but it decides which joins are run. */
static uint64_t fingerprint(const tr_world *world, uint64_t checksum) {
    const tr_seatset *present = &world->history.current->present;
    uint64_t words[] = {checksum, world->history.now, XXH3_64bits(present->bytes, sizeof present->bytes)};
    return tr_hash_words(words, TR_COUNT_OF(words)) | 1;
}

static void adopt_world(tr_peer *peer, uint64_t checksum) {
    tr_prediction_restart(peer, checksum);
    tr_founding_delay_inputs(peer);
    peer->resumed = fingerprint(peer->world, checksum);
    tr_roster_announce(peer);
}

tr_status tr_resume_from(tr_peer *peer, const tr_snapshot *from, tr_error *error) {
    if (!peer->member) {
        return tr_error_set(error, TR_ERR_INVALID,
                            "only a seat that starts the match can bring its snapshot: a spectator, a late seat and "
                            "one that rejoins get the state from the players");
    }
    const tr_status status =
        tr_resume(peer->world, from, peer->charter.ticks, peer->seats - peer->charter.late_seats, error);
    uint64_t checksum = 0;
    if (status || tr_checksum(peer->world, peer->world->history.now, &checksum)) {
        return status ? status : tr_error_set(error, TR_ERR_NO_MEMORY, "out of memory for a peer");
    }
    adopt_world(peer, checksum);
    return TR_OK;
}

bool tr_resume_refuse(tr_peer *peer, tr_partner *partner) {
    const tr_roster *theirs = &partner->roster;
    /* One that has none yet can still get ours, unless it is already playing. */
    if (!peer->resumed || !(theirs->flags & TR_IS_MEMBER) || theirs->resumed == peer->resumed ||
        (!theirs->resumed && !(theirs->flags & TR_IS_RUNNING))) {
        return false;
    }
    /* Our roster goes first, so that the other side can name the difference too. */
    const tr_roster ours = tr_roster_of(peer);
    tr_roster_send(peer, partner, &ours);
    tr_partner_refuse(peer, partner,
                      theirs->resumed ? "resumes from a different snapshot" : "is playing without the snapshot");
    return true;
}

static void ask(tr_peer *peer) {
    TR_EACH_PARTNER(partner, peer) {
        if (!peer->source && partner->bound && partner->roster.resumed && partner->roster.flags & TR_YOU_ARE_BOUND) {
            tr_packet packet;
            tr_packet_begin(&packet, TR_PACKET_ASK, true);
            peer->source = tr_channel_send(&peer->port, &partner->channel, &packet) ? partner : NULL;
        }
    }
}

tr_status tr_resume_advance(tr_peer *peer) {
    TR_EACH_PARTNER(partner, peer) {
        if (partner->wants_first_state) {
            partner->wants_first_state = false;
            tr_sponsor_send_state(peer, partner);
        }
    }
    if (!peer->resumed) {
        ask(peer);
    }
    if (!peer->source || !tr_transfer_is_whole(&peer->source->incoming)) {
        return TR_OK;
    }
    uint64_t checksum = 0;
    const tr_status status = tr_guest_load_state(peer, peer->source, &checksum);
    if (!status) {
        peer->source = NULL;
        adopt_world(peer, checksum);
    }
    return status == TR_ERR_NO_MEMORY ? status : TR_OK;
}
