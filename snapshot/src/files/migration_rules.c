#include "migration_rules.h"

#include "sim/src/store/extension.h"
#include "sim/src/store/guard.h"

#include <stdio.h>

typedef struct stored_rules {
    tr_extension extension;
    tr_migration_rules rules;
} stored_rules;

static void release(tr_world *world, tr_extension *extension) {
    const tr_migration_rules *rules = &((stored_rules *)extension)->rules;
    for (uint32_t i = 0; i < rules->count; i++) {
        tr_free(&world->allocator, rules->items[i].defaults);
    }
    tr_free(&world->allocator, rules->items);
}

static const tr_extension_kind rules_kind = {sizeof(stored_rules), {[TR_ON_RELEASE] = release}};

const tr_migration_rules *tr_migration_rules_of(const tr_world *world) {
    static const tr_migration_rules none;
    const stored_rules *stored = tr_extension_find(world, &rules_kind);
    return stored ? &stored->rules : &none;
}

bool tr_rule_names_a_type(const tr_world *world, const tr_migration_rule *rule) {
    const tr_migration_rules *rules = tr_migration_rules_of(world);
    for (const tr_migration_rule *other = rules->items; other < rules->items + rules->count; other++) {
        const bool same_name = !other->field[0] && strcmp(other->type, rule->type) == 0;
        if (same_name && other->removed && (other >= rule || other->before_version == rule->before_version)) {
            return true;
        }
        /* The name must be given up before another type is renamed to it. */
        if (other >= rule && !other->field[0] && other->renamed_to[0] &&
            (same_name || strcmp(other->renamed_to, rule->type) == 0)) {
            return same_name;
        }
    }
    return tr_find_type(world, rule->type).number != 0;
}

static bool is_wildcard(const char *pattern) {
    return pattern[0] == '[' && pattern[1] == ']';
}

/* Steps through the pattern and the path together, up to the pattern's next wildcard or its end. False if they differ
 * on the way. */
static bool skip_literal(const char **pattern, const char **path) {
    for (; **pattern && !is_wildcard(*pattern); ++*pattern, ++*path) {
        if (**pattern != **path) {
            return false;
        }
    }
    return true;
}

/* The length of the "[N]" that the path starts with, or 0. */
static size_t index_length(const char *path) {
    const char *end = path[0] == '[' ? strchr(path, ']') : NULL;
    return end ? (size_t)(end - path) + 1 : 0;
}

bool tr_path_matches(const char *pattern, const char *path) {
    while (skip_literal(&pattern, &path)) {
        if (!*pattern) {
            return *path == '\0' || *path == '.' || *path == '[';
        }
        pattern += 2;
        path += index_length(path);
    }
    return false;
}

static void append(char *text, const char *more, size_t length) {
    const size_t used = strlen(text);
    (void)snprintf(text + used, TR_FIELD_PATH_SIZE - used, "%.*s", (int)length, more);
}

void tr_path_rename(const tr_migration_rule *rule, char path[TR_FIELD_PATH_SIZE]) {
    char renamed[TR_FIELD_PATH_SIZE] = "";
    const char *pattern = rule->field;
    const char *rest = path;
    const char *target = rule->renamed_to;
    /* Both names have the same number of wildcards, and each index keeps its place among them. */
    for (const char *wildcard; skip_literal(&pattern, &rest) && (wildcard = strstr(target, "[]")); pattern += 2) {
        append(renamed, target, (size_t)(wildcard - target));
        append(renamed, rest, index_length(rest));
        rest += index_length(rest);
        target = wildcard + 2;
    }
    append(renamed, target, strlen(target));
    append(renamed, rest, strlen(rest));
    memcpy(path, renamed, sizeof renamed);
}

void tr_path_replace_indexes(const char *path, size_t length, const char *index, char result[TR_FIELD_PATH_SIZE]) {
    result[0] = '\0';
    for (size_t at = 0, step; at < length; at += step) {
        const size_t skipped = index_length(path + at);
        step = skipped ? skipped : TR_MIN(1 + strcspn(path + at + 1, "["), length - at);
        append(result, skipped ? index : path + at, skipped ? strlen(index) : step);
    }
}

static uint32_t count_wildcards(const char *pattern) {
    uint32_t count = 0;
    for (; pattern && *pattern; pattern++) {
        count += is_wildcard(pattern);
    }
    return count;
}

static bool is_path(const char *text, size_t size) {
    return !text || (text[0] && strlen(text) < size);
}

