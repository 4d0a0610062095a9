#include "key.h"

#include "sim/src/base/bits.h"
#include "sim/src/base/error.h"

#include <sodium.h>

tr_status tr_sodium_start(tr_error *error) {
    return sodium_init() < 0 ? tr_error_set(error, TR_ERR_TRANSPORT, "libsodium could not start") : TR_OK;
}

void tr_key_derive(const tr_key *key, const char *label, const void *data, size_t data_size, void *derived,
                   size_t size) {
    crypto_generichash_blake2b_state state;
    crypto_generichash_blake2b_init(&state, key->bytes, sizeof key->bytes, size);
    crypto_generichash_blake2b_update(&state, (const uint8_t *)label, strlen(label) + 1);
    crypto_generichash_blake2b_update(&state, data, data_size);
    crypto_generichash_blake2b_final(&state, derived, size);
    sodium_memzero(&state, sizeof state);
}

tr_status tr_key_generate(tr_key *key, tr_error *error) {
    const tr_status status = tr_sodium_start(error);
    if (!status) {
        randombytes_buf(key->bytes, sizeof key->bytes);
    }
    return status;
}

tr_status tr_key_for_seat(const tr_key *secret, tr_seat seat, tr_key *key, tr_error *error) {
    if (seat == 0 || seat > TR_MAX_SEATS) {
        return tr_error_set(error, TR_ERR_INVALID, "seat %d is not from 1 to %d", seat, TR_MAX_SEATS);
    }
    const tr_status status = tr_sodium_start(error);
    if (!status) {
        uint8_t number[2];
        tr_store_le(number, seat, sizeof number);
        tr_key_derive(secret, "treering seat", number, sizeof number, key->bytes, sizeof key->bytes);
    }
    return status;
}
