/* Matches in which addresses change, or differ between machines, over a network of datagrams with IP addresses for
 * names. */
#include "bench/datagram_network.h"
#include "net/src/transport/address_text.h"
#include "support/tally.h"
#include "support/transport_user.h"

#include <stdio.h>
#include <string.h>

/* Hosts 0 and 1 are on one machine, 192.0.2.1, and host 2 is on another. No socket is opened. */
static datagram_network net;
static tr_peer *peers[DATAGRAM_HOSTS];
static tr_udp *udp[DATAGRAM_HOSTS];

static bool is_far(const void *host, uint32_t other) {
    return (host == &net.hosts[2]) != (other == 2);
}

static bool format(void *user, const tr_address *address, char *text, size_t size) {
    const uint32_t host = address->bytes[0] - 1;
    const char *ip = host == 2 ? "192.0.2.2" : "192.0.2.1";
    return (size_t)snprintf(text, size, "%s:%u", is_far(user, host) ? ip : "127.0.0.1",
                            7000 + 10 * address->bytes[1] + host) < size;
}

static tr_status resolve(void *user, const char *text, uint32_t attempt, tr_address *address, tr_error *error) {
    (void)attempt;
    for (uint32_t host = 0; host < DATAGRAM_HOSTS; host++) {
        char name[32];
        if (format(user, &net.hosts[host].address, name, sizeof name) && strcmp(name, text) == 0) {
            *address = net.hosts[host].address;
            return TR_OK;
        }
    }
    *error = (tr_error){TR_ERR_TRANSPORT, "nobody is there"};
    return error->status;
}

static void give_nothing(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick, (void)input, (void)user;
}

static tr_transport open_transport(uint32_t host) {
    tr_datagrams datagrams = datagram_network_host(&net, host);
    tr_error error;
    datagrams.resolve = resolve;
    datagrams.format = format;
    udp[host] = tr_udp_create(&(tr_udp_desc){.unencrypted = true, .datagrams = &datagrams}, &error);
    require(udp[host], "%s", error.message);
    return tr_udp_transport(udp[host]);
}

static void start(uint32_t host, uint32_t late_seats) {
    tr_error error;
    peers[host] = tr_peer_create(&(tr_peer_desc){.match = {&tally_game, .seats = 3, .late_seats = late_seats},
                                                 .seat = host + 1,
                                                 .rejoin = host + late_seats >= 3,
                                                 .addresses = {host == 2 ? "192.0.2.1:7000" : "127.0.0.1:7000"},
                                                 .transport = open_transport(host),
                                                 .input = give_nothing,
                                                 .ticks = 300},
                                 &error);
    require(peers[host], "%s", error.message);
}

static void play_frames(uint32_t frames) {
    for (; frames > 0; frames--) {
        net.now_ns += 1000 * MS / 60;
        for (uint32_t i = 0; i < DATAGRAM_HOSTS; i++) {
            require(!peers[i] || !tr_peer_update(peers[i], net.now_ns), "%s", tr_peer_error(peers[i])->message);
        }
    }
}

static void set_up(void) {
    net.latency_ns = 20 * MS;
    datagram_network_open(&net, 1);
}

static void require_one_result(void) {
    for (uint32_t i = 0; i < DATAGRAM_HOSTS; i++) {
        const tr_match_result result = tr_peer_get_result(peers[i]);
        require(tr_peer_finished(peers[i]) && !result.reason &&
                    result.checksum == tr_peer_get_result(peers[0]).checksum,
                "peer %u has no confirmed result", i);
    }
}

static void tear_down(void) {
    for (uint32_t i = 0; i < DATAGRAM_HOSTS; i++) {
        tr_peer_destroy(peers[i]);
        tr_udp_destroy(udp[i]);
    }
    datagram_network_close(&net);
}

TestSuite(match_address, .init = set_up, .fini = tear_down);

