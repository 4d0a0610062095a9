#ifndef TR_EXPLAIN_H
#define TR_EXPLAIN_H

#include "driver.h"

/* Gives the game TR_MATCH_DESYNC_EXPLAINED for two states of one tick. `seat` is the other machine's, or TR_SERVER. It
 * fails if the states cannot be compared, and a lack of memory is also in the session's error. */
tr_status tr_explain_desync(const tr_driver *driver, tr_seat seat, const tr_snapshot *ours, const tr_snapshot *theirs);

#endif
