/* Making up a game of entity systems. */
#include "entity_game.h"

static uint32_t one_of(tr_rng *rng, const uint32_t *choices, size_t count) {
    return choices[tr_rng_below(rng, (uint32_t)count)];
}

#define ONE_OF(rng, ...) one_of(rng, (uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t))

static eg_action make_action(tr_rng *rng, uint32_t realm, eg_verb verb) {
    eg_action a = {.verb = verb, .realm = realm, .odds = 1};
    a.variant = (uint32_t)tr_rng_next(rng);
    a.kind = (eg_kind)ONE_OF(rng, EG_UNIT, EG_UNIT, EG_DENSE, EG_SPARSE, EG_ITEM, EG_TAG);
    if (verb < EG_PUBLISH && tr_rng_below(rng, 10) == 0) {
        a.realm = 1;
    }
    return a;
}

/* Any call that reads what all can see is re-run, so few may. Each action runs at odds that suit a crowd. */
static eg_action make_entity_action(tr_rng *rng, uint32_t realm) {
    static const struct {
        eg_verb verb;
        uint32_t odds;
    } menu[] = {{EG_READ_INPUT, 40},     {EG_READ_VALUE, 3}, {EG_READ_VALUE, 3},    {EG_READ_PLACE, 1},
                {EG_READ_PLACE, 1},      {EG_READ_BELOW, 1}, {EG_READ_RULES, 20},   {EG_READ_TIMER, 1},
                {EG_READ_SPACE, 1},      {EG_READ_SPACE, 1}, {EG_READ_SPACE, 4},    {EG_READ_SPACE, 30},
                {EG_READ_LIST, 30},      {EG_READ_TYPE, 60}, {EG_PUBLISH, 30},      {EG_PUBLISH, 30},
                {EG_READ_UNTRACKED, 60}, {EG_EMIT, 20},      {EG_DISPOSE_SELF, 200}};
    const uint32_t choice = tr_rng_below(rng, sizeof menu / sizeof *menu);
    eg_action a = make_action(rng, realm, menu[choice].verb);
    a.odds = menu[choice].odds;
    a.by_entity = a.verb < EG_PUBLISH && tr_rng_below(rng, 2);
    return a;
}

static eg_action make_ordinary_action(tr_rng *rng, uint32_t realm) {
    const eg_verb read = (eg_verb)(EG_READ_VALUE + tr_rng_below(rng, EG_READ_UNTRACKED));
    eg_action a = make_action(rng, realm,
                              (eg_verb)ONE_OF(rng, read, read, EG_READ_SPACE, EG_EMIT, EG_WRITE, EG_WRITE, EG_WRITE,
                                              EG_WRITE_ALL, EG_CREATE, EG_CREATE, EG_CREATE, EG_BURST, EG_DISPOSE,
                                              EG_MOVE, EG_MOVE, EG_GIVE, EG_SET_TIMER, EG_SEND, EG_WRITE_FOREIGN));
    a.odds = a.verb == EG_BURST ? 40 : 1 + tr_rng_below(rng, 3);
    return a;
}

static void make_routine(entity_game *g, tr_rng *rng, eg_routine *routine, uint32_t realm, eg_form form) {
    *routine = (eg_routine){.game = g, .salt = tr_rng_next(rng), .realm = realm, .form = form};
    routine->count = form <= EG_RUN ? 1 + tr_rng_below(rng, EG_ACTIONS) : 2;
    for (uint32_t i = 0; i < routine->count; i++) {
        eg_action *a = &routine->actions[i];
        *a = (form == EG_EACH ? make_entity_action : make_ordinary_action)(rng, realm);
        a->odds *= form == EG_WATCH ? 100 : 1;
        /* In half of the games no input reaches the second realm. */
        a->verb = a->verb == EG_READ_INPUT && realm == 1 && g->seed % 2 ? EG_EMIT : a->verb;
    }
}

static eg_routine *add_system(entity_game *g, tr_rng *rng, uint32_t realm, eg_form form, eg_kind subject) {
    eg_routine *routine = &g->systems[g->system_count++];
    make_routine(g, rng, routine, realm, form);
    routine->subject = form <= EG_RUN ? (tr_type){0} : eg_type(realm, subject);
    return routine;
}

static eg_routine *add_entity_system(entity_game *g, tr_rng *rng, uint32_t realm) {
    eg_routine *routine = add_system(g, rng, realm, EG_EACH, EG_UNIT);
    const uint32_t lead = ONE_OF(rng, EG_UNIT, EG_UNIT, EG_UNIT, EG_DENSE, EG_DENSE, EG_SPARSE, EG_ITEM, EG_TAG);
    tr_term *term = routine->query.terms;
    *term++ = (tr_term){eg_type(realm, (eg_kind)lead), tr_rng_below(rng, 4) ? TR_WRITE : TR_READ};
    for (uint32_t kind = EG_UNIT; kind <= EG_TAG; kind++) {
        if (kind != lead && tr_rng_below(rng, kind == EG_ITEM ? 8 : 2) == 0) {
            const uint32_t mode = kind <= EG_DENSE ? ONE_OF(rng, TR_READ, TR_WRITE, TR_WRITE, TR_OPTIONAL_WRITE)
                                                   : ONE_OF(rng, TR_READ, TR_WRITE, TR_OPTIONAL_READ, TR_OPTIONAL_READ,
                                                            TR_OPTIONAL_WRITE, TR_OPTIONAL_WRITE, TR_WITHOUT);
            *term++ = (tr_term){eg_type(realm, (eg_kind)kind), (tr_term_mode)mode};
        }
    }
    return routine;
}

