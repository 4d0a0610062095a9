/* A bot has no memory, so it draws its direction from the seed and the clock, and keeps it for half a second. */
#include "rules.h"

enum { WALK_TICKS = 30 };

void crowd_bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    /* Each seat turns on other ticks. */
    const uint64_t walk = (tr_now(world) + seat * UINT64_C(7)) / WALK_TICKS;
    tr_rng rng = tr_rng_seed(seed, walk * CROWD_SEATS + seat);
    const int32_t way = (int32_t)tr_rng_below(&rng, 9);
    *(CrowdInput *)turn->input = (CrowdInput){(int8_t)(way % 3 - 1), (int8_t)(way / 3 - 1)};
}
