/* An immutable grid of members, sorted by cell.
 *
 * Cells are squares or cubes whose side is a power of two. A *line* is all the cells along x at one y and z. Each line
 * starts at a hashed place in one table and wraps around it, so a world's extent costs no memory, and the cells of one
 * line that a query covers hold one run of members. Distant cells share table entries, so a scan tests positions. */
#ifndef TR_GRID_H
#define TR_GRID_H

#include "member.h"

_Static_assert(INT64_C(-3) >> 1 == -2, "cells need a right shift that rounds down");

/* Up to this many members are faster to scan than to look up. */
enum { TR_FEW_MEMBERS = 16 };

/* A position in 2D, in units of a fraction of a cell: 16 bits of x, and above them 16 bits of y. Both wrap around. */
typedef uint32_t tr_rough_position;

/* A rough position has so many bits for the place within a cell. In a grid that is one list, it counts whole units. */
enum { TR_ROUGH_CELL_BITS = 11, TR_LIST_ROUGH_SHIFT = 32 };
/* A probe reads so many rough positions at once, so the array has so many spare ones at its end. */
enum { TR_ROUGH_LANES = 8 };

typedef struct tr_grid {
    uint8_t *members;                   /* by table entry, and then by row */
    uint32_t *starts;                   /* for each table entry and one more: how many members come before it */
    tr_rough_position *rough_positions; /* by member, if tr_format_has_probes */
    uint32_t rough_shift;
    uint32_t count;
    uint32_t mask;       /* the table's size less one; 0 if the grid is one plain list */
    uint32_t shift;      /* a cell's side is 1 << shift */
    uint32_t hash_shift; /* leaves of a 64-bit hash what fits in the table */
    uint32_t size_class; /* see version.h */
    tr_fix extent[3];    /* the furthest that a member extends from its position */
} tr_grid;

/* Fills in the arrays, which must have room. `scratch` has room for a number for each row. */
void tr_grid_fill(tr_grid *grid, const tr_member_rows *from, uint32_t *scratch);
/* Whether the grid has a member with exactly these bytes. */
bool tr_grid_has(const tr_grid *grid, const tr_member_format *format, const tr_member *member);

static TR_INLINE const tr_member *tr_grid_member(const tr_grid *grid, size_t stride, uint32_t index) {
    return (const void *)(grid->members + index * stride);
}

static TR_INLINE tr_rough_position tr_rough_position_at(const tr_grid *grid, tr_fix x, tr_fix y) {
    return (uint16_t)(x >> grid->rough_shift) | (uint32_t)(y >> grid->rough_shift) << 16;
}

/* A cell's place in its line. Leaving out about every 17th place keeps cells whose x differs by a large power of two,
 * as those of copies of one room do, from sharing an entry. */
static TR_INLINE uint32_t tr_grid_column(int64_t x) {
    return (uint32_t)((uint64_t)x * 0x10F9D >> 16);
}

/* How many table entries the cells of one line from `left` to `right` take. */
static TR_INLINE uint32_t tr_grid_run_length(int64_t left, int64_t right) {
    return tr_grid_column(right) - tr_grid_column(left) + 1;
}

/* The table entry of a cell. Multiples of an irrational number spread neighbouring lines evenly. */
static TR_INLINE uint32_t tr_grid_entry(const tr_grid *grid, int64_t x, int64_t y, int64_t z) {
    const uint64_t line = (uint64_t)y * TR_GOLDEN + (uint64_t)z * UINT64_C(0x6A09E667F3BCC909);
    return (tr_grid_column(x) + (uint32_t)(line >> grid->hash_shift)) & grid->mask;
}

/* Whether the cells of a square in 2D, which has at most so many along each axis, all have table
 * entries of their own. The golden ratio keeps n neighbouring lines at least 0.38 / n of the table apart. */
static TR_INLINE bool tr_grid_keeps_lines_apart(const tr_grid *grid, uint64_t cells) {
    return cells <= 16 && 3 * cells * cells <= grid->mask;
}

/* Receives some members from a scan. Returns false to stop it. */
typedef bool tr_batch_fn(void *user, const tr_member *const *members, uint32_t count);

enum { TR_BATCH = 64 };

/* A scan in progress. Its functions are inlined, so that `dimensions`, `stride` and `take` are constants in them. */
typedef struct tr_scan {
    uint32_t dimensions;
    size_t stride;
    tr_batch_fn *take;
    void *user;
    uint64_t low[3], span[3];
    const tr_member **batch;
    size_t count;
} tr_scan;

