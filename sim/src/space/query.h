#ifndef TR_SPACE_QUERY_H
#define TR_SPACE_QUERY_H

#include <treering/space.h>

/* Any radius query, or with `by_distance` any nearest query. In 2D, the centre's z is 0. */
uint32_t tr_find_around(tr_world *world, tr_space space, uint32_t dimensions, tr_vec3 centre, tr_fix reach,
                        bool by_distance, uint32_t layers, tr_hit *hits, uint32_t capacity);

#endif
