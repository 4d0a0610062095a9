/* The contact of a query's probe with one obstacle, with the seams between tiles taken out. */
#ifndef TR_CONTACT_H
#define TR_CONTACT_H

#include "broad_phase.h"

/* tr_separate for an obstacle. */
static inline bool tr_overlaps_obstacle(const tr_collision_query *query, const tr_obstacle *obstacle, tr_fix margin,
                                        tr_separation *found) {
    if (!tr_separate(&query->probe, &obstacle->placed, margin, found)) {
        return false;
    }
    tr_separation open;
    if (obstacle->tile && found->gap <= TR_TOLERANCE &&
        tr_find_open_side(query->map, obstacle->cell, query->filter.mask, &query->probe, &obstacle->placed,
                          (tr_vec2){0, 0}, found, &open)) {
        *found = open;
    }
    return true;
}

/* tr_sweep for an obstacle. `buried` is set if the probe meets a seam below the surface, having started inside. */
static inline bool tr_meets_obstacle(const tr_collision_query *query, const tr_obstacle *obstacle, tr_separation *found,
                                     bool *buried) {
    *buried = false;
    if (!tr_sweep(&query->probe, &obstacle->placed, query->direction, query->length, found)) {
        return false;
    }
    tr_separation open;
    if (!obstacle->tile ||
        !tr_find_open_side(query->map, obstacle->cell, query->filter.mask, &query->probe, &obstacle->placed,
                           tr_scaled(query->direction, found->distance), found, &open)) {
        /* A round shape that rolls along a floor grazes the corner of each tile. */
        return !obstacle->tile || found->gap < 0 || tr_leads_into(query->direction, found->normal);
    }
    if (found->gap < 0) {
        *found = open;
    } else if (open.gap < -2 * TR_TOLERANCE) {
        *buried = true;
    } else {
        found->normal = open.normal;
        return tr_leads_into(query->direction, open.normal);
    }
    return true;
}

static inline tr_contact tr_contact_with(const tr_collision_query *query, const tr_obstacle *obstacle,
                                         const tr_separation *found) {
    return (tr_contact){.node = obstacle->node,
                        .parent = obstacle->parent,
                        .point = tr_plus(query->at, found->point),
                        .normal = found->normal,
                        .depth = -found->gap,
                        .distance = found->distance,
                        .at = tr_plus(query->at, tr_scaled(query->direction, found->distance)),
                        .layers = obstacle->layers,
                        .tile = obstacle->tile,
                        .column = (uint32_t)obstacle->cell.column,
                        .row = (uint32_t)obstacle->cell.row};
}

/* The order of results. No two obstacles tie in it. */
static inline bool tr_contact_precedes(const tr_contact *a, const tr_contact *b) {
    if (a->distance != b->distance) {
        return a->distance < b->distance;
    }
    if (a->node.bits != b->node.bits) {
        return a->node.bits < b->node.bits;
    }
    return a->row != b->row ? a->row < b->row : a->column < b->column;
}

/* Refuses a cast or a move that is too long. `what` names it. */
tr_status tr_check_way(tr_world *world, const char *what, tr_vec2 by);

#endif
