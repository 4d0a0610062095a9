#include "trace.h"
#include "output.h"
#include "real_time.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void fail(cli_trace *trace) {
    cli_complain(CLI_BAD_USAGE, "cannot write the trace '%s': %s", trace->path, strerror(errno));
    trace->failed = true;
}

/* An earlier file is kept under a numbered name. If the path is a link, that is done to the file that it leads to. */
static void open_file(cli_trace *trace) {
    char target[PATH_MAX];
    struct stat about;
    const bool earlier = stat(trace->path, &about) == 0 && S_ISREG(about.st_mode) && about.st_size > 0;
    const bool linked = earlier && lstat(trace->path, &about) == 0 && S_ISLNK(about.st_mode);
    const char *path = linked ? realpath(trace->path, target) : trace->path;
    if (path && earlier && !cli_keep_earlier(path)) {
        trace->failed = true;
        return;
    }
    trace->file = path ? fopen(path, "w") : NULL;
    if (!trace->file) {
        fail(trace);
        return;
    }
    trace->origin_ns = cli_now();
    (void)fputs("{\"traceEvents\":[\n"
                "{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":1,\"args\":{\"name\":\"treering\"}}",
                trace->file);
}

static uint32_t number_of(const trace_track *track) {
    return (uint32_t)(track - track->trace->tracks);
}

/* Writes the members that every event starts with. */
static void begin_event(const trace_track *track, const char *name, char phase) {
    FILE *file = track->trace->file;
    char clean[TR_MAX_NAME + 1];
    (void)snprintf(clean, sizeof clean, "%s", name);
    (void)fputs(",\n{\"name\":\"", file);
    for (const char *c = cli_clean(clean); *c; c++) {
        if (*c == '"' || *c == '\\') {
            (void)putc('\\', file);
        }
        (void)putc(*c, file);
    }
    /* Viewers take thread 0 for the idle one. */
    (void)fprintf(file, "\",\"ph\":\"%c\",\"pid\":1,\"tid\":%" PRIu32, phase, number_of(track) + 1);
}

static void write_track_name(const trace_track *track) {
    const uint32_t number = number_of(track);
    char seat[16];
    (void)snprintf(seat, sizeof seat, "seat %" PRIu32, number);
    const char *name = number == TRACE_UNSEATED ? "this machine" : seat;
    if (number > TR_MAX_SEATS) {
        name = number == TRACE_SERVER ? "server" : "replay";
    }
    begin_event(track, "thread_name", 'M');
    (void)fprintf(track->trace->file, ",\"args\":{\"name\":\"%s\"}}", name);
}

/* The format counts in microseconds. Integers keep a locale's decimal comma out. */
static void write_time(FILE *file, const char *key, uint64_t ns) {
    (void)fprintf(file, ",\"%s\":%" PRIu64 ".%03" PRIu64, key, ns / 1000, ns % 1000);
}

static void write_zone(const trace_track *track, const tr_zone *zone, uint64_t ended_ns) {
    static const char *const categories[] = {
        [TR_ZONE_TICK] = "tick", [TR_ZONE_SYSTEM] = "system", [TR_ZONE_ROLLBACK] = "rollback"};
    FILE *file = track->trace->file;
    begin_event(track, zone->name, 'X');
    write_time(file, "ts", track->began_ns[zone->kind] - track->trace->origin_ns);
    write_time(file, "dur", ended_ns - track->began_ns[zone->kind]);
    /* As in the reports, a tick that a double could not hold is a string. */
    const char *quote = zone->tick >> 53 ? "\"" : "";
    (void)fprintf(file, ",\"cat\":\"%s\",\"args\":{\"tick\":%s%" PRIu64 "%s,\"rerun\":%s", categories[zone->kind],
                  quote, zone->tick, quote, zone->rerun ? "true" : "false");
    if (zone->calls || zone->reused) {
        (void)fprintf(file, ",\"calls\":%" PRIu32 ",\"reused\":%" PRIu32, zone->calls, zone->reused);
    }
    (void)fputs("}}", file);
}

static void begin_zone(const tr_zone *zone, void *user) {
    trace_track *track = user;
    cli_trace *trace = track->trace;
    if (!trace->file && !trace->failed) {
        open_file(trace);
    }
    if (!track->named && !trace->failed) {
        write_track_name(track);
        track->named = true;
    }
    if (track->next.begin) {
        track->next.begin(zone, track->next.user);
    }
    track->began_ns[zone->kind] = cli_now();
}

static void end_zone(const tr_zone *zone, void *user) {
    const trace_track *track = user;
    cli_trace *trace = track->trace;
    if (!trace->failed) {
        write_zone(track, zone, cli_now());
        if (ferror(trace->file)) {
            fail(trace);
        }
    }
    if (track->next.end) {
        track->next.end(zone, track->next.user);
    }
}

static void pass_on_rerun(tr_system system, tr_id entity, tr_rerun_cause cause, void *user) {
    const trace_track *track = user;
    track->next.on_rerun(system, entity, cause, track->next.user);
}

tr_profiler trace_profiler(cli_trace *trace, uint32_t track, const tr_profiler *next) {
    trace_track *own = &trace->tracks[track];
    own->trace = trace;
    own->next = next ? *next : (tr_profiler){0};
    return (tr_profiler){
        .begin = begin_zone, .end = end_zone, .on_rerun = own->next.on_rerun ? pass_on_rerun : NULL, .user = own};
}

cli_exit trace_close(cli_trace *trace, cli_exit code) {
    if (trace->file) {
        (void)fputs("\n]}\n", trace->file);
        if (!cli_close(trace->file) && !trace->failed) {
            fail(trace);
        }
        trace->file = NULL;
    } else if (trace->path && !trace->failed && !code) {
        cli_complain(CLI_OK, "there was no tick to trace in '%s'", trace->path);
    }
    return !code && trace->failed ? CLI_BAD_USAGE : code;
}
