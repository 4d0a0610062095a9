/* What this layer keeps for a world. It is made on first use, and the world frees it. */
#ifndef TR_ANNEX_H
#define TR_ANNEX_H

#include "digest.h"
#include "plan.h"
#include "presenter.h"

typedef struct tr_annex {
    tr_digests digests;
    tr_plan plan;
    tr_presenter presenter;
} tr_annex;

/* NULL, with the world's error set, if memory runs out. */
tr_annex *tr_annex_of(tr_world *world);

#endif
