#include "field_map.h"

#include "sim/src/base/bitset.h"
#include "sim/src/base/hash.h"
#include "sim/src/schema/scalar.h"

#include <stdio.h>

/* A past's row starts with its tick, the node and the parent. */
enum { PAST_HEADER_FIELDS = 3, PAST_HEADER_SIZE = 8 * PAST_HEADER_FIELDS };

/* What the rules make of one stored field. */
typedef struct rule_result {
    char path[TR_FIELD_PATH_SIZE];
    bool removed, narrowed;
    const tr_migration_rule *ambiguous; /* a rule without a version, for a name that the game uses again */
} rule_result;

/* One of the game's fields. */
typedef struct target {
    uint32_t packed_at;
    bool filled;
} target;

typedef struct builder {
    tr_field_map *map;
    const tr_field_map_desc *desc;
    const tr_allocator *allocator;
    tr_migration_report *report;
    tr_map by_name; /* the numbers of the game's leaves, by the hashes of their paths */
    tr_map missing; /* hashes of the paths, without indexes, that were reported as gone */
    target *targets;
} builder;

static bool same_shape(const tr_leaf *a, const tr_leaf *b) {
    return a->kind == b->kind && a->width == b->width && a->count == b->count;
}

static bool index_current(builder *b) {
    const tr_layout *current = b->desc->current;
    b->targets = tr_alloc_zero(b->allocator, current->leaves.count, sizeof *b->targets);
    for (uint32_t i = 0, at = 0; b->targets && i < current->leaves.count; i++) {
        const tr_leaf *leaf = &current->leaves.items[i];
        uint32_t *number = tr_map_put(&b->by_name, b->allocator, tr_hash_text(tr_leaf_name(current, leaf)));
        if (!number) {
            return false;
        }
        *number = i;
        b->targets[i].packed_at = at;
        at += tr_leaf_size(leaf);
    }
    return b->targets != NULL;
}

/* The number of the game's leaf with that path, or TR_NONE. */
static uint32_t find_current(const builder *b, const char *path) {
    const tr_layout *current = b->desc->current;
    const uint32_t *number = tr_map_get(&b->by_name, tr_hash_text(path));
    return number && strcmp(tr_leaf_name(current, &current->leaves.items[*number]), path) == 0 ? *number : TR_NONE;
}

static void release_builder(builder *b) {
    tr_map_release(&b->by_name, b->allocator);
    tr_map_release(&b->missing, b->allocator);
    tr_free(b->allocator, b->targets);
}

static rule_result follow_rules(const builder *b, const tr_leaf *leaf, uint32_t count) {
    const tr_field_map_desc *desc = b->desc;
    rule_result f = {.removed = false};
    (void)snprintf(f.path, sizeof f.path, "%s", tr_leaf_name(desc->stored, leaf));
    for (uint32_t i = 0; i < count && !f.removed; i++) {
        const tr_migration_rule *rule = desc->rules->items[i];
        if (rule->field[0] && !tr_path_matches(rule->field, f.path)) {
            continue;
        }
        f.narrowed |= rule->narrowed;
        if (!rule->field[0] || rule->narrowed) {
            continue;
        }
        /* Without a version, a rule cannot tell the field that it was written for from a later one of that name. */
        const uint32_t number = rule->before_version ? TR_NONE : find_current(b, f.path);
        const tr_leaf *same_name = number == TR_NONE ? NULL : &desc->current->leaves.items[number];
        if (same_name && desc->older) {
            f.ambiguous = rule;
        } else if (!same_name || !same_shape(same_name, leaf)) {
            f.removed = rule->removed;
            if (!rule->removed) {
                tr_path_rename(rule, f.path);
            }
        }
    }
    return f;
}

bool tr_rename_fields(tr_layout *renamed, const tr_field_map_desc *desc, uint32_t count,
                      const tr_allocator *allocator) {
    builder b = {.desc = desc, .allocator = allocator};
    bool ok = index_current(&b);
    *renamed = (tr_layout){0};
    for (uint32_t i = 0; ok && i < desc->stored->leaves.count; i++) {
        const tr_leaf *leaf = &desc->stored->leaves.items[i];
        const rule_result f = follow_rules(&b, leaf, count);
        ok = !tr_layout_add_stored(renamed, allocator, f.path, leaf->kind, leaf->width, leaf->count);
    }
    release_builder(&b);
    return ok;
}

