/* Members must agree on the tick at which each seat joins and leaves, with no machine in charge.
 *
 * A join is agreed through the inputs: a sponsor's admission rides in its own stream, and nobody can get past that
 * tick without it. The seat is taken a window later, which no peer can have reached yet.
 *
 * A leave cannot go that way, since the leaver holds the stream up. Whoever gives a machine up *freezes* its seats,
 * and all who hear of that do the same. From then on only survivors pass on its inputs, so the most that any of
 * them has cannot grow. Once every member's roster shows the same seats frozen, that most is the last tick. */
#include "state.h"

void tr_membership_bind(tr_peer *peer, tr_partner *partner) {
    const tr_transport *transport = &peer->port.transport;
    char address[TR_MAX_ADDRESS + 1];
    const bool has_address =
        transport->address && transport->address(transport->user, partner->channel.connection, address, sizeof address);
    partner->bound = true;
    partner->acknowledged = tr_state_of(peer, peer->seat)->tenure.first;
    partner->lead_samples = 0;
    /* What it had as a guest says nothing of what it has now. */
    TR_EACH_SEAT(seat, peer) {
        partner->has[seat - 1] = partner->roster.tenures[seat - 1].last;
    }
    tr_agreement_reset(peer, partner->seat);
    for (tr_seat seat = partner->seat; tr_claims(partner, seat); seat++) {
        tr_seat_state *state = tr_state_of(peer, seat);
        state->holder = partner;
        state->heard_ns = peer->port.now_ns;
        if (has_address && !(state->address_given && state->tenure.first == 0)) {
            memcpy(state->address, address, sizeof address);
            state->address_first = state->tenure.first;
        }
    }
    tr_roster_announce(peer);
}

void tr_membership_unbind(tr_peer *peer, tr_partner *partner) {
    for (tr_seat seat = partner->seat; partner->bound && tr_claims(partner, seat); seat++) {
        tr_seat_state *state = tr_state_of(peer, seat);
        state->holder = NULL;
        tr_agreement_forget(peer, seat);
        state->tenure.standing = peer->running ? TR_FROZEN : TR_SEATED;
        tr_roster_announce(peer);
    }
    if (partner->bound && !peer->running) {
        /* A saved state that was on its way must not be taken for a guest's. */
        tr_transfer_release(&peer->port, &partner->incoming);
        tr_transfer_release(&peer->port, &partner->outgoing);
        peer->source = peer->source == partner ? NULL : peer->source;
    }
    partner->bound = partner->wants_first_state = false;
}

void tr_membership_freeze(tr_peer *peer, tr_seat seat, tr_bye why) {
    tr_seat_state *state = tr_state_of(peer, seat);
    if (state->holder) {
        tr_partner_drop(peer, state->holder, why);
    }
    state->tenure.standing = TR_FROZEN;
    tr_roster_announce(peer);
}

void tr_membership_report(tr_peer *peer, tr_seat seat) {
    const tr_tenure *tenure = &tr_state_of(peer, seat)->tenure;
    tr_tenure *reported = &tr_state_of(peer, seat)->reported;
    if (tenure->first != reported->first) {
        *reported = (tr_tenure){TR_SEATED, tenure->first, 0};
        if (tenure->first > 0) {
            tr_port_notify(&peer->port, TR_MATCH_JOINED, seat, peer->first_tick + tenure->first,
                           "seat %d joins at tick %" PRIu64, seat, peer->first_tick + tenure->first);
        }
    }
    const bool ever_taken = tenure->first > 0 || seat <= peer->seats - peer->charter.late_seats;
    if (tenure->standing == TR_VACANT && ever_taken && tenure->last < peer->last_tick &&
        (reported->standing != TR_VACANT || reported->last != tenure->last)) {
        *reported = *tenure;
        tr_port_notify(&peer->port, TR_MATCH_DISCONNECTED, seat, peer->first_tick + tenure->last,
                       "seat %d has disconnected after tick %" PRIu64, seat, peer->first_tick + tenure->last);
    }
}

/* An empty seat's input is zero. */
static void fill(tr_peer *peer, tr_seat seat, uint64_t until, tr_note_kind last_note) {
    while (peer->log.known[seat - 1] < TR_MIN(until, peer->last_tick)) {
        tr_prediction_learn(
            peer, seat,
            &(tr_run){.note.kind = (uint8_t)(peer->log.known[seat - 1] + 1 == until ? last_note : TR_NOTE_NONE)});
    }
}

