/* Rolling back after a misprediction. A rollback rewinds only the types that the mistake can have reached, and re-runs
 * only their systems. It ends at the same tick, with the same bits as a run that never made the mistake. */
#ifndef TREERING_ROLLBACK_H
#define TREERING_ROLLBACK_H

#include <treering/command.h>

TR_BEGIN_C

/* Describes what was wrong, for tr_roll_back. */
typedef struct tr_rollback_desc {
    tr_tick tick; /* the last tick that was right */
    /* The right inputs for every tick after `tick` up to now: for each tick, an array as for tr_step, end to end.
     * Default: the inputs that were used. */
    const void *inputs;
    bool full; /* rewind every type and re-run every system, without planning */
    /* The types whose state at `tick` was wrong. The list ends at its first null. */
    tr_type corrected[TR_MAX_TYPE_LIST];
    /* Fixes the `corrected` types, once the world is back at `tick`. It runs like a system that declares those types as
     * its writes. */
    void (*correct)(tr_world *world, void *user);
    void *user;
    /* The right commands for all the re-run ticks, each with its `tick`. Default: the commands that were used. For no
     * commands at all, give any non-NULL pointer and a count of 0. */
    const tr_command *commands;
    size_t command_count;
    uint64_t reserved[8];
} tr_rollback_desc;

/* Goes back to `desc->tick`, and re-runs the later ticks with the corrected inputs, commands and state.
 *
 * An edit cannot be re-run, so if the world was edited after that tick, the call gives TR_ERR_FINAL and changes
 * nothing. If a re-run step fails, the whole world is left at the last tick that succeeded. */
TR_API tr_status tr_roll_back(tr_world *world, const tr_rollback_desc *desc);

/* Makes every rollback of this world a full one, or with false selective again. The results are the same, so this is
 * for comparing speeds. Call it at any time between steps, also on the world of a match. */
TR_API tr_status tr_set_full_rollbacks(tr_world *world, bool full);

/* Why the latest rollback rewound a type. */
typedef enum tr_reason {
    TR_KEPT = 0,              /* the type was not rewound */
    TR_REWOUND_FULL = 1,      /* the rollback was a full one */
    TR_REWOUND_CORRECTED = 2, /* the caller listed the type in `corrected` */
    TR_REWOUND_INPUT = 3,     /* `system` writes it, and reads the input that was wrong */
    TR_REWOUND_INFLUENCE = 4, /* `system` writes it, and reads `via`, which may now turn out differently */
    TR_REWOUND_NEEDED = 5,    /* `system` is re-run and uses the type, which had changed since */
    TR_REWOUND_EDITED = 6,    /* it is a timer type whose timers hang on `via`, which is rewound */
    TR_REWOUND_COMMAND = 7,   /* `system` writes it, and handles a command, join or leave that was wrong */
    TR_REWOUND_UNSAVED = 8    /* it is foreign state, and a match has re-run ticks to save it for them */
} tr_reason;

/* Says what rollbacks have done with one type. `reason`, `system` and `via` are about the latest rollback. */
typedef struct tr_type_plan {
    tr_reason reason;
    tr_system system;
    tr_type via;
    uint64_t rewinds;       /* how many rollbacks of this world have rewound the type */
    uint64_t rewound_ticks; /* the depths of those rollbacks, added up */
    uint64_t reserved[4];
} tr_type_plan;

/* Says what rollbacks have done with one system. */
typedef struct tr_system_plan {
    bool rerun;      /* the latest rollback re-ran the system */
    uint64_t reruns; /* how many ticks the system has been re-run in all */
    uint64_t reserved[4];
} tr_system_plan;

/* Returns whether and why the latest rollback rewound a type. The result is all zero before the first rollback. */
TR_API tr_type_plan tr_plan_of_type(const tr_world *world, tr_type type);

/* Returns whether the latest rollback re-ran a system. The result is all zero before the first rollback. */
TR_API tr_system_plan tr_plan_of_system(const tr_world *world, tr_system system);

/* Writes a plan's reason as a phrase, such as "written by 'move', which reads Velocity". Returns the phrase's full
 * length, as snprintf does. */
TR_API size_t tr_plan_explain(const tr_world *world, const tr_type_plan *plan, char *text, size_t size);

TR_END_C
#endif
