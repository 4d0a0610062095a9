/* Migrating single items: an id, a value, an input or a command. */
#include "migration.h"
#include "sim/src/logic/commands.h"
#include "sim/src/logic/schedule.h"
#include "sim/src/schema/scalar.h"
#include "sim/src/store/guard.h"
#include "stored_command.h"

#include <stdio.h>

enum { MAX_PACKED_MESSAGE = TR_MAX_PAYLOAD + sizeof(tr_schedule) };

/* Extends the public tr_conversion with what tr_old_value needs. */
typedef struct conversion_in_progress {
    tr_conversion conversion;
    tr_migration *migration;
    tr_world *world;
    const tr_convert_step *step;
    const uint8_t *stored;
} conversion_in_progress;

tr_id tr_migrate_id(tr_migration *m, tr_id id) {
    const uint32_t stored_type = tr_id_type(id);
    const tr_type_map *map = stored_type == TR_SCENE_TYPE ? NULL : m->types[stored_type];
    if (!map || map->type == stored_type) {
        return id;
    }
    if (tr_id_location(id) == m->schema->location) {
        /* Its number may be another type's now, which a system that follows the id has not declared. */
        return map->type ? tr_id_make(m->schema->location, map->type, id.bits) : (tr_id){0};
    }
    /* The other scene may be of another game, or not be migrated. */
    if (map->type && m->renumbered && !m->report.error.status) {
        tr_migration_refuse_renumbering(m, "another scene, which the file refers to");
    }
    return id;
}

static void refuse_sign(tr_migration *m, uint32_t stored_type, const tr_field_pair *pair, uint64_t bits) {
    const tr_table *table = m->schema->tables[stored_type];
    const bool input = stored_type == TR_STORED_INPUT;
    const tr_type_map *map = m->types[!input && table->category == TR_PAST ? table->past.of.number : stored_type];
    const char *path =
        tr_leaf_name(input ? &m->world->registry.input : &m->world->registry.types[map->type]->layout, &pair->current);
    char pattern[TR_FIELD_PATH_SIZE];
    char problem[64];
    tr_path_replace_indexes(path, strlen(path), "[]", pattern);
    (void)snprintf(problem, sizeof problem, " as an enum of %d or %d", (int)bits - (1 << pair->stored.width * 8),
                   (int)bits);
    tr_report_missing_rule(&m->report, (tr_subject){map->name, pattern}, problem, ".narrowed = true",
                           " for the first, and also .convert for the second");
}

static void check_signs(tr_migration *m, uint32_t stored_type, const uint8_t *stored) {
    const tr_field_map *fields = &m->types[stored_type]->fields;
    for (uint32_t i = 0; i < fields->pairs.count; i++) {
        const tr_field_pair *pair = &fields->pairs.items[i];
        for (size_t e = 0; pair->sign_unknown && e < tr_shared_elements(pair) && !m->report.error.status; e++) {
            const uint8_t *element = stored + pair->stored.offset + e * pair->stored.width;
            if (element[pair->stored.width - 1] & 0x80) {
                refuse_sign(m, stored_type, pair, tr_load_le(element, pair->stored.width));
            }
        }
    }
}

void tr_migrate_value(tr_migration *m, uint32_t stored_type, uint8_t *current, const uint8_t *stored) {
    const tr_field_map *fields = &m->types[stored_type]->fields;
    if (fields->sign_unknown) {
        check_signs(m, stored_type, stored);
    }
    tr_field_map_forward(fields, current, stored);
    for (uint32_t i = 0; m->changes_ids && i < fields->pairs.count; i++) {
        const tr_field_pair *pair = &fields->pairs.items[i];
        for (size_t e = 0; pair->current.kind == TR_KIND_ID && e < tr_shared_elements(pair); e++) {
            uint8_t *id = current + pair->current.offset + e * sizeof(tr_id);
            tr_store_le(id, tr_migrate_id(m, (tr_id){tr_load_le(id, 8)}).bits, 8);
        }
    }
}

tr_value tr_old_value(const tr_conversion *conversion, const char *path) {
    const conversion_in_progress *c = (const conversion_in_progress *)conversion;
    tr_leaf element;
    if (!c->stored || !tr_layout_find_element(&c->step->fields, path, &element)) {
        tr_refuse(c->world, TR_ERR_MISMATCH, "the file has no single number, id or text at '%.100s'", path);
        return (tr_value){0};
    }
    tr_value value = tr_scalar_read(&element, c->stored + element.offset);
    if (value.kind == TR_KIND_ID) {
        value.id = tr_migrate_id(c->migration, value.id);
    }
    return value;
}

