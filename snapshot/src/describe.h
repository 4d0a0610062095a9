/* Nodes and values of a snapshot as text. */
#ifndef TR_DESCRIBE_H
#define TR_DESCRIBE_H

#include "catalog.h"

enum { TR_PATH_SIZE = 512 };

/* Builds the path backward from the end of `text`, and returns its start. */
const char *tr_describe_path(const tr_catalog *catalog, tr_id id, char text[TR_PATH_SIZE]);

/* The room that tr_describe_value needs. */
static inline size_t tr_value_text_size(const tr_leaf *leaf) {
    return (size_t)leaf->width * 4 + 64;
}

/* One element of a leaf, from its packed form. Different values never give the same text. */
void tr_describe_value(const tr_leaf *leaf, const uint8_t *packed, char *text);

#endif
