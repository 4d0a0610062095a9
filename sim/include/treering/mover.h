/* A character mover. It moves a collider (collision.h) by a velocity, and slides it along what it meets:
 *
 *     mover->velocity.x = input->run * RUN_SPEED;
 *     mover->velocity.y = mover->on_ground && input->jump ? JUMP_SPEED : mover->velocity.y - GRAVITY;
 *     tr_move_character(world, solids, entity->id, collider, mover, &(tr_move_desc){.up = {0, TR_FIX(1)}});
 *
 * The call writes only the two structs that it is given, so they can be the terms of an entity system. */
#ifndef TREERING_MOVER_H
#define TREERING_MOVER_H

#include <treering/collision.h>

TR_BEGIN_C

/* A character comes to rest at one over this many units from a surface. That gap is its *skin*. */
enum { TR_SKIN_INVERSE = 1024 };

/* What a character keeps from one move to the next. Start it as all zero. The game writes only `velocity`. */
typedef struct tr_mover {
    tr_vec2 velocity;      /* in units a tick, relative to the ground; a move takes out what was blocked */
    tr_vec2 ground_normal; /* while `on_ground` */
    tr_vec2 wall_normal;   /* while `on_wall` */
    tr_id ground;          /* the collider that it stands on; null on a tile, and in the air */
    bool on_ground;        /* it stands on a surface no steeper than `max_slope` */
    bool on_wall;          /* the last move ran into a steeper surface */
    bool on_ceiling;       /* the last move ran into a surface that faces down */
    bool crushed;          /* it overlaps something solid, and could not be pushed free */
} tr_mover;

/* Registers a simulated type whose value is a tr_mover, as tr_register does. */
TR_API tr_type tr_register_mover(tr_world *world, const char *name, tr_type handle);

/* Describes one move. */
typedef struct tr_move_desc {
    /* The direction against gravity, of any length. By default there is none, as in a game that is seen from above:
     * every surface is then a wall, and one-way platforms stop nothing. */
    tr_vec2 up;
    tr_fix max_slope; /* the steepest ground, in radians up to 1.5; default 50 degrees */
    uint32_t mask;    /* the layers that stop the character; default all */
    bool drop;        /* falls through one-way platforms in this move */
    uint64_t reserved[6];
} tr_move_desc;

/* Moves a character for one tick: changes `collider->at`, and updates `mover`. The character first rides along with
 * its ground, and is pushed out of what has moved into it. `self` is what it does not collide with, as in
 * tr_filter.ignore. `desc` may be NULL for the defaults. */
TR_API tr_status tr_move_character(tr_world *world, tr_space space, tr_id self, tr_collider *collider, tr_mover *mover,
                                   const tr_move_desc *desc);

TR_END_C
#endif
