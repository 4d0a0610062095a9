/* The scores, and what a player has. */
#ifndef HUD_H
#define HUD_H

#include "presenter.h"

/* Draws the highest scores, and always that of seat `own`. */
void hud_draw_scores(canvas *c, const presenter *s, tr_seat own);
/* Draws the strip under the field: health, weapons, items and perks, each with its key. */
void hud_draw_equipment(canvas *c, const presenter *s, tr_seat own);

#endif
