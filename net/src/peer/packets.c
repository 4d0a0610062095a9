#include "packets.h"

#include "ballots.h"
#include "dial.h"
#include "inputs.h"
#include "membership.h"
#include "minority.h"
#include "net/src/session/messages.h"
#include "roster.h"
#include "routing.h"

#define PING_INTERVAL_NS (TR_SECOND_NS / 10)

/* What a guest says in its pings. */
enum { IS_READY = 1, HAS_END = 2, HAS_STATE = 4 };

static void draw_conclusions(tr_peer *peer) {
    tr_founding_update(&peer->founding);
    tr_membership_update(&peer->mesh);
}

static void send_ping(tr_peer *peer, tr_remote *remote) {
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_PING, false);
    tr_timing_write(&peer->mesh, remote, writer, 0);
    const bool source = remote == tr_mesh_followed(&peer->mesh);
    tr_put_varint(writer, (source && tr_guest_is_ready(&peer->guest) ? IS_READY : 0U) |
                              (peer->seating.has_all_ticks && remote->voter.has_verdict ? HAS_END : 0U) |
                              (source && peer->guest.has_state ? HAS_STATE : 0U));
    tr_channel_send(&peer->session, &remote->channel, &packet);
    remote->pinged_ns = peer->session.now_ns;
}

static tr_status receive_ping(tr_mesh *mesh, tr_remote *remote, tr_reader *reader) {
    const tr_timing timing = tr_timing_read(reader, 0);
    const uint32_t flags = tr_get_up_to(reader, IS_READY | HAS_END | HAS_STATE);
    if (reader->failed) {
        return TR_ERR_DAMAGED;
    }
    remote->follower.ready = flags & IS_READY;
    remote->follower.has_end |= (flags & HAS_END) != 0;
    remote->follower.has_state |= (flags & HAS_STATE) != 0;
    tr_timing_apply(mesh, remote, &timing);
    return TR_OK;
}

static tr_status receive_roster(tr_peer *peer, tr_remote *remote, tr_reader *reader) {
    if (tr_roster_receive(&peer->mesh, remote, reader)) {
        return TR_ERR_DAMAGED;
    }
    if (remote == tr_mesh_followed(&peer->mesh)) {
        tr_guest_adopt_roster(&peer->guest);
    }
    draw_conclusions(peer);
    return TR_OK;
}

static tr_status receive_batch(tr_peer *peer, const tr_remote *remote, tr_reader batch) {
    tr_mesh *mesh = &peer->mesh;
    uint64_t until;
    if (remote == tr_mesh_followed(mesh)) {
        return tr_guest_receive_batch(&peer->guest, batch);
    }
    return remote->bound && tr_batch_check(mesh, batch, &until) ? tr_batch_apply(mesh, remote->seat, batch)
                                                                : TR_ERR_DAMAGED;
}

static tr_status receive_fragment(tr_peer *peer, tr_remote *remote, tr_reader *reader) {
    if (remote == peer->mesh.source && !peer->guest.has_state) {
        return tr_transfer_receive(&peer->session, &remote->incoming, reader, TR_MAX_TRANSFER);
    }
    return remote->bound ? tr_desyncs_receive_fragment(&peer->desyncs, remote, reader) : TR_ERR_DAMAGED;
}

static tr_status receive_from_accepted(tr_peer *peer, tr_remote *remote, uint8_t kind, tr_reader *reader) {
    switch (kind) {
    case TR_PACKET_ROSTER:
        return receive_roster(peer, remote, reader);
    case TR_PACKET_BALLOT:
        return tr_ballot_receive(&peer->mesh, remote, reader);
    case TR_PACKET_RESULT:
        return tr_verdict_receive(&peer->verdict, remote, reader);
    case TR_PACKET_PING:
        return receive_ping(&peer->mesh, remote, reader);
    case TR_PACKET_BATCH:
        return receive_batch(peer, remote, *reader);
    case TR_PACKET_FRAGMENT:
        return receive_fragment(peer, remote, reader);
    case TR_PACKET_MESSAGES:
        return tr_routing_receive(&peer->mesh, remote, *reader);
    case TR_PACKET_STATE_REQUEST:
        remote->wants_first_state = remote->bound && !peer->seating.running;
        if (!remote->bound && !remote->follower.stage) {
            remote->follower.stage = TR_WANTS_STATE;
        }
        return TR_OK;
    default:
        return kind & TR_PACKET_INPUTS ? tr_inputs_receive(&peer->mesh, remote, kind, reader) : TR_ERR_DAMAGED;
    }
}

