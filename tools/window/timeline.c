#include "timeline.h"
#include "theme.h"

#include <math.h>

enum { SLOWEST = -3, FASTEST = 3 };
static const SDL_FRect BACK = {26, 656, 36, 36}, PLAY = {66, 656, 36, 36}, FORWARD = {106, 656, 36, 36};

timeline timeline_of(tr_replay_info info, const tr_game *game) {
    return (timeline){.info = info,
                      .tick_rate = game->tick_rate ? game->tick_rate : TR_DEFAULT_TICK_RATE,
                      .length = info.last_tick - info.first_tick};
}

static void step(timeline *t, bool forward, uint64_t ticks) {
    t->at = forward ? t->at + SDL_min(ticks, t->length - t->at) : t->at - SDL_min(ticks, t->at);
    t->paused = true;
}

static void toggle(timeline *t) {
    t->at = t->paused && t->at == t->length ? 0 : t->at;
    t->paused = !t->paused;
}

static void drag_to(timeline *t, Sint32 x) {
    const double share = ((float)x - TIMELINE_TRACK.x) / TIMELINE_TRACK.w;
    t->at = share >= 1 ? t->length : (uint64_t)round(fmax(share, 0) * (double)t->length);
}

static void press_key(timeline *t, const SDL_KeyboardEvent *event) {
    const SDL_Scancode key = event->keysym.scancode;
    if (key == SDL_SCANCODE_SPACE && !event->repeat) {
        toggle(t);
    } else if (key == SDL_SCANCODE_LEFT || key == SDL_SCANCODE_RIGHT) {
        step(t, key == SDL_SCANCODE_RIGHT, event->keysym.mod & KMOD_SHIFT ? t->tick_rate : 1);
    } else if (key == SDL_SCANCODE_HOME || key == SDL_SCANCODE_END) {
        step(t, key == SDL_SCANCODE_END, t->length);
    } else if (key == SDL_SCANCODE_UP) {
        t->speed += t->speed < FASTEST;
    } else if (key == SDL_SCANCODE_DOWN) {
        t->speed -= t->speed > SLOWEST;
    }
}

static void click(timeline *t, const SDL_MouseButtonEvent *event) {
    const SDL_FPoint at = {(float)event->x, (float)event->y};
    /* The knob overhangs both ends. */
    t->dragging =
        inside((SDL_FRect){TIMELINE_TRACK.x - 10, TIMELINE_TRACK.y, TIMELINE_TRACK.w + 20, TIMELINE_TRACK.h}, at);
    if (t->dragging) {
        drag_to(t, event->x);
    } else if (inside(PLAY, at)) {
        toggle(t);
    } else if (inside(BACK, at) || inside(FORWARD, at)) {
        step(t, inside(FORWARD, at), 1);
    }
}

void timeline_handle(timeline *t, const SDL_Event *event) {
    if (event->type == SDL_KEYDOWN) {
        press_key(t, &event->key);
    } else if (event->type == SDL_MOUSEBUTTONDOWN && event->button.button == SDL_BUTTON_LEFT) {
        click(t, &event->button);
    } else if (event->type == SDL_MOUSEBUTTONUP && event->button.button == SDL_BUTTON_LEFT) {
        t->dragging = false;
    } else if (event->type == SDL_MOUSEMOTION && t->dragging) {
        drag_to(t, event->motion.x);
    }
}

void timeline_advance(timeline *t, uint64_t now_ns) {
    const double seconds = t->advanced_ns ? fmin((double)(now_ns - t->advanced_ns) / CLI_SECOND_NS, 0.25) : 0;
    t->advanced_ns = now_ns;
    if (!t->paused && !t->dragging) {
        double ticks;
        t->fraction = modf(t->fraction + ldexp(seconds * t->tick_rate, t->speed), &ticks);
        step(t, true, (uint64_t)ticks);
        t->paused = t->at == t->length;
    }
}

static float x_of(const timeline *t, uint64_t at) {
    return TIMELINE_TRACK.x + (t->length ? TIMELINE_TRACK.w * (float)at / (float)t->length : 0);
}

/* Returns its middle. */
static SDL_FPoint draw_button(canvas *c, SDL_FRect box, SDL_FPoint pointer) {
    canvas_box(c, box, faded(EDGE, inside(box, pointer) ? 1 : 0.5F));
    return (SDL_FPoint){box.x + box.w / 2, box.y + box.h / 2};
}

/* A negative size points to the left. */
static void draw_arrow(canvas *c, SDL_FPoint at, float size, SDL_Color color) {
    canvas_triangle(c, (SDL_FPoint){at.x - size + 1, at.y - size}, (SDL_FPoint){at.x - size + 1, at.y + size},
                    (SDL_FPoint){at.x + size, at.y}, color);
}

static void draw_buttons(canvas *c, const timeline *t, SDL_FPoint pointer) {
    const SDL_FPoint back = draw_button(c, BACK, pointer), play = draw_button(c, PLAY, pointer),
                     forward = draw_button(c, FORWARD, pointer);
    draw_arrow(c, back, -6, BRIGHT);
    canvas_box(c, (SDL_FRect){back.x - 8, back.y - 6, 2, 12}, BRIGHT);
    draw_arrow(c, forward, 6, BRIGHT);
    canvas_box(c, (SDL_FRect){forward.x + 6, forward.y - 6, 2, 12}, BRIGHT);
    if (t->paused) {
        draw_arrow(c, play, 8, CYAN);
    } else {
        canvas_box(c, (SDL_FRect){play.x - 6, play.y - 8, 4, 16}, CYAN);
        canvas_box(c, (SDL_FRect){play.x + 2, play.y - 8, 4, 16}, CYAN);
    }
}

void timeline_draw(canvas *c, const timeline *t, SDL_FPoint pointer) {
    const SDL_FRect track = TIMELINE_TRACK;
    const SDL_FPoint knob = {x_of(t, t->at), track.y + track.h / 2};
    const uint64_t seconds = t->at / t->tick_rate;
    draw_card(c, STRIP);
    draw_buttons(c, t, pointer);
    canvas_bar(c, (SDL_FRect){track.x, knob.y - 3, track.w, 6}, (knob.x - track.x) / track.w, CYAN);
    for (uint32_t i = 0; i < t->info.keyframe_count; i++) {
        canvas_box(c, (SDL_FRect){x_of(t, t->info.keyframes[i] - t->info.first_tick), knob.y - 7, 1, 14}, DIM);
    }
    canvas_glow(c, knob, 16, faded(CYAN, 0.6F));
    canvas_disc(c, knob, 7, BRIGHT);
    canvas_text(c, track.x - 1, track.y + 32, (text_style){.color = BRIGHT},
                "%" PRIu64 ":%02" PRIu64 "  tick %" PRIu64 " of %" PRIu64 "  %gx", seconds / 60, seconds % 60,
                t->info.first_tick + t->at, t->info.last_tick, ldexp(1, t->speed));
    canvas_text(c, track.x + track.w, track.y + 32, (text_style){DIM, .align = ALIGN_RIGHT},
                "Space pauses, left/right step, down/up: speed");
}
