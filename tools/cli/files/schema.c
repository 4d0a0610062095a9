#include "schema.h"
#include "common/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct field_lister {
    cli_type *type;
    const uint8_t *zeros;
    bool failed;
} field_lister;

static bool add_field(const tr_walk_value *value, void *user) {
    field_lister *l = user;
    const uint32_t offset = (uint32_t)((const uint8_t *)value->packed - l->zeros);
    char *name = strdup(value->field);
    l->type->fields[l->type->field_count++] = (cli_field){name, value->kind, offset, value->size};
    l->failed = !name;
    return !l->failed;
}

static bool describe_type(const tr_snapshot *snapshot, tr_type handle, cli_type *type) {
    static const uint8_t zeros[TR_MAX_VALUE_SIZE];
    const tr_walk_table table = tr_snapshot_table(snapshot, handle);
    if (!table.name) {
        return true;
    }
    /* Every field has at least one byte. */
    *type =
        (cli_type){.category = table.category, .size = table.size, .fields = calloc(table.size + 1, sizeof(cli_field))};
    (void)snprintf(type->name, sizeof type->name, "%s", table.name);
    field_lister lister = {type, zeros, false};
    return type->fields && table.size <= sizeof zeros &&
           !tr_snapshot_walk_value(snapshot, handle, zeros, add_field, &lister, NULL) && !lister.failed;
}

cli_schema *cli_schema_create(const tr_snapshot *snapshot) {
    cli_schema *schema = calloc(1, sizeof *schema);
    bool ok = schema != NULL;
    for (uint32_t number = 1; ok && number <= TR_MAX_TYPES; number++) {
        ok = describe_type(snapshot, (tr_type){(uint16_t)number}, &schema->types[number]);
    }
    if (!ok) {
        cli_schema_destroy(schema);
        cli_complain(CLI_BAD_USAGE, "out of memory for the state's fields");
        return NULL;
    }
    return schema;
}

void cli_schema_destroy(cli_schema *schema) {
    for (uint32_t number = 1; schema && number <= TR_MAX_TYPES; number++) {
        const cli_type *type = &schema->types[number];
        for (uint32_t i = 0; i < type->field_count; i++) {
            free(type->fields[i].name);
        }
        free(type->fields);
    }
    free(schema);
}

static bool is_signed(tr_kind kind) {
    return kind == TR_KIND_I8 || kind == TR_KIND_I16 || kind == TR_KIND_I32 || kind == TR_KIND_I64 ||
           kind == TR_KIND_ENUM;
}

tr_value cli_field_read(const cli_field *field, const uint8_t *packed) {
    const uint8_t *bytes = packed + field->offset;
    tr_value value = {.kind = field->kind};
    if (field->kind == TR_KIND_TEXT) {
        value.text = (const char *)bytes;
        value.length = (uint32_t)strnlen(value.text, field->size);
        return value;
    }
    value.unsigned_integer = is_signed(field->kind) && bytes[field->size - 1] >> 7 ? UINT64_MAX : 0;
    for (uint32_t i = field->size; i-- > 0;) {
        value.unsigned_integer = value.unsigned_integer << 8 | bytes[i];
    }
    if (field->kind == TR_KIND_F32) {
        const union {
            uint32_t bits;
            float real;
        } single = {(uint32_t)value.unsigned_integer};
        value.real = single.real;
    }
    return value;
}

bool cli_is_number(tr_kind kind) {
    return kind >= TR_KIND_BOOL && kind <= TR_KIND_F64;
}

double cli_number_of(const tr_value *value) {
    if (!cli_is_number(value->kind)) {
        return NAN;
    }
    if (value->kind == TR_KIND_F32 || value->kind == TR_KIND_F64) {
        return value->real;
    }
    if (value->kind == TR_KIND_FIX) {
        return (double)value->fix / (double)TR_FIX_ONE;
    }
    return is_signed(value->kind) ? (double)value->integer : (double)value->unsigned_integer;
}
