/* Asking an address what match it runs, until it answers. */
#ifndef ENQUIRER_H
#define ENQUIRER_H

#include "endpoint.h"

typedef struct enquirer {
    endpoint *end;
    tr_seat seat; /* if the key is refused, it is tried as this seat's; 0 for none */
    bool claimed; /* the endpoint calls as that seat */
    const char *address;
    const tr_game *game;  /* the match must be of this one */
    uint64_t patience_ns; /* for each call */
    tr_enquiry *enquiry;
    tr_answer answer; /* valid until the next call */
} enquirer;

/* With `wants_seat`, it also waits until a seat is offered. If cli_stopped, CLI_OK comes without an answer. */
cli_exit enquirer_ask(enquirer *e, bool wants_seat);
void enquirer_release(enquirer *e);

/* These go by the latest answer. */
/* Once a server has answered, and before a seat is asked for. `records` is refused. */
cli_exit enquirer_prepare_for_server(enquirer *e, bool records);
cli_exit enquirer_check_seat(const enquirer *e);
/* Each lacks only the input function. */
tr_peer_desc enquirer_describe_peer(const enquirer *e);
tr_client_desc enquirer_describe_client(const enquirer *e);

/* Before asking again. False once it should stop. */
bool enquirer_pause(const enquirer *e);

#endif
