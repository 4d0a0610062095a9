#include "acceptor.h"

#include "net/src/session/enquiry.h"

#define OFFER_NS (5 * TR_SECOND_NS)

static bool is_over(const tr_mesh *mesh) {
    return mesh->seating->has_all_ticks || mesh->driver->reached == mesh->driver->last_tick;
}

/* Whether a caller may be a machine that has been in this match, before its hello says more. */
static bool may_be_known(const tr_mesh *mesh, const tr_channel *caller) {
    bool known =
        caller->address_hash ? tr_departures_have(&mesh->departures, caller->address_hash) : mesh->departures.count > 0;
    TR_EACH_REMOTE(other, mesh) {
        known |= other->accepted && other->channel.address_hash == caller->address_hash;
    }
    return known;
}

void tr_acceptor_connected(tr_acceptor *acceptor, const tr_transport_event *event) {
    tr_mesh *mesh = acceptor->mesh;
    tr_remote *dialed = tr_mesh_find(mesh, event->connection);
    tr_remote *remote = dialed ? dialed : tr_mesh_make_room(mesh);
    if (!remote) {
        tr_session_disconnect(mesh->session, event->connection);
        return;
    }
    tr_channel_connected(mesh->session, &remote->channel, event->connection);
    /* Both sides send a hello at once, unless the caller may be for another match. */
    remote->hello_withheld = !dialed && (is_over(mesh) || may_be_known(mesh, &remote->channel));
    remote->hello_due = !remote->hello_withheld;
    remote->proven = event->identity;
}

void tr_acceptor_greet(tr_acceptor *acceptor, tr_remote *remote) {
    tr_mesh *mesh = acceptor->mesh;
    if (remote->hello_due) {
        mesh->hello.redial = tr_departures_have(&mesh->departures, tr_machine_key(&remote->channel, remote->dialed));
        tr_hello hello = mesh->hello;
        hello.guest |= remote->probe;
        remote->hello_due = !tr_hello_send(mesh->session, &remote->channel, &hello);
    }
}

/* A rematch or a change of map is never begun by all machines at once, so a caller may be a match ahead of us or
 * behind. `has_left` says that it has left this match on purpose. */
static bool is_in_other_match(const tr_mesh *mesh, const tr_hello *hello, bool has_left) {
    const tr_seating *seating = mesh->seating;
    const bool over = is_over(mesh);
    if (tr_hello_difference(&mesh->hello, hello)) {
        return tr_hello_is_other_match(&mesh->hello, hello) && (over || has_left || hello->redial);
    }
    /* Otherwise a founder that calls a running match has crashed, and comes back as a guest. */
    return hello->seat && !hello->guest ? seating->running && (over || has_left) : over && has_left;
}

/* The caller's bye on its earlier connection may still be on its way. */
static bool may_be_leaving(const tr_mesh *mesh, const tr_remote *caller) {
    bool found = false;
    TR_EACH_REMOTE(other, mesh) {
        found |= other->accepted && tr_remote_key(other) == tr_remote_key(caller) && tr_is_live(mesh, other);
    }
    return found && mesh->session->now_ns - caller->hello_ns < mesh->session->interruption_ns;
}

/* Why the remote cannot have what it claims, or TR_BYE_QUIETLY. */
static tr_bye objection(const tr_acceptor *acceptor, const tr_remote *remote) {
    const tr_seating *seating = acceptor->mesh->seating;
    const tr_hello *hello = &remote->hello;
    if (!hello->seat) {
        uint32_t spectators = 0;
        TR_EACH_REMOTE(other, acceptor->mesh) {
            spectators += other->accepted && !other->seat;
        }
        return spectators < acceptor->max_spectators && seating->own_seat ? TR_BYE_QUIETLY : TR_BYE_FULL;
    }
    const uint32_t end = (uint32_t)hello->seat + hello->seat_count;
    const bool founding = seating->member && !seating->running && !hello->guest;
    bool fits = hello->seat_count > 0 && end - 1 <= seating->driver->seats &&
                (!remote->proven || remote->proven == hello->seat) &&
                (!founding || !remote->dialed || (remote->dialed >= hello->seat && remote->dialed < end));
    for (tr_seat seat = hello->seat; fits && founding && seat < end; seat++) {
        fits = tr_is_seated_elsewhere(seating, seat);
    }
    return fits ? TR_BYE_QUIETLY : TR_BYE_SEAT;
}

