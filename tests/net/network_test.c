#include "support/expect.h"
#include "support/heap.h"

#include <string.h>

#define MS UINT64_C(1000000)
enum { MANY = 4000, PERCENT = 10000 };

/* Endpoint "a" has connected to endpoint "b". */
typedef struct pair {
    tr_network *network;
    tr_transport a, b;
    tr_connection to_b, to_a;
} pair;

/* What reached b, when a sent the numbers from 0 on. */
typedef struct deliveries {
    uint32_t count;
    uint32_t numbers[2 * MANY];
    uint32_t at_ms[2 * MANY]; /* since the sending, rounded up */
} deliveries;

static tr_transport_event next_event(const tr_transport *transport, tr_transport_event_kind kind) {
    tr_transport_event event = {0};
    require(transport->poll(transport->user, 0, &event), "nothing is waiting");
    require(event.kind == kind, "the event is of kind %d, not %d", event.kind, kind);
    return event;
}

static bool is_quiet(const tr_transport *transport) {
    return !transport->poll(transport->user, 0, &(tr_transport_event){0});
}

static pair dial(const tr_network_desc *desc) {
    pair p = {.network = tr_network_create(desc, NULL)};
    require(p.network && !tr_network_add(p.network, "a", &p.a) && !tr_network_add(p.network, "b", &p.b) &&
                !p.a.connect(p.a.user, "b", &p.to_b),
            "cannot dial");
    return p;
}

static pair open_pair(uint64_t seed, tr_conditions conditions) {
    pair p = dial(&(tr_network_desc){.seed = seed});
    p.to_a = next_event(&p.b, TR_TRANSPORT_CONNECTED).connection;
    next_event(&p.a, TR_TRANSPORT_CONNECTED);
    cr_assert_eq(tr_network_set_conditions(p.network, &conditions), TR_OK);
    return p;
}

static void send_number(const pair *p, uint32_t number, bool reliable) {
    require(!(reliable ? p->a.send_reliable : p->a.send_unreliable)(p->a.user, p->to_b, &number, sizeof number), "%s",
            tr_network_error(p->network)->message);
}

static uint32_t number_in(tr_transport_event event) {
    uint32_t number = 0;
    require(event.size == sizeof number, "the message has %zu bytes", event.size);
    memcpy(&number, event.data, sizeof number);
    return number;
}

static deliveries deliver(uint64_t seed, tr_conditions conditions, bool reliable) {
    const pair p = open_pair(seed, conditions);
    deliveries got = {0};
    for (uint32_t i = 0; i < MANY; i++) {
        send_number(&p, i, reliable);
    }
    for (uint32_t ms = 0; ms < 5000; ms++) {
        for (tr_transport_event event; p.b.poll(p.b.user, 0, &event); got.count++) {
            require(got.count < 2 * MANY, "too many messages");
            got.numbers[got.count] = number_in(event);
            got.at_ms[got.count] = ms;
        }
        tr_network_advance(p.network, MS);
    }
    tr_network_destroy(p.network);
    return got;
}

static bool is_whole_and_in_order(const deliveries *got) {
    bool whole = got->count == MANY;
    for (uint32_t i = 0; i < got->count; i++) {
        whole = whole && got->numbers[i] == i;
    }
    return whole;
}

static double mean_gap(const deliveries *got) {
    uint32_t gaps = 0;
    for (uint32_t i = 1; i < got->count; i++) {
        gaps += got->numbers[i] != got->numbers[i - 1] + 1;
    }
    return (double)(MANY - got->count) / gaps;
}

static const tr_conditions awful = {.latency_us = 30000,
                                    .jitter_us = 20000,
                                    .loss_ppm = 30 * PERCENT,
                                    .burst = 2,
                                    .duplicate_ppm = 20 * PERCENT,
                                    .reorder_ppm = 20 * PERCENT,
                                    .corrupt_ppm = 20 * PERCENT};

Test(network, delivers_at_once_and_in_order_by_default) {
    const deliveries got = deliver(1, (tr_conditions){0}, false);
    cr_assert(is_whole_and_in_order(&got));
    cr_assert_eq(got.at_ms[MANY - 1], 0);
}

