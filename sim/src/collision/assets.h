/* What machines compare of collision before they play together. */
#ifndef TR_COLLISION_ASSETS_H
#define TR_COLLISION_ASSETS_H

#include <treering/core.h>

/* Mixes a hash of the world's shapes and tile maps into that of a game's assets. Without any, it stays as it is. */
uint64_t tr_with_collision_assets(const tr_world *world, uint64_t hash);

#endif
