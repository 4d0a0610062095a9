/* The lives of the in-memory network's endpoints and connections, and the memory that they take. */
#include "support/heap.h"
#include "support/transport_user.h"

static heap memory;
static tr_network *network;
static transport_user a, b;

static void run(uint64_t ms) {
    tr_network_advance(network, ms * MS);
    transport_user_poll(&b, 0);
    transport_user_poll(&a, 0);
}

static void set_up(void) {
    network = tr_network_create(
        &(tr_network_desc){.conditions = {.latency_us = 10000}, .allocator = heap_allocator(&memory)}, NULL);
    require(!tr_network_add(network, "a", &a.transport) && !tr_network_add(network, "b", &b.transport) &&
                !transport_user_dial(&a, "b"),
            "cannot dial");
    run(20);
}

static void tear_down(void) {
    tr_network_destroy(network);
    cr_assert_eq(memory.bytes, 0);
}

TestSuite(endpoint, .init = set_up, .fini = tear_down);

Test(endpoint, knows_the_far_ends_address_while_connected) {
    cr_assert(transport_user_far_end_is(&a, "b") && transport_user_far_end_is(&b, "a"));
    transport_user_hang_up(&a);
    cr_assert_not(transport_user_far_end_is(&a, "b"));
}

Test(endpoint, refuses_reliable_messages_until_the_far_end_takes_its_backlog) {
    const uint32_t count = transport_user_fill_backlog(&a);
    cr_assert_eq(count, TR_MAX_BACKLOG / TR_MAX_RELIABLE);
    require_error(tr_network_error(network), TR_ERR_LIMIT, "try again");
    cr_assert_eq(transport_user_send_number(&b, true, 0, 4), TR_OK);
    run(10);
    cr_assert_eq(transport_user_send_number(&a, true, count, 4), TR_OK);
    run(10);
    cr_assert(transport_user_counted_to(&b, count + 1));
}

Test(endpoint, bounds_what_waits_for_an_endpoint_that_never_polls) {
    const tr_connection first = a.connection;
    for (uint32_t i = 0; i < 20000; i++) {
        a.connection = first;
        require(!transport_user_send_number(&a, false, i, TR_MAX_PACKET) && !transport_user_dial(&a, "b"), "refused");
        tr_network_advance(network, 20 * MS);
        transport_user_poll(&a, 0);
        transport_user_hang_up(&a);
    }
    cr_assert_lt(memory.bytes, (size_t)2 * TR_MAX_BACKLOG);
    cr_assert_gt(a.disconnected, 18000);
}

Test(endpoint, is_killed_without_a_word_to_the_other_side) {
    cr_assert_eq(transport_user_send_number(&b, true, 0, 4), TR_OK);
    cr_assert_eq(transport_user_send_number(&a, true, 0, 4), TR_OK);
    cr_assert_eq(tr_network_kill(network, "b"), TR_OK);
    transport_user_hang_up(&b);
    run(60000);
    cr_assert(transport_user_counted_to(&a, 1) && a.disconnected == 0);
    cr_assert(b.received == 0 && b.disconnected == 0);
    cr_assert_eq(transport_user_send_number(&b, true, 0, 4), TR_ERR_TRANSPORT);
    cr_assert_eq(transport_user_fill_backlog(&a), TR_MAX_BACKLOG / TR_MAX_RELIABLE);
    cr_assert_eq(tr_network_kill(network, "c"), TR_ERR_INVALID);
}

Test(endpoint, fails_calls_between_a_kill_and_the_restart) {
    const tr_connection old = a.connection;
    cr_assert_eq(tr_network_kill(network, "b"), TR_OK);
    cr_assert_eq(transport_user_dial(&a, "b"), TR_OK);
    b = (transport_user){0};
    cr_assert_eq(tr_network_add(network, "b", &b.transport), TR_OK);
    run(20);
    cr_assert(a.disconnected == 1 && b.connected == 0);
    cr_assert_eq(transport_user_dial(&a, "b"), TR_OK);
    run(20);
    cr_assert_eq(a.transport.send_reliable(a.transport.user, old, "old", 4), TR_OK);
    cr_assert_eq(transport_user_send_number(&a, true, 0, 4), TR_OK);
    run(10);
    cr_assert(b.connected == 1 && transport_user_counted_to(&b, 1));
}

static void reconnect(uint32_t round) {
    require(!transport_user_send_number(&a, true, 0, 100) && !transport_user_send_number(&b, false, 0, 100), "round %u",
            round);
    if (round % 2) {
        require(!tr_network_kill(network, "b"), "cannot kill");
    }
    transport_user_hang_up(&a);
    run(500);
    require(!transport_user_dial(&a, "b"), "cannot dial");
    run(500);
}

Test(endpoint, holds_memory_flat_through_hours_of_reconnections) {
    uint32_t round = 0;
    while (round < 10) {
        reconnect(round++);
    }
    const size_t early = memory.bytes;
    while (round < 6 * 3600) {
        reconnect(round++);
    }
    cr_assert_eq(b.connected, round + 1);
    cr_assert_eq(memory.bytes, early);
}

Test(endpoint, holds_memory_flat_while_redialling_across_a_partition) {
    size_t early = 0;
    cr_assert_eq(tr_network_set_side(network, "b", 1), TR_OK);
    for (uint32_t i = 0; i < 5000; i++) {
        transport_user_hang_up(&a);
        require(!transport_user_dial(&a, "b"), "cannot dial");
        run(1000);
        early = i == 2000 ? memory.bytes : early;
    }
    cr_assert_eq(a.connected, 1);
    cr_assert_eq(memory.bytes, early);
}
