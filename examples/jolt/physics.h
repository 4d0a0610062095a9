/* A Jolt physics world behind a C interface: a square floor, with crates and balls on it. It knows nothing of treering,
 * but its save, load and destroy have the forms that tr_foreign_desc takes. */
#ifndef JOLT_PHYSICS_H
#define JOLT_PHYSICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Physics Physics;

/* A body's place in the world's table. It is the same on every machine, so a node may hold it. 0 is no body. */
typedef struct Body {
    uint32_t slot;
} Body;

/* A crate is a cube with sides of 1. */
typedef enum BodyKind { BODY_NONE, BODY_CRATE, BODY_BALL, BODY_KINDS } BodyKind;

typedef struct Vector {
    float x, y, z; /* y is up, and the floor is at 0 */
} Vector;

/* A ball has begun to touch a crate. */
typedef struct Hit {
    Body ball, crate;
} Hit;

/* What one step has found, in order of slot. It lasts until the next step, and is not saved. */
typedef struct StepEvents {
    const Hit *hits;
    size_t hit_count;
    const Body *fallen; /* the crates that are far below the floor */
    size_t fallen_count;
} StepEvents;

/* Makes an empty world, with room for so many bodies. Jolt ends the process if memory runs out. */
Physics *physics_create(uint32_t capacity, float floor_side);
void physics_destroy(void *physics);

size_t physics_save(const void *physics, void *bytes, size_t capacity);
bool physics_load(void *physics, const void *bytes, size_t size);

/* Returns no body if the world is full. */
Body physics_add(Physics *physics, BodyKind kind, Vector position, Vector velocity);
void physics_remove(Physics *physics, Body body);
/* Wakes a body, and gives it this velocity. */
void physics_kick(Physics *physics, Body body, Vector velocity);

/* Advances by 1/60 s. Returns false if Jolt had no room for a contact, since which ones it drops is not repeatable. */
bool physics_step(Physics *physics, StepEvents *events);

Vector physics_position(const Physics *physics, Body body);
uint32_t physics_awake_count(const Physics *physics);

#ifdef __cplusplus
}
#endif
#endif
