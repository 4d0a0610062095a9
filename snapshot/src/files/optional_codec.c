/* The optional parts that follow a file's description of the game. */
#include "codec.h"

bool tr_systems_write(const tr_snapshot *schema, tr_bytes *bytes) {
    tr_writer writer = tr_writer_onto(bytes, &schema->allocator, TR_MAX_VARINT + 8 * (uint64_t)schema->systems.count);
    tr_put_varint(&writer, schema->systems.count);
    for (uint32_t rank = 0; rank < schema->systems.count; rank++) {
        tr_put_number(&writer, schema->systems.items[rank], 8);
    }
    return tr_writer_commit(&writer, bytes);
}

tr_status tr_systems_read(tr_snapshot *schema, tr_reader *reader) {
    const uint32_t count = tr_get_up_to(reader, TR_MAX_SYSTEMS);
    if (!TR_RESERVE(&schema->allocator, schema->systems, count)) {
        return TR_ERR_NO_MEMORY;
    }
    for (schema->systems.count = 0; schema->systems.count < count;) {
        schema->systems.items[schema->systems.count++] = tr_get_number(reader, 8);
    }
    schema->lists_systems = true;
    return reader->failed || tr_reader_left(reader) > 0 ? TR_ERR_DAMAGED : TR_OK;
}

bool tr_transit_write(const tr_snapshot *snapshot, tr_bytes *bytes) {
    tr_writer writer =
        tr_writer_onto(bytes, &snapshot->allocator, (uint64_t)snapshot->transit.count * sizeof(tr_transit));
    for (uint32_t i = 0; i < snapshot->transit.count; i++) {
        const tr_transit *message = &snapshot->transit.items[i];
        tr_put_number(&writer, message->submitted, 1);
        tr_put_number(&writer, message->type, 2);
        tr_put_number(&writer, message->seat, 2);
        tr_put_number(&writer, message->tick, 8);
        tr_put_number(&writer, message->to.bits, 8);
        tr_put_bytes(&writer, message->payload, tr_payload_size(snapshot->tables[message->type]));
    }
    return tr_writer_commit(&writer, bytes);
}

tr_status tr_transit_read(tr_snapshot *schema, tr_reader *reader) {
    while (tr_reader_has_more(reader)) {
        const uint64_t submitted = tr_get_number(reader, 1);
        tr_transit message = {.submitted = submitted != 0};
        message.type = (uint16_t)tr_get_number(reader, 2);
        message.seat = (tr_seat)tr_get_number(reader, 2);
        message.tick = tr_get_number(reader, 8);
        message.to.bits = tr_get_number(reader, 8);
        const tr_table *table = message.type <= TR_MAX_TYPES ? schema->tables[message.type] : NULL;
        const bool valid = submitted <= 1 && message.seat <= schema->seats && table && table->category == TR_MESSAGE &&
                           tr_payload_size(table) <= TR_MAX_PAYLOAD;
        const uint8_t *payload = valid ? tr_get_bytes(reader, tr_payload_size(table)) : NULL;
        if (!payload) {
            return TR_ERR_DAMAGED;
        }
        if (!TR_RESERVE(&schema->allocator, schema->transit, schema->transit.count + 1)) {
            return TR_ERR_NO_MEMORY;
        }
        tr_copy(message.payload, payload, tr_payload_size(table));
        schema->transit.items[schema->transit.count++] = message;
    }
    return TR_OK;
}
