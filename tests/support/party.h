/* The machines of one gallery match, on an in-memory network with a heap of its own. */
#ifndef PARTY_H
#define PARTY_H

#include "machine.h"

/* Fill in the first three members and the heaps, and leave the rest zero. */
typedef struct party {
    machine_desc common; /* without a seat, an address or a transport */
    tr_conditions conditions;
    uint64_t seed;
    heap memory;
    tr_network *network;
    machine machines[GALLERY_SEATS + 1]; /* by seat */
} party;

/* Starts all but the late seat. */
void party_open(party *p);
/* The network's own calls may run out of memory too. */
void party_add(party *p, tr_seat seat);
/* If it is `killed`, nobody is told. */
void party_remove(party *p, tr_seat seat, bool killed);
/* A sixtieth of a second. */
void party_frame(party *p);
bool party_finished(const party *p);
void party_close(party *p);

/* Of machines that have finished: peers must be where a straight run ends, and clients must hold their view. */
void require_machines_agree(machine machines[GALLERY_SEATS + 1]);

#endif
