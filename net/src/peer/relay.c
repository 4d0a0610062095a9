/* A relay is: its last tick; a checksum of the sender's, or tick 0; and then for some seats the seat, a count of
 * ticks, and a blob of runs. */
#include "state.h"

enum { HEAD_BOUND = 3 * TR_MAX_VARINT, SECTION_BOUND = 1 + TR_MAX_VARINT + 2 };

/* Sends the seats from `lowest` to `highest`, as far from `*had` towards `until` as one message goes. */
static bool send_one(tr_peer *peer, tr_partner *partner, tr_seat lowest, tr_seat highest, uint64_t *had,
                     uint64_t until) {
    size_t bound = HEAD_BOUND + (size_t)TR_MAX_PEERS * SECTION_BOUND;
    uint64_t last = *had;
    while (last < TR_MIN(until, *had + peer->window) && bound <= TR_MESSAGE_ROOM) {
        for (tr_seat seat = lowest; seat <= highest; seat++) {
            bound += tr_runs_bound(&peer->log, seat, last + 1);
        }
        last += bound <= TR_MESSAGE_ROOM;
    }
    const tr_tick_sum check =
        !partner->bound && peer->latest_check.tick > partner->check_sent && peer->latest_check.tick <= last
            ? peer->latest_check
            : (tr_tick_sum){0};
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_RELAY, true);
    tr_put_varint(writer, last);
    tr_put_varint(writer, check.tick);
    tr_put_number(writer, check.checksum, check.tick ? 8 : 0);
    for (tr_seat seat = lowest; seat <= highest; seat++) {
        uint8_t runs[TR_MESSAGE_ROOM];
        tr_writer section = {runs, runs + sizeof runs, false};
        tr_runs_write(&section, &peer->log, seat, *had + 1, last);
        tr_put_varint(writer, seat);
        tr_put_varint(writer, last - *had);
        tr_put_blob(writer, runs, (size_t)(section.at - runs));
    }
    if (!tr_channel_send(&peer->port, &partner->channel, &packet)) {
        return false;
    }
    partner->check_sent = TR_MAX(partner->check_sent, check.tick);
    *had = last;
    return true;
}

static bool send_all(tr_peer *peer, tr_partner *partner, tr_seat lowest, tr_seat highest, uint64_t *had,
                     uint64_t until) {
    while (*had < until && send_one(peer, partner, lowest, highest, had, until)) {
    }
    return *had >= until;
}

bool tr_relay_frozen(tr_peer *peer, tr_partner *partner) {
    bool done = true;
    for (tr_seat seat = 1; seat <= peer->seats && partner->bound; seat++) {
        const tr_tenure *ours = &tr_state_of(peer, seat)->tenure;
        const tr_tenure *theirs = &partner->roster.tenures[seat - 1];
        if (ours->standing != TR_SEATED && theirs->standing == TR_FROZEN && theirs->first == ours->first) {
            partner->has[seat - 1] = TR_MAX(partner->has[seat - 1], tr_log_floor(peer));
            done &= send_all(peer, partner, seat, seat, &partner->has[seat - 1],
                             ours->standing == TR_VACANT ? ours->last : peer->log.known[seat - 1]);
        }
    }
    return done;
}

void tr_relay_feed(tr_peer *peer, tr_partner *partner, uint64_t until) {
    send_all(peer, partner, 1, peer->seats, &partner->fed, until);
}

typedef struct section {
    tr_seat seat;
    uint64_t first;
    tr_reader runs;
} section;

static uint64_t read_head(tr_reader *relay, tr_tick_sum *check) {
    const uint64_t until = tr_get_varint(relay);
    check->tick = tr_get_varint(relay);
    check->checksum = check->tick ? tr_get_number(relay, 8) : 0;
    return until;
}

static bool read_section(const tr_peer *peer, tr_reader *relay, uint64_t until, section *s) {
    if (!tr_reader_has_more(relay)) {
        return false;
    }
    s->seat = (tr_seat)tr_get_up_to(relay, peer->seats);
    s->first = until - tr_get_up_to(relay, (uint32_t)TR_MIN(until, peer->window)) + 1;
    s->runs = tr_get_blob(relay, TR_MESSAGE_ROOM);
    relay->failed = relay->failed || s->seat == 0;
    return !relay->failed;
}

bool tr_relay_check(const tr_peer *peer, tr_reader relay, uint64_t *until) {
    tr_tick_sum check;
    *until = read_head(&relay, &check);
    bool valid = *until <= TR_MIN(peer->last_tick, (uint64_t)INT64_MAX);
    for (section s; valid && read_section(peer, &relay, *until, &s);) {
        valid = tr_runs_are_valid(peer, s.seat, s.runs, *until + 1 - s.first, !peer->member);
    }
    return valid && !relay.failed;
}

tr_status tr_relay_learn(tr_peer *peer, tr_reader relay) {
    tr_tick_sum check;
    const uint64_t until = read_head(&relay, &check);
    tr_status status = TR_OK;
    for (section s; !status && read_section(peer, &relay, until, &s);) {
        /* A member takes a seat's inputs from nobody but its holder, until it has given that one up. */
        if (!peer->member || tr_state_of(peer, s.seat)->tenure.standing == TR_FROZEN) {
            status = tr_runs_learn(peer, s.seat, s.first, s.runs);
        }
    }
    if (!status && !peer->member && check.tick) {
        tr_agreement_note(peer, peer->guest.sponsor_seat, check);
    }
    return status;
}
