/* Joining, leaving and coming back; commands; and clients that misbehave. */
#include "support/heap.h"
#include "support/served_match.h"

#include "net/src/session/channel.h"

enum { PERCENT = 10000 };

static served_match *v;

static void close_served_match(void) {
    served_match_close(v);
}

TestSuite(seats, .fini = close_served_match);

static void open_and_join(served_match_desc desc) {
    desc.conditions.latency_us = 50000;
    v = served_match_open(&desc);
    served_match_play(v, 1500);
}

static tr_status submit_note(const test_client *g, int32_t n) {
    return tr_client_submit(g->client, &(tr_command){NOTE, .payload = &(Number){n}});
}

Test(seats, converge_for_64_clients_at_20_percent_loss_with_joins_and_leaves) {
    v = served_match_open(&(served_match_desc){.seats = 64,
                                               .empty_seats = 8,
                                               .ticks = 330,
                                               .bots = true,
                                               .unwatched = true,
                                               .conditions = {50000, 20000, 20 * PERCENT}});
    served_match_play(v, 1200);
    for (tr_seat seat = 1; seat <= 8; seat++) {
        served_match_add(v, &(served_match_arrival){.seat = 56 + seat});
        served_match_leave(v->clients[seat]);
        served_match_play(v, 100);
    }
    served_match_play(v, 1000);
    for (int i = 0; i < 8; i++) {
        served_match_add(v, &(served_match_arrival){0});
    }
    cr_assert_eq(served_match_require_convergence(v), 64);
    cr_assert(tr_count(v->world, PAWN) == 64 && count_events(&v->events, TR_MATCH_JOINED) == 72);
    cr_assert_eq(count_events(&v->events, TR_MATCH_DISCONNECTED), 8);
}

Test(seats, are_all_taken_before_the_first_tick_if_the_server_waits) {
    open_and_join((served_match_desc){.empty_seats = 1, .server.min_clients = 2});
    served_match_play(v, 6000);
    cr_assert(tr_now(v->world) == 0 && v->clients[1]->events.count == 0 && tr_count(v->clients[1]->world, PAWN) == 0);
    cr_assert_eq(tr_client_seat(v->clients[1]->client), 1);
    served_match_add(v, &(served_match_arrival){0});
    cr_assert_eq(served_match_require_convergence(v), 2);
}

Test(seats, are_refused_with_the_reason) {
    open_and_join((served_match_desc){0});
    tr_game newer = scripted_game;
    newer.version++;
    const tr_match_desc other = {&newer, .seats = 2};
    const test_client *taken = served_match_add(v, &(served_match_arrival){.seat = 1});
    const test_client *any = served_match_add(v, &(served_match_arrival){0});
    const test_client *stranger = served_match_add(v, &(served_match_arrival){.match = &other});
    cr_assert_eq(served_match_require_convergence(v), 2);
    cr_assert(has_event(&taken->events, TR_MATCH_REFUSED, TR_BYE_SEAT, "is taken") && taken->events.count == 1);
    cr_assert(has_event(&any->events, TR_MATCH_REFUSED, TR_BYE_FULL, "no room"));
    cr_assert(has_event(&stranger->events, TR_MATCH_REFUSED, TR_BYE_MISMATCH, "version") &&
              tr_client_seat(stranger->client) == 0);
    served_match_leave(v->clients[2]);
    const test_client *late = served_match_add(v, &(served_match_arrival){.seat = 2});
    served_match_play(v, 1000);
    cr_assert(has_event(&late->events, TR_MATCH_REFUSED, TR_BYE_ENDED, "has ended"));
}

static void tell_all(tr_world *world) {
    tr_replicate(world, &(tr_replication_desc){.type = PLOT});
}

Test(seats, are_refused_to_a_client_with_other_declarations) {
    open_and_join((served_match_desc){.empty_seats = 1});
    scripted.define = tell_all;
    const test_client *g = served_match_add(v, &(served_match_arrival){0});
    served_match_play(v, 1000);
    cr_assert(has_event(&g->events, TR_MATCH_REFUSED, TR_BYE_MISMATCH, "different") && tr_count(v->world, PAWN) == 1);
}

Test(seats, are_kept_through_an_interruption_and_taken_again_after_a_timeout) {
    open_and_join((served_match_desc){.ticks = 1000, .bots = true});
    test_client *g = v->clients[1];
    const tr_id pawn = scripted_find(v->world, PAWN, 1);
    const uint32_t cuts[] = {2000, 6000};
    for (uint32_t i = 0; i < 2; i++) {
        served_match_cut_off(g, true);
        served_match_play(v, cuts[i]);
        served_match_cut_off(g, false);
        served_match_play(v, 2500);
        cr_assert_eq(tr_alive(g->world, pawn), i == 0);
        cr_assert_eq(count_events(&g->events, TR_MATCH_STARTED), i + 1);
        cr_assert(count_events(&g->events, TR_MATCH_RESUMED) == 1 && count_events(&v->events, TR_MATCH_RESUMED) == 1);
    }
    cr_assert(has_event(&v->events, TR_MATCH_DISCONNECTED, TR_BYE_SILENT, "silent") && served_match_stats(g).waits > 0);
    cr_assert_eq(served_match_require_convergence(v), 2);
}

