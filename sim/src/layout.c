#include "layout.h"

#include "hash.h"

bool tr_layout_copy(tr_layout *copy, const tr_allocator *allocator, const tr_layout *layout) {
    *copy = (tr_layout){.size = layout->size, .packed_size = layout->packed_size, .plain = layout->plain};
    if (layout->leaves.count == 0) {
        return true;
    }
    if (!TR_RESIZE(allocator, copy->leaves, layout->leaves.count) ||
        !TR_RESIZE(allocator, copy->names, layout->names.count)) {
        return false;
    }
    copy->leaves.count = layout->leaves.count;
    copy->names.count = layout->names.count;
    memcpy(copy->leaves.items, layout->leaves.items, layout->leaves.count * sizeof(tr_leaf));
    memcpy(copy->names.items, layout->names.items, layout->names.count);
    return true;
}

void tr_layout_release(tr_layout *layout, const tr_allocator *allocator) {
    tr_free(allocator, layout->leaves.items);
    tr_free(allocator, layout->names.items);
    *layout = (tr_layout){0};
}

const char *tr_layout_mismatch(const tr_layout *a, const tr_layout *b) {
    const tr_layout *longer = a->leaves.count >= b->leaves.count ? a : b;
    const tr_layout *shorter = longer == a ? b : a;
    for (uint32_t i = 0; i < longer->leaves.count; i++) {
        const tr_leaf *x = &longer->leaves.items[i];
        const tr_leaf *y = i < shorter->leaves.count ? &shorter->leaves.items[i] : NULL;
        if (!y || x->kind != y->kind || x->width != y->width || x->count != y->count ||
            strcmp(tr_leaf_name(longer, x), tr_leaf_name(shorter, y)) != 0) {
            return tr_leaf_name(longer, x);
        }
    }
    return NULL;
}

uint64_t tr_layout_hash(const tr_layout *layout) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < layout->leaves.count; i++) {
        const tr_leaf *leaf = &layout->leaves.items[i];
        uint64_t words[] = {hash, tr_hash_text(tr_leaf_name(layout, leaf)), leaf->kind, leaf->width, leaf->count};
        hash = tr_hash_words(words, TR_COUNT_OF(words));
    }
    return hash;
}

/* Packing and unpacking a leaf are the same operation. */
static void convert(const tr_leaf *leaf, uint8_t *to, const uint8_t *from) {
    const uint32_t size = tr_leaf_size(leaf);
    if (leaf->kind == TR_KIND_TEXT) {
        for (uint32_t at = 0; at < size; at += leaf->width) {
            (void)strncpy((char *)to + at, (const char *)from + at, leaf->width);
        }
    } else if (tr_host_is_little_endian()) {
        tr_copy(to, from, size);
    } else {
        for (uint32_t at = 0; at < size; at++) {
            to[at] = from[at ^ (leaf->width - 1)];
        }
    }
}

void tr_layout_pack(const tr_layout *layout, uint8_t *packed, const uint8_t *values, size_t count) {
    if (layout->plain && count * layout->size > 0) {
        memcpy(packed, values, count * layout->size);
        return;
    }
    for (size_t row = 0; row < count; row++) {
        for (uint32_t i = 0; i < layout->leaves.count; i++) {
            const tr_leaf *leaf = &layout->leaves.items[i];
            convert(leaf, packed, values + row * layout->size + leaf->offset);
            packed += tr_leaf_size(leaf);
        }
    }
}

void tr_layout_unpack(const tr_layout *layout, uint8_t *values, const uint8_t *packed, size_t count) {
    if (count * layout->size == 0) {
        return;
    }
    if (layout->plain) {
        memcpy(values, packed, count * layout->size);
        return;
    }
    memset(values, 0, count * layout->size);
    for (size_t row = 0; row < count; row++) {
        for (uint32_t i = 0; i < layout->leaves.count; i++) {
            const tr_leaf *leaf = &layout->leaves.items[i];
            convert(leaf, values + row * layout->size + leaf->offset, packed);
            packed += tr_leaf_size(leaf);
        }
    }
}
