/* Recording a world to a replay, in local play or in a match. Ticks are appended as they become final, so a replay
 * that a crash cuts short still opens. */
#ifndef TREERING_RECORD_H
#define TREERING_RECORD_H

#include <treering/file.h>

TR_BEGIN_C

typedef struct tr_record_desc {
    tr_file file;
    uint32_t keyframe_interval; /* ticks between whole states, which a seek starts from; default 1800 */
    uint32_t checksum_interval; /* default 1 */
    uint32_t flush_interval;    /* the most ticks that a crash can lose; default 60 */
    uint64_t reserved[8];
} tr_record_desc;

/* Starts recording at the world's final tick. From then on the state changes only inside a step: edits, loads and
 * corrections give TR_ERR_BUSY. Ticks that are not final can still be rewound and rolled back.
 *
 * A file that is at the path is kept, as by tr_file_keep. A path that another recording is using gives TR_ERR_IO. A
 * match that has yet to run a tick moves that file only once its first is final. */
TR_API tr_status tr_record_start(tr_world *world, const tr_record_desc *desc);

/* Gives the name under which this recording has kept an earlier file, or NULL if it has moved none. The text is valid
 * until the recording ends. */
TR_API const char *tr_record_kept_path(const tr_world *world);

/* A failure to write, such as a full disk, ends the writing but never stops play. This returns it, and sets the
 * world's error. */
TR_API tr_status tr_record_status(tr_world *world);

/* Finishes the file, and returns the first failure of the whole recording. In local play, it first makes the
 * present final. Destroying the world finishes the file with the same ticks, but cannot report a failure. */
TR_API tr_status tr_record_stop(tr_world *world);

TR_END_C
#endif
