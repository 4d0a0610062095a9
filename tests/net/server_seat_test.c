/* Joining, leaving and coming back; commands; and clients that misbehave. */
#include "support/heap.h"
#include "support/venue.h"

#include "net/src/channel.h"

enum { PERCENT = 10000 };

static venue *v;

static void close_venue(void) {
    venue_close(v);
}

TestSuite(seats, .fini = close_venue);

static void open_and_join(venue_desc desc) {
    desc.conditions.latency_us = 50000;
    v = venue_open(&desc);
    venue_play(v, 1500);
}

static tr_status submit_note(const guest *g, int32_t n) {
    return tr_client_submit(g->client, &(tr_command){NOTE, .payload = &(Number){n}});
}

Test(seats, converge_for_64_clients_at_20_percent_loss_with_joins_and_leaves) {
    v = venue_open(&(venue_desc){.seats = 64,
                                 .empty_seats = 8,
                                 .ticks = 330,
                                 .bots = true,
                                 .unwatched = true,
                                 .conditions = {50000, 20000, 20 * PERCENT}});
    venue_play(v, 1200);
    for (tr_seat seat = 1; seat <= 8; seat++) {
        venue_add(v, &(venue_arrival){.seat = 56 + seat});
        venue_leave(v->guests[seat]);
        venue_play(v, 100);
    }
    venue_play(v, 1000);
    for (int i = 0; i < 8; i++) {
        venue_add(v, &(venue_arrival){0});
    }
    cr_assert_eq(venue_require_convergence(v), 64);
    cr_assert(tr_count(v->world, PAWN) == 64 && count_events(&v->events, TR_MATCH_JOINED) == 72);
    cr_assert_eq(count_events(&v->events, TR_MATCH_DISCONNECTED), 8);
}

Test(seats, are_all_taken_before_the_first_tick_if_the_server_waits) {
    open_and_join((venue_desc){.empty_seats = 1, .server.min_clients = 2});
    venue_play(v, 6000);
    cr_assert(tr_now(v->world) == 0 && v->guests[1]->events.count == 0 && tr_count(v->guests[1]->world, PAWN) == 0);
    cr_assert_eq(tr_client_seat(v->guests[1]->client), 1);
    venue_add(v, &(venue_arrival){0});
    cr_assert_eq(venue_require_convergence(v), 2);
}

Test(seats, are_refused_with_the_reason) {
    open_and_join((venue_desc){0});
    tr_game newer = yard_game;
    newer.version++;
    const tr_match_desc other = {&newer, .seats = 2};
    const guest *taken = venue_add(v, &(venue_arrival){.seat = 1});
    const guest *any = venue_add(v, &(venue_arrival){0});
    const guest *stranger = venue_add(v, &(venue_arrival){.match = &other});
    cr_assert_eq(venue_require_convergence(v), 2);
    cr_assert(has_event(&taken->events, TR_MATCH_REFUSED, TR_BYE_SEAT, "is taken") && taken->events.count == 1);
    cr_assert(has_event(&any->events, TR_MATCH_REFUSED, TR_BYE_FULL, "no room"));
    cr_assert(has_event(&stranger->events, TR_MATCH_REFUSED, TR_BYE_MISMATCH, "version") &&
              tr_client_seat(stranger->client) == 0);
    venue_leave(v->guests[2]);
    const guest *late = venue_add(v, &(venue_arrival){.seat = 2});
    venue_play(v, 1000);
    cr_assert(has_event(&late->events, TR_MATCH_REFUSED, TR_BYE_ENDED, "has ended"));
}

static void tell_all(tr_world *world) {
    tr_replicate(world, &(tr_replication_desc){.type = PLOT});
}

Test(seats, are_refused_to_a_client_with_other_declarations) {
    open_and_join((venue_desc){.empty_seats = 1});
    yard.define = tell_all;
    const guest *g = venue_add(v, &(venue_arrival){0});
    venue_play(v, 1000);
    cr_assert(has_event(&g->events, TR_MATCH_REFUSED, TR_BYE_MISMATCH, "different") && tr_count(v->world, PAWN) == 1);
}

Test(seats, are_kept_through_an_interruption_and_taken_again_after_a_timeout) {
    open_and_join((venue_desc){.ticks = 1000, .bots = true});
    guest *g = v->guests[1];
    const tr_id pawn = yard_find(v->world, PAWN, 1);
    const uint32_t cuts[] = {2000, 6000};
    for (uint32_t i = 0; i < 2; i++) {
        venue_cut_off(g, true);
        venue_play(v, cuts[i]);
        venue_cut_off(g, false);
        venue_play(v, 2500);
        cr_assert_eq(tr_alive(g->world, pawn), i == 0);
        cr_assert_eq(count_events(&g->events, TR_MATCH_STARTED), i + 1);
        cr_assert(count_events(&g->events, TR_MATCH_RESUMED) == 1 && count_events(&v->events, TR_MATCH_RESUMED) == 1);
    }
    cr_assert(has_event(&v->events, TR_MATCH_DISCONNECTED, TR_BYE_SILENT, "silent") && venue_stats(g).waits > 0);
    cr_assert_eq(venue_require_convergence(v), 2);
}

