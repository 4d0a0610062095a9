/* Sits between a match and its transport, which has one connection. It keeps what passes, and can lose or add some. */
#ifndef PACKET_TAP_H
#define PACKET_TAP_H

#include "memfile.h"

#include <treering/transport.h>

typedef struct packet_tap {
    tr_transport below;
    tr_connection connection;
    bool keeps;
    memfile heard, said; /* if it keeps them: each message without its seal, after its size in two bytes */
    bool mute;           /* unreliable messages are not sent */
    uint32_t planted;    /* the size of a message that the next poll gives, or 0 */
    uint8_t message[TR_MAX_RELIABLE];
} packet_tap;

tr_transport packet_tap_transport(packet_tap *w);
void packet_tap_free(packet_tap *w);

/* Each adds a good seal. */
void packet_tap_plant(packet_tap *w, const void *bytes, size_t size);
void packet_tap_send(packet_tap *w, const void *bytes, size_t size);

/* The message at `*at` of `heard` or `said`, or NULL at the end. */
const uint8_t *packet_tap_next(const memfile *t, size_t *at, size_t *size);

#endif
