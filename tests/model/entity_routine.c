/* What each action of a game of entity systems does. entity_define.c says what it touches. */
#include "entity_game.h"

enum { MOST_LISTED = 8, KEYS = 8, AREA_PER_UNIT = 120, BURST = 70 };

typedef struct run {
    tr_world *world;
    const eg_routine *routine;
    tr_rng choices; /* depends on all that has been read */
    uint64_t facts; /* all that has been read through the world; 0 if nothing has */
    tr_id self, target, found;
    tr_vec3 place;
} run;

static void note(run *r, uint64_t fact) {
    r->facts = tr_rng_seed(r->facts + 1, fact).state;
    r->choices.state += r->facts;
}

static uint32_t roll(run *r, uint32_t bound) {
    return tr_rng_below(&r->choices, bound);
}

static void note_value(run *r, const void *value, tr_type type) {
    note(r, value && eg_kind_of(type) != EG_TAG ? ((const eg_value *)value)->n : value != NULL);
}

static void note_found(run *r, tr_id node) {
    note(r, node.bits);
    r->found = node;
}

static uint32_t units_of(const entity_game *g, uint32_t realm) {
    return realm == 0 ? g->units : g->units / 3;
}

static tr_vec3 any_place(tr_rng *rng, const entity_game *g, uint32_t realm) {
    const tr_fix side = tr_fix_sqrt(tr_fix_from_int((int32_t)(units_of(g, realm) * AREA_PER_UNIT)));
    tr_vec3 place;
    place.x = tr_rng_fix(rng, -side / 2, side / 2);
    place.y = tr_rng_fix(rng, -side / 2, side / 2);
    place.z = tr_rng_fix(rng, 0, TR_FIX(2));
    return place;
}

static tr_type type_of(const eg_action *a) {
    return eg_type(a->realm, a->kind);
}

/* By row, so that row order matters. */
static tr_id any_node(run *r, tr_type type) {
    uint32_t row = roll(r, tr_count(r->world, type));
    tr_span span = tr_query(r->world, &(tr_query_desc){.terms = {{type, TR_READ}}});
    while (tr_next(&span)) {
        if (row < span.count) {
            return span.ids[row];
        }
        row -= span.count;
    }
    return (tr_id){0};
}

static bool is_in_realm(tr_id node, uint32_t realm) {
    return tr_type_of(node).number > 0 && (tr_type_of(node).number - 1U) / EG_KINDS == realm &&
           eg_kind_of(tr_type_of(node)) <= EG_GROUP;
}

/* The node that an action is about. It may be gone. */
static tr_id subject(run *r, const eg_action *a) {
    const tr_id choices[] = {r->self, r->target, r->target, r->found};
    const tr_id node = choices[a->variant / 64 % 4];
    if (is_in_realm(node, a->realm)) {
        return node;
    }
    if (r->routine->form == EG_EACH) {
        return tr_find_child(r->world, tr_scene(r->world), eg_type(a->realm, EG_UNIT), 1 + r->self.bits % 64);
    }
    return any_node(r, type_of(a));
}

static void read_input(run *r, const eg_action *a) {
    const tr_seat seat = (tr_seat)(1 + (a->variant / 4 + r->self.bits) % tr_seat_count(r->world));
    if (a->variant % 4 == 0) {
        note(r, (uint64_t)tr_seat_lag(r->world, seat));
        return;
    }
    const eg_input *input = (a->variant % 4 == 1 ? tr_previous_input : tr_input)(r->world, seat);
    note(r, input ? input->buttons : 0);
    if (input && input->buttons == EG_POISON && a->variant % 4 != 1) {
        tr_fail(r->world, (char[]){(char)('a' + r->self.bits % 26), (char)('a' + r->self.bits % 23), 0});
    }
}

static void read_value(run *r, const eg_action *a) {
    const tr_id node = subject(r, a);
    const tr_type type = type_of(a);
    const void *value = NULL;
    tr_value field = {0};
    if (a->variant % 4 == 0 && a->kind != EG_TAG) {
        note(r, tr_read_field(r->world, node, type, a->kind <= EG_DENSE ? "value.n" : "n", &field));
        note(r, field.unsigned_integer);
    } else if (a->variant % 4 == 1) {
        tr_read_many(r->world, &node, 1, &type, 1, &value);
        note_value(r, value, type);
    } else {
        note_value(r, tr_read(r->world, node, type), type);
    }
}

