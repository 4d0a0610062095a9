/* Descriptors that make no sense for a relay, and packets that no honest machine sends. */
#include "support/relay_match.h"

#include "net/src/relay/protocol.h"
#include "net/src/replication/wire.h"

static void no_input(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)seat, (void)tick, (void)input, (void)user;
}

Test(relay_misuse, a_descriptor_that_does_not_fit_is_refused_with_the_cause) {
    relay_match *m = relay_match_open(&(relay_match_desc){.seats = 40, .empty_seats = 40});
    tr_transport transport;
    tr_error error;
    cr_assert_eq(tr_network_add(m->network, "other", &transport), TR_OK);
    tr_match_desc crowded = m->match;
    crowded.seats = TR_MAX_RELAY_SEATS + 1;
    const struct {
        tr_server_desc desc;
        tr_status status;
        const char *words;
    } servers[] = {{{crowded, transport, .relay = true}, TR_ERR_LIMIT, "1 to 128 seats"},
                   {{m->match, transport, .spectator_delay = 1}, TR_ERR_INVALID, "only for a relay"},
                   {{m->match, transport, .relay = true, .state_rate = 20}, TR_ERR_INVALID, "`state_rate`"},
                   {{m->match, transport, .relay = true, .max_spectators = 129}, TR_ERR_LIMIT, "128 spectators"},
                   {{m->match, transport, .relay = true, .seats_per_key = 17}, TR_ERR_LIMIT, "16 seats"}};
    for (size_t i = 0; i < COUNT_OF(servers); i++) {
        cr_assert_null(tr_server_create(&servers[i].desc, &error));
        require_error(&error, servers[i].status, servers[i].words);
    }
    const struct {
        tr_peer_desc desc;
        tr_status status;
        const char *words;
    } peers[] = {
        {{crowded, 1, {0}, transport, no_input, .relay = "relay"}, TR_ERR_LIMIT, "1 to 128 seats"},
        {{m->match, 40, {0}, transport, no_input, .seat_count = 2, .relay = "relay"}, TR_ERR_INVALID, "no seat 41"},
        {{m->match, 1, {0}, transport, no_input, .seat_count = 17, .relay = "relay"}, TR_ERR_LIMIT, "16 seats"},
        {{m->match, 1, {"a"}, transport, no_input, .relay = "relay"}, TR_ERR_INVALID, "`addresses`"},
        {{m->match, 1, {0}, {0}, no_input, .relay = "relay"}, TR_ERR_INVALID, "needs a transport"},
        {{m->match, 1, {0}, transport, .relay = "relay"}, TR_ERR_INVALID, "input function"}};
    for (size_t i = 0; i < COUNT_OF(peers); i++) {
        cr_assert_null(tr_peer_create(&peers[i].desc, &error));
        require_error(&error, peers[i].status, peers[i].words);
    }
    relay_match_close(m);
}

Test(relay_misuse, a_client_is_told_that_the_mode_differs) {
    relay_match *m = relay_match_open(&(relay_match_desc){.empty_seats = 2});
    tr_client_desc desc = {m->match, m->desc.ticks, "relay", .input = no_input};
    cr_assert_eq(tr_network_add(m->network, "client", &desc.transport), TR_OK);
    tr_client *client = tr_client_create(&desc, NULL);
    tr_match_event event;
    for (int frame = 0; frame < 20 && !tr_client_poll(client, &event); frame++) {
        relay_match_play(m, 10);
        cr_assert_eq(tr_client_update(client, tr_network_clock(m->network, NULL)), TR_OK);
    }
    cr_assert(event.kind == TR_MATCH_REFUSED && strstr(event.message, "mode (peers, relay, or client and server)"));
    tr_client_destroy(client);
    relay_match_close(m);
}

