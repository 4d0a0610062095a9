/* Reading a snapshot's tree and values, and a replay's inputs and commands, without the game, as a dump tool or an
 * inspector does. */
#ifndef TREERING_WALK_H
#define TREERING_WALK_H

#include <treering/command.h>
#include <treering/node.h>
#include <treering/replay.h>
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
    /* For a child: the tick in which it got its parent, and its order within that tick. Siblings sort by the two. */
    tr_tick attached;
    uint64_t attach_order;
    uint32_t created; /* 1 if the child is known to have been created in the tick `attached`, and otherwise 0 */
    uint32_t reserved[3];
} tr_walk_node;

/* Receives one node, which is valid during the call. Return false to stop the walk. */
typedef bool tr_walk_node_fn(const tr_walk_node *node, void *user);

/* Receives one value of the latest node, which is valid during the call. Return false to stop the walk. */
typedef bool tr_walk_value_fn(const tr_walk_value *value, void *user);

/* Visits every node of a snapshot, depth first: a node, its values, its components by type, and then its children in
 * order. Foreign state appears as one node, whose values are its size and hash. `on_value` may be NULL. */
TR_API tr_status tr_snapshot_walk(const tr_snapshot *snapshot, tr_walk_node_fn *on_node, tr_walk_value_fn *on_value,
                                  void *user, tr_error *error);

/* The nodes of one type in a snapshot. The pointers are valid until the snapshot is destroyed. */
typedef struct tr_walk_table {
    const char *name; /* NULL if the snapshot does not hold the type */
    tr_category category;
    uint32_t count; /* rows, one for each node */
    uint32_t size;  /* bytes in one packed value: its fields in order, little-endian, without padding */
    /* The rows' packed values, one after another. Equal values have equal bytes. */
    const void *packed;
    uint64_t reserved[4];
} tr_walk_table;

/* Returns a snapshot's table for a type, in constant time. Use tables where a whole walk would be too slow, as to read
 * one field of every node in each frame. */
TR_API tr_walk_table tr_snapshot_table(const tr_snapshot *snapshot, tr_type type);

/* Returns the node in one row of a table, in constant time, with a `depth` of 0. Its id is null if there is no such
 * row. */
TR_API tr_walk_node tr_snapshot_node(const tr_snapshot *snapshot, tr_type type, uint32_t row);

/* Visits the numbers and texts in one packed value of a type, as a walk does. Each tr_walk_value.packed points into
 * `packed`, so a value of all zeros lists the type's fields and their offsets. A type that the snapshot does not hold
 * gives TR_ERR_ABSENT. */
TR_API tr_status tr_snapshot_walk_value(const tr_snapshot *snapshot, tr_type type, const void *packed,
                                        tr_walk_value_fn *on_value, void *user, tr_error *error);

/* One seat's input, or one command, of a recorded tick. */
typedef struct tr_walk_entry {
    bool is_input;
    tr_command_kind kind;  /* if it is not an input */
    tr_seat seat;          /* 0 for a command that no seat sent */
    const char *type_name; /* of a command or message, and otherwise NULL */
    tr_id to;              /* as in tr_command */
    tr_fix lag;            /* as in tr_command */
    uint64_t reserved[4];
} tr_walk_entry;

/* Receives one entry, which is valid during the call. Return false to stop the walk. */
typedef bool tr_walk_entry_fn(const tr_walk_entry *entry, void *user);

/* Visits what a replay has recorded as going into one tick: each seat's input, and then the commands, joins, leaves and
 * lags in order, each followed by its values. They are as the file has them, and are not migrated. The first tick has
 * only inputs. `on_value` may be NULL. The callbacks must not use the replay. */
TR_API tr_status tr_replay_walk_tick(tr_replay *replay, tr_tick tick, tr_walk_entry_fn *on_entry,
                                     tr_walk_value_fn *on_value, void *user);

TR_END_C
#endif
