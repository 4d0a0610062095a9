/* A world with spatial indexes, and a brute-force search of it that shares no code with the engine's. */
#ifndef SPACE_WORLD_H
#define SPACE_WORLD_H

#include "sandbox.h"

typedef struct Body {
    tr_vec2 at2, half2;
    tr_vec3 at3, half3;
    tr_fix radius;
    uint16_t layers;
} Body;

#define BODY ((tr_type){4})

/* The sandbox's types, and Body. */
tr_world *space_world_create(const tr_world_desc *desc);
tr_space must_add_space(tr_world *world, const tr_space_desc *desc);
/* A Body as the component of a new child of the scene. Returns the Body. */
tr_id must_add_body(tr_world *world, tr_type parent_type, const Body *body);

typedef struct body_copy {
    tr_id node, parent;
    Body body;
} body_copy;

/* All Bodies at one time, in row order. */
typedef struct body_list {
    body_copy *items;
    uint32_t count;
} body_list;

/* Replaces what the list held. Free its items afterwards. */
void copy_bodies(tr_world *world, body_list *list);

typedef enum search_kind { SEARCH_BOX, SEARCH_RADIUS, SEARCH_NEAREST, SEARCH_RAY } search_kind;

typedef struct search {
    search_kind kind;
    tr_fix a[3], b[3]; /* the corners; or the centre; or the origin and direction. z is ignored in 2D. */
    tr_fix reach;
    uint32_t layers, capacity;
} search;

/* Makes the query, in 2D if `flat`. */
uint32_t run_search(tr_world *world, tr_space space, bool flat, const search *s, tr_hit *hits);
/* Makes the query, and checks its hits against every Body in the list. Returns how many there were, and mixes them
 * into `hash`. */
uint32_t check_search(tr_world *world, tr_space space, const tr_space_desc *desc, const body_list *list,
                      const search *given, uint64_t *hash);

#endif
