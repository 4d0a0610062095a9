/* This machine's own seats: asking the game for their inputs, and fitting their commands into ticks. */
#ifndef TR_PEER_LOCAL_INPUT_H
#define TR_PEER_LOCAL_INPUT_H

#include "mesh.h"

/* Queues a command of an own seat for its next input. A failure is in the session's error. */
tr_status tr_local_input_submit(tr_driver *driver, const tr_command *command);
/* Asks for the inputs up to `wanted`, but for two ticks at most, so that a new input delay is reached gradually. A
 * failure is the world's. */
tr_status tr_local_input_supply(tr_mesh *mesh, uint64_t wanted);

#endif
