/* What tr_present keeps between frames. */
#ifndef TR_PRESENTER_H
#define TR_PRESENTER_H

#include "shadow.h"
#include "sim/src/store/extension.h"

/* An effect that listeners have been told of, and that is neither confirmed nor cancelled yet. */
typedef struct tr_prediction {
    tr_outbox_entry entry;
    uint32_t notified; /* the listeners below this index have been told of it */
    bool pending;      /* the outbox still has it */
    bool abandoned;    /* a load has replaced the history, so its tick no longer gives a deadline */
    bool done;
} tr_prediction;

typedef struct tr_parked {
    tr_id node;       /* the simulated one that has vanished */
    tr_tick deadline; /* the latest tick at which a stamped spawn could bring the node back */
    bool was_final;   /* it has been alive in a final tick, so no re-run can create it again */
} tr_parked;

typedef struct tr_presenter {
    tr_extension extension;
    tr_tracker tracker;         /* of what has changed since the latest frame */
    tr_external_source *source; /* may be NULL */
    struct {
        bool driven;
        tr_tick tick;
        double fraction; /* of the next tick that has passed */
    } timing;
    TR_LIST(tr_listener_desc) listeners;
    uint32_t caught_up;    /* the listeners from this index on are new, and must be told of the existing nodes */
    bool reporting;        /* a listener may be running */
    tr_typeset unlistened; /* the types that have lost a listener since the latest sweep */
    tr_typeset shadowed;
    TR_LIST(tr_shadow) shadows; /* by type */
    tr_changes changes;
    tr_shown_time shown;
    tr_tick shown_final;
    TR_LIST(tr_prediction) predictions;
    tr_map by_id; /* of the predictions */
    TR_LIST(tr_parked) parked;
} tr_presenter;

/* Whether every tick up to `deadline` is final, so that a missing effect or node can no longer return. */
static inline bool tr_is_overdue(const tr_world *world, tr_tick deadline) {
    return world->history.final >= TR_MIN(deadline, world->history.furthest);
}

/* A stamped spawn or effect may recur on a later tick, so it is given up only after `history` more ticks. */
static inline tr_tick tr_slip_deadline(const tr_world *world, tr_tick tick) {
    return tick + TR_MIN(world->history.length, UINT64_MAX - tick);
}

/* NULL if there is none. */
static inline tr_frame_observer *tr_frame_observer_of(const tr_presenter *presenter) {
    return presenter->source ? presenter->source->observer : NULL;
}

/* presenter.c */
/* The world's presenter, made on first use. NULL, with the error set, if memory runs out. */
tr_presenter *tr_presenter_of(tr_world *world);
/* NULL if the world has none yet. */
tr_presenter *tr_presenter_find(const tr_world *world);
/* Starts to follow a type's changes. False if memory runs out. */
bool tr_presenter_shadow(tr_presenter *presenter, tr_world *world, uint32_t type);
/* Stops following them, and frees the type's shadow. */
void tr_presenter_unshadow(tr_presenter *presenter, tr_world *world, uint32_t type);
/* Refuses a call from a system, hook or callback. Unlike tr_require_clock, it allows one while a match drives the
 * world. */
tr_status tr_require_presentable(tr_world *world, const char *call);

/* listeners.c */
/* Drops the removed listeners, and what was kept for the types that now have none. No report may be running. */
void tr_listeners_sweep(tr_presenter *presenter, tr_world *world);

/* effects.c */
/* False if memory runs out. Reporting then cannot fail. */
bool tr_effects_prepare(tr_presenter *presenter, tr_world *world);
void tr_effects_report(tr_presenter *presenter, tr_world *world);
/* Drops the queued and predicted effects of a type, and keeps no more of them. */
void tr_effects_forget(tr_presenter *presenter, tr_world *world, uint32_t type);

/* parking.c */
/* Whether local nodes hang on a node of the type. Its shadow then tells when to park them. */
bool tr_parking_needs_shadow(const tr_world *world, uint32_t type);
/* Starts to shadow the types of the nodes that have got a proxy since the last frame. */
tr_status tr_parking_scan(tr_presenter *presenter, tr_world *world);
/* Parks the local nodes under each vanished node, and unparks those whose node is back. */
tr_status tr_parking_update(tr_presenter *presenter, tr_world *world);
/* Disposes of the parked nodes whose simulated node can no longer return. */
tr_status tr_parking_expire(tr_presenter *presenter, tr_world *world);

#endif
