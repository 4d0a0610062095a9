/* Pointing at the nodes that are drawn in the field. */
#ifndef PICK_H
#define PICK_H

#include "presenter.h"

/* Finds the frontmost node at a point. Null if nothing is there. */
tr_id pick_node(const presenter *s, SDL_FPoint at);
/* Puts brackets around a node, or around its nearest ancestor that is drawn. */
void pick_mark(canvas *c, const presenter *s, tr_id node, SDL_Color color);

#endif
