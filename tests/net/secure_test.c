#include "support/heap.h"
#include "support/transport_user.h"

#include <treering/random.h>

#include <string.h>

enum { HEADER = 6, CHALLENGE_SIZE = HEADER + 32, ANSWER_SIZE = HEADER + 50, WELCOME_SIZE = HEADER + 16 };

static const tr_key key = {{1, 2, 3}}, other_key = {{1, 2, 4}};

/* Transport users a and b have secure layers. Between them, when a dials "left", the test carries each message by
 * itself from left to right or back, and has no key. */
static heap memory = {.fill = 0xA5};
static tr_network *network;
static tr_secure *layers[2];
static transport_user a, b, left, right;

typedef struct sealed {
    size_t size;
    uint8_t bytes[64];
} sealed;

static void run(uint64_t ms) {
    transport_user *all[] = {&a, &b, &left, &right};
    tr_network_advance(network, ms * MS);
    for (size_t i = 0; i < 4 * COUNT_OF(all); i++) {
        transport_user_poll(all[i % COUNT_OF(all)], tr_network_clock(network, NULL));
    }
}

static tr_status build(tr_secure_desc for_a, tr_secure_desc for_b) {
    tr_error error = {0};
    a = b = left = right = (transport_user){0};
    network = tr_network_create(NULL, NULL);
    require(!tr_network_add(network, "a", &for_a.transport) && !tr_network_add(network, "b", &for_b.transport) &&
                !tr_network_add(network, "left", &left.transport) &&
                !tr_network_add(network, "right", &right.transport),
            "cannot add");
    for_a.allocator = for_b.allocator = heap_allocator(&memory);
    layers[0] = tr_secure_create(&for_a, &error);
    layers[1] = tr_secure_create(&for_b, &error);
    if (!error.status) {
        a.transport = tr_secure_transport(layers[0]);
        b.transport = tr_secure_transport(layers[1]);
    }
    return error.status;
}

static void build_peers(void) {
    cr_assert_eq(build((tr_secure_desc){.key = &key}, (tr_secure_desc){.key = &key}), TR_OK);
}

static void tear_down(void) {
    tr_secure_destroy(layers[0]);
    tr_secure_destroy(layers[1]);
    tr_network_destroy(network);
    require(memory.bytes == 0, "%zu bytes leaked", memory.bytes);
}

static void dial(transport_user *from, const char *address) {
    require(!transport_user_dial(from, address), "cannot dial %s", address);
    run(0);
}

static sealed latest_at(const transport_user *s) {
    sealed copy = {.size = s->size};
    require(s->size <= sizeof copy.bytes, "the message has %zu bytes", s->size);
    memcpy(copy.bytes, s->latest, s->size);
    return copy;
}

static void inject(transport_user *from, sealed message) {
    require(!transport_user_send(from, true, message.bytes, message.size), "cannot inject");
    run(0);
}

/* Leaves b's challenge at right, for the test to carry on with. */
static void begin_relay(void) {
    dial(&a, "left");
    dial(&right, "b");
}

static void finish_relay(void) {
    inject(&left, latest_at(&right));
    inject(&right, latest_at(&left));
    inject(&left, latest_at(&right));
}

static void open_relay(void) {
    build_peers();
    begin_relay();
    finish_relay();
    cr_assert(a.connected == 1 && b.connected == 1);
}

/* What a puts on the wire for this number. It goes no further than left. */
static sealed seal(bool reliable, uint32_t number) {
    require(!transport_user_send_number(&a, reliable, number, 4), "%s", tr_secure_error(layers[0])->message);
    transport_user_poll(&left, 0);
    return latest_at(&left);
}

static bool b_takes(sealed message) {
    const uint32_t before = b.received;
    inject(&right, message);
    return b.received > before;
}

static void require_refused(tr_status status, const char *words) {
    require(a.connected + b.connected + b.disconnected == 0 && a.disconnected == 1, "'%s' was not a refusal", words);
    require_error(tr_secure_error(layers[0]), status, words);
}

Test(key, is_random_and_survives_as_text) {
    tr_key first, second;
    char hex[65];
    cr_assert(!tr_key_generate(&first, NULL) && !tr_key_generate(&second, NULL));
    cr_assert_arr_neq(&first, &second, sizeof first);
    tr_key_format(&first, hex);
    cr_assert_eq(tr_key_parse(hex, &second, NULL), TR_OK);
    cr_assert_arr_eq(&first, &second, sizeof first);
}

