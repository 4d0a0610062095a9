/* Sits between a match and its transport, which has one connection. It keeps what passes, and can lose or add some. */
#ifndef WIRETAP_H
#define WIRETAP_H

#include "tape.h"

#include <treering/transport.h>

typedef struct wiretap {
    tr_transport below;
    tr_connection connection;
    bool keeps;
    tape heard, said; /* if it keeps them: each message without its seal, after its size in two bytes */
    bool mute;        /* unreliable messages are not sent */
    uint32_t planted; /* the size of a message that the next poll gives, or 0 */
    uint8_t message[TR_MAX_RELIABLE];
} wiretap;

tr_transport wiretap_transport(wiretap *w);
void wiretap_free(wiretap *w);

/* Each adds a good seal. */
void wiretap_plant(wiretap *w, const void *bytes, size_t size);
void wiretap_send(wiretap *w, const void *bytes, size_t size);

/* The message at `*at` of `heard` or `said`, or NULL at the end. */
const uint8_t *wiretap_next(const tape *t, size_t *at, size_t *size);

#endif
