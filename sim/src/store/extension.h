/* An extension is state that a layer above keeps for a world, such as its checksums. The world knows
 * only these callbacks. */
#ifndef TR_EXTENSION_H
#define TR_EXTENSION_H

#include "world.h"

/* The first member of an extension's struct. */
typedef struct tr_extension {
    const struct tr_extension_kind *kind;
    struct tr_extension *next;
    bool is_asset; /* its owner sets this if systems read it, and it is fixed from the first step on */
    bool borrowed; /* a shallow copy of another world's, which gets no events */
} tr_extension;

typedef void tr_extension_fn(tr_world *world, tr_extension *extension);

typedef enum tr_world_event {
    TR_ON_FINAL,   /* more ticks may have become final */
    TR_ON_RESET,   /* the history has been started afresh */
    TR_ON_CLOSE,   /* the world is about to be destroyed, and is still whole */
    TR_ON_RELEASE, /* the extension must free what it holds */
    TR_WORLD_EVENTS
} tr_world_event;

/* Its address identifies the extension. */
typedef struct tr_extension_kind {
    size_t size;
    tr_extension_fn *on[TR_WORLD_EVENTS]; /* each may be NULL */
} tr_extension_kind;

/* NULL if the world has none of that kind. */
void *tr_extension_find(const tr_world *world, const tr_extension_kind *kind);
/* The same, but adds a zeroed one on first use. NULL, with the world's error set, if memory runs out. */
void *tr_extension_get(tr_world *world, const tr_extension_kind *kind);

/* Lets a scratch world use the assets of its original. False if memory runs out. */
bool tr_extensions_borrow_assets(tr_world *scratch, const tr_world *original);

void tr_extensions_notify(tr_world *world, tr_world_event event);
void tr_extensions_destroy(tr_world *world);

#endif
