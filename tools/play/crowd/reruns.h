/* Remembers which entities the latest rollback called an entity system for. */
#ifndef RERUNS_H
#define RERUNS_H

#include <treering/profile.h>

typedef struct reruns {
    tr_id *ids;
    size_t count, capacity;
    bool changed;    /* a rollback has come since reruns_settle */
    bool incomplete; /* memory ran out */
} reruns;

/* Returns the profiler that fills `r`, which starts as zero and must not move afterwards. */
tr_profiler reruns_profiler(reruns *r);
/* Sorts the ids and drops the repeats. Call it before reading them. */
void reruns_settle(reruns *r);
bool reruns_has(const reruns *r, tr_id entity);
/* Leaves `r` empty, and ready for another world. */
void reruns_free(reruns *r);

#endif
