/* What the page shows of one tick: each file's state, their common tree, and what has changed or differs. */
#ifndef VIEW_FRAME_H
#define VIEW_FRAME_H

#include "cli/files/tree.h"
#include "seek.h"
#include "viewer.h"

/* The bits of cli_branch.marks. page/marks.mjs has the same list. */
typedef enum view_mark {
    MARK_CHANGED = 1, /* since the state before */
    MARK_BORN = 2,
    MARK_CHANGED_BELOW = 4,
    MARK_DIFFERS = 8, /* between the two files */
    MARK_DIFFERS_BELOW = 16,
    MARK_ONLY_A = 32,
    MARK_ONLY_B = 64
} view_mark;

typedef struct view_side {
    cli_state state;
    view_source source;
    tr_error problem; /* why the game does not reproduce the tick that was asked for, if it does not */
} view_side;

/* Starts as zero. */
typedef struct view_frame {
    bool started, whole; /* it is on the way to `tick`, and it has arrived */
    tr_tick tick;
    tr_tick candidate; /* the tick whose states are sought, which is later if `tick` has none to compare */
    bool out_of_candidates;
    view_side sides[2];
    cli_state before;    /* the first file's state one tick earlier, or without the game one keyframe; may be empty */
    bool before_unknown; /* the game does not reproduce that state, so it would give wrong marks */
    cli_tree tree;
    json_t *differences; /* the first few; NULL if no two states are compared */
    uint32_t differing;  /* nodes */
} view_frame;

typedef enum view_result { VIEW_DONE, VIEW_UNFINISHED, VIEW_REFUSED } view_result;

/* Brings the frame to a tick of the timeline. With VIEW_REFUSED, the reason has been printed. */
view_result view_frame_move(view_frame *frame, viewer *v, tr_tick tick, view_slice *slice);
/* Whether `before` is empty, though the file has such a state. That is so after a jump to a keyframe. */
bool view_frame_lacks_before(const view_frame *frame, const viewer *v);
/* Fetches that state, which can take as long as playing from one keyframe to the next. */
view_result view_frame_fetch_before(view_frame *frame, viewer *v, view_slice *slice);
void view_frame_clear(view_frame *frame);

#endif
