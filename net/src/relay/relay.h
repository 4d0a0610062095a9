/* A server in relay mode. It decides each tick as any server does, and then sends its followers what that tick ran
 * with, in place of states. */
#ifndef TR_RELAY_H
#define TR_RELAY_H

#include "keyframes.h"
#include "net/src/session/clients.h"

#include <treering/server.h>

typedef struct tr_relay {
    tr_clients *clients;
    tr_tick_log log;
    uint64_t logged; /* the tick of the log's last record */
    tr_keyframes keyframes;
    uint32_t spectator_delay;
    tr_log_position delayed; /* how far spectators may have the log */
    uint64_t sent_ns;
} tr_relay;

/* Checks the members that are for a relay, or that it has no use for. */
tr_status tr_relay_check_desc(const tr_server_desc *desc, tr_error *error);
/* The ticks of history that a relay keeps, so that it can send the state of the very tick of a desync. */
uint32_t tr_relay_history(const tr_game *game);
/* Call once the world has its first state. A failure is in the session's error. */
tr_status tr_relay_init(tr_relay *relay, tr_clients *clients, const tr_server_desc *desc);
/* Call once the clients are released. A zeroed relay is harmless. */
void tr_relay_release(tr_relay *relay);
/* Sends what is due after so many tick periods. A failure is in the session's error. */
tr_status tr_relay_update(tr_relay *relay, uint32_t periods);
/* Whether no follower needs anything more. */
bool tr_relay_is_done(const tr_relay *relay);

#endif
