/* Real UDP, only ever between sockets that the test has bound to loopback. */
#include "support/heap.h"
#include "support/transport_user.h"

#include <treering/random.h>

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

static const tr_key key = {{1, 2, 3}}, other_key = {{1, 2, 4}};
static const tr_udp_desc keyed = {.key = &key}, plain = {.unencrypted = true};

typedef struct side {
    tr_udp *udp;
    transport_user s;
    char address[32];
} side;

/* A socket that carries datagrams between whoever else writes to it and b, and can lose or hold them. */
typedef struct relay {
    int socket;
    struct sockaddr_in caller;
    char address[32];
    bool open, cut, swaps;
    uint8_t held[2048];
    size_t held_size;
    uint8_t latest[2048]; /* for b */
    size_t latest_size;
} relay;

static side a, b, c;
static relay middle;
static uint64_t now_ns;

static struct sockaddr_in loopback(uint8_t last, uint16_t port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(0x7F000000U | last)}};
}

static int open_socket(void) {
    const int opened = socket(AF_INET, SOCK_DGRAM, 0);
    const struct sockaddr_in address = loopback(1, 0);
    require(!bind(opened, (const struct sockaddr *)&address, sizeof address) && !fcntl(opened, F_SETFL, O_NONBLOCK),
            "cannot open a socket");
    return opened;
}

static void send_to(int from, struct sockaddr_in to, const void *data, size_t size) {
    require(sendto(from, data, size, 0, (const struct sockaddr *)&to, sizeof to) >= 0, "cannot send");
}

static struct sockaddr_in address_of_b(void) {
    return loopback(1, tr_udp_port(b.udp));
}

static void open_relay(void) {
    struct sockaddr_in address;
    middle = (relay){.socket = open_socket(), .open = true};
    cr_assert_eq(getsockname(middle.socket, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    (void)snprintf(middle.address, sizeof middle.address, "127.0.0.1:%d", ntohs(address.sin_port));
}

static void carry(void) {
    uint8_t bytes[sizeof middle.held];
    struct sockaddr_in from;
    for (ssize_t size; (size = recvfrom(middle.socket, bytes, sizeof bytes, 0, (struct sockaddr *)&from,
                                        &(socklen_t){sizeof from})) > 0;) {
        const bool back = ntohs(from.sin_port) == tr_udp_port(b.udp);
        middle.caller = back ? middle.caller : from;
        if (!back) {
            memcpy(middle.latest, bytes, middle.latest_size = (size_t)size);
        }
        if (!back && middle.swaps && middle.held_size == 0) {
            memcpy(middle.held, bytes, middle.held_size = (size_t)size);
        } else if (!middle.cut) {
            send_to(middle.socket, back ? middle.caller : address_of_b(), bytes, (size_t)size);
            if (!back && middle.held_size > 0) {
                send_to(middle.socket, address_of_b(), middle.held, middle.held_size);
                middle.held_size = 0;
            }
        }
    }
}

static void step(void) {
    now_ns += MS;
    side *all[] = {&a, &b, &c};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i]->udp) {
            transport_user_poll(&all[i]->s, now_ns);
        }
        if (middle.open) {
            carry();
        }
    }
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
}

