/* Walking, guarding, attacking, and the hit-stop that follows a blow. */
#include "rules.h"

enum { BUFFER_TICKS = 6 };
#define WALK_SPEED TR_FIX(0.05)
#define BODY_WIDTH TR_FIX(0.6)

const MoveData MOVES[MOVE_COUNT] = {
    /*       name, startup, active, recovery, hit-stop, stun, damage, blockable, reach, push */
    [JAB] = {"jab", 4, 2, 9, 6, 14, 8, true, TR_FIX(1.1), TR_FIX(0.25)},
    [KICK] = {"kick", 11, 3, 18, 10, 22, 18, true, TR_FIX(1.6), TR_FIX(0.6)},
    [THROW] = {"throw", 7, 2, 24, 12, 28, 22, false, TR_FIX(0.8), TR_FIX(1.2)},
};

bool time_runs(tr_world *world) {
    const Bout *bout = TR_READ_AS(world, tr_scene(world), Bout);
    const HitStop *stop = TR_READ_AS(world, tr_scene(world), HitStop);
    return bout->phase == FIGHTING && !stop->frozen;
}

static void count_hit_stop(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)user;
    HitStop *stop = value;
    stop->frozen = stop->ticks_left > 0;
    if (stop->frozen) {
        stop->ticks_left--;
    }
}

static void read_pad(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    const Input *input = tr_input(world, tr_owner_of(world, node));
    /* Another machine can send any number. */
    *(Pad *)value = (Pad){.walk = (int8_t)((input->walk > 0) - (input->walk < 0)),
                          .guard = input->guard,
                          .move = input->move < MOVE_COUNT ? input->move : NO_MOVE};
}

/* Buffering goes on through hit-stop, so that a player can line up the next attack in it. */
static void buffer_press(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    Fighter *fighter = value;
    const Pad *pad = TR_READ_AS(world, node, Pad);
    if (pad->move != NO_MOVE && pad->move != fighter->held) {
        fighter->buffered = (Press){pad->move, tr_now(world)};
        fighter->buffer_left = BUFFER_TICKS;
    }
    fighter->held = pad->move;
}

static void emit_sound(tr_world *world, tr_id attacker, Noise noise, Press attack) {
    tr_emit(world,
            &(tr_effect_desc){
                .type = SOUND, .cause = attacker, .stamp = attack.tick, .payload = &(Sound){noise, attack.move}});
}

static void act(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    if (!time_runs(world)) {
        return;
    }
    Fighter *fighter = value;
    const bool wants_to_attack = fighter->buffer_left > 0;
    if (wants_to_attack) {
        fighter->buffer_left--;
    }
    if (fighter->ticks_left > 0 && --fighter->ticks_left > 0) {
        return;
    }
    if (wants_to_attack) {
        const MoveData *move = &MOVES[fighter->buffered.move];
        fighter->stance = ATTACKING;
        fighter->ticks_left = (uint8_t)(move->startup + move->active + move->recovery);
        fighter->landed = false;
        fighter->attack = fighter->buffered;
        fighter->buffer_left = 0;
        emit_sound(world, node, WHOOSH, fighter->attack);
        return;
    }
    const Pad *pad = TR_READ_AS(world, node, Pad);
    fighter->stance = pad->guard ? GUARDING : STANDING;
    if (!pad->guard) {
        fighter->x += pad->walk * WALK_SPEED;
    }
}

static bool connects(const Fighter *attacker, const Fighter *target) {
    const MoveData *move = &MOVES[attacker->attack.move];
    return attacker->stance == ATTACKING && !attacker->landed && attacker->ticks_left > move->recovery &&
           attacker->ticks_left <= move->recovery + move->active && tr_fix_abs(attacker->x - target->x) <= move->reach;
}

static void land(tr_world *world, tr_seat seat, Fighter *attacker, Fighter *target) {
    const MoveData *move = &MOVES[attacker->attack.move];
    const bool blocked = move->blockable && (target->stance == GUARDING || target->stance == BLOCK_STUN);
    attacker->landed = true;
    target->stance = blocked ? BLOCK_STUN : HIT_STUN;
    target->ticks_left = blocked ? move->stun / 2 : move->stun;
    target->x += facing_of(seat) * move->push;
    if (!blocked) {
        target->health = target->health > move->damage ? target->health - move->damage : 0;
    }
    HitStop *stop = TR_WRITE_AS(world, tr_scene(world), HitStop);
    if (stop->ticks_left < move->hit_stop) {
        stop->ticks_left = move->hit_stop;
    }
    emit_sound(world, fighter_of(world, seat), blocked ? CLACK : THUD, attacker->attack);
}

static void strike(tr_world *world, void *user) {
    (void)user;
    if (!time_runs(world)) {
        return;
    }
    Fighter *left = TR_WRITE_AS(world, fighter_of(world, 1), Fighter);
    Fighter *right = TR_WRITE_AS(world, fighter_of(world, 2), Fighter);
    /* Both attacks are tested before either lands, so that hitting at once favours neither seat. */
    const bool left_connects = connects(left, right), right_connects = connects(right, left);
    if (left_connects) {
        land(world, 1, left, right);
    }
    if (right_connects) {
        land(world, 2, right, left);
    }
}

static void keep_apart(tr_world *world, void *user) {
    (void)user;
    Fighter *left = TR_WRITE_AS(world, fighter_of(world, 1), Fighter);
    Fighter *right = TR_WRITE_AS(world, fighter_of(world, 2), Fighter);
    const tr_fix overlap = tr_fix_clamp(left->x + BODY_WIDTH - right->x, 0, TR_FIX_MAX);
    const tr_fix half = (overlap + 1) / 2;
    left->x = tr_fix_clamp(left->x - half, -WALL, WALL - BODY_WIDTH);
    right->x = tr_fix_clamp(right->x + half, BODY_WIDTH - WALL, WALL);
}

void add_combat_systems(tr_world *world) {
    tr_add_system(
        world, &(tr_system_desc){.name = "hit-stop", .type = HIT_STOP, .update = count_hit_stop, .writes = {HIT_STOP}});
    tr_add_system(world, &(tr_system_desc){.name = "read pad", .type = PAD, .update = read_pad, .reads_input = true});
    tr_add_system(world, &(tr_system_desc){.name = "buffer", .type = FIGHTER, .update = buffer_press, .reads = {PAD}});
    tr_add_system(world,
                  &(tr_system_desc){.name = "act", .type = FIGHTER, .update = act, .reads = {PAD, BOUT, HIT_STOP}});
    tr_add_system(world,
                  &(tr_system_desc){.name = "strike", .run = strike, .reads = {BOUT}, .writes = {FIGHTER, HIT_STOP}});
    tr_add_system(world, &(tr_system_desc){.name = "keep apart", .run = keep_apart, .writes = {FIGHTER}});
}
