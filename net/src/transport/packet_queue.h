/* Messages in flight to one place, in the order of their arrival and then of their sending. */
#ifndef TR_PACKET_QUEUE_H
#define TR_PACKET_QUEUE_H

#include "sim/src/base/memory.h"

#include <treering/transport.h>

typedef struct tr_letter {
    uint64_t arrives, serial;
    tr_transport_event_kind kind;
    tr_connection connection;
    bool reliable;
    enum { TR_UNDECIDED, TR_THROUGH, TR_LOST } fate; /* decided early if the sides change before it is polled */
    size_t size;
    uint8_t bytes[];
} tr_letter;

/* A binary heap. */
typedef TR_LIST(tr_letter *) tr_mailbox;

/* Zero but for its bytes. NULL if memory runs out. */
tr_letter *tr_letter_create(const tr_allocator *allocator, const void *data, size_t size);

/* The box must have room. */
void tr_mailbox_put(tr_mailbox *box, tr_letter *letter);
/* The earliest letter that has arrived by `now`, or NULL. */
tr_letter *tr_mailbox_take(tr_mailbox *box, uint64_t now);
/* Frees the letters, and leaves an empty box with no room. */
void tr_mailbox_release(tr_mailbox *box, const tr_allocator *allocator);

#endif
