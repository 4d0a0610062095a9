/* The connection to the server: making it, keeping it, and making it again. */
#ifndef TR_CLIENT_UPLINK_H
#define TR_CLIENT_UPLINK_H

#include "receiver.h"

typedef enum tr_uplink_state {
    TR_UPLINK_WAITING, /* to dial again */
    TR_UPLINK_DIALING,
    TR_UPLINK_HANDSHAKE,
    TR_UPLINK_SEATED,
    TR_UPLINK_CLOSED /* for good */
} tr_uplink_state;

typedef struct tr_uplink {
    tr_driver *driver;
    tr_receiver *receiver;
    char address[TR_MAX_ADDRESS + 1];
    tr_hello hello;

    tr_uplink_state state;
    tr_channel channel;
    uint32_t seatings; /* how many connections have got a seat */
    uint32_t refusals; /* of its seat, since it last had it */
    bool hello_due, interrupted;
    bool deferred; /* the latest call found the server in another match */
    bool finished; /* the client has all of the last state */
    uint64_t dialed_ns, reported_ns;
} tr_uplink;

tr_status tr_uplink_dial(tr_uplink *uplink, tr_error *error);
/* `user` is the uplink. */
tr_event_handler tr_uplink_handle;
/* Dials again, times out, and sends the hello and the game's messages, as they are due. */
void tr_uplink_update(tr_uplink *uplink);
/* Sends the acknowledgements and the inputs. Without `new_input`, only if the last report is a while ago. */
void tr_uplink_report(tr_uplink *uplink, bool new_input);
/* False if the transport did not take them. */
bool tr_uplink_send_commands(tr_uplink *uplink, uint64_t tick, const uint8_t *commands, size_t size);
/* Ends the connection, if there is one. */
void tr_uplink_hang_up(tr_uplink *uplink, tr_bye why);

#endif
