/* Comparing the checksums of final ticks with the other machines'. A machine is known here by its first seat. */
#ifndef TR_PEER_CHECKSUMS_H
#define TR_PEER_CHECKSUMS_H

#include "stream.h"

/* Tick 0 stands for none. */
typedef struct tr_tick_checksum {
    uint64_t tick, checksum;
} tr_tick_checksum;

typedef struct tr_checksums {
    tr_driver *driver;
    struct tr_checked_tick *ring;
    uint32_t capacity;
    tr_tick_checksum latest;             /* our own */
    uint64_t mismatch[TR_MAX_PEERS + 1]; /* the tick of each machine's desync, or 0 */
} tr_checksums;

/* False if memory runs out. The caller frees `ring`. */
bool tr_checksums_init(tr_checksums *checksums, tr_driver *driver);
/* Goes on from a state that the driver has just loaded. */
void tr_checksums_restart(tr_checksums *checksums, uint64_t checksum);
/* Hashes the ticks that have become final. A failure is the world's. */
tr_status tr_checksums_advance(tr_checksums *checksums);
void tr_checksums_add(tr_checksums *checksums, tr_seat machine, tr_tick_checksum theirs);
/* Tells the game of a desync, once for each machine. */
void tr_checksums_report(tr_checksums *checksums, tr_seat machine, uint64_t tick);
/* Drops a leaver's checksums. It may have made ticks final on inputs that no survivor has. */
void tr_checksums_forget(tr_checksums *checksums, tr_seat machine);

#endif
