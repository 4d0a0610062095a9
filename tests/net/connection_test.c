/* The connection layer on virtual time, over a network of datagrams that loses, repeats, reorders and damages them. */
#include "bench/datagram_network.h"
#include "support/heap.h"
#include "support/transport_user.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static const tr_key key = {{7}};
#define FRAME_NS (1000 * MS / 60)

static datagram_network net;
static tr_udp *udp[DATAGRAM_HOSTS];
static heap memory[DATAGRAM_HOSTS];
static transport_user users[DATAGRAM_HOSTS];
static transport_user *const listener = &users[0], *const caller = &users[1];

static void open_host(uint32_t i, tr_udp_desc desc) {
    const tr_datagrams datagrams = datagram_network_host(&net, i);
    tr_error error;
    desc.datagrams = &datagrams;
    desc.allocator = heap_allocator(&memory[i]);
    udp[i] = tr_udp_create(&desc, &error);
    require(udp[i], "%s", error.message);
    users[i] = (transport_user){.transport = tr_udp_transport(udp[i])};
}

static void open_hosts(datagram_network conditions, uint64_t seed, bool keyed) {
    net = conditions;
    datagram_network_open(&net, seed);
    for (uint32_t i = 0; i < DATAGRAM_HOSTS; i++) {
        memory[i] = (heap){.fill = 0xA5};
        open_host(i, (tr_udp_desc){.key = keyed ? &key : NULL, .unencrypted = !keyed});
    }
}

static void close_hosts(void) {
    for (uint32_t i = 0; i < DATAGRAM_HOSTS; i++) {
        tr_udp_destroy(udp[i]);
        require(memory[i].bytes == 0, "%zu bytes leaked", memory[i].bytes);
    }
    datagram_network_close(&net);
}

static void run_ms(uint64_t ms) {
    for (const uint64_t end = net.now_ns + ms * MS; net.now_ns < end;) {
        net.now_ns += FRAME_NS;
        for (uint32_t i = 0; i < DATAGRAM_HOSTS; i++) {
            transport_user_poll(&users[i], net.now_ns);
        }
    }
}

static void connect_pair(datagram_network conditions) {
    open_hosts(conditions, 1, true);
    require(!transport_user_dial(caller, "0"), "cannot dial");
    run_ms(1000);
    require(listener->connected == 1 && caller->connected == 1, "not connected");
}

static const datagram_network clean = {.latency_ns = 20 * MS};

/* The model. A message is a function of its kind and number, so the receiver knows what each must be. */

enum { MOST_PACKETS = 1024 };

typedef struct party {
    tr_transport transport;
    tr_connection connection;
    bool keyed, open, ended;
    uint32_t sent[2], received[2]; /* unreliable, and reliable */
    bool seen[MOST_PACKETS];
} party;

static size_t make_message(bool keyed, bool reliable, uint32_t number, uint8_t *bytes) {
    tr_rng rng = tr_rng_seed(number, reliable);
    const uint32_t most = (reliable ? TR_MAX_RELIABLE : TR_MAX_PACKET) + (keyed ? 0 : TR_MAX_OVERHEAD);
    const uint32_t sizes[] = {5 + tr_rng_below(&rng, 20), 5 + tr_rng_below(&rng, 1190), 5 + tr_rng_below(&rng, 200),
                              most - tr_rng_below(&rng, 16)};
    const size_t size = sizes[tr_rng_below(&rng, 4)];
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)(i * 7 + i / 251 + number);
    }
    memcpy(bytes, &number, 4);
    bytes[4] = reliable;
    return size;
}

