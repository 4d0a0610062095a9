/* Random matches in which everything goes wrong. TREERING_FIRST_SEED skips the seeds before it. */
#include "support/expect.h"
#include "support/join_log.h"
#include "support/peer_match.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MS = 1000, PERCENT = 10000, ARRIVALS = PEER_MATCH_MAX_PEERS - TR_MAX_PEERS };

typedef struct soak {
    peer_match *t;
    tr_rng rng;
    /* Partitions and pauses may outlast the timeout, and so split the match. Otherwise nobody alive may be given up. */
    bool stormy;
    uint32_t knows[PEER_MATCH_MAX_PEERS + 1];
    bool address_free[PEER_MATCH_MAX_PEERS + 1];
} soak;

typedef struct totals {
    uint64_t agreed, split, joins, leaves, spectators, stranded;
} totals;

static uint32_t below(soak *s, uint32_t bound) {
    return tr_rng_below(&s->rng, bound);
}

static bool one_in(soak *s, uint32_t count) {
    return below(s, count) == 0;
}

static tr_conditions any_conditions(soak *s) {
    tr_conditions conditions = {.latency_us = below(s, 100 * MS)};
    conditions.jitter_us = below(s, 40 * MS);
    conditions.loss_ppm = one_in(s, 4) ? 0 : below(s, (s->stormy ? 40 : 15) * PERCENT);
    conditions.burst = below(s, s->stormy ? 7 : 3);
    conditions.duplicate_ppm = below(s, 10 * PERCENT);
    conditions.reorder_ppm = below(s, 20 * PERCENT);
    conditions.corrupt_ppm = below(s, 5 * PERCENT);
    return conditions;
}

static uint32_t any_frame_rate(soak *s) {
    static const uint32_t rates[] = {30, 60, 60, 60, 75, 144};
    return rates[below(s, COUNT_OF(rates))];
}

static void drift(soak *s, uint32_t number) {
    const int32_t ppm = (int32_t)below(s, 4 * PERCENT) - 2 * PERCENT;
    require(!tr_network_set_drift(s->t->network, s->t->peers[number].address, ppm), "the drift is refused");
}

static void choose_delay(tr_peer_desc *desc, void *user) {
    desc->input_delay = one_in(user, 2) ? 0 : below(user, desc->window + 1);
}

static void open_table(soak *s, uint64_t seed) {
    peer_match_desc desc = {.join_log = true, .seed = seed, .tweak = choose_delay, .user = s};
    desc.seats = (tr_seat)(2 + below(s, one_in(s, 4) ? TR_MAX_PEERS - 1 : 5));
    desc.late_seats = one_in(s, 2) ? 0 : below(s, desc.seats);
    desc.window = one_in(s, 8) ? 1 + below(s, 4) : 8U << below(s, 3);
    desc.ticks = desc.window < 8 ? 200 : 600 + below(s, 600);
    desc.first_tick = one_in(s, 2) ? 0 : UINT32_MAX - 300;
    desc.conditions = any_conditions(s);
    for (uint32_t i = 0; i < desc.seats - desc.late_seats; i++) {
        desc.frame_rates[i] = any_frame_rate(s);
        desc.seat_counts[i] = i + 1 < desc.seats - desc.late_seats && one_in(s, 6) ? 2 : 1;
    }
    s->t = peer_match_open(&desc);
    for (uint32_t number = 1; number <= desc.seats; number++) {
        if (s->t->peers[number].peer) {
            drift(s, number);
        }
    }
}

static bool is_player(const test_peer *c) {
    return c->peer && (c->asked > 0 || c - c->peer_match->peers <= c->peer_match->desc.seats);
}

static uint32_t count_players(const peer_match *t) {
    uint32_t count = 0;
    for (uint32_t number = 1; number <= t->peer_count; number++) {
        count += is_player(&t->peers[number]);
    }
    return count;
}

static uint32_t any_peer(soak *s, bool player) {
    for (;;) {
        const uint32_t number = 1 + below(s, s->t->peer_count);
        if (player ? is_player(&s->t->peers[number]) : s->t->peers[number].peer != NULL) {
            return number;
        }
    }
}

static bool is_claimed(const peer_match *t, uint32_t seat) {
    bool claimed = seat > t->desc.seats;
    for (const test_peer *c = t->peers + 1; c <= t->peers + t->peer_count; c++) {
        claimed |= c->peer && seat >= c->seat && seat < c->seat + c->seat_count;
    }
    return claimed;
}

