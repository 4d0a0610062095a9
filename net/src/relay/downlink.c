#include "downlink.h"

#include "sim/src/store/guard.h"

/* Bytes of the stream that a follower keeps without having run them. */
enum { MAX_KEPT = 4 * TR_MAX_STREAM_BACKLOG };

bool tr_downlink_init(tr_downlink *downlink, tr_uplink *uplink) {
    tr_driver *driver = uplink->driver;
    *downlink = (tr_downlink){.uplink = uplink, .clock.driver = driver};
    downlink->inputs = tr_alloc_zero(&driver->session->allocator, driver->seats, driver->timeline.input_size + 1);
    bool ok = downlink->inputs != NULL;
    for (tr_seat seat = 0; ok && seat <= driver->seats; seat++) {
        ok = tr_timeline_open(&driver->timeline, seat, driver->window + tr_max_input_delay(driver) + 1);
    }
    return ok;
}

static void forget_connection(tr_downlink *downlink) {
    tr_driver *driver = downlink->uplink->driver;
    tr_transfer_release(driver->session, &downlink->incoming);
    tr_free(&driver->session->allocator, downlink->stream.bytes.items);
    *downlink = (tr_downlink){.uplink = downlink->uplink, .inputs = downlink->inputs, .clock.driver = driver};
}

void tr_downlink_release(tr_downlink *downlink) {
    if (downlink->uplink) {
        forget_connection(downlink);
        tr_free(&downlink->uplink->driver->session->allocator, downlink->inputs);
    }
}

static tr_status begin_connection(void *user, tr_seat seat) {
    tr_downlink *downlink = user;
    if (seat != downlink->uplink->hello.seat) {
        return TR_ERR_DAMAGED;
    }
    forget_connection(downlink);
    return TR_OK;
}

/* Appends what is new in a part, unless it lies after a gap or the backlog is too long. False if memory runs out. */
static bool append_part(tr_downlink *downlink, uint64_t offset, const uint8_t *bytes, size_t size) {
    tr_tick_log *stream = &downlink->stream;
    const uint64_t end = tr_tick_log_end(stream);
    const bool is_new = offset <= end && end - offset < size && stream->bytes.count < MAX_KEPT;
    return !is_new || tr_bytes_append(&stream->bytes, &downlink->uplink->driver->session->allocator,
                                      bytes + (end - offset), size - (size_t)(end - offset));
}

static bool append_early_parts(tr_downlink *downlink) {
    for (uint64_t end = 0; end < tr_tick_log_end(&downlink->stream);) {
        end = tr_tick_log_end(&downlink->stream);
        for (const tr_early_part *part = downlink->early; part < downlink->early + TR_EARLY_PARTS; part++) {
            if (!append_part(downlink, part->offset, part->bytes, part->size)) {
                return false;
            }
        }
    }
    return true;
}

/* What is not kept will be sent again. */
static tr_status receive_part(tr_downlink *downlink, tr_reader *reader, bool begins_send) {
    const uint64_t offset = tr_get_varint(reader);
    const uint64_t end = tr_tick_log_end(&downlink->stream);
    if (reader->failed || (offset > end && offset - end > UINT32_MAX)) {
        return TR_ERR_DAMAGED;
    }
    const size_t size = tr_reader_left(reader);
    if (offset > end && size > 0 && size <= TR_MAX_PACKET) {
        tr_early_part *part = &downlink->early[downlink->early_count++ % TR_EARLY_PARTS];
        part->offset = offset;
        part->size = (uint32_t)size;
        memcpy(part->bytes, reader->at, size);
    } else if (!append_part(downlink, offset, reader->at, size) || !append_early_parts(downlink)) {
        return TR_ERR_NO_MEMORY;
    }
    /* The next send repeats a part that was lost from the middle of this one, so that is no gap to report. */
    downlink->seen = begins_send ? TR_MAX(downlink->seen, offset) : downlink->seen;
    return TR_OK;
}

static tr_status receive_ticks(tr_downlink *downlink, tr_reader *reader) {
    tr_uplink *uplink = downlink->uplink;
    const uint8_t *reading = tr_get_bytes(reader, TR_READING_SIZE);
    const tr_ticks_header header = tr_get_ticks_header(reader);
    const tr_status status =
        header.tick > uplink->driver->last_tick ? TR_ERR_DAMAGED : receive_part(downlink, reader, true);
    if (!status && tr_meter_read(uplink->driver->session, &uplink->channel, reading)) {
        downlink->header = header;
        tr_input_clock_steer(&downlink->clock, &uplink->channel, header.has_offset, header.offset, header.late_inputs);
    }
    return status;
}

static tr_status receive(void *user, uint8_t kind, tr_reader *reader) {
    tr_downlink *downlink = user;
    const bool seated = downlink->uplink->state == TR_UPLINK_SEATED;
    if (kind == TR_PACKET_TICKS) {
        return seated ? receive_ticks(downlink, reader) : TR_OK;
    }
    if (kind == TR_PACKET_MORE_TICKS) {
        return seated ? receive_part(downlink, reader, false) : TR_OK;
    }
    const bool expected = seated && (!downlink->has_state || downlink->awaits_correction);
    return kind == TR_PACKET_FRAGMENT && expected
               ? tr_transfer_receive(downlink->uplink->driver->session, &downlink->incoming, reader, TR_MAX_TRANSFER)
               : TR_ERR_DAMAGED;
}

