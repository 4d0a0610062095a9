#include "grid.h"

static TR_INLINE uint32_t entry_at(const tr_grid *grid, uint32_t dimensions, const uint8_t *position) {
    return tr_grid_entry(grid, tr_load_fix(position, 0) >> grid->shift, tr_load_fix(position, 1) >> grid->shift,
                         dimensions == 3 ? tr_load_fix(position, 2) >> grid->shift : 0);
}

/* A counting sort. It works on copies of the structs, since each store to a member might alias the originals. */
static TR_INLINE void fill(const tr_grid *target, const tr_member_rows *from, uint32_t *entries, bool plain) {
    const tr_grid grid = *target;
    const tr_member_rows source = *from;
    const uint32_t dimensions = plain ? 2 : source.format->info.dimensions;
    const uint32_t offset = source.format->info.position_offset;
    const uint8_t *const positions = source.arena->values + offset;
    const tr_id *const ids = source.arena->ids;
    const tr_id *const parents = source.arena->parents;
    const size_t size = source.arena->size;

    memset(grid.starts, 0, ((size_t)grid.mask + 2) * sizeof *grid.starts);
    for (size_t i = 0; i < source.count; i++) {
        const uint32_t row = source.rows[i];
        entries[i] =
            entry_at(&grid, dimensions, plain ? positions + row * size : tr_arena_value(source.arena, row) + offset);
        grid.starts[entries[i]]++;
    }
    uint32_t end = 0;
    for (size_t entry = 0; entry < (size_t)grid.mask + 2; entry++) {
        end += grid.starts[entry];
        grid.starts[entry] = end;
    }
    for (size_t i = source.count; i-- > 0;) {
        const uint32_t row = source.rows[i];
        const size_t index = --grid.starts[entries[i]];
        tr_member *member = (void *)(grid.members + index * (plain ? TR_PLAIN_STRIDE : source.format->stride));
        if (plain) {
            /* Stores that miss the cache would otherwise wait for each other. */
            const uint8_t *later_end = grid.members + (size_t)grid.starts[entries[i - TR_MIN(i, 16)]] * TR_PLAIN_STRIDE;
            tr_prefetch_beyond(later_end, (size_t)0 - TR_PLAIN_STRIDE);
            tr_prefetch_beyond(later_end, (size_t)0 - 1);
            member->node = ids[row];
            member->parent = parents[row];
            member->row = row;
            member->layers = TR_ALL_LAYERS;
            memcpy(member->words, positions + row * size, sizeof(tr_vec2));
        } else {
            tr_member_load(member, source.format, source.arena, row);
        }
        if (grid.rough_positions) {
            grid.rough_positions[index] = tr_rough_position_at(&grid, member->words[0], member->words[1]);
        }
    }
    if (grid.rough_positions) {
        memset(grid.rough_positions + source.count, 0, TR_ROUGH_LANES * sizeof *grid.rough_positions);
    }
}

void tr_grid_fill(tr_grid *grid, const tr_member_rows *from, uint32_t *scratch) {
    if (tr_format_is_plain(from->format) && from->arena->split == 0) {
        fill(grid, from, scratch, true);
    } else {
        fill(grid, from, scratch, false);
    }
}

bool tr_grid_has(const tr_grid *grid, const tr_member_format *format, const tr_member *member) {
    const uint32_t entry = entry_at(grid, format->info.dimensions, (const uint8_t *)member->words);
    /* By bisection, since all members may be in one cell. */
    for (uint32_t low = grid->starts[entry], high = grid->starts[entry + 1]; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        const tr_member *held = tr_grid_member(grid, format->stride, middle);
        if (held->row == member->row) {
            return memcmp(held, member, format->stride) == 0;
        }
        low = held->row < member->row ? middle + 1 : low;
        high = held->row < member->row ? high : middle;
    }
    return false;
}

bool tr_grid_scan_any(const tr_grid *grid, const tr_member_format *format, const tr_bounds *box, tr_batch_fn *take,
                      void *user) {
    return format->info.dimensions == 2 ? tr_grid_scan(grid, 2, format->stride, box, take, user)
                                        : tr_grid_scan(grid, 3, format->stride, box, take, user);
}
