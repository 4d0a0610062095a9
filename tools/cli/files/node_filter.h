/* Choosing nodes by type and by path while a tree is walked: --type and --path. */
#ifndef NODE_FILTER_H
#define NODE_FILTER_H

#include "schema.h"

/* What the walk has found out about the latest node at one depth. */
typedef struct filter_level {
    const char *rest; /* of the pattern; empty once it has matched, and NULL if it cannot */
    size_t path_length;
    bool chosen;
} filter_level;

/* Start it as zero, but for the two options. */
typedef struct node_filter {
    const char *types, *pattern; /* either may be NULL */
    bool wanted[TR_MAX_TYPES + 1];
    filter_level *levels;
    size_t level_capacity;
    char *path; /* of the latest node */
    size_t path_capacity;
    bool failed; /* memory has run out, and the reason has been printed */
} node_filter;

/* Checks the options against a state's types. */
cli_exit node_filter_prepare(node_filter *filter, const cli_schema *schema);
/* Says whether a node is chosen. Call it for every node of a walk, in order. */
bool node_filter_visit(node_filter *filter, const tr_walk_node *node);
void node_filter_release(node_filter *filter);

/* If `text` starts with `name`, and after any spaces has one of `ends` or nothing, returns the length up to there, and
 * otherwise 0. A game's names may hold any character, so options are matched against names and never split. */
size_t cli_starts_with_name(const char *text, const char *name, const char *ends);
/* Finds the type with the longest name that `text` starts with, or prints the types that there are and returns 0. */
uint32_t cli_read_type(const cli_schema *schema, const char *option, const char *text, const char *ends);

#endif
