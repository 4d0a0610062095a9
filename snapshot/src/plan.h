/* The planner: which types a rollback must rewind, and which systems it must re-run. */
#ifndef TR_PLAN_H
#define TR_PLAN_H

#include "sim/src/world.h"

#include <treering/rollback.h>

typedef struct tr_type_entry {
    tr_reason reason; /* only if the type is in `rewound` */
    tr_system system;
    tr_type via;
    uint64_t rewinds, rewound_ticks;
} tr_type_entry;

typedef struct tr_plan {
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
typedef struct tr_mistake {
    tr_tick tick;
    bool everything;
    bool input;
    tr_typeset types;
    tr_typeset commands; /* as world->wrong_commands */
} tr_mistake;

/* False if memory runs out. */
bool tr_plan_reserve(tr_plan *plan, const tr_world *world);
void tr_plan_make(tr_plan *plan, const tr_world *world, const tr_mistake *mistake);
void tr_plan_release(tr_plan *plan, const tr_allocator *allocator);

#endif
