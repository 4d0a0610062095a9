/* The packets in flight. What an acknowledged one carried becomes its nodes' baselines. */
#include "feed.h"

typedef struct page {
    uint64_t sequence, number;
    uint32_t size; /* with its lines */
    uint32_t spare;
} page;

/* The value follows. */
typedef struct line {
    uint32_t handle, sends, size;
} line;

bool tr_ledger_open(tr_feed *feed, const tr_allocator *allocator) {
    if (feed->ledger_start > feed->ledger.count / 2) {
        tr_bytes_drop_front(&feed->ledger, feed->ledger_start);
        feed->ledger_start = 0;
    }
    return tr_bytes_append(&feed->ledger, allocator, &(page){0}, sizeof(page));
}

bool tr_ledger_add(tr_feed *feed, const tr_allocator *allocator, uint32_t handle) {
    tr_entry *entry = &feed->entries.items[handle];
    const line added = {handle, ++entry->sends, entry->present ? entry->size : 0};
    if (!TR_RESERVE(allocator, feed->ledger, feed->ledger.count + sizeof added + added.size)) {
        return false;
    }
    memcpy(feed->ledger.items + feed->ledger.count, &added, sizeof added);
    tr_copy(feed->ledger.items + feed->ledger.count + sizeof added, entry->values, added.size);
    feed->ledger.count += (uint32_t)sizeof added + added.size;
    return true;
}

static page oldest_page(const tr_feed *feed) {
    page oldest;
    memcpy(&oldest, feed->ledger.items + feed->ledger_start, sizeof oldest);
    return oldest;
}

static void drop_oldest(tr_feed *feed) {
    feed->ledger_start += oldest_page(feed).size;
    feed->in_flight--;
}

void tr_ledger_close(tr_feed *feed, uint32_t lines) {
    const uint32_t start = lines - (uint32_t)sizeof(page);
    memcpy(feed->ledger.items + start, &(page){++feed->sequence, feed->number, feed->ledger.count - start, 0},
           sizeof(page));
    if (++feed->in_flight > TR_CONGESTED + TR_MAX_STATE_PACKETS) {
        drop_oldest(feed);
    }
}

static void deliver(tr_feed *feed, const page *sent) {
    const uint8_t *bytes = feed->ledger.items + feed->ledger_start;
    line delivered;
    for (uint32_t at = sizeof *sent; at < sent->size; at += (uint32_t)sizeof delivered + delivered.size) {
        memcpy(&delivered, bytes + at, sizeof delivered);
        TR_PREFETCH(&feed->entries.items[delivered.handle].values);
        TR_PREFETCH(&feed->entries.items[delivered.handle].baseline_sends);
    }
    for (uint32_t at = sizeof *sent; at < sent->size; at += (uint32_t)sizeof delivered + delivered.size) {
        memcpy(&delivered, bytes + at, sizeof delivered);
        tr_prefetch_beyond(feed->entries.items[delivered.handle].values, delivered.size);
    }
    for (uint32_t at = sizeof *sent; at < sent->size; at += (uint32_t)sizeof delivered + delivered.size) {
        memcpy(&delivered, bytes + at, sizeof delivered);
        tr_entry *entry = &feed->entries.items[delivered.handle];
        if (sent->number >= entry->appeared) {
            entry->delivered = TR_MAX(entry->delivered, sent->number);
            entry->baseline = sent->number;
            entry->baseline_sends = delivered.sends;
            entry->still = 0;
            tr_copy(entry->values + entry->size, bytes + at + sizeof delivered, delivered.size);
        }
    }
}

/* A packet that a later one has overtaken counts as lost. So no baseline is older than a version that the client has
 * acknowledged, and it may ignore late ones. */
void tr_ledger_acknowledge(tr_feed *feed, const tr_acks *acks) {
    while (feed->in_flight > 0 && oldest_page(feed).sequence <= acks->newest) {
        const page sent = oldest_page(feed);
        if (tr_acks_have(acks, sent.sequence)) {
            deliver(feed, &sent);
        }
        drop_oldest(feed);
    }
}