static void read_place(run *r, const eg_action *a) {
    const tr_id node = subject(r, a);
    switch (a->variant % 6) {
    case 0:
        note(r, tr_alive(r->world, node));
        break;
    case 1:
        note_found(r, tr_parent_of(r->world, node));
        break;
    case 2:
        note(r, tr_role_of(r->world, node));
        break;
    case 3:
        note(r, tr_key_of(r->world, node));
        break;
    case 4:
        note(r, tr_owner_of(r->world, node));
        break;
    default:
        note_found(r, tr_next_sibling(r->world, node));
    }
}

static void read_below(run *r, const eg_action *a) {
    const tr_id node = subject(r, a);
    const tr_type item = eg_type(a->realm, EG_ITEM);
    if (a->variant % 3 == 0) {
        note_found(r, tr_component(r->world, node, type_of(a)));
    } else if (a->variant % 3 == 1) {
        note_found(r, tr_find_child(r->world, node, item, 1 + r->self.bits % 2));
    } else {
        note_found(r, tr_first_child(r->world, node, item));
    }
}

static void read_rules(run *r, const eg_action *a) {
    const tr_type rules = eg_type(a->realm, EG_RULES);
    note_value(r, tr_read(r->world, tr_scene(r->world), rules), rules);
}

static void read_timer(run *r, const eg_action *a) {
    const tr_id timer = tr_component(r->world, subject(r, a), eg_type(a->realm, EG_TIMER));
    note(r, a->variant % 2 ? tr_timer_left(r->world, timer) : tr_timer_paused(r->world, timer));
}

static tr_vec2 flat(tr_vec3 v) {
    return (tr_vec2){v.x, v.y};
}

static uint32_t query_space(run *r, const eg_action *a, tr_vec3 at, tr_fix reach, tr_hit *hits) {
    tr_world *world = r->world;
    const bool is_3d = a->variant / 4 % 2;
    const tr_space space = eg_space(a->realm, is_3d);
    const uint32_t layers = a->variant / 8 % 2 ? TR_ALL_LAYERS : 1 + r->self.bits % 3;
    const uint32_t room = a->variant / 16 % 2 ? MOST_LISTED : 2;
    const tr_vec3 low = {at.x - reach / 2, at.y - reach, at.z - reach};
    const tr_vec3 high = {at.x + reach, at.y + reach / 2, at.z + reach};
    const tr_vec3 way = {(tr_fix)(r->self.bits % 7) - 3, 1 - (tr_fix)(r->self.bits & 2), 0};
    switch (a->variant % 4) {
    case 0:
        return is_3d ? tr_space_box3(world, space, low, high, layers, hits, room)
                     : tr_space_box2(world, space, flat(low), flat(high), layers, hits, room);
    case 1:
        return is_3d ? tr_space_radius3(world, space, at, reach, layers, hits, room)
                     : tr_space_radius2(world, space, flat(at), reach, layers, hits, room);
    case 2:
        return is_3d ? tr_space_nearest3(world, space, at, reach, layers, hits, room)
                     : tr_space_nearest2(world, space, flat(at), reach, layers, hits, room);
    default:
        return is_3d ? tr_space_ray3(world, space, at, way, 2 * reach, layers, hits, room)
                     : tr_space_ray2(world, space, flat(at), flat(way), 2 * reach, layers, hits, room);
    }
}

/* A few entities look further than the rest, or away from themselves. */
static void read_space(run *r, const eg_action *a) {
    tr_hit hits[MOST_LISTED];
    tr_vec3 at = r->place;
    at.x += a->variant / 256 % 4 == 0 && r->self.bits % 16 == 0 ? TR_FIX(9) : 0;
    const tr_fix reach = a->variant / 1024 % 2 && r->self.bits % 19 == 0 ? TR_FIX(9) : TR_FIX(3);
    const uint32_t count = query_space(r, a, at, reach, hits);
    for (const tr_hit *hit = hits; hit < hits + count; hit++) {
        note_found(r, hit->node);
        note(r, hit->parent.bits + (uint64_t)hit->at.x + (a->variant % 4 >= 2 ? (uint64_t)hit->distance : 0));
        note(r, a->variant / 2048 % 2 ? ((const eg_value *)hit->value)->n : 0);
    }
}

static void read_list(run *r, const eg_action *a) {
    tr_id ids[MOST_LISTED];
    const tr_id node = subject(r, a);
    const size_t count = (a->variant % 2 ? tr_children : tr_components)(r->world, node, ids, MOST_LISTED);
    note(r, count);
    for (size_t i = 0; i < count && i < MOST_LISTED; i++) {
        note_found(r, ids[i]);
    }
}

