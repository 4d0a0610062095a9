#include "rules.h"

enum { RELOAD_TICKS = 70, COOLDOWN = 14, RAPID_COOLDOWN = 6, DAMAGE = 20, BULLET_TICKS = 55, SPARK_TICKS = 12 };

static void reload(tr_world *world, void *user) {
    (void)user;
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{MAGAZINE, TR_WRITE}}});
    while (tr_next(&s)) {
        Magazine *magazine = s.write[0];
        for (uint32_t i = 0; i < s.count; i++) {
            if (magazine[i].rounds == 0 && ++magazine[i].reload_ticks == RELOAD_TICKS) {
                magazine[i] = (Magazine){.rounds = ARENA_MAGAZINE_SIZE};
            }
        }
    }
}

static void shoot(tr_world *world, tr_id player, Weapon *weapon, tr_vec2 at, tr_vec2 direction) {
    /* With the shot number as its stamp, the bullet keeps its id even if a correction shifts it by a tick. */
    const tr_id bullet = tr_create(world, &(tr_node_desc){.type = BULLET,
                                                          .cause = player,
                                                          .stamp = ++weapon->shots,
                                                          .value = &(Bullet){player, DAMAGE, BULLET_TICKS}});
    tr_add_component(world, bullet, POSITION,
                     &(Position){tr_vec2_add(at, tr_vec2_scale(direction, ARENA_PLAYER_RADIUS))});
    tr_add_component(world, bullet, VELOCITY, &(Velocity){tr_vec2_scale(direction, TR_FIX(0.45))});
    weapon->cooldown = weapon->rapid_ticks > 0 ? RAPID_COOLDOWN : COOLDOWN;
}

static void count_down(uint16_t *ticks) {
    if (*ticks > 0) {
        --*ticks;
    }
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
            count_down(&weapon[i].cooldown);
            count_down(&weapon[i].rapid_ticks);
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

static void wound(tr_world *world, tr_id victim, const Bullet *bullet) {
    Health *health = tr_write(world, victim, HEALTH);
    Player *shooter = tr_write(world, bullet->shooter, PLAYER);
    if (health && shooter) {
        const int32_t absorbed = health->shield < bullet->damage ? health->shield : bullet->damage;
        health->shield -= absorbed;
        health->points -= bullet->damage - absorbed;
        health->last_attacker = bullet->shooter;
        shooter->hits++;
    }
}

static void strike(tr_world *world, void *user) {
    (void)user;
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{BULLET, TR_WRITE}}});
    while (tr_next(&s)) {
        Bullet *bullet = s.write[0];
        for (uint32_t i = 0; i < s.count; i++) {
            const Position *position = tr_read(world, s.ids[i], POSITION);
            const tr_id victim = position ? player_at(world, position->at, bullet[i].shooter) : (tr_id){0};
            if (victim.bits) {
                wound(world, victim, &bullet[i]);
            }
            const bool stopped = position && (victim.bits || is_solid(world, position->at));
            if (stopped) {
                tr_spawn(world, s.ids[i], SPARK, &(Spark){position->at, tr_now(world) + SPARK_TICKS});
            }
            if (stopped || --bullet[i].ticks_left == 0) {
                tr_dispose(world, s.ids[i]);
            }
        }
    }
}

static void scorch(tr_world *world, void *user) {
    (void)user;
    const Storm *storm = tr_read(world, tr_first_child(world, tr_scene(world), STORM), STORM);
    if (!storm || tr_now(world) % 10 != 0) {
        return;
    }
    tr_span s =
        tr_query(world, &(tr_query_desc){.terms = {{HEALTH, TR_WRITE}, {POSITION, TR_READ}, {RESPAWN, TR_WITHOUT}}});
    while (tr_next(&s)) {
        Health *health = s.write[0];
        const Position *position = s.read[1];
        for (uint32_t i = 0; i < s.count; i++) {
            health[i].points -= arena_within(position[i].at, storm->at, storm->radius) ? 3 : 0;
        }
    }
}

static void fade(tr_world *world, void *user) {
    (void)user;
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{SPARK, TR_READ}}});
    while (tr_next(&s)) {
        const Spark *spark = s.read[0];
        for (uint32_t i = 0; i < s.count; i++) {
            if (spark[i].until <= tr_now(world)) {
                tr_dispose(world, s.ids[i]);
            }
        }
    }
}

void arena_add_combat(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){.name = "reload", .run = reload, .writes = {MAGAZINE}});
    tr_add_system(world, &(tr_system_desc){.name = "fire",
                                           .run = fire,
                                           .reads_input = true,
                                           .reads = {PLAYER, AIM, RESPAWN},
                                           .writes = {WEAPON, MAGAZINE, BULLET, POSITION, VELOCITY}});
    tr_add_system(world, &(tr_system_desc){.name = "strike",
                                           .run = strike,
                                           .reads = {PILLAR, RESPAWN},
                                           .writes = {BULLET, POSITION, VELOCITY, HEALTH, PLAYER, SPARK}});
    tr_add_system(world, &(tr_system_desc){
                             .name = "scorch", .run = scorch, .reads = {STORM, POSITION, RESPAWN}, .writes = {HEALTH}});
    tr_add_system(world, &(tr_system_desc){.name = "fade", .run = fade, .phase = TR_LATE_UPDATE, .writes = {SPARK}});
}
