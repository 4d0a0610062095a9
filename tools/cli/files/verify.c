/* `treering verify`: plays a replay again, and compares it with what was recorded. */
#include "cli/command.h"
#include "cli/json_report.h"
#include "common/options.h"
#include "common/output.h"
#include "common/replays.h"
#include "differences.h"

enum { STRIDE = 256 };

static const char *const fidelity_names[] = {"exact", "values", "keyframes", "unchecked", "diverged"};

/* A checksum cannot say what differs, but the next keyframe can. */
static void explain(tr_replay *replay, json_t *report) {
    tr_world *world = tr_replay_world(replay);
    tr_tick keyframe;
    bool ok = cli_next_keyframe(replay, tr_now(world), &keyframe);
    while (ok && tr_now(world) < keyframe) {
        const tr_status status = tr_replay_verify(replay, keyframe);
        ok = !status || status == TR_ERR_DIVERGED;
    }
    tr_snapshot *recorded = ok ? tr_replay_keyframe(replay, keyframe) : NULL;
    tr_snapshot *simulated = ok ? tr_snapshot_take(world, keyframe, NULL, 0) : NULL;
    if (recorded && simulated) {
        uint64_t count;
        if (!report) {
            cli_say("At the next keyframe, tick %" PRIu64 " (recorded, simulated):", keyframe);
        }
        if (!cli_list_differences(recorded, simulated, report, &count) && count == 0 && !report) {
            cli_say("  no difference is left");
        }
    }
    tr_snapshot_destroy(recorded);
    tr_snapshot_destroy(simulated);
}

static void say_verified(tr_fidelity fidelity, tr_tick first, tr_tick last, uint64_t checksum) {
    if (fidelity == TR_FIDELITY_EXACT) {
        cli_say("Ticks %" PRIu64 " to %" PRIu64 " come out as recorded, with checksum %016" PRIx64 ".", first, last,
                checksum);
        return;
    }
    if (fidelity == TR_FIDELITY_UNCHECKED) {
        cli_say("Ticks %" PRIu64 " to %" PRIu64 " come out as recorded, as far as they can be compared.", first, last);
        cli_say("The last ones cannot be, since the recording was cut short before its next keyframe.");
        return;
    }
    cli_say("In ticks %" PRIu64 " to %" PRIu64 ", every value is as recorded%s, and only bookkeeping differs.", first,
            last, fidelity == TR_FIDELITY_VALUES ? "" : " at each keyframe");
    cli_say("The game's systems, types or fields have changed since, and so have its checksums.%s",
            fidelity == TR_FIDELITY_VALUES ? "" : " The ticks between the keyframes cannot be compared.");
}

static cli_exit verify(tr_replay *replay, const char *path, bool json) {
    const tr_replay_info info = tr_replay_get_info(replay);
    tr_world *world = tr_replay_world(replay);
    if (info.is_snapshot) {
        return cli_complain(CLI_BAD_USAGE, "%s is a snapshot, which has no tick to play again", path);
    }
    tr_status status = TR_OK;
    tr_fidelity fidelity = TR_FIDELITY_EXACT;
    while (!status && tr_now(world) < info.last_tick) {
        cli_progress("verifying", tr_now(world) - info.first_tick, info.last_tick - info.first_tick);
        status =
            tr_replay_verify(replay, info.last_tick - tr_now(world) > STRIDE ? tr_now(world) + STRIDE : info.last_tick);
        fidelity = tr_replay_fidelity(replay) > fidelity ? tr_replay_fidelity(replay) : fidelity;
    }
    const char *message = tr_replay_error(replay)->message;
    uint64_t checksum;
    if (cli_is_unreadable(status) || tr_checksum(world, tr_now(world), &checksum)) {
        return cli_complain(CLI_BAD_USAGE, "%s: %s", path, status ? message : tr_world_error(world)->message);
    }
    /* A step that failed has been undone. */
    const tr_tick tick = tr_now(world) + (status && status != TR_ERR_DIVERGED);
    json_t *report = json ? json_pack("{s:b, s:s, s:b, s:o, s:o, s:o?}", "verified", !status, "fidelity",
                                      fidelity_names[status ? TR_FIDELITY_DIVERGED : fidelity], "cut", info.cut, "tick",
                                      cli_json_count(tick), "checksum", cli_json_hex(checksum), "message",
                                      status ? cli_json_text(message) : NULL)
                          : NULL;
    if (!json && status) {
        cli_say("The replay diverges: %s", message);
    } else if (!json) {
        say_verified(fidelity, info.first_tick, tick, checksum);
    }
    if (status == TR_ERR_DIVERGED) {
        explain(replay, report);
    }
    const cli_exit code = status ? CLI_CHECK_FAILED : CLI_OK;
    return json ? cli_print_json(report, code) : code;
}

cli_exit cli_verify(int argc, char **argv) {
    const char *path = NULL;
    const cli_option options[] = {{NULL, "FILE", "a replay", .text = &path, .file = CLI_READS_STATES}};
    cli_engine engine = {0};
    const cli_table table = cli_replay_options(options, CLI_COUNT_OF(options), &engine, ENGINE_PLAYS);
    cli_common common;
    cli_exit code;
    if (!cli_parse(argc, argv, table.options, table.count, &common, &code)) {
        return code;
    }
    tr_replay *replay = cli_open_replay(path, &common, CLI_WORLD);
    code = replay ? engine_open(&engine) : CLI_BAD_USAGE;
    code = code ? code : cli_attach_replay(&engine, replay);
    code = code ? code : verify(replay, path, common.json);
    tr_replay_close(replay);
    return engine_close(&engine, code);
}