Test(key, parses_exactly_64_digits_of_either_case) {
    char hex[] = "0123456789ABCDEFabcdef000000000000000000000000000000000000000000\0";
    tr_key parsed;
    tr_error error;
    cr_assert_eq(tr_key_parse(hex, &parsed, NULL), TR_OK);
    const tr_key expected = {{0x01, 0x23, 0x45, 0x67, 0x89, 0xAB, 0xCD, 0xEF, 0xAB, 0xCD, 0xEF}};
    cr_assert_eq(tr_key_parse(hex + 1, &parsed, NULL), TR_ERR_INVALID);
    cr_assert_eq(tr_key_parse(NULL, &parsed, NULL), TR_ERR_INVALID);
    hex[64] = '0';
    cr_assert_eq(tr_key_parse(hex, &parsed, NULL), TR_ERR_INVALID);
    hex[9] = 'g';
    cr_assert_eq(tr_key_parse(hex + 1, &parsed, &error), TR_ERR_INVALID);
    require_error(&error, TR_ERR_INVALID, "64");
    cr_assert_arr_eq(&parsed, &expected, sizeof parsed);
}

/* The value is from Python's hashlib.blake2b, by the formula in the manual. */
Test(key, of_a_seat_follows_the_documented_formula) {
    tr_key derived;
    char hex[65];
    cr_assert_eq(tr_key_for_seat(&key, 256, &derived, NULL), TR_OK);
    tr_key_format(&derived, hex);
    cr_assert_str_eq(hex, "8953a8d0c0527cbfaa4906f16471746a0fbab7e39869200e84e9ed9a3ead8700");
    cr_assert_eq(tr_key_for_seat(&key, 0, &derived, NULL), TR_ERR_INVALID);
    cr_assert_eq(tr_key_for_seat(&key, TR_MAX_SEATS + 1, &derived, NULL), TR_ERR_INVALID);
}

Test(secure, carries_messages_from_empty_to_the_largest_both_ways) {
    static uint8_t bytes[TR_MAX_RELIABLE + 1];
    for (size_t i = 0; i < sizeof bytes; i++) {
        bytes[i] = (uint8_t)(i * 7);
    }
    build_peers();
    dial(&a, "b");
    cr_assert(transport_user_far_end_is(&b, "a") && a.identity == 0 && b.identity == 0);
    for (uint32_t i = 0; i < 4; i++) {
        transport_user *from = i / 2 ? &a : &b, *to = i / 2 ? &b : &a;
        const size_t most = i % 2 ? TR_MAX_RELIABLE : TR_MAX_PACKET;
        cr_assert_eq(transport_user_send(from, i % 2, bytes, most + 1), TR_ERR_TRANSPORT);
        cr_assert_eq(transport_user_send(from, i % 2, bytes, most), TR_OK);
        run(0);
        cr_assert(to->size == most && memcmp(to->latest, bytes, most) == 0);
        cr_assert_eq(transport_user_send(from, i % 2, NULL, 0), TR_OK);
        run(0);
        cr_assert_eq(to->size, 0);
    }
    transport_user_hang_up(&b);
    run(0);
    cr_assert(a.disconnected == 1 && b.disconnected == 0);
    tear_down();
}

Test(secure, hides_the_bytes_at_a_cost_of_19_or_23) {
    open_relay();
    const sealed first = seal(false, 0), second = seal(false, 0);
    cr_assert_eq(first.size, 4 + 19);
    cr_assert_arr_neq(first.bytes + 3, second.bytes + 3, 20);
    cr_assert_arr_neq(first.bytes + 3, &(uint32_t){0}, 4);
    cr_assert_eq(seal(true, 0).size, 4 + 23);
    tear_down();
}

Test(secure, refuses_a_wrong_key_and_tells_only_the_caller) {
    build((tr_secure_desc){.key = &other_key}, (tr_secure_desc){.key = &key});
    dial(&a, "b");
    require_refused(TR_ERR_MISMATCH, "wrong key");
    cr_assert_eq(tr_secure_error(layers[1])->status, TR_OK);
    tear_down();
}

