#include "rules.h"

static tr_fix sign(int8_t value) {
    return tr_fix_from_int((value > 0) - (value < 0));
}

static void steer(tr_world *world, void *user) {
    (void)user;
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{AIM, TR_WRITE}, {VELOCITY, TR_WRITE}}});
    while (tr_next(&s)) {
        Aim *aim = s.write[0];
        Velocity *velocity = s.write[1];
        for (uint32_t i = 0; i < s.count; i++) {
            const ArenaInput *input = arena_input_of(world, s.parents[i]);
            const tr_vec2 push = tr_vec2_normalize((tr_vec2){sign(input->move_x), sign(input->move_y)});
            const tr_fix angle = TR_FIX_PI * input->aim / 128;
            velocity[i].by =
                tr_vec2_add(tr_vec2_scale(velocity[i].by, TR_FIX(0.85)), tr_vec2_scale(push, TR_FIX(0.02)));
            aim[i].direction = (tr_vec2){tr_fix_cos(angle), tr_fix_sin(angle)};
        }
    }
}

static void move(tr_world *world, void *user) {
    (void)user;
    tr_span s =
        tr_query(world, &(tr_query_desc){.terms = {{POSITION, TR_WRITE}, {VELOCITY, TR_READ}, {RESPAWN, TR_WITHOUT}}});
    while (tr_next(&s)) {
        Position *position = s.write[0];
        const Velocity *velocity = s.read[1];
        for (uint32_t i = 0; i < s.count; i++) {
            position[i].at = tr_vec2_add(position[i].at, velocity[i].by);
        }
    }
}

static tr_vec2 outside_pillars(tr_world *world, tr_vec2 at) {
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{PILLAR, TR_READ}}});
    while (tr_next(&s)) {
        const Pillar *pillar = s.read[0];
        for (uint32_t i = 0; i < s.count; i++) {
            const tr_fix reach = pillar[i].radius + ARENA_PLAYER_RADIUS;
            if (arena_within(at, pillar[i].at, reach)) {
                at = tr_vec2_add(pillar[i].at, tr_vec2_scale(tr_vec2_normalize(tr_vec2_sub(at, pillar[i].at)), reach));
            }
        }
    }
    return at;
}

/* Only players aim, so this leaves bullets alone. */
static void collide(tr_world *world, void *user) {
    (void)user;
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{AIM, TR_READ}, {POSITION, TR_WRITE}}});
    while (tr_next(&s)) {
        Position *position = s.write[1];
        for (uint32_t i = 0; i < s.count; i++) {
            const tr_vec2 at = outside_pillars(world, position[i].at);
            position[i].at.x =
                tr_fix_clamp(at.x, ARENA_PLAYER_RADIUS - ARENA_HALF_WIDTH, ARENA_HALF_WIDTH - ARENA_PLAYER_RADIUS);
            position[i].at.y =
                tr_fix_clamp(at.y, ARENA_PLAYER_RADIUS - ARENA_HALF_HEIGHT, ARENA_HALF_HEIGHT - ARENA_PLAYER_RADIUS);
        }
    }
}

static void knock_back(tr_world *world, tr_id victim, const void *payload, void *user) {
    (void)user;
    const tr_vec2 push = ((const Damage *)payload)->push;
    Velocity *velocity = push.x || push.y ? tr_write(world, victim, VELOCITY) : NULL;
    if (velocity) {
        velocity->by = tr_vec2_add(velocity->by, push);
    }
}

void arena_add_movement(tr_world *world) {
    tr_subscribe(world, DAMAGE, knock_back, NULL);
    tr_add_system(
        world, &(tr_system_desc){
                   .name = "steer", .run = steer, .reads_input = true, .reads = {PLAYER}, .writes = {AIM, VELOCITY}});
    tr_add_system(world,
                  &(tr_system_desc){.name = "move", .run = move, .reads = {VELOCITY, RESPAWN}, .writes = {POSITION}});
    tr_add_system(world,
                  &(tr_system_desc){.name = "collide", .run = collide, .reads = {AIM, PILLAR}, .writes = {POSITION}});
}
