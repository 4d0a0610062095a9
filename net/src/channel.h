/* A channel is one connection of a match: its sealed packets, and what is known of it.
 *
 * Nothing is queued here. Whoever has something to say keeps that fact until a send succeeds, so a slow or silent
 * partner costs no memory, and a lack of memory loses nothing. */
#ifndef TR_CHANNEL_H
#define TR_CHANNEL_H

#include "port.h"
#include "sim/src/base/cursor.h"

/* The first byte of a packet. docs/protocol.md gives the rest. */
typedef enum tr_packet_kind {
    TR_PACKET_HELLO = 1,
    TR_PACKET_BYE = 2,
    TR_PACKET_ENQUIRY = 3,
    TR_PACKET_ANSWER = 4,
    TR_PACKET_PING = 5,
    TR_PACKET_ROSTER = 6,
    TR_PACKET_RELAY = 7,
    TR_PACKET_ASK = 8,
    TR_PACKET_FRAGMENT = 9,
    TR_PACKET_STATE = 16,
    TR_PACKET_REPORT = 17,
    TR_PACKET_COMMANDS = 18,
    TR_PACKET_WAIT = 19,
    TR_PACKET_INPUTS = 0x80 /* with flags in the other bits */
} tr_packet_kind;

typedef struct tr_packet {
    tr_writer writer;
    bool reliable;
    uint8_t bytes[TR_MAX_RELIABLE];
} tr_packet;

enum { TR_SEAL_SIZE = 4, TR_MESSAGE_ROOM = TR_MAX_RELIABLE - 1 - TR_SEAL_SIZE };

/* Returns the writer for what follows the first byte. */
tr_writer *tr_packet_begin(tr_packet *packet, uint8_t kind, bool reliable);

/* Measures a connection from a few bytes that ride on its packets. */
typedef struct tr_meter {
    uint8_t sent, received; /* counts of readings */
    bool heard;
    uint16_t stamp;             /* the other side's latest */
    uint64_t stamp_ns;          /* when it came */
    uint32_t round_trips, gaps; /* samples so far */
} tr_meter;

typedef struct tr_channel {
    tr_connection connection;
    uint64_t heard_ns;
    tr_meter meter;
    tr_link_stats stats;
} tr_channel;

tr_status tr_channel_dial(tr_port *port, tr_channel *channel, const char *address, tr_error *error);
/* False if the transport did not take it. */
bool tr_channel_send(tr_port *port, tr_channel *channel, tr_packet *packet);
/* Counts a packet and checks its seal. Returns its first byte and leaves the reader on the rest, or returns 0. */
uint8_t tr_channel_open(tr_port *port, tr_channel *channel, const tr_transport_event *event, tr_reader *reader);

static inline uint64_t tr_channel_silence(const tr_port *port, const tr_channel *channel) {
    return port->now_ns - channel->heard_ns;
}

enum { TR_READING_SIZE = 5 };
void tr_meter_write(const tr_port *port, tr_channel *channel, tr_writer *writer);
/* Takes TR_READING_SIZE bytes. False for a reading that is repeated or out of date. */
bool tr_meter_read(const tr_port *port, tr_channel *channel, const uint8_t *reading);

#endif
