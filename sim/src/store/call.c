#include "call.h"

void tr_call_log_clear(tr_call_log *log) {
    log->reads.count = log->areas.count = log->requests.count = 0;
    log->types = (tr_typeset){0};
    log->read_input = log->read_tree = log->incomplete = false;
    memset(log->reach, 0, sizeof log->reach);
}

void tr_call_log_add(tr_call_log *log, const tr_allocator *allocator, const tr_call_log *other) {
    log->incomplete = log->incomplete || other->incomplete ||
                      !TR_RESERVE(allocator, log->reads, (uint64_t)log->reads.count + other->reads.count) ||
                      !TR_RESERVE(allocator, log->areas, (uint64_t)log->areas.count + other->areas.count);
    for (uint32_t i = 0; !log->incomplete && i < other->reads.count; i++) {
        log->reads.items[log->reads.count++] = other->reads.items[i];
    }
    for (uint32_t i = 0; !log->incomplete && i < other->areas.count; i++) {
        log->areas.items[log->areas.count++] = other->areas.items[i];
    }
    tr_typeset_add_all(&log->types, &other->types);
    log->read_input |= other->read_input;
    log->read_tree |= other->read_tree;
    for (uint32_t anchor = 0; anchor < TR_MAX_ANCHORS; anchor++) {
        for (uint32_t space = 0; space < TR_MAX_SPACES; space++) {
            log->reach[anchor][space] = TR_MAX(log->reach[anchor][space], other->reach[anchor][space]);
        }
    }
}

void tr_call_log_release(tr_call_log *log, const tr_allocator *allocator) {
    tr_free(allocator, log->reads.items);
    tr_free(allocator, log->areas.items);
    tr_free(allocator, log->requests.items);
}

void tr_call_note_read(tr_call *call, tr_read_kind kind, uint32_t type, uint64_t key) {
    tr_call_log *log = &call->log;
    const uint32_t row = call->row;
    uint32_t *recent = &call->recent[(key + type * UINT64_C(8) + kind) * TR_GOLDEN >> 32 & (TR_RECENT_READS - 1)];
    tr_call_read *read = *recent < log->reads.count ? &log->reads.items[*recent] : NULL;
    if (read && read->key == key && read->type == type && read->kind == kind && read->last + 1 >= row) {
        read->last = row;
        return;
    }
    tr_typeset_add(&log->types, type);
    log->read_input |= kind == TR_READ_OF_SEAT;
    log->read_tree |= kind == TR_READ_OF_TREE;
    if (!call->recording || log->incomplete) {
        return;
    }
    log->incomplete = !TR_RESERVE(call->allocator, log->reads, log->reads.count + UINT64_C(1));
    if (!log->incomplete) {
        *recent = log->reads.count++;
        log->reads.items[*recent] = (tr_call_read){key, row, row, type, kind};
    }
}

/* Widens the reach to cover a box around the running call's entity. False if the entity is not in the box, since such a
 * query would widen the reach of every call. */
static bool widen_reach(const tr_call *call, const tr_bounds *box, uint64_t *reach) {
    uint64_t furthest = 0;
    for (uint32_t axis = 0; axis < 3; axis++) {
        tr_fix at = 0;
        if (axis < call->dimensions) {
            memcpy(&at, call->positions[call->place] + axis * sizeof at, sizeof at);
        }
        if (at < box->low[axis] || at > box->high[axis]) {
            return false;
        }
        furthest = TR_MAX(furthest, (uint64_t)at - (uint64_t)box->low[axis]);
        furthest = TR_MAX(furthest, (uint64_t)box->high[axis] - (uint64_t)at);
    }
    *reach = TR_MAX(*reach, furthest + 1);
    return furthest < UINT64_MAX;
}

void tr_call_note_area(tr_call *call, uint32_t space, const tr_bounds *box) {
    tr_call_log *log = &call->log;
    if (!call->recording || (call->dimensions && widen_reach(call, box, &call->reach[space - 1]))) {
        return;
    }
    log->incomplete = log->incomplete || !TR_RESERVE(call->allocator, log->areas, log->areas.count + UINT64_C(1));
    if (!log->incomplete) {
        log->areas.items[log->areas.count++] = (tr_call_area){*box, call->row, space};
    }
}

bool tr_call_queue(tr_call *call, tr_request request, const void *payload, uint32_t size) {
    tr_requests *queue = &call->log.requests;
    request.entity = call->entity;
    request.row = call->row;
    request.payload_words = (uint8_t)(payload ? (size + 7) / 8 : 0);
    if (!TR_RESERVE(call->allocator, *queue, (uint64_t)queue->count + tr_request_words(&request))) {
        return false;
    }
    uint8_t *to = (uint8_t *)(queue->items + queue->count);
    memcpy(to, &request, sizeof request);
    if (payload) {
        memcpy(to + sizeof request, payload, size);
    }
    queue->count += tr_request_words(&request);
    return true;
}
