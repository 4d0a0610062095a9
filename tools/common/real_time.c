#include "real_time.h"
#include "process.h"

#include <signal.h>
#include <time.h>

/* A fraction of a tick, since a packet waits this long to be read. */
enum { FRAME_NS = 4000000 };

static volatile sig_atomic_t stopped, interrupted;

static void note_stop(int number) {
    if (number == SIGINT) {
        interrupted = 1;
    }
    stopped = 1;
}

uint64_t cli_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * CLI_SECOND_NS + (uint64_t)now.tv_nsec;
}

uint64_t cli_awake(void) {
    static uint64_t read_ns, awake_ns;
    const uint64_t now = cli_now();
    awake_ns += now - read_ns < CLI_SECOND_NS ? now - read_ns : CLI_SECOND_NS;
    read_ns = now;
    return awake_ns;
}

void cli_catch_stop(void) {
    struct sigaction action = {.sa_handler = note_stop, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* nohup asks that a hangup be ignored. */
    struct sigaction inherited;
    if (sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN) {
        sigaction(SIGHUP, &action, NULL);
    }
    cli_ignore_broken_pipes();
}

bool cli_stopped(void) {
    return stopped;
}

bool cli_interrupted(void) {
    return interrupted;
}

bool cli_next_frame(void) {
    nanosleep(&(struct timespec){.tv_nsec = FRAME_NS}, NULL);
    return !stopped;
}
