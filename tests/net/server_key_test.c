/* A server behind the secure layer, with a key for each seat. */
#include "support/served_match.h"

static served_match *v;

static void open_served_match(void) {
    v = served_match_open(
        &(served_match_desc){.seats = 3, .empty_seats = 1, .secure = true, .conditions.latency_us = 30000});
    served_match_play(v, 1000);
}

static void close_served_match(void) {
    served_match_close(v);
}

TestSuite(keys, .init = open_served_match, .fini = close_served_match);

Test(keys, give_a_client_the_seat_that_it_proves) {
    served_match_leave(v->clients[1]);
    const test_client *g = served_match_add(v, &(served_match_arrival){.identity = 3});
    cr_assert_eq(served_match_require_convergence(v), 2);
    cr_assert_eq(tr_client_seat(g->client), 3);
}

Test(keys, let_no_client_ask_for_another_seat_whether_taken_or_empty) {
    const test_client *clients[] = {served_match_add(v, &(served_match_arrival){.seat = 1, .identity = 3}),
                                    served_match_add(v, &(served_match_arrival){.seat = 3, .identity = 2}),
                                    served_match_add(v, &(served_match_arrival){.identity = 4})};
    cr_assert_eq(served_match_require_convergence(v), 2);
    for (size_t i = 0; i < COUNT_OF(clients); i++) {
        cr_assert(has_event(&clients[i]->events, TR_MATCH_REFUSED, TR_BYE_SEAT, "not the caller's"));
    }
    cr_assert(count_events(&v->events, TR_MATCH_JOINED) == 2 && count_events(&v->events, TR_MATCH_RESUMED) == 0);
}

Test(keys, let_no_client_claim_another_seat_with_its_own_key) {
    test_client *g = served_match_add(v, &(served_match_arrival){.seat = 1, .key_of = 3});
    served_match_play(v, 2000);
    cr_assert(tr_client_seat(g->client) == 0 && count_events(&g->events, TR_MATCH_UNREACHABLE) > 0);
    cr_assert_eq(tr_secure_error(g->secure)->status, TR_ERR_MISMATCH);
    served_match_leave(g);
    cr_assert_eq(served_match_require_convergence(v), 2);
    cr_assert_eq(v->clients[1]->events.count, 1);
}

Test(keys, let_a_restarted_client_take_over_its_own_pawn_at_once) {
    const tr_id pawn = scripted_find(v->world, PAWN, 1);
    served_match_kill(v->clients[1]);
    test_client *g = served_match_add(v, &(served_match_arrival){.seat = 1});
    g->held.scripted.move = 1;
    cr_assert_eq(served_match_require_convergence(v), 2);
    cr_assert(tr_alive(g->world, pawn) && scripted_pawn(v->world, 1).x > 150 * SCRIPTED_STEP);
    cr_assert_eq(count_events(&v->events, TR_MATCH_DISCONNECTED), 0);
}

Test(keys, tell_a_replaced_connection_not_to_come_back) {
    served_match_add(v, &(served_match_arrival){.seat = 1});
    cr_assert_eq(served_match_require_convergence(v), 2);
    cr_assert(has_event(&v->clients[1]->events, TR_MATCH_DISCONNECTED, TR_BYE_REPLACED, "another connection"));
    cr_assert_eq(count_events(&v->events, TR_MATCH_RESUMED), 1);
}
