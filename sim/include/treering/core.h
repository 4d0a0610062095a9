/* Handles, the allocator, and the conventions that every other header follows.
 *
 * Descriptors (`tr_*_desc`) are copied by the call that takes them. A zero member means its default. Their
 * `reserved` members must stay zero: later versions put new options there, so the struct never changes size.
 *
 * A pointer may be NULL only where its comment says so, as `user` and `error` always may.
 *
 * An object is used by one thread at a time. Different objects share nothing. */
#ifndef TREERING_CORE_H
#define TREERING_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of these headers. */
#define TR_VERSION_MAJOR 0
#define TR_VERSION_MINOR 1
#define TR_VERSION_PATCH 0
#define TR_VERSION (TR_VERSION_MAJOR * 10000 + TR_VERSION_MINOR * 100 + TR_VERSION_PATCH)

#ifdef __cplusplus
#define TR_BEGIN_C extern "C" {
#define TR_END_C }
#else
#define TR_BEGIN_C
#define TR_END_C
#endif

#if defined(__GNUC__) && !defined(_WIN32)
#define TR_API __attribute__((visibility("default")))
#else
#define TR_API
#endif

TR_BEGIN_C

/* The TR_VERSION that the library was built with. */
TR_API uint32_t tr_library_version(void);

typedef struct tr_world tr_world;

/* Names one life of one node. Zero is null. Every call checks the ids it is given. */
typedef struct tr_id {
    uint64_t bits;
} tr_id;

/* A registered type, numbered from 1. Zero is null, and is also what tr_type_of gives for the scene. */
typedef struct tr_type {
    uint16_t number;
} tr_type;

/* A registered system, numbered from 1 in the order of registration. Zero is null. */
typedef struct tr_system {
    uint16_t number;
} tr_system;

/* A player's place in a match, numbered from 1. Zero is no seat. */
typedef uint16_t tr_seat;

/* Tick T is the state after the step that produced T, with any edits made before the next step. */
typedef uint64_t tr_tick;

/* Give both functions, or neither for malloc and free. `allocate` returns memory aligned as malloc's is, or
 * NULL. It is never asked for zero bytes, and `release` is never given NULL. */
typedef struct tr_allocator {
    void *(*allocate)(void *user, size_t size);
    void (*release)(void *user, void *block);
    void *user;
} tr_allocator;

TR_END_C
#endif
