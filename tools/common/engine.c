#include "engine.h"
#include "destinations.h"
#include "options.h"
#include "output.h"

void engine_add_options(cli_engine *engine, cli_table *table, engine_use use) {
    engine->threads = 1;
    const cli_option own[] = {
        [ENGINE_SEEKS] = {"threads", "N", "for the calls of entity systems", .whole = &engine->threads, .min = 1,
                          .max = TR_MAX_THREADS},
        [ENGINE_PLAYS] = {"trace", "FILE", "save the times of ticks, systems and rollbacks, for Perfetto",
                          .text = &engine->trace.path, .file = CLI_WRITES_FILE},
        [ENGINE_ROLLS_BACK] = {"full-rollbacks", NULL, "re-run everything in each rollback, for comparison",
                               .flag = &engine->full_rollbacks},
    };
    cli_table_add(table, own, (size_t)use + 1);
}

cli_exit engine_open(cli_engine *engine) {
    const cli_exit code = cli_require_file(engine->trace.path);
    if (code || engine->threads <= 1) {
        return code;
    }
    tr_error error;
    engine->pool = tr_thread_pool_create((uint32_t)engine->threads, NULL, &error);
    return engine->pool ? CLI_OK : cli_complain(CLI_BAD_USAGE, "--threads: %s", error.message);
}

cli_exit engine_attach(cli_engine *engine, tr_world *world, uint32_t track, const tr_profiler *profiler) {
    tr_profiler tracing;
    if (engine && engine->trace.path) {
        tracing = trace_profiler(&engine->trace, track, profiler);
        profiler = &tracing;
    }
    const bool failed =
        tr_set_profiler(world, profiler) ||
        (engine && (tr_set_jobs(world, engine->pool) || tr_set_full_rollbacks(world, engine->full_rollbacks)));
    return failed ? cli_complain(CLI_CHECK_FAILED, "%s", tr_world_error(world)->message) : CLI_OK;
}

cli_exit engine_close(cli_engine *engine, cli_exit code) {
    tr_thread_pool_destroy(engine->pool);
    engine->pool = NULL;
    return trace_close(&engine->trace, code);
}