static void check_message(party *self, const party *other, const tr_transport_event *event) {
    static uint8_t expected[TR_MAX_RELIABLE + TR_MAX_OVERHEAD];
    const uint8_t *bytes = event->data;
    uint32_t number;
    require(self->open && event->size >= 5 && bytes[4] <= 1, "a message is out of place");
    memcpy(&number, bytes, 4);
    const bool reliable = bytes[4];
    require(number < other->sent[reliable] && event->size == make_message(self->keyed, reliable, number, expected) &&
                memcmp(bytes, expected, event->size) == 0,
            "message %u was not sent like this", number);
    require(reliable ? number == self->received[1] : !self->seen[number], "message %u is repeated or out of order",
            number);
    self->received[reliable]++;
    if (!reliable) {
        self->seen[number] = true;
    }
}

static void take_events(party *self, const party *other) {
    for (tr_transport_event event; self->transport.poll(self->transport.user, net.now_ns, &event);) {
        require(!self->ended, "an event has come after the end");
        if (event.kind == TR_TRANSPORT_CONNECTED) {
            require(!self->open, "connected twice");
            self->open = true;
            self->connection = event.connection;
        } else if (event.kind == TR_TRANSPORT_RECEIVED) {
            check_message(self, other, &event);
        } else {
            require(other->ended, "the connection has ended by itself: %s",
                    tr_udp_error(self->transport.user)->message);
            self->ended = true;
        }
    }
}

static void send_some(party *self, tr_rng *rng, uint32_t count) {
    static uint8_t bytes[TR_MAX_RELIABLE + TR_MAX_OVERHEAD];
    for (; self->open && count > 0; count--) {
        const bool reliable = tr_rng_below(rng, 4) == 0;
        const size_t size = make_message(self->keyed, reliable, self->sent[reliable], bytes);
        const tr_transport *t = &self->transport;
        const tr_status status =
            (reliable ? t->send_reliable : t->send_unreliable)(t->user, self->connection, bytes, size);
        require(!status || (reliable && status == TR_ERR_NO_MEMORY), "a send gave %s", tr_status_name(status));
        self->sent[reliable] += !status;
    }
}

static void play_frame(party parties[2], tr_rng *rng, bool sending) {
    net.now_ns += tr_rng_below(rng, 2 * FRAME_NS);
    for (uint32_t i = 0; i < 2; i++) {
        take_events(&parties[i], &parties[!i]);
        send_some(&parties[i], rng, sending ? tr_rng_below(rng, 3) : 0);
        if (tr_rng_below(rng, 4) > 0) {
            parties[i].transport.flush(parties[i].transport.user);
        }
    }
}

/* One side changes its port now and then. At the end a side disconnects at once, and all that it sent must arrive. */
static void play_model(uint64_t seed, uint32_t frames) {
    tr_rng rng = tr_rng_seed(seed, 1);
    party parties[2] = {{users[0].transport, .keyed = seed % 2}, {users[1].transport, .keyed = seed % 2}};
    const uint32_t mover = tr_rng_below(&rng, 2);
    const uint32_t closer = tr_rng_below(&rng, 2);
    while (transport_user_dial(caller, "0")) {
        require_error(tr_udp_error(udp[1]), TR_ERR_NO_MEMORY, "memory");
    }
    for (uint32_t frame = 0; frame < frames; frame += parties[0].open) {
        play_frame(parties, &rng, true);
        net.hosts[mover].address.bytes[1] += (mover == 1 || parties[0].open) && tr_rng_below(&rng, 100) == 0;
    }
    for (const uint64_t end = net.now_ns + 60000 * MS;
         parties[0].received[1] < parties[1].sent[1] || parties[1].received[1] < parties[0].sent[1];) {
        require(net.now_ns < end, "seed %d is stuck", (int)seed);
        play_frame(parties, &rng, false);
    }
    send_some(&parties[closer], &rng, 12);
    parties[closer].transport.disconnect(parties[closer].transport.user, parties[closer].connection);
    parties[closer].ended = true;
    for (const uint64_t end = net.now_ns + 9000 * MS; !parties[!closer].ended;) {
        require(net.now_ns < end, "seed %d does not close", (int)seed);
        play_frame(parties, &rng, false);
    }
    require(parties[!closer].received[1] == parties[closer].sent[1], "seed %d lost the last messages", (int)seed);
    require(parties[0].received[0] > parties[1].sent[0] / 4, "seed %d delivered few unreliable messages", (int)seed);
}

