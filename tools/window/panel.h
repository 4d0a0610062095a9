/* The parts of the window that every screen has. */
#ifndef PANEL_H
#define PANEL_H

#include "canvas.h"

/* Draws the empty panel, with its heading. */
void panel_draw(canvas *c, const char *title, const char *first_line, const char *second_line);
/* Draws a line at the foot of the panel. */
void panel_draw_hint(canvas *c, const char *hint);
/* Draws a message across the field. */
void panel_draw_banner(canvas *c, const char *title, const char *detail);

#endif
