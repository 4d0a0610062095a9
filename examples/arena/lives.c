/* A player's birth, death and return. */
#include "rules.h"

enum { RESPAWN_TICKS = 90 };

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
    tr_add_component(world, tr_add_component(world, node, WEAPON, NULL), MAGAZINE,
                     &(Magazine){.rounds = ARENA_MAGAZINE_SIZE});
}

/* The killer takes what it has room for, and the rest is lost. */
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
    tr_add_component(world, victim, RESPAWN, &(Respawn){RESPAWN_TICKS});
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

static void revive(tr_world *world, void *user) {
    (void)user;
    tr_span s =
        tr_query(world, &(tr_query_desc){.terms = {{RESPAWN, TR_WRITE}, {HEALTH, TR_WRITE}, {POSITION, TR_WRITE}}});
    while (tr_next(&s)) {
        Respawn *respawn = s.write[0];
        Health *health = s.write[1];
        Position *position = s.write[2];
        for (uint32_t i = 0; i < s.count; i++) {
            if (--respawn[i].ticks_left == 0) {
                const Player *player = tr_read(world, s.parents[i], PLAYER);
                health[i] = (Health){.points = ARENA_FULL_HEALTH};
                position[i] = spawn_point(tr_owner_of(world, s.parents[i]), player->deaths);
                tr_dispose(world, s.ids[i]);
            }
        }
    }
}

void arena_add_lives(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){.name = "die",
                                           .run = die,
                                           .phase = TR_LATE_UPDATE,
                                           .reads = {HEALTH, BAG},
                                           .writes = {PLAYER, RESPAWN, ITEM}});
    tr_add_system(
        world,
        &(tr_system_desc){.name = "revive", .run = revive, .reads = {PLAYER}, .writes = {RESPAWN, HEALTH, POSITION}});
}