/* A spectator that calls again, while its earlier connection is still open, keeps its number. */
static tr_seat name_spectator(tr_acceptor *acceptor, const tr_remote *spectator) {
    TR_EACH_REMOTE(other, acceptor->mesh) {
        if (other->accepted && !other->seat && tr_remote_key(other) &&
            tr_remote_key(other) == tr_remote_key(spectator)) {
            return other->name;
        }
    }
    return (tr_seat)(TR_FIRST_SPECTATOR + acceptor->spectators_named++ % (1U << 15));
}

static void accept_or_refuse(tr_acceptor *acceptor, tr_remote *remote) {
    tr_mesh *mesh = acceptor->mesh;
    const tr_hello *hello = &remote->hello;
    const char *difference = tr_hello_difference(&mesh->hello, hello);
    const tr_bye why = difference ? TR_BYE_QUIETLY : objection(acceptor, remote);
    /* Our own hello goes first, so that the other side can name a difference too. */
    remote->hello_due |= remote->hello_withheld;
    tr_acceptor_greet(acceptor, remote);
    remote->hello_waiting = false;
    remote->seat = hello->seat;
    mesh->addresses[remote->dialed].refused = mesh->addresses[remote->dialed].unreachable = false;
    if (difference) {
        TR_NOTIFY(mesh->driver, TR_MATCH_REFUSED, hello->seat, TR_BYE_MISMATCH, "%s has a different %s",
                  tr_name_of_seat(hello->seat).text, difference);
        tr_mesh_refuse(mesh, remote);
    } else if (why) {
        tr_mesh_drop(mesh, remote, why);
    } else {
        remote->name = hello->seat ? hello->seat : name_spectator(acceptor, remote);
        remote->accepted = true;
        remote->hello_ns = mesh->session->now_ns;
        remote->seat_count = hello->seat ? hello->seat_count : 0;
        remote->founder = hello->seat && !hello->guest;
        tr_departures_remove(&mesh->departures, tr_remote_key(remote));
    }
}

void tr_acceptor_judge(tr_acceptor *acceptor, tr_remote *remote) {
    tr_mesh *mesh = acceptor->mesh;
    const bool has_left = tr_departures_have(&mesh->departures, tr_remote_key(remote));
    const bool in_doubt = remote->hello_withheld || tr_hello_difference(&mesh->hello, &remote->hello);
    if (in_doubt && is_in_other_match(mesh, &remote->hello, has_left)) {
        tr_mesh_drop(mesh, remote, TR_BYE_LATER);
    } else if (!(remote->hello_withheld && is_in_other_match(mesh, &remote->hello, true) &&
                 may_be_leaving(mesh, remote))) {
        accept_or_refuse(acceptor, remote);
    }
}

static tr_seat offer_seat(tr_acceptor *acceptor) {
    const tr_mesh *mesh = acceptor->mesh;
    const tr_seating *seating = mesh->seating;
    TR_EACH_SEAT(seat, mesh->driver) {
        const tr_seat_state *state = &seating->seats[seat];
        bool empty = !tr_is_own(seating, seat) && mesh->session->now_ns >= acceptor->offered_until_ns[seat] &&
                     (!seating->running || state->tenure.status != TR_SEATED || state->interrupted);
        TR_EACH_REMOTE(remote, mesh) {
            empty = empty && !(tr_claims(remote, seat) && tr_is_live(mesh, remote));
        }
        if (empty && seating->member) {
            acceptor->offered_until_ns[seat] = mesh->session->now_ns + OFFER_NS;
            return seat;
        }
    }
    return 0;
}

tr_status tr_acceptor_receive(tr_acceptor *acceptor, tr_remote *remote, uint8_t kind, tr_reader *reader) {
    const tr_mesh *mesh = acceptor->mesh;
    tr_hello hello;
    if (kind == TR_PACKET_HELLO && !remote->hello_waiting && tr_hello_read(reader, &hello)) {
        remote->hello = hello;
        remote->hello_waiting = true;
        remote->hello_ns = remote->channel.heard_ns = mesh->session->now_ns;
        tr_acceptor_judge(acceptor, remote);
        return TR_OK;
    }
    if (kind == TR_PACKET_ENQUIRY && !remote->answered_enquiry) {
        remote->answered_enquiry = true;
        tr_answer_send(mesh->driver, &remote->channel, mesh->seating->running, mesh->seating->own_seat,
                       tr_get_varint(reader) ? offer_seat(acceptor) : 0);
        return TR_OK;
    }
    /* Unreliable packets may overtake the hello. */
    return kind == TR_PACKET_PING || kind & TR_PACKET_INPUTS ? TR_OK : TR_ERR_DAMAGED;
}
