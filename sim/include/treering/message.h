/* Messages to an instance id. Register the payload as a type of category TR_MESSAGE, and add a system with
 * `on_message` for it. That system checks the address, so it reads the type of every node that it delivers to.
 *
 * A message for this scene is simulated state, and arrives in the next tick. Those of one type arrive in the
 * order they were sent, and then come those from other scenes. For those, a node of a type that the system does not
 * declare counts as gone. */
#ifndef TREERING_MESSAGE_H
#define TREERING_MESSAGE_H

#include <treering/command.h>

TR_BEGIN_C

/* `payload` may be NULL for all zero. Whether `to` is alive is only checked on arrival. */
TR_API tr_status tr_send(tr_world *world, tr_id to, tr_type message, const void *payload);

/* With TR_OK, the message is for another location: pass it to tr_submit on the world of
 * tr_location_of(message->to). With TR_ERR_GONE, it arrived here and its node was gone.
 *
 * Each comes once, in order, from the call that makes its tick final, so no rollback can take it back. The world
 * can be read but not changed. */
typedef void tr_router_fn(tr_world *world, const tr_command *message, tr_status status, void *user);

/* Sets the router, or with NULL removes it. A message is dropped if there is none when its tick becomes final. The
 * simulation is the same either way, so a replay or a second peer need not forward it again. */
TR_API tr_status tr_set_router(tr_world *world, tr_router_fn *router, void *user);

TR_END_C
#endif
