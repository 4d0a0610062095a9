#include "support/heap.h"
#include "support/transport_user.h"

#include <string.h>

/* On a perfect network, a has a conditioner and b has none. */
static heap memory;
static tr_network *network;
static tr_transport below;
static tr_conditioner *conditioner;
static transport_user a, b;

static const tr_conditions awful = {.latency_us = 30000,
                                    .jitter_us = 20000,
                                    .loss_ppm = 30 * PERCENT,
                                    .duplicate_ppm = 20 * PERCENT,
                                    .reorder_ppm = 20 * PERCENT,
                                    .corrupt_ppm = 20 * PERCENT};

static void run(uint64_t ms) {
    tr_network_advance(network, ms * MS);
    transport_user_poll(&a, tr_network_clock(network, NULL));
    transport_user_poll(&b, 0);
}

static void make_network(void) {
    a = b = (transport_user){0};
    network = tr_network_create(NULL, NULL);
    require(!tr_network_add(network, "a", &below) && !tr_network_add(network, "b", &b.transport), "cannot add");
}

static tr_status add_lag(uint64_t seed, tr_conditions conditions) {
    tr_error error;
    conditioner = tr_conditioner_create(
        &(tr_conditioner_desc){
            .transport = below, .conditions = conditions, .seed = seed, .allocator = heap_allocator(&memory)},
        &error);
    if (!conditioner) {
        return error.status;
    }
    a.transport = tr_conditioner_transport(conditioner);
    const tr_status status = transport_user_dial(&a, "b");
    run(0);
    return status;
}

static void open_pair(uint64_t seed, tr_conditions conditions) {
    make_network();
    require(!add_lag(seed, conditions) && a.connected == 1, "cannot connect");
}

static void close_pair(void) {
    tr_conditioner_destroy(conditioner);
    tr_network_destroy(network);
    require(memory.bytes == 0, "%zu bytes leaked", memory.bytes);
}

static void send_numbers(bool reliable, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        require(!transport_user_send_number(&a, reliable, i, 4), "%s", tr_conditioner_error(conditioner)->message);
    }
}

Test(conditioner, delays_only_what_this_side_sends) {
    open_pair(1, (tr_conditions){.latency_us = 40000});
    cr_assert(transport_user_far_end_is(&a, "b"));
    send_numbers(false, 1);
    cr_assert_eq(transport_user_send_number(&b, false, 0, 4), TR_OK);
    run(39);
    cr_assert(transport_user_counted_to(&a, 1) && b.received == 0);
    run(1);
    cr_assert(transport_user_counted_to(&b, 1));
    close_pair();
}

Test(conditioner, sends_at_the_flush_once_the_conditions_are_perfect) {
    open_pair(1, awful);
    cr_assert_eq(tr_conditioner_set_conditions(conditioner, &(tr_conditions){0}), TR_OK);
    send_numbers(false, 100);
    a.transport.flush(a.transport.user);
    transport_user_poll(&b, 0);
    cr_assert(transport_user_counted_to(&b, 100));
    close_pair();
}

Test(conditioner, loses_the_given_share_and_the_same_packets_for_the_same_seed) {
    static transport_user seen[3];
    for (uint32_t i = 0; i < 3; i++) {
        open_pair(i / 2, (tr_conditions){.loss_ppm = 25 * PERCENT});
        send_numbers(false, 4000);
        run(0);
        cr_assert_float_eq((double)b.received, 3000, 150);
        seen[i] = b;
        close_pair();
    }
    cr_assert_eq(memcmp(seen[0].numbers, seen[1].numbers, sizeof b.numbers), 0);
    cr_assert_neq(memcmp(seen[0].numbers, seen[2].numbers, sizeof b.numbers), 0);
}

Test(conditioner, delivers_every_reliable_message_in_order_before_it_disconnects) {
    open_pair(1, awful);
    send_numbers(true, 1000);
    transport_user_hang_up(&a);
    cr_assert_eq(transport_user_send_number(&a, true, 0, 4), TR_ERR_TRANSPORT);
    cr_assert_eq(transport_user_send_number(&b, true, 0, 4), TR_OK);
    run(1);
    cr_assert_eq(b.disconnected, 0);
    run(5000);
    cr_assert(transport_user_counted_to(&b, 1000) && b.disconnected == 1);
    cr_assert(a.received == 0 && a.disconnected == 0);
    close_pair();
}

