/* Deriving secrets from a key. */
#ifndef TR_SECURE_KEY_H
#define TR_SECURE_KEY_H

#include <treering/secure.h>

/* Must come before any other use of libsodium. It may be repeated, on any thread. */
tr_status tr_sodium_start(tr_error *error);

/* Keyed BLAKE2b of the label with its NUL, then the data. `size` is from 16 to 64. */
void tr_key_derive(const tr_key *key, const char *label, const void *data, size_t data_size, void *derived,
                   size_t size);

#endif
