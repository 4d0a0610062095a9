/* Events: immediate calls from one part of the game logic to any number of subscribers. Nothing is stored. Register the
 * payload as a type of category TR_EVENT. */
#ifndef TREERING_EVENT_H
#define TREERING_EVENT_H

#include <treering/world.h>

TR_BEGIN_C

/* Handles an event, with the `node` and `payload` that tr_publish was given. Like a hook, a subscriber runs at once,
 * under the declaration of the system that published the event. */
typedef void tr_event_fn(tr_world *world, tr_id node, const void *payload, void *user);

/* Adds a subscriber to an event type. Call this before the first step. */
TR_API tr_status tr_subscribe(tr_world *world, tr_type event, tr_event_fn *subscriber, void *user);

/* Adds a subscriber as tr_subscribe does, but a client of a server skips this subscriber. */
TR_API tr_status tr_subscribe_server_only(tr_world *world, tr_type event, tr_event_fn *subscriber, void *user);

/* Calls an event's subscribers at once, in the order they subscribed. `node` is the node that the event is about, and
 * the default cause of what the subscribers create; it may be null. `payload` may be NULL for all zero. */
TR_API tr_status tr_publish(tr_world *world, tr_id node, tr_type event, const void *payload);

TR_END_C
#endif
