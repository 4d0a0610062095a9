/* A snapshot whose nodes can be found by id. */
#ifndef STATE_H
#define STATE_H

#include "common/cli.h"

/* What the tools need of a tr_walk_node, in less room, and its value. */
typedef struct cli_node {
    tr_id id, parent;
    uint64_t key;
    tr_tick attached;
    uint64_t attach_order;
    const uint8_t *packed;
    tr_type type;
    tr_seat owner;
    bool is_component, created;
} cli_node;

/* All zero is no state. */
typedef struct cli_state {
    tr_snapshot *snapshot;
    tr_tick tick;
    cli_node *nodes; /* by type, and then by row */
    uint32_t count;
    uint32_t *slots; /* a hash table of one more than each node's index */
    uint32_t slot_bits;
} cli_state;

/* Replaces the state by a snapshot, which it then owns. If that fails, it prints the reason and leaves no state. */
cli_exit cli_state_set(cli_state *state, tr_snapshot *snapshot);
void cli_state_clear(cli_state *state);
/* NULL if there is no such node. */
const cli_node *cli_state_find(const cli_state *state, tr_id id);

#endif
