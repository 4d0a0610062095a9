#include "model_pair.h"

#include <string.h>

typedef struct Small {
    uint32_t n;
} Small;
typedef struct Padded {
    uint8_t first;
    uint64_t rest;
} Padded;
typedef struct Triple {
    tr_vec3 at;
} Triple;
typedef struct Wide {
    uint8_t bytes[200];
} Wide;

enum { PADDED = 3 };
const size_t model_pair_struct_size[MODEL_TYPES + 1] = {0,           0, sizeof(Small), sizeof(Padded), sizeof(Triple),
                                                        sizeof(Wide)};

void model_pair_register_types(tr_world *world, uint32_t capacity) {
    const tr_type_desc descs[] = {
        {.name = "Empty"},
        {TR_STRUCT(Small), .fields = {TR_FIELD(Small, n)}, .capacity = capacity},
        {TR_STRUCT(Padded), .fields = {TR_FIELD(Padded, first), TR_FIELD(Padded, rest)}, .unpooled = true},
        {TR_STRUCT(Triple), .fields = {TR_FIELD(Triple, at)}, .unpooled = true, .capacity = capacity},
        {TR_STRUCT(Wide), .fields = {TR_ARRAY(Wide, bytes)}},
    };
    for (size_t i = 0; i < COUNT_OF(descs); i++) {
        require(tr_register(world, &descs[i]).number == i + 1, "%s", tr_world_error(world)->message);
    }
}

static size_t offset_of_byte(tr_type type, uint32_t at) {
    return type.number == PADDED && at > 0 ? offsetof(Padded, rest) + at - 1 : at;
}

uint32_t model_pair_roll(model_pair *t, uint32_t bound) {
    return tr_rng_below(&t->rng, bound);
}

uint8_t model_pair_fill(model_pair *t, tr_type type, void *value) {
    const uint8_t number = (uint8_t)model_pair_roll(t, 256);
    memset(value, (int)model_pair_roll(t, 256), model_pair_struct_size[type.number]);
    for (uint32_t at = 0; at < model_packed_size[type.number]; at++) {
        ((uint8_t *)value)[offset_of_byte(type, at)] = model_value_byte(number, at);
    }
    return number;
}

void model_pair_compare_value(const model_pair *t, tr_type type, const void *value, const model_node *node) {
    agree(t, !value == !node);
    for (uint32_t at = 0; node && at < model_packed_size[type.number]; at++) {
        agree(t, ((const uint8_t *)value)[offset_of_byte(type, at)] == model_value_byte(node->value, at));
    }
}

tr_type model_pair_any_type(model_pair *t) {
    return (tr_type){(uint16_t)(1 + model_pair_roll(t, MODEL_TYPES))};
}

tr_id model_pair_any_id(model_pair *t) {
    const uint32_t type = model_pair_any_type(t).number;
    const uint32_t kind = model_pair_roll(t, 10);
    if (kind < 3) {
        return t->seen[kind == 0 ? model_pair_roll(t, COUNT_OF(t->seen)) : 0];
    }
    return kind == 3 || t->now.counts[type] == 0 ? t->now.scene
                                                 : t->now.rows[type][model_pair_roll(t, t->now.counts[type])].id;
}

/* Anything but the scene, which cannot be changed. */
static tr_id any_node(model_pair *t) {
    const tr_id id = model_pair_any_id(t);
    return tr_same(id, t->now.scene) ? t->seen[1] : id;
}

