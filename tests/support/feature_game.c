#include "feature_game.h"

enum { DUCKS = 4, BANNER_WORDS = 200, FLIGHT_TICKS = 12 };

typedef struct Spot {
    tr_fix x;
    uint64_t count;
} Spot;

/* Its change does not fit in a packet. */
typedef struct Banner {
    uint64_t words[BANNER_WORDS];
} Banner;

const Ledger *feature_game_ledger(tr_world *world) {
    return tr_read(world, tr_first_child(world, tr_scene(world), LEDGER), LEDGER);
}

static void *write_only(tr_world *world, tr_type type) {
    return tr_write(world, tr_first_child(world, tr_scene(world), type), type);
}

static tr_id shooter_of(tr_world *world, tr_seat seat) {
    return tr_find_child(world, tr_scene(world), SHOOTER, seat);
}

static void count_up(tr_world *world, tr_id node, tr_type type) {
    Spot *spot = tr_write(world, node, type);
    if (spot) {
        spot->count++;
    }
}

static void join(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    tr_add_component(world, tr_create(world, &(tr_node_desc){SHOOTER, seat, .key = seat}), WALLET, NULL);
    Ledger *ledger = write_only(world, LEDGER);
    if (ledger) {
        ledger->joined[seat] = tr_now(world);
    }
}

static void leave(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    tr_dispose(world, shooter_of(world, seat));
    Ledger *ledger = write_only(world, LEDGER);
    if (ledger) {
        ledger->left[seat] = tr_now(world);
    }
}

static void bet(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)payload, (void)user;
    count_up(world, shooter_of(world, seat), WALLET);
    Ledger *ledger = write_only(world, LEDGER);
    if (ledger) {
        ledger->bets[seat]++;
        ledger->bet_ticks += tr_now(world);
    }
}

static bool fires(tr_world *world, tr_seat seat) {
    return ((const FeatureGameInput *)tr_input(world, seat))->fire &&
           !((const FeatureGameInput *)tr_previous_input(world, seat))->fire;
}

static void shoot(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    Spot *shooter = value;
    const FeatureGameInput *input = tr_input(world, tr_owner_of(world, node));
    shooter->x = (shooter->x + input->move * TR_FIX(0.25)) % TR_FIX(8);
    if (fires(world, tr_owner_of(world, node))) {
        const tr_id dart = tr_create(world, &(tr_node_desc){DART, .stamp = ++shooter->count, .value = shooter});
        tr_timer_start(world, &(tr_timer_desc){FLIGHT, dart, .after = FLIGHT_TICKS});
        tr_emit(world, &(tr_effect_desc){POP, .stamp = shooter->count});
    }
}

static void land(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)timer, (void)payload, (void)user;
    tr_dispose(world, node);
}

static void note_first(tr_world *world, tr_id node, tr_id parent, const void *value, void *first) {
    (void)world, (void)parent, (void)value;
    *(tr_id *)first = ((tr_id *)first)->bits ? *(tr_id *)first : node;
}

/* Every third shot hits, which no client foresees. */
static void judge(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    const tr_seat seat = tr_owner_of(world, node);
    if (fires(world, seat) && ((Spot *)value)->count % 3 == 0) {
        tr_id duck = {0};
        tr_recall(world, PAST_DUCK, tr_seat_lag(world, seat), note_first, &duck);
        tr_send(world, duck, QUACK, NULL);
        ((Spot *)value)->x += TR_FIX(1);
    }
}

static void hatch(tr_world *world, tr_fix x) {
    tr_add_component(world, tr_add_child(world, tr_scene(world), DUCK, &(Spot){.x = x}), PLUME, NULL);
}

static void fall(tr_world *world, tr_id node, const void *payload, void *user) {
    (void)payload, (void)user;
    tr_emit(world, &(tr_effect_desc){.type = POP});
    tr_dispose(world, node);
    hatch(world, 0);
}

static void swim(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)user;
    Spot *duck = value;
    duck->x = (duck->x + TR_FIX(0.125)) % TR_FIX(8);
    duck->count += duck->x == 0;
}

static void preen(tr_world *world, tr_id node, const void *before, const void *after, void *user) {
    (void)before, (void)after, (void)user;
    count_up(world, node, PLUME);
}

static void wave(tr_world *world, void *user) {
    (void)user;
    Banner *banner = tr_now(world) % 40 == 0 ? write_only(world, BANNER) : NULL;
    tr_rng rng = tr_rng_seed(0, tr_now(world));
    for (uint32_t i = 0; banner && i < BANNER_WORDS; i++) {
        banner->words[i] = tr_rng_next(&rng);
    }
}

