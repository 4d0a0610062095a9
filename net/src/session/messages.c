#include "messages.h"

enum {
    MAX_HEADER = 9,
    MAX_OUTGOING = 1 << 18,
    MAX_INBOX = 1 << 20,
    /* The rate limit. A message costs its size and an overhead, so that empty ones are limited too. */
    BYTES_PER_SECOND = 1 << 14,
    COST_OVERHEAD = 64
};

#define BURST_NS (4 * TR_SECOND_NS)
#define PACKET_INTERVAL_NS (TR_SECOND_NS / 30)

static uint64_t cost_ns(size_t size) {
    return (size + COST_OVERHEAD) * TR_SECOND_NS / BYTES_PER_SECOND;
}

/* A budget is the time until which the rate is used up. Returns the new one, or 0 if that is more than `burst_ns` away.
 */
static uint64_t spend(const tr_session *session, uint64_t budget_ns, uint64_t cost, uint64_t burst_ns) {
    const uint64_t until = TR_MAX(budget_ns, session->now_ns) + cost;
    return until - session->now_ns <= burst_ns ? until : 0;
}

static bool append(tr_bytes *queue, const tr_allocator *allocator, const tr_envelope *message) {
    tr_writer writer = tr_writer_onto(queue, allocator, MAX_HEADER + message->size);
    tr_put_varint(&writer, message->from);
    tr_put_varint(&writer, message->to);
    tr_put_blob(&writer, message->data, message->size);
    return tr_writer_commit(&writer, queue);
}

bool tr_messages_next(tr_reader *packet, tr_envelope *message) {
    if (!tr_reader_has_more(packet)) {
        return false;
    }
    const tr_seat from = (tr_seat)tr_get_up_to(packet, UINT16_MAX);
    const tr_seat to = (tr_seat)tr_get_up_to(packet, UINT16_MAX);
    const tr_reader data = tr_get_blob(packet, TR_MAX_MATCH_MESSAGE);
    *message = (tr_envelope){from, to, data.at, tr_reader_left(&data)};
    return !packet->failed;
}

void tr_messages_forward(tr_session *session, tr_channel *channel, const tr_envelope *message) {
    tr_bytes *queue = &channel->messages.outgoing;
    session->stats.messages_dropped += queue->count >= MAX_OUTGOING || !append(queue, &session->allocator, message);
}

tr_status tr_messages_send(tr_session *session, tr_channel *const *channels, uint32_t count, const tr_envelope *message,
                           bool rate_limited) {
    tr_error *error = &session->error;
    if (message->size > TR_MAX_MATCH_MESSAGE) {
        return tr_error_set(error, TR_ERR_LIMIT, "the message is larger than the limit of %d bytes",
                            TR_MAX_MATCH_MESSAGE);
    }
    if (!message->data && message->size > 0) {
        return tr_error_set(error, TR_ERR_INVALID, "the message has a size, but no data");
    }
    if (count == 0 && message->to != TR_EVERYONE) {
        return tr_error_set(error, TR_ERR_ABSENT, "cannot send a message to %d: no such machine is connected",
                            message->to);
    }
    const uint64_t budget_ns = spend(session, session->send_budget_ns, cost_ns(message->size), BURST_NS);
    bool full = rate_limited && !budget_ns;
    for (uint32_t i = 0; i < count && !full; i++) {
        tr_message_queue *queue = &channels[i]->messages;
        /* One connection that takes nothing must not keep a message from all the others. */
        full = queue->outgoing.count >= MAX_OUTGOING && !(queue->congested && message->to == TR_EVERYONE);
        if (tr_writer_onto(&queue->outgoing, &session->allocator, MAX_HEADER + message->size).failed) {
            return tr_session_out_of_memory(session);
        }
    }
    if (full) {
        return tr_error_set(error, TR_ERR_LIMIT, "too many messages at once; send this one again later");
    }
    session->send_budget_ns = budget_ns;
    for (uint32_t i = 0; i < count; i++) {
        tr_messages_forward(session, channels[i], message);
    }
    return TR_OK;
}

void tr_messages_flush(tr_session *session, tr_channel *channel, bool closing) {
    tr_message_queue *queue = &channel->messages;
    while (queue->outgoing.count > 0 && (closing || session->now_ns >= queue->next_send_ns)) {
        const uint8_t *first = queue->outgoing.items;
        tr_reader fitting = tr_reader_of(first, TR_MIN(queue->outgoing.count, (uint32_t)TR_MAX_PACKET_BODY));
        size_t size = 0;
        for (tr_envelope message; tr_messages_next(&fitting, &message);) {
            size = (size_t)(fitting.at - first);
        }
        tr_packet packet;
        tr_put_bytes(tr_packet_begin(&packet, TR_PACKET_MESSAGES, true), first, size);
        queue->congested = !tr_channel_send(session, channel, &packet);
        if (queue->congested) {
            return;
        }
        tr_bytes_drop_front(&queue->outgoing, size);
        queue->next_send_ns = session->now_ns + PACKET_INTERVAL_NS;
    }
}

tr_status tr_messages_accept(tr_session *session, tr_channel *channel, tr_reader packet, bool rate_limited) {
    uint64_t cost = 0;
    uint64_t room = 1;
    for (tr_envelope message; tr_messages_next(&packet, &message);) {
        cost += cost_ns(message.size);
        room += MAX_HEADER + message.size;
    }
    /* A stall of the network or of this machine bunches up what was sent at the right rate. */
    const uint64_t budget_ns =
        spend(session, channel->messages.receive_budget_ns, cost, 2 * (BURST_NS + session->timeout_ns));
    if (packet.failed || cost == 0) {
        return TR_ERR_DAMAGED;
    }
    if (rate_limited && !budget_ns) {
        return TR_ERR_LIMIT;
    }
    if (session->inbox_read > 0) {
        tr_bytes_drop_front(&session->inbox, session->inbox_read);
        session->inbox_read = 0;
    }
    if (session->inbox.count < MAX_INBOX &&
        !TR_RESERVE(&session->allocator, session->inbox, session->inbox.count + room)) {
        return TR_ERR_NO_MEMORY;
    }
    channel->messages.receive_budget_ns = budget_ns;
    return TR_OK;
}

void tr_messages_deliver(tr_session *session, const tr_envelope *message) {
    session->stats.messages_dropped +=
        session->inbox.count >= MAX_INBOX || !append(&session->inbox, &session->allocator, message);
}

bool tr_messages_receive(tr_session *session, tr_match_message *message) {
    const tr_bytes *inbox = &session->inbox;
    if (session->inbox_read == inbox->count) {
        return false;
    }
    tr_reader unread = tr_reader_of(inbox->items + session->inbox_read, inbox->count - session->inbox_read);
    tr_envelope next = {0};
    if (!tr_messages_next(&unread, &next)) {
        return false;
    }
    session->inbox_read = (uint32_t)(unread.at - inbox->items);
    *message = (tr_match_message){.from = next.from, .to = next.to, .size = (uint32_t)next.size};
    tr_put_bytes(&(tr_writer){message->data, message->data + sizeof message->data, false}, next.data, next.size);
    return true;
}
