/* The first step of a radius or nearest query in 2D: picking out the members that may be near, from their rough
 * positions alone. Mispredicted branches would take most of a query's time, so this tests eight members at once, and
 * has no branch on the outcome. */
#ifndef TR_PROBE_H
#define TR_PROBE_H

#include "grid.h"

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

/* A probe covers two runs of members, each of at most this many. */
enum { TR_PROBE_RUN = 32 };

typedef struct tr_rough_circle {
    tr_rough_position centre;
    int32_t limit; /* above the squared rough distance of each member in the circle */
} tr_rough_circle;

/* The radius must be below 2^14 of the grid's rough units. */
static TR_INLINE tr_rough_circle tr_rough_circle_at(const tr_grid *grid, tr_fix x, tr_fix y, tr_fix radius) {
    /* Rounding both ends moves a distance by less than the root of 2. */
    const int32_t rough_radius = (int32_t)(radius >> grid->rough_shift) + 3;
    return (tr_rough_circle){tr_rough_position_at(grid, x, y), rough_radius * rough_radius};
}

#if defined(__SSE2__)
static TR_INLINE __m128i tr_four_in_circle(const tr_rough_position *positions, tr_rough_circle circle) {
    const __m128i offsets =
        _mm_sub_epi16(_mm_loadu_si128((const void *)positions), _mm_set1_epi32((int32_t)circle.centre));
    return _mm_cmpgt_epi32(_mm_set1_epi32(circle.limit), _mm_madd_epi16(offsets, offsets));
}

static TR_INLINE uint64_t tr_lanes_in_circle(const tr_rough_position *positions, tr_rough_circle circle) {
    const __m128i halves =
        _mm_packs_epi32(tr_four_in_circle(positions, circle), tr_four_in_circle(positions + 4, circle));
    return (uint32_t)_mm_movemask_epi8(_mm_packs_epi16(halves, _mm_setzero_si128()));
}
#else
static TR_INLINE uint64_t tr_lanes_in_circle(const tr_rough_position *positions, tr_rough_circle circle) {
    uint64_t inside = 0;
    for (uint32_t lane = 0; lane < TR_ROUGH_LANES; lane++) {
        const int32_t x = (int16_t)(positions[lane] - circle.centre);
        const int32_t y = (int16_t)((positions[lane] >> 16) - (circle.centre >> 16));
        inside |= (uint64_t)((uint32_t)(x * x) + (uint32_t)(y * y) < (uint32_t)circle.limit) << lane;
    }
    return inside;
}
#endif

/* A bit for each of up to TR_PROBE_RUN members from `first` on: whether it may be in the circle. */
static TR_INLINE uint64_t tr_run_in_circle(const tr_grid *grid, size_t first, size_t count, tr_rough_circle circle) {
    uint64_t inside = tr_lanes_in_circle(grid->rough_positions + first, circle);
    for (size_t done = TR_ROUGH_LANES; !TR_LIKELY(done >= count); done += TR_ROUGH_LANES) {
        inside |= tr_lanes_in_circle(grid->rough_positions + first + done, circle) << done;
    }
    return inside & ((UINT64_C(1) << count) - 1);
}

/* Probes a grid that is one list. */
static TR_INLINE tr_grid_probe tr_probe_list(const tr_grid *grid, tr_fix x, tr_fix y, tr_fix radius) {
    return (tr_grid_probe){tr_run_in_circle(grid, 0, grid->count, tr_rough_circle_at(grid, x, y, radius)), {0, 0}};
}

/* The members in a circle's cells of two neighbouring lines. */
typedef struct tr_runs {
    uint32_t firsts[2], counts[2];
} tr_runs;

/* Finds the runs for `line` and, if the circle reaches it, the next. The two must not share table entries. False if the
 * cells wrap around the table. */
static TR_INLINE bool tr_find_runs(const tr_grid *grid, int64_t line, tr_fix x, tr_fix y, tr_fix radius,
                                   tr_runs *runs) {
    const int64_t left = (x - radius) >> grid->shift;
    const size_t cells = tr_grid_run_length(left, (x + radius) >> grid->shift);
    const size_t next_cells = cells & (size_t)((line - ((y + radius) >> grid->shift)) >> 63);
    const size_t entry = tr_grid_entry(grid, left, line, 0);
    const size_t next_entry = tr_grid_entry(grid, left, line + 1, 0);
    if (!TR_LIKELY(TR_MAX(entry, next_entry) + cells <= (size_t)grid->mask + 1)) {
        return false;
    }
    const uint32_t first = grid->starts[entry];
    const uint32_t next_first = grid->starts[next_entry];
    *runs = (tr_runs){{first, next_first},
                      {grid->starts[entry + cells] - first, grid->starts[next_entry + next_cells] - next_first}};
    return true;
}

/* False if a run has too many members. */
static TR_INLINE bool tr_probe_runs(const tr_grid *grid, const tr_runs *runs, tr_rough_circle circle,
                                    tr_grid_probe *probe) {
    if (!TR_LIKELY(runs->counts[0] <= TR_PROBE_RUN && runs->counts[1] <= TR_PROBE_RUN)) {
        return false;
    }
    probe->members = tr_run_in_circle(grid, runs->firsts[0], runs->counts[0], circle) |
                     tr_run_in_circle(grid, runs->firsts[1], runs->counts[1], circle) << TR_PROBE_RUN;
    probe->offsets[0] = runs->firsts[0];
    probe->offsets[1] = runs->firsts[1] - TR_PROBE_RUN;
    return true;
}

static TR_INLINE bool tr_probe_lines(const tr_grid *grid, int64_t line, tr_fix x, tr_fix y, tr_fix radius,
                                     tr_grid_probe *probe) {
    tr_runs runs;
    return tr_find_runs(grid, line, x, y, radius, &runs) &&
           tr_probe_runs(grid, &runs, tr_rough_circle_at(grid, x, y, radius), probe);
}

/* The grid's number for the member that a bit of a probe stands for. */
static TR_INLINE size_t tr_probed_index(const tr_grid_probe *probe, uint32_t bit) {
    return probe->offsets[bit / TR_PROBE_RUN] + bit;
}

#endif
