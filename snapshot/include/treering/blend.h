/* Smoothing a correction: draw a node at its position plus an offset that shrinks to zero. This is for presentation
 * only, never for simulated state. */
#ifndef TREERING_BLEND_H
#define TREERING_BLEND_H

#include <treering/vector.h>

TR_BEGIN_C

/* The offset of one node that is being smoothed. Keep it in a local node, and start it as all zero. */
typedef struct tr_blend {
    tr_vec3 offset;
    uint64_t start_ns, duration_ns;
} tr_blend;

/* Starts smoothing a jump: the node was drawn at `before`, but belonged at `corrected`. The jump is added to what is
 * left of earlier ones, and the sum shrinks evenly to zero over `duration_ns`. In two dimensions, leave z at zero. */
TR_API void tr_blend_correct(tr_blend *blend, tr_vec3 before, tr_vec3 corrected, uint64_t now_ns, uint64_t duration_ns);

/* Returns the offset to add to the node's position when drawing it at `now_ns`. */
TR_API tr_vec3 tr_blend_offset(const tr_blend *blend, uint64_t now_ns);

TR_END_C
#endif
