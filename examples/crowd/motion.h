/* The arithmetic of the game, on plain values. The benchmarks' baseline shares it. */
#ifndef CROWD_MOTION_H
#define CROWD_MOTION_H

#include "crowd.h"

/* An enemy walks straight for up to this long, and so turns once a second on average. */
enum { CROWD_LONGEST_WALK = 119 };

typedef struct Newcomer {
    Position position;
    Brain brain;
} Newcomer;

/* Each enemy has four square units. */
static inline tr_fix crowd_side(uint32_t enemies) {
    return 2 * tr_fix_sqrt(enemies * TR_FIX_ONE);
}

/* The first eight players start in the outer cells of a 3 by 3 grid, and the others are scattered. */
static inline tr_vec2 crowd_start_of(uint32_t seat, tr_fix side) {
    if (seat > CROWD_SEATS) {
        tr_rng rng = tr_rng_seed(0, seat);
        const tr_fix x = tr_rng_fix(&rng, 0, side);
        return (tr_vec2){x, tr_rng_fix(&rng, 0, side)};
    }
    const tr_fix cell = seat <= 4 ? seat - 1 : seat;
    return (tr_vec2){side / 6 * (1 + cell % 3 * 2), side / 6 * (1 + cell / 3 * 2)};
}

static inline Newcomer crowd_newcomer(tr_rng rng, uint32_t sight, tr_fix side) {
    const tr_fix x = tr_rng_fix(&rng, 0, side);
    const tr_fix y = tr_rng_fix(&rng, 0, side);
    return (Newcomer){{{x, y}}, {.rng = rng, .sight = sight}};
}

static inline tr_vec2 crowd_direction(tr_vec2 from, tr_vec2 to) {
    return tr_vec2_normalize((tr_vec2){to.x - from.x, to.y - from.y});
}

static inline void crowd_walk(Player *player, Position *position, CrowdInput input, tr_fix side) {
    if (input.x || input.y) {
        player->facing = tr_vec2_normalize((tr_vec2){input.x, input.y});
        const tr_vec2 to = tr_vec2_add(position->at, tr_vec2_scale(player->facing, CROWD_PLAYER_SPEED));
        position->at = (tr_vec2){tr_fix_clamp(to.x, 0, side), tr_fix_clamp(to.y, 0, side)};
    }
}

static inline bool crowd_fires(uint32_t seat, tr_tick tick) {
    return (tick + seat) % CROWD_FIRE_TICKS == 0;
}

static inline Bullet crowd_bullet(const Player *player, uint32_t seat) {
    return (Bullet){tr_vec2_scale(player->facing, CROWD_BULLET_SPEED), CROWD_BULLET_TICKS, seat};
}

static inline void crowd_wound(Health *health, const Bullet *bullet) {
    if (health->points) {
        *health = (Health){health->points - 1, bullet->shooter};
    }
}

/* Turns one component of a heading inwards, if a walk of this length would end outside the square. */
static inline tr_fix crowd_inwards(tr_fix heading, tr_fix at, tr_fix length, tr_fix side) {
    const tr_fix end = at + tr_fix_mul(heading, length);
    return (end < 0 && heading < 0) || (end > side && heading > 0) ? -heading : heading;
}

/* Picks a wandering enemy's next walk. */
static inline void crowd_turn(Brain *brain, Velocity *velocity, tr_vec2 at, tr_fix side) {
    brain->ticks_to_turn = tr_rng_below(&brain->rng, CROWD_LONGEST_WALK);
    const tr_fix x = tr_rng_fix(&brain->rng, -TR_FIX_ONE, TR_FIX_ONE);
    const tr_fix y = tr_rng_fix(&brain->rng, -TR_FIX_ONE, TR_FIX_ONE);
    const tr_vec2 heading = tr_vec2_normalize((tr_vec2){x, y});
    const tr_fix length = (brain->ticks_to_turn + 1) * CROWD_ENEMY_SPEED;
    velocity->heading =
        (tr_vec2){crowd_inwards(heading.x, at.x, length, side), crowd_inwards(heading.y, at.y, length, side)};
}

/* Adds a neighbour's push to an enemy's course. The sum is exact, so the order of the neighbours does not matter. */
static inline tr_vec2 crowd_pushed(tr_vec2 course, tr_vec2 at, tr_vec2 neighbour) {
    const tr_vec2 push = crowd_direction(neighbour, at);
    return (tr_vec2){course.x + push.x, course.y + push.y};
}

static inline tr_vec2 crowd_stride(tr_vec2 at, tr_vec2 course) {
    const tr_vec2 by = tr_vec2_scale(tr_vec2_normalize(course), CROWD_ENEMY_SPEED);
    return (tr_vec2){at.x + by.x, at.y + by.y};
}

#endif
