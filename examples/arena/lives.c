/* A player's birth, death and return. */
#include "rules.h"

#include <stdio.h>

/* Each life starts at another point of a ring, by the golden angle. */
static Position spawn_point(tr_seat seat, uint32_t deaths) {
    return (Position){tr_vec2_rotate((tr_vec2){TR_FIX(12.5), 0}, TR_FIX(2.39996) * (seat + deaths % 64 * 16))};
}

void arena_equip_player(tr_world *world, tr_id node, void *value, void *user) {
    (void)value, (void)user;
    const Position position = spawn_point(tr_owner_of(world, node), 0);
    tr_add_component(world, node, POSITION, &position);
    tr_add_component(world, node, VELOCITY, NULL);
    tr_add_component(world, node, AIM, NULL);
    tr_add_component(world, node, HEALTH, &(Health){.points = ARENA_FULL_HEALTH});
    tr_add_component(world, node, BAG, NULL);
    tr_add_component(world, node, LASER, NULL);
    tr_add_component(world, node, TORCH, &(Torch){.charge = ARENA_FULL_CHARGE});
    const Stats stats = arena_stats_for(&(Perks){0});
    tr_add_component(world, node, PERKS, NULL);
    tr_add_component(world, node, STATS, &stats);
    tr_add_component(world, tr_add_component(world, node, WEAPON, NULL), MAGAZINE,
                     &(Magazine){.rounds = ARENA_MAGAZINE_SIZE});
}

static void join(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    Player player = {0};
    (void)snprintf(player.name, sizeof player.name, "Seat %d", seat);
    tr_create(world, &(tr_node_desc){.type = PLAYER, .key = seat, .owner = seat, .value = &player});
}

static void leave(tr_world *world, tr_seat seat, void *user) {
    (void)user;
    tr_dispose(world, arena_player(world, seat));
}

static void harm(tr_world *world, tr_id victim, const void *payload, void *user) {
    (void)user;
    const Damage *damage = payload;
    Health *health = tr_write(world, victim, HEALTH);
    if (health) {
        const int32_t absorbed = health->shield < damage->points ? health->shield : damage->points;
        health->shield -= absorbed;
        health->points -= damage->points - absorbed;
        health->last_attacker = damage->attacker.bits ? damage->attacker : health->last_attacker;
    }
}

/* The killer takes the items that its bag has room for, and the rest is lost. */
static void loot(tr_world *world, tr_id victim, tr_id killer) {
    const tr_id bag = tr_component(world, victim, BAG);
    for (tr_id item; (item = tr_first_child(world, bag, ITEM)).bits;) {
        if (tr_move(world, item, tr_component(world, killer, BAG)) == TR_OK) {
            tr_set_owner(world, item, tr_owner_of(world, killer));
        } else if (tr_dispose(world, item) != TR_OK) {
            return;
        }
    }
}

static void kill(tr_world *world, tr_id victim, tr_id killer) {
    Player *loser = tr_write(world, victim, PLAYER);
    Player *winner = tr_write(world, killer, PLAYER);
    if (loser) {
        loser->deaths++;
    }
    if (winner) {
        winner->kills++;
    }
    loot(world, victim, killer);
    tr_timer_start(
        world, &(tr_timer_desc){.type = RESPAWN, .node = victim, .role = TR_COMPONENT, .after = ARENA_RESPAWN_TICKS});
}

static void die(tr_world *world, void *user) {
    (void)user;
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{HEALTH, TR_READ}, {RESPAWN, TR_WITHOUT}}});
    while (tr_next(&s)) {
        const Health *health = s.read[0];
        for (uint32_t i = 0; i < s.count; i++) {
            if (health[i].points <= 0) {
                kill(world, s.parents[i], health[i].last_attacker);
            }
        }
    }
}

static void revive(tr_world *world, tr_id node, tr_id timer, const void *payload, void *user) {
    (void)timer, (void)payload, (void)user;
    const Player *player = tr_read(world, node, PLAYER);
    Health *health = tr_write(world, node, HEALTH);
    Position *position = tr_write(world, node, POSITION);
    if (player && health && position) {
        *health = (Health){.points = ARENA_FULL_HEALTH};
        *position = spawn_point(tr_owner_of(world, node), player->deaths);
    }
}

#define PLAYER_PARTS PLAYER, POSITION, VELOCITY, AIM, HEALTH, PERKS, STATS, BAG, WEAPON, MAGAZINE, LASER, TORCH

void arena_add_lives(tr_world *world) {
    tr_subscribe(world, DAMAGE, harm, NULL);
    tr_add_system(world, &(tr_system_desc){.name = "join", .on_join = join, .writes = {PLAYER_PARTS}});
    tr_add_system(
        world, &(tr_system_desc){.name = "leave", .on_leave = leave, .writes = {PLAYER_PARTS, ITEM, RESPAWN, HASTE}});
    tr_add_system(world, &(tr_system_desc){.name = "die",
                                           .run = die,
                                           .phase = TR_LATE_UPDATE,
                                           .reads = {HEALTH, BAG},
                                           .writes = {PLAYER, RESPAWN, ITEM}});
    tr_add_system(
        world,
        &(tr_system_desc){
            .name = "revive", .type = RESPAWN, .on_timer = revive, .reads = {PLAYER}, .writes = {HEALTH, POSITION}});
}
