/* Field tables, which describe a struct's members to the engine:
 *
 *     {TR_STRUCT(Ship), .fields = {TR_FIELD(Ship, at), TR_FIX_FIELD(Ship, fuel), TR_ARRAY(Ship, ammo)}}
 *
 * Checksums, snapshots, diffs and packets all go through the table, so none of them sees padding or byte order. The
 * table must cover the whole struct, apart from gaps that alignment explains. A small member that lies in such a gap
 * looks like padding, so the engine cannot notice if the table leaves that member out. */
#ifndef TREERING_FIELD_H
#define TREERING_FIELD_H

#include <treering/random.h>
#include <treering/vector.h>

TR_BEGIN_C

/* The data type of a field. */
typedef enum tr_kind {
    TR_KIND_UNKNOWN = 0,
    TR_KIND_BOOL = 1,
    TR_KIND_I8 = 2,
    TR_KIND_U8 = 3,
    TR_KIND_I16 = 4,
    TR_KIND_U16 = 5,
    TR_KIND_I32 = 6,
    TR_KIND_U32 = 7,
    TR_KIND_I64 = 8,
    TR_KIND_U64 = 9,
    TR_KIND_ENUM = 10, /* of 1, 2 or 4 bytes */
    TR_KIND_FIX = 11,
    TR_KIND_F32 = 12,
    TR_KIND_F64 = 13,
    TR_KIND_ID = 14,
    TR_KIND_RNG = 15,
    TR_KIND_TEXT = 16, /* a char array; bytes after the first NUL do not count */
    TR_KIND_VEC2 = 17,
    TR_KIND_VEC3 = 18,
    TR_KIND_STRUCT = 19
} tr_kind;

/* Describes one member of a struct. The macros below fill it in. */
typedef struct tr_field {
    const char *name;
    tr_kind kind;
    uint32_t offset;               /* in bytes, from the start of the struct */
    uint32_t size;                 /* of one element */
    uint32_t count;                /* elements of an array, or 0 for a single value */
    const struct tr_field *fields; /* the table of a TR_KIND_STRUCT */
    uint32_t field_count;          /* entries in `fields` */
    uint32_t reserved[5];
} tr_field;

TR_END_C

/* Describes a member whose kind follows from its C type. */
#define TR_FIELD(T, member) TR_FIELD_AS(T, member, TR_KIND_OF_(TR_MEMBER_(T, member)))

/* Describes a member with an explicit kind. Enums and text need this form. So do int64_t and tr_fix, because they are
 * the same C type. */
#define TR_FIELD_AS(T, member, kind) TR_ENTRY_(T, member, kind, TR_MEMBER_(T, member), 0, NULL, 0)

/* Describes a tr_fix member. */
#define TR_FIX_FIELD(T, member) TR_FIELD_AS(T, member, TR_KIND_FIX)

/* Describes an array member whose kind follows from its C type. */
#define TR_ARRAY(T, member) TR_ARRAY_AS(T, member, TR_KIND_OF_(TR_MEMBER_(T, member)[0]))

/* Describes an array member with an explicit kind. */
#define TR_ARRAY_AS(T, member, kind) \
    TR_ENTRY_(T, member, kind, TR_MEMBER_(T, member)[0], TR_LENGTH_(TR_MEMBER_(T, member)), NULL, 0)

/* Describes a member that is a struct. `table` is the array of tr_field that describes that struct. */
#define TR_NESTED(T, member, table) \
    TR_ENTRY_(T, member, TR_KIND_STRUCT, TR_MEMBER_(T, member), 0, table, TR_LENGTH_(table))

/* Describes a member that is an array of structs, each described by `table`. */
#define TR_NESTED_ARRAY(T, member, table)                                                                    \
    TR_ENTRY_(T, member, TR_KIND_STRUCT, TR_MEMBER_(T, member)[0], TR_LENGTH_(TR_MEMBER_(T, member)), table, \
              TR_LENGTH_(table))

/* TR_STRUCT fills in the name, size and alignment of a tr_type_desc or tr_input_desc. Put it first in the braces. */
#ifndef __cplusplus
#define TR_STRUCT(T) .name = #T, .size = sizeof(T), .align = _Alignof(T)
#elif __cplusplus >= 202002L
#define TR_STRUCT(T) .name = #T, .size = sizeof(T), .align = alignof(T)
#else
#define TR_STRUCT(T) #T, sizeof(T), alignof(T)
#endif

/* Names that end in an underscore serve the macros above, and are not for direct use. */
/* clang-format off */
#define TR_MEMBER_(T, member) (((T *)0)->member)
#define TR_LENGTH_(array) (sizeof(array) / sizeof((array)[0]))
#define TR_ENTRY_(T, member, kind, element, count, table, table_count) \
    {#member, kind, offsetof(T, member), sizeof(element), count, table, table_count, {0}}
#define TR_DEDUCED_(X) \
    X(bool, TR_KIND_BOOL) X(int8_t, TR_KIND_I8) X(uint8_t, TR_KIND_U8) X(int16_t, TR_KIND_I16) \
    X(uint16_t, TR_KIND_U16) X(int32_t, TR_KIND_I32) X(uint32_t, TR_KIND_U32) X(uint64_t, TR_KIND_U64) \
    X(float, TR_KIND_F32) X(double, TR_KIND_F64) X(tr_id, TR_KIND_ID) X(tr_rng, TR_KIND_RNG) \
    X(tr_vec2, TR_KIND_VEC2) X(tr_vec3, TR_KIND_VEC3)
#ifdef __cplusplus
extern "C++" {
template <class T> struct tr_kind_of_ { static constexpr tr_kind value = TR_KIND_UNKNOWN; };
/* NOLINTNEXTLINE(bugprone-macro-parentheses): T is a type */
#define TR_CASE_(T, kind) template <> struct tr_kind_of_<T &> { static constexpr tr_kind value = kind; };
TR_DEDUCED_(TR_CASE_)
}
#define TR_KIND_OF_(member) tr_kind_of_<decltype((member))>::value
#else
#define TR_CASE_(T, kind) T: (kind), /* NOLINT(bugprone-macro-parentheses): T is a type */
#define TR_KIND_OF_(member) _Generic((member), TR_DEDUCED_(TR_CASE_) default: TR_KIND_UNKNOWN)
#endif
/* clang-format on */

#endif
