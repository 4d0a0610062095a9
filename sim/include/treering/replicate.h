/* Replication: what a server sends of each type, and what a client predicts. A type that is not declared here is sent
 * whole, and is mirrored: the client shows the server's values, and does not predict them.
 *
 * One game serves peers, servers and local play, because none of these settings changes the simulation. The
 * exceptions are `jump` and `wrap`, which tr_recall also uses. */
#ifndef TREERING_REPLICATE_H
#define TREERING_REPLICATE_H

#include <treering/error.h>
#include <treering/fixed.h>
#include <treering/limits.h>

TR_BEGIN_C

/* Which nodes of a type a client predicts. */
typedef enum tr_predict_mode {
    TR_PREDICT_NONE = 0, /* none: all are mirrored */
    TR_PREDICT_OWN = 1,  /* the nodes that the client's seat owns */
    TR_PREDICT_ALL = 2   /* all that the client sees */
} tr_predict_mode;

/* Which clients a server sends a node, field or effect to. An effect's viewers are the seats that see or own its cause,
 * or everyone if it has no cause. An effect's owner is the owner of its cause. */
typedef enum tr_audience { TR_TO_VIEWERS = 0, TR_TO_OWNER = 1, TR_TO_NOBODY = 2 } tr_audience;

/* Sets how one field of a type is sent, corrected and interpolated. */
typedef struct tr_field_rule {
    const char *field;    /* a path such as "ammo" or "legs[1].at" */
    tr_audience audience; /* other clients see zero, or what their own prediction has written */
    tr_fix tolerance;     /* a predicted number within this distance of the server's is not corrected */
    tr_fix jump;          /* if the field changes by more, the value is not interpolated; default no limit */
    /* The period of a number that wraps, such as 2 * TR_FIX_PI for an angle. It is then interpolated the short way
     * round, and `tolerance` and `jump` are measured that way too. Default: it does not wrap. */
    tr_fix wrap;
    /* A client that mirrors the node gets this fixed-point or float field rounded to a multiple of `quantum`, which
     * takes fewer bytes. The simulation is not rounded, and nor is what a client predicts. Default: it is sent exactly.
     */
    tr_fix quantum;
} tr_field_rule;

/* Describes how one type is replicated. */
typedef struct tr_replication_desc {
    tr_type type; /* a simulated or timer type; or an effect type, for which only `audience` applies */
    tr_predict_mode predict;
    tr_audience audience;                        /* other clients see neither the node nor its subtree */
    bool server_only_awake, server_only_destroy; /* a client skips that hook */
    tr_field_rule fields[TR_MAX_FIELD_RULES];    /* ends at the first null `field`; later rules override */
    uint64_t reserved[8];
} tr_replication_desc;

/* Declares how a type is replicated, in place of any earlier declaration for it. Call this before the first step. */
TR_API tr_status tr_replicate(tr_world *world, const tr_replication_desc *desc);

/* The set of nodes that one seat sees. It is valid only while the game's `view` function runs. */
typedef struct tr_view tr_view;

/* Picks the nodes that a seat sees, by calling tr_view_add. It may read the world but not change it. */
typedef void tr_view_fn(tr_world *world, tr_seat seat, tr_view *view, void *context);

/* Shows the seat a node's subtree, and the node's ancestors without their other descendants. When the byte budget is
 * short, subtrees are sent in proportion to their `priority`, which is at least 1. Nodes that have a past take
 * equal turns instead, as long as the past covers their wait. A node that is added twice gets the higher priority. A
 * stale id is ignored. */
TR_API void tr_view_add(tr_view *view, tr_id node, uint32_t priority);

TR_END_C

#endif
