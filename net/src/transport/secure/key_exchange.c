#include "key_exchange.h"

#include "key.h"

#include "sim/src/base/bits.h"

#include <sodium.h>

typedef struct transcript {
    tr_challenge challenge;
    tr_key_answer answer;
    uint8_t shared[TR_POINT_SIZE];
} transcript;
_Static_assert(sizeof(transcript) == 3 * TR_POINT_SIZE + 2 + TR_PROOF_SIZE, "it is hashed, so it has no padding");

static void make_pair(uint8_t scalar[TR_POINT_SIZE], uint8_t point[TR_POINT_SIZE]) {
    randombytes_buf(scalar, TR_POINT_SIZE);
    crypto_scalarmult_curve25519_base(point, scalar);
}

/* The proof leaves out the shared point, so that a listener can refuse a wrong key without computing that point. */
static void prove(const tr_key_exchange *exchange, const tr_key *key, const tr_key_answer *answer,
                  uint8_t proof[TR_PROOF_SIZE]) {
    const transcript said = {.challenge = exchange->challenge, .answer = *answer};
    tr_key_derive(key, "treering answer", &said, offsetof(transcript, answer.proof), proof, TR_PROOF_SIZE);
}

static bool agree(tr_key_exchange *exchange, const tr_key *key, const tr_key_answer *answer, bool listening,
                  tr_cipher *cipher) {
    transcript said = {.challenge = exchange->challenge, .answer = *answer};
    const uint8_t *theirs = listening ? answer->point : exchange->challenge.point;
    const bool strong = crypto_scalarmult_curve25519(said.shared, exchange->scalar, theirs) == 0;
    if (strong) {
        tr_key *callers = listening ? &cipher->receive_key : &cipher->send_key;
        tr_key *listeners = listening ? &cipher->send_key : &cipher->receive_key;
        tr_key_derive(key, "treering caller", &said, sizeof said, callers, sizeof *callers);
        tr_key_derive(key, "treering listener", &said, sizeof said, listeners, sizeof *listeners);
        tr_key_derive(key, "treering welcome", &said, sizeof said, &exchange->welcome, sizeof exchange->welcome);
    }
    sodium_memzero(&said, sizeof said);
    sodium_memzero(exchange->scalar, sizeof exchange->scalar);
    return strong;
}

void tr_key_exchange_challenge(tr_key_exchange *exchange) {
    make_pair(exchange->scalar, exchange->challenge.point);
}

bool tr_key_exchange_answer(tr_key_exchange *exchange, const tr_key *key, tr_seat identity, tr_key_answer *answer,
                            tr_cipher *cipher) {
    *answer = (tr_key_answer){0};
    tr_store_le(answer->identity, identity, sizeof answer->identity);
    make_pair(exchange->scalar, answer->point);
    prove(exchange, key, answer, answer->proof);
    return agree(exchange, key, answer, false, cipher);
}

bool tr_key_exchange_accept(tr_key_exchange *exchange, const tr_key *key, const tr_key_answer *answer,
                            tr_cipher *cipher) {
    uint8_t expected[TR_PROOF_SIZE];
    prove(exchange, key, answer, expected);
    return crypto_verify_16(expected, answer->proof) == 0 && agree(exchange, key, answer, true, cipher);
}

bool tr_key_exchange_is_welcome(const tr_key_exchange *exchange, const tr_welcome *welcome) {
    return crypto_verify_16(exchange->welcome.proof, welcome->proof) == 0;
}
