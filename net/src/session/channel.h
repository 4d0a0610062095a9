/* A channel is one connection of a match. It seals and counts packets, and measures the round trip.
 *
 * Packets are not queued here. A sender remembers that it has something to say until a send succeeds, so a slow or
 * silent receiver costs no memory, and a lack of memory loses nothing. */
#ifndef TR_CHANNEL_H
#define TR_CHANNEL_H

#include "session.h"
#include "sim/src/base/cursor.h"

/* The first byte of a packet. docs/protocol.md gives the rest. */
typedef enum tr_packet_kind {
    TR_PACKET_HELLO = 1,
    TR_PACKET_BYE = 2,
    TR_PACKET_ENQUIRY = 3,
    TR_PACKET_ANSWER = 4,
    TR_PACKET_PING = 5,
    TR_PACKET_ROSTER = 6,
    TR_PACKET_BATCH = 7,
    TR_PACKET_STATE_REQUEST = 8,
    TR_PACKET_FRAGMENT = 9,
    TR_PACKET_MESSAGES = 10,
    TR_PACKET_RESULT = 11,
    TR_PACKET_BALLOT = 12,
    TR_PACKET_STATE = 16,
    TR_PACKET_REPORT = 17,
    TR_PACKET_COMMANDS = 18,
    TR_PACKET_WAIT = 19,
    TR_PACKET_TICKS = 24,
    TR_PACKET_MORE_TICKS = 25,
    TR_PACKET_PROGRESS = 26,
    TR_PACKET_INPUTS = 0x80 /* with flags in the other bits */
} tr_packet_kind;

typedef struct tr_packet {
    tr_writer writer;
    bool reliable;
    uint8_t bytes[TR_MAX_RELIABLE];
} tr_packet;

enum { TR_SEAL_SIZE = 4, TR_MAX_PACKET_BODY = TR_MAX_RELIABLE - 1 - TR_SEAL_SIZE, TR_READING_SIZE = 5 };

/* Returns the writer for what follows the first byte. */
tr_writer *tr_packet_begin(tr_packet *packet, uint8_t kind, bool reliable);

/* Measures a connection from *readings*: a few bytes that ride on its packets. */
typedef struct tr_meter {
    uint8_t sent, received; /* counts of readings */
    bool heard;
    uint16_t stamp;             /* the other side's latest time */
    uint64_t stamp_ns;          /* when that came */
    uint32_t round_trips, gaps; /* samples so far */
} tr_meter;

/* One connection's share of the game's messages; see messages.h. */
typedef struct tr_message_queue {
    tr_bytes outgoing;
    bool congested; /* the transport refused the latest packet of them */
    uint64_t next_send_ns, receive_budget_ns;
} tr_message_queue;

typedef struct tr_channel {
    tr_connection connection;
    uint64_t heard_ns;
    uint64_t address_hash; /* of the other side, or 0 if the transport does not tell */
    tr_meter meter;
    tr_message_queue messages;
    tr_link_stats stats;
} tr_channel;

/* Begins to connect. */
tr_status tr_channel_dial(tr_session *session, tr_channel *channel, const char *address, tr_error *error);
/* Call for TR_TRANSPORT_CONNECTED. */
void tr_channel_connected(const tr_session *session, tr_channel *channel, tr_connection connection);
/* Call once the connection has ended. Only the statistics stay. */
void tr_channel_release(const tr_session *session, tr_channel *channel);
/* Writes the other side's address. False if the transport does not tell. */
bool tr_channel_address(const tr_session *session, const tr_channel *channel, char text[TR_MAX_ADDRESS + 1]);
/* Returns true once for each change of the other side's address, and then writes the new one. */
bool tr_channel_has_moved(const tr_session *session, tr_channel *channel, char text[TR_MAX_ADDRESS + 1]);

/* False if the transport did not take the packet. */
bool tr_channel_send(tr_session *session, tr_channel *channel, tr_packet *packet);
/* Counts a packet and checks its seal. Returns its first byte and leaves the reader on the rest, or returns 0. */
uint8_t tr_channel_unseal(tr_session *session, tr_channel *channel, const tr_transport_event *event, tr_reader *reader);

static inline uint64_t tr_channel_silence(const tr_session *session, const tr_channel *channel) {
    return session->now_ns - channel->heard_ns;
}

void tr_meter_write(const tr_session *session, tr_channel *channel, tr_writer *writer);
/* Takes TR_READING_SIZE bytes. False for a reading that is repeated or out of date. */
bool tr_meter_read(const tr_session *session, tr_channel *channel, const uint8_t *reading);

#endif
