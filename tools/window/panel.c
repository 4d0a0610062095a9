#include "panel.h"
#include "theme.h"

void panel_draw(canvas *c, const char *title, const char *first_line, const char *second_line) {
    const text_style aside = {DIM, .align = ALIGN_RIGHT, .limit = 27};
    draw_card(c, PANEL);
    canvas_text(c, PANEL_LEFT - 2, PANEL.y + 10, (text_style){BRIGHT, .size = 2}, "%s", title);
    canvas_text(c, PANEL_RIGHT, PANEL.y + 9, aside, "%s", first_line);
    canvas_text(c, PANEL_RIGHT, PANEL.y + 25, aside, "%s", second_line);
    canvas_box(c, (SDL_FRect){PANEL.x, PANEL.y + 50, PANEL.w, 1}, EDGE);
}

void panel_draw_hint(canvas *c, const char *hint) {
    const float y = PANEL.y + PANEL.h - 25;
    canvas_box(c, (SDL_FRect){PANEL.x, y, PANEL.w, 1}, EDGE);
    canvas_text(c, PANEL.x + PANEL.w / 2, y + 5, (text_style){DIM, .align = ALIGN_CENTER}, "%s", hint);
}

void panel_draw_banner(canvas *c, const char *title, const char *detail) {
    const float x = FIELD.x + FIELD.w / 2, y = FIELD.y + 90;
    canvas_box(c, (SDL_FRect){FIELD.x + 2, y, FIELD.w - 4, 76}, faded(NIGHT, 0.75F));
    canvas_text(c, x, y + 11, (text_style){BRIGHT, ALIGN_CENTER, .size = 2}, "%s", title);
    canvas_text(c, x, y + 48, (text_style){DIM, ALIGN_CENTER, .limit = 104}, "%s", detail);
}
