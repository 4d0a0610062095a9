/* Some ticks cannot be judged by themselves: they have no checksum, or one that a patch has made useless. A second
 * world then plays from the keyframe before up to the next tick that can, and its result stands for those in between.
 */
#ifndef TR_LOOKAHEAD_H
#define TR_LOOKAHEAD_H

#include "player.h"

/* Starts as zero. Its results cover the ticks from one keyframe to the next. */
typedef struct tr_lookahead {
    tr_player player;
    bool loaded;
    tr_tick keyframe;  /* the keyframe from which the second world has played */
    bool suspect;      /* a checksum did not match, so only the next keyframe can tell */
    tr_tick confirmed; /* the latest tick whose checksum matched */
    tr_fidelity confirmed_as;
    bool finished;    /* it has got to that keyframe, to a divergence, or to the end of the file */
    tr_evidence last; /* of the tick where it finished */
    tr_error divergence;
} tr_lookahead;

/* Finds the fidelity of the replay's own world at its present tick, when that tick's evidence, `own`, is inconclusive.
 * With TR_FIDELITY_DIVERGED, the replay's error says why. */
tr_status tr_look_ahead(tr_replay *replay, const tr_evidence *own, tr_fidelity *fidelity);
/* Makes the second world play from this state of the replay's own world, in place of the keyframe of that tick. */
tr_status tr_lookahead_start_from(tr_replay *replay, const tr_snapshot *state);
void tr_lookahead_destroy(tr_lookahead *ahead, const tr_allocator *allocator);

#endif
