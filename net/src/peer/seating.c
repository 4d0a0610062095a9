#include "seating.h"

#include <inttypes.h>

static bool is_late(const tr_driver *driver, tr_seat seat) {
    return seat > driver->seats - driver->config.late_seats;
}

void tr_seating_init(tr_seating *seating, tr_driver *driver, tr_seat own_seat, tr_seat own_count, bool rejoin) {
    *seating = (tr_seating){.driver = driver,
                            .own_seat = own_seat,
                            .own_count = own_count,
                            .member = own_seat && !rejoin && !is_late(driver, own_seat),
                            .version = 1,
                            .votes.own = own_seat ? tr_voter(own_seat) : 0};
    TR_EACH_SEAT(seat, driver) {
        seating->seats[seat].tenure.status = is_late(driver, seat) ? TR_VACANT : TR_SEATED;
    }
}

void tr_seating_report(tr_seating *seating, tr_seat seat) {
    const tr_driver *driver = seating->driver;
    const tr_tenure *tenure = &seating->seats[seat].tenure;
    tr_tenure *reported = &seating->seats[seat].reported;
    if (tenure->first != reported->first) {
        *reported = (tr_tenure){.status = TR_SEATED, .first = tenure->first};
        if (tenure->first > 0) {
            const tr_tick tick = driver->first_tick + tenure->first;
            tr_session_notify(driver->session, TR_MATCH_JOINED, seat, tick, TR_BYE_QUIETLY,
                              "seat %d joins at tick %" PRIu64, seat, tick);
        }
    }
    const bool ever_taken = tenure->first > 0 || !is_late(driver, seat);
    if (tenure->status == TR_VACANT && ever_taken && tenure->last < driver->last_tick &&
        (reported->status != TR_VACANT || reported->last != tenure->last)) {
        const tr_tick tick = driver->first_tick + tenure->last;
        *reported = *tenure;
        tr_session_notify(driver->session, TR_MATCH_DISCONNECTED, seat, tick, TR_BYE_QUIETLY,
                          "seat %d has disconnected after tick %" PRIu64, seat, tick);
    }
}

void tr_seating_begin_tenure(tr_seating *seating, tr_seat seat) {
    tr_seat_state *state = &seating->seats[seat];
    state->heard_ns = seating->driver->session->now_ns;
    state->interrupted = state->met_as_guest = false;
    tr_stream_fill(seating->driver, seat, state->tenure.first, TR_SEAT_JOINS);
    tr_seating_report(seating, seat);
    seating->version++;
}

void tr_seating_vacate(tr_seating *seating, tr_seat seat) {
    tr_tenure *tenure = &seating->seats[seat].tenure;
    tenure->status = TR_VACANT;
    tenure->last = tr_driver_known(seating->driver, seat);
    tr_stream_fill(seating->driver, seat, tenure->last + 1, TR_SEAT_LEAVES);
    tr_seating_report(seating, seat);
    seating->version++;
}

bool tr_seating_grants(const tr_seating *seating, uint64_t tick, tr_seat_event event) {
    const tr_driver *driver = seating->driver;
    bool empty = event.kind == TR_SEAT_ADMITS && event.first_seat >= 1 && event.seat_count >= 1 &&
                 event.first_seat + event.seat_count - 1 <= driver->seats && driver->last_tick - tick > driver->window;
    for (tr_seat seat = event.first_seat; empty && seat < event.first_seat + event.seat_count; seat++) {
        const tr_tenure *tenure = &seating->seats[seat].tenure;
        empty = tenure->status == TR_VACANT && tenure->last < tick;
    }
    return empty;
}

/* The seats are taken a window later, which no member can have reached yet. */
void tr_seating_admit(tr_seating *seating, tr_seat source, uint64_t tick, tr_seat_event event) {
    for (tr_seat seat = event.first_seat; seat < event.first_seat + event.seat_count; seat++) {
        seating->seats[seat].tenure = (tr_tenure){
            .status = TR_SEATED, .first = tick + seating->driver->window, .leads = seat == event.first_seat};
        seating->seats[seat].source = source;
        tr_seating_begin_tenure(seating, seat);
    }
    seating->admissions++;
}
