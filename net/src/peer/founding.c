/* A founder starts once every other has bound it, and has said that it has bound all the rest. So no connection is
 * still being made when the first timeout begins to run. */
#include "state.h"

#include "sim/src/logic/step.h"
#include "snapshot/src/files/recorder.h"

void tr_founding_delay_inputs(tr_peer *peer) {
    for (tr_seat seat = peer->seat; peer->member && tr_is_own(peer, seat); seat++) {
        peer->log.known[seat - 1] = TR_MIN(peer->reached + peer->input_delay, peer->last_tick);
    }
}

/* A seat that is taken may be held by this machine's former self. It gets the seat if that one stays silent. */
static void consider(tr_peer *peer, tr_partner *partner) {
    bool taken = false;
    for (tr_seat seat = partner->seat; tr_claims(partner, seat); seat++) {
        const tr_seat_state *state = tr_state_of(peer, seat);
        if (state->holder && !tr_is_listening(peer, state->holder) && tr_is_listening(peer, partner)) {
            tr_partner_drop(peer, state->holder, TR_BYE_REPLACED);
        }
        taken |= state->holder != NULL;
    }
    if (!taken) {
        tr_membership_bind(peer, partner);
    } else if (peer->port.now_ns - partner->greeted_ns > 2 * peer->port.interruption_ns) {
        tr_partner_drop(peer, partner, TR_BYE_SEAT);
    }
}

static bool all_founders_say(const tr_peer *peer, uint32_t flags) {
    bool all = true;
    TR_EACH_SEAT(seat, peer) {
        const tr_seat_state *state = tr_state_of(peer, seat);
        all = all && (tr_is_own(peer, seat) || state->tenure.standing == TR_VACANT ||
                      (state->holder && (state->holder->roster.flags & flags) == flags));
    }
    return all;
}

bool tr_founding_is_complete(const tr_peer *peer) {
    return peer->member && (peer->running || all_founders_say(peer, 0));
}

static bool all_have_our_state(const tr_peer *peer) {
    bool all = true;
    TR_EACH_PARTNER(partner, peer) {
        all = all && (!partner->bound || partner->roster.resumed == peer->resumed);
    }
    return all;
}

static void start(tr_peer *peer) {
    peer->running = true;
    TR_EACH_SEAT(seat, peer) {
        tr_state_of(peer, seat)->heard_ns = peer->port.now_ns;
    }
    tr_set_recordability(peer->world, TR_RECORDABLE, NULL);
    tr_release_final(peer->world);
    tr_clock_start(peer);
    tr_roster_announce(peer);
    const uint32_t founders = peer->seats - peer->charter.late_seats;
    tr_port_notify(&peer->port, TR_MATCH_STARTED, peer->seat, peer->world->history.now,
                   founders == 1 ? "the match has started" : "all %" PRIu32 " seats are connected", founders);
}

void tr_founding_reconcile(tr_peer *peer) {
    TR_EACH_PARTNER(partner, peer) {
        if (tr_resume_refuse(peer, partner)) {
            continue;
        }
        const uint32_t flags = partner->roster.flags;
        if (flags & TR_IS_MEMBER && flags & TR_IS_RUNNING && !(flags & TR_YOU_ARE_BOUND)) {
            tr_guest_begin(peer);
            return;
        }
        if (partner->founder && !partner->bound) {
            consider(peer, partner);
        }
    }
    if (all_founders_say(peer, TR_YOU_ARE_BOUND | TR_HAS_FOUNDERS) && all_have_our_state(peer)) {
        start(peer);
    } else if (peer->port.now_ns - peer->announced_ns >= TR_SECOND_NS) {
        /* A founder ignores a seat's new address for as long as it holds a connection to the old one. */
        peer->announced_ns = peer->port.now_ns;
        tr_roster_announce(peer);
    }
}
