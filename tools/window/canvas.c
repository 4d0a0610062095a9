#include "canvas.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define TURN 6.2831853F
enum { LONGEST_TEXT = 160 };

static Uint8 between(Uint8 from, Uint8 to, float share) {
    return (Uint8)((float)from + (float)(to - from) * SDL_clamp(share, 0, 1));
}

SDL_Color faded(SDL_Color color, float opacity) {
    color.a = between(0, color.a, opacity);
    return color;
}

SDL_Color mixed(SDL_Color from, SDL_Color to, float share) {
    return (SDL_Color){between(from.r, to.r, share), between(from.g, to.g, share), between(from.b, to.b, share),
                       between(from.a, to.a, share)};
}

SDL_FPoint polar(SDL_FPoint from, float angle, float distance) {
    return (SDL_FPoint){from.x + distance * cosf(angle * TURN), from.y + distance * sinf(angle * TURN)};
}

float angle_between(SDL_FPoint from, SDL_FPoint to) {
    return atan2f(to.y - from.y, to.x - from.x) / TURN;
}

bool inside(SDL_FRect box, SDL_FPoint at) {
    return at.x >= box.x && at.x < box.x + box.w && at.y >= box.y && at.y < box.y + box.h;
}

void canvas_flush(canvas *c) {
    if (c->count) {
        SDL_RenderGeometry(c->renderer, c->lettering ? c->font : NULL, c->vertices, c->count, NULL, 0);
    }
    c->count = 0;
}

void canvas_clip(canvas *c, const SDL_FRect *box) {
    canvas_flush(c);
    SDL_RenderSetClipRect(c->renderer, box ? &(SDL_Rect){(int)box->x, (int)box->y, (int)box->w, (int)box->h} : NULL);
}

static void add(canvas *c, bool lettering, const SDL_Vertex *vertices, int count) {
    if (c->lettering != lettering || c->count + count > CANVAS_VERTICES) {
        canvas_flush(c);
    }
    c->lettering = lettering;
    memcpy(c->vertices + c->count, vertices, (size_t)count * sizeof *vertices);
    c->count += count;
}

static SDL_Vertex vertex(SDL_FPoint at, SDL_Color color) {
    return (SDL_Vertex){.position = at, .color = color};
}

/* The strip between the edges p-q and r-s. */
static void strip(canvas *c, SDL_FPoint p, SDL_FPoint q, SDL_Color near, SDL_FPoint r, SDL_FPoint s, SDL_Color far) {
    const SDL_Vertex corners[] = {vertex(p, near), vertex(q, near), vertex(s, far),
                                  vertex(p, near), vertex(s, far),  vertex(r, far)};
    add(c, false, corners, 6);
}

void canvas_triangle(canvas *c, SDL_FPoint p, SDL_FPoint q, SDL_FPoint r, SDL_Color color) {
    add(c, false, (SDL_Vertex[]){vertex(p, color), vertex(q, color), vertex(r, color)}, 3);
}

void canvas_box(canvas *c, SDL_FRect box, SDL_Color color) {
    const float right = box.x + box.w, bottom = box.y + box.h;
    strip(c, (SDL_FPoint){box.x, box.y}, (SDL_FPoint){right, box.y}, color, (SDL_FPoint){box.x, bottom},
          (SDL_FPoint){right, bottom}, color);
}

void canvas_frame(canvas *c, SDL_FRect box, float width, SDL_Color color) {
    canvas_box(c, (SDL_FRect){box.x, box.y, box.w, width}, color);
    canvas_box(c, (SDL_FRect){box.x, box.y + box.h - width, box.w, width}, color);
    canvas_box(c, (SDL_FRect){box.x, box.y + width, width, box.h - 2 * width}, color);
    canvas_box(c, (SDL_FRect){box.x + box.w - width, box.y + width, width, box.h - 2 * width}, color);
}

void canvas_bar(canvas *c, SDL_FRect box, float share, SDL_Color color) {
    canvas_box(c, box, faded(color, 0.18F));
    box.w *= SDL_clamp(share, 0, 1);
    canvas_box(c, box, color);
}

