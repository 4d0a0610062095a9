/* One match after another on the same transports, which each machine begins when it likes. */
#include "support/expect.h"
#include "support/tally.h"

#include <stdio.h>

enum { MACHINES = 4, TICKS = 100, SERVER = 0, SPECTATOR = 3, PATIENCE_FRAMES = 3000 };
#define FRAME_NS (UINT64_C(1000000000) / 60)

typedef struct plan {
    uint64_t seed;
    bool served, new_map, no_addresses;
    bool cut_short; /* the first match is endless, and each machine leaves it by itself */
} plan;

typedef struct machine {
    tr_transport transport;
    tr_peer *peer;
    tr_client *client;
    tr_server *server;
    uint32_t round, linger;
    uint32_t starts; /* in this round */
} machine;

static const char *const addresses[MACHINES] = {"a", "b", "c", "d"};

static void press(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world;
    *(TallyInput *)input = (TallyInput){(uint8_t)(tick / 5 * seat + ((const machine *)user)->round), false};
}

static tr_world *world_of(const machine *m) {
    if (m->peer) {
        return tr_peer_world(m->peer);
    }
    return m->client ? tr_client_world(m->client) : tr_server_world(m->server);
}

static bool finished(const machine *m) {
    if (m->peer) {
        return tr_peer_finished(m->peer);
    }
    return m->client ? tr_client_finished(m->client) : tr_server_finished(m->server);
}

static void stop(machine *m) {
    tr_peer_destroy(m->peer);
    tr_client_destroy(m->client);
    tr_server_destroy(m->server);
}

static void begin_round(const plan *p, machine *m, uint32_t index) {
    static const uint8_t maps[] = {1, 2};
    stop(m);
    m->round++;
    m->starts = 0;
    const tr_match_desc match = {&tally_game, 3, .setup = &maps[p->new_map && m->round == 2], .setup_size = 1};
    const uint64_t ticks = p->cut_short ? 0 : TICKS;
    if (!p->served) {
        m->peer = tr_peer_create(&(tr_peer_desc){match, .seat = (tr_seat)((index + 1) % MACHINES),
                                                 .addresses = {"a", "b", "c"}, .transport = m->transport,
                                                 .input = press, .user = m, .ticks = ticks},
                                 NULL);
    } else if (index == SERVER) {
        m->server = tr_server_create(&(tr_server_desc){match, m->transport, ticks, .min_clients = 3}, NULL);
    } else {
        m->client = tr_client_create(
            &(tr_client_desc){match, ticks, "a", .transport = m->transport, .input = press, .user = m}, NULL);
    }
    cr_assert(m->peer || m->server || m->client);
}

static bool poll_event(machine *m, tr_match_event *event) {
    if (m->peer) {
        return tr_peer_poll(m->peer, event);
    }
    return m->client ? tr_client_poll(m->client, event) : tr_server_poll(m->server, event);
}

static void update(const plan *p, machine *m, uint64_t now_ns) {
    cr_assert(!(m->peer && tr_peer_update(m->peer, now_ns)) && !(m->client && tr_client_update(m->client, now_ns)) &&
              !(m->server && tr_server_update(m->server, now_ns)));
    for (tr_match_event event; poll_event(m, &event);) {
        require(event.kind != TR_MATCH_REFUSED && event.kind != TR_MATCH_DESYNC, "seed %d: %s", (int)p->seed,
                event.message);
        m->starts += event.kind == TR_MATCH_STARTED;
    }
}

static bool is_through(const plan *p, const machine *m) {
    return p->cut_short ? tr_final_tick(world_of(m)) >= TICKS : finished(m);
}

static void play_twice(const plan *p, uint32_t count) {
    tr_rng rng = tr_rng_seed(p->seed, 1);
    const tr_conditions conditions = {30000, 20000, .loss_ppm = p->seed % 2 * 100000};
    tr_network *network = tr_network_create(&(tr_network_desc){.seed = p->seed, .conditions = conditions}, NULL);
    machine machines[MACHINES] = {0};
    for (uint32_t i = 0; i < count; i++) {
        cr_assert_eq(tr_network_add(network, addresses[i], &machines[i].transport), TR_OK);
        machines[i].transport.address = p->no_addresses ? NULL : machines[i].transport.address;
        machines[i].linger = tr_rng_below(&rng, 2) * tr_rng_below(&rng, 200);
    }
    for (uint32_t i = 0; i < count; i++) {
        begin_round(p, &machines[i], i);
    }
    bool all_have_played = false;
    for (uint32_t frame = 0, done = 0; done < count; frame++) {
        require(frame < PATIENCE_FRAMES, "seed %d: the second match is stuck", (int)p->seed);
        tr_network_advance(network, FRAME_NS);
        uint32_t through = 0;
        done = 0;
        for (uint32_t i = 0; i < count; i++) {
            machine *m = &machines[i];
            if (m->round == 1 && (p->cut_short ? all_have_played : finished(m)) && m->linger-- == 0) {
                begin_round(p, m, i);
            }
            update(p, m, tr_network_clock(network, NULL));
            through += is_through(p, m);
            done += m->round == 2 && is_through(p, m);
        }
        all_have_played |= through == count;
    }
    for (uint32_t i = 0; i < count; i++) {
        /* Had it got into the first match instead, it would have that one's inputs. */
        require(machines[i].starts == 1, "seed %d: machine %d started %d times", (int)p->seed, i, machines[i].starts);
        cr_assert(p->cut_short || p->served ||
                  checksum_now(world_of(&machines[i])) == checksum_now(world_of(machines)));
    }
    for (uint32_t i = 0; i < count; i++) {
        stop(&machines[i]);
    }
    tr_network_destroy(network);
}

Test(rematch, peers_and_a_spectator_start_again_after_the_last_tick_whoever_is_first) {
    for (uint64_t seed = 0; seed < seed_count(40); seed++) {
        play_twice(&(plan){seed, .new_map = seed / 2 % 2, .no_addresses = seed % 5 == 0}, MACHINES);
    }
}

Test(rematch, peers_start_again_when_each_leaves_an_endless_match_by_itself) {
    for (uint64_t seed = 0; seed < seed_count(40); seed++) {
        const bool new_map = seed / 2 % 2;
        play_twice(&(plan){seed, .new_map = new_map, .no_addresses = seed % 5 == 0, .cut_short = true},
                   new_map ? MACHINES : SPECTATOR);
    }
}

Test(rematch, a_server_and_its_clients_start_again_after_the_last_tick_whoever_is_first) {
    for (uint64_t seed = 0; seed < seed_count(40); seed++) {
        play_twice(&(plan){seed, .served = true, .new_map = seed / 2 % 2}, MACHINES);
    }
}

Test(rematch, a_server_and_its_clients_change_the_map_of_an_endless_match_whoever_is_first) {
    for (uint64_t seed = 0; seed < seed_count(20); seed++) {
        play_twice(&(plan){seed, .served = true, .new_map = true, .cut_short = true}, MACHINES);
    }
}
