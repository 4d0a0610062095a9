#include "version.h"

/* Each class holds members up to eight times the size of the one before. */
enum { CLASS_BITS = 3, CLASSES = 64 / CLASS_BITS + 1, CACHE_LINE = 64 };

static uint32_t class_of(const tr_member_format *format, uint32_t shift, const tr_member *member) {
    uint64_t extents = 0;
    for (uint32_t i = 0; i < format->size_words; i++) {
        extents |= (uint64_t)member->words[format->info.dimensions + i];
    }
    return (tr_bit_length(extents >> shift) + CLASS_BITS - 1) / CLASS_BITS;
}

/* Counts each class's members and finds their extent. Returns the rows, grouped by class. */
static const uint32_t *classify(const tr_version_desc *desc, tr_grid classes[CLASSES]) {
    const tr_member_rows *members = &desc->members;
    uint32_t *const class_by_member = desc->scratch;
    uint32_t *const grouped = desc->scratch + members->count;
    for (uint32_t i = 0; i < members->count; i++) {
        tr_any_member loaded;
        tr_member_load(&loaded.member, members->format, members->arena, members->rows[i]);
        class_by_member[i] = class_of(members->format, desc->shift, &loaded.member);
        tr_grid *grid = &classes[class_by_member[i]];
        grid->count++;
        for (uint32_t axis = 0; axis < members->format->info.dimensions; axis++) {
            const tr_fix extent = tr_member_extent(members->format, &loaded.member, axis);
            grid->extent[axis] = TR_MAX(grid->extent[axis], extent);
        }
    }
    uint32_t next[CLASSES] = {0};
    for (uint32_t i = 1; i < CLASSES; i++) {
        next[i] = next[i - 1] + classes[i - 1].count;
    }
    for (uint32_t i = 0; i < members->count; i++) {
        grouped[next[class_by_member[i]]++] = members->rows[i];
    }
    return grouped;
}

static void size_table(tr_grid *grid, const tr_version_desc *desc) {
    uint32_t entries = grid->count > TR_FEW_MEMBERS ? grid->count : 1;
    if (desc->base) {
        /* Every query also searches the overlay. In a sparse table it nearly always finds nothing, which is fast.
         * Probes have a filter of their own; see view_2d.h. */
        const uint32_t least = TR_MIN(desc->base->member_count / 4, 480) + 32;
        entries = TR_MAX((tr_format_has_probes(desc->members.format) ? 2 : 8) * grid->count, least);
    }
    const uint32_t bits = tr_bit_length(entries - 1);
    const uint32_t extent_shift = tr_bit_length((uint64_t)(grid->extent[0] | grid->extent[1] | grid->extent[2]) / 2);
    grid->mask = (UINT32_C(1) << bits) - 1;
    grid->hash_shift = 64 - TR_MAX(bits, 1);
    grid->shift = TR_MAX(desc->shift, extent_shift);
    grid->rough_shift = grid->mask ? grid->shift - TR_MIN(grid->shift, TR_ROUGH_CELL_BITS) : TR_LIST_ROUGH_SHIFT;
}

tr_space_version *tr_version_build(tr_pool *pool, const tr_allocator *allocator, const tr_version_desc *desc) {
    const tr_member_format *format = desc->members.format;
    tr_member_rows members = desc->members;
    tr_grid grids[CLASSES];
    const uint32_t class_count = format->size_words ? CLASSES : 1;
    memset(grids, 0, class_count * sizeof *grids);
    if (format->size_words) {
        members.rows = classify(desc, grids);
    } else {
        grids[0].count = members.count;
        memcpy(grids[0].extent, format->shared_size, sizeof format->shared_size);
    }
    uint32_t grid_count = 0;
    const uint32_t rough_count = tr_format_has_probes(format) ? members.count + TR_ROUGH_LANES : 0;
    uint64_t numbers = (uint64_t)desc->stale_count + rough_count;
    for (uint32_t i = 0; i < class_count; i++) {
        if (grids[i].count > 0) {
            grids[i].size_class = i;
            size_table(&grids[i], desc);
            numbers += grids[i].mask + 2;
            grids[grid_count++] = grids[i];
        }
    }

    const uint64_t size = sizeof(tr_space_version) + grid_count * sizeof(tr_grid) + numbers * sizeof(uint32_t) +
                          CACHE_LINE + (uint64_t)members.count * format->stride;
    tr_space_version *version = tr_pool_take(pool, allocator, size);
    if (!version) {
        return NULL;
    }
    *version = (tr_space_version){.block = version->block,
                                  .pool = pool,
                                  .base = desc->base,
                                  .references = 1,
                                  .row_count = members.arena->count,
                                  .member_count = members.count,
                                  .shift = desc->shift,
                                  .stale_rows = (void *)(version->grids + grid_count),
                                  .stale_count = desc->stale_count,
                                  .grid_count = grid_count};
    if (desc->base) {
        desc->base->references++;
        memcpy(version->stale_rows, desc->stale_rows, desc->stale_count * sizeof *desc->stale_rows);
    }
    tr_rough_position *const rough_positions = version->stale_rows + desc->stale_count;
    uint32_t *starts = rough_positions + rough_count;
    uint8_t *bytes = (uint8_t *)(version->stale_rows + numbers);
    bytes += (0 - (uintptr_t)bytes) % CACHE_LINE;
    for (uint32_t i = 0; i < grid_count; i++) {
        tr_grid *grid = &version->grids[i];
        *grid = grids[i];
        grid->members = bytes;
        grid->starts = starts;
        grid->rough_positions = rough_count ? rough_positions : NULL;
        members.count = grid->count;
        tr_grid_fill(grid, &members, desc->scratch);
        members.rows += grid->count;
        bytes += (size_t)grid->count * format->stride;
        starts += grid->mask + 2;
    }
    return version;
}

bool tr_version_has(const tr_space_version *version, const tr_member_format *format, const tr_member *member) {
    const uint32_t size_class = class_of(format, version->shift, member);
    for (uint32_t i = 0; i < version->grid_count; i++) {
        if (version->grids[i].size_class == size_class) {
            return tr_grid_has(&version->grids[i], format, member);
        }
    }
    return false;
}

void tr_space_version_release(tr_world *world, tr_space_version *version) {
    (void)world;
    while (version && --version->references == 0) {
        tr_pool_give(version->pool, &version->block);
        version = version->base;
    }
}
