/* Hits earn coins, coins buy perks, and a watcher keeps the stats in step with the perks. */
#include "rules.h"

enum { HASTE_TICKS = 300 };

Stats arena_stats_for(const Perks *perks) {
    const uint32_t cooldown = 14U - perks->levels[PERK_TRIGGER];
    return (Stats){.damage = 20 + 3 * perks->levels[PERK_POWER], .cooldown = perks->hasted ? cooldown / 2 : cooldown};
}

static void recompute(tr_world *world, tr_id perks, const void *before, const void *after, void *user) {
    (void)before, (void)user;
    Stats *stats = tr_write(world, tr_parent_of(world, perks), STATS);
    if (stats) {
        *stats = arena_stats_for(after);
    }
}

/* Another machine can send any payload, so the command is checked first. */
static void buy(tr_world *world, tr_seat seat, const void *payload, void *user) {
    (void)user;
    const Buy *order = payload;
    Player *player = tr_write(world, arena_player(world, seat), PLAYER);
    Perks *perks = tr_write(world, arena_player(world, seat), PERKS);
    if (player && perks && player->coins >= ARENA_PERK_PRICE && order->perk < PERK_COUNT &&
        perks->levels[order->perk] < ARENA_MAX_PERK) {
        player->coins -= ARENA_PERK_PRICE;
        perks->levels[order->perk]++;
    }
}

static void set_hasted(tr_world *world, tr_id player, bool hasted) {
    Perks *perks = tr_write(world, player, PERKS);
    if (perks) {
        perks->hasted = hasted;
    }
}

/* A second rapid-fire item restarts the timer. */
void arena_hasten(tr_world *world, tr_id player) {
    tr_dispose(world, tr_component(world, player, HASTE));
    tr_timer_start(world, &(tr_timer_desc){.type = HASTE, .node = player, .role = TR_COMPONENT, .after = HASTE_TICKS});
    set_hasted(world, player, true);
}

static void tire(tr_world *world, tr_id player, tr_id timer, const void *payload, void *user) {
    (void)timer, (void)payload, (void)user;
    set_hasted(world, player, false);
}

static void pay(tr_world *world, tr_id victim, const void *payload, void *user) {
    (void)victim, (void)user;
    const Damage *damage = payload;
    Player *attacker = tr_write(world, damage->attacker, PLAYER);
    if (attacker) {
        attacker->hits++;
        attacker->coins++;
    }
}

void arena_add_perks(tr_world *world) {
    tr_subscribe(world, DAMAGE, pay, NULL);
    tr_add_system(world, &(tr_system_desc){.name = "buy", .type = BUY, .on_command = buy, .writes = {PLAYER, PERKS}});
    tr_add_system(world, &(tr_system_desc){
                             .name = "tire", .type = HASTE, .on_timer = tire, .reads = {PLAYER}, .writes = {PERKS}});
    tr_add_system(world,
                  &(tr_system_desc){
                      .name = "recompute", .type = PERKS, .watch = recompute, .reads = {PLAYER}, .writes = {STATS}});
}
