/* What the driver of a match tells the presentation. */
#ifndef TR_PRESENT_SOURCE_H
#define TR_PRESENT_SOURCE_H

#include <treering/present.h>

/* Knows the nodes that are marked TR_IS_EXTERNAL. Its owner keeps it until the world is destroyed. */
typedef struct tr_external_source {
    /* Writes a node's packed value as it is to be drawn. False if it has only its present value. */
    bool (*sample)(const struct tr_external_source *source, tr_id node, uint8_t *packed);
    /* Whether a node that has vanished has only left the view. */
    bool (*has_left_view)(const struct tr_external_source *source, tr_id node);
    /* Set it to report all that vanishes in the next frame as out of view. That frame clears it. */
    bool emptied;
} tr_external_source;

/* Call once, before tr_present_set_fraction. `source` may be NULL. It fails only for lack of memory. */
tr_status tr_present_attach_driver(tr_world *world, tr_external_source *source);

/* Call after each update, with how much of the next tick has passed. Once a tick is `overdue`, the fraction stays at 1
 * until it has run, so that nothing is drawn going back. */
void tr_present_set_fraction(tr_world *world, double fraction, bool overdue);

#endif
