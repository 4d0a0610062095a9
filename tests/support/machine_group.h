/* The machines of one feature game match, on an in-memory network with a heap of its own. */
#ifndef MACHINE_GROUP_H
#define MACHINE_GROUP_H

#include "machine.h"

/* Fill in the first three members and the heaps, and leave the rest zero. */
typedef struct machine_group {
    machine_desc common; /* without a seat, an address or a transport */
    tr_conditions conditions;
    uint64_t seed;
    heap memory;
    tr_network *network;
    machine machines[FEATURE_GAME_SEATS + 1]; /* by seat */
} machine_group;

/* Creates the network, and starts every machine but the late seat's. */
void machine_group_open(machine_group *p);
/* Starts one machine. The network's own calls may run out of memory too. */
void machine_group_add(machine_group *p, tr_seat seat);
/* Stops one machine. If it is `killed`, the others are not told. */
void machine_group_remove(machine_group *p, tr_seat seat, bool killed);
/* Plays one frame of a sixtieth of a second on every machine. */
void machine_group_frame(machine_group *p);
bool machine_group_finished(const machine_group *p);
void machine_group_close(machine_group *p);

/* Checks finished machines: peers must be where a straight run or their relay ends, and clients must hold their view.
 */
void require_machines_agree(machine machines[FEATURE_GAME_SEATS + 1]);

#endif
