/* Starting a match, refusing those who do not belong to it, and answering enquiries. */
#include "support/expect.h"
#include "support/peer_match.h"
#include "support/tally.h"

#include <stdio.h>
#include <string.h>
#include <treering/space.h>

enum { MS = 1000 };

static void define_another_type(tr_world *world, void *context) {
    tally_game.define(world, context);
    register_number(world, &(tr_type_desc){.name = "Extra"});
}

static void do_nothing(tr_world *world, void *user) {
    (void)world, (void)user;
}

static void define_another_system(tr_world *world, void *context) {
    tally_game.define(world, context);
    tr_add_system(world, &(tr_system_desc){.name = "extra", .run = do_nothing});
}

/* How seat 2 differs. Zero is no difference. */
typedef struct mismatch {
    const char *named;
    const char *name, *setup;
    void (*define)(tr_world *world, void *context);
    uint64_t asset_hash, more_ticks;
    tr_tick first_tick;
    uint32_t version, tick_rate, more_seats, location, window;
    bool no_start;
} mismatch;

static void differ(tr_peer_desc *desc, void *user) {
    static tr_game game;
    const mismatch *m = user;
    if (desc->seat == 2) {
        game = tally_game;
        game.name = m->name ? m->name : game.name;
        game.define = m->define ? m->define : game.define;
        game.start = m->no_start ? NULL : game.start;
        game.version = m->version;
        game.tick_rate = m->tick_rate;
        game.asset_hash = m->asset_hash;
        desc->match = (tr_match_desc){.game = &game,
                                      .seats = 2 + m->more_seats,
                                      .location = m->location,
                                      .first_tick = m->first_tick,
                                      .setup = m->setup,
                                      .setup_size = m->setup ? strlen(m->setup) : 0};
        desc->ticks += m->more_ticks;
        desc->window = m->window;
    }
}

Test(peer_handshake, names_each_mismatch_on_both_sides_and_never_starts) {
    mismatch cases[] = {{"game", .name = "other"},
                        {"game version", .version = 2},
                        {"tick rate", .tick_rate = 30},
                        {"set of field tables", .define = define_another_type},
                        {"set of systems", .define = define_another_system},
                        {"asset hash", .asset_hash = 1},
                        {"seat count", .more_seats = 1},
                        {"first or last tick", .first_tick = 1},
                        {"first or last tick", .more_ticks = 1},
                        {"window", .window = 16},
                        {"setup", .setup = "x"},
                        {"first state", .no_start = true},
                        {"first state", .location = 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        peer_match *t = peer_match_open(
            &(peer_match_desc){.seed = i, .conditions = peer_match_lossy, .tweak = differ, .user = &cases[i]});
        peer_match_play(t, 5000);
        for (tr_seat seat = 1; seat <= 2; seat++) {
            char expected[128];
            (void)snprintf(expected, sizeof expected, "seat %d has a different %s", 3 - seat, cases[i].named);
            cr_assert_str_eq(peer_match_only_event(t, seat, TR_MATCH_REFUSED)->message, expected);
            cr_assert_eq(peer_match_only_event(t, seat, TR_MATCH_REFUSED)->why, TR_BYE_MISMATCH);
            cr_assert_eq(t->peers[seat].event_count, 1);
            cr_assert_eq(t->peers[seat].asked, 0);
        }
        peer_match_close(t);
    }
}

static void define_a_past(tr_world *world, void *context) {
    tally_game.define(world, tally_game.context);
    tr_register_past(world, &(tr_past_desc){"Past", .of = {1}, .ticks = *(const uint32_t *)context});
}

static void give_pasts(tr_peer_desc *desc, void *user) {
    static tr_game games[3];
    games[desc->seat] = tally_game;
    games[desc->seat].define = define_a_past;
    games[desc->seat].context = (uint32_t *)user + desc->seat;
    desc->match.game = &games[desc->seat];
}

Test(peer_handshake, refuses_a_past_of_another_depth) {
    uint32_t depths[] = {[1] = 8, [2] = 5};
    peer_match *t = peer_match_open(&(peer_match_desc){.tweak = give_pasts, .user = depths});
    peer_match_play(t, 5000);
    cr_assert_str_eq(peer_match_only_event(t, 1, TR_MATCH_REFUSED)->message,
                     "seat 2 has a different set of field tables");
    peer_match_close(t);
}

/* A game with one of each thing that `define` can say. Its context names the one that it says otherwise. */
typedef enum variation {
    SAME,
    JUMP,
    PHASE,
    FORM,
    SUBJECT,
    WATCHED,
    READS,
    WRITES,
    READS_INPUT,
    UNDECLARED,
    AWAKE,
    DESTROY,
    SUBSCRIBER,
    SUBSCRIBED_EVENT,
    EVENT_SIZE,
    PAYLOAD,
    PAST_PARENT,
    TERM_MODE,
    INDEX_RADIUS,
    CELL_SIZE,
    CAPACITY,
    TOLERANCE,
    PREDICTION,
    SERVER_ONLY
} variation;

static void visit(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)value, (void)user;
}