Test(network, delays_by_exactly_the_latency_in_force_at_the_sending) {
    const pair p = open_pair(1, (tr_conditions){.latency_us = 40000});
    send_number(&p, 7, false);
    cr_assert_eq(tr_network_set_conditions(p.network, &(tr_conditions){0}), TR_OK);
    tr_network_advance(p.network, 40 * MS - 1);
    cr_assert(is_quiet(&p.b));
    tr_network_advance(p.network, 1);
    cr_assert_eq(number_in(next_event(&p.b, TR_TRANSPORT_RECEIVED)), 7);
    tr_network_destroy(p.network);
}

Test(network, spreads_delays_by_the_jitter_but_never_below_zero) {
    deliveries got = deliver(1, (tr_conditions){.latency_us = 40000, .jitter_us = 9500}, false);
    cr_assert_eq(got.count, MANY);
    cr_assert_eq(got.at_ms[0], 31);
    cr_assert_eq(got.at_ms[MANY - 1], 50);
    got = deliver(1, (tr_conditions){.latency_us = 1000, .jitter_us = 9000}, false);
    cr_assert_eq(got.count, MANY);
    cr_assert_eq(got.at_ms[0], 0);
    cr_assert_eq(got.at_ms[MANY - 1], 10);
}

Test(network, loses_the_given_share_whatever_the_burst) {
    const uint32_t percents[] = {0, 25, 60, 90, 100};
    for (size_t i = 0; i < COUNT_OF(percents); i++) {
        for (uint32_t burst = 0; burst <= 4; burst += 2) {
            const deliveries got =
                deliver(1, (tr_conditions){.loss_ppm = percents[i] * PERCENT, .burst = burst}, false);
            const double lost = 100.0 * (MANY - got.count) / MANY;
            cr_assert_float_eq(lost, percents[i], percents[i] % 100 ? 4 : 0, "%u%% in bursts of %u lost %g%%",
                               percents[i], burst, lost);
        }
    }
}

Test(network, loses_in_runs_of_the_given_mean_length) {
    deliveries got = deliver(1, (tr_conditions){.loss_ppm = 25 * PERCENT}, false);
    cr_assert_float_eq(mean_gap(&got), 4.0 / 3, 0.1);
    got = deliver(1, (tr_conditions){.loss_ppm = 25 * PERCENT, .burst = 6}, false);
    cr_assert_float_eq(mean_gap(&got), 6, 1);
}

Test(network, delivers_a_duplicate_twice) {
    const deliveries got = deliver(1, (tr_conditions){.duplicate_ppm = 100 * PERCENT}, false);
    cr_assert_eq(got.count, 2 * MANY);
    for (uint32_t i = 0; i < got.count; i++) {
        require(got.numbers[i] == i / 2, "message %u is %u", i, got.numbers[i]);
    }
}

Test(network, holds_the_reordered_share_back_for_up_to_50_ms) {
    const deliveries got = deliver(1, (tr_conditions){.reorder_ppm = 25 * PERCENT}, false);
    cr_assert_eq(got.count, MANY);
    cr_assert_not(is_whole_and_in_order(&got));
    cr_assert_eq(got.at_ms[MANY * 72 / 100], 0);
    cr_assert_gt(got.at_ms[MANY * 78 / 100], 0);
    cr_assert_eq(got.at_ms[MANY - 1], 50);
}

Test(network, corrupts_by_flipping_one_bit) {
    const deliveries got = deliver(1, (tr_conditions){.corrupt_ppm = 100 * PERCENT}, false);
    uint32_t flipped = 0;
    cr_assert_eq(got.count, MANY);
    for (uint32_t i = 0; i < got.count; i++) {
        require(__builtin_popcount(got.numbers[i] ^ i) == 1, "message %u became %u", i, got.numbers[i]);
        flipped |= got.numbers[i] ^ i;
    }
    cr_assert_eq(flipped, UINT32_MAX);
}

