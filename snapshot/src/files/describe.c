#include "describe.h"

#include "sim/src/math/wide.h"
#include "sim/src/schema/scalar.h"

#include <stdio.h>

static size_t describe_segment(const char *type, const tr_record *record, char *text, size_t size) {
    if (record->meta.flags & TR_IS_COMPONENT) {
        return (size_t)snprintf(text, size, ".%s", type);
    }
    if (record->place.key) {
        return (size_t)snprintf(text, size, "/%s[%" PRIu64 "]", type, record->place.key);
    }
    return (size_t)snprintf(text, size, "/%s#%011" PRIx64, type, record->id.bits & TR_HASH_MASK);
}

const char *tr_describe_path(const tr_node_index *node_index, tr_id id, char text[TR_PATH_SIZE]) {
    char *start = text + TR_PATH_SIZE - 1;
    *start = '\0';
    while (tr_id_type(id) != TR_SCENE_TYPE) {
        char segment[TR_MAX_NAME + 32];
        const tr_record *record = tr_node_index_find(node_index, id);
        if (!record || (size_t)(start - text) < sizeof segment + 3) {
            return memset(start - 3, '.', 3);
        }
        const size_t length =
            describe_segment(node_index->snapshot->tables[tr_id_type(id)]->name, record, segment, sizeof segment);
        start = memcpy(start - length, segment, length);
        id = record->parent;
    }
    return *start ? start : "/";
}

/* Ten decimals are enough to tell any two values apart. */
static void describe_fix(tr_fix value, char *text, size_t size) {
    const uint64_t magnitude = tr_magnitude(value);
    const uint64_t decimals = (magnitude & UINT32_MAX) * (UINT64_C(10000000000) >> 10) >> 22;
    int length = snprintf(text, size, "%s%" PRIu64 ".%010" PRIu64, value < 0 ? "-" : "", magnitude >> 32, decimals);
    while (text[length - 1] == '0' && text[length - 2] != '.') {
        text[--length] = '\0';
    }
}

static void describe_text(const uint8_t *bytes, uint32_t width, char *text, size_t size) {
    const char *end = text + size;
    *text++ = '"';
    for (uint32_t i = 0; i < width && bytes[i] && end - text >= (ptrdiff_t)sizeof "\\x00\""; i++) {
        const bool printable = bytes[i] >= ' ' && bytes[i] <= '~' && bytes[i] != '"' && bytes[i] != '\\';
        text += snprintf(text, 5, printable ? "%c" : "\\x%02x", bytes[i]);
    }
    (void)snprintf(text, 2, "\"");
}

static void describe_float(const tr_value *value, uint64_t bits, char *text, size_t size) {
    if (value->real != value->real) {
        (void)snprintf(text, size, "nan(%" PRIx64 ")", bits);
    } else {
        (void)snprintf(text, size, "%.*g", value->kind == TR_KIND_F32 ? 9 : 17, value->real);
    }
}

void tr_describe_value(const tr_leaf *leaf, const uint8_t *packed, char *text, size_t size) {
    if (leaf->kind == TR_KIND_TEXT) {
        describe_text(packed, leaf->width, text, size);
        return;
    }
    const uint64_t bits = tr_load_le(packed, leaf->width);
    const tr_value value = tr_scalar_read(leaf, packed);
    switch (leaf->kind) {
    case TR_KIND_FIX:
        describe_fix(value.fix, text, size);
        break;
    case TR_KIND_F32:
    case TR_KIND_F64:
        describe_float(&value, bits, text, size);
        break;
    case TR_KIND_I8:
    case TR_KIND_I16:
    case TR_KIND_I32:
    case TR_KIND_I64:
    case TR_KIND_ENUM:
        (void)snprintf(text, size, "%" PRId64, value.integer);
        break;
    case TR_KIND_ID:
    case TR_KIND_RNG:
        (void)snprintf(text, size, "%016" PRIx64, bits);
        break;
    default:
        if (leaf->kind == TR_KIND_BOOL && bits <= 1) {
            (void)snprintf(text, size, "%s", bits ? "true" : "false");
        } else {
            (void)snprintf(text, size, "%" PRIu64, bits);
        }
    }
}

bool tr_element_next(const tr_layout *layout, tr_element *element) {
    if (!element->leaf) {
        element->leaf = layout->leaves.items;
        return layout->leaves.count > 0;
    }
    element->at += element->leaf->width;
    if (++element->index >= element->leaf->count) {
        element->index = 0;
        element->leaf++;
    }
    return element->at < layout->packed_size;
}

bool tr_element_differing(const tr_layout *layout, const uint8_t *a, const uint8_t *b, tr_element *element) {
    for (*element = (tr_element){0}; tr_element_next(layout, element);) {
        if (memcmp(a + element->at, b + element->at, element->leaf->width) != 0) {
            return true;
        }
    }
    return false;
}

void tr_describe_field(const tr_layout *layout, const tr_element *element, char *text, size_t size) {
    (void)snprintf(text, size, element->leaf->count ? "%s[%" PRIu32 "]" : "%s", tr_leaf_name(layout, element->leaf),
                   element->index);
}

size_t tr_longest_value_text(const tr_snapshot *snapshot) {
    size_t widest = 0;
    TR_EACH_TYPE(type, &snapshot->types) {
        const tr_layout *layout = &snapshot->tables[type]->layout;
        for (uint32_t i = 0; i < layout->leaves.count; i++) {
            widest = TR_MAX(widest, layout->leaves.items[i].width);
        }
    }
    return tr_value_text_size(widest);
}

bool tr_visit_values(const tr_value_visitor *visitor, const tr_layout *layout, uint32_t size, const uint8_t *packed) {
    for (tr_element e = {0}; tr_element_next(layout, &e) && e.at + e.leaf->width <= size;) {
        char field[TR_FIELD_PATH_SIZE];
        tr_describe_field(layout, &e, field, sizeof field);
        tr_describe_value(e.leaf, packed + e.at, visitor->text, visitor->text_size);
        const tr_walk_value value = {field, e.leaf->kind, visitor->text, packed + e.at, e.leaf->width, {0}};
        if (!visitor->on_value(&value, visitor->user)) {
            return false;
        }
    }
    return true;
}

void tr_describe_excerpt(const char *whole, const char *other, char *text, size_t size) {
    size_t same = 0;
    while (whole[same] && whole[same] == other[same]) {
        same++;
    }
    size_t from = same + 4 < size || (strlen(whole) < size && strlen(other) < size) ? 0 : same - size / 4;
    while (from > 0 && from < same && ((unsigned char)whole[from] & 0xC0) == 0x80) {
        from++;
    }
    (void)snprintf(text, size, "%s%s", from ? "..." : "", whole + from);
}