void tr_membership_lead_in(tr_peer *peer, tr_seat seat) {
    fill(peer, seat, tr_state_of(peer, seat)->tenure.first, TR_NOTE_JOIN);
}

static void vacate(tr_peer *peer, tr_seat seat) {
    tr_tenure *tenure = &tr_state_of(peer, seat)->tenure;
    tenure->standing = TR_VACANT;
    tenure->last = peer->log.known[seat - 1];
    fill(peer, seat, tenure->last + 1, TR_NOTE_LEAVE);
    tr_membership_report(peer, seat);
    tr_roster_announce(peer);
}

/* The partner has given us up, or has another end to some tenure. Our histories have parted for good. */
static bool has_parted(const tr_peer *peer, const tr_partner *partner) {
    bool parted = false;
    TR_EACH_SEAT(seat, peer) {
        const tr_tenure *theirs = &partner->roster.tenures[seat - 1];
        const tr_tenure *ours = &tr_state_of(peer, seat)->tenure;
        const uint64_t held = ours->standing == TR_VACANT ? ours->last : peer->log.known[seat - 1];
        parted |= theirs->first == ours->first && ((theirs->standing != TR_SEATED && tr_is_own(peer, seat)) ||
                                                   (theirs->standing == TR_VACANT && held > theirs->last) ||
                                                   (ours->standing == TR_VACANT && theirs->last > held));
    }
    return parted;
}

/* Two machines may have dialled each other. The one that came later picks the connection, and the other follows. */
static bool may_bind(const tr_peer *peer, const tr_partner *partner) {
    if (partner->bound || !(partner->roster.flags & TR_IS_MEMBER)) {
        return false;
    }
    const uint64_t ours = tr_state_of(peer, peer->seat)->tenure.first;
    const uint64_t theirs = tr_state_of(peer, partner->seat)->tenure.first;
    const bool we_pick = ours > theirs || (ours == theirs && peer->seat > partner->seat);
    /* Two founders bind each other before the start or never. */
    bool may = (ours > 0 || theirs > 0) &&
               (we_pick ? tr_is_listening(peer, partner) : (partner->roster.flags & TR_YOU_ARE_BOUND) != 0);
    for (tr_seat seat = partner->seat; may && tr_claims(partner, seat); seat++) {
        const tr_seat_state *state = tr_state_of(peer, seat);
        may = !state->holder && !tr_is_own(peer, seat) && state->tenure.standing == TR_SEATED &&
              state->tenure.first == partner->roster.tenures[seat - 1].first;
    }
    return may && !has_parted(peer, partner);
}

/* Takes over what one member has frozen or decided. It may drop any partner. */
static void follow(tr_peer *peer, tr_partner *partner) {
    if (partner->bound && has_parted(peer, partner)) {
        tr_partner_drop(peer, partner, TR_BYE_QUIETLY);
    }
    for (tr_seat seat = 1; seat <= peer->seats && partner->bound; seat++) {
        const tr_tenure theirs = partner->roster.tenures[seat - 1];
        const tr_tenure *ours = &tr_state_of(peer, seat)->tenure;
        if (theirs.first != ours->first || theirs.standing == TR_SEATED) {
            continue;
        }
        if (ours->standing == TR_SEATED) {
            tr_membership_freeze(peer, seat, TR_BYE_SILENT);
        }
        if (partner->bound && ours->standing == TR_FROZEN && theirs.standing == TR_VACANT &&
            peer->log.known[seat - 1] == theirs.last) {
            vacate(peer, seat);
        }
    }
}

static bool all_have_frozen_alike(const tr_peer *peer) {
    bool alike = true;
    TR_EACH_SEAT(seat, peer) {
        const tr_seat_state *state = tr_state_of(peer, seat);
        if (state->tenure.standing != TR_SEATED || tr_is_own(peer, seat)) {
            continue;
        }
        alike = alike && state->holder && state->holder->roster.admissions == peer->admissions;
        TR_EACH_SEAT(other, peer) {
            alike = alike && (state->holder->roster.tenures[other - 1].standing == TR_SEATED) ==
                                 (tr_state_of(peer, other)->tenure.standing == TR_SEATED);
        }
    }
    return alike;
}

