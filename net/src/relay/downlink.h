/* What a follower gets from its relay: states, and the stream of records, which goes into the timeline. */
#ifndef TR_RELAY_DOWNLINK_H
#define TR_RELAY_DOWNLINK_H

#include "net/src/session/input_clock.h"
#include "net/src/session/uplink.h"
#include "protocol.h"

/* All but the first two members are of one connection. */
enum { TR_EARLY_PARTS = 8 };

/* A part that has overtaken an earlier one, or whose predecessor was lost. */
typedef struct tr_early_part {
    uint64_t offset;
    uint32_t size;
    uint8_t bytes[TR_MAX_PACKET];
} tr_early_part;

typedef struct tr_downlink {
    tr_uplink *uplink;
    uint8_t *inputs; /* every seat's, packed, as of `decoded` */

    tr_input_clock clock;
    tr_ticks_header header; /* the newest */
    tr_transfer incoming;
    bool awaits_correction;

    tr_tick_log stream;
    tr_early_part early[TR_EARLY_PARTS]; /* the latest ones */
    uint32_t early_count;
    uint64_t seen; /* the highest offset that a send has begun at */
    /* These are valid once the world `has_state`. */
    bool has_state;
    tr_log_position arrived; /* the records up to here are whole and valid */
    tr_log_position decoded; /* and up to here in the timeline */
} tr_downlink;

/* Their user is the tr_downlink. */
extern const tr_uplink_handlers tr_downlink_handlers;

/* The most ticks by which inputs run ahead of the world. */
static inline uint32_t tr_max_input_delay(const tr_driver *driver) {
    return TR_MAX(driver->window, driver->tick_rate);
}

/* The latest tick for which the timeline has room now. */
static inline uint64_t tr_downlink_horizon(const tr_driver *driver) {
    return TR_MIN(tr_driver_final(driver) + driver->window + tr_max_input_delay(driver), driver->last_tick);
}

/* False if memory runs out. Release it either way. */
bool tr_downlink_init(tr_downlink *downlink, tr_uplink *uplink);
void tr_downlink_release(tr_downlink *downlink);

/* Loads a state that has come, as tr_transfer_load does. */
tr_error tr_downlink_load(const tr_downlink *downlink, const tr_snapshot *snapshot);
/* Decodes from a position on, whose state the world has just loaded. */
void tr_downlink_restart(tr_downlink *downlink, tr_log_position position);
/* Counts the records that have become whole. One that makes no sense ends the connection. */
void tr_downlink_scan(tr_downlink *downlink);
/* Puts the records that there is room for into the timeline, and notes the first tick that ran with anything else. A
 * failure is the world's. */
tr_status tr_downlink_decode(tr_downlink *downlink);

#endif
