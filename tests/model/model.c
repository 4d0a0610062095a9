#include "model.h"

model_node *model_find(model *m, tr_id id) {
    for (uint32_t type = 1; type <= MODEL_TYPES; type++) {
        for (model_node *node = m->rows[type]; node < m->rows[type] + m->counts[type]; node++) {
            if (tr_same(node->id, id) && !node->died) {
                return node;
            }
        }
    }
    return NULL;
}

/* The living node of that type and role under `parent` that was attached soonest after `after`. */
static model_node *next_under(model *m, tr_id parent, uint32_t type, tr_role role, uint64_t after) {
    model_node *best = NULL;
    for (model_node *node = m->rows[type]; node < m->rows[type] + m->counts[type]; node++) {
        if (tr_same(node->parent, parent) && node->role == role && !node->died && node->attached > after &&
            (!best || node->attached < best->attached)) {
            best = node;
        }
    }
    return best;
}

model_node *model_node_or_component(model *m, tr_id id, tr_type type) {
    return tr_type_of(id).number == type.number ? model_find(m, id) : next_under(m, id, type.number, TR_COMPONENT, 0);
}

uint32_t model_list(model *m, tr_id parent, tr_role role, tr_id *ids) {
    const model_node *found[MODEL_NODES];
    uint32_t count = 0;
    for (uint32_t type = 1; type <= MODEL_TYPES; type++) {
        for (const model_node *node = next_under(m, parent, type, role, 0); node;
             node = next_under(m, parent, type, role, node->attached)) {
            uint32_t at = count++;
            for (; role == TR_CHILD && at > 0 && found[at - 1]->attached > node->attached; at--) {
                found[at] = found[at - 1];
            }
            found[at] = node;
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        ids[i] = found[i]->id;
    }
    return count;
}

tr_status model_check(model *m, const model_node *self, const tr_node_desc *where) {
    if (!model_find(m, where->parent) && !tr_same(where->parent, m->scene)) {
        return TR_ERR_GONE;
    }
    for (const model_node *above = model_find(m, where->parent); above; above = model_find(m, above->parent)) {
        if (above == self) {
            return TR_ERR_CYCLE;
        }
    }
    for (const model_node *other = next_under(m, where->parent, where->type.number, where->role, 0); other;
         other = next_under(m, where->parent, where->type.number, where->role, other->attached)) {
        if (other != self && where->role == TR_COMPONENT) {
            return TR_ERR_DUPLICATE_COMPONENT;
        }
        if (other != self && where->key != 0 && other->key == where->key) {
            return TR_ERR_DUPLICATE_KEY;
        }
    }
    return TR_OK;
}

static void attach(model *m, model_node *node, const tr_node_desc *where) {
    node->parent = where->parent;
    node->role = where->role;
    node->key = where->key;
    node->attached = ++m->events;
    node->tick = m->now;
    node->rank = m->rank;
    node->ordinal = m->ordinal++;
}

void model_create(model *m, const tr_node_desc *desc, tr_id id, uint8_t value) {
    const model_node *cause = model_find(m, desc->cause.bits ? desc->cause : m->cause);
    const model_node *parent = model_find(m, desc->parent);
    tr_seat owner = desc->owner;
    owner = owner || !cause ? owner : cause->owner;
    owner = owner || !parent ? owner : parent->owner;
    model_node *node = &m->rows[desc->type.number][m->counts[desc->type.number]++];
    *node = (model_node){.id = id, .owner = owner == TR_UNOWNED ? 0 : owner, .value = value};
    attach(m, node, desc);
}

tr_status model_move(model *m, tr_id id, tr_id parent, tr_role role, uint64_t key) {
    const tr_node_desc where = {.type = tr_type_of(id), .parent = parent, .role = role, .key = key};
    model_node *node = model_find(m, id);
    if (!node) {
        return TR_ERR_GONE;
    }
    const tr_status status = model_check(m, node, &where);
    if (status == TR_OK) {
        attach(m, node, &where);
        node->moved = true;
    }
    return status;
}

/* Level by level; under each node by type, children before the component. */
static uint32_t list_subtree(model *m, tr_id root, model_node **nodes) {
    nodes[0] = model_find(m, root);
    uint32_t count = nodes[0] != NULL;
    for (uint32_t at = 0; at < count; at++) {
        for (uint32_t kind = 2; kind < 2 * MODEL_TYPES + 2; kind++) {
            for (model_node *node = next_under(m, nodes[at]->id, kind / 2, (tr_role)(kind % 2), 0); node;
                 node = next_under(m, nodes[at]->id, kind / 2, (tr_role)(kind % 2), node->attached)) {
                nodes[count++] = node;
            }
        }
    }
    return count;
}

tr_status model_dispose(model *m, tr_id id) {
    model_node *nodes[MODEL_NODES];
    const uint32_t count = list_subtree(m, id, nodes);
    for (uint32_t i = count; i-- > 0;) {
        nodes[i]->died = ++m->events;
    }
    return count > 0 ? TR_OK : TR_ERR_GONE;
}

tr_status model_set_owner(model *m, tr_id id, tr_seat owner) {
    model_node *nodes[MODEL_NODES];
    const uint32_t count = list_subtree(m, id, nodes);
    for (uint32_t i = 0; i < count; i++) {
        nodes[i]->owner = owner;
    }
    return count > 0 ? TR_OK : TR_ERR_GONE;
}

void model_restore(model *m, model *past, tr_type type) {
    for (model_node *node = m->rows[type.number]; node < m->rows[type.number] + m->counts[type.number]; node++) {
        const model_node *then = model_find(past, node->id);
        node->value = then ? then->value : node->value;
    }
}

static model_node *first_to_die(model_node *rows, uint32_t count) {
    model_node *first = NULL;
    for (model_node *node = rows; node < rows + count; node++) {
        first = node->died && (!first || node->died < first->died) ? node : first;
    }
    return first;
}

void model_compact(model *m) {
    for (uint32_t type = 1; type <= MODEL_TYPES; type++) {
        model_node *rows = m->rows[type];
        uint32_t living = 0;
        for (uint32_t row = 0; row < m->counts[type]; row++) {
            living += !rows[row].died;
        }
        for (model_node *hole; (hole = first_to_die(rows, living));) {
            while (rows[--m->counts[type]].died) {
            }
            *hole = rows[m->counts[type]];
        }
        m->counts[type] = living;
    }
}
