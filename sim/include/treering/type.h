/* Types: a name, a plain-data struct with its field table, and optional hooks. Register them before the first
 * step, in the same way on every machine. */
#ifndef TREERING_TYPE_H
#define TREERING_TYPE_H

#include <treering/world.h>

TR_BEGIN_C

/* Hooks are simulation logic: a re-run runs them again, and a rewind or a load never does. They run under the
 * declaration of the system that triggered them, and their node is the default cause of what they create. */
typedef void tr_awake_fn(tr_world *world, tr_id node, void *value, void *user);
typedef void tr_destroy_fn(tr_world *world, tr_id node, const void *value, void *user);

typedef struct tr_type_desc {
    const char *name;
    uint32_t size; /* 0 for a type without a value */
    uint32_t align;
    tr_field fields[TR_MAX_FIELDS]; /* ends at the first entry without a name */
    /* The handle to register under, so that a game can keep its handles as constants. Default: one past the
     * highest so far. */
    tr_type handle;
    /* By default a type keeps its memory for reuse. An unpooled type gives back what no tick in the history
     * needs, once half of it is spare. */
    bool unpooled;
    uint32_t capacity;      /* rows to allocate at once; never affects results */
    tr_awake_fn *awake;     /* runs once the node is in the tree */
    tr_destroy_fn *destroy; /* runs after the node's descendants are gone, while it can still be read */
    void *user;
    uint64_t reserved[8];
} tr_type_desc;

TR_API tr_type tr_register(tr_world *world, const tr_type_desc *desc);

/* Null if no type has that name. */
TR_API tr_type tr_find_type(const tr_world *world, const char *name);
/* Walks the registered types by number: start with null, and stop at null. */
TR_API tr_type tr_next_type(const tr_world *world, tr_type after);
/* NULL if the type is not registered. The null type is the scene's, and is named "Scene". */
TR_API const char *tr_type_name(const tr_world *world, tr_type type);

TR_END_C
#endif
