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

bool tr_outline_write(const tr_snapshot *outline, tr_bytes *bytes) {
    const tr_origin *origin = &outline->origin;
    uint64_t bound =
        sizeof *origin + 16 * (uint64_t)TR_MAX_VARINT + origin->setup.count + layout_bound(&outline->input);
    TR_EACH_TYPE(type, &outline->types) {
        bound += TR_MAX_NAME + 6 * TR_MAX_VARINT + layout_bound(&outline->tables[type]->layout);
    }
    tr_writer writer = tr_writer_onto(bytes, &outline->allocator, bound);
    tr_put_blob(&writer, origin->game, strlen(origin->game));
    tr_put_varint(&writer, origin->version);
    tr_put_varint(&writer, origin->tick_rate);
    tr_put_number(&writer, origin->asset_hash, 8);
    tr_put_varint(&writer, origin->first_tick);
    tr_put_blob(&writer, origin->setup.items, origin->setup.count);
    tr_put_varint(&writer, outline->location);
    tr_put_varint(&writer, outline->seats);
    tr_put_varint(&writer, outline->whole);
    put_layout(&writer, &outline->input);
    TR_EACH_TYPE(type, &outline->types) {
        const tr_table *table = outline->tables[type];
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

static tr_status get_tables(tr_snapshot *outline, tr_reader *reader) {
    tr_status status = TR_OK;
    for (uint32_t type, last = 0; !status && (type = tr_get_up_to(reader, TR_MAX_TYPES)) != 0; last = type) {
        char name[TR_MAX_NAME + 1];
        tr_get_text(reader, name, sizeof name);
        const tr_category category = (tr_category)tr_get_up_to(reader, TR_PAST);
        if (type <= last || category == TR_LOCAL || category == TR_EVENT || category == TR_EFFECT) {
            return TR_ERR_DAMAGED;
        }
        const tr_layout unread = {0};
        tr_table *table =
            tr_snapshot_add_table(outline, type, (tr_shape){.name = name, .category = category, .layout = &unread});
        status = table ? get_layout(reader, &outline->allocator, &table->layout) : TR_ERR_NO_MEMORY;
        if (!status && category == TR_PAST) {
            table->past.of.number = (uint16_t)tr_get_up_to(reader, TR_MAX_TYPES);
            table->past.on.number = (uint16_t)tr_get_up_to(reader, TR_MAX_TYPES);
            table->past.ticks = tr_get_up_to(reader, TR_MAX_RECALL);
        }
    }
    return status;
}

tr_status tr_outline_read(tr_snapshot *outline, tr_reader *reader, const char **problem) {
    tr_origin *origin = &outline->origin;
    tr_get_text(reader, origin->game, sizeof origin->game);
    origin->version = tr_get_up_to(reader, UINT32_MAX);
    origin->tick_rate = tr_get_up_to(reader, TR_MAX_TICK_RATE);
    origin->asset_hash = tr_get_number(reader, 8);
    origin->first_tick = tr_get_varint(reader);
    const tr_reader setup = tr_get_blob(reader, TR_MAX_SETUP_SIZE);
    outline->location = tr_get_up_to(reader, TR_MAX_LOCATION);
    outline->seats = tr_get_up_to(reader, TR_MAX_SEATS);
    outline->whole = tr_get_up_to(reader, 1);
    if (!tr_bytes_append(&origin->setup, &outline->allocator, setup.at, tr_reader_left(&setup))) {
        return TR_ERR_NO_MEMORY;
    }
    tr_status status = get_layout(reader, &outline->allocator, &outline->input);
    status = status ? status : get_tables(outline, reader);
    *problem = "has no valid description of the game";
    const bool valid = !reader->failed && tr_reader_left(reader) == 0 && outline->input.size <= TR_MAX_INPUT_SIZE;
    return status || valid ? status : TR_ERR_DAMAGED;
}

tr_snapshot *tr_recording_outline(const tr_world *world) {
    tr_typeset types = world->stateful;
    TR_EACH_TYPE(type, &world->named) {
        if (world->types[type]->category == TR_COMMAND) {
            tr_typeset_add(&types, type);
        }
    }
    tr_snapshot *outline = tr_snapshot_outline(world, &types);
    if (!outline || !TR_RESERVE(&outline->allocator, outline->systems, world->systems.count)) {
        tr_snapshot_destroy(outline);
        return NULL;
    }
    outline->whole = outline->lists_systems = true;
    for (uint32_t rank = 0; rank < world->systems.count; rank++) {
        outline->systems.items[outline->systems.count++] = world->systems.items[rank]->name_hash;
    }
    return outline;
}