Test(network, never_harms_or_reorders_a_reliable_message) {
    const deliveries got = deliver(1, awful, true);
    cr_assert(is_whole_and_in_order(&got));
    cr_assert_gt(got.at_ms[MANY - 1], 30 + 20 + 60, "a loss costs a round trip");
}

Test(network, repeats_its_deliveries_for_the_same_seed_only) {
    const deliveries first = deliver(5, awful, false);
    const deliveries again = deliver(5, awful, false);
    const deliveries other = deliver(6, awful, false);
    cr_assert_eq(memcmp(&first, &again, sizeof first), 0);
    cr_assert_neq(memcmp(&first, &other, sizeof first), 0);
}

Test(network, keeps_only_reliable_messages_for_the_heal_whether_or_not_the_receiver_polls) {
    for (int polls = 0; polls <= 1; polls++) {
        const pair p = open_pair(1, (tr_conditions){.latency_us = 1000});
        cr_assert_eq(tr_network_set_side(p.network, "b", 1), TR_OK);
        for (uint32_t i = 0; i < 20; i++) {
            send_number(&p, i, i % 2 == 0);
            tr_network_advance(p.network, 10 * MS);
            cr_assert(!polls || is_quiet(&p.b));
        }
        cr_assert_eq(tr_network_set_side(p.network, "a", 1), TR_OK);
        for (uint32_t i = 0; i < 20; i += 2) {
            cr_assert_eq(number_in(next_event(&p.b, TR_TRANSPORT_RECEIVED)), i);
        }
        cr_assert(is_quiet(&p.b));
        tr_network_destroy(p.network);
    }
}

Test(network, a_cut_holds_back_one_direction_only) {
    const pair p = open_pair(1, (tr_conditions){.latency_us = 1000});
    cr_assert(!tr_network_set_cut(p.network, "a", "b", true) && !tr_network_set_cut(p.network, "a", "b", true));
    send_number(&p, 1, false);
    send_number(&p, 2, true);
    cr_assert_eq(p.b.send_unreliable(p.b.user, p.to_a, "x", 1), TR_OK);
    tr_network_advance(p.network, 10 * MS);
    cr_assert(is_quiet(&p.b) && next_event(&p.a, TR_TRANSPORT_RECEIVED).size == 1);
    cr_assert_eq(tr_network_set_cut(p.network, "a", "b", false), TR_OK);
    cr_assert_eq(number_in(next_event(&p.b, TR_TRANSPORT_RECEIVED)), 2);
    cr_assert(is_quiet(&p.b));
    cr_assert_eq(tr_network_set_cut(p.network, "a", "c", true), TR_ERR_INVALID);
    tr_network_destroy(p.network);
}

Test(network, delivers_what_arrived_before_a_partition_however_late_it_is_polled) {
    const pair p = open_pair(1, (tr_conditions){.latency_us = 1000});
    send_number(&p, 0, false);
    send_number(&p, 1, true);
    tr_network_advance(p.network, MS);
    send_number(&p, 2, false);
    cr_assert_eq(tr_network_set_side(p.network, "b", 1), TR_OK);
    tr_network_advance(p.network, MS);
    cr_assert_eq(number_in(next_event(&p.b, TR_TRANSPORT_RECEIVED)), 0);
    cr_assert_eq(number_in(next_event(&p.b, TR_TRANSPORT_RECEIVED)), 1);
    cr_assert(is_quiet(&p.b));
    tr_network_destroy(p.network);
}

Test(network, drifts_one_clock_without_a_jump) {
    const pair p = dial(NULL);
    tr_network_advance(p.network, 1000 * MS);
    cr_assert_eq(tr_network_set_drift(p.network, "a", PERCENT), TR_OK);
    tr_network_advance(p.network, 1000 * MS);
    cr_assert_eq(tr_network_clock(p.network, "a"), 2010 * MS);
    cr_assert_eq(tr_network_set_drift(p.network, "a", -50 * PERCENT), TR_OK);
    tr_network_advance(p.network, 86400000 * MS);
    cr_assert_eq(tr_network_clock(p.network, "a"), 43202010 * MS);
    cr_assert_eq(tr_network_clock(p.network, "b"), 86402000 * MS);
    cr_assert_eq(tr_network_clock(p.network, NULL), 86402000 * MS);
    tr_network_destroy(p.network);
}

