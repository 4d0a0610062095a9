#include "crowd/crowd.h"
#include "crowd_frontend.h"
#include "window/theme.h"

#include <inttypes.h>
#include <math.h>
#include <treering/present.h>
#include <treering/system.h>

static const SDL_FRect CALLS = {644, 280, 252, 352};
static const SDL_Color ENEMY_COLOR = {84, 100, 134, 255};
enum { CLOSE_UP_UNITS = 26, ROW = 18 };

/* Shows a square part of the world in a box of the window. */
typedef struct camera {
    SDL_FRect box;
    tr_vec2 centre;
    float scale; /* pixels for a unit */
} camera;

static SDL_FPoint project(const camera *view, tr_vec2 at) {
    return (SDL_FPoint){view->box.x + view->box.w / 2 + view->scale * (float)tr_fix_to_double(at.x - view->centre.x),
                        view->box.y + view->box.h / 2 + view->scale * (float)tr_fix_to_double(at.y - view->centre.y)};
}

static bool locate(tr_world *world, tr_id node, tr_vec2 *at) {
    Position position = {0};
    const bool found = tr_read_drawn(world, node, POSITION, &position) == TR_OK;
    *at = position.at;
    return found;
}

static void draw_dot(canvas *c, SDL_FPoint at, float width, SDL_Color color) {
    canvas_box(c, (SDL_FRect){at.x - width / 2, at.y - width / 2, width, width}, color);
}

static void draw_node(canvas *c, const crowd_frontend *crowd, const camera *view, tr_id node, SDL_FPoint at) {
    const uint16_t type = tr_type_of(node).number;
    const float unit = view->scale;
    if (type == ENEMY.number) {
        const bool lit = reruns_has(&crowd->reruns, node);
        draw_dot(c, at, fmaxf(0.6F * unit, 2) + (lit ? 1.0F : 0), lit ? AMBER : ENEMY_COLOR);
        return;
    }
    const SDL_Color color = seat_color(tr_owner_of(crowd->world, node));
    if (type == BULLET.number) {
        canvas_disc(c, at, fmaxf(0.25F * unit, 1.5F), color);
    } else {
        canvas_ring(c, at, CROWD_SIGHT * unit, 1, faded(color, 0.35F));
        canvas_disc(c, at, 0.6F * unit + 4.5F, NIGHT);
        canvas_disc(c, at, 0.6F * unit + 2.5F, BRIGHT);
        canvas_disc(c, at, 0.6F * unit + 1, color);
    }
}

static void draw_walls(canvas *c, const camera *view, tr_fix side) {
    const uint32_t across = crowd_tiles_across(side);
    for (uint32_t i = 0; i < across * across; i++) {
        if (crowd_is_wall(i % across, i / across)) {
            const SDL_FPoint at = project(view, (tr_vec2){i % across * TR_FIX_ONE, i / across * TR_FIX_ONE});
            canvas_box(c, (SDL_FRect){at.x, at.y, view->scale, view->scale}, CROWD_WALL_COLOR);
        }
    }
}

static void draw_view(canvas *c, const crowd_frontend *crowd, const camera *view, tr_fix side) {
    const SDL_FPoint low = project(view, (tr_vec2){0, 0}), high = project(view, (tr_vec2){side, side});
    canvas_clip(c, &view->box);
    canvas_box(c, (SDL_FRect){low.x, low.y, high.x - low.x, high.y - low.y}, FLOOR);
    if (crowd->walled_game.name) {
        draw_walls(c, view, side);
    }
    const tr_type layers[] = {ENEMY, BULLET, PLAYER};
    for (size_t layer = 0; layer < SDL_arraysize(layers); layer++) {
        tr_span span = tr_query(crowd->world, &(tr_query_desc){.terms = {{layers[layer], TR_READ}}});
        while (tr_next(&span)) {
            for (uint32_t i = 0; i < span.count; i++) {
                tr_vec2 at;
                if (locate(crowd->world, span.ids[i], &at) && inside(view->box, project(view, at))) {
                    draw_node(c, crowd, view, span.ids[i], project(view, at));
                }
            }
        }
    }
    canvas_clip(c, NULL);
    canvas_frame(c, view->box, 1, EDGE);
}

