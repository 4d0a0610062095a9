/* Seeded relay matches with faults at random moments. Whoever is not cut off for good must end confirmed where a
 * straight run does, and a player with no fault of its own must keep its seat. */
#include "support/peer_match.h"
#include "support/relay_match.h"

enum { SEATS = 5, HEALTHY = 1, TIMEOUT_MS = 2500 };

static void do_something(relay_match *m, tr_rng *rng) {
    follower *f = m->followers[2 + tr_rng_below(rng, m->follower_count - 1)];
    const uint32_t deed = tr_rng_below(rng, 12);
    if (deed == 0) {
        relay_match_add(m, &(relay_arrival){.spectator_delay = tr_rng_below(rng, 2) * 50});
    } else if (!f->peer) {
        relay_match_add(m, &(relay_arrival){f->seat, f->seat ? f->seat_count : 0, .rejoin = true});
    } else if (deed == 1) {
        relay_match_kill(f);
    } else if (deed == 2) {
        relay_match_leave(f);
    } else if (deed <= 4) {
        f->paused = !f->paused;
    } else if (deed <= 6) {
        relay_match_cut_off(f, tr_rng_below(rng, 2));
    } else if (deed == 7) {
        const bool up = tr_rng_below(rng, 2);
        tr_network_set_cut(m->network, up ? f->address : "relay", up ? "relay" : f->address, tr_rng_below(rng, 2));
    } else if (deed <= 9 && !f->context.flaw_at) {
        f->context.flaw_at = tr_now(f->world) + 1 + tr_rng_below(rng, 20);
        f->context.flaw_fails = deed == 9;
    } else if (deed == 10) {
        for (uint32_t i = tr_rng_below(rng, 60); i > 0; i--) {
            (void)tr_server_submit(m->server, &(tr_command){ROLL_NOTE, .payload = &(RollNote){i}});
        }
    }
}

static uint32_t play_seed(uint64_t seed) {
    const tr_conditions networks[] = {
        {0}, {.latency_us = 60000, .jitter_us = 20000}, peer_match_lossy, peer_match_awful};
    tr_rng rng = tr_rng_seed(seed, 0);
    relay_match_desc desc = {.seats = SEATS,
                             .empty_seats = 2,
                             .seed = seed,
                             .conditions = networks[seed % 4],
                             .has_foreign = seed % 3 == 0,
                             .watched = seed % 5 == 0,
                             .note_period = 13,
                             .server.timeout_ms = TIMEOUT_MS,
                             .peer.timeout_ms = TIMEOUT_MS};
    desc.ticks = 200 + tr_rng_below(&rng, 400);
    desc.first_tick = tr_rng_below(&rng, 2) * UINT64_C(5000000003);
    desc.server.spectator_delay = tr_rng_below(&rng, 3) * 70;
    desc.peer.window = 1U << tr_rng_below(&rng, 7);
    relay_match *m = relay_match_open(&desc);
    relay_match_add(m, &(relay_arrival){4, 2});
    while (tr_server_get_result(m->server).state == TR_RESULT_PENDING) {
        do_something(m, &rng);
        relay_match_play(m, tr_rng_below(&rng, 500));
    }
    for (uint32_t i = 1; i <= m->follower_count; i++) {
        m->followers[i]->paused = false;
        tr_network_set_cut(m->network, m->followers[i]->address, "relay", false);
        tr_network_set_cut(m->network, "relay", m->followers[i]->address, false);
        relay_match_cut_off(m->followers[i], false);
    }
    const uint32_t confirmed = relay_match_require_agreement(m);
    const Entry *entry = roll_entry(m->world, HEALTHY);
    require(tr_peer_finished(m->followers[HEALTHY]->peer) && entry->joins == 1 && entry->leaves == 0,
            "seed %d: the healthy player has lost its seat", (int)seed);
    const tr_match_stats stats = follower_stats(m->followers[HEALTHY]);
    require(seed % 4 > 0 || desc.peer.window < 8 || (stats.waits == 0 && stats.late_inputs == 0),
            "seed %d: on a perfect network, the healthy player has waited", (int)seed);
    relay_match_close(m);
    return confirmed;
}

Test(relay_soak, every_follower_ends_confirmed_or_cut_off_and_a_healthy_player_keeps_its_seat) {
    uint64_t confirmed = 0;
    for (uint64_t seed = 0; seed < seed_count(80); seed++) {
        confirmed += play_seed(seed);
    }
    cr_assert_gt(confirmed, 2 * seed_count(80), "too few followers come through their faults");
}
