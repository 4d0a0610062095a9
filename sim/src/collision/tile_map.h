/* A tile map, and the *seams* between its tiles. A side of a tile that its neighbour covers is no surface. A contact
 * there would catch a shape that slides along a flat floor, so it is moved to a side that is open. */
#ifndef TR_TILE_MAP_H
#define TR_TILE_MAP_H

#include "narrow_phase.h"

typedef struct tr_tile_kind {
    tr_hull hull; /* about the centre of its cell */
    uint32_t layers;
    bool one_way;
} tr_tile_kind;

typedef struct tr_tile_map {
    tr_vec2 origin;
    tr_fix size;
    int64_t extent[2]; /* in columns and in rows */
    uint64_t hash;
    const uint8_t *cells;
    tr_tile_kind kinds[];
} tr_tile_map;

typedef struct tr_cell {
    int64_t column, row;
} tr_cell;

static inline uint32_t tr_cell_value(const tr_tile_map *map, tr_cell cell) {
    return map->cells[cell.row * map->extent[0] + cell.column];
}

static inline tr_vec2 tr_cell_centre(const tr_tile_map *map, tr_cell cell) {
    return (tr_vec2){map->origin.x + cell.column * map->size + map->size / 2,
                     map->origin.y + cell.row * map->size + map->size / 2};
}

/* Returns whether a contact with the tile in a cell lies on a seam with a tile in `mask`, and the tile has an open side
 * that faces the probe. If so, `open` is the open side that the probe, moved by `moved`, is least far behind. */
bool tr_find_open_side(const tr_tile_map *map, tr_cell cell, uint32_t mask, const tr_probe_shape *probe,
                       const tr_placed_hull *tile, tr_vec2 moved, const tr_separation *contact, tr_separation *open);

#endif
