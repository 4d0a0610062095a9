/* Sensors are two entity systems. One asks of each touch whether it still holds, and the other asks each sensor for
 * visitors that have no touch yet. Both publish what they find, and a subscriber changes the tree and tells the game.
 */
#include "contact.h"
#include "sim/src/store/call.h"
#include "sim/src/store/find.h"

#include <treering/event.h>
#include <treering/node.h>
#include <treering/replicate.h>
#include <treering/sensor.h>

#include <stdio.h>

typedef struct sensors {
    const tr_shapes *shapes;
    tr_space space;
    tr_type collider, touch, event;
    tr_touch_fn *on_enter, *on_leave;
    void *user;
} sensors;

typedef struct all_sensors {
    tr_extension extension;
    sensors by_space[TR_MAX_SPACES + 1];
} all_sensors;

static const tr_extension_kind kind = {sizeof(all_sensors), {0}};

static bool is_mirrored(const tr_world *world, tr_id id) {
    const tr_node node = tr_find_unchecked(world, id);
    return !node.arena || tr_node_meta(node)->flags & TR_IS_EXTERNAL;
}

/* A server's client leaves a touch to the server unless it can predict it. It could not keep any other touch that it
 * made, and would report the same visitor in every tick. */
static bool is_left_to_server(tr_world *world, const sensors *s, const tr_touch *touch) {
    if (!world->store.partial) {
        return false;
    }
    switch (world->registry.types[s->touch.number]->replication.predict) {
    case TR_PREDICT_ALL:
        return is_mirrored(world, touch->sensor) && is_mirrored(world, touch->visitor);
    case TR_PREDICT_OWN:
        return is_mirrored(world, tr_owner_of(world, touch->visitor) ? touch->visitor : touch->sensor);
    default:
        return true;
    }
}

/* Each row of a sensor's or a touch's type is one call, whose `entity->id` may be that of the parent. */
static tr_id own_node(const tr_world *world, tr_type type, tr_id *parent) {
    const tr_arena *arena = world->store.arenas[type.number];
    *parent = arena->parents[world->run.call->row];
    return arena->ids[world->run.call->row];
}

static bool is_active(const tr_collider *sensor) {
    return sensor->senses && !sensor->disabled && tr_is_inside(sensor->at, TR_MAX_COORDINATE);
}

static void find_departure(tr_world *world, const tr_entity *entity, void *user) {
    const sensors *s = user;
    const tr_touch *touch = entity->read[0];
    const tr_collider *sensor = tr_read(world, touch->sensor, s->collider);
    const tr_collider *visitor = tr_read(world, touch->visitor, s->collider);
    tr_separation found;
    if (sensor && visitor && is_active(sensor) && !visitor->disabled && !visitor->senses &&
        TR_MAX(visitor->layers, 1) & sensor->senses && tr_colliders_overlap(s->shapes, sensor, visitor, &found)) {
        return;
    }
    /* To a client, a visitor that is out of view looks like one that is gone. */
    if (!world->store.partial || (visitor && !is_left_to_server(world, s, touch))) {
        tr_publish(world, entity->id, s->event, touch);
    }
}

/* Finds a sensor's first few arrivals after `last`, in order of id. */
enum { ARRIVALS = 32 };

typedef struct arrivals {
    tr_collision_query query;
    const sensors *sensors;
    tr_touch last;
    uint32_t count;
    tr_touch touches[ARRIVALS + 1];
} arrivals;

static void note_arrival(tr_collision_query *query, const tr_obstacle *obstacle) {
    arrivals *found = (arrivals *)query;
    const tr_touch touch = {found->last.sensor, obstacle->node, found->last.sensor_parent, obstacle->parent};
    tr_separation overlap;
    if (touch.visitor.bits <= found->last.visitor.bits || !tr_separate(&query->probe, &obstacle->placed, 0, &overlap) ||
        tr_find_child(query->world, touch.sensor, found->sensors->touch, touch.visitor.bits).bits ||
        is_left_to_server(query->world, found->sensors, &touch)) {
        return;
    }
    uint32_t at = found->count;
    for (; at > 0 && found->touches[at - 1].visitor.bits > touch.visitor.bits; at--) {
        found->touches[at] = found->touches[at - 1];
    }
    found->touches[at] = touch;
    found->count += found->count < ARRIVALS;
}

static void publish_arrivals(tr_world *world, const sensors *s, tr_collider sensor) {
    arrivals found = {.sensors = s};
    found.last.sensor = own_node(world, s->collider, &found.last.sensor_parent);
    const bool has_entity = !tr_same(found.last.sensor_parent, tr_scene_id(world));
    const tr_filter filter = {has_entity ? found.last.sensor_parent : found.last.sensor, .mask = sensor.senses};
    sensor.radius = tr_radius_of(&sensor);
    sensor.shape = sensor.shape.number < s->shapes->hulls.count ? sensor.shape : (tr_shape){0};
    if (!tr_collision_open(&found.query, world, s->space, &sensor, &filter)) {
        return;
    }
    found.query.map = NULL;
    do {
        found.count = 0;
        tr_visit_obstacles(&found.query, note_arrival);
        for (uint32_t i = 0; i < found.count; i++) {
            found.last = found.touches[i];
            tr_publish(world, found.last.sensor, s->event, &found.last);
        }
    } while (found.count == ARRIVALS);
}

