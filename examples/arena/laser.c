/* A hitscan weapon. A client predicts the shot and its beam, but only the server can say whom it hit. */
#include "rules.h"

enum { LASER_DAMAGE = 15 };
#define LASER_RANGE TR_FIX(14)
#define LASER_PUSH TR_FIX(0.4)

typedef struct Trace {
    Beam beam; /* as far as the nearest thing so far */
    tr_id shooter, victim;
} Trace;

/* Shortens the beam to where it first meets a circle, if it does. */
static bool stop_at(Beam *beam, tr_vec2 centre, tr_fix radius) {
    const tr_vec2 offset = tr_vec2_sub(centre, beam->from);
    const tr_fix along = tr_vec2_dot(offset, beam->direction);
    const bool meets = along > 0 && along < beam->length && tr_fix_abs(tr_vec2_cross(offset, beam->direction)) < radius;
    beam->length = meets ? along : beam->length;
    return meets;
}

static void try_player(tr_world *world, tr_id node, tr_id player, const void *position, void *user) {
    (void)node;
    Trace *trace = user;
    const bool target =
        !tr_same(player, trace->shooter) && tr_alive(world, player) && !tr_component(world, player, RESPAWN).bits;
    if (target && stop_at(&trace->beam, ((const Position *)position)->at, ARENA_PLAYER_RADIUS)) {
        trace->victim = player;
    }
}

static void judge(tr_world *world, tr_id shooter, const void *beam, void *user) {
    (void)user;
    Trace trace = {.beam = *(const Beam *)beam, .shooter = shooter};
    tr_recall(world, WHEREABOUTS, tr_seat_lag(world, tr_owner_of(world, shooter)), try_player, &trace);
    if (trace.victim.bits) {
        const tr_vec2 at = tr_vec2_add(trace.beam.from, tr_vec2_scale(trace.beam.direction, trace.beam.length));
        tr_publish(world, trace.victim, DAMAGE,
                   &(Damage){shooter, LASER_DAMAGE, tr_vec2_scale(trace.beam.direction, LASER_PUSH)});
        tr_emit(world, &(tr_effect_desc){.type = HIT, .cause = trace.victim, .payload = &(Hit){at, trace.victim}});
    }
}

static void shoot(tr_world *world, tr_id player, Laser *laser, Beam beam) {
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{PILLAR, TR_READ}}});
    while (tr_next(&s)) {
        const Pillar *pillar = s.read[0];
        for (uint32_t i = 0; i < s.count; i++) {
            stop_at(&beam, pillar[i].at, pillar[i].radius);
        }
    }
    laser->cooldown = ARENA_LASER_TICKS;
    tr_emit(world, &(tr_effect_desc){.type = BEAM, .cause = player, .stamp = ++laser->shots, .payload = &beam});
    tr_publish(world, player, ZAP, &beam);
}

static void zap(tr_world *world, void *user) {
    (void)user;
    tr_span s = tr_query(
        world,
        &(tr_query_desc){.terms = {{LASER, TR_WRITE}, {POSITION, TR_READ}, {AIM, TR_READ}, {RESPAWN, TR_WITHOUT}}});
    while (tr_next(&s)) {
        Laser *laser = s.write[0];
        const Position *position = s.read[1];
        const Aim *aim = s.read[2];
        for (uint32_t i = 0; i < s.count; i++) {
            laser[i].cooldown -= laser[i].cooldown > 0;
            if (laser[i].cooldown == 0 && arena_input_of(world, s.parents[i])->buttons & ARENA_ZAP) {
                shoot(world, s.parents[i], &laser[i], (Beam){position[i].at, aim[i].direction, LASER_RANGE});
            }
        }
    }
}

void arena_add_laser(tr_world *world) {
    tr_subscribe_server_only(world, ZAP, judge, NULL);
    tr_add_system(world, &(tr_system_desc){.name = "zap",
                                           .run = zap,
                                           .reads_input = true,
                                           .reads = {POSITION, AIM, RESPAWN, PILLAR, WHEREABOUTS},
                                           .writes = {LASER, HEALTH, PLAYER, VELOCITY}});
}
