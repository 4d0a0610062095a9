#include "cell_size.h"

/* With one member in each cell, the fourth nearest neighbour is about a cell away. */
enum { NEIGHBOURS = 4, PROBES = 11, BUILDS_PER_CHOICE = 64, UNIT_SHIFT = 32 };
/* A sample of about so many members is enough to notice that the world has changed its scale. */
enum { SAMPLE = 512 };

uint32_t tr_cell_shift_for(uint64_t length) {
    const uint64_t capped = TR_MIN(length, UINT64_C(1) << TR_MAX_CELL_SHIFT);
    return tr_bit_length((capped + capped / 5 * 2) / 2);
}

/* The distance, along the furthest axis, from one member to its fourth nearest neighbour at another place, among
 * every `step`th member. UINT64_MAX if there is none. */
static uint64_t spacing_around(const tr_member_rows *members, uint64_t probe, uint32_t step) {
    const tr_arena *arena = members->arena;
    const tr_space_info *info = &members->format->info;
    const uint32_t row = members->rows[tr_mix(probe) % members->count];
    const uint8_t *centre = tr_arena_value(arena, row) + info->position_offset;
    uint64_t nearest[NEIGHBOURS];
    memset(nearest, 0xFF, sizeof nearest);
    /* Most members are ruled out by x alone. */
    uint64_t low = 0;
    uint64_t span = UINT64_MAX;
    for (uint32_t i = 0; i < members->count; i += step) {
        const uint8_t *position = tr_arena_value(arena, members->rows[i]) + info->position_offset;
        if (TR_LIKELY((uint64_t)tr_load_fix(position, 0) - low > span)) {
            continue;
        }
        uint64_t distance = 0;
        for (uint32_t axis = 0; axis < info->dimensions; axis++) {
            const uint64_t gap = tr_gap(tr_load_fix(position, axis), tr_load_fix(centre, axis));
            distance = TR_MAX(distance, gap);
        }
        for (uint32_t k = 0; distance > 0 && k < NEIGHBOURS; k++) {
            const uint64_t held = nearest[k];
            nearest[k] = TR_MIN(held, distance);
            distance = TR_MAX(held, distance);
        }
        if (nearest[NEIGHBOURS - 1] <= INT64_MAX) {
            low = (uint64_t)tr_load_fix(centre, 0) - nearest[NEIGHBOURS - 1];
            span = 2 * nearest[NEIGHBOURS - 1];
        }
    }
    return nearest[NEIGHBOURS - 1];
}

static uint32_t median_shift(const tr_member_rows *members, uint64_t first_probe, uint32_t probes, uint32_t step) {
    uint32_t shifts[PROBES] = {0};
    for (uint32_t i = 0; i < probes; i++) {
        const uint64_t spacing = spacing_around(members, first_probe + i, step);
        const uint32_t shift = spacing == UINT64_MAX ? UNIT_SHIFT : tr_cell_shift_for(spacing);
        uint32_t at = i;
        for (; at > 0 && shifts[at - 1] > shift; at--) {
            shifts[at] = shifts[at - 1];
        }
        shifts[at] = shift;
    }
    return shifts[probes / 2];
}

static void follow_spacing(tr_cell_size *size, const tr_member_rows *members) {
    const uint64_t first_probe = (uint64_t)++size->builds * PROBES;
    const uint32_t step = members->count / SAMPLE + 1;
    if (size->builds % BUILDS_PER_CHOICE != 0 && members->count / 2 < size->measured_count &&
        size->measured_count / 2 < members->count &&
        tr_gap(median_shift(members, first_probe, 1, step), size->sample_shift) <= 2) {
        return;
    }
    size->shift = median_shift(members, first_probe, PROBES, 1);
    size->sample_shift = median_shift(members, first_probe, PROBES, step);
    size->measured_count = members->count;
}

uint32_t tr_cell_size_choose(tr_cell_size *size, const tr_member_rows *members) {
    if (size->fixed) {
        return size->shift;
    }
    follow_spacing(size, members);
    /* A query is fastest if its circle fits in a cell, which is worth cells of twice the side. */
    const bool doubled = size->query_shifts >> size->shift >> 1 & 1 && size->shift < TR_MAX_CELL_SHIFT;
    return size->shift + doubled;
}
