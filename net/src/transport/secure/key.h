/* Deriving secrets from a key. */
#ifndef TR_SECURE_KEY_H
#define TR_SECURE_KEY_H

#include <treering/secure.h>

/* Initializes libsodium, which must happen before any other use of it. It may be called repeatedly, on any thread. */
tr_status tr_sodium_start(tr_error *error);

/* Derives `size` bytes, from 16 to 64: the keyed BLAKE2b hash of the label with its NUL, followed by the data. */
void tr_key_derive(const tr_key *key, const char *label, const void *data, size_t data_size, void *derived,
                   size_t size);

#endif
