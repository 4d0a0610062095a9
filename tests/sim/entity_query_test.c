/* Queries with `entities`, against a search of every node through the public tree calls. */
#include "support/sandbox.h"

enum { MOST_NODES = 2000, TYPES = 3, TERMS = 3 };

static tr_world *world;

static void set_up(void) {
    world = sandbox_create(NULL);
}

static void tear_down(void) {
    tr_world_destroy(world);
}

TestSuite(entity_query, .init = set_up, .fini = tear_down);

typedef struct node_list {
    tr_id ids[MOST_NODES];
    uint32_t count;
} node_list;

/* Appends the nodes of a type in row order. */
static void list_nodes(tr_type type, node_list *list) {
    for (tr_span s = tr_query(world, &(tr_query_desc){.terms = {{type}}}); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++) {
            list->ids[list->count++] = s.ids[i];
        }
    }
}

/* The node that holds an entity's value of a type, or null. */
static tr_id term_of(tr_id entity, tr_type type) {
    const bool own = tr_type_of(entity).number == type.number && tr_role_of(world, entity) == TR_CHILD;
    return own ? entity : tr_component(world, entity, type);
}

static bool matches(tr_id entity, const tr_term *terms) {
    for (; terms->type.number; terms++) {
        if (term_of(entity, terms->type).bits ? terms->mode == TR_WITHOUT : terms->mode <= TR_WRITE) {
            return false;
        }
    }
    return true;
}

static void require_values(const tr_span *s, uint32_t i, const tr_term *terms) {
    for (uint32_t t = 0; terms[t].type.number; t++) {
        const tr_id node = term_of(s->ids[i], terms[t].type);
        const bool writes = terms[t].mode == TR_WRITE || terms[t].mode == TR_OPTIONAL_WRITE;
        require_equal(s->read[t] != NULL, node.bits != 0);
        require(s->write[t] == (writes ? s->read[t] : NULL), "term %u has the wrong array for writing", t);
        if (node.bits && writes) {
            ((Number *)s->write[t])[i].n++;
        }
        if (node.bits) {
            require_equal(((const Number *)s->read[t])[i].n, number_of(world, node, terms[t].type));
        }
    }
}

typedef struct tally {
    uint32_t spans, entities;
} tally;

static tally compare_with_search(const tr_query_desc *desc) {
    node_list nodes = {0};
    node_list expected = {0};
    tally seen = {0};
    list_nodes(desc->terms[0].type, &nodes);
    for (uint32_t i = 0; i < nodes.count; i++) {
        const tr_id node = nodes.ids[i];
        const tr_id entity = tr_role_of(world, node) == TR_CHILD ? node : tr_parent_of(world, node);
        if (tr_same(term_of(entity, desc->terms[0].type), node) && matches(entity, desc->terms)) {
            expected.ids[expected.count++] = entity;
        }
    }
    for (tr_span s = tr_query(world, desc); tr_next(&s); seen.spans++) {
        require(s.count > 0 && !s.parents, "a span is empty, or has parents");
        for (uint32_t i = 0; i < s.count; i++) {
            require_same(s.ids[i], expected.ids[seen.entities++]);
            require_values(&s, i, desc->terms);
        }
    }
    require_equal(seen.entities, expected.count);
    return seen;
}

static tr_type random_type(tr_rng *rng) {
    return (tr_type){(uint16_t)(1 + tr_rng_below(rng, TYPES))};
}

static void change_tree(tr_rng *rng) {
    node_list nodes = {{tr_scene(world)}, 1};
    for (tr_type type = {1}; type.number <= TYPES; type.number++) {
        list_nodes(type, &nodes);
    }
    const tr_id node = nodes.ids[tr_rng_below(rng, nodes.count)];
    const tr_id parent = nodes.ids[tr_rng_below(rng, nodes.count)];
    const tr_role role = tr_rng_below(rng, 3) ? TR_COMPONENT : TR_CHILD;
    const uint32_t choice = tr_same(node, tr_scene(world)) ? UINT32_MAX : tr_rng_below(rng, 10);
    const tr_type type = choice == 1 ? tr_type_of(node) : random_type(rng);
    if (choice == 0) {
        require_ok(world, tr_dispose(world, node));
    } else if (role == TR_COMPONENT && tr_component(world, parent, type).bits) {
        return;
    } else if (choice != 1) {
        (role == TR_CHILD ? must_add_child : must_add_component)(world, parent, type, (int32_t)tr_rng_below(rng, 9999));
    } else {
        tr_id above = parent;
        while (above.bits && !tr_same(above, node)) {
            above = tr_parent_of(world, above);
        }
        require(above.bits || !tr_move_as(world, node, parent, role, 0), "%s", tr_world_error(world)->message);
    }
}

