/* The types, the order of the systems, and the game as one value. */
#include "rules.h"

#include <treering/type.h>

#define KEYS_STRUCT \
    TR_STRUCT(Keys), .fields = {TR_FIELD(Keys, run), TR_FIELD(Keys, jump), TR_FIELD(Keys, drop), TR_FIELD(Keys, fire)}

static void register_types(tr_world *world) {
    tr_register(world, &(tr_type_desc){KEYS_STRUCT, .handle = KEYS});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Player), .handle = PLAYER,
                                       .fields = {TR_FIELD(Player, facing), TR_FIELD(Player, reload_ticks)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Score), .handle = SCORE,
                                       .fields = {TR_FIELD(Score, coins), TR_FIELD(Score, hits)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Enemy), .handle = ENEMY, .fields = {TR_FIELD(Enemy, facing)}});
    tr_register(world, &(tr_type_desc){TR_STRUCT(Lift), .handle = LIFT,
                                       .fields = {TR_FIELD(Lift, centre), TR_FIELD(Lift, reach)}});
    tr_register(world, &(tr_type_desc){.name = "Coin", .handle = COIN});
    tr_register(world,
                &(tr_type_desc){TR_STRUCT(Shot), .handle = SHOT,
                                .fields = {TR_FIELD(Shot, at), TR_FIELD(Shot, velocity), TR_FIELD(Shot, shooter)}});
    tr_register(world, &(tr_type_desc){.name = "Respawn", .handle = RESPAWN, .category = TR_TIMER});
    tr_add_collision(world, &(tr_collision_desc){.name = "Collider", .handle = COLLIDER});
    tr_register_mover(world, "Mover", MOVER);
}

/* A player can ride a lift only if its client predicts the lift. So a client predicts the whole of this small world,
 * except for the keys of the other players. */
static void choose_replication(tr_world *world) {
    const tr_type predicted[] = {PLAYER, SCORE, ENEMY, SHOT, RESPAWN, MOVER};
    for (size_t i = 0; i < sizeof predicted / sizeof *predicted; i++) {
        tr_replicate(world, &(tr_replication_desc){predicted[i], .predict = TR_PREDICT_ALL});
    }
    tr_replicate(world,
                 &(tr_replication_desc){COLLIDER, .predict = TR_PREDICT_ALL, .fields = {{"at", .jump = TR_FIX(2)}}});
    tr_replicate(world, &(tr_replication_desc){KEYS, .predict = TR_PREDICT_OWN});
}

/* The order matters: lifts move before the characters that ride them, and sensors look after all have moved. */
static void define(tr_world *world, void *context) {
    (void)context;
    register_types(world);
    platformer_add_level(world);
    platformer_add_lift_system(world);
    platformer_add_enemy_system(world);
    platformer_add_player_systems(world);
    platformer_add_coin_systems(world);
    choose_replication(world);
}

static void start(tr_world *world, const void *setup, size_t size, void *context) {
    (void)setup, (void)size, (void)context;
    platformer_fill_level(world);
}

const tr_game platformer_game = {
    .name = "platformer",
    .version = 1,
    .input = {KEYS_STRUCT},
    .define = define,
    .start = start,
    .bot = platformer_bot,
    .max_seats = PLATFORMER_SEATS,
};
