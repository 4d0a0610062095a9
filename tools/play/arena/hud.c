#include "hud.h"
#include "field.h"

#include <stdlib.h>

enum { SCORES_Y = 74, SCORE_ROWS = 5, SLOT_GAP = 8, SLOT_WIDTH = 119 };

static int by_rank(const void *a, const void *b) {
    const score *x = *(const score *const *)a, *y = *(const score *const *)b;
    if (x->player.kills != y->player.kills) {
        return x->player.kills > y->player.kills ? -1 : 1;
    }
    return x < y ? -1 : 1;
}

static void draw_score(canvas *c, float y, const score *row, tr_seat seat, bool own) {
    const float opacity = row->out_of_view ? 0.45F : 1;
    const text_style number = {faded(BRIGHT, opacity), .align = ALIGN_RIGHT};
    if (own) {
        canvas_box(c, (SDL_FRect){PANEL_LEFT - 5, y - 2, PANEL_RIGHT - PANEL_LEFT + 10, 19}, faded(EDGE, 0.6F));
    }
    canvas_disc(c, (SDL_FPoint){PANEL_LEFT + 6, y + 7}, 4.5F, faded(seat_color(seat), opacity));
    canvas_text(c, PANEL_LEFT + 18, y, (text_style){.color = faded(seat_color(seat), opacity)}, "%.*s%s",
                (int)sizeof row->player.name, row->player.name, own ? " (you)" : "");
    canvas_text(c, PANEL_RIGHT - 120, y, number, "%" PRIu32, row->player.kills);
    canvas_text(c, PANEL_RIGHT - 56, y, number, "%" PRIu32, row->player.deaths);
    canvas_text(c, PANEL_RIGHT, y, number, "%" PRIu32, row->player.hits);
}

void hud_draw_scores(canvas *c, const presenter *s, tr_seat own) {
    const score *ranked[TR_MAX_SEATS];
    size_t count = 0;
    for (size_t seat = 1; seat <= TR_MAX_SEATS; seat++) {
        if (s->scores[seat].seated) {
            ranked[count++] = &s->scores[seat];
        }
    }
    qsort(ranked, count, sizeof *ranked, by_rank);
    for (size_t i = SCORE_ROWS; i < count; i++) {
        ranked[SCORE_ROWS - 1] = ranked[i] == &s->scores[own] ? ranked[i] : ranked[SCORE_ROWS - 1];
    }
    canvas_text(c, PANEL_LEFT, SCORES_Y, (text_style){.color = BRIGHT}, "SCORES");
    canvas_text(c, PANEL_RIGHT, SCORES_Y, (text_style){DIM, .align = ALIGN_RIGHT}, "kills  deaths   hits");
    for (size_t i = 0; i < count && i < SCORE_ROWS; i++) {
        const tr_seat seat = (tr_seat)(ranked[i] - s->scores);
        draw_score(c, SCORES_Y + 21 + 20 * (float)i, ranked[i], seat, seat == own);
    }
    canvas_box(c, (SDL_FRect){PANEL.x, SCORES_Y + 123, PANEL.w, 1}, EDGE);
}

/* Returns where its gauge goes. */
static SDL_FRect draw_slot(canvas *c, int index, const char *name, const char *key) {
    const float x = STRIP.x + (float)(index * (SLOT_WIDTH + SLOT_GAP));
    const SDL_FRect box = {x, STRIP.y, SDL_min(SLOT_WIDTH, STRIP.x + STRIP.w - x), STRIP.h};
    draw_card(c, box);
    canvas_text(c, box.x + 9, box.y + 6, (text_style){.color = BRIGHT}, "%s", name);
    canvas_text(c, box.x + box.w - 9, box.y + 6, (text_style){DIM, .align = ALIGN_RIGHT}, "%s", key);
    return (SDL_FRect){box.x + 10, box.y + 26, box.w - 20, 9};
}

__attribute__((format(printf, 4, 5))) static void draw_note(canvas *c, SDL_FRect gauge, SDL_Color color,
                                                            const char *format, ...) {
    char note[32];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    canvas_text(c, gauge.x - 1, gauge.y + 13, (text_style){.color = color}, "%s", note);
}

