/* Drawing the arena, back to front. */
#ifndef FIELD_H
#define FIELD_H

#include "presenter.h"

/* field.c: draws the whole field. `own` is the seat to label as the person's, or 0. */
void field_draw(canvas *c, const presenter *s, tr_seat own, bool ghosts);
void field_draw_item(canvas *c, SDL_FPoint at, ItemKind kind);

/* fighters.c */
void field_draw_ghosts(canvas *c, const presenter *s);
void field_draw_bullets(canvas *c, const presenter *s);
void field_draw_players(canvas *c, const presenter *s, tr_seat own);

/* flashes.c */
void field_draw_flashes(canvas *c, const presenter *s);

/* For each of the scene's children of a type. */
#define EACH_IN_SCENE(node, world, type) \
    for (tr_id node = tr_first_child(world, tr_scene(world), type); (node).bits; (node) = tr_next_sibling(world, node))

#endif
