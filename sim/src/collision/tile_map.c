#include "tile_map.h"

#include "assets.h"
#include "broad_phase.h"
#include "sim/src/base/hash.h"
#include "sim/src/store/guard.h"

static tr_status check_extent(tr_world *world, const tr_tile_map_desc *desc, tr_fix size) {
    if (!desc->cells || desc->columns == 0 || desc->rows == 0) {
        return tr_refuse(world, TR_ERR_INVALID, "a tile map needs `cells`, `columns` and `rows`");
    }
    if (size < TR_MIN_SIZE || size > TR_MAX_SHAPE_SIZE * TR_FIX_ONE) {
        return tr_refuse(world, size < TR_MIN_SIZE ? TR_ERR_INVALID : TR_ERR_LIMIT,
                         "the size of a tile is from 1/%d to %d units", TR_MIN_SIZE_INVERSE, TR_MAX_SHAPE_SIZE);
    }
    if ((uint64_t)desc->columns * desc->rows > TR_MAX_TILES) {
        return tr_refuse(world, TR_ERR_LIMIT, "the tile map is past the limit of %d cells", TR_MAX_TILES);
    }
    const tr_fix end = TR_MAX_COORDINATE * TR_FIX_ONE;
    if (!tr_is_inside(desc->origin, TR_MAX_COORDINATE) || desc->columns > (end - desc->origin.x) / size ||
        desc->rows > (end - desc->origin.y) / size) {
        return tr_refuse(world, TR_ERR_LIMIT, "the tile map has a coordinate beyond %d units", TR_MAX_COORDINATE);
    }
    return TR_OK;
}

static tr_status check_tiles(tr_world *world, const tr_shapes *shapes, const tr_tile_map_desc *desc, tr_fix size) {
    if (!desc->kinds != (desc->kind_count == 0) || desc->kind_count > UINT8_MAX) {
        return tr_refuse(world, TR_ERR_INVALID, "a tile map takes from 1 to 255 `kinds` with their count, or neither");
    }
    for (uint32_t i = 0; i < desc->kind_count; i++) {
        const uint32_t number = desc->kinds[i].shape.number;
        const tr_vec2 half_size = tr_hull_of(shapes, number)->half_size;
        if (number >= shapes->hulls.count || TR_MAX(half_size.x, half_size.y) > size / 2 + TR_TOLERANCE / 4) {
            return tr_refuse(world, TR_ERR_INVALID, "the shape of tile %" PRIu32 " %s", i + 1,
                             number >= shapes->hulls.count ? "has not been added"
                                                           : "does not fit in a cell, at whose centre it is placed");
        }
    }
    for (uint32_t i = 0; i < desc->columns * desc->rows; i++) {
        if (desc->cells[i] > TR_MAX(desc->kind_count, 1)) {
            return tr_refuse(world, TR_ERR_INVALID,
                             "the cell in column %" PRIu32 " and row %" PRIu32
                             " is %d, but there is no such kind of tile",
                             i % desc->columns, i / desc->columns, desc->cells[i]);
        }
    }
    return TR_OK;
}

static void fill_kinds(tr_tile_map *map, const tr_shapes *shapes, const tr_tile *kinds, uint32_t count) {
    /* A cell whose size is odd has its centre half a step low. */
    const tr_fix low = -(map->size / 2);
    const tr_fix high = map->size + low;
    for (uint32_t i = 0; i < count; i++) {
        tr_tile_kind *kind = &map->kinds[i];
        *kind =
            (tr_tile_kind){*tr_hull_of(shapes, kinds[i].shape.number), TR_MAX(kinds[i].layers, 1), kinds[i].one_way};
        if (kinds[i].shape.number == 0) {
            tr_hull_make(&kind->hull, (tr_vec2[]){{low, low}, {high, low}, {high, high}, {low, high}}, 4, 0);
        }
        map->hash = tr_mix(map->hash + kind->layers + ((uint64_t)kinds[i].shape.number << 32) +
                           ((uint64_t)kind->one_way << 48));
    }
}

tr_status tr_set_tile_map(tr_world *world, tr_space space, const tr_tile_map_desc *desc) {
    const tr_fix size = desc->size ? desc->size : TR_FIX_ONE;
    if (tr_require_unstarted(world, "tr_set_tile_map") || !tr_collider_type(world, space)) {
        return world->run.error.status;
    }
    if (TR_REQUIRE_RESERVED(desc, &world->run.error)) {
        return tr_raise(world);
    }
    tr_shapes *shapes = tr_shapes_get(world);
    if (!shapes || check_extent(world, desc, size) || check_tiles(world, shapes, desc, size)) {
        return world->run.error.status;
    }
    const uint32_t kind_count = TR_MAX(desc->kind_count, 1);
    const size_t cell_count = (size_t)desc->columns * desc->rows;
    tr_tile_map *map = tr_alloc(&world->allocator, 1, sizeof *map + kind_count * sizeof *map->kinds + cell_count);
    if (!map) {
        return tr_out_of_memory(world);
    }
    uint64_t words[] = {(uint64_t)desc->origin.x, (uint64_t)desc->origin.y, (uint64_t)size, desc->columns,
                        XXH3_64bits(desc->cells, cell_count)};
    *map = (tr_tile_map){desc->origin,
                         size,
                         {desc->columns, desc->rows},
                         tr_hash_words(words, TR_COUNT_OF(words)),
                         memcpy(&map->kinds[kind_count], desc->cells, cell_count)};
    fill_kinds(map, shapes, desc->kinds ? desc->kinds : &(tr_tile){0}, kind_count);
    tr_free(&world->allocator, shapes->maps[space.number]);
    shapes->maps[space.number] = map;
    return TR_OK;
}

uint64_t tr_with_collision_assets(const tr_world *world, uint64_t hash) {
    const tr_shapes *shapes = tr_shapes_find(world);
    for (uint32_t space = 1; shapes && space <= TR_MAX_SPACES; space++) {
        hash = tr_mix(hash + (shapes->maps[space] ? shapes->maps[space]->hash : space));
    }
    return shapes ? tr_mix(hash + shapes->hash) : hash;
}
