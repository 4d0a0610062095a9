/* `treering dump`: the tree with its values. */
#include "cli/command.h"
#include "cli/json_report.h"
#include "common/node_name.h"
#include "common/options.h"
#include "common/output.h"
#include "common/replays.h"
#include "dump_csv.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_INDENT = 40 };

typedef struct dumper {
    node_filter *filter; /* NULL for every node */
    json_t *nodes;       /* NULL for text */
    bool chosen, any;    /* the latest node is listed, and any has been */
} dumper;

/* A filtered list has gaps, so each node then has its whole path in place of an indent. */
static bool print_node(const tr_walk_node *node, const char *path) {
    char name[CLI_NODE_NAME_SIZE];
    if (path) {
        printf("\n%s", path);
    } else if (node->depth < DEEPEST_INDENT) {
        printf("\n%*s%s", 2 * (int)(node->depth + 1), "", cli_node_name(node, name));
    } else {
        printf("\n%*s(depth %" PRIu32 ") %s", 2 * DEEPEST_INDENT, "", node->depth, cli_node_name(node, name));
    }
    printf(" #%016" PRIx64, node->id.bits);
    if (node->owner) {
        printf(" (seat %d)", node->owner);
    }
    return !ferror(stdout);
}

static bool print_value(const tr_walk_value *value) {
    char field[1024];
    (void)snprintf(field, sizeof field, "%s", value->field);
    printf(" %s=%s", cli_clean(field), value->text);
    return true;
}

