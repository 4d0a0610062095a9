/* A match's use of its transport: sealed packets, and what is known of each connection.
 *
 * Nothing is queued here. Whoever has something to say keeps that fact until a send succeeds, so a slow or silent
 * partner costs no memory, and a lack of memory loses nothing. */
#ifndef TR_CHANNEL_H
#define TR_CHANNEL_H

#include "sim/src/cursor.h"
#include "sim/src/error.h"

#include <treering/match.h>

#define TR_SECOND_NS UINT64_C(1000000000)
#define TR_MILLISECOND_NS UINT64_C(1000000)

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
    uint8_t bytes[TR_MAX_MESSAGE];
} tr_packet;

enum { TR_SEAL_SIZE = 4, TR_MESSAGE_ROOM = TR_MAX_MESSAGE - 1 - TR_SEAL_SIZE };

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

enum { TR_MAX_NOTICES = 512 };

typedef struct tr_port {
    tr_transport transport;
    tr_allocator allocator;
    uint64_t given_ns; /* the caller's time */
    uint64_t now_ns, interruption_ns, timeout_ns;
    bool has_time, updating;
    tr_match_stats stats;
    tr_transport_event event;
    bool unhandled;                  /* the event is to be offered again, since memory ran out */
    TR_LIST(tr_match_event) notices; /* a ring */
    uint32_t first_notice;
    tr_match_event spare_notice; /* takes those that are not kept */
    tr_error error;
} tr_port;

/* Release it even if this fails. */
tr_status tr_port_init(tr_port *port, const tr_transport *transport, const tr_allocator *allocator,
                       uint32_t interruption_ms, uint32_t timeout_ms, tr_error *error);
void tr_port_release(tr_port *port);
/* Returns the time since the last call. A clock that goes back stands still. */
uint64_t tr_port_set_time(tr_port *port, uint64_t now_ns);

/* Gives each event to `handle`, up to a limit that keeps a flood from holding up the frame. A handler
 * that gives TR_ERR_NO_MEMORY gets the event again next time. Any other failure counts as a rejected packet. */
typedef tr_status tr_event_handler(void *user, const tr_transport_event *event);
tr_status tr_port_receive(tr_port *port, tr_event_handler *handle, void *user);
void tr_port_flush(const tr_port *port);

tr_status tr_port_out_of_memory(tr_port *port);
/* Takes over the world's error, if `status` is one. */
tr_status tr_port_check(tr_port *port, tr_world *world, tr_status status);
/* TR_ERR_BUSY if an update, the world's own code or one of its listeners is running. */
tr_status tr_port_require_idle(tr_port *port, const tr_world *world, const char *call);

/* Returns the event, for a caller that knows `why`. */
tr_match_event *tr_port_notify(tr_port *port, tr_match_event_kind kind, tr_seat seat, tr_tick tick, const char *format,
                               ...) TR_PRINTF(5);
bool tr_port_take_notice(tr_port *port, tr_match_event *event);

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
