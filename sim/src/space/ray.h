/* Where a ray meets a box or a sphere. Whether it does is exact. The distance is never above the true one, and is less
 * than TR_RAY_ERROR units in the last place below it. */
#ifndef TR_RAY_H
#define TR_RAY_H

#include "distance.h"

enum { TR_RAY_ERROR = 8 };

typedef struct tr_ray {
    uint32_t dimensions;
    uint32_t main_axis; /* along which it goes fastest */
    tr_fix origin[3];
    uint64_t speed[3]; /* the size of each of the direction's components, scaled up to at least 62 bits */
    bool backwards[3];
    tr_wide square;                  /* of the length of `speed` */
    uint64_t length_down, length_up; /* that length, rounded both ways */
} tr_ray;

/* The direction must not be zero. */
tr_ray tr_ray_make(uint32_t dimensions, tr_vec3 origin, tr_vec3 direction);
/* Whether the ray meets a member's shape at a distance of at most `reach`. */
bool tr_ray_meets(const tr_ray *ray, const tr_member_format *format, const tr_member *member, tr_fix reach,
                  tr_fix *distance);

#endif
