#include "state.h"

#include <stdio.h>

#define REDIAL_NS (TR_SECOND_NS / 2)
#define PING_NS (TR_SECOND_NS / 10)

tr_seat_name tr_name_of_seat(tr_seat seat) {
    tr_seat_name name = {"a spectator"};
    if (seat) {
        (void)snprintf(name.text, sizeof name.text, "seat %d", seat);
    }
    return name;
}

void tr_partner_greet(tr_peer *peer, tr_partner *partner) {
    partner->owes_hello = partner->owes_hello && !tr_hello_send(&peer->port, &partner->channel, &peer->hello);
}

void tr_partner_forget(tr_peer *peer, tr_partner *partner) {
    tr_membership_unbind(peer, partner);
    if (peer->guest.sponsor == partner) {
        peer->guest.sponsor = NULL;
    }
    if (partner->dialled) {
        tr_state_of(peer, partner->dialled)->redial_ns = peer->port.now_ns + REDIAL_NS;
    }
    tr_transfer_release(&peer->port, &partner->incoming);
    tr_transfer_release(&peer->port, &partner->outgoing);
    *partner = (tr_partner){0};
}

/* A member's going is reported once its last tick is agreed. */
static void report_loss(tr_peer *peer, const tr_partner *partner, tr_bye why) {
    tr_port *port = &peer->port;
    const char *phrase = tr_bye_phrase(why);
    if (tr_bye_is_refusal(why)) {
        tr_port_notify(port, TR_MATCH_REFUSED, partner->seat, peer->world->history.now, "%s: %s",
                       tr_name_of_seat(partner->seat).text, phrase)
            ->why = why;
    } else if (partner->bound && !peer->running) {
        tr_port_notify(port, TR_MATCH_DISCONNECTED, partner->seat, peer->world->history.now,
                       "seat %d has disconnected before the start", partner->seat)
            ->why = why;
    } else if (partner == peer->guest.sponsor && !tr_guest_has_all(peer)) {
        tr_port_notify(port, TR_MATCH_DROPPED, partner->seat, peer->world->history.now,
                       "no longer following seat %d: %s", partner->seat, phrase)
            ->why = why;
    } else if (partner->visit != TR_NO_VISIT && partner->fed < peer->last_tick) {
        tr_port_notify(port, TR_MATCH_DROPPED, partner->seat, peer->world->history.now, "a guest has gone: %s", phrase)
            ->why = why;
    } else if (partner->dialled && !partner->greeted && !tr_state_of(peer, partner->dialled)->unreachable) {
        tr_state_of(peer, partner->dialled)->unreachable = true;
        tr_port_notify(port, TR_MATCH_UNREACHABLE, partner->dialled, peer->world->history.now, "cannot reach seat %d",
                       partner->dialled);
    }
    if (partner->dialled && tr_bye_is_refusal(why)) {
        tr_state_of(peer, partner->dialled)->refused = true;
    }
}

void tr_partner_drop(tr_peer *peer, tr_partner *partner, tr_bye why) {
    report_loss(peer, partner, why);
    tr_bye_send(&peer->port, &partner->channel, partner->connected ? why : TR_BYE_QUIETLY);
    tr_partner_forget(peer, partner);
}

void tr_partner_refuse(tr_peer *peer, tr_partner *partner, const char *differs) {
    tr_port_notify(&peer->port, TR_MATCH_REFUSED, partner->seat, peer->world->history.now, "seat %d %s", partner->seat,
                   differs)
        ->why = TR_BYE_MISMATCH;
    if (partner->dialled) {
        tr_state_of(peer, partner->dialled)->refused = true;
    }
    tr_membership_unbind(peer, partner);
    tr_partner_drop(peer, partner, TR_BYE_QUIETLY);
}

static tr_partner *partner_on(tr_peer *peer, tr_connection connection) {
    for (size_t i = 0; i < TR_MAX_PARTNERS; i++) {
        if (peer->partners[i].channel.connection.number == connection.number) {
            return &peer->partners[i];
        }
    }
    return NULL;
}

/* When every place is taken, the caller that has been nameless longest makes way. */
static tr_partner *free_place(tr_peer *peer) {
    tr_partner *place = partner_on(peer, (tr_connection){0});
    if (place) {
        return place;
    }
    TR_EACH_PARTNER(partner, peer) {
        if (!partner->greeted && !partner->dialled && (!place || partner->channel.heard_ns < place->channel.heard_ns)) {
            place = partner;
        }
    }
    if (place) {
        tr_partner_drop(peer, place, TR_BYE_QUIETLY);
    }
    return place;
}

