/* There are no ids here, so of two players or enemies at one distance the first that is found wins, where the engine
 * takes the lower id. Distances have 32 bits of fraction, and a tie that mattered would fail the comparison of values.
 */
#include "crowd_flat.h"
#include "bench.h"
#include "crowd/motion.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#ifdef BENCH_XXH3_DISPATCH
#include <xxh_x86dispatch.h>
#endif

/* A cell is 2 units wide, so it holds one enemy on average, and a push comes from at most 2 by 2 cells. */
enum { CELL_SHIFT = 33, RING = CROWD_DEPTH + 1, MOST_CANDIDATES = 256, BATCH = 512 };

__extension__ typedef __int128 wide;

static inline wide squared(tr_fix length) {
    return (wide)length * length;
}

static inline wide squared_distance(tr_vec2 a, tr_vec2 b) {
    return squared(a.x - b.x) + squared(a.y - b.y);
}

/* The column or row of a coordinate. The outer cells also hold whatever has been pushed out of the square. */
static inline uint32_t line_of(tr_fix coordinate, uint32_t columns) {
    const uint32_t line = (uint32_t)((coordinate > 0 ? coordinate : 0) >> CELL_SHIFT);
    return line < columns ? line : columns - 1;
}

static void build_grid(crowd_flat *f) {
    const uint32_t count = f->setup.enemies, columns = f->columns, cells = columns * columns;
    uint32_t *restrict starts = f->starts, *restrict cell_of = f->cell_of;
    const Position *restrict positions = f->positions;
    memset(starts, 0, (cells + 1) * sizeof *starts);
    for (uint32_t i = 0; i < count; i++) {
        cell_of[i] = line_of(positions[i].at.y, columns) * columns + line_of(positions[i].at.x, columns);
        starts[cell_of[i]]++;
    }
    for (uint32_t cell = 0, end = 0; cell <= cells; cell++) {
        end += starts[cell];
        starts[cell] = end;
    }
    for (uint32_t i = 0; i < count; i++) {
        f->members[--starts[cell_of[i]]] = (flat_member){positions[i].at, i};
    }
}

/* Lists the members within `reach` of a point, apart from `self`, for a reach of at most half a cell. Mispredicted
 * branches would be most of the cost, so one loop covers both rows of cells, and its test has no branch. */
static inline uint32_t find_near(const crowd_flat *f, tr_vec2 at, tr_fix reach, uint32_t self, uint32_t *found) {
    const uint32_t columns = f->columns, left = line_of(at.x - reach, columns), right = line_of(at.x + reach, columns);
    const uint32_t *upper = f->starts + (size_t)line_of(at.y - reach, columns) * columns;
    const uint32_t *lower = f->starts + (size_t)line_of(at.y + reach, columns) * columns;
    const uint32_t first = upper[left], in_upper = upper[right + 1] - first, second = lower[left] - in_upper;
    const uint32_t candidates = in_upper + (upper == lower ? 0 : lower[right + 1] - lower[left]);
    const flat_member *members = f->members;
    uint32_t count = 0;
    bench_require(candidates <= MOST_CANDIDATES, "the crowd is too dense for the baseline");
    for (uint32_t i = 0; i < candidates; i++) {
        const uint32_t m = i + second + ((first - second) & (0 - (uint32_t)(i < in_upper)));
        found[count] = m;
        count += (uint32_t)(squared_distance(at, members[m].at) <= squared(reach)) & (uint32_t)(m != self);
    }
    return count;
}

static void walk_and_fire(crowd_flat *f, const CrowdInput *inputs) {
    flat_head *head = f->head;
    for (uint32_t seat = 1; seat <= CROWD_SEATS; seat++) {
        flat_player *p = &head->players[seat - 1];
        crowd_walk(&p->player, &p->position, inputs[seat - 1], f->side);
        if (crowd_fires(seat, head->tick)) {
            head->bullets[head->bullet_count++] = (flat_bullet){crowd_bullet(&p->player, seat), p->position};
        }
    }
}

