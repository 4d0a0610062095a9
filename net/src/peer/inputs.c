#include "sim/src/logic/commands.h"
#include "state.h"

enum { SEAT_MASK = 0x0F, HAS_CHECK = 0x10, HAS_TIMING = 0x20, TIMING_INTERVAL = 4 };

bool tr_runs_are_valid(const tr_peer *peer, tr_seat seat, tr_reader runs, uint64_t ticks, bool fed) {
    bool valid = true;
    for (tr_run run; valid && tr_run_read(&runs, peer->log.size, &run);) {
        tr_command_cursor c = tr_commands_in(run.commands.at, tr_reader_left(&run.commands));
        valid = run.length <= ticks && (fed || run.note.kind == TR_NOTE_NONE || run.note.kind == TR_NOTE_ADMIT);
        ticks -= run.length;
        while (valid && tr_commands_next(peer->world, &c)) {
            valid = c.command.seat == seat && c.command.kind == TR_DELIVER;
        }
        valid = valid && !c.reader.failed;
    }
    return valid && !runs.failed;
}

/* What lies after a gap, or past the room in the log, will come again. */
tr_status tr_runs_learn(tr_peer *peer, tr_seat seat, uint64_t first, tr_reader runs) {
    const uint64_t horizon = tr_log_horizon(peer);
    const uint64_t *known = &peer->log.known[seat - 1];
    for (tr_run run; first <= *known + 1 && tr_run_read(&runs, peer->log.size, &run); first += run.length) {
        while (*known + 1 < first + run.length && *known < horizon) {
            if (!tr_prediction_learn(peer, seat, *known + 1 == first ? &run : &(tr_run){.input = run.input})) {
                return TR_ERR_NO_MEMORY;
            }
        }
    }
    return TR_OK;
}

tr_status tr_inputs_receive(tr_peer *peer, tr_partner *partner, uint8_t head, tr_reader *reader) {
    const tr_seat seat = (tr_seat)((head & SEAT_MASK) + 1);
    const uint64_t first = tr_get_varint(reader);
    const uint64_t acknowledged = tr_get_near(reader, first);
    tr_tick_sum check = {head & HAS_CHECK ? tr_get_near(reader, first) : 0, 0};
    check.checksum = head & HAS_CHECK ? tr_get_number(reader, 8) : 0;
    const tr_timing timing = head & HAS_TIMING ? tr_clock_read(reader, first) : (tr_timing){0};
    if (reader->failed || first == 0 || !tr_claims(partner, seat)) {
        return TR_ERR_DAMAGED;
    }
    /* It may know before we do that the match has started, or that it has a seat. */
    if (!partner->bound || !peer->running) {
        return TR_OK;
    }
    const uint64_t horizon = tr_log_horizon(peer);
    if (acknowledged > peer->log.known[peer->seat - 1] || first > horizon + 1 || check.tick > horizon ||
        !tr_runs_are_valid(peer, seat, *reader, horizon + 1 - first, false)) {
        return TR_ERR_DAMAGED;
    }
    const tr_status status = tr_runs_learn(peer, seat, first, *reader);
    partner->acknowledged = TR_MAX(partner->acknowledged, acknowledged);
    tr_state_of(peer, seat)->heard_ns = peer->port.now_ns;
    if (check.tick) {
        partner->check_received = TR_MAX(partner->check_received, check.tick);
        tr_agreement_note(peer, partner->seat, check);
    }
    if (timing.reading) {
        tr_clock_note(peer, partner, &timing);
    }
    return status;
}

/* Returns the tick after those that it carried. */
static uint64_t send_packet(tr_peer *peer, tr_partner *partner, tr_seat seat, uint64_t first, bool leading) {
    const tr_tick_sum *check = &peer->latest_check;
    const bool has_check = leading && check->tick > partner->check_sent;
    const bool has_timing = leading && partner->packets++ % TIMING_INTERVAL == 0;
    uint64_t acknowledged = UINT64_MAX;
    for (tr_seat theirs = partner->seat; tr_claims(partner, theirs); theirs++) {
        acknowledged = TR_MIN(acknowledged, peer->log.known[theirs - 1]);
    }
    /* A lost checksum is made up for by the next, except at the end of the match. */
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(
        &packet, (uint8_t)(TR_PACKET_INPUTS | (seat - 1) | (has_check ? HAS_CHECK : 0) | (has_timing ? HAS_TIMING : 0)),
        has_check && check->tick == peer->last_tick);
    tr_put_varint(writer, first);
    tr_put_near(writer, acknowledged, first);
    if (has_check) {
        tr_put_near(writer, check->tick, first);
        tr_put_number(writer, check->checksum, 8);
    }
    if (has_timing) {
        tr_clock_write(peer, partner, writer, first);
    }
    const uint64_t next = tr_runs_write(writer, &peer->log, seat, first, peer->log.known[seat - 1]);
    if (tr_channel_send(&peer->port, &partner->channel, &packet) && has_check) {
        partner->check_sent = check->tick;
    }
    return next;
}

/* Every packet repeats all the inputs that have not been acknowledged, so a loss costs no round trip. */
void tr_inputs_send(tr_peer *peer) {
    TR_EACH_PARTNER(partner, peer) {
        const uint64_t first = TR_MAX(partner->acknowledged, tr_log_floor(peer)) + 1;
        for (tr_seat seat = peer->seat; partner->bound && !partner->owes_hello && tr_is_own(peer, seat); seat++) {
            uint64_t next = send_packet(peer, partner, seat, first, seat == peer->seat);
            while (next <= peer->log.known[seat - 1]) {
                next = send_packet(peer, partner, seat, next, false);
            }
        }
    }
}