Test(seats, are_given_up_by_a_client_that_finds_its_own_taken_for_good) {
    open_and_join((served_match_desc){.ticks = 2400});
    test_client *g = v->clients[1];
    served_match_cut_off(g, true);
    served_match_play(v, 6000);
    served_match_add(v, &(served_match_arrival){.seat = 1});
    served_match_play(v, 1000);
    served_match_cut_off(g, false);
    served_match_play(v, 8000);
    cr_assert(has_event(&g->events, TR_MATCH_UNREACHABLE, TR_BYE_SEAT, "is taken") && !served_match_turned_away(g));
    cr_assert_eq(submit_note(g, 1), TR_ERR_BUSY);
    served_match_play(v, 10000);
    cr_assert(has_event(&g->events, TR_MATCH_REFUSED, TR_BYE_SEAT, "is taken"));
    cr_assert_eq(submit_note(g, 1), TR_ERR_FINAL);
}

Test(seats, are_left_for_good_after_a_kick) {
    open_and_join((served_match_desc){0});
    cr_assert_eq(tr_server_kick(v->server, 2), TR_OK);
    cr_assert_eq(tr_server_kick(v->server, 2), TR_ERR_ABSENT);
    cr_assert_eq(served_match_require_convergence(v), 1);
    cr_assert(has_event(&v->clients[2]->events, TR_MATCH_DISCONNECTED, TR_BYE_KICKED, "turned it out"));
    cr_assert(tr_count(v->world, PAWN) == 1 && count_events(&v->events, TR_MATCH_JOINED) == 2);
}

Test(seats, of_a_draining_server_go_only_to_those_who_had_them) {
    open_and_join((served_match_desc){.seats = 3, .empty_seats = 1, .ticks = 600});
    served_match_leave(v->clients[2]);
    served_match_play(v, 500);
    tr_server_drain(v->server);
    const test_client *newcomer = served_match_add(v, &(served_match_arrival){.seat = 3});
    served_match_add(v, &(served_match_arrival){.seat = 2});
    cr_assert_eq(served_match_require_convergence(v), 2);
    cr_assert(served_match_turned_away(newcomer) && has_event(&v->events, TR_MATCH_REFUSED, TR_BYE_ENDED, "ended"));
    cr_assert_eq(tr_count(v->world, PAWN), 2);
}

static uint32_t notes_before, most_notes;

static void count_notes(tr_world *world) {
    const uint32_t notes = scripted_pawn(world, 1).notes;
    most_notes = notes - notes_before > most_notes ? notes - notes_before : most_notes;
    notes_before = notes;
}

Test(seats, have_each_command_handled_once_in_order_and_a_few_a_tick) {
    open_and_join(
        (served_match_desc){.ticks = 420, .conditions = {0, 20000, 30 * PERCENT, .duplicate_ppm = 30 * PERCENT}});
    uint64_t mix = 0;
    scripted.every_tick = count_notes;
    for (int32_t n = 1; n <= 300; n++) {
        require(!submit_note(v->clients[1], n), "%s", tr_client_error(v->clients[1]->client)->message);
        mix = mix * 1000003 + (uint64_t)n;
        served_match_play(v, n % 50 ? 0 : 300);
    }
    cr_assert_eq(served_match_require_convergence(v), 2);
    cr_assert(scripted_pawn(v->world, 1).notes == 300 && scripted_pawn(v->world, 1).note_mix == mix);
    cr_assert(most_notes == TR_MAX_CLIENT_COMMANDS && scripted_pawn(v->world, 2).notes == 0);
}

Test(seats, are_lost_only_by_those_whose_command_or_input_fails_a_step) {
    open_and_join((served_match_desc){.seats = 5, .bots = true});
    cr_assert_eq(submit_note(v->clients[2], SCRIPTED_BAD_NOTE), TR_OK);
    v->clients[5]->tapped.scripted.buttons = SCRIPTED_POISON;
    cr_assert_eq(served_match_require_convergence(v), 3);
    cr_assert(has_event(&v->events, TR_MATCH_REFUSED, TR_BYE_HARMFUL, "a bad note") &&
              has_event(&v->events, TR_MATCH_REFUSED, TR_BYE_HARMFUL, "a bad input"));
    cr_assert(has_event(&v->clients[2]->events, TR_MATCH_DISCONNECTED, TR_BYE_HARMFUL, "failed a step"));
    cr_assert(has_event(&v->clients[5]->events, TR_MATCH_DISCONNECTED, TR_BYE_HARMFUL, "failed a step"));
    cr_assert_eq(served_match_stats(v->clients[1]).rollbacks, 0);
}

static void fail_for_a_while(tr_world *world) {
    tr_fail(world, "not now");
}

