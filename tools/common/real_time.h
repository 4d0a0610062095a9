/* The clock and the signals of a command that plays in real time. */
#ifndef REAL_TIME_H
#define REAL_TIME_H

#include "cli.h"

/* Reads a monotonic clock, in nanoseconds. */
uint64_t cli_now(void);
/* Reads a clock for deadlines, which counts at most a second between two readings. A process that was suspended has had
 * no chance to hear from the others, so that time must not run out its patience. */
uint64_t cli_awake(void);
/* From now on, SIGINT, SIGTERM and SIGHUP only make cli_stopped true, and SIGPIPE is ignored. */
void cli_catch_stop(void);
bool cli_stopped(void);
/* Whether one of those signals was SIGINT. */
bool cli_interrupted(void);
/* Sleeps between two updates of a match. False once a signal has asked to stop. */
bool cli_next_frame(void);

#endif