static void read_type(run *r, const eg_action *a) {
    tr_query_desc desc = {.terms = {{type_of(a), TR_READ}}};
    if (a->variant % 4 == 0) {
        note(r, tr_count(r->world, type_of(a)));
        return;
    }
    if (a->variant % 4 > 1) {
        desc.terms[1].type = eg_type(a->realm, a->kind == EG_TAG ? EG_SPARSE : EG_TAG);
        desc.terms[1].mode = a->variant / 4 % 2 ? TR_WITHOUT : TR_READ;
        desc.entities = a->variant % 4 == 3;
    }
    const bool reads_values = a->variant / 8 % 2 && (a->kind == EG_SPARSE || a->kind == EG_ITEM);
    uint64_t digest = 0;
    for (tr_span s = tr_query(r->world, &desc); tr_next(&s);) {
        for (uint32_t i = 0; i < s.count; i++) {
            digest = digest * 31 + s.ids[i].bits + (reads_values ? ((const eg_value *)s.read[0])[i].n : 0);
        }
    }
    note(r, digest);
}

static void note_recalled(tr_world *world, tr_id node, tr_id parent, const void *value, void *user) {
    (void)world;
    note(user, (node.bits ^ parent.bits) + ((const eg_value *)value)->n);
}

static void read_untracked(run *r, const eg_action *a) {
    if (a->variant % 2) {
        tr_recall(r->world, eg_type(a->realm, EG_PAST), TR_FIX(2), note_recalled, r);
    } else {
        const uint64_t *word = tr_foreign_read(r->world, eg_type(a->realm, EG_FOREIGN));
        note(r, word ? *word : 0);
    }
}

static void publish(run *r, const eg_action *a) {
    const tr_id node = a->variant % 4 ? subject(r, a) : (tr_id){0};
    tr_publish(r->world, node, eg_type(a->realm, EG_EVENT), &(eg_value){tr_rng_next(&r->choices)});
}

static void emit(run *r, const eg_action *a) {
    const eg_value payload = {tr_rng_next(&r->choices)};
    tr_emit(r->world,
            &(tr_effect_desc){eg_type(a->realm, EG_EFFECT), a->variant % 2 ? r->target : (tr_id){0}, &payload});
}

static void dispose_self(run *r, const eg_action *a) {
    if (is_in_realm(r->self, a->realm)) {
        tr_dispose(r->world, r->self);
    }
}

/* Bodies mostly stay or take a step. A few jump anywhere, or become huge for a while. */
static void change(run *r, void *value, tr_type type, uint32_t rarity) {
    eg_body *body = value;
    if (eg_kind_of(type) > EG_DENSE || roll(r, 2)) {
        return;
    }
    body->at3.x += tr_rng_fix(&r->choices, -TR_FIX_ONE, TR_FIX_ONE);
    body->at3.y += tr_rng_fix(&r->choices, -TR_FIX_ONE, TR_FIX_ONE);
    if (roll(r, rarity) == 0) {
        body->at3 = any_place(&r->choices, r->routine->game, r->routine->realm);
    }
    if (roll(r, rarity) == 0 || body->radius > TR_FIX_ONE) {
        body->radius = roll(r, 3) ? TR_FIX(0.5) : TR_FIX(8);
        body->half_size = (tr_vec3){body->radius, body->radius / 2, TR_FIX_ONE};
        body->layers = (uint8_t)(1 + roll(r, 3));
    }
    body->at = flat(body->at3);
}

static void write_one(run *r, const eg_action *a) {
    eg_value *value = tr_write(r->world, subject(r, a), type_of(a));
    if (value && a->kind != EG_TAG) {
        value->n = value->n * 3 + tr_rng_next(&r->choices);
        change(r, value, type_of(a), 3);
        if (roll(r, 3) == 0) {
            value->target = any_node(r, eg_type(a->realm, roll(r, 3) ? EG_UNIT : a->kind));
        }
    }
}

/* It asks to write every row, and changes most of them alike in any run. */
static void write_all(run *r, const eg_action *a) {
    const size_t size = a->kind <= EG_DENSE ? sizeof(eg_body) : sizeof(eg_value);
    tr_span s = tr_query(r->world, &(tr_query_desc){.terms = {{type_of(a), TR_WRITE}}});
    const uint32_t chosen = roll(r, 64);
    while (a->kind != EG_TAG && tr_next(&s)) {
        for (uint32_t i = 0; i < s.count; i++) {
            ((eg_value *)((uint8_t *)s.write[0] + i * size))->n += a->variant % 2 + (s.ids[i].bits % 64 == chosen);
        }
    }
}

