#include "state.h"
#include "common/output.h"

#include <stdlib.h>

static size_t first_slot(const cli_state *state, tr_id id) {
    return (size_t)(id.bits * UINT64_C(0x9E3779B97F4A7C15) >> (64 - state->slot_bits));
}

static size_t next_slot(const cli_state *state, size_t slot) {
    return (slot + 1) & (((size_t)1 << state->slot_bits) - 1);
}

/* A snapshot has each id once, so none needs comparing. In a loop of its own, the cache misses overlap. */
static void fill_slots(cli_state *state) {
    enum { AHEAD = 16 };
    for (uint32_t i = 0; i < state->count; i++) {
        if (state->count - i > AHEAD) {
            __builtin_prefetch(&state->slots[first_slot(state, state->nodes[i + AHEAD].id)]);
        }
        size_t slot = first_slot(state, state->nodes[i].id);
        while (state->slots[slot]) {
            slot = next_slot(state, slot);
        }
        state->slots[slot] = i + 1;
    }
}

static void add_table(cli_state *state, tr_type type) {
    const tr_walk_table table = tr_snapshot_table(state->snapshot, type);
    for (uint32_t row = 0; row < table.count; row++) {
        const tr_walk_node n = tr_snapshot_node(state->snapshot, type, row);
        state->nodes[state->count++] = (cli_node){.id = n.id,
                                                  .parent = n.parent,
                                                  .key = n.key,
                                                  .attached = n.attached,
                                                  .attach_order = n.attach_order,
                                                  .packed = (const uint8_t *)table.packed + (size_t)row * table.size,
                                                  .type = type,
                                                  .owner = n.owner,
                                                  .is_component = n.role == TR_COMPONENT,
                                                  .created = n.created};
    }
}

cli_exit cli_state_set(cli_state *state, tr_snapshot *snapshot) {
    cli_state_clear(state);
    size_t count = 0;
    for (uint32_t number = 1; number <= TR_MAX_TYPES; number++) {
        count += tr_snapshot_table(snapshot, (tr_type){(uint16_t)number}).count;
    }
    *state = (cli_state){.snapshot = snapshot, .tick = tr_snapshot_tick(snapshot), .slot_bits = 1};
    while (((size_t)1 << state->slot_bits) < 2 * count) {
        state->slot_bits++;
    }
    state->nodes = malloc((count + 1) * sizeof *state->nodes);
    state->slots = calloc((size_t)1 << state->slot_bits, sizeof *state->slots);
    if (!state->nodes || !state->slots) {
        cli_state_clear(state);
        return cli_complain(CLI_BAD_USAGE, "out of memory for a state of %zu nodes", count);
    }
    for (uint32_t number = 1; number <= TR_MAX_TYPES; number++) {
        add_table(state, (tr_type){(uint16_t)number});
    }
    fill_slots(state);
    return CLI_OK;
}

void cli_state_clear(cli_state *state) {
    tr_snapshot_destroy(state->snapshot);
    free(state->nodes);
    free(state->slots);
    *state = (cli_state){0};
}

const cli_node *cli_state_find(const cli_state *state, tr_id id) {
    if (!state->slots) {
        return NULL;
    }
    for (size_t slot = first_slot(state, id); state->slots[slot]; slot = next_slot(state, slot)) {
        if (tr_same(state->nodes[state->slots[slot] - 1].id, id)) {
            return &state->nodes[state->slots[slot] - 1];
        }
    }
    return NULL;
}
