/* Asking an address what match it runs, until it answers and has a seat. */
#ifndef ENQUIRER_H
#define ENQUIRER_H

#include "endpoint.h"

enum { ENQUIRER_PATIENCE_SECONDS = 10 };

typedef struct enquirer {
    endpoint *end;
    tr_seat seat; /* if the key is refused, it is tried as this seat's; 0 for none */
    bool claimed; /* the endpoint calls as that seat */
    const char *address;
    const tr_game *game;  /* the match must be of this one */
    uint64_t patience_ns; /* for each call */
    bool spectates, records;
    uint64_t retry_until_ns; /* 0 until it has been refused */
    tr_enquiry *enquiry;
    tr_answer answer; /* valid until the next call */
} enquirer;

/* The steps of joining. If cli_stopped, each gives CLI_OK without an answer. */
/* Learns what the match is, and refuses options that do not fit it. */
cli_exit enquirer_begin(enquirer *e);
/* Before each attempt to play. */
cli_exit enquirer_find_seat(enquirer *e);
/* Once the peer or client that was refused is destroyed. CLI_OK, after a pause, if another attempt should follow. */
cli_exit enquirer_retry(enquirer *e, const tr_match_event *refusal);
void enquirer_release(enquirer *e);

/* These go by the latest answer, and lack only the input function. */
tr_peer_desc enquirer_describe_peer(const enquirer *e);
tr_client_desc enquirer_describe_client(const enquirer *e);

#endif