Test(seats, are_all_kept_when_a_step_fails_through_no_fault_of_theirs) {
    open_and_join((served_match_desc){.bots = true});
    v->may_fail = true;
    scripted.every_tick = fail_for_a_while;
    served_match_play(v, 300);
    scripted.every_tick = NULL;
    require_error(tr_server_error(v->server), TR_ERR_GAME, "not now");
    cr_assert_eq(served_match_require_convergence(v), 2);
}

static void add_sliders(tr_world *world) {
    for (uint32_t key = 1; key <= 100; key++) {
        scripted_add_crate(world, key, (Crate){.speed = TR_FIX(0.3) + key});
    }
}

static void require_undisturbed(const test_client *g) {
    cr_assert(served_match_stats(g).rollbacks == 0 && served_match_stats(g).late_inputs == 0 && g->skipped == 0);
}

Test(seats, cost_bounded_memory_and_hold_up_nobody_when_silent) {
    static heap h;
    scripted.start = add_sliders;
    open_and_join((served_match_desc){
        .ticks = 2400, .unwatched = true, .server = {.timeout_ms = UINT32_MAX, .allocator = heap_allocator(&h)}});
    v->clients[2]->tap.mute = true;
    served_match_play(v, 22000);
    const size_t bytes = h.bytes;
    const uint64_t sent = tr_server_get_link_stats(v->server, 2).bytes_sent;
    served_match_play(v, 14000);
    cr_assert(h.bytes == bytes && bytes < 4 << 20, "from %zu to %zu bytes", bytes, h.bytes);
    cr_assert_lt(tr_server_get_link_stats(v->server, 2).bytes_sent - sent, 14000);
    cr_assert_eq(tr_now(v->world), 2250);
    require_undisturbed(v->clients[1]);
    v->clients[2]->tap.mute = false;
    cr_assert_eq(served_match_require_convergence(v), 2);
}

static const uint8_t *latest_of_kind(const memfile *said, uint8_t kind, size_t *size) {
    const uint8_t *latest = NULL;
    size_t length;
    size_t at = 0;
    for (const uint8_t *message; (message = packet_tap_next(said, &at, &length));) {
        latest = message[0] == kind ? message : latest;
        *size = message[0] == kind ? length : *size;
    }
    require(latest, "there is no packet of kind %d", kind);
    return latest;
}

Test(seats, are_lost_by_those_who_flood_at_bounded_cost_to_the_rest) {
    static heap h;
    open_and_join((served_match_desc){.seats = 3, .capture_packets = true, .server.allocator = heap_allocator(&h)});
    for (int i = 0; i < TR_MAX_CLIENT_COMMANDS; i++) {
        cr_assert_eq(submit_note(v->clients[3], 1), TR_OK);
    }
    served_match_play(v, 100);
    const size_t bytes = h.bytes;
    for (int round = 0; round < 20; round++) {
        for (uint32_t number = 2; number <= 3; number++) {
            packet_tap *tap = &v->clients[number]->tap;
            size_t size = 0;
            const uint8_t *message =
                latest_of_kind(&tap->said, number == 2 ? TR_PACKET_REPORT : TR_PACKET_COMMANDS, &size);
            for (int i = 0; i < 500; i++) {
                packet_tap_send(tap, message, size);
            }
        }
        served_match_play(v, 20);
    }
    cr_assert_eq(served_match_require_convergence(v), 1);
    cr_assert(has_event(&v->clients[2]->events, TR_MATCH_DISCONNECTED, TR_BYE_FLOOD, "too much"));
    cr_assert(has_event(&v->clients[3]->events, TR_MATCH_DISCONNECTED, TR_BYE_FLOOD, "too much"));
    cr_assert_lt(h.peak, bytes + 4 * (size_t)TR_MAX_QUEUED_COMMANDS);
    require_undisturbed(v->clients[1]);
}

Test(seats, cannot_send_a_command_in_the_name_of_another) {
    open_and_join((served_match_desc){.capture_packets = true});
    cr_assert_eq(submit_note(v->clients[1], 1), TR_OK);
    served_match_play(v, 300);
    size_t size = 0;
    const uint8_t *message = latest_of_kind(&v->clients[1]->tap.said, TR_PACKET_COMMANDS, &size);
    packet_tap_send(&v->clients[2]->tap, message, size);
    cr_assert_eq(served_match_require_convergence(v), 2);
    cr_assert(scripted_pawn(v->world, 1).notes == 1 && scripted_pawn(v->world, 2).notes == 0);
    cr_assert_eq(tr_server_get_stats(v->server).packets_rejected, 1);
}

Test(seats, take_commands_from_the_server_itself) {
    open_and_join((served_match_desc){0});
    cr_assert_eq(tr_server_submit(v->server, &(tr_command){NOTE, .seat = 2}), TR_OK);
    cr_assert_eq(served_match_require_convergence(v), 2);
    cr_assert_eq(scripted_pawn(v->clients[1]->world, 2).notes, 1);
    cr_assert_eq(tr_server_submit(v->server, &(tr_command){.type = NOTE}), TR_ERR_FINAL);
    cr_assert_eq(submit_note(v->clients[1], 1), TR_ERR_FINAL);
}
