#include "cli.h"

static bool is_recording(tr_world *world) {
    return tr_record_status(world) != TR_ERR_INVALID;
}

static cli_exit about(tr_world *world, tr_status status) {
    return status ? cli_complain(CLI_BAD_USAGE, "%s", tr_world_error(world)->message) : CLI_OK;
}

cli_exit cli_start_recording(tr_world *world, const char *path) {
    return path && !is_recording(world) ? about(world, tr_record_start(world, &(tr_record_desc){.file.path = path}))
                                        : CLI_OK;
}

cli_exit cli_stop_recording(tr_world *world) {
    return is_recording(world) ? about(world, tr_record_stop(world)) : CLI_OK;
}
