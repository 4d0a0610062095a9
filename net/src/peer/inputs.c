#include "inputs.h"

#include "clock_sync.h"

enum { SEAT_MASK = 0x0F, HAS_CHECKSUM = 0x10, HAS_TIMING = 0x20, TIMING_INTERVAL = 4 };

tr_status tr_inputs_receive(tr_mesh *mesh, tr_remote *remote, uint8_t head, tr_reader *reader) {
    tr_driver *driver = mesh->driver;
    tr_delivery *delivery = &remote->delivery;
    const tr_seat seat = (tr_seat)((head & SEAT_MASK) + 1);
    const uint64_t first = tr_get_varint(reader);
    const uint64_t acknowledged = tr_get_near(reader, first);
    tr_tick_checksum theirs = {head & HAS_CHECKSUM ? tr_get_near(reader, first) : 0, 0};
    theirs.checksum = head & HAS_CHECKSUM ? tr_get_number(reader, 8) : 0;
    const tr_timing timing = head & HAS_TIMING ? tr_timing_read(reader, first) : (tr_timing){0};
    if (reader->failed || first == 0 || !tr_claims(remote, seat)) {
        return TR_ERR_DAMAGED;
    }
    /* It may know before we do that the match has started, or that it has a seat. */
    if (!remote->bound || !mesh->seating->running) {
        mesh->seating->seats[seat].met_ns = mesh->session->now_ns;
        return TR_OK;
    }
    const uint64_t horizon = tr_stream_horizon(driver);
    if (acknowledged > tr_driver_known(driver, mesh->seating->own_seat) || first > horizon + 1 ||
        theirs.tick > horizon || !tr_stream_is_valid(driver, seat, *reader, horizon + 1 - first, false)) {
        return TR_ERR_DAMAGED;
    }
    const tr_status status = tr_stream_decode(driver, seat, first, *reader);
    delivery->acknowledged = TR_MAX(delivery->acknowledged, acknowledged);
    mesh->seating->seats[seat].heard_ns = mesh->session->now_ns;
    if (theirs.tick) {
        delivery->checksum_received = TR_MAX(delivery->checksum_received, theirs.tick);
        tr_checksums_add(mesh->checksums, remote->seat, theirs);
    }
    if (timing.reading) {
        tr_timing_apply(mesh, remote, &timing);
    }
    return status;
}

/* Only the `leading` packet of an update has a checksum or timing. Returns the tick after those that it carried. */
static uint64_t send_packet(tr_mesh *mesh, tr_remote *remote, tr_seat seat, uint64_t first, bool leading,
                            bool reliable) {
    const tr_driver *driver = mesh->driver;
    const tr_tick_checksum *ours = &mesh->checksums->latest;
    const bool has_checksum = leading && ours->tick > remote->delivery.checksum_sent;
    const bool has_timing = leading && remote->delivery.packets++ % TIMING_INTERVAL == 0;
    uint64_t acknowledged = UINT64_MAX;
    TR_EACH_CLAIMED_SEAT(theirs, remote) {
        acknowledged = TR_MIN(acknowledged, tr_driver_known(driver, theirs));
    }
    /* A lost checksum is made up for by the next, except at the end of the match. */
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(
        &packet,
        (uint8_t)(TR_PACKET_INPUTS | (seat - 1) | (has_checksum ? HAS_CHECKSUM : 0) | (has_timing ? HAS_TIMING : 0)),
        reliable || (has_checksum && ours->tick == driver->last_tick));
    tr_put_varint(writer, first);
    tr_put_near(writer, acknowledged, first);
    if (has_checksum) {
        tr_put_near(writer, ours->tick, first);
        tr_put_number(writer, ours->checksum, 8);
    }
    if (has_timing) {
        tr_timing_write(mesh, remote, writer, first);
    }
    const uint64_t next = tr_stream_encode(driver, seat, first, tr_driver_known(driver, seat), writer);
    if (tr_channel_send(mesh->session, &remote->channel, &packet) && has_checksum) {
        remote->delivery.checksum_sent = ours->tick;
    }
    return next;
}

/* Every packet repeats all the inputs that have not been acknowledged, so a loss costs no round trip. */
void tr_inputs_send(tr_mesh *mesh, bool reliable) {
    const tr_seating *seating = mesh->seating;
    TR_EACH_REMOTE(remote, mesh) {
        if (!remote->bound || remote->hello_due) {
            continue;
        }
        const uint64_t first = TR_MAX(remote->delivery.acknowledged, tr_known_everywhere(seating)) + 1;
        TR_EACH_OWN_SEAT(seat, seating) {
            uint64_t next = send_packet(mesh, remote, seat, first, seat == seating->own_seat, reliable);
            while (next <= tr_driver_known(mesh->driver, seat)) {
                next = send_packet(mesh, remote, seat, next, false, reliable);
            }
        }
    }
}