/* Lines and circles fade out over their last pixel, which smooths them without multisampling. */
void canvas_line(canvas *c, SDL_FPoint from, SDL_FPoint to, float width, SDL_Color color) {
    const float across = angle_between(from, to) + 0.25F, core = fmaxf(width - 1, 0) / 2;
    const float edges[] = {-core - 1, -core, core, core + 1};
    const SDL_Color colors[] = {faded(color, 0), color, color, faded(color, 0)};
    for (int i = 0; i < 3; i++) {
        strip(c, polar(from, across, edges[i]), polar(to, across, edges[i]), colors[i],
              polar(from, across, edges[i + 1]), polar(to, across, edges[i + 1]), colors[i + 1]);
    }
}

static void band(canvas *c, SDL_FPoint center, float from, float sweep, float size, float inner, SDL_Color inner_color,
                 float outer, SDL_Color outer_color) {
    const float sides = 8 + 3 * sqrtf(SDL_clamp(size, 0, 900));
    const int steps = (int)ceilf(sides * SDL_clamp(sweep, 0, 1));
    for (int i = 0; i < steps; i++) {
        const float a = from + sweep * (float)i / (float)steps, b = from + sweep * (float)(i + 1) / (float)steps;
        strip(c, polar(center, a, inner), polar(center, b, inner), inner_color, polar(center, a, outer),
              polar(center, b, outer), outer_color);
    }
}

void canvas_disc(canvas *c, SDL_FPoint center, float radius, SDL_Color color) {
    band(c, center, 0, 1, radius, 0, color, radius - 0.5F, color);
    band(c, center, 0, 1, radius, radius - 0.5F, color, radius + 0.5F, faded(color, 0));
}

void canvas_arc(canvas *c, SDL_FPoint center, float radius, float width, float from, float sweep, SDL_Color color) {
    const float core = fmaxf(width - 1, 0) / 2;
    band(c, center, from, sweep, radius, radius - core - 1, faded(color, 0), radius - core, color);
    band(c, center, from, sweep, radius, radius - core, color, radius + core, color);
    band(c, center, from, sweep, radius, radius + core, color, radius + core + 1, faded(color, 0));
}

void canvas_ring(canvas *c, SDL_FPoint center, float radius, float width, SDL_Color color) {
    canvas_arc(c, center, radius, width, 0, 1, color);
}

void canvas_cone(canvas *c, SDL_FPoint center, float radius, float from, float sweep, SDL_Color color) {
    band(c, center, from, sweep, radius, 0, color, radius / 2, faded(color, 0.3F));
    band(c, center, from, sweep, radius, radius / 2, faded(color, 0.3F), radius, faded(color, 0));
}

void canvas_glow(canvas *c, SDL_FPoint center, float radius, SDL_Color color) {
    canvas_cone(c, center, radius, 0, 1, color);
}

static void add_letter(canvas *c, char letter, SDL_FRect to, SDL_Color color) {
    static const SDL_FPoint corners[6] = {{0, 0}, {1, 0}, {1, 1}, {0, 0}, {1, 1}, {0, 1}};
    const SDL_FRect from = font_find(letter);
    SDL_Vertex vertices[6];
    for (int i = 0; i < 6; i++) {
        vertices[i] = (SDL_Vertex){{to.x + corners[i].x * to.w, to.y + corners[i].y * to.h},
                                   color,
                                   {from.x + corners[i].x * from.w, from.y + corners[i].y * from.h}};
    }
    add(c, true, vertices, 6);
}

void canvas_text(canvas *c, float x, float y, text_style style, const char *format, ...) {
    char text[LONGEST_TEXT + 1];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (style.limit > 2 && strlen(text) > (size_t)style.limit) {
        memcpy(text + style.limit - 2, "..", 3);
    }
    const float size = style.size > 0 ? style.size : 1, width = FONT_WIDTH * size;
    SDL_FRect cell = {roundf(x - (float)strlen(text) * width * (float)style.align / 2), roundf(y), width,
                      FONT_HEIGHT * size};
    for (const char *at = text; *at; at++) {
        if (*at != ' ') {
            add_letter(c, *at, cell, style.color);
        }
        cell.x += width;
    }
}
