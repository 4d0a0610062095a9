/* A caller that follows docs/connections.md with libsodium and xxHash alone, against the library's listener. */
#include "bench/datagram_network.h"
#include "support/transport_user.h"

#include <sodium.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum { SEAT = 3, HEADER = 18, CALL_COOKIE = HEADER + 35, CALL_PROOF = CALL_COOKIE + 20, ACCEPT_PROOF = HEADER + 36 };

static const tr_key secret = {{9}};
static const uint8_t own_id[4] = {0x81, 2, 3, 4};
static datagram_network net;
static tr_udp *udp;
static transport_user listener;
static uint8_t listener_id[4], send_key[32], receive_key[32];

static void keyed_hash(const uint8_t *key, const char *label, const uint8_t *data, size_t size, uint8_t *out,
                       size_t out_size) {
    crypto_generichash_state state;
    crypto_generichash_init(&state, key, 32, out_size);
    crypto_generichash_update(&state, (const uint8_t *)label, strlen(label) + 1);
    crypto_generichash_update(&state, data, size);
    crypto_generichash_final(&state, out, out_size);
}

static void put_number(uint8_t *at, uint64_t number, size_t size) {
    for (size_t i = 0; i < size; i++) {
        at[i] = (uint8_t)(number >> 8 * i);
    }
}

/* Returns the latest datagram that the listener has sent. */
static datagram deliver(datagram sent) {
    sent.from = net.hosts[1].address;
    sent.to = net.hosts[0].address;
    datagram_network_inject(&net, &sent);
    transport_user_poll(&listener, net.now_ns);
    return net.hosts[0].latest;
}

static datagram call(datagram *message, const uint8_t *key, uint8_t answer_kind, size_t body_size) {
    keyed_hash(key, "treering call", message->bytes, CALL_PROOF, message->bytes + CALL_PROOF, 16);
    put_number(message->bytes + 89, XXH3_64bits(message->bytes, 89), 4);
    const datagram answer = deliver(*message);
    uint8_t checksum[4];
    put_number(checksum, XXH3_64bits(answer.bytes, HEADER + body_size), 4);
    require(answer.size == HEADER + body_size + 4 && memcmp(answer.bytes, "TRCN\3", 5) == 0 &&
                answer.bytes[5] == answer_kind && memcmp(answer.bytes + 6, message->bytes + 6, 12) == 0 &&
                memcmp(answer.bytes + HEADER + body_size, checksum, 4) == 0,
            "the answer of kind %d is not as documented", answer_kind);
    return answer;
}

static void shake_hands(void) {
    uint8_t key[32];
    uint8_t private_key[32];
    datagram message = {.size = 93, .bytes = {'T', 'R', 'C', 'N', 3, 1, [10] = 77, [HEADER] = 1, SEAT}};
    uint8_t *public_key = message.bytes + HEADER + 3;
    memcpy(message.bytes + 6, own_id, 4);
    crypto_kx_keypair(public_key, private_key);
    keyed_hash(secret.bytes, "treering seat", (const uint8_t[]){SEAT, 0}, 2, key, 32);
    memcpy(message.bytes + CALL_COOKIE, call(&message, key, 2, 20).bytes + HEADER, 20);
    require(call(&message, secret.bytes, 4, 1).bytes[HEADER] == 1, "another key is not refused as wrong");

    datagram accept = call(&message, key, 3, 52);
    uint8_t proofs[2][16];
    memcpy(proofs[0], accept.bytes + ACCEPT_PROOF, 16);
    memcpy(accept.bytes + ACCEPT_PROOF, message.bytes + HEADER + 1, 34);
    keyed_hash(key, "treering accept", accept.bytes, ACCEPT_PROOF + 34, proofs[1], 16);
    uint8_t exchanged[2][32];
    require(memcmp(proofs[0], proofs[1], 16) == 0 &&
                !crypto_kx_client_session_keys(exchanged[0], exchanged[1], public_key, private_key,
                                               accept.bytes + HEADER + 4),
            "the acceptance proves nothing");
    keyed_hash(key, "treering packets", exchanged[0], 32, receive_key, 32);
    keyed_hash(key, "treering packets", exchanged[1], 32, send_key, 32);
    memcpy(listener_id, accept.bytes + HEADER, 4);
}

