/* Moving bodies, each of which makes one collision query in every tick. All numbers are exact as floats, so that both
 * sides move the bodies alike. */
#ifndef BODIES_H
#define BODIES_H

#include <treering/core.h>

TR_BEGIN_C

enum { BODIES = 10000, BODIES_SIDE = 200, BODY_SHAPES = 4 };

typedef enum body_query { BODY_OVERLAP, BODY_RAY, BODY_CAST } body_query;

/* A circle, a capsule along y, or a counter-clockwise polygon. */
typedef struct body_shape {
    int32_t count;
    float points[6][2];
    float radius;
} body_shape;

typedef struct body {
    float x, y, by_x, by_y, angle, spin;
    uint32_t shape;
} body;

typedef struct bodies_load {
    body_query query;
    float ticks_ahead; /* a cast goes as far as its body does in so many ticks */
    const body_shape *shapes;
    const body *bodies;
} bodies_load;

/* What the queries of the latest tick found. */
typedef struct bodies_tally {
    double contacts;
    double distance; /* of the casts that met something, added up */
} bodies_tally;

typedef struct bodies_library {
    void *(*create)(const bodies_load *load);
    void (*tick)(void *state);
    bodies_tally (*finish)(void *state); /* also frees the state */
} bodies_library;

/* NULL in a build without Box2D. */
const bodies_library *box2d_bodies(void);

TR_END_C
#endif
