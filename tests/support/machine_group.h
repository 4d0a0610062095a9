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

/* Starts all but the late seat. */
void machine_group_open(machine_group *p);
/* The network's own calls may run out of memory too. */
void machine_group_add(machine_group *p, tr_seat seat);
/* If it is `killed`, nobody is told. */
void machine_group_remove(machine_group *p, tr_seat seat, bool killed);
/* A sixtieth of a second. */
void machine_group_frame(machine_group *p);
bool machine_group_finished(const machine_group *p);
void machine_group_close(machine_group *p);

/* Of machines that have finished: peers must be where a straight run ends, and clients must hold their view. */
void require_machines_agree(machine machines[FEATURE_GAME_SEATS + 1]);

#endif
