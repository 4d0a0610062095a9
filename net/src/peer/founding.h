/* Agreeing to start. A founder starts once every other has said that it has bound all the rest, and is bound by them.
 * So no connection is still being made when the first timeout begins to run. It also starts when another has.
 *
 * In a resumed match, the founders that have no snapshot first get the state from one that has. Each roster says which
 * saved state its sender has, and nobody starts until all say the same. */
#ifndef TR_PEER_FOUNDING_H
#define TR_PEER_FOUNDING_H

#include "mesh.h"

typedef struct tr_founding {
    tr_mesh *mesh;
    uint32_t input_delay; /* so many ticks at the start have zero input */
    tr_voters voters;     /* the founders, as of the latest time that we had them all */
    uint64_t whole_ns;    /* the latest time at which no founder had become a guest */
    uint64_t repeated_ns; /* when our roster was last sent again */
} tr_founding;

/* Prepares the first ticks, which follow `from` unless that is NULL. */
tr_status tr_founding_begin(tr_founding *founding, const tr_snapshot *from, tr_error *error);
/* Binds the other founders, and starts the match when all are ready. It can be called at any time. */
void tr_founding_update(tr_founding *founding);
/* Sends the saved state to the founders that have asked, and gets it if we lack it. */
tr_status tr_founding_exchange_state(tr_founding *founding);

#endif
