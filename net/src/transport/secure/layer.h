/* The state of a secure layer, shared by its table of functions and its handshake. */
#ifndef TR_SECURE_LAYER_H
#define TR_SECURE_LAYER_H

#include "key_exchange.h"

#include "net/src/transport/connections.h"

typedef enum tr_secure_stage {
    TR_AWAITS_CHALLENGE,
    TR_AWAITS_ANSWER,
    TR_AWAITS_WELCOME,
    TR_AUTHENTICATED
} tr_secure_stage;

typedef struct tr_secure_link {
    tr_connection connection;
    tr_secure_stage stage;
    tr_seat identity;  /* the seat that the other side has proved to be */
    uint64_t deadline; /* for the handshake; 0 until a poll gives the time */
    uint64_t serial;   /* orders callers that arrive at the same time */
    tr_key_exchange exchange;
    tr_cipher cipher;
} tr_secure_link;

struct tr_secure {
    tr_allocator allocator;
    tr_transport below;
    tr_key key;
    tr_seat identity;
    bool per_seat;
    tr_connections links;
    uint64_t serial, next_deadline;
    tr_error error;
    uint8_t opened[TR_MAX_RELIABLE], sealed[TR_MAX_RELIABLE + TR_MAX_OVERHEAD];
};

/* Sends the challenge to a new caller. After a failure, the link must be closed. */
tr_status tr_secure_challenge(tr_secure *secure, tr_secure_link *link);
/* Handles a message on a link that is not authenticated yet, which may advance the link's stage. After a failure, the
 * link must be closed. */
tr_status tr_secure_receive_handshake(tr_secure *secure, tr_secure_link *link, const uint8_t *data, size_t size);

#endif
