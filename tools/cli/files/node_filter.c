#include "node_filter.h"
#include "common/node_name.h"
#include "common/output.h"

#include <stdlib.h>
#include <string.h>

size_t cli_starts_with_name(const char *text, const char *name, const char *ends) {
    const size_t length = strlen(name);
    if (!length || strncmp(text, name, length) != 0) {
        return 0;
    }
    const size_t padded = length + strspn(text + length, " ");
    return strchr(ends, text[padded]) ? padded : 0;
}

uint32_t cli_read_type(const cli_schema *schema, const char *option, const char *text, const char *ends) {
    char names[2048] = "";
    uint32_t found = 0;
    for (uint32_t number = 1; number <= TR_MAX_TYPES; number++) {
        const char *name = schema->types[number].name;
        const size_t used = strlen(names);
        if (cli_starts_with_name(text, name, ends) && strlen(name) > strlen(schema->types[found].name)) {
            found = number;
        }
        if (name[0]) {
            (void)snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", name);
        }
    }
    if (!found) {
        cli_complain(CLI_BAD_USAGE, "--%s: the file has no type '%.*s'; it has %s", option, (int)strcspn(text, ends),
                     text, names[0] ? names : "none");
    }
    return found;
}

cli_exit node_filter_prepare(node_filter *filter, const cli_schema *schema) {
    if (filter->pattern && filter->pattern[0] != '/' && filter->pattern[0] != '.') {
        return cli_complain(CLI_BAD_USAGE,
                            "--path starts with a slash for a child or a dot for a component, as in "
                            "'/Player[1].Position', and '%s' does not",
                            filter->pattern);
    }
    for (const char *at = filter->types; at;) {
        const uint32_t type = cli_read_type(schema, "type", at, ",");
        if (!type) {
            return CLI_BAD_USAGE;
        }
        filter->wanted[type] = true;
        at += cli_starts_with_name(at, schema->types[type].name, ",");
        at = *at ? at + 1 + strspn(at + 1, " ") : NULL;
    }
    return CLI_OK;
}

/* Returns the rest of the pattern if its first step names the node, and otherwise NULL. */
static const char *match_step(const char *pattern, const tr_walk_node *node, const char *step) {
    const char *const any = step[0] == '.' ? ".*" : "/*";
    char type[CLI_NODE_NAME_SIZE];
    char id[CLI_NODE_NAME_SIZE];
    cli_node_name(&(tr_walk_node){.type_name = node->type_name, .role = node->role}, type);
    (void)snprintf(id, sizeof id, "%.*s#%016" PRIx64, TR_MAX_NAME + 1, type, node->id.bits);
    const char *const forms[] = {step, id, type, any};
    for (size_t i = 0; i < CLI_COUNT_OF(forms); i++) {
        const size_t length = cli_starts_with_name(pattern, forms[i], "/.");
        if (length) {
            /* A slash at the end adds nothing. */
            return pattern + length + (strcmp(pattern + length, "/") == 0);
        }
    }
    return NULL;
}

static bool reserve(void **items, size_t *capacity, size_t count, size_t size) {
    void *grown = count > *capacity ? realloc(*items, 2 * count * size) : *items;
    *capacity = grown && count > *capacity ? 2 * count : *capacity;
    *items = grown ? grown : *items;
    return grown != NULL;
}

bool node_filter_visit(node_filter *filter, const tr_walk_node *node) {
    const bool everything = !filter->pattern || strcmp(filter->pattern, "/") == 0;
    const filter_level above =
        node->depth ? filter->levels[node->depth - 1] : (filter_level){.rest = everything ? "" : filter->pattern};
    void *levels = filter->levels;
    void *path = filter->path;
    filter->failed = !reserve(&levels, &filter->level_capacity, (size_t)node->depth + 1, sizeof(filter_level)) ||
                     !reserve(&path, &filter->path_capacity, above.path_length + CLI_NODE_NAME_SIZE, 1);
    filter->levels = levels;
    filter->path = path;
    if (filter->failed) {
        cli_complain(CLI_BAD_USAGE, "out of memory for a path");
        return false;
    }
    const char *step = cli_path_step(node, filter->path + above.path_length);
    filter_level *level = &filter->levels[node->depth];
    level->rest = above.rest && above.rest[0] ? match_step(above.rest, node, step) : above.rest;
    level->path_length = above.path_length + strlen(step);
    level->chosen = level->rest && !level->rest[0] && (!filter->types || filter->wanted[node->type.number]);
    return level->chosen;
}

void node_filter_release(node_filter *filter) {
    free(filter->levels);
    free(filter->path);
}
