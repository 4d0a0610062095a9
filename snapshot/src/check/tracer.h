/* A tracer watches one world of the determinism check, system by system. It notes what each one touched and what
 * it left behind, so that a difference can be traced to a system without running anything again: a bug that is
 * not deterministic would not repeat itself. */
#ifndef TR_TRACER_H
#define TR_TRACER_H

#include "sim/src/logic/logic.h"

#include <treering/check.h>

/* A type's checksum after a system that wrote it. With type 0, only that the system ran. */
typedef struct tr_trace {
    tr_tick tick;
    uint16_t rank, type;
    uint64_t checksum;
} tr_trace;

/* A value that changed without a write call. */
typedef struct tr_bypass {
    tr_id node; /* null if there has been none */
    tr_tick tick;
    uint32_t first_rank, rank; /* one of these systems, or one between them, made the write */
    tr_bytes before, after;    /* packed */
} tr_bypass;

typedef struct tr_touches {
    tr_typeset reads, writes;
    bool input;
} tr_touches;

/* One type's values as they were when last compared. */
typedef struct tr_value_copy {
    tr_values values;
    uint32_t count;
} tr_value_copy;

/* A world whose values may change only through a write call. */
typedef struct tr_guarded_world {
    const tr_world *world; /* or NULL */
    TR_LIST(tr_value_copy) copies;
} tr_guarded_world;

enum { TR_GUARDED_WORLDS = 3 };

typedef struct tr_tracer {
    tr_run_observer observer;
    const tr_check_desc *desc;
    tr_check_run run;
    tr_allocator allocator;
    tr_tick traced_until;
    TR_LIST(tr_trace) traces;
    tr_touches *touches; /* by rank; shared with other tracers */
    tr_guarded_world guarded[TR_GUARDED_WORLDS];
    uint32_t finished;                    /* systems, in this tick */
    uint16_t compared_after[TR_TYPE_END]; /* by type: how many systems had finished when it was last compared */
    bool repeating;                       /* a tick is run again, and all state is compared after each system */
    tr_bypass bypass;
} tr_tracer;

/* Makes the tracer the world's run observer. False if memory runs out. */
bool tr_tracer_attach(tr_tracer *tracer, tr_world *world);
/* From now on, looks for writes that bypass the write call in these worlds: its own, or others that stand still while
 * its own runs. Any may be NULL. False if memory runs out. */
bool tr_tracer_guard(tr_tracer *tracer, tr_world *const worlds[TR_GUARDED_WORLDS]);
/* If the tick just run had a bypassed write that several systems may have made, runs it again to find the one. The
 * range stays if the write does not repeat. The world is of no further use to the check. */
void tr_tracer_narrow_bypass(tr_tracer *tracer, tr_world *world);
/* Calls the caller's on_position, if there is one. */
void tr_tracer_report_position(const tr_tracer *tracer, tr_tick tick, const char *system);
void tr_tracer_release(tr_tracer *tracer);

/* The first system at `tick` after which a type differs from the reference, as a trace of either run. NULL if none.
 * `among` has the types that differ at the end of that tick. */
const tr_trace *tr_tracer_first_difference(const tr_tracer *reference, const tr_tracer *other, tr_tick tick,
                                           const tr_typeset *among);

#endif
