/* The referee and the announcer. */
#include "rules.h"

enum { READY_TICKS = 60, REST_TICKS = 90 };

static void announce(tr_world *world, Line line, uint32_t number) {
    tr_emit(world, &(tr_effect_desc){.type = CALL, .payload = &(Call){line, number}});
}

static void ring_after(tr_world *world, uint32_t ticks) {
    tr_timer_start(world, &(tr_timer_desc){.type = BELL, .role = TR_COMPONENT, .after = ticks});
}

static void reset_fighters(tr_world *world) {
    for (tr_seat seat = 1; seat <= SEATS; seat++) {
        Fighter *fighter = TR_WRITE_AS(world, fighter_of(world, seat), Fighter);
        *fighter = (Fighter){.x = facing_of(seat) * TR_FIX(-1.5), .health = FULL_HEALTH};
    }
}

/* Nobody listens yet while the first state is built, so "Round 1" has to wait for a step. */
void open_ring(tr_world *world) {
    reset_fighters(world);
    ring_after(world, 1);
}

static void begin_round(tr_world *world) {
    reset_fighters(world);
    Bout *bout = TR_WRITE_AS(world, tr_scene(world), Bout);
    if (bout->wins[0] == ROUNDS_TO_WIN || bout->wins[1] == ROUNDS_TO_WIN) {
        *bout = (Bout){0};
    }
    bout->phase = READY;
    bout->clock = ROUND_TICKS;
    announce(world, SAY_ROUND, ++bout->round);
    ring_after(world, READY_TICKS);
}

static void ring(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)timer, (void)payload, (void)user;
    Bout *bout = TR_WRITE_AS(world, node, Bout);
    if (bout->phase == READY) {
        bout->phase = FIGHTING;
        announce(world, SAY_FIGHT, bout->round);
    } else {
        begin_round(world);
    }
}

static void judge(tr_world *world, tr_id node, void *value, void *user) {
    (void)node, (void)user;
    if (!time_runs(world)) {
        return;
    }
    Bout *bout = value;
    const Fighter *left = TR_READ_AS(world, fighter_of(world, 1), Fighter);
    const Fighter *right = TR_READ_AS(world, fighter_of(world, 2), Fighter);
    const bool knockout = left->health == 0 || right->health == 0;
    if (--bout->clock > 0 && !knockout) {
        return;
    }
    tr_seat winner = 0;
    if (left->health != right->health) {
        winner = left->health > right->health ? 1 : 2;
    }
    bout->phase = RESTING;
    announce(world, knockout ? SAY_KNOCKOUT : SAY_TIME, winner);
    if (winner && ++bout->wins[winner - 1] == ROUNDS_TO_WIN) {
        announce(world, SAY_WINNER, winner);
    }
    ring_after(world, REST_TICKS);
}

void add_round_systems(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){.name = "ring", .type = BELL, .on_timer = ring, .writes = {BOUT, FIGHTER}});
    tr_add_system(world,
                  &(tr_system_desc){
                      .name = "judge", .type = BOUT, .update = judge, .reads = {FIGHTER, HIT_STOP}, .writes = {BELL}});
}
