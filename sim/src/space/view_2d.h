/* What radius and nearest queries in 2D need for their common case: points or equal circles. */
#ifndef TR_VIEW_2D_H
#define TR_VIEW_2D_H

#include "version.h"

/* A larger radius is not the common case. */
enum { TR_RADIUS_BITS = 45 };

typedef struct tr_view_2d {
    const tr_grid *base;    /* NULL if the index is not of that kind, or has no members */
    const tr_grid *overlay; /* NULL if there is none, or it has no members */
    tr_fix half_cell;       /* of the base; -1 if that is one list */
    /* A bit for each cell, wrapping around: whether the two by two cells from it on may have a member of the overlay.
     */
    uint64_t near_overlay[64];
} tr_view_2d;

/* `version` may be NULL. */
void tr_view_2d_set(tr_view_2d *view, const tr_member_format *format, const tr_space_version *version);

#endif