static void hear(tr_world *world, tr_id node, const void *value, void *user) {
    (void)world, (void)node, (void)value, (void)user;
}

static void watch(tr_world *world, tr_id node, const void *before, const void *after, void *user) {
    (void)world, (void)node, (void)before, (void)after, (void)user;
}

static void each(tr_world *world, const tr_entity *entity, void *user) {
    (void)world, (void)entity, (void)user;
}

typedef struct Place {
    tr_vec2 at;
} Place;

static void define_varied(tr_world *world, void *context) {
    const variation v = *(const variation *)context;
    const tr_type none = {0};
    tally_game.define(world, NULL);
    const tr_type a = register_number(world, &(tr_type_desc){"A", .capacity = v == CAPACITY ? 99 : 0,
                                                             .awake = v == AWAKE ? visit : NULL,
                                                             .destroy = v == DESTROY ? hear : NULL});
    const tr_type b = register_number(world, &(tr_type_desc){.name = "B"});
    const tr_type ping = tr_register(world, &(tr_type_desc){"Ping", v == EVENT_SIZE ? 8 : 4, 4, .category = TR_EVENT});
    const tr_type pong = tr_register(world, &(tr_type_desc){"Pong", 4, 4, .category = TR_EVENT});
    const tr_field field = {.name = "n", .kind = v == PAYLOAD ? TR_KIND_U32 : TR_KIND_I32, .size = 4};
    tr_register(world, &(tr_type_desc){"Order", 4, 4, {field}, .category = TR_COMMAND});
    tr_register_past(world, &(tr_past_desc){"Past", .of = a, .on = v == PAST_PARENT ? b : none, .ticks = 4});
    tr_subscribe(world, v == SUBSCRIBED_EVENT ? pong : ping, hear, NULL);
    if (v == SUBSCRIBER) {
        tr_subscribe_server_only(world, ping, hear, NULL);
    }
    if (v == JUMP || v == TOLERANCE || v == PREDICTION) {
        tr_replicate(world, &(tr_replication_desc){a, v == PREDICTION ? TR_PREDICT_ALL : TR_PREDICT_NONE,
                                                   .fields = {{"n", .tolerance = v == TOLERANCE, .jump = v == JUMP}}});
    }
    tr_add_system(world, &(tr_system_desc){"start", .type = a, .start = visit, .server_only = v == SERVER_ONLY});
    tr_add_system(world, &(tr_system_desc){"declared", do_nothing, .reads_input = v == READS_INPUT,
                                           .reads = {v == READS ? b : a}, .writes = {v == WRITES ? a : none}});
    const tr_type place = tr_register(world, &(tr_type_desc){TR_STRUCT(Place), .fields = {TR_FIELD(Place, at)}});
    tr_add_space(world, &(tr_space_desc){"places", place, .position = "at", .radius = v == INDEX_RADIUS,
                                         .cell_size = v == CELL_SIZE ? TR_FIX_ONE : 0});
    const tr_query_desc query = {.terms = {{a, TR_READ}, {b, v == TERM_MODE ? TR_WITHOUT : TR_READ}}};
    tr_add_system(world, &(tr_system_desc){"each", .each = each, .query = &query});
    tr_add_system(world, &(tr_system_desc){"open", do_nothing, .reads_input = v != UNDECLARED});
    tr_add_system(world, &(tr_system_desc){"last", v == FORM ? do_nothing : NULL,
                                           .phase = v == PHASE ? TR_LATE_UPDATE : TR_UPDATE, .writes = {a, b},
                                           .type = v == FORM      ? none
                                                   : v == SUBJECT ? b
                                                                  : a,
                                           .update = v == FORM ? NULL : visit});
    tr_add_system(world,
                  &(tr_system_desc){"watch", .type = TALLY, .watch = watch, .field = v == WATCHED ? "mix" : "presses"});
}

