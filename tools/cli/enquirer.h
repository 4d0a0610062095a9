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
/* From now on it calls as `seat`, which the key proves. */
cli_exit enquirer_claim_seat(enquirer *e, const tr_key *key);
void enquirer_release(enquirer *e);

/* Before asking again. False once it should stop. */
bool enquirer_pause(const enquirer *e);

#endif
