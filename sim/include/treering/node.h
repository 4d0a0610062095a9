/* The tree of nodes. A node hangs on its parent either as a component (at most one of each type) or as a child (any
 * number, in the order they were attached). The root is called the scene.
 *
 * The pointer rule: inside a step, a pointer to a value is valid until the system that obtained it returns, whatever is
 * created or disposed meanwhile. Outside a step, the pointer is valid until the next call that changes the tree or the
 * clock, or publishes an event. Write only through a pointer that a write call gave, because that call is what saves
 * the old value for a rollback. */
#ifndef TREERING_NODE_H
#define TREERING_NODE_H

#include <treering/world.h>

TR_BEGIN_C

/* How a node hangs on its parent. */
typedef enum tr_role { TR_CHILD = 0, TR_COMPONENT = 1 } tr_role;

/* A value for tr_node_desc.owner that gives the node no owner, even if its cause or its parent has one. */
enum { TR_UNOWNED = 0xFFFF };

/* Describes a node for tr_create. Only `type` is required. */
typedef struct tr_node_desc {
    tr_type type;
    tr_seat owner; /* default: the cause's owner, else the parent's */
    tr_role role;  /* default: a child */
    tr_id parent;  /* default: the scene */
    uint64_t key;  /* for a child: unique among the parent's children of this type; 0 is no key */
    /* The node on whose account this one is created, such as a bullet's shooter. The new id derives from the cause, so
     * the id stays the same when a rollback changes what else spawns. The cause need not be alive. Default: the node
     * whose hook, handler or update is running, else the parent. */
    tr_id cause;
    /* A spawn key: a number that the game never reuses for this cause, such as a shot count. The stamp replaces the
     * tick in the id, so the id stays the same when a rollback moves the spawn to another tick. 0 is no stamp. */
    uint64_t stamp;
    const void *value; /* copied in; default all zero */
    uint64_t reserved[2];
} tr_node_desc;

/* Creates a node, and runs its type's `awake` hook. Returns the new id, or null on failure. */
TR_API tr_id tr_create(tr_world *world, const tr_node_desc *desc);

/* Creates a component of `parent`, as tr_create does. `value` is copied, and may be NULL for all zero. Fails with
 * TR_ERR_DUPLICATE_COMPONENT if the parent already has a component of that type. */
TR_API tr_id tr_add_component(tr_world *world, tr_id parent, tr_type type, const void *value);

/* Creates the last child of `parent`, without a key, as tr_create does. `value` may be NULL for all zero. */
TR_API tr_id tr_add_child(tr_world *world, tr_id parent, tr_type type, const void *value);

/* Creates a child of the scene with the given `cause`, as tr_create does. Use this to spawn from a query, where there
 * is no default cause. `value` may be NULL for all zero. */
TR_API tr_id tr_spawn(tr_world *world, tr_id cause, tr_type type, const void *value);

/* Removes a node and its whole subtree, deepest level first, and runs their `destroy` hooks. While the hooks run, no
 * node can be added to the subtree or moved into or out of it. A stale id gives TR_ERR_GONE and does no harm. */
TR_API tr_status tr_dispose(tr_world *world, tr_id node);

/* Gives a node another parent. The node keeps its id, owner, role and key. A child becomes the new parent's last child.
 * Fails with TR_ERR_CYCLE if the new parent is in the node's own subtree. */
TR_API tr_status tr_move(tr_world *world, tr_id node, tr_id parent);

/* Moves a node as tr_move does, and gives it a new role and key. */
TR_API tr_status tr_move_as(tr_world *world, tr_id node, tr_id parent, tr_role role, uint64_t key);

/* Makes a seat the owner of a node and its whole subtree. Seat 0 leaves them without an owner. */
TR_API tr_status tr_set_owner(tr_world *world, tr_id node, tr_seat owner);

/* Returns a value for reading: the node's own value if the node is of `type`, else the value of the node's component of
 * `type`. Returns NULL if the node is gone or has no such component. The pointer rule above applies. */