Test(peer_handshake, refuses_whatever_can_change_the_simulation_and_nothing_else) {
    static const char *const named[] = {[JUMP] = "replication rule",
                                        [PHASE] = "phase",
                                        [FORM] = "phase",
                                        [SUBJECT] = "phase",
                                        [WATCHED] = "watched field",
                                        [READS] = "declaration",
                                        [WRITES] = "declaration",
                                        [READS_INPUT] = "declaration",
                                        [UNDECLARED] = "declaration",
                                        [AWAKE] = "hook",
                                        [DESTROY] = "hook",
                                        [SUBSCRIBER] = "subscriber",
                                        [SUBSCRIBED_EVENT] = "subscriber",

                                        [PAYLOAD] = "field tables",
                                        [PAST_PARENT] = "field tables",
                                        [TERM_MODE] = "terms",
                                        [INDEX_RADIUS] = "spatial index",
                                        [SERVER_ONLY] = NULL};
    for (variation v = SAME; v <= SERVER_ONLY; v++) {
        tr_game games[] = {tally_game, tally_game};
        games[0].define = games[1].define = define_varied;
        games[0].context = &(variation){SAME};
        games[1].context = &v;
        peer_match *t =
            peer_match_open(&(peer_match_desc){&games[0], .tweak = peer_match_give_seat_2_the_game, .user = &games[1]});
        peer_match_play(t, 500);
        for (tr_seat seat = 1; seat <= 2; seat++) {
            const tr_match_event *first = t->peers[seat].events;
            cr_expect(named[v] ? first->why == TR_BYE_MISMATCH && strstr(first->message, named[v])
                               : first->kind == TR_MATCH_STARTED,
                      "variation %d: %s", v, first->message);
        }
        peer_match_close(t);
    }
}

static void seat_the_third_as_the_second(tr_peer_desc *desc, void *user) {
    (void)user;
    desc->seat = desc->seat == 3 ? 2 : desc->seat;
}

Test(peer_handshake, refuses_a_second_claim_to_a_seat) {
    peer_match *t = peer_match_open(&(peer_match_desc){.seats = 3, .tweak = seat_the_third_as_the_second});
    peer_match_play(t, 2000);
    cr_assert_str_eq(peer_match_only_event(t, 1, TR_MATCH_REFUSED)->message,
                     "seat 2: the seat is taken, or is not the caller's to have");
    cr_assert_eq(peer_match_count_events(t, 1, TR_MATCH_STARTED), 0);
    peer_match_close(t);
}

static void give_late_seats_the_game(tr_peer_desc *desc, void *user) {
    desc->match.game = desc->seat == 1 || desc->seat == 2 ? desc->match.game : user;
}

