/* Foreign state: a physics library or a script VM, taking part in history as one type. Systems declare it like any
 * other. It is saved after each tick that wrote it, and the history keeps only the parts that changed. */
#ifndef TREERING_FOREIGN_H
#define TREERING_FOREIGN_H

#include <treering/world.h>

TR_BEGIN_C

typedef struct tr_foreign_desc {
    const char *name;
    tr_type handle; /* as in tr_type_desc */
    void *state;    /* this world's own; each callback gets it as its user pointer */
    /* Returns how many bytes the state needs, and stores them if they fit.  */
    size_t (*save)(const void *state, void *bytes, size_t capacity);
    /* Makes the state exactly what was saved. It must accept what `save` gave. It may refuse other bytes, which a
     * snapshot could hold, with false. */
    bool (*load)(void *state, const void *bytes, size_t size);
    /* The same on every machine for equal states. Default: a hash of the saved bytes. */
    uint64_t (*hash)(const void *state);
    /* Optional. Called when the world is destroyed, or at once if the registration fails. */
    void (*release)(void *state);
    uint64_t reserved[8];
} tr_foreign_desc;

/* Before the first step. The callbacks must not use the world. */
TR_API tr_type tr_register_foreign(tr_world *world, const tr_foreign_desc *desc);

/* The `state`, or NULL. Change it only after tr_foreign_write, and before the system returns; outside a step,
 * before the next call on this world. */
TR_API const void *tr_foreign_read(tr_world *world, tr_type type);
TR_API void *tr_foreign_write(tr_world *world, tr_type type);

TR_END_C
#endif