Test(network, connects_in_a_round_trip) {
    const pair p = dial(&(tr_network_desc){.conditions = {.latency_us = 10000}});
    cr_assert(is_quiet(&p.b));
    tr_network_advance(p.network, 10 * MS);
    cr_assert_neq(next_event(&p.b, TR_TRANSPORT_CONNECTED).connection.number, 0);
    cr_assert(is_quiet(&p.a));
    tr_network_advance(p.network, 10 * MS);
    cr_assert_eq(next_event(&p.a, TR_TRANSPORT_CONNECTED).connection.number, p.to_b.number);
    tr_network_destroy(p.network);
}

Test(network, disconnects_after_the_last_reliable_message) {
    const pair p = open_pair(1, awful);
    send_number(&p, 7, true);
    cr_assert_eq(p.b.send_reliable(p.b.user, p.to_a, "x", 1), TR_OK);
    p.a.disconnect(p.a.user, p.to_b);
    p.a.disconnect(p.a.user, p.to_b);
    tr_network_advance(p.network, 5000 * MS);
    cr_assert_eq(number_in(next_event(&p.b, TR_TRANSPORT_RECEIVED)), 7);
    cr_assert_eq(next_event(&p.b, TR_TRANSPORT_DISCONNECTED).connection.number, p.to_a.number);
    cr_assert(is_quiet(&p.a) && is_quiet(&p.b));
    cr_assert_eq(p.a.send_reliable(p.a.user, p.to_b, "x", 1), TR_ERR_TRANSPORT);
    cr_assert_eq(p.b.send_unreliable(p.b.user, p.to_a, "x", 1), TR_ERR_TRANSPORT);
    tr_network_destroy(p.network);
}

Test(network, carries_the_largest_messages_with_a_layers_overhead_and_no_more) {
    enum { PACKET = TR_MAX_PACKET + TR_MAX_OVERHEAD, MESSAGE = TR_MAX_RELIABLE + TR_MAX_OVERHEAD };
    static const uint8_t bytes[MESSAGE + 1];
    const pair p = open_pair(1, (tr_conditions){.corrupt_ppm = 100 * PERCENT});
    cr_assert_eq(p.a.send_unreliable(p.a.user, p.to_b, bytes, PACKET + 1), TR_ERR_TRANSPORT);
    require_error(tr_network_error(p.network), TR_ERR_TRANSPORT, "TR_MAX_PACKET");
    cr_assert_eq(p.a.send_reliable(p.a.user, p.to_b, bytes, MESSAGE + 1), TR_ERR_TRANSPORT);
    require_error(tr_network_error(p.network), TR_ERR_TRANSPORT, "TR_MAX_RELIABLE");
    cr_assert_eq(p.a.send_unreliable(p.a.user, p.to_b, NULL, 0), TR_OK);
    cr_assert_eq(p.a.send_unreliable(p.a.user, p.to_b, bytes, PACKET), TR_OK);
    cr_assert_eq(p.a.send_reliable(p.a.user, p.to_b, bytes, MESSAGE), TR_OK);
    cr_assert_eq(next_event(&p.b, TR_TRANSPORT_RECEIVED).size, 0);
    cr_assert_eq(next_event(&p.b, TR_TRANSPORT_RECEIVED).size, PACKET);
    cr_assert_eq(next_event(&p.b, TR_TRANSPORT_RECEIVED).size, MESSAGE);
    tr_network_destroy(p.network);
}

static void require_refused(const pair *p, tr_status status, tr_status expected, const char *words) {
    require(status == expected, "'%s' came with %s", words, tr_status_name(status));
    require_error(tr_network_error(p->network), expected, words);
}