static void decide_leaves(tr_peer *peer) {
    TR_EACH_SEAT(seat, peer) {
        bool has_all = tr_state_of(peer, seat)->tenure.standing == TR_FROZEN && all_have_frozen_alike(peer);
        TR_EACH_SEAT(other, peer) {
            const tr_partner *holder = tr_state_of(peer, other)->holder;
            has_all = has_all && (!holder || holder->roster.tenures[seat - 1].last <= peer->log.known[seat - 1]);
        }
        if (has_all) {
            vacate(peer, seat);
        }
    }
}

bool tr_membership_is_settled(const tr_peer *peer, tr_seat seat) {
    const uint64_t first = tr_state_of(peer, seat)->tenure.first;
    bool settled = true;
    TR_EACH_SEAT(other, peer) {
        const tr_seat_state *state = tr_state_of(peer, other);
        if (state->tenure.standing == TR_SEATED && !tr_is_own(peer, other)) {
            const tr_tenure *theirs = state->holder ? &state->holder->roster.tenures[seat - 1] : NULL;
            settled = settled && theirs &&
                      (theirs->first > first || (theirs->first == first && theirs->standing == TR_VACANT));
        }
    }
    return settled;
}

/* The same on every member that has all the inputs of that tick. */
static bool is_granted(const tr_peer *peer, uint64_t tick, tr_note note) {
    bool empty = note.kind == TR_NOTE_ADMIT && note.seat >= 1 && note.count >= 1 &&
                 note.seat + note.count - 1 <= peer->seats && peer->last_tick - tick > peer->window;
    for (tr_seat seat = note.seat; empty && seat < note.seat + note.count; seat++) {
        const tr_tenure *tenure = &tr_state_of(peer, seat)->tenure;
        empty = tenure->standing == TR_VACANT && tenure->last < tick;
    }
    return empty;
}

static bool admit(tr_peer *peer, uint64_t tick, tr_note note) {
    const bool empty = is_granted(peer, tick, note);
    for (tr_seat seat = note.seat; empty && seat < note.seat + note.count; seat++) {
        tr_seat_state *state = tr_state_of(peer, seat);
        state->tenure = (tr_tenure){TR_SEATED, tick + peer->window, 0};
        state->heard_ns = peer->port.now_ns;
        state->interrupted = false;
        tr_membership_lead_in(peer, seat);
        tr_membership_report(peer, seat);
        tr_roster_announce(peer);
    }
    peer->admissions += empty;
    return empty;
}

/* An admission wipes out the tenure before it, after which we could not help a member that lacks its end. */
static bool can_complete(tr_peer *peer, uint64_t tick) {
    bool can = true;
    TR_EACH_SEAT(seat, peer) {
        if (tr_state_of(peer, seat)->tenure.standing == TR_VACANT) {
            fill(peer, seat, tick, TR_NOTE_NONE);
        }
        can = can && peer->log.known[seat - 1] >= tick;
    }
    TR_EACH_SEAT(sponsor, peer) {
        const tr_note note = tr_input_log_extras(&peer->log, sponsor, tick)->note;
        const bool granted = can && is_granted(peer, tick, note);
        for (tr_seat seat = note.seat; granted && seat < note.seat + note.count; seat++) {
            can = can && tr_membership_is_settled(peer, seat);
        }
    }
    return can;
}

static void complete_ticks(tr_peer *peer) {
    while (peer->complete < peer->log.known[peer->seat - 1] && can_complete(peer, peer->complete + 1)) {
        const uint64_t tick = ++peer->complete;
        bool ours = false;
        TR_EACH_SEAT(seat, peer) {
            const tr_note note = tr_input_log_extras(&peer->log, seat, tick)->note;
            const bool admitted = admit(peer, tick, note);
            ours = seat == peer->seat ? admitted : ours;
        }
        if (tr_input_log_extras(&peer->log, peer->seat, tick)->note.kind == TR_NOTE_ADMIT) {
            tr_sponsor_decide(peer, tick, ours);
        }
    }
}

void tr_membership_reconcile(tr_peer *peer) {
    if (peer->member && !peer->running) {
        tr_founding_reconcile(peer);
    }
    if (!peer->member || !peer->running) {
        return;
    }
    TR_EACH_PARTNER(partner, peer) {
        if (may_bind(peer, partner)) {
            tr_membership_bind(peer, partner);
        }
        follow(peer, partner);
    }
    decide_leaves(peer);
    complete_ticks(peer);
}
