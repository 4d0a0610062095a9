/* What the game's files give each other. */
#ifndef CROWD_RULES_H
#define CROWD_RULES_H

#include "motion.h"

#include <treering/system.h>

/* players.c */
void crowd_add_player_systems(tr_world *world);

/* enemies.c */
void crowd_add_enemy_systems(tr_world *world);
void crowd_create_enemy(tr_world *world, Newcomer newcomer);

/* bot.c */
void crowd_bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context);

static inline tr_fix crowd_side_of(tr_world *world) {
    const Square *square = TR_READ_AS(world, tr_scene(world), Square);
    return square ? square->side : 0;
}

#endif