/* A spectator, or a machine for a seat that nobody alive wants; in a storm, sometimes for one that somebody does. */
static void arrive(soak *s, bool spectator) {
    peer_match *t = s->t;
    peer_match_arrival arrival = {.knows = any_peer(s, true), .rejoin = true};
    arrival.frame_rate = any_frame_rate(s);
    arrival.spectator_delay = one_in(s, 2) ? 0 : below(s, 120);
    for (uint32_t tries = 0; !spectator && !arrival.seat && tries < t->desc.seats; tries++) {
        const tr_seat seat = (tr_seat)(1 + below(s, t->desc.seats));
        const bool contests = s->stormy && one_in(s, 16) && seat != t->peers[arrival.knows].seat;
        arrival.seat = contests || !is_claimed(t, seat) ? seat : 0;
        arrival.seat_count = arrival.seat && !is_claimed(t, seat + 1U) && one_in(s, 4) ? 2 : 0;
    }
    for (uint32_t number = 1; number <= t->peer_count && !arrival.in_place_of; number++) {
        if (s->address_free[number] && t->peers[number].seat == arrival.seat && one_in(s, 2)) {
            arrival.in_place_of = number;
            s->address_free[number] = false;
        }
    }
    if ((spectator || arrival.seat) && t->peer_count < ARRIVALS) {
        const uint32_t number = peer_match_add(t, &arrival);
        s->knows[number] = arrival.knows;
        drift(s, number);
    }
}

static void depart(soak *s) {
    const uint32_t number = any_peer(s, false);
    if (is_player(&s->t->peers[number]) && count_players(s->t) == 1) {
        return;
    }
    s->address_free[number] = one_in(s, 2);
    (s->address_free[number] ? peer_match_kill : peer_match_leave)(s->t, number);
}

static void heal(peer_match *t) {
    for (uint32_t number = 1; number <= t->peer_count; number++) {
        t->peers[number].paused = false;
        if (t->peers[number].peer_match) {
            peer_match_set_side(t, number, 0);
        }
    }
}

static void disturb(soak *s) {
    for (uint32_t count = 1 + below(s, 3); count > 0; count--) {
        const uint32_t number = any_peer(s, false);
        if (one_in(s, 4)) {
            s->t->peers[number].paused = true;
        } else {
            peer_match_set_side(s->t, number, 1 + below(s, 2));
        }
    }
    peer_match_play(s->t, below(s, 500));
    if (one_in(s, 3)) {
        depart(s);
    }
    peer_match_play(s->t, s->stormy && one_in(s, 2) ? 3500 + below(s, 3000) : below(s, 700));
    heal(s->t);
    /* Disturbances must not add up to a timeout. */
    peer_match_play(s->t, s->stormy ? 0 : 1000);
}

static void act(soak *s) {
    const uint32_t choice = below(s, 12);
    if (choice < 3) {
        depart(s);
    } else if (choice < 8) {
        arrive(s, choice == 7);
    } else if (choice == 8) {
        const tr_conditions conditions = any_conditions(s);
        require(!tr_network_set_conditions(s->t->network, &conditions), "the conditions are refused");
    } else if (choice == 9) {
        tr_peer *peer = s->t->peers[any_peer(s, true)].peer;
        require(!tr_peer_set_input_delay(peer, below(s, s->t->desc.window + 1)), "the delay is refused");
    } else {
        disturb(s);
    }
}

/* The only machine that it knew of has gone, and it has said so. */
static bool is_stranded(const soak *s, uint32_t number) {
    const peer_match *t = s->t;
    return s->knows[number] && !t->peers[s->knows[number]].peer && !is_player(&t->peers[number]) &&
           peer_match_count_events(t, number, TR_MATCH_UNREACHABLE) +
                   peer_match_count_events(t, number, TR_MATCH_DROPPED) >
               0;
}

static bool is_turned_away(const peer_match *t, uint32_t number) {
    return !t->peers[number].seat && peer_match_count_events(t, number, TR_MATCH_REFUSED) > 0;
}

static void print_story(const peer_match *t) {
    for (const test_peer *c = t->peers + 1; c <= t->peers + t->peer_count; c++) {
        (void)fprintf(stderr, "peer %d, seat %d+%" PRIu32 ": now %" PRIu64 ", final %" PRIu64 "\n", (int)(c - t->peers),
                      c->seat, c->seat_count, c->peer ? tr_now(c->world) : 0, c->peer ? tr_final_tick(c->world) : 0);
        for (uint32_t i = 0; i < c->event_count; i++) {
            (void)fprintf(stderr, "    %s\n", c->events[i].message);
        }
    }
}

static void require_of(const peer_match *t, uint32_t number, bool condition, const char *otherwise) {
    if (!condition) {
        print_story(t);
    }
    require(condition, "seed %" PRIu64 ": chair %" PRIu32 " %s", t->desc.seed, number, otherwise);
}

static void finish(soak *s, totals *sum) {
    peer_match *t = s->t;
    uint32_t seconds = 0;
    for (uint32_t number = 1; number <= t->peer_count; number++) {
        while (t->peers[number].peer && !tr_peer_finished(t->peers[number].peer)) {
            peer_match_play(t, 1000);
            if (++seconds > 60 && (is_stranded(s, number) || is_turned_away(t, number))) {
                peer_match_leave(t, number);
                sum->stranded++;
                break;
            }
            require_of(t, number, seconds < 400, "hangs");
        }
    }
}

