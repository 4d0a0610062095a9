/* Handing messages to the router. */
#ifndef TR_MESSAGE_H
#define TR_MESSAGE_H

#include "logic.h"

void tr_route_final(tr_world *world);

#endif
