/* `--via`: a match whose datagrams go by ICE, with a rendezvous for its lobby. */
#ifndef VIA_H
#define VIA_H

#include "common/endpoint.h"

/* Other users of a machine can read a process's arguments, but not its environment. */
#define VIA_USER_VARIABLE "TREERING_TURN_USER"
#define VIA_PASSWORD_VARIABLE "TREERING_TURN_PASSWORD"

typedef struct via_options {
    const char *address, *stun, *turn;
    const char *turn_user, *turn_password; /* via_check reads them */
} via_options;

/* How the link to a seat was last seen. */
typedef enum via_path { VIA_NO_PATH, VIA_DIRECT, VIA_RELAYED } via_path;

typedef struct via via;

/* via_options.c */
void via_add_options(via_options *options, cli_table *table);
/* Refuses options that do not go together. `port_is_given` is about --port. */
cli_exit via_check(via_options *options, bool port_is_given);
/* Returns whether the rendezvous is on loopback, where only this machine can reach it. */
bool via_is_local(const via_options *options);
/* Says who can reach a host. If it `invites`, prints the command to join with, as endpoint_invite does. */
void via_announce(const via_options *options, const endpoint *end, const cli_common *common, bool invites);

/* via.c, or via_none.c in a build without ICE */
/* Enters the match's room, and opens the endpoint on ICE. Close both even if this fails, the endpoint first. If
 * cli_stopped, this and the next give CLI_OK early. */
cli_exit via_open(via **opened, const via_options *options, endpoint *end, const endpoint_options *where, uint64_t seed,
                  uint64_t timeout_ns);
/* Finds a member that takes joiners, and a path to it. Its address lasts as long as `v`. */
cli_exit via_find_player(via *v, uint64_t timeout_ns, const char **address);
/* Says whether this process answers joiners who look for a player. */
void via_take_joiners(via *v, bool takes);
via_path via_path_to(const via *v, const char *address);
/* `v` may be NULL. */
void via_close(via *v);

#endif
