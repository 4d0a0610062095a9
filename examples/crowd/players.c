/* The players and their bullets. There are few, so these are ordinary systems, which a rollback re-runs whole. */
#include "rules.h"

static void join(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    const tr_id player =
        tr_create_with(world, &(tr_node_desc){.key = seat, .owner = seat}, TR_WITH(Player, &(Player){{TR_FIX_ONE, 0}}));
    tr_add_component(world, player, TR_WITH(Position, &(Position){crowd_start_of(seat, crowd_side_of(world))}));
    tr_add_component(world, player, SCORE, NULL);
}

static void leave(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    tr_dispose(world, crowd_player(world, seat));
}

static void walk(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    const CrowdInput *input = tr_input(world, tr_owner_of(world, node));
    crowd_walk(value, TR_WRITE_AS(world, node, Position), *input, crowd_side_of(world));
}

static void fire(tr_world *world, void *user) {
    (void)user;
    for (tr_seat seat = 1; seat <= tr_seat_count(world); seat++) {
        const tr_id node = crowd_fires(seat, tr_now(world)) ? crowd_player(world, seat) : (tr_id){0};
        if (node.bits) {
            const Bullet bullet = crowd_bullet(TR_READ_AS(world, node, Player), seat);
            tr_add_component(world, tr_spawn(world, node, TR_WITH(Bullet, &bullet)),
                             TR_WITH(Position, TR_READ_AS(world, node, Position)));
        }
    }
}

static void fly(tr_world *world, tr_id node, void *value, void *user) {
    (void)user;
    Bullet *bullet = value;
    Position *position = TR_WRITE_AS(world, node, Position);
    position->at = tr_vec2_add(position->at, bullet->by);
    tr_hit enemy;
    const bool hits = tr_space_nearest2(world, ENEMIES, position->at, CROWD_BULLET_REACH, TR_ALL_LAYERS, &enemy, 1);
    if (hits) {
        crowd_wound(TR_WRITE_AS(world, enemy.parent, Health), bullet);
    }
    if (--bullet->ticks_left == 0 || hits) {
        tr_dispose(world, node);
    }
}

void crowd_add_player_systems(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){
                             .name = "join", .on_join = join, .reads = {SQUARE}, .writes = {PLAYER, POSITION, SCORE}});
    tr_add_system(world, &(tr_system_desc){.name = "leave", .on_leave = leave, .writes = {PLAYER, POSITION, SCORE}});
    tr_add_system(world, &(tr_system_desc){.name = "walk",
                                           .type = PLAYER,
                                           .update = walk,
                                           .reads_input = true,
                                           .reads = {SQUARE},
                                           .writes = {POSITION}});
    tr_add_system(world,
                  &(tr_system_desc){.name = "fire", .run = fire, .reads = {PLAYER}, .writes = {BULLET, POSITION}});
    tr_add_system(world, &(tr_system_desc){.name = "fly",
                                           .type = BULLET,
                                           .update = fly,
                                           .spaces = {ENEMIES},
                                           .reads = {ENEMY},
                                           .writes = {POSITION, HEALTH}});
}
