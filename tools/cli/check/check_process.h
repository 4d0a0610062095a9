/* Runs tr_check in a child process, so that a game which crashes, hangs or exits fails only its seed. */
#ifndef CHECK_PROCESS_H
#define CHECK_PROCESS_H

#include "common/cli.h"

typedef struct check_outcome {
    tr_status status; /* as tr_check gives it, or TR_ERR_GAME if the process died */
    tr_check_report report;
    bool died;
    tr_tick last_input_tick; /* the last for which the straight run had its inputs, or 0 */
    /* After a check of a replay has passed: where the game first departs from the recording. The status is TR_OK if it
     * does not. */
    tr_error divergence;
    tr_tick divergence_tick;
} check_outcome;

/* on_progress, on_hash and on_touch are called in this process, and the functions of `record` in the child. A call
 * into the game that takes longer than the timeout is a hang. Complains if there can be no child. */
cli_exit check_in_process(const tr_check_desc *desc, uint32_t threads, uint64_t timeout_seconds,
                          check_outcome *outcome);

/* As the JSON report names it. */
const char *check_run_name(tr_check_run run);

#endif