Test(match_address, a_peer_from_afar_reaches_one_that_has_joined_through_loopback) {
    for (uint32_t i = 0; i < DATAGRAM_HOSTS; i++) {
        start(i, 0);
    }
    play_frames(900);
    require_one_result();
}

Test(match_address, a_late_joiner_is_told_where_a_player_has_moved) {
    start(0, 1);
    start(1, 1);
    play_frames(60);
    net.hosts[1].address.bytes[1]++;
    play_frames(60);
    start(2, 1);
    play_frames(900);
    require_one_result();
    uint32_t joins = 0;
    for (tr_match_event event; tr_peer_poll(peers[1], &event);) {
        joins += event.kind == TR_MATCH_JOINED && event.seat == 3;
        cr_assert_neq(event.kind, TR_MATCH_INTERRUPTED);
    }
    cr_assert_eq(joins, 1);
}

Test(match_address, peers_play_on_within_a_second_when_each_in_turn_changes_its_port) {
    for (uint32_t i = 0; i < DATAGRAM_HOSTS; i++) {
        start(i, 0);
    }
    play_frames(60);
    for (uint32_t i = 0; i < DATAGRAM_HOSTS; i++) {
        const tr_tick before = tr_now(tr_peer_world(peers[i]));
        net.hosts[i].address.bytes[1]++;
        play_frames(60);
        cr_assert_geq(tr_now(tr_peer_world(peers[i])), before + 50);
    }
    play_frames(300);
    require_one_result();
}

Test(match_address, a_client_plays_on_without_an_interruption_when_its_port_changes) {
    const tr_match_desc match = {&tally_game, .seats = 1};
    tr_server *server = tr_server_create(
        &(tr_server_desc){.match = match, .transport = open_transport(0), .min_clients = 1, .ticks = 300}, NULL);
    tr_client *client = tr_client_create(&(tr_client_desc){.match = match,
                                                           .address = "192.0.2.1:7000",
                                                           .seat = 1,
                                                           .transport = open_transport(2),
                                                           .input = give_nothing,
                                                           .ticks = 300},
                                         NULL);
    cr_assert(server && client);
    for (uint32_t frame = 1; frame < 420; frame++) {
        net.now_ns += 1000 * MS / 60;
        net.hosts[2].address.bytes[1] += frame % 100 == 0;
        require(!tr_server_update(server, net.now_ns) && !tr_client_update(client, net.now_ns), "an update failed");
        for (tr_match_event event; tr_client_poll(client, &event) || tr_server_poll(server, &event);) {
            require(event.kind != TR_MATCH_INTERRUPTED, "%s", event.message);
        }
    }
    cr_assert(tr_client_finished(client) && !tr_client_get_result(client).reason && tr_server_finished(server));
    tr_client_destroy(client);
    tr_server_destroy(server);
}

Test(match_address, a_loopback_address_from_another_machine_gets_that_machines_host) {
    static const char *const rows[][4] = {{"127.0.0.1:5", "192.0.2.1:7", "192.0.2.10:9", "192.0.2.1:5"},
                                          {"[::1]:5", "192.0.2.1:7", "", "192.0.2.1:5"},
                                          {"localhost:5", "[2001:db8::1]:7", "", "[2001:db8::1]:5"},
                                          {"127.0.0.1:5", "192.0.2.1:7", "192.0.2.1:9", "127.0.0.1:5"},
                                          {"[::1]:5", "127.0.0.1:7", "", "[::1]:5"},
                                          {"127.test:5", "192.0.2.1:7", "", "127.test:5"},
                                          {"127.0.0.1:5", "", "", "127.0.0.1:5"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char address[TR_MAX_ADDRESS + 1];
        (void)snprintf(address, sizeof address, "%s", rows[i][0]);
        tr_address_localize(address, rows[i][1], rows[i][2]);
        cr_assert_str_eq(address, rows[i][3]);
    }
}