static void find_arrivals(tr_world *world, const tr_entity *entity, void *user) {
    const tr_collider *sensor = entity->read[0];
    if (is_active(sensor)) {
        publish_arrivals(world, user, *sensor);
    }
}

/* `node` is the touch of a departure, or the sensor of an arrival. An earlier event may have disposed any of them. */
static void handle(tr_world *world, tr_id node, const void *payload, void *user) {
    const sensors *s = user;
    const tr_touch *touch = payload;
    tr_touch_fn *tell = NULL;
    if (tr_type_of(node).number == s->touch.number) {
        tell = tr_dispose(world, node) == TR_OK ? s->on_leave : NULL;
    } else if (tr_alive(world, node) && tr_alive(world, touch->visitor)) {
        const tr_node_desc desc = {s->touch, .parent = node, .key = touch->visitor.bits, .cause = touch->visitor,
                                   .value = touch};
        tell = tr_create(world, &desc).bits ? s->on_enter : NULL;
    }
    if (tell) {
        tell(world, touch, s->user);
    }
}

/* Adds a type to a list. False if that is full. */
static bool append(tr_type *list, tr_type type) {
    uint32_t count = 0;
    while (count < TR_MAX_TYPE_LIST && list[count].number) {
        count++;
    }
    if (count < TR_MAX_TYPE_LIST) {
        list[count] = type;
    }
    return count < TR_MAX_TYPE_LIST;
}

static bool add_system(tr_world *world, const tr_sensor_desc *desc, sensors *s, const char *suffix, tr_entity_fn *each,
                       tr_term term) {
    char name[2 * TR_MAX_NAME];
    (void)snprintf(name, sizeof name, "%s_%s", desc->name, suffix);
    const tr_query_desc query = {.terms = {term}};
    tr_system_desc system = {name,         .user = s,       .phase = desc->phase, .server_only = desc->server_only,
                             .each = each, .query = &query, .spaces = {s->space}};
    memcpy(system.reads, desc->reads, sizeof system.reads);
    memcpy(system.writes, desc->writes, sizeof system.writes);
    const bool declared = desc->reads[0].number || desc->writes[0].number || !(desc->on_enter || desc->on_leave);
    if (declared && !append(system.writes, s->touch)) {
        tr_refuse(world, TR_ERR_LIMIT, "sensors '%s' write more than %d types", desc->name, TR_MAX_TYPE_LIST - 1);
        return false;
    }
    return tr_add_system(world, &system).number != 0;
}

static bool register_types(tr_world *world, const tr_sensor_desc *desc, sensors *s) {
    tr_type_desc type = {desc->name,
                         sizeof(tr_touch),
                         _Alignof(tr_touch),
                         {TR_FIELD(tr_touch, sensor), TR_FIELD(tr_touch, visitor), TR_FIELD(tr_touch, sensor_parent),
                          TR_FIELD(tr_touch, visitor_parent)},
                         .handle = desc->handle};
    s->touch = tr_register(world, &type);
    if (!s->touch.number) {
        return false;
    }
    char name[2 * TR_MAX_NAME];
    (void)snprintf(name, sizeof name, "%s_event", desc->name);
    type.name = name;
    type.handle = desc->event;
    type.category = TR_EVENT;
    s->event = tr_register(world, &type);
    return s->event.number && !tr_subscribe(world, s->event, handle, s) &&
           (desc->server_only || !tr_replicate(world, &(tr_replication_desc){s->touch, .predict = TR_PREDICT_ALL}));
}

tr_type tr_add_sensors(tr_world *world, const tr_sensor_desc *desc) {
    if (tr_require_unstarted(world, "tr_add_sensors") ||
        (TR_REQUIRE_RESERVED(desc, &world->run.error) && tr_raise(world))) {
        return (tr_type){0};
    }
    const tr_type collider = {(uint16_t)tr_collider_type(world, desc->space)};
    all_sensors *all = collider.number ? tr_extension_get(world, &kind) : NULL;
    if (!all) {
        return (tr_type){0};
    }
    sensors *s = &all->by_space[desc->space.number];
    if (s->touch.number) {
        tr_refuse(world, TR_ERR_INVALID, "%s already has sensors", world->registry.types[collider.number]->name);
        return (tr_type){0};
    }
    *s =
        (sensors){tr_shapes_find(world), desc->space, collider, .on_enter = desc->on_enter, desc->on_leave, desc->user};
    /* A client makes no call for a touch that it would write and only mirrors. */
    const bool added = register_types(world, desc, s) &&
                       add_system(world, desc, s, "leave", find_departure, (tr_term){s->touch, TR_WRITE}) &&
                       add_system(world, desc, s, "enter", find_arrivals, (tr_term){collider, TR_READ});
    return added ? s->touch : (tr_type){0};
}