void tr_partners_readdress(tr_peer *peer, tr_seat seat) {
    tr_seat_state *state = tr_state_of(peer, seat);
    TR_EACH_PARTNER(partner, peer) {
        partner->dialled = partner->dialled == seat ? 0 : partner->dialled;
    }
    state->refused = false;
    state->redial_ns = 0;
}

bool tr_partners_include(const tr_peer *peer, tr_seat seat) {
    bool found = false;
    TR_EACH_PARTNER(partner, peer) {
        found |= tr_claims(partner, seat) && partner->roster.flags & TR_IS_MEMBER && tr_is_listening(peer, partner) &&
                 partner->roster.tenures[seat - 1].first >= tr_state_of(peer, seat)->tenure.first;
    }
    return found;
}

/* Of two members, the later one dials, and of two founders the higher. A guest dials everyone. */
static bool should_dial(const tr_peer *peer, tr_seat seat) {
    const tr_seat_state *state = tr_state_of(peer, seat);
    bool should = state->address[0] && !state->refused && !state->holder && !tr_is_own(peer, seat) &&
                  peer->port.now_ns >= state->redial_ns;
    if (peer->member) {
        const uint64_t first = tr_state_of(peer, peer->seat)->tenure.first;
        should = should && state->tenure.standing == TR_SEATED &&
                 (state->address_given || state->address_first == state->tenure.first) &&
                 (!peer->running || first > 0) &&
                 (state->tenure.first < first || (state->tenure.first == first && seat < peer->seat));
    } else {
        should = should && !tr_guest_has_all(peer) && (!peer->guest.sponsor || state->tenure.standing == TR_SEATED);
    }
    /* A connection that has gone silent may lead to a machine that has since been started again. */
    for (const tr_partner *partner = NULL; should && (partner = tr_next_partner(peer, partner));) {
        should = !partner->dialled || (partner->greeted && !tr_is_listening(peer, partner)) ||
                 strcmp(tr_state_of(peer, partner->dialled)->address, state->address) != 0;
    }
    return should && !tr_partners_include(peer, seat);
}

static tr_status dial(tr_peer *peer, tr_seat seat, tr_error *error) {
    tr_seat_state *state = tr_state_of(peer, seat);
    tr_partner *partner = should_dial(peer, seat) ? free_place(peer) : NULL;
    if (!partner) {
        return TR_OK;
    }
    const tr_status status = tr_channel_dial(&peer->port, &partner->channel, state->address, error);
    partner->dialled = status ? 0 : seat;
    state->redial_ns = peer->port.now_ns + REDIAL_NS;
    return status;
}

tr_status tr_partners_dial_given(tr_peer *peer, tr_error *error) {
    tr_status status = TR_OK;
    TR_EACH_SEAT(seat, peer) {
        status = status ? status : dial(peer, seat, error);
    }
    if (!status && !tr_next_partner(peer, NULL) && !(peer->member && peer->seat == 1)) {
        return tr_error_set(error, TR_ERR_INVALID, "seat %d needs the address of %s", peer->seat,
                            peer->member ? "a seat below its own" : "a seat");
    }
    return status;
}

tr_status tr_partners_handle(void *user, const tr_transport_event *event) {
    tr_peer *peer = user;
    tr_partner *partner = partner_on(peer, event->connection);
    if (event->kind == TR_TRANSPORT_CONNECTED) {
        partner = partner ? partner : free_place(peer);
        if (!partner) {
            peer->port.transport.disconnect(peer->port.transport.user, event->connection);
            return TR_OK;
        }
        partner->channel =
            (tr_channel){.connection = event->connection, .heard_ns = peer->port.now_ns, .stats.connected = true};
        partner->connected = partner->owes_hello = true;
        partner->identity = event->identity;
    } else if (partner && event->kind == TR_TRANSPORT_DISCONNECTED) {
        report_loss(peer, partner, TR_BYE_QUIETLY);
        tr_partner_forget(peer, partner);
    } else if (partner && event->kind == TR_TRANSPORT_RECEIVED) {
        return tr_partner_hear(peer, partner, event);
    }
    return TR_OK;
}

static bool is_other_member(const tr_peer *peer, tr_seat seat) {
    return peer->member && peer->running && !tr_is_own(peer, seat) &&
           tr_state_of(peer, seat)->tenure.standing == TR_SEATED;
}

