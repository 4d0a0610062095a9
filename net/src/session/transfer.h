/* Sending a snapshot over a connection, in fragments. A new one replaces any that is under way. */
#ifndef TR_TRANSFER_H
#define TR_TRANSFER_H

#include "driver.h"

#include <treering/snapshot.h>

/* What the state is for: to join or resume a match, or else the number of an attempt to explain a desync. */
enum { TR_FOR_JOINING = 0 };

typedef struct tr_transfer {
    tr_bytes bytes;
    uint32_t purpose;
    uint64_t tick;
    uint32_t size; /* of the whole; 0 if there is no transfer */
    uint32_t sent;
    uint64_t sent_ns; /* the time of the latest tr_transfer_send */
} tr_transfer;

/* A failure is in the session's error. */
tr_status tr_transfer_begin(tr_session *session, tr_transfer *outgoing, const tr_snapshot *snapshot, uint32_t purpose);
/* Sends an empty state, which says that the true one will follow. False if the transport did not take it. */
bool tr_transfer_announce(tr_session *session, tr_channel *channel, tr_transfer *outgoing, uint32_t purpose,
                          uint64_t tick);
/* Sends the next few fragments, and returns whether that was all. */
bool tr_transfer_send(tr_session *session, tr_channel *channel, tr_transfer *outgoing);
/* The same, and then releases a transfer that is done. */
void tr_transfer_pump(tr_session *session, tr_channel *channel, tr_transfer *outgoing);

/* Takes a fragment of a state of at most `limit` bytes. */
tr_status tr_transfer_receive(tr_session *session, tr_transfer *incoming, tr_reader *reader, uint32_t limit);

static inline bool tr_transfer_is_whole(const tr_transfer *incoming) {
    return incoming->size > 0 && incoming->bytes.count == incoming->size;
}

tr_snapshot *tr_transfer_open(tr_session *session, const tr_transfer *incoming, tr_error *error);
/* Goes on from a state that another machine has sent, which ends any recording. A failure changes nothing else. */
tr_error tr_transfer_load(tr_driver *driver, const tr_snapshot *snapshot);
void tr_transfer_release(tr_session *session, tr_transfer *transfer);

#endif
