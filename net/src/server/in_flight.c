/* The packets in flight. What an acknowledged one carried becomes its nodes' baselines. */
#include "replicator.h"

typedef enum packet_fate { UNKNOWN, DELIVERED, LOST } packet_fate;

typedef struct sent_packet {
    uint64_t sequence, number;
    tr_tick tick;
    tr_effect_range effects;
    uint32_t size; /* with its values */
    packet_fate fate;
} sent_packet;

/* The value follows. */
typedef struct sent_value {
    uint32_t handle, sends, size;
} sent_value;

bool tr_in_flight_open(tr_replicator *replicator, const tr_allocator *allocator) {
    if (replicator->sent_start > replicator->sent.count / 2) {
        tr_bytes_drop_front(&replicator->sent, replicator->sent_start);
        replicator->sent_start = 0;
    }
    return tr_bytes_append(&replicator->sent, allocator, &(sent_packet){0}, sizeof(sent_packet));
}

bool tr_in_flight_add(tr_replicator *replicator, const tr_allocator *allocator, uint32_t handle) {
    tr_entry *entry = &replicator->entries.items[handle];
    const sent_value added = {handle, ++entry->sends, entry->present ? entry->size : 0};
    if (!TR_RESERVE(allocator, replicator->sent, replicator->sent.count + sizeof added + added.size)) {
        return false;
    }
    memcpy(replicator->sent.items + replicator->sent.count, &added, sizeof added);
    tr_copy(replicator->sent.items + replicator->sent.count + sizeof added, entry->values, added.size);
    replicator->sent.count += (uint32_t)sizeof added + added.size;
    return true;
}

static sent_packet packet_at(const tr_replicator *replicator, uint32_t start) {
    sent_packet packet;
    memcpy(&packet, replicator->sent.items + start, sizeof packet);
    return packet;
}

static sent_packet oldest_packet(const tr_replicator *replicator) {
    return packet_at(replicator, replicator->sent_start);
}

static void note_loss(tr_replicator *replicator, const sent_packet *sent) {
    sent_value lost;
    for (uint32_t at = sizeof *sent; at < sent->size; at += (uint32_t)sizeof lost + lost.size) {
        memcpy(&lost, replicator->sent.items + replicator->sent_start + at, sizeof lost);
        tr_entry *entry = &replicator->entries.items[lost.handle];
        entry->sent = entry->sent == sent->number ? 0 : entry->sent;
    }
}

static void drop_oldest(tr_replicator *replicator) {
    replicator->sent_start += oldest_packet(replicator).size;
    replicator->in_flight--;
}

void tr_in_flight_close(tr_replicator *replicator, uint32_t values_start, tr_effect_range effects) {
    const uint32_t start = values_start - (uint32_t)sizeof(sent_packet);
    memcpy(replicator->sent.items + start,
           &(sent_packet){++replicator->sequence, replicator->number, replicator->tick, effects,
                          replicator->sent.count - start, UNKNOWN},
           sizeof(sent_packet));
    if (++replicator->in_flight > TR_CONGESTED + TR_MAX_STATE_PACKETS) {
        const sent_packet oldest = oldest_packet(replicator);
        note_loss(replicator, &oldest);
        drop_oldest(replicator);
    }
}

static void deliver(tr_replicator *replicator, const sent_packet *sent) {
    const uint8_t *bytes = replicator->sent.items + replicator->sent_start;
    tr_replicator_deliver_effects(replicator, sent->effects);
    sent_value delivered;
    for (uint32_t at = sizeof *sent; at < sent->size; at += (uint32_t)sizeof delivered + delivered.size) {
        memcpy(&delivered, bytes + at, sizeof delivered);
        tr_entry *entry = &replicator->entries.items[delivered.handle];
        if (sent->number >= TR_MAX(entry->appeared, entry->baseline)) {
            entry->delivered = TR_MAX(entry->delivered, sent->number);
            entry->baseline = sent->number;
            entry->baseline_sends = delivered.sends;
            entry->still = sent->tick <= entry->still ? entry->still : 0;
            tr_copy(entry->values + entry->size, bytes + at + sizeof delivered, delivered.size);
        }
    }
}

/* A packet that a later one has overtaken counts as lost. So no baseline is older than a version that the client has
 * acknowledged, and it may ignore late ones. */
void tr_in_flight_acknowledge(tr_replicator *replicator, const tr_report *report, tr_tick first_tick) {
    const tr_acks *acks = &report->acks;
    replicator->drawn = TR_MAX(replicator->drawn, first_tick + report->drawn);
    replicator->lead = TR_MIN(report->last_input - TR_MIN(report->complete, report->last_input), TR_MAX_RECALL);
    replicator->oversize_received = TR_MAX(replicator->oversize_received, report->oversize);
    sent_packet sent;
    for (uint32_t i = 0, at = replicator->sent_start; i < replicator->in_flight; i++, at += sent.size) {
        sent = packet_at(replicator, at);
        if (sent.sequence > acks->newest) {
            break;
        }
        if (sent.fate == UNKNOWN) {
            sent.fate = tr_acks_have(acks, sent.sequence) ? DELIVERED : LOST;
            memcpy(replicator->sent.items + at, &sent, sizeof sent);
        }
    }
}

void tr_in_flight_settle(tr_replicator *replicator) {
    while (replicator->in_flight > 0 && oldest_packet(replicator).fate != UNKNOWN) {
        const sent_packet sent = oldest_packet(replicator);
        (sent.fate == DELIVERED ? deliver : note_loss)(replicator, &sent);
        drop_oldest(replicator);
    }
}
