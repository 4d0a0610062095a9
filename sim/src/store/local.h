/* Local nodes. They cannot hang on a simulated node itself, whose slot a rewind may give to another. They hang on
 * its *proxy*: a hidden local child of the scene, whose key is that node's id. Users never see a proxy. */
#ifndef TR_LOCAL_H
#define TR_LOCAL_H

#include "find.h"

/* False if memory runs out. */
bool tr_proxies_create(tr_world *world);
/* Runs the Destroy hook of every local node, for a world that is about to go. */
void tr_locals_destroy(tr_world *world);

/* Parks a local subtree, or brings it back. */
tr_status tr_park(tr_world *world, tr_node root, bool parked);

#endif
