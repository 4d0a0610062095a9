#include "roster.h"

#include "dial.h"

#include "net/src/transport/address_text.h"

/* Beside a status. */
enum { HAS_LEFT = 4, LEADS = 8 };

tr_roster tr_roster_make(const tr_mesh *mesh) {
    const tr_seating *seating = mesh->seating;
    tr_roster roster = {.flags = (seating->member ? TR_IS_MEMBER : 0U) | (seating->running ? TR_IS_RUNNING : 0U) |
                                 (seating->has_founders ? TR_HAS_FOUNDERS : 0U) |
                                 (seating->had_founders && !tr_is_playing(seating) ? TR_NEVER_STARTED : 0U),
                        .list = seating->votes.decided,
                        .list_id = tr_votes_decided_id(&seating->votes),
                        .admissions = seating->admissions,
                        .resumed = seating->resumed};
    TR_EACH_SEAT(seat, mesh->driver) {
        roster.tenures[seat] = seating->seats[seat].tenure;
        roster.tenures[seat].last = tr_seating_last_input(seating, seat);
    }
    return roster;
}

bool tr_roster_send(tr_mesh *mesh, tr_remote *remote, const tr_roster *roster) {
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_ROSTER, true);
    tr_put_varint(writer, roster->flags | (remote->bound ? TR_YOU_ARE_BOUND : 0U));
    tr_put_varint(writer, roster->admissions);
    tr_put_varint(writer, roster->list);
    tr_put_number(writer, roster->list_id, roster->list ? 8 : 0);
    TR_EACH_SEAT(seat, mesh->driver) {
        const tr_tenure *tenure = &roster->tenures[seat];
        const tr_seat_address *address = &mesh->addresses[seat];
        tr_put_varint(writer, tenure->status | (tenure->left ? HAS_LEFT : 0U) | (tenure->leads ? LEADS : 0U));
        tr_put_varint(writer, tenure->first);
        tr_put_varint(writer, tenure->last);
        /* Only an address that we are using ourselves is worth passing on. */
        tr_put_blob(writer, address->text,
                    mesh->holders[seat] && address->tenure == tenure->first ? strlen(address->text) : 0);
    }
    if (roster->resumed) {
        tr_put_number(writer, roster->resumed, 8);
    }
    return tr_channel_send(mesh->session, &remote->channel, &packet);
}

static void learn_addresses(tr_mesh *mesh, const tr_remote *remote, const tr_roster *roster,
                            char addresses[][TR_MAX_ADDRESS + 1]) {
    if (!(roster->flags & TR_IS_MEMBER) || (!remote->bound && mesh->seating->member)) {
        return;
    }
    char sender[TR_MAX_ADDRESS + 1];
    const bool has_sender = tr_channel_address(mesh->session, &remote->channel, sender);
    TR_EACH_SEAT(seat, mesh->driver) {
        tr_address_localize(addresses[seat], has_sender ? sender : "", addresses[mesh->seating->own_seat]);
        tr_dial_learn_address(mesh, seat, roster->tenures[seat].first, addresses[seat]);
    }
}

static tr_roster read_roster(const tr_mesh *mesh, tr_reader *reader, char addresses[][TR_MAX_ADDRESS + 1]) {
    tr_roster roster = {.flags = tr_get_up_to(reader, 2 * TR_NEVER_STARTED - 1)};
    roster.admissions = tr_get_varint(reader);
    roster.list = tr_get_varint(reader);
    roster.list_id = roster.list ? tr_get_number(reader, 8) : 0;
    TR_EACH_SEAT(seat, mesh->driver) {
        tr_tenure *tenure = &roster.tenures[seat];
        const uint32_t status = tr_get_up_to(reader, LEADS | HAS_LEFT | TR_VACANT);
        tenure->status = (tr_seat_status)(status % HAS_LEFT);
        tenure->left = status & HAS_LEFT;
        tenure->leads = status & LEADS;
        reader->failed |= tenure->status > TR_VACANT;
        tenure->first = tr_get_varint(reader);
        tenure->last = tr_get_varint(reader);
        tr_get_text(reader, addresses[seat], sizeof addresses[0]);
        reader->failed |=
            tenure->last > mesh->driver->last_tick || tenure->last > INT64_MAX || tenure->first > INT64_MAX;
    }
    roster.resumed = tr_reader_has_more(reader) ? tr_get_number(reader, 8) : 0;
    return roster;
}

tr_status tr_roster_receive(tr_mesh *mesh, tr_remote *remote, tr_reader *reader) {
    char addresses[TR_MAX_PEERS + 1][TR_MAX_ADDRESS + 1] = {{0}};
    const tr_roster roster = read_roster(mesh, reader, addresses);
    const bool from_member = roster.flags & TR_IS_MEMBER;
    if (reader->failed || (from_member && !remote->seat)) {
        return TR_ERR_DAMAGED;
    }
    learn_addresses(mesh, remote, &roster, addresses);
    TR_EACH_SEAT(seat, mesh->driver) {
        const tr_tenure *tenure = &roster.tenures[seat];
        uint64_t *has = &remote->delivery.frozen[seat];
        *has = TR_MAX(tenure->first == remote->roster.tenures[seat].first ? *has : 0, tenure->last);
    }
    /* Its silence begins only now that it can send us inputs. */
    TR_EACH_CLAIMED_SEAT(seat, remote) {
        if (remote->bound && roster.flags & ~remote->roster.flags & TR_YOU_ARE_BOUND) {
            mesh->seating->seats[seat].heard_ns = mesh->session->now_ns;
        }
    }
    remote->roster = roster;
    remote->has_roster = true;
    /* Only one process at a time has an address, so this is the founder that we started with. */
    if (!from_member && roster.flags & TR_NEVER_STARTED && remote->seat &&
        (remote->bound || (remote->channel.address_hash &&
                           remote->channel.address_hash == mesh->addresses[remote->seat].founder_hash))) {
        tr_votes_retire_founder(&mesh->seating->votes, remote->seat);
    }
    if (!from_member) {
        mesh->founder_has_gone |= remote->bound;
        remote->founder = false;
        tr_mesh_unbind(mesh, remote);
        mesh->source = mesh->source == remote ? NULL : mesh->source;
    }
    return TR_OK;
}
