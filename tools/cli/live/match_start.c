#include "match_start.h"
#include "common/output.h"
#include "common/replays.h"
#include "common/setup.h"

#include <stdlib.h>
#include <string.h>

cli_option match_start_option(match_start *start) {
    return (cli_option){"from", "FILE", "resume from a snapshot, or from the end of a replay", .text = &start->path,
                        .file = CLI_READS_STATES};
}

/* A replay that a crash has cut short has ticks after its last keyframe, and the game plays those again. */
static cli_exit take_last_state(match_start *start, tr_replay *replay) {
    const tr_tick last = tr_replay_get_info(replay).last_tick;
    const cli_exit code = cli_state_at(replay, start->path, last, &start->from);
    if (code || start->from) {
        return code;
    }
    start->from = tr_replay_keyframe(replay, last);
    return start->from ? cli_complain(CLI_OK,
                                      "tick %" PRIu64 " of %s does not come out as it was recorded, so its last "
                                      "keyframe is used",
                                      last, start->path)
                       : cli_complain_of_file(start->path, tr_replay_error(replay));
}

static cli_exit take_match(match_start *start, const tr_replay_info *info, uint32_t min_seats, uint32_t max_seats) {
    if (start->has_seats && start->seats != info->seats) {
        return cli_complain(CLI_BAD_USAGE, "the match in %s has %" PRIu32 " seats, not %" PRIu64 "; leave --seats out",
                            start->path, info->seats, start->seats);
    }
    if (info->seats < min_seats || info->seats > max_seats) {
        return cli_complain(CLI_BAD_USAGE,
                            "the match in %s has %" PRIu32 " seat%s, but peers need %" PRIu32 " to %" PRIu32
                            "; `serve` can resume it",
                            start->path, info->seats, info->seats == 1 ? "" : "s", min_seats, max_seats);
    }
    start->setup = malloc(info->setup_size + 1);
    if (!start->setup) {
        return cli_complain(CLI_CHECK_FAILED, "out of memory");
    }
    if (info->setup_size) {
        memcpy(start->setup, info->setup, info->setup_size);
    }
    start->match.seats = info->seats;
    start->match.location = info->location;
    start->match.setup_size = info->setup_size;
    return CLI_OK;
}

static cli_exit read_file(match_start *start, const cli_common *common, uint32_t min_seats, uint32_t max_seats) {
    tr_replay *replay = cli_open_replay(start->path, common, CLI_WORLD);
    if (!replay) {
        return CLI_BAD_USAGE;
    }
    const tr_replay_info info = tr_replay_get_info(replay);
    cli_exit code = take_match(start, &info, min_seats, max_seats);
    code = code ? code : take_last_state(start, replay);
    start->match.first_tick = code ? 0 : tr_snapshot_tick(start->from);
    tr_replay_close(replay);
    return code;
}

cli_exit match_start_prepare(match_start *start, const cli_common *common, uint64_t seed, uint32_t min_seats,
                             uint32_t max_seats) {
    cli_exit code = CLI_OK;
    start->match = (tr_match_desc){.game = common->game, .seats = (uint32_t)start->seats};
    if (start->path) {
        code = read_file(start, common, min_seats, max_seats);
    } else {
        start->setup = cli_make_setup(common->game, seed, &start->match.setup_size);
        code = start->setup ? CLI_OK : CLI_CHECK_FAILED;
    }
    start->match.setup = start->setup;
    return code;
}

void match_start_announce(const match_start *start, uint64_t seed) {
    if (start->from) {
        cli_complain(CLI_OK, "resuming %s at tick %" PRIu64 ", with %" PRIu32 " seat%s", start->path,
                     start->match.first_tick, start->match.seats, start->match.seats == 1 ? "" : "s");
    } else {
        cli_announce_seed(seed);
    }
}

void match_start_release(match_start *start) {
    tr_snapshot_destroy(start->from);
    free(start->setup);
}
