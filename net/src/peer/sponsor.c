#include "state.h"

#define FEED_NS (TR_SECOND_NS / 20)

/* A guest that cannot be served must not hold up the match. After a lack of memory, it will call again. */
bool tr_sponsor_send_state(tr_peer *peer, tr_partner *partner) {
    tr_snapshot *snapshot = tr_snapshot_take(peer->world, peer->world->history.final, NULL, 0);
    const tr_status status =
        snapshot ? tr_transfer_begin(&peer->port, &partner->outgoing, snapshot, TR_WELCOME) : TR_ERR_NO_MEMORY;
    tr_snapshot_destroy(snapshot);
    if (status || partner->outgoing.size > TR_MAX_TRANSFER) {
        tr_partner_drop(peer, partner, status == TR_ERR_NO_MEMORY ? TR_BYE_QUIETLY : TR_BYE_FULL);
        return false;
    }
    return true;
}

static void welcome(tr_peer *peer, tr_partner *guest) {
    if (!tr_sponsor_send_state(peer, guest)) {
        return;
    }
    guest->visit = TR_IS_FED;
    guest->welcomed = guest->fed = tr_peer_final(peer);
    guest->owes_roster = true;
}

static bool has_fallen_behind(const tr_peer *peer, const tr_partner *guest) {
    bool behind = false;
    TR_EACH_SEAT(seat, peer) {
        behind |= !tr_input_log_holds(&peer->log, seat, guest->fed + 1);
    }
    return behind;
}

/* Only final ticks are fed, so that the last of a match goes with its checksum. */
static void feed(tr_peer *peer, tr_partner *guest) {
    const uint64_t final = tr_peer_final(peer);
    if (has_fallen_behind(peer, guest)) {
        tr_partner_drop(peer, guest, TR_BYE_BEHIND);
    } else if (guest->visit == TR_IS_ADMITTED) {
        tr_relay_feed(peer, guest, guest->proposed);
        if (guest->fed == guest->proposed && tr_roster_send(peer, guest, &guest->admission)) {
            guest->visit = TR_NO_VISIT;
        }
    } else if (peer->port.now_ns - guest->fed_ns >= FEED_NS ||
               final >= TR_MIN(guest->fed + peer->window, peer->last_tick)) {
        guest->fed_ns = peer->port.now_ns;
        tr_relay_feed(peer, guest, final);
    }
}

void tr_sponsor_serve(tr_peer *peer) {
    TR_EACH_PARTNER(guest, peer) {
        if (guest->visit == TR_HAS_ASKED) {
            welcome(peer, guest);
        } else if (guest->visit != TR_NO_VISIT) {
            feed(peer, guest);
        }
    }
}

tr_note tr_sponsor_propose(tr_peer *peer, uint64_t tick) {
    TR_EACH_PARTNER(guest, peer) {
        /* As a member it may have to relay inputs from two windows back, so it must have been fed those. */
        bool due = guest->visit == TR_IS_FED && guest->ready && guest->seat && tr_is_listening(peer, guest) &&
                   (guest->welcomed == 0 || tick > guest->welcomed + 2 * (uint64_t)peer->window);
        /* The roster with the leave goes out first, or other guests would never hear of it. */
        due = due && !guest->owes_roster;
        for (tr_seat seat = guest->seat; due && tr_claims(guest, seat); seat++) {
            const tr_tenure *tenure = &tr_state_of(peer, seat)->tenure;
            due = tenure->standing == TR_VACANT && tenure->last < tick && tr_membership_is_settled(peer, seat);
        }
        if (due && peer->last_tick - tick > peer->window) {
            guest->visit = TR_IS_PROPOSED;
            guest->proposed = tick;
            return (tr_note){TR_NOTE_ADMIT, (uint8_t)guest->seat, (uint8_t)guest->seat_count};
        }
    }
    return (tr_note){0};
}

void tr_sponsor_decide(tr_peer *peer, uint64_t tick, bool admitted) {
    TR_EACH_PARTNER(guest, peer) {
        if (guest->visit == TR_IS_PROPOSED && guest->proposed == tick) {
            guest->visit = admitted ? TR_IS_ADMITTED : TR_IS_FED;
            guest->admission = tr_roster_of(peer);
            guest->admission.flags |= TR_YOU_ARE_SEATED;
        }
    }
}
