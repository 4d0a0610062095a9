/* What must hold of a match. */
#include "soak.h"

static tr_tick last_tick(const soak_match *match) {
    return match->desc.first_tick + match->ticks;
}

/* Among peers no input is guessed for good, so a tenure holds exactly what one machine gave from its join to its leave.
 */
static void require_true_inputs(const soak_machine *m, const Tenure *tenure) {
    const soak_match *match = m->match;
    const tr_tick last = tenure->left ? tenure->left - 1 : last_tick(match);
    const bool founder = tenure->joined == match->desc.first_tick;
    if (!tenure->machine) {
        require_of(m, tenure->mix == 0 && last <= tenure->joined + (founder ? match->window : 0), "lacks inputs");
        return;
    }
    const soak_machine *holder = &match->machines[tenure->machine - 1];
    const tr_tick first = tenure->joined + 1 + (founder ? holder->input_delay : 0);
    require_of(m, holds_seat(holder, tenure->seat), "has a machine's inputs in another's seat");
    require_of(m, tenure->mix == soak_expected_mix(tenure->machine, tenure->seat, first, last),
               "has other inputs or commands than were given");
}

static uint32_t count_reports(const soak_machine *m, uint32_t from, seat_event expected) {
    uint32_t count = 0;
    for (const seat_event *event = m->events + from; event < m->events + m->event_count; event++) {
        count += event->kind == expected.kind && event->seat == expected.seat && event->tick == expected.tick;
    }
    return count;
}

/* Returns how often the machine has been told of a join or leave since its latest start. */
static uint32_t require_report(const soak_machine *m, seat_event expected) {
    /* A guest is told how things stand with its source, who may have agreed on more than its state shows. */
    const tr_tick since = m->started + (m->source ? 3 * m->match->window : 0);
    const uint32_t told = count_reports(m, m->events_before_start, expected);
    require_of(m, told <= 1, "was told twice of a join or leave");
    require_of(m,
               count_reports(m, 0, expected) > 0 || expected.tick + (expected.kind == TR_MATCH_DISCONNECTED) <= since ||
                   holds_seat(m, expected.seat),
               "was not told of a join or leave");
    return told;
}

static void judge_peer(const soak_machine *m) {
    uint32_t told = 0;
    for (const Tenure *tenure = m->tenures; tenure < m->tenures + m->tenure_count; tenure++) {
        require_true_inputs(m, tenure);
        told += require_report(m, (seat_event){TR_MATCH_JOINED, tenure->seat, tenure->joined});
        told +=
            tenure->left ? require_report(m, (seat_event){TR_MATCH_DISCONNECTED, tenure->seat, tenure->left - 1}) : 0;
    }
    for (uint32_t i = m->events_before_start; i < m->event_count; i++) {
        told += !m->events[i].kind;
    }
    require_of(m, told == m->event_count - m->events_before_start, "was told of a join or leave that did not happen");
}

void soak_judge_machine(soak_machine *m) {
    const soak_match *match = m->match;
    if (m->result.reason == TR_CUT_OFF) {
        return;
    }
    uint64_t checksum = 0;
    require_of(m, tr_final_tick(m->world) == last_tick(match) && m->result.tick == last_tick(match),
               "has a result before the last tick");
    require_of(m, (m->client || !tr_checksum(m->world, last_tick(match), &checksum)) && checksum == m->result.checksum,
               "reports a checksum that is not its own");
    tr_id node = {0};
    for (const Tenure *tenure; (tenure = soak_next_tenure(m->world, &node));) {
        require_of(m, m->tenure_count < sizeof m->tenures / sizeof *m->tenures, "has joins without end");
        m->tenures[m->tenure_count++] = *tenure;
    }
    if (match->mode == SOAK_PEERS) {
        judge_peer(m);
    }
}

static bool has_state(const soak_machine *m) {
    return m->result.state && m->result.reason != TR_CUT_OFF;
}

