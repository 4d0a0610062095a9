/* Box2D's answers about two shapes, for C. */
#ifndef BOX2D_ORACLE_H
#define BOX2D_ORACLE_H

#include <treering/core.h>

TR_BEGIN_C

typedef struct oracle_shape {
    float points[8][2]; /* counter-clockwise */
    int count;
    float radius, x, y, angle;
} oracle_shape;

typedef struct oracle_contact {
    float amount; /* a depth, or a fraction of the way */
    float normal_x, normal_y;
} oracle_contact;

/* 0 if they overlap. */
float box2d_distance(const oracle_shape *a, const oracle_shape *b);
/* From a manifold, which Box2D has for a circle `a` against a circle or a polygon. */
bool box2d_overlap(const oracle_shape *a, const oracle_shape *b, oracle_contact *contact);
/* For a circle, or a polygon without a radius. */
bool box2d_cast_ray(float x, float y, float by_x, float by_y, const oracle_shape *b, oracle_contact *contact);
/* For shapes that are apart, and each have a radius of 0.02 or more. */
bool box2d_cast_shape(const oracle_shape *a, float by_x, float by_y, const oracle_shape *b, oracle_contact *contact);

TR_END_C
#endif
