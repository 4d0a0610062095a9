/* Comparing a complete state with what was predicted for its tick, by id and field. */
#ifndef TR_CLIENT_COMPARISON_H
#define TR_CLIENT_COMPARISON_H

#include "placement.h"
#include "snapshot/src/rollback/as_of.h"

#include <treering/client.h>

typedef struct tr_comparison {
    tr_placement *placement;
    tr_misprediction_fn *on_misprediction;
    bool misordered;             /* a node was predicted right, except for its order among those attached with it */
    tr_as_of pasts[TR_TYPE_END]; /* the predicted types as of the state's tick */
} tr_comparison;

/* Adds the types that differ to `wrong`, and puts right what differs only in order. A failure is the world's. */
tr_status tr_compare_prediction(tr_comparison *comparison, tr_typeset *wrong);

#endif
