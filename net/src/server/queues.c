/* The order in which units get the budget, so that no kind of change starves another.
 *
 * Removals go first: there are never more of them than births, and each costs far less. Repeats get what is left. The
 * queues between those share the bytes by weighted fair queuing. Within a queue, the most urgent unit goes first,
 * except that nodes with a past go in rotation (rotation.h).
 *
 * If nodes are born faster than they can be sent, that order alone would send each just before it dies. So births have
 * a second queue, which takes the newest first. */
#include "replicator.h"

#include <stdlib.h>

enum { ALL_SHARES = 6, ITEM_OVERHEAD = 4 /* about the most bytes that a change takes beyond its value */ };
static const uint32_t shares[TR_QUEUE_END] = {
    [TR_RECALLED_QUEUE] = 6, [TR_CHANGE_QUEUE] = 2, [TR_OLDEST_BIRTH_QUEUE] = 1, [TR_NEWEST_BIRTH_QUEUE] = 1};

static int in_sending_order(const void *a, const void *b) {
    const tr_unit *x = a;
    const tr_unit *y = b;
    if (x->queue != y->queue) {
        return x->queue < y->queue ? -1 : 1;
    }
    if (x->urgency != y->urgency) {
        return x->urgency > y->urgency ? -1 : 1;
    }
    return (x->handle > y->handle) - (x->handle < y->handle);
}

static void list_newest_births(const tr_replicator *replicator, tr_view *view) {
    for (uint32_t i = 0, count = view->units.count; i < count; i++) {
        const tr_unit unit = view->units.items[i];
        if (unit.queue == TR_OLDEST_BIRTH_QUEUE) {
            const tr_entry *entry = &replicator->entries.items[view->visits.items[unit.handle].first_dirty];
            const uint64_t age = TR_MIN(replicator->number - entry->appeared, UINT32_MAX);
            view->units.items[view->units.count++] =
                (tr_unit){unit.handle, TR_NEWEST_BIRTH_QUEUE, (uint64_t)entry->priority << 32 | (UINT32_MAX - age)};
        }
    }
}

/* While everything fits, units go in the order of their handles, which costs no sorting and the fewest bits. Only
 * removals and nodes that a past keeps go first, in case this state is the one that does not fit. */
static tr_queue unsorted_queue(const tr_unit *unit) {
    return unit->queue <= TR_RECALLED_QUEUE ? unit->queue : TR_CHANGE_QUEUE;
}

/* Nodes that a past keeps must be in the order of their rotation already in the first state that does not hold them. */
static bool may_leave_out_recalled(const tr_replicator *replicator, const tr_view *view, int64_t bytes) {
    for (uint32_t i = 0; i < view->units.count && bytes > 0; i++) {
        const tr_unit *unit = &view->units.items[i];
        uint32_t at = unit->queue <= TR_RECALLED_QUEUE ? view->visits.items[unit->handle].first_dirty : TR_NONE;
        for (; at != TR_NONE; at = view->visits.items[at].next_dirty) {
            bytes -= ITEM_OVERHEAD + replicator->entries.items[at].size;
        }
    }
    return bytes <= 0;
}

tr_queues tr_queues_begin(tr_replicator *replicator, tr_view *view, int64_t bytes) {
    tr_queues queues = {.replicator = replicator, .view = view};
    queues.sorted =
        view->units.count > 0 && (replicator->starved || replicator->number == 1 ||
                                  (view->judged_depth > 0 && may_leave_out_recalled(replicator, view, bytes)));
    if (queues.sorted) {
        if (replicator->loaded) {
            list_newest_births(replicator, view);
        }
        qsort(view->units.items, view->units.count, sizeof(tr_unit), in_sending_order);
    }
    for (uint32_t i = 0; i < view->units.count; i++) {
        const tr_queue queue = queues.sorted ? view->units.items[i].queue : unsorted_queue(&view->units.items[i]);
        queues.next[queue] = queues.end[queue] ? queues.next[queue] : i;
        queues.end[queue] = i + 1;
    }
    return queues;
}

/* Moves on to the queue's next unit that has not been sent, and says whether there is one. */
static bool has_unit(tr_queues *queues, tr_queue queue) {
    for (; queues->next[queue] < queues->end[queue]; queues->next[queue]++) {
        const tr_unit *unit = &queues->view->units.items[queues->next[queue]];
        if (queues->sorted ? queues->view->visits.items[unit->handle].first_dirty != TR_NONE
                           : unsorted_queue(unit) == queue) {
            return true;
        }
    }
    return false;
}

/* Returns the queue that has spent the least for its shares, or TR_REPEAT_QUEUE if all are empty. An empty queue saves
 * no credit for later. */
static tr_queue next_to_share(tr_queues *queues) {
    uint32_t *spent = queues->replicator->spent;
    tr_queue best = TR_REPEAT_QUEUE;
    for (tr_queue queue = TR_RECALLED_QUEUE; queue < TR_REPEAT_QUEUE; queue++) {
        best = has_unit(queues, queue) && (best == TR_REPEAT_QUEUE || spent[queue] < spent[best]) ? queue : best;
    }
    const uint32_t least = best == TR_REPEAT_QUEUE ? UINT32_MAX : spent[best];
    for (tr_queue queue = TR_RECALLED_QUEUE; queue < TR_REPEAT_QUEUE; queue++) {
        spent[queue] -= TR_MIN(spent[queue], least);
    }
    return best;
}

const tr_unit *tr_queues_next(tr_queues *queues) {
    tr_queue queue = TR_REMOVAL_QUEUE;
    if (!queues->sorted) {
        while (queue < TR_CHANGE_QUEUE && !has_unit(queues, queue)) {
            queue++;
        }
    } else if (!has_unit(queues, queue)) {
        /* Until the client has its first view, it has no use for changes. */
        const bool loading = !queues->replicator->loaded && has_unit(queues, TR_OLDEST_BIRTH_QUEUE);
        queue = loading ? TR_OLDEST_BIRTH_QUEUE : next_to_share(queues);
    }
    return has_unit(queues, queue) ? &queues->view->units.items[queues->next[queue]++] : NULL;
}

void tr_queues_charge(tr_queues *queues, const tr_unit *unit, uint32_t bytes) {
    if (queues->sorted && shares[unit->queue] && queues->replicator->loaded) {
        queues->replicator->spent[unit->queue] += bytes * (ALL_SHARES / shares[unit->queue]);
    }
}

/* Units that went in any other order are noted as all sent, so that shots are judged from state to state. */
void tr_queues_end(const tr_queues *queues) {
    tr_replicator *replicator = queues->replicator;
    const tr_view *view = queues->view;
    uint64_t distance = TR_WHOLE_ROTATION;
    if (queues->sorted && tr_is_in_rotation(replicator)) {
        for (uint32_t i = queues->end[TR_RECALLED_QUEUE];
             i-- > 0 && view->units.items[i].queue == TR_RECALLED_QUEUE &&
             view->visits.items[view->units.items[i].handle].first_dirty != TR_NONE;) {
            distance = TR_WHOLE_ROTATION - view->units.items[i].urgency;
        }
    }
    tr_rotation_advance(&replicator->rotation, tr_now(view->world), distance);
}
