/* The result of a match that has a server, which is its only voter. */
#include "support/served_match.h"

Test(server_result, the_server_and_each_client_that_finishes_are_confirmed) {
    served_match *v = served_match_open(&(served_match_desc){
        .ticks = 90, .first_tick = 1000, .bots = true, .conditions = {.latency_us = 40000, .loss_ppm = 200000}});
    served_match_play(v, 1000);
    cr_assert(tr_server_get_result(v->server).state == TR_RESULT_PENDING);
    cr_assert(tr_client_get_result(v->clients[1]->client).state == TR_RESULT_PENDING);
    served_match_finish(v);
    const tr_match_result results[] = {tr_server_get_result(v->server), tr_client_get_result(v->clients[1]->client),
                                       tr_client_get_result(v->clients[2]->client)};
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        cr_assert(results[i].state == TR_RESULT_CONFIRMED && !results[i].reason && !results[i].message[0]);
        cr_assert(results[i].tick == 1090 && results[i].checksum == (i ? 0 : checksum_now(v->world)));
    }
    served_match_close(v);
}

Test(server_result, a_client_that_is_turned_out_is_unconfirmed_and_the_server_is_not) {
    served_match *v = served_match_open(&(served_match_desc){.ticks = 90});
    served_match_play(v, 500);
    cr_assert(!tr_server_kick(v->server, 2));
    served_match_finish(v);
    const tr_match_result result = tr_client_get_result(v->clients[2]->client);
    cr_assert(result.state == TR_RESULT_UNCONFIRMED && result.reason == TR_CUT_OFF && result.message[0]);
    cr_assert(result.tick > 0 && result.tick < 90 && result.checksum == 0);
    cr_assert(tr_server_get_result(v->server).state == TR_RESULT_CONFIRMED);
    served_match_close(v);
}

Test(server_result, a_client_that_is_cut_off_at_the_end_is_pending_until_the_server_turns_it_away) {
    served_match *v = served_match_open(&(served_match_desc){.ticks = 60});
    served_match_play(v, 800);
    served_match_cut_off(v->clients[2], true);
    served_match_play(v, 8000);
    cr_assert(tr_client_get_result(v->clients[2]->client).state == TR_RESULT_PENDING);
    served_match_cut_off(v->clients[2], false);
    served_match_play(v, 8000);
    cr_assert(tr_client_get_result(v->clients[2]->client).reason == TR_CUT_OFF);
    served_match_close(v);
}

Test(server_result, clients_that_sleep_for_40_seconds_with_their_server_call_again_and_are_confirmed) {
    for (uint32_t client_first = 0; client_first < 2; client_first++) {
        served_match *v = served_match_open(
            &(served_match_desc){.ticks = 900, .bots = true, .conditions.latency_us = 40000, .secure = client_first});
        served_match_play(v, 1000);
        v->paused = v->clients[1]->paused = v->clients[2]->paused = true;
        served_match_play(v, 40000);
        v->paused = client_first;
        v->clients[1]->paused = v->clients[2]->paused = !client_first;
        served_match_play(v, 500);
        v->paused = v->clients[1]->paused = v->clients[2]->paused = false;
        cr_assert_eq(served_match_require_convergence(v), 2);
        cr_assert(tr_client_get_result(v->clients[1]->client).state == TR_RESULT_CONFIRMED);
        cr_assert_gt(v->clients[1]->asks, 600, "it has hardly played since");
        served_match_close(v);
    }
}
