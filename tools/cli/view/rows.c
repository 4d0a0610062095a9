/* The rows of the page's tree that are in sight. The page says which nodes are open, and never holds the whole tree. */
#include "common/output.h"
#include "request.h"
#include "search.h"

#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_GROUP = 12, /* this many siblings of one type are folded into one row */
    MOST_ROWS = 400,
    MOST_GROUP_CHOICES = 1024
};

/* Why a node is open or closed. */
enum { SELECTED = 1, ABOVE_SELECTION = 2, OPENED = 4, CLOSED = 8 };

typedef struct row {
    const cli_branch *branch; /* for a group, its first member */
    uint32_t depth;
    uint32_t members; /* 0 unless the row is a group */
    uint32_t marks;
    bool open;
} row;

typedef struct group_choice {
    uint64_t parent, type;
    uint8_t choice;
} group_choice;

/* The siblings that are still to be listed at one depth. Those before `sorted` are of one type, and in order. */
typedef struct level {
    cli_branch **next, **sorted, **end;
} level;

typedef struct lister {
    const cli_tree *tree;
    uint8_t *choices; /* by branch */
    group_choice groups[MOST_GROUP_CHOICES];
    uint32_t group_count;
    row *rows;
    uint32_t count;
    level *levels;
    uint32_t depth;
} lister;

/* The list has an id for each open node, and ID-TYPE for each open group. A '!' before one says that it is closed. */
static void read_choices(lister *l, const char *list) {
    for (const char *at = list; *at; at += *at == ',') {
        const uint8_t choice = *at == '!' ? CLOSED : OPENED;
        char *end;
        const tr_id id = {strtoull(at + (*at == '!'), &end, 16)};
        const cli_branch *branch = cli_tree_find(l->tree, id);
        if (*end == '-' && l->group_count < MOST_GROUP_CHOICES) {
            l->groups[l->group_count++] = (group_choice){id.bits, strtoull(end + 1, NULL, 10), choice};
        } else if (*end != '-' && branch) {
            l->choices[branch - l->tree->branches] |= choice;
        }
        at += strcspn(at, ",");
    }
}

static bool is_open(uint8_t choices) {
    return choices && !(choices & CLOSED);
}

static uint64_t parent_id(const cli_branch *branch) {
    return branch->parent->parent ? cli_branch_node(branch->parent)->id.bits : 0;
}

static int by_attachment(const void *a, const void *b) {
    const cli_node *x = cli_branch_node(*(const cli_branch *const *)a);
    const cli_node *y = cli_branch_node(*(const cli_branch *const *)b);
    if (x->attached != y->attached) {
        return x->attached < y->attached ? -1 : 1;
    }
    if (x->attach_order != y->attach_order) {
        return x->attach_order < y->attach_order ? -1 : 1;
    }
    return (x->id.bits > y->id.bits) - (x->id.bits < y->id.bits);
}

/* Returns whether the group is open. */
static bool add_group(lister *l, cli_branch *const *members, uint32_t count) {
    row group = {.branch = members[0], .depth = l->depth - 1, .members = count};
    uint8_t choices = 0;
    for (uint32_t i = 0; i < count; i++) {
        choices |= l->choices[members[i] - l->tree->branches] & (SELECTED | ABOVE_SELECTION);
        group.marks |= members[i]->marks & (MARK_CHANGED | MARK_BORN | MARK_CHANGED_BELOW) ? MARK_CHANGED_BELOW : 0;
        group.marks |= members[i]->marks & (MARK_DIFFERS | MARK_DIFFERS_BELOW) ? MARK_DIFFERS_BELOW : 0;
    }
    for (const group_choice *g = l->groups; g < l->groups + l->group_count; g++) {
        if (g->parent == parent_id(members[0]) && g->type == cli_branch_node(members[0])->type.number) {
            choices |= g->choice;
        }
    }
    group.open = is_open(choices);
    l->rows[l->count++] = group;
    return group.open;
}

/* Sorts the level's next siblings of one type, or makes a group of them. */
static void start_type(lister *l, level *at) {
    cli_branch **first = at->next;
    const cli_node *node = cli_branch_node(*first);
    while (at->sorted < at->end && cli_branch_node(*at->sorted)->type.number == node->type.number &&
           cli_branch_node(*at->sorted)->is_component == node->is_component) {
        at->sorted++;
    }
    const uint32_t count = (uint32_t)(at->sorted - first);
    if (count >= SMALLEST_GROUP) {
        at->next = at->sorted;
        if (!add_group(l, first, count)) {
            return;
        }
        l->levels[l->depth++] = (level){first, at->sorted, at->sorted};
    }
    qsort(first, count, sizeof *first, by_attachment);
}