static void create(model_pair *t) {
    static const tr_seat owners[] = {0, 0, 0, 1, 2, TR_UNOWNED};
    Wide value;
    tr_node_desc desc = {.type = model_pair_any_type(t), .value = &value};
    desc.parent = model_pair_any_id(t);
    desc.parent = desc.parent.bits ? desc.parent : t->now.scene;
    desc.role = (tr_role)model_pair_roll(t, 2);
    desc.key = desc.role == TR_CHILD ? model_pair_roll(t, 4) : 0;
    desc.owner = owners[model_pair_roll(t, COUNT_OF(owners))];
    desc.cause = model_pair_roll(t, 4) ? (tr_id){0} : model_pair_any_id(t);
    desc.stamp = model_pair_roll(t, 8) ? 0 : tr_rng_next(&t->rng);
    desc.value = model_pair_roll(t, 4) ? &value : NULL;
    const uint8_t number = desc.value ? model_pair_fill(t, desc.type, &value) : 0;
    if (t->now.counts[desc.type.number] == MODEL_ROWS) {
        return;
    }
    const tr_status expected = model_check(&t->now, NULL, &desc);
    const bool plain = desc.role == TR_COMPONENT && !desc.owner && !desc.cause.bits && !desc.stamp;
    const tr_id id =
        plain ? tr_add_component(t->world, desc.parent, desc.type, desc.value) : tr_create(t->world, &desc);
    agree(t, (id.bits ? TR_OK : tr_world_error(t->world)->status) == expected);
    if (id.bits) {
        agree(t, tr_type_of(id).number == desc.type.number && !model_find(&t->now, id));
        model_create(&t->now, &desc, id, number);
        /* The newest is picked often, so that nodes get components as they are born. */
        t->seen[1 + model_pair_roll(t, COUNT_OF(t->seen) - 1)] = id;
        t->seen[0] = desc.role == TR_CHILD || model_pair_roll(t, 4) == 0 ? id : t->seen[0];
    }
}

static void move(model_pair *t) {
    const tr_id id = any_node(t);
    const tr_id parent = model_pair_any_id(t);
    const model_node *node = model_find(&t->now, id);
    if (node && model_pair_roll(t, 2)) {
        agree(t, tr_move(t->world, id, parent) == model_move(&t->now, id, parent, node->role, node->key));
        return;
    }
    const tr_role role = (tr_role)model_pair_roll(t, 2);
    const uint64_t key = role == TR_CHILD ? model_pair_roll(t, 4) : 0;
    agree(t, tr_move_as(t->world, id, parent, role, key) == model_move(&t->now, id, parent, role, key));
}

static void overwrite(model_pair *t, tr_type type, void *value, model_node *node) {
    model_pair_compare_value(t, type, value, node);
    if (node) {
        node->value = model_pair_fill(t, type, value);
    }
}

static void write_by_id(model_pair *t) {
    tr_id ids[3];
    void *values[2][COUNT_OF(ids)];
    tr_type types[2];
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        ids[i] = model_pair_any_id(t);
        types[i % 2] = model_pair_any_type(t);
    }
    if (model_pair_roll(t, 3)) {
        const tr_type type = model_pair_roll(t, 2) && tr_type_of(ids[0]).number ? tr_type_of(ids[0]) : types[0];
        overwrite(t, type, tr_write(t->world, ids[0], type), model_node_or_component(&t->now, ids[0], type));
        return;
    }
    require_ok(t->world, tr_write_many(t->world, ids, COUNT_OF(ids), types, 2, &values[0][0]));
    for (size_t i = 0; i < 2 * COUNT_OF(ids); i++) {
        overwrite(t, types[i % 2], values[i % 2][i / 2], model_node_or_component(&t->now, ids[i / 2], types[i % 2]));
    }
}

static model_node *partner_of(model_pair *t, const model_node *node, tr_type type) {
    tr_id ids[MODEL_TYPES];
    for (uint32_t i = model_list(&t->now, node->parent, TR_COMPONENT, ids); i-- > 0;) {
        if (tr_type_of(ids[i]).number == type.number) {
            return model_find(&t->now, ids[i]);
        }
    }
    return NULL;
}

static bool matches(model_pair *t, const model_node *node, tr_term second) {
    if (node->died || !second.type.number) {
        return !node->died;
    }
    const bool optional = second.mode == TR_OPTIONAL_READ || second.mode == TR_OPTIONAL_WRITE;
    return node->role == TR_COMPONENT && (optional || !partner_of(t, node, second.type) == (second.mode == TR_WITHOUT));
}

static void visit(model_pair *t, const tr_span *span, uint32_t term, uint32_t i, tr_type type, model_node *node) {
    const size_t at = i * model_pair_struct_size[type.number];
    model_pair_compare_value(t, type, span->read[term] ? (const uint8_t *)span->read[term] + at : NULL, node);
    if (span->write[term] && node) {
        node->value = model_pair_fill(t, type, (uint8_t *)span->write[term] + at);
    }
}

