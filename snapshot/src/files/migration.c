/* Matching the types of a file with those of a world. */
#include "migration.h"

#include <stdio.h>

static bool is_older(const tr_snapshot *snapshot, const tr_world *world) {
    return snapshot->origin.version < world->registry.origin.version;
}

/* A node that waits for a Start system which is gone would never be updated. */
static bool waits_for_no_start(const tr_table *table, const tr_type_info *info) {
    for (uint32_t row = 0; !(info->birth_flags & TR_AWAITS_START) && row < table->count; row++) {
        if (table->records[row].meta.flags & TR_AWAITS_START) {
            return true;
        }
    }
    return false;
}

bool tr_migration_is_needed(const tr_snapshot *snapshot, const tr_world *world, const tr_typeset *types) {
    if (tr_snapshot_require_fit(snapshot, world, types, NULL) ||
        (tr_migration_rules_of(world)->count > 0 && is_older(snapshot, world))) {
        return true;
    }
    TR_EACH_TYPE(type, types) {
        if (waits_for_no_start(snapshot->tables[type], world->registry.types[type])) {
            return true;
        }
    }
    return false;
}

static bool add_type_map(tr_migration *m, uint32_t stored_type, const char *name) {
    tr_type_map *map = m->types[stored_type] = tr_alloc_zero(m->report.allocator, 1, sizeof *map);
    if (map) {
        (void)snprintf(map->name, sizeof map->name, "%s", name);
    }
    return map != NULL;
}

/* The game's type that a stored one of this name could be loaded into, or 0. A past must also keep the same nodes,
 * which can only be told once the other types are matched. */
static uint16_t counterpart(const tr_migration *m, const tr_table *table, const char *name) {
    const uint16_t type = tr_find_type(m->world, name).number;
    const tr_type_info *info = m->world->registry.types[type];
    return type && info->category == table->category && info->past.ticks == table->past.ticks ? type : 0;
}

static bool add_step(tr_migration *m, const tr_migration_rule *rule, uint32_t stored_type, uint32_t earlier) {
    if (!TR_RESERVE(m->report.allocator, m->steps, m->steps.count + 1)) {
        return false;
    }
    m->steps.items[m->steps.count++] = (tr_convert_step){.rule = rule, .stored_type = stored_type, .earlier = earlier};
    return true;
}

static void rename_or_remove(tr_migration *m, const tr_migration_rule *rule, uint32_t stored_type) {
    tr_type_map *map = m->types[stored_type];
    const tr_subject subject = {map->name, ""};
    /* Without a version, a rule cannot tell the type that it was written for from a later one of that name. */
    if (!rule->before_version && tr_find_type(m->world, map->name).number && is_older(m->schema, m->world)) {
        tr_report_refusal(&m->report, subject,
                          "the game has %s, and also a migration that removes or renames it; give that migration a "
                          "before_version",
                          map->name);
    } else if (!rule->before_version && counterpart(m, m->schema->tables[stored_type], map->name)) {
        map->removable |= rule->removed;
    } else if (rule->removed) {
        map->outcome = TR_TYPE_REMOVED;
        map->removed_before = rule->before_version;
        map->with_descendants |= rule->with_descendants;
    } else {
        (void)snprintf(map->name, sizeof map->name, "%.*s", TR_MAX_NAME, rule->renamed_to);
    }
}

/* After a rule removes a type, only rules of the same version refer to it. Later rules with that name refer to a new
 * type. */
static bool is_about(const tr_migration_rule *rule, const tr_type_map *map) {
    return strcmp(map->name, rule->type) == 0 &&
           (map->outcome != TR_TYPE_REMOVED || (rule->before_version == map->removed_before && !rule->renamed_to[0]));
}

static bool apply_rule(tr_migration *m, const tr_migration_rule *rule, uint32_t stored_type) {
    tr_type_map *map = m->types[stored_type];
    if (!is_about(rule, map)) {
        return true;
    }
    if (!TR_RESERVE(m->report.allocator, map->rules, map->rules.count + 1) ||
        (rule->convert && !add_step(m, rule, stored_type, map->rules.count))) {
        return false;
    }
    map->rules.items[map->rules.count++] = rule;
    map->converted |= rule->convert != NULL;
    if (!rule->field[0] && (rule->removed || rule->renamed_to[0])) {
        rename_or_remove(m, rule, stored_type);
    }
    return true;
}