TR_API const void *tr_read(tr_world *world, tr_id node, tr_type type);

/* Returns the same value as tr_read, for writing. The old value is saved in the history first. */
TR_API void *tr_write(tr_world *world, tr_id node, tr_type type);

/* Calls tr_read for every pair of a node and a type, but faster, because the cache misses overlap. The result for
 * types[t] and nodes[i] goes to values[t * count + i]. A NULL result is not a failure. `type_count` is at most
 * TR_MAX_TERMS. */
TR_API tr_status tr_read_many(tr_world *world, const tr_id *nodes, size_t count, const tr_type *types,
                              size_t type_count, const void **values);

/* Calls tr_write for every pair of a node and a type. The arguments are as for tr_read_many. */
TR_API tr_status tr_write_many(tr_world *world, const tr_id *nodes, size_t count, const tr_type *types,
                               size_t type_count, void **values);

/* Returns the id of the scene, which is the root of the tree. */
TR_API tr_id tr_scene(const tr_world *world);

/* Returns whether the id names a living node of this world. */
TR_API bool tr_alive(tr_world *world, tr_id node);

/* Returns a node's type. The type is part of the id, so a stale id works too. The scene has the null type. */
TR_API tr_type tr_type_of(tr_id node);

/* Returns the location of the world that created a node (tr_world_desc.location). A stale id works too. */
TR_API uint32_t tr_location_of(tr_id node);

/* Returns whether two ids are equal. */
TR_API inline bool tr_same(tr_id a, tr_id b) {
    return a.bits == b.bits;
}

/* Returns a node's parent, or null for the scene and for a node that is gone. */
TR_API tr_id tr_parent_of(tr_world *world, tr_id node);

/* Returns whether a node is a child or a component. A node that is gone gives zero, which is TR_CHILD. */
TR_API tr_role tr_role_of(tr_world *world, tr_id node);

/* Returns a child's key, or 0 if the node has no key or is gone. */
TR_API uint64_t tr_key_of(tr_world *world, tr_id node);

/* Returns the seat that owns a node, or 0 if the node has no owner or is gone. */
TR_API tr_seat tr_owner_of(tr_world *world, tr_id node);

/* Returns the parent's component of `type`, or null if there is none. Takes constant time. */
TR_API tr_id tr_component(tr_world *world, tr_id parent, tr_type type);

/* Returns the parent's child that has this type and key, or null if there is none. Takes constant time. */
TR_API tr_id tr_find_child(tr_world *world, tr_id parent, tr_type type, uint64_t key);

/* Returns the parent's first child of `type`, or null if there is none. Takes constant time. */
TR_API tr_id tr_first_child(tr_world *world, tr_id parent, tr_type type);

/* Returns the next child of the same parent and type, or null after the last. Takes constant time. */
TR_API tr_id tr_next_sibling(tr_world *world, tr_id child);

/* Lists a node's children of all types, in the order they were attached. Stores up to `capacity` ids, and returns how
 * many children there are. Local nodes come last, and are left out when simulation code calls. */
TR_API size_t tr_children(tr_world *world, tr_id parent, tr_id *ids, size_t capacity);

/* Lists a node's components by type number. Otherwise it works as tr_children does. */
TR_API size_t tr_components(tr_world *world, tr_id parent, tr_id *ids, size_t capacity);

/* Returns whether a local node is parked: its simulated ancestor has vanished, and a rollback may yet bring that
 * ancestor back (present.h). Queries skip a parked node. The node can still be read, written and moved, and found
 * through the vanished ancestor's id. */
TR_API bool tr_is_parked(tr_world *world, tr_id node);

/* Returns how many nodes of a type are alive, parked nodes included. Foreign state and pasts have no nodes to count or
 * find. */
TR_API uint32_t tr_count(tr_world *world, tr_type type);

TR_END_C
#endif
