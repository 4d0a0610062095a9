/* A link says which nodes of one type hang, in one role, on the nodes of another. It belongs to the attached type, so
 * attaching a node never changes its parent's arena. */
#ifndef TR_LINK_H
#define TR_LINK_H

#include "sim/src/base/bitset.h"

#include <treering/node.h>

enum { TR_LINK_PAGE = 256 };

/* By parent slot, one cell holds the component's row or the first child's slot, plus one. Pages keep a rare
 * component of a numerous parent small. */
typedef struct tr_link {
    TR_LIST(uint32_t *) pages; /* `capacity` of them, NULL where unused */
    uint16_t type, parent_type;
    tr_role role;
} tr_link;

typedef struct tr_siblings {
    uint32_t previous, next; /* slots, in a ring */
} tr_siblings;

bool tr_link_add_page(tr_link *link, const tr_allocator *allocator, uint32_t parent_slot);
/* Frees the pages whose numbers are not in `keep`, or with NULL all. */
void tr_link_free_pages(tr_link *link, const tr_allocator *allocator, const tr_bitset *keep);

static inline uint32_t *tr_link_page(const tr_link *link, uint32_t parent_slot) {
    const uint32_t page = parent_slot / TR_LINK_PAGE;
    return TR_LIKELY(page < link->pages.capacity) ? link->pages.items[page] : NULL;
}

static inline bool tr_link_reserve(tr_link *link, const tr_allocator *allocator, uint32_t parent_slot) {
    return tr_link_page(link, parent_slot) || tr_link_add_page(link, allocator, parent_slot);
}

/* TR_NONE if nothing hangs there. The link may be NULL, and the slot TR_NONE. */
static inline uint32_t tr_link_get(const tr_link *link, uint32_t parent_slot) {
    const uint32_t *page = TR_LIKELY(link) ? tr_link_page(link, parent_slot) : NULL;
    return TR_LIKELY(page) ? page[parent_slot % TR_LINK_PAGE] - 1 : TR_NONE;
}

static inline void tr_link_prefetch(const tr_link *link, uint32_t parent_slot) {
    const uint32_t *page = tr_link_page(link, parent_slot);
    if (page) {
        TR_PREFETCH(&page[parent_slot % TR_LINK_PAGE]);
    }
}

static inline void tr_link_set(tr_link *link, uint32_t parent_slot, uint32_t target) {
    link->pages.items[parent_slot / TR_LINK_PAGE][parent_slot % TR_LINK_PAGE] = target + 1;
}

/* One change to a list of siblings, with enough to take it back. */
typedef struct tr_splice {
    tr_link *link;
    uint32_t parent_slot, slot;
    uint32_t next; /* what followed a removed child; TR_NONE for an append */
    bool first;    /* the removed child led the list */
} tr_splice;

/* With `next` equal to `slot`, starts a ring of one. */
static inline void tr_siblings_insert(tr_siblings *siblings, uint32_t slot, uint32_t next) {
    const uint32_t previous = next == slot ? slot : siblings[next].previous;
    siblings[slot] = (tr_siblings){previous, next};
    siblings[previous].next = slot;
    siblings[next].previous = slot;
}

static inline tr_splice tr_siblings_append(tr_siblings *siblings, tr_link *link, uint32_t parent_slot, uint32_t slot) {
    uint32_t first = tr_link_get(link, parent_slot);
    if (first == TR_NONE) {
        first = slot;
        tr_link_set(link, parent_slot, slot);
    }
    tr_siblings_insert(siblings, slot, first);
    return (tr_splice){link, parent_slot, slot, TR_NONE, false};
}

static inline tr_splice tr_siblings_remove(tr_siblings *siblings, tr_link *link, uint32_t parent_slot, uint32_t slot) {
    const tr_siblings around = siblings[slot];
    const bool first = tr_link_get(link, parent_slot) == slot;
    siblings[around.previous].next = around.next;
    siblings[around.next].previous = around.previous;
    if (first) {
        tr_link_set(link, parent_slot, around.next == slot ? TR_NONE : around.next);
    }
    return (tr_splice){link, parent_slot, slot, around.next, first};
}

void tr_siblings_undo(tr_siblings *siblings, const tr_splice *splice);

#endif
