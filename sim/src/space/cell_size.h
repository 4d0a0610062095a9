/* Chooses a cell size that holds about one member where most members are. The bounding box would not do: one distant
 * node would put all the others in one cell. */
#ifndef TR_CELL_SIZE_H
#define TR_CELL_SIZE_H

#include "member.h"

enum { TR_MAX_CELL_SHIFT = 62 };

typedef struct tr_cell_size {
    uint32_t shift;        /* for the spacing of the members: a cell's side is 1 << shift */
    bool fixed;            /* the game chose it */
    uint64_t query_shifts; /* a bit for each shift whose cells would just hold a query's circle */
    uint32_t builds;
    uint32_t measured_count; /* how many members there were when it was chosen */
    uint32_t sample_shift;   /* what a small sample of them would have given */
} tr_cell_size;

/* The shift of the power of two that is nearest to a length. */
uint32_t tr_cell_shift_for(uint64_t length);
/* Returns the shift for a rebuild. It measures again when the members no longer fit the last choice. */
uint32_t tr_cell_size_choose(tr_cell_size *size, const tr_member_rows *members);

#endif
