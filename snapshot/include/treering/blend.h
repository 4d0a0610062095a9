/* Hiding a correction: draw a node at its position plus an offset that shrinks to nothing. For presentation only. */
#ifndef TREERING_BLEND_H
#define TREERING_BLEND_H

#include <treering/vector.h>

TR_BEGIN_C

/* Starts as all zero. Keep one in a local node. */
typedef struct tr_blend {
    tr_vec3 offset;
    uint64_t start_ns, duration_ns;
} tr_blend;

/* The node was drawn at `before`, but belonged at `corrected`. Adds that jump to what is left of earlier ones, and
 * spreads the sum evenly over `duration_ns`. In two dimensions, leave z at zero. */
TR_API void tr_blend_correct(tr_blend *blend, tr_vec3 before, tr_vec3 corrected, uint64_t now_ns, uint64_t duration_ns);

/* What to add to the node's position. */
TR_API tr_vec3 tr_blend_offset(const tr_blend *blend, uint64_t now_ns);

TR_END_C
#endif