void tr_convert_call(tr_migration *m, tr_world *world, const tr_convert_step *step, const uint8_t *stored,
                     tr_conversion conversion) {
    conversion_in_progress c = {conversion, m, world, step, stored};
    const tr_failure_policy scope = world->run.failure_policy;
    c.conversion.version = m->schema->origin.version;
    world->run.failure_policy = TR_FAIL_ON_ANY;
    step->rule->convert(world, &c.conversion, step->rule->user);
    world->run.failure_policy = scope;
    if (tr_take_fault(world) && !m->report.error.status) {
        tr_error_set(&m->report.error, world->run.error.status, "converting %s from version %" PRIu32 ": %s",
                     step->rule->type, c.conversion.version, world->run.error.message);
    }
}

void tr_convert_value(tr_migration *m, uint32_t stored_type, uint8_t *current, const uint8_t *stored,
                      tr_conversion conversion) {
    const tr_type_map *map = m->types[stored_type];
    if (!map->converted) {
        return;
    }
    const tr_layout *layout =
        stored_type == TR_STORED_INPUT ? &m->world->registry.input : &m->world->registry.types[map->type]->layout;
    const tr_controller controller = tr_set_controller(m->world, TR_BY_CALLBACK);
    conversion.value = m->value.bytes;
    tr_layout_unpack(layout, m->value.bytes, current, 1);
    for (uint32_t i = 0; i < m->steps.count && !m->report.error.status; i++) {
        if (m->steps.items[i].stored_type == stored_type) {
            tr_convert_call(m, m->world, &m->steps.items[i], stored, conversion);
        }
    }
    tr_layout_pack(layout, current, m->value.bytes, 1);
    tr_set_controller(m->world, controller);
}

void tr_migrate_inputs(tr_migration *m, uint8_t *current, const uint8_t *stored) {
    const tr_field_map *fields = &m->types[TR_STORED_INPUT]->fields;
    for (uint32_t seat = 1; seat <= m->schema->seats; seat++) {
        tr_migrate_value(m, TR_STORED_INPUT, current, stored);
        tr_convert_value(m, TR_STORED_INPUT, current, stored, (tr_conversion){.owner = (tr_seat)seat});
        current += fields->current_size;
        stored += fields->stored_size;
    }
}

bool tr_migrate_payload(tr_migration *m, uint32_t stored_type, tr_seat seat, uint8_t *current, const uint8_t *stored) {
    const tr_type_map *map = m->types[stored_type];
    if (map->outcome == TR_TYPE_UNMATCHED) {
        tr_migration_refuse_unmatched(m, stored_type);
    }
    if (map->outcome != TR_TYPE_KEPT || m->report.error.status) {
        return false;
    }
    /* A message type's map is for its nodes, whose value goes on after the payload. */
    uint8_t before[MAX_PACKED_MESSAGE] = {0};
    uint8_t after[MAX_PACKED_MESSAGE] = {0};
    tr_copy(before, stored, tr_payload_size(m->schema->tables[stored_type]));
    tr_migrate_value(m, stored_type, after, before);
    tr_convert_value(m, stored_type, after, before, (tr_conversion){.owner = seat});
    memcpy(current, after, TR_MAX_PAYLOAD);
    return true;
}

static void migrate_command(tr_migration *m, tr_writer *writer, tr_reader *stored) {
    const uint8_t *start = stored->at;
    tr_command command;
    if (!tr_stored_command_read(m->schema, stored, &command)) {
        return;
    }
    /* Joins, leaves and lags have no type, and stay as they are. */
    if (!command.type.number) {
        tr_put_bytes(writer, start, (size_t)(stored->at - start));
        return;
    }
    const tr_id to = tr_migrate_id(m, command.to);
    uint8_t current[TR_MAX_PAYLOAD];
    if (tr_migrate_payload(m, command.type.number, command.seat, current, command.payload) &&
        (to.bits || !command.to.bits)) {
        const uint16_t type = m->types[command.type.number]->type;
        tr_put_varint(writer, type);
        tr_put_varint(writer, command.seat);
        tr_put_number(writer, to.bits, m->schema->tables[command.type.number]->category == TR_MESSAGE ? 8 : 0);
        tr_put_bytes(writer, current, m->world->registry.types[type]->payload.packed_size);
    }
}

tr_status tr_migrate_commands(tr_migration *m, tr_bytes *current, tr_reader stored) {
    /* It reads on after a refusal, to name every type that is missing. */
    while (tr_reader_has_more(&stored) && (!m->report.error.status || m->report.error.status == TR_ERR_MISMATCH)) {
        tr_writer writer = tr_writer_onto(current, m->report.allocator, TR_MAX_LAG_SIZE);
        if (writer.failed) {
            tr_report_out_of_memory(&m->report);
            break;
        }
        migrate_command(m, &writer, &stored);
        stored.failed |= !tr_writer_commit(&writer, current);
    }
    return stored.failed ? TR_ERR_DAMAGED : m->report.error.status;
}
