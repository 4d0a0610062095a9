/* This process's end of a match: a UDP port, with simulated conditions on what it sends. */
#ifndef ENDPOINT_H
#define ENDPOINT_H

#include "conditions.h"
#include "key.h"
#include "options.h"

enum { ENDPOINT_DEFAULT_PORT = 7777, ENDPOINT_SPECTATOR = TR_MAX_SEATS /* the number of a relay's key for watching */ };

typedef struct endpoint_options {
    key_options key;
    uint64_t port;
    const char *bind; /* NULL for loopback */
    conditions_options conditions;
} endpoint_options;

typedef struct endpoint {
    const endpoint_options *options;
    uint64_t seed;
    tr_key key;                    /* as it was given or made */
    const tr_datagrams *datagrams; /* in place of a port, or NULL */
    tr_udp *udp;
    tr_conditioner *conditioner;
    tr_transport transport;
} endpoint;

/* Adds only --port and --bind. */
void endpoint_add_address_options(endpoint_options *options, cli_table *table);
void endpoint_add_options(endpoint_options *options, cli_table *table);

/* Opens the port. `desc` has what the options do not decide, such as `per_seat`. Close it even if this fails. */
cli_exit endpoint_open(endpoint *end, const endpoint_options *options, tr_udp_desc desc, uint64_t seed);
/* The same over other datagrams, which must outlive the endpoint. */
cli_exit endpoint_open_over(endpoint *end, const endpoint_options *options, const tr_key *key,
                            const tr_datagrams *datagrams, uint64_t seed);
/* Opens a joiner's endpoint anew, to call as that seat. */
cli_exit endpoint_claim_seat(endpoint *end, tr_seat seat, const tr_key *key);
void endpoint_close(endpoint *end);

typedef struct endpoint_address {
    char text[TR_MAX_ADDRESS + 1];
} endpoint_address;

/* Returns whether a value of --bind stands for all of this machine's addresses. */
bool endpoint_is_wildcard(const char *bind);
/* Returns the address of the endpoint's port on `host`, as `join` takes it. */
endpoint_address endpoint_address_at(const endpoint *end, const char *host);

/* Returns the address that the endpoint listens on. */
endpoint_address endpoint_own_address(const endpoint *end);
/* Prints that address. */
void endpoint_announce(const endpoint *end);
/* Prints the command to join with: on standard output, unless that is kept for JSON. `seat` is 0 for a key that all
 * share. Seats 0 and 1 also get a heading. */
void endpoint_invite(const endpoint *end, const cli_common *common, tr_seat seat, const tr_key *key);
/* Invites a relay's spectators, who share a key that opens no seat. */
cli_exit endpoint_invite_spectators(const endpoint *end, const cli_common *common);
/* Announces a server, and invites seats 1 to `seats`, each with its own key. */
cli_exit endpoint_invite_seats(const endpoint *end, const cli_common *common, uint32_t seats);

#endif