Test(connection, delivers_what_was_sent_through_loss_duplication_reordering_damage_and_rebinding) {
    for (uint64_t seed = 0; seed < 120; seed++) {
        tr_rng rng = tr_rng_seed(seed, 2);
        datagram_network bad = {.latency_ns = tr_rng_below(&rng, 100) * MS};
        bad.jitter_ns = tr_rng_below(&rng, 60) * MS;
        bad.loss = tr_rng_below(&rng, 25);
        bad.duplication = tr_rng_below(&rng, 20);
        bad.damage = tr_rng_below(&rng, 5);
        open_hosts(bad, seed, seed % 2);
        play_model(seed, 200);
        close_hosts();
    }
}

Test(connection, loses_and_leaks_nothing_whichever_allocation_fails) {
    for (uint32_t side = 0; side < 2; side++) {
        bool reached = true;
        for (uint64_t n = 1; reached; n++) {
            open_hosts((datagram_network){.latency_ns = 10 * MS, .jitter_ns = 30 * MS, .loss = 5}, 1, true);
            memory[side].fail_from = memory[side].allocations + n;
            memory[side].recovers = true;
            play_model(1, 60);
            reached = memory[side].allocations >= memory[side].fail_from;
            cr_assert(reached || n > 10);
            close_hosts();
        }
    }
}

/* Gives the caller's first call, or the one that returns the cookie, and keeps it from the listener. */
static datagram intercept_call(bool with_cookie) {
    open_hosts((datagram_network){0}, 1, true);
    require(!transport_user_dial(caller, "0"), "cannot dial");
    transport_user_poll(caller, 0);
    if (with_cookie) {
        transport_user_poll(listener, 0);
        transport_user_poll(caller, 0);
    }
    net.hosts[0].count = 0;
    return net.hosts[1].latest;
}

Test(connection, keeps_nothing_and_answers_with_fewer_bytes_until_a_caller_has_proved_its_address) {
    for (uint32_t with_cookie = 0; with_cookie < 2; with_cookie++) {
        datagram call = intercept_call(with_cookie);
        const uint64_t allocations = memory[0].allocations;
        call.from = net.hosts[2].address;
        for (uint32_t i = 0; i < 300; i++) {
            datagram_network_inject(&net, &call);
            transport_user_poll(listener, 100 * MS * i);
        }
        cr_assert_eq(memory[0].allocations, allocations);
        cr_assert(net.hosts[2].bytes_to > 0 && net.hosts[2].bytes_to <= 300 * call.size);
        close_hosts();
    }
}

Test(connection, takes_a_cookie_only_while_it_is_fresh) {
    for (uint64_t ms = 9000; ms <= 11000; ms += 2000) {
        const datagram call = intercept_call(true);
        const uint64_t allocations = memory[0].allocations;
        datagram_network_inject(&net, &call);
        transport_user_poll(listener, ms * MS);
        cr_assert_eq(memory[0].allocations > allocations, ms < 10000);
        close_hosts();
    }
}

Test(connection, does_not_connect_a_replayed_call) {
    const datagram call = intercept_call(true);
    run_ms(1000);
    transport_user_hang_up(caller);
    run_ms(1000);
    datagram_network_inject(&net, &call);
    run_ms(11000);
    cr_assert(listener->connected == 1 && listener->disconnected == 1);
    close_hosts();
}

Test(connection, ignores_a_packet_with_any_bit_changed_and_takes_the_genuine_one_once) {
    connect_pair(clean);
    net.hosts[0].unreachable = true;
    cr_assert_eq(transport_user_send_number(caller, false, 5, 4), TR_OK);
    caller->transport.flush(caller->transport.user);
    const datagram genuine = net.hosts[1].latest;
    cr_assert_eq(genuine.size, 4 + 24);
    for (size_t bit = 0; bit < 8 * genuine.size; bit++) {
        datagram changed = genuine;
        changed.bytes[bit / 8] ^= 1 << bit % 8;
        datagram_network_inject(&net, &changed);
    }
    run_ms(50);
    cr_assert_eq(listener->received + listener->disconnected, 0);
    datagram_network_inject(&net, &genuine);
    datagram_network_inject(&net, &genuine);
    run_ms(50);
    cr_assert_eq(listener->received, 1);
    close_hosts();
}

