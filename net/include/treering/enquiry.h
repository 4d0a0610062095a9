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

/* Describes the match that was found. It and its pointers are valid until the enquiry is destroyed. */
typedef struct tr_answer {
    bool is_server;
    bool running;
    bool is_relay; /* the server is a relay, so join it as a tr_peer with `relay` */
    const char *game;
    tr_match_desc match; /* without the game */
    uint64_t ticks;      /* 0 for an endless match */
    uint32_t window;
    tr_seat seat;     /* 0 if none is empty */
    tr_seat own_seat; /* of the peer that answered */
    uint64_t reserved[4];
} tr_answer;

/* Begins to call the address. Returns NULL on failure. */
TR_API tr_enquiry *tr_enquiry_create(const tr_enquiry_desc *desc, tr_error *error);
/* Ends the call, and frees the enquiry and its answer. NULL is harmless. */
TR_API void tr_enquiry_destroy(tr_enquiry *enquiry);
/* Returns why the enquiry failed. */
TR_API const tr_error *tr_enquiry_error(const tr_enquiry *enquiry);

/* Sends the question, and looks for the answer. Call it once a frame, until it fails or there is an answer. A failure
 * is final: TR_ERR_TRANSPORT if the connection ended or no answer came within 6 seconds, TR_ERR_MISMATCH for an answer
 * from another version, and TR_ERR_LIMIT for a setup that is too large to be sent. */
TR_API tr_status tr_enquiry_update(tr_enquiry *enquiry, uint64_t now_ns);
/* Returns the answer, or NULL until it has come. */
TR_API const tr_answer *tr_enquiry_answer(const tr_enquiry *enquiry);

TR_END_C
#endif
