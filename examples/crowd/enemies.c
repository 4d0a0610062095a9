/* The enemies. `chase` and `separate` are entity systems, so a rollback calls them only for the enemies that it
 * reaches. That works because no call reads anything that changes far from its own enemy. */
#include "rules.h"

#include <treering/event.h>

/* Far more than fit within CROWD_PUSH_REACH of one enemy, since they push each other apart. */
enum { MOST_NEIGHBOURS = 64 };

void crowd_create_enemy(tr_world *world, Newcomer newcomer) {
    const tr_id enemy = tr_add_child(world, tr_scene(world), ENEMY, NULL);
    tr_add_component(world, enemy, TR_WITH(Position, &newcomer.position));
    tr_add_component(world, enemy, VELOCITY, NULL);
    tr_add_component(world, enemy, TR_WITH(Health, &(Health){.points = CROWD_ENEMY_HEALTH}));
    tr_add_component(world, enemy, TR_WITH(Brain, &newcomer.brain));
}

static void chase(tr_world *world, const tr_entity *enemy, void *user) {
    (void)user;
    Brain *brain = enemy->write[0];
    Velocity *velocity = enemy->write[1];
    const Position *position = enemy->read[2];
    tr_hit player;
    if (tr_space_nearest2(world, PLAYERS, position->at, brain->sight * TR_FIX_ONE, TR_ALL_LAYERS, &player, 1)) {
        velocity->heading = crowd_direction(position->at, player.at);
        if (player.distance < CROWD_BITE_REACH) {
            /* An entity system cannot write to the player, so a subscriber does, once the system has ended. */
            tr_publish(world, player.parent, BITE, NULL);
        }
    } else if (brain->ticks_to_turn) {
        brain->ticks_to_turn--;
    } else {
        crowd_turn(brain, velocity, position->at, crowd_side_of(world));
    }
}

static void count_bite(tr_world *world, tr_id player, const void *payload, void *user) {
    (void)payload, (void)user;
    TR_WRITE_AS(world, player, Score)->bites++;
}

static void separate(tr_world *world, const tr_entity *enemy, void *user) {
    (void)user;
    const Velocity *velocity = enemy->read[0];
    Position *position = enemy->write[1];
    tr_hit near[MOST_NEIGHBOURS];
    const uint32_t count =
        tr_space_radius2(world, ENEMIES, position->at, CROWD_PUSH_REACH, TR_ALL_LAYERS, near, MOST_NEIGHBOURS);
    tr_vec2 course = velocity->heading;
    for (uint32_t i = 0; i < count; i++) {
        if (!tr_same(near[i].parent, enemy->id)) {
            course = crowd_pushed(course, position->at, near[i].at);
        }
    }
    position->at = crowd_stride(position->at, course);
}

/* The new enemy's place comes from the dead one's generator, so that one death never changes another's outcome. */
static void replace_dead(tr_world *world, tr_id node, const void *before, const void *after, void *user) {
    (void)before, (void)user;
    const Health *health = after;
    if (health->points) {
        return;
    }
    Score *score = TR_WRITE_AS(world, crowd_player(world, (tr_seat)health->last_shooter), Score);
    if (score) { /* the shooter may have left */
        score->kills++;
    }
    const tr_id enemy = tr_parent_of(world, node);
    const Brain *brain = TR_READ_AS(world, enemy, Brain);
    crowd_create_enemy(world, crowd_newcomer(brain->rng, brain->sight, crowd_side_of(world)));
    tr_dispose(world, enemy);
}

/* Enemies move and die only after the last query of a tick, so their index is rebuilt once a tick. */
void crowd_add_enemy_systems(tr_world *world) {
    const tr_query_desc thinkers = {.terms = {{BRAIN, TR_WRITE}, {VELOCITY, TR_WRITE}, {POSITION, TR_READ}}};
    const tr_query_desc movers = {.terms = {{VELOCITY, TR_READ}, {POSITION, TR_WRITE}}};
    tr_add_system(world, &(tr_system_desc){.name = "chase",
                                           .each = chase,
                                           .query = &thinkers,
                                           .spaces = {PLAYERS},
                                           .reads = {SQUARE, PLAYER},
                                           .writes = {SCORE},
                                           .server_only = true});
    tr_subscribe(world, BITE, count_bite, NULL);
    tr_add_system(world, &(tr_system_desc){.name = "separate",
                                           .each = separate,
                                           .query = &movers,
                                           .spaces = {ENEMIES},
                                           .writes = {POSITION},
                                           .server_only = true});
    tr_add_system(world, &(tr_system_desc){.name = "replace_dead",
                                           .type = HEALTH,
                                           .watch = replace_dead,
                                           .reads = {SQUARE, PLAYER},
                                           .writes = {ENEMY, POSITION, VELOCITY, HEALTH, BRAIN, SCORE},
                                           .server_only = true});
}
