/* Running hooks and event subscribers. Outside a step, a call whose hooks can fail halfway is a small transaction
 * of its own, like a step. */
#ifndef TR_HOOK_H
#define TR_HOOK_H

#include "compact.h"

/* The part of the run context that a hook replaces, saved for its caller. */
typedef struct tr_caller_frame {
    tr_id cause;
    const uint8_t *access;
} tr_caller_frame;

static inline tr_caller_frame tr_hook_enter(tr_world *world, const tr_type_info *info, tr_id cause) {
    const tr_caller_frame outer = {world->run.cause, world->run.access};
    if (info->category == TR_LOCAL) {
        world->run.access = world->registry.view_access;
    } else if (world->run.access == world->registry.idle_access) {
        world->run.access = world->registry.sim_access;
    }
    world->run.cause = cause;
    world->run.depth++;
    return outer;
}

static inline void tr_hook_leave(tr_world *world, tr_caller_frame outer) {
    world->run.depth--;
    world->run.cause = outer.cause;
    world->run.access = outer.access;
}

/* What is needed to undo an edit. With `undoable` false, no transaction was begun. */
typedef struct tr_edit {
    bool undoable;
    tr_sequence sequence;
    uint32_t effects, messages, tapped; /* how many entries the outboxes had */
} tr_edit;

/* Ends the run of edits so far, so that what follows can be undone on its own. */
tr_status tr_edit_begin(tr_world *world, tr_edit *edit);
/* Call before the first change of a call that will run hooks. Refuses if they would nest too deeply. */
tr_status tr_edit_begin_hooked(tr_world *world, tr_edit *edit, const tr_type_info *hooked);
/* Undoes everything since `edit` began. The world must be compacted. */
void tr_edit_abort(tr_world *world, const tr_edit *edit);
tr_status tr_edit_end_undoable(tr_world *world, const tr_edit *edit);

/* Ends a call that changed the tree. Fails if it was undone. */
static inline tr_status tr_edit_end(tr_world *world, const tr_edit *edit) {
    if (world->run.depth) {
        return TR_OK;
    }
    tr_compact(world);
    return edit->undoable ? tr_edit_end_undoable(world, edit) : TR_OK;
}

#endif