Test(peer_handshake, another_version_is_refused_once_in_mid_match_and_changes_nothing) {
    tr_game game = tally_game;
    game.version = 2;
    peer_match *t = peer_match_open(&(peer_match_desc){
        .seats = 3, .late_seats = 1, .ticks = 300, .tweak = give_late_seats_the_game, .user = &game});
    peer_match_play(t, 500);
    const uint32_t player = peer_match_add(t, &(peer_match_arrival){.seat = 3, .knows = 1});
    const uint32_t spectator = peer_match_add(t, &(peer_match_arrival){.knows = 2});
    peer_match_play(t, 3000);
    cr_assert_str_eq(peer_match_only_event(t, 1, TR_MATCH_REFUSED)->message, "seat 3 has a different game version");
    cr_assert_str_eq(peer_match_only_event(t, 2, TR_MATCH_REFUSED)->message,
                     "a spectator has a different game version");
    cr_assert_str_eq(peer_match_only_event(t, player, TR_MATCH_REFUSED)->message,
                     "seat 1 has a different game version");
    cr_assert(tr_now(t->peers[player].world) == 0 && tr_now(t->peers[spectator].world) == 0);
    peer_match_leave(t, player);
    peer_match_leave(t, spectator);
    peer_match_require_agreement(t);
    cr_assert(t->peers[1].event_count == 2 && peer_match_stats(t, 1).waits == 0);
    peer_match_close(t);
}

static tr_secure *layers[TR_MAX_PEERS];
static uint32_t layer_count;

/* The second machine has another key than the rest. */
static void add_secure_layer(tr_peer_desc *desc, void *user) {
    (void)user;
    const tr_key key = {{layer_count == 1}};
    tr_secure *layer = layers[layer_count++] =
        tr_secure_create(&(tr_secure_desc){.transport = desc->transport, .key = &key}, NULL);
    cr_assert(layer);
    desc->transport = tr_secure_transport(layer);
}

Test(peer_handshake, a_wrong_key_takes_no_seat) {
    tr_key key;
    if (tr_key_generate(&key, NULL) == TR_ERR_FORMAT) {
        cr_skip_test("this build has no libsodium");
    }
    peer_match *t = peer_match_open(&(peer_match_desc){.tweak = add_secure_layer});
    peer_match_play(t, 3000);
    cr_assert_eq(peer_match_only_event(t, 2, TR_MATCH_UNREACHABLE)->seat, 1);
    cr_assert_eq(tr_secure_error(layers[1])->status, TR_ERR_MISMATCH);
    cr_assert(t->peers[1].event_count == 0 && peer_match_stats(t, 1).packets_received == 0);
    const uint32_t rightful = peer_match_add(t, &(peer_match_arrival){.seat = 2, .knows = 1});
    peer_match_await(t, rightful, TR_MATCH_STARTED);
    peer_match_leave(t, 2);
    peer_match_require_agreement(t);
    /* The layers go after the peers, and before the network. */
    peer_match_leave(t, 1);
    peer_match_leave(t, rightful);
    while (layer_count > 0) {
        tr_secure_destroy(layers[--layer_count]);
    }
    peer_match_close(t);
}

static bool (*real_poll)(void *user, uint64_t now_ns, tr_transport_event *event);

static bool poll_vouching_for_seat_3(void *user, uint64_t now_ns, tr_transport_event *event) {
    const bool any = real_poll(user, now_ns, event);
    event->identity = 3;
    return any;
}

static void vouch_at_seat_1(tr_peer_desc *desc, void *user) {
    (void)user;
    real_poll = desc->transport.poll;
    desc->transport.poll = desc->seat == 1 ? poll_vouching_for_seat_3 : real_poll;
}

Test(peer_handshake, refuses_a_claim_to_another_seat_than_the_transport_vouches_for) {
    peer_match *t = peer_match_open(&(peer_match_desc){.seats = 3, .tweak = vouch_at_seat_1});
    peer_match_play(t, 1000);
    cr_assert_eq(peer_match_only_event(t, 1, TR_MATCH_REFUSED)->seat, 2);
    cr_assert(tr_peer_get_link_stats(t->peers[1].peer, 3).connected);
    peer_match_close(t);
}

static void forget_all_but_seat_1(tr_peer_desc *desc, void *user) {
    (void)user;
    memset((void *)(desc->addresses + 1), 0, sizeof desc->addresses - sizeof *desc->addresses);
}

Test(peer_handshake, sixteen_find_each_other_from_one_address_and_start_only_when_all_have) {
    peer_match *t = peer_match_open(
        &(peer_match_desc){.seats = 16, .conditions = peer_match_lossy, .tweak = forget_all_but_seat_1});
    peer_match_require_agreement(t);
    for (tr_seat seat = 1; seat <= 16; seat++) {
        cr_assert_eq(peer_match_count_events(t, seat, TR_MATCH_DISCONNECTED), 0);
    }
    peer_match_close(t);
}

