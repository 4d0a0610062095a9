/* `treering info`: what a file holds. */
#include "cli/command.h"
#include "cli/json_report.h"
#include "common/options.h"
#include "common/output.h"
#include "common/replays.h"

#include <stdio.h>

typedef struct node_counts {
    char names[TR_MAX_TYPES + 1][TR_MAX_NAME + 1];
    uint32_t nodes[TR_MAX_TYPES + 1];
} node_counts;

static bool count_node(const tr_walk_node *node, void *user) {
    node_counts *c = user;
    if (c->nodes[node->type.number]++ == 0) {
        (void)snprintf(c->names[node->type.number], sizeof c->names[0], "%s", node->type_name);
    }
    return true;
}

static void print_text(const tr_replay_info *info, const tr_snapshot *last, const node_counts *c) {
    const uint64_t ticks = info->last_tick - info->first_tick;
    cli_say("%s, format %" PRIu32 ", %" PRIu64 " bytes%s", info->is_snapshot ? "snapshot" : "replay", info->format,
            info->size, info->cut ? ", cut short" : "");
    cli_say("game       %s, version %" PRIu32 ", assets %016" PRIx64, info->game[0] ? info->game : "(none)",
            info->game_version, info->asset_hash);
    cli_say("match      %" PRIu32 " seat%s, location %" PRIu32 ", %zu bytes of setup", info->seats,
            info->seats == 1 ? "" : "s", info->location, info->setup_size);
    if (!info->is_snapshot) {
        cli_say("ticks      %" PRIu64 " to %" PRIu64 ", %.1f s at %" PRIu32 " a second", info->first_tick,
                info->last_tick, info->tick_rate ? (double)ticks / info->tick_rate : 0, info->tick_rate);
        cli_say("keyframes  %" PRIu32, info->keyframe_count);
    }
    cli_say("state      tick %" PRIu64 ", checksum %016" PRIx64, tr_snapshot_tick(last), tr_snapshot_checksum(last));
    for (size_t type = 1; type <= TR_MAX_TYPES; type++) {
        if (c->nodes[type]) {
            cli_say("%9" PRIu32 "  %s", c->nodes[type], c->names[type]);
        }
    }
}

static json_t *as_json(const tr_replay_info *info, const tr_snapshot *last, const node_counts *c) {
    json_t *keyframes = json_array();
    json_t *types = json_array();
    for (uint32_t i = 0; i < info->keyframe_count; i++) {
        json_array_append_new(keyframes, cli_json_count(info->keyframes[i]));
    }
    for (size_t type = 1; type <= TR_MAX_TYPES; type++) {
        if (c->nodes[type]) {
            json_array_append_new(types, json_pack("{s:o, s:I}", "name", cli_json_text(c->names[type]), "nodes",
                                                   (json_int_t)c->nodes[type]));
        }
    }
    return json_pack("{s:s, s:i, s:o, s:b, s:o, s:I, s:o, s:i, s:i, s:i, s:i, s:o, s:o, s:o, s:o, s:o, s:o}", "kind",
                     info->is_snapshot ? "snapshot" : "replay", "format", (int)info->format, "bytes",
                     cli_json_count(info->size), "cut", info->cut, "game", cli_json_text(info->game), "game_version",
                     (json_int_t)info->game_version, "asset_hash", cli_json_hex(info->asset_hash), "tick_rate",
                     (int)info->tick_rate, "seats", (int)info->seats, "location", (int)info->location, "setup_bytes",
                     (int)info->setup_size, "first_tick", cli_json_count(info->first_tick), "last_tick",
                     cli_json_count(info->last_tick), "keyframes", keyframes, "state_tick",
                     cli_json_count(tr_snapshot_tick(last)), "checksum", cli_json_hex(tr_snapshot_checksum(last)),
                     "types", types);
}

cli_exit cli_info(int argc, char **argv) {
    static node_counts c;
    const char *path = NULL;
    const cli_option options[] = {{NULL, "FILE", "a replay or snapshot", .text = &path, .file = CLI_READS_STATES}};
    cli_common common;
    cli_exit code;
    if (!cli_parse(argc, argv, options, CLI_COUNT_OF(options), &common, &code)) {
        return code;
    }
    tr_replay *replay = cli_open_replay(path, &common, CLI_NO_WORLD);
    if (!replay) {
        return CLI_BAD_USAGE;
    }
    const tr_replay_info info = tr_replay_get_info(replay);
    tr_snapshot *last = tr_replay_keyframe(replay, info.last_tick);
    tr_error error = *tr_replay_error(replay);
    if (!last || tr_snapshot_walk(last, count_node, NULL, &c, &error)) {
        code = cli_complain_of_file(path, &error);
    } else if (common.json) {
        code = cli_print_json(as_json(&info, last, &c), CLI_OK);
    } else {
        print_text(&info, last, &c);
    }
    tr_snapshot_destroy(last);
    tr_replay_close(replay);
    return code;
}