static void receive_bye(tr_peer *peer, tr_remote *remote, tr_bye why) {
    const bool started_without_us = peer->seating.member && !peer->seating.running && remote->bound &&
                                    remote->roster.flags & TR_IS_RUNNING && why == TR_BYE_SILENT;
    /* It has timed out a connection that we had made as a guest, and has not given up our seats. */
    if (why == TR_BYE_SILENT && tr_is_playing(&peer->seating) && remote->bound &&
        !(remote->roster.flags & TR_YOU_ARE_BOUND)) {
        tr_mesh_withdraw_binding(&peer->mesh, remote);
    }
    tr_session_disconnect(&peer->session, remote->channel.connection);
    tr_mesh_remove(&peer->mesh, remote, why);
    if (started_without_us) {
        tr_guest_begin(&peer->mesh);
    }
}

static tr_status receive_packet(tr_peer *peer, tr_remote *remote, const tr_transport_event *event) {
    tr_reader reader;
    const uint8_t kind = tr_channel_unseal(&peer->session, &remote->channel, event, &reader);
    tr_status status = TR_OK;
    if (kind == TR_PACKET_BYE) {
        receive_bye(peer, remote, tr_bye_read(&reader));
    } else if (remote->accepted) {
        status = receive_from_accepted(peer, remote, kind, &reader);
        remote->channel.heard_ns = status ? remote->channel.heard_ns : peer->session.now_ns;
    } else {
        status = tr_acceptor_receive(&peer->acceptor, remote, kind, &reader);
        if (remote->accepted) {
            draw_conclusions(peer);
        }
    }
    return status;
}

static tr_status handle(void *user, const tr_transport_event *event) {
    tr_peer *peer = user;
    tr_remote *remote = tr_mesh_find(&peer->mesh, event->connection);
    if (event->kind == TR_TRANSPORT_CONNECTED) {
        tr_acceptor_connected(&peer->acceptor, event);
    } else if (remote && event->kind == TR_TRANSPORT_DISCONNECTED) {
        tr_mesh_remove(&peer->mesh, remote, TR_BYE_QUIETLY);
    } else if (remote && event->kind == TR_TRANSPORT_RECEIVED) {
        return receive_packet(peer, remote, event);
    }
    return TR_OK;
}

tr_status tr_peer_receive_packets(tr_peer *peer) {
    const tr_status status = tr_session_receive(&peer->session, handle, peer);
    if (status) {
        return status;
    }
    TR_EACH_REMOTE(remote, &peer->mesh) {
        if (remote->hello_waiting) {
            tr_acceptor_judge(&peer->acceptor, remote);
        }
    }
    tr_timeouts_check(&peer->timeouts);
    tr_minority_update(&peer->guest, &peer->verdict);
    tr_dial_missing(&peer->mesh);
    draw_conclusions(peer);
    return TR_OK;
}

static void send_seating(tr_peer *peer, tr_remote *remote) {
    tr_mesh *mesh = &peer->mesh;
    /* The inputs of a leaver go before the roster that says where they end. Those who hold no seat with us also need to
     * hear of a new list of voters, by which they tell a majority. */
    const bool due = remote->roster_sent != peer->seating.version ||
                     (!remote->bound && remote->list_sent != peer->seating.votes.decided);
    if (tr_batches_send_frozen(mesh, remote) && due && remote->follower.stage != TR_ADMITTED) {
        const tr_roster roster = tr_roster_make(mesh);
        remote->roster_sent = tr_roster_send(mesh, remote, &roster) ? peer->seating.version : 0;
        remote->list_sent = roster.list;
    }
    if (tr_is_playing(&peer->seating) && remote->roster_sent == peer->seating.version) {
        tr_ballot_update(mesh, remote);
        tr_verdict_send(&peer->verdict, remote);
    }
}

void tr_peer_send_packets(tr_peer *peer) {
    TR_EACH_REMOTE(remote, &peer->mesh) {
        tr_acceptor_greet(&peer->acceptor, remote);
        if (!remote->accepted || remote->hello_due) {
            continue;
        }
        /* The other side of a probe takes us for a guest, as long as no roster says otherwise. */
        if (!remote->probe) {
            send_seating(peer, remote);
        }
        if (!(remote->bound && peer->seating.running) && peer->session.now_ns - remote->pinged_ns >= PING_INTERVAL_NS) {
            send_ping(peer, remote);
        }
        tr_messages_flush(&peer->session, &remote->channel, false);
        tr_transfer_pump(&peer->session, &remote->channel, &remote->outgoing);
    }
}
