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

/* Starts at the world's final tick. From then on the state changes only inside a step: edits, loads and
 * corrections give TR_ERR_BUSY. Ticks that are not final can still be rewound and rolled back. */
TR_API tr_status tr_record_start(tr_world *world, const tr_record_desc *desc);

/* A failure to write, such as a full disk, ends the writing but never stops play. This returns it, and sets the
 * world's error. */
TR_API tr_status tr_record_status(tr_world *world);

/* Finishes the file, and returns the first failure of the whole recording. In local play, it first makes the
 * present final. Destroying the world finishes the file too, with the ticks that are final. */
TR_API tr_status tr_record_stop(tr_world *world);

TR_END_C
#endif