static bool apply_rules(tr_migration *m) {
    const tr_migration_rules *rules = tr_migration_rules_of(m->world);
    bool ok = true;
    for (const tr_migration_rule *rule = rules->items; rules->count && rule < rules->items + rules->count; rule++) {
        if (rule->defaults || !tr_rule_applies(rule, m->schema->origin.version)) {
            continue;
        }
        const uint32_t earlier_steps = m->steps.count;
        if (rule->convert && strcmp(rule->type, m->world->registry.types[TR_SCENE_TYPE]->name) == 0) {
            tr_report_change(&m->report, (tr_subject){rule->type, ""}, "is converted by a function of the game");
            ok = ok && add_step(m, rule, TR_NONE, 0);
        }
        ok = ok && apply_rule(m, rule, TR_STORED_INPUT);
        TR_EACH_TYPE(stored_type, &m->schema->types) {
            ok = ok && apply_rule(m, rule, stored_type);
        }
        if (ok && rule->convert && m->steps.count == earlier_steps && !tr_rule_names_a_type(m->world, rule)) {
            tr_report_refusal(&m->report, (tr_subject){rule->type, ""},
                              "the game has a convert function for %s, but no type has that name at its line; use the "
                              "name that the earlier lines leave",
                              rule->type);
        }
    }
    return ok;
}

static uint16_t current_number(const tr_migration *m, tr_type stored) {
    return stored.number && m->types[stored.number] ? m->types[stored.number]->type : 0;
}

static bool keeps_same_nodes(const tr_migration *m, const tr_table *table, const tr_type_info *info) {
    return current_number(m, table->past.of) == info->past.of.number &&
           current_number(m, table->past.on) == info->past.on.number && !table->past.on.number == !info->past.on.number;
}

static bool gets_other_ids(const tr_migration *m, uint32_t stored_type) {
    const tr_category category = m->schema->tables[stored_type]->category;
    const uint16_t type = m->types[stored_type]->type;
    return type && type != stored_type && (category == TR_SIMULATED || category == TR_TIMER);
}

static void match_type(tr_migration *m, uint32_t stored_type) {
    const tr_table *table = m->schema->tables[stored_type];
    tr_type_map *map = m->types[stored_type];
    const uint16_t type = map->outcome == TR_TYPE_REMOVED ? 0 : counterpart(m, table, map->name);
    if (!type || (table->category == TR_PAST && !keeps_same_nodes(m, table, m->world->registry.types[type]))) {
        map->outcome = map->outcome == TR_TYPE_REMOVED || map->removable ? TR_TYPE_REMOVED : TR_TYPE_UNMATCHED;
        m->changes_ids = true;
        return;
    }
    if (m->stored_types[type]) {
        tr_report_refusal(&m->report, (tr_subject){map->name, ""},
                          "both %s and %s of the file would become %s; remove or rename one of them",
                          m->schema->tables[m->stored_types[type]]->name, table->name, map->name);
    }
    map->type = type;
    m->stored_types[type] = (uint16_t)stored_type;
    m->changes_ids |= type != stored_type;
    m->renumbered |= gets_other_ids(m, stored_type);
}

static tr_field_map_desc describe_fields(const tr_migration *m, uint32_t stored_type) {
    const tr_type_map *map = m->types[stored_type];
    const bool input = stored_type == TR_STORED_INPUT;
    return (tr_field_map_desc){.type = map->name,
                               .stored = input ? &m->schema->input : &m->schema->tables[stored_type]->layout,
                               .current =
                                   input ? &m->world->registry.input : &m->world->registry.types[map->type]->layout,
                               .rules = &map->rules,
                               .all_rules = tr_migration_rules_of(m->world),
                               .version = m->schema->origin.version,
                               .older = is_older(m->schema, m->world)};
}

