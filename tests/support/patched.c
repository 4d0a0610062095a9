#include "patched.h"

/* The systems reach a hero by reflection, so that one function serves all its structs. */
typedef struct OldInput {
    int8_t step;
} OldInput;

typedef struct NewInput {
    bool crouch;
    int16_t step;
} NewInput;

typedef struct OldHero {
    int32_t x;
    uint32_t steps;
} OldHero;

typedef struct NewHero {
    uint32_t mana, steps;
    int64_t x;
} NewHero;

typedef struct BareHero {
    int32_t x;
} BareHero;

typedef struct OldLeap {
    int8_t distance;
} OldLeap;

typedef struct NewLeap {
    uint8_t style;
    int32_t distance;
} NewLeap;

typedef struct Arrow {
    tr_id archer;
} Arrow;

static const tr_type ARROW = {2}, EXPIRY = {3}, TRAIL = {5}, UNUSED = {6};

static bool has(const void *context, patch p) {
    return *(const uint32_t *)context & p;
}

static tr_type hero_type(const void *context) {
    return (tr_type){has(context, RENUMBERS) ? 4 : 1};
}

static tr_type leap_type(const void *context) {
    return (tr_type){has(context, RENUMBERS) ? 1 : 4};
}

static void add_to(tr_world *world, tr_id hero, const char *field, int64_t amount) {
    tr_value value;
    tr_read_field(world, hero, tr_type_of(hero), field, &value);
    value.integer += value.kind == TR_KIND_FIX ? amount * TR_FIX_ONE : amount;
    tr_write_field(world, hero, tr_type_of(hero), field, &value);
}

static void walk(tr_world *world, tr_id hero, void *value, void *user) {
    const void *input = tr_input(world, tr_owner_of(world, hero));
    const int step = has(user, ADDS_FIELDS) ? ((const NewInput *)input)->step : ((const OldInput *)input)->step;
    const tr_tick now = tr_now(world);
    add_to(world, hero, "x", has(user, WALKS_FASTER) && now >= 30 ? 3 * step : step);
    add_to(world, hero, "x", has(user, STUMBLES) ? (now == 33) - (now == 34) : 0);
    if (!has(user, DROPS_FIELD)) {
        add_to(world, hero, "steps", 1);
    }
    if (has(user, ADDS_FIELDS)) {
        NewHero *fields = value;
        fields->mana++;
        fields->x += has(user, OVERSHOOTS) ? TR_FIX(0.25) * ((now == 33) - (now == 34)) : 0;
        fields->x += has(user, TIRES) ? (fields->mana == 40) : 0;
    }
    if (has(user, FAILS) && now == 33) {
        tr_fail(world, "the hero trips");
    }
}

static void shoot(tr_world *world, tr_id hero, void *value, void *user) {
    (void)value;
    if (tr_now(world) % 3 == 0) {
        const tr_id arrow = tr_spawn(world, hero, ARROW, &(Arrow){hero});
        if (has(user, ADDS_COMPONENT)) {
            tr_add_component(world, arrow, TRAIL, NULL);
        }
        tr_timer_start(world, &(tr_timer_desc){EXPIRY, arrow, .after = 5});
    }
}

static void expire(tr_world *world, tr_id arrow, tr_id timer, const void *payload, void *user) {
    (void)timer, (void)payload, (void)user;
    tr_dispose(world, arrow);
}

static void leap(tr_world *world, tr_seat seat, const void *payload, void *user) {
    add_to(world, tr_find_child(world, tr_scene(world), hero_type(user), seat), "x",
           has(user, ADDS_FIELDS) ? ((const NewLeap *)payload)->distance : ((const OldLeap *)payload)->distance);
}

static void idle(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)value, (void)user;
}

/* `user` is the name of the struct's first field. */
static void to_tenths(tr_world *world, const tr_conversion *conversion, void *user) {
    (void)world;
    const int64_t tenths = 10 * tr_old_value(conversion, user).integer;
    if (conversion->node.bits) {
        *(int32_t *)conversion->value = (int32_t)tenths;
    } else {
        *(int8_t *)conversion->value = (int8_t)tenths;
    }
}

