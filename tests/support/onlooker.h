/* The presentation of any game on a server or a client. It knows the world only from reports, hangs a sprite on each
 * node, and fails the test on a report that makes no sense. */
#ifndef ONLOOKER_H
#define ONLOOKER_H

#include "sim/src/map.h"

#include <treering/treering.h>

/* All that has been reported of one node or effect. */
typedef struct sighting {
    tr_id id, parent; /* an effect's cause is its parent */
    tr_type type;
    uint64_t value; /* a hash of the latest */
    tr_id sprite;
    bool shown;
    uint32_t appeared, vanished, left_view, corrected, sprites;
    tr_effect_state state;
    tr_tick tick;
    uint32_t predicted, confirmed, cancelled;
} sighting;

typedef struct onlooker {
    tr_world *world;
    uint64_t seed; /* for messages */
    tr_type sprite;
    tr_allocator allocator;
    tr_map numbers;
    TR_LIST(sighting) sightings;
} onlooker;

/* `o` must stay where it is. */
void onlooker_open(onlooker *o, tr_world *world, uint64_t seed);
/* Presents a frame. The tree must be whole, and must be what the reports add up to. */
void onlooker_watch(onlooker *o);
/* After the world has been destroyed. */
void onlooker_close(onlooker *o);

/* All zero if it was never reported. */
sighting onlooker_find(const onlooker *o, tr_id id);
/* The counts of all of a type, added up, with the id of the latest. */
sighting onlooker_total(const onlooker *o, tr_type type);

#endif
