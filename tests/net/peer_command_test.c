/* Commands between peers, and the presentation of a match. */
#include "support/button.h"
#include "support/peer_match.h"

#include "sim/src/base/hash.h"

#include <string.h>

enum { MS = 1000, PERCENT = 10000, SEATS = 3, MOST = 2000 };

/* A seat numbers its orders from 0. One takes 100 bytes on the wire, so a tick carries five. */
typedef struct Order {
    uint16_t number;
    uint8_t filler[96];
} Order;

/* One for each seat, with the seat as its key. */
typedef struct Ledger {
    uint16_t count;
    uint16_t ticks[MOST]; /* in which each order was handled */
} Ledger;

static const tr_type LEDGER = {1}, ORDER = {2}, NOTE = {3}, RECEIPT = {4}, IDLE = {5}, SPRITE = {6};
static const tr_conditions awful = {.latency_us = 80 * MS,
                                    .jitter_us = 60 * MS,
                                    .loss_ppm = 40 * PERCENT,
                                    .burst = 4,
                                    .duplicate_ppm = 30 * PERCENT,
                                    .reorder_ppm = 30 * PERCENT};
static peer_match *t;
static uint16_t sent[SEATS + 1];
static uint16_t sent_for[SEATS + 1][MOST];

static tr_id ledger_node(tr_world *world, tr_seat seat) {
    return tr_find_child(world, tr_scene(world), LEDGER, seat);
}

static const Ledger *ledger_of(tr_seat peer, tr_seat seat) {
    const Ledger *ledger = tr_read(t->peers[peer].world, ledger_node(t->peers[peer].world, seat), LEDGER);
    require(ledger, "seat %d has no ledger", seat);
    return ledger;
}

static void take_order(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)user;
    Ledger *ledger = tr_write(world, ledger_node(world, seat), LEDGER);
    if (ledger) {
        require_equal(((const Order *)payload)->number, ledger->count);
        ledger->ticks[ledger->count++] = (uint16_t)tr_now(world);
        tr_emit(world, &(tr_effect_desc){RECEIPT, ledger_node(world, seat), .payload = &(Number){ledger->count}});
    }
}

static void take_note(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)user;
    Ledger *ledger = tr_write(world, node, LEDGER);
    require(ledger, "the note is not for a ledger");
    ledger->ticks[MOST - 1] += (uint16_t)number_in(payload);
}

static void open_ledger(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    tr_create(world, &(tr_node_desc){.type = LEDGER, .key = seat});
}

static void define(tr_world *world, void *context) {
    (void)context;
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Ledger), .fields = {TR_FIELD(Ledger, count), TR_ARRAY(Ledger, ticks)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Order), .fields = {TR_FIELD(Order, number), TR_ARRAY(Order, filler)},
                                       .category = TR_COMMAND});
    register_as(world, NOTE, "Note", TR_MESSAGE);
    register_as(world, RECEIPT, "Receipt", TR_EFFECT);
    register_as(world, IDLE, "Idle", TR_COMMAND);
    tr_add_system(world, &(tr_system_desc){"order", .type = ORDER, .on_command = take_order, .writes = {LEDGER}});
    tr_add_system(world, &(tr_system_desc){"note", .type = NOTE, .on_message = take_note, .writes = {LEDGER}});
    tr_add_system(world, &(tr_system_desc){"join", .on_join = open_ledger, .writes = {LEDGER}});
}

/* It has no input, so only commands can be mispredicted. */
static const tr_game shop = {"shop", .define = define};

static void tear_down(void) {
    if (t) {
        peer_match_close(t);
    }
    t = NULL;
}

TestSuite(peer_command, .fini = tear_down);

static void open_shop(peer_match_desc desc) {
    tear_down();
    memset(sent, 0, sizeof sent);
    desc.game = &shop;
    t = peer_match_open(&desc);
}

static tr_status try_order(tr_seat seat) {
    const tr_status status =
        tr_peer_submit(t->peers[seat].peer, &(tr_command){ORDER, .payload = &(Order){.number = sent[seat]}});
    sent[seat] += status == TR_OK;
    return status;
}

