/* What a peer does with each kind of packet. */
#include "state.h"

#define OFFER_NS (5 * TR_SECOND_NS)

static tr_bye objection(const tr_peer *peer, const tr_partner *partner, const tr_hello *hello) {
    uint32_t spectators = 0;
    TR_EACH_PARTNER(other, peer) {
        spectators += other->greeted && !other->seat;
    }
    if (!hello->seat) {
        return spectators < peer->max_spectators && peer->seat ? TR_BYE_QUIETLY : TR_BYE_FULL;
    }
    bool fits = hello->seat_count > 0 && hello->seat + hello->seat_count - 1 <= peer->seats &&
                (!partner->identity || partner->identity == hello->seat);
    const bool founding = peer->member && !peer->running && !hello->guest;
    for (tr_seat seat = hello->seat; fits && seat < hello->seat + hello->seat_count; seat++) {
        fits = !founding || (!tr_is_own(peer, seat) && tr_state_of(peer, seat)->tenure.standing == TR_SEATED);
    }
    const bool expected = !founding || !partner->dialled ||
                          (partner->dialled >= hello->seat && partner->dialled < hello->seat + hello->seat_count);
    return fits && expected ? TR_BYE_QUIETLY : TR_BYE_SEAT;
}

static void hear_hello(tr_peer *peer, tr_partner *partner, const tr_hello *hello) {
    const char *differing = tr_hello_disagreement(&peer->hello, hello);
    const tr_bye why = differing ? TR_BYE_QUIETLY : objection(peer, partner, hello);
    /* Our own hello goes first, so that the other side can name a difference too. */
    tr_partner_greet(peer, partner);
    partner->greeted = partner->owes_roster = true;
    partner->greeted_ns = peer->port.now_ns;
    partner->seat = hello->seat;
    if (differing) {
        tr_port_notify(&peer->port, TR_MATCH_REFUSED, hello->seat, peer->world->history.now, "%s has a different %s",
                       tr_name_of_seat(hello->seat).text, differing)
            ->why = TR_BYE_MISMATCH;
    }
    if (partner->dialled) {
        tr_state_of(peer, partner->dialled)->refused = differing;
        tr_state_of(peer, partner->dialled)->unreachable = false;
    }
    if (differing || why) {
        tr_partner_drop(peer, partner, why);
        return;
    }
    partner->seat_count = hello->seat ? hello->seat_count : 0;
    partner->founder = hello->seat && !hello->guest;
    tr_membership_reconcile(peer);
}

static tr_seat offer_seat(tr_peer *peer) {
    TR_EACH_SEAT(seat, peer) {
        tr_seat_state *state = tr_state_of(peer, seat);
        bool empty = !tr_is_own(peer, seat) && !(state->offered && peer->port.now_ns - state->offered_ns < OFFER_NS) &&
                     (!peer->running || state->tenure.standing != TR_SEATED || state->interrupted);
        TR_EACH_PARTNER(partner, peer) {
            empty = empty && !(tr_claims(partner, seat) && tr_is_listening(peer, partner));
        }
        if (empty && peer->member) {
            state->offered = true;
            state->offered_ns = peer->port.now_ns;
            return seat;
        }
    }
    return 0;
}

static tr_status hear_stranger(tr_peer *peer, tr_partner *partner, uint8_t kind, tr_reader *reader) {
    tr_hello hello;
    if (kind == TR_PACKET_HELLO && tr_hello_read(reader, &hello)) {
        partner->channel.heard_ns = peer->port.now_ns;
        hear_hello(peer, partner, &hello);
        return TR_OK;
    }
    if (kind == TR_PACKET_ENQUIRY && !partner->answered) {
        partner->answered = true;
        tr_answer_send(&peer->port, &partner->channel, peer->world, &peer->charter, peer->running, peer->seat,
                       tr_get_varint(reader) ? offer_seat(peer) : 0);
        return TR_OK;
    }
    /* Unreliable packets may overtake the hello. */
    return kind == TR_PACKET_PING || kind & TR_PACKET_INPUTS ? TR_OK : TR_ERR_DAMAGED;
}