static void draw_count(canvas *c, float y, SDL_Color color, const char *label, uint64_t count) {
    canvas_text(c, CALLS.x + 12, y, (text_style){.color = color}, "%s", label);
    canvas_text(c, CALLS.x + CALLS.w - 12, y, (text_style){color, .align = ALIGN_RIGHT}, "%" PRIu64, count);
}

/* Lists what all rollbacks so far have done with the calls of each entity system. */
static void draw_calls(canvas *c, const crowd_frontend *crowd) {
    float y = CALLS.y + 12;
    draw_card(c, CALLS);
    draw_count(c, y, AMBER, "LAST ROLLBACK RE-RAN", crowd->reruns.count);
    draw_count(c, y += ROW, DIM, "enemies in all", tr_count(crowd->world, ENEMY));
    for (tr_system system = {1}; system.number <= tr_system_count(crowd->world); system.number++) {
        const tr_call_stats calls = tr_calls_of_system(crowd->world, system);
        if (calls.reused + calls.rerun == 0) {
            continue;
        }
        y += ROW + 8;
        canvas_text(c, CALLS.x + 12, y, (text_style){.color = BRIGHT}, "%s: %.1f%% reused",
                    tr_system_name(crowd->world, system),
                    100 * (double)calls.reused / (double)(calls.reused + calls.rerun));
        for (uint32_t cause = 0; cause < TR_RERUN_CAUSES; cause++) {
            if (calls.by_cause[cause]) {
                draw_count(c, y += ROW, DIM, tr_rerun_cause_name((tr_rerun_cause)cause), calls.by_cause[cause]);
            }
        }
    }
}

void crowd_draw_field(void *self, canvas *c, const frame_info *frame) {
    const crowd_frontend *crowd = self;
    const Square *square = TR_READ_AS(crowd->world, tr_scene(crowd->world), Square);
    const tr_fix side = square ? square->side : TR_FIX_ONE;
    const camera map = {CROWD_MAP, {side / 2, side / 2}, CROWD_MAP.w / (float)tr_fix_to_double(side)};
    draw_view(c, crowd, &map, side);
    camera close_up = {.box = CROWD_CLOSE_UP, .scale = CROWD_CLOSE_UP.w / CLOSE_UP_UNITS};
    if (locate(crowd->world, crowd_player(crowd->world, frame->seat ? frame->seat : 1), &close_up.centre)) {
        draw_view(c, crowd, &close_up, side);
    }
    draw_calls(c, crowd);
}

void crowd_draw_hud(void *self, canvas *c, const frame_info *frame) {
    tr_world *world = ((const crowd_frontend *)self)->world;
    draw_card(c, STRIP);
    canvas_text(c, STRIP.x + 14, STRIP.y + 12, (text_style){.color = AMBER},
                frame->served
                    ? "A client simulates no enemies, so none light up."
                    : "The enemies that the last rollback re-ran light up. It reused its results for the rest.");
    canvas_text(c, STRIP.x + 14, STRIP.y + 33, (text_style){.color = DIM},
                "You fire the way that you last walked. An enemy chases a player whose ring it is in.");
    const text_style heading = {DIM, .align = ALIGN_RIGHT};
    float y = 71;
    canvas_text(c, PANEL_RIGHT - 90, y, heading, "kills");
    canvas_text(c, PANEL_RIGHT, y, heading, "bites");
    /* The panel has room for one group of seats, so it shows the player's own. */
    const uint32_t first = (frame->seat ? frame->seat - 1U : 0) / CROWD_SEATS * CROWD_SEATS + 1;
    for (tr_seat seat = (tr_seat)first; seat < (tr_seat)(first + CROWD_SEATS); seat++) {
        const Score *score = TR_READ_AS(world, crowd_player(world, seat), Score);
        if (score) {
            const text_style number = {seat_color(seat), .align = ALIGN_RIGHT};
            y += 14;
            canvas_text(c, PANEL_LEFT, y, (text_style){.color = number.color}, "seat %d%s", seat,
                        seat == frame->seat ? " (you)" : "");
            canvas_text(c, PANEL_RIGHT - 90, y, number, "%" PRIu32, score->kills);
            canvas_text(c, PANEL_RIGHT, y, number, "%" PRIu32, score->bites);
        }
    }
}
