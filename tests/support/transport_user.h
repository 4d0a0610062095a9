/* Drives a transport as a match would, counts its events, and keeps the latest message. */
#ifndef TRANSPORT_USER_H
#define TRANSPORT_USER_H

#include "expect.h"

#define MS UINT64_C(1000000)
enum { PERCENT = 10000, TRANSPORT_USER_NUMBERS = 4096 };

typedef struct transport_user {
    tr_transport transport;
    tr_connection connection; /* the latest that was dialled or connected */
    tr_seat identity;
    uint32_t connected, received, disconnected;
    uint32_t numbers[TRANSPORT_USER_NUMBERS]; /* the first four bytes of each message */
    size_t size;
    uint8_t latest[TR_MAX_RELIABLE + TR_MAX_OVERHEAD];
} transport_user;

/* Takes every waiting event, then flushes. */
void transport_user_poll(transport_user *s, uint64_t now_ns);
tr_status transport_user_dial(transport_user *s, const char *address);
void transport_user_hang_up(transport_user *s);
tr_status transport_user_send(transport_user *s, bool reliable, const void *data, size_t size);
/* Sends a message of `size` bytes, at least 4, that begins with the number. */
tr_status transport_user_send_number(transport_user *s, bool reliable, uint32_t number, size_t size);
/* Sends large reliable messages, numbered from 0, until TR_ERR_LIMIT. Returns how many were taken. */
uint32_t transport_user_fill_backlog(transport_user *s);

/* Returns whether exactly the numbers from 0 to count - 1 have been received, in order. */
bool transport_user_counted_to(const transport_user *s, uint32_t count);
bool transport_user_far_end_is(const transport_user *s, const char *address);

#endif
