#include "transfer.h"

#include "snapshot/src/files/recorder.h"
#include "snapshot/src/files/state.h"
#include "snapshot/src/files/stream.h"

/* Spread over time, so that a transfer does not crowd out the inputs on a transport without pacing. */
enum { FRAGMENT = 8000, FRAGMENTS_AT_ONCE = 4, FRAGMENTS_PER_SECOND = 240 };

tr_status tr_transfer_begin(tr_session *session, tr_transfer *outgoing, const tr_snapshot *snapshot, uint32_t purpose) {
    tr_buffer buffer = {.allocator = &session->allocator};
    const tr_file file = tr_buffer_file(&buffer);
    const tr_status status = tr_snapshot_save(snapshot, &file, &session->error);
    tr_transfer_release(session, outgoing);
    *outgoing =
        (tr_transfer){buffer.bytes, purpose, snapshot->tick - snapshot->origin.first_tick, buffer.bytes.count, 0, 0};
    if (status) {
        tr_transfer_release(session, outgoing);
    }
    return status;
}

static bool send_fragment(tr_session *session, tr_channel *channel, const tr_transfer *outgoing, uint32_t size) {
    tr_packet packet;
    tr_writer *writer = tr_packet_begin(&packet, TR_PACKET_FRAGMENT, true);
    tr_put_varint(writer, outgoing->purpose);
    tr_put_varint(writer, outgoing->tick);
    tr_put_varint(writer, outgoing->size);
    tr_put_varint(writer, outgoing->sent);
    if (size > 0) {
        tr_put_bytes(writer, outgoing->bytes.items + outgoing->sent, size);
    }
    return tr_channel_send(session, channel, &packet);
}

bool tr_transfer_announce(tr_session *session, tr_channel *channel, tr_transfer *outgoing, uint32_t purpose,
                          uint64_t tick) {
    tr_transfer_release(session, outgoing);
    return send_fragment(session, channel, &(tr_transfer){.purpose = purpose, .tick = tick}, 0);
}

bool tr_transfer_send(tr_session *session, tr_channel *channel, tr_transfer *outgoing) {
    const uint64_t passed_ns = outgoing->sent ? session->now_ns - outgoing->sent_ns : 0;
    const uint64_t count = TR_MAX(passed_ns / (TR_SECOND_NS / FRAGMENTS_PER_SECOND), FRAGMENTS_AT_ONCE);
    outgoing->sent_ns = session->now_ns;
    for (uint64_t i = 0; i < count && outgoing->sent < outgoing->size; i++) {
        const uint32_t size = TR_MIN(outgoing->size - outgoing->sent, FRAGMENT);
        if (!send_fragment(session, channel, outgoing, size)) {
            break;
        }
        outgoing->sent += size;
    }
    return outgoing->sent == outgoing->size;
}

void tr_transfer_pump(tr_session *session, tr_channel *channel, tr_transfer *outgoing) {
    if (outgoing->size > 0 && tr_transfer_send(session, channel, outgoing)) {
        tr_transfer_release(session, outgoing);
    }
}

tr_status tr_transfer_receive(tr_session *session, tr_transfer *incoming, tr_reader *reader, uint32_t limit) {
    const uint32_t purpose = tr_get_up_to(reader, UINT8_MAX);
    const uint64_t tick = tr_get_varint(reader);
    const uint32_t size = tr_get_up_to(reader, limit);
    const uint32_t offset = tr_get_up_to(reader, size);
    const bool continues = offset == incoming->bytes.count && size == incoming->size && purpose == incoming->purpose &&
                           tick == incoming->tick;
    if (reader->failed || tr_reader_left(reader) > size - offset || (offset > 0 && !continues)) {
        return TR_ERR_DAMAGED;
    }
    *incoming = (tr_transfer){incoming->bytes, purpose, tick, size, 0, 0};
    incoming->bytes.count = offset;
    return tr_bytes_append(&incoming->bytes, &session->allocator, reader->at, tr_reader_left(reader))
               ? TR_OK
               : TR_ERR_NO_MEMORY;
}

tr_snapshot *tr_transfer_open(tr_session *session, const tr_transfer *incoming, tr_error *error) {
    tr_buffer buffer = {incoming->bytes, &session->allocator};
    const tr_file file = tr_buffer_file(&buffer);
    tr_snapshot *snapshot = tr_snapshot_open(&file, &session->allocator, error);
    if (snapshot && (!snapshot->whole || snapshot->tick - snapshot->origin.first_tick != incoming->tick)) {
        tr_error_set(error, TR_ERR_DAMAGED, "the state is not of the tick that was announced");
        tr_snapshot_destroy(snapshot);
        return NULL;
    }
    return snapshot;
}

tr_error tr_transfer_load(tr_driver *driver, const tr_snapshot *snapshot) {
    const tr_tick tick = tr_snapshot_tick(snapshot);
    if (tick < driver->first_tick || tick - driver->first_tick > TR_MIN(driver->last_tick, (uint64_t)INT64_MAX)) {
        return (tr_error){TR_ERR_DAMAGED, "its tick is not in the match"};
    }
    /* A recording that has no first state yet is left to begin with this one. */
    if (tr_recording_has_state(driver->world)) {
        tr_record_stop(driver->world);
    }
    if (tr_driver_load(driver, snapshot)) {
        return *tr_world_error(driver->world);
    }
    driver->accumulator = 0;
    return (tr_error){0};
}

void tr_transfer_release(tr_session *session, tr_transfer *transfer) {
    tr_free(&session->allocator, transfer->bytes.items);
    *transfer = (tr_transfer){0};
}
