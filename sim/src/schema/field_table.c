/* Checks a user's field table against its struct, and flattens it into a tr_layout. */
#include "layout.h"
#include "sim/src/base/bits.h"
#include "sim/src/base/error.h"

#include <treering/limits.h>

#include <stdio.h>

typedef struct builder {
    tr_layout *layout;
    const tr_allocator *allocator;
    const char *type;
    tr_error *error;
    char path[TR_FIELD_PATH_SIZE];
} builder;

/* One struct within the value. */
typedef struct level {
    const tr_field *fields;
    uint32_t count;
    uint32_t offset, size;
    uint32_t depth;
} level;

static const tr_field axes[] = {TR_FIX_FIELD(tr_vec3, x), TR_FIX_FIELD(tr_vec3, y), TR_FIX_FIELD(tr_vec3, z)};

static bool size_fits_kind(const tr_field *field) {
    switch (field->kind) {
    case TR_KIND_BOOL:
    case TR_KIND_I8:
    case TR_KIND_U8:
        return field->size == 1;
    case TR_KIND_I16:
    case TR_KIND_U16:
        return field->size == 2;
    case TR_KIND_I32:
    case TR_KIND_U32:
    case TR_KIND_F32:
        return field->size == 4;
    case TR_KIND_I64:
    case TR_KIND_U64:
    case TR_KIND_FIX:
    case TR_KIND_F64:
    case TR_KIND_ID:
    case TR_KIND_RNG:
        return field->size == 8;
    case TR_KIND_ENUM:
        return field->size == 1 || field->size == 2 || field->size == 4;
    case TR_KIND_VEC2:
        return field->size == sizeof(tr_vec2);
    case TR_KIND_VEC3:
        return field->size == sizeof(tr_vec3);
    case TR_KIND_TEXT:
        return field->size > 0;
    case TR_KIND_STRUCT:
        return field->size > 0 && field->fields;
    case TR_KIND_UNKNOWN:
        break;
    }
    return false;
}

static uint64_t end_of(const tr_field *field) {
    return field->offset + (uint64_t)field->size * TR_MAX(field->count, 1);
}

static tr_status refuse_field(const builder *b, tr_status status, const char *problem) {
    return tr_error_set(b->error, status, "field %s.%.100s %s", b->type, b->path, problem);
}

static tr_status check_field(const builder *b, const level *in, const tr_field *field) {
    if (field->kind == TR_KIND_UNKNOWN) {
        return refuse_field(b, TR_ERR_LAYOUT,
                            "needs its kind named: use TR_FIX_FIELD, TR_FIELD_AS, TR_ARRAY or TR_NESTED");
    }
    if (!size_fits_kind(field)) {
        return refuse_field(b, TR_ERR_LAYOUT, "has a size that does not fit its kind");
    }
    if (end_of(field) > in->size) {
        return refuse_field(b, TR_ERR_LAYOUT, "reaches past the end of its struct");
    }
    if (field->kind == TR_KIND_STRUCT && in->depth == TR_MAX_FIELD_NESTING) {
        return refuse_field(b, TR_ERR_LIMIT, "is nested deeper than TR_MAX_FIELD_NESTING");
    }
    for (const tr_field *other = in->fields; other != field; other++) {
        if (strcmp(other->name, field->name) == 0) {
            return refuse_field(b, TR_ERR_LAYOUT, "is listed twice");
        }
        if (other->offset < end_of(field) && field->offset < end_of(other)) {
            return refuse_field(b, TR_ERR_LAYOUT, "overlaps another");
        }
    }
    return TR_REQUIRE_RESERVED(field, b->error);
}

/* Whether a compiler could have left the bytes before `at` unused in order to reach an alignment up to `align`.
 * Packed structs and 32-bit targets align less than the natural amount. */
static tr_status check_gap(const builder *b, const level *in, uint32_t at, uint32_t align) {
    uint32_t covered = 0;
    for (uint32_t i = 0; i < in->count; i++) {
        if (in->fields[i].offset < at) {
            covered = TR_MAX(covered, (uint32_t)end_of(&in->fields[i]));
        }
    }
    while (at % align != 0) {
        align /= 2;
    }
    if (at - covered >= align) {
        return tr_error_set(b->error, TR_ERR_LAYOUT, "no field of %s covers the %" PRIu32 " bytes at offset %" PRIu32,
                            b->type, at - covered, in->offset + covered);
    }
    return TR_OK;
}

static bool append_leaf(tr_layout *layout, const tr_allocator *allocator, const char *path, tr_leaf leaf) {
    const uint32_t name_size = (uint32_t)strlen(path) + 1;
    if (!TR_RESERVE(allocator, layout->leaves, layout->leaves.count + 1) ||
        !TR_RESERVE(allocator, layout->names, layout->names.count + name_size)) {
        return false;
    }
    leaf.name = layout->names.count;
    layout->leaves.items[layout->leaves.count++] = leaf;
    memcpy(layout->names.items + layout->names.count, path, name_size);
    layout->names.count += name_size;
    layout->plain = layout->plain && leaf.offset == layout->packed_size && leaf.kind != TR_KIND_TEXT;
    layout->packed_size += tr_leaf_size(&leaf);
    return true;
}

