/* Systems: the logic. Each tick they run by phase, then in the order of registration. Add them before the first
 * step, after the types that they name. */
#ifndef TREERING_SYSTEM_H
#define TREERING_SYSTEM_H

#include <treering/world.h>

TR_BEGIN_C

typedef enum tr_phase { TR_UPDATE = 0, TR_LATE_UPDATE = 1 } tr_phase;

typedef void tr_system_fn(tr_world *world, void *user);

/* `reads`, `writes` and `reads_input` are the system's declaration, which lets a rollback skip it. A system
 * that declares nothing may touch everything, and is never skipped. For one that declares anything:
 *
 * - Writing implies reading. The scene can always be read.
 * - Any call that is given an id or a type reads that type.
 * - Creating, moving or disposing a node writes its type, and reads its parent's and its cause's.
 * - Disposing a subtree, or changing its owner, writes every type in it.
 * - Moving reads the type of every ancestor of the new parent.
 * - Listing all of a node's children or components reads every type among them.
 *
 * Anything else fails the step with TR_ERR_UNDECLARED. */
typedef struct tr_system_desc {
    const char *name; /* unique; part of the ids that the system creates */
    tr_system_fn *run;
    void *user;
    tr_phase phase;
    bool reads_input;
    tr_type reads[TR_MAX_TYPE_LIST]; /* each list ends at its first null */
    tr_type writes[TR_MAX_TYPE_LIST];
    uint64_t reserved[8];
} tr_system_desc;

TR_API tr_system tr_add_system(tr_world *world, const tr_system_desc *desc);

TR_API uint32_t tr_system_count(const tr_world *world);
/* NULL if there is no such system. */
TR_API const char *tr_system_name(const tr_world *world, tr_system system);

TR_END_C
#endif