/* A stored field that the game lacks: either it is past the end of an array that has shrunk, or it is gone. */
static void drop_unmatched(builder *b, const rule_result *f) {
    char pattern[TR_FIELD_PATH_SIZE];
    const tr_subject subject = {b->desc->type, pattern};
    tr_path_replace_indexes(f->path, strlen(f->path), "[0]", pattern);
    if (find_current(b, pattern) != TR_NONE) {
        tr_path_replace_indexes(f->path, strcspn(f->path, "["), "[]", pattern);
        if (f->narrowed) {
            tr_report_change(b->report, subject, "is cut to the elements that the game has");
        } else {
            tr_report_missing_rule(b->report, subject, " with more elements than the game", ".narrowed = true", "");
        }
        return;
    }
    /* The search below reads the whole table, so it is made once for all the elements of an array. */
    uint32_t *times = tr_map_put(&b->missing, b->allocator, tr_hash_text(pattern));
    if (!times) {
        tr_report_out_of_memory(b->report);
    }
    if (!times || (*times)++ > 0) {
        return;
    }
    /* Name the outermost struct that is gone, so that one line covers all its fields. */
    size_t length = 0;
    do {
        length += 1 + strcspn(f->path + length + 1, ".[");
        tr_path_replace_indexes(f->path, length, "[0]", pattern);
    } while (f->path[length] && tr_layout_find(b->desc->current, pattern).end);
    tr_path_replace_indexes(f->path, length, "[]", pattern);
    tr_report_missing_rule(b->report, subject, ", but the game does not", ".removed = true", " or use .renamed_to");
}

static void check_kinds(builder *b, tr_subject subject, const tr_field_pair *pair, bool narrowed) {
    char was[TR_LEAF_TEXT_SIZE];
    char is[TR_LEAF_TEXT_SIZE];
    char problem[2 * TR_LEAF_TEXT_SIZE + 32];
    tr_leaf_describe(&pair->stored, was, sizeof was);
    tr_leaf_describe(&pair->current, is, sizeof is);
    (void)snprintf(problem, sizeof problem, " as %s, but the game as %s", was, is);
    const bool widens =
        tr_leaf_widens(&pair->stored, &pair->current) && tr_shared_elements(pair) == TR_MAX(pair->stored.count, 1);
    b->map->lossy |= !widens;
    if (!tr_kind_converts(pair->stored.kind, pair->current.kind)) {
        tr_report_missing_rule(b->report, subject, problem, ".removed = true", " and use .convert");
    } else if (!widens && !narrowed) {
        tr_report_missing_rule(b->report, subject, problem, ".narrowed = true", "");
    } else {
        tr_report_change(b->report, subject, "is %s from %s to %s", widens ? "widened" : "narrowed", was, is);
    }
}

/* A file does not say whether an enum of 1 or 2 bytes is signed, and C allows both. */
static void resolve_enum_sign(builder *b, tr_field_pair *pair, bool narrowed) {
    const tr_kind kind = pair->current.kind;
    if (pair->stored.kind != TR_KIND_ENUM || pair->stored.width > 2) {
        return;
    }
    if (kind == TR_KIND_U8 || kind == TR_KIND_U16 || kind == TR_KIND_U32 || kind == TR_KIND_U64) {
        pair->stored.kind = pair->stored.width == 1 ? TR_KIND_U8 : TR_KIND_U16;
    } else if (pair->current.width > pair->stored.width && !narrowed) {
        pair->sign_unknown = b->map->sign_unknown = true;
    }
}

static void pair_up(builder *b, const tr_leaf *leaf, const rule_result *f, uint32_t number) {
    char pattern[TR_FIELD_PATH_SIZE];
    const tr_subject subject = {b->desc->type, pattern};
    tr_field_pair pair = {.stored = *leaf, .current = b->desc->current->leaves.items[number]};
    pair.current.offset = b->targets[number].packed_at;
    tr_path_replace_indexes(f->path, strlen(f->path), "[]", pattern);
    if (b->targets[number].filled) {
        tr_report_refusal(b->report, subject, "two fields of the file would become %s.%s; remove or rename one of them",
                          subject.type, pattern);
        return;
    }
    b->targets[number].filled = true;
    const char *stored_path = tr_leaf_name(b->desc->stored, leaf);
    if (strcmp(stored_path, f->path) != 0) {
        char was[TR_FIELD_PATH_SIZE];
        tr_path_replace_indexes(stored_path, strlen(stored_path), "[]", was);
        tr_report_change(b->report, subject, "is renamed from %s", was);
    }
    if (!same_shape(&pair.stored, &pair.current)) {
        check_kinds(b, subject, &pair, f->narrowed);
        resolve_enum_sign(b, &pair, f->narrowed);
    }
    b->map->pairs.items[b->map->pairs.count++] = pair;
}

