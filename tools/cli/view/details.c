/* The selected node: its ancestors, and its own and its components' values in each state. */
#include "request.h"
#include "tick_entries.h"

enum { MOST_ANCESTORS = 64 };

typedef struct value_lister {
    const cli_tree *tree;
    json_t *values;
    json_t *links; /* by id: the labels of the nodes that values name */
} value_lister;

static void add_link(const value_lister *l, tr_id id) {
    char key[17];
    const cli_branch *branch = cli_tree_find(l->tree, id);
    (void)snprintf(key, sizeof key, "%016" PRIx64, id.bits);
    json_object_set_new(
        l->links, key,
        branch ? view_label(branch)
               : json_pack("{s:s, s:i, s:b}", "id", key, "type", (int)tr_type_of(id).number, "gone", true));
}

static bool add_value(const tr_walk_value *value, void *user) {
    const value_lister *l = user;
    if (value->kind == TR_KIND_ID) {
        add_link(l, cli_field_read(&(cli_field){.kind = TR_KIND_ID, .size = value->size}, value->packed).id);
    }
    return json_array_append_new(l->values, view_value_text(value)) == 0;
}

/* The node as one state has it, or null. */
static json_t *describe_version(value_lister *l, const cli_state *state, const cli_node *node) {
    if (!node) {
        return json_null();
    }
    l->values = json_array();
    add_link(l, node->parent);
    if (tr_snapshot_walk_value(state->snapshot, node->type, node->packed, add_value, l, NULL)) {
        json_decref(l->values);
        return NULL;
    }
    return json_pack("{s:o, s:o, s:i, s:b, s:o}", "parent", cli_json_hex(node->parent.bits), "key",
                     json_sprintf("%" PRIu64, node->key), "owner", (int)node->owner, "component", node->is_component,
                     "values", l->values);
}

static json_t *describe_part(value_lister *l, const view_frame *frame, const cli_branch *branch) {
    json_t *part = view_label(branch);
    json_object_set_new(part, "a", describe_version(l, &frame->sides[0].state, branch->sides[0]));
    json_object_set_new(part, "b", describe_version(l, &frame->sides[1].state, branch->sides[1]));
    json_object_set_new(
        part, "before",
        describe_version(l, &frame->before, cli_state_find(&frame->before, cli_branch_node(branch)->id)));
    return part;
}

json_t *view_details(const view_request *r, tr_id id) {
    const view_frame *frame = r->frame;
    const cli_branch *branch = cli_tree_find(&frame->tree, id);
    value_lister lister = {.tree = &frame->tree, .links = json_object()};
    json_t *ancestors = json_array();
    json_t *parts = json_array();
    json_t *born = NULL;
    if (branch) {
        for (const cli_branch *b = branch->parent; b->parent && json_array_size(ancestors) < MOST_ANCESTORS;
             b = b->parent) {
            json_array_insert_new(ancestors, 0, view_label(b));
        }
        json_array_append_new(parts, describe_part(&lister, frame, branch));
        for (uint32_t i = 0; i < branch->child_count && cli_branch_node(branch->children[i])->is_component; i++) {
            json_array_append_new(parts, describe_part(&lister, frame, branch->children[i]));
        }
        born = cli_branch_node(branch)->created ? viewer_json_tick(r->viewer, cli_branch_node(branch)->attached) : NULL;
    }
    return json_pack("{s:o, s:i, s:o, s:o, s:o, s:o?}", "id", cli_json_hex(id.bits), "type", (int)tr_type_of(id).number,
                     "ancestors", ancestors, "parts", parts, "links", lister.links, "born", born);
}
