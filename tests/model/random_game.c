/* Making up a game. */
#include "random_game.h"

#include "sim/src/store/world.h"

/* Types mostly deal with the few of their own clan. Otherwise every plan would take in everything. */
static tr_type type_near(tr_rng *rng, uint32_t type) {
    const uint32_t clan = tr_rng_below(rng, 12) ? (type - 1) / RG_CLAN : tr_rng_below(rng, RG_CLANS);
    return (tr_type){(uint16_t)(1 + clan * RG_CLAN + tr_rng_below(rng, RG_CLAN))};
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
    /* There is only one foreign type, and it would tie all the clans together. */
    a.verb = a.verb >= RG_READ_FOREIGN && home > RG_CLAN ? RG_EMIT : a.verb;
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

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size;
    random_game *g = context;
    tr_rng rng = tr_rng_seed(g->seed, 1);
    /* A refusal would fail the start, and random routines meet many. */
    world->run.failure_policy = TR_FAIL_ON_FATAL;
    for (uint32_t i = 0; i < 4 * RG_TYPES; i++) {
        const tr_type type = {(uint16_t)(1 + i % RG_TYPES)};
        const rg_action create = {RG_CREATE, type, parent_for(g, &rng, type), 1};
        rg_run(world, &(rg_routine){.game = g, .count = 1, .actions = {create}}, i);
    }
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    tr_rng rng = tr_rng_seed(seed + seat, tr_now(world) / 3);
    ((rg_input *)turn->input)->buttons = (uint8_t)tr_rng_below(&rng, 4);
    rng = tr_rng_seed(seed + seat, tr_now(world));
    if (tr_rng_below(&rng, 8) == 0) {
        turn->command.number = (uint16_t)(RG_COMMANDS + tr_rng_below(&rng, RG_CLANS));
        ((rg_value *)turn->payload)->n = tr_rng_next(&rng);
    }
}

static void add_system(random_game *g, tr_rng *rng, rg_form form, uint32_t home, tr_type subject) {
    rg_routine *routine = &g->systems[g->system_count++];
    make_routine(g, rng, routine, home,
                 form == RG_RUN ? 2 + tr_rng_below(rng, RG_ACTIONS - 1) : 1 + tr_rng_below(rng, 2));
    routine->form = form;
    routine->subject = subject;
}

static void add_clan_logic(random_game *g, tr_rng *rng, uint32_t clan) {
    const tr_type home = {(uint16_t)(1 + clan * RG_CLAN + tr_rng_below(rng, RG_CLAN))};
    g->types[RG_TIMERS + clan].parents = ((1U << RG_CLAN) - 1) << (1 + clan * RG_CLAN);
    add_system(g, rng, RG_ON_TIMER, home.number, rg_of_clan(RG_TIMERS, home));
    add_system(g, rng, RG_ON_MESSAGE, home.number, rg_of_clan(RG_MESSAGES, home));
    add_system(g, rng, RG_ON_COMMAND, home.number, rg_of_clan(RG_COMMANDS, home));
    for (rg_form form = RG_UPDATE; form <= RG_WATCH; form++) {
        if (tr_rng_below(rng, 2)) {
            add_system(g, rng, form, home.number, home);
        }
    }
    for (size_t i = 0; i < 2; i++) {
        make_routine(g, rng, &g->subscribers[clan][i], home.number, 1);
    }
}

/* A watcher that could change what an earlier one watches only looks. */
static void tame_watchers(random_game *g) {
    rg_types watched = 0;
    for (uint32_t i = 0; i < g->system_count; i++) {
        rg_routine *routine = &g->systems[i];
        if (routine->form == RG_WATCH && routine->footprint.writes & watched) {
            routine->count = 1;
            routine->actions[0] = (rg_action){RG_EMIT, routine->subject, routine->subject, 1};
            routine->footprint = (rg_footprint){.reads = 1U << routine->subject.number};
        }
        watched |= routine->form == RG_WATCH ? 1U << routine->subject.number : 0;
    }
}

void random_game_make(random_game *g, uint64_t seed) {
    tr_rng rng = tr_rng_seed(seed, 0);
    *g = (random_game){.seed = seed};
    g->game = (tr_game){.name = "random",
                        .input = {TR_STRUCT(rg_input), .fields = {TR_FIELD(rg_input, buttons)}},
                        .define = rg_define,
                        .start = start,
                        .bot = bot,
                        .context = g};
    for (uint32_t type = 1; type <= RG_TYPES; type++) {
        g->types[type].parents = type % RG_CLAN == 1 || tr_rng_below(&rng, 2);
        for (uint32_t n = tr_rng_below(&rng, 2) + !g->types[type].parents; n > 0; n--) {
            g->types[type].parents |= 1U << type_near(&rng, type).number;
        }
        g->types[type].target = type_near(&rng, type);
    }
    for (uint32_t type = 1; type <= RG_TYPES; type++) {
        make_routine(g, &rng, &g->types[type].awake, type, tr_rng_below(&rng, 4) == 0);
        make_routine(g, &rng, &g->types[type].destroy, type, tr_rng_below(&rng, 4) == 0);
    }
    for (uint32_t i = 0; i < RG_PLAIN_SYSTEMS; i++) {
        add_system(g, &rng, RG_RUN, 1 + tr_rng_below(&rng, RG_TYPES), (tr_type){0});
    }
    g->systems[tr_rng_below(&rng, RG_PLAIN_SYSTEMS)].actions[0] = (rg_action){RG_READ_INPUT, {1}, {1}, 1};
    for (uint32_t clan = 0; clan < RG_CLANS; clan++) {
        add_clan_logic(g, &rng, clan);
    }
    add_system(g, &rng, RG_ON_JOIN, 1 + tr_rng_below(&rng, RG_TYPES), (tr_type){0});
    add_system(g, &rng, RG_ON_LEAVE, 1 + tr_rng_below(&rng, RG_TYPES), (tr_type){0});
    rg_trace(g);
    tame_watchers(g);
}