/* Collects the members in the scan's box without a branch on the outcome, which no processor could predict. */
static TR_INLINE bool tr_scan_run(tr_scan *scan, const tr_grid *grid, uint32_t from, uint32_t to) {
    const uint8_t *const end = grid->members + to * scan->stride;
    for (const uint8_t *at = grid->members + from * scan->stride; at != end; at += scan->stride) {
        const tr_member *member = (const void *)at;
        size_t inside = (uint64_t)member->words[0] - scan->low[0] <= scan->span[0];
        inside &= (uint64_t)member->words[1] - scan->low[1] <= scan->span[1];
        inside &= scan->dimensions == 2 || (uint64_t)member->words[2] - scan->low[2] <= scan->span[2];
        scan->batch[scan->count] = member;
        scan->count += inside;
        if (!TR_LIKELY(scan->count < TR_BATCH)) {
            scan->count = 0;
            if (!scan->take(scan->user, scan->batch, TR_BATCH)) {
                return false;
            }
        }
    }
    return true;
}

static TR_INLINE void tr_scan_limit(tr_scan *scan, uint32_t axis, tr_fix low, tr_fix high) {
    scan->low[axis] = (uint64_t)low;
    scan->span[axis] = (uint64_t)high - (uint64_t)low;
}

/* Narrows the scan to the cell that holds `low`, and returns where it ends. Lines may share table entries, and this
 * keeps a member from being found once for each. */
static TR_INLINE tr_fix tr_scan_limit_to_cell(tr_scan *scan, const tr_grid *grid, uint32_t axis, tr_fix low,
                                              tr_fix high) {
    const tr_fix last = low | (tr_fix)((UINT64_C(1) << grid->shift) - 1);
    tr_scan_limit(scan, axis, low, TR_MIN(last, high));
    return last;
}

static TR_INLINE uint64_t tr_grid_crossings(const tr_grid *grid, const tr_bounds *box, uint32_t axis) {
    return (uint64_t)(box->high[axis] >> grid->shift) - (uint64_t)(box->low[axis] >> grid->shift);
}

/* Whether a box has so many cells that testing every member is faster. */
static TR_INLINE bool tr_grid_is_covered(const tr_grid *grid, uint32_t dimensions, const tr_bounds *box) {
    if (grid->mask == 0) {
        return true;
    }
    const uint64_t x = tr_grid_crossings(grid, box, 0);
    const uint64_t y = tr_grid_crossings(grid, box, 1);
    const uint64_t z = dimensions == 3 ? tr_grid_crossings(grid, box, 2) : 0;
    /* Starting a line costs about as much as four cells. */
    return (x | y | z) >> 20 || (x + x / 8 + 5) * (y + 1) * (z + 1) > grid->mask;
}

static TR_INLINE bool tr_scan_lines(tr_scan *scan, const tr_grid *grid, const tr_bounds *box, int64_t cell_z) {
    const int64_t cell_x = box->low[0] >> grid->shift;
    const uint32_t cells = tr_grid_run_length(cell_x, box->high[0] >> grid->shift);
    for (tr_fix y = box->low[1];; y++) {
        uint32_t first = tr_grid_entry(grid, cell_x, y >> grid->shift, cell_z);
        uint32_t end = first + cells;
        y = tr_scan_limit_to_cell(scan, grid, 1, y, box->high[1]);
        if (!TR_LIKELY(end <= grid->mask)) {
            if (!tr_scan_run(scan, grid, grid->starts[first], grid->count)) {
                return false;
            }
            first = 0;
            end &= grid->mask;
        }
        if (!tr_scan_run(scan, grid, grid->starts[first], grid->starts[end])) {
            return false;
        }
        if (y >= box->high[1]) {
            return true;
        }
    }
}

/* Hands `take` each member whose position lies in the box, once. False if it was stopped. */
static TR_INLINE bool tr_grid_scan(const tr_grid *grid, uint32_t dimensions, size_t stride, const tr_bounds *box,
                                   tr_batch_fn *take, void *user) {
    const tr_member *batch[TR_BATCH];
    tr_scan scan = {dimensions, stride, take, user, .batch = batch};
    bool going = true;
    tr_scan_limit(&scan, 0, box->low[0], box->high[0]);
    if (tr_grid_is_covered(grid, dimensions, box)) {
        tr_scan_limit(&scan, 1, box->low[1], box->high[1]);
        tr_scan_limit(&scan, 2, box->low[2], box->high[2]);
        going = tr_scan_run(&scan, grid, 0, grid->count);
    } else if (dimensions == 2) {
        going = tr_scan_lines(&scan, grid, box, 0);
    } else {
        for (tr_fix z = box->low[2];; z++) {
            z = tr_scan_limit_to_cell(&scan, grid, 2, z, box->high[2]);
            going = tr_scan_lines(&scan, grid, box, z >> grid->shift);
            if (!going || z >= box->high[2]) {
                break;
            }
        }
    }
    return going && (scan.count == 0 || take(user, batch, (uint32_t)scan.count));
}

/* tr_grid_scan, not inlined. */
bool tr_grid_scan_any(const tr_grid *grid, const tr_member_format *format, const tr_bounds *box, tr_batch_fn *take,
                      void *user);

#endif
