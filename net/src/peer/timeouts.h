#ifndef TR_PEER_TIMEOUTS_H
#define TR_PEER_TIMEOUTS_H

#include "mesh.h"

typedef struct tr_timeouts {
    tr_mesh *mesh;
    bool alone;          /* no other member had been heard lately, at the latest check */
    bool slept;          /* that check came long after the one before */
    uint64_t checked_ns; /* of that check */
    uint64_t grace_ns;   /* no member is timed out before then */
} tr_timeouts;

/* Reports the machines that have gone silent, and gives up those that stay so. */
void tr_timeouts_check(tr_timeouts *timeouts);

#endif
