/* The types, the first state, and the game as one value. */
#include "rules.h"

static const tr_field PRESS[] = {TR_FIELD_AS(Press, move, TR_KIND_ENUM), TR_FIELD(Press, tick)};

static void register_state(tr_world *world) {
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Fighter), .handle = FIGHTER,
                                .fields = {TR_FIX_FIELD(Fighter, x), TR_NESTED(Fighter, attack, PRESS),
                                           TR_NESTED(Fighter, buffered, PRESS), TR_FIELD(Fighter, health),
                                           TR_FIELD_AS(Fighter, stance, TR_KIND_ENUM),
                                           TR_FIELD_AS(Fighter, held, TR_KIND_ENUM), TR_FIELD(Fighter, ticks_left),
                                           TR_FIELD(Fighter, buffer_left), TR_FIELD(Fighter, landed)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Pad), .handle = PAD,
                                       .fields = {TR_FIELD(Pad, walk), TR_FIELD(Pad, guard), TR_FIELD(Pad, move)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(HitStop), .handle = HIT_STOP,
                                       .fields = {TR_FIELD(HitStop, ticks_left), TR_FIELD(HitStop, frozen)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Bout), .handle = BOUT,
                                       .fields = {TR_FIELD_AS(Bout, phase, TR_KIND_ENUM), TR_FIELD(Bout, round),
                                                  TR_FIELD(Bout, clock), TR_ARRAY(Bout, wins)}});
    tr_register(world, &(tr_type_desc){.name = "Bell", .handle = BELL, .category = TR_TIMER});
}

static void register_effects(tr_world *world) {
    tr_register(world, &(tr_type_desc){TR_STRUCT(Sound), .handle = SOUND, .category = TR_EFFECT,
                                       .fields = {TR_FIELD_AS(Sound, noise, TR_KIND_ENUM),
                                                  TR_FIELD_AS(Sound, move, TR_KIND_ENUM)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Call), .handle = CALL, .category = TR_EFFECT,
                                       .fields = {TR_FIELD_AS(Call, line, TR_KIND_ENUM), TR_FIELD(Call, number)}});
}

/* Replication rules, which only a server and its clients use. Whatever acts on a fighter is predicted along with it. */
static void choose_predictions(tr_world *world) {
    tr_replicate(world, &(tr_replication_desc){.type = PAD, .predict = TR_PREDICT_OWN});
    tr_replicate(world, &(tr_replication_desc){.type = FIGHTER, .predict = TR_PREDICT_ALL});
    tr_replicate(world, &(tr_replication_desc){.type = HIT_STOP, .predict = TR_PREDICT_ALL});
    tr_replicate(world, &(tr_replication_desc){.type = BOUT, .predict = TR_PREDICT_ALL});
    tr_replicate(world, &(tr_replication_desc){.type = BELL, .predict = TR_PREDICT_ALL});
}

static void define(tr_world *world, void *context) {
    (void)context;
    register_state(world);
    register_effects(world);
    choose_predictions(world);
    add_combat_systems(world);
    add_round_systems(world);
}

static void start(tr_world *world, const void *setup, size_t setup_size, void *context) {
    (void)setup, (void)setup_size, (void)context;
    tr_add_component(world, tr_scene(world), BOUT, NULL);
    tr_add_component(world, tr_scene(world), HIT_STOP, NULL);
    for (tr_seat seat = 1; seat <= SEATS; seat++) {
        const tr_id fighter = tr_create(world, &(tr_node_desc){.type = FIGHTER, .key = seat, .owner = seat});
        tr_add_component(world, fighter, PAD, NULL);
    }
    open_ring(world);
}

const tr_game fighter_game = {
    .name = "fighter",
    .version = 1,
    .input = {TR_STRUCT(Input), .fields = {TR_FIELD(Input, walk), TR_FIELD(Input, guard), TR_FIELD(Input, move)}},
    .define = define,
    .min_seats = SEATS,
    .max_seats = SEATS,
    .start = start,
    .bot = play_bot,
};

const tr_game *tr_game_entry(void) {
    return &fighter_game;
}
