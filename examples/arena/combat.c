#include "rules.h"

enum { RELOAD_TICKS = 70, BULLET_TICKS = 55, STORM_DAMAGE = 3 };

static void reload(tr_world *world, tr_id node, void *value, void *user) {
    (void)world, (void)node, (void)user;
    Magazine *magazine = value;
    if (magazine->rounds == 0 && ++magazine->reload_ticks == RELOAD_TICKS) {
        *magazine = (Magazine){.rounds = ARENA_MAGAZINE_SIZE};
    }
}

static void shoot(tr_world *world, tr_id player, Weapon *weapon, tr_vec2 at, tr_vec2 direction) {
    const Stats *stats = tr_read(world, player, STATS);
    /* With the shot number as its stamp, the bullet keeps its id even if a correction shifts it by a tick. */
    const tr_id bullet = tr_create(world, &(tr_node_desc){.type = BULLET,
                                                          .cause = player,
                                                          .stamp = ++weapon->shots,
                                                          .value = &(Bullet){player, stats->damage, BULLET_TICKS}});
    tr_add_component(world, bullet, POSITION,
                     &(Position){tr_vec2_add(at, tr_vec2_scale(direction, ARENA_PLAYER_RADIUS))});
    tr_add_component(world, bullet, VELOCITY, &(Velocity){tr_vec2_scale(direction, TR_FIX(0.45))});
    weapon->cooldown = stats->cooldown;
}

static void fire(tr_world *world, void *user) {
    (void)user;
    tr_span s = tr_query(
        world,
        &(tr_query_desc){.terms = {{WEAPON, TR_WRITE}, {POSITION, TR_READ}, {AIM, TR_READ}, {RESPAWN, TR_WITHOUT}}});
    while (tr_next(&s)) {
        Weapon *weapon = s.write[0];
        const Position *position = s.read[1];
        const Aim *aim = s.read[2];
        for (uint32_t i = 0; i < s.count; i++) {
            weapon[i].cooldown -= weapon[i].cooldown > 0;
            const bool pulled = weapon[i].cooldown == 0 && arena_input_of(world, s.parents[i])->buttons & ARENA_FIRE;
            Magazine *magazine = pulled ? tr_write(world, s.ids[i], MAGAZINE) : NULL;
            if (magazine && magazine->rounds > 0) {
                magazine->rounds--;
                shoot(world, s.parents[i], &weapon[i], position[i].at, aim[i].direction);
            }
        }
    }
}

static tr_id player_at(tr_world *world, tr_vec2 at, tr_id except) {
    tr_span s =
        tr_query(world, &(tr_query_desc){.terms = {{HEALTH, TR_READ}, {POSITION, TR_READ}, {RESPAWN, TR_WITHOUT}}});
    while (tr_next(&s)) {
        const Position *position = s.read[1];
        for (uint32_t i = 0; i < s.count; i++) {
            if (arena_within(at, position[i].at, ARENA_PLAYER_RADIUS) && !tr_same(s.parents[i], except)) {
                return s.parents[i];
            }
        }
    }
    return (tr_id){0};
}

static bool is_solid(tr_world *world, tr_vec2 at) {
    bool solid = tr_fix_abs(at.x) > ARENA_HALF_WIDTH || tr_fix_abs(at.y) > ARENA_HALF_HEIGHT;
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{PILLAR, TR_READ}}});
    while (tr_next(&s)) {
        const Pillar *pillar = s.read[0];
        for (uint32_t i = 0; i < s.count; i++) {
            solid = solid || arena_within(at, pillar[i].at, pillar[i].radius);
        }
    }
    return solid;
}

static void strike(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    Bullet *bullet = value;
    const Position *position = tr_read(world, node, POSITION);
    const tr_id victim = position ? player_at(world, position->at, bullet->shooter) : (tr_id){0};
    if (victim.bits) {
        tr_publish(world, victim, DAMAGE, &(Damage){.attacker = bullet->shooter, .points = bullet->damage});
    }
    const bool stopped = position && (victim.bits || is_solid(world, position->at));
    if (stopped) {
        /* A bullet hits once, so with a stamp it is the same hit even if a correction shifts it by a tick. */
        tr_emit(world, &(tr_effect_desc){.type = HIT, .stamp = 1, .payload = &(Hit){position->at, victim}});
    }
    if (stopped || --bullet->ticks_left == 0) {
        tr_dispose(world, node);
    }
}

static void scorch(tr_world *world, void *user) {
    (void)user;
    const Storm *storm = tr_read(world, tr_first_child(world, tr_scene(world), STORM), STORM);
    if (!storm || tr_now(world) % 10 != 0) {
        return;
    }
    tr_span s =
        tr_query(world, &(tr_query_desc){.terms = {{HEALTH, TR_READ}, {POSITION, TR_READ}, {RESPAWN, TR_WITHOUT}}});
    while (tr_next(&s)) {
        const Position *position = s.read[1];
        for (uint32_t i = 0; i < s.count; i++) {
            if (arena_within(position[i].at, storm->at, storm->radius)) {
                tr_publish(world, s.parents[i], DAMAGE, &(Damage){.points = STORM_DAMAGE});
            }
        }
    }
}

void arena_add_combat(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){.name = "reload", .type = MAGAZINE, .update = reload, .writes = {MAGAZINE}});
    tr_add_system(world, &(tr_system_desc){.name = "fire",
                                           .run = fire,
                                           .reads_input = true,
                                           .reads = {PLAYER, AIM, STATS, RESPAWN},
                                           .writes = {WEAPON, MAGAZINE, BULLET, POSITION, VELOCITY}});
    tr_add_system(world, &(tr_system_desc){.name = "strike",
                                           .type = BULLET,
                                           .update = strike,
                                           .reads = {PILLAR, RESPAWN},
                                           .writes = {POSITION, VELOCITY, HEALTH, PLAYER}});
    tr_add_system(
        world, &(tr_system_desc){
                   .name = "scorch", .run = scorch, .reads = {STORM, POSITION, RESPAWN}, .writes = {HEALTH, PLAYER}});
}
