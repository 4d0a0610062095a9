/* How calls report failure. The library never aborts, exits or prints. A call that fails changes nothing, unless its
 * comment says what it leaves behind.
 *
 * A call returns either a tr_status, or its result with null for failure. The object that was called then holds the
 * details (tr_world_error, tr_peer_error). A call that creates an object from nothing fills in an optional tr_error. */
#ifndef TREERING_ERROR_H
#define TREERING_ERROR_H

#include <treering/core.h>

TR_BEGIN_C

/* The result of a call. TR_OK is zero, so `if (tr_step(...))` tests for failure. */
typedef enum tr_status {
    TR_OK = 0,
    TR_ERR_GONE = 1,                /* the id is null, stale, or from another scene */
    TR_ERR_ABSENT = 2,              /* the node has no such component, child or key */
    TR_ERR_INVALID = 3,             /* an argument makes no sense */
    TR_ERR_NO_MEMORY = 4,           /* the allocator refused */
    TR_ERR_LIMIT = 5,               /* past a limit in limits.h */
    TR_ERR_LAYOUT = 6,              /* a field table does not describe its struct */
    TR_ERR_CYCLE = 7,               /* a node would be its own ancestor */
    TR_ERR_DUPLICATE_KEY = 8,       /* the parent has a child of that type and key */
    TR_ERR_DUPLICATE_COMPONENT = 9, /* the parent has a component of that type */
    TR_ERR_DUPLICATE_NAME = 10,     /* the name or type number is taken */
    TR_ERR_OUTSIDE_WINDOW = 11,     /* the history does not hold that tick */
    TR_ERR_FINAL = 12,              /* the call would undo a final tick, or lose an edit */
    TR_ERR_UNDECLARED = 13,         /* a system used something that it does not declare */
    TR_ERR_BUSY = 14,               /* not allowed now: in a step or hook, or while a match drives the world */
    TR_ERR_STALE_QUERY = 15,        /* the query outlived its system, or an edit changed the tree under it */
    TR_ERR_RECURSION = 16,          /* hooks or events nest too deeply */
    TR_ERR_GAME = 17,               /* the game called tr_fail */
    TR_ERR_MISMATCH = 18,           /* a file, key or machine belongs to a different game or match */
    TR_ERR_TRANSPORT = 19,          /* the transport could not connect or send */
    TR_ERR_IO = 20,                 /* a file could not be opened, read or written */
    TR_ERR_FORMAT = 21,             /* not a treering file, or it needs a newer or fuller build */
    TR_ERR_DAMAGED = 22,            /* a file is cut short, fails a checksum, or makes no sense */
    TR_ERR_DIVERGED = 23            /* two runs that should be the same are not */
} tr_status;

/* The details of a failure. */
typedef struct tr_error {
    tr_status status;
    char message[256]; /* names the cause: type, field, system, tick */
} tr_error;

/* Returns the name of a status as a static string, such as "TR_ERR_CYCLE". */
TR_API const char *tr_status_name(tr_status status);

TR_END_C
#endif
