/* The packets that only a client has on its uplink: states and waits from the server, and reports to it. */
#ifndef TR_CLIENT_EXCHANGE_H
#define TR_CLIENT_EXCHANGE_H

#include "net/src/session/uplink.h"
#include "receiver.h"

typedef struct tr_exchange {
    tr_uplink *uplink;
    tr_receiver *receiver;
    bool finished; /* the last state has been drawn */
} tr_exchange;

/* Their user is the tr_exchange. */
extern const tr_uplink_handlers tr_exchange_handlers;

/* Sends the acknowledgements and the inputs. With no input after the tick `reported`, only if the last report is a
 * while ago. */
void tr_exchange_report(const tr_exchange *exchange, uint64_t reported);

#endif
