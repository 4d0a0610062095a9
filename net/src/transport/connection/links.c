/* The table of connections. A connection's number and its id both hold its slot, so finding it takes no search. */
#include "state.h"

enum { SLOT_BITS = 12, SLOT_MASK = (1 << SLOT_BITS) - 1, ID_SLOT_SHIFT = 8 };

static bool is_counted(tr_link_state state) {
    return state == TR_LINK_CALLING || state == TR_LINK_OPEN;
}

/* Half-open connections of the newcomer's own seat go first, so that calls with one seat's key displace no other's. */
static bool gives_way_before(const tr_link *a, const tr_link *b, tr_seat identity) {
    const bool a_first = a->state == TR_LINK_ACCEPTED && a->identity == identity;
    const bool b_first = b->state == TR_LINK_ACCEPTED && b->identity == identity;
    return a_first != b_first ? a_first : a->since_ms < b->since_ms;
}

/* Returns a free slot. If there is none, a connection that is half open or closing gives up its own. */
static uint32_t take_slot(tr_udp *udp, tr_seat identity) {
    uint32_t oldest = UINT32_MAX;
    for (uint32_t i = 0; i < udp->max_connections + TR_SPARE_SLOTS; i++) {
        const tr_link *each = udp->slots[i];
        if (!each) {
            return i;
        }
        if (!is_counted(each->state) && !each->known && each != udp->current &&
            (oldest == UINT32_MAX || gives_way_before(each, udp->slots[oldest], identity))) {
            oldest = i;
        }
    }
    if (oldest != UINT32_MAX) {
        tr_link_destroy(udp, udp->slots[oldest]);
    }
    return oldest;
}

tr_link *tr_link_create(tr_udp *udp, tr_link_state state, tr_seat identity) {
    const uint32_t slot = take_slot(udp, identity);
    tr_link *link = slot == UINT32_MAX ? NULL : tr_alloc_zero(&udp->allocator, 1, sizeof *link);
    if (!link) {
        return NULL;
    }
    tr_crypto_random(&link->id, sizeof link->id);
    link->id = (link->id & ~((uint32_t)SLOT_MASK << ID_SLOT_SHIFT)) | slot << ID_SLOT_SHIFT | TR_IS_PACKET;
    link->connection.number = ++udp->serial << SLOT_BITS | slot;
    link->state = state;
    link->identity = identity;
    link->since_ms = link->heard_ms = link->sender.progress_ms = udp->now_ms;
    tr_congestion_restart(&link->sender.congestion, udp->now_ms);
    udp->slots[slot] = link;
    udp->slot_end = TR_MAX(udp->slot_end, slot + 1);
    udp->count += is_counted(state);
    return link;
}

void tr_link_destroy(tr_udp *udp, tr_link *link) {
    tr_link_set_state(udp, link, TR_LINK_ENDED);
    udp->slots[link->connection.number & SLOT_MASK] = NULL;
    while (udp->slot_end > 0 && !udp->slots[udp->slot_end - 1]) {
        udp->slot_end--;
    }
    tr_stream_sender_release(&link->sender, &udp->allocator);
    tr_free(&udp->allocator, link->receiver.buffer.items);
    tr_crypto_wipe(link, sizeof *link);
    tr_free(&udp->allocator, link);
}

static tr_link *link_at(const tr_udp *udp, uint64_t slot) {
    return slot < udp->slot_end ? udp->slots[slot] : NULL;
}

tr_link *tr_link_of_connection(const tr_udp *udp, tr_connection connection) {
    tr_link *link = link_at(udp, connection.number & SLOT_MASK);
    return link && link->known && link->connection.number == connection.number ? link : NULL;
}

tr_link *tr_link_of_id(const tr_udp *udp, uint32_t id) {
    tr_link *link = link_at(udp, id >> ID_SLOT_SHIFT & SLOT_MASK);
    return link && link->id == id ? link : NULL;
}

void tr_link_set_state(tr_udp *udp, tr_link *link, tr_link_state state) {
    udp->count = udp->count - is_counted(link->state) + is_counted(state);
    link->state = state;
}

void tr_link_end(tr_udp *udp, tr_link *link, tr_status status, const char *how) {
    if (status && link->outgoing && link->known) {
        tr_error_set(&udp->error, status, "the connection to %.64s %s", link->handshake.text, how);
    }
    tr_link_set_state(udp, link, TR_LINK_ENDED);
}
