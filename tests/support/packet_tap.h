/* Sits between a match and a transport that has one connection. It can capture, drop and inject messages. */
#ifndef PACKET_TAP_H
#define PACKET_TAP_H

#include "memfile.h"

#include <treering/transport.h>

typedef struct packet_tap {
    tr_transport below;
    tr_connection connection;
    bool keeps;
    memfile heard,
        said;         /* with `keeps`: the messages received and sent, each without its seal and after a 2-byte size */
    bool mute;        /* unreliable messages are not sent */
    uint32_t planted; /* the size of a message that the next poll gives, or 0 */
    uint8_t message[TR_MAX_RELIABLE];
} packet_tap;

tr_transport packet_tap_transport(packet_tap *w);
void packet_tap_free(packet_tap *w);

/* These inject a message with a valid seal: one into the next poll, the other to the far end. */
void packet_tap_plant(packet_tap *w, const void *bytes, size_t size);
void packet_tap_send(packet_tap *w, const void *bytes, size_t size);

/* Returns the message at offset `*at` of `heard` or `said` and advances `*at`, or returns NULL at the end. */
const uint8_t *packet_tap_next(const memfile *t, size_t *at, size_t *size);

#endif