Test(network, refuses_misuse_and_names_the_cause) {
    const pair p = open_pair(1, (tr_conditions){0});
    tr_network *network = p.network;
    require_refused(&p, tr_network_add(network, "a", &(tr_transport){0}), TR_ERR_DUPLICATE_NAME, "'a'");
    require_refused(&p, tr_network_add(network, NULL, &(tr_transport){0}), TR_ERR_INVALID, "endpoint");
    require_refused(&p, p.a.connect(p.a.user, "c", &(tr_connection){0}), TR_ERR_TRANSPORT, "'c'");
    require_refused(&p, p.a.send_reliable(p.a.user, p.to_a, "x", 1), TR_ERR_TRANSPORT, "not open");
    require_refused(&p, p.a.send_reliable(p.a.user, (tr_connection){0}, "x", 1), TR_ERR_TRANSPORT, "not open");
    require_refused(&p, tr_network_set_side(network, "d", 1), TR_ERR_INVALID, "'d'");
    require_refused(&p, tr_network_set_drift(network, "e", 1), TR_ERR_INVALID, "'e'");
    require_refused(&p, tr_network_set_drift(network, "a", -500001), TR_ERR_LIMIT, "drift");
    require_refused(&p, tr_network_set_conditions(network, &(tr_conditions){.loss_ppm = 1000001}), TR_ERR_INVALID,
                    "million");
    require_refused(&p, tr_network_set_conditions(network, &(tr_conditions){.jitter_us = UINT32_MAX}), TR_ERR_LIMIT,
                    "minute");
    send_number(&p, 7, false);
    cr_assert_eq(number_in(next_event(&p.b, TR_TRANSPORT_RECEIVED)), 7);
    tr_network_destroy(network);

    tr_error error;
    cr_assert_null(tr_network_create(&(tr_network_desc){.reserved = {1}}, &error));
    require_error(&error, TR_ERR_INVALID, "reserved");
}

static tr_status converse(heap *h) {
    tr_error error;
    tr_network *network =
        tr_network_create(&(tr_network_desc){.conditions = awful, .allocator = heap_allocator(h)}, &error);
    if (!network) {
        return error.status;
    }
    pair p = {0};
    tr_status status = tr_network_add(network, "a", &p.a);
    status = status ? status : tr_network_add(network, "b", &p.b);
    status = status ? status : p.a.connect(p.a.user, "b", &p.to_b);
    tr_network_advance(network, 5000 * MS);
    cr_assert(status || !is_quiet(&p.a));
    for (uint32_t i = 0; i < 40 && !status; i++) {
        status = (i % 2 ? p.a.send_reliable : p.a.send_unreliable)(p.a.user, p.to_b, &i, sizeof i);
        status = status ? status : tr_network_set_side(network, "b", i / 10 % 2);
        tr_network_advance(network, 20 * MS);
        (void)is_quiet(&p.b);
    }
    tr_network_destroy(network);
    return status;
}

Test(network, leaks_nothing_whichever_allocation_fails) {
    heap whole = {.fill = 0xA5};
    cr_assert_eq(converse(&whole), TR_OK);
    cr_assert_eq(whole.bytes, 0);
    for (uint64_t n = 1; n <= whole.allocations; n++) {
        heap h = {.fail_from = n, .fill = 0xA5};
        cr_assert_eq(converse(&h), TR_ERR_NO_MEMORY);
        cr_assert_eq(h.bytes, 0);
    }
}

Test(network, tells_of_every_disconnection_without_memory) {
    enum { CALLS = 50 };
    heap h = {.fill = 0xA5};
    pair p = dial(&(tr_network_desc){.allocator = heap_allocator(&h)});
    tr_connection calls[CALLS];
    for (int i = 0; i < CALLS; i++) {
        require(!p.a.connect(p.a.user, "b", &calls[i]), "cannot dial");
    }
    h.fail_from = h.allocations + 1;
    for (int i = 0; i < CALLS; i++) {
        p.a.disconnect(p.a.user, calls[i]);
    }
    int ended = 0;
    for (tr_transport_event event; p.b.poll(p.b.user, 0, &event);) {
        ended += event.kind == TR_TRANSPORT_DISCONNECTED;
    }
    cr_assert_eq(ended, CALLS);
    tr_network_destroy(p.network);
    cr_assert_eq(h.bytes, 0);
}
