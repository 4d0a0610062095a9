/* The parts of packets that are whole bytes. */
#include "wire.h"

#include "sim/src/logic/commands.h"

void tr_put_state_header(tr_writer *writer, const tr_state_header *header) {
    tr_put_number(writer, header->flags, 1);
    tr_put_varint(writer, header->index);
    tr_put_varint(writer, header->sequence);
    tr_put_varint(writer, header->number);
    tr_put_varint(writer, header->tick);
    if (header->index == 0) {
        tr_put_near(writer, header->newest_input, header->tick);
        tr_put_varint(writer, header->late_inputs);
        tr_put_near(writer, header->offset, 0);
    }
    if (header->index == 0 && header->flags & TR_HAS_BACKLOG) {
        tr_put_varint(writer, header->backlog);
    }
}

void tr_get_state_header(tr_reader *reader, tr_state_header *header) {
    *header = (tr_state_header){.flags = (uint8_t)tr_get_number(reader, 1)};
    header->index = tr_get_up_to(reader, TR_MAX_STATE_PACKETS - 1);
    header->sequence = tr_get_varint(reader);
    header->number = tr_get_varint(reader);
    header->tick = tr_get_varint(reader);
    if (header->index == 0) {
        header->newest_input = tr_get_near(reader, header->tick);
        header->late_inputs = tr_get_varint(reader);
        header->offset = tr_get_near(reader, 0);
        header->backlog = header->flags & TR_HAS_BACKLOG ? tr_get_up_to(reader, TR_MAX_RECALL) : 0;
    }
    reader->failed |= header->sequence == 0 || header->number == 0;
}

void tr_acks_add(tr_acks *acks, uint64_t sequence) {
    if (sequence > acks->newest) {
        const uint64_t shift = TR_MIN(sequence - acks->newest, TR_ACK_BITS);
        for (uint64_t i = sizeof acks->bits; i-- > 0;) {
            const uint32_t high = i >= shift / 8 ? acks->bits[i - shift / 8] : 0;
            const uint32_t low = i > shift / 8 ? acks->bits[i - shift / 8 - 1] : 0;
            acks->bits[i] = (uint8_t)((high << 8 | low) << shift % 8 >> 8);
        }
        acks->newest = sequence;
    }
    const uint64_t age = acks->newest - sequence;
    if (age < TR_ACK_BITS) {
        acks->bits[age / 8] |= (uint8_t)(1U << age % 8);
    }
}

void tr_put_report(tr_writer *writer, const tr_report *report) {
    uint32_t size = sizeof report->acks.bits;
    while (size > 0 && report->acks.bits[size - 1] == UINT8_MAX) {
        size--;
    }
    tr_put_varint(writer, report->stamp);
    tr_put_varint(writer, report->acks.newest);
    tr_put_blob(writer, report->acks.bits, size);
    tr_put_varint(writer, report->complete);
    tr_put_near(writer, report->drawn, report->complete);
    tr_put_varint(writer, report->oversize);
    tr_put_near(writer, report->last_input, report->complete);
    tr_put_varint(writer, (uint64_t)report->input_count << 1 | report->finished);
}

void tr_get_report(tr_reader *reader, tr_report *report) {
    report->stamp = tr_get_varint(reader);
    report->acks.newest = tr_get_varint(reader);
    const tr_reader bits = tr_get_blob(reader, sizeof report->acks.bits);
    memset(report->acks.bits, UINT8_MAX, sizeof report->acks.bits);
    tr_copy(report->acks.bits, bits.at, (uint32_t)tr_reader_left(&bits));
    report->complete = tr_get_varint(reader);
    report->drawn = tr_get_near(reader, report->complete);
    report->oversize = tr_get_varint(reader);
    report->last_input = tr_get_near(reader, report->complete);
    const uint32_t tail = tr_get_up_to(reader, 2 * TR_MAX_PACKET);
    report->finished = tail & 1;
    report->input_count = tail >> 1;
    reader->failed |= report->input_count > report->last_input;
}

void tr_put_input(tr_writer *writer, const uint8_t *input, const uint8_t *before, uint32_t size, uint32_t lag_change) {
    const bool changed = memcmp(input, before, size) != 0;
    tr_put_varint(writer, tr_fold(lag_change, 32) << 1 | changed);
    tr_put_bytes(writer, input, changed ? size : 0);
}

void tr_get_input(tr_reader *reader, uint8_t *input, uint32_t *lag, uint32_t size) {
    const uint32_t head = tr_get_up_to(reader, UINT32_MAX);
    const uint8_t *packed = head & 1 ? tr_get_bytes(reader, size) : NULL;
    *lag += (uint32_t)tr_unfold(head >> 1);
    reader->failed |= *lag > TR_MAX_LAG;
    if (packed) {
        tr_copy(input, packed, size);
    }
}
