/* What a server sends of each type, and what a client predicts. One game serves peers, servers and local
 * play: none of this changes the simulation, but that tr_recall heeds `jump`. A type that is not declared is sent
 * whole, and mirrored. */
#ifndef TREERING_REPLICATE_H
#define TREERING_REPLICATE_H

#include <treering/error.h>
#include <treering/fixed.h>
#include <treering/limits.h>

TR_BEGIN_C

typedef enum tr_predict_mode {
    TR_PREDICT_NONE = 0,
    TR_PREDICT_OWN = 1, /* the nodes that the client's seat owns */
    TR_PREDICT_ALL = 2
} tr_predict_mode;

/* An effect's viewers are those who see or own its cause; without a cause, everyone. Its owner is its cause's. */
typedef enum tr_audience { TR_TO_VIEWERS = 0, TR_TO_OWNER = 1, TR_TO_NOBODY = 2 } tr_audience;

typedef struct tr_field_rule {
    const char *field;    /* a path such as "ammo" or "legs[1].at" */
    tr_audience audience; /* the others see zero, or what their own prediction has written */
    tr_fix tolerance;     /* a predicted number that is no further off than this is left as it is */
    tr_fix jump;          /* a value in which it changes by more than this is not interpolated; default no limit */
    uint64_t reserved[2];
} tr_field_rule;

typedef struct tr_replication_desc {
    tr_type type; /* a simulated or timer type; or an effect type, which has only an audience */
    tr_predict_mode predict;
    tr_audience audience;                        /* the others see neither the node nor anything under it */
    bool server_only_awake, server_only_destroy; /* a client skips that hook */
    tr_field_rule fields[TR_MAX_FIELD_RULES];    /* ends at the first without a field; a later one overrides */
    uint64_t reserved[8];
} tr_replication_desc;

/* Before the first step. It replaces what was declared for the type before. */
TR_API tr_status tr_replicate(tr_world *world, const tr_replication_desc *desc);

/* What one seat sees of the world, while a game's `view` function runs. */
typedef struct tr_view tr_view;
typedef void tr_view_fn(tr_world *world, tr_seat seat, tr_view *view, void *context);

/* Shows the seat a subtree, and its ancestors without their other descendants. When the byte budget is short, the
 * subtrees are sent in proportion to their `priority`, which is at least 1. A node that is added twice has the
 * higher one. A stale id is ignored. */
TR_API void tr_view_add(tr_view *view, tr_id node, uint32_t priority);

TR_END_C

#endif
