#include "dump_csv.h"
#include "common/output.h"
#include "common/replays.h"
#include "tree.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_COLUMNS = 16000 }; /* a little under what spreadsheets take */

typedef struct column {
    tr_type type;
    const cli_field *field;
    char *cell; /* the text for the row in hand, or NULL */
} column;

typedef struct csv {
    node_filter *filter;
    cli_schema *schema;
    column *columns;
    uint32_t column_count;
    bool has_columns[TR_MAX_TYPES + 1];
    cli_state state;
    cli_tree tree;
    const cli_node *reading;
    uint32_t field; /* the number of that node's next value */
    uint64_t rows;
    bool failed;
} csv;

static bool starts_like_formula(const char *text) {
    const char first = text[strspn(text, " \"\t\r\n")];
    return first && strchr("=+-@", first);
}

/* A spreadsheet runs a cell that starts like a formula, even in quotes, unless an apostrophe comes first. One that is
 * set to split at semicolons or tabs overlooks our quotes, so for it a cell also starts after those and line breaks. */
static void put_text(const char *text) {
    (void)fputs(starts_like_formula(text) || (text[0] && strchr("\t\r\n", text[0])) ? ",\"'" : ",\"", stdout);
    for (; *text; text++) {
        (void)fputs(*text == '"' ? "\"\"" : (char[]){*text, '\0'}, stdout);
        if (strchr(";\t\n", *text) && starts_like_formula(text + 1)) {
            (void)putchar('\'');
        }
    }
    (void)putchar('"');
}

/* Line breaks and tabs are safe inside quotes. Other control characters could drive a terminal. */
static char *clean_text(char *text) {
    for (char *line = text; line && *line;) {
        char *end = line + strcspn(line, "\n\t");
        const char kept = *end;
        *end = '\0';
        cli_clean(line);
        *end = kept;
        line = end + (kept != '\0');
    }
    return text;
}

static void put_cell(const column *c) {
    const tr_kind kind = c->field->kind;
    if (!c->cell) {
        (void)putchar(',');
    } else if (kind == TR_KIND_TEXT || strcmp(c->cell, "-inf") == 0) {
        put_text(c->cell);
    } else {
        /* Without the mark, a spreadsheet would take hex digits such as 00000000000012e5 for a number. */
        printf(kind == TR_KIND_ID || kind == TR_KIND_RNG || strcmp(c->field->name, "(hash)") == 0 ? ",#%s" : ",%s",
               c->cell);
    }
}

static bool fill_cells(const tr_walk_value *value, void *user) {
    csv *c = user;
    const cli_field *field = &c->schema->types[c->reading->type.number].fields[c->field++];
    for (column *at = c->columns; at < c->columns + c->column_count; at++) {
        if (at->field == field && !at->cell) {
            at->cell =
                value->kind == TR_KIND_TEXT ? clean_text(strndup(value->packed, value->size)) : strdup(value->text);
            c->failed |= !at->cell;
        }
    }
    return true;
}

/* False if the node's type has no column. */
static bool read_cells(csv *c, const cli_node *node) {
    if (!c->has_columns[node->type.number]) {
        return false;
    }
    c->reading = node;
    c->field = 0;
    c->failed |= tr_snapshot_walk_value(c->state.snapshot, node->type, node->packed, fill_cells, c, NULL) != TR_OK;
    return true;
}

/* A row has a node's own fields and those of its components. */
static bool put_row(const tr_walk_node *node, void *user) {
    csv *c = user;
    if (!node_filter_visit(c->filter, node)) {
        return !c->filter->failed;
    }
    const cli_branch *branch = cli_tree_find(&c->tree, node->id);
    const bool in_parent_row = node->role == TR_COMPONENT && node->depth && c->filter->levels[node->depth - 1].chosen;
    bool any = !in_parent_row && read_cells(c, branch->sides[0]);
    for (uint32_t i = 0; i < branch->child_count && branch->children[i]->sides[0]->is_component; i++) {
        any |= read_cells(c, branch->children[i]->sides[0]);
    }
    if (!any) {
        return true;
    }
    printf("%" PRIu64 ",#%016" PRIx64, c->state.tick, node->id.bits);
    put_text(c->filter->path);
    for (column *at = c->columns; at < c->columns + c->column_count; at++) {
        put_cell(at);
        free(at->cell);
        at->cell = NULL;
    }
    (void)putchar('\n');
    c->rows++;
    return !c->failed && !ferror(stdout);
}

/* How much of `text` names the field, or a struct, vector or array that holds it. 0 if it does neither. */
static size_t match_field(const char *text, const char *name) {
    size_t length = 0;
    while (text[length] && text[length] == name[length]) {
        length++;
    }
    const size_t padded = length + strspn(text + length, " ");
    return length && strchr(",", text[padded]) && strchr(".[", name[length]) ? padded : 0;
}

