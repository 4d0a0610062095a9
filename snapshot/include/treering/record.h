/* Recording a world to a replay file, in local play or in a match. Ticks are appended as they become final, so a replay
 * that a crash cuts short still opens. */
#ifndef TREERING_RECORD_H
#define TREERING_RECORD_H

#include <treering/file.h>

TR_BEGIN_C

/* Describes a recording. */
typedef struct tr_record_desc {
    tr_file file;
    uint32_t keyframe_interval; /* ticks between whole states, which a seek starts from; default 1800 */
    uint32_t checksum_interval; /* ticks between checksums; default 1 */
    uint32_t flush_interval;    /* ticks between writes, which is the most that a crash can lose; default 60 */
    uint64_t reserved[8];
} tr_record_desc;

/* Starts recording at the world's final tick. From then on, the state may change only inside a step: edits, loads and
 * corrections give TR_ERR_BUSY. Ticks that are not final can still be rewound and rolled back.
 *
 * An existing file at the path is renamed, as by tr_file_keep. In a match that has not run a tick yet, the renaming
 * waits until the first tick is final. A path that another recording is using gives TR_ERR_IO. */
TR_API tr_status tr_record_start(tr_world *world, const tr_record_desc *desc);

/* Returns the new name of the earlier file that this recording has renamed, or NULL if it has renamed none. The text is
 * valid until the recording ends. */
TR_API const char *tr_record_kept_path(const tr_world *world);

/* Returns the recording's first failure to write, or TR_OK, and sets the world's error to match. Such a failure, like a
 * full disk, ends the writing but never stops play. A world that is not being recorded gives TR_ERR_INVALID. */
TR_API tr_status tr_record_status(tr_world *world);

/* Finishes the file, and returns the first failure of the whole recording. In a world that the caller steps, it first
 * makes the current tick final. Destroying the world finishes the file with the same ticks, but cannot report a
 * failure. */
TR_API tr_status tr_record_stop(tr_world *world);

TR_END_C
#endif
