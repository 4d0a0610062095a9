/* A batch is: its last tick; a checksum of the sender's, or tick 0; and then a *section* for each of some seats, with
 * the seat, a count of ticks, and a blob of runs. */
#include "inputs.h"

enum { HEAD_BOUND = 3 * TR_MAX_VARINT, SECTION_BOUND = 1 + TR_MAX_VARINT + 2 };

/* Sends the seats from `lowest` to `highest`, as far from `*sent` towards `until` as one packet goes. */
static bool send_batch(tr_mesh *mesh, tr_remote *remote, tr_seat lowest, tr_seat highest, uint64_t *sent,
                       uint64_t until) {
    const tr_driver *driver = mesh->driver;
    size_t bound = HEAD_BOUND + (size_t)TR_MAX_PEERS * SECTION_BOUND;
    uint64_t last = *sent;
    while (last < TR_MIN(until, *sent + driver->window) && bound <= TR_MAX_PACKET_BODY) {
        for (tr_seat seat = lowest; seat <= highest; seat++) {
            bound += tr_stream_bound(driver, seat, last + 1);
        }
        last += bound <= TR_MAX_PACKET_BODY;
    }
    tr_tick_checksum ours = mesh->checksums->latest;
    ours.tick = !remote->bound && ours.tick > remote->delivery.checksum_sent && ours.tick <= last ? ours.tick : 0;
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_BATCH, true);
    tr_put_varint(writer, last);
    tr_put_varint(writer, ours.tick);
    tr_put_number(writer, ours.checksum, ours.tick ? 8 : 0);
    for (tr_seat seat = lowest; seat <= highest; seat++) {
        uint8_t runs[TR_MAX_PACKET_BODY];
        tr_writer section = {runs, runs + sizeof runs, false};
        tr_stream_encode(driver, seat, *sent + 1, last, &section);
        tr_put_varint(writer, seat);
        tr_put_varint(writer, last - *sent);
        tr_put_blob(writer, runs, (size_t)(section.at - runs));
    }
    if (!tr_channel_send(mesh->session, &remote->channel, &packet)) {
        return false;
    }
    remote->delivery.checksum_sent = TR_MAX(remote->delivery.checksum_sent, ours.tick);
    *sent = last;
    return true;
}

static bool send_batches(tr_mesh *mesh, tr_remote *remote, tr_seat lowest, tr_seat highest, uint64_t *sent,
                         uint64_t until) {
    while (*sent < until && send_batch(mesh, remote, lowest, highest, sent, until)) {
    }
    return *sent >= until;
}

bool tr_batches_send_frozen(tr_mesh *mesh, tr_remote *remote) {
    const tr_seating *seating = mesh->seating;
    bool done = true;
    /* A member drops the batches that come before it has bound the connection too. */
    const bool takes_batches = remote->bound && remote->roster.flags & TR_YOU_ARE_BOUND;
    for (tr_seat seat = 1; seat <= mesh->driver->seats && takes_batches; seat++) {
        const tr_tenure *ours = &seating->seats[seat].tenure;
        const tr_tenure *theirs = &remote->roster.tenures[seat];
        uint64_t *has = &remote->delivery.frozen[seat];
        if (ours->status != TR_SEATED && theirs->status == TR_FROZEN && theirs->first == ours->first) {
            *has = TR_MAX(*has, tr_known_everywhere(seating));
            done &= send_batches(mesh, remote, seat, seat, has, tr_seating_last_input(seating, seat));
        }
    }
    return done;
}

void tr_batches_send_complete(tr_mesh *mesh, tr_remote *remote) {
    const tr_seating *seating = mesh->seating;
    /* The tick of its checksum is final there. */
    const uint64_t has = TR_MAX(remote->delivery.checksum_received, tr_known_everywhere(seating));
    TR_EACH_SEAT(seat, mesh->driver) {
        uint64_t sent = TR_MAX(has, seating->seats[seat].tenure.first);
        if (!tr_is_own(seating, seat) && !tr_claims(remote, seat)) {
            send_batches(mesh, remote, seat, seat, &sent,
                         TR_MIN(seating->complete, tr_seating_last_input(seating, seat)));
        }
    }
}

void tr_batches_send_all(tr_mesh *mesh, tr_remote *follower, uint64_t until) {
    send_batches(mesh, follower, 1, mesh->driver->seats, &follower->follower.sent_tick, until);
}

typedef struct section {
    tr_seat seat;
    uint64_t first;
    tr_reader runs;
} section;

static uint64_t read_head(tr_reader *batch, tr_tick_checksum *theirs) {
    const uint64_t until = tr_get_varint(batch);
    theirs->tick = tr_get_varint(batch);
    theirs->checksum = theirs->tick ? tr_get_number(batch, 8) : 0;
    return until;
}

static bool read_section(const tr_driver *driver, tr_reader *batch, uint64_t until, section *s) {
    if (!tr_reader_has_more(batch)) {
        return false;
    }
    s->seat = (tr_seat)tr_get_up_to(batch, driver->seats);
    s->first = until - tr_get_up_to(batch, (uint32_t)TR_MIN(until, driver->window)) + 1;
    s->runs = tr_get_blob(batch, TR_MAX_PACKET_BODY);
    batch->failed = batch->failed || s->seat == 0;
    return !batch->failed;
}

bool tr_batch_check(const tr_mesh *mesh, tr_reader batch, uint64_t *until) {
    tr_tick_checksum theirs;
    *until = read_head(&batch, &theirs);
    bool valid = *until <= TR_MIN(mesh->driver->last_tick, (uint64_t)INT64_MAX);
    for (section s; valid && read_section(mesh->driver, &batch, *until, &s);) {
        valid = tr_stream_is_valid(mesh->driver, s.seat, s.runs, *until + 1 - s.first, !mesh->seating->member);
    }
    return valid && !batch.failed;
}

tr_status tr_batch_apply(tr_mesh *mesh, tr_seat machine, tr_reader batch) {
    const tr_seating *seating = mesh->seating;
    tr_tick_checksum theirs;
    const uint64_t until = read_head(&batch, &theirs);
    const bool is_leaving = mesh->holders[machine] && mesh->holders[machine]->roster.tenures[machine].left;
    tr_status status = TR_OK;
    for (section s; !status && read_section(mesh->driver, &batch, until, &s);) {
        /* A member takes a seat's inputs from nobody but its holder, until it has given that one up. The exception
         * is a leaver, who will not be there to ask by then. */
        if (!seating->member || seating->seats[s.seat].tenure.status == TR_FROZEN ||
            (is_leaving && tr_is_seated_elsewhere(seating, s.seat))) {
            status = tr_stream_decode(mesh->driver, s.seat, s.first, s.runs);
        }
    }
    if (!status && !seating->member && theirs.tick) {
        tr_checksums_add(mesh->checksums, machine, theirs);
    }
    return status;
}
