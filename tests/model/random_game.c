/* Making up a game, and registering it. */
#include "random_game.h"

#include "sim/src/world.h"

#include <stdio.h>

enum { CLAN = 3 };

/* Types mostly deal with the few of their own clan. Otherwise every plan would take in everything. */
static tr_type type_near(tr_rng *rng, uint32_t type) {
    const uint32_t clan = tr_rng_below(rng, 12) ? (type - 1) / CLAN : tr_rng_below(rng, RG_TYPES / CLAN);
    return (tr_type){(uint16_t)(1 + clan * CLAN + tr_rng_below(rng, CLAN))};
}

static tr_type parent_for(const random_game *g, tr_rng *rng, tr_type type) {
    uint32_t parent;
    do {
        parent = tr_rng_below(rng, RG_TYPES + 1);
    } while (!(g->types[type.number].parents & 1U << parent));
    return (tr_type){(uint16_t)parent};
}

static rg_action make_action(const random_game *g, tr_rng *rng, uint32_t home) {
    rg_action a = {.verb = (rg_verb)tr_rng_below(rng, RG_VERBS + 2)};
    a.verb = a.verb < RG_VERBS ? a.verb : RG_CREATE;
    a.type = type_near(rng, home);
    a.other = a.verb == RG_CREATE || a.verb == RG_MOVE ? parent_for(g, rng, a.type) : type_near(rng, home);
    if (a.verb == RG_WRITE_JOINED && a.other.number == a.type.number) {
        a.other.number = 0;
    }
    a.odds = a.verb == RG_DISPOSE ? 3 : 1;
    a.odds += tr_rng_below(rng, 3) ? 0 : tr_rng_below(rng, 12);
    return a;
}

static void make_routine(random_game *g, tr_rng *rng, rg_routine *routine, uint32_t home, uint32_t count) {
    *routine = (rg_routine){.game = g, .salt = tr_rng_next(rng), .count = count};
    for (uint32_t i = 0; i < count; i++) {
        routine->actions[i] = make_action(g, rng, home);
    }
}

static void run_system(tr_world *world, void *user) {
    rg_run(world, user, 0);
}

static void run_awake(tr_world *world, tr_id node, void *value, void *user) {
    ((rg_value *)value)->n ^= node.bits;
    rg_run(world, &((rg_type *)user)->awake, node.bits);
}

static void run_destroy(tr_world *world, tr_id node, const void *value, void *user) {
    rg_run(world, &((rg_type *)user)->destroy, node.bits + ((const rg_value *)value)->n);
}

static void list_types(rg_types types, tr_type *list) {
    for (uint32_t type = 1; type <= RG_TYPES; type++) {
        if (types & 1U << type) {
            *list++ = (tr_type){(uint16_t)type};
        }
    }
}

static tr_system_desc declaration_of(rg_routine *routine, const char *name) {
    tr_system_desc desc = {
        .name = name, .user = routine, .phase = (tr_phase)(routine->salt % 2), .reads_input = routine->footprint.input};
    list_types(routine->footprint.reads & ~routine->footprint.writes, desc.reads);
    list_types(routine->footprint.writes, desc.writes);
    return desc;
}

static void define(tr_world *world, void *context) {
    random_game *g = context;
    char name[16];
    world->hash_mask = g->hash_mask ? g->hash_mask : world->hash_mask;
    for (uint32_t type = 1; type <= RG_TYPES; type++) {
        rg_type *t = &g->types[type];
        (void)snprintf(name, sizeof name, "T%u", type);
        tr_register(world,
                    &(tr_type_desc){name, sizeof(rg_value), _Alignof(rg_value),
                                    .fields = {TR_FIELD(rg_value, n), TR_FIELD(rg_value, target)},
                                    .unpooled = t->awake.salt % 4 == 0, .awake = t->awake.count ? run_awake : NULL,
                                    .destroy = t->destroy.count ? run_destroy : NULL, .user = t});
    }
    for (uint32_t i = 0; i < RG_SYSTEMS; i++) {
        (void)snprintf(name, sizeof name, "s%u", i + 1);
        tr_system_desc desc = declaration_of(&g->systems[i], name);
        desc.run = run_system;
        tr_add_system(world, &desc);
    }
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size;
    random_game *g = context;
    tr_rng rng = tr_rng_seed(g->seed, 1);
    /* A refusal would fail the start, and random routines meet many. */
    world->scope = TR_SCOPE_FATAL;
    for (uint32_t i = 0; i < 4 * RG_TYPES; i++) {
        const tr_type type = {(uint16_t)(1 + i % RG_TYPES)};
        const rg_action create = {RG_CREATE, type, parent_for(g, &rng, type), 1};
        rg_run(world, &(rg_routine){.game = g, .count = 1, .actions = {create}}, i);
    }
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, void *input, void *context) {
    (void)context;
    tr_rng rng = tr_rng_seed(seed + seat, tr_now(world) / 3);
    ((rg_input *)input)->buttons = (uint8_t)tr_rng_below(&rng, 4);
}

void random_game_make(random_game *g, uint64_t seed) {
    tr_rng rng = tr_rng_seed(seed, 0);
    *g = (random_game){.seed = seed};
    g->game = (tr_game){.name = "random",
                        .input = {TR_STRUCT(rg_input), .fields = {TR_FIELD(rg_input, buttons)}},
                        .define = define,
                        .start = start,
                        .bot = bot,
                        .context = g};
    for (uint32_t type = 1; type <= RG_TYPES; type++) {
        g->types[type].parents = type % CLAN == 1 || tr_rng_below(&rng, 2);
        for (uint32_t n = tr_rng_below(&rng, 2) + !g->types[type].parents; n > 0; n--) {
            g->types[type].parents |= 1U << type_near(&rng, type).number;
        }
        g->types[type].target = type_near(&rng, type);
    }
    for (uint32_t type = 1; type <= RG_TYPES; type++) {
        make_routine(g, &rng, &g->types[type].awake, type, tr_rng_below(&rng, 4) == 0);
        make_routine(g, &rng, &g->types[type].destroy, type, tr_rng_below(&rng, 4) == 0);
    }
    for (uint32_t i = 0; i < RG_SYSTEMS; i++) {
        const uint32_t home = 1 + tr_rng_below(&rng, RG_TYPES);
        make_routine(g, &rng, &g->systems[i], home, 2 + tr_rng_below(&rng, RG_ACTIONS - 1));
    }
    g->systems[tr_rng_below(&rng, RG_SYSTEMS)].actions[0] = (rg_action){RG_READ_INPUT, {1}, {1}, 1};
    rg_trace(g);
}
