/* One element of a field in packed form, as a tr_value, and conversion between kinds. Reflection and migration share
 * this. The results are the same on every target. */
#ifndef TR_SCALAR_H
#define TR_SCALAR_H

#include "layout.h"

#include <treering/reflect.h>

typedef enum tr_fit {
    TR_FIT_EXACT,
    TR_FIT_ROUNDED, /* a fraction or some precision was lost */
    TR_FIT_CLAMPED  /* the nearest end of the range was stored, or a text was cut */
} tr_fit;

/* Whether values of the one kind can be stored in the other at all: any number as any other, and the rest as itself. */
bool tr_kind_converts(tr_kind from, tr_kind to);
/* Whether every value of an element of `from` is stored exactly in one of `to`. */
bool tr_leaf_widens(const tr_leaf *from, const tr_leaf *to);
/* Whether the elements of a leaf are integers, enums or bools. */
bool tr_kind_is_integer(tr_kind kind);

/* A text points into `packed`. */
tr_value tr_scalar_read(const tr_leaf *leaf, const uint8_t *packed);
/* Stores the nearest value that the element has. The kinds must convert. */
tr_fit tr_scalar_write(const tr_leaf *leaf, uint8_t *packed, const tr_value *value);

enum { TR_LEAF_TEXT_SIZE = 48 };
/* Writes a leaf's C type, such as "uint8_t[4]", for messages. */
void tr_leaf_describe(const tr_leaf *leaf, char *text, size_t size);

#endif
