/* Encrypting (sealing) and decrypting (opening) the messages of one authenticated connection. Here a "packet" is an
 * unreliable message, and a "message" a reliable one. */
#ifndef TR_SECURE_CIPHER_H
#define TR_SECURE_CIPHER_H

#include "net/src/transport/replay_window.h"

#include <treering/secure.h>

typedef struct tr_cipher {
    tr_key send_key, receive_key;
    uint64_t packets_sent, messages_sent;
    uint32_t attempts;     /* how often the next reliable message has been sealed */
    uint64_t next_message; /* one past the highest received */
    tr_replay_window packets;
} tr_cipher;

/* Encrypts a message into `sealed`, which needs room for `size` + TR_MAX_OVERHEAD bytes. Returns the sealed size, or 0
 * if the nonces are used up. */
size_t tr_cipher_seal(tr_cipher *cipher, bool reliable, const void *data, size_t size, uint8_t *sealed);
/* Advances the counter, once the transport below has accepted the reliable message that was sealed last. */
void tr_cipher_commit(tr_cipher *cipher);

typedef enum tr_open_result {
    TR_OPENED,
    TR_REJECTED, /* forged, damaged, repeated or too old; the cipher is unchanged */
    TR_GAP       /* genuine, but a reliable message before it is missing */
} tr_open_result;

/* Authenticates and decrypts a message into `data`, which needs room for TR_MAX_RELIABLE bytes. */
tr_open_result tr_cipher_open(tr_cipher *cipher, const uint8_t *sealed, size_t sealed_size, uint8_t *data,
                              size_t *size);

#endif
