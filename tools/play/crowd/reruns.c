#include "reruns.h"

#include <stdlib.h>

static void begin_zone(const tr_zone *zone, void *user) {
    reruns *r = user;
    if (zone->kind == TR_ZONE_ROLLBACK) {
        r->count = 0;
        r->changed = true;
    }
}

static void note(tr_system system, tr_id entity, tr_rerun_cause cause, void *user) {
    (void)system, (void)cause;
    reruns *r = user;
    if (r->count == r->capacity) {
        const size_t capacity = 2 * r->capacity + 1024;
        tr_id *ids = realloc(r->ids, capacity * sizeof *ids);
        if (!ids) {
            r->incomplete = true;
            return;
        }
        r->ids = ids;
        r->capacity = capacity;
    }
    r->ids[r->count++] = entity;
}

tr_profiler reruns_profiler(reruns *r) {
    return (tr_profiler){.begin = begin_zone, .on_rerun = note, .user = r};
}

static int by_bits(const void *a, const void *b) {
    const uint64_t x = ((const tr_id *)a)->bits, y = ((const tr_id *)b)->bits;
    return (x > y) - (x < y);
}

void reruns_settle(reruns *r) {
    if (r->changed && r->count) {
        qsort(r->ids, r->count, sizeof *r->ids, by_bits);
        size_t kept = 1;
        for (size_t i = 1; i < r->count; i++) {
            if (r->ids[i].bits != r->ids[kept - 1].bits) {
                r->ids[kept++] = r->ids[i];
            }
        }
        r->count = kept;
    }
    r->changed = false;
}

bool reruns_has(const reruns *r, tr_id entity) {
    return r->count && bsearch(&entity, r->ids, r->count, sizeof *r->ids, by_bits);
}

void reruns_free(reruns *r) {
    free(r->ids);
    *r = (reruns){0};
}
