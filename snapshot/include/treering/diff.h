/* Comparing two snapshots field by field, to find what lies behind two unequal checksums. Nodes are paired by id. */
#ifndef TREERING_DIFF_H
#define TREERING_DIFF_H

#include <treering/snapshot.h>

TR_BEGIN_C

/* One difference between snapshots `a` and `b`. The strings are valid during the callback. */
typedef struct tr_difference {
    tr_tick tick_a, tick_b;
    tr_id node;
    const char *type; /* the name of the node's type */
    /* The node's path from the scene, such as "/Unit[1001].Head/Hat#2f0c11d9a04". A slash precedes a child, which is
     * shown with its key or else its id's hash. A dot precedes a component. "..." stands for ancestors that are missing
     * or do not fit. */
    const char *path;
    /* What differs: a field such as "at.x" or "ammo[2]"; or "(exists)", "(parent)", "(role)", "(key)", "(owner)" or
     * "(started)"; or "(hash)" for foreign state. Two more are reported only if nothing else differs: "(attached)",
     * which decides sibling order, and "(row)", which decides query order. */
    const char *field;
    const char *a, *b; /* both values, in printable ASCII */
    uint64_t reserved[4];
} tr_difference;

/* Receives one difference. Return false to stop the diff. */
typedef bool tr_difference_fn(const tr_difference *difference, void *user);

/* Calls `report` for each difference between two snapshots, by type and then by row. There are no differences exactly
 * when the checksums are equal. The snapshots must hold the same types with the same fields. */
TR_API tr_status tr_diff(const tr_snapshot *a, const tr_snapshot *b, tr_difference_fn *report, void *user,
                         tr_error *error);

TR_END_C
#endif
