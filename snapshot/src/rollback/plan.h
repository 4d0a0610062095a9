/* The planner: which types a rollback must rewind, and which systems it must re-run. */
#ifndef TR_PLAN_H
#define TR_PLAN_H

#include "sim/src/logic/logic.h"
#include "sim/src/store/extension.h"

#include <treering/rollback.h>

typedef struct tr_type_entry {
    tr_reason reason; /* only if the type is in `rewound` */
    tr_system system;
    tr_type via;
    uint64_t rewinds, rewound_ticks;
} tr_type_entry;

typedef struct tr_plan {
    tr_extension extension;
    tr_typeset written; /* since the tick to go back to */
    tr_typeset influenced, rewound;
    TR_LIST(tr_type_entry) types;
    /* These are in running order. */
    TR_LIST(bool) rerun;
    TR_LIST(uint64_t) reruns;
    /* For each type, a bit for each system that reads it, and then for each that writes it, by rank. */
    TR_LIST(uint64_t) users;
    uint32_t rank_words; /* in one such set */
    bool users_fixed;    /* made after the first step, so no type or system can be added */
} tr_plan;

/* What was wrong. */
typedef struct tr_rollback_cause {
    tr_tick tick;
    bool everything;
    bool input;
    tr_typeset types;
    tr_typeset unsaved;  /* foreign state that was right, but must be re-run so that it can be saved */
    tr_typeset commands; /* as world->logic->wrong_commands */
    /* NULL if the journal undoes the rewound types. Otherwise only these types can be rewound, and the caller replaces
     * their state; see tr_roll_back_to. */
    const tr_typeset *replaceable;
} tr_rollback_cause;

/* The world's plan, with room for its types and systems. NULL, with the error set, if memory runs out. */
tr_plan *tr_plan_reserve(tr_world *world);
/* NULL if the world has never been rolled back. */
const tr_plan *tr_plan_find(const tr_world *world);
void tr_plan_make(tr_plan *plan, const tr_world *world, const tr_rollback_cause *cause);

#endif
