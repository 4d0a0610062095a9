/* The cryptography of the handshake: the listener's challenge, the caller's answer, and the listener's welcome. The
 * caller is the side that connects. */
#ifndef TR_SECURE_KEY_EXCHANGE_H
#define TR_SECURE_KEY_EXCHANGE_H

#include "cipher.h"

enum { TR_POINT_SIZE = 32, TR_PROOF_SIZE = 16 };

/* The next three structs are sent on the wire as they are. */
typedef struct tr_challenge {
    uint8_t point[TR_POINT_SIZE];
} tr_challenge;

typedef struct tr_key_answer {
    uint8_t identity[2];
    uint8_t point[TR_POINT_SIZE];
    uint8_t proof[TR_PROOF_SIZE];
} tr_key_answer;

typedef struct tr_welcome {
    uint8_t proof[TR_PROOF_SIZE];
} tr_welcome;

typedef struct tr_key_exchange {
    uint8_t scalar[TR_POINT_SIZE]; /* the listener's private key, until the answer comes */
    tr_challenge challenge;
    tr_welcome welcome; /* what the listener sends, and the caller expects */
} tr_key_exchange;

/* On the listener: makes a fresh key pair, whose public half is the challenge. */
void tr_key_exchange_challenge(tr_key_exchange *exchange);
/* On the caller: answers the challenge, and sets the cipher's keys. Returns false if the challenge is a weak point. */
bool tr_key_exchange_answer(tr_key_exchange *exchange, const tr_key *key, tr_seat identity, tr_key_answer *answer,
                            tr_cipher *cipher);
/* On the listener: checks the answer, and sets the cipher's keys. Returns false unless the answer was made with this
 * key, for this challenge. */
bool tr_key_exchange_accept(tr_key_exchange *exchange, const tr_key *key, const tr_key_answer *answer,
                            tr_cipher *cipher);
/* On the caller: returns whether the welcome proves that the listener has the key. */
bool tr_key_exchange_is_welcome(const tr_key_exchange *exchange, const tr_welcome *welcome);

#endif
