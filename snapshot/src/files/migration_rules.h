/* The migrations that a game has added, and what they do to the path of a field. */
#ifndef TR_MIGRATION_RULES_H
#define TR_MIGRATION_RULES_H

#include "sim/src/schema/layout.h"

#include <treering/migrate.h>

/* A tr_migration_desc that owns its strings. An empty string stands for NULL. */
typedef struct tr_migration_rule {
    char type[TR_MAX_NAME + 1];
    char field[TR_FIELD_PATH_SIZE], renamed_to[TR_FIELD_PATH_SIZE];
    bool removed, with_descendants, narrowed;
    uint32_t before_version;
    tr_convert_fn *convert;
    void *user;
    uint8_t *defaults; /* packed, or NULL */
} tr_migration_rule;

typedef TR_LIST(tr_migration_rule) tr_migration_rules;

/* Returns a world's rules. The list may be empty, but is never NULL. */
const tr_migration_rules *tr_migration_rules_of(const tr_world *world);

static inline bool tr_rule_applies(const tr_migration_rule *rule, uint32_t file_version) {
    return rule->before_version == 0 || file_version < rule->before_version;
}

/* Whether the type that one of the world's rules names is in the game, or is one that the rules rename or remove. */
bool tr_rule_names_a_type(const tr_world *world, const tr_migration_rule *rule);

/* Whether `path` is the field that `pattern` names, or lies within it. */
bool tr_path_matches(const char *pattern, const char *path);
/* Gives a path that the rule's field matches its new name. A name that would be too long is cut. */
void tr_path_rename(const tr_migration_rule *rule, char path[TR_FIELD_PATH_SIZE]);
/* Copies the first `length` bytes of a path, with `index` in place of every array index. */
void tr_path_replace_indexes(const char *path, size_t length, const char *index, char result[TR_FIELD_PATH_SIZE]);

#endif
