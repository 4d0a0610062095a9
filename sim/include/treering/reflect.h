/* Reflection: lists a type's fields, and reads or writes a live node's field by its path. It serves inspectors,
 * consoles and bindings, which do not have the game's structs. */
#ifndef TREERING_REFLECT_H
#define TREERING_REFLECT_H

#include <treering/world.h>

TR_BEGIN_C

/* Holds one number, id or text. `kind` says which member of the union is set. */
typedef struct tr_value {
    tr_kind kind;
    uint32_t length; /* of `text`, in bytes */
    union {
        int64_t integer;           /* a signed integer, an enum, or a bool as 0 or 1 */
        uint64_t unsigned_integer; /* an unsigned integer, or the state of a tr_rng */
        tr_fix fix;
        double real; /* TR_KIND_F32 and TR_KIND_F64 */
        tr_id id;
        const char *text; /* has no NUL after it if it fills its field */
    };
} tr_value;

/* Describes the type's field number `index`, from 0. Past the last field, the result has no name.
 *
 * Structs and vectors are flattened, so the name is a path such as "legs[1].at.x", and the offset is from the start of
 * the type's struct. An array of numbers is one field with a `count`. The name lives as long as the world. Local
 * types, events, foreign state and pasts have no fields. */
TR_API tr_field tr_type_field(const tr_world *world, tr_type type, uint32_t index);

/* Reads one field of the value that tr_read would give. `path` is a name from tr_type_field, with an index if that is
 * an array: "ammo[2]". A text points into the node, and follows the pointer rule in node.h. */
TR_API tr_status tr_read_field(tr_world *world, tr_id node, tr_type type, const char *path, tr_value *value);

/* Writes one field of the value that tr_write would give. A number of any kind can go into a numeric field. A float or
 * fixed-point field rounds it. A number outside the field's range, a fraction for an
 * integer, or a text that is too long gives TR_ERR_INVALID. */
TR_API tr_status tr_write_field(tr_world *world, tr_id node, tr_type type, const char *path, const tr_value *value);

TR_END_C
#endif
