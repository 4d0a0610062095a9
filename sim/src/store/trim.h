/* Gives back the memory of unpooled types. */
#ifndef TR_TRIM_H
#define TR_TRIM_H

#include "world.h"

/* Shrinks the types in world->store.to_trim to what their history still needs. Failing to shrink is no error. */
void tr_trim(tr_world *world);

#endif
