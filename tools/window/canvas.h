/* Shapes and text, gathered into triangles for SDL_RenderGeometry. Units are the pixels of an unscaled window, and
 * angles are in turns, clockwise from the right. */
#ifndef CANVAS_H
#define CANVAS_H

#include "font.h"

#include <stdbool.h>

enum { CANVAS_VERTICES = 3 * 2048 };

typedef struct canvas {
    SDL_Renderer *renderer;
    SDL_Texture *font;
    bool lettering; /* the waiting triangles are text */
    int count;
    SDL_Vertex vertices[CANVAS_VERTICES];
} canvas;

typedef enum text_align { ALIGN_LEFT, ALIGN_CENTER, ALIGN_RIGHT } text_align;

typedef struct text_style {
    SDL_Color color;
    text_align align;
    float size; /* default 1 */
    int limit;  /* letters; default as many as cross the window */
} text_style;

SDL_Color faded(SDL_Color color, float opacity);
SDL_Color mixed(SDL_Color from, SDL_Color to, float share);
SDL_FPoint polar(SDL_FPoint from, float angle, float distance);
float angle_between(SDL_FPoint from, SDL_FPoint to);
bool inside(SDL_FRect box, SDL_FPoint at);

void canvas_flush(canvas *c);
/* NULL for the whole window. */
void canvas_clip(canvas *c, const SDL_FRect *box);

void canvas_triangle(canvas *c, SDL_FPoint p, SDL_FPoint q, SDL_FPoint r, SDL_Color color);
void canvas_box(canvas *c, SDL_FRect box, SDL_Color color);
void canvas_frame(canvas *c, SDL_FRect box, float width, SDL_Color color);
/* A bar that is filled from the left, by a share from 0 to 1. */
void canvas_bar(canvas *c, SDL_FRect box, float share, SDL_Color color);
void canvas_line(canvas *c, SDL_FPoint from, SDL_FPoint to, float width, SDL_Color color);
void canvas_disc(canvas *c, SDL_FPoint center, float radius, SDL_Color color);
void canvas_ring(canvas *c, SDL_FPoint center, float radius, float width, SDL_Color color);
void canvas_arc(canvas *c, SDL_FPoint center, float radius, float width, float from, float sweep, SDL_Color color);
/* Light that fades to nothing at the radius. */
void canvas_glow(canvas *c, SDL_FPoint center, float radius, SDL_Color color);
void canvas_cone(canvas *c, SDL_FPoint center, float radius, float from, float sweep, SDL_Color color);
/* `y` is the top of the line. */
void canvas_text(canvas *c, float x, float y, text_style style, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

#endif
