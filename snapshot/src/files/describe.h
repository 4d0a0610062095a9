/* Nodes and values of a snapshot as text. */
#ifndef TR_DESCRIBE_H
#define TR_DESCRIBE_H

#include "node_index.h"

#include <treering/walk.h>

enum { TR_PATH_SIZE = 512 };

/* Builds the path backward from the end of `text`, and returns its start. */
const char *tr_describe_path(const tr_node_index *node_index, tr_id id, char text[TR_PATH_SIZE]);

/* One number or text of a packed value. Zero it to start an iteration. */
typedef struct tr_element {
    const tr_leaf *leaf;
    uint32_t index; /* within the leaf */
    uint32_t at;    /* in the packed value */
} tr_element;

/* Advances to the next element. False after the last. */
bool tr_element_next(const tr_layout *layout, tr_element *element);
/* Finds the first element in which two packed values differ. False if there is none. */
bool tr_element_differing(const tr_layout *layout, const uint8_t *a, const uint8_t *b, tr_element *element);

void tr_describe_field(const tr_layout *layout, const tr_element *element, char *text, size_t size);

enum { TR_NUMBER_TEXT_SIZE = 64 };
/* The room in which an element of `width` bytes can be described in full. */
static inline size_t tr_value_text_size(size_t width) {
    return width * 4 + TR_NUMBER_TEXT_SIZE;
}

/* The room in which every value of the snapshot can be described in full. */
size_t tr_longest_value_text(const tr_snapshot *snapshot);

/* One element of a leaf, from its packed form, in at least TR_NUMBER_TEXT_SIZE bytes. Different values never give
 * the same text, unless a text is cut short. */
void tr_describe_value(const tr_leaf *leaf, const uint8_t *packed, char *text, size_t size);

typedef struct tr_value_visitor {
    tr_walk_value_fn *on_value;
    void *user;
    char *text; /* room to describe one element */
    size_t text_size;
} tr_value_visitor;

/* Gives the visitor each element in the first `size` bytes of a packed value. False if the visitor stopped. */
bool tr_visit_values(const tr_value_visitor *visitor, const tr_layout *layout, uint32_t size, const uint8_t *packed);

/* As much of `whole` as fits. If it would not show where it differs from `other`, "..." stands for its beginning. */
void tr_describe_excerpt(const char *whole, const char *other, char *text, size_t size);

#endif
