/* Views by distance: their declarations, and what they add to a seat's view. */
#include "replicator.h"

#include "sim/src/space/space.h"
#include "sim/src/store/extension.h"
#include "sim/src/store/find.h"

#include <treering/server.h>

enum { DEFAULT_PRIORITY = 8, RADII_PER_MARGIN = 8 };

struct tr_distance_views {
    tr_extension extension;
    TR_LIST(tr_distance_view_desc) list;
};

static void release(tr_world *world, tr_extension *extension) {
    tr_free(tr_world_allocator(world), ((tr_distance_views *)extension)->list.items);
}

static const tr_extension_kind declarations_kind = {sizeof(tr_distance_views), {[TR_ON_RELEASE] = release}};

tr_status tr_view_by_distance(tr_world *world, const tr_distance_view_desc *desc) {
    if (TR_REQUIRE_RESERVED(desc, &world->run.error)) {
        return tr_raise(world);
    }
    if (tr_require_unstarted(world, "tr_view_by_distance") || !tr_require_category(world, desc->eye, TR_SIMULATED)) {
        return tr_world_error(world)->status;
    }
    if (!tr_space_info_of(world, desc->space.number)) {
        return tr_refuse(world, TR_ERR_INVALID, "a view by distance needs a spatial index; add that first");
    }
    if (desc->radius <= 0 || desc->margin < 0 || TR_MAX(desc->radius, desc->margin) > TR_FIX_MAX / 2) {
        return tr_refuse(world, TR_ERR_INVALID,
                         "a view by distance needs a radius above 0 and a margin of at least 0, both below 2^30");
    }
    tr_distance_views *views = tr_extension_get(world, &declarations_kind);
    if (!views || !TR_RESERVE(tr_world_allocator(world), views->list, views->list.count + 1)) {
        return tr_out_of_memory(world);
    }
    tr_distance_view_desc *added = &views->list.items[views->list.count++];
    *added = *desc;
    added->margin = desc->margin ? desc->margin : desc->radius / RADII_PER_MARGIN;
    added->priority = desc->priority ? desc->priority : DEFAULT_PRIORITY;
    return TR_OK;
}

static bool was_in_view(const tr_view *view, tr_id node) {
    const uint32_t handle = tr_replicator_handle_of(view->replicator, node);
    return handle != TR_NONE && view->replicator->entries.items[handle].present;
}

typedef struct search {
    tr_view *view;
    const tr_distance_view_desc *desc;
    const tr_arena *members;
} search;

static void consider(uint32_t row, tr_fix distance, void *user) {
    const search *s = user;
    const tr_distance_view_desc *desc = s->desc;
    const tr_id node = s->members->ids[row];
    if (distance <= desc->radius || was_in_view(s->view, node)) {
        const tr_id parent = s->members->parents[row];
        const bool with_parent =
            s->members->metas.items[row].flags & TR_IS_COMPONENT && tr_id_type(parent) != TR_SCENE_TYPE;
        /* A view never reaches the simulation, so floats will do. */
        const double nearness = 1 - (double)TR_MIN(distance, desc->radius) / (double)desc->radius;
        tr_view_add(s->view, with_parent ? parent : node, (uint32_t)(1.5 + nearness * (desc->priority - 1)));
    }
}

/* The row of a node's component among the members' type, or TR_NONE. */
static uint32_t component_row(const tr_arena *members, tr_node node) {
    return tr_link_get(tr_arena_link(members, node.arena->type, TR_COMPONENT), tr_node_meta(node)->slot);
}

/* Reads the position that an index's type gives a node. False if the node neither is of that type nor has it. */
static bool read_position(tr_world *world, const tr_space_info *space, tr_node node, tr_fix position[3]) {
    const tr_arena *members = tr_arena_at(world, space->type);
    const uint32_t row = node.arena == members ? node.row : component_row(members, node);
    if (row != TR_NONE) {
        memcpy(position, tr_arena_value(members, row) + space->position_offset, space->dimensions * sizeof *position);
    }
    return row != TR_NONE;
}

/* An eye need not have the type that it looks at: a tank with a collider sees shells with a position of their own. */
static bool locate_eye(tr_world *world, const tr_space_info *seen, tr_node eye, tr_fix position[3]) {
    bool found = read_position(world, seen, eye, position);
    for (uint32_t number = 1; !found && number <= tr_space_count(world); number++) {
        const tr_space_info *other = tr_space_info_of(world, number);
        found = other->dimensions == seen->dimensions && read_position(world, other, eye, position);
    }
    return found;
}

static void look_from(tr_view *view, const tr_distance_view_desc *desc, tr_node eye) {
    const tr_space_info *space = tr_space_info_of(view->world, desc->space.number);
    tr_fix centre[3] = {0};
    tr_view_add(view, eye.arena->ids[eye.row], desc->priority);
    if (locate_eye(view->world, space, eye, centre)) {
        tr_space_visit_near(view->world, desc->space.number, centre, desc->radius + desc->margin, consider,
                            &(search){view, desc, tr_arena_at(view->world, space->type)});
    }
}

const tr_distance_views *tr_distance_views_of(const tr_world *world) {
    return tr_extension_find(world, &declarations_kind);
}

bool tr_is_seen_by_distance(const tr_view *view, tr_node node) {
    const bool is_child = !(tr_node_meta(node)->flags & TR_IS_COMPONENT);
    for (uint32_t i = 0; i < view->by_distance->list.count; i++) {
        const tr_space_info *space = tr_space_info_of(view->world, view->by_distance->list.items[i].space.number);
        const tr_arena *members = tr_arena_at(view->world, space->type);
        if ((node.arena == members && is_child && tr_space_has(space, node.arena->parents[node.row])) ||
            (tr_space_has(space, node.arena->ids[node.row]) && component_row(members, node) != TR_NONE)) {
            return true;
        }
    }
    return false;
}

void tr_view_add_by_distance(tr_view *view) {
    for (uint32_t i = 0; i < view->by_distance->list.count; i++) {
        const tr_distance_view_desc *desc = &view->by_distance->list.items[i];
        tr_arena *eyes = tr_arena_at(view->world, desc->eye.number);
        view->status = tr_space_refresh(view->world, desc->space.number) ? TR_ERR_NO_MEMORY : view->status;
        for (uint32_t row = 0; row < eyes->count && !view->status; row++) {
            if (eyes->metas.items[row].owner == view->replicator->seat) {
                look_from(view, desc, (tr_node){eyes, row});
            }
        }
    }
}
