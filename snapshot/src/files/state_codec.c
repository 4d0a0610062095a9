/* A table is stored column by column, and its values byte by byte across the rows, since similar bytes compress best
 * when they are adjacent. */
#include "codec.h"
#include "sim/src/store/foreign.h"

enum { RECORD_BYTES = 1 + 2 + 8 + 8, PLACE_BYTES = 8 + 8 + 2 + 4 };

static bool is_child(const tr_record *record) {
    return !(record->meta.flags & TR_IS_COMPONENT);
}

static size_t inputs_size(const tr_snapshot *snapshot) {
    return 2 * (size_t)snapshot->seats * snapshot->input.packed_size;
}

static void put_records(tr_writer *writer, const tr_table *table) {
    const tr_record *end = table->records + table->count;
    for (const tr_record *record = table->records; record < end; record++) {
        tr_put_number(writer, record->meta.flags, 1);
        tr_put_number(writer, record->meta.owner, 2);
    }
    for (const tr_record *record = table->records; record < end; record++) {
        tr_put_number(writer, record->parent.bits, 8);
    }
    /* Most components' ids are their parents' plus a constant. */
    for (const tr_record *record = table->records; record < end; record++) {
        tr_put_number(writer, record->id.bits - (is_child(record) ? 0 : record->parent.bits), 8);
    }
    for (const tr_record *record = table->records; record < end; record++) {
        if (is_child(record)) {
            tr_put_number(writer, record->place.key, 8);
            tr_put_number(writer, record->place.tick, 8);
            tr_put_number(writer, record->place.rank, 2);
            tr_put_number(writer, record->place.ordinal, 4);
        }
    }
}

static void get_records(tr_reader *reader, tr_table *table) {
    const tr_record *end = table->records + table->count;
    for (tr_record *record = table->records; record < end; record++) {
        record->meta.flags = (uint16_t)tr_get_number(reader, 1);
        record->meta.owner = (tr_seat)tr_get_number(reader, 2);
    }
    for (tr_record *record = table->records; record < end; record++) {
        record->parent.bits = tr_get_number(reader, 8);
    }
    for (tr_record *record = table->records; record < end; record++) {
        record->id.bits = tr_get_number(reader, 8) + (is_child(record) ? 0 : record->parent.bits);
    }
    for (tr_record *record = table->records; record < end; record++) {
        if (is_child(record)) {
            record->place.key = tr_get_number(reader, 8);
            record->place.tick = tr_get_number(reader, 8);
            record->place.rank = (uint32_t)tr_get_number(reader, 2);
            record->place.ordinal = (uint32_t)tr_get_number(reader, 4);
        }
    }
}

static void transpose(uint8_t *to, const uint8_t *from, size_t rows, size_t columns) {
    enum { TILE = 64 };
    for (size_t first = 0; first < rows; first += TILE) {
        for (size_t column = 0; column < columns; column++) {
            for (size_t row = first; row < TR_MIN(first + TILE, rows); row++) {
                to[column * rows + row] = from[row * columns + column];
            }
        }
    }
}

static void put_table(tr_writer *writer, const tr_table *table) {
    if (table->category == TR_FOREIGN) {
        tr_put_number(writer, tr_foreign_hash(table->values), 8);
        tr_put_blob(writer, table->values + TR_FOREIGN_ROW, (size_t)tr_foreign_size(table->values));
        return;
    }
    tr_put_varint(writer, table->count);
    put_records(writer, table);
    transpose(writer->at, table->values, table->count, table->layout.packed_size);
    writer->at += (size_t)table->count * table->layout.packed_size;
}

tr_status tr_state_write(const tr_snapshot *snapshot, tr_bytes *bytes) {
    uint64_t bound = 3 * (uint64_t)TR_MAX_VARINT + inputs_size(snapshot);
    TR_EACH_TYPE(type, &snapshot->types) {
        const tr_table *table = snapshot->tables[type];
        bound += TR_MAX_VARINT + (uint64_t)table->count * (RECORD_BYTES + PLACE_BYTES + table->layout.packed_size);
    }
    if (bound > TR_MAX_STORED_STATE) {
        return TR_ERR_LIMIT;
    }
    tr_writer writer = tr_writer_onto(bytes, &snapshot->allocator, bound);
    if (writer.failed) {
        return TR_ERR_NO_MEMORY;
    }
    tr_put_number(&writer, snapshot->checksum, 8);
    tr_put_varint(&writer, snapshot->edits.ordinal);
    tr_put_varint(&writer, snapshot->edits.newborn_from);
    tr_put_bytes(&writer, snapshot->inputs, inputs_size(snapshot));
    TR_EACH_TYPE(type, &snapshot->types) {
        put_table(&writer, snapshot->tables[type]);
    }
    return tr_writer_commit(&writer, bytes) ? TR_OK : TR_ERR_LIMIT;
}

