#include "transport_user.h"

#include <string.h>

static void note(transport_user *s, const tr_transport_event *event) {
    if (event->kind == TR_TRANSPORT_CONNECTED) {
        s->connected++;
        s->connection = event->connection;
        s->identity = event->identity;
    } else if (event->kind == TR_TRANSPORT_DISCONNECTED) {
        s->disconnected++;
    } else {
        require(event->size <= sizeof s->latest, "a message has %zu bytes", event->size);
        s->size = event->size;
        if (s->size > 0) {
            memcpy(s->latest, event->data, s->size);
        }
        memcpy(&s->numbers[s->received++ % TRANSPORT_USER_NUMBERS], s->latest, sizeof(uint32_t));
    }
}

void transport_user_poll(transport_user *s, uint64_t now_ns) {
    for (tr_transport_event event; s->transport.poll(s->transport.user, now_ns, &event);) {
        note(s, &event);
    }
    if (s->transport.flush) {
        s->transport.flush(s->transport.user);
    }
}

tr_status transport_user_dial(transport_user *s, const char *address) {
    return s->transport.connect(s->transport.user, address, &s->connection);
}

void transport_user_hang_up(transport_user *s) {
    s->transport.disconnect(s->transport.user, s->connection);
}

tr_status transport_user_send(transport_user *s, bool reliable, const void *data, size_t size) {
    const tr_transport *t = &s->transport;
    return (reliable ? t->send_reliable : t->send_unreliable)(t->user, s->connection, data, size);
}

tr_status transport_user_send_number(transport_user *s, bool reliable, uint32_t number, size_t size) {
    static uint8_t bytes[2 * TR_MAX_RELIABLE];
    memcpy(bytes, &number, sizeof number);
    return transport_user_send(s, reliable, bytes, size);
}

uint32_t transport_user_fill_backlog(transport_user *s) {
    for (uint32_t count = 0;; count++) {
        const tr_status status = transport_user_send_number(s, true, count, TR_MAX_RELIABLE);
        if (status == TR_ERR_LIMIT) {
            return count;
        }
        require(!status && count < 1000, "message %u gave %s", count, tr_status_name(status));
    }
}

bool transport_user_counted_to(const transport_user *s, uint32_t count) {
    bool same = s->received == count && count <= TRANSPORT_USER_NUMBERS;
    for (uint32_t i = 0; same && i < count; i++) {
        same = s->numbers[i] == i;
    }
    return same;
}

bool transport_user_far_end_is(const transport_user *s, const char *address) {
    const tr_transport *t = &s->transport;
    char text[TR_MAX_ADDRESS + 1];
    const bool needs_room_for_nul = !t->address(t->user, s->connection, text, strlen(address));
    return needs_room_for_nul && t->address(t->user, s->connection, text, strlen(address) + 1) &&
           strcmp(text, address) == 0;
}