Test(secure, tells_a_server_which_seat_its_client_proved) {
    tr_key seats;
    cr_assert_eq(tr_key_for_seat(&key, 256, &seats, NULL), TR_OK);
    build((tr_secure_desc){.key = &seats, .identity = 256}, (tr_secure_desc){.key = &key, .per_seat = true});
    dial(&a, "b");
    cr_assert(a.connected == 1 && a.identity == 0 && b.identity == 256);
    cr_assert_eq(transport_user_dial(&b, "a"), TR_ERR_INVALID);
    dial(&right, "a");
    cr_assert(right.received == 0 && right.disconnected == 1, "a client takes no calls");
    tear_down();
}

Test(secure, lets_a_servers_own_secret_in_as_no_seat) {
    build((tr_secure_desc){.key = &key}, (tr_secure_desc){.key = &key, .per_seat = true});
    dial(&a, "b");
    cr_assert(a.connected == 1 && b.connected == 1 && b.identity == 0);
    tear_down();
}

Test(secure, refuses_a_seat_that_the_key_does_not_prove) {
    tr_key seats;
    cr_assert_eq(tr_key_for_seat(&key, 1, &seats, NULL), TR_OK);
    const tr_secure_desc server = {.key = &key, .per_seat = true};
    const tr_secure_desc pairs[][2] = {{{.key = &seats, .identity = 2}, server},
                                       {{.key = &seats}, server},
                                       {{.key = &key, .identity = 1}, server},
                                       {{.key = &key, .identity = 1}, {.key = &key}}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        build(pairs[i][0], pairs[i][1]);
        dial(&a, "b");
        require_refused(TR_ERR_MISMATCH, pairs[i][0].identity ? "wrong seat" : "wrong key");
        tear_down();
    }
}

Test(secure, never_connects_if_a_byte_of_the_handshake_is_changed_or_cut) {
    const size_t sizes[] = {CHALLENGE_SIZE, ANSWER_SIZE, WELCOME_SIZE};
    for (size_t step = 0; step < 3; step++) {
        for (size_t harm = 0; harm < 2 * sizes[step]; harm++) {
            build_peers();
            begin_relay();
            for (size_t i = 0; i < 3 && left.disconnected + right.disconnected == 0; i++) {
                sealed message = latest_at(i % 2 ? &left : &right);
                if (i == step) {
                    require(message.size == sizes[step], "step %zu has %zu bytes", step, message.size);
                    message.bytes[harm / 2] ^= 0x80;
                    message.size = harm % 2 ? harm / 2 : message.size;
                }
                inject(i % 2 ? &right : &left, message);
            }
            run(5000);
            require(a.connected == 0 && a.disconnected == 1 && b.connected == (step == 2), "step %zu, harm %zu", step,
                    harm);
            tear_down();
        }
    }
}

Test(secure, refuses_either_half_of_a_replayed_handshake) {
    build_peers();
    begin_relay();
    const sealed challenge = latest_at(&right);
    finish_relay();
    const sealed answer = latest_at(&left), welcome = latest_at(&right);
    begin_relay();
    inject(&right, answer);
    cr_assert(b.connected == 1 && right.disconnected == 1);
    inject(&left, challenge);
    inject(&left, welcome);
    cr_assert(a.connected == 1 && a.disconnected == 1);
    require_error(tr_secure_error(layers[0]), TR_ERR_MISMATCH, "could not prove");
    tear_down();
}

Test(secure, refuses_to_be_connected_to_itself) {
    build_peers();
    dial(&a, "left");
    dial(&right, "a");
    inject(&left, latest_at(&right));
    require_refused(TR_ERR_TRANSPORT, "itself");
    tear_down();
}

Test(secure, refuses_a_challenge_that_would_fix_the_shared_point) {
    build_peers();
    begin_relay();
    sealed challenge = latest_at(&right);
    memset(challenge.bytes + HEADER, 0, 32);
    inject(&left, challenge);
    require_refused(TR_ERR_TRANSPORT, "weak");
    tear_down();
}

Test(secure, takes_each_message_once_however_often_it_is_replayed) {
    open_relay();
    for (uint32_t reliable = 0; reliable < 2; reliable++) {
        const sealed first = seal(reliable, 0), second = seal(reliable, 1);
        cr_assert(b_takes(first));
        cr_assert_not(b_takes(first));
        cr_assert(b_takes(second));
        cr_assert_not(b_takes(first) || b_takes(second));
    }
    cr_assert_eq(b.disconnected, 0);
    tear_down();
}

