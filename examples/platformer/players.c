/* The players and their shots. */
#include "rules.h"

#include <treering/system.h>

enum { RELOAD_TICKS = 20 };
#define RUN_SPEED TR_FIX(0.12)
#define JUMP_SPEED TR_FIX(0.31) /* rises a little over three tiles */
#define SHOT_SPEED TR_FIX(2.5)  /* more than a wall is thick */

static void join(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    const tr_id player =
        tr_create_with(world, &(tr_node_desc){.key = seat, .owner = seat}, TR_WITH(Player, &(Player){.facing = 1}));
    tr_add_component(world, player, COLLIDER,
                     &(tr_collider){PLAYER_START, .shape = BODY_SHAPE, .layers = PLAYER_LAYER});
    tr_add_component(world, player, MOVER, NULL);
    tr_add_component(world, player, KEYS, NULL);
    tr_add_component(world, player, SCORE, NULL);
}

static void leave(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    tr_dispose(world, platformer_player(world, seat));
}

static void read_keys(tr_world *world, tr_id node, void *keys, void *user) {
    (void)user;
    *(Keys *)keys = *(const Keys *)tr_input(world, tr_owner_of(world, node));
}

static void run(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    Player *player = entity->write[0];
    tr_collider *body = entity->write[1];
    tr_mover *mover = entity->write[2];
    const Keys *keys = entity->read[3];

    const int32_t direction = (keys->run > 0) - (keys->run < 0);
    player->facing = direction ? direction : player->facing;
    mover->velocity.x = direction * RUN_SPEED;
    mover->velocity.y = keys->jump && mover->on_ground ? JUMP_SPEED : mover->velocity.y - GRAVITY;
    /* The mask leaves out players and enemies, so they do not stop each other. */
    tr_move_character(world, SOLIDS, entity->id, body, mover,
                      &(tr_move_desc){UP, .mask = GROUND_LAYERS, .drop = keys->drop});

    tr_contact enemy;
    const bool caught = tr_overlap(world, SOLIDS, body, &(tr_filter){.mask = ENEMY_LAYER}, &enemy, 1);
    if (caught || mover->crushed || body->at.y < 0) {
        body->at = PLAYER_START;
        *mover = (tr_mover){0};
    }
}

static void fire(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    Player *player = value;
    player->reload_ticks -= player->reload_ticks > 0;
    if (player->reload_ticks == 0 && TR_READ_AS(world, node, Keys)->fire) {
        player->reload_ticks = RELOAD_TICKS;
        const Shot shot = {TR_READ_AS(world, node, tr_collider)->at, {player->facing * SHOT_SPEED, 0}, node};
        tr_spawn(world, node, TR_WITH(Shot, &shot));
    }
}

/* The ray covers the whole of this tick's flight, so a shot cannot pass through anything. */
static void fly(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    Shot *shot = value;
    tr_contact hit;
    if (!tr_cast_ray(world, SOLIDS, shot->at, shot->velocity, &(tr_filter){.mask = WALL_LAYER | ENEMY_LAYER}, &hit,
                     1)) {
        shot->at = tr_vec2_add(shot->at, shot->velocity);
        return;
    }
    if (hit.layers == ENEMY_LAYER && platformer_take_out(world, hit.parent)) {
        Score *score = TR_WRITE_AS(world, shot->shooter, Score);
        if (score) { /* the shooter may have left */
            score->hits++;
        }
    }
    tr_dispose(world, node);
}

void platformer_add_player_systems(tr_world *world) {
    const tr_query_desc players = {
        .terms = {{PLAYER, TR_WRITE}, {COLLIDER, TR_WRITE}, {MOVER, TR_WRITE}, {KEYS, TR_READ}}};
    tr_add_system(world, &(tr_system_desc){"join", .on_join = join, .writes = {PLAYER, COLLIDER, MOVER, KEYS, SCORE}});
    tr_add_system(world,
                  &(tr_system_desc){"leave", .on_leave = leave, .writes = {PLAYER, COLLIDER, MOVER, KEYS, SCORE}});
    tr_add_system(world, &(tr_system_desc){"read_keys", .type = KEYS, .update = read_keys, .reads_input = true});
    tr_add_system(world,
                  &(tr_system_desc){"run", .each = run, .query = &players, .spaces = {SOLIDS}, .writes = {MOVER}});
    tr_add_system(
        world, &(tr_system_desc){"fire", .type = PLAYER, .update = fire, .reads = {KEYS, COLLIDER}, .writes = {SHOT}});
    tr_add_system(world, &(tr_system_desc){"fly", .type = SHOT, .update = fly, .spaces = {SOLIDS},
                                           .reads = {PLAYER, ENEMY}, .writes = {COLLIDER, RESPAWN, SCORE}});
}