Test(seats, are_given_up_by_a_client_that_finds_its_own_taken_for_good) {
    open_and_join((venue_desc){.ticks = 2400});
    guest *g = v->guests[1];
    venue_cut_off(g, true);
    venue_play(v, 6000);
    venue_add(v, &(venue_arrival){.seat = 1});
    venue_play(v, 1000);
    venue_cut_off(g, false);
    venue_play(v, 8000);
    cr_assert(has_event(&g->events, TR_MATCH_UNREACHABLE, TR_BYE_SEAT, "is taken") && !venue_turned_away(g));
    cr_assert_eq(submit_note(g, 1), TR_ERR_BUSY);
    venue_play(v, 10000);
    cr_assert(has_event(&g->events, TR_MATCH_REFUSED, TR_BYE_SEAT, "is taken"));
    cr_assert_eq(submit_note(g, 1), TR_ERR_FINAL);
}

Test(seats, are_left_for_good_after_a_kick) {
    open_and_join((venue_desc){0});
    cr_assert_eq(tr_server_kick(v->server, 2), TR_OK);
    cr_assert_eq(tr_server_kick(v->server, 2), TR_ERR_ABSENT);
    cr_assert_eq(venue_require_convergence(v), 1);
    cr_assert(has_event(&v->guests[2]->events, TR_MATCH_DISCONNECTED, TR_BYE_KICKED, "turned it out"));
    cr_assert(tr_count(v->world, PAWN) == 1 && count_events(&v->events, TR_MATCH_JOINED) == 2);
}

static uint32_t notes_before, most_notes;

static void count_notes(tr_world *world) {
    const uint32_t notes = yard_pawn(world, 1).notes;
    most_notes = notes - notes_before > most_notes ? notes - notes_before : most_notes;
    notes_before = notes;
}

Test(seats, have_each_command_handled_once_in_order_and_a_few_a_tick) {
    open_and_join((venue_desc){.ticks = 420, .conditions = {0, 20000, 30 * PERCENT, .duplicate_ppm = 30 * PERCENT}});
    uint64_t mix = 0;
    yard.routine = count_notes;
    for (int32_t n = 1; n <= 300; n++) {
        require(!submit_note(v->guests[1], n), "%s", tr_client_error(v->guests[1]->client)->message);
        mix = mix * 1000003 + (uint64_t)n;
        venue_play(v, n % 50 ? 0 : 300);
    }
    cr_assert_eq(venue_require_convergence(v), 2);
    cr_assert(yard_pawn(v->world, 1).notes == 300 && yard_pawn(v->world, 1).note_mix == mix);
    cr_assert(most_notes == TR_MAX_CLIENT_COMMANDS && yard_pawn(v->world, 2).notes == 0);
}

Test(seats, are_lost_only_by_those_whose_command_or_input_fails_a_step) {
    open_and_join((venue_desc){.seats = 5, .bots = true});
    cr_assert_eq(submit_note(v->guests[2], YARD_BAD_NOTE), TR_OK);
    v->guests[5]->tapped.yard.buttons = YARD_POISON;
    cr_assert_eq(venue_require_convergence(v), 3);
    cr_assert(has_event(&v->events, TR_MATCH_REFUSED, TR_BYE_HARMFUL, "a bad note") &&
              has_event(&v->events, TR_MATCH_REFUSED, TR_BYE_HARMFUL, "a bad input"));
    cr_assert(has_event(&v->guests[2]->events, TR_MATCH_DISCONNECTED, TR_BYE_HARMFUL, "failed a step"));
    cr_assert(has_event(&v->guests[5]->events, TR_MATCH_DISCONNECTED, TR_BYE_HARMFUL, "failed a step"));
    cr_assert_eq(venue_stats(v->guests[1]).rollbacks, 0);
}

static void fail_for_a_while(tr_world *world) {
    tr_fail(world, "not now");
}

Test(seats, are_all_kept_when_a_step_fails_through_no_fault_of_theirs) {
    open_and_join((venue_desc){.bots = true});
    v->may_fail = true;
    yard.routine = fail_for_a_while;
    venue_play(v, 300);
    yard.routine = NULL;
    require_error(tr_server_error(v->server), TR_ERR_GAME, "not now");
    cr_assert_eq(venue_require_convergence(v), 2);
}

