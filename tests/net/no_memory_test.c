/* A whole match in each mode, with a recording, a late join and a leave, in which each allocation of each machine and
 * of the network fails in turn: alone, or with all that follow it for a while. */
#include "support/expect.h"
#include "support/machine_group.h"
#include "support/recorded_match.h"

#include <stdio.h>

enum { TICKS = 110, LAST_BET = 85, ARRIVAL = 10, DEPARTURE = 50, OUTAGE_FRAMES = 8, PATIENCE_FRAMES = 1800 };
enum { NETWORK = FEATURE_GAME_SEATS + 1, LATE = FEATURE_GAME_SEATS, LEAVER = 2 };

typedef struct trial {
    bool served, secure, relayed;
    uint32_t victim; /* a seat, 0 for the server, or NETWORK */
    uint64_t nth;
    bool lasting;
} trial;

static void start_recording(machine *m, memfile *t) {
    tr_status status;
    do {
        t->size = 0;
        status = tr_record_start(m->world, &(tr_record_desc){.file = memfile_io(t), .keyframe_interval = TICKS / 2});
    } while (machine_starved(m, status, tr_world_error(m->world)));
}

/* A recording that reports no failure must hold the match. */
static void check_recording(machine *m, memfile *t) {
    const tr_status status = tr_record_stop(m->world);
    if (!machine_starved(m, status, tr_world_error(m->world))) {
        tr_replay *replay = must_open(&(tr_replay_desc){.file = memfile_io(t), .game = &feature_game});
        require(verify_all(replay) == machine_checksum(m), "%s: the replay ends elsewhere", m->desc.name);
        tr_replay_close(replay);
    }
    memfile_free(t);
}

static void play(machine_group *p, const machine *host, heap *starving) {
    bool arrived = false;
    for (uint32_t frame = 0, outage = 0; !machine_group_finished(p); frame++) {
        require(frame < PATIENCE_FRAMES, "%s: the match is stuck at tick %d", p->common.name, (int)tr_now(host->world));
        if (!arrived && tr_now(host->world) >= ARRIVAL) {
            machine_group_add(p, LATE);
            arrived = true;
        }
        /* A source that left any sooner would make its guest join twice, which the ledger cannot tell. */
        const bool seated = p->machines[LATE].events[p->common.served ? TR_MATCH_STARTED : TR_MATCH_JOINED] > 0;
        if (seated && tr_now(host->world) >= DEPARTURE) {
            machine_stop(&p->machines[LEAVER]);
        }
        machine_group_frame(p);
        outage += starving->allocations >= starving->fail_from;
        starving->recovers |= outage >= OUTAGE_FRAMES;
    }
}

static void check_outcome(machine_group *p, const machine *host) {
    const Ledger *ledger = feature_game_ledger(host->world);
    require_machines_agree(p->machines);
    require(ledger->joined[LATE] > 0, "%s: the late seat never joined", p->common.name);
    for (uint32_t seat = 1; seat <= FEATURE_GAME_SEATS; seat++) {
        const machine *m = &p->machines[seat];
        require(!m->world || (!ledger->left[seat] && ledger->bets[seat] == m->bets),
                "%s: seat %d sent %d commands, %d were handled, and it left in tick %d", p->common.name, seat, m->bets,
                ledger->bets[seat], (int)ledger->left[seat]);
        require(!m->world || m->effects[TR_PREDICTED] == m->effects[TR_CONFIRMED] + m->effects[TR_CANCELLED],
                "%s: seat %d has effects that were neither confirmed nor cancelled", p->common.name, seat);
    }
}

/* Whether the match got as far as that allocation. Counts it if a call reported it. */
static bool survive(const trial *t, uint64_t *reported) {
    static const tr_key key = {{1}};
    char name[64];
    (void)snprintf(name, sizeof name, "machine %d, allocation %d%s", t->victim, (int)t->nth,
                   t->lasting ? " and on" : "");
    machine_group p = {{t->served, .ticks = TICKS, .last_bet = LAST_BET, .window = 8, .key = t->secure ? &key : NULL,
                        .name = name, .relayed = t->relayed},
                       .conditions = {.latency_us = 20000}};
    heap *starving = t->victim == NETWORK ? &p.memory : &p.machines[t->victim].memory;
    *starving = (heap){.fail_from = t->nth, .fill = 0xA5, .recovers = !t->lasting};
    machine *host = &p.machines[!t->served];
    memfile recording = {0};
    machine_group_open(&p);
    start_recording(host, &recording);
    play(&p, host, starving);
    starving->recovers = true;
    machine_group_frame(&p);
    check_outcome(&p, host);
    check_recording(host, &recording);
    *reported += t->victim != NETWORK && p.machines[t->victim].failures > 0;
    machine_group_close(&p);
    return starving->allocations >= t->nth;
}

/* Trial 2n fails allocation n alone, and trial 2n + 1 those after it too. Only a long run makes every trial. */
static void fail_each_allocation(bool served, bool secure, bool relayed) {
    const uint64_t stride = long_run() ? 1 : 29;
    for (uint32_t victim = !served; victim <= NETWORK; victim++) {
        uint64_t trials = 0;
        uint64_t reported = 0;
        for (uint64_t i = 2; survive(&(trial){served, secure, relayed, victim, i / 2, i % 2}, &reported); i += stride) {
            trials++;
        }
        cr_log_info("machine %d: %d trials, of which %d were reported", victim, (int)trials, (int)reported);
        /* The rest only lose a packet, a connection that is made again, or a chance to give memory back. */
        cr_assert(trials * stride > 200 && (victim == NETWORK || reported > trials / 2));
    }
}

Test(match_no_memory, peers_reach_the_right_checksum) {
    fail_each_allocation(false, false, false);
}

Test(match_no_memory, peers_reach_the_right_checksum_under_the_secure_layer) {
    fail_each_allocation(false, true, false);
}

Test(match_no_memory, clients_converge) {
    fail_each_allocation(true, false, false);
}

Test(match_no_memory, clients_converge_under_the_secure_layer) {
    fail_each_allocation(true, true, false);
}

Test(match_no_memory, a_relays_players_reach_its_checksum) {
    fail_each_allocation(true, false, true);
}
