#include "state.h"

tr_roster tr_roster_of(const tr_peer *peer) {
    tr_roster roster = {.flags = (peer->member ? TR_IS_MEMBER : 0U) | (peer->running ? TR_IS_RUNNING : 0U) |
                                 (tr_founding_is_complete(peer) ? TR_HAS_FOUNDERS : 0U),
                        .admissions = peer->admissions,
                        .resumed = peer->resumed};
    TR_EACH_SEAT(seat, peer) {
        tr_tenure *tenure = &roster.tenures[seat - 1];
        *tenure = tr_state_of(peer, seat)->tenure;
        tenure->last = tenure->standing == TR_VACANT ? tenure->last : peer->log.known[seat - 1];
    }
    return roster;
}

bool tr_roster_send(tr_peer *peer, tr_partner *partner, const tr_roster *roster) {
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_ROSTER, true);
    tr_put_varint(writer, roster->flags | (partner->bound ? TR_YOU_ARE_BOUND : 0U));
    tr_put_varint(writer, roster->admissions);
    TR_EACH_SEAT(seat, peer) {
        const tr_tenure *tenure = &roster->tenures[seat - 1];
        const tr_seat_state *state = tr_state_of(peer, seat);
        tr_put_varint(writer, tenure->standing);
        tr_put_varint(writer, tenure->first);
        tr_put_varint(writer, tenure->last);
        /* Only an address that we are using ourselves is worth passing on. */
        tr_put_blob(writer, state->address,
                    state->holder && state->address_first == tenure->first ? strlen(state->address) : 0);
    }
    if (roster->resumed) {
        tr_put_number(writer, roster->resumed, 8);
    }
    return tr_channel_send(&peer->port, &partner->channel, &packet);
}

static void note_address(tr_peer *peer, tr_seat seat, uint64_t first, const char *address) {
    tr_seat_state *state = tr_state_of(peer, seat);
    if (address[0] && !state->holder &&
        (first > state->address_first || (first == state->address_first && !state->address_given))) {
        if (strcmp(state->address, address) != 0) {
            tr_partners_readdress(peer, seat);
        }
        memcpy(state->address, address, strlen(address) + 1);
        state->address_first = first;
        state->address_given = false;
    }
}

bool tr_roster_read(tr_peer *peer, const tr_partner *partner, tr_reader *reader, tr_roster *roster) {
    char addresses[TR_MAX_PEERS][TR_MAX_ADDRESS + 1];
    *roster = (tr_roster){.flags = tr_get_up_to(reader, 2 * TR_HAS_FOUNDERS - 1)};
    roster->admissions = tr_get_varint(reader);
    TR_EACH_SEAT(seat, peer) {
        tr_tenure *tenure = &roster->tenures[seat - 1];
        tenure->standing = (tr_standing)tr_get_up_to(reader, TR_VACANT);
        tenure->first = tr_get_varint(reader);
        tenure->last = tr_get_varint(reader);
        tr_get_text(reader, addresses[seat - 1], sizeof addresses[0]);
        reader->failed =
            reader->failed || tenure->last > peer->last_tick || tenure->last > INT64_MAX || tenure->first > INT64_MAX;
    }
    roster->resumed = tr_reader_has_more(reader) ? tr_get_number(reader, 8) : 0;
    reader->failed = reader->failed || (roster->flags & TR_IS_MEMBER && !partner->seat);
    TR_EACH_SEAT(seat, peer) {
        if (!reader->failed && roster->flags & TR_IS_MEMBER && (partner->bound || !peer->member)) {
            note_address(peer, seat, roster->tenures[seat - 1].first, addresses[seat - 1]);
        }
    }
    return !reader->failed;
}

void tr_roster_announce(tr_peer *peer) {
    TR_EACH_PARTNER(partner, peer) {
        partner->owes_roster = partner->greeted;
    }
}
