/* What a world keeps of a registered type. */
#ifndef TR_TYPE_H
#define TR_TYPE_H

#include "layout.h"

#include <treering/event.h>
#include <treering/foreign.h>
#include <treering/recall.h>
#include <treering/replicate.h>
#include <treering/type.h>

typedef struct tr_subscriber {
    tr_event_fn *call;
    void *user;
    bool server_only; /* the game's declaration, for a layer above; the simulation reads only `disabled` */
    bool disabled;
} tr_subscriber;

/* What tr_replicate has declared. */
typedef struct tr_replication {
    tr_predict_mode predict;
    tr_audience audience;
    bool server_only_awake, server_only_destroy;
    tr_field_rule *rules; /* one for each leaf, without its path; or NULL */
} tr_replication;

typedef struct tr_type_info {
    char name[TR_MAX_NAME + 1];
    tr_category category;
    tr_layout layout;  /* of a value, which for a timer or message ends in its schedule */
    tr_layout payload; /* of the user's struct alone, in the categories that have a payload */
    uint32_t capacity;
    uint16_t birth_flags;
    uint16_t forbidden_parent_flags; /* a node with one of these flags cannot be the parent of this type */
    bool unpooled;
    bool has_no_history; /* it is never rewound, and only journalled so that a step or hook that fails can be undone */
    bool hidden;         /* hangs on the scene, but is not listed among its children */
    bool tracks_pending; /* its arena keeps `pending` */
    bool handled;        /* a system handles its Start, timers, messages or commands */
    tr_awake_fn *awake;
    tr_destroy_fn *destroy;
    void *user;
    TR_LIST(tr_subscriber) subscribers;
    tr_foreign_desc foreign;
    tr_bytes first_foreign_image; /* its rows as first saved, for loading a file from before it was added */
    tr_past_desc past;
    tr_replication replication;
} tr_type_info;

static inline bool tr_is_scheduled(tr_category category) {
    return category == TR_TIMER || category == TR_MESSAGE;
}

/* Whether the type's rows are only storage, which users never see as nodes. Their number may differ between machines.
 */
static inline bool tr_is_storage(const tr_type_info *info) {
    return info->category == TR_FOREIGN || info->category == TR_PAST;
}

/* The field table that the game registered, without the fields that the engine adds to it. It is empty for the
 * categories that have none. */
static inline const tr_layout *tr_declared_layout(const tr_type_info *info) {
    return info->category == TR_SIMULATED ? &info->layout : &info->payload;
}

/* NULL is harmless. */
void tr_type_info_free(tr_type_info *info, const tr_allocator *allocator);

/* Names a category for messages, such as "a timer type". */
const char *tr_category_phrase(tr_category category);

#endif