/* The bound only stops a test that has failed. */
#define await(condition)                                      \
    for (uint32_t tries_ = 0; !(condition); tries_++, step()) \
    require(tries_ < 20000, "never came true: %s", #condition)

static void skip_ms(uint32_t ms) {
    for (uint32_t done = 0; done < ms; done += 100) {
        now_ns += 99 * MS;
        step();
    }
}

static void open_side(side *at, tr_udp_desc desc) {
    tr_error error;
    *at = (side){.udp = tr_udp_create(&desc, &error)};
    require(at->udp, "%s", error.message);
    at->s.transport = tr_udp_transport(at->udp);
    (void)snprintf(at->address, sizeof at->address, "127.0.0.1:%d", tr_udp_port(at->udp));
}

static void close_side(side *at) {
    tr_udp_destroy(at->udp);
    at->udp = NULL;
}

static void join(side *from, const char *address) {
    const uint32_t before = b.s.connected;
    cr_assert_eq(transport_user_dial(&from->s, address), TR_OK);
    await(from->s.connected == 1 && b.s.connected == before + 1);
}

static void open_pair(tr_udp_desc desc, bool relayed) {
    open_side(&a, desc);
    open_side(&b, desc);
    if (relayed) {
        open_relay();
    }
    join(&a, relayed ? middle.address : b.address);
}

static void tear_down(void) {
    close_side(&a);
    close_side(&b);
    close_side(&c);
    if (middle.open) {
        close(middle.socket);
        middle.open = false;
    }
}

TestSuite(udp, .fini = tear_down);

Test(udp, carries_messages_from_empty_to_the_largest_with_or_without_a_key) {
    for (uint32_t i = 0; i < 4; i++) {
        const bool reliable = i % 2;
        const size_t most = (reliable ? TR_MAX_RELIABLE : TR_MAX_PACKET) + (i / 2 ? 0U : TR_MAX_OVERHEAD);
        open_pair(i / 2 ? keyed : plain, false);
        cr_assert(transport_user_far_end_is(&a.s, b.address) && transport_user_far_end_is(&b.s, a.address));
        cr_assert_eq(transport_user_send_number(&a.s, reliable, 0, most + 1), TR_ERR_TRANSPORT);
        require_error(tr_udp_error(a.udp), TR_ERR_TRANSPORT, "larger");
        cr_assert(!transport_user_send_number(&a.s, reliable, 0, most) &&
                  !transport_user_send(&b.s, reliable, NULL, 0));
        await(a.s.received == 1 && b.s.received == 1);
        cr_assert(a.s.size == 0 && b.s.size == most);
        tear_down();
    }
}

Test(udp, counts_a_sealed_packet_as_one_datagram_with_25_more_bytes) {
    open_pair(keyed, false);
    uint64_t least = UINT64_MAX;
    for (uint32_t i = 0; i < 10; i++) {
        const tr_udp_stats before = tr_udp_get_stats(a.udp);
        cr_assert_eq(transport_user_send_number(&a.s, false, i, TR_MAX_PACKET), TR_OK);
        a.s.transport.flush(a.s.transport.user);
        const tr_udp_stats after = tr_udp_get_stats(a.udp);
        cr_assert_eq(after.datagrams_sent, before.datagrams_sent + 1);
        least = after.bytes_sent - before.bytes_sent < least ? after.bytes_sent - before.bytes_sent : least;
    }
    cr_assert_eq(least, TR_MAX_PACKET + 25);
    await(tr_udp_get_stats(b.udp).bytes_received == tr_udp_get_stats(a.udp).bytes_sent);
    cr_assert_eq(tr_udp_get_stats(b.udp).datagrams_received, tr_udp_get_stats(a.udp).datagrams_sent);
}

Test(udp, refuses_a_wrong_key_and_says_so) {
    open_side(&a, (tr_udp_desc){.key = &other_key});
    open_side(&b, keyed);
    cr_assert_eq(transport_user_dial(&a.s, b.address), TR_OK);
    await(a.s.disconnected == 1);
    require_error(tr_udp_error(a.udp), TR_ERR_MISMATCH, "wrong key");
    cr_assert_eq(a.s.connected + b.s.connected + b.s.disconnected, 0);
}

Test(udp, serves_more_than_256_connections_and_names_their_seat) {
    tr_key seats;
    cr_assert_eq(tr_key_for_seat(&key, 7, &seats, NULL), TR_OK);
    open_side(&a, (tr_udp_desc){.key = &seats, .identity = 7, .max_connections = 300});
    open_side(&b, (tr_udp_desc){.key = &key, .per_seat = true, .max_connections = 300});
    for (uint32_t count = 50; count <= 300; count += 50) {
        for (uint32_t i = 0; i < 50; i++) {
            require(!transport_user_dial(&a.s, b.address), "cannot dial");
        }
        await(a.s.connected == count);
    }
    cr_assert(b.s.connected == 300 && b.s.identity == 7);
    cr_assert_eq(transport_user_dial(&a.s, b.address), TR_ERR_LIMIT);
}

Test(udp, turns_a_caller_away_only_while_it_is_full) {
    open_pair((tr_udp_desc){.key = &key, .max_connections = 1}, false);
    open_side(&c, keyed);
    cr_assert_eq(transport_user_dial(&c.s, b.address), TR_OK);
    await(c.s.disconnected == 1);
    require_error(tr_udp_error(c.udp), TR_ERR_LIMIT, "full");
    transport_user_hang_up(&b.s);
    join(&c, b.address);
    await(a.s.disconnected == 1);
}

Test(udp, refuses_a_caller_when_only_one_side_has_a_key) {
    for (uint32_t i = 0; i < 2; i++) {
        open_side(&a, i ? keyed : plain);
        open_side(&b, i ? plain : keyed);
        cr_assert_eq(transport_user_dial(&a.s, b.address), TR_OK);
        await(a.s.disconnected == 1);
        require_error(tr_udp_error(a.udp), TR_ERR_MISMATCH, i ? "it is unencrypted" : "it needs a key");
        cr_assert_eq(a.s.connected + b.s.connected + b.s.received + b.s.disconnected, 0);
        tear_down();
    }
}

/* Gives the first datagram of a call from c, which never hears the answer. */
static relay record_call(void) {
    open_side(&c, keyed);
    open_relay();
    middle.cut = true;
    cr_assert_eq(transport_user_dial(&c.s, middle.address), TR_OK);
    await(middle.latest_size > 0);
    close_side(&c);
    return middle;
}

static void flood_with_calls(const relay *call, uint32_t count) {
    for (uint32_t i = 1; i <= count; i++) {
        send_to(call->socket, address_of_b(), call->latest, call->latest_size);
        if (i % 100 == 0) {
            transport_user_poll(&b.s, now_ns);
        }
    }
}

Test(udp, keeps_its_players_and_admits_another_in_a_flood_of_calls) {
    open_pair((tr_udp_desc){.key = &key, .max_connections = 2}, false);
    const relay call = record_call();
    flood_with_calls(&call, 1000);
    open_side(&c, keyed);
    cr_assert_eq(transport_user_dial(&c.s, b.address), TR_OK);
    for (uint32_t i = 0; i < 50 && b.s.connected == 1; i++) {
        flood_with_calls(&call, 400);
        step();
    }
    cr_assert(c.s.connected == 1 && b.s.connected == 2);
    cr_assert_eq(transport_user_send_number(&a.s, true, 0, 4), TR_OK);
    await(b.s.received == 1);
    cr_assert_eq(b.s.disconnected, 0);
}

Test(udp, is_unharmed_by_random_cut_and_oversized_datagrams) {
    static uint8_t noise[9000];
    tr_rng rng = tr_rng_seed(1, 1);
    open_pair(keyed, true);
    const int stranger = open_socket();
    for (uint32_t i = 0; i < 3000; i++) {
        for (size_t at = 0; at < 100; at++) {
            noise[at] = (uint8_t)tr_rng_below(&rng, 256);
        }
        if (i % 2) { /* it begins as a handshake does, or as a packet of the connection */
            memcpy(noise, i % 4 == 1 ? (const uint8_t[]){'T', 'R', 'C', 'N'} : middle.latest, 4);
        }
        send_to(stranger, address_of_b(), noise, i % 50 == 0 ? sizeof noise : tr_rng_below(&rng, 100));
        if (i % 30 == 0) {
            require(!transport_user_send_number(&a.s, true, i / 30, 4), "cannot send");
            step();
        }
    }
    await(transport_user_counted_to(&b.s, 100));
    cr_assert(b.s.connected == 1 && b.s.disconnected == 0);
    close(stranger);
}

Test(udp, ends_a_poll_loop_though_datagrams_keep_coming) {
    open_pair(plain, false);
    uint32_t count = 0;
    tr_transport_event event;
    do {
        require(!transport_user_send_number(&a.s, false, count, 4), "cannot send");
        a.s.transport.flush(a.s.transport.user);
    } while (b.s.transport.poll(b.s.transport.user, 0, &event) && ++count < 20000);
    cr_assert(count > 0 && count < 20000);
}

Test(udp, delivers_unreliable_packets_that_arrive_out_of_order) {
    open_pair(keyed, true);
    middle.swaps = true;
    for (uint32_t i = 0; i < 100; i++) {
        require(!transport_user_send_number(&a.s, false, i, 4), "cannot send");
        step();
    }
    await(b.s.received == 100);
    cr_assert_not(transport_user_counted_to(&b.s, 100));
}

Test(udp, drops_no_unreliable_packet_when_the_round_trip_jumps) {
    open_pair(keyed, false);
    uint32_t sent = 0;
    for (uint32_t i = 0; i < 700; i++) {
        require(!transport_user_send_number(&a.s, true, sent++, 4) &&
                    !transport_user_send_number(&a.s, false, sent++, 4),
                "refused");
        a.s.transport.flush(a.s.transport.user);
        now_ns += (i < 600 ? 30 : 300) * MS;
        step();
        step();
    }
    await(b.s.received == sent);
}

Test(udp, refuses_reliable_messages_until_its_backlog_is_acknowledged) {
    open_pair(keyed, false);
    const uint32_t count = transport_user_fill_backlog(&a.s);
    cr_assert_eq(count, TR_MAX_BACKLOG / TR_MAX_RELIABLE);
    require_error(tr_udp_error(a.udp), TR_ERR_LIMIT, "try again");
    cr_assert_eq(transport_user_send_number(&b.s, false, 0, 4), TR_OK);
    await(transport_user_send_number(&a.s, true, count, 4) == TR_OK);
    await(transport_user_counted_to(&b.s, count + 1));
}

Test(udp, delivers_reliable_messages_sent_just_before_a_disconnect) {
    open_pair(keyed, false);
    const uint32_t count = transport_user_fill_backlog(&a.s);
    transport_user_hang_up(&a.s);
    await(b.s.disconnected == 1);
    cr_assert(transport_user_counted_to(&b.s, count) && a.s.disconnected == 0);
}

Test(udp, delivers_reliable_messages_sent_just_before_it_is_destroyed) {
    open_pair(keyed, false);
    cr_assert(!transport_user_send_number(&a.s, true, 0, TR_MAX_RELIABLE) &&
              !transport_user_send_number(&a.s, true, 1, 4));
    close_side(&a);
    await(b.s.disconnected == 1);
    cr_assert(transport_user_counted_to(&b.s, 2));
}

Test(udp, takes_a_call_from_a_socket_that_was_opened_again_at_once_on_the_same_port) {
    open_pair(plain, true);
    for (uint32_t i = 0; i < 4; i++) {
        const uint16_t port = tr_udp_port(a.udp);
        close_side(&a);
        middle.cut = true;
        carry();
        middle.cut = false;
        open_side(&a, (tr_udp_desc){.port = port, .unencrypted = true});
        join(&a, middle.address);
    }
}

Test(udp, tells_of_a_disconnect_at_the_next_flush_though_a_keepalive_is_unanswered) {
    open_pair(plain, false);
    step();
    now_ns += 600 * MS;
    transport_user_poll(&a.s, now_ns);
    transport_user_hang_up(&a.s);
    a.s.transport.flush(a.s.transport.user);
    for (uint32_t tries = 0; b.s.disconnected == 0; tries++) {
        require(tries < 100000, "it has not heard");
        transport_user_poll(&b.s, now_ns);
    }
}

Test(udp, repeats_its_disconnect_while_it_is_being_destroyed) {
    open_pair(plain, true);
    for (uint32_t i = 0; i < 20; i++) {
        cr_assert_eq(transport_user_send_number(&a.s, true, i, 4), TR_OK);
        await(b.s.received == i + 1);
        step();
    }
    close_side(&a);
    uint8_t lost[sizeof middle.held];
    cr_assert_gt(recv(middle.socket, lost, sizeof lost, 0), 0);
    await(b.s.disconnected == 1);
}

Test(udp, ignores_a_late_datagram_of_an_earlier_connection_between_the_same_sockets) {
    open_pair(plain, true);
    step();
    transport_user_hang_up(&a.s);
    await(b.s.disconnected == 1);
    relay late = middle;
    for (uint32_t i = 1; i <= 4; i++) {
        skip_ms(200);
        cr_assert_eq(transport_user_dial(&a.s, middle.address), TR_OK);
        await(a.s.connected == i + 1 && b.s.connected == i + 1);
        send_to(middle.socket, address_of_b(), late.latest, late.latest_size);
        cr_assert_eq(transport_user_send_number(&a.s, true, i - 1, 4), TR_OK);
        await(b.s.received == i || b.s.disconnected > i);
        cr_assert_eq(b.s.disconnected, i);
        transport_user_hang_up(&a.s);
        await(b.s.disconnected == i + 1);
    }
}

Test(udp, survives_an_outage_of_seven_seconds_but_not_of_ten) {
    open_pair(keyed, true);
    for (uint32_t i = 0; i < 4; i++) { /* several lengths, to end at different points between two retries */
        middle.cut = true;
        cr_assert_eq(transport_user_send_number(&a.s, true, i, 4), TR_OK);
        skip_ms(4000 + 1000 * i);
        middle.cut = false;
        skip_ms(1500);
        cr_assert(transport_user_counted_to(&b.s, i + 1));
        skip_ms(15000);
    }
    cr_assert_eq(a.s.disconnected + b.s.disconnected, 0);
    middle.cut = true;
    skip_ms(10100);
    cr_assert(a.s.disconnected == 1 && b.s.disconnected == 1);
    require_error(tr_udp_error(a.udp), TR_ERR_TRANSPORT, "timed out");
}

Test(udp, reports_a_call_that_nobody_answers) {
    open_side(&a, plain);
    open_side(&b, plain);
    open_relay();
    middle.cut = true;
    cr_assert_eq(transport_user_dial(&a.s, middle.address), TR_OK);
    cr_assert_eq(transport_user_send_number(&a.s, true, 0, 4), TR_ERR_TRANSPORT);
    skip_ms(10100);
    require_error(tr_udp_error(a.udp), TR_ERR_TRANSPORT, "compare versions");
    cr_assert(a.s.connected == 0 && a.s.disconnected == 1);
    require_error(tr_udp_error(a.udp), TR_ERR_TRANSPORT, middle.address);
}

Test(udp, takes_a_lag_layer_on_top) {
    open_side(&a, keyed);
    open_side(&b, keyed);
    tr_conditioner *conditioner =
        tr_conditioner_create(&(tr_conditioner_desc){.transport = a.s.transport,
                                                     .conditions = {.latency_us = 150000, .loss_ppm = 20 * PERCENT}},
                              NULL);
    a.s.transport = tr_conditioner_transport(conditioner);
    join(&a, b.address);
    const uint32_t count = transport_user_fill_backlog(&a.s);
    skip_ms(100);
    cr_assert_eq(b.s.received, 0);
    now_ns += 5000 * MS;
    await(transport_user_counted_to(&b.s, count));
    tr_conditioner_destroy(conditioner);
}

Test(udp, refuses_a_malformed_address) {
    open_side(&a, keyed);
    open_side(&b, keyed);
    const int32_t port = tr_udp_port(b.udp);
    char addresses[][32] = {"", "127.0.0.1", "127.0.0.1:", "127.0.0.1:0", "",     "",      "",
                            "", "[::1]",     "[::1",       "::1:5",       "[]:5", "[::1]5"};
    (void)snprintf(addresses[4], sizeof *addresses, ":%d", port);
    (void)snprintf(addresses[5], sizeof *addresses, "127.0.0.1:%dx", port);
    (void)snprintf(addresses[6], sizeof *addresses, "127.0.0.1:+%d", port);
    (void)snprintf(addresses[7], sizeof *addresses, "127.0.0.1:%d", port + 65536);
    cr_assert_eq(transport_user_dial(&a.s, NULL), TR_ERR_INVALID);
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        cr_assert_eq(transport_user_dial(&a.s, addresses[i]), TR_ERR_INVALID);
        require_error(tr_udp_error(a.udp), TR_ERR_INVALID, "HOST:PORT");
    }
}