static tr_status hear_roster(tr_peer *peer, tr_partner *partner, tr_reader *reader) {
    tr_roster roster;
    if (!tr_roster_read(peer, partner, reader, &roster)) {
        return TR_ERR_DAMAGED;
    }
    TR_EACH_SEAT(seat, peer) {
        const tr_tenure *tenure = &roster.tenures[seat - 1];
        const bool same = tenure->first == partner->roster.tenures[seat - 1].first;
        partner->has[seat - 1] = TR_MAX(same ? partner->has[seat - 1] : 0, tenure->last);
    }
    partner->roster = roster;
    if (!(roster.flags & TR_IS_MEMBER)) {
        partner->founder = false;
        tr_membership_unbind(peer, partner);
        peer->guest.sponsor = peer->guest.sponsor == partner ? NULL : peer->guest.sponsor;
    } else if (partner == peer->guest.sponsor) {
        tr_guest_hear_roster(peer, &roster);
    }
    tr_membership_reconcile(peer);
    return TR_OK;
}

static tr_status hear_ping(tr_peer *peer, tr_partner *partner, tr_reader *reader) {
    const tr_timing timing = tr_clock_read(reader, 0);
    const uint32_t flags = tr_get_up_to(reader, TR_IS_READY | TR_HAS_ALL);
    if (reader->failed) {
        return TR_ERR_DAMAGED;
    }
    partner->ready = flags & TR_IS_READY;
    partner->has_all |= (flags & TR_HAS_ALL) != 0;
    tr_clock_note(peer, partner, &timing);
    return TR_OK;
}

static tr_status hear_relay(tr_peer *peer, const tr_partner *partner, tr_reader relay) {
    uint64_t until;
    if (partner == peer->guest.sponsor) {
        return tr_guest_hear_relay(peer, relay);
    }
    return partner->bound && tr_relay_check(peer, relay, &until) ? tr_relay_learn(peer, relay) : TR_ERR_DAMAGED;
}

static tr_status hear_partner(tr_peer *peer, tr_partner *partner, uint8_t kind, tr_reader *reader) {
    switch (kind) {
    case TR_PACKET_ROSTER:
        return hear_roster(peer, partner, reader);
    case TR_PACKET_PING:
        return hear_ping(peer, partner, reader);
    case TR_PACKET_RELAY:
        return hear_relay(peer, partner, *reader);
    case TR_PACKET_ASK:
        partner->wants_first_state = partner->bound && !peer->running;
        partner->visit = partner->visit || partner->bound ? partner->visit : TR_HAS_ASKED;
        return TR_OK;
    case TR_PACKET_FRAGMENT:
        if (partner == peer->source || (partner == peer->guest.sponsor && !peer->guest.welcomed)) {
            return tr_transfer_receive(&peer->port, &partner->incoming, reader, TR_MAX_TRANSFER);
        }
        return partner->bound ? tr_agreement_hear_fragment(peer, partner, reader) : TR_ERR_DAMAGED;
    default:
        return kind & TR_PACKET_INPUTS ? tr_inputs_receive(peer, partner, kind, reader) : TR_ERR_DAMAGED;
    }
}

tr_status tr_partner_hear(tr_peer *peer, tr_partner *partner, const tr_transport_event *event) {
    tr_reader reader;
    const uint8_t kind = tr_channel_open(&peer->port, &partner->channel, event, &reader);
    if (kind == TR_PACKET_BYE) {
        const tr_bye why = (tr_bye)tr_get_up_to(&reader, TR_BYE_COUNT - 1);
        const bool started_without_us = peer->member && !peer->running && partner->bound &&
                                        partner->roster.flags & TR_IS_RUNNING && why == TR_BYE_SILENT;
        partner->connected = false;
        tr_partner_drop(peer, partner, why);
        if (started_without_us) {
            tr_guest_begin(peer);
        }
        return TR_OK;
    }
    if (!partner->greeted) {
        return hear_stranger(peer, partner, kind, &reader);
    }
    const tr_status status = hear_partner(peer, partner, kind, &reader);
    partner->channel.heard_ns = status ? partner->channel.heard_ns : peer->port.now_ns;
    return status;
}
