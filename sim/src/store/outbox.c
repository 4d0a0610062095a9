#include "outbox.h"

#include "guard.h"

#include <stdlib.h>

static int in_running_order(const void *a, const void *b) {
    const tr_outbox_entry *x = a;
    const tr_outbox_entry *y = b;
    if (x->tick != y->tick) {
        return x->tick < y->tick ? -1 : 1;
    }
    if (x->rank != y->rank) {
        return x->rank < y->rank ? -1 : 1;
    }
    return (x->sequence > y->sequence) - (x->sequence < y->sequence);
}

tr_outbox_entry *tr_outbox_add(tr_world *world, tr_outbox *outbox, uint32_t type, tr_id node, const void *payload) {
    if (!TR_RESERVE(&world->allocator, outbox->entries, outbox->entries.count + 1)) {
        tr_out_of_memory(world);
        return NULL;
    }
    tr_outbox_entry *entry = &outbox->entries.items[outbox->entries.count++];
    *entry = (tr_outbox_entry){.tick = world->history.now,
                               .sequence = outbox->added++,
                               .node = node,
                               .type = (uint16_t)type,
                               .rank = (uint16_t)world->run.rank};
    tr_layout_copy_clean(&world->registry.types[type]->payload, entry->payload, payload);
    outbox->unsorted |= outbox->entries.count > outbox->final_count + 1 && in_running_order(entry - 1, entry) > 0;
    return entry;
}

void tr_outbox_finalize(tr_outbox *outbox, tr_tick final) {
    if (outbox->unsorted) {
        qsort(outbox->entries.items + outbox->final_count, outbox->entries.count - outbox->final_count,
              sizeof(tr_outbox_entry), in_running_order);
        outbox->unsorted = false;
    }
    while (outbox->final_count < outbox->entries.count && outbox->entries.items[outbox->final_count].tick <= final) {
        outbox->final_count++;
    }
}

void tr_outbox_drop_final(tr_outbox *outbox) {
    if (outbox->final_count > 0) {
        outbox->entries.count -= outbox->final_count;
        memmove(outbox->entries.items, outbox->entries.items + outbox->final_count,
                outbox->entries.count * sizeof(tr_outbox_entry));
        outbox->final_count = 0;
    }
}

void tr_outbox_drop_unclaimed(tr_outbox *outbox, const tr_typeset *claimed) {
    if (!outbox->any_unclaimed) {
        return;
    }
    const uint32_t final_count = outbox->final_count;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < outbox->entries.count; i++) {
        tr_outbox_entry *entry = &outbox->entries.items[i];
        if (entry->unclaimed && !(claimed && tr_typeset_has(claimed, entry->type))) {
            outbox->final_count -= i < final_count;
        } else {
            entry->unclaimed = false;
            memmove(&outbox->entries.items[kept++], entry, sizeof *entry);
        }
    }
    outbox->entries.count = kept;
    outbox->any_unclaimed = false;
}

void tr_outbox_drop_type(tr_outbox *outbox, const tr_allocator *allocator, uint32_t type) {
    const uint32_t final_count = outbox->final_count;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < outbox->entries.count; i++) {
        if (outbox->entries.items[i].type == type) {
            outbox->final_count -= i < final_count;
        } else {
            memmove(&outbox->entries.items[kept++], &outbox->entries.items[i], sizeof(tr_outbox_entry));
        }
    }
    outbox->entries.count = kept;
    if (kept == 0) {
        tr_free(allocator, outbox->entries.items);
        *outbox = (tr_outbox){.added = outbox->added};
    }
}

static bool will_rerun(const tr_outbox_entry *entry, const bool *ranks) {
    return !ranks || (entry->rank != TR_EDIT_RANK && ranks[entry->rank]);
}

static void retract(tr_outbox *outbox, tr_tick tick, const bool *ranks) {
    uint32_t kept = outbox->final_count;
    for (uint32_t i = kept; i < outbox->entries.count; i++) {
        const tr_outbox_entry *entry = &outbox->entries.items[i];
        if (entry->tick <= tick || !will_rerun(entry, ranks)) {
            if (kept != i) {
                outbox->entries.items[kept] = *entry;
            }
            kept++;
        }
    }
    outbox->entries.count = kept;
}

void tr_outboxes_retract(tr_world *world, tr_tick tick, const bool *ranks) {
    retract(&world->outboxes.effects, tick, ranks);
    retract(&world->outboxes.messages, tick, ranks);
}

void tr_outboxes_abandon(tr_world *world) {
    tr_outbox_drop_unclaimed(&world->outboxes.effects, NULL);
    tr_outbox_drop_unclaimed(&world->outboxes.messages, NULL);
    tr_outboxes_retract(world, world->history.final, NULL);
    tr_outbox_finalize(&world->outboxes.effects, world->history.final);
    tr_outbox_finalize(&world->outboxes.messages, world->history.final);
}
