/* What a step sends out of the simulation: effects, and messages for the router. An entry waits here until its tick
 * is final, and a rewind or a re-run of its system takes it back. */
#ifndef TR_OUTBOX_H
#define TR_OUTBOX_H

#include "sim/src/base/bitset.h"

#include <treering/limits.h>

typedef struct tr_outbox_entry {
    tr_tick tick;
    uint64_t sequence; /* orders the entries of one run */
    tr_id id;          /* of an effect */
    tr_id node;        /* an effect's cause, or a message's address */
    uint16_t type, rank;
    tr_seat owner; /* of an effect's cause, in the tap */
    bool stamped;
    bool external;  /* it belongs to the time at which external nodes are drawn */
    bool unclaimed; /* from a game's start, and kept for a reader that has yet to be added */
    _Alignas(TR_MAX_PAYLOAD_ALIGN) uint8_t payload[TR_MAX_PAYLOAD]; /* only the type's size is set */
} tr_outbox_entry;

typedef struct tr_outbox {
    TR_LIST(tr_outbox_entry) entries;
    uint32_t final_count; /* this many lead the list in their final order */
    bool unsorted;        /* a selective re-run has added entries behind later ones */
    bool any_unclaimed;
    uint64_t added;
} tr_outbox;

typedef struct tr_outboxes {
    tr_outbox effects, messages;
    tr_typeset wanted_effects; /* others are not kept */
    tr_outbox *tap;            /* gets a second copy of the effects in `tapped_effects`; may be NULL */
    tr_typeset tapped_effects;
} tr_outboxes;

/* Adds an entry for the running code, with a clean copy of the payload. NULL, with the error set, if memory runs out.
 */
tr_outbox_entry *tr_outbox_add(tr_world *world, tr_outbox *outbox, uint32_t type, tr_id node, const void *payload);

/* Marks the entry that was just added. */
static inline void tr_outbox_mark_unclaimed(tr_outbox *outbox) {
    outbox->entries.items[outbox->entries.count - 1].unclaimed = true;
    outbox->any_unclaimed = true;
}

/* Sorts the entries as a run without rollbacks would have added them, and counts those up to `final` as final. */
void tr_outbox_finalize(tr_outbox *outbox, tr_tick final);
void tr_outbox_drop_final(tr_outbox *outbox);

/* Drops the unclaimed entries, except those of the `claimed` types, which become ordinary ones. NULL claims none. */
void tr_outbox_drop_unclaimed(tr_outbox *outbox, const tr_typeset *claimed);
/* Drops the entries of one type, and frees the list if that leaves it empty. */
void tr_outbox_drop_type(tr_outbox *outbox, const tr_allocator *allocator, uint32_t type);

/* Takes back what the systems flagged in `ranks` added after `tick`. With NULL, all systems and the edits too. */
void tr_outboxes_retract(tr_world *world, tr_tick tick, const bool *ranks);
/* For a reset of the history: drops every entry that is not final, or is unclaimed. */
void tr_outboxes_abandon(tr_world *world);

#endif
