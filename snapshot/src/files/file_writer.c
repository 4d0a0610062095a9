#include "file_writer.h"

#include "codec.h"

static tr_status begin(tr_file_writer *writer, const tr_file *file, tr_file_kind kind, tr_stream_mode mode,
                       const tr_snapshot *schema, tr_error *error) {
    tr_container *c = &writer->container;
    *writer = (tr_file_writer){.container.error = error};
    tr_status status = tr_stream_open(&c->stream, file, mode, &schema->allocator, error);
    if (!status && !tr_schema_write(schema, &writer->content)) {
        status = tr_container_out_of_memory(c);
    }
    status = status ? status : tr_header_write(c, kind);
    status = status ? status : tr_part_write(c, TR_PART_GAME, 0, &writer->content);
    const bool replay = kind == TR_REPLAY_FILE;
    writer->content.count = 0;
    if (!status && !(replay ? tr_systems_write : tr_transit_write)(schema, &writer->content)) {
        status = tr_container_out_of_memory(c);
    }
    /* A part without content is not written. */
    return status ? status : tr_part_write(c, replay ? TR_PART_SYSTEMS : TR_PART_TRANSIT, 0, &writer->content);
}

tr_status tr_file_begin(tr_file_writer *writer, const tr_file *file, tr_file_kind kind, const tr_snapshot *schema,
                        tr_error *error) {
    return begin(writer, file, kind, TR_STREAM_REPLACE, schema, error);
}

tr_status tr_file_begin_recording(tr_file_writer *writer, const tr_file *file, const tr_snapshot *schema,
                                  tr_error *error) {
    return begin(writer, file, TR_REPLAY_FILE, TR_STREAM_RECORD, schema, error);
}

static tr_status add_presence(tr_container *c, const tr_snapshot *snapshot) {
    const tr_seatset owners = tr_snapshot_owners(snapshot);
    tr_seatset present = snapshot->present;
    return !snapshot->whole || memcmp(&present, &owners, sizeof owners) == 0
               ? TR_OK
               : tr_part_write(c, TR_PART_PRESENT, snapshot->tick,
                               &(tr_bytes){present.bytes, sizeof present, sizeof present});
}

tr_status tr_file_add_state(tr_file_writer *writer, const tr_snapshot *snapshot) {
    tr_container *c = &writer->container;
    writer->content.count = 0;
    const tr_status status = tr_state_write(snapshot, &writer->content);
    if (status == TR_ERR_LIMIT) {
        return tr_error_set(c->error, status, "the state is past the limit of %d bytes in a file", TR_MAX_STORED_STATE);
    }
    tr_writer entry = tr_writer_onto(&writer->index, &c->stream.allocator, 16);
    tr_put_number(&entry, snapshot->tick, 8);
    tr_put_number(&entry, c->stream.file.size, 8);
    if (status || !tr_writer_commit(&entry, &writer->index)) {
        return tr_container_out_of_memory(c);
    }
    const tr_status written = tr_part_write(c, TR_PART_STATE, snapshot->tick, &writer->content);
    return written ? written : add_presence(c, snapshot);
}

tr_status tr_file_end(tr_file_writer *writer, tr_status status, tr_tick last_tick) {
    tr_container *c = &writer->container;
    uint8_t index_offset[8];
    tr_store_le(index_offset, c->stream.file.size, sizeof index_offset);
    status = status ? status : tr_part_write(c, TR_PART_INDEX, last_tick, &writer->index);
    status = status ? status
                    : tr_part_write(c, TR_PART_END, last_tick,
                                    &(tr_bytes){index_offset, sizeof index_offset, sizeof index_offset});
    tr_free(&c->stream.allocator, writer->content.items);
    tr_free(&c->stream.allocator, writer->index.items);
    return tr_container_close(c, status);
}

tr_status tr_snapshot_save(const tr_snapshot *snapshot, const tr_file *file, tr_error *error) {
    tr_file_writer writer;
    tr_status status = tr_file_begin(&writer, file, TR_SNAPSHOT_FILE, snapshot, error);
    status = status ? status : tr_file_add_state(&writer, snapshot);
    return tr_file_end(&writer, status, snapshot->tick);
}