static void descend(lister *l, const cli_branch *parent) {
    l->levels[l->depth++] = (level){parent->children, parent->children, parent->children + parent->child_count};
}

/* Without recursion, since a tree may be of any depth. */
static void list_tree(lister *l) {
    for (descend(l, cli_tree_root(l->tree)); l->depth > 0;) {
        level *at = &l->levels[l->depth - 1];
        if (at->next == at->end) {
            l->depth--;
        } else if (at->next == at->sorted) {
            start_type(l, at);
        } else {
            const cli_branch *branch = *at->next++;
            const bool open =
                branch->child_count && is_open(l->choices[branch - l->tree->branches] & (uint8_t)~SELECTED);
            l->rows[l->count++] = (row){branch, l->depth - 1, 0, branch->marks, open};
            if (open) {
                descend(l, branch);
            }
        }
    }
}

static json_t *describe_row(const row *r, bool found) {
    json_t *json = view_label(r->branch);
    json_object_update_new(json, json_pack("{s:I, s:I, s:I, s:b, s:i}", "depth", (json_int_t)r->depth, "members",
                                           (json_int_t)r->members, "children",
                                           (json_int_t)(found ? 0 : r->branch->child_count), "open", r->open, "marks",
                                           (int)r->marks));
    if (r->members) {
        json_object_set_new(
            json, "id",
            json_sprintf("%016" PRIx64 "-%d", parent_id(r->branch), cli_branch_node(r->branch)->type.number));
    }
    if (found && r->branch->parent->parent) {
        json_object_set_new(json, "parent", view_label(r->branch->parent));
    }
    return json;
}

/* With `reveal`, the rows are those around the selection. */
static json_t *describe_window(const lister *l, const cli_branch *selected, uint64_t first, uint64_t count, bool reveal,
                               bool found) {
    uint32_t index = 0;
    while (index < l->count && (l->rows[index].branch != selected || l->rows[index].members)) {
        index++;
    }
    if (reveal && index < l->count) {
        first = index > count / 2 ? index - count / 2 : 0;
    }
    if (first + count > l->count) {
        first = l->count > count ? l->count - count : 0;
    }
    json_t *rows = json_array();
    for (uint64_t i = first; i < first + count && i < l->count; i++) {
        json_array_append_new(rows, describe_row(&l->rows[i], found));
    }
    return json_pack("{s:I, s:I, s:I, s:o}", "total", (json_int_t)l->count, "first", (json_int_t)first, "selected",
                     index < l->count ? (json_int_t)index : -1, "rows", rows);
}

static void list_rows(lister *l, const view_search *search, const cli_branch *selected, const char *open) {
    if (search->count) {
        for (const cli_branch *branch = l->tree->branches; branch < cli_tree_root(l->tree); branch++) {
            if (view_search_matches(search, branch)) {
                l->rows[l->count++] = (row){.branch = branch, .marks = branch->marks};
            }
        }
        return;
    }
    for (const cli_branch *branch = selected; branch; branch = branch->parent) {
        l->choices[branch - l->tree->branches] = branch == selected ? SELECTED : ABOVE_SELECTION;
    }
    read_choices(l, open);
    list_tree(l);
}

json_t *view_rows(const view_request *r, const cli_branch *selected) {
    uint64_t first = 0;
    uint64_t count = MOST_ROWS;
    if (!view_number(r, "first", UINT32_MAX, &first) || !view_number(r, "rows", MOST_ROWS, &count)) {
        return NULL;
    }
    view_search search;
    view_search_read(&search, r->viewer->schema, view_text(r, "search"));
    const size_t nodes = (size_t)r->frame->tree.count + 1;
    const size_t most = nodes + nodes / SMALLEST_GROUP;
    lister l = {.tree = &r->frame->tree,
                .choices = calloc(nodes, 1),
                .rows = malloc(most * sizeof(row)),
                .levels = malloc(most * sizeof(level))};
    json_t *window = NULL;
    if (l.choices && l.rows && l.levels) {
        list_rows(&l, &search, selected, view_text(r, "open"));
        window = describe_window(&l, selected, first, count, view_text(r, "reveal")[0], search.count > 0);
    } else {
        cli_complain(CLI_BAD_USAGE, "out of memory for the tree's rows");
    }
    free(l.choices);
    free(l.rows);
    free(l.levels);
    return window;
}
