/* Foreign state: external state, such as a physics library's or a script VM's, that takes part in rollbacks, checksums
 * and snapshots as one type. Systems declare that type like any other. The state is saved after a tick that wrote
 * it, and the history keeps only the parts that changed. A match skips the saves of predicted ticks that it expects to
 * run again. */
#ifndef TREERING_FOREIGN_H
#define TREERING_FOREIGN_H

#include <treering/world.h>

TR_BEGIN_C

/* Describes foreign state, and how to save and load it. The callbacks must not use the world. */
typedef struct tr_foreign_desc {
    const char *name;
    tr_type handle; /* as in tr_type_desc */
    void *state;    /* passed to each callback; every world needs its own */
    /* Serializes the state. Returns how many bytes that needs, and stores the bytes only if they fit in `capacity`. */
    size_t (*save)(const void *state, void *bytes, size_t capacity);
    /* Restores the state to exactly what was saved, and returns true. It must accept any bytes that `save` gave. It may
     * return false to refuse other bytes, which a snapshot file could hold. */
    bool (*load)(void *state, const void *bytes, size_t size);
    /* Optional. Hashes the state. Equal states must give the same hash on every machine. Default: a hash of the saved
     * bytes. */
    uint64_t (*hash)(const void *state);
    /* Optional. Frees the state when the world is destroyed, or at once if the registration fails. */
    void (*release)(void *state);
    uint64_t reserved[8];
} tr_foreign_desc;

/* Registers foreign state as a type, and returns its handle, or null on failure. Call this before the first step. */
TR_API tr_type tr_register_foreign(tr_world *world, const tr_foreign_desc *desc);

/* Returns the type's `state` for reading, or NULL on failure. */
TR_API const void *tr_foreign_read(tr_world *world, tr_type type);

/* Returns the type's `state` for writing, or NULL on failure. Change the state only after this call, and before the
 * system returns. Outside a step, finish changing it before the next call on this world. */
TR_API void *tr_foreign_write(tr_world *world, tr_type type);

TR_END_C
#endif
