/* Rolling back: rewind only the types that a mistake can have reached, re-run only their systems, and return at
 * the same tick with the same bits as a run that never made the mistake. */
#ifndef TREERING_ROLLBACK_H
#define TREERING_ROLLBACK_H

#include <treering/command.h>

TR_BEGIN_C

typedef struct tr_rollback_desc {
    tr_tick tick; /* the last tick that was right */
    /* The right inputs for every tick after `tick` up to now: one array as for tr_step per tick, end to end.
     * Default: those that were used. */
    const void *inputs;
    bool full; /* rewind every type and re-run every system, whatever the plan would be */
    /* Types whose state at `tick` was wrong, and a function that puts them right once the world is back there.
     * It runs as a system would that declares these types as its writes. The list ends at its first null. */
    tr_type corrected[TR_MAX_TYPE_LIST];
    void (*correct)(tr_world *world, void *user);
    void *user;
    /* The right commands for all those ticks, each with its `tick`. Default: those that were used. For none at
     * all, give any pointer and a count of 0. */
    const tr_command *commands;
    size_t command_count;
    uint64_t reserved[8];
} tr_rollback_desc;

/* Goes back to `tick`, and re-runs the ticks since with what was wrong put right.
 * An edit cannot be re-run, so one made after `tick` gives TR_ERR_FINAL, and nothing changes.
 * If a step fails on the way, the whole world is left at the last good tick. */
TR_API tr_status tr_roll_back(tr_world *world, const tr_rollback_desc *desc);

/* Why the latest rollback rewound a type. */
typedef enum tr_reason {
    TR_KEPT = 0,              /* it was not rewound */
    TR_REWOUND_FULL = 1,      /* the rollback was a full one */
    TR_REWOUND_CORRECTED = 2, /* the caller named it */
    TR_REWOUND_INPUT = 3,     /* `system` writes it, and reads the input that was wrong */
    TR_REWOUND_INFLUENCE = 4, /* `system` writes it, and reads `via`, which may now turn out differently */
    TR_REWOUND_NEEDED = 5,    /* `system` is re-run and uses it, and it had changed */
    TR_REWOUND_EDITED = 6,    /* its timers hang on `via`, which is rewound */
    TR_REWOUND_COMMAND = 7    /* `system` writes it, and handles a command, join or leave that was wrong */
} tr_reason;

typedef struct tr_type_plan {
    tr_reason reason;
    tr_system system;
    tr_type via;
    uint64_t rewinds;       /* by all rollbacks of this world so far */
    uint64_t rewound_ticks; /* their depths, added up */
    uint64_t reserved[4];
} tr_type_plan;

typedef struct tr_system_plan {
    bool rerun;      /* by the latest rollback */
    uint64_t reruns; /* ticks, by all rollbacks so far */
    uint64_t reserved[4];
} tr_system_plan;

TR_API tr_type_plan tr_plan_of_type(const tr_world *world, tr_type type);
TR_API tr_system_plan tr_plan_of_system(const tr_world *world, tr_system system);

/* The reason as a phrase, such as "written by 'move', which reads Velocity". Returns its length, as snprintf. */
TR_API size_t tr_plan_explain(const tr_world *world, const tr_type_plan *plan, char *text, size_t size);

TR_END_C
#endif
