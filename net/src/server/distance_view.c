/* Views by distance: their declarations, and what they add to a seat's view. */
#include "replicator.h"

#include "sim/src/space/member.h"
#include "sim/src/store/extension.h"
#include "sim/src/store/find.h"

#include <treering/server.h>

enum { DEFAULT_PRIORITY = 8, RADII_PER_MARGIN = 8 };

typedef struct declarations {
    tr_extension extension;
    TR_LIST(tr_distance_view_desc) list;
} declarations;

static void release(tr_world *world, tr_extension *extension) {
    tr_free(tr_world_allocator(world), ((declarations *)extension)->list.items);
}

static const tr_extension_kind declarations_kind = {sizeof(declarations), {[TR_ON_RELEASE] = release}};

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
    declarations *views = tr_extension_get(world, &declarations_kind);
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
    const tr_space_info *space;
    const tr_arena *members;
    tr_fix centre[3];
} search;

static void load_position(const search *s, uint32_t row, tr_fix *position) {
    const uint8_t *value = tr_arena_value(s->members, row) + s->space->position_offset;
    for (uint32_t axis = 0; axis < 3; axis++) {
        position[axis] = axis < s->space->dimensions ? tr_load_fix(value, axis) : 0;
    }
}

/* A view never reaches the simulation, so floats will do. */
static void consider(const search *s, uint32_t row) {
    const tr_distance_view_desc *desc = s->desc;
    tr_fix position[3];
    double square = 0; /* of the distance, in radii */
    load_position(s, row, position);
    for (uint32_t axis = 0; axis < 3; axis++) {
        const double gap = (double)tr_gap(position[axis], s->centre[axis]) / (double)desc->radius;
        square += gap * gap;
    }
    const double reach = 1 + (double)desc->margin / (double)desc->radius;
    const tr_id node = s->members->ids[row];
    if (square <= 1 || (square <= reach * reach && was_in_view(s->view, node))) {
        const tr_id parent = s->members->parents[row];
        const bool with_parent =
            s->members->metas.items[row].flags & TR_IS_COMPONENT && tr_id_type(parent) != TR_SCENE_TYPE;
        const double distance = tr_fix_to_double(tr_fix_sqrt((tr_fix)(TR_MIN(square, 1) * (double)TR_FIX_ONE)));
        tr_view_add(s->view, with_parent ? parent : node, (uint32_t)(1.5 + (1 - distance) * (desc->priority - 1)));
    }
}

static bool consider_rows(const uint32_t *rows, uint32_t count, void *user) {
    const search *s = user;
    for (uint32_t i = 0; i < count; i++) {
        consider(s, rows[i]);
    }
    return !s->view->status;
}

static void look_from(tr_view *view, const tr_distance_view_desc *desc, tr_node eye) {
    const tr_space_info *space = tr_space_info_of(view->world, desc->space.number);
    const tr_arena *members = tr_arena_at(view->world, space->type);
    const uint32_t row = eye.arena == members ? eye.row
                                              : tr_link_get(tr_arena_link(members, eye.arena->type, TR_COMPONENT),
                                                            tr_node_meta(eye)->slot);
    tr_view_add(view, eye.arena->ids[eye.row], desc->priority);
    if (row == TR_NONE) {
        return;
    }
    search s = {.view = view, .desc = desc, .space = space, .members = members};
    const tr_fix reach = desc->radius + desc->margin;
    tr_bounds box = {0};
    load_position(&s, row, s.centre);
    for (uint32_t axis = 0; axis < space->dimensions; axis++) {
        box.low[axis] = TR_MAX(s.centre[axis], TR_FIX_MIN + reach) - reach;
        box.high[axis] = TR_MIN(s.centre[axis], TR_FIX_MAX - reach) + reach;
    }
    (void)tr_space_visit(view->world, desc->space.number, &box, consider_rows, &s);
}

/* Whether a view by distance decides on the nodes of this type. */
static bool is_ranged(const tr_world *world, const declarations *views, uint32_t type) {
    for (uint32_t i = 0; i < views->list.count; i++) {
        const tr_space_info *space = tr_space_info_of(world, views->list.items[i].space.number);
        const bool carries = tr_arena_link(tr_arena_at(world, space->type), type, TR_COMPONENT) != NULL;
        if (space->on ? type == space->on && carries : type == space->type || carries) {
            return true;
        }
    }
    return false;
}

static void add_rest_of_scene(tr_view *view, const declarations *views) {
    tr_world *world = view->world;
    const tr_arena *scene = tr_arena_at(world, TR_SCENE_TYPE);
    for (uint32_t i = 0; i < scene->child_links.count; i++) {
        const tr_link *link = scene->child_links.items[i];
        const tr_type type = {link->type};
        if (!tr_is_sent(tr_type_info_at(world, link->type))) {
            continue;
        }
        if (link->role == TR_COMPONENT) {
            tr_view_add(view, tr_component(world, tr_scene(world), type), 1);
        } else if (!is_ranged(world, views, link->type)) {
            for (tr_id node = tr_first_child(world, tr_scene(world), type); node.bits;
                 node = tr_next_sibling(world, node)) {
                tr_view_add(view, node, 1);
            }
        }
    }
}

void tr_view_add_by_distance(tr_view *view, bool has_function) {
    const declarations *views = tr_extension_find(view->world, &declarations_kind);
    if (!has_function && views) {
        add_rest_of_scene(view, views);
    } else if (!has_function) {
        tr_view_add(view, tr_scene(view->world), 1);
    }
    for (uint32_t i = 0; views && i < views->list.count; i++) {
        const tr_distance_view_desc *desc = &views->list.items[i];
        tr_arena *eyes = tr_arena_at(view->world, desc->eye.number);
        view->status = tr_space_refresh(view->world, desc->space.number) ? TR_ERR_NO_MEMORY : view->status;
        for (uint32_t row = 0; row < eyes->count && !view->status; row++) {
            if (eyes->metas.items[row].owner == view->replicator->seat) {
                look_from(view, desc, (tr_node){eyes, row});
            }
        }
    }
}
