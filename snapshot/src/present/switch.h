/* A node that becomes external, or ceases to be, is from then on drawn at another time. That is reported as a
 * correction. */
#ifndef TR_PRESENT_SWITCH_H
#define TR_PRESENT_SWITCH_H

#include "shadow.h"

/* Writes the change's `corrected` value. It differs from `before` as the previous frame would have differed, had it
 * drawn the node at its new time. False if memory runs out. */
bool tr_correct_switch(const tr_world *world, const tr_frame *frame, const tr_change *change, uint8_t *corrected);

#endif
