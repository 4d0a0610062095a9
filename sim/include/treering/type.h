/* Types: a name, a plain-data struct with its field table, and optional hooks. Register them before the first
 * step, or in a game's `define`, in the same way on every machine. Only local types may come later, or differ between
 * machines. */
#ifndef TREERING_TYPE_H
#define TREERING_TYPE_H

#include <treering/world.h>

TR_BEGIN_C

typedef enum tr_category {
    TR_SIMULATED = 0,
    /* Nodes of the presentation, such as sprites. They hang on any node, and only local nodes hang on them. They
     * are never rewound, hashed or sent, and systems and simulated hooks cannot see them. They need no field
     * table, so they may hold pointers. They can be changed at any time between steps, in a match too. */
    TR_LOCAL = 1,
    /* The struct of each of these is a payload. */
    TR_EVENT = 2,   /* event.h; needs no field table */
    TR_TIMER = 3,   /* timer.h */
    TR_MESSAGE = 4, /* message.h */
    TR_COMMAND = 5, /* command.h */
    TR_EFFECT = 6,  /* effect.h */
    TR_FOREIGN = 7, /* registered by tr_register_foreign */
    TR_PAST = 8     /* registered by tr_register_past */
} tr_category;

/* Hooks are simulation logic: a re-run runs them again, and a rewind or a load never does. They run under the
 * declaration of the system that triggered them, and their node is the default cause of what they create.
 * The hooks of a local type are presentation: they can read the simulation, and change only local nodes. */
typedef void tr_awake_fn(tr_world *world, tr_id node, void *value, void *user);
typedef void tr_destroy_fn(tr_world *world, tr_id node, const void *value, void *user);

typedef struct tr_type_desc {
    const char *name;
    uint32_t size; /* 0 for a type without a value */
    uint32_t align;
    tr_field fields[TR_MAX_FIELDS]; /* ends at the first entry without a name */
    /* The handle to register under, so that a game can keep its handles as constants. Default: one past the
     * highest so far, and for a local type the last that is free. */
    tr_type handle;
    /* By default a type keeps its memory for reuse. An unpooled type gives back what no tick in the history
     * needs, once half of it is spare. */
    bool unpooled;
    uint32_t capacity;      /* rows to allocate at once; never affects results */
    tr_awake_fn *awake;     /* runs once the node is in the tree */
    tr_destroy_fn *destroy; /* runs after the node's descendants are gone, while it can still be read */
    void *user;
    tr_category category;
    uint64_t reserved[8];
} tr_type_desc;

TR_API tr_type tr_register(tr_world *world, const tr_type_desc *desc);

/* Null if no type has that name. */
TR_API tr_type tr_find_type(const tr_world *world, const char *name);
/* Walks the registered types by number: start with null, and stop at null. */
TR_API tr_type tr_next_type(const tr_world *world, tr_type after);
/* NULL if the type is not registered. The null type is the scene's, and is named "Scene". */
TR_API const char *tr_type_name(const tr_world *world, tr_type type);
/* TR_SIMULATED also if the type is not registered. */
TR_API tr_category tr_category_of(const tr_world *world, tr_type type);

TR_END_C
#endif