static bool have_same_tenures(const soak_machine *a, const soak_machine *b) {
    bool same = a->tenure_count == b->tenure_count;
    for (uint32_t i = 0; same && i < a->tenure_count; i++) {
        const Tenure *x = &a->tenures[i];
        const Tenure *y = &b->tenures[i];
        same = x->joined == y->joined && x->left == y->left && x->mix == y->mix && x->seat == y->seat;
    }
    return same;
}

/* Whether the player has all its seats at the end, in the witness's state. */
static bool is_seated_for(const soak_machine *witness, const soak_machine *player) {
    uint32_t seats = 0;
    for (const Tenure *tenure = witness->tenures; tenure < witness->tenures + witness->tenure_count; tenure++) {
        seats += holds_seat(player, tenure->seat) && !tenure->left &&
                 (!tenure->machine || tenure->machine == player->number);
    }
    return seats == player->seat_count;
}

/* One that only watches has the ticks of its source, whatever side that is on. */
static bool is_healthy(const soak_machine *m) {
    const soak_machine *victim = m->match->victim;
    return !m->match->storm && !m->faulty && !m->departed &&
           (m->ever_asked || !victim || !holds_seat(victim, m->source));
}

static void judge_pair(const soak_machine *a, const soak_machine *b) {
    const bool same = have_same_tenures(a, b);
    const bool have_checksums = a->result.checksum && b->result.checksum;
    require_of(a, !have_checksums || same == (a->result.checksum == b->result.checksum),
               "has a checksum that does not go with its state");
    require_of(a, same || a->result.reason || b->result.reason, "has confirmed another result than another machine");
    if (is_healthy(a) && is_healthy(b)) {
        require_of(a, same, "is healthy, and has split from another that is");
        require_of(b, !b->ever_asked || is_seated_for(a, b), "is healthy, and has lost its seat");
    }
}

/* Among peers, a result needs a majority. The voters who stay are sure to be one if they outnumber those who may vote
 * otherwise: the players with a fault. */
static bool must_be_confirmed(soak_match *match) {
    uint32_t stayers = 0;
    uint32_t faulty = 0;
    EACH_MACHINE(m, match) {
        stayers += is_healthy(m) && was_sure_voter(m, match->victim ? match->struck_us : match->now_us);
        faulty += m->faulty && m->seat;
    }
    return match->mode != SOAK_PEERS || (stayers > faulty && !match->lost_voters);
}

static void judge_healthy(const soak_machine *m, bool must_confirm) {
    require_of(m, !m->dropped, "is healthy, and had to join again");
    require_of(
        m, !must_confirm || !(m->ever_asked || m->number == 1) || !m->starts || m->result.state == TR_RESULT_CONFIRMED,
        "is healthy, and has no confirmed result");
    if (m->match->mode == SOAK_RELAY && m->ever_asked && m->window == SOAK_ROOMY_WINDOW) {
        require_of(m, m->waits == 0, "is healthy, and has waited in a relay's match");
        m->match->totals->unhindered += m->match->victim != NULL;
    }
}

void soak_judge_match(soak_match *match) {
    soak_totals *totals = match->totals;
    const bool must_confirm = must_be_confirmed(match);
    bool started = false;
    bool split = false;
    EACH_MACHINE(m, match) {
        started |= m->starts > 0;
        totals->confirmed += m->result.state == TR_RESULT_CONFIRMED;
        totals->unconfirmed += m->result.state == TR_RESULT_UNCONFIRMED;
        if (is_healthy(m)) {
            judge_healthy(m, must_confirm);
        }
        EACH_MACHINE(other, match) {
            if (has_state(m) && has_state(other)) {
                judge_pair(m, other);
                split |= !have_same_tenures(m, other);
            }
        }
    }
    totals->matches[match->mode]++;
    totals->splits += split;
    totals->never_started += !started;
}
