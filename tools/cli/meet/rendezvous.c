#include "rendezvous.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#define SECOND_NS UINT64_C(1000000000)
#define MESSAGE_NS (SECOND_NS / RENDEZVOUS_RATE)
#define EACH_MEMBER(member, r) \
    for (rendezvous_member * (member) = (r)->members; (member) < (r)->members + (r)->count; (member)++)

static const meet_name anyone = {{0}};

static bool is_named(const meet_name *a, const meet_name *b) {
    return memcmp(a, b, sizeof *a) == 0;
}

static bool share_room(const rendezvous_member *member, const rendezvous_member *other) {
    /* In constant time, so that the delay of an answer gives no token away. */
    uint8_t difference = 0;
    for (size_t i = 0; i < sizeof member->room.bytes; i++) {
        difference |= member->room.bytes[i] ^ other->room.bytes[i];
    }
    return other != member && other->entered && difference == 0;
}

static void answer(const rendezvous *r, tr_connection connection, meet_verdict verdict) {
    const meet_answer message = {MEET_ANSWER, (uint8_t)verdict};
    (void)r->transport.send_reliable(r->transport.user, connection, &message, sizeof message);
}

static void refuse(rendezvous *r, tr_connection connection, meet_verdict verdict) {
    answer(r, connection, verdict);
    r->transport.disconnect(r->transport.user, connection);
    r->stats.refused++;
}

/* The last member takes its place. */
static void forget(rendezvous *r, rendezvous_member *member) {
    *member = r->members[--r->count];
}

static void disconnect_member(rendezvous *r, rendezvous_member *member, meet_verdict verdict) {
    refuse(r, member->connection, verdict);
    forget(r, member);
}

/* Leaves out the port, and the half of an IPv6 address that one machine can choose. */
static void find_origin(const rendezvous *r, rendezvous_member *member) {
    char text[TR_MAX_ADDRESS + 1] = "";
    uint8_t ip[16];
    if (!r->transport.address || !r->transport.address(r->transport.user, member->connection, text, sizeof text)) {
        return;
    }
    text[strcspn(text, text[0] == '[' ? "%]" : ":")] = '\0';
    if (text[0] == '[' && inet_pton(AF_INET6, text + 1, ip) == 1) {
        memset(ip + 8, 0, 8);
        (void)inet_ntop(AF_INET6, ip, text, sizeof text);
    }
    (void)snprintf(member->origin, sizeof member->origin, "%.47s", text);
}

static void admit(rendezvous *r, tr_connection connection, uint64_t now_ns) {
    rendezvous_member newcomer = {.connection = connection, .end_ns = now_ns + RENDEZVOUS_ENTER_SECONDS * SECOND_NS};
    find_origin(r, &newcomer);
    uint32_t from_same_origin = 0;
    EACH_MEMBER(other, r) {
        from_same_origin += strcmp(other->origin, newcomer.origin) == 0;
    }
    if (from_same_origin >= RENDEZVOUS_MAX_PER_ADDRESS || r->count == RENDEZVOUS_MAX_MEMBERS) {
        refuse(r, connection, MEET_ADDRESS_FULL);
    } else {
        r->members[r->count++] = newcomer;
    }
}

static meet_verdict read_entry(rendezvous_member *member, const uint8_t *bytes, size_t size) {
    meet_enter entry;
    if (size >= 2 && bytes[0] == MEET_ENTER && bytes[1] != MEET_VERSION) {
        return MEET_OTHER_VERSION;
    }
    if (size != sizeof entry || bytes[0] != MEET_ENTER) {
        return MEET_BAD_MESSAGE;
    }
    memcpy(&entry, bytes, sizeof entry);
    member->room = entry.room;
    member->name = entry.name;
    return is_named(&entry.name, &anyone) ? MEET_BAD_MESSAGE : MEET_WELCOME;
}

