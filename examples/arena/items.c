/* Items appear on pads, move into bags, and are used up. An item's key is its kind, so a bag holds one of each. */
#include "rules.h"

enum { MEDKIT_POINTS = 50, SHIELD_POINTS = 40 };

static void restock(tr_world *world, void *user) {
    (void)user;
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{PAD, TR_WRITE}}});
    while (tr_next(&s)) {
        Pad *pad = s.write[0];
        for (uint32_t i = 0; i < s.count; i++) {
            if (!tr_first_child(world, s.ids[i], ITEM).bits && ++pad[i].empty_ticks == ARENA_RESTOCK_TICKS) {
                const Item item = {(ItemKind)(1 + tr_rng_below(&pad[i].rng, ITEM_KIND_END - 1))};
                tr_create(world, &(tr_node_desc){.type = ITEM, .parent = s.ids[i], .key = item.kind, .value = &item});
                pad[i].empty_ticks = 0;
            }
        }
    }
}

static void offer(tr_world *world, tr_id item, tr_vec2 at) {
    tr_span s =
        tr_query(world, &(tr_query_desc){.terms = {{BAG, TR_READ}, {POSITION, TR_READ}, {RESPAWN, TR_WITHOUT}}});
    while (tr_next(&s)) {
        const Position *position = s.read[1];
        for (uint32_t i = 0; i < s.count; i++) {
            /* A bag that has this kind already refuses the move. */
            if (arena_within(at, position[i].at, TR_FIX(1.2)) && tr_move(world, item, s.ids[i]) == TR_OK) {
                Player *player = tr_write(world, s.parents[i], PLAYER);
                if (player) {
                    player->pickups++;
                }
                tr_set_owner(world, item, tr_owner_of(world, s.parents[i]));
                return;
            }
        }
    }
}

static void collect(tr_world *world, void *user) {
    (void)user;
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{PAD, TR_READ}}});
    while (tr_next(&s)) {
        const Pad *pad = s.read[0];
        for (uint32_t i = 0; i < s.count; i++) {
            const tr_id item = tr_first_child(world, s.ids[i], ITEM);
            if (item.bits) {
                offer(world, item, pad[i].at);
            }
        }
    }
}

static void apply(tr_world *world, tr_id player, ItemKind kind, Health *health) {
    if (kind == ITEM_MEDKIT) {
        health->points =
            health->points < ARENA_FULL_HEALTH - MEDKIT_POINTS ? health->points + MEDKIT_POINTS : ARENA_FULL_HEALTH;
    } else if (kind == ITEM_SHIELD) {
        health->shield = SHIELD_POINTS;
    } else {
        arena_hasten(world, player);
    }
}

/* A press uses the item that has been carried longest. */
static void use(tr_world *world, void *user) {
    (void)user;
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{BAG, TR_READ}, {HEALTH, TR_WRITE}, {RESPAWN, TR_WITHOUT}}});
    while (tr_next(&s)) {
        Health *health = s.write[1];

        for (uint32_t i = 0; i < s.count; i++) {
            const ArenaInput *before = tr_previous_input(world, tr_owner_of(world, s.parents[i]));
            const bool pressed = arena_input_of(world, s.parents[i])->buttons & ~before->buttons & ARENA_USE;
            const tr_id item = pressed ? tr_first_child(world, s.ids[i], ITEM) : (tr_id){0};
            if (item.bits) {
                apply(world, s.parents[i], ((const Item *)tr_read(world, item, ITEM))->kind, &health[i]);
                tr_dispose(world, item);
            }
        }
    }
}

void arena_add_items(tr_world *world) {
    tr_add_system(world, &(tr_system_desc){.name = "restock", .run = restock, .writes = {PAD, ITEM}});
    tr_add_system(world, &(tr_system_desc){.name = "collect",
                                           .run = collect,
                                           .reads = {PAD, BAG, POSITION, RESPAWN},
                                           .writes = {ITEM, PLAYER}});
    tr_add_system(world, &(tr_system_desc){.name = "use",
                                           .run = use,
                                           .reads_input = true,
                                           .reads = {PLAYER, BAG, RESPAWN},
                                           .writes = {ITEM, HEALTH, PERKS, HASTE}});
}