static void add_realm(entity_game *g, tr_rng *rng, uint32_t realm) {
    make_routine(g, rng, &g->subscribers[realm], realm, EG_ON_MESSAGE);
    g->subscribers[realm].actions[0] = make_action(rng, realm, EG_WRITE);
    for (uint32_t i = 0; i < (realm == 0 ? 8 : 4); i++) {
        eg_routine *routine = i % 4 == 0 || (i % 4 != 1 && tr_rng_below(rng, 3))
                                  ? add_entity_system(g, rng, realm)
                                  : add_system(g, rng, realm, EG_RUN, EG_UNIT);
        if (realm == 0 && i < 2) {
            routine->actions[0] = make_action(rng, realm, EG_READ_INPUT);
            routine->actions[0].odds = routine->form == EG_EACH ? 40 : 1;
        }
    }
    /* In half of the games, input also decides some changes to the tree. */
    if (realm == 0 && g->seed / 2 % 2) {
        eg_routine *routine = add_system(g, rng, realm, EG_RUN, EG_UNIT);
        routine->count = EG_ACTIONS;
        for (uint32_t i = 0; i < EG_ACTIONS; i++) {
            const uint32_t verb =
                i == 0 ? EG_READ_INPUT : ONE_OF(rng, EG_CREATE, EG_DISPOSE, EG_MOVE, EG_MOVE, EG_GIVE);
            routine->actions[i] = make_action(rng, realm, (eg_verb)verb);
            routine->actions[i].realm = realm;
        }
    }
    const eg_kind started = (eg_kind)ONE_OF(rng, EG_UNIT, EG_DENSE, EG_SPARSE);
    add_system(g, rng, realm, EG_START, started)->count = 0;
    add_system(g, rng, realm, EG_WATCH, (eg_kind)ONE_OF(rng, EG_UNIT, EG_DENSE, EG_SPARSE));
    add_system(g, rng, realm, EG_ON_TIMER, EG_TIMER);
    add_system(g, rng, realm, EG_ON_MESSAGE, EG_MESSAGE);
    add_system(g, rng, realm, EG_ON_COMMAND, EG_COMMAND);
}

static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    tr_rng held = tr_rng_seed(seed + seat, (tr_now(world) + seat) / 4);
    tr_rng once = tr_rng_seed(~seed + seat, tr_now(world));
    ((eg_input *)turn->input)->buttons = (uint8_t)tr_rng_below(&held, 3);
    if (tr_rng_below(&once, 12) == 0) {
        turn->command = eg_type(tr_rng_below(&once, EG_REALMS), EG_COMMAND);
        ((eg_value *)turn->payload)->n = tr_rng_next(&once);
    }
}

void entity_game_make(entity_game *g, uint64_t seed, uint32_t units) {
    tr_rng rng = tr_rng_seed(seed, 0);
    *g = (entity_game){.game = {.name = "entities",
                                .input = {TR_STRUCT(eg_input), .fields = {TR_FIELD(eg_input, buttons)}},
                                .define = eg_define,
                                .start = eg_start,
                                .bot = bot,
                                .context = g},
                       .seed = seed,
                       .units = units};
    for (uint32_t realm = 0; realm < EG_REALMS; realm++) {
        add_realm(g, &rng, realm);
    }
}

void entity_game_edit(const entity_game *g, tr_world *world, uint32_t realm, bool only_values, uint64_t seed) {
    tr_rng rng = tr_rng_seed(seed, 0);
    eg_routine routine = {.game = g, .realm = realm, .count = 3};
    for (uint32_t i = 0; i < routine.count; i++) {
        const uint32_t verb = i == 0 || only_values ? EG_WRITE : ONE_OF(&rng, EG_CREATE, EG_DISPOSE, EG_MOVE, EG_GIVE);
        routine.actions[i] = make_action(&rng, realm, (eg_verb)verb);
        routine.actions[i].kind = i == 0 || only_values ? EG_UNIT : routine.actions[i].kind;
    }
    eg_run(world, &routine, (tr_id){0}, seed);
}

tr_call_stats entity_game_calls(const tr_world *world) {
    tr_call_stats total = {0};
    for (tr_system system = {1}; system.number <= tr_system_count(world); system.number++) {
        const tr_call_stats one = tr_calls_of_system(world, system);
        total.reused += one.reused;
        total.rerun += one.rerun;
        for (uint32_t cause = 0; cause < TR_RERUN_CAUSES; cause++) {
            total.by_cause[cause] += one.by_cause[cause];
        }
    }
    return total;
}