Test(conditioner, hands_on_reliable_messages_when_destroyed) {
    open_pair(1, awful);
    send_numbers(true, 10);
    send_numbers(false, 10);
    tr_conditioner_destroy(conditioner);
    conditioner = NULL;
    transport_user_poll(&b, 0);
    cr_assert(transport_user_counted_to(&b, 10) && b.disconnected == 1);
    close_pair();
}

Test(conditioner, waits_while_the_transport_below_is_backed_up) {
    open_pair(1, (tr_conditions){0});
    uint32_t count = 0;
    while (count < 1000 && !transport_user_send_number(&a, true, count, TR_MAX_RELIABLE)) {
        transport_user_poll(&a, 0);
        count++;
    }
    require_error(tr_conditioner_error(conditioner), TR_ERR_LIMIT, "try again");
    cr_assert_eq(count, 2 * TR_MAX_BACKLOG / TR_MAX_RELIABLE);
    run(0);
    run(0);
    cr_assert(transport_user_counted_to(&b, count));
    close_pair();
}

Test(conditioner, bounds_its_memory_under_a_flood_and_frees_it_when_the_far_end_is_dead) {
    open_pair(1, (tr_conditions){.latency_us = 1000000});
    const size_t idle = memory.bytes;
    cr_assert_eq(tr_network_kill(network, "b"), TR_OK);
    transport_user_fill_backlog(&a);
    run(1000);
    transport_user_fill_backlog(&a);
    send_numbers(false, 100000);
    cr_assert_lt(memory.bytes, (size_t)3 * TR_MAX_BACKLOG);
    transport_user_hang_up(&a);
    run(11000);
    cr_assert_lt(memory.bytes, idle);
    close_pair();
}

static tr_status refuse(void *user, tr_connection connection, const void *data, size_t size) {
    (void)user, (void)connection, (void)data, (void)size;
    return TR_ERR_TRANSPORT;
}

Test(conditioner, ends_the_connection_rather_than_skip_a_reliable_message) {
    make_network();
    below.send_reliable = refuse;
    cr_assert_eq(add_lag(1, (tr_conditions){0}), TR_OK);
    send_numbers(true, 2);
    run(0);
    cr_assert(a.disconnected == 1 && b.disconnected == 1);
    require_error(tr_conditioner_error(conditioner), TR_ERR_TRANSPORT, "refused");
    close_pair();
}

Test(conditioner, refuses_misuse_and_names_the_cause) {
    tr_error error;
    cr_assert_null(tr_conditioner_create(&(tr_conditioner_desc){0}, &error));
    require_error(&error, TR_ERR_INVALID, "transport");
    open_pair(1, awful);
    cr_assert_eq(tr_conditioner_set_conditions(conditioner, &(tr_conditions){.loss_ppm = 101 * PERCENT}),
                 TR_ERR_INVALID);
    cr_assert_eq(transport_user_send_number(&a, false, 0, TR_MAX_PACKET + TR_MAX_OVERHEAD + 1), TR_ERR_TRANSPORT);
    require_error(tr_conditioner_error(conditioner), TR_ERR_TRANSPORT, "TR_MAX_PACKET");
    cr_assert_eq(transport_user_dial(&a, "c"), TR_ERR_TRANSPORT);
    require_error(tr_conditioner_error(conditioner), TR_ERR_TRANSPORT, "'c'");
    close_pair();
}

static tr_status converse(uint64_t fail_from) {
    memory = (heap){.fail_from = fail_from, .fill = 0xA5};
    make_network();
    tr_status status = add_lag(1, awful);
    for (uint32_t i = 0; i < 30 && !status; i++) {
        status = transport_user_send_number(&a, i % 2, i, 4);
        run(10);
    }
    close_pair();
    return status;
}

Test(conditioner, leaks_nothing_whichever_allocation_fails) {
    cr_assert_eq(converse(0), TR_OK);
    for (uint64_t n = memory.allocations; n > 0; n--) {
        cr_assert_eq(converse(n), TR_ERR_NO_MEMORY);
    }
}
