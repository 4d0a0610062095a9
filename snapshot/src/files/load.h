/* Replacing a world's state. */
#ifndef TR_LOAD_H
#define TR_LOAD_H

#include "state.h"

/* The snapshot must be whole, and have exactly the world's types and fields. On failure the world is as it was. */
tr_status tr_load_whole(tr_world *world, const tr_snapshot *snapshot);

#endif
