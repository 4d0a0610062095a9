/* Making and freeing the arenas of a world. */
#ifndef TR_SCENE_H
#define TR_SCENE_H

#include "world.h"

/* The arena of the scene, with its one node. NULL if memory runs out. */
tr_arena *tr_scene_arena_create(tr_world *world);
/* Frees an arena with its history and cached queries. NULL is harmless. */
void tr_world_free_arena(tr_arena *arena);

#endif
