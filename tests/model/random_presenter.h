/* Stands in for the presentation of a random game. It knows the world only from reports, and keeps a copy of the nodes,
 * a sprite on each, and a log of the confirmed effects and routed messages. It fails the test on any report that makes
 * no sense. */
#ifndef RANDOM_PRESENTER_H
#define RANDOM_PRESENTER_H

#include "random_game.h"

#include "sim/src/base/map.h"

typedef struct mirrored {
    tr_id id, parent, sprite;
    rg_value value;
    tr_seat owner;
    tr_role role;
    uint64_t key;
    bool shown;
    bool buried; /* its sprite has been destroyed */
} mirrored;

typedef struct heard_effect {
    tr_effect_state state;
    uint64_t payload;
} heard_effect;

/* Folds a sequence into a number. */
typedef struct trail {
    uint64_t count, hash;
} trail;

typedef struct random_presenter {
    tr_world *world;
    uint64_t seed;
    bool closing;
    bool ids_recur; /* the hash is narrowed */
    tr_allocator allocator;
    tr_type sprite;
    tr_tick shown_tick;
    tr_map numbers; /* by id, of both nodes and effects */
    TR_LIST(mirrored) nodes;
    TR_LIST(heard_effect) effects;
    trail confirmed, routed;
    uint64_t cancelled, reworded, returned, corrections, dead_letters;
} random_presenter;

/* Adds the listeners to the world. `a` must not move afterwards. */
void random_presenter_open(random_presenter *a, tr_world *world, const random_game *game);
/* Presents a frame, and checks that the mirror equals the world. */
void random_presenter_watch(random_presenter *a);
/* For a world whose ticks are all final and presented: checks that nothing is left hanging. */
void random_presenter_require_nothing_pending(const random_presenter *a);
/* Frees the presenter, and destroys the world too. */
void random_presenter_close(random_presenter *a);

#endif
