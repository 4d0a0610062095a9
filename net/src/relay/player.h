/* A peer in relay mode: a player, or a spectator. It simulates everything, and has one connection, to the relay. */
#ifndef TR_RELAY_PLAYER_H
#define TR_RELAY_PLAYER_H

#include "pacing.h"
#include "verifier.h"

#include <treering/peer.h>

/* Each part uses only those before it. */
typedef struct tr_relay_player {
    tr_uplink uplink;
    tr_downlink downlink;
    tr_verifier verifier;
    tr_pacing pacing;
    uint32_t ready_seating; /* the connection on which it has caught up, as a count of `seatings` */
} tr_relay_player;

/* Checks the seats and what else is particular to a peer with a relay. */
tr_status tr_relay_player_check_desc(const tr_peer_desc *desc, tr_error *error);
/* Starts a driver that has its session, window and the game's callbacks, and begins to connect. Release the player, and
 * then the driver, even if this fails. */
tr_status tr_relay_player_start(tr_relay_player *player, tr_driver *driver, const tr_peer_desc *desc, tr_error *error);
void tr_relay_player_release(tr_relay_player *player);

/* These do for a relay's player what the tr_peer calls of the same names say. A failure is in the session's error. */

tr_status tr_relay_player_update(tr_relay_player *player, double seconds);
tr_status tr_relay_player_submit(tr_relay_player *player, const tr_command *command);
tr_status tr_relay_player_send(tr_relay_player *player, tr_seat to, const void *data, size_t size);

#endif
