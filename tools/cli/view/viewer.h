/* The one or two files that `treering view` shows. */
#ifndef VIEW_VIEWER_H
#define VIEW_VIEWER_H

#include "cli/files/schema.h"
#include "cli/json_report.h"
#include "common/engine.h"
#include "common/options.h"

#include <stdatomic.h>

typedef struct view_file {
    const char *path;
    tr_replay *replay; /* follows the tick that the page shows */
    tr_replay_info info;
    /* A second reader, so that plots and searches through time leave `replay` where it is. Opened at its first use. */
    tr_replay *scanner;
    int descriptor;                  /* the scanner's */
    atomic_uint_fast64_t read_up_to; /* by the scanner, which shows how far a comparison has come */
    json_t *first_entries;           /* the first tick's inputs, kept because they take a keyframe to read */
} view_file;

typedef enum view_stage { VIEW_OPENING, VIEW_COMPARING, VIEW_READY, VIEW_FAILED } view_stage;

/* The main thread owns this while it loads the files, and the server's thread owns it from VIEW_READY on. */
typedef struct viewer {
    cli_common common;
    cli_engine engine;
    view_file files[2];
    uint32_t file_count;
    _Atomic view_stage stage;
    json_t *messages; /* what the command has printed while loading; the last is the reason for a failure */
    cli_schema *schema;
    tr_tick first, last; /* the timeline */
    tr_tick start;       /* the tick that the page opens at */
    bool has_start;
    const char *start_path; /* of the node that the page selects at first, or NULL */
    /* The game is not run for this tick or any later one, since it would crash or hang there. */
    tr_tick stop_before;
    bool has_stop;
    tr_parting parting;
} viewer;

/* Opens the files, and compares two. The stage is then VIEW_READY or VIEW_FAILED. */
cli_exit viewer_load(viewer *v);
void viewer_close(viewer *v);

/* Prints the reason if it returns NULL. */
tr_replay *viewer_scanner(viewer *v, view_file *file);

static inline bool viewer_stops_before(const viewer *v, tr_tick tick) {
    return v->has_stop && tick >= v->stop_before;
}

/* Ticks reach the page as their distance from this one, which keeps them exact in a double. */
static inline tr_tick viewer_origin(const viewer *v) {
    return v->last < UINT64_C(1) << 53 ? 0 : v->first;
}

static inline json_t *viewer_json_tick(const viewer *v, tr_tick tick) {
    return json_integer((json_int_t)(tick - viewer_origin(v)));
}

#endif