Test(secure, takes_exactly_the_unseen_packets_among_the_last_1024_in_any_order) {
    enum { COUNT = 8000 };
    static sealed packets[COUNT];
    static bool seen[COUNT];
    tr_rng rng = tr_rng_seed(1, 1);
    open_relay();
    for (uint32_t i = 0; i < COUNT; i++) {
        packets[i] = seal(false, i);
    }
    uint32_t highest = 0;
    for (uint32_t step = 0; highest < COUNT - 2100; step++) {
        const uint32_t backs[] = {tr_rng_below(&rng, 1200), 1023, 1024, 0};
        const uint32_t back = backs[tr_rng_below(&rng, 4)];
        const uint32_t ahead = step % 3000 == 2999 ? 2048 : tr_rng_below(&rng, 4);
        const uint32_t n = step % 4 == 3 || back > highest ? highest + ahead : highest - back;
        require(b_takes(packets[n]) == (!seen[n] && n + 1024 > highest), "packet %u after %u", n, highest);
        seen[n] = true;
        highest = n > highest ? n : highest;
    }
    cr_assert_gt(b.received, 1000);
    tear_down();
}

Test(secure, rejects_its_own_messages_and_those_of_another_connection) {
    open_relay();
    const sealed packet = seal(false, 0), message = seal(true, 0);
    inject(&left, packet);
    inject(&left, message);
    cr_assert_eq(a.received, 0);
    begin_relay();
    finish_relay();
    cr_assert_eq(b.connected, 2);
    cr_assert_not(b_takes(packet) || b_takes(message));
    cr_assert(b_takes(seal(false, 0)));
    tear_down();
}

Test(secure, is_unchanged_by_flipped_cut_oversized_and_random_messages) {
    static uint8_t noise[TR_MAX_RELIABLE + TR_MAX_OVERHEAD];
    tr_rng rng = tr_rng_seed(1, 1);
    open_relay();
    const sealed genuine[] = {seal(false, 0), seal(true, 1)};
    for (size_t i = 0; i < 2; i++) {
        for (size_t bit = 0; bit < 8 * genuine[i].size; bit++) {
            sealed flipped = genuine[i], resized = genuine[i];
            flipped.bytes[bit / 8] ^= (uint8_t)(1U << bit % 8);
            resized.size = bit % 8 ? bit / 8 : resized.size + 1;
            require(!b_takes(flipped) && !b_takes(resized), "bit %zu", bit);
        }
    }
    for (uint32_t i = 0; i < 1000; i++) {
        for (size_t at = 0; at < 64; at++) {
            noise[at] = (uint8_t)tr_rng_below(&rng, 256);
        }
        require(!transport_user_send(&right, true, noise, i % 2 ? sizeof noise - i % 31 : 2 * (size_t)i),
                "cannot inject");
        run(0);
    }
    cr_assert(b_takes(genuine[0]) && b_takes(genuine[1]) && transport_user_counted_to(&b, 2));
    tear_down();
}

Test(secure, ends_the_connection_when_a_reliable_message_is_removed) {
    open_relay();
    seal(true, 0);
    cr_assert_not(b_takes(seal(true, 1)));
    cr_assert(b.disconnected == 1 && right.disconnected == 1);
    require_error(tr_secure_error(layers[1]), TR_ERR_TRANSPORT, "removed");
    tear_down();
}

Test(secure, goes_on_after_back_pressure_with_a_new_nonce) {
    open_relay();
    const uint32_t count = transport_user_fill_backlog(&a);
    run(0);
    const sealed retried = seal(true, count);
    cr_assert(retried.bytes[0] == (2 * count + 1) && retried.bytes[3] == 1);
    dial(&a, "b");
    transport_user_fill_backlog(&a);
    run(0);
    cr_assert_eq(transport_user_send_number(&a, true, count, 4), TR_OK);
    run(0);
    cr_assert(transport_user_counted_to(&b, count + 1));
    tear_down();
}

