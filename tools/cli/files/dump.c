/* `treering dump`: the tree with its values. */
#include "cli/command.h"
#include "cli/json_report.h"
#include "common/options.h"
#include "common/output.h"
#include "common/replays.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_INDENT = 40 };

static bool print_node(const tr_walk_node *node, void *user) {
    (void)user;
    char name[TR_MAX_NAME + 1];
    (void)snprintf(name, sizeof name, "%s", node->type_name);
    printf("\n%*s", 2 * (int)(node->depth < DEEPEST_INDENT ? node->depth + 1 : DEEPEST_INDENT), "");
    if (node->depth >= DEEPEST_INDENT) {
        printf("(depth %" PRIu32 ") ", node->depth);
    }
    printf("%c%s", node->role == TR_COMPONENT ? '.' : '/', cli_clean(name));
    if (node->key) {
        printf("[%" PRIu64 "]", node->key);
    }
    printf(" #%016" PRIx64, node->id.bits);
    if (node->owner) {
        printf(" (seat %d)", node->owner);
    }
    return !ferror(stdout);
}

static bool print_value(const tr_walk_value *value, void *user) {
    (void)user;
    char field[1024];
    (void)snprintf(field, sizeof field, "%s", value->field);
    printf(" %s=%s", cli_clean(field), value->text);
    return true;
}

/* The list is flat, since a tree may be deeper than a JSON parser allows. */
static bool add_node(const tr_walk_node *node, void *nodes) {
    return json_array_append_new(
               nodes,
               json_pack("{s:o, s:o, s:o, s:s, s:o, s:i, s:I, s:{}}", "id", cli_json_hex(node->id.bits), "parent",
                         cli_json_hex(node->parent.bits), "type", cli_json_text(node->type_name), "role",
                         node->role == TR_COMPONENT ? "component" : "child", "key", cli_json_count(node->key), "owner",
                         (int)node->owner, "depth", (json_int_t)node->depth, "values")) == 0;
}

/* A value that a JSON number could not hold exactly is given as text, as in a diff. */
static json_t *json_value(const tr_walk_value *value) {
    json_t *text =
        value->kind == TR_KIND_TEXT ? json_stringn(value->packed, strnlen(value->packed, value->size)) : NULL;
    if (value->kind == TR_KIND_BOOL) {
        return json_boolean(*(const uint8_t *)value->packed);
    }
    if (value->kind <= TR_KIND_U32 || value->kind == TR_KIND_ENUM) {
        return json_integer(strtoll(value->text, NULL, 10));
    }
    return text ? text : json_string(value->text);
}

static bool add_value(const tr_walk_value *value, void *nodes) {
    json_t *values = json_object_get(json_array_get(nodes, json_array_size(nodes) - 1), "values");
    json_t *field = cli_json_text(value->field);
    const bool added = json_object_set_new(values, json_string_value(field), json_value(value)) == 0;
    json_decref(field);
    return added;
}

static cli_exit dump(const tr_snapshot *state, bool json) {
    tr_error error;
    json_t *nodes = json ? json_array() : NULL;
    if (!json) {
        printf("Scene at tick %" PRIu64 ", checksum %016" PRIx64, tr_snapshot_tick(state), tr_snapshot_checksum(state));
    }
    if (tr_snapshot_walk(state, json ? add_node : print_node, json ? add_value : print_value, nodes, &error)) {
        json_decref(nodes);
        return cli_complain(CLI_BAD_USAGE, "%s", error.message);
    }
    if (!json) {
        printf("\n");
        return CLI_OK;
    }
    return cli_print_json(json_pack("{s:o, s:o, s:o}", "tick", cli_json_count(tr_snapshot_tick(state)), "checksum",
                                    cli_json_hex(tr_snapshot_checksum(state)), "nodes", nodes),
                          CLI_OK);
}

/* Falling back on a keyframe is an error if --tick was given, and otherwise only a warning. */
static cli_exit explain_keyframe(const tr_replay *replay, tr_tick tick, bool asked_for, tr_tick keyframe) {
    const bool has_game = tr_replay_world(replay) != NULL;
    const char *cause = has_game ? "does not come out as it was recorded" : "needs the game (--game)";
    if (!asked_for) {
        return cli_complain(CLI_OK, "tick %" PRIu64 " %s, so this is the keyframe at tick %" PRIu64, tick, cause,
                            keyframe);
    }
    return cli_complain(has_game ? CLI_CHECK_FAILED : CLI_BAD_USAGE,
                        "tick %" PRIu64 " %s; --tick %" PRIu64 " shows the keyframe before it", tick, cause, keyframe);
}

cli_exit cli_dump(int argc, char **argv) {
    const char *path = NULL;
    uint64_t tick = 0;
    bool has_tick = false;
    const cli_option options[] = {
        {NULL, "FILE", "a replay or snapshot", .text = &path, .file = CLI_READS_STATES},
        {"tick", "N", "the tick to show (default: the last)", .whole = &tick, .max = UINT64_MAX, .given = &has_tick}};
    cli_engine engine = {0};
    const cli_table table = cli_replay_options(options, CLI_COUNT_OF(options), &engine, ENGINE_SEEKS);
    cli_common common;
    cli_exit code;
    if (!cli_parse(argc, argv, table.options, table.count, &common, &code)) {
        return code;
    }
    tr_replay *replay = cli_open_replay(path, &common, CLI_WORLD_IF_ANY);
    if (!replay) {
        return CLI_BAD_USAGE;
    }
    tick = has_tick ? tick : tr_replay_get_info(replay).last_tick;
    tr_snapshot *state = NULL;
    code = engine_open(&engine);
    code = code ? code : cli_attach_replay(&engine, replay);
    code = code ? code : cli_state_at(replay, path, tick, &state);
    if (!code && !state) {
        state = tr_replay_keyframe(replay, tick);
        code = state ? explain_keyframe(replay, tick, has_tick, tr_snapshot_tick(state))
                     : cli_complain_of_file(path, tr_replay_error(replay));
    }
    code = code ? code : dump(state, common.json);
    tr_snapshot_destroy(state);
    tr_replay_close(replay);
    return engine_close(&engine, code);
}
