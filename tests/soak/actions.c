/* What a seed makes of a match: its size, its network, and what happens to its machines, and when. */
#include "soak.h"

#include <string.h>

enum { MS = 1000, PERCENT = 10000, STEP_MS = 20, PATIENCE_MS = 3 * SOAK_TIMEOUT_MS, DEADLINE_MS = 300000 };
enum { GATHERING_MS = 4000 };

/* Outside a storm, no run of losses may come near to an interruption. */
static tr_conditions any_conditions(soak_match *match) {
    tr_conditions conditions = {.latency_us = below(match, (match->storm ? 120 : 80) * MS)};
    conditions.jitter_us = below(match, (match->storm ? 40 : 20) * MS);
    conditions.loss_ppm = one_in(match, 3) ? 0 : below(match, (match->storm ? 40 : 4) * PERCENT);
    conditions.burst = match->storm ? below(match, 7) : 0;
    conditions.duplicate_ppm = below(match, 10 * PERCENT);
    conditions.reorder_ppm = below(match, 20 * PERCENT);
    conditions.corrupt_ppm = below(match, (match->storm ? 5 : 1) * PERCENT);
    return conditions;
}

/* In a match that `gathers`, most players come after the start. */
static void open_match(soak_match *match, bool gathers) {
    const bool peers = match->mode == SOAK_PEERS;
    const uint32_t usual = one_in(match, 64) ? 6 + below(match, 9) : 2 + below(match, 4) - one_in(match, 16);
    const uint32_t founders = gathers ? 1 + below(match, 2) : usual;
    const uint32_t late_seats = gathers ? 2 + below(match, 2) : below(match, 3);
    match->desc = (tr_match_desc){.game = &soak_game, .seats = founders + late_seats, .late_seats = late_seats};
    match->desc.first_tick = one_in(match, 2) ? 0 : UINT32_MAX - 40;
    match->window = one_in(match, 16) ? 1 + below(match, 4) : 8U << one_in(match, 4);
    match->ticks = one_in(match, 16) ? 1 + below(match, 10) : 30 + below(match, one_in(match, 4) ? 150 : 50);
    match->ticks += gathers ? GATHERING_MS * SOAK_TICK_RATE / 1000 : 0;
    tr_error error;
    match->over_datagrams = match->seed % 2 == 1;
    match->network =
        tr_network_create(&(tr_network_desc){.seed = match->seed, .conditions = any_conditions(match)}, &error);
    require(match->network, "%s", error.message);
    if (!peers) {
        soak_start(match, (soak_arrival){.serves = true});
    }
    for (uint32_t seat = 1, count; seat <= founders; seat += count) {
        count = match->mode != SOAK_SERVER && seat < founders && one_in(match, 8) ? 2 : 1;
        soak_start(match, (soak_arrival){.founder = true, .seat = (tr_seat)seat, .seat_count = count});
    }
    for (uint32_t seat = founders + 1; gathers && seat <= match->desc.seats; seat++) {
        soak_start(match, (soak_arrival){.seat = (tr_seat)seat, .seat_count = 1});
    }
}

/* Outside a storm, a server stays. NULL if no machine is left. */
static soak_machine *any_machine(soak_match *match) {
    soak_machine *chosen = NULL;
    uint32_t count = 0;
    EACH_MACHINE(m, match) {
        chosen = m->world && (match->storm || !m->server) && one_in(match, ++count) ? m : chosen;
    }
    return chosen;
}

/* NULL once the only machine that may have faults has gone. */
static soak_machine *choose_victim(soak_match *match) {
    match->struck_us = match->victim ? match->struck_us : match->now_us;
    match->victim = match->storm || !match->victim ? any_machine(match) : match->victim;
    if (!match->victim || !match->victim->world) {
        return NULL;
    }
    match->victim->faulty = true;
    return match->victim;
}

/* Half of the faults last about as long as the timeout. */
static uint64_t any_end_us(soak_match *match) {
    const uint32_t lengths_ms[] = {below(match, SOAK_TIMEOUT_MS), SOAK_TIMEOUT_MS + below(match, 2 * SOAK_TIMEOUT_MS)};
    return match->now_us +
           (uint64_t)MS * (one_in(match, 2) ? SOAK_TIMEOUT_MS - 250 + below(match, 500) : lengths_ms[below(match, 2)]);
}

