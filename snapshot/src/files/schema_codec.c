#include "codec.h"

static uint64_t layout_bound(const tr_layout *layout) {
    return TR_MAX_VARINT + layout->names.count + (uint64_t)layout->leaves.count * 4 * TR_MAX_VARINT;
}

static void put_layout(tr_writer *writer, const tr_layout *layout) {
    tr_put_varint(writer, layout->leaves.count);
    for (uint32_t i = 0; i < layout->leaves.count; i++) {
        const tr_leaf *leaf = &layout->leaves.items[i];
        tr_put_blob(writer, tr_leaf_name(layout, leaf), strlen(tr_leaf_name(layout, leaf)));
        tr_put_varint(writer, leaf->kind);
        tr_put_varint(writer, leaf->width);
        tr_put_varint(writer, leaf->count);
    }
}

bool tr_schema_write(const tr_snapshot *schema, tr_bytes *bytes) {
    const tr_origin *origin = &schema->origin;
    uint64_t bound = sizeof *origin + 16 * (uint64_t)TR_MAX_VARINT + origin->setup.count + layout_bound(&schema->input);
    TR_EACH_TYPE(type, &schema->types) {
        bound += TR_MAX_NAME + 6 * TR_MAX_VARINT + layout_bound(&schema->tables[type]->layout);
    }
    tr_writer writer = tr_writer_onto(bytes, &schema->allocator, bound);
    tr_put_blob(&writer, origin->game, strlen(origin->game));
    tr_put_varint(&writer, origin->version);
    tr_put_varint(&writer, origin->tick_rate);
    tr_put_number(&writer, origin->asset_hash, 8);
    tr_put_varint(&writer, origin->first_tick);
    tr_put_blob(&writer, origin->setup.items, origin->setup.count);
    tr_put_varint(&writer, schema->location);
    tr_put_varint(&writer, schema->seats);
    tr_put_varint(&writer, schema->whole);
    put_layout(&writer, &schema->input);
    TR_EACH_TYPE(type, &schema->types) {
        const tr_table *table = schema->tables[type];
        tr_put_varint(&writer, type);
        tr_put_blob(&writer, table->name, strlen(table->name));
        tr_put_varint(&writer, table->category);
        put_layout(&writer, &table->layout);
        if (table->category == TR_PAST) {
            tr_put_varint(&writer, table->past.of.number);
            tr_put_varint(&writer, table->past.on.number);
            tr_put_varint(&writer, table->past.ticks);
        }
    }
    tr_put_varint(&writer, 0);
    return tr_writer_commit(&writer, bytes);
}

static tr_status get_layout(tr_reader *reader, const tr_allocator *allocator, tr_layout *layout) {
    tr_status status = TR_OK;
    for (uint32_t count = tr_get_up_to(reader, TR_MAX_VALUE_SIZE); count > 0 && !status; count--) {
        char path[TR_FIELD_PATH_SIZE];
        tr_get_text(reader, path, sizeof path);
        const uint64_t kind = tr_get_varint(reader);
        const uint64_t width = tr_get_varint(reader);
        status = tr_layout_add_stored(layout, allocator, path, kind, width, tr_get_varint(reader));
    }
    return status;
}

static tr_status get_tables(tr_snapshot *schema, tr_reader *reader) {
    tr_status status = TR_OK;
    for (uint32_t type, last = 0; !status && (type = tr_get_up_to(reader, TR_MAX_TYPES)) != 0; last = type) {
        char name[TR_MAX_NAME + 1];
        tr_get_text(reader, name, sizeof name);
        const tr_category category = (tr_category)tr_get_up_to(reader, TR_PAST);
        if (type <= last || category == TR_LOCAL || category == TR_EVENT || category == TR_EFFECT) {
            return TR_ERR_DAMAGED;
        }
        const tr_layout unread = {0};
        tr_table *table = tr_snapshot_add_table(
            schema, type, (tr_table_shape){.name = name, .category = category, .layout = &unread});
        status = table ? get_layout(reader, &schema->allocator, &table->layout) : TR_ERR_NO_MEMORY;
        if (!status && category == TR_PAST) {
            table->past.of.number = (uint16_t)tr_get_up_to(reader, TR_MAX_TYPES);
            table->past.on.number = (uint16_t)tr_get_up_to(reader, TR_MAX_TYPES);
            table->past.ticks = tr_get_up_to(reader, TR_MAX_RECALL);
        }
    }
    return status;
}

tr_status tr_schema_read(tr_snapshot *schema, tr_reader *reader, const char **problem) {
    tr_origin *origin = &schema->origin;
    tr_get_text(reader, origin->game, sizeof origin->game);
    origin->version = tr_get_up_to(reader, UINT32_MAX);
    origin->tick_rate = tr_get_up_to(reader, TR_MAX_TICK_RATE);
    origin->asset_hash = tr_get_number(reader, 8);
    origin->first_tick = tr_get_varint(reader);
    const tr_reader setup = tr_get_blob(reader, TR_MAX_SETUP_SIZE);
    schema->location = tr_get_up_to(reader, TR_MAX_LOCATION);
    schema->seats = tr_get_up_to(reader, TR_MAX_SEATS);
    schema->whole = tr_get_up_to(reader, 1);
    if (!tr_bytes_append(&origin->setup, &schema->allocator, setup.at, tr_reader_left(&setup))) {
        return TR_ERR_NO_MEMORY;
    }
    tr_status status = get_layout(reader, &schema->allocator, &schema->input);
    status = status ? status : get_tables(schema, reader);
    *problem = "has no valid description of the game";
    const bool valid = !reader->failed && tr_reader_left(reader) == 0 && schema->input.size <= TR_MAX_INPUT_SIZE;
    return status || valid ? status : TR_ERR_DAMAGED;
}

tr_snapshot *tr_recording_schema(const tr_world *world) {
    tr_typeset types = world->registry.stateful;
    TR_EACH_TYPE(type, &world->registry.registered) {
        if (world->registry.types[type]->category == TR_COMMAND) {
            tr_typeset_add(&types, type);
        }
    }
    tr_snapshot *schema = tr_snapshot_schema(world, &types);
    if (!schema || !TR_RESERVE(&schema->allocator, schema->systems, world->logic->systems.count)) {
        tr_snapshot_destroy(schema);
        return NULL;
    }
    schema->whole = schema->lists_systems = true;
    for (uint32_t rank = 0; rank < world->logic->systems.count; rank++) {
        schema->systems.items[schema->systems.count++] = world->logic->systems.items[rank]->name_hash;
    }
    return schema;
}
