#include "cipher.h"

#include "sim/src/base/bits.h"

#include <sodium.h>

enum {
    COUNTER_SIZE = 3, /* the low bits of the counter, above one that is set for a reliable message */
    ATTEMPT_SIZE = 4,
    TAG_SIZE = crypto_aead_chacha20poly1305_ietf_ABYTES,
    NONCE_SIZE = crypto_aead_chacha20poly1305_ietf_NPUBBYTES
};
_Static_assert(COUNTER_SIZE + ATTEMPT_SIZE + TAG_SIZE <= (int)TR_MAX_OVERHEAD, "lower transports must carry it");

static size_t header_size(bool reliable) {
    return reliable ? COUNTER_SIZE + ATTEMPT_SIZE : COUNTER_SIZE;
}

/* The whole header is in the nonce, so it needs no other authentication. */
static void make_nonce(uint8_t nonce[NONCE_SIZE], bool reliable, uint64_t counter, uint64_t attempt) {
    tr_store_le(tr_store_le(nonce, counter << 1 | reliable, 8), attempt, ATTEMPT_SIZE);
}

size_t tr_cipher_seal(tr_cipher *cipher, bool reliable, const void *data, size_t size, uint8_t *sealed) {
    if (reliable && cipher->attempts == UINT32_MAX) {
        return 0;
    }
    /* If the transport refuses a message, a different message may get the same counter. The attempt number keeps their
     * nonces apart. */
    const uint32_t attempt = reliable ? cipher->attempts++ : 0;
    const uint64_t counter = reliable ? cipher->messages_sent : cipher->packets_sent++;
    uint8_t nonce[NONCE_SIZE];
    make_nonce(nonce, reliable, counter, attempt);
    memcpy(sealed, nonce, COUNTER_SIZE);
    if (reliable) {
        tr_store_le(sealed + COUNTER_SIZE, attempt, ATTEMPT_SIZE);
    }
    crypto_aead_chacha20poly1305_ietf_encrypt(sealed + header_size(reliable), NULL, size ? data : "", size, NULL, 0,
                                              NULL, nonce, cipher->send_key.bytes);
    return header_size(reliable) + size + TAG_SIZE;
}

void tr_cipher_commit(tr_cipher *cipher) {
    cipher->messages_sent++;
    cipher->attempts = 0;
}

tr_open_result tr_cipher_open(tr_cipher *cipher, const uint8_t *sealed, size_t sealed_size, uint8_t *data,
                              size_t *size) {
    const bool reliable = sealed_size > 0 && sealed[0] & 1;
    const size_t header = header_size(reliable);
    const size_t most = reliable ? TR_MAX_RELIABLE : TR_MAX_PACKET;
    if (sealed_size < header + TAG_SIZE || sealed_size > header + most + TAG_SIZE) {
        return TR_REJECTED;
    }
    const uint64_t counter = tr_widen_number(tr_load_le(sealed, COUNTER_SIZE) >> 1, 8 * COUNTER_SIZE - 1,
                                             reliable ? cipher->next_message : cipher->packets.next);
    if (reliable ? counter < cipher->next_message : !tr_replay_window_is_fresh(&cipher->packets, counter)) {
        return TR_REJECTED;
    }
    uint8_t nonce[NONCE_SIZE];
    make_nonce(nonce, reliable, counter, reliable ? tr_load_le(sealed + COUNTER_SIZE, ATTEMPT_SIZE) : 0);
    if (crypto_aead_chacha20poly1305_ietf_decrypt(data, NULL, NULL, sealed + header, sealed_size - header, NULL, 0,
                                                  nonce, cipher->receive_key.bytes) != 0) {
        return TR_REJECTED;
    }
    *size = sealed_size - header - TAG_SIZE;
    if (!reliable) {
        tr_replay_window_mark(&cipher->packets, counter);
        return TR_OPENED;
    }
    return counter == cipher->next_message++ ? TR_OPENED : TR_GAP;
}