/* The list is flat, since a tree may be deeper than a JSON parser allows. */
static bool add_node(const tr_walk_node *node, const char *path, json_t *nodes) {
    return json_array_append_new(
               nodes,
               json_pack("{s:o, s:o, s:o, s:s, s:o, s:i, s:I, s:s*, s:{}}", "id", cli_json_hex(node->id.bits), "parent",
                         cli_json_hex(node->parent.bits), "type", cli_json_text(node->type_name), "role",
                         node->role == TR_COMPONENT ? "component" : "child", "key", cli_json_count(node->key), "owner",
                         (int)node->owner, "depth", (json_int_t)node->depth, "path", path, "values")) == 0;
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

static bool add_value(const tr_walk_value *value, json_t *nodes) {
    json_t *values = json_object_get(json_array_get(nodes, json_array_size(nodes) - 1), "values");
    json_t *field = cli_json_text(value->field);
    const bool added = json_object_set_new(values, json_string_value(field), json_value(value)) == 0;
    json_decref(field);
    return added;
}

static bool on_node(const tr_walk_node *node, void *user) {
    dumper *d = user;
    d->chosen = !d->filter || node_filter_visit(d->filter, node);
    d->any |= d->chosen;
    if (!d->chosen) {
        return !d->filter->failed;
    }
    const char *path = d->filter ? d->filter->path : NULL;
    return d->nodes ? add_node(node, path, d->nodes) : print_node(node, path);
}

static bool on_value(const tr_walk_value *value, void *user) {
    const dumper *d = user;
    return !d->chosen || (d->nodes ? add_value(value, d->nodes) : print_value(value));
}

static cli_exit dump(const tr_snapshot *state, node_filter *filter, bool json) {
    dumper d = {.filter = filter->types || filter->pattern ? filter : NULL};
    cli_schema *schema = cli_schema_create(state);
    cli_exit code = schema ? node_filter_prepare(filter, schema) : CLI_BAD_USAGE;
    cli_schema_destroy(schema);
    if (code) {
        return code;
    }
    tr_error error;
    d.nodes = json ? json_array() : NULL;
    if (!json) {
        printf("Scene at tick %" PRIu64 ", checksum %016" PRIx64, tr_snapshot_tick(state), tr_snapshot_checksum(state));
    }
    if (tr_snapshot_walk(state, on_node, on_value, &d, &error) || filter->failed) {
        json_decref(d.nodes);
        return filter->failed ? CLI_BAD_USAGE : cli_complain(CLI_BAD_USAGE, "%s", error.message);
    }
    if (json) {
        code = cli_print_json(json_pack("{s:o, s:o, s:o}", "tick", cli_json_count(tr_snapshot_tick(state)), "checksum",
                                        cli_json_hex(tr_snapshot_checksum(state)), "nodes", d.nodes),
                              CLI_OK);
    } else {
        printf("\n");
    }
    return d.filter && !d.any ? cli_complain(code, "no node matches") : code;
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

typedef struct dump_options {
    const char *path;
    uint64_t tick;
    bool has_tick, has_from, has_to, has_every;
    csv_request csv;
    node_filter filter;
} dump_options;

static cli_exit dump_tick(tr_replay *replay, dump_options *o, bool json) {
    const tr_tick tick = o->has_tick ? o->tick : tr_replay_get_info(replay).last_tick;
    tr_snapshot *state = NULL;
    cli_exit code = cli_state_at(replay, o->path, tick, &state);
    if (!code && !state) {
        state = tr_replay_keyframe(replay, tick);
        code = state ? explain_keyframe(replay, tick, o->has_tick, tr_snapshot_tick(state))
                     : cli_complain_of_file(o->path, tr_replay_error(replay));
    }
    code = code ? code : dump(state, &o->filter, json);
    tr_snapshot_destroy(state);
    return code;
}

static cli_exit dump_range(tr_replay *replay, dump_options *o) {
    const tr_replay_info info = tr_replay_get_info(replay);
    csv_request *csv = &o->csv;
    csv->from = o->has_from ? csv->from : info.first_tick;
    csv->to = o->has_to ? csv->to : info.last_tick;
    if (o->has_tick) {
        csv->from = csv->to = o->tick;
    }
    if (csv->from < info.first_tick || csv->to > info.last_tick || csv->from > csv->to) {
        return cli_complain(CLI_BAD_USAGE,
                            "ticks %" PRIu64 " to %" PRIu64 " are no range within the file, which has %" PRIu64
                            " to %" PRIu64,
                            csv->from, csv->to, info.first_tick, info.last_tick);
    }
    return dump_csv(replay, o->path, csv, &o->filter);
}

static cli_exit check_options(const dump_options *o, bool json) {
    const bool has_range = o->has_from || o->has_to || o->has_every;
    if (has_range && (!o->csv.fields || o->has_tick)) {
        return cli_complain(CLI_BAD_USAGE, "--from, --to and --every go with --csv, and not with --tick");
    }
    return o->csv.fields && json ? cli_complain(CLI_BAD_USAGE, "give --csv or --json, not both") : CLI_OK;
}

cli_exit cli_dump(int argc, char **argv) {
    dump_options o = {.csv.every = 1};
    const cli_option options[] = {
        {NULL, "FILE", "a replay or snapshot", .text = &o.path, .file = CLI_READS_STATES},
        {"tick", "N", "the tick to show (default: the last)", .whole = &o.tick, .max = UINT64_MAX,
         .given = &o.has_tick},
        {"type", "NAMES", "only nodes of these types, such as Player,Pad", .text = &o.filter.types},
        {"path", "PATH", "only nodes at or below this path, such as '/Player[1]' or '/*.Health'",
         .text = &o.filter.pattern},
        {"csv", "FIELDS", "print these fields in each tick as CSV, such as Pad.at,Item.kind", .text = &o.csv.fields},
        {"from", "N", "the CSV's first tick (default: the file's)", .whole = &o.csv.from, .max = UINT64_MAX,
         .given = &o.has_from},
        {"to", "N", "its last tick (default: the file's)", .whole = &o.csv.to, .max = UINT64_MAX, .given = &o.has_to},
        {"every", "N", "list only every N-th tick", .whole = &o.csv.every, .min = 1, .max = UINT64_MAX,
         .given = &o.has_every}};
    cli_engine engine = {0};
    const cli_table table = cli_replay_options(options, CLI_COUNT_OF(options), &engine, ENGINE_SEEKS);
    cli_common common;
    cli_exit code;
    if (!cli_parse(argc, argv, table.options, table.count, &common, &code)) {
        return code;
    }
    tr_replay *replay = check_options(&o, common.json) ? NULL : cli_open_replay(o.path, &common, CLI_WORLD_IF_ANY);
    if (!replay) {
        return CLI_BAD_USAGE;
    }
    code = engine_open(&engine);
    code = code ? code : cli_attach_replay(&engine, replay);
    if (!code) {
        code = o.csv.fields ? dump_range(replay, &o) : dump_tick(replay, &o, common.json);
    }
    node_filter_release(&o.filter);
    tr_replay_close(replay);
    return engine_close(&engine, code);
}
