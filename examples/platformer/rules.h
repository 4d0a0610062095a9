/* What the platformer's files share. */
#ifndef PLATFORMER_RULES_H
#define PLATFORMER_RULES_H

#include "platformer.h"

#define GRAVITY TR_FIX(0.014)
static const tr_vec2 UP = {0, TR_FIX_ONE};

/* level.c */
void platformer_add_level(tr_world *world);
void platformer_fill_level(tr_world *world);
void platformer_add_lift_system(tr_world *world);
void platformer_add_coin_systems(tr_world *world);
/* Disables the collider of a coin or an enemy for five seconds. Returns false if it is disabled already. */
bool platformer_take_out(tr_world *world, tr_id entity);

/* enemies.c */
void platformer_create_enemy(tr_world *world, tr_vec2 at);
void platformer_add_enemy_system(tr_world *world);

/* players.c */
void platformer_add_player_systems(tr_world *world);

/* bot.c */
void platformer_bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context);

#endif
