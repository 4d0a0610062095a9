#include "tile_map.h"

/* The tile across one side of another, if it covers that side. */
typedef struct cover {
    const tr_hull *hull; /* NULL if the side is open */
    tr_vec2 offset;
} cover;

static cover cover_of(const tr_tile_map *map, tr_cell cell, uint32_t mask, uint32_t side) {
    const tr_tile_kind *own = &map->kinds[tr_cell_value(map, cell) - 1];
    const tr_corner *corner = &own->hull.corners[side];
    const tr_vec2 normal = corner->normal;
    const tr_cell next = {cell.column + normal.x / TR_FIX_ONE, cell.row + normal.y / TR_FIX_ONE};
    if ((normal.x != 0 && normal.y != 0) || (uint64_t)next.column >= (uint64_t)map->extent[0] ||
        (uint64_t)next.row >= (uint64_t)map->extent[1] || tr_cell_value(map, next) == 0) {
        return (cover){0};
    }
    const tr_tile_kind *other = &map->kinds[tr_cell_value(map, next) - 1];
    const tr_vec2 offset = tr_scaled(normal, map->size);
    if (!(other->layers & mask) || (other->one_way && !own->one_way)) {
        return (cover){0};
    }
    for (const tr_corner *facing = other->hull.corners; facing < other->hull.corners + other->hull.sides; facing++) {
        /* The two sides run in opposite directions. */
        const tr_vec2 before = tr_minus(corner[0].point, tr_plus(facing[1].point, offset));
        const tr_vec2 after = tr_minus(tr_plus(facing[0].point, offset), corner[1].point);
        if (tr_is_zero(tr_plus(facing->normal, normal)) && tr_dot(normal, before) >= -TR_TOLERANCE &&
            TR_MIN(tr_cross(normal, before), tr_cross(normal, after)) >= -TR_TOLERANCE) {
            return (cover){&other->hull, offset};
        }
    }
    return (cover){0};
}

/* Whether a corner lies under the surface, because the neighbour that covers one of its sides goes on at least as high
 * as the other side. At a crest it does not, and the corner is real. */
static bool hides_corner(cover neighbour, tr_vec2 corner, tr_vec2 covered, tr_vec2 other) {
    for (uint32_t i = 0; neighbour.hull && i < neighbour.hull->sides; i++) {
        const tr_vec2 to = tr_minus(tr_plus(neighbour.hull->corners[i].point, neighbour.offset), corner);
        if (tr_dot(covered, to) > TR_TOLERANCE && tr_dot(other, to) >= -TR_TOLERANCE) {
            return true;
        }
    }
    return false;
}

static bool is_parallel(tr_vec2 a, tr_vec2 b) {
    return tr_absolute(a.x - b.x) + tr_absolute(a.y - b.y) <= 8;
}

static bool is_on_seam(const tr_tile_map *map, tr_cell cell, uint32_t mask, const tr_hull *hull,
                       const tr_separation *contact) {
    const uint32_t sides[2] = {contact->corner, (contact->corner + hull->sides - 1) % hull->sides};
    for (uint32_t i = 0; i < 2; i++) {
        if (is_parallel(contact->normal, hull->corners[sides[i]].normal) || contact->on_side) {
            return cover_of(map, cell, mask, sides[i]).hull != NULL;
        }
    }
    for (uint32_t i = 0; i < 2; i++) {
        if (hides_corner(cover_of(map, cell, mask, sides[i]), hull->corners[contact->corner].point,
                         hull->corners[sides[i]].normal, hull->corners[sides[1 - i]].normal)) {
            return true;
        }
    }
    return false;
}

/* The least and the most of a hull's points along a direction. */
static tr_vec2 span_of(const tr_hull *hull, tr_vec2 direction) {
    tr_vec2 span = {TR_FIX_MAX, TR_FIX_MIN};
    for (uint32_t i = 0; i < tr_hull_points(hull); i++) {
        const tr_fix along = tr_dot(direction, hull->corners[i].point);
        span = (tr_vec2){TR_MIN(span.x, along), TR_MAX(span.y, along)};
    }
    return span;
}

/* Whether the way out by a side leads away from the tile, and not through it. The tile in the corner of a room has
 * open sides, but only to the outside. */
static bool faces_probe(const tr_probe_shape *probe, const tr_placed_hull *tile, uint32_t side, tr_vec2 moved) {
    const tr_vec2 normal = tile->hull->corners[side].normal;
    const tr_vec2 own = span_of(&probe->mirrored, tr_negated(normal));
    const tr_vec2 other = span_of(tile->hull, normal);
    const tr_fix shift = tr_dot(normal, tr_minus(moved, tile->offset));
    return own.x + own.y + 2 * shift >= other.x + other.y || own.x - probe->radius + shift >= other.x;
}

bool tr_find_open_side(const tr_tile_map *map, tr_cell cell, uint32_t mask, const tr_probe_shape *probe,
                       const tr_placed_hull *tile, tr_vec2 moved, const tr_separation *contact, tr_separation *open) {
    if (tile->radius > 0 || !is_on_seam(map, cell, mask, tile->hull, contact)) {
        return false;
    }
    *open = (tr_separation){.gap = TR_FIX_MIN};
    for (uint32_t side = 0; side < tile->hull->sides; side++) {
        if (faces_probe(probe, tile, side, moved) && !cover_of(map, cell, mask, side).hull) {
            const tr_separation across = tr_separate_side(probe, tile, side, moved);
            *open = across.gap > open->gap ? across : *open;
        }
    }
    const tr_vec2 to_side = tr_minus(tr_plus(tile->hull->corners[open->corner].point, tile->offset), contact->point);
    open->point = tr_plus(contact->point, tr_scaled(open->normal, tr_dot(open->normal, to_side)));
    open->distance = contact->distance;
    return open->gap != TR_FIX_MIN;
}
