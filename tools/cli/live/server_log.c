#include "server_log.h"

#include "cli/json_report.h"
#include "common/output.h"
#include "common/real_time.h"

#include <stdlib.h>
#include <time.h>

/* Takes `members`. */
static void write_line(const char *event, json_t *members) {
    struct timespec now;
    struct tm utc;
    char seconds[32];
    clock_gettime(CLOCK_REALTIME, &now);
    (void)strftime(seconds, sizeof seconds, "%FT%T", gmtime_r(&now.tv_sec, &utc));
    json_t *line =
        json_pack("{s:o, s:s}", "time", json_sprintf("%s.%03ldZ", seconds, now.tv_nsec / 1000000), "event", event);
    json_object_update_new(line, members);
    char *text = json_dumps(line, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(4));
    /* In one write, so that a reader never sees half a line. */
    if (text) {
        (void)fprintf(stderr, "%s\n", text);
    }
    free(text);
    json_decref(line);
}

static void write_message(cli_exit code, const char *text) {
    write_line(code ? "error" : "notice", json_pack("{s:o}", "message", cli_json_text(text)));
}

void server_log_open(server_log *log, double interval_seconds) {
    *log = (server_log){.is_open = true, .interval_ns = (uint64_t)(interval_seconds * CLI_SECOND_NS)};
    cli_send_messages_to(write_message);
}

static void begin_interval(server_log *log, const tr_server *server, uint64_t now_ns) {
    log->since_ns = now_ns;
    log->since_tick = tr_now(tr_server_world(server));
    log->busy_ns = log->longest_ns = 0;
}

void server_log_ready(server_log *log, const tr_server *server, const char *address, uint32_t seats) {
    begin_interval(log, server, cli_now());
    write_line("ready", json_pack("{s:o, s:I}", "address", cli_json_text(address), "seats", (json_int_t)seats));
}

static const char *name_of(tr_match_event_kind kind) {
    static const char *const names[] = {
        [TR_MATCH_STARTED] = "started",         [TR_MATCH_REFUSED] = "refused", [TR_MATCH_DISCONNECTED] = "left",
        [TR_MATCH_INTERRUPTED] = "interrupted", [TR_MATCH_RESUMED] = "resumed", [TR_MATCH_JOINED] = "joined",
        [TR_MATCH_DROPPED] = "dropped",         [TR_MATCH_DESYNC] = "desync"};
    return (size_t)kind < CLI_COUNT_OF(names) && names[kind] ? names[kind] : "notice";
}

void server_log_event(const server_log *log, const tr_match_event *event) {
    if (!log->is_open) {
        cli_complain(CLI_OK, "%s", event->message);
        return;
    }
    write_line(name_of(event->kind),
               json_pack("{s:o*, s:o, s:o}", "seat", event->seat ? json_integer(event->seat) : NULL, "tick",
                         cli_json_count(event->tick), "message", cli_json_text(event->message)));
}

uint32_t server_count_players(const tr_server *server) {
    uint32_t players = 0;
    for (uint32_t seat = 1; seat <= tr_seat_count(tr_server_world(server)); seat++) {
        players += tr_server_get_link_stats(server, (tr_seat)seat).connected;
    }
    return players;
}

void server_log_update(server_log *log, const tr_server *server, server_phase phase, uint64_t began_ns) {
    static const char *const phases[] = {"waiting", "playing", "draining"};
    const uint64_t now = cli_now();
    log->busy_ns += now - began_ns;
    log->longest_ns = now - began_ns > log->longest_ns ? now - began_ns : log->longest_ns;
    if (!log->interval_ns || now - log->since_ns < log->interval_ns) {
        return;
    }
    const tr_tick tick = tr_now(tr_server_world(server));
    const tr_match_stats stats = tr_server_get_stats(server);
    const double busy_ms = (double)log->busy_ns / 1e6;
    write_line("status",
               json_pack("{s:s, s:o, s:I, s:o?, s:f, s:f, s:o, s:o}", "phase", phases[phase], "tick",
                         cli_json_count(tick), "players", (json_int_t)server_count_players(server), "tick_ms",
                         tick > log->since_tick ? json_real(busy_ms / (double)(tick - log->since_tick)) : NULL,
                         "longest_update_ms", (double)log->longest_ns / 1e6, "load",
                         (double)log->busy_ns / (double)(now - log->since_ns), "late_inputs",
                         cli_json_count(stats.late_inputs), "bytes_sent", cli_json_count(stats.bytes_sent)));
    begin_interval(log, server, now);
}

void server_log_draining(const server_log *log, double seconds) {
    if (log->is_open) {
        write_line("draining", json_pack("{s:f}", "seconds", seconds));
    } else {
        cli_complain(CLI_OK, "draining for up to %g s; SIGINT stops the match at once", seconds);
    }
}

void server_log_stopped(const server_log *log, cli_exit code) {
    if (log->is_open) {
        write_line("stopped", json_pack("{s:i}", "exit_status", (int)code));
    }
}
