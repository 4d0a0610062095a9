#include "layout.h"

#include "sim/src/base/bitset.h"
#include "sim/src/base/hash.h"

#include <stdlib.h>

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
        if (i == shorter->leaves.count) {
            return tr_leaf_name(longer, x);
        }
        const tr_leaf *y = &shorter->leaves.items[i];
        if (x->kind != y->kind || x->width != y->width || x->count != y->count ||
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

void tr_leaf_convert(const tr_leaf *leaf, uint8_t *to, const uint8_t *from) {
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
            tr_leaf_convert(leaf, packed, values + row * layout->size + leaf->offset);
            packed += tr_leaf_size(leaf);
        }
    }
}

static void normalize_bools(const tr_layout *layout, const tr_leaf *leaf, uint8_t *values, size_t count) {
    for (size_t row = 0; row < count; row++) {
        uint8_t *bools = values + row * layout->size + leaf->offset;
        for (uint32_t i = 0; i < tr_leaf_size(leaf); i++) {
            bools[i] = bools[i] != 0;
        }
    }
}

void tr_layout_unpack(const tr_layout *layout, uint8_t *values, const uint8_t *packed, size_t count) {
    if (count * layout->size == 0) {
        return;
    }
    if (layout->plain) {
        memcpy(values, packed, count * layout->size);
    } else {
        memset(values, 0, count * layout->size);
    }
    for (size_t row = 0; row < count && !layout->plain; row++) {
        for (uint32_t i = 0; i < layout->leaves.count; i++) {
            const tr_leaf *leaf = &layout->leaves.items[i];
            tr_leaf_convert(leaf, values + row * layout->size + leaf->offset, packed);
            packed += tr_leaf_size(leaf);
        }
    }
    for (uint32_t i = 0; i < layout->leaves.count; i++) {
        if (layout->leaves.items[i].kind == TR_KIND_BOOL) {
            normalize_bools(layout, &layout->leaves.items[i], values, count);
        }
    }
}

void tr_layout_copy_clean(const tr_layout *layout, uint8_t *to, const void *from) {
    _Static_assert(TR_MAX_INPUT_SIZE <= TR_MAX_PAYLOAD, "inputs are copied this way too");
    uint8_t packed[TR_MAX_PAYLOAD];
    if (from) {
        tr_layout_pack(layout, packed, from, 1);
        tr_layout_unpack(layout, to, packed, 1);
    } else {
        memset(to, 0, layout->size);
    }
}

static bool is_within(const char *inner, const char *outer) {
    const size_t length = strlen(outer);
    return strncmp(inner, outer, length) == 0 &&
           (inner[length] == '\0' || inner[length] == '.' || inner[length] == '[');
}

tr_leaves tr_layout_find(const tr_layout *layout, const char *path) {
    tr_leaves found = {0, path ? 0 : layout->leaves.count};
    for (uint32_t i = 0; path && i < layout->leaves.count; i++) {
        if (is_within(tr_leaf_name(layout, &layout->leaves.items[i]), path)) {
            found = (tr_leaves){found.end ? found.first : i, i + 1};
        }
    }
    return found;
}

/* Reads "[N]" as the whole of `text`. TR_NONE if it is anything else. */
static uint32_t parse_index(const char *text) {
    const size_t digits = text[0] == '[' ? strspn(text + 1, "0123456789") : 0;
    const bool valid = digits > 0 && digits < 10 && strcmp(text + 1 + digits, "]") == 0;
    return valid ? (uint32_t)strtoul(text + 1, NULL, 10) : TR_NONE;
}

bool tr_layout_find_element(const tr_layout *layout, const char *path, tr_leaf *element) {
    for (uint32_t i = 0; i < layout->leaves.count; i++) {
        *element = layout->leaves.items[i];
        const char *name = tr_leaf_name(layout, element);
        if (!is_within(path, name)) {
            continue;
        }
        const char *rest = path + strlen(name);
        const uint32_t index = *rest ? parse_index(rest) : 0;
        if (*rest ? index < element->count : element->count == 0) {
            element->offset += index * element->width;
            element->count = 0;
            return true;
        }
    }
    return false;
}

static bool leaf_differs(const tr_leaf *leaf, const uint8_t *a, const uint8_t *b) {
    if (leaf->kind != TR_KIND_TEXT) {
        return memcmp(a, b, tr_leaf_size(leaf)) != 0;
    }
    bool differs = false;
    for (uint32_t at = 0; at < tr_leaf_size(leaf) && !differs; at += leaf->width) {
        differs = strncmp((const char *)a + at, (const char *)b + at, leaf->width) != 0;
    }
    return differs;
}

bool tr_layout_differs(const tr_layout *layout, tr_leaves leaves, const uint8_t *a, const uint8_t *b) {
    if (layout->plain && leaves.end - leaves.first == layout->leaves.count) {
        return memcmp(a, b, layout->size) != 0;
    }
    for (uint32_t i = leaves.first; i < leaves.end; i++) {
        const tr_leaf *leaf = &layout->leaves.items[i];
        if (leaf_differs(leaf, a + leaf->offset, b + leaf->offset)) {
            return true;
        }
    }
    return false;
}

uint64_t tr_layout_hash_value(const tr_layout *layout, tr_leaves leaves, const uint8_t *value, uint64_t seed) {
    for (uint32_t i = leaves.first; i < leaves.end; i++) {
        const tr_leaf *leaf = &layout->leaves.items[i];
        for (uint32_t at = 0; at < tr_leaf_size(leaf); at += leaf->width) {
            const uint8_t *element = value + leaf->offset + at;
            const uint8_t *end = leaf->kind == TR_KIND_TEXT ? memchr(element, 0, leaf->width) : NULL;
            seed = XXH3_64bits_withSeed(element, end ? (size_t)(end - element) : leaf->width, seed);
        }
    }
    return seed;
}
