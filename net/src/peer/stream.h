/* A seat's *stream* is its track of the timeline, as peers pass it around: without gaps, and encoded as *runs* of ticks
 * with the same input. */
#ifndef TR_PEER_STREAM_H
#define TR_PEER_STREAM_H

#include "net/src/session/driver.h"

/* Bytes of one seat's commands in one tick. With the largest input, they still fit in a packet. */
enum { TR_MAX_RUN_COMMANDS = 512 };

/* Another member's inputs can be four windows past our final tick, and it can lack those of two windows before. */
static inline uint32_t tr_stream_capacity(const tr_driver *driver) {
    return 8 * driver->window + 8;
}

/* The latest tick for which a stream has room now. */
static inline uint64_t tr_stream_horizon(const tr_driver *driver) {
    return TR_MIN(tr_driver_final(driver) + UINT64_C(5) * driver->window + 4, driver->last_tick);
}

/* Whether a known tick is still in the ring. The tick after the known ones may have its place already. */
static inline bool tr_stream_holds(const tr_driver *driver, tr_seat seat, uint64_t tick) {
    return tr_driver_known(driver, seat) + 1 < tick + tr_stream_capacity(driver);
}

/* Adds zero inputs up to `until`, or to the end of the match. Tick `until` gets the event. */
void tr_stream_fill(tr_driver *driver, tr_seat seat, uint64_t until, tr_seat_event_kind event);

/* Writes as many of the seat's ticks from `first` to `last` as fit, and returns the tick after them. */
uint64_t tr_stream_encode(const tr_driver *driver, tr_seat seat, uint64_t first, uint64_t last, tr_writer *writer);
/* The most bytes that one tick can add to that. */
size_t tr_stream_bound(const tr_driver *driver, tr_seat seat, uint64_t tick);

/* Whether runs are whole, cover at most `ticks`, and say only what that seat could. Each member writes joins and leaves
 * into the streams itself, so only runs `for_guest` may have them. */
bool tr_stream_is_valid(const tr_driver *driver, tr_seat seat, tr_reader runs, uint64_t ticks, bool for_guest);
/* Adds what is new in valid runs that start at `first`. It fails only for lack of memory. */
tr_status tr_stream_decode(tr_driver *driver, tr_seat seat, uint64_t first, tr_reader runs);

#endif
