#include "net/src/transport/crypto.h"

#include "key.h"

#include "sim/src/base/bits.h"

#include <sodium.h>

_Static_assert(TR_PUBLIC_KEY_SIZE == crypto_kx_PUBLICKEYBYTES && sizeof(tr_key) == crypto_kx_SESSIONKEYBYTES &&
                   TR_MAC_SIZE == crypto_aead_chacha20poly1305_ietf_ABYTES,
               "the sizes are libsodium's");

tr_status tr_crypto_start(bool encrypts, tr_error *error) {
    (void)encrypts;
    return tr_sodium_start(error);
}

void tr_crypto_random(void *bytes, size_t size) {
    randombytes_buf(bytes, size);
}

void tr_crypto_wipe(void *bytes, size_t size) {
    sodium_memzero(bytes, size);
}

void tr_crypto_mac(const tr_key *key, const char *label, const void *data, size_t size, uint8_t mac[TR_MAC_SIZE]) {
    tr_key_derive(key, label, data, size, mac, TR_MAC_SIZE);
}

bool tr_crypto_verify(const tr_key *key, const char *label, const void *data, size_t size,
                      const uint8_t mac[TR_MAC_SIZE]) {
    uint8_t expected[TR_MAC_SIZE];
    tr_crypto_mac(key, label, data, size, expected);
    return crypto_verify_16(expected, mac) == 0;
}

static void make_key_pair(tr_key_pair *pair) {
    crypto_kx_keypair(pair->public_key, pair->secret_key);
}

static bool agree(const tr_key_pair *own, const uint8_t *theirs, bool is_caller, const tr_key *shared,
                  tr_session_keys *keys) {
    tr_session_keys exchanged;
    const bool strong =
        (is_caller ? crypto_kx_client_session_keys : crypto_kx_server_session_keys)(
            exchanged.receive.bytes, exchanged.send.bytes, own->public_key, own->secret_key, theirs) == 0;
    if (strong) {
        tr_key_derive(shared, "treering packets", &exchanged.send, sizeof(tr_key), &keys->send, sizeof(tr_key));
        tr_key_derive(shared, "treering packets", &exchanged.receive, sizeof(tr_key), &keys->receive, sizeof(tr_key));
    }
    sodium_memzero(&exchanged, sizeof exchanged);
    return strong;
}

static void seal_packet(const tr_key *key, uint64_t number, uint8_t *packet, size_t header_size, size_t size) {
    uint8_t nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES] = {0};
    uint8_t *body = packet + header_size;
    tr_store_le(nonce, number, 8);
    crypto_aead_chacha20poly1305_ietf_encrypt_detached(body, packet + size, NULL, body, size - header_size, packet,
                                                       header_size, NULL, nonce, key->bytes);
}

static bool open_packet(const tr_key *key, uint64_t number, uint8_t *packet, size_t header_size, size_t size) {
    uint8_t nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES] = {0};
    uint8_t *body = packet + header_size;
    tr_store_le(nonce, number, 8);
    return crypto_aead_chacha20poly1305_ietf_decrypt_detached(body, NULL, body, size - header_size, packet + size,
                                                              packet, header_size, nonce, key->bytes) == 0;
}

const tr_encryption *tr_crypto_encryption(void) {
    static const tr_encryption encryption = {make_key_pair, agree, seal_packet, open_packet};
    return &encryption;
}