/* The rows of a past are copies of another type's values, so they take that type's map. */
static void map_past(tr_migration *m, const tr_table *table, tr_type_map *map) {
    const tr_type_map *kept = m->types[table->past.of.number];
    if (kept->outcome != TR_TYPE_KEPT || kept->converted) {
        /* A convert function cannot reach those copies, so the past starts afresh. */
        m->stored_types[map->type] = 0;
        map->outcome = TR_TYPE_REMOVED;
        map->type = 0;
    } else if (!tr_field_map_for_past(&map->fields, &kept->fields, m->report.allocator)) {
        tr_report_out_of_memory(&m->report);
    }
}

/* Only a file that the library did not write can fail this. */
static bool has_possible_size(const tr_table *table, const tr_type_map *map) {
    if (tr_is_scheduled(table->category) || table->category == TR_COMMAND) {
        return tr_payload_size(table) <= TR_MAX_PAYLOAD;
    }
    return map->outcome != TR_TYPE_KEPT || map->fields.stored_size == table->layout.packed_size;
}

static void report_type(tr_migration *m, uint32_t stored_type) {
    const tr_table *table = m->schema->tables[stored_type];
    const tr_type_map *map = m->types[stored_type];
    const tr_subject subject = {map->name, ""};
    if (strcmp(table->name, map->name) != 0) {
        tr_report_change(&m->report, subject, "is renamed from %s", table->name);
    }
    if (map->outcome == TR_TYPE_REMOVED) {
        tr_report_change(&m->report, subject, table->category == TR_PAST ? "is emptied" : "is removed");
    } else if (map->outcome == TR_TYPE_UNMATCHED) {
        tr_report_change(&m->report, subject, "is not in the game, so a file that uses it is refused");
    } else if (map->type != stored_type) {
        tr_report_change(&m->report, subject, "is renumbered from %" PRIu32 " to %d, in ids too", stored_type,
                         map->type);
    }
    if (map->converted) {
        tr_report_change(&m->report, subject, "is converted by a function of the game");
    }
}

static void map_fields(tr_migration *m, uint32_t stored_type) {
    const tr_table *table = m->schema->tables[stored_type];
    tr_type_map *map = m->types[stored_type];
    if (map->outcome == TR_TYPE_KEPT && table->category == TR_PAST) {
        map_past(m, table, map);
    }
    report_type(m, stored_type);
    if (map->outcome == TR_TYPE_KEPT && table->category != TR_PAST) {
        const tr_field_map_desc desc = describe_fields(m, stored_type);
        tr_field_map_build(&map->fields, &desc, &m->report);
    }
    if (m->report.error.status != TR_ERR_NO_MEMORY && !has_possible_size(table, map)) {
        tr_error_set(&m->report.error, TR_ERR_DAMAGED, "the file is damaged: %s has fields that it cannot have",
                     table->name);
    }
    m->lossy |= table->category != TR_COMMAND && (map->outcome == TR_TYPE_REMOVED || map->fields.lossy);
}

/* Pasts come second, since they depend on the types that they keep. */
static void each_type(tr_migration *m, void (*visit)(tr_migration *, uint32_t)) {
    for (int pasts = 0; pasts < 2; pasts++) {
        TR_EACH_TYPE(stored_type, &m->schema->types) {
            if ((m->schema->tables[stored_type]->category == TR_PAST) == pasts &&
                m->types[stored_type]->outcome != TR_TYPE_IGNORED && m->report.error.status != TR_ERR_NO_MEMORY) {
                visit(m, stored_type);
            }
        }
    }
}

static void ignore_others(tr_migration *m, const tr_typeset *only) {
    m->types[TR_STORED_INPUT]->outcome = TR_TYPE_IGNORED;
    TR_EACH_TYPE(stored_type, &m->schema->types) {
        if (!tr_typeset_has(only, m->types[stored_type]->type)) {
            m->types[stored_type]->outcome = TR_TYPE_IGNORED;
        }
    }
}

static void map_input(tr_migration *m) {
    const tr_field_map_desc desc = describe_fields(m, TR_STORED_INPUT);
    tr_field_map_build(&m->types[TR_STORED_INPUT]->fields, &desc, &m->report);
    if (m->types[TR_STORED_INPUT]->converted) {
        tr_report_change(&m->report, (tr_subject){TR_INPUT_TYPE, ""}, "is converted by a function of the game");
    }
}

