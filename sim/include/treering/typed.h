/* Typed access: macros that take a struct's name in place of its handle, so that using a node as another struct does
 * not compile. They cost nothing at run time.
 *
 *     TR_TYPED(Position, POSITION);
 *     const Position *p = TR_READ_AS(world, node, Position);
 *
 * treering.h does not include this header. C compilers only warn of an assignment between different pointer types, or
 * of one that drops `const`, so this header makes both errors in the rest of the file that includes it. */
#ifndef TREERING_TYPED_H
#define TREERING_TYPED_H

#include <treering/node.h>
#include <treering/query.h>

#if defined(__GNUC__) && !defined(__cplusplus)
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#ifndef __clang__
#pragma GCC diagnostic error "-Wdiscarded-qualifiers"
#endif
#endif

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type */

/* Ties the struct T to the handle that it is registered under, at file scope. T is one identifier. The handle is read
 * at each use, so it may be a variable. */
#define TR_TYPED(T, handle)                           \
    static inline tr_type tr_handle_of_##T##_(void) { \
        return handle;                                \
    }                                                 \
    struct tr_span

/* tr_read and tr_write, giving a `const T *` and a `T *`. */
#define TR_READ_AS(world, node, T) TR_CAST_(const T *, tr_read(world, node, tr_handle_of_##T##_()))
#define TR_WRITE_AS(world, node, T) TR_CAST_(T *, tr_write(world, node, tr_handle_of_##T##_()))

/* Stands for the two arguments `type, value` of tr_add_component, tr_add_child, tr_spawn and tr_create_with. The value
 * must be a pointer to a T. */
#define TR_WITH(T, ...) tr_handle_of_##T##_(), TR_POINTER_TO_(T, (__VA_ARGS__))

/* Calls tr_create with this type and value in place of the descriptor's. */
static inline tr_id tr_create_with(tr_world *world, const tr_node_desc *desc, tr_type type, const void *value) {
    tr_node_desc filled = *desc;
    filled.type = type;
    filled.value = value;
    return tr_create(world, &filled);
}

/* Declares the tr_span `span`, and starts a query in it. Each term is a struct and a tr_term_mode, in parentheses:
 *
 *     TR_QUERY(s, world, (Position, TR_WRITE), (Velocity, TR_READ));
 *     while (tr_next(&s)) {
 *         Position *p = TR_SPAN_WRITE(s, Position);
 *         const Velocity *v = TR_SPAN_READ(s, Velocity);
 *     }
 */
#define TR_QUERY(span, world, ...)                                                         \
    struct tr_places_of_##span##_ {                                                        \
        TR_EACH_(TR_PLACE_, __VA_ARGS__)                                                   \
    };                                                                                     \
    struct tr_modes_of_##span##_ {                                                         \
        TR_EACH_(TR_MODE_, __VA_ARGS__)                                                    \
    };                                                                                     \
    const tr_query_desc tr_terms_of_##span##_ = TR_DESC_(TR_EACH_(TR_TERM_, __VA_ARGS__)); \
    tr_span span = tr_query(world, &tr_terms_of_##span##_)

/* Gives a span's array of T, in the scope of its TR_QUERY. The query must have a term for T that allows the access. */
#define TR_SPAN_READ(span, T) TR_CAST_(const T *, (span).read[TR_INDEX_(span, T, ~(1U << TR_WITHOUT))])
#define TR_SPAN_WRITE(span, T) TR_CAST_(T *, (span).write[TR_INDEX_(span, T, 1U << TR_WRITE | 1U << TR_OPTIONAL_WRITE)])

/* Names that end in an underscore serve the macros above, and are not for direct use. */
/* clang-format off */
#ifdef __cplusplus
extern "C++" {
template <class T> constexpr const T *tr_pointer_to_(const T *value) { return value; }
inline tr_query_desc tr_query_desc_of_(const tr_term (&terms)[TR_MAX_TERMS]) {
    tr_query_desc desc = {};
    for (int i = 0; i < TR_MAX_TERMS; i++) { desc.terms[i] = terms[i]; }
    return desc;
}
}
#define TR_DESC_(...) tr_query_desc_of_({__VA_ARGS__})
#define TR_CAST_(type, pointer) static_cast<type>(pointer)
#define TR_POINTER_TO_(T, value) tr_pointer_to_<T>(value)
#else
#define TR_DESC_(...) {.terms = {__VA_ARGS__}}
#define TR_CAST_(type, pointer) ((type)(pointer))
#define TR_POINTER_TO_(T, value) _Generic(value, T *: value, const T *: value)
#endif

/* A query's two structs have a member for each term: its offset in one is the term's index, and its size in the other
 * is the term's mode as a bit. A mode that is not allowed makes an array of negative size. */
#define TR_PLACE_(T, mode) char T;
#define TR_MODE_(T, mode) char T[1U << (mode)];
#define TR_TERM_(T, mode) {tr_handle_of_##T##_(), mode},
#define TR_INDEX_(span, T, allowed) (offsetof(struct tr_places_of_##span##_, T) * \
    sizeof(char[sizeof(TR_CAST_(struct tr_modes_of_##span##_ *, (span).write[0])->T) & (allowed) ? 1 : -1]))

/* Applies F to each of up to TR_MAX_TERMS parenthesized terms. */
#define TR_EACH_(F, ...) TR_NINTH_(__VA_ARGS__, TR_EACH_8_, TR_EACH_7_, TR_EACH_6_, TR_EACH_5_, TR_EACH_4_, \
    TR_EACH_3_, TR_EACH_2_, TR_EACH_1_, none)(F, __VA_ARGS__)
#define TR_NINTH_(a, b, c, d, e, f, g, h, ninth, ...) ninth
#define TR_EACH_1_(F, term) F term
#define TR_EACH_2_(F, term, ...) F term TR_EACH_1_(F, __VA_ARGS__)
#define TR_EACH_3_(F, term, ...) F term TR_EACH_2_(F, __VA_ARGS__)
#define TR_EACH_4_(F, term, ...) F term TR_EACH_3_(F, __VA_ARGS__)
#define TR_EACH_5_(F, term, ...) F term TR_EACH_4_(F, __VA_ARGS__)
#define TR_EACH_6_(F, term, ...) F term TR_EACH_5_(F, __VA_ARGS__)
#define TR_EACH_7_(F, term, ...) F term TR_EACH_6_(F, __VA_ARGS__)
#define TR_EACH_8_(F, term, ...) F term TR_EACH_7_(F, __VA_ARGS__)
/* clang-format on */

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