static void send_progress(follower *f, tr_progress progress, uint32_t keys, uint32_t lag) {
    uint8_t bytes[64] = {TR_PACKET_PROGRESS};
    tr_writer writer = {bytes + 1 + TR_READING_SIZE, bytes + sizeof bytes, false};
    uint8_t packed[4];
    tr_store_le(packed, keys, sizeof packed);
    tr_put_progress(&writer, &progress);
    if (progress.input_count) {
        tr_put_input(&writer, packed, (const uint8_t[4]){0}, sizeof packed, lag);
    }
    packet_tap_send(&f->tap, bytes, (size_t)(writer.at - bytes));
}

static void send_command(follower *f, tr_type type, tr_seat seat) {
    uint8_t bytes[4 + sizeof(RollNote)] = {TR_PACKET_COMMANDS, 0, (uint8_t)type.number, (uint8_t)seat};
    tr_store_le(bytes + 4, type.number == ROLL_LETTER.number ? tr_scene(f->world).bits : TR_LEAVE, 8);
    const size_t size = type.number == ROLL_NOTE.number ? sizeof(RollNote) : 8;
    packet_tap_send(&f->tap, bytes, 4 + (type.number ? size : 1));
}

Test(relay_misuse, the_relay_holds_a_machine_to_its_budget_for_commands) {
    relay_match *m = relay_match_open(&(relay_match_desc){.seats = 3, .empty_seats = 2, .ticks = 600});
    follower *f = relay_match_add(m, &(relay_arrival){2, 2});
    relay_match_play(m, 1000);
    for (int i = 0; i < 200; i++) {
        send_command(f, ROLL_NOTE, (tr_seat)(2 + i % 2));
    }
    relay_match_play(m, 1000);
    const size_t bytes = (roll_entry(m->world, 2)->notes + roll_entry(m->world, 3)->notes) * sizeof(RollNote);
    cr_assert(bytes > 8192 && bytes <= 8192 + 2048, "%zu", bytes);
    cr_assert_eq(relay_match_require_agreement(m), 2);
    cr_assert(roll_entry(m->world, 2)->notes == 100 && roll_entry(m->world, 3)->notes == 100);
    relay_match_close(m);
}

Test(relay_misuse, nobody_speaks_for_another_seat_or_says_what_cannot_be) {
    relay_match *m = relay_match_open(&(relay_match_desc){0});
    follower *f = m->followers[1];
    follower *watcher = relay_match_add(m, &(relay_arrival){0});
    relay_match_play(m, 1000);
    const tr_progress soon = {.last_input = tr_now(m->world) + 30, .input_count = 1};
    tr_progress next_seat = soon;
    next_seat.index = 1;
    send_progress(f, next_seat, 77, 0);
    send_progress(watcher, soon, 77, 0);
    send_progress(f, soon, 77, 256);
    send_progress(f, (tr_progress){.received = 1 << 20}, 0, 0);
    send_command(f, ROLL_NOTE, 2);
    send_command(f, ROLL_LETTER, 1);
    send_command(f, (tr_type){0}, 1);
    send_command(watcher, ROLL_NOTE, 0);
    packet_tap_send(&f->tap, (const uint8_t[]){TR_PACKET_STATE_REQUEST, 127}, 2);
    packet_tap_send(&f->tap, (const uint8_t[]){TR_PACKET_REPORT, 0}, 2);
    packet_tap_send(&f->tap, (const uint8_t[]){TR_PACKET_PROGRESS}, 1);
    cr_assert_eq(tr_peer_submit(f->peer, &(tr_command){ROLL_LETTER, .to = tr_scene(f->world)}), TR_ERR_INVALID);
    cr_assert_eq(tr_peer_submit(watcher->peer, &(tr_command){ROLL_NOTE}), TR_ERR_INVALID);
    cr_assert_eq(relay_match_require_agreement(m), 3);
    cr_assert_eq(tr_server_get_stats(m->server).packets_rejected, 11);
    cr_assert_eq(m->context.deed_count, 2, "the two joins are all that happened");
    for (size_t i = 0; i < 2 * m->desc.ticks; i++) {
        require(m->context.inputs[i].keys != 77, "a forged input was used");
    }
    relay_match_close(m);
}

