/* Asking an address what match it runs, until it answers and has a seat. */
#ifndef ENQUIRER_H
#define ENQUIRER_H

#include "endpoint.h"

enum { ENQUIRER_TIMEOUT_SECONDS = 10 };

typedef struct enquirer {
    endpoint *end;
    tr_seat seat; /* if the key is refused, it is tried as this seat's; 0 for none */
    bool claimed; /* the endpoint calls as that seat */
    const char *address;
    const tr_game *game; /* the match must be of this one */
    uint64_t timeout_ns; /* for each call */
    bool spectates, records;
    bool has_answered;       /* to any call so far */
    uint64_t retry_until_ns; /* 0 until the first refusal */
    tr_enquiry *enquiry;
    tr_answer answer; /* valid until the next call */
} enquirer;

/* The steps of joining. If cli_stopped, each gives CLI_OK without an answer. */
/* Learns what the match is, and refuses options that do not fit it. */
cli_exit enquirer_begin(enquirer *e);
/* Asks for a seat. Call it before each attempt to play. */
cli_exit enquirer_find_seat(enquirer *e);
/* Returns CLI_OK, after a pause, if another attempt should follow a refusal. Stop the refused player first. */
cli_exit enquirer_retry(enquirer *e, const tr_match_event *refusal);
void enquirer_release(enquirer *e);

cli_mode enquirer_mode(const enquirer *e);
/* Each makes a descriptor from the latest answer, complete except for the input function. */
tr_peer_desc enquirer_describe_peer(const enquirer *e);
tr_client_desc enquirer_describe_client(const enquirer *e);

#endif
