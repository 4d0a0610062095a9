/* Messages addressed to a node's id, in this scene or another. Register the payload as a type of category TR_MESSAGE,
 * and add a system with `on_message` for that type. The system checks each address, so it must declare as read the type
 * of every node that it delivers to.
 *
 * A message within the scene is simulated state, and arrives in the next tick. Messages of one type arrive in the order
 * they were sent, followed by those from other scenes. If a message from another scene is addressed to a type that the
 * system does not declare, its node counts as gone. */
#ifndef TREERING_MESSAGE_H
#define TREERING_MESSAGE_H

#include <treering/command.h>

TR_BEGIN_C

/* Sends a message to a node. `payload` is copied, and may be NULL for all zero. Whether `to` is alive is checked only
 * when the message arrives. */
TR_API tr_status tr_send(tr_world *world, tr_id to, tr_type message, const void *payload);

/* Receives a message that this world cannot deliver. With `status` TR_OK, the message is for another scene: pass it to
 * tr_submit on the world whose location is tr_location_of(message->to). With TR_ERR_GONE, the message arrived in this
 * scene, but its node was gone.
 *
 * The router gets each message once, in order, during the call that makes the message's tick final, so no rollback can
 * take the message back. The router may read the world but not change it. */
typedef void tr_router_fn(tr_world *world, const tr_command *message, tr_status status, void *user);

/* Sets the world's router, or with NULL removes it. A message is dropped if there is no router when its tick becomes
 * final. The simulation is the same either way, so a replay or a second peer need not forward the message again. */
TR_API tr_status tr_set_router(tr_world *world, tr_router_fn *router, void *user);

TR_END_C
#endif
