/* A bot has no memory, so it draws its plan from the seed and the clock, and keeps it for a few ticks. */
#include "rules.h"

enum { PLAN_TICKS = 12 };

void play_bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    const Fighter *left = TR_READ_AS(world, fighter_of(world, 1), Fighter);
    const Fighter *right = TR_READ_AS(world, fighter_of(world, 2), Fighter);
    /* Each seat's plans change on other ticks, or both would mostly hit at once. */
    const uint64_t plan = (tr_now(world) + seat * UINT64_C(5)) / PLAN_TICKS;
    tr_rng rng = tr_rng_seed(seed, plan * SEATS + seat);
    const Move move = (Move)(JAB + tr_rng_below(&rng, MOVE_COUNT - JAB));
    const uint32_t mood = tr_rng_below(&rng, 10);

    Input *input = turn->input;
    if (mood == 0) {
        input->walk = (int8_t)-facing_of(seat);
    } else if (mood <= 3) {
        input->guard = true;
    } else if (right->x - left->x > MOVES[move].reach) {
        input->walk = facing_of(seat);
    } else {
        input->move = (uint8_t)move;
    }
}
