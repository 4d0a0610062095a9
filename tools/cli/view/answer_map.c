/* The map: a point for each node that has one of the chosen vector fields. */
#include "common/output.h"
#include "request.h"

#include <stdlib.h>
#include <string.h>

/* In a point's marks: this is where the second file has the node. It follows the first file's point, if there is one.
 */
enum { MARK_SECOND_POINT = 128, MOST_LAYERS = 256 };

/* page/points.mjs reads these. */
typedef struct point {
    uint64_t id;
    float at[3];
    uint16_t type;
    uint8_t marks, layer;
} point;
_Static_assert(sizeof(point) == 24, "the page relies on this layout");

/* If the field's name is `axis`, alone or after a dot, returns the length of what comes before. Otherwise -1. */
static ptrdiff_t stem_length(const cli_field *field, char axis) {
    const ptrdiff_t length = (ptrdiff_t)strlen(field->name) - 1;
    const bool fits = length >= 0 && (field->name[length] | ('a' - 'A')) == axis &&
                      (length == 0 || strchr("._", field->name[length - 1])) && cli_is_number(field->kind);
    return fits ? length : -1;
}

/* How many fields from `index` on are the x, y and z of one vector. Besides tr_vec2 and tr_vec3, this finds a game's
 * own vectors of floats or integers. */
static uint32_t count_axes(const cli_type *type, uint64_t index) {
    uint32_t axes = 0;
    const ptrdiff_t stem = index < type->field_count ? stem_length(&type->fields[index], 'x') : -1;
    while (stem >= 0 && axes < 3 && index + axes < type->field_count &&
           stem_length(&type->fields[index + axes], "xyz"[axes]) == stem &&
           strncmp(type->fields[index].name, type->fields[index + axes].name, (size_t)stem) == 0) {
        axes++;
    }
    return axes >= 2 ? axes : 0;
}

json_t *view_layers(const cli_schema *schema) {
    json_t *layers = json_array();
    for (uint32_t number = 1; number <= TR_MAX_TYPES; number++) {
        const cli_type *type = &schema->types[number];
        for (uint32_t i = 0; i < type->field_count; i++) {
            const uint32_t axes = count_axes(type, i);
            if (axes) {
                json_array_append_new(
                    layers, json_pack("{s:i, s:i, s:i}", "type", (int)number, "field", (int)i, "axes", (int)axes));
            }
        }
    }
    return layers;
}

typedef struct layer {
    const cli_field *fields;
    uint32_t axes;
    tr_type type;
    uint8_t number;
} layer;

/* A component's point stands for the node that it belongs to. */
static point make_point(const layer *l, const cli_branch *branch, const cli_node *node) {
    const cli_branch *entity = node->is_component && branch->parent->parent ? branch->parent : branch;
    point p = {.id = cli_branch_node(entity)->id.bits,
               .type = cli_branch_node(entity)->type.number,
               .marks = (uint8_t)(branch->marks | entity->marks),
               .layer = l->number};
    for (uint32_t axis = 0; axis < l->axes; axis++) {
        const tr_value value = cli_field_read(&l->fields[axis], node->packed);
        p.at[axis] = (float)cli_number_of(&value);
    }
    return p;
}

/* Returns the end of the points that it has added. */
static point *add_layer(const cli_tree *tree, const layer *l, point *end) {
    for (const cli_branch *branch = tree->branches; branch < cli_tree_root(tree); branch++) {
        if (cli_branch_node(branch)->type.number != l->type.number) {
            continue;
        }
        if (branch->sides[0]) {
            *end++ = make_point(l, branch, branch->sides[0]);
        }
        if (branch->sides[1] && branch->marks & MARK_DIFFERS) {
            *end = make_point(l, branch, branch->sides[1]);
            end++->marks |= MARK_SECOND_POINT;
        }
    }
    return end;
}

/* The list has TYPE.FIELD for each layer, both as numbers. Returns how many there are, or -1. */
static int read_layers(const cli_schema *schema, const char *list, layer layers[MOST_LAYERS]) {
    int count = 0;
    for (const char *at = list; *at; count++) {
        char *end;
        const uint64_t number = strtoull(at, &end, 10);
        const uint64_t field = *end == '.' ? strtoull(end + 1, &end, 10) : UINT64_MAX;
        const uint32_t axes = number <= TR_MAX_TYPES ? count_axes(&schema->types[number], field) : 0;
        if (!axes || count == MOST_LAYERS) {
            cli_complain(CLI_BAD_USAGE, "the map takes up to %d vector fields, and '%.64s' is not one", MOST_LAYERS,
                         at);
            return -1;
        }
        layers[count] = (layer){&schema->types[number].fields[field], axes, {(uint16_t)number}, (uint8_t)count};
        at = end + (*end == ',');
    }
    return count;
}

view_result view_answer_map(view_request *r) {
    layer layers[MOST_LAYERS];
    const int count = read_layers(r->viewer->schema, view_text(r, "layers"), layers);
    const view_result result = count < 0 ? VIEW_REFUSED : view_request_frame(r);
    if (result != VIEW_DONE) {
        return result;
    }
    const cli_tree *tree = &r->frame->tree;
    size_t most = 1;
    for (int i = 0; i < count; i++) {
        for (int side = 0; side < 2 && tree->states[side]; side++) {
            most += tr_snapshot_table(tree->states[side]->snapshot, layers[i].type).count;
        }
    }
    point *points = malloc(most * sizeof *points);
    if (!points) {
        cli_complain(CLI_BAD_USAGE, "out of memory for the map");
        return VIEW_REFUSED;
    }
    point *end = points;
    for (int i = 0; i < count; i++) {
        end = add_layer(tree, &layers[i], end);
    }
    r->bytes = points;
    r->size = (size_t)(end - points) * sizeof *points;
    return VIEW_DONE;
}
