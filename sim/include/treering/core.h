/* Handles, the allocator, and the conventions that every other header follows.
 *
 * A descriptor (`tr_*_desc`) is copied by the call that takes it. A member that is zero means its default. The
 * `reserved` members must stay zero: later versions put new options there, so that the struct never changes size.
 *
 * A pointer argument may be NULL only where its comment says so. `user` and `error` may always be NULL.
 *
 * Use each object from one thread at a time. Different objects share nothing. */
#ifndef TREERING_CORE_H
#define TREERING_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The version of these headers. */
#define TR_VERSION_MAJOR 0
#define TR_VERSION_MINOR 2
#define TR_VERSION_PATCH 0
#define TR_VERSION (TR_VERSION_MAJOR * 10000 + TR_VERSION_MINOR * 100 + TR_VERSION_PATCH)

#ifdef __cplusplus
#define TR_BEGIN_C extern "C" {
#define TR_END_C }
#define TR_CAST(type, value) static_cast<type>(value)
#else
#define TR_BEGIN_C
#define TR_END_C
#define TR_CAST(type, value) ((type)(value))
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define TR_API __attribute__((visibility("default")))
#else
#define TR_API
#endif

TR_BEGIN_C

/* Returns the TR_VERSION that the library was built with. */
TR_API uint32_t tr_library_version(void);

/* A tree of nodes with its types, systems, clock and history (world.h). */
typedef struct tr_world tr_world;

/* Identifies one node from its creation to its disposal. Zero is null. Every call checks the ids that it is given, so a
 * stale id is safe to use. */
typedef struct tr_id {
    uint64_t bits;
} tr_id;

/* Identifies a registered type, by a number from 1. Zero is null, and is also the scene's type. */
typedef struct tr_type {
    uint16_t number;
} tr_type;

/* Identifies a system, by a number from 1 in the order that systems were added. Zero is null. */
typedef struct tr_system {
    uint16_t number;
} tr_system;

/* Identifies a spatial index (space.h), by a number from 1 in the order that indexes were added. Zero is null. */
typedef struct tr_space {
    uint16_t number;
} tr_space;

/* A player slot in a match, numbered from 1. Zero is no seat. */
typedef uint16_t tr_seat;

/* A tick number. Tick T is the state after the step that produced T, with any edits made before the next step. */
typedef uint64_t tr_tick;

/* Supplies an object's memory. Give both functions, or leave both NULL to use malloc and free. */
typedef struct tr_allocator {
    /* Returns `size` bytes, aligned as malloc's are, or NULL if memory has run out. `size` is never 0. */
    void *(*allocate)(void *user, size_t size);
    /* Frees a block from `allocate`. `block` is never NULL. */
    void (*release)(void *user, void *block);
    void *user;
} tr_allocator;

TR_END_C
#endif
