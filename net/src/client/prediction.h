/* The client's policy for the driver: it supplies the seat's own inputs, and corrects the predicted nodes from each
 * complete state. */
#ifndef TR_CLIENT_PREDICTION_H
#define TR_CLIENT_PREDICTION_H

#include "comparison.h"
#include "net/src/session/uplink.h"

typedef struct tr_prediction {
    tr_uplink *uplink;
    tr_comparison *comparison;
    tr_external_source *source;
    bool has_cleared;  /* of what the game started with */
    uint32_t seating;  /* the uplink's `seatings` when the world was last emptied */
    uint64_t compared; /* the number of the state that the prediction rests on */
} tr_prediction;

/* Its user is the tr_prediction. */
extern const tr_policy tr_client_policy;

#endif