Test(secure, connects_and_delivers_nothing_harmed_on_an_awful_network) {
    const tr_conditions awful = {.latency_us = 30000,
                                 .jitter_us = 30000,
                                 .loss_ppm = 20 * PERCENT,
                                 .duplicate_ppm = 50 * PERCENT,
                                 .reorder_ppm = 20 * PERCENT,
                                 .corrupt_ppm = 30 * PERCENT};
    enum { COUNT = 1000 };
    bool seen[COUNT] = {0};
    build_peers();
    cr_assert_eq(tr_network_set_conditions(network, &awful), TR_OK);
    dial(&a, "b");
    for (uint32_t ms = 0, sent = 0; ms < 4000; ms++) {
        sent += sent < COUNT && !transport_user_send_number(&b, false, sent, 4);
        run(1);
    }
    for (uint32_t i = 0; i < a.received; i++) {
        require(a.numbers[i] < COUNT && !seen[a.numbers[i]], "%u is damaged or repeated", a.numbers[i]);
        seen[a.numbers[i]] = true;
    }
    cr_assert(a.received > COUNT / 3 && a.disconnected == 0);
    tear_down();
}

Test(secure, gives_a_silent_caller_or_listener_five_seconds_from_the_first_poll) {
    build_peers();
    tr_network_advance(network, 100000 * MS);
    begin_relay();
    cr_assert_eq(transport_user_send_number(&a, true, 0, 4), TR_ERR_TRANSPORT);
    run(4999);
    cr_assert_eq(a.disconnected + left.disconnected + right.disconnected, 0);
    run(1);
    cr_assert(left.disconnected == 1 && right.disconnected == 1);
    require_refused(TR_ERR_TRANSPORT, "5 seconds");
    tear_down();
}

Test(secure, lets_an_honest_caller_in_during_a_flood_in_bounded_memory) {
    build_peers();
    cr_assert_eq(tr_network_set_conditions(network, &(tr_conditions){.latency_us = 1000}), TR_OK);
    const size_t idle = memory.bytes;
    for (uint32_t i = 0; i < 2000; i++) {
        require(!transport_user_dial(i == 1000 ? &a : &right, "b"), "cannot dial");
        run(i % 100 == 0);
        require(memory.bytes < idle + 256000, "%zu bytes after %u calls", memory.bytes, i);
    }
    cr_assert(a.connected == 1 && b.connected == 1 && b.disconnected == 0);
    run(10);
    run(5000);
    run(10);
    cr_assert_eq(right.disconnected, 1999);
    tear_down();
}

static void release_wiped(void *user, void *block) {
    const uint8_t *bytes = block;
    for (size_t at = 0; at + sizeof key <= memory.bytes; at++) {
        require(memcmp(bytes + at, &key, sizeof key) != 0, "the key is still at byte %zu", at);
    }
    heap_allocator(user).release(user, block);
}

Test(secure, wipes_its_key_when_destroyed) {
    tr_secure_desc desc = {.key = &key, .allocator = heap_allocator(&memory)};
    desc.allocator.release = release_wiped;
    network = tr_network_create(NULL, NULL);
    cr_assert_eq(tr_network_add(network, "a", &desc.transport), TR_OK);
    layers[0] = tr_secure_create(&desc, NULL);
    cr_assert_eq(memory.allocations, 1);
    tear_down();
}

Test(secure, refuses_a_bad_descriptor_and_names_the_cause) {
    build_peers();
    const tr_transport t = left.transport;
    const tr_secure_desc descs[] = {{.key = &key},
                                    {.transport = t},
                                    {.transport = t, .key = &key, .identity = TR_MAX_SEATS + 1},
                                    {.transport = t, .key = &key, .identity = 1, .per_seat = true},
                                    {.transport = t, .key = &key, .reserved = {1}}};
    const char *const words[] = {"transport", "key", "identity", "per_seat", "reserved"};
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        tr_error error;
        cr_assert_null(tr_secure_create(&descs[i], &error));
        require_error(&error, TR_ERR_INVALID, words[i]);
    }
    tear_down();
}

static bool connects(uint64_t fail_from) {
    memory = (heap){.fail_from = fail_from, .fill = 0xA5};
    tr_status status = build((tr_secure_desc){.key = &key}, (tr_secure_desc){.key = &key});
    status = status ? status : transport_user_dial(&a, "b");
    if (!status) {
        run(0);
    }
    require(status == TR_ERR_NO_MEMORY || a.connected + a.disconnected == 1, "the caller was left waiting");
    tear_down();
    return b.connected == 1;
}

Test(secure, fails_cleanly_whichever_allocation_fails) {
    cr_assert(connects(0));
    for (uint64_t n = memory.allocations; n > 0; n--) {
        cr_assert_not(connects(n));
    }
}
