/* A shadow is a copy of one type's rows as the last frame reported them. Comparing it with the arena, in just the rows
 * that were touched, gives the net change. */
#ifndef TR_SHADOW_H
#define TR_SHADOW_H

#include "sim/src/store/tracker.h"
#include "source.h"

#include <treering/present.h>

typedef struct tr_shown_node {
    tr_id id, parent;
    uint64_t key;
    tr_seat owner;
    bool component, external;
} tr_shown_node;

typedef struct tr_shadow {
    TR_LIST(tr_shown_node) nodes;
    tr_values values;
    tr_map moved_rows;          /* during a comparison: the rows whose node was in another row at the last frame */
    TR_LIST(uint32_t) switched; /* the changes whose node has become external, or has ceased to be */
    tr_values corrections;      /* their `corrected` values */
} tr_shadow;

typedef TR_LIST(tr_change) tr_changes;

/* The times at which a frame was drawn. */
typedef struct tr_shown_time {
    tr_tick tick;    /* that the shadows are of */
    double fraction; /* the tick fraction */
    tr_instant external;
} tr_shown_time;

/* What all the comparisons of one frame share. */
typedef struct tr_frame {
    const tr_tracker *tracker;
    const tr_external_source *source; /* may be NULL */
    tr_shown_time shown;
} tr_frame;

/* Adds the type's changes since the previous frame. The journal must be sealed. It is harmless
 * to call it again. False if memory runs out. */
bool tr_shadow_compare(tr_shadow *shadow, tr_world *world, uint32_t type, const tr_frame *frame, tr_changes *changes);
/* After a comparison, makes the shadow equal to the arena. This invalidates the pointers in the changes. */
void tr_shadow_catch_up(tr_shadow *shadow, tr_arena *arena, const tr_tracker *tracker);
void tr_shadow_release(tr_shadow *shadow, const tr_allocator *allocator);

/* The report of a row's appearance. */
tr_change tr_appearance(const tr_arena *arena, uint32_t row);

#endif
