#include "clock_skew.h"

#include <time.h>

/* A day, an hour, a minute and a second, so that a game which rounds the time notices too. */
enum { LEAP = 90061 };

static time_t skew;

static time_t true_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec;
}

/* A loaded game gets this in place of the C library's. */
time_t time(time_t *timer) {
    const time_t now = true_time() + skew;
    if (timer) {
        *timer = now;
    }
    return now;
}

void cli_advance_clock(void) {
    /* Clocks other than time() cannot be skewed, so wait for their next second. That is slow, so it is done once. */
    for (const time_t started = true_time(); skew == 0 && true_time() == started;) {
        nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    }
    skew = skew == LEAP ? 2 * LEAP : LEAP;
}