static tr_id add_node(run *r, uint32_t realm, eg_kind kind, tr_id parent, uint64_t key) {
    eg_body body = {{tr_rng_next(&r->choices)}, .radius = TR_FIX(0.5), .half_size = {TR_FIX_ONE, TR_FIX_ONE}};
    body.value.target = any_node(r, eg_type(realm, roll(r, 4) ? EG_UNIT : (eg_kind)roll(r, EG_TAG)));
    body.layers = (uint8_t)(1 + roll(r, 3));
    body.at3 = any_place(&r->choices, r->routine->game, realm);
    body.at = flat(body.at3);
    const bool is_child = kind == EG_UNIT || kind == EG_ITEM || kind == EG_GROUP;
    tr_node_desc desc = {eg_type(realm, kind), .role = is_child ? TR_CHILD : TR_COMPONENT, .parent = parent,
                         .key = is_child ? key : 0, .value = &body};
    desc.owner = (tr_seat)(kind == EG_UNIT && roll(r, 8) == 0 ? 1 + roll(r, tr_seat_count(r->world)) : 0);
    const tr_id node = tr_create(r->world, &desc);
    if (node.bits && kind == EG_UNIT && roll(r, 16)) {
        tr_add_component(r->world, node, eg_type(realm, EG_DENSE), &body);
    }
    return node;
}

static tr_id any_parent(run *r, const eg_action *a) {
    if (a->kind == EG_UNIT) {
        return roll(r, 3) ? tr_scene(r->world) : any_node(r, eg_type(a->realm, EG_GROUP));
    }
    return any_node(r, eg_type(a->realm, roll(r, 6) ? EG_UNIT : EG_ITEM));
}

static void create(run *r, const eg_action *a) {
    const tr_id parent = any_parent(r, a);
    if (parent.bits && tr_count(r->world, type_of(a)) < 2 * r->routine->game->units) {
        note_found(r, add_node(r, a->realm, a->kind, parent, roll(r, 2) ? 0 : roll(r, KEYS)));
    }
}

/* So that arenas grow, and unpooled ones shrink again. */
static void burst(run *r, const eg_action *a) {
    const bool grows = tr_count(r->world, type_of(a)) < r->routine->game->units * 5 / 4;
    for (uint32_t i = 0; i < BURST && i < r->routine->game->units / 2; i++) {
        if (grows) {
            create(r, a);
        } else {
            tr_dispose(r->world, any_node(r, type_of(a)));
        }
    }
}

static void dispose(run *r, const eg_action *a) {
    note(r, tr_dispose(r->world, subject(r, a)));
}

/* Some moves change only the key, the role or the place among the siblings. */
static void move(run *r, const eg_action *a) {
    const tr_id node = subject(r, a);
    const tr_id parent = roll(r, 2) ? tr_parent_of(r->world, node) : any_parent(r, a);
    const tr_role role = roll(r, 4) ? tr_role_of(r->world, node) : (tr_role)roll(r, 2);
    const uint64_t key = roll(r, 2) ? tr_key_of(r->world, node) : roll(r, KEYS);
    note(r, tr_move_as(r->world, node, parent, role, role == TR_CHILD ? key : 0));
}

static void give(run *r, const eg_action *a) {
    const tr_id node = subject(r, a);
    tr_set_owner(r->world, node, (tr_seat)roll(r, tr_seat_count(r->world) + 1));
}

static void set_timer(run *r, const eg_action *a) {
    const eg_value payload = {tr_rng_next(&r->choices)};
    tr_timer_desc desc = {eg_type(a->realm, EG_TIMER), subject(r, a), .payload = &payload, .role = TR_COMPONENT};
    const tr_id timer = tr_component(r->world, desc.node, desc.type);
    desc.after = 1 + roll(r, 9);
    if (timer.bits) {
        tr_timer_pause(r->world, timer, !tr_timer_paused(r->world, timer));
    } else if (desc.node.bits) {
        tr_timer_start(r->world, &desc);
    }
}

static void send(run *r, const eg_action *a) {
    const eg_value payload = {tr_rng_next(&r->choices)};
    tr_id to = subject(r, a);
    to.bits ^= roll(r, 2) ? UINT64_C(1) << 60 : 0; /* another location */
    if (tr_type_of(to).number && tr_count(r->world, eg_type(a->realm, EG_MESSAGE)) < KEYS) {
        tr_send(r->world, to, eg_type(a->realm, EG_MESSAGE), &payload);
    }
}

