/* Events: calls from one part of the logic to any number of others. Nothing is stored. Register the payload as a
 * type of category TR_EVENT. */
#ifndef TREERING_EVENT_H
#define TREERING_EVENT_H

#include <treering/world.h>

TR_BEGIN_C

/* Runs as a hook does: at once, and under the declaration of the system that published. */
typedef void tr_event_fn(tr_world *world, tr_id node, const void *payload, void *user);

/* Before the first step. */
TR_API tr_status tr_subscribe(tr_world *world, tr_type event, tr_event_fn *subscriber, void *user);
/* The same, but a client skips this subscriber. */
TR_API tr_status tr_subscribe_server_only(tr_world *world, tr_type event, tr_event_fn *subscriber, void *user);

/* Calls the subscribers in the order they subscribed. `node` is whom the event is about, and the default cause of
 * what they create; it may be null. `payload` may be NULL for all zero. */
TR_API tr_status tr_publish(tr_world *world, tr_id node, tr_type event, const void *payload);

TR_END_C
#endif
