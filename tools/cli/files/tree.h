/* The tree of one state, or of two laid over each other, with links from parents to children. */
#ifndef TREE_H
#define TREE_H

#include "state.h"

/* One id. Its place in the tree is the one that it has in the first state that holds it. */
typedef struct cli_branch {
    const cli_node *sides[2];     /* NULL where a state lacks the node, and for the root */
    struct cli_branch *parent;    /* NULL for the root */
    struct cli_branch **children; /* the components and then the children, each by type */
    uint32_t child_count;
    uint32_t marks; /* for the tree's user */
} cli_branch;

/* All zero is an empty tree. It points into the states. */
typedef struct cli_tree {
    const cli_state *states[2];
    cli_branch *branches; /* the first state's nodes in its order, then those of the second alone, then the root */
    uint32_t count;       /* without the root */
    cli_branch **links, **of_second;
} cli_tree;

/* Replaces the tree. `second` may be NULL. If that fails, it prints the reason and leaves an empty tree. */
cli_exit cli_tree_build(cli_tree *tree, const cli_state *first, const cli_state *second);
void cli_tree_clear(cli_tree *tree);
/* NULL if neither state has the node. */
cli_branch *cli_tree_find(const cli_tree *tree, tr_id id);

/* Stands for the scene, and carries any node whose parent a state of only some types lacks. */
static inline cli_branch *cli_tree_root(const cli_tree *tree) {
    return &tree->branches[tree->count];
}

static inline const cli_node *cli_branch_node(const cli_branch *branch) {
    return branch->sides[branch->sides[0] ? 0 : 1];
}

#endif
