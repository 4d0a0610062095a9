/* Reading a snapshot's tree and values without the game, as a dump tool or an inspector does. */
#ifndef TREERING_WALK_H
#define TREERING_WALK_H

#include <treering/node.h>
#include <treering/snapshot.h>
#include <treering/type.h>

TR_BEGIN_C

/* One number or text of a node. Arrays, vectors and nested structs are reported element by element. */
typedef struct tr_walk_value {
    const char *field; /* a path such as "legs[1].at.x" */
    tr_kind kind;
    const char *text;   /* the value in printable ASCII, as in a diff */
    const void *packed; /* the value as a little-endian number, or the bytes of a text */
    uint32_t size;      /* bytes at `packed` */
    uint64_t reserved[2];
} tr_walk_value;

/* One node of a snapshot. */
typedef struct tr_walk_node {
    tr_id id, parent;
    tr_type type;
    const char *type_name;
    tr_category category;
    tr_role role;
    uint64_t key;
    tr_seat owner;
    uint32_t depth; /* 0 for a node whose parent is the scene, or is not in the snapshot */
    uint64_t reserved[4];
} tr_walk_node;

/* Receives one node, which is valid during the call. Return false to stop the walk. */
typedef bool tr_walk_node_fn(const tr_walk_node *node, void *user);

/* Receives one value of the latest node, which is valid during the call. Return false to stop the walk. */
typedef bool tr_walk_value_fn(const tr_walk_value *value, void *user);

/* Visits every node of a snapshot, depth first: a node, its values, its components by type, and then its children in
 * order. Foreign state appears as one node, whose values are its size and hash. `on_value` may be NULL. */
TR_API tr_status tr_snapshot_walk(const tr_snapshot *snapshot, tr_walk_node_fn *on_node, tr_walk_value_fn *on_value,
                                  void *user, tr_error *error);

TR_END_C
#endif
