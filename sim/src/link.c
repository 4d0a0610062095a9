#include "link.h"

bool tr_link_add_page(tr_link *link, const tr_allocator *allocator, uint32_t parent_slot) {
    const uint32_t page = parent_slot / TR_LINK_PAGE;
    if (!TR_RESERVE(allocator, link->pages, page + 1)) {
        return false;
    }
    link->pages.items[page] = tr_alloc_zero(allocator, TR_LINK_PAGE, sizeof(uint32_t));
    return link->pages.items[page] != NULL;
}

void tr_link_free_pages(tr_link *link, const tr_allocator *allocator, const tr_bitset *keep) {
    uint32_t end = 0;
    for (uint32_t page = 0; page < link->pages.capacity; page++) {
        if (keep && tr_bitset_has(keep, page) && link->pages.items[page]) {
            end = page + 1;
        } else {
            tr_free(allocator, link->pages.items[page]);
            link->pages.items[page] = NULL;
        }
    }
    (void)TR_RESIZE(allocator, link->pages, end);
}

/* With `next` equal to `slot`, starts a ring of one. */
static void insert_before(tr_siblings *siblings, uint32_t slot, uint32_t next) {
    const uint32_t previous = next == slot ? slot : siblings[next].previous;
    siblings[slot] = (tr_siblings){previous, next};
    siblings[previous].next = slot;
    siblings[next].previous = slot;
}

tr_splice tr_siblings_append(tr_siblings *siblings, tr_link *link, uint32_t parent_slot, uint32_t slot) {
    uint32_t first = tr_link_get(link, parent_slot);
    if (first == TR_NONE) {
        first = slot;
        tr_link_set(link, parent_slot, slot);
    }
    insert_before(siblings, slot, first);
    return (tr_splice){link, parent_slot, slot, TR_NONE, false};
}

tr_splice tr_siblings_remove(tr_siblings *siblings, tr_link *link, uint32_t parent_slot, uint32_t slot) {
    const tr_siblings around = siblings[slot];
    const bool first = tr_link_get(link, parent_slot) == slot;
    siblings[around.previous].next = around.next;
    siblings[around.next].previous = around.previous;
    if (first) {
        tr_link_set(link, parent_slot, around.next == slot ? TR_NONE : around.next);
    }
    return (tr_splice){link, parent_slot, slot, around.next, first};
}

void tr_siblings_undo(tr_siblings *siblings, const tr_splice *splice) {
    if (splice->next == TR_NONE) {
        tr_siblings_remove(siblings, splice->link, splice->parent_slot, splice->slot);
        return;
    }
    insert_before(siblings, splice->slot, splice->next);
    if (splice->first) {
        tr_link_set(splice->link, splice->parent_slot, splice->slot);
    }
}
