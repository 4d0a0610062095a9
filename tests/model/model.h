/* A naive reference model of a world: plain structs, linear searches, and a deep copy for every tick. It shares no
 * code with the engine. It takes ids as given, since any fresh id would do. */
#ifndef MODEL_H
#define MODEL_H

#include <treering/node.h>

enum { MODEL_TYPES = 5, MODEL_ROWS = 48, MODEL_NODES = MODEL_TYPES * MODEL_ROWS, MODEL_EDIT_RANK = 0xFFFF };

/* By type number. A value's packed bytes all follow from one number, with model_value_byte. */
static const uint32_t model_packed_size[MODEL_TYPES + 1] = {0, 0, 4, 9, 24, 200};

typedef struct model_node {
    tr_id id, parent;
    tr_role role;
    uint64_t key;
    tr_seat owner;
    uint8_t value;
    bool moved;
    uint64_t attached; /* a world-wide count, which orders siblings */
    uint64_t died;     /* likewise; 0 while it lives */
    tr_tick tick;      /* of its attachment; these three only feed the checksum */
    uint32_t rank, ordinal;
} model_node;

typedef struct model {
    tr_id scene;
    tr_tick now;
    uint32_t rank, ordinal; /* of the run in progress */
    tr_id cause;            /* the default one, or null */
    uint64_t events;
    uint32_t counts[MODEL_TYPES + 1];
    model_node rows[MODEL_TYPES + 1][MODEL_ROWS];
} model;

static inline uint8_t model_value_byte(uint8_t value, uint32_t at) {
    return (uint8_t)(value * (2 * at + 1));
}

/* NULL unless it is alive. The scene is no node here. */
model_node *model_find(model *m, tr_id id);
/* The node itself if it is of that type, else its component. */
model_node *model_node_or_component(model *m, tr_id id, tr_type type);
/* Children in order, or components by type. Returns how many. */
uint32_t model_list(model *m, tr_id parent, tr_role role, tr_id *ids);

/* What attaching there would give. `self` is the node that moves, or NULL. */
tr_status model_check(model *m, const model_node *self, const tr_node_desc *where);
void model_create(model *m, const tr_node_desc *desc, tr_id id, uint8_t value);
tr_status model_move(model *m, tr_id id, tr_id parent, tr_role role, uint64_t key);
tr_status model_dispose(model *m, tr_id id);
tr_status model_set_owner(model *m, tr_id id, tr_seat owner);
void model_restore(model *m, model *past, tr_type type);
/* Removes the rows of the dead, as happens after each system and edit. */
void model_compact(model *m);

/* From scratch, by the formula in docs/determinism.md. */
uint64_t model_checksum(const model *m);

#endif
