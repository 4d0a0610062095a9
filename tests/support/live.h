/* Commands that play over UDP, as real processes on loopback. */
#ifndef LIVE_H
#define LIVE_H

#include "command.h"

/* Each test has its own key, so that a port that passes from one test to another lets nobody in. */
extern char live_key[65];
extern int live_port;

/* As a suite's .init and .fini. The working folder has none.so. */
void live_set_up(void);
void live_tear_down(void);

void make_key(char hex[65]);

/* `host` or `serve`, with --json and live_key. Sets live_port. */
process *start_listener(const char *command, const char *options);
/* `join` at live_port, likewise. */
process *start_joiner(const char *options);

/* Waits until a replay that is being recorded has some ticks on disk. */
void await_ticks_in(const char *path);

/* It exits with `status`, and a report that has those members. The caller frees it. */
json_t *await_report(process *p, int status, const char *members);
/* It exits with `status`, says `words`, and prints neither a report nor live_key. */
void require_failure(process *p, int status, const char *words);

/* Plays a whole match of `host` and one `join`, with these options. Both must finish on the same checksum. */
void require_hosted_match(const char *host_options, const char *join_options);
/* The same for `serve`, whose client must converge. */
void require_served_match(const char *serve_options, const char *join_options);

#endif
