/* The part of a game that a client runs, as both sides work it out from the declarations. */
#ifndef TR_REPLICATION_CLIENT_LOGIC_H
#define TR_REPLICATION_CLIENT_LOGIC_H

#include "sim/src/logic/drive.h"

tr_typeset tr_predicted_types(const tr_world *world);
bool tr_runs_on_client(const tr_typeset *predicted, const tr_system_info *system);
/* The types that those systems may read or write. */
tr_typeset tr_types_used_on_client(const tr_world *world);
/* How many ticks back every shot can be judged: the least that a system reaches which declares that it reads input and
 * a past. Without one it is the deepest past, or 0. */
uint32_t tr_judged_depth(const tr_world *world);

#endif