static void write_foreign(run *r, const eg_action *a) {
    uint64_t *word = a->variant % 2 ? tr_foreign_write(r->world, eg_type(a->realm, EG_FOREIGN))
                                    : tr_write(r->world, tr_scene(r->world), eg_type(a->realm, EG_RULES));
    if (word) {
        *word = roll(r, 3);
    }
}

static void act(run *r) {
    static void (*const verbs[EG_VERBS])(run *, const eg_action *) = {
        read_input, read_value,     read_place, read_below, read_rules,   read_timer, read_space,   read_list,
        read_type,  read_untracked, publish,    emit,       dispose_self, write_one,  write_all,    create,
        burst,      dispose,        move,       give,       set_timer,    send,       write_foreign};
    for (const eg_action *a = r->routine->actions; a < r->routine->actions + r->routine->count; a++) {
        tr_rng trait = tr_rng_seed(r->self.bits, a->variant);
        if (tr_rng_below(a->by_entity ? &trait : &r->choices, a->odds) == 0) {
            verbs[a->verb](r, a);
        }
    }
}

static run begin(tr_world *world, const eg_routine *routine, tr_id self, uint64_t number) {
    run r = {world, routine, tr_rng_seed(routine->salt + self.bits + number, tr_now(world)), .self = self};
    tr_rng home = tr_rng_seed(self.bits ? self.bits : r.choices.state, 0);
    r.place = any_place(&home, routine->game, routine->realm);
    return r;
}

void eg_run(tr_world *world, const eg_routine *routine, tr_id self, uint64_t number) {
    run r = begin(world, routine, self, number);
    act(&r);
}

void eg_each(tr_world *world, const tr_entity *entity, void *user) {
    const eg_routine *routine = user;
    const tr_term *terms = routine->query.terms;
    run r = begin(world, routine, entity->id, 0);
    for (uint32_t i = TR_MAX_TERMS; i-- > 0;) {
        const eg_value *value = terms[i].type.number ? entity->read[i] : NULL;
        r.choices.state = r.choices.state * 3 + (value != NULL);
        if (value && eg_kind_of(terms[i].type) != EG_TAG) {
            r.choices.state += value->n;
            r.target = value->target;
            r.place = eg_kind_of(terms[i].type) <= EG_DENSE ? ((const eg_body *)value)->at3 : r.place;
        }
    }
    act(&r);
    /* Some systems leave most entities as they are. Some keep little of what they read, so differences die out. */
    const uint64_t style = routine->salt / 5 % 4;
    for (uint32_t i = 0; terms[i].type.number && (style != 0 || r.facts % 3 == 1); i++) {
        eg_value *value = entity->write[i];
        if (value && eg_kind_of(terms[i].type) != EG_TAG) {
            value->n = style == 1 ? r.facts % 2 : tr_rng_next(&r.choices);
            change(&r, value, terms[i].type, 100);
        }
    }
}

void eg_start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size;
    const entity_game *g = context;
    for (uint32_t realm = 0; realm < EG_REALMS; realm++) {
        const eg_routine routine = {.game = g, .salt = g->seed, .realm = realm};
        run r = begin(world, &routine, (tr_id){0}, realm);
        tr_add_component(world, tr_scene(world), eg_type(realm, EG_RULES), NULL);
        tr_add_component(world, tr_scene(world), eg_type(realm, EG_TALLY), NULL);
        tr_id group = {0};
        for (uint32_t key = 1; key <= units_of(g, realm); key++) {
            group = key % 16 == 1 ? add_node(&r, realm, EG_GROUP, tr_scene(world), 0) : group;
            const tr_id unit = add_node(&r, realm, EG_UNIT, key % 4 ? tr_scene(world) : group, key);
            for (eg_kind kind = EG_SPARSE; unit.bits && kind <= EG_TAG; kind++) {
                const tr_id node = roll(&r, 3) ? (tr_id){0} : add_node(&r, realm, kind, unit, 1);
                if (node.bits && kind == EG_ITEM && roll(&r, 2)) {
                    add_node(&r, realm, EG_ITEM, unit, 2);
                    add_node(&r, realm, roll(&r, 2) ? EG_SPARSE : EG_DENSE, node, 0);
                }
            }
        }
    }
}
