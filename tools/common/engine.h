/* The options for how a command's worlds run: --threads, --trace and --full-rollbacks. None changes a result. */
#ifndef ENGINE_H
#define ENGINE_H

#include "option_table.h"
#include "trace.h"

/* Starts as zero, and must not move once a world has been attached. */
typedef struct cli_engine {
    uint64_t threads;
    bool full_rollbacks;
    cli_trace trace;
    tr_jobs *pool; /* shared by all the worlds; NULL for one thread */
} cli_engine;

/* What a command does with its worlds. Each takes the options of the one before, and one more. */
typedef enum engine_use { ENGINE_SEEKS, ENGINE_PLAYS, ENGINE_ROLLS_BACK } engine_use;

void engine_add_options(cli_engine *engine, cli_table *table, engine_use use);
/* Starts the threads, and refuses a trace that could not be written. */
cli_exit engine_open(cli_engine *engine);
/* Applies the options to a world, whose track in the trace is `track`. `profiler` is one that the world is to have
 * besides. `engine` and `profiler` may be NULL. */
cli_exit engine_attach(cli_engine *engine, tr_world *world, uint32_t track, const tr_profiler *profiler);
/* Stops the threads and finishes the trace. Returns `code`, or CLI_BAD_USAGE in place of success if the trace failed.
 */
cli_exit engine_close(cli_engine *engine, cli_exit code);

#endif
