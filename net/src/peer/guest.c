#include "state.h"

#include "sim/src/logic/step.h"
#include "snapshot/src/files/recorder.h"

#include <treering/record.h>

enum { MOST_BACKLOG = 1 << 24 };

void tr_guest_begin(tr_peer *peer) {
    TR_EACH_PARTNER(partner, peer) {
        tr_membership_unbind(peer, partner);
        partner->visit = TR_NO_VISIT;
    }
    peer->member = false;
    peer->hello.guest = true;
    tr_set_recordability(peer->world, TR_UNRECORDABLE, "a guest has no state of the match until TR_MATCH_STARTED");
    tr_roster_announce(peer);
}

/* A guest takes no part in agreeing on seats. It believes its sponsor. */
void tr_guest_hear_roster(tr_peer *peer, const tr_roster *roster) {
    if (peer->guest.seated) {
        return;
    }
    TR_EACH_SEAT(seat, peer) {
        tr_state_of(peer, seat)->tenure = roster->tenures[seat - 1];
        if (!tr_is_own(peer, seat)) {
            tr_membership_report(peer, seat);
        }
    }
    peer->guest.seated = roster->flags & TR_YOU_ARE_SEATED && peer->seat && peer->guest.welcomed;
    peer->admissions = roster->admissions;
}

tr_status tr_guest_hear_relay(tr_peer *peer, tr_reader relay) {
    tr_guest *guest = &peer->guest;
    uint64_t until;
    if (guest->seated || !tr_relay_check(peer, relay, &until)) {
        return TR_ERR_DAMAGED;
    }
    if (guest->backlog.count > MOST_BACKLOG) {
        tr_partner_drop(peer, guest->sponsor, TR_BYE_BEHIND);
        return TR_OK;
    }
    tr_writer writer = tr_writer_onto(&guest->backlog, &peer->port.allocator, TR_MAX_VARINT + tr_reader_left(&relay));
    tr_put_blob(&writer, relay.at, tr_reader_left(&relay));
    if (!tr_writer_commit(&writer, &guest->backlog)) {
        return TR_ERR_NO_MEMORY;
    }
    guest->newest = TR_MAX(guest->newest, until);
    return TR_OK;
}

/* After losing a sponsor, it first plays out what it has. */
static void seek_sponsor(tr_peer *peer) {
    tr_guest *guest = &peer->guest;
    const bool played_out = !guest->welcomed || (guest->backlog.count == 0 && tr_peer_now(peer) >= peer->complete);
    TR_EACH_PARTNER(partner, peer) {
        if (!guest->sponsor && !guest->seated && played_out && !tr_guest_has_all(peer) &&
            partner->roster.flags & TR_IS_MEMBER && tr_is_listening(peer, partner)) {
            guest->backlog.count = 0;
            *guest = (tr_guest){
                .sponsor = partner, .sponsor_seat = partner->seat, .owes_ask = true, .backlog = guest->backlog};
            tr_guest_hear_roster(peer, &partner->roster);
        }
    }
    if (guest->sponsor && guest->owes_ask && !guest->sponsor->owes_hello) {
        tr_packet packet;
        tr_packet_begin(&packet, TR_PACKET_ASK, true);
        guest->owes_ask = !tr_channel_send(&peer->port, &guest->sponsor->channel, &packet);
    }
}

/* A recording that has no first state yet is left to begin with this one. */
static tr_status load(tr_world *world, const tr_snapshot *snapshot) {
    if (tr_recording_has_state(world)) {
        tr_record_stop(world);
    }
    tr_set_controller(world, TR_BY_CALLER);
    const tr_status status = tr_snapshot_load(world, snapshot, NULL, 0);
    tr_set_controller(world, TR_BY_DRIVER);
    return status;
}

tr_status tr_guest_load_state(tr_peer *peer, tr_partner *sender, uint64_t *checksum) {
    tr_world *world = peer->world;
    tr_error error = {0};
    tr_snapshot *snapshot = tr_transfer_open(&peer->port, &sender->incoming, &error);
    const tr_tick tick = snapshot ? tr_snapshot_tick(snapshot) : 0;
    if (snapshot &&
        (tick < peer->first_tick || tick - peer->first_tick > TR_MIN(peer->last_tick, (uint64_t)INT64_MAX))) {
        error = (tr_error){TR_ERR_DAMAGED, "its tick is not in the match"};
    } else if (snapshot) {
        error = load(world, snapshot) ? *tr_world_error(world) : (tr_error){0};
        *checksum = tr_snapshot_checksum(snapshot);
    }
    tr_snapshot_destroy(snapshot);
    if (!error.status) {
        tr_transfer_release(&peer->port, &sender->incoming);
    } else if (error.status == TR_ERR_NO_MEMORY) {
        tr_port_out_of_memory(&peer->port);
    } else {
        tr_port_notify(&peer->port, TR_MATCH_REFUSED, sender->seat, world->history.now,
                       "cannot use the state of seat %d: %.200s", sender->seat, error.message)
            ->why = TR_BYE_MISMATCH;
        tr_state_of(peer, sender->dialled ? sender->dialled : sender->seat)->refused = true;
        tr_partner_drop(peer, sender, TR_BYE_QUIETLY);
    }
    return error.status;
}

