/* Keeping the members' clocks together.
 *
 * Each member measures how far the others' clock readings lag behind its own on arrival, and tells them. Half the
 * difference of two such *leads* is the offset between the clocks, whatever the latency. Both sides then run a little
 * slower or faster, by equal and opposite amounts, so the match as a whole keeps time.
 *
 * That alone would leave a fast clock ahead for good, and its machine with all the rollbacks. So each member also
 * measures how fast the others' clocks run, and all aim at the same rate between the slowest and the fastest. */
#ifndef TR_PEER_CLOCK_SYNC_H
#define TR_PEER_CLOCK_SYNC_H

#include "mesh.h"

#define TR_MAX_CLOCK_CORRECTION 0.1

/* What one packet says of its sender's clock. */
typedef struct tr_timing {
    const uint8_t *reading;
    double clock, lead;
} tr_timing;

/* How fast a member's clock should run now. */
double tr_clock_sync_speed(const tr_mesh *mesh);
/* Sets our clock to where a remote's is by now. */
void tr_clock_sync_adopt(tr_mesh *mesh, const tr_remote *remote);

/* `base` is a tick that the packet has already named. */
void tr_timing_write(tr_mesh *mesh, tr_remote *remote, tr_writer *writer, uint64_t base);
tr_timing tr_timing_read(tr_reader *reader, uint64_t base);
void tr_timing_apply(tr_mesh *mesh, tr_remote *remote, const tr_timing *timing);

#endif