static void map_leaf(builder *b, const tr_leaf *leaf) {
    const rule_result f = follow_rules(b, leaf, b->desc->rules->count);
    const uint32_t number = f.removed ? TR_NONE : find_current(b, f.path);
    b->map->lossy |= number == TR_NONE;
    if (f.ambiguous) {
        tr_report_refusal(b->report, (tr_subject){b->desc->type, f.ambiguous->field},
                          "the game has %s.%s, and also a migration that removes or renames it; give that migration a "
                          "before_version",
                          b->desc->type, f.ambiguous->field);
    } else if (f.removed) {
        char pattern[TR_FIELD_PATH_SIZE];
        tr_path_replace_indexes(f.path, strlen(f.path), "[]", pattern);
        tr_report_change(b->report, (tr_subject){b->desc->type, pattern}, "is removed");
    } else if (number == TR_NONE) {
        drop_unmatched(b, &f);
    } else {
        pair_up(b, leaf, &f, number);
    }
}

static bool is_zero(const uint8_t *bytes, size_t size) {
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* Each patch gives defaults for its own fields and leaves the rest zero, so a zero does not replace an earlier one. */
static void add_defaults(const builder *b, const uint8_t *defaults) {
    const tr_layout *current = b->desc->current;
    for (uint32_t i = 0, at = 0; i < current->leaves.count; i++) {
        const tr_leaf *leaf = &current->leaves.items[i];
        for (const uint32_t end = at + tr_leaf_size(leaf); at < end; at += leaf->width) {
            if (!is_zero(defaults + at, leaf->width)) {
                memcpy(b->map->defaults + at, defaults + at, leaf->width);
            }
        }
    }
}

static void gather_defaults(const builder *b) {
    for (uint32_t i = 0; i < b->desc->all_rules->count; i++) {
        const tr_migration_rule *rule = &b->desc->all_rules->items[i];
        if (rule->defaults && tr_rule_applies(rule, b->desc->version) && strcmp(rule->type, b->desc->type) == 0) {
            add_defaults(b, rule->defaults);
        }
    }
}

static void report_rest(const builder *b) {
    const tr_layout *current = b->desc->current;
    for (uint32_t i = 0; i < current->leaves.count; i++) {
        if (!b->targets[i].filled) {
            const tr_leaf *leaf = &current->leaves.items[i];
            const bool zero = is_zero(b->map->defaults + b->targets[i].packed_at, tr_leaf_size(leaf));
            tr_report_change(b->report, (tr_subject){b->desc->type, tr_leaf_name(current, leaf)}, "is added, as %s",
                             zero ? "zero" : "the game's default");
        }
    }
    for (uint32_t i = 1; i < b->map->pairs.count; i++) {
        if (b->map->pairs.items[i].current.offset < b->map->pairs.items[i - 1].current.offset) {
            tr_report_change(b->report, (tr_subject){b->desc->type, ""}, "has its fields in another order");
        }
    }
}

void tr_field_map_build(tr_field_map *map, const tr_field_map_desc *desc, tr_migration_report *report) {
    const tr_allocator *allocator = report->allocator;
    builder b = {.map = map, .desc = desc, .allocator = allocator, .report = report};
    *map = (tr_field_map){.stored_size = desc->stored->packed_size,
                          .current_size = desc->current->packed_size,
                          .defaults = tr_alloc_zero(allocator, 1, desc->current->packed_size),
                          .matched = tr_alloc_zero(allocator, 1, desc->current->packed_size)};
    if (map->defaults && map->matched && TR_RESERVE(allocator, map->pairs, desc->stored->leaves.count) &&
        index_current(&b)) {
        gather_defaults(&b);
        for (uint32_t i = 0, at = 0; i < desc->stored->leaves.count; i++) {
            tr_leaf leaf = desc->stored->leaves.items[i];
            leaf.offset = at;
            at += tr_leaf_size(&leaf);
            map_leaf(&b, &leaf);
        }
        report_rest(&b);
    } else {
        tr_report_out_of_memory(report);
    }
    map->unchanged = !map->lossy && map->stored_size == map->current_size;
    for (uint32_t i = 0; i < map->pairs.count; i++) {
        const tr_field_pair *pair = &map->pairs.items[i];
        map->unchanged &= same_shape(&pair->stored, &pair->current) && pair->stored.offset == pair->current.offset;
        memset(map->matched + pair->current.offset, 0xFF, (size_t)tr_shared_elements(pair) * pair->current.width);
    }
    release_builder(&b);
}

bool tr_field_map_for_past(tr_field_map *map, const tr_field_map *kept, const tr_allocator *allocator) {
    *map = (tr_field_map){.stored_size = PAST_HEADER_SIZE + kept->stored_size,
                          .current_size = PAST_HEADER_SIZE + kept->current_size,
                          .defaults = tr_alloc_zero(allocator, 1, PAST_HEADER_SIZE + kept->current_size),
                          .unchanged = kept->unchanged,
                          .lossy = kept->lossy,
                          .sign_unknown = kept->sign_unknown};
    if (!map->defaults || !TR_RESERVE(allocator, map->pairs, PAST_HEADER_FIELDS + kept->pairs.count)) {
        return false;
    }
    tr_copy(map->defaults + PAST_HEADER_SIZE, kept->defaults, kept->current_size);
    for (uint32_t i = 0; i < PAST_HEADER_FIELDS; i++) {
        const tr_leaf leaf = {.kind = i == 0 ? TR_KIND_U64 : TR_KIND_ID, .offset = 8 * i, .width = 8};
        map->pairs.items[map->pairs.count++] = (tr_field_pair){.stored = leaf, .current = leaf};
    }
    for (uint32_t i = 0; i < kept->pairs.count; i++) {
        tr_field_pair pair = kept->pairs.items[i];
        pair.stored.offset += PAST_HEADER_SIZE;
        pair.current.offset += PAST_HEADER_SIZE;
        map->pairs.items[map->pairs.count++] = pair;
    }
    return true;
}

void tr_field_map_release(tr_field_map *map, const tr_allocator *allocator) {
    tr_free(allocator, map->pairs.items);
    tr_free(allocator, map->defaults);
    tr_free(allocator, map->matched);
    *map = (tr_field_map){0};
}

/* False if an element was rounded, clamped or cut. */
static bool copy_elements(const tr_leaf *to_leaf, uint8_t *to, const tr_leaf *from_leaf, const uint8_t *from,
                          uint32_t count) {
    to += to_leaf->offset;
    from += from_leaf->offset;
    if (to_leaf->kind == from_leaf->kind && to_leaf->width == from_leaf->width) {
        tr_copy(to, from, count * to_leaf->width);
        return true;
    }
    bool exact = true;
    for (uint32_t i = 0; i < count; i++, to += to_leaf->width, from += from_leaf->width) {
        const tr_value value = tr_scalar_read(from_leaf, from);
        exact &= tr_scalar_write(to_leaf, to, &value) == TR_FIT_EXACT;
    }
    return exact;
}

void tr_field_map_forward(const tr_field_map *map, uint8_t *current, const uint8_t *stored) {
    tr_copy(current, map->unchanged ? stored : map->defaults, map->current_size);
    for (uint32_t i = 0; !map->unchanged && i < map->pairs.count; i++) {
        const tr_field_pair *pair = &map->pairs.items[i];
        copy_elements(&pair->current, current, &pair->stored, stored, tr_shared_elements(pair));
    }
}

/* Packed text is padded with zeros, and a stored one may fill its field without a NUL. */
static bool copy_texts_back(const tr_field_pair *pair, uint8_t *stored, const uint8_t *current) {
    bool exact = true;
    for (size_t e = 0; e < tr_shared_elements(pair); e++) {
        const uint8_t *text = current + pair->current.offset + e * pair->current.width;
        tr_copy(stored + pair->stored.offset + e * pair->stored.width, text, pair->stored.width);
        exact &= is_zero(text + pair->stored.width, pair->current.width - pair->stored.width);
    }
    return exact;
}

bool tr_field_map_backward(const tr_field_map *map, uint8_t *stored, const uint8_t *current) {
    bool exact = true;
    for (uint32_t i = 0; i < map->pairs.count; i++) {
        const tr_field_pair *pair = &map->pairs.items[i];
        exact &= pair->stored.kind == TR_KIND_TEXT
                     ? copy_texts_back(pair, stored, current)
                     : copy_elements(&pair->stored, stored, &pair->current, current, tr_shared_elements(pair));
    }
    return exact;
}