Test(relay_misuse, a_player_that_gives_two_inputs_for_a_tick_gets_the_first_as_everyone_does) {
    relay_match *m = relay_match_open(&(relay_match_desc){0});
    relay_match_play(m, 1000);
    const uint64_t tick = tr_now(m->world) + 30;
    send_progress(m->followers[1], (tr_progress){.last_input = tick, .input_count = 1}, 77, 0);
    cr_assert_eq(relay_match_require_agreement(m), 2);
    cr_assert_eq(m->context.inputs[(tick - 1) * 2].keys, 77);
    relay_match_close(m);
}

Test(relay_misuse, a_spectator_cannot_ask_for_a_state_that_is_held_back) {
    relay_match *m = relay_match_open(&(relay_match_desc){.server.spectator_delay = 40});
    follower *watcher = relay_match_add(m, &(relay_arrival){0});
    relay_match_play(m, 2000);
    const uint8_t request[] = {TR_PACKET_STATE_REQUEST, (uint8_t)(tr_now(m->world) - 30)};
    packet_tap_send(&watcher->tap, request, sizeof request);
    relay_match_play(m, 100);
    cr_assert(tr_server_get_stats(m->server).packets_rejected == 1 && follower_stats(watcher).packets_rejected == 0);
    relay_match_close(m);
}

Test(relay_misuse, a_stream_of_requests_gets_one_state_a_second) {
    relay_match *m = relay_match_open(&(relay_match_desc){.ticks = 400});
    follower *f = m->followers[1];
    relay_match_play(m, 500);
    for (int i = 0; i < 450; i++) {
        packet_tap_send(&f->tap, (const uint8_t[]){TR_PACKET_STATE_REQUEST, 8}, 2);
        relay_match_play(m, 10);
    }
    /* The player itself has asked for none of them. */
    cr_assert_eq(follower_stats(f).packets_rejected, 5);
    cr_assert_eq(relay_match_require_agreement(m), 2);
    relay_match_close(m);
}

Test(relay_misuse, a_player_calls_again_after_a_tick_that_makes_no_sense) {
    relay_match *m = relay_match_open(&(relay_match_desc){.server.min_clients = 2, .empty_seats = 1});
    follower *f = m->followers[1];
    relay_match_play(m, 500);
    /* The first record changes the input of seat 3. */
    packet_tap_plant(&f->tap, (const uint8_t[]){TR_PACKET_MORE_TICKS, 0, 6, 1, 2, 1, 1, 1, 1}, 9);
    relay_match_play(m, 100);
    cr_assert(has_event(&f->events, TR_MATCH_DROPPED, TR_BYE_QUIETLY, "makes no sense") && tr_now(f->world) == 0);
    relay_match_add(m, &(relay_arrival){2});
    cr_assert_eq(relay_match_require_agreement(m), 2);
    relay_match_close(m);
}

Test(relay_misuse, a_player_that_acknowledges_nothing_cannot_make_the_relay_keep_its_log_for_ever) {
    relay_match *m = relay_match_open(&(relay_match_desc){.ticks = 400, .peer.timeout_ms = 60000});
    relay_match_play(m, 200);
    tr_network_set_cut(m->network, "relay", m->followers[2]->address, true);
    m->followers[1]->frame_rate = 10;
    while (!count_events(&m->events, TR_MATCH_DISCONNECTED) && tr_now(m->world) < 390) {
        while (tr_server_submit(m->server, &(tr_command){ROLL_NOTE}) == TR_OK) {
        }
        relay_match_play(m, 16);
    }
    cr_assert(has_event(&m->events, TR_MATCH_DISCONNECTED, TR_BYE_BEHIND, "seat 2"));
    relay_match_leave(m->followers[2]);
    cr_assert_eq(relay_match_require_agreement(m), 1);
    relay_match_close(m);
}