static bool names_engine_field(const tr_migration_desc *desc) {
    return desc->field && (desc->field[0] == '(' || (desc->renamed_to && desc->renamed_to[0] == '('));
}

/* Why the descriptor makes no sense, or NULL. */
static const char *find_problem(const tr_world *world, const tr_migration_desc *desc) {
    const int changes = (desc->renamed_to != NULL) + desc->removed + desc->narrowed;
    const bool whole_input = !desc->field && strcmp(desc->type, TR_INPUT_TYPE) == 0;
    if (!is_path(desc->field, TR_FIELD_PATH_SIZE) ||
        !is_path(desc->renamed_to, desc->field ? TR_FIELD_PATH_SIZE : TR_MAX_NAME + 1)) {
        return "has a name that is empty or too long";
    }
    if (names_engine_field(desc)) {
        return "names a field in parentheses, which is the engine's own";
    }
    if (changes > 1 || (changes == 0 && !desc->convert && !desc->defaults)) {
        return "needs one of renamed_to, removed and narrowed, or else convert or defaults";
    }
    if (desc->defaults && (changes > 0 || desc->field || desc->convert)) {
        return "has defaults, which need a migration of their own, for the whole type";
    }
    if ((desc->with_descendants && (!desc->removed || desc->field)) || (desc->field && changes == 0) ||
        (whole_input && (desc->removed || desc->renamed_to))) {
        return "has members that do not go together";
    }
    if (desc->field && desc->renamed_to && count_wildcards(desc->field) != count_wildcards(desc->renamed_to)) {
        return "needs as many \"[]\" in the new name as in the old";
    }
    if (desc->before_version > world->registry.origin.version) {
        return "has a before_version above the game's version, so it would apply to the game's own files";
    }
    return desc->convert && !desc->before_version ? "has a convert function, which needs a before_version" : NULL;
}

static tr_status pack_defaults(tr_world *world, const tr_migration_desc *desc, uint8_t **packed) {
    const tr_type_info *info = world->registry.types[tr_find_type(world, desc->type).number];
    const bool input = strcmp(desc->type, TR_INPUT_TYPE) == 0;
    const tr_layout *declared = input ? &world->registry.input : tr_declared_layout(info);
    if (declared->packed_size == 0) {
        return tr_refuse(world, TR_ERR_INVALID,
                         "there are defaults for %s, but no registered type of that name has fields", desc->type);
    }
    /* A timer's or message's value goes on after its payload. */
    *packed = tr_alloc_zero(&world->allocator, 1, input ? declared->packed_size : info->layout.packed_size);
    if (!*packed) {
        return tr_out_of_memory(world);
    }
    tr_layout_pack(declared, *packed, desc->defaults, 1);
    return TR_OK;
}

tr_status tr_add_migration(tr_world *world, const tr_migration_desc *desc) {
    stored_rules *stored =
        tr_require_unstarted(world, "tr_add_migration") ? NULL : tr_extension_get(world, &rules_kind);
    if (!stored) {
        return world->run.error.status;
    }
    if (tr_require_name(desc->type, "migrated type", &world->run.error) ||
        TR_REQUIRE_RESERVED(desc, &world->run.error)) {
        return tr_raise(world);
    }
    const char *problem = find_problem(world, desc);
    if (problem) {
        return tr_refuse(world, TR_ERR_INVALID, "a migration of %s %s", desc->type, problem);
    }
    tr_migration_rules *rules = &stored->rules;
    if (!TR_RESERVE(&world->allocator, *rules, rules->count + 1)) {
        return tr_out_of_memory(world);
    }
    tr_migration_rule *rule = &rules->items[rules->count];
    *rule = (tr_migration_rule){.removed = desc->removed,
                                .with_descendants = desc->with_descendants,
                                .narrowed = desc->narrowed,
                                .before_version = desc->before_version,
                                .convert = desc->convert,
                                .user = desc->user};
    (void)snprintf(rule->type, sizeof rule->type, "%s", desc->type);
    (void)snprintf(rule->field, sizeof rule->field, "%s", desc->field ? desc->field : "");
    (void)snprintf(rule->renamed_to, sizeof rule->renamed_to, "%s", desc->renamed_to ? desc->renamed_to : "");
    const tr_status status = desc->defaults ? pack_defaults(world, desc, &rule->defaults) : TR_OK;
    rules->count += status == TR_OK;
    return status;
}