static tr_status add_leaf(builder *b, const tr_field *field, uint32_t offset) {
    if (!append_leaf(b->layout, b->allocator, b->path, (tr_leaf){field->kind, 0, offset, field->size, field->count})) {
        return tr_error_set(b->error, TR_ERR_NO_MEMORY, "out of memory for the fields of %s", b->type);
    }
    return TR_OK;
}

tr_status tr_layout_add_stored(tr_layout *layout, const tr_allocator *allocator, const char *path, uint64_t kind,
                               uint64_t width, uint64_t count) {
    if (kind > TR_KIND_TEXT || width > TR_MAX_VALUE_SIZE || count > TR_MAX_VALUE_SIZE ||
        layout->size + width * TR_MAX(count, 1) > TR_MAX_VALUE_SIZE ||
        !size_fits_kind(&(tr_field){.kind = (tr_kind)kind, .size = (uint32_t)width})) {
        return TR_ERR_DAMAGED;
    }
    const bool added = append_leaf(layout, allocator, path,
                                   (tr_leaf){(tr_kind)kind, 0, layout->size, (uint32_t)width, (uint32_t)count});
    layout->size = layout->packed_size;
    return added ? TR_OK : TR_ERR_NO_MEMORY;
}

/* NOLINTBEGIN(misc-no-recursion): bounded by TR_MAX_FIELD_NESTING */
static tr_status add_struct(builder *b, const level *in, uint32_t *align);

static tr_status add_field(builder *b, const level *in, const tr_field *field, uint32_t *align) {
    level inner = {field->fields, field->field_count, in->offset + field->offset, field->size, in->depth + 1};
    if (field->kind == TR_KIND_VEC2 || field->kind == TR_KIND_VEC3) {
        inner.fields = axes;
        inner.count = field->size / (uint32_t)sizeof(tr_fix);
    } else if (field->kind != TR_KIND_STRUCT) {
        *align = field->kind == TR_KIND_TEXT ? 1 : field->size;
        return add_leaf(b, field, inner.offset);
    }
    char *end = b->path + strlen(b->path);
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < TR_MAX(field->count, 1) && !status; i++, inner.offset += field->size) {
        (void)snprintf(end, (size_t)(b->path + TR_FIELD_PATH_SIZE - end), field->count ? "[%" PRIu32 "]." : ".", i);
        status = add_struct(b, &inner, align);
    }
    return status;
}

/* Raises `*align` to the struct's natural alignment. */
static tr_status add_struct(builder *b, const level *in, uint32_t *align) {
    char *end = b->path + strlen(b->path);
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < in->count && !status; i++) {
        status = tr_require_name(in->fields[i].name, "field", b->error);
        if (!status) {
            (void)snprintf(end, (size_t)(b->path + TR_FIELD_PATH_SIZE - end), "%s", in->fields[i].name);
            status = check_field(b, in, &in->fields[i]);
        }
    }
    for (uint32_t i = 0; i < in->count && !status; i++) {
        uint32_t field_align = 1;
        (void)snprintf(end, (size_t)(b->path + TR_FIELD_PATH_SIZE - end), "%s", in->fields[i].name);
        status = add_field(b, in, &in->fields[i], &field_align);
        status = status ? status : check_gap(b, in, in->fields[i].offset, field_align);
        *align = TR_MAX(*align, field_align);
    }
    return status ? status : check_gap(b, in, in->size, *align);
}
/* NOLINTEND(misc-no-recursion) */

tr_status tr_layout_build(tr_layout *layout, const tr_allocator *allocator, const char *name, uint32_t size,
                          uint32_t align, const tr_field *fields, tr_error *error) {
    *layout = (tr_layout){.size = size, .plain = tr_host_is_little_endian()};
    if (size > TR_MAX_VALUE_SIZE || align > TR_MAX_VALUE_ALIGN) {
        return tr_error_set(error, TR_ERR_LIMIT,
                            "%s has size %" PRIu32 " and alignment %" PRIu32 "; the limits are %d and %d", name, size,
                            align, TR_MAX_VALUE_SIZE, TR_MAX_VALUE_ALIGN);
    }
    if (align != 0 && ((align & (align - 1)) != 0 || size % align != 0)) {
        return tr_error_set(error, TR_ERR_LAYOUT, "the alignment of %s is not a power of two that divides its size",
                            name);
    }
    level top = {.fields = fields, .size = size};
    while (top.count < TR_MAX_FIELDS && fields[top.count].name) {
        top.count++;
    }
    builder b = {layout, allocator, name, error, ""};
    align = TR_MAX(align, 1);
    const tr_status status = add_struct(&b, &top, &align);
    layout->plain = layout->plain && layout->packed_size == size;
    if (status) {
        tr_layout_release(layout, allocator);
    }
    return status;
}