/* The victim hears nobody, nobody hears it, or both. In a storm that may go for only some of its links. */
static void cut(soak_match *match, soak_machine *victim) {
    const uint32_t kind = below(match, 4);
    const bool partial = match->storm && one_in(match, 2);
    victim->cut_until_us = any_end_us(match);
    victim->unheard = !partial && kind != 1;
    victim->deaf = !partial && kind != 0;
    *(kind < 2 ? &match->totals->one_way_cuts : &match->totals->cuts) += 1;
    soak_log(victim, "is %s until %.3f", (const char *[]){"not heard", "deaf", "cut off", "cut off"}[kind],
             (double)victim->cut_until_us / 1e6);
    EACH_MACHINE(other, match) {
        if (!partial || one_in(match, 2)) {
            soak_cut(victim, other, kind != 1);
            soak_cut(other, victim, kind != 0);
        }
    }
}

/* Splits the machines into two sides, until the first of them has its links back. */
static void partition(soak_match *match) {
    const uint32_t sides = (uint32_t)tr_rng_next(&match->rng);
    const uint64_t end_us = any_end_us(match);
    match->totals->cuts++;
    EACH_MACHINE(m, match) {
        soak_log(m, "is on side %" PRIu32 " until %.3f", sides >> (m->number - 1) & 1, (double)end_us / 1e6);
        m->cut_until_us = end_us;
        EACH_MACHINE(other, match) {
            soak_cut(m, other, (sides >> (m->number - 1) ^ sides >> (other->number - 1)) & 1);
        }
    }
}

static bool is_claimed(soak_match *match, uint32_t seat) {
    bool claimed = seat > match->desc.seats;
    EACH_MACHINE(m, match) {
        claimed |= m->world && holds_seat(m, (tr_seat)seat);
    }
    return claimed;
}

static bool has_started(soak_match *match) {
    bool started = false;
    EACH_MACHINE(m, match) {
        started |= m->starts > 0;
    }
    return started;
}

/* A program that was stopped is started again. One that has crashed need not know that the match is running. */
static void restart(soak_match *match, const soak_machine *former) {
    const bool founder =
        former->founder &&
        (!has_started(match) || (former->seat > 1 && former->address_free && match->furthest > 0 && one_in(match, 3)));
    if (former->seat && !is_claimed(match, former->seat)) {
        soak_start(match, (soak_arrival){.founder = founder, .seat = former->seat, .seat_count = former->seat_count});
    }
}

static void depart(soak_match *match, soak_machine *m, bool crashes) {
    soak_log(m, crashes ? "crashes" : "leaves");
    *(crashes ? &match->totals->crashes : &match->totals->leaves) += 1;
    m->departed = true;
    soak_stop(m, crashes);
    bool has_voter = !has_started(match);
    EACH_MACHINE(other, match) {
        has_voter |= !other->departed && was_sure_voter(other, match->now_us);
    }
    match->lost_voters |= !has_voter;
    if (!has_started(match) || one_in(match, 2)) {
        soak_play(match, below(match, one_in(match, 4) ? 2 * SOAK_TIMEOUT_MS : 300));
        restart(match, m);
    }
}

/* A spectator, or a machine for a seat that nobody wants; in a storm, sometimes for one that somebody does. */
static void arrive(soak_match *match) {
    soak_arrival arrival = {0};
    const uint32_t founders = match->desc.seats - match->desc.late_seats;
    const bool watches = match->mode != SOAK_SERVER && one_in(match, 4);
    for (uint32_t tries = 0; !watches && !arrival.seat && tries < 2 * match->desc.seats; tries++) {
        const tr_seat seat = (tr_seat)(1 + below(match, match->desc.seats));
        const bool free = !is_claimed(match, seat) && (seat > founders || has_started(match));
        arrival.seat = free || (match->storm && one_in(match, 16)) ? seat : 0;
    }
    if (arrival.seat) {
        arrival.seat_count = 1 + (match->mode != SOAK_SERVER && has_started(match) &&
                                  !is_claimed(match, arrival.seat + 1U) && one_in(match, 4));
    }
    if (arrival.seat || match->mode != SOAK_SERVER) {
        match->totals->spectators += soak_start(match, arrival) && !arrival.seat;
    }
}

static void flood(soak_match *match, soak_machine *victim) {
    const bool packets = one_in(match, 2);
    const uint64_t end_us = any_end_us(match);
    *(packets ? &victim->packet_flood_until_us : &victim->command_flood_until_us) = end_us;
    match->totals->floods++;
    soak_log(victim, "floods with %s until %.3f", packets ? "packets" : "commands", (double)end_us / 1e6);
}

