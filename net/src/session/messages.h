/* The game's messages outside the simulation, as for chat. This is their format, queues and limits. Each policy decides
 * which connections a message goes on. */
#ifndef TR_MESSAGES_H
#define TR_MESSAGES_H

#include "channel.h"

typedef struct tr_envelope {
    tr_seat from, to;
    const void *data;
    size_t size;
} tr_envelope;

/* Queues a message of the game's own on all of the channels or none. With `rate_limited`, it must fit the rate that
 * receivers allow. A failure is in the session's error. */
tr_status tr_messages_send(tr_session *session, tr_channel *const *channels, uint32_t count, const tr_envelope *message,
                           bool rate_limited);
/* Queues a message that is passed on for another machine. If there is no room, it counts as dropped. */
void tr_messages_forward(tr_session *session, tr_channel *channel, const tr_envelope *message);
/* Sends what is queued, in few enough packets that it never looks like a flood. `closing` sends all of it at once. */
void tr_messages_flush(tr_session *session, tr_channel *channel, bool closing);

/* Checks a whole packet of messages, and makes room to deliver them. TR_ERR_LIMIT if the sender is `rate_limited` and
 * has sent more than that allows. */
tr_status tr_messages_accept(tr_session *session, tr_channel *channel, tr_reader packet, bool rate_limited);
/* False at the end of the packet. */
bool tr_messages_next(tr_reader *packet, tr_envelope *message);
/* Keeps an accepted message for the game. */
void tr_messages_deliver(tr_session *session, const tr_envelope *message);
bool tr_messages_receive(tr_session *session, tr_match_message *message);

#endif
