/* Asking a peer or a server what match it runs, so that an address is all that a player needs. */
#ifndef TREERING_ENQUIRY_H
#define TREERING_ENQUIRY_H

#include <treering/match.h>

TR_BEGIN_C

typedef struct tr_enquiry tr_enquiry;

typedef struct tr_enquiry_desc {
    tr_transport transport; /* not in use by a match meanwhile */
    const char *address;
    bool wants_seat; /* a peer then names an empty seat, and does not name it to others for a few seconds */
    tr_allocator allocator;
    uint64_t reserved[4];
} tr_enquiry_desc;

/* The pointers are valid until the enquiry is destroyed. */
typedef struct tr_answer {
    bool is_server;
    bool running;
    const char *game;
    tr_match_desc match; /* without the game */
    uint64_t ticks;      /* 0 for an endless match */
    uint32_t window;
    tr_seat seat;     /* 0 if none is empty */
    tr_seat own_seat; /* of the peer that answered */
    uint64_t reserved[4];
} tr_answer;

TR_API tr_enquiry *tr_enquiry_create(const tr_enquiry_desc *desc, tr_error *error);
/* NULL is harmless. */
TR_API void tr_enquiry_destroy(tr_enquiry *enquiry);

/* Call until it is not TR_ERR_BUSY. TR_OK fills in the answer, and TR_ERR_TRANSPORT means that none came within 6
 * seconds. `error` may be NULL. */
TR_API tr_status tr_enquiry_update(tr_enquiry *enquiry, uint64_t now_ns, tr_answer *answer, tr_error *error);

TR_END_C
#endif
