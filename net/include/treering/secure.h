/* A layer that authenticates and encrypts any transport, with keys that the game's own lobby hands out.
 *
 * In a build without libsodium, the calls that can fail give TR_ERR_FORMAT, except tr_key_parse. */
#ifndef TREERING_SECURE_H
#define TREERING_SECURE_H

#include <treering/transport.h>

TR_BEGIN_C

typedef struct tr_secure tr_secure;

/* Must be random: a key made from a password can be guessed from one recorded handshake. */
typedef struct tr_key {
    uint8_t bytes[32];
} tr_key;

/* From the system's source of randomness. */
TR_API tr_status tr_key_generate(tr_key *key, tr_error *error);
/* The key of one seat, from 1 to TR_MAX_SEATS. It reveals neither the secret nor another seat's key. */
TR_API tr_status tr_key_for_seat(const tr_key *secret, tr_seat seat, tr_key *key, tr_error *error);
/* Exactly 64 hexadecimal digits, in either case. */
TR_API tr_status tr_key_parse(const char *hex, tr_key *key, tr_error *error);
/* 64 lower-case digits and a NUL. */
TR_API void tr_key_format(const tr_key *key, char hex[65]);

/* Peers all give the same `key`. A server gives its secret and `per_seat`, and only accepts connections. Its clients
 * give their seat's key and their `identity`, and only make connections. A caller that has the secret itself may give
 * that, and no identity. */
typedef struct tr_secure_desc {
    tr_transport transport; /* the one below, which must outlive the layer */
    const tr_key *key;      /* copied */
    tr_seat identity;       /* the seat that tr_key_for_seat made `key` for */
    bool per_seat;          /* a caller that claims a seat must prove that seat's key */
    tr_allocator allocator;
    uint64_t reserved[8];
} tr_secure_desc;

TR_API tr_secure *tr_secure_create(const tr_secure_desc *desc, tr_error *error);
/* Disconnects, and wipes the keys. NULL is harmless. */
TR_API void tr_secure_destroy(tr_secure *secure);
/* Why the latest call failed, or why a connection that this side made did: TR_ERR_MISMATCH for a wrong key.
 * Callers that are turned away leave it alone. */
TR_API const tr_error *tr_secure_error(const tr_secure *secure);

/* TR_TRANSPORT_CONNECTED comes once the other side has proved its key. A connection that takes more than 5 seconds
 * to do so is dropped. Messages arrive undamaged and at most once. */
TR_API tr_transport tr_secure_transport(tr_secure *secure);

TR_END_C
#endif