/* A member that has lost its connection comes back with its name, perhaps before the old connection has timed out. */
static void enter(rendezvous *r, rendezvous_member *member, const tr_transport_event *event, uint64_t now_ns) {
    meet_verdict verdict = read_entry(member, event->data, event->size);
    rendezvous_member *former = NULL;
    uint32_t others = 0;
    EACH_MEMBER(other, r) {
        if (share_room(member, other)) {
            former = is_named(&other->name, &member->name) ? other : former;
            others++;
        }
    }
    verdict = verdict == MEET_WELCOME && !former && others >= RENDEZVOUS_MAX_IN_ROOM ? MEET_ROOM_FULL : verdict;
    if (verdict != MEET_WELCOME) {
        disconnect_member(r, member, verdict);
        return;
    }
    member->entered = true;
    member->end_ns = now_ns + RENDEZVOUS_LIFE_SECONDS * SECOND_NS;
    r->stats.entered++;
    answer(r, member->connection, MEET_WELCOME);
    if (former) {
        disconnect_member(r, former, MEET_REPLACED);
    }
}

/* A member's messages to anyone go to each of the others in turn. */
static const rendezvous_member *find_receiver(rendezvous *r, rendezvous_member *sender, const meet_name *to) {
    const rendezvous_member *fitting[RENDEZVOUS_MAX_IN_ROOM];
    uint32_t count = 0;
    EACH_MEMBER(other, r) {
        if ((is_named(to, &anyone) || is_named(to, &other->name)) && share_room(sender, other)) {
            fitting[count++] = other;
        }
    }
    sender->turn += is_named(to, &anyone);
    return count ? fitting[(sender->turn - 1) % count] : NULL;
}

static bool is_within_rate(rendezvous_member *member, uint64_t now_ns) {
    const uint64_t paid_ns = (member->paid_ns > now_ns ? member->paid_ns : now_ns) + MESSAGE_NS;
    if (paid_ns - now_ns > RENDEZVOUS_BURST * MESSAGE_NS) {
        return false;
    }
    member->paid_ns = paid_ns;
    return true;
}

static void pass_on(rendezvous *r, rendezvous_member *sender, const tr_transport_event *event, uint64_t now_ns) {
    const uint8_t *bytes = event->data;
    meet_name to;
    if (event->size < MEET_MESSAGE_HEAD || event->size > sizeof(meet_message) || bytes[0] != MEET_MESSAGE) {
        disconnect_member(r, sender, MEET_BAD_MESSAGE);
        return;
    }
    memcpy(&to, bytes + offsetof(meet_message, to), sizeof to);
    const rendezvous_member *receiver = is_within_rate(sender, now_ns) ? find_receiver(r, sender, &to) : NULL;
    const bool passed =
        receiver && r->transport.send_unreliable(r->transport.user, receiver->connection, bytes, event->size) == TR_OK;
    r->stats.passed += passed;
    r->stats.dropped += !passed;
}

static void handle(rendezvous *r, const tr_transport_event *event, uint64_t now_ns) {
    if (event->kind == TR_TRANSPORT_CONNECTED) {
        admit(r, event->connection, now_ns);
        return;
    }
    EACH_MEMBER(member, r) {
        if (member->connection.number != event->connection.number) {
            continue;
        }
        if (event->kind == TR_TRANSPORT_DISCONNECTED) {
            forget(r, member);
        } else {
            (member->entered ? pass_on : enter)(r, member, event, now_ns);
        }
        return;
    }
}

void rendezvous_update(rendezvous *r, uint64_t now_ns) {
    for (tr_transport_event event = {0}; r->transport.poll(r->transport.user, now_ns, &event);) {
        handle(r, &event, now_ns);
    }
    for (uint32_t i = r->count; i-- > 0;) {
        if (now_ns >= r->members[i].end_ns) {
            disconnect_member(r, &r->members[i], MEET_TIME_UP);
        }
    }
    if (r->transport.flush) {
        r->transport.flush(r->transport.user);
    }
}
