/* The inputs and commands of a tick, for the page. */
#ifndef VIEW_TICK_ENTRIES_H
#define VIEW_TICK_ENTRIES_H

#include "viewer.h"

/* Lists each entry with its kind, seat and values. Prints the reason if it returns NULL. */
json_t *view_tick_entries(const view_file *file, tr_tick tick);
/* A value as the page shows it: a text as it is if that is printable, and anything else as in a diff. */
json_t *view_value_text(const tr_walk_value *value);

#endif
