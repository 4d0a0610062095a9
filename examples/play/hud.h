/* The scores, and what a player has. */
#ifndef HUD_H
#define HUD_H

#include "stage.h"

/* The panel, with its heading. */
void hud_draw_panel(canvas *c, const char *title, const char *first_line, const char *second_line);
/* At its foot. */
void hud_draw_hint(canvas *c, const char *hint);
/* The best few, and always `own`. */
void hud_draw_scores(canvas *c, const stage *s, tr_seat own);
/* Under the field: health, weapons, items and perks, each with its key. */
void hud_draw_kit(canvas *c, const stage *s, tr_seat own);
/* Across the field. */
void hud_draw_banner(canvas *c, const char *title, const char *detail);

#endif
