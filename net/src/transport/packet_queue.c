#include "packet_queue.h"

#include <string.h>

tr_letter *tr_letter_create(const tr_allocator *allocator, const void *data, size_t size) {
    tr_letter *letter = tr_alloc(allocator, 1, sizeof *letter + size);
    if (letter) {
        *letter = (tr_letter){.size = size};
        if (size > 0) {
            memcpy(letter->bytes, data, size);
        }
    }
    return letter;
}

static bool before(const tr_letter *a, const tr_letter *b) {
    return a->arrives != b->arrives ? a->arrives < b->arrives : a->serial < b->serial;
}

void tr_mailbox_put(tr_mailbox *box, tr_letter *letter) {
    uint32_t at = box->count++;
    for (; at > 0 && before(letter, box->items[(at - 1) / 2]); at = (at - 1) / 2) {
        box->items[at] = box->items[(at - 1) / 2];
    }
    box->items[at] = letter;
}

tr_letter *tr_mailbox_take(tr_mailbox *box, uint64_t now) {
    if (box->count == 0 || box->items[0]->arrives > now) {
        return NULL;
    }
    tr_letter *earliest = box->items[0];
    tr_letter *last = box->items[--box->count];
    uint32_t at = 0;
    for (uint32_t child = 1; child < box->count; child = 2 * at + 1) {
        child += child + 1 < box->count && before(box->items[child + 1], box->items[child]);
        if (!before(box->items[child], last)) {
            break;
        }
        box->items[at] = box->items[child];
        at = child;
    }
    box->items[at] = last;
    return earliest;
}

void tr_mailbox_release(tr_mailbox *box, const tr_allocator *allocator) {
    for (uint32_t i = 0; i < box->count; i++) {
        tr_free(allocator, box->items[i]);
    }
    tr_free(allocator, box->items);
    *box = (tr_mailbox){0};
}