/* The nearest enemy that a bullet touches, or UINT32_MAX. */
static uint32_t find_target(const crowd_flat *f, tr_vec2 at) {
    uint32_t near[MOST_CANDIDATES];
    const flat_member *best = NULL;
    for (uint32_t i = find_near(f, at, CROWD_BULLET_REACH, UINT32_MAX, near); i-- > 0;) {
        const flat_member *member = &f->members[near[i]];
        best = !best || squared_distance(at, member->at) < squared_distance(at, best->at) ? member : best;
    }
    return best ? best->enemy : UINT32_MAX;
}

/* Fills each hole with the last bullet, as the engine does. The order decides who scores when two hit at once. */
static void remove_spent_bullets(flat_head *head) {
    for (uint32_t i = 0; i < head->bullet_count; i++) {
        while (i < head->bullet_count && head->bullets[i].bullet.ticks_left == 0) {
            head->bullets[i] = head->bullets[--head->bullet_count];
        }
    }
}

/* Lists the enemies that were hit, and returns their number. */
static uint32_t fly(crowd_flat *f, uint32_t *wounded) {
    uint32_t count = 0;
    for (flat_bullet *b = f->head->bullets; b < f->head->bullets + f->head->bullet_count; b++) {
        b->position.at = tr_vec2_add(b->position.at, b->bullet.by);
        b->bullet.ticks_left--;
        const uint32_t enemy = find_target(f, b->position.at);
        if (enemy != UINT32_MAX) {
            crowd_wound(&f->healths[enemy], &b->bullet);
            wounded[count++] = enemy;
            b->bullet.ticks_left = 0;
        }
    }
    remove_spent_bullets(f->head);
    return count;
}

static void mark_sight(crowd_flat *f) {
    const tr_fix sight = f->setup.sight * TR_FIX_ONE;
    memset(f->seats_near, 0, (size_t)2 * f->columns);
    for (uint32_t i = 0; i < 2 * CROWD_SEATS; i++) {
        const tr_vec2 at = f->head->players[i / 2].position.at;
        const tr_fix centre = i % 2 ? at.y : at.x;
        uint8_t *lines = f->seats_near + (size_t)(i % 2) * f->columns;
        for (uint32_t l = line_of(centre - sight, f->columns); l <= line_of(centre + sight, f->columns); l++) {
            lines[l] |= (uint8_t)(1U << i / 2);
        }
    }
}

static void chase(crowd_flat *f) {
    const uint32_t count = f->setup.enemies, columns = f->columns;
    const uint8_t *seats_near = f->seats_near;
    const Position *restrict positions = f->positions;
    Velocity *restrict velocities = f->velocities;
    Brain *restrict brains = f->brains;
    flat_player *restrict players = f->head->players;
    mark_sight(f);
    for (uint32_t i = 0; i < count; i++) {
        const tr_vec2 at = positions[i].at;
        flat_player *nearest = NULL;
        wide least = squared(brains[i].sight * TR_FIX_ONE) + 1;
        for (uint32_t seats = seats_near[line_of(at.x, columns)] & seats_near[columns + line_of(at.y, columns)]; seats;
             seats &= seats - 1) {
            flat_player *player = &players[__builtin_ctz(seats)];
            const wide distance = squared_distance(at, player->position.at);
            nearest = distance < least ? player : nearest;
            least = distance < least ? distance : least;
        }
        if (nearest) {
            velocities[i].heading = crowd_direction(at, nearest->position.at);
            nearest->score.bites += least < squared(CROWD_BITE_REACH);
        } else if (brains[i].ticks_to_turn) {
            brains[i].ticks_to_turn--;
        } else {
            crowd_turn(&brains[i], &velocities[i], at, f->side);
        }
    }
}

/* Goes through the enemies by cell, which keeps the grid in the cache. Searching, pushing and moving are loops of their
 * own, since roots and divisions overlap only where no branch is mispredicted. */
