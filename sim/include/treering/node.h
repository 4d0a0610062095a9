/* The tree. A node hangs on its parent as a component (at most one per type) or as a child (any number, in the
 * order they were attached). The root is the scene.
 *
 * The pointer rule: a pointer to a value is valid until the system that obtained it returns, whatever is
 * created or disposed meanwhile. Outside a step it is valid until the next call that changes the tree or the
 * clock, or publishes an event. Write only through pointers that a write call gave: that call is what history records.
 */
#ifndef TREERING_NODE_H
#define TREERING_NODE_H

#include <treering/world.h>

TR_BEGIN_C

typedef enum tr_role { TR_CHILD = 0, TR_COMPONENT = 1 } tr_role;

/* As tr_node_desc.owner: no owner, even if the cause or the parent has one. */
enum { TR_UNOWNED = 0xFFFF };

typedef struct tr_node_desc {
    tr_type type;
    tr_seat owner; /* default: the cause's owner, else the parent's */
    tr_role role;
    tr_id parent; /* default: the scene */
    uint64_t key; /* for a child: unique among the parent's children of this type; 0 is no key */
    /* Why the node is born. Its id derives from this, so it survives a rollback that changes what else spawns.
     * Default: the node whose hook, handler or update is running, else the parent. It need not be alive. */
    tr_id cause;
    /* A number that is never reused for this cause, such as a shot number. It replaces the tick in the id, so
     * the id holds even if the spawn slips to another tick. 0 is no stamp. */
    uint64_t stamp;
    const void *value; /* copied in; default all zero */
    uint64_t reserved[2];
} tr_node_desc;

/* Each of these runs the type's Awake hook, and returns the new id, or null. */
TR_API tr_id tr_create(tr_world *world, const tr_node_desc *desc);
TR_API tr_id tr_add_component(tr_world *world, tr_id parent, tr_type type, const void *value);
TR_API tr_id tr_add_child(tr_world *world, tr_id parent, tr_type type, const void *value);
/* A child of the scene, born because of `cause`: the way to spawn from a query. */
TR_API tr_id tr_spawn(tr_world *world, tr_id cause, tr_type type, const void *value);

/* Disposes the whole subtree, deepest level first. Disposing a stale id gives TR_ERR_GONE and does no harm.
 * While the Destroy hooks run, nothing can be added to the subtree or moved in or out of it. */
TR_API tr_status tr_dispose(tr_world *world, tr_id node);

/* The node keeps its id, owner, role and key. A child becomes the parent's last. */
TR_API tr_status tr_move(tr_world *world, tr_id node, tr_id parent);
/* The same, with a new role and key. */
TR_API tr_status tr_move_as(tr_world *world, tr_id node, tr_id parent, tr_role role, uint64_t key);

/* Gives the whole subtree to a seat, or with 0 to nobody. */
TR_API tr_status tr_set_owner(tr_world *world, tr_id node, tr_seat owner);

/* The node's own value if it is of `type`, else the value of its component of `type`. NULL if the node is gone
 * or has no such component. */
TR_API const void *tr_read(tr_world *world, tr_id node, tr_type type);
TR_API void *tr_write(tr_world *world, tr_id node, tr_type type);

/* tr_read or tr_write for every pair of a node and a type, with the cache misses overlapped. The result for
 * types[t] and nodes[i] goes to values[t * count + i]. A NULL among them is no failure. */
TR_API tr_status tr_read_many(tr_world *world, const tr_id *nodes, size_t count, const tr_type *types,
                              size_t type_count, const void **values);
TR_API tr_status tr_write_many(tr_world *world, const tr_id *nodes, size_t count, const tr_type *types,
                               size_t type_count, void **values);

TR_API tr_id tr_scene(const tr_world *world);
TR_API bool tr_alive(tr_world *world, tr_id node);

/* These need only the id, and also work on a stale one. */
TR_API tr_type tr_type_of(tr_id node);
TR_API uint32_t tr_location_of(tr_id node);

TR_API inline bool tr_same(tr_id a, tr_id b) {
    return a.bits == b.bits;
}

/* Each gives zero if the node is gone. */
TR_API tr_id tr_parent_of(tr_world *world, tr_id node);
TR_API tr_role tr_role_of(tr_world *world, tr_id node);
TR_API uint64_t tr_key_of(tr_world *world, tr_id node);
TR_API tr_seat tr_owner_of(tr_world *world, tr_id node);

/* Constant time. Null if there is none. */
TR_API tr_id tr_component(tr_world *world, tr_id parent, tr_type type);
TR_API tr_id tr_find_child(tr_world *world, tr_id parent, tr_type type, uint64_t key);
TR_API tr_id tr_first_child(tr_world *world, tr_id parent, tr_type type);
/* The parent's next child of the same type. */
TR_API tr_id tr_next_sibling(tr_world *world, tr_id child);

/* All children in the order they were attached, or all components by type number. Each stores up to `capacity`
 * ids and returns how many there are. Local nodes, for those who can see them, come last. */
TR_API size_t tr_children(tr_world *world, tr_id parent, tr_id *ids, size_t capacity);
TR_API size_t tr_components(tr_world *world, tr_id parent, tr_id *ids, size_t capacity);

/* Whether a local node waits for a simulated ancestor that has vanished (present.h). Queries skip a parked node.
 * It can still be read, written and moved, and found through that ancestor's id. */
TR_API bool tr_is_parked(tr_world *world, tr_id node);

/* How many nodes of the type are alive, parked ones too. Foreign state and pasts have none to count or find. */
TR_API uint32_t tr_count(tr_world *world, tr_type type);

TR_END_C
#endif
