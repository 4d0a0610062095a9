#include "platformer/platformer.h"
#include "platformer_frontend.h"
#include "window/theme.h"

#include <inttypes.h>
#include <treering/present.h>

static float pixels(tr_fix length) {
    return (float)tr_fix_to_double(length) * FIELD.w / LEVEL_COLUMNS;
}

SDL_FPoint platformer_project(tr_vec2 at) {
    return (SDL_FPoint){FIELD.x + pixels(at.x), FIELD.y + FIELD.h / 2 - pixels(at.y - LEVEL_ROWS * TR_FIX_ONE / 2)};
}

static void draw_tile(canvas *c, uint32_t column, uint32_t row) {
    const SDL_FPoint low = platformer_project((tr_vec2){column * TR_FIX_ONE, row * TR_FIX_ONE});
    const float side = pixels(TR_FIX_ONE), right = low.x + side, top = low.y - side;
    const char letter = platformer_cell(column, row);
    if (letter == '#') {
        canvas_box(c, (SDL_FRect){low.x, top, side, side}, EDGE);
    } else if (letter == '=') {
        canvas_box(c, (SDL_FRect){low.x, top, side, side / 6}, DIM);
    } else if (letter == 'u' || letter == 'd') {
        canvas_triangle(c, low, (SDL_FPoint){right, low.y}, (SDL_FPoint){letter == 'u' ? right : low.x, top}, EDGE);
    }
}

static void draw_rectangle(canvas *c, SDL_FPoint centre, tr_vec2 half_size, SDL_Color color) {
    const float x = pixels(half_size.x), y = pixels(half_size.y);
    canvas_box(c, (SDL_FRect){centre.x - x, centre.y - y, 2 * x, 2 * y}, color);
}

static void draw_character(canvas *c, SDL_FPoint at, int32_t facing, SDL_Color color) {
    draw_rectangle(c, at, BODY_HALF_SIZE, color);
    canvas_disc(c, (SDL_FPoint){at.x + 4 * (float)facing, at.y - 6}, 2.5F, NIGHT);
}

static void draw_entity(canvas *c, tr_world *world, tr_id node) {
    const uint16_t type = tr_type_of(node).number;
    Shot shot;
    tr_collider body;
    if (type == SHOT.number && tr_read_drawn(world, node, SHOT, &shot) == TR_OK) {
        canvas_line(c, platformer_project(tr_vec2_sub(shot.at, shot.velocity)), platformer_project(shot.at), 2, BRIGHT);
    }
    if (type == SHOT.number || tr_read_drawn(world, node, COLLIDER, &body) != TR_OK) {
        return;
    }
    const SDL_FPoint at = platformer_project(body.at);
    const float opacity = body.disabled ? 0.15F : 1;
    if (type == COIN.number) {
        canvas_disc(c, at, pixels(body.radius), faded(AMBER, opacity));
    } else if (type == LIFT.number) {
        draw_rectangle(c, at, LIFT_HALF_SIZE, VIOLET);
    } else if (type == ENEMY.number) {
        draw_character(c, at, TR_READ_AS(world, node, Enemy)->facing, faded(RED, opacity));
        for (int32_t side = -1; side <= 1; side += 2) { /* horns, since a seat's colour can be as red */
            const float x = at.x + (float)side * pixels(BODY_HALF_SIZE.x), y = at.y - pixels(BODY_HALF_SIZE.y);
            canvas_triangle(c, (SDL_FPoint){x, y}, (SDL_FPoint){at.x, y}, (SDL_FPoint){x, y - 8}, faded(RED, opacity));
        }
    } else {
        draw_character(c, at, TR_READ_AS(world, node, Player)->facing, seat_color(tr_owner_of(world, node)));
    }
}

void platformer_draw_field(void *self, canvas *c, const frame_info *frame) {
    tr_world *world = ((const platformer_frontend *)self)->world;
    canvas_box(c, FIELD, FLOOR);
    for (uint32_t i = 0; i < LEVEL_ROWS * LEVEL_COLUMNS; i++) {
        draw_tile(c, i % LEVEL_COLUMNS, i / LEVEL_COLUMNS);
    }
    const tr_type back_to_front[] = {LIFT, COIN, ENEMY, SHOT, PLAYER};
    for (size_t i = 0; i < SDL_arraysize(back_to_front); i++) {
        for (tr_id node = tr_first_child(world, tr_scene(world), back_to_front[i]); node.bits;
             node = tr_next_sibling(world, node)) {
            draw_entity(c, world, node);
        }
    }
    const tr_id own = platformer_player(world, frame->seat);
    if (own.bits) { /* again, so that no other player hides it */
        draw_entity(c, world, own);
    }
}

void platformer_draw_hud(void *self, canvas *c, const frame_info *frame) {
    tr_world *world = ((const platformer_frontend *)self)->world;
    draw_card(c, STRIP);
    canvas_text(c, STRIP.x + 14, STRIP.y + 22, (text_style){.color = DIM},
                "Collect the coins, and shoot the horned enemies. Both come back after five seconds.");
    for (tr_seat seat = 1; seat <= tr_seat_count(world); seat++) {
        const Score *score = TR_READ_AS(world, platformer_player(world, seat), Score);
        if (score) {
            canvas_text(c, PANEL_LEFT, 57 + 14 * (float)seat, (text_style){.color = seat_color(seat)},
                        "seat %d%-6s %4" PRIu32 " coins %4" PRIu32 " hits", seat, seat == frame->seat ? " (you)" : "",
                        score->coins, score->hits);
        }
    }
}
