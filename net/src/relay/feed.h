/* Delivers a relay's log to one follower. Its offsets are the log's, and those on the wire count from `start`.
 *
 * The stream goes unreliably, and each packet repeats the latest bytes, so that an ordinary loss costs no round trip.
 * After a longer one the follower reports a gap, and gets all that it has not acknowledged until the gap is closed. */
#ifndef TR_RELAY_FEED_H
#define TR_RELAY_FEED_H

#include "protocol.h"

enum { TR_REPEATED_SENDS = 2, TR_LOSSY_REPEATED_SENDS = 4 };

typedef struct tr_feed {
    uint64_t start, acknowledged;
    uint64_t sent[TR_LOSSY_REPEATED_SENDS + 1]; /* how far the latest sends went, newest first */
    uint64_t sent_reliably;
    uint64_t repair_until;
    bool lossy;
} tr_feed;

void tr_feed_begin(tr_feed *feed, uint64_t offset);
/* Whether the follower can have received what it says. */
bool tr_feed_is_plausible(const tr_feed *feed, const tr_progress *progress);
void tr_feed_acknowledge(tr_feed *feed, const tr_progress *progress);
/* Sends the header, and the log up to `end`. */
void tr_feed_send(tr_feed *feed, tr_session *session, tr_channel *channel, const tr_tick_log *log, uint64_t end,
                  const tr_ticks_header *header);

#endif
