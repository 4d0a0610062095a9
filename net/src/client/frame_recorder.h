/* Keeps the latest frames that a client's world has shown, for a clip. */
#ifndef TR_CLIENT_FRAME_RECORDER_H
#define TR_CLIENT_FRAME_RECORDER_H

#include "picture.h"
#include "receiver.h"

#include <treering/client.h>

typedef struct tr_frame_recorder {
    tr_frame_observer observer; /* first, so that its callbacks can find the rest */
    const tr_receiver *receiver;
    uint64_t kept_ns;
    tr_clip_frames frames;
    uint64_t keyframe_ns;
    tr_picture last, next; /* `next` gathers effects until its frame is taken */
    tr_bytes scratch;
} tr_frame_recorder;

/* With 0 seconds, it stops and frees all. The source must be that of the receiver's world. */
void tr_frame_recorder_set(tr_frame_recorder *recorder, tr_external_source *source, uint32_t seconds);
/* In client.c. */
const tr_frame_recorder *tr_frame_recorder_of(const tr_client *client);

#endif
