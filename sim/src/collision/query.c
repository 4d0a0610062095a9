/* Overlaps and casts. */
#include "contact.h"
#include "sim/src/store/guard.h"

typedef struct listing {
    tr_collision_query query;
    tr_contact *contacts;
    uint32_t count, capacity;
} listing;

static void insert(listing *list, const tr_obstacle *obstacle, const tr_separation *found) {
    const tr_contact contact = tr_contact_with(&list->query, obstacle, found);
    tr_contact *place = list->contacts + list->count;
    if (list->count < list->capacity) {
        list->count++;
    } else if (!tr_contact_precedes(&contact, --place)) {
        return;
    }
    for (; place != list->contacts && tr_contact_precedes(&contact, place - 1); place--) {
        *place = place[-1];
    }
    *place = contact;
    if (list->count == list->capacity) {
        list->query.length = list->contacts[list->count - 1].distance;
    }
}

static void list_overlap(tr_collision_query *query, const tr_obstacle *obstacle) {
    tr_separation found;
    if (tr_overlaps_obstacle(query, obstacle, 0, &found)) {
        found.gap = TR_MIN(found.gap, 0);
        insert((listing *)query, obstacle, &found);
    }
}

static void list_meeting(tr_collision_query *query, const tr_obstacle *obstacle) {
    tr_separation found;
    bool buried;
    if (tr_meets_obstacle(query, obstacle, &found, &buried)) {
        insert((listing *)query, obstacle, &found);
    }
}

tr_status tr_check_way(tr_world *world, const char *what, tr_vec2 by) {
    return tr_is_inside(by, TR_MAX_CAST)
               ? TR_OK
               : tr_refuse(world, TR_ERR_LIMIT, "%s is more than %d units along an axis", what, TR_MAX_CAST);
}

uint32_t tr_cast_shape(tr_world *world, tr_space space, const tr_collider *shape, tr_vec2 by, const tr_filter *filter,
                       tr_contact *contacts, uint32_t capacity) {
    listing list;
    if (!tr_collision_open(&list.query, world, space, shape, filter) || tr_check_way(world, "a cast", by) ||
        capacity == 0) {
        return 0;
    }
    list.contacts = contacts;
    list.count = 0;
    list.capacity = capacity;
    tr_collision_aim(&list.query, by);
    return tr_visit_obstacles(&list.query, tr_is_zero(by) ? list_overlap : list_meeting) ? list.count : 0;
}

uint32_t tr_overlap(tr_world *world, tr_space space, const tr_collider *shape, const tr_filter *filter,
                    tr_contact *contacts, uint32_t capacity) {
    return tr_cast_shape(world, space, shape, (tr_vec2){0, 0}, filter, contacts, capacity);
}

uint32_t tr_cast_ray(tr_world *world, tr_space space, tr_vec2 from, tr_vec2 by, const tr_filter *filter,
                     tr_contact *contacts, uint32_t capacity) {
    return tr_cast_shape(world, space, &(tr_collider){.at = from}, by, filter, contacts, capacity);
}

bool tr_overlap_pair(tr_world *world, const tr_collider *shape, const tr_collider *other, tr_contact *contact) {
    const tr_shapes *shapes = tr_indexed_shapes(world);
    if (!shapes) {
        tr_refuse(world, TR_ERR_INVALID, "tr_overlap_pair needs an earlier call of tr_add_collision");
        return false;
    }
    tr_separation found;
    if (tr_check_probe(world, shapes, shape) || tr_check_probe(world, shapes, other) ||
        !tr_colliders_overlap(shapes, shape, other, &found)) {
        return false;
    }
    if (contact) {
        *contact = (tr_contact){
            .point = tr_plus(shape->at, found.point), .normal = found.normal, .depth = -found.gap, .at = shape->at};
    }
    return true;
}
