/* Stands in for the presentation of any game on a server or a client. It knows the world only from reports, hangs a
 * sprite on each node, and fails the test on a report that makes no sense. */
#ifndef PRESENTER_H
#define PRESENTER_H

#include "sim/src/base/map.h"

#include <treering/treering.h>

/* All that has been reported of one node or effect. */
typedef struct report_log {
    tr_id id, parent; /* an effect's cause is its parent */
    tr_type type;
    uint64_t value; /* a hash of the latest */
    tr_id sprite;
    bool shown;
    uint32_t appeared, vanished, left_view, corrected, sprites;
    tr_effect_state state;
    tr_tick tick;
    uint32_t predicted, confirmed, cancelled;
} report_log;

typedef struct presenter {
    tr_world *world;
    uint64_t seed; /* for messages */
    tr_type sprite;
    tr_allocator allocator;
    tr_map numbers;
    TR_LIST(report_log) report_logs;
} presenter;

/* Adds the listeners to the world. `o` must not move afterwards. */
void presenter_open(presenter *o, tr_world *world, uint64_t seed);
/* Presents a frame. The tree must be whole, and must be what the reports add up to. */
void presenter_watch(presenter *o);
/* Frees the presenter. Call it after the world has been destroyed. */
void presenter_close(presenter *o);

/* Returns what has been reported of a node or effect, or all zero if nothing has. */
report_log presenter_find(const presenter *o, tr_id id);
/* Returns the counts of a type's nodes or effects, added up, with the id of the latest. */
report_log presenter_total(const presenter *o, tr_type type);

#endif
