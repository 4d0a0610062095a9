/* A bot has no memory, so it draws its plan from the seed and the clock, and keeps it for a second. */
#include "rules.h"

#include <treering/random.h>

enum { PLAN_TICKS = 60 };

void platformer_bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    const tr_id player = platformer_player(world, seat);
    const tr_collider *body = TR_READ_AS(world, player, tr_collider);
    if (!body) {
        return;
    }
    /* Each seat changes its plan on other ticks. */
    const uint64_t plan = (tr_now(world) + seat * UINT64_C(7)) / PLAN_TICKS;
    tr_rng rng = tr_rng_seed(seed, plan * PLATFORMER_SEATS + seat);
    Keys *keys = turn->input;
    keys->run = tr_rng_below(&rng, 5) < 3 ? 1 : -1;
    keys->jump = tr_rng_below(&rng, 2) == 0;
    keys->drop = tr_rng_below(&rng, 8) == 0;

    /* It jumps over a pit, and fires at an enemy that no wall hides. */
    tr_contact seen;
    const tr_vec2 ahead = {body->at.x + keys->run * BODY_HALF_SIZE.x, body->at.y};
    keys->jump |=
        !tr_cast_ray(world, SOLIDS, ahead, (tr_vec2){0, TR_FIX(-2)}, &(tr_filter){.mask = GROUND_LAYERS}, &seen, 1);
    keys->fire = tr_cast_ray(world, SOLIDS, body->at, (tr_vec2){keys->run * TR_FIX(12), 0},
                             &(tr_filter){.mask = WALL_LAYER | ENEMY_LAYER}, &seen, 1) &&
                 seen.layers == ENEMY_LAYER;
}