static void register_types(tr_world *world) {
    const struct {
        const char *name;
        tr_type handle;
    } spots[] = {{"Shooter", SHOOTER}, {"Wallet", WALLET}, {"Dart", DART}, {"Duck", DUCK}, {"Plume", PLUME}};
    for (size_t i = 0; i < sizeof spots / sizeof *spots; i++) {
        tr_register(world,
                    &(tr_type_desc){spots[i].name, sizeof(Spot), _Alignof(Spot),
                                    .fields = {TR_FIX_FIELD(Spot, x), TR_FIELD(Spot, count)}, .handle = spots[i].handle,
                                    .unpooled = spots[i].handle.number == WALLET.number});
    }
    tr_register(world, &(tr_type_desc){TR_STRUCT(Ledger), .handle = LEDGER,
                                       .fields = {TR_ARRAY(Ledger, joined), TR_ARRAY(Ledger, left),
                                                  TR_ARRAY(Ledger, bets), TR_FIELD(Ledger, bet_ticks)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Banner), .handle = BANNER, .fields = {TR_ARRAY(Banner, words)}});
    tr_register(world, &(tr_type_desc){"Flight", .handle = FLIGHT, .category = TR_TIMER});
    tr_register(world, &(tr_type_desc){"Quack", .handle = QUACK, .category = TR_MESSAGE});
    tr_register(world, &(tr_type_desc){"Bet", .handle = BET, .category = TR_COMMAND});
    tr_register(world, &(tr_type_desc){"Pop", .handle = POP, .category = TR_EFFECT});
    tr_register_past(world, &(tr_past_desc){"PastDuck", DUCK, .ticks = 8, .handle = PAST_DUCK});
}

static void define(tr_world *world, void *context) {
    (void)context;
    register_types(world);
    tr_add_system(world, &(tr_system_desc){"join", .on_join = join});
    tr_add_system(world, &(tr_system_desc){"leave", .on_leave = leave});
    tr_add_system(world, &(tr_system_desc){"bet", .type = BET, .on_command = bet, .reads = {SHOOTER},
                                           .writes = {WALLET, LEDGER}});
    tr_add_system(world, &(tr_system_desc){"shoot", .type = SHOOTER, .update = shoot, .reads_input = true,
                                           .writes = {DART, FLIGHT}});
    tr_add_system(world, &(tr_system_desc){"land", .type = FLIGHT, .on_timer = land, .writes = {DART}});
    tr_add_system(world, &(tr_system_desc){"judge", .type = SHOOTER, .update = judge, .reads_input = true,
                                           .reads = {DUCK, PAST_DUCK}, .writes = {QUACK}, .server_only = true});
    tr_add_system(world, &(tr_system_desc){"fall", .type = QUACK, .on_message = fall, .writes = {DUCK, PLUME}});
    tr_add_system(world, &(tr_system_desc){"swim", .type = DUCK, .update = swim, .writes = {DUCK}});
    tr_add_system(world, &(tr_system_desc){"preen", .type = DUCK, .watch = preen, .field = "count", .writes = {PLUME}});
    tr_add_system(world, &(tr_system_desc){"wave", .run = wave, .writes = {BANNER}});
    const tr_replication_desc declarations[] = {{SHOOTER, .predict = TR_PREDICT_OWN},
                                                {WALLET, .predict = TR_PREDICT_OWN, .audience = TR_TO_OWNER},
                                                {DART, .predict = TR_PREDICT_OWN},
                                                {FLIGHT, .predict = TR_PREDICT_OWN},
                                                {DUCK, .fields = {{"x", .jump = TR_FIX(4)}}}};
    for (size_t i = 0; i < sizeof declarations / sizeof *declarations; i++) {
        tr_replicate(world, &declarations[i]);
    }
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    tr_add_child(world, tr_scene(world), LEDGER, NULL);
    tr_add_child(world, tr_scene(world), BANNER, NULL);
    for (int i = 0; i < DUCKS; i++) {
        hatch(world, tr_fix_from_int(2 * i));
    }
}

/* Ducks swim in and out of view. */
static void view(tr_world *world, tr_seat seat, tr_view *shown, void *context) {
    (void)seat, (void)context;
    const tr_type types[] = {LEDGER, BANNER, SHOOTER, DART, DUCK};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        for (tr_id node = tr_first_child(world, tr_scene(world), types[i]); node.bits;
             node = tr_next_sibling(world, node)) {
            if (types[i].number != DUCK.number || ((const Spot *)tr_read(world, node, DUCK))->x < TR_FIX(6)) {
                tr_view_add(shown, node, 1);
            }
        }
    }
}

bool feature_game_turn(tr_seat seat, tr_tick tick, FeatureGameInput *input) {
    tr_rng held = tr_rng_seed(seat, tick / 4);
    tr_rng tapped = tr_rng_seed(seat + FEATURE_GAME_SEATS, tick);
    input->move = (int8_t)((int)tr_rng_below(&held, 3) - 1);
    input->fire = tr_rng_below(&tapped, 4) == 0;
    return (tick + seat) % 7 == 0;
}

const tr_game feature_game = {
    .name = "gallery",
    .input = {TR_STRUCT(FeatureGameInput),
              .fields = {TR_FIELD(FeatureGameInput, move), TR_FIELD(FeatureGameInput, fire)}},
    .define = define,
    .start = start,
    .view = view,
};
