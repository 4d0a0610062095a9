/* For a build without libsodium, in which every connection is unencrypted. The only code that is computed here is the
 * listener's cookie. XXH3 is no cryptographic hash, so that stops blind forgery, but not someone who studies cookies.
 */
#define _CRT_RAND_S     /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#include "crypto.h"

#include "sim/src/base/error.h"
#include "sim/src/base/hash.h"

#include <stdlib.h>
#ifdef __APPLE__
#include <sys/random.h>
#elif !defined(_WIN32)
#include <unistd.h>
#endif

static bool fill_randomly(uint8_t *bytes, size_t size) {
#ifdef _WIN32
    unsigned int word = 0;
    size_t filled = 0;
    for (; filled < size && rand_s(&word) == 0; filled++) {
        bytes[filled] = (uint8_t)word;
    }
    return filled == size;
#else
    return getentropy(bytes, size) == 0;
#endif
}

tr_status tr_crypto_start(bool encrypts, tr_error *error) {
    uint8_t probe = 0;
    if (encrypts) {
        return tr_key_generate(&(tr_key){{0}}, error); /* which says what this build lacks */
    }
    return fill_randomly(&probe, 1) ? TR_OK : tr_error_set(error, TR_ERR_TRANSPORT, "the system gives no random bytes");
}

void tr_crypto_random(void *bytes, size_t size) {
    (void)fill_randomly(bytes, size);
}

void tr_crypto_wipe(void *bytes, size_t size) {
    memset(bytes, 0, size);
}

void tr_crypto_mac(const tr_key *key, const char *label, const void *data, size_t size, uint8_t mac[TR_MAC_SIZE]) {
    const XXH128_hash_t inner = XXH3_128bits_withSeed(data, size, tr_load_le(key->bytes, 8) ^ tr_hash_text(label));
    const XXH128_hash_t outer = XXH3_128bits_withSeed(&inner, sizeof inner, tr_load_le(key->bytes + 8, 8));
    tr_store_le(tr_store_le(mac, outer.low64, 8), outer.high64, 8);
}

bool tr_crypto_verify(const tr_key *key, const char *label, const void *data, size_t size,
                      const uint8_t mac[TR_MAC_SIZE]) {
    uint8_t expected[TR_MAC_SIZE];
    tr_crypto_mac(key, label, data, size, expected);
    return memcmp(expected, mac, TR_MAC_SIZE) == 0;
}

const tr_encryption *tr_crypto_encryption(void) {
    return NULL;
}
