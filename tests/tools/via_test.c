/* `treering meet`, and `host` and `join` with --via, as real processes on loopback. */
#include "support/live.h"
#include "support/transport_user.h"
#include "tools/cli/meet/protocol.h"

#include <arpa/inet.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LISTENING "listening on 127.0.0.1:"
#define CONFIRMED "{\"finished\": true, \"confirmed\": true}"

TestSuite(via, .init = live_set_up, .fini = live_tear_down);

static process *start_meet(int port) {
    process *p = start_command("meet --json --port %d", port);
    const command_result so_far = await_words(p, LISTENING);
    live_port = (int)strtol(strstr(so_far.err, LISTENING) + strlen(LISTENING), NULL, 10);
    return p;
}

static process *start_via(const char *command, const char *options) {
    return start_command("%s --json --key %s --via 127.0.0.1:%d %s", command, live_key, live_port, options);
}

static void require_one_checksum(process *const *players, size_t count) {
    json_t *first = await_report(players[0], 0, CONFIRMED);
    for (size_t i = 1; i < count; i++) {
        json_t *report = await_report(players[i], 0, CONFIRMED);
        require(json_equal(json_object_get(first, "checksum"), json_object_get(report, "checksum")), "they differ");
        json_decref(report);
    }
    json_decref(first);
}

Test(via, the_invitation_can_be_pasted_and_the_reports_name_each_link) {
    process *meet = start_meet(0);
    process *host = start_command("host --peers 3 --ticks 60 --via 127.0.0.1:%d", live_port);
    command_result invitation = await_words(host, "join --via");
    const char *line = strstr(invitation.out, "TREERING_KEY=");
    memcpy(live_key, line + strlen("TREERING_KEY="), 64);
    process *third = start_via("join", "--seat 3");
    const command_result second = run_shell(line);
    require(second.status == 0 && strstr(second.out, "confirmed") &&
                strstr(second.out, "link to seat 1: direct\nlink to seat 3: direct\n"),
            "%s%s", second.out, second.err);
    json_decref(await_report(third, 0,
                             "{\"confirmed\": true, \"links\": [{\"seat\": 1, \"path\": \"direct\"}, "
                             "{\"seat\": 2, \"path\": \"direct\"}]}"));
    require(await_exit(host).status == 0, "the host has failed");
    kill(meet->id, SIGTERM);
    json_decref(await_report(meet, 0, "{\"entered\": 3, \"refused\": 0}"));
}

Test(via, a_match_outlasts_its_rendezvous_and_takes_a_spectator_once_that_is_back) {
    process *meet = start_meet(0);
    process *players[3] = {start_via("join", "--wait 60"), start_via("host", "--ticks 600")};
    await_words(players[1], "seats are connected");
    kill(meet->id, SIGTERM);
    await_words(players[1], "lost the rendezvous");
    await_exit(meet);
    start_meet(live_port);
    players[2] = start_via("join", "--spectate");
    require_one_checksum(players, 3);
}

Test(via, another_key_finds_no_match) {
    start_meet(0);
    await_words(start_via("host", ""), "waiting at the rendezvous");
    make_key(live_key);
    require_failure(start_via("join", "--wait 2"), 1, "no match with this key answered");
}

Test(via, a_joiner_can_be_stopped_while_it_waits) {
    start_meet(0);
    process *joiner = start_via("join", "--wait 100");
    sleep_ms(1500);
    kill(joiner->id, SIGTERM);
    json_decref(await_report(joiner, 0, "{\"checksum\": null}"));
}

Test(via, a_port_that_is_no_rendezvous_is_named) {
    start_listener("host", "");
    require_failure(start_via("host", "--wait 2"), 1, "not one of `treering meet`");
}

Test(via, options_that_do_not_fit_are_refused) {
    start_meet(0);
    unsetenv("TREERING_TURN_PASSWORD");
    require_command("host --stun 127.0.0.1:1", 2, "need --via");
    require_command("join", 2, "join needs HOST:PORT or --via");
    require_command("host --via 127.0.0.1", 2, "is not HOST:PORT");
    require_failure(start_via("join", "127.0.0.1:1"), 2, "not both");
    require_failure(start_via("host", "--port 1"), 2, "--port cannot go with --via");
    require_failure(start_via("host", "--turn 127.0.0.1:1"), 2, "TREERING_TURN_PASSWORD");
    require_failure(start_via("host", "--stun 127.0.0.1"), 2, "STUN server is not HOST:PORT");
}

static bool holds(const transport_user *user, const void *bytes, size_t size) {
    bool found = false;
    for (size_t at = 0; at + size <= user->size; at++) {
        found |= memcmp(user->latest + at, bytes, size) == 0;
    }
    return found;
}

/* The test is the rendezvous here. */
Test(via, the_rendezvous_gets_neither_the_key_nor_a_readable_message) {
    static transport_user ours;
    tr_key key;
    tr_udp *udp = tr_udp_create(&(tr_udp_desc){.key = &meet_public_key}, NULL);
    require(udp && !tr_key_parse(live_key, &key, NULL), "no socket");
    ours.transport = tr_udp_transport(udp);
    live_port = tr_udp_port(udp);
    start_via("join", "--wait 60");
    meet_enter entry;
    for (uint64_t ms = 0; ours.received < 4; ms += 2, sleep_ms(2)) {
        const uint32_t before = ours.received;
        transport_user_poll(&ours, ms * MS);
        require(ms < 60000 && !holds(&ours, key.bytes, 8) && !holds(&ours, live_key, 16), "the key has leaked");
        if (before == 0 && ours.received == 1) {
            memcpy(&entry, ours.latest, sizeof entry);
            transport_user_send(&ours, true, &(meet_answer){MEET_ANSWER, MEET_WELCOME}, 2);
        }
    }
    require(ours.latest[0] == MEET_MESSAGE && !holds(&ours, &entry.name, sizeof entry.name), "its sender is in clear");
    tr_udp_destroy(udp);
}

Test(via, the_rendezvous_does_not_answer_noise) {
    start_meet(0);
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons((uint16_t)live_port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int stranger = socket(AF_INET, SOCK_DGRAM, 0);
    require(!connect(stranger, (const struct sockaddr *)&address, sizeof address), "no socket");
    tr_rng rng = tr_rng_seed(1, 0);
    uint8_t bytes[1500];
    for (size_t size = 0; size < sizeof bytes; size += 7) {
        for (size_t i = 0; i < size; i++) {
            bytes[i] = (uint8_t)tr_rng_below(&rng, 256);
        }
        require(send(stranger, bytes, size, 0) == (ssize_t)size, "cannot send");
    }
    require_one_checksum((process *[]){start_via("host", "--ticks 30"), start_via("join", "")}, 2);
    require(recv(stranger, bytes, sizeof bytes, MSG_DONTWAIT) < 0, "noise was answered");
    close(stranger);
}
