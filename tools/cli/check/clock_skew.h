/* Making the clock differ between the runs of a check, which may all fit into one second. */
#ifndef CLOCK_SKEW_H
#define CLOCK_SKEW_H

/* Makes time() give another value than it did before the call. */
void cli_advance_clock(void);

#endif