typedef struct random_run {
    tr_rng rng;
    uint32_t entities;
} random_run;

static void change_and_query(tr_world *w, void *user) {
    random_run *run = user;
    (void)w;
    for (int round = 0; round < 10; round++) {
        change_tree(&run->rng);
        tr_query_desc desc = {.terms = {{random_type(&run->rng), (tr_term_mode)tr_rng_below(&run->rng, 2)}}};
        for (uint32_t t = 1, count = 1 + tr_rng_below(&run->rng, TERMS); t < count; t++) {
            desc.terms[t].type = random_type(&run->rng);
            desc.terms[t].mode = (tr_term_mode)tr_rng_below(&run->rng, TR_WITHOUT + 1);
        }
        /* The same terms without the flag must not share a cached answer. */
        (void)tr_query(world, &desc);
        desc.entities = true;
        run->entities += compare_with_search(&desc).entities;
    }
}

Test(entity_query, equals_a_search_in_systems_between_steps_and_after_rewinds) {
    for (uint64_t seed = 1; seed <= seed_count(30); seed++) {
        random_run run = {tr_rng_seed(seed, 0)};
        must_add_system(world, &(tr_system_desc){"change", change_and_query, &run});
        for (int round = 0; round < 12; round++) {
            const uint64_t before = checksum_now(world);
            run_ticks(world, 1);
            change_and_query(world, &run);
            if (round % 3 == 2) {
                require_ok(world, tr_rewind(world, tr_now(world) - 1));
                require_equal(checksum_now(world), before);
            }
        }
        require(run.entities > 200, "only %u entities matched", run.entities);
        tear_down();
        set_up();
    }
}

static void join_heads_and_hats(tr_world *w, void *seen) {
    (void)w;
    *(tally *)seen = compare_with_search(&(tr_query_desc){.terms = {{HEAD, TR_WRITE}, {HAT}}, .entities = true});
}

Test(entity_query, joins_spans_of_shuffled_components_but_not_of_children_with_components) {
    enum { ENTITIES = 600 };
    tr_id entities[ENTITIES];
    tally seen;
    for (int32_t n = 0; n < ENTITIES; n++) {
        entities[n] = must_add_child(world, tr_scene(world), n / 100 % 2 ? UNIT : HEAD, n);
        if (n / 100 % 2) {
            must_add_component(world, entities[n], HEAD, n);
        }
    }
    for (int32_t i = 0; i < ENTITIES; i++) {
        must_add_component(world, entities[i * 37 % ENTITIES], HAT, i);
    }
    must_add_system(world,
                    &(tr_system_desc){"join", join_heads_and_hats, &seen, .reads = {UNIT, HAT}, .writes = {HEAD}});
    run_ticks(world, 1);
    require_equal(seen.entities, ENTITIES);
    require_equal(seen.spans, 6);
}

static void change_a_role_in_mid_query(tr_world *w, void *user) {
    const tr_id *heads = user;
    tr_span s = tr_query(w, &(tr_query_desc){.terms = {{HEAD}}, .entities = true});
    require_ok(w, tr_move_as(w, heads[0], tr_scene(w), TR_COMPONENT, 0));
    require(tr_next(&s) && s.count == 2, "the span has %u entities", s.count);
    require_same(s.ids[0], heads[0]);
    require_same(s.ids[1], heads[1]);
}

Test(entity_query, visits_the_entities_that_matched_when_it_began) {
    tr_id heads[2];
    for (int32_t n = 0; n < 2; n++) {
        heads[n] = must_add_child(world, tr_scene(world), HEAD, n);
    }
    must_add_system(world, &(tr_system_desc){"change", change_a_role_in_mid_query, heads});
    run_ticks(world, 1);
}

Test(entity_query, refuses_a_local_type) {
    const tr_type sprite = register_number(world, &(tr_type_desc){.name = "Sprite", .category = TR_LOCAL});
    must_add_component(world, must_add_unit(world, 1), sprite, 2);
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{UNIT}, {sprite}}, .entities = true});
    require_null(world, tr_next(&s), TR_ERR_INVALID, "Sprite is local");
}
