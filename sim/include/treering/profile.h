/* Finding out where a frame's time goes, and why entities were re-run. None of this changes the simulation. */
#ifndef TREERING_PROFILE_H
#define TREERING_PROFILE_H

#include <treering/world.h>

TR_BEGIN_C

/* Why a rollback called an entity system again for an entity. A call counts under the first cause that was found. */
typedef enum tr_rerun_cause {
    TR_RERUN_OWN_TERMS = 0,  /* one of its terms differs, or the entity is new or in another row */
    TR_RERUN_READ_BY_ID = 1, /* a node that it looked up differs */
    TR_RERUN_INPUT = 2,      /* a seat's input or lag that it read differs */
    TR_RERUN_WHOLE_TYPE = 3, /* it queried, counted or listed a type in which some node differs */
    TR_RERUN_UNTRACKED = 4,  /* it read foreign state or a past */
    TR_RERUN_NEARBY = 5,     /* a node within the reach of a spatial query differs */
    /* Every call was made: so many were reached that the search stopped, or the rollback was a full one or a client's.
     */
    TR_RERUN_ALL = 6,
    TR_RERUN_CAUSES = 7
} tr_rerun_cause;

/* The calls of one entity system in all re-run ticks so far. Only `rerun` together with `reused` is exact: which calls
 * are re-run may depend on the number of threads. */
typedef struct tr_call_stats {
    uint64_t reused;
    uint64_t rerun;
    uint64_t by_cause[8]; /* these add up to `rerun`, by tr_rerun_cause */
    uint64_t reserved[4];
} tr_call_stats;

/* Gives an entity system's statistics, or zeros for any other system. */
TR_API tr_call_stats tr_calls_of_system(const tr_world *world, tr_system system);
/* Gives a cause as a word, such as "nearby". */
TR_API const char *tr_rerun_cause_name(tr_rerun_cause cause);

typedef enum tr_zone_kind { TR_ZONE_TICK = 0, TR_ZONE_SYSTEM = 1, TR_ZONE_ROLLBACK = 2 } tr_zone_kind;

/* A stretch of work. Systems lie within a tick, and re-run ticks within a rollback. */
typedef struct tr_zone {
    tr_zone_kind kind;
    tr_system system; /* for TR_ZONE_SYSTEM */
    bool rerun;       /* it is a rollback, or lies within one */
    const char *name; /* the system's, or else "tick" or "rollback"; it lives as long as the world */
    tr_tick tick;     /* that is being produced; for a rollback, the tick that it goes back to */
    /* At the end of an entity system: how many calls it made, and how many it did not have to. */
    uint32_t calls, reused;
    uint64_t reserved[4];
} tr_zone;

/* Each callback is optional, runs on the thread that steps the world, and must not use the world. The engine has no
 * clock, so read your own in `begin` and `end`. */
typedef struct tr_profiler {
    void (*begin)(const tr_zone *zone, void *user);
    void (*end)(const tr_zone *zone, void *user);
    /* Hears of each entity that a rollback calls an entity system for. */
    void (*on_rerun)(tr_system system, tr_id entity, tr_rerun_cause cause, void *user);
    void *user;
    uint64_t reserved[4];
} tr_profiler;

/* Gives the world a profiler, or with NULL takes it away. Call it at any time between steps, also on the world of a
 * match or a replay. */
TR_API tr_status tr_set_profiler(tr_world *world, const tr_profiler *profiler);

TR_END_C
#endif
