/* The cryptography that connections use. secure/crypto.c implements it with libsodium, and crypto_none.c has the part
 * that unencrypted connections need in a build without. */
#ifndef TR_CRYPTO_H
#define TR_CRYPTO_H

#include <treering/secure.h>

enum { TR_PUBLIC_KEY_SIZE = 32, TR_MAC_SIZE = 16 };

/* Must succeed before any other call here. With `encrypts`, it fails in a build without libsodium. */
tr_status tr_crypto_start(bool encrypts, tr_error *error);

/* Fills the bytes from the operating system's source of randomness. */
void tr_crypto_random(void *bytes, size_t size);
/* Sets the bytes to zero in a way that the compiler does not remove. */
void tr_crypto_wipe(void *bytes, size_t size);

/* Computes a message authentication code of the label and the data. */
void tr_crypto_mac(const tr_key *key, const char *label, const void *data, size_t size, uint8_t mac[TR_MAC_SIZE]);
/* Returns whether `mac` is the code that tr_crypto_mac gives. */
bool tr_crypto_verify(const tr_key *key, const char *label, const void *data, size_t size,
                      const uint8_t mac[TR_MAC_SIZE]);

typedef struct tr_key_pair {
    uint8_t public_key[TR_PUBLIC_KEY_SIZE], secret_key[32];
} tr_key_pair;

typedef struct tr_session_keys {
    tr_key send, receive;
} tr_session_keys;

/* What only an encrypted connection needs. */
typedef struct tr_encryption {
    void (*make_key_pair)(tr_key_pair *pair);
    /* Derives a connection's keys from both sides' key pairs and the key that they share. Returns false if `theirs` is
     * a weak point. */
    bool (*agree)(const tr_key_pair *own, const uint8_t *theirs, bool is_caller, const tr_key *shared,
                  tr_session_keys *keys);
    /* Encrypts the packet after its header in place, and appends a tag of TR_MAC_SIZE bytes that covers the header
     * too. A key must never get the same number twice. */
    void (*seal)(const tr_key *key, uint64_t number, uint8_t *packet, size_t header_size, size_t size);
    /* The reverse, where `size` leaves out the tag. Returns false unless the packet is genuine. */
    bool (*open)(const tr_key *key, uint64_t number, uint8_t *packet, size_t header_size, size_t size);
} tr_encryption;

/* NULL in a build without libsodium. */
const tr_encryption *tr_crypto_encryption(void);

#endif
