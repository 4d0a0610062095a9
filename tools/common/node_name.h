/* How the tools write a node's place in the tree. */
#ifndef NODE_NAME_H
#define NODE_NAME_H

#include "cli.h"

enum { CLI_NODE_NAME_SIZE = TR_MAX_NAME + 32 };

/* Writes a dot and the type for a component, and a slash, the type and any key for a child: "/Pad[1]". */
char *cli_node_name(const tr_walk_node *node, char name[CLI_NODE_NAME_SIZE]);
/* Writes the same as one step of a path, in which a child without a key has its id's hash, as in a diff. */
char *cli_path_step(const tr_walk_node *node, char name[CLI_NODE_NAME_SIZE]);

#endif