static void strike(soak_match *match, soak_machine *victim) {
    const uint32_t choice = below(match, match->storm ? 5 : 4);
    if (match->mode != SOAK_PEERS && victim->seat && one_in(match, 5)) {
        flood(match, victim);
    } else if (choice == 0) {
        depart(match, victim, true);
    } else if (choice == 1) {
        victim->frozen_until_us = any_end_us(match);
        match->totals->freezes++;
        soak_log(victim, "freezes until %.3f", (double)victim->frozen_until_us / 1e6);
    } else if (choice < 4) {
        cut(match, victim);
    } else {
        partition(match);
    }
}

static void change_settings(soak_match *match, const soak_machine *m) {
    const tr_conditions conditions = any_conditions(match);
    require(!tr_network_set_conditions(match->network, &conditions), "the conditions are refused");
    require(!m->peer || !m->ever_asked || !tr_peer_set_input_delay(m->peer, below(match, m->window + 1)),
            "the delay is refused");
}

static void act(soak_match *match) {
    const uint32_t choice = below(match, 10);
    soak_machine *m = choice < 4 ? choose_victim(match) : any_machine(match);
    if (m && choice < 4) {
        strike(match, m);
    } else if (m && choice < 6) {
        depart(match, m, false);
    } else if (m && choice == 6) {
        change_settings(match, m);
    } else {
        arrive(match);
    }
}

/* The next action comes at once, about a timeout after the last, while a guest is being seated, or near the end. */
static void wait_for_a_phase(soak_match *match, uint32_t actions_left) {
    const uint32_t phase = below(match, 8);
    if (phase == 0) {
        soak_play(match, SOAK_TIMEOUT_MS - 200 + below(match, 400));
    } else if (phase < 4 || actions_left > 2) {
        soak_play(match, below(match, phase % 2 ? 400 : 1500));
    } else {
        const uint64_t early = below(match, one_in(match, 2) ? 2 * match->window : 3);
        for (uint32_t waited = 0; match->furthest + early < match->ticks && waited < 2 * PATIENCE_MS;
             waited += STEP_MS) {
            soak_play(match, STEP_MS);
        }
        soak_play(match, below(match, 200));
    }
}

/* A machine that has not started may be waiting for one that has gone, and a client for a server that has. */
static bool must_finish(const soak_machine *m) {
    return m->starts > 0 && (m->match->mode == SOAK_PEERS || m->match->machines[0].world);
}

static void play_to_the_end(soak_match *match) {
    for (uint32_t idle_ms = 0; idle_ms < PATIENCE_MS; idle_ms += 10 * STEP_MS) {
        bool unfinished = false;
        EACH_MACHINE(m, match) {
            const bool waiting = m->world && !m->finished;
            const bool held_up = m->frozen_until_us > match->now_us || m->cut_until_us;
            require_of(m, !waiting || match->now_us < (uint64_t)DEADLINE_MS * MS, "hangs");
            idle_ms = waiting && (must_finish(m) || held_up) ? 0 : idle_ms;
            unfinished |= waiting;
        }
        if (!unfinished) {
            return;
        }
        soak_play(match, (uint64_t)10 * STEP_MS);
    }
}

void soak_run(uint64_t seed, bool verbose, soak_totals *totals) {
    static const soak_mode modes[] = {SOAK_PEERS, SOAK_PEERS, SOAK_SERVER, SOAK_RELAY};
    soak_match *match = malloc(sizeof *match);
    require(match, "out of memory");
    /* The machines are large, and each is cleared as it starts. */
    memset(match, 0, offsetof(soak_match, machines));
    match->machine_count = 0;
    match->seed = seed;
    match->verbose = verbose;
    match->totals = totals;
    match->rng = tr_rng_seed(seed, 0);
    match->mode = modes[below(match, sizeof modes / sizeof *modes)];
    match->storm = one_in(match, 3);
    const bool gathers = match->mode == SOAK_PEERS && one_in(match, 8);
    open_match(match, gathers);
    soak_log(match->machines, "%s; %" PRIu64 " ticks from %" PRIu64 ", window %" PRIu32,
             match->storm ? "a storm" : "one victim", match->ticks, match->desc.first_tick, match->window);
    soak_play(match, gathers ? GATHERING_MS - below(match, GATHERING_MS / 2) : 0);
    for (uint32_t left = 1 + below(match, one_in(match, 4) ? 12 : 4); left > 0; left--) {
        wait_for_a_phase(match, left);
        act(match);
    }
    play_to_the_end(match);
    soak_judge_match(match);
    EACH_MACHINE(m, match) {
        if (m->world) {
            soak_stop(m, false);
        }
    }
    tr_network_destroy(match->network);
    free(match);
}
