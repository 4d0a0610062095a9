/* Registering types. A type is a name, a plain-data struct with its field table, and optional hooks.
 *
 * Register types before the first step, or in a game's `define`, and in the same way on every machine. Only local types
 * may be registered later, or differ between machines. */
#ifndef TREERING_TYPE_H
#define TREERING_TYPE_H

#include <treering/world.h>

TR_BEGIN_C

/* What a type is used for. */
typedef enum tr_category {
    TR_SIMULATED = 0, /* nodes of the game state, which are rewound, hashed and saved */
    /* Nodes of the presentation, such as sprites. A local node can hang on any node, but only local nodes can hang on
     * it. Local nodes are never rewound, hashed or sent, and systems and simulated hooks cannot see them. They need no
     * field table, so they may hold pointers. They can be changed at any time between steps, even in a match. */
    TR_LOCAL = 1,
    /* The next five categories describe payloads. Only an event's payload (event.h) needs no field table. */
    TR_EVENT = 2,
    TR_TIMER = 3,   /* timer.h */
    TR_MESSAGE = 4, /* message.h */
    TR_COMMAND = 5, /* command.h */
    TR_EFFECT = 6,  /* effect.h */
    TR_FOREIGN = 7, /* registered by tr_register_foreign */
    TR_PAST = 8     /* registered by tr_register_past */
} tr_category;

/* Initializes a node that has just been created. `value` is the node's own value.
 *
 * The hooks of a simulated type are game logic: a re-run runs them again, and a rewind or a load never does. A hook
 * runs under the declaration of the system that triggered it, and its node is the default cause of what it creates. The
 * hooks of a local type are presentation: they can read the simulation, and change only local nodes. */
typedef void tr_awake_fn(tr_world *world, tr_id node, void *value, void *user);

/* Cleans up after a node that is being disposed. The rules for tr_awake_fn apply. */
typedef void tr_destroy_fn(tr_world *world, tr_id node, const void *value, void *user);

/* Describes a type. TR_STRUCT (field.h) fills in `name`, `size` and `align`. */
typedef struct tr_type_desc {
    const char *name; /* unique in the world */
    uint32_t size;    /* 0 for a type without a value */
    uint32_t align;
    tr_field fields[TR_MAX_FIELDS]; /* ends at the first entry without a name */
    /* The handle to register the type under, so that a game can keep its handles as constants. Default: one past the
     * highest number so far, or for a local type the highest number that is free. */
    tr_type handle;
    /* Lets the type give memory back. By default a type keeps its memory for reuse. An unpooled type frees the memory
     * that no tick in the history needs, once half of its memory is spare. */
    bool unpooled;
    uint32_t capacity;      /* rows to allocate up front; never affects results */
    tr_awake_fn *awake;     /* optional; runs once the node is in the tree */
    tr_destroy_fn *destroy; /* optional; runs once the descendants are gone, while the node is readable */
    void *user;             /* passed to both hooks */
    tr_category category;
    uint64_t reserved[8];
} tr_type_desc;

/* Registers a type, and returns its handle, or null on failure. Fails with TR_ERR_LAYOUT if the field table does not
 * cover the struct, and with TR_ERR_DUPLICATE_NAME if the name or the handle is taken. */
TR_API tr_type tr_register(tr_world *world, const tr_type_desc *desc);

/* Returns the type that has this name, or null if there is none. */
TR_API tr_type tr_find_type(const tr_world *world, const char *name);

/* Returns the registered type with the next higher number. Pass null to get the first type. Returns null after the
 * last. */
TR_API tr_type tr_next_type(const tr_world *world, tr_type after);

/* Returns a type's name, or NULL if the type is not registered. The null type is the scene's, and is named "Scene". */
TR_API const char *tr_type_name(const tr_world *world, tr_type type);

/* Returns a type's category. A type that is not registered gives TR_SIMULATED. */
TR_API tr_category tr_category_of(const tr_world *world, tr_type type);

TR_END_C
#endif
