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

void tr_siblings_undo(tr_siblings *siblings, const tr_splice *splice) {
    if (splice->next == TR_NONE) {
        tr_siblings_remove(siblings, splice->link, splice->parent_slot, splice->slot);
        return;
    }
    tr_siblings_insert(siblings, splice->slot, splice->next);
    if (splice->first) {
        tr_link_set(splice->link, splice->parent_slot, splice->slot);
    }
}