static bool matches(const tr_match_event *event, const JoinLogEntry *signature) {
    return event->seat == signature->seat &&
           (signature->joined ? event->kind == TR_MATCH_JOINED && event->tick == signature->tick
                              : event->kind == TR_MATCH_DISCONNECTED && event->tick + 1 == signature->tick);
}

/* Since its latest start, it has been told once of each join and leave in its state, and of no others. */
static void require_true_reports(const peer_match *t, uint32_t number) {
    const test_peer *c = &t->peers[number];
    uint32_t start = c->event_count - 1;
    while (c->events[start].kind != TR_MATCH_STARTED) {
        start--;
    }
    /* A guest is told how things stand with its source, who may have agreed on more than its state shows. */
    const tr_tick since = c->events[start].tick + (number > t->desc.seats ? 3 * t->desc.window : 0);
    uint32_t untrue = 0;
    for (uint32_t i = start; i < c->event_count; i++) {
        untrue += c->events[i].kind == TR_MATCH_JOINED || c->events[i].kind == TR_MATCH_DISCONNECTED;
    }
    tr_id node = {0};
    for (const JoinLogEntry *signature; (signature = join_log_next(c->world, &node));) {
        uint32_t told = 0;
        uint32_t told_before = 0;
        for (uint32_t i = 0; i < c->event_count; i++) {
            *(i < start ? &told_before : &told) += matches(&c->events[i], signature);
        }
        const bool predecessor = signature->seat >= c->seat && signature->seat < c->seat + c->seat_count;
        require_of(t, number, told <= 1, "was told twice of a join or leave");
        require_of(t, number, told + told_before > 0 || signature->tick <= since || predecessor,
                   "was not told of a join or leave");
        untrue -= told;
    }
    require_of(t, number, untrue == 0, "was told of a join or leave that did not happen");
}

/* In the witness's state, the other machine has its seat at the end. */
static bool counts_on(const test_peer *witness, const test_peer *other) {
    bool seated = false;
    tr_id node = {0};
    for (const JoinLogEntry *signature; (signature = join_log_next(witness->world, &node));) {
        if (signature->seat == other->seat) {
            seated = signature->joined &&
                     signature->tick == (other->joined ? other->joined : other->peer_match->desc.first_tick);
        }
    }
    return seated;
}

static void judge(const soak *s, totals *sum) {
    const peer_match *t = s->t;
    const tr_tick last = t->desc.first_tick + t->desc.ticks;
    bool split = false;
    for (uint32_t number = 1; number <= t->peer_count; number++) {
        const test_peer *c = &t->peers[number];
        require_of(t, number, peer_match_count_events(t, number, TR_MATCH_DESYNC) == 0, "saw a desync");
        sum->joins += c->joined != 0;
        sum->leaves += !c->peer && c->asked > 0;
        sum->spectators += c->peer && !c->seat;
        if (!c->peer) {
            continue;
        }
        require_of(t, number,
                   tr_final_tick(c->world) == last &&
                       checksum_now(c->world) == peer_match_straight_checksum_for(t, number, last),
                   "differs from the straight run");
        require_true_reports(t, number);
        for (const test_peer *other = t->peers + 1; other <= t->peers + t->peer_count; other++) {
            const bool differs = other->peer && checksum_now(other->world) != checksum_now(c->world);
            require_of(t, number, !differs || s->stormy, "has split off for no reason");
            require_of(t, number,
                       !differs || !is_player(c) || !is_player(other) || !counts_on(c, other) || !counts_on(other, c),
                       "differs from a machine that it has not given up");
            split |= differs;
        }
    }
    *(split ? &sum->split : &sum->agreed) += 1;
}

static void play(uint64_t seed, totals *sum) {
    soak s = {.rng = tr_rng_seed(seed, 0), .stormy = seed % 3 == 0};
    open_table(&s, seed);
    peer_match_start(s.t);
    for (uint32_t acts = 5 + below(&s, 30); acts > 0; acts--) {
        peer_match_play(s.t, one_in(&s, 2) ? below(&s, 50) : below(&s, 1500));
        act(&s);
    }
    finish(&s, sum);
    judge(&s, sum);
    peer_match_close(s.t);
}

Test(peer_soak, every_match_ends_in_agreement_with_the_straight_run_or_in_a_reported_split) {
    const char *text = getenv("TREERING_FIRST_SEED");
    const uint64_t first = text ? strtoull(text, NULL, 10) : 0;
    totals sum = {0};
    for (uint64_t seed = first; seed < first + seed_count(30); seed++) {
        play(seed, &sum);
    }
    (void)fprintf(stderr,
                  "%" PRIu64 " matches agreed and %" PRIu64 " split, with %" PRIu64 " joins, %" PRIu64
                  " leaves, %" PRIu64 " spectators and %" PRIu64 " guests stranded\n",
                  sum.agreed, sum.split, sum.joins, sum.leaves, sum.spectators, sum.stranded);
    cr_assert(sum.agreed + sum.split < 30 || (sum.joins > 0 && sum.leaves > 0 && sum.spectators > 0));
}
