/* The user of a transport, who counts its events and keeps what the latest said. */
#ifndef STATION_H
#define STATION_H

#include "expect.h"

#define MS UINT64_C(1000000)
enum { PERCENT = 10000, STATION_NUMBERS = 4096 };

typedef struct station {
    tr_transport transport;
    tr_connection connection; /* the latest that was dialled or connected */
    tr_seat identity;
    uint32_t connected, received, disconnected;
    uint32_t numbers[STATION_NUMBERS]; /* the first four bytes of each message */
    size_t size;
    uint8_t latest[TR_MAX_RELIABLE + TR_MAX_OVERHEAD];
} station;

/* Takes every waiting event, then flushes. */
void station_poll(station *s, uint64_t now_ns);
tr_status station_dial(station *s, const char *address);
void station_hang_up(station *s);
tr_status station_send(station *s, bool reliable, const void *data, size_t size);
/* A message of `size` bytes, at least 4, that begins with the number. */
tr_status station_send_number(station *s, bool reliable, uint32_t number, size_t size);
/* Sends large reliable messages, numbered from 0, until TR_ERR_LIMIT. Returns how many were taken. */
uint32_t station_fill_backlog(station *s);

/* It has received just the numbers from 0 to count - 1, in order. */
bool station_counted_to(const station *s, uint32_t count);
bool station_far_end_is(const station *s, const char *address);

#endif
