/* What differs between two snapshots, field by field. Nodes are paired by id. */
#ifndef TREERING_DIFF_H
#define TREERING_DIFF_H

#include <treering/snapshot.h>

TR_BEGIN_C

/* The strings are valid during the callback. */
typedef struct tr_difference {
    tr_tick tick_a, tick_b;
    tr_id node;
    const char *type;
    /* From the scene down: "/Unit[1001].Head/Hat#2f0c11d9a04". A slash leads a child, with its key or else its
     * id's hash, and a dot leads a component. "..." stands for ancestors that are missing or do not fit. */
    const char *path;
    /* "at.x" or "ammo[2]"; or "(exists)", "(parent)", "(role)", "(key)", "(owner)" or "(started)"; or for foreign
     * state "(hash)". Only if nothing else differs: "(attached)", which decides sibling order, and "(row)", which
     * decides query order. */
    const char *field;
    const char *a, *b; /* both values, in printable ASCII */
    uint64_t reserved[4];
} tr_difference;

/* Return false to stop. */
typedef bool tr_difference_fn(const tr_difference *difference, void *user);

/* Reports each difference, by type and then by row. There is none exactly when the checksums are equal. The
 * snapshots must hold the same types with the same fields. */
TR_API tr_status tr_diff(const tr_snapshot *a, const tr_snapshot *b, tr_difference_fn *report, void *user,
                         tr_error *error);

TR_END_C
#endif