static void watch_for_interruptions(tr_peer *peer) {
    tr_port *port = &peer->port;
    const tr_partner *sponsor = peer->running && !tr_guest_has_all(peer) ? peer->guest.sponsor : NULL;
    TR_EACH_SEAT(seat, peer) {
        tr_seat_state *state = tr_state_of(peer, seat);
        const bool followed = sponsor && tr_claims(sponsor, seat);
        const uint64_t heard_ns = followed ? sponsor->channel.heard_ns : state->heard_ns;
        if (!followed && !is_other_member(peer, seat)) {
            state->interrupted = false;
        } else if (state->interrupted != (port->now_ns - heard_ns > port->interruption_ns)) {
            state->interrupted = !state->interrupted;
            tr_port_notify(port, state->interrupted ? TR_MATCH_INTERRUPTED : TR_MATCH_RESUMED, seat,
                           peer->world->history.now, "seat %d %s", seat,
                           state->interrupted ? "has gone silent" : "is back");
        }
    }
}

/* The holder is silent, and a machine that called after that wants its seat: it has been started again. */
static bool is_replaced(const tr_peer *peer, tr_seat seat) {
    const tr_seat_state *state = tr_state_of(peer, seat);
    bool replaced = false;
    TR_EACH_PARTNER(partner, peer) {
        replaced |= state->interrupted && tr_claims(partner, seat) && partner->visit == TR_IS_FED &&
                    partner->greeted_ns > state->heard_ns && tr_is_listening(peer, partner);
    }
    return replaced;
}

/* A machine that hears nobody is probably the one that is cut off. It gives up everyone at once, so that its
 * complaints cannot make the others give up each other. */
static void time_out_members(tr_peer *peer) {
    const tr_port *port = &peer->port;
    bool any_late = false;
    bool any_heard = false;
    TR_EACH_SEAT(seat, peer) {
        const uint64_t silence = port->now_ns - tr_state_of(peer, seat)->heard_ns;
        any_late |= is_other_member(peer, seat) && silence > port->timeout_ns;
        any_heard |= is_other_member(peer, seat) && silence < port->timeout_ns / 2;
    }
    TR_EACH_SEAT(seat, peer) {
        if (!is_other_member(peer, seat)) {
            continue;
        }
        if (any_late && (!any_heard || port->now_ns - tr_state_of(peer, seat)->heard_ns > port->timeout_ns)) {
            tr_membership_freeze(peer, seat, TR_BYE_SILENT);
        } else if (is_replaced(peer, seat)) {
            tr_membership_freeze(peer, seat, TR_BYE_REPLACED);
        }
    }
}

void tr_partners_tend(tr_peer *peer) {
    watch_for_interruptions(peer);
    time_out_members(peer);
    TR_EACH_PARTNER(partner, peer) {
        if (!(partner->bound && peer->running) &&
            tr_channel_silence(&peer->port, &partner->channel) > peer->port.timeout_ns) {
            tr_partner_drop(peer, partner, TR_BYE_SILENT);
        }
    }
    TR_EACH_SEAT(seat, peer) {
        dial(peer, seat, NULL);
    }
}

static void ping(tr_peer *peer, tr_partner *partner) {
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_PING, false);
    tr_clock_write(peer, partner, writer, 0);
    const bool ready = partner == peer->guest.sponsor && tr_guest_is_ready(peer);
    tr_put_varint(writer, (ready ? TR_IS_READY : 0U) | (tr_guest_has_all(peer) ? TR_HAS_ALL : 0U));
    tr_channel_send(&peer->port, &partner->channel, &packet);
    partner->pinged_ns = peer->port.now_ns;
}

void tr_partners_send(tr_peer *peer) {
    TR_EACH_PARTNER(partner, peer) {
        tr_partner_greet(peer, partner);
        if (!partner->greeted || partner->owes_hello) {
            continue;
        }
        /* The inputs of a leaver go before the roster that says where they end. */
        if (tr_relay_frozen(peer, partner) && partner->owes_roster && partner->visit != TR_IS_ADMITTED) {
            const tr_roster roster = tr_roster_of(peer);
            partner->owes_roster = !tr_roster_send(peer, partner, &roster);
        }
        if (!(partner->bound && peer->running) && peer->port.now_ns - partner->pinged_ns >= PING_NS) {
            ping(peer, partner);
        }
        tr_transfer_pump(&peer->port, &partner->channel, &partner->outgoing);
    }
}
