/* Searching the tree by type, key, owner or id. docs/viewer.md has the terms. */
#ifndef VIEW_SEARCH_H
#define VIEW_SEARCH_H

#include "cli/files/schema.h"
#include "cli/files/tree.h"

enum { MOST_SEARCH_TERMS = 8 };

/* A node matches a term if any one of the term's tests holds. */
typedef struct search_term {
    bool types[TR_MAX_TYPES + 1];
    bool by_key, by_owner;
    uint64_t number;
    uint64_t id_digits; /* hex digits that the id holds somewhere */
    uint32_t id_length; /* how many; 0 for no such test */
    uint32_t marks;
} search_term;

typedef struct view_search {
    search_term terms[MOST_SEARCH_TERMS];
    uint32_t count; /* 0 for an empty search */
} view_search;

void view_search_read(view_search *search, const cli_schema *schema, const char *text);
/* Whether the node matches every term. */
bool view_search_matches(const view_search *search, const cli_branch *branch);

#endif