static datagram seal(const uint8_t *key, const uint8_t *id, uint64_t number, const uint8_t *frames, size_t size) {
    datagram packet = {.size = 7 + size + 16};
    uint8_t nonce[12] = {0};
    put_number(nonce, number, 8);
    memcpy(packet.bytes, id, 4);
    memcpy(packet.bytes + 4, nonce, 3);
    crypto_aead_chacha20poly1305_ietf_encrypt(packet.bytes + 7, NULL, frames, size, packet.bytes, 7, NULL, nonce, key);
    return packet;
}

#define FRAMES(...) (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})

static void send_frames(uint64_t number, const uint8_t *frames, size_t size) {
    deliver(seal(send_key, listener_id, number, frames, size));
}

static void expect_frames(uint64_t number, const uint8_t *frames, size_t size) {
    listener.transport.flush(udp);
    const datagram expected = seal(receive_key, own_id, number, frames, size);
    const datagram *sent = &net.hosts[0].latest;
    require(sent->size == expected.size && memcmp(sent->bytes, expected.bytes, expected.size) == 0,
            "packet %d is not as documented", (int)number);
}

static void set_up(void) {
    datagram_network_open(&net, 1);
    const tr_datagrams datagrams = datagram_network_host(&net, 0);
    udp = tr_udp_create(&(tr_udp_desc){.key = &secret, .per_seat = true, .datagrams = &datagrams}, NULL);
    require(udp, "cannot create a listener");
    listener.transport = tr_udp_transport(udp);
    shake_hands();
    require(listener.connected == 0, "connected before the first packet");
    send_frames(0, FRAMES(8 + 2, 'h', 'i'));
    require(listener.identity == SEAT && listener.size == 2 && memcmp(listener.latest, "hi", 2) == 0, "not connected");
}

static void tear_down(void) {
    tr_udp_destroy(udp);
    datagram_network_close(&net);
}

TestSuite(connection_wire, .init = set_up, .fini = tear_down);

Test(connection_wire, exchanges_each_kind_of_frame_as_documented) {
    net.now_ns += 7 * MS;
    send_frames(1, FRAMES(0, 5, 1, 3, 2, 'b', 'c'));
    expect_frames(0, FRAMES(1, 5, 1, 7, 0, 0, 1, 3, 2));
    send_frames(2, FRAMES(0, 6, 1, 0, 3, 3, 0, 'a', 4, 1, 2, 3, 4, 5, 6, 7, 8));
    expect_frames(1, FRAMES(5, 1, 2, 3, 4, 5, 6, 7, 8, 1, 6, 1, 7, 0, 5, 0));
    cr_assert(listener.size == 3 && memcmp(listener.latest, "abc", 3) == 0);
    cr_assert(!transport_user_send(&listener, true, "r", 1) && !transport_user_send(&listener, false, "u", 1));
    expect_frames(2, FRAMES(8 + 1, 'u', 0, 7, 0, 0, 3, 1, 0, 'r'));
    send_frames(3, FRAMES(1, 7, 0, 9, 9, 3, 0, 2, 5));
    expect_frames(3, FRAMES(3));
    cr_assert_eq(listener.disconnected, 1);
}

Test(connection_wire, widens_packet_numbers_past_24_bits_and_takes_none_twice_or_too_late) {
    uint64_t number = 0;
    for (uint32_t i = 0; i < 5; i++) {
        send_frames(number += 8000000, FRAMES(8));
    }
    send_frames(number - 1023, FRAMES(8));
    cr_assert_eq(listener.received, 7);
    send_frames(number - 1023, FRAMES(8));
    send_frames(number - 1025, FRAMES(8));
    send_frames(number + 1 - (1 << 24), FRAMES(8));
    deliver(seal(receive_key, listener_id, number + 1, FRAMES(8)));
    cr_assert(listener.received == 7 && listener.disconnected == 0);
}

Test(connection_wire, ends_a_connection_whose_stream_runs_further_ahead_than_a_backlog) {
    send_frames(1, FRAMES(0, 0, 0, 0x80, 0x80, 0x80, 1, 1, 'x'));
    expect_frames(0, FRAMES(3));
    cr_assert_eq(listener.disconnected, 1);
}

Test(connection_wire, ends_a_connection_that_acknowledges_what_was_never_sent) {
    send_frames(1, FRAMES(1, 0, 0, 0, 0, 1, 0));
    cr_assert_eq(listener.disconnected, 1);
}