static cli_exit refuse_field(const cli_type *type, const char *text) {
    char names[2048] = "";
    for (uint32_t i = 0; i < type->field_count; i++) {
        (void)snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s", i ? ", " : "",
                       type->fields[i].name);
    }
    return cli_complain(CLI_BAD_USAGE, "--csv: %s has no field '%.*s'; it has %s", type->name, (int)strcspn(text, ","),
                        text, names[0] ? names : "none");
}

/* Reads one item of the list, and moves `*text` to its end. */
static cli_exit add_columns(csv *c, const char **text) {
    const uint32_t number = cli_read_type(c->schema, "csv", *text, ".,");
    if (!number) {
        return CLI_BAD_USAGE;
    }
    const cli_type *type = &c->schema->types[number];
    const char *field = *text + cli_starts_with_name(*text, type->name, ".,");
    const bool whole = *field != '.';
    const uint32_t before = c->column_count;
    field += !whole;
    *text = field;
    for (const cli_field *f = type->fields; f < type->fields + type->field_count; f++) {
        const size_t length = whole ? 0 : match_field(field, f->name);
        if ((whole || length) && c->column_count == MAX_COLUMNS) {
            return cli_complain(CLI_BAD_USAGE, "--csv takes at most %d fields", MAX_COLUMNS);
        }
        if (whole || length) {
            c->columns[c->column_count++] = (column){{(uint16_t)number}, f, NULL};
            *text = field + length;
        }
    }
    c->has_columns[number] = true;
    return whole || c->column_count > before ? CLI_OK : refuse_field(type, field);
}

static cli_exit start_table(csv *c, const char *fields) {
    c->schema = cli_schema_create(c->state.snapshot);
    cli_exit code = c->schema ? node_filter_prepare(c->filter, c->schema) : CLI_BAD_USAGE;
    for (const char *at = fields; at && !code; at = *at ? at + 1 + strspn(at + 1, " ") : NULL) {
        code = add_columns(c, &at);
    }
    if (code) {
        return code;
    }
    printf("tick,id,path");
    for (const column *at = c->columns; at < c->columns + c->column_count; at++) {
        char name[1024];
        (void)snprintf(name, sizeof name, "%s.%s", c->schema->types[at->type.number].name, at->field->name);
        put_text(cli_clean(name));
    }
    (void)putchar('\n');
    return CLI_OK;
}

static cli_exit put_tick(csv *c, tr_replay *replay, const char *path, const csv_request *request, tr_tick tick) {
    tr_snapshot *snapshot;
    cli_exit code = cli_state_at(replay, path, tick, &snapshot);
    if (!code && !snapshot) {
        return cli_complain(CLI_CHECK_FAILED, "tick %" PRIu64 " does not come out as it was recorded: %s", tick,
                            tr_replay_error(replay)->message);
    }
    code = code ? code : cli_state_set(&c->state, snapshot);
    code = code ? code : cli_tree_build(&c->tree, &c->state, NULL);
    code = code || c->schema ? code : start_table(c, request->fields);
    if (!code && (tr_snapshot_walk(snapshot, put_row, NULL, c, NULL) || c->failed)) {
        return cli_complain(CLI_BAD_USAGE, "out of memory for a row");
    }
    return c->filter->failed ? CLI_BAD_USAGE : code;
}

/* Moves `*tick` on to the first tick that can be had: without the game, a keyframe. False past the range. */
static bool settle(const tr_replay *replay, const csv_request *request, tr_tick *tick) {
    return (tr_replay_world(replay) || cli_next_keyframe(replay, *tick, tick)) && *tick <= request->to;
}

cli_exit dump_csv(tr_replay *replay, const char *path, const csv_request *request, node_filter *filter) {
    tr_tick tick = request->from;
    if (!settle(replay, request, &tick)) {
        return cli_complain(CLI_BAD_USAGE,
                            "ticks %" PRIu64 " to %" PRIu64 " have no keyframe, so they need the game (--game)",
                            request->from, request->to);
    }
    if (!tr_replay_world(replay) && request->from < request->to) {
        cli_complain(CLI_OK, "without the game (--game), only keyframes are listed");
    }
    csv c = {.filter = filter, .columns = calloc(MAX_COLUMNS, sizeof(column))};
    cli_exit code = c.columns ? CLI_OK : cli_complain(CLI_BAD_USAGE, "out of memory for the columns");
    for (bool more = c.columns != NULL; more && !code && !ferror(stdout);) {
        code = put_tick(&c, replay, path, request, tick);
        more = request->to - tick >= request->every;
        tick += request->every;
        more = more && settle(replay, request, &tick);
    }
    if (!code && !c.rows) {
        cli_complain(CLI_OK, "no node matches");
    }
    cli_tree_clear(&c.tree);
    cli_state_clear(&c.state);
    cli_schema_destroy(c.schema);
    free(c.columns);
    return code;
}
