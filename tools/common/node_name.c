#include "node_name.h"
#include "output.h"

#include <string.h>

/* The rest of an id is its type and location. */
#define ID_HASH_MASK ((UINT64_C(1) << 42) - 1)

char *cli_node_name(const tr_walk_node *node, char name[CLI_NODE_NAME_SIZE]) {
    (void)snprintf(name, CLI_NODE_NAME_SIZE, node->key ? "%c%s[%" PRIu64 "]" : "%c%s",
                   node->role == TR_COMPONENT ? '.' : '/', node->type_name, node->key);
    return cli_clean(name);
}

char *cli_path_step(const tr_walk_node *node, char name[CLI_NODE_NAME_SIZE]) {
    const size_t length = strlen(cli_node_name(node, name));
    if (node->role == TR_CHILD && !node->key) {
        (void)snprintf(name + length, CLI_NODE_NAME_SIZE - length, "#%011" PRIx64, node->id.bits & ID_HASH_MASK);
    }
    return name;
}
