/* Seeking in slices of time, so that the server can report progress, and the page can change its mind. */
#ifndef VIEW_SEEK_H
#define VIEW_SEEK_H

#include "viewer.h"

/* The time that one request may take, and how far its work has come if that was not enough. */
typedef struct view_slice {
    uint64_t deadline_ns;
    double progress; /* from 0 to 1 */
} view_slice;

/* Where the state of a tick can be had. */
typedef enum view_source {
    VIEW_KEYFRAME,         /* the tick is a keyframe */
    VIEW_PLAYED,           /* the world is at the tick */
    VIEW_DIVERGED,         /* the world is at the tick, but not as recorded; the replay's error says how */
    VIEW_EARLIER_KEYFRAME, /* nowhere: no game is run for it, or the replay's error says why its step failed */
    VIEW_PENDING,          /* the slice is over, and the same call will go on from here */
    VIEW_UNREADABLE        /* the replay's error says why */
} view_source;

/* Brings the replay's world, if it has one, towards a tick of the replay. Every call makes some progress. */
view_source view_seek(const viewer *v, tr_replay *replay, tr_tick tick, view_slice *slice);
/* Takes the state that a seek has led to. Prints the reason if it returns NULL. */
tr_snapshot *view_take(tr_replay *replay, const char *path, tr_tick tick, view_source source);

static inline bool view_is_recorded(view_source source) {
    return source == VIEW_KEYFRAME || source == VIEW_PLAYED;
}

#endif