static void register_types(tr_world *world, const void *context) {
    tr_type_desc hero = {TR_STRUCT(OldHero), .fields = {TR_FIELD(OldHero, x), TR_FIELD(OldHero, steps)}};
    tr_type_desc order = {TR_STRUCT(OldLeap), .fields = {TR_FIELD(OldLeap, distance)}};
    if (has(context, ADDS_FIELDS)) {
        hero = (tr_type_desc){TR_STRUCT(NewHero), .fields = {TR_FIELD(NewHero, mana), TR_FIELD(NewHero, steps),
                                                             TR_FIELD_AS(NewHero, x, TR_KIND_I64)}};
        order = (tr_type_desc){TR_STRUCT(NewLeap), .fields = {TR_FIELD(NewLeap, style), TR_FIELD(NewLeap, distance)}};
    } else if (has(context, DROPS_FIELD)) {
        hero = (tr_type_desc){TR_STRUCT(BareHero), .fields = {TR_FIELD(BareHero, x)}};
    }
    if (has(context, OVERSHOOTS)) {
        hero.fields[2].kind = TR_KIND_FIX;
    }
    hero.name = "Hero";
    hero.handle = hero_type(context);
    order.name = has(context, DROPS_LEAP) ? "Dash" : "Leap";
    order.handle = leap_type(context);
    order.category = TR_COMMAND;
    tr_register(world, &hero);
    tr_register(world, &order);
    tr_register(world, &(tr_type_desc){TR_STRUCT(Arrow), .fields = {TR_FIELD(Arrow, archer)}, .handle = ARROW});
    tr_register(world, &(tr_type_desc){"Expiry", .handle = EXPIRY, .category = TR_TIMER});
    if (has(context, ADDS_COMPONENT)) {
        tr_register(world, &(tr_type_desc){"Trail", .handle = TRAIL});
    }
    if (has(context, ADDS_UNUSED_TYPE)) {
        tr_register(world, &(tr_type_desc){"Unused", .handle = UNUSED});
    }
}

static void define(tr_world *world, void *context) {
    const tr_system_desc systems[] = {{"walk", .user = context, .type = hero_type(context), .update = walk},
                                      {"shoot", .user = context, .type = hero_type(context), .update = shoot}};
    register_types(world, context);
    if (has(context, ADDS_SYSTEM)) {
        tr_add_system(world, &(tr_system_desc){"idle", .type = ARROW, .update = idle});
    }
    if (has(context, ADDS_START)) {
        tr_add_system(world, &(tr_system_desc){"nock", .type = ARROW, .start = idle});
    }
    tr_add_system(world, &systems[has(context, MOVES_SYSTEM)]);
    tr_add_system(world, &systems[!has(context, MOVES_SYSTEM)]);
    tr_add_system(world, &(tr_system_desc){"expire", .type = EXPIRY, .on_timer = expire});
    tr_add_system(world, &(tr_system_desc){"leap", .user = context, .type = leap_type(context), .on_command = leap});
    if (has(context, DROPS_FIELD) && !has(context, FORGETS_LINE)) {
        tr_add_migration(world, &(tr_migration_desc){"Hero", "steps", .removed = true, .before_version = 2});
    }
    const char *const rescaled[][2] = {{"Hero", "x"}, {TR_INPUT_TYPE, "step"}, {"Leap", "distance"}};
    for (size_t i = 0; has(context, RESCALES) && i < 3; i++) {
        tr_add_migration(world, &(tr_migration_desc){rescaled[i][0], .before_version = 2, .convert = to_tenths,
                                                     .user = (void *)rescaled[i][1]});
    }
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup;
    if (has(context, REFUSES_OLD_SETUP) && setup_size != 100) {
        tr_fail(world, "the setup is not of this version");
    }
    for (tr_seat seat = 1; seat <= tr_seat_count(world); seat++) {
        tr_create(world, &(tr_node_desc){hero_type(context), seat, .key = seat});
    }
}

/* It plays version 1. */
static void bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    tr_rng rng = tr_rng_seed(seed + seat, tr_now(world));
    ((OldInput *)turn->input)->step = (int8_t)(1 + tr_rng_below(&rng, 3));
    if (tr_rng_below(&rng, 8) == 0) {
        turn->command = leap_type(context);
        ((OldLeap *)turn->payload)->distance = -4;
    }
}

tr_game patched_game(const uint32_t *patches) {
    tr_game game = {"patched",        *patches && !has(patches, STAYS_FIRST) ? 2 : 1,
                    .define = define, .start = start,
                    .bot = bot,       .context = (void *)patches};
    game.input = has(patches, ADDS_FIELDS)
                     ? (tr_input_desc){TR_STRUCT(NewInput), {TR_FIELD(NewInput, crouch), TR_FIELD(NewInput, step)}}
                     : (tr_input_desc){TR_STRUCT(OldInput), {TR_FIELD(OldInput, step)}};
    return game;
}
