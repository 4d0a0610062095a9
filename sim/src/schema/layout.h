/* A field table, checked and flattened, and the one codec between a struct and its packed form: the fields in
 * table order, little-endian, without padding, and with text zeroed after its end. */
#ifndef TR_LAYOUT_H
#define TR_LAYOUT_H

#include "sim/src/base/memory.h"

#include <treering/field.h>
#include <treering/limits.h>

enum { TR_FIELD_PATH_SIZE = (TR_MAX_FIELD_NESTING + 2) * (TR_MAX_NAME + sizeof ".[65536]") };

/* A scalar or an array of scalars. Structs and vectors are expanded into these. */
typedef struct tr_leaf {
    tr_kind kind;
    uint32_t name;   /* where its path, such as "legs[1].at.x", starts in `names` */
    uint32_t offset; /* in the struct */
    uint32_t width;  /* of one element */
    uint32_t count;  /* of elements, or 0 for a single value */
} tr_leaf;

typedef struct tr_layout {
    TR_LIST(tr_leaf) leaves;
    TR_LIST(char) names;
    uint32_t size;
    uint32_t packed_size;
    bool plain; /* the struct's bytes are its packed form */
} tr_layout;

/* Some neighbouring leaves of a layout. */
typedef struct tr_leaves {
    uint32_t first, end;
} tr_leaves;

/* `fields` has TR_MAX_FIELDS entries, as in a descriptor. On failure there is nothing to release. */
tr_status tr_layout_build(tr_layout *layout, const tr_allocator *allocator, const char *name, uint32_t size,
                          uint32_t align, const tr_field *fields, tr_error *error);
/* Adds a leaf that a file describes, to a layout that starts as zero and stands for no struct. */
tr_status tr_layout_add_stored(tr_layout *layout, const tr_allocator *allocator, const char *path, uint64_t kind,
                               uint64_t width, uint64_t count);
/* Release the copy even if this fails. */
bool tr_layout_copy(tr_layout *copy, const tr_allocator *allocator, const tr_layout *layout);
void tr_layout_release(tr_layout *layout, const tr_allocator *allocator);

/* The path of the first field in which two packed forms differ, or NULL if they are the same. */
const char *tr_layout_mismatch(const tr_layout *a, const tr_layout *b);
/* A hash of the packed form's description. */
uint64_t tr_layout_hash(const tr_layout *layout);

/* The leaves of the field with that path, or with NULL all. Empty if there is no such field. */
tr_leaves tr_layout_find(const tr_layout *layout, const char *path);
/* Finds one element, such as "hp" or "ammo[2]", and describes it as a leaf of its own. False if there is none. */
bool tr_layout_find_element(const tr_layout *layout, const char *path, tr_leaf *element);
/* Whether two structs differ in those leaves. Padding, and text after its end, do not count. */
bool tr_layout_differs(const tr_layout *layout, tr_leaves leaves, const uint8_t *a, const uint8_t *b);
/* A hash of those leaves of a struct. It is not the same on every target. */
uint64_t tr_layout_hash_value(const tr_layout *layout, tr_leaves leaves, const uint8_t *value, uint64_t seed);
/* Copies a struct of at most TR_MAX_PAYLOAD bytes, and zeroes its padding and unused text. NULL gives all zeros. */
void tr_layout_copy_clean(const tr_layout *layout, uint8_t *to, const void *from);

/* Packs or unpacks one leaf, which is the same operation. */
void tr_leaf_convert(const tr_leaf *leaf, uint8_t *to, const uint8_t *from);
void tr_layout_pack(const tr_layout *layout, uint8_t *packed, const uint8_t *values, size_t count);
/* Padding comes out as zero, and a bool as 0 or 1 whatever a file or packet had. */
void tr_layout_unpack(const tr_layout *layout, uint8_t *values, const uint8_t *packed, size_t count);

static inline const char *tr_leaf_name(const tr_layout *layout, const tr_leaf *leaf) {
    return layout->names.items + leaf->name;
}

static inline uint32_t tr_leaf_size(const tr_leaf *leaf) {
    return leaf->width * TR_MAX(leaf->count, 1);
}

#endif
