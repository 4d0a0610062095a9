/* The log of `serve --log-every`: one JSON object on each line of standard error, for an orchestrator. */
#ifndef SERVER_LOG_H
#define SERVER_LOG_H

#include "common/cli.h"

#include <treering/server.h>

typedef enum server_phase { SERVER_WAITING, SERVER_PLAYING, SERVER_DRAINING } server_phase;

/* What a status line says of the updates since the one before. */
typedef struct server_log {
    bool is_open;         /* if not, the calls below print plain text or nothing */
    uint64_t interval_ns; /* 0 for no status lines */
    uint64_t since_ns, busy_ns, longest_ns;
    tr_tick since_tick;
} server_log;

/* From now on, every message of the command is a line of the log. */
void server_log_open(server_log *log, double interval_seconds);
void server_log_ready(server_log *log, const tr_server *server, const char *address, uint32_t seats);
void server_log_event(const server_log *log, const tr_match_event *event);
/* Counts an update that has just ended, and writes a status line if one is due. */
void server_log_update(server_log *log, const tr_server *server, server_phase phase, uint64_t began_ns);
void server_log_draining(const server_log *log, double seconds);
void server_log_stopped(const server_log *log, cli_exit code);

/* The seats that have a connection. */
uint32_t server_count_players(const tr_server *server);

#endif