const tr_uplink_handlers tr_downlink_handlers = {.seated = begin_connection, .receive = receive};

/* A load empties every open track. The inputs that this connection has sent still count, so theirs are held aside. */
tr_error tr_downlink_load(const tr_downlink *downlink, const tr_snapshot *snapshot) {
    tr_driver *driver = downlink->uplink->driver;
    const tr_hello *hello = &downlink->uplink->hello;
    tr_track *own = &driver->timeline.tracks[hello->seat];
    const uint32_t count = downlink->has_state && own->known > downlink->incoming.tick ? hello->seat_count : 0;
    tr_track held[TR_MAX_PEERS];
    memcpy(held, own, count * sizeof *own);
    memset(own, 0, count * sizeof *own);
    const tr_error error = tr_transfer_load(driver, snapshot);
    memcpy(own, held, count * sizeof *own);
    return error;
}

void tr_downlink_restart(tr_downlink *downlink, tr_log_position position) {
    const tr_driver *driver = downlink->uplink->driver;
    const tr_layout *layout = tr_input_layout(driver->world);
    tr_layout_pack(layout, downlink->inputs, tr_tick_record_at(driver->world, tr_now(driver->world))->inputs,
                   driver->seats);
    downlink->arrived = downlink->has_state ? downlink->arrived : position;
    downlink->decoded = position;
    downlink->has_state = true;
}

void tr_downlink_scan(tr_downlink *downlink) {
    const tr_driver *driver = downlink->uplink->driver;
    tr_log_position next = downlink->arrived;
    tr_relayed_tick parts;
    for (tr_reader record; downlink->has_state && tr_tick_log_next(&downlink->stream, &next, &record);) {
        if (next.tick > driver->last_tick || !tr_relayed_tick_read(driver, next.tick, record, &parts) ||
            !tr_relayed_tick_is_valid(driver, &parts)) {
            downlink->stream.bytes.count = (uint32_t)(downlink->arrived.offset - downlink->stream.start);
            tr_uplink_reject(downlink->uplink, "a tick makes no sense");
            return;
        }
        downlink->arrived = next;
    }
}

static bool ran_otherwise(const tr_downlink *downlink, uint64_t tick, const tr_bytes *commands) {
    const tr_driver *driver = downlink->uplink->driver;
    const tr_layout *layout = tr_input_layout(driver->world);
    const tr_tick_record *ran = tr_tick_record_at(driver->world, driver->first_tick + tick);
    bool differs = ran->commands.count != commands->count ||
                   (commands->count > 0 && memcmp(ran->commands.items, commands->items, commands->count) != 0);
    for (size_t i = 0; i < driver->seats && !differs; i++) {
        uint8_t packed[TR_MAX_INPUT_SIZE];
        tr_layout_pack(layout, packed, ran->inputs + i * layout->size, 1);
        differs = memcmp(packed, downlink->inputs + i * layout->packed_size, layout->packed_size) != 0;
    }
    return differs;
}

/* All of a final tick's commands go to track 0, so that they keep the relay's order. They replace our own seats'
 * predicted ones, as its inputs do. */
static bool decode_tick(tr_downlink *downlink, uint64_t tick, tr_relayed_tick parts) {
    tr_driver *driver = downlink->uplink->driver;
    tr_timeline *timeline = &driver->timeline;
    const size_t size = timeline->input_size;
    tr_bytes *commands = &tr_timeline_edit(timeline, 0, tick)->commands;
    commands->count = 0;
    if (!tr_bytes_append(commands, timeline->allocator, parts.commands.at, tr_reader_left(&parts.commands))) {
        return false;
    }
    while (tr_reader_has_more(&parts.changes)) {
        uint8_t *input = downlink->inputs + tr_get_number(&parts.changes, 1) * size;
        memcpy(input, tr_get_bytes(&parts.changes, size), size);
    }
    TR_EACH_SEAT(seat, driver) {
        tr_timeline_put(timeline, seat, tick, downlink->inputs + (seat - 1U) * size, 0)->commands.count = 0;
        if (tr_timeline_known(timeline, seat) < tick) {
            tr_timeline_advance(timeline, seat);
        }
    }
    if (tick <= tr_driver_now(driver) && !driver->mispredicted && ran_otherwise(downlink, tick, commands)) {
        driver->mispredicted = tick;
    }
    return true;
}

tr_status tr_downlink_decode(tr_downlink *downlink) {
    const tr_driver *driver = downlink->uplink->driver;
    while (downlink->decoded.tick < TR_MIN(downlink->arrived.tick, tr_downlink_horizon(driver))) {
        tr_log_position next = downlink->decoded;
        tr_reader record = {0};
        tr_relayed_tick parts;
        tr_tick_log_next(&downlink->stream, &next, &record);
        tr_relayed_tick_read(driver, next.tick, record, &parts);
        if (!decode_tick(downlink, next.tick, parts)) {
            return tr_out_of_memory(driver->world);
        }
        downlink->decoded = next;
    }
    return TR_OK;
}