static bool name_converted_fields(tr_migration *m) {
    bool ok = true;
    for (uint32_t i = 0; i < m->steps.count; i++) {
        tr_convert_step *step = &m->steps.items[i];
        if (step->stored_type != TR_NONE) {
            const tr_field_map_desc desc = describe_fields(m, step->stored_type);
            ok = ok && tr_rename_fields(&step->fields, &desc, step->earlier, m->report.allocator);
        }
    }
    return ok && (m->steps.count == 0 || tr_values_reserve(&m->value, m->report.allocator, 1, TR_MAX_VALUE_SIZE, 0));
}

tr_status tr_migration_plan(tr_migration *m, tr_world *world, const tr_snapshot *schema, const tr_typeset *only) {
    m->world = world;
    m->schema = schema;
    m->report.allocator = &world->allocator;
    m->report.before_version = is_older(schema, world) ? world->registry.origin.version : 0;
    const tr_origin *origin = &world->registry.origin;
    m->report.later_version = origin->game[0] && schema->origin.version > origin->version ? schema->origin.version : 0;
    if (tr_snapshot_require_fit(schema, world, &(tr_typeset){0}, &m->report.error)) {
        return TR_ERR_MISMATCH;
    }
    bool ok = add_type_map(m, TR_STORED_INPUT, TR_INPUT_TYPE);
    TR_EACH_TYPE(stored_type, &schema->types) {
        ok = ok && add_type_map(m, stored_type, schema->tables[stored_type]->name);
    }
    if (!ok || !apply_rules(m)) {
        tr_report_out_of_memory(&m->report);
        return TR_ERR_NO_MEMORY;
    }
    each_type(m, match_type);
    if (only) {
        ignore_others(m, only);
    } else {
        map_input(m);
    }
    each_type(m, map_fields);
    TR_EACH_TYPE(type, &world->registry.stateful) {
        if (schema->whole && !m->stored_types[type]) {
            tr_report_change(&m->report, (tr_subject){world->registry.types[type]->name, ""}, "is added");
        }
    }
    if (!name_converted_fields(m)) {
        tr_report_out_of_memory(&m->report);
    }
    return m->report.error.status;
}

void tr_migration_release(tr_migration *m) {
    const tr_allocator *allocator = m->report.allocator;
    if (!allocator) {
        return;
    }
    for (uint32_t stored_type = 0; stored_type < TR_TYPE_END; stored_type++) {
        if (m->types[stored_type]) {
            tr_field_map_release(&m->types[stored_type]->fields, allocator);
            tr_free(allocator, m->types[stored_type]->rules.items);
            tr_free(allocator, m->types[stored_type]);
        }
    }
    for (uint32_t i = 0; i < m->steps.count; i++) {
        tr_layout_release(&m->steps.items[i].fields, allocator);
    }
    tr_free(allocator, m->steps.items);
    tr_free(allocator, m->value.block);
    tr_report_release(&m->report);
    *m = (tr_migration){0};
}

void tr_migration_refuse_unmatched(tr_migration *m, uint32_t stored_type) {
    const tr_table *table = m->schema->tables[stored_type];
    const tr_subject subject = {m->types[stored_type]->name, ""};
    const tr_type same_name = tr_find_type(m->world, subject.type);
    const tr_category category = tr_category_of(m->world, same_name);
    char problem[96] = ", but the game does not";
    if (same_name.number && category == table->category) {
        (void)snprintf(problem, sizeof problem, " as a past of another depth, or of other nodes, than the game");
    } else if (same_name.number) {
        (void)snprintf(problem, sizeof problem, " as %s, but the game as %s", tr_category_phrase(table->category),
                       tr_category_phrase(category));
    }
    tr_report_missing_rule(&m->report, subject, problem, ".removed = true",
                           same_name.number ? "" : " or use .renamed_to");
}

void tr_migration_refuse_renumbering(tr_migration *m, const char *where) {
    TR_EACH_TYPE(stored_type, &m->schema->types) {
        const tr_type_map *map = m->types[stored_type];
        if (gets_other_ids(m, stored_type)) {
            tr_report_refusal(&m->report, (tr_subject){map->name, ""},
                              "%s is type %d in the file, but %d in the game; register it with .handle = {%d}, since "
                              "ids cannot be changed in %s",
                              map->name, (int)stored_type, map->type, (int)stored_type, where);
        }
    }
}
