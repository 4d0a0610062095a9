/* A bot makes up its mind a few times a second, as a person would, and holds its keys in between. */
#include "rules.h"

enum { THINK_TICKS = 10 };

typedef struct Target {
    tr_vec2 offset;
    tr_fix distance;
} Target;

static void consider(Target *nearest, tr_vec2 from, tr_vec2 to) {
    const tr_vec2 offset = tr_vec2_sub(to, from);
    const tr_fix distance = tr_vec2_length(offset);
    if (distance < nearest->distance) {
        *nearest = (Target){offset, distance};
    }
}

static Target nearest_enemy(tr_world *world, tr_id self, tr_vec2 from) {
    Target nearest = {.distance = TR_FIX_MAX};
    tr_span s =
        tr_query(world, &(tr_query_desc){.terms = {{HEALTH, TR_READ}, {POSITION, TR_READ}, {RESPAWN, TR_WITHOUT}}});
    while (tr_next(&s)) {
        const Position *position = s.read[1];
        for (uint32_t i = 0; i < s.count; i++) {
            if (!tr_same(s.parents[i], self)) {
                consider(&nearest, from, position[i].at);
            }
        }
    }
    return nearest;
}

static Target nearest_item(tr_world *world, tr_id bag, tr_vec2 from) {
    Target nearest = {.distance = TR_FIX_MAX};
    tr_span s = tr_query(world, &(tr_query_desc){.terms = {{ITEM, TR_READ}}});
    while (tr_next(&s)) {
        const Item *item = s.read[0];
        for (uint32_t i = 0; i < s.count; i++) {
            const Pad *pad = tr_read(world, s.parents[i], PAD);
            if (pad && !tr_find_child(world, bag, ITEM, item[i].kind).bits) {
                consider(&nearest, from, pad->at);
            }
        }
    }
    return nearest;
}

static int8_t toward(tr_fix offset) {
    return (int8_t)((offset > TR_FIX(0.5)) - (offset < TR_FIX(-0.5)));
}

static void shop(tr_world *world, tr_id self, tr_rng *rng, tr_bot_turn *turn) {
    const Player *player = tr_read(world, self, PLAYER);
    const Perks *perks = tr_read(world, self, PERKS);
    const Buy order = {(uint8_t)tr_rng_below(rng, PERK_COUNT)};
    if (player->coins >= ARENA_PERK_PRICE && perks->levels[order.perk] < ARENA_MAX_PERK) {
        turn->command = BUY;
        *(Buy *)turn->payload = order;
    }
}

void arena_bot(tr_world *world, tr_seat seat, uint64_t seed, tr_bot_turn *turn, void *context) {
    (void)context;
    ArenaInput *keys = turn->input;
    const tr_id self = arena_player(world, seat);
    const Position *position = tr_read(world, self, POSITION);
    if (!position) {
        return;
    }
    *keys = *(const ArenaInput *)tr_input(world, seat);
    if ((tr_now(world) + UINT64_C(3) * seat) % THINK_TICKS != 0) {
        return;
    }
    tr_rng rng = tr_rng_seed(seed + seat, tr_now(world));
    const Target enemy = nearest_enemy(world, self, position->at);
    const Target item = nearest_item(world, tr_component(world, self, BAG), position->at);
    tr_vec2 heading = item.distance < TR_FIX(9) ? item.offset : enemy.offset;
    if (item.distance >= TR_FIX(9) && enemy.distance < TR_FIX(6)) {
        heading = (tr_vec2){-enemy.offset.y, enemy.offset.x};
    }
    if (tr_rng_below(&rng, 4) == 0) {
        heading = tr_vec2_rotate((tr_vec2){TR_FIX(2), 0}, tr_rng_fix(&rng, 0, 2 * TR_FIX_PI));
    }
    const tr_fix angle = tr_fix_atan2(enemy.offset.y, enemy.offset.x) + tr_rng_fix(&rng, TR_FIX(-0.12), TR_FIX(0.12));
    keys->move_x = toward(heading.x);
    keys->move_y = toward(heading.y);
    keys->aim = (uint8_t)tr_fix_floor(tr_fix_div(angle, TR_FIX_PI) * 128 + TR_FIX(0.5));
    keys->buttons =
        (uint8_t)((enemy.distance < TR_FIX(16) ? ARENA_FIRE : 0) | (tr_rng_below(&rng, 20) == 0 ? ARENA_USE : 0) |
                  (enemy.distance < TR_FIX(10) && tr_rng_below(&rng, 4) == 0 ? ARENA_ZAP : 0) |
                  (enemy.distance > TR_FIX(14) ? ARENA_SHINE : 0));
    shop(world, self, &rng, turn);
}