static void draw_pips(canvas *c, SDL_FRect gauge, int lit, int count, SDL_Color color) {
    const int width = ((int)gauge.w + 2) / count;
    for (int i = 0; i < count; i++) {
        canvas_bar(c, (SDL_FRect){gauge.x + (float)(i * width), gauge.y, (float)width - 2, gauge.h}, i < lit ? 1 : 0,
                   color);
    }
}

static void draw_health(canvas *c, const Health *health) {
    const SDL_FRect gauge = draw_slot(c, 0, "HEALTH", "");
    canvas_bar(c, gauge, (float)health->points / ARENA_FULL_HEALTH, health->points > 30 ? GREEN : RED);
    if (health->shield > 0) {
        draw_note(c, gauge, CYAN, "%" PRId32 " + %" PRId32, health->points, health->shield);
    } else {
        draw_note(c, gauge, DIM, "%" PRId32, SDL_max(health->points, 0));
    }
}

static void draw_tools(canvas *c, const Magazine *magazine, const Laser *laser, const Torch *torch) {
    SDL_FRect gauge = draw_slot(c, 1, "GUN", "click");
    draw_pips(c, gauge, magazine->rounds, ARENA_MAGAZINE_SIZE, AMBER);
    draw_note(c, gauge, DIM, magazine->rounds ? "%d left" : "reloading", magazine->rounds);
    gauge = draw_slot(c, 2, "LASER", "Q");
    canvas_bar(c, gauge, 1 - (float)laser->cooldown / ARENA_LASER_TICKS, CYAN);
    draw_note(c, gauge, DIM, laser->cooldown ? "charging" : "ready");
    gauge = draw_slot(c, 3, "TORCH", "F");
    canvas_bar(c, gauge, (float)torch->charge / ARENA_FULL_CHARGE, mixed(AMBER, BRIGHT, 0.6F));
    draw_note(c, gauge, DIM, torch->lit ? "lit" : "off");
}

static void draw_bag(canvas *c, tr_world *world, tr_id bag) {
    const SDL_FRect gauge = draw_slot(c, 4, "ITEMS", "E");
    SDL_FPoint at = {gauge.x + 12, gauge.y + 13};
    tr_id item = tr_first_child(world, bag, ITEM);
    for (int i = 1; i < ITEM_KIND_END; i++) {
        const Item *value = tr_read(world, item, ITEM);
        canvas_ring(c, at, 13, 1, value && i == 1 ? DIM : EDGE);
        if (value) {
            field_draw_item(c, at, value->kind);
            item = tr_next_sibling(world, item);
        }
        at.x += 37;
    }
}

static void draw_perk(canvas *c, SDL_FRect gauge, int level, uint32_t coins) {
    draw_pips(c, gauge, level, ARENA_MAX_PERK, VIOLET);
    if (level >= ARENA_MAX_PERK) {
        draw_note(c, gauge, DIM, "full");
    } else {
        draw_note(c, gauge, coins >= ARENA_PERK_PRICE ? GREEN : DIM, "%" PRIu32 "/%d coins", coins, ARENA_PERK_PRICE);
    }
}

void hud_draw_equipment(canvas *c, const presenter *s, tr_seat own) {
    tr_world *world = s->world;
    const tr_id node = presenter_player(s, own);
    const Player *player = tr_read(world, node, PLAYER);
    const Health *health = tr_read(world, node, HEALTH);
    const Magazine *magazine = tr_read(world, tr_component(world, node, WEAPON), MAGAZINE);
    const Laser *laser = tr_read(world, node, LASER);
    const Torch *torch = tr_read(world, node, TORCH);
    const Perks *perks = tr_read(world, node, PERKS);
    if (!player || !health || !magazine || !laser || !torch || !perks) {
        draw_card(c, STRIP);
        return;
    }
    draw_health(c, health);
    draw_tools(c, magazine, laser, torch);
    draw_bag(c, world, tr_component(world, node, BAG));
    draw_perk(c, draw_slot(c, 5, "POWER", "1"), perks->levels[PERK_POWER], player->coins);
    draw_perk(c, draw_slot(c, 6, "TRIGGER", "2"), perks->levels[PERK_TRIGGER], player->coins);
}