static void point_at_the_dead(tr_peer_desc *desc, void *user) {
    (void)user;
    desc->addresses[1] = "peer 3";
}

Test(peer_handshake, nobody_starts_while_two_founders_cannot_reach_each_other) {
    peer_match *t = peer_match_open(&(peer_match_desc){.seats = 3});
    peer_match_leave(t, 3);
    cr_assert_eq(tr_network_kill(t->network, t->peers[3].address), TR_OK);
    t->desc.tweak = point_at_the_dead;
    const uint32_t third = peer_match_add(t, &(peer_match_arrival){.seat = 3});
    peer_match_play(t, 10000);
    cr_assert_eq(peer_match_only_event(t, third, TR_MATCH_UNREACHABLE)->seat, 2);
    cr_assert(t->peers[1].asked == 0 && t->peers[2].asked == 0 && t->peers[third].asked == 0);
    peer_match_close(t);
}

Test(peer_handshake, a_founder_that_is_killed_around_the_start_can_be_started_again_as_it_was) {
    for (uint64_t ms = 0; ms < 900; ms += 15) {
        peer_match *t = peer_match_open(&(peer_match_desc){.join_log = true,
                                                           .seats = 4,
                                                           .ticks = 600,
                                                           .seed = ms,
                                                           .conditions = {.latency_us = 60 * MS, .jitter_us = 50 * MS},
                                                           .tweak = forget_all_but_seat_1});
        peer_match_play(t, ms);
        peer_match_kill(t, 3);
        const uint32_t again = peer_match_add(t, &(peer_match_arrival){.seat = 3, .in_place_of = ms % 2 ? 3 : 0});
        peer_match_require_agreement(t);
        require(t->peers[again].asked > 0, "after %d ms it gets no seat", (int)ms);
        peer_match_close(t);
    }
}

static tr_answer enquire(peer_match *t, const char *from, bool wants_seat) {
    tr_enquiry_desc desc = {.address = t->peers[1].address, .wants_seat = wants_seat};
    cr_assert_eq(tr_network_add(t->network, from, &desc.transport), TR_OK);
    tr_enquiry *enquiry = tr_enquiry_create(&desc, NULL);
    while (!tr_enquiry_update(enquiry, tr_network_clock(t->network, NULL)) && !tr_enquiry_answer(enquiry)) {
        peer_match_play(t, 10);
    }
    const tr_answer answer = tr_enquiry_answer(enquiry) ? *tr_enquiry_answer(enquiry) : (tr_answer){0};
    if (answer.game) {
        cr_assert_str_eq(answer.game, "tally");
    } else {
        require_error(tr_enquiry_error(enquiry), TR_ERR_TRANSPORT, "no answer");
    }
    tr_enquiry_destroy(enquiry);
    return answer;
}

Test(peer_handshake, an_enquiry_learns_the_match_and_each_empty_seat_is_offered_to_one_at_a_time) {
    peer_match *t =
        peer_match_open(&(peer_match_desc){.seats = 4, .late_seats = 2, .ticks = 6000, .first_tick = 77, .window = 16});
    peer_match_start(t);
    const tr_answer answer = enquire(t, "a", false);
    cr_assert(answer.running && !answer.is_server && answer.own_seat == 1 && answer.seat == 0);
    cr_assert(answer.match.seats == 4 && answer.match.late_seats == 2 && answer.match.first_tick == 77);
    cr_assert(answer.ticks == 6000 && answer.window == 16);
    cr_assert_eq(enquire(t, "b", true).seat, 3);
    cr_assert_eq(enquire(t, "c", true).seat, 4);
    cr_assert_eq(enquire(t, "d", true).seat, 0);
    peer_match_play(t, 5000);
    cr_assert_eq(enquire(t, "e", true).seat, 3);
    t->peers[1].paused = true;
    cr_assert_eq(enquire(t, "f", true).match.seats, 0);
    peer_match_close(t);
}
