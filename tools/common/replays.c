#include "replays.h"
#include "output.h"

#include <string.h>

cli_exit cli_complain_of_file(const char *path, const tr_error *error) {
    /* The library has named the file already if it could not read it. */
    if (error->status == TR_ERR_IO) {
        return cli_complain(CLI_BAD_USAGE, "%s", error->message);
    }
    return cli_complain(CLI_BAD_USAGE, "%s: %s%s", path, error->message,
                        strstr(error->message, "max_size") ? " with --max-size" : "");
}

bool cli_is_unreadable(tr_status status) {
    return status == TR_ERR_IO || status == TR_ERR_FORMAT || status == TR_ERR_DAMAGED || status == TR_ERR_NO_MEMORY;
}

void cli_warn_of_replay(const tr_replay *replay, const char *path, const tr_game *game) {
    const tr_replay_info info = tr_replay_get_info(replay);
    if (info.cut) {
        cli_complain(CLI_OK, "%s is cut short; it is whole up to tick %" PRIu64 ", at byte %" PRIu64, path,
                     info.last_tick, info.usable_size);
    }
    if (game && info.game[0] && (info.game_version != game->version || info.asset_hash != game->asset_hash)) {
        cli_complain(CLI_OK, "%s was made with another version of the game or of its assets", path);
    }
}

static tr_replay *open_replay(const char *path, const cli_common *common, cli_need need, uint32_t history) {
    const bool optional = need != CLI_WORLD && !common->game_path;
    tr_replay_desc desc = {.file = {.path = path, .max_size = common->max_size},
                           .game = need == CLI_NO_WORLD && optional ? NULL : common->game,
                           .history = history};
    tr_error error;
    tr_replay *replay = tr_replay_open(&desc, &error);
    /* A file that names no game could be migrated to the bundled one, but is not of it. */
    if (optional && desc.game && (replay ? !tr_replay_get_info(replay).game[0] : error.status == TR_ERR_MISMATCH)) {
        tr_replay_close(replay);
        desc.game = NULL;
        replay = tr_replay_open(&desc, &error);
    }
    if (!replay) {
        if (error.status == TR_ERR_MISMATCH && !common->game_path) {
            cli_complain(CLI_BAD_USAGE, "%s: %s; name its game with --game", path, error.message);
        } else {
            cli_complain_of_file(path, &error);
        }
        return NULL;
    }
    cli_warn_of_replay(replay, path, desc.game);
    return replay;
}

tr_replay *cli_open_replay(const char *path, const cli_common *common, cli_need need) {
    return open_replay(path, common, need, 0);
}

tr_replay *cli_open_replay_to_watch(const char *path, const cli_common *common) {
    return open_replay(path, common, CLI_WORLD_IF_ANY, CLI_WATCH_HISTORY);
}

cli_table cli_replay_options(const cli_option *own, size_t count, cli_engine *engine, engine_use use) {
    cli_table table = {0};
    cli_table_add(&table, own, count);
    engine_add_options(engine, &table, use);
    return table;
}

cli_exit cli_attach_replay(cli_engine *engine, const tr_replay *replay) {
    tr_world *world = tr_replay_world(replay);
    return world ? engine_attach(engine, world, TRACE_REPLAY, NULL) : CLI_OK;
}

/* How many of the keyframes come before `tick`. */
static uint32_t count_earlier(const tr_replay_info *info, tr_tick tick) {
    uint32_t low = 0;
    for (uint32_t high = info->keyframe_count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (info->keyframes[middle] < tick) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool cli_next_keyframe(const tr_replay *replay, tr_tick tick, tr_tick *keyframe) {
    const tr_replay_info info = tr_replay_get_info(replay);
    const uint32_t index = count_earlier(&info, tick);
    if (index < info.keyframe_count) {
        *keyframe = info.keyframes[index];
    }
    return index < info.keyframe_count;
}

bool cli_next_keyframe_of_either(const tr_replay *a, const tr_replay *b, tr_tick *tick) {
    tr_tick next[2] = {UINT64_MAX, UINT64_MAX};
    const bool in_a = *tick < UINT64_MAX && cli_next_keyframe(a, *tick + 1, &next[0]);
    const bool in_b = *tick < UINT64_MAX && cli_next_keyframe(b, *tick + 1, &next[1]);
    *tick = next[0] < next[1] ? next[0] : next[1];
    return (in_a || in_b) && *tick <= tr_replay_get_info(a).last_tick && *tick <= tr_replay_get_info(b).last_tick;
}

tr_tick cli_keyframe_before(const tr_replay *replay, tr_tick tick) {
    const tr_replay_info info = tr_replay_get_info(replay);
    const uint32_t index = count_earlier(&info, tick);
    const bool at_keyframe = index < info.keyframe_count && info.keyframes[index] == tick;
    return info.keyframes[at_keyframe || index == 0 ? index : index - 1];
}

cli_exit cli_state_at(tr_replay *replay, const char *path, tr_tick tick, tr_snapshot **state) {
    tr_world *world = tr_replay_world(replay);
    tr_tick keyframe;
    *state = NULL;
    const tr_replay_info info = tr_replay_get_info(replay);
    /* A tick that the file lacks also comes here, to get the library's error message. */
    if (tick < info.first_tick || tick > info.last_tick ||
        (cli_next_keyframe(replay, tick, &keyframe) && keyframe == tick)) {
        *state = tr_replay_keyframe(replay, tick);
        return *state ? CLI_OK : cli_complain_of_file(path, tr_replay_error(replay));
    }
    if (!world) {
        return CLI_OK;
    }
    const tr_status status = tr_replay_seek(replay, tick);
    if (status) {
        return cli_is_unreadable(status) ? cli_complain_of_file(path, tr_replay_error(replay)) : CLI_OK;
    }
    *state = tr_snapshot_take(world, tick, NULL, 0);
    return *state ? CLI_OK : cli_complain(CLI_BAD_USAGE, "%s", tr_world_error(world)->message);
}
