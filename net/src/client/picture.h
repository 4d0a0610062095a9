/* A picture is all that one frame showed of a world. A clip stores each as a *frame*: the items of a state, against the
 * picture before. docs/clips.md gives the bytes. */
#ifndef TR_CLIENT_PICTURE_H
#define TR_CLIENT_PICTURE_H

#include "net/src/replication/wire.h"
#include "snapshot/src/present/source.h"

typedef struct tr_picture_item {
    tr_record record; /* as in tr_update */
    uint32_t value;   /* where its packed value starts in `values` */
} tr_picture_item;

typedef struct tr_picture {
    TR_LIST(tr_picture_item) nodes, effects;
    tr_bytes values;
    tr_map by_id; /* of the nodes */
} tr_picture;

typedef struct tr_clip_frame {
    uint64_t time_ns;
    tr_tick now;
    tr_instant drawn;
    bool stale;
    bool key; /* it is against an empty picture */
    tr_bytes items;
} tr_clip_frame;

/* Oldest first. The first is a keyframe. */
typedef TR_LIST(tr_clip_frame) tr_clip_frames;

void tr_picture_clear(tr_picture *picture);
void tr_picture_release(tr_picture *picture, const tr_allocator *allocator);
/* Adds a node or an effect, and returns the room for its value. NULL if memory runs out. */
uint8_t *tr_picture_add(tr_picture *picture, const tr_allocator *allocator, const tr_update *item, uint32_t size);
/* NULL if it has no such node. */
const tr_picture_item *tr_picture_find(const tr_picture *picture, tr_id node);

/* Sets the frame's items. False if memory runs out. */
bool tr_picture_encode(const tr_world *world, const tr_picture *picture, const tr_picture *before,
                       tr_clip_frame *frame);
/* TR_ERR_DAMAGED, TR_ERR_NO_MEMORY, or TR_ERR_LIMIT if the values would take more than `most` bytes. */
tr_status tr_picture_decode(const tr_world *world, tr_picture *picture, const tr_picture *before,
                            const tr_clip_frame *frame, uint64_t most);

/* Frees the first `count` frames. */
void tr_clip_frames_drop(tr_clip_frames *frames, const tr_allocator *allocator, uint32_t count);
void tr_clip_frames_release(tr_clip_frames *frames, const tr_allocator *allocator);
/* Appends a frame with a copy of these items. False if memory runs out. */
bool tr_clip_frames_add(tr_clip_frames *frames, const tr_allocator *allocator, tr_clip_frame frame, tr_reader items);

#endif
