#include "recording.h"
#include "output.h"

static void note_failure(cli_recording *recording, tr_world *world, const char *consequence) {
    if (!recording->failed) {
        cli_complain(CLI_BAD_USAGE, "%s%s", tr_world_error(world)->message, consequence);
    }
    recording->failed = true;
}

cli_exit cli_start_recording(cli_recording *recording, tr_world *world) {
    cli_watch_recording(recording);
    if (!recording->path || recording->world || recording->failed) {
        return CLI_OK;
    }
    if (tr_record_start(world, &(tr_record_desc){.file.path = recording->path})) {
        note_failure(recording, world, "");
        return CLI_BAD_USAGE;
    }
    *recording = (cli_recording){.path = recording->path, .world = world, .first_tick = tr_final_tick(world)};
    cli_watch_recording(recording);
    return CLI_OK;
}

void cli_watch_recording(cli_recording *recording) {
    if (!recording->world) {
        return;
    }
    const char *kept = tr_record_kept_path(recording->world);
    if (kept && !recording->told_of_earlier) {
        cli_tell_of_earlier(recording->path, kept);
        recording->told_of_earlier = true;
    }
    const tr_status status = tr_record_status(recording->world);
    if (status == TR_ERR_INVALID) {
        /* The library ends the recording when a late joiner is given a new state. */
        recording->world = NULL;
    } else if (status) {
        note_failure(recording, recording->world, "; the recording ends here, and the match goes on");
    }
}

void cli_stop_recording(cli_recording *recording) {
    cli_watch_recording(recording);
    tr_world *world = recording->world;
    recording->world = NULL;
    if (world && tr_record_stop(world)) {
        note_failure(recording, world, "");
    } else if (world && tr_final_tick(world) == recording->first_tick) {
        cli_complain(CLI_OK, "there was no tick to record in '%s'", recording->path);
    }
}

cli_exit cli_recording_status(const cli_recording *recording, cli_exit code) {
    return !code && recording->failed ? CLI_BAD_USAGE : code;
}
