/* While a system or hook runs, rows stay where they are: growth leaves them in the older block, and disposal only
 * marks them. Settling packs the arenas again afterwards. It never allocates. */
#ifndef TR_SETTLE_H
#define TR_SETTLE_H

#include "world.h"

void tr_settle_arenas(tr_world *world);

static inline void tr_unsettle(tr_world *world, tr_arena *arena) {
    if (!arena->unsettled) {
        arena->unsettled = true;
        arena->next_unsettled = world->unsettled;
        world->unsettled = arena;
    }
}

/* Ends the life of every pointer and query. */
static inline void tr_settle(tr_world *world) {
    world->epoch++;
    if (world->unsettled || world->retired.count > 0) {
        tr_settle_arenas(world);
    }
}

/* An edit whose hooks can fail halfway is a small transaction of its own, like a step. */
typedef struct tr_edit {
    bool undoable;
    tr_sequence sequence;
} tr_edit;

/* Call before the first change. Refuses if the hooks would nest too deeply. */
tr_status tr_edit_begin_hooked(tr_world *world, tr_edit *edit, const tr_arena *hooked);
tr_status tr_edit_end_undoable(tr_world *world, const tr_edit *edit);

/* Ends a call that changed the tree. Fails if it was undone. */
static inline tr_status tr_edit_end(tr_world *world, const tr_edit *edit) {
    if (world->busy) {
        return TR_OK;
    }
    tr_settle(world);
    return edit->undoable ? tr_edit_end_undoable(world, edit) : TR_OK;
}

#endif
