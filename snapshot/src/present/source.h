/* What the driver of a match tells the presentation. */
#ifndef TR_PRESENT_SOURCE_H
#define TR_PRESENT_SOURCE_H

#include "sim/src/store/outbox.h"

#include <treering/present.h>

/* A time between two ticks. */
typedef struct tr_instant {
    tr_tick tick;
    double fraction; /* of the next tick, at least 0 and below 1 */
} tr_instant;

/* Hears what tr_present shows: each effect when it is first reported, and then the frame. */
typedef struct tr_frame_observer {
    void (*on_effect)(struct tr_frame_observer *observer, const tr_world *world, const tr_outbox_entry *effect);
    void (*on_frame)(struct tr_frame_observer *observer, const tr_world *world);
} tr_frame_observer;

/* Knows the nodes that are marked TR_IS_EXTERNAL. Its owner keeps it until the world is destroyed. */
typedef struct tr_external_source {
    tr_instant time; /* at which they are drawn */
    /* Writes a node's packed value at a time close to that. False if it has only its present value. */
    bool (*sample)(const struct tr_external_source *source, tr_id node, tr_instant time, uint8_t *packed);
    /* Whether what is drawn of a node, or with the null id of any, may not be true of that time. */
    bool (*is_stale)(const struct tr_external_source *source, tr_id node);
    /* Whether a node that has vanished has only left the view. */
    bool (*has_left_view)(const struct tr_external_source *source, tr_id node);
    /* Set it to report all that vanishes in the next frame as out of view. That frame clears it. */
    bool emptied;
    tr_frame_observer *observer; /* optional */
} tr_external_source;

/* Call once, before tr_present_set_fraction. `source` may be NULL. It fails only for lack of memory. */
tr_status tr_present_attach_driver(tr_world *world, tr_external_source *source);

/* Call after each update, with how much of the next tick has passed. Once a tick is `overdue`, the fraction stays at 1
 * until it has run, so that nothing is drawn going back. */
void tr_present_set_fraction(tr_world *world, double fraction, bool overdue);

/* Whether listeners have heard of an effect, and await its confirmation. */
bool tr_present_has_predicted(const tr_world *world, tr_id effect);

#endif
