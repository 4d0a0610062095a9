/* A member is a node as a spatial index holds it: a copy of all that a query needs of the node's row. */
#ifndef TR_MEMBER_H
#define TR_MEMBER_H

#include "space.h"

#include <treering/space.h>

typedef struct tr_member {
    tr_id node, parent;
    uint32_t row;
    uint32_t layers;
    tr_fix words[]; /* the position, then the radius or half size if each node has its own */
} tr_member;

enum { TR_MAX_MEMBER_WORDS = 7 };

/* Room for a member of any index. */
typedef union tr_any_member {
    tr_member member;
    uint8_t bytes[sizeof(tr_member) + TR_MAX_MEMBER_WORDS * sizeof(tr_fix)];
} tr_any_member;

typedef enum tr_member_shape { TR_SHAPE_POINT, TR_SHAPE_SPHERE, TR_SHAPE_BOX } tr_member_shape;

/* Computes the members of a 2D index whose sizes are not plain fields, as those of colliders are not. */
typedef struct tr_member_loader {
    /* Sets `layers`, and the words from the third on: a half size, and then `extra_words` for the caller's own use. */
    void (*load)(const void *user, const uint8_t *value, tr_member *member);
    const void *user;
    uint32_t extra_words;
} tr_member_loader;

/* Call this right after tr_add_space. */
void tr_space_set_loader(tr_world *world, uint32_t space, tr_member_loader loader);

/* How an index makes a member from a row. */
typedef struct tr_member_format {
    tr_space_info info;
    tr_member_shape shape;
    uint32_t stride;     /* the bytes in a member */
    uint32_t size_words; /* of the radius or half size in each value; 0 if all members have `shared_size` */
    uint32_t size_offset;
    uint32_t layers_width; /* 0 without a layers field */
    uint32_t layers_offset;
    tr_fix shared_size[3];   /* a radius is repeated for each axis */
    tr_member_loader loader; /* optional */
} tr_member_format;

static TR_INLINE tr_fix tr_load_fix(const uint8_t *from, size_t index) {
    tr_fix value;
    memcpy(&value, from + index * sizeof value, sizeof value);
    return value;
}

/* The distance between two coordinates, which always fits. */
static TR_INLINE uint64_t tr_gap(tr_fix a, tr_fix b) {
    return a < b ? (uint64_t)b - (uint64_t)a : (uint64_t)a - (uint64_t)b;
}

/* Hooks between steps see rows that are disposed but not yet removed. */
static inline bool tr_row_is_member(const tr_member_format *format, const tr_arena *arena, uint32_t row) {
    return row < arena->count && tr_space_has(&format->info, arena->parents[row]) &&
           (arena->dead.count == 0 || !(arena->metas.items[row].flags & TR_IS_DISPOSED));
}

static inline uint32_t tr_value_layers(const tr_member_format *format, const uint8_t *value) {
    uint16_t half;
    uint32_t word;
    switch (format->layers_width) {
    case sizeof(uint8_t):
        return value[format->layers_offset];
    case sizeof half:
        memcpy(&half, value + format->layers_offset, sizeof half);
        return half;
    case sizeof word:
        memcpy(&word, value + format->layers_offset, sizeof word);
        return word;
    default:
        return TR_ALL_LAYERS;
    }
}

/* How far a node with this value extends from its position along an axis. */
static inline tr_fix tr_value_extent(const tr_member_format *format, const uint8_t *value, uint32_t axis) {
    if (format->size_words == 0) {
        return format->shared_size[axis];
    }
    const tr_fix size = tr_load_fix(value + format->size_offset, format->shape == TR_SHAPE_BOX ? axis : 0);
    return TR_MAX(size, 0);
}

static inline tr_fix tr_member_extent(const tr_member_format *format, const tr_member *member, uint32_t axis) {
    return format->size_words == 0
               ? format->shared_size[axis]
               : member->words[format->info.dimensions + (format->shape == TR_SHAPE_BOX ? axis : 0)];
}

static inline void tr_member_load(tr_member *member, const tr_member_format *format, const tr_arena *arena,
                                  uint32_t row) {
    const uint8_t *value = tr_arena_value(arena, row);
    const uint32_t dimensions = format->info.dimensions;
    member->node = arena->ids[row];
    member->parent = arena->parents[row];
    member->row = row;
    member->layers = tr_value_layers(format, value);
    memcpy(member->words, value + format->info.position_offset, sizeof(tr_vec2));
    if (format->loader.load) {
        format->loader.load(format->loader.user, value, member);
        return;
    }
    if (dimensions == 3) {
        member->words[2] = tr_load_fix(value + format->info.position_offset, 2);
    }
    for (uint32_t i = 0; i < format->size_words; i++) {
        member->words[dimensions + i] = tr_value_extent(format, value, i);
    }
}

/* Whether a member is only a position in two dimensions. That common case has loops of its own. */
static inline bool tr_format_is_plain(const tr_member_format *format) {
    return format->info.dimensions == 2 && format->size_words == 0 && format->layers_width == 0;
}

/* Whether the members are points or equal circles in two dimensions, which probe.h can search. */
static inline bool tr_format_has_probes(const tr_member_format *format) {
    return format->info.dimensions == 2 && format->size_words == 0 && format->shape != TR_SHAPE_BOX;
}

enum { TR_PLAIN_STRIDE = sizeof(tr_member) + sizeof(tr_vec2) };

/* Some rows of an arena, all of them members, in rising order. */
typedef struct tr_member_rows {
    const tr_member_format *format;
    const tr_arena *arena;
    const uint32_t *rows;
    uint32_t count;
} tr_member_rows;

#endif
