/* Sensors. A collider (collision.h) with `senses` set reports the colliders that enter and leave it.
 *
 * Each visitor that is inside has a *touch*: a child node of the sensor's collider, whose key is the id of the
 * visitor's collider. Touches are simulated state, so a rollback, a load or a late join neither repeats nor loses an
 * event. */
#ifndef TREERING_SENSOR_H
#define TREERING_SENSOR_H

#include <treering/collision.h>
#include <treering/system.h>

TR_BEGIN_C

/* One visitor in one sensor. It is the value of a touch, and the argument of an event. */
typedef struct tr_touch {
    tr_id sensor, visitor;               /* the colliders */
    tr_id sensor_parent, visitor_parent; /* their parents when the touch began: the entities, for components */
} tr_touch;

/* Handles a visitor that has entered or left a sensor. It is ordinary code, like an event's subscriber. */
typedef void tr_touch_fn(tr_world *world, const tr_touch *touch, void *user);

/* Describes the sensors of one set of colliders. */
typedef struct tr_sensor_desc {
    const char *name; /* of the type of the touches, and the stem of the other names; at most 56 bytes */
    tr_space space;   /* from tr_add_collision */
    tr_type handle;   /* for the type of the touches, as in tr_type_desc */
    tr_type event;    /* the same, for a type of event that the sensors use among themselves */
    /* Both are optional. When `on_enter` runs, both colliders are alive. When `on_leave` runs, the visitor may be gone.
     * A sensor that is disposed takes its touches along, and reports nothing more. */
    tr_touch_fn *on_enter, *on_leave;
    /* The rest is as in tr_system_desc, and describes those two functions. */
    void *user;
    tr_phase phase;
    bool server_only;
    tr_type reads[TR_MAX_TYPE_LIST];
    tr_type writes[TR_MAX_TYPE_LIST];
    uint64_t reserved[6];
} tr_sensor_desc;

/* Registers the type of the touches, and returns its handle, or null on failure. Also adds two entity systems, which
 * find the visitors that have left and then those that have entered. So call this after adding the systems that move
 * colliders. A call that fails may have added some of these. */
TR_API tr_type tr_add_sensors(tr_world *world, const tr_sensor_desc *desc);

TR_END_C
#endif
