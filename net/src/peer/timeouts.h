#ifndef TR_PEER_TIMEOUTS_H
#define TR_PEER_TIMEOUTS_H

#include "mesh.h"

/* Reports the machines that have gone silent, and gives up those that stay so. */
void tr_timeouts_check(tr_mesh *mesh);

#endif
