/* The enemies walk to and fro. `patrol` is an entity system, so a rollback calls it only for those near a change. */
#include "rules.h"

#include <treering/system.h>

#define ENEMY_SPEED TR_FIX(0.04)

void platformer_create_enemy(tr_world *world, tr_vec2 at) {
    const tr_id enemy = tr_add_child(world, tr_scene(world), TR_WITH(Enemy, &(Enemy){.facing = -1}));
    tr_add_component(world, enemy, COLLIDER, &(tr_collider){at, .shape = BODY_SHAPE, .layers = ENEMY_LAYER});
    tr_add_component(world, enemy, MOVER, NULL);
}

static void patrol(tr_world *world, const tr_entity *entity, void *user) {
    (void)user;
    Enemy *enemy = entity->write[0];
    tr_collider *body = entity->write[1];
    tr_mover *mover = entity->write[2];
    if (body->disabled) {
        return;
    }
    mover->velocity = (tr_vec2){enemy->facing * ENEMY_SPEED, mover->velocity.y - GRAVITY};
    tr_move_character(world, SOLIDS, entity->id, body, mover, &(tr_move_desc){UP, .mask = GROUND_LAYERS});

    /* Turn at a wall, and where a ray finds no ground ahead. The ray is long enough to reach a slope that goes down. */
    const tr_vec2 ahead = {body->at.x + enemy->facing * BODY_HALF_SIZE.x, body->at.y};
    const tr_filter ground = {.mask = GROUND_LAYERS};
    tr_contact below;
    if (mover->on_wall || !tr_cast_ray(world, SOLIDS, ahead, (tr_vec2){0, TR_FIX(-1.5)}, &ground, &below, 1)) {
        enemy->facing = -enemy->facing;
    }
}

void platformer_add_enemy_system(tr_world *world) {
    const tr_query_desc enemies = {.terms = {{ENEMY, TR_WRITE}, {COLLIDER, TR_WRITE}, {MOVER, TR_WRITE}}};
    tr_add_system(
        world, &(tr_system_desc){"patrol", .each = patrol, .query = &enemies, .spaces = {SOLIDS}, .writes = {MOVER}});
}
