/* What a driver or the determinism check needs of a recording, beyond record.h. */
#ifndef TR_RECORDER_H
#define TR_RECORDER_H

#include <treering/record.h>

bool tr_is_recording(const tr_world *world);

typedef enum tr_recordability {
    TR_RECORDABLE,
    /* The driver may yet load another first state. A recording can start, but waits with its first keyframe until the
     * world is recordable, and until then does not stand in the way of a load. */
    TR_PROVISIONAL,
    TR_UNRECORDABLE
} tr_recordability;

/* `why` is for the error, with TR_UNRECORDABLE, and must be a constant. Only a world's first call can fail, for lack of
 * memory. */
tr_status tr_set_recordability(tr_world *world, tr_recordability recordability, const char *why);
/* Whether a recording has begun with a state, so that a load would have to end it. */
bool tr_recording_has_state(const tr_world *world);

/* Ends the recording with the next tick, which could not be run, and so has no checksum. That tick's inputs must be
 * stored in its tick record, and its commands submitted. The present must be final. */
tr_status tr_recorder_finish_with_next_tick(tr_world *world);

#endif