static tr_status take_welcome(tr_peer *peer) {
    tr_world *world = peer->world;
    const bool was_recording = tr_is_recording(world);
    uint64_t checksum = 0;
    const tr_status status = tr_guest_load_state(peer, peer->guest.sponsor, &checksum);
    if (status) {
        return status == TR_ERR_NO_MEMORY ? status : TR_OK;
    }
    tr_prediction_restart(peer, checksum);
    peer->resumed = peer->guest.sponsor->roster.resumed;
    peer->guest.welcomed = peer->running = true;
    peer->guest.newest = TR_MAX(peer->guest.newest, peer->reached);
    tr_set_recordability(world, TR_RECORDABLE, NULL);
    tr_release_final(world);
    tr_port_notify(&peer->port, TR_MATCH_STARTED, peer->seat, world->history.now,
                   "following seat %d from tick %" PRIu64 "%s", peer->guest.sponsor_seat, world->history.now,
                   was_recording && !tr_is_recording(world) ? ", which has ended the recording" : "");
    return TR_OK;
}

static tr_status use_backlog(tr_peer *peer) {
    tr_guest *guest = &peer->guest;
    while (guest->backlog_read < guest->backlog.count) {
        tr_reader rest =
            tr_reader_of(guest->backlog.items + guest->backlog_read, guest->backlog.count - guest->backlog_read);
        const tr_reader relay = tr_get_blob(&rest, TR_MAX_RELIABLE);
        tr_reader head = relay;
        if (tr_get_varint(&head) > tr_log_horizon(peer)) {
            break;
        }
        if (tr_relay_learn(peer, relay)) {
            return tr_port_out_of_memory(&peer->port);
        }
        guest->backlog_read = (uint32_t)(rest.at - guest->backlog.items);
    }
    if (guest->backlog_read > guest->backlog.count / 2) {
        tr_bytes_drop_front(&guest->backlog, guest->backlog_read);
        guest->backlog_read = 0;
    }
    peer->complete = UINT64_MAX;
    TR_EACH_SEAT(seat, peer) {
        peer->complete = TR_MIN(peer->complete, peer->log.known[seat - 1]);
    }
    return TR_OK;
}

/* The log now ends with the tick that admitted us, and the tenures are as of that tick. */
static void take_seats(tr_peer *peer) {
    bool sound = true;
    TR_EACH_SEAT(seat, peer) {
        const tr_tenure *tenure = &tr_state_of(peer, seat)->tenure;
        sound = sound && peer->log.known[seat - 1] == peer->complete &&
                tenure->first <= peer->complete + peer->window &&
                (!tr_is_own(peer, seat) ||
                 (tenure->standing == TR_SEATED && tenure->first == peer->complete + peer->window));
    }
    peer->guest.seated = false;
    if (!sound || !peer->guest.sponsor) {
        /* The others will give these seats up again, and we can then ask anew. */
        if (peer->guest.sponsor) {
            tr_partner_drop(peer, peer->guest.sponsor, TR_BYE_QUIETLY);
        }
        return;
    }
    TR_EACH_SEAT(seat, peer) {
        tr_seat_state *state = tr_state_of(peer, seat);
        /* The inputs of a recent leaver are yet to come, as to any member. */
        if (state->tenure.standing == TR_VACANT && state->tenure.last >= peer->complete && state->tenure.last > 0) {
            state->tenure.standing = TR_FROZEN;
        }
        state->heard_ns = peer->port.now_ns;
        tr_membership_lead_in(peer, seat);
        tr_membership_report(peer, seat);
    }
    tr_clock_adopt(peer, peer->guest.sponsor);
    peer->member = true;
    peer->guest.sponsor = NULL;
    tr_roster_announce(peer);
}

tr_status tr_guest_advance(tr_peer *peer) {
    tr_guest *guest = &peer->guest;
    seek_sponsor(peer);
    tr_status status = guest->sponsor && !guest->welcomed && tr_transfer_is_whole(&guest->sponsor->incoming)
                           ? take_welcome(peer)
                           : TR_OK;
    status = status || !guest->welcomed ? status : use_backlog(peer);
    if (!status && guest->seated && guest->backlog.count == 0 && peer->complete <= tr_peer_final(peer) + peer->window) {
        take_seats(peer);
    }
    return status;
}

bool tr_guest_has_all(const tr_peer *peer) {
    return peer->guest.welcomed && peer->guest.newest == peer->last_tick;
}

/* It has caught up, and is connected to every member. */
bool tr_guest_is_ready(const tr_peer *peer) {
    bool ready = peer->seat && peer->guest.welcomed && peer->guest.newest <= tr_peer_now(peer) + peer->window / 4;
    TR_EACH_SEAT(seat, peer) {
        ready = ready && (tr_is_own(peer, seat) || tr_state_of(peer, seat)->tenure.standing != TR_SEATED ||
                          tr_partners_include(peer, seat));
    }
    return ready;
}
