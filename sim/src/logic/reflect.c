#include "sim/src/schema/scalar.h"
#include "sim/src/store/guard.h"

#include <treering/node.h>

/* NULL if the type is not registered. */
static const tr_layout *declared_layout(const tr_world *world, tr_type type) {
    return tr_type_name(world, type) ? tr_declared_layout(world->registry.types[type.number]) : NULL;
}

tr_field tr_type_field(const tr_world *world, tr_type type, uint32_t index) {
    const tr_layout *layout = declared_layout(world, type);
    if (!layout || index >= layout->leaves.count) {
        return (tr_field){0};
    }
    const tr_leaf *leaf = &layout->leaves.items[index];
    return (tr_field){.name = tr_leaf_name(layout, leaf),
                      .kind = leaf->kind,
                      .offset = leaf->offset,
                      .size = leaf->width,
                      .count = leaf->count};
}

static tr_status find_element(tr_world *world, tr_type type, const char *path, tr_leaf *element) {
    const tr_layout *layout = declared_layout(world, type);
    if (!layout) {
        tr_refuse_type(world, type);
        return TR_ERR_INVALID;
    }
    if (!tr_layout_find_element(layout, path, element)) {
        tr_refuse(world, TR_ERR_INVALID, "%s has no single number, id or text at '%.100s'", tr_type_name(world, type),
                  path);
        return TR_ERR_INVALID;
    }
    return TR_OK;
}

tr_status tr_read_field(tr_world *world, tr_id node, tr_type type, const char *path, tr_value *value) {
    tr_leaf element;
    *value = (tr_value){0};
    const uint8_t *base = find_element(world, type, path, &element) ? NULL : tr_read(world, node, type);
    if (!base) {
        return world->run.error.status;
    }
    uint8_t number[sizeof(uint64_t)];
    if (element.kind != TR_KIND_TEXT) {
        tr_leaf_convert(&element, number, base + element.offset);
    }
    *value = tr_scalar_read(&element, element.kind == TR_KIND_TEXT ? base + element.offset : number);
    return TR_OK;
}

static bool can_hold(const tr_leaf *element, const tr_value *value, uint8_t number[sizeof(uint64_t)]) {
    if (!tr_kind_converts(value->kind, element->kind)) {
        return false;
    }
    if (element->kind == TR_KIND_TEXT) {
        return value->length < element->width;
    }
    const tr_fit fit = tr_scalar_write(element, number, value);
    return fit == TR_FIT_EXACT || (fit == TR_FIT_ROUNDED && !tr_kind_is_integer(element->kind));
}

tr_status tr_write_field(tr_world *world, tr_id node, tr_type type, const char *path, const tr_value *value) {
    tr_leaf element;
    uint8_t number[sizeof(uint64_t)];
    if (find_element(world, type, path, &element)) {
        return TR_ERR_INVALID;
    }
    if (!can_hold(&element, value, number)) {
        char c_type[TR_LEAF_TEXT_SIZE];
        tr_leaf_describe(&element, c_type, sizeof c_type);
        return tr_refuse(world, TR_ERR_INVALID, "the value does not fit %s.%.100s, which is %s",
                         tr_type_name(world, type), path, c_type);
    }
    uint8_t *base = tr_write(world, node, type);
    if (!base) {
        return world->run.error.status;
    }
    if (element.kind == TR_KIND_TEXT) {
        tr_scalar_write(&element, base + element.offset, value);
    } else {
        tr_leaf_convert(&element, base + element.offset, number);
    }
    return TR_OK;
}
