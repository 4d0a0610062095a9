#include "tree.h"
#include "common/output.h"

#include <stdlib.h>

cli_branch *cli_tree_find(const cli_tree *tree, tr_id id) {
    const cli_node *node = cli_state_find(tree->states[0], id);
    if (node) {
        return &tree->branches[node - tree->states[0]->nodes];
    }
    node = tree->states[1] ? cli_state_find(tree->states[1], id) : NULL;
    return node ? tree->of_second[node - tree->states[1]->nodes] : NULL;
}

/* Gives each branch's parent the branch as its next child, if the branch has that type and role. */
static uint32_t link_type(cli_tree *tree, uint32_t from, uint32_t end, uint32_t type, bool components) {
    for (; from < end && cli_branch_node(&tree->branches[from])->type.number == type; from++) {
        cli_branch *branch = &tree->branches[from];
        if (cli_branch_node(branch)->is_component == components) {
            branch->parent->children[branch->parent->child_count++] = branch;
        }
    }
    return from;
}

static void link_children(cli_tree *tree) {
    cli_branch *parent = NULL;
    for (cli_branch *branch = tree->branches; branch < cli_tree_root(tree); branch++) {
        /* Components mostly lie in the order of their parents, so the next branch is tried before the hash table. */
        const tr_id id = cli_branch_node(branch)->parent;
        const bool is_next = parent && parent + 1 < cli_tree_root(tree) && tr_same(cli_branch_node(parent + 1)->id, id);
        parent = is_next ? parent + 1 : cli_tree_find(tree, id);
        branch->parent = parent ? parent : cli_tree_root(tree);
        branch->parent->child_count++;
    }
    cli_branch **room = tree->links;
    for (cli_branch *branch = tree->branches; branch <= cli_tree_root(tree); branch++) {
        branch->children = room;
        room += branch->child_count;
        branch->child_count = 0;
    }
    for (int components = 1; components >= 0; components--) {
        uint32_t first = 0;
        uint32_t second = tree->states[0]->count;
        for (uint32_t type = 1; type <= TR_MAX_TYPES; type++) {
            first = link_type(tree, first, tree->states[0]->count, type, components);
            second = link_type(tree, second, tree->count, type, components);
        }
    }
}

cli_exit cli_tree_build(cli_tree *tree, const cli_state *first, const cli_state *second) {
    const size_t second_count = second ? second->count : 0;
    const size_t most = first->count + second_count + 1;
    cli_tree_clear(tree);
    tree->states[0] = first;
    tree->states[1] = second;
    tree->branches = calloc(most, sizeof(cli_branch));
    tree->links = malloc(most * sizeof(cli_branch *));
    tree->of_second = malloc((second_count + 1) * sizeof(cli_branch *));
    if (!tree->branches || !tree->links || !tree->of_second) {
        cli_tree_clear(tree);
        return cli_complain(CLI_BAD_USAGE, "out of memory for a tree of %zu nodes", most);
    }
    for (; tree->count < first->count; tree->count++) {
        tree->branches[tree->count].sides[0] = &first->nodes[tree->count];
    }
    for (size_t i = 0; i < second_count; i++) {
        const cli_node *twin = cli_state_find(first, second->nodes[i].id);
        tree->of_second[i] = &tree->branches[twin ? (size_t)(twin - first->nodes) : tree->count++];
        tree->of_second[i]->sides[1] = &second->nodes[i];
    }
    link_children(tree);
    return CLI_OK;
}

void cli_tree_clear(cli_tree *tree) {
    free(tree->branches);
    free(tree->links);
    free(tree->of_second);
    *tree = (cli_tree){0};
}