static void order(tr_seat seat, tr_tick tick) {
    sent_for[seat][sent[seat]] = (uint16_t)tick;
    require(try_order(seat) == TR_OK, "%s", tr_peer_error(t->peers[seat].peer)->message);
}

static void order_now_and_then(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)input, (void)user;
    tr_rng rng = tr_rng_seed(t->desc.seed * SEATS + seat, tick);
    for (uint32_t count = tr_rng_below(&rng, 3) ? 0 : tr_rng_below(&rng, 6); count > 0; count--) {
        order(seat, tick);
    }
}

/* Every peer has handled every order, each in the tick that it was sent for. */
static void require_all_handled(void) {
    peer_match_finish(t);
    for (tr_seat peer = 1; peer <= t->desc.seats; peer++) {
        for (tr_seat seat = 1; seat <= t->desc.seats; seat++) {
            require_equal(ledger_of(peer, seat)->count, sent[seat]);
            for (uint16_t i = 0; i < sent[seat]; i++) {
                require_equal(ledger_of(peer, seat)->ticks[i], sent_for[seat][i]);
            }
        }
        require_equal(peer_match_count_events(t, peer, TR_MATCH_DESYNC), 0);
        require(checksum_now(t->peers[peer].world) == checksum_now(t->peers[1].world), "seat %d differs", peer);
    }
}

static void choose_delay(tr_peer_desc *desc, void *rng) {
    desc->input_delay = tr_rng_below(rng, 2) ? tr_rng_below(rng, desc->window + 1) : 0;
}

Test(peer_command, each_is_handled_once_in_its_tick_under_heavy_loss_duplication_reordering_and_any_delay) {
    uint64_t rollbacks = 0;
    for (uint64_t seed = 0; seed < seed_count(12); seed++) {
        tr_rng rng = tr_rng_seed(seed, 0);
        open_shop((peer_match_desc){.seats = SEATS,
                                    .ticks = 200,
                                    .seed = seed,
                                    .conditions = awful,
                                    .window = 2U << tr_rng_below(&rng, 5),
                                    .frame_rates = {144, 30, 60},
                                    .input = order_now_and_then,
                                    .tweak = choose_delay,
                                    .user = &rng});
        require_all_handled();
        cr_assert_gt(sent[1], 50);
        require_equal(peer_match_stats(t, 1).packets_rejected, 0);
        rollbacks += peer_match_stats(t, 1).rollbacks;
    }
    cr_assert_gt(rollbacks, 0);
}

Test(peer_command, goes_with_the_next_input_that_is_asked_for_from_before_the_start_on) {
    open_shop((peer_match_desc){.first_tick = 1000, .input_delay = 4, .conditions = {.latency_us = 20 * MS}});
    order(1, 1005);
    peer_match_play(t, 500);
    order(2, t->peers[2].next_asked);
    require_all_handled();
    require_equal(peer_match_stats(t, 1).rollbacks + peer_match_stats(t, 2).rollbacks, 0);
}

Test(peer_command, a_burst_up_to_the_limit_of_the_queue_waits_its_turn_in_order) {
    open_shop((peer_match_desc){.ticks = 200, .conditions = awful});
    while (try_order(2) == TR_OK) {
        require(sent[2] < MOST, "the queue has no limit");
        sent_for[2][sent[2] - 1] = (uint16_t)(1 + (sent[2] - 1) / 5);
    }
    require_error(tr_peer_error(t->peers[2].peer), TR_ERR_LIMIT, "wait for a tick");
    cr_assert_gt(sent[2], TR_MAX_QUEUED_COMMANDS / 100 - 5);
    require_all_handled();
}

static void count_dead_letter(tr_world *world, const tr_command *message, tr_status status, void *count) {
    (void)world;
    require(status == TR_ERR_GONE && number_in(message->payload) == 8, "another message");
    ++*(uint32_t *)count;
}