Test(connection, does_not_move_or_amplify_to_an_address_that_never_answers) {
    connect_pair(clean);
    uint64_t forged_bytes = 0;
    transport_user_fill_backlog(listener);
    net.hosts[0].unreachable = true;
    for (uint32_t i = 0; i < 12; i++) { /* keepalives and acknowledgements, which are smaller than a challenge */
        run_ms(260);
        datagram copy = net.hosts[1].latest;
        copy.from = net.hosts[2].address;
        datagram_network_inject(&net, &copy);
        forged_bytes += copy.size;
        cr_assert_leq(net.hosts[2].bytes_to, forged_bytes - copy.size);
    }
    cr_assert(net.hosts[2].bytes_to > 0 && transport_user_far_end_is(listener, "1:0"));
    close_hosts();
}

/* Host 2 sees the caller's packets, and its copies of them arrive first. It passes on what the listener sends it. */
Test(connection, does_not_move_to_someone_who_forwards_copies_while_the_old_path_works) {
    connect_pair(clean);
    for (uint32_t i = 0; i < 120; i++) {
        net.now_ns += FRAME_NS;
        cr_assert_eq(transport_user_send_number(caller, false, i, 40), TR_OK);
        for (tr_transport_event event; caller->transport.poll(udp[1], net.now_ns, &event);) {
        }
        for (uint32_t turn = 0; turn < 2; turn++) {
            datagram copy = net.hosts[1].latest;
            copy.from = net.hosts[2].address;
            copy.arrival_ns += 10 * MS;
            datagram_network_inject(&net, &copy);
            caller->transport.flush(udp[1]);
        }
        transport_user_poll(listener, net.now_ns);
        datagram answer = net.hosts[0].latest;
        answer.to = net.hosts[1].address;
        answer.arrival_ns += 10 * MS;
        datagram_network_inject(&net, &answer);
        net.hosts[2].count = 0;
        cr_assert(transport_user_far_end_is(listener, "1:0"), "frame %u", i);
    }
    cr_assert(net.hosts[2].bytes_to > 0 && transport_user_counted_to(listener, 119));
    close_hosts();
}

static void reopen_with_seat(uint32_t host, tr_seat seat) {
    tr_key own;
    require(!tr_key_for_seat(&key, seat, &own, NULL), "no key");
    tr_udp_destroy(udp[host]);
    open_host(host, (tr_udp_desc){.key = &own, .identity = seat, .max_connections = 400});
}

static void open_server_with_one_place(void) {
    open_hosts((datagram_network){0}, 1, true);
    tr_udp_destroy(udp[0]);
    open_host(0, (tr_udp_desc){.key = &key, .per_seat = true, .max_connections = 1});
    reopen_with_seat(1, 1);
    reopen_with_seat(2, 2);
}

/* Leaves the calls that return their cookies in the listener's inbox. */
static void fetch_cookies(transport_user *from, uint32_t calls) {
    for (uint32_t i = 0; i < calls; i++) {
        require(!transport_user_dial(from, "0"), "cannot dial");
    }
    transport_user_poll(from, net.now_ns);
    transport_user_poll(listener, net.now_ns);
    transport_user_poll(from, net.now_ns);
}