static void query(model_pair *t) {
    const tr_type lead = model_pair_any_type(t);
    tr_query_desc desc = {.terms = {{lead, (tr_term_mode)model_pair_roll(t, 2)}}};
    const tr_type other = model_pair_any_type(t);
    if (other.number != lead.number && model_pair_roll(t, 3)) {
        desc.terms[1] = (tr_term){other, (tr_term_mode)model_pair_roll(t, TR_WITHOUT + 1)};
    }
    tr_span span = tr_query(t->world, &desc);
    uint32_t i = 0;
    for (model_node *node = t->now.rows[lead.number]; node < t->now.rows[lead.number] + t->now.counts[lead.number];
         node++) {
        if (!matches(t, node, desc.terms[1])) {
            continue;
        }
        if (i == span.count) {
            agree(t, tr_next(&span));
            i = 0;
        }
        agree(t, tr_same(span.ids[i], node->id) && tr_same(span.parents[i], node->parent));
        visit(t, &span, 0, i, lead, node);
        if (desc.terms[1].type.number) {
            visit(t, &span, 1, i, other, partner_of(t, node, other));
        }
        i++;
    }
    agree(t, i == span.count && !tr_next(&span));
}

void model_pair_operate(model_pair *t) {
    const uint32_t kind = model_pair_roll(t, 20);
    const tr_id id = any_node(t);
    if (kind < 9) {
        create(t);
    } else if (kind < 11) {
        agree(t, tr_dispose(t->world, id) == model_dispose(&t->now, id));
    } else if (kind < 14) {
        move(t);
    } else if (kind < 15) {
        const tr_seat owner = (tr_seat)model_pair_roll(t, 3);
        agree(t, tr_set_owner(t->world, id, owner) == model_set_owner(&t->now, id, owner));
    } else if (kind < 18) {
        write_by_id(t);
    } else {
        query(t);
    }
    if (!t->in_step) {
        model_compact(&t->now);
    }
}

static void compare_below(model_pair *t, tr_world *world, tr_id parent) {
    tr_id expected[MODEL_NODES];
    tr_id found[MODEL_NODES];
    uint32_t count = model_list(&t->now, parent, TR_COMPONENT, expected);
    agree(t,
          tr_components(world, parent, found, MODEL_NODES) == count && !memcmp(found, expected, count * sizeof *found));
    count = model_list(&t->now, parent, TR_CHILD, expected);
    agree(t,
          tr_children(world, parent, found, MODEL_NODES) == count && !memcmp(found, expected, count * sizeof *found));
}

static void compare_node(model_pair *t, tr_world *world, const model_node *node) {
    const tr_type type = tr_type_of(node->id);
    model_pair_compare_value(t, type, tr_read(world, node->id, type), node);
    agree(t, tr_same(tr_parent_of(world, node->id), node->parent) && tr_role_of(world, node->id) == node->role);
    agree(t, tr_key_of(world, node->id) == node->key && tr_owner_of(world, node->id) == node->owner);
    agree(t, !node->key || tr_same(tr_find_child(world, node->parent, type, node->key), node->id));
    agree(t, node->role == TR_CHILD || tr_same(tr_component(world, node->parent, type), node->id));
    compare_below(t, world, node->id);
}

void model_pair_compare_one(model_pair *t, tr_world *world, tr_id id) {
    const model_node *node = model_find(&t->now, id);
    agree(t, tr_alive(world, id) == (node || tr_same(id, t->now.scene)));
    if (node) {
        compare_node(t, world, node);
    }
}

void model_pair_compare(model_pair *t, tr_world *world) {
    agree(t, tr_now(world) == t->now.now);
    compare_below(t, world, t->now.scene);
    for (tr_type type = {1}; type.number <= MODEL_TYPES; type.number++) {
        uint32_t row = 0;
        agree(t, tr_count(world, type) == t->now.counts[type.number]);
        for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {{type, TR_READ}}}); tr_next(&s);) {
            for (uint32_t i = 0; i < s.count; i++, row++) {
                agree(t, tr_same(s.ids[i], t->now.rows[type.number][row].id));
                compare_node(t, world, &t->now.rows[type.number][row]);
            }
        }
        agree(t, row == t->now.counts[type.number]);
    }
    for (size_t i = 0; i < COUNT_OF(t->seen); i++) {
        agree(t, tr_alive(world, t->seen[i]) == (model_find(&t->now, t->seen[i]) != NULL));
    }
}