Test(udp, refuses_a_bad_descriptor_and_names_the_cause) {
    open_side(&a, keyed);
    const struct {
        tr_udp_desc desc;
        tr_status status;
        const char *words;
    } rows[] = {{{0}, TR_ERR_INVALID, "needs a key"},
                {{.key = &key, .unencrypted = true}, TR_ERR_INVALID, "unencrypted"},
                {{.per_seat = true, .unencrypted = true}, TR_ERR_INVALID, "per_seat"},
                {{.key = &key, .identity = 1, .per_seat = true}, TR_ERR_INVALID, "identity"},
                {{.key = &key, .max_connections = 2049}, TR_ERR_LIMIT, "max_connections"},
                {{.key = &key, .port = tr_udp_port(a.udp)}, TR_ERR_TRANSPORT, a.address},
                {{.key = &key, .bind = "example.invalid"}, TR_ERR_TRANSPORT, "numeric"},
                {{.key = &key, .datagrams = &(tr_datagrams){0}}, TR_ERR_INVALID, "resolve, send and receive"},
                {{.key = &key, .reserved = {1}}, TR_ERR_INVALID, "reserved"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        tr_error error;
        cr_assert_null(tr_udp_create(&rows[i].desc, &error));
        require_error(&error, rows[i].status, rows[i].words);
    }
}

static tr_status create_and_dial(heap *h) {
    tr_error error;
    tr_udp *udp = tr_udp_create(&(tr_udp_desc){.key = &key, .allocator = heap_allocator(h)}, &error);
    if (udp) {
        a.s.transport = tr_udp_transport(udp);
        error.status = transport_user_dial(&a.s, b.address);
    }
    tr_udp_destroy(udp);
    require(h->bytes == 0, "%zu bytes leaked", h->bytes);
    return error.status;
}

Test(udp, leaks_nothing_whichever_allocation_fails) {
    heap whole = {.fill = 0xA5};
    open_side(&b, keyed);
    cr_assert_eq(create_and_dial(&whole), TR_OK);
    for (uint64_t n = 1; n <= whole.allocations; n++) {
        cr_assert_eq(create_and_dial(&(heap){.fail_from = n, .fill = 0xA5}), TR_ERR_NO_MEMORY);
    }
}

static const char *at_port_of_b(const char *host) {
    static char text[64];
    (void)snprintf(text, sizeof text, "%s:%d", host, tr_udp_port(b.udp));
    return text;
}

Test(udp, serves_ipv4_and_ipv6_on_one_socket) {
    c.udp = tr_udp_create(&(tr_udp_desc){.key = &key, .bind = "::1"}, NULL);
    if (!c.udp) {
        cr_skip_test("this machine has no IPv6");
    }
    c.s.transport = tr_udp_transport(c.udp);
    (void)snprintf(c.address, sizeof c.address, "[::1]:%d", tr_udp_port(c.udp));
    open_side(&a, keyed);
    open_side(&b, (tr_udp_desc){.key = &key, .bind = "0.0.0.0"});
    join(&a, b.address);
    cr_assert(transport_user_far_end_is(&b.s, a.address));
    join(&c, at_port_of_b("[::1]"));
    cr_assert(transport_user_far_end_is(&b.s, c.address) && transport_user_far_end_is(&c.s, at_port_of_b("[::1]")));
    cr_assert_eq(transport_user_dial(&a.s, at_port_of_b("[::1]")), TR_ERR_TRANSPORT);
    require_error(tr_udp_error(a.udp), TR_ERR_TRANSPORT, "only IPv4");
}

/* A caller takes an answer only from the address that it called, as a NAT does. */
Test(udp, answers_from_the_address_that_was_called) {
    open_side(&a, keyed);
    open_side(&b, (tr_udp_desc){.key = &key, .bind = "0.0.0.0"});
    join(&a, at_port_of_b("127.0.0.2"));
    skip_ms(2000);
    cr_assert(transport_user_far_end_is(&a.s, at_port_of_b("127.0.0.2")));
}

Test(udp, plays_on_within_a_second_when_a_nat_changes_the_port) {
    open_pair(keyed, true);
    const relay before = middle;
    open_relay();
    middle.caller = before.caller;
    const relay after = middle;
    cr_assert_eq(transport_user_send_number(&b.s, true, 0, 4), TR_OK);
    /* a keeps writing to the old socket, but b hears it from the new one, and can answer only there. */
    for (const uint64_t end = now_ns + 1000 * MS; a.s.received == 0; now_ns += 10 * MS) {
        uint8_t bytes[2048];
        struct sockaddr_in from;
        cr_assert_lt(now_ns, end);
        transport_user_poll(&a.s, now_ns);
        for (ssize_t size; (size = recvfrom(before.socket, bytes, sizeof bytes, 0, (struct sockaddr *)&from,
                                            &(socklen_t){sizeof from})) > 0;) {
            if (from.sin_port == before.caller.sin_port) {
                send_to(after.socket, address_of_b(), bytes, (size_t)size);
            }
        }
        transport_user_poll(&b.s, now_ns);
        for (ssize_t size; (size = recv(after.socket, bytes, sizeof bytes, 0)) > 0;) {
            send_to(before.socket, before.caller, bytes, (size_t)size);
        }
    }
    cr_assert(transport_user_far_end_is(&b.s, after.address) && b.s.connected == 1);
    close(before.socket);
}

Test(udp, is_not_inherited_by_a_child_process) {
    open_side(&a, keyed);
    uint32_t found = 0;
    for (int descriptor = 0; descriptor < 1024; descriptor++) {
        struct sockaddr_in bound;
        if (!getsockname(descriptor, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}) &&
            bound.sin_family == AF_INET && ntohs(bound.sin_port) == tr_udp_port(a.udp)) {
            found += fcntl(descriptor, F_GETFD) & FD_CLOEXEC;
        }
    }
    cr_assert_eq(found, 1);
}