Test(peer_command, a_message_reaches_its_node_on_every_peer_and_a_dead_address_is_reported_once) {
    uint32_t dead_letters[3] = {0};
    open_shop((peer_match_desc){.conditions = awful});
    const tr_id ledger = ledger_node(t->peers[2].world, 1);
    tr_peer *peer = t->peers[2].peer;
    require_equal(tr_peer_submit(peer, &(tr_command){NOTE, .payload = &(Number){7}, .to = ledger}), TR_OK);
    require_equal(tr_peer_submit(peer, &(tr_command){NOTE, .payload = &(Number){8}, .to = {ledger.bits ^ 1}}), TR_OK);
    for (tr_seat seat = 1; seat <= 2; seat++) {
        require_equal(tr_set_router(t->peers[seat].world, count_dead_letter, &dead_letters[seat]), TR_OK);
    }
    require_all_handled();
    cr_assert(ledger_of(1, 1)->ticks[MOST - 1] == 7 && dead_letters[1] == 1 && dead_letters[2] == 1);
}

Test(peer_command, misuse_is_refused_with_the_cause_and_sends_nothing) {
    open_shop((peer_match_desc){0});
    tr_peer *peer = t->peers[1].peer;
    const struct {
        tr_command command;
        const char *words;
    } cases[] = {{{ORDER, .seat = 2}, "its own seat"},
                 {{.seat = 1, .kind = TR_LEAVE}, "only commands and messages"},
                 {{.type = IDLE}, "no system handles"},
                 {{.type = LEDGER}, "not a command"},
                 {{.type = NOTE}, "not in this scene"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        require_equal(tr_peer_submit(peer, &cases[i].command), TR_ERR_INVALID);
        require_error(tr_peer_error(peer), TR_ERR_INVALID, cases[i].words);
    }
    require_refusal(t->peers[1].world, tr_submit(t->peers[1].world, &(tr_command){.type = ORDER}), TR_ERR_BUSY,
                    "match");
    require_all_handled();
    require_equal(try_order(1), TR_ERR_FINAL);
}

/* What seat 1 of a test match is given as seat 2's commands, after a good one. Each follows its size. */
static const uint8_t forgeries[][16] = {{100, 2, 1},                           /* in the name of another seat */
                                        {100, 2, 0},                           /* in the name of none */
                                        {102, 2, 0x82, 0x80, 0x04},            /* a seat that is 2 if cut to 16 bits */
                                        {102, 0x82, 0x80, 0x04, 2},            /* a type likewise */
                                        {3, 0, 2, TR_LEAVE},                   /* not a peer's to send */
                                        {3, 0, 2, TR_DELIVER},                 /* no type */
                                        {2, 1, 2},                             /* a simulated type */
                                        {6, 4, 2},                             /* an effect */
                                        {6, 5, 2},                             /* a command that nothing handles */
                                        {2, 6, 2},                             /* a local type */
                                        {2, 99, 2},                            /* an unknown type */
                                        {14, 3, 2},                            /* a message to nobody */
                                        {14, 3, 2, 1, 0, 0, 0, 0, 0, 0, 0x10}, /* a message for another scene */
                                        {1, 2},                                /* cut after its type */
                                        {99, 2, 2},                            /* cut in its payload */
                                        {7, 3, 2, 1}};                         /* cut in its address */

/* Sits between seat 1 and its transport, and slips packets in ahead of each real one. */
static struct {
    tr_transport real;
    tr_transport_event waiting;
    size_t turn, turns;
    uint64_t slipped;
    uint8_t bytes[TR_MAX_PACKET];
} forger;

/* A sealed packet that gives seat 2 two commands in tick 1 and nothing in the 30 that follow. Without `second`, it is
 * one that a peer accepts. */
static size_t forge(const uint8_t *second) {
    const uint32_t size = 100 + (second ? second[0] : 0);
    const uint8_t head[] = {0x81, 1, 1, 31 << 2 | 1, (uint8_t)(size | 0x80), (uint8_t)(size >> 7), 2, 2};
    const size_t end = sizeof head - 2 + size;
    memset(forger.bytes, 0, sizeof forger.bytes);
    memcpy(forger.bytes, head, sizeof head);
    if (second) {
        memcpy(forger.bytes + sizeof head + 98, second + 1, sizeof forgeries[0] - 1);
    }
    tr_store_le(forger.bytes + end, XXH3_64bits(forger.bytes, end), 4);
    return end + 4;
}

static bool poll_with_forgeries(void *user, uint64_t now_ns, tr_transport_event *event) {
    if (forger.turn == 0 && !forger.real.poll(user, now_ns, &forger.waiting)) {
        return false;
    }
    *event = forger.waiting;
    const bool is_input = event->kind == TR_TRANSPORT_RECEIVED && *(const uint8_t *)event->data & 0x80;
    if (is_input && forger.turn < forger.turns) {
        event->size = forge(forger.turns > 1 ? forgeries[forger.turn] : NULL);
        event->data = forger.bytes;
        forger.turn++;
        forger.slipped++;
    } else {
        forger.turn = 0;
    }
    return true;
}

static void add_forger(tr_peer_desc *desc, void *user) {
    (void)user;
    if (desc->seat == 1) {
        forger.real = desc->transport;
        desc->transport.poll = poll_with_forgeries;
    }
}

Test(peer_command, a_packet_with_a_forged_or_cut_one_is_rejected_whole) {
    forger.turns = COUNT_OF(forgeries);
    open_shop(
        (peer_match_desc){.conditions = {.latency_us = 50 * MS}, .input = order_now_and_then, .tweak = add_forger});
    register_as(t->peers[1].world, SPRITE, "Sprite", TR_LOCAL);
    require_all_handled();
    cr_assert_gt(forger.slipped, 1000);
    require_equal(peer_match_stats(t, 1).packets_rejected, forger.slipped);

    /* The same packet without the bad command is taken, so that command was the reason. */
    forger.turns = 1;
    open_shop((peer_match_desc){.conditions = {.latency_us = 50 * MS}, .tweak = add_forger});
    peer_match_play(t, 500);
    require_equal(ledger_of(1, 2)->count, 1);
}

static void give_seat_2_the_heap(tr_peer_desc *desc, void *user) {
    desc->allocator = desc->seat == 2 ? heap_allocator(user) : desc->allocator;
}

static void order_early(tr_world *world, tr_seat seat, tr_tick tick, void *input, void *user) {
    (void)world, (void)input, (void)user;
    const tr_status status = tick <= 6 ? try_order(seat) : TR_OK;
    require(status == TR_OK || status == TR_ERR_NO_MEMORY, "%s", tr_status_name(status));
}

Test(peer_command, none_that_was_accepted_is_lost_or_repeated_whichever_allocation_fails) {
    static heap memory;
    for (uint64_t n = 1, failed = true; failed; n++) {
        memory = (heap){.fill = 0xA5};
        open_shop((peer_match_desc){.ticks = 90,
                                    .conditions = {.latency_us = 50 * MS},
                                    .input = order_early,
                                    .tweak = give_seat_2_the_heap,
                                    .user = &memory});
        memory.fail_from = memory.allocations + n;
        t->peers[2].may_fail = true;
        peer_match_play(t, 600);
        failed = memory.allocations >= memory.fail_from;
        require(failed || n > 1, "play allocates nothing");
        memory.fail_from = 0;
        peer_match_finish(t);
        require(ledger_of(1, 1)->count == 6 && ledger_of(1, 2)->count == sent[2], "allocation %d", (int)n);
        require(checksum_now(t->peers[1].world) == checksum_now(t->peers[2].world), "allocation %d", (int)n);
        tear_down();
        require_equal(memory.bytes, 0);
    }
}

static void count_receipt(tr_world *world, const tr_effect *effect, void *counts) {
    (void)world;
    ((uint32_t *)counts)[effect->state]++;
}

static void dress(tr_world *world, const tr_change *change, void *user) {
    (void)user;
    if (change->kind == TR_APPEARED) {
        must_add_component(world, change->node, SPRITE, 0);
    }
}

Test(peer_command, a_peer_that_alone_has_local_nodes_and_listeners_agrees_and_confirms_each_effect_once) {
    uint32_t counts[TR_CANCELLED + 1] = {0};
    int32_t frames = 0;
    open_shop((peer_match_desc){.conditions = awful, .frame_rates = {144}, .input = order_now_and_then});
    tr_world *world = t->peers[1].world;
    register_as(world, SPRITE, "Sprite", TR_LOCAL);
    require_ok(world, tr_listen(world, &(tr_listener_desc){LEDGER, .on_change = dress}));
    require_ok(world, tr_listen(world, &(tr_listener_desc){RECEIPT, .on_effect = count_receipt, .user = counts}));
    while (!tr_peer_finished(t->peers[1].peer)) {
        require(frames < 100000, "the match is stuck");
        peer_match_play(t, 7);
        require_ok(world, tr_present(world));
        set_number(world, ledger_node(world, 2), SPRITE, ++frames);
    }
    require_all_handled();
    require_equal(number_of(world, ledger_node(world, 2), SPRITE), frames);
    require_equal(counts[TR_PREDICTED], sent[1] + sent[2]);
    require_equal(counts[TR_CONFIRMED], sent[1] + sent[2]);
}

static void update_from_inside(tr_world *world) {
    const tr_tick now = tr_now(world);
    log_call("%s", tr_status_name(tr_peer_update(t->peers[1].peer, UINT32_MAX)));
    require_equal(tr_now(world), now);
}

static void update_from_a_listener(tr_world *world, const tr_effect *effect, void *user) {
    (void)effect, (void)user;
    update_from_inside(world);
    order(1, t->peers[1].next_asked);
}

static void update_from_a_hook(tr_world *world, tr_id node, void *value, void *user) {
    (void)node, (void)value, (void)user;
    update_from_inside(world);
}

Test(peer_command, a_listener_can_submit_but_neither_it_nor_a_local_hook_can_update_the_peer) {
    open_shop((peer_match_desc){0});
    tr_world *world = t->peers[1].world;
    require_ok(world, tr_listen(world, &(tr_listener_desc){RECEIPT, .on_effect = update_from_a_listener,
                                                           .confirmed_only = true}));
    order(1, 1);
    peer_match_play(t, 500);
    require_ok(world, tr_present(world));
    const tr_type hooked =
        tr_register(world, &(tr_type_desc){"Hooked", .awake = update_from_a_hook, .category = TR_LOCAL});
    cr_assert(tr_add_child(world, tr_scene(world), hooked, NULL).bits);
    require_log("TR_ERR_BUSY TR_ERR_BUSY");
    require_all_handled();
}

Test(peer_command, the_tick_and_its_fraction_together_follow_the_clock) {
    open_shop((peer_match_desc){.frame_rates = {250}});
    tr_world *world = t->peers[1].world;
    peer_match_play(t, 200);
    double expected = (double)tr_now(world) + tr_tick_fraction(world);
    for (int frame = 1; frame <= 100; frame++) {
        peer_match_play(t, 4);
        expected += 60.0 / 250 * peer_match_stats(t, 1).speed;
        const double fraction = tr_tick_fraction(world);
        const double error = (double)tr_now(world) + fraction - expected;
        require(fraction >= 0 && fraction < 1 && error > -1e-6 && error < 1e-6, "frame %d is off by %g", frame, error);
    }
}

Test(peer_command, the_tick_and_its_fraction_never_go_back_in_a_wait) {
    open_shop((peer_match_desc){.frame_rates = {250}, .window = 4});
    tr_world *world = t->peers[1].world;
    double drawn = 0;
    for (int frame = 0; frame < 200; frame++) {
        t->peers[2].paused = frame >= 50 && frame < 150;
        peer_match_play(t, 4);
        cr_assert_geq((double)tr_now(world) + tr_tick_fraction(world), drawn, "in frame %d", frame);
        cr_assert(frame != 140 || tr_tick_fraction(world) == 1);
        drawn = (double)tr_now(world) + tr_tick_fraction(world);
    }
}