Test(connection, admits_a_seat_while_another_leaves_hundreds_of_handshakes_unfinished) {
    open_server_with_one_place();
    fetch_cookies(caller, 1);
    transport_user_poll(listener, net.now_ns);
    net.now_ns += MS;
    fetch_cookies(&users[2], 400);
    net.hosts[2].unreachable = true;
    const uint64_t allocations = memory[0].allocations;
    for (uint32_t i = 1; i <= 7; i++) {
        transport_user_poll(listener, net.now_ns);
        cr_assert_eq(memory[0].allocations - allocations, i < 7 ? 64 * i : 400, "key exchanges in %u frames", i);
    }
    transport_user_poll(caller, net.now_ns);
    transport_user_poll(listener, net.now_ns);
    cr_assert(listener->connected == 1 && listener->identity == 1);
    cr_assert_lt(memory[0].peak, (size_t)257 * 4096);
    close_hosts();
}

Test(connection, gives_its_last_place_to_one_of_two_callers_that_come_at_once) {
    open_server_with_one_place();
    cr_assert(!transport_user_dial(caller, "0") && !transport_user_dial(&users[2], "0"));
    run_ms(200);
    cr_assert(listener->connected == 1 && listener->disconnected == 0);
    cr_assert(caller->disconnected == 0 && users[2].disconnected == 1);
    close_hosts();
}

Test(connection, plays_on_within_a_second_when_either_side_changes_its_address) {
    connect_pair((datagram_network){.latency_ns = 75 * MS});
    for (uint32_t i = 0; i < 4; i++) {
        transport_user *mover = &users[i % 2];
        const uint32_t before = mover->received;
        net.hosts[i % 2].address.bytes[1]++;
        cr_assert_eq(transport_user_send_number(&users[1 - i % 2], true, 0, 4), TR_OK);
        run_ms(1000);
        cr_assert_eq(mover->received, before + 1);
    }
    cr_assert(transport_user_far_end_is(listener, "1:2") && transport_user_far_end_is(caller, "0:2"));
    close_hosts();
}

Test(connection, is_unaffected_when_the_callers_clock_steps_back_and_by_a_long_pause_before_a_call) {
    open_hosts(clean, 1, true);
    run_ms(100);
    net.now_ns += 60000 * MS;
    cr_assert_eq(transport_user_dial(caller, "0"), TR_OK);
    caller->transport.flush(caller->transport.user);
    run_ms(500);
    cr_assert_eq(transport_user_send_number(caller, true, 0, 4), TR_OK);
    for (uint32_t i = 0; i < 1000; i++) {
        net.now_ns += FRAME_NS;
        transport_user_poll(caller, net.now_ns - 11000 * MS);
        transport_user_poll(listener, net.now_ns);
    }
    cr_assert(listener->received == 1 && listener->disconnected + caller->disconnected == 0);
    close_hosts();
}

Test(connection, sends_to_the_others_at_once_when_sending_to_one_fails) {
    connect_pair(clean);
    const tr_connection first = listener->connection;
    cr_assert_eq(transport_user_dial(&users[2], "0"), TR_OK);
    run_ms(500);
    net.hosts[1].unreachable = true;
    const uint64_t before = net.hosts[2].bytes_to;
    cr_assert_eq(listener->transport.send_unreliable(udp[0], first, "lost", 4), TR_OK);
    cr_assert_eq(transport_user_send_number(listener, false, 0, 100), TR_OK);
    listener->transport.flush(udp[0]);
    cr_assert_eq(net.hosts[2].bytes_to - before, 124);
    close_hosts();
}

Test(connection, refuses_its_own_call_and_a_call_to_a_client) {
    open_hosts(clean, 1, true);
    cr_assert_eq(transport_user_dial(caller, "1"), TR_OK);
    run_ms(500);
    require_error(tr_udp_error(udp[1]), TR_ERR_TRANSPORT, "itself");
    tr_udp_destroy(udp[2]);
    open_host(2, (tr_udp_desc){.key = &key, .identity = 2});
    cr_assert(!transport_user_dial(caller, "2") && !transport_user_dial(&users[2], "0"));
    run_ms(500);
    require_error(tr_udp_error(udp[1]), TR_ERR_TRANSPORT, "accepts no connections");
    require_error(tr_udp_error(udp[2]), TR_ERR_MISMATCH, "wrong seat");
    cr_assert(caller->disconnected == 2 && caller->connected + listener->connected == 0);
    close_hosts();
}