/* The linker sends the library's lookups here, so no name server is asked. */
static atomic_bool name_server_hangs;
static atomic_uint lookups;
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
int __real_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found);
int __wrap_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints, struct addrinfo **found) {
    if (hints->ai_flags & AI_NUMERICHOST) {
        return __real_getaddrinfo(name, service, hints, found);
    }
    lookups++;
    while (name_server_hangs) {
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return strcmp(name, "b.test") == 0 ? __real_getaddrinfo("127.0.0.1", service, hints, found) : EAI_NONAME;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

Test(udp, goes_on_while_a_name_is_looked_up_and_shares_the_lookup) {
    open_pair(keyed, false);
    name_server_hangs = true;
    const tr_connection first = a.s.connection;
    cr_assert(!transport_user_dial(&a.s, at_port_of_b("b.test")) && !transport_user_dial(&a.s, at_port_of_b("b.test")));
    a.s.connection = first;
    cr_assert_eq(transport_user_send_number(&a.s, true, 0, 4), TR_OK);
    skip_ms(8000);
    cr_assert(b.s.received == 1 && a.s.connected == 1);
    name_server_hangs = false;
    await(a.s.connected == 3);
    cr_assert(lookups == 1 && a.s.disconnected == 0);
}

Test(udp, reports_a_name_that_has_no_address) {
    open_side(&a, keyed);
    cr_assert_eq(transport_user_dial(&a.s, "nobody.test:7777"), TR_OK);
    await(a.s.disconnected == 1);
    require_error(tr_udp_error(a.udp), TR_ERR_TRANSPORT, "'nobody.test' has no IPv4 address");
}

Test(udp, gives_up_a_lookup_that_hangs_and_is_destroyed_without_waiting_for_it) {
    open_side(&a, keyed);
    name_server_hangs = true;
    cr_assert_eq(transport_user_dial(&a.s, "nobody.test:7777"), TR_OK);
    skip_ms(30200);
    cr_assert_eq(a.s.disconnected, 1);
    require_error(tr_udp_error(a.udp), TR_ERR_TRANSPORT, "looked up");
    close_side(&a);
    name_server_hangs = false;
}

/* The bytes that mark the first datagram of a call from treering's first protocol. */
Test(udp, counts_calls_of_the_first_version_and_does_not_answer_them) {
    const uint8_t call[56] = {0x8F, 0xFF, [8] = 0x82, 0xFF};
    open_side(&b, keyed);
    open_relay();
    send_to(middle.socket, address_of_b(), call, sizeof call);
    await(tr_udp_get_stats(b.udp).calls_of_other_versions == 1);
    cr_assert_eq(tr_udp_get_stats(b.udp).datagrams_sent, 0);
}
