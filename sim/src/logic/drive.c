#include "drive.h"

#include "sim/src/store/compact.h"
#include "sim/src/store/subtree.h"

tr_status tr_dispose_without_hooks(tr_world *world, tr_node root, tr_disposal_fn *visit, void *user) {
    const uint32_t base = world->store.walk.count;
    if (tr_push_saved_subtree(world, root)) {
        return world->run.error.status;
    }
    while (world->store.walk.count > base) {
        const tr_node node = world->store.walk.items[--world->store.walk.count];
        tr_node_meta(node)->flags |= TR_DESTROY_RAN;
        visit(node.arena->ids[node.row], tr_node_meta(node)->flags & TR_IS_EXTERNAL, user);
    }
    const tr_status status = tr_dispose(world, root.arena->ids[root.row]);
    tr_compact(world);
    return status;
}
