/* The file that --trace asks for, in the Chrome trace format. */
#ifndef TRACE_H
#define TRACE_H

#include "cli.h"

/* A trace has one track for each world. Tracks 1 to TR_MAX_SEATS are those of the seats. */
enum { TRACE_UNSEATED = 0, TRACE_SERVER = TR_MAX_SEATS + 1, TRACE_REPLAY, TRACE_TRACKS };

typedef struct trace_track {
    struct cli_trace *trace;
    tr_profiler next;                        /* a world has only one profiler, so the track passes everything on */
    uint64_t began_ns[TR_ZONE_ROLLBACK + 1]; /* by kind, since a zone never lies within one of its own kind */
    bool named;
} trace_track;

/* Starts as zero, except for `path`. The file is made at the first tick. A failure is printed once, when it happens,
 * and ends the trace but not the match. */
typedef struct cli_trace {
    const char *path;
    FILE *file;
    bool failed;
    uint64_t origin_ns;
    trace_track tracks[TRACE_TRACKS];
} cli_trace;

/* Returns a profiler that writes to one track, and also calls `next`, which may be NULL. The trace must not move. */
tr_profiler trace_profiler(cli_trace *trace, uint32_t track, const tr_profiler *next);
/* Finishes the file. Returns `code`, or CLI_BAD_USAGE in place of success if the trace has failed. */
cli_exit trace_close(cli_trace *trace, cli_exit code);

#endif
