/* A layer that authenticates and encrypts any transport, with keys that the game's own lobby hands out.
 *
 * In a build without libsodium, every call that can fail gives TR_ERR_FORMAT, except tr_key_parse. */
#ifndef TREERING_SECURE_H
#define TREERING_SECURE_H

#include <treering/transport.h>

TR_BEGIN_C

/* A secure layer and its connections. */
typedef struct tr_secure tr_secure;

/* A shared secret. It must be random: a key made from a password can be guessed from one recorded handshake. */
typedef struct tr_key {
    uint8_t bytes[32];
} tr_key;

/* Makes a new key from the operating system's source of randomness. */
TR_API tr_status tr_key_generate(tr_key *key, tr_error *error);

/* Derives the key of one seat, from 1 to TR_MAX_SEATS, from a server's secret. A seat's key reveals neither the secret
 * nor another seat's key. */
TR_API tr_status tr_key_for_seat(const tr_key *secret, tr_seat seat, tr_key *key, tr_error *error);

/* Reads a key from exactly 64 hexadecimal digits, in either case. Any other text gives TR_ERR_INVALID. */
TR_API tr_status tr_key_parse(const char *hex, tr_key *key, tr_error *error);

/* Writes a key as 64 lower-case hexadecimal digits and a NUL. */
TR_API void tr_key_format(const tr_key *key, char hex[65]);

/* Describes a secure layer.
 *
 * - Peers all give the same `key`.
 * - A server gives its secret as `key`, sets `per_seat`, and only accepts connections.
 * - A client gives its seat's key and its `identity`, and only makes connections. A client that has the server's secret
 *   may give that instead, with no identity. */
typedef struct tr_secure_desc {
    tr_transport transport; /* the transport to wrap, which must outlive the layer */
    const tr_key *key;      /* copied */
    tr_seat identity;       /* the seat that tr_key_for_seat made `key` for */
    bool per_seat;          /* a client that claims a seat must prove that it has that seat's key */
    tr_allocator allocator;
    uint64_t reserved[8];
} tr_secure_desc;

/* Creates a secure layer over a transport. Returns NULL on failure. */
TR_API tr_secure *tr_secure_create(const tr_secure_desc *desc, tr_error *error);

/* Disconnects, wipes the keys and frees the layer. `secure` may be NULL. */
TR_API void tr_secure_destroy(tr_secure *secure);

/* Returns why the latest call failed, or why an outgoing connection did: TR_ERR_MISMATCH means a wrong key. Incoming
 * connections that are refused do not change this error. */
TR_API const tr_error *tr_secure_error(const tr_secure *secure);

/* Returns the transport to use in place of the wrapped one. It reports TR_TRANSPORT_CONNECTED only once the other side
 * has proved its key, and drops a connection that takes more than 5 seconds to do so. Messages arrive undamaged and at
 * most once. */
TR_API tr_transport tr_secure_transport(tr_secure *secure);

TR_END_C
#endif