static void deliver_as_version_4(datagram message) {
    message.bytes[4] = 4;
    const uint64_t checksum = XXH3_64bits(message.bytes, message.size - 4);
    for (size_t i = 0; i < 4; i++) {
        message.bytes[message.size - 4 + i] = (uint8_t)(checksum >> 8 * i);
    }
    datagram_network_inject(&net, &message);
}

Test(connection, tells_a_caller_of_another_version_to_compare_versions) {
    deliver_as_version_4(intercept_call(false));
    transport_user_poll(listener, 0);
    cr_assert_eq(tr_udp_get_stats(udp[0]).calls_of_other_versions, 1);
    deliver_as_version_4(net.hosts[0].latest);
    transport_user_poll(caller, 0);
    cr_assert_eq(caller->disconnected, 1);
    require_error(tr_udp_error(udp[1]), TR_ERR_MISMATCH,
                  "version 4 of the connection protocol, and this side has 3: compare");
    close_hosts();
}

Test(connection, repeats_a_lost_message_after_one_and_a_half_round_trips_on_a_new_connection) {
    connect_pair((datagram_network){.latency_ns = 90 * MS});
    cr_assert_eq(transport_user_send_number(caller, true, 0, 4), TR_OK);
    run_ms(250);
    net.hosts[0].unreachable = true;
    cr_assert_eq(transport_user_send_number(caller, true, 1, 4), TR_OK);
    caller->transport.flush(udp[1]);
    net.hosts[0].unreachable = false;
    run_ms(450);
    cr_assert(transport_user_counted_to(listener, 2));
    close_hosts();
}

Test(connection, ends_after_thirty_seconds_without_an_acknowledgement) {
    connect_pair(clean);
    memory[0].fail_from = memory[0].allocations + 1; /* so the listener can store nothing */
    cr_assert_eq(transport_user_send_number(caller, true, 0, 4), TR_OK);
    run_ms(29000);
    cr_assert_eq(caller->disconnected, 0);
    run_ms(2000);
    cr_assert(caller->disconnected == 1 && listener->disconnected == 1);
    require_error(tr_udp_error(udp[1]), TR_ERR_TRANSPORT, "acknowledges nothing");
    close_hosts();
}

Test(connection, makes_room_among_the_connections_that_are_closing) {
    open_hosts((datagram_network){0}, 1, false);
    for (uint32_t i = 0; i < 400; i++) {
        cr_assert_eq(transport_user_dial(caller, "0"), TR_OK);
        for (uint32_t turn = 0; turn < 6; turn++) {
            transport_user_poll(&users[1 - turn % 2], 0);
        }
        net.loss = 100;
        transport_user_hang_up(caller);
        transport_user_hang_up(listener);
        caller->transport.flush(udp[1]);
        listener->transport.flush(udp[0]);
        net.loss = 0;
    }
    cr_assert(caller->connected == 400 && listener->connected == 400);
    close_hosts();
}

/* A peer's last message says that it leaves on purpose. Without that the others wait out the timeout. */
Test(connection, a_last_message_arrives_though_the_path_is_too_long_to_wait_for_an_answer) {
    uint32_t arrived = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        open_hosts((datagram_network){.latency_ns = 200 * MS}, seed, false);
        require(!transport_user_dial(caller, "0"), "cannot dial");
        run_ms(2000);
        net.loss = 20;
        cr_assert_eq(transport_user_send_number(caller, true, 0, 4), TR_OK);
        tr_udp_destroy(udp[1]);
        open_host(1, (tr_udp_desc){.unencrypted = true});
        run_ms(500);
        arrived += listener->received;
        close_hosts();
    }
    cr_assert_geq(arrived, 96, "%d of 100, where one copy would give about 80", (int)arrived);
}
