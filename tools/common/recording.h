/* The recording that --record asks for. Without a path, these functions do nothing. */
#ifndef RECORDING_H
#define RECORDING_H

#include "cli.h"

/* Starts as zero, except for `path`. A failure is printed once, when it happens. */
typedef struct cli_recording {
    const char *path;
    tr_world *world; /* NULL unless it is running */
    tr_tick first_tick;
    bool told_of_earlier, failed;
} cli_recording;
/* Starts the recording, unless it is running or has failed. */
cli_exit cli_start_recording(cli_recording *recording, tr_world *world);
/* Reports where an earlier file was moved, and any failure, which does not stop play. Call it after each update. */
void cli_watch_recording(cli_recording *recording);
/* Finishes the file. Call it before the world is destroyed. */
void cli_stop_recording(cli_recording *recording);
/* Returns `code`, or CLI_BAD_USAGE in place of success if the recording has failed. */
cli_exit cli_recording_status(const cli_recording *recording, cli_exit code);

#endif
