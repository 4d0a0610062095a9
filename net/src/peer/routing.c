#include "routing.h"

#include "net/src/session/messages.h"

/* Several connections can claim one seat: two machines may have dialed each other, a crashed one lingers, and a guest
 * may be waiting for the seat. The choice must not change from one message to the next, or they could be reordered. */
static bool is_better(const tr_remote *a, const tr_remote *b) {
    const bool a_is_member = a->roster.flags & TR_IS_MEMBER;
    const bool b_is_member = b->roster.flags & TR_IS_MEMBER;
    if (a->bound != b->bound) {
        return a->bound;
    }
    if (a_is_member != b_is_member && tr_remote_key(a) != tr_remote_key(b)) {
        return a_is_member;
    }
    return a->hello_ns != b->hello_ns ? a->hello_ns < b->hello_ns : a < b;
}

static bool is_addressed(const tr_remote *remote, tr_seat to) {
    return remote->accepted && !remote->probe && (to == TR_EVERYONE || to == remote->name || tr_claims(remote, to));
}

/* A message to everyone goes once to each machine, and any other to one machine. */
static bool is_recipient(const tr_mesh *mesh, const tr_remote *remote, tr_seat to) {
    bool best = is_addressed(remote, to);
    for (const tr_remote *other = NULL; best && (other = tr_mesh_next(mesh, other));) {
        const bool same_machine = other->name == remote->name && tr_remote_key(other) == tr_remote_key(remote);
        best = !(is_addressed(other, to) && (to != TR_EVERYONE || same_machine) && is_better(other, remote));
    }
    return best;
}

/* The receiver knows who the sender is. So a spectator uses `from` to name the member that is to pass the message on.
 */
tr_status tr_routing_send(tr_mesh *mesh, tr_seat to, const void *data, size_t size) {
    tr_channel *channels[TR_MAX_REMOTES];
    uint32_t count = 0;
    const tr_remote *forwarder = mesh->source;
    TR_EACH_REMOTE(remote, mesh) {
        if (is_recipient(mesh, remote, to)) {
            channels[count++] = &remote->channel;
            forwarder = forwarder ? forwarder : remote;
        }
    }
    const tr_seat from = forwarder && !mesh->seating->own_seat ? forwarder->seat : 0;
    return tr_messages_send(mesh->session, channels, count, &(tr_envelope){from, to, data, size}, true);
}

static void forward_to_spectators(tr_mesh *mesh, const tr_remote *sender, const tr_envelope *message) {
    TR_EACH_REMOTE(remote, mesh) {
        if (!remote->seat && remote->name != sender->name && is_recipient(mesh, remote, TR_EVERYONE)) {
            tr_messages_forward(mesh->session, &remote->channel, message);
        }
    }
}

tr_status tr_routing_receive(tr_mesh *mesh, tr_remote *remote, tr_reader packet) {
    const tr_seat own_seat = mesh->seating->own_seat;
    /* A spectator also gets the other spectators' messages from a member, so it cannot hold that one to the rate. */
    const tr_status status = tr_messages_accept(mesh->session, &remote->channel, packet, own_seat != 0);
    for (tr_envelope message; !status && tr_messages_next(&packet, &message);) {
        const bool forward = !remote->seat && message.to == TR_EVERYONE && message.from == own_seat;
        message.from = !own_seat && message.from >= TR_FIRST_SPECTATOR ? message.from : remote->name;
        tr_messages_deliver(mesh->session, &message);
        if (forward) {
            forward_to_spectators(mesh, remote, &message);
        }
    }
    return status;
}