static tr_status get_foreign(tr_reader *reader, const tr_snapshot *snapshot, uint32_t type) {
    tr_table *table = snapshot->tables[type];
    const uint64_t hash = tr_get_number(reader, 8);
    const tr_reader saved = tr_get_blob(reader, TR_MAX_FOREIGN_SIZE);
    const uint32_t size = (uint32_t)tr_reader_left(&saved);
    if (reader->failed || table->layout.packed_size != TR_FOREIGN_ROW) {
        return TR_ERR_DAMAGED;
    }
    if (!tr_table_allocate(table, &snapshot->allocator, 1 + (size + TR_FOREIGN_ROW - 1) / TR_FOREIGN_ROW)) {
        return TR_ERR_NO_MEMORY;
    }
    tr_store_le(tr_store_le(table->values, size, 8), hash, 8);
    tr_copy(table->values + TR_FOREIGN_ROW, saved.at, size);
    for (uint32_t row = 0; row < table->count; row++) {
        table->records[row] = tr_foreign_record(snapshot->location, type, row);
    }
    return TR_OK;
}

static tr_status get_table(tr_reader *reader, const tr_snapshot *snapshot, uint32_t type) {
    tr_table *table = snapshot->tables[type];
    const uint32_t size = table->layout.packed_size;
    /* The count is bounded by the bytes that are left, so a false one allocates nothing. */
    const uint32_t count =
        tr_get_up_to(reader, (uint32_t)TR_MIN(tr_reader_left(reader) / (RECORD_BYTES + size), TR_MAX_NODES));
    if (!tr_table_allocate(table, &snapshot->allocator, count)) {
        return TR_ERR_NO_MEMORY;
    }
    get_records(reader, table);
    const uint8_t *planes = tr_get_bytes(reader, (size_t)count * size);
    if (reader->failed) {
        return TR_ERR_DAMAGED;
    }
    transpose(table->values, planes, size, count);
    return TR_OK;
}

static bool copy_schema(tr_snapshot *snapshot, const tr_snapshot *schema) {
    snapshot->location = schema->location;
    snapshot->seats = schema->seats;
    snapshot->whole = schema->whole;
    bool ok = tr_origin_copy(&snapshot->origin, &snapshot->allocator, &schema->origin) &&
              tr_layout_copy(&snapshot->input, &snapshot->allocator, &schema->input);
    TR_EACH_TYPE(type, &schema->types) {
        const tr_table *table = schema->tables[type];
        ok = ok && (table->category == TR_COMMAND || tr_snapshot_add_table(snapshot, type, tr_shape_of_table(table)));
    }
    ok = ok && TR_RESERVE(&snapshot->allocator, snapshot->transit, schema->transit.count);
    for (uint32_t i = 0; ok && i < schema->transit.count; i++) {
        snapshot->transit.items[snapshot->transit.count++] = schema->transit.items[i];
    }
    snapshot->inputs = ok ? tr_alloc(&snapshot->allocator, 1, inputs_size(snapshot)) : NULL;
    return snapshot->inputs != NULL;
}

tr_status tr_state_read(tr_snapshot *snapshot, const tr_snapshot *schema, tr_reader *reader, const char **problem) {
    if (!copy_schema(snapshot, schema)) {
        return TR_ERR_NO_MEMORY;
    }
    *problem = "has a state whose sizes do not add up";
    snapshot->checksum = tr_get_number(reader, 8);
    snapshot->edits.ordinal = tr_get_up_to(reader, UINT32_MAX);
    snapshot->edits.newborn_from = tr_get_up_to(reader, snapshot->edits.ordinal);
    const uint8_t *inputs = tr_get_bytes(reader, inputs_size(snapshot));
    if (reader->failed) {
        return TR_ERR_DAMAGED;
    }
    tr_copy(snapshot->inputs, inputs, (uint32_t)inputs_size(snapshot));
    tr_status status = TR_OK;
    TR_EACH_TYPE(type, &snapshot->types) {
        status =
            status ? status
                   : (snapshot->tables[type]->category == TR_FOREIGN ? get_foreign : get_table)(reader, snapshot, type);
    }
    if (!status && tr_reader_left(reader) > 0) {
        return TR_ERR_DAMAGED;
    }
    return status ? status : tr_state_validate(snapshot, problem);
}