static void separate(crowd_flat *f) {
    const uint32_t count = f->setup.enemies;
    const flat_member *restrict members = f->members;
    Position *restrict positions = f->positions;
    Velocity *restrict courses = f->courses;
    memcpy(courses, f->velocities, count * sizeof *courses);
    for (uint32_t m = 0; m < count;) {
        /* `starts_at[i]` is the member whose neighbours start at `near[i]`, or 0 where the same member's go on. */
        uint32_t near[BATCH + MOST_CANDIDATES], starts_at[BATCH + MOST_CANDIDATES] = {0}, pairs = 0;
        for (; m < count && pairs < BATCH; m++) {
            starts_at[pairs] = m;
            pairs += find_near(f, members[m].at, CROWD_PUSH_REACH, m, near + pairs);
        }
        for (uint32_t i = 0, pushed = 0; i < pairs; i++) {
            pushed = starts_at[i] > pushed ? starts_at[i] : pushed;
            tr_vec2 *course = &courses[members[pushed].enemy].heading;
            *course = crowd_pushed(*course, members[pushed].at, members[near[i]].at);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        positions[i].at = crowd_stride(positions[i].at, courses[i].heading);
    }
}

static void place_enemy(crowd_flat *f, uint32_t enemy, tr_rng rng) {
    const Newcomer newcomer = crowd_newcomer(rng, f->setup.sight, f->side);
    f->positions[enemy] = newcomer.position;
    f->velocities[enemy] = (Velocity){{0, 0}};
    f->healths[enemy] = (Health){.points = CROWD_ENEMY_HEALTH};
    f->brains[enemy] = newcomer.brain;
}

static uint8_t *saved_state(const crowd_flat *f, tr_tick tick) {
    return f->ring + tick % RING * f->size;
}

void crowd_flat_step(crowd_flat *f, const CrowdInput inputs[CROWD_SEATS]) {
    uint32_t wounded[CROWD_MOST_BULLETS];
    f->head->tick++;
    walk_and_fire(f, inputs);
    build_grid(f);
    const uint32_t wounded_count = fly(f, wounded);
    chase(f);
    separate(f);
    for (uint32_t i = 0; i < wounded_count; i++) {
        const Health health = f->healths[wounded[i]];
        if (health.points == 0) {
            f->head->players[health.last_shooter - 1].score.kills++;
            place_enemy(f, wounded[i], f->brains[wounded[i]].rng);
        }
    }
    memcpy(saved_state(f, f->head->tick), f->head, f->size);
}

void crowd_flat_rewind(crowd_flat *f) {
    memcpy(f->head, saved_state(f, f->head->tick - CROWD_DEPTH), f->size);
}

uint64_t crowd_flat_checksum(const crowd_flat *f) {
    return XXH3_64bits(f->head, f->size);
}

crowd_flat *crowd_flat_create(CrowdSetup setup) {
    const size_t count = setup.enemies;
    crowd_flat *f = bench_allocate(sizeof *f);
    f->setup = setup;
    f->side = crowd_side(setup.enemies);
    f->size = sizeof(flat_head) + count * (sizeof(Position) + sizeof(Velocity) + sizeof(Brain) + sizeof(Health));
    f->head = bench_allocate(f->size);
    f->positions = (void *)(f->head + 1);
    f->velocities = (void *)(f->positions + count);
    f->brains = (void *)(f->velocities + count);
    f->healths = (void *)(f->brains + count);
    f->ring = bench_allocate(RING * f->size);

    f->columns = (uint32_t)(f->side >> CELL_SHIFT) + 1;
    f->cell_of = bench_allocate(count * sizeof *f->cell_of);
    f->starts = bench_allocate(((size_t)f->columns * f->columns + 1) * sizeof *f->starts);
    f->members = bench_allocate(count * sizeof *f->members);
    f->courses = bench_allocate(count * sizeof *f->courses);
    f->seats_near = bench_allocate((size_t)2 * f->columns);

    for (uint32_t seat = 1; seat <= CROWD_SEATS; seat++) {
        f->head->players[seat - 1] = (flat_player){{{TR_FIX_ONE, 0}}, {crowd_start_of(seat, f->side)}, {0, 0}};
    }
    for (uint32_t i = 0; i < count; i++) {
        place_enemy(f, i, tr_rng_seed(setup.seed, i));
    }
    memcpy(saved_state(f, 0), f->head, f->size);
    return f;
}

void crowd_flat_destroy(crowd_flat *f) {
    void *const blocks[] = {f->head, f->ring, f->cell_of, f->starts, f->members, f->courses, f->seats_near, f};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        free(blocks[i]);
    }
}
