/* The types and fields of a state, as its file describes them, and reading one field of a packed value. */
#ifndef SCHEMA_H
#define SCHEMA_H

#include "common/cli.h"

/* One number or text. */
typedef struct cli_field {
    char *name; /* a path such as "legs[1].at.x" */
    tr_kind kind;
    uint32_t offset, size; /* in the packed value */
} cli_field;

typedef struct cli_type {
    char name[TR_MAX_NAME + 1]; /* empty if the state does not hold the type */
    tr_category category;
    uint32_t size; /* of a packed value */
    cli_field *fields;
    uint32_t field_count;
} cli_type;

typedef struct cli_schema {
    cli_type types[TR_MAX_TYPES + 1]; /* by number */
} cli_schema;

/* Prints the reason if it returns NULL. */
cli_schema *cli_schema_create(const tr_snapshot *snapshot);
void cli_schema_destroy(cli_schema *schema);

/* Reads the field from a whole packed value, in the form that tr_read_field gives. */
tr_value cli_field_read(const cli_field *field, const uint8_t *packed);
/* Whether values of the kind are quantities, unlike ids, generators and text. */
bool cli_is_number(tr_kind kind);
/* The nearest double, or NaN for a value that is no number. */
double cli_number_of(const tr_value *value);

#endif