static void add_sliders(tr_world *world) {
    for (uint32_t key = 1; key <= 100; key++) {
        yard_add_crate(world, key, (Crate){.speed = TR_FIX(0.3) + key});
    }
}

static void require_undisturbed(const guest *g) {
    cr_assert(venue_stats(g).rollbacks == 0 && venue_stats(g).late_inputs == 0 && g->skipped == 0);
}

Test(seats, cost_bounded_memory_and_hold_up_nobody_when_silent) {
    static heap h;
    yard.start = add_sliders;
    open_and_join((venue_desc){
        .ticks = 2400, .unwatched = true, .server = {.timeout_ms = UINT32_MAX, .allocator = heap_allocator(&h)}});
    v->guests[2]->tap.mute = true;
    venue_play(v, 22000);
    const size_t bytes = h.bytes;
    const uint64_t sent = tr_server_get_link_stats(v->server, 2).bytes_sent;
    venue_play(v, 14000);
    cr_assert(h.bytes == bytes && bytes < 4 << 20, "from %zu to %zu bytes", bytes, h.bytes);
    cr_assert_lt(tr_server_get_link_stats(v->server, 2).bytes_sent - sent, 14000);
    cr_assert_eq(tr_now(v->world), 2250);
    require_undisturbed(v->guests[1]);
    v->guests[2]->tap.mute = false;
    cr_assert_eq(venue_require_convergence(v), 2);
}

static const uint8_t *latest_of_kind(const tape *said, uint8_t kind, size_t *size) {
    const uint8_t *latest = NULL;
    size_t length;
    size_t at = 0;
    for (const uint8_t *message; (message = wiretap_next(said, &at, &length));) {
        latest = message[0] == kind ? message : latest;
        *size = message[0] == kind ? length : *size;
    }
    require(latest, "there is no packet of kind %d", kind);
    return latest;
}

Test(seats, are_lost_by_those_who_flood_at_bounded_cost_to_the_rest) {
    static heap h;
    open_and_join((venue_desc){.seats = 3, .wiretapped = true, .server.allocator = heap_allocator(&h)});
    for (int i = 0; i < TR_MAX_CLIENT_COMMANDS; i++) {
        cr_assert_eq(submit_note(v->guests[3], 1), TR_OK);
    }
    venue_play(v, 100);
    const size_t bytes = h.bytes;
    for (int round = 0; round < 20; round++) {
        for (uint32_t number = 2; number <= 3; number++) {
            wiretap *tap = &v->guests[number]->tap;
            size_t size = 0;
            const uint8_t *message =
                latest_of_kind(&tap->said, number == 2 ? TR_PACKET_REPORT : TR_PACKET_COMMANDS, &size);
            for (int i = 0; i < 500; i++) {
                wiretap_send(tap, message, size);
            }
        }
        venue_play(v, 20);
    }
    cr_assert_eq(venue_require_convergence(v), 1);
    cr_assert(has_event(&v->guests[2]->events, TR_MATCH_DISCONNECTED, TR_BYE_FLOOD, "too much"));
    cr_assert(has_event(&v->guests[3]->events, TR_MATCH_DISCONNECTED, TR_BYE_FLOOD, "too much"));
    cr_assert_lt(h.peak, bytes + 4 * (size_t)TR_MAX_QUEUED_COMMANDS);
    require_undisturbed(v->guests[1]);
}

Test(seats, cannot_send_a_command_in_the_name_of_another) {
    open_and_join((venue_desc){.wiretapped = true});
    cr_assert_eq(submit_note(v->guests[1], 1), TR_OK);
    venue_play(v, 300);
    size_t size = 0;
    const uint8_t *message = latest_of_kind(&v->guests[1]->tap.said, TR_PACKET_COMMANDS, &size);
    wiretap_send(&v->guests[2]->tap, message, size);
    cr_assert_eq(venue_require_convergence(v), 2);
    cr_assert(yard_pawn(v->world, 1).notes == 1 && yard_pawn(v->world, 2).notes == 0);
    cr_assert_eq(tr_server_get_stats(v->server).packets_rejected, 1);
}

Test(seats, take_commands_from_the_server_itself) {
    open_and_join((venue_desc){0});
    cr_assert_eq(tr_server_submit(v->server, &(tr_command){NOTE, .seat = 2}), TR_OK);
    cr_assert_eq(venue_require_convergence(v), 2);
    cr_assert_eq(yard_pawn(v->guests[1]->world, 2).notes, 1);
    cr_assert_eq(tr_server_submit(v->server, &(tr_command){.type = NOTE}), TR_ERR_FINAL);
    cr_assert_eq(submit_note(v->guests[1], 1), TR_ERR_FINAL);
}
