/* Taking back what a system did to nodes that the client does not predict. That happens once the system has returned,
 * so it runs just as on the server: its spawns have ids, and a loop that empties a list ends. */
#ifndef TR_CLIENT_DISCARD_H
#define TR_CLIENT_DISCARD_H

#include "placement.h"

/* A system's query has skipped every node of a type, since it would write them. */
typedef struct tr_write_warning {
    const tr_system_info *system;
    uint32_t type;
} tr_write_warning;

typedef struct tr_discard {
    tr_run_observer observer; /* first, so that its callbacks can find the rest */
    tr_placement *placement;
    TR_LIST(tr_id) unpredicted; /* nodes that the system has made, and that only the server may */
    bool has_counted;           /* a write of the running system */
    TR_LIST(tr_write_warning) warnings;
    uint32_t taken; /* of those, by the game */
} tr_discard;

/* Begins to watch the systems. It fails, with the world's error, if one writes what cannot be taken back. */
tr_status tr_discard_begin(tr_discard *discard, tr_placement *placement);
void tr_discard_release(tr_discard *discard, const tr_allocator *allocator);
bool tr_discard_next_warning(tr_discard *discard, tr_error *warning);

#endif
